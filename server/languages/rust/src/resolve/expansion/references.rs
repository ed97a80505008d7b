//! Resolves a file's expansions, and carries the results over to the file's own references.

use std::collections::BTreeMap;

use cairn_language_api::{
    Facts, FileId, Name, Reference, ReferenceIndex, ReferenceKind, Resolution, Sources, SymbolId, SymbolKind, Target,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Expansion, SlotId};
use crate::resolve::context::{Context, declarations_of};
use crate::resolve::file::resolve_declarations;
use crate::resolve::output::Output;
use crate::syntax::ItemKind;

/// What the expansions made of one name in an invocation's input.
#[derive(Default)]
struct NameUses {
    declared: Vec<SymbolId>,
    targets: Vec<Target>,
}

/// `resolution` holds what `references` stand for as they are written.
pub(in crate::resolve) fn resolve_expansions(
    context: Context,
    file: FileId,
    references: &[Reference],
    resolution: &mut Resolution,
) {
    let Some(facts) = context.sources.facts(file).filter(|facts| !facts.slots().is_empty()) else { return };
    let (unit, module) = context.home(file);
    let mut uses: BTreeMap<u32, NameUses> = BTreeMap::new();
    if let Some(expanded) = &module.expanded {
        for expansion in &expanded.expansions {
            resolve_expansion(context, file, facts, expansion, &expanded.forwarded_slots, &mut uses, resolution);
        }
    }
    let by_offset: FxHashMap<u32, ReferenceIndex> = match uses.is_empty() {
        true => FxHashMap::default(),
        false => references.iter().map(|reference| reference.span.start).zip(0..).collect(),
    };
    let mut replaced = FxHashSet::default();
    let mut also = Vec::new();
    for (slot, NameUses { declared, targets }) in uses {
        let Some(&reference) = by_offset.get(&facts.slots()[slot as usize].name_span.start) else { continue };
        let mut used =
            targets.iter().filter(|target| target.symbol().is_some_and(|symbol| !declared.contains(&symbol)));
        let target = match used.next() {
            Some(&target) => {
                let others = used.filter_map(|other| other.symbol()).chain(declared.iter().copied());
                also.extend(others.filter(|&other| Some(other) != target.symbol()).map(|other| (reference, other)));
                target
            }
            None if targets.contains(&Target::Unresolved) => continue,
            None => Target::External,
        };
        replaced.insert(reference);
        resolution.targets[reference as usize] = target;
    }
    resolution.also.retain(|(reference, _)| !replaced.contains(reference));
    resolution.also.extend(also);

    resolution.generated.extend(unit.template_symbols.get(&file).into_iter().flatten());
    resolution.generated.sort_unstable();
    resolution.generated.dedup();
    unresolve_template_items(facts, references, resolution);
}

fn resolve_expansion(
    context: Context,
    file: FileId,
    facts: &Facts,
    expansion: &Expansion,
    forwarded_slots: &FxHashSet<u32>,
    uses: &mut BTreeMap<u32, NameUses>,
    resolution: &mut Resolution,
) {
    let is_in_input = |slot: &SlotId| {
        slot.file == file && !super::is_in_macro(facts.slots()[slot.index as usize].parent, context.sources, file)
    };
    for (slot, symbol) in expansion.symbols.iter().filter(|(slot, _)| slot.file == file) {
        resolution.generated.extend(facts.is_generated(symbol.index).then_some(symbol.index));
        if is_in_input(slot) {
            uses.entry(slot.index).or_default().declared.push(*symbol);
        }
    }
    for slot in expansion.bound_slots.iter().filter(|slot| is_in_input(slot)) {
        uses.entry(slot.index).or_default().targets.push(Target::External);
    }
    let mut output = Output::new(context, &expansion.references, &expansion.bodies.declared);
    let Expansion { imports, items, bodies, .. } = expansion;
    resolve_declarations(context, file, imports.clone(), items.clone(), bodies, &mut output);
    let Resolution { targets, also, relations, implicit_calls, .. } = output.resolution;
    resolution.relations.extend(relations);

    let mut calls = implicit_calls;
    let also = also.into_iter().map(|(index, symbol)| (index as usize, Target::certain(symbol)));
    for (index, target) in targets.iter().copied().enumerate().chain(also) {
        let nested_slot = expansion.nested_slot_indexes.get(&expansion.references[index].span.start);
        match expansion.reference_slots[index].filter(is_in_input) {
            // The next expansion tells what the name means.
            _ if nested_slot.is_some_and(|slot| forwarded_slots.contains(slot)) => {}
            Some(slot) => uses.entry(slot.index).or_default().targets.push(target),
            None if expansion.references[index].kind == ReferenceKind::Call => {
                calls.push((expansion.references[index], target))
            }
            None => {}
        }
    }
    // A template's call is attributed to the name of the function around it if that is in this file, and else to the
    // invocation.
    let invocation = &facts.slots()[expansion.invocation_slot as usize];
    for (call, target) in calls {
        let (anchor, container) = match call.container.filter(|&index| facts.symbol(index).kind.is_callable()) {
            Some(index) => (facts.symbol(index), Some(index)),
            None => (invocation, invocation.parent),
        };
        let Some(callee) = target.symbol() else { continue };
        let name = context.sources.symbol(callee).name;
        let reference = Reference::implicit_call(name, anchor.name_span, anchor.line, container);
        resolution.implicit_calls.push((reference, target));
    }
}

/// A template that is read as code resolves its own items to no symbol. Their symbols come from its expansions, so a
/// rename of one has to see those references.
fn unresolve_template_items(facts: &Facts, references: &[Reference], resolution: &mut Resolution) {
    let is_macro = |index| facts.symbol(index).kind == SymbolKind::Macro;
    let declared = facts.slots().iter().filter(|slot| slot.parent.is_some_and(is_macro));
    let declared: FxHashSet<_> = declared.map(|slot| (slot.parent, slot.name)).collect();
    let generated: FxHashSet<Name> = resolution.generated.iter().map(|&index| facts.symbol(index).name).collect();
    for (reference, target) in references.iter().zip(&mut resolution.targets) {
        if *target == Target::External
            && generated.contains(&reference.name)
            && declared.contains(&(reference.container, reference.name))
        {
            *target = Target::Unresolved;
        }
    }
}

/// Returns the macros whose expansions may call the function `symbol`, directly or through each other.
pub(in crate::resolve) fn list_invoking_macros(sources: &Sources, symbol: SymbolId) -> Vec<Name> {
    let mut spellings = Vec::from_iter(sources.symbol(symbol).kind.is_callable().then(|| sources.name_of(symbol)));
    let mut next = 0;
    while let Some(&spelling) = spellings.get(next) {
        next += 1;
        for file in sources.files_mentioning(Name::new(spelling)) {
            let Some(facts) = sources.facts(file).filter(|facts| facts.mentions(Name::of("macro_rules"))) else {
                continue;
            };
            for item in &declarations_of(sources, file).items {
                if let (ItemKind::Macro { rules, .. }, Some(index)) = (&item.kind, item.symbol)
                    && let macro_name = facts.name_of(facts.symbol(index))
                    && rules.text.contains(spelling)
                    && !spellings.contains(&macro_name)
                {
                    spellings.push(macro_name);
                }
            }
        }
    }
    spellings.into_iter().skip(1).map(Name::new).collect()
}
