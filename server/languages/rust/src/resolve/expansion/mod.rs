//! Expands the `macro_rules!` invocations among a unit's items.
//!
//! Extraction sees one file, so it only stores the text of each macro and invocation. While a unit's module tree is
//! built, each expansion is lowered and appended to a copy of the invoking file's declarations. After
//! `flatten!(a)` gives `mod a; pub use a::*;`, the rest of the resolver sees that module and that import like any other.
//!
//! A file's symbols are fixed at extraction too. So it reserves a slot for each name that an expansion may declare:
//! `a` in the input, or `new` in a template's `fn new`. A generated item takes the symbol of its name's slot.

mod completeness;
mod definitions;
mod expressions;
mod references;

use std::ops::Range;

use cairn_language_api::{FileId, Reference, Sources, SymbolId, SymbolIndex, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use self::definitions::exports_macros;
pub(super) use self::expressions::{BlockExpansion, BlockKey};
pub(super) use self::references::{list_invoking_macros, resolve_expansions};
use super::context::{ItemId, declarations_of};
use super::layout::Layout;
use super::unit::Unit;
use crate::syntax::{
    Bodies, Builds, Declarations, Invocation, ItemIndex, ItemKind, LoweredExpansion, MacroText, Origin, Scope,
    ScopeIndex, expand_macro, is_pass_through, lower_items,
};

/// rustc's default `recursion_limit`.
const MAX_DEPTH: u32 = 128;
/// The rules read and the text written for all invocations of one file.
const MAX_BYTES_PER_FILE: usize = 4 << 20;
/// The cost of an expansion besides its text, so that the limit also bounds the number of empty ones.
const OVERHEAD_BYTES: usize = 256;

/// A name in the source that a macro may declare.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SlotId {
    file: FileId,
    index: u32,
}

/// A file's declarations with those of its expansions appended.
pub(super) struct ExpandedFile {
    pub declarations: Declarations,
    expansions: Vec<Expansion>,
    /// The symbols of generated items whose names are in another file's macro.
    pub template_symbols: FxHashMap<ItemIndex, SymbolId>,
    /// The members that invocations add to impls and traits, by owner.
    pub members: FxHashMap<ItemIndex, Vec<ItemIndex>>,
    pub module_names: FxHashMap<ItemIndex, Box<str>>,
    /// Texts stored from expansions number their slots after the file's own. These are the slots that they stand for.
    nested_slots: Vec<Option<SlotId>>,
    /// Those of `nested_slots`, by index, that are in the input of an invocation which was expanded in turn.
    forwarded_slots: FxHashSet<u32>,
    own_slot_count: u32,
}

struct Expansion {
    /// The slot of the macro's name in the outermost invocation.
    invocation_slot: u32,
    items: Range<ItemIndex>,
    imports: Range<u32>,
    /// Their spans are in the expanded text, their lines are 0, and their containers are symbols of the file.
    references: Vec<Reference>,
    /// For each reference, the slot that its name was copied from.
    reference_slots: Vec<Option<SlotId>>,
    /// The index in `nested_slots` of each name in a nested invocation, by its offset.
    nested_slot_indexes: FxHashMap<u32, u32>,
    /// The names that became variables or generic parameters.
    bound_slots: Vec<SlotId>,
    /// The names that the expansion declares.
    symbols: Vec<(SlotId, SymbolId)>,
    bodies: Bodies,
}

struct PendingInvocation {
    file: FileId,
    /// In the file's `invocations`.
    index: usize,
    depth: u32,
    invocation_slot: u32,
}

/// The state of expansion while one unit is built.
pub(super) struct Expander<'a> {
    sources: &'a Sources,
    layout: &'a Layout,
    pub files: FxHashMap<FileId, ExpandedFile>,
    /// The scope and owner of each invocation that may declare something unseen.
    pub unexpanded: Vec<(FileId, ScopeIndex, Option<ItemIndex>)>,
    pending: Vec<PendingInvocation>,
    spent_bytes: FxHashMap<FileId, usize>,
    exported: definitions::ExportedMacros,
    imports: FxHashMap<FileId, definitions::ImportIndex>,
    /// Whether each macro that was invoked only repeats its input.
    pass_through: FxHashMap<ItemId, bool>,
}

