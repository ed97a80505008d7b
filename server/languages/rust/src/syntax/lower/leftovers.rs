//! Names that the walk could not place: in attributes, unreadable macro input or templates, and broken code.
//!
//! Each becomes a reference that stays unresolved, so that no occurrence of a name goes unseen.

use std::ops::Range;

use cairn_language_api::{Name, ReferenceKind};

use super::Lowerer;
use super::types::is_primitive;
use crate::syntax::TokenKind;

/// Attributes of the language whose input names no item.
#[rustfmt::skip]
pub(super) fn is_inert(name: &str) -> bool {
    matches!(
        name,
        "cfg" | "doc" | "allow" | "warn" | "deny" | "forbid" | "expect" | "inline" | "cold" | "test" | "bench"
            | "ignore" | "should_panic" | "must_use" | "deprecated" | "track_caller" | "repr" | "path" | "feature"
            | "non_exhaustive" | "macro_use" | "macro_export" | "no_mangle" | "no_std" | "link" | "link_name"
            | "default" | "pin" | "rustfmt" | "clippy" | "target_feature" | "recursion_limit"
    )
}

impl Lowerer<'_> {
    pub(super) fn leftovers(&mut self, range: Range<usize>) {
        let tokens = self.tokens;
        let mut at = range.start;
        while let Some(skipped) = self.pending.get(at..range.end).and_then(|rest| rest.iter().position(|&is| is)) {
            at += skipped;
            let (name, before, after) = (self.consume(at), tokens.previous(at), tokens.text(at + 1));
            let starts_attribute = |back| at >= back && tokens.attribute(at - back) == Some(at - 1);
            match before {
                "[" if starts_attribute(2) || starts_attribute(3) => self.attribute(tokens.inside(at - 1)),
                // A macro's parameter, or its kind.
                _ if before == "$" || before == ":" && tokens.text(at.wrapping_sub(3)) == "$" => {}
                _ if is_primitive(name) || tokens.kind(at + 1) == TokenKind::Keyword && is_qualifier(name) => {}
                _ => {
                    let kind = match after {
                        "(" if before != "fn" => ReferenceKind::Call,
                        "!" => ReferenceKind::Macro,
                        _ => ReferenceKind::Read,
                    };
                    self.builder.reference(Name::new(name), kind, tokens.range(at).into());
                    if after == "!" && tokens.kind(at + 2) == TokenKind::Open {
                        tokens.level(tokens.inside(at + 2)).for_each(|argument| self.unplaced_captures(argument));
                    }
                }
            }
        }
    }

    /// Another crate's attribute may name items, bare or in strings: `default = "path"`, `error("{field}")`.
    fn attribute(&mut self, range: Range<usize>) {
        let tokens = self.tokens;
        match tokens.text(range.start) {
            "cfg_attr" => {
                let list = tokens.inside(range.start + 1);
                for start in tokens.level(list.clone()).filter(|&at| tokens.previous(at) == ",") {
                    self.attribute(start..tokens.find(start..list.end, ",").unwrap_or(list.end));
                }
            }
            name if is_inert(name) => {}
            _ => {
                self.lower_attribute_code(range.clone());
                let input = range.clone().skip_while(|&index| tokens.kind(index) != TokenKind::Open);
                input.for_each(|index| self.attribute_token(index));
            }
        }
        self.pending[range].fill(false);
    }

    fn attribute_token(&mut self, at: usize) {
        let tokens = self.tokens;
        if self.lowered_strings.contains(&at) {
            return;
        }
        if self.pending[at] && tokens.text(at + 1) != "=" {
            self.builder.reference(Name::new(tokens.name(at)), ReferenceKind::Read, tokens.range(at).into());
        }
        self.unplaced_captures(at);
        let is_label = matches!(tokens.previous(at - 1), "rename" | "alias" | "name" | "long" | "tag" | "content");
        let path = tokens.string(at).filter(|_| tokens.previous(at) == "=" && !is_label).unwrap_or_default();
        if tokens.text(at).starts_with('"') && path.chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | ':')) {
            let mut start = tokens.range(at).start + 1;
            for segment in path.split("::").filter(|segment| !segment.is_empty()) {
                self.builder.reference(Name::new(segment), ReferenceKind::Read, (start..start + segment.len()).into());
                start += segment.len() + "::".len();
            }
        }
    }

    fn unplaced_captures(&mut self, token: usize) {
        if self.tokens.kind(token) == TokenKind::Quoted {
            for capture in self.tokens.captures(token) {
                self.builder.reference(Name::new(&self.text[capture.clone()]), ReferenceKind::Read, capture.into());
            }
        }
    }
}

fn is_qualifier(name: &str) -> bool {
    matches!(name, "default" | "raw" | "safe" | "auto")
}
