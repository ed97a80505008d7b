//! The model of the standard library, which is read like any other file.

use std::sync::LazyLock;

use cairn_language_api::{Facts, FileId, Name};

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{ItemId, ScopeId, rust_declarations};
use super::unit::Unit;
use crate::syntax::{FORWARDING_FUNCTIONS, Item, ItemKind};

pub(super) const STD_FILE: FileId = FileId(u32::MAX);

pub(super) static STANDARD: LazyLock<Standard> = LazyLock::new(Standard::new);

macro_rules! names {
    ($($constant:ident $text:literal),* $(,)?) => {
        pub(super) mod name {
            use cairn_language_api::Name;
            $(pub const $constant: Name = Name::of($text);)*
            /// Traits that nearly every type has, so that a bound on one tells no impl from another.
            pub const MARKERS: [Name; 4] = [Name::of("Send"), Name::of("Sync"), Name::of("Sized"), Name::of("Unpin")];
        }
    };
}

names! {
    STD "std", CORE "core", ALLOC "alloc", CRATE "crate", SELF "self", SUPER "super", RESULT "Result", ERROR "Error",
    ITEM "Item", OUTPUT "Output", TARGET "Target", NEW "new", INTO_ITER "IntoIter", PROJECT "project", PROJECT_REF "project_ref",
    MAP_ERR "map_err", OK_OR "ok_or", OK_OR_ELSE "ok_or_else",
}

fn list_items(items: &[Item]) -> impl Iterator<Item = (ItemId, &Item)> {
    (0..).map(|index| ItemId { file: STD_FILE, index }).zip(items)
}

fn find_forwarding_function(name: Name) -> Option<usize> {
    FORWARDING_FUNCTIONS.iter().position(|function| Name::new(function.text) == name)
}

macro_rules! standard {
    ($($field:ident $text:literal),* $(,)?) => {
        /// The model, with the items that the language's own rules refer to.
        pub(super) struct Standard {
            pub facts: Facts,
            pub unit: Unit,
            pub prelude: ScopeId,
            /// Holds a module for each of the dependencies that the model knows.
            pub crates: ScopeId,
            /// Holds a trait for each derive that the model knows.
            pub derives: ScopeId,
            /// The traits for which the model has every impl that matters, so that no impl means no.
            pub closed: Vec<ItemId>,
            pub integers: Vec<ItemId>,
            pub floats: Vec<ItemId>,
            /// In the order of [`RangeKind`](crate::syntax::RangeKind).
            pub ranges: Vec<ItemId>,
            /// The names of all its methods.
            pub methods: FxHashSet<Name>,
            pub traits: FxHashMap<Name, ItemId>,
            /// The index of each in [`FORWARDING_FUNCTIONS`].
            pub forwarding_functions: FxHashMap<ItemId, usize>,
            $(pub $field: ItemId,)*
        }

        impl Standard {
            fn new() -> Self {
                let facts = crate::syntax::extract(include_str!("standard.txt")).expect("the model parses");
                let items = &rust_declarations(Some(&facts)).items;
                let find = |text: &str| {
                    let name = Name::new(text);
                    let is_named = |item: &Item| {
                        item.name == name && !matches!(item.kind, ItemKind::Impl { .. } | ItemKind::Alias(_) | ItemKind::Variant(_))
                    };
                    ItemId { file: STD_FILE, index: items.iter().position(is_named).expect("the model has it") as u32 }
                };
                let scope = |text| match items[find(text).index as usize].kind {
                    ItemKind::InlineModule(index) => ScopeId { file: STD_FILE, index },
                    _ => unreachable!("`{text}` is a module of the model"),
                };
                let library_items = &items[..find("derives").index as usize];
                let all = |texts: &str| texts.split(' ').map(find).collect();
                Standard {
                    unit: Unit::of_one_file(STD_FILE),
                    prelude: scope("prelude"),
                    crates: scope("crates"),
                    derives: scope("derives"),
                    closed: all("Iterator IntoIterator DoubleEndedIterator ExactSizeIterator Future IntoFuture Deref Fn Index Collection"),
                    integers: all("i32 u8 u16 u32 u64 u128 usize i8 i16 i64 i128 isize"),
                    floats: all("f64 f32"),
                    ranges: all("Range RangeInclusive RangeFrom RangeTo RangeToInclusive RangeFull"),
                    methods: library_items.iter().filter(|item| item.owner.is_some()).map(|item| item.name).collect(),
                    traits: list_items(library_items).filter(|(_, item)| item.kind == ItemKind::Trait).map(|(id, item)| (item.name, id)).collect(),
                    forwarding_functions: list_items(library_items).filter_map(|(id, item)| Some((id, find_forwarding_function(item.name)?))).collect(),
                    $($field: find($text),)*
                    facts,
                }
            }
        }
    };
}

standard! {
    boolean "bool", byte "u8", text "str", string "String", vec "Vec", option "Option", result "Result", poll "Poll",
    control_flow "ControlFlow", pin "Pin", local_key "LocalKey", projected "Projected",
    async_function "AsyncFn", derived_builder "DerivedBuilder",
    clone "Clone", deref "Deref", function "Fn", future "Future", into_future "IntoFuture", index "Index",
    path "Path", iterator "Iterator", into_iterator "IntoIterator", add "Add", sub "Sub", mul "Mul", div "Div", rem "Rem", bit_and "BitAnd",
    bit_or "BitOr", bit_xor "BitXor", shl "Shl", shr "Shr", neg "Neg", not "Not",
}