impl<'a> Expander<'a> {
    pub fn new(sources: &'a Sources, layout: &'a Layout) -> Self {
        Expander {
            sources,
            layout,
            files: FxHashMap::default(),
            unexpanded: Vec::new(),
            pending: Vec::new(),
            spent_bytes: FxHashMap::default(),
            exported: FxHashMap::default(),
            imports: FxHashMap::default(),
            pass_through: FxHashMap::default(),
        }
    }

    pub fn get_declarations(&self, file: FileId) -> &Declarations {
        self.files.get(&file).map_or_else(|| declarations_of(self.sources, file), |expanded| &expanded.declarations)
    }

    pub fn add_file(&mut self, file: FileId) {
        for (index, invocation) in declarations_of(self.sources, file).invocations.iter().enumerate() {
            self.pending.push(PendingInvocation { file, index, depth: 0, invocation_slot: invocation.slot });
        }
    }

    /// Expands each pending invocation whose macro is known by now, and returns the items that were added.
    pub fn expand_pending(&mut self, unit: &Unit) -> Vec<(FileId, Range<ItemIndex>)> {
        let mut added = Vec::new();
        for pending in std::mem::take(&mut self.pending) {
            let definitions = self.find_definitions(unit, pending.file, pending.index);
            if definitions.is_empty() {
                self.pending.push(pending);
                continue;
            }
            let invocation = self.get_declarations(pending.file).invocations[pending.index].clone();
            let first_item = self.get_declarations(pending.file).items.len() as ItemIndex;
            let mut is_complete = true;
            let mut is_expanded = false;
            for &definition in &definitions {
                if invocation.written_items.is_some() && self.is_pass_through(definition) {
                    continue;
                }
                // Where `cfg` selects among definitions, each one's items exist only in its builds.
                let builds = self.get_declarations(definition.file).items[definition.index as usize].condition.builds;
                let mut invocation = invocation.clone();
                invocation.condition.builds =
                    invocation.condition.builds & if definitions.len() > 1 { builds } else { Builds::ALL };
                let is_success = self.expand(unit, &pending, &invocation, definition).is_some();
                is_expanded |= is_success;
                is_complete &= is_success;
            }
            if !is_complete {
                self.unexpanded.push((pending.file, invocation.scope, invocation.owner));
            }
            if let Some(expanded) = self.files.get_mut(&pending.file).filter(|_| is_expanded) {
                expanded.hide_written_items(&invocation);
                added.push((pending.file, first_item..expanded.declarations.items.len() as ItemIndex));
            }
        }
        added
    }

    /// Gives up on the pending invocations, whose macros are not in the workspace.
    pub fn discard_pending(&mut self) {
        for PendingInvocation { file, index, .. } in std::mem::take(&mut self.pending) {
            let invocation = &self.get_declarations(file).invocations[index];
            if !completeness::declares_only_written_items(invocation) {
                self.unexpanded.push((file, invocation.scope, invocation.owner));
            }
        }
    }

    fn get_rules(&self, definition: ItemId) -> Option<&MacroText> {
        match &self.get_declarations(definition.file).items[definition.index as usize].kind {
            ItemKind::Macro { rules, .. } => Some(rules),
            _ => None,
        }
    }

    fn is_pass_through(&mut self, definition: ItemId) -> bool {
        let compute = || self.get_rules(definition).is_some_and(|rules| is_pass_through(&rules.text));
        let result = self.pass_through.get(&definition).copied().unwrap_or_else(compute);
        self.pass_through.insert(definition, result);
        result
    }

    /// Returns the slot of the name at `offset` in `text`, which is stored in the declarations of `file`.
    fn find_slot(&self, file: FileId, text: &MacroText, offset: u32) -> Option<SlotId> {
        let index = text.first_slot + text.slot_offsets.binary_search(&offset).ok()? as u32;
        match self.files.get(&file) {
            Some(expanded) if index >= expanded.own_slot_count => {
                expanded.nested_slots[(index - expanded.own_slot_count) as usize]
            }
            _ => Some(SlotId { file, index }),
        }
    }

