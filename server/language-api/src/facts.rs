use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::packed::{self, Lazy, LazyAny, Packed, ReferenceDelta};
use crate::{LanguageId, Name, Reference, Region, Symbol, SymbolIndex, SymbolKind};

/// What a macro can declare in a slot.
const GENERATED_KINDS: [SymbolKind; 11] = {
    use SymbolKind::*;
    [Function, Method, Struct, Enum, Variant, Trait, TypeAlias, Field, Constant, Module, Macro]
};

/// All that cairn knows of one file from its text alone.
#[derive(Serialize, Deserialize)]
pub struct Facts {
    pub language: LanguageId,
    /// Whether the grammar rejected some of the text, so that facts may be missing.
    pub has_errors: bool,
    pub symbol_count: u32,
    /// Sorted and disjoint. They are not stored: a [`File`](crate::File) drops them once its search data is made.
    #[serde(skip)]
    pub regions: Vec<Region>,
    /// Every name that the file declares or refers to, and each [`Name::quoted`] of its strings, sorted.
    pub(crate) mentions: Box<[Name]>,
    pub(crate) outline: Lazy<Outline>,
    pub(crate) references: Packed,
    /// What other files can see, in the language's own terms. It holds no positions, so that an edit inside a body
    /// leaves it equal.
    pub(crate) declarations: LazyAny,
    /// What resolving the file's own references needs, in the language's own terms.
    pub(crate) bodies: Packed,
    /// Of all that the resolution of another file can depend on.
    pub(crate) interface_hash: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Outline {
    pub symbols: Box<[Symbol]>,
    pub spellings: Box<str>,
    pub slots: Box<[Symbol]>,
    /// The slots as symbols of each of [`GENERATED_KINDS`].
    #[serde(skip)]
    pub generated: [OnceLock<Box<[Symbol]>>; GENERATED_KINDS.len()],
}

impl Facts {
    #[inline]
    pub fn symbols(&self) -> &[Symbol] {
        &self.outline.get().symbols
    }

    #[inline]
    pub fn symbol(&self, index: SymbolIndex) -> &Symbol {
        self.symbols().get(index as usize).unwrap_or_else(|| self.get_generated_symbol(index))
    }

    /// The names that a macro may declare. Whether one is declared, and as what, can depend on another file, so a slot
    /// is not among [`Facts::symbols`]: [`Resolution::generated`](crate::Resolution::generated) lists those that are.
    pub fn slots(&self) -> &[Symbol] {
        &self.outline.get().slots
    }

    /// Returns the index of the symbol that `slot` is if it is declared as a `kind`.
    pub fn get_generated_index(&self, slot: u32, kind: SymbolKind) -> Option<SymbolIndex> {
        let kind_index = GENERATED_KINDS.iter().position(|&generated_kind| generated_kind == kind)?;
        Some(self.symbol_count + slot * GENERATED_KINDS.len() as u32 + kind_index as u32)
    }

    /// Returns `true` if the symbol is declared by a macro, so that its spans cover only its name.
    pub fn is_generated(&self, index: SymbolIndex) -> bool {
        index >= self.symbol_count
    }

    #[cold]
    fn get_generated_symbol(&self, index: SymbolIndex) -> &Symbol {
        let outline = self.outline.get();
        let offset = (index - self.symbol_count) as usize;
        let kind_index = offset % GENERATED_KINDS.len();
        let convert_slot = |slot: &Symbol| Symbol { kind: GENERATED_KINDS[kind_index], ..slot.clone() };
        let symbols = outline.generated[kind_index].get_or_init(|| outline.slots.iter().map(convert_slot).collect());
        &symbols[offset / GENERATED_KINDS.len()]
    }

    pub fn name_of(&self, symbol: &Symbol) -> &str {
        symbol.spelling.of(&self.outline.get().spellings)
    }

    /// `Type::name` or `Type.name` for a member, the bare name for anything else.
    pub fn qualified_name_of(&self, symbol: &Symbol) -> String {
        let owner = symbol.parent.map(|parent| self.symbol(parent)).filter(|owner| !owner.kind.is_callable());
        match owner {
            Some(owner) => [self.name_of(owner), self.name_of(symbol)].join(self.language.spec().separator),
            None => self.name_of(symbol).to_owned(),
        }
    }

    /// The innermost symbol whose declaration holds the byte at `offset`.
    pub fn symbol_at(&self, offset: u32) -> Option<SymbolIndex> {
        let around = (0..).zip(self.symbols()).filter(|(_, symbol)| symbol.span.contains(offset));
        around.min_by_key(|(index, symbol)| (symbol.span.range().len(), !index)).map(|(index, _)| index)
    }

    /// `None` if the file is in another language. `T` is the type that `language` gave to [`Builder::finish`](crate::Builder::finish).
    #[inline]
    pub fn declarations<T: DeserializeOwned + Send + Sync + 'static>(&self, language: LanguageId) -> Option<&T> {
        (self.language == language).then(|| self.declarations.downcast())
    }

    pub fn mentioned(&self) -> &[Name] {
        &self.mentions
    }

    pub fn is_unpacked(&self) -> bool {
        self.outline.is_unpacked() || self.declarations.is_unpacked()
    }

    pub fn mentions(&self, name: Name) -> bool {
        self.mentions.binary_search(&name).is_ok()
    }

    pub fn mentions_any(&self, names: &[Name]) -> bool {
        names.iter().any(|&name| self.mentions(name))
    }

    /// Unpacked anew on each call.
    pub fn references(&self) -> Vec<Reference> {
        packed::from_deltas(self.references.unpack::<Vec<ReferenceDelta>>(), &self.mentions)
    }

    /// Unpacked anew on each call; `None` if the file is in another language.
    pub fn bodies<T: DeserializeOwned>(&self, language: LanguageId) -> Option<T> {
        (self.language == language).then(|| self.bodies.unpack())
    }

    /// Whether every other file resolves against these facts just as it does against `other`.
    pub fn same_interface(&self, other: &Self) -> bool {
        self.interface_hash == other.interface_hash
    }
}
