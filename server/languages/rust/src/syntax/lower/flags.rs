//! The flags of an item.

use super::Lowerer;
use super::leftovers::is_inert;
use crate::syntax::ItemFlags;
use crate::syntax::header::Header;
use crate::syntax::tree::{Field, Kind, Node};

/// Attributes of the language and its tools that `is_inert` lacks, and the helpers of serde's and thiserror's derives.
#[rustfmt::skip]
fn is_not_macro(name: &str) -> bool {
    matches!(
        name,
        "derive" | "unsafe" | "export_name" | "link_section" | "used" | "automatically_derived" | "global_allocator"
            | "panic_handler" | "diagnostic" | "coverage" | "serde" | "error"
    )
}

/// Attribute macros, by their last segment, that declare no name and keep what a caller sees of a signature.
fn keeps_signature(name: &str) -> bool {
    matches!(name, "test" | "main" | "instrument" | "async_trait")
}

impl Lowerer<'_> {
    /// Returns the flags that follow from attributes. Those of fields and variants are helpers of derives.
    pub(super) fn read_attribute_flags(&self, header: &Header, can_have_macro: bool) -> ItemFlags {
        let tokens = self.tokens;
        let mut flags = ItemFlags::empty();
        for (first, _) in header.entries() {
            let last = (first..).step_by(2).find(|&index| tokens.text(index + 1) != "::").unwrap_or(first);
            flags |= match (tokens.text(first), tokens.text(last)) {
                ("cfg", _) => ItemFlags::CONDITIONAL,
                ("non_exhaustive", _) => ItemFlags::NON_EXHAUSTIVE,
                (_, "main") => ItemFlags::BLOCKS_ON_BODY,
                (first, last) if is_inert(first) || is_not_macro(first) || keeps_signature(last) => continue,
                _ if can_have_macro => ItemFlags::MACRO_ATTRIBUTE,
                _ => continue,
            };
        }
        flags
    }

    pub(super) fn read_item_flags(&self, node: Node, header: &Header) -> ItemFlags {
        let tokens = self.tokens;
        let mut flags =
            self.read_attribute_flags(header, !matches!(node.kind(), Kind::FieldDeclaration | Kind::Variant));
        if let Some(list) = node.child(Field::TypeParameters) {
            let mut indexes = list.first_token()..list.last_token();
            flags.set(ItemFlags::VARIABLE_GENERICS, indexes.any(|index| tokens.text(index) == "#"));
        }
        match node.kind() {
            Kind::Struct => flags.set(ItemFlags::UNION, tokens.text(node.first_token()) == "union"),
            Kind::Alias => flags.set(ItemFlags::HAS_DEFINITION, node.child(Field::Type).is_some()),
            Kind::Constant => flags.set(ItemFlags::HAS_DEFINITION, node.child(Field::Value).is_some()),
            Kind::Function => {
                flags.set(ItemFlags::HAS_DEFINITION, node.child(Field::Body).is_some());
                let is_variable = |index: usize| match tokens.text(index) {
                    "#" => tokens.text(index + 2) == "cfg",
                    "$" => tokens.text(index + 1) == "(",
                    text => text.starts_with(".."),
                };
                let is_variable_list = |list: Node| tokens.level(tokens.inside(list.first_token())).any(is_variable);
                flags.set(ItemFlags::VARIABLE_ARITY, node.child(Field::Parameters).is_some_and(is_variable_list));
            }
            _ => {}
        }
        flags
    }
}