    fn expand(
        &mut self,
        unit: &Unit,
        pending: &PendingInvocation,
        invocation: &Invocation,
        definition: ItemId,
    ) -> Option<()> {
        let file = pending.file;
        let input = invocation.input.as_ref()?;
        let has_written_members = invocation.owner.is_some() && invocation.written_items.is_some();
        let spent_bytes = self.spent_bytes.get(&file).copied().unwrap_or_default();
        (pending.depth < MAX_DEPTH && spent_bytes < MAX_BYTES_PER_FILE && !has_written_members).then_some(())?;

        let rules = self.get_rules(definition)?;
        let crate_path = self.layout.get_crate_path(definition.file, unit.file(definition.file).is_some());
        let output = expand_macro(&rules.text, &input.text, &crate_path);
        let output_bytes = output.as_ref().map_or(0, |output| output.text.len());
        self.spent_bytes.insert(file, spent_bytes + OVERHEAD_BYTES + rules.text.len() / 8 + output_bytes * 4);
        let output = output?;

        let sources = self.sources;
        let expanded = self.files.entry(file).or_insert_with(|| ExpandedFile::new(sources, file));
        let declarations = &mut expanded.declarations;
        let first_item = declarations.items.len();
        let first_import = declarations.imports.len() as u32;
        let first_invocation = declarations.invocations.len();
        let lowered = lower_items(&output.text, invocation, declarations)?;

        let rules = self.get_rules(definition)?;
        let find_slot = |offset: u32| match output.get_origin(offset)? {
            Origin::Input(offset) => self.find_slot(file, input, offset),
            Origin::Rules(offset) => self.find_slot(definition.file, rules, offset),
        };
        let symbol_slots: Vec<_> = lowered.symbols.iter().map(|symbol| find_slot(symbol.name_span.start)).collect();
        let reference_slots = lowered.references.iter().map(|reference| find_slot(reference.span.start)).collect();
        let nested_slots: Vec<_> = lowered.slots.iter().map(|span| find_slot(span.start)).collect();

        let symbol_spans = lowered.symbols.iter().map(|symbol| symbol.name_span);
        let spans = lowered
            .references
            .iter()
            .map(|reference| reference.span)
            .chain(symbol_spans)
            .chain(lowered.slots.iter().copied());
        let used_offsets: FxHashSet<u32> = spans.map(|span| span.start).collect();
        let bound_slots =
            output.list_name_offsets().filter(|offset| !used_offsets.contains(offset)).filter_map(find_slot).collect();

        let expanded = self.files.get_mut(&file)?;
        if let Some(first_index) = input.first_slot.checked_sub(expanded.own_slot_count) {
            expanded.forwarded_slots.extend((first_index..).take(input.slot_offsets.len()));
        }
        let nested_slot_indexes =
            lowered.slots.iter().map(|span| span.start).zip(expanded.nested_slots.len() as u32..).collect();
        expanded.adopt_slots(first_item, first_invocation, nested_slots);
        let items = first_item as ItemIndex..expanded.declarations.items.len() as ItemIndex;
        let mut symbols = Vec::new();
        let mut containers: FxHashMap<Option<SymbolIndex>, Option<SymbolIndex>> = FxHashMap::default();
        for index in items.clone() {
            let id = ItemId { file, index };
            let lowered_index = expanded.declarations.items[index as usize].symbol;
            symbols.extend(expanded.adopt_item(sources, id, invocation, &output.text, &lowered, &symbol_slots));
            containers.insert(lowered_index, expanded.declarations.items[index as usize].symbol);
        }
        let mut references = lowered.references;
        for reference in &mut references {
            reference.container = containers.get(&reference.container).copied().flatten();
        }
        expanded.expansions.push(Expansion {
            invocation_slot: pending.invocation_slot,
            items,
            imports: first_import..expanded.declarations.imports.len() as u32,
            references,
            reference_slots,
            nested_slot_indexes,
            bound_slots,
            symbols,
            bodies: lowered.bodies,
        });
        let nested = first_invocation..expanded.declarations.invocations.len();
        self.pending.extend(nested.map(|index| PendingInvocation { index, depth: pending.depth + 1, ..*pending }));
        Some(())
    }
}

