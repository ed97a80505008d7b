//! Resolves one file: its imports, its declarations, then its bodies.

use std::ops::Range;

use cairn_language_api::{Confidence, FileId, Reference, Relation, Resolution, Target};

use rustc_hash::FxHashSet;

use super::context::{Context, ItemId, ScopeId, declarations_of};
use super::expansion::resolve_expansions;
use super::infer;
use super::lower::Lowering;
use super::names::{Bindings, Def, Namespace};
use super::output::Output;
use super::ty::{Head, Signature, Ty};
use crate::syntax::{Binds, Bodies, Import, Item, ItemIndex, ItemKind};

pub(super) fn resolve(context: Context, file: FileId) -> Resolution {
    let Some(facts) = context.sources.facts(file) else { return Resolution::default() };
    let Some(bodies) = facts.bodies::<Bodies>(crate::ID) else { return Resolution::default() };
    let references = facts.references();
    let written = declarations_of(context.sources, file);
    let mut output = Output::new(context, &references, &bodies.declared);
    resolve_declarations(
        context,
        file,
        0..written.imports.len() as u32,
        0..written.items.len() as u32,
        &bodies,
        &mut output,
    );
    let mut resolution = output.resolution;
    forget_shared_templates(context, file, &references, &mut resolution);
    resolve_expansions(context, file, &references, &mut resolution);
    let mut seen_calls = FxHashSet::default();
    resolution.implicit_calls.retain(|(reference, target)| seen_calls.insert((reference.span, *target)));
    resolution
        .also
        .sort_by_key(|&(reference, symbol)| (reference, &context.sources.file(symbol.file).path, symbol.index));
    resolution.also.dedup();
    resolution
}

/// Resolves these imports and items of `file`, and `bodies`: those that are written, or those of one expansion.
pub(super) fn resolve_declarations<'a>(
    context: Context<'a>,
    file: FileId,
    imports: Range<u32>,
    items: Range<ItemIndex>,
    bodies: &Bodies,
    output: &mut Output<'a>,
) {
    for index in imports {
        resolve_import(context, file, index, &context.declarations(file).imports[index as usize], output);
    }
    for id in items.map(|index| ItemId { file, index }) {
        let lowered = Lowering::of_item(context, id, Some(output)).signature(id);
        relate(context, id, context.signature_or(id, || lowered), &mut output.resolution.relations);
    }
    for body in &bodies.bodies {
        infer::infer(context, file, body, output);
    }
}

/// Templates are read as code of their own module, but `#[macro_use]` on that lets other modules call them.
fn forget_shared_templates(context: Context, file: FileId, references: &[Reference], resolution: &mut Resolution) {
    let is_shared = |item: &&Item| {
        let scope = ScopeId { file, index: item.scope };
        matches!(item.kind, ItemKind::Macro { is_read: true, .. })
            && context.block_parent(scope).is_none()
            && context.module_declaration(scope).is_some_and(|module| context.item(module).shares_macros)
    };
    let shared: FxHashSet<_> = context.declarations(file).items.iter().filter(is_shared).map(|it| it.symbol).collect();
    if shared.is_empty() {
        return;
    }
    for (target, _) in resolution.targets.iter_mut().zip(references).filter(|(_, it)| shared.contains(&it.container)) {
        *target = Target::Unresolved;
    }
    resolution.also.retain(|&(reference, _)| !shared.contains(&references[reference as usize].container));
}

fn resolve_import(context: Context, file: FileId, index: u32, import: &Import, output: &mut Output) {
    let builds = context.builds(file, &import.condition) & context.names(file).builds;
    let mut found =
        context.follow_import(file, import, Namespace::Type, |word, found| output.bindings(word, found, builds));
    if let Binds::Name(_) = import.binds {
        let more = [Namespace::Value, Namespace::Macro].map(|namespace| context.imported(file, index, namespace));
        // Asked directly, an import of a name into its own scope would find itself.
        found = context.imported(file, index, Namespace::Type).into_iter().chain(more.into_iter().flatten()).collect();
        // Of a dependency's names it is not known which namespace they are in.
        let own: Bindings = found.iter().copied().filter(|binding| !matches!(binding.def, Def::External(_))).collect();
        let is_split = own.iter().any(|binding| binding.builds != found[0].builds);
        found = if own.is_empty() || is_split { found } else { own };
    }
    let alias = match import.binds {
        Binds::Name(word) | Binds::Type(word) => Some(word),
        Binds::Glob => None,
    };
    for word in import.path.segments.last().map(|segment| segment.word).into_iter().chain(alias) {
        output.bindings(word, &found, builds);
    }
}

/// States what an impl implements, member by member, and what a trait extends.
fn relate(context: Context, id: ItemId, signature: &Signature, relations: &mut Vec<Relation>) {
    let mut state = |from: ItemId, to: Target| relations.extend(context.symbol(from).map(|from| Relation { from, to }));
    let target = |head: Head| match head {
        Head::Item(id) => context.target(id, Confidence::Certain),
        Head::Extern(name) if name == Default::default() => Target::Unresolved,
        _ => Target::External,
    };
    if context.item(id).kind == ItemKind::Trait {
        let supertraits = signature.predicates.iter().filter(|(subject, _)| *subject == Ty::Parameter(0));
        supertraits.for_each(|(_, bound)| state(id, target(bound.head)));
    }
    let Some(implemented) = &signature.implemented else { return };
    if let Ty::Applied(Head::Item(ty), _) = signature.ty {
        state(ty, target(implemented.head));
    }
    for (member, item) in context.members(id) {
        match implemented.head {
            Head::Item(declaring) if !declaring.is_standard() => {
                let mut declared = context.members_named(declaring, item.name).peekable();
                if declared.peek().is_none() {
                    state(member, Target::Unresolved);
                }
                declared.for_each(|declared| state(member, target(Head::Item(declared))));
            }
            head => state(member, target(head)),
        }
    }
}