impl ExpandedFile {
    fn new(sources: &Sources, file: FileId) -> Self {
        ExpandedFile {
            declarations: declarations_of(sources, file).clone(),
            expansions: Vec::new(),
            template_symbols: FxHashMap::default(),
            members: FxHashMap::default(),
            module_names: FxHashMap::default(),
            nested_slots: Vec::new(),
            forwarded_slots: FxHashSet::default(),
            own_slot_count: sources.facts(file).map_or(0, |facts| facts.slots().len() as u32),
        }
    }

    /// Renumbers the slots of the macros and invocations that an expansion added.
    fn adopt_slots(&mut self, first_item: usize, first_invocation: usize, slots: Vec<Option<SlotId>>) {
        let base = self.own_slot_count + self.nested_slots.len() as u32;
        self.nested_slots.extend(slots);
        for item in &mut self.declarations.items[first_item..] {
            if let ItemKind::Macro { rules, .. } = &mut item.kind {
                rules.first_slot += base;
            }
        }
        let inputs = self.declarations.invocations[first_invocation..].iter_mut();
        inputs.filter_map(|invocation| invocation.input.as_mut()).for_each(|input| input.first_slot += base);
    }

    /// Registers a generated item, and replaces its symbol in the expansion with the one in the source.
    fn adopt_item(
        &mut self,
        sources: &Sources,
        id: ItemId,
        invocation: &Invocation,
        text: &str,
        lowered: &LoweredExpansion,
        symbol_slots: &[Option<SlotId>],
    ) -> Option<(SlotId, SymbolId)> {
        let item = &mut self.declarations.items[id.index as usize];
        let owner = item.owner;
        if let Some(owner) = owner.filter(|_| owner == invocation.owner) {
            self.members.entry(owner).or_default().push(id.index);
        }
        let lowered_index = item.symbol.take()? as usize;
        let lowered_symbol = &lowered.symbols[lowered_index];
        if lowered_symbol.kind == SymbolKind::Module {
            self.module_names.insert(id.index, lowered_symbol.name_span.of(text).trim_start_matches("r#").into());
        }
        let slot = symbol_slots[lowered_index]?;
        let facts = sources.facts(slot.file)?;
        let name_span = facts.slots()[slot.index as usize].name_span;
        let items = &self.declarations.items;
        // One template can implement a trait for many types. Its members are known by the trait's.
        let implements_trait =
            |owner: ItemIndex| matches!(items[owner as usize].kind, ItemKind::Impl { implemented: Some(_), .. });
        let is_in_template =
            slot.file != id.file || is_in_macro(facts.slots()[slot.index as usize].parent, sources, slot.file);
        (!(is_in_template && owner.is_some_and(implements_trait))).then_some(())?;

        let generated_index = facts.get_generated_index(slot.index, lowered_symbol.kind)?;
        let written_items = invocation.written_items.clone().filter(|_| slot.file == id.file).unwrap_or_default();
        let mut written_symbols = written_items.filter_map(|index| items[index as usize].symbol);
        let is_same = |&index: &SymbolIndex| {
            facts.symbol(index).name_span == name_span && facts.symbol(index).kind != SymbolKind::Impl
        };
        let symbol = SymbolId { file: slot.file, index: written_symbols.find(is_same).unwrap_or(generated_index) };
        if slot.file == id.file {
            self.declarations.items[id.index as usize].symbol = Some(symbol.index);
        } else {
            self.template_symbols.insert(id.index, symbol);
        }
        Some((slot, symbol))
    }

    /// Moves the items that were read from an invocation's input into a scope that nothing else is in, because the
    /// expansion has declared what they stood for.
    fn hide_written_items(&mut self, invocation: &Invocation) {
        let Some(written_items) = invocation.written_items.clone() else { return };
        let hidden_scope = self.declarations.scopes.len() as ScopeIndex;
        self.declarations.scopes.push(Scope::Block { parent: invocation.scope });
        for index in written_items {
            let item = &mut self.declarations.items[index as usize];
            item.in_template = true;
            if item.scope == invocation.scope {
                item.scope = hidden_scope;
            }
        }
    }
}

fn is_in_macro(container: Option<SymbolIndex>, sources: &Sources, file: FileId) -> bool {
    container.is_some_and(|index| sources.symbol(SymbolId { file, index }).kind == SymbolKind::Macro)
}
