//! The problems that follow from the resolved references of two snapshots, in any language.

use std::sync::Arc;

use cairn_index::{Confidence, FileId, Site, SymbolId, Target};
use cairn_language_api::{Code, Facts, Flags, Fragment, ReferenceKind, Signature, Span, SymbolKind};
use cairn_protocol::check::Severity;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::change::Change;
use crate::declarations::{DeclarationChanges, Outline};
use crate::problem::{CauseSymbol, Problem};

/// Finds the references on unchanged lines that resolved to a declaration that is gone, and now resolve to nothing.
pub(crate) fn find_dangling_uses(change: &Change, files: &[FileId]) -> Vec<Problem> {
    let Change { base, current, declarations, .. } = change;
    let removed_names = change.list_removed_names();
    let added_names = declarations.list_added_names(current);
    let search_file = |&file: &FileId| {
        let mentions_removed_name = |facts: &Facts| facts.mentioned().iter().any(|name| removed_names.contains(name));
        let base_file =
            base.id_of(&current.file(file).path).filter(|_| current.facts(file).is_some_and(mentions_removed_name))?;
        let mut sites = current.sites_in(file);
        sites.retain(|site| site.target.symbol().is_none() && removed_names.contains(&site.reference.name));
        // The key of a shorthand declares a property, which need not match any other.
        sites.retain(|site| !site.reference.shorthand);
        sites.first()?;
        // A public local symbol is a key of an inferred or anonymous type, which other files can name.
        let is_reachable = |flags: Flags| !flags.has(Flags::LOCAL) || flags.has(Flags::PUBLIC);
        let removed_targets: FxHashMap<_, (SymbolId, Confidence)> = (base.sites_in(base_file).into_iter())
            .filter_map(|site| match site.target {
                Target::Symbol(symbol, confidence)
                    if declarations.removed.contains(&symbol) && is_reachable(base.symbol(symbol).flags) =>
                {
                    Some(((site.reference.line, site.reference.name), (symbol, confidence)))
                }
                _ => None,
            })
            .collect();
        let problems = sites.into_iter().filter_map(|site| {
            let (_, base_line) = change.get_base_line(file, site.reference.line)?;
            let (removed, confidence) = *removed_targets.get(&(base_line, site.reference.name))?;
            // Only a guess goes through a dependency's type, which takes an unknown member for its own.
            if confidence == Confidence::Certain && site.target == Target::External {
                return None;
            }
            // A member's receiver may have changed to an unknown type, and the name may belong to a new declaration.
            let is_member = base.symbol(removed).flags.has(Flags::LOCAL)
                || base.parent_of(removed).is_some_and(|owner| base.symbol(owner).kind != SymbolKind::Module);
            let is_certain = confidence == Confidence::Certain
                && !is_member
                && !added_names.contains(&site.reference.name)
                && !has_parse_errors(change, removed);
            Some(Problem {
                file,
                span: site.reference.span,
                name: site.reference.name,
                line: site.reference.line,
                code: Code::UndefinedName,
                severity: if is_certain { Severity::Error } else { Severity::Warning },
                cause: Some(CauseSymbol::Removed(removed)),
                message: format!("`{}` no longer exists", base.qualified_name_of(removed)).into(),
            })
        });
        Some(problems.collect::<Vec<_>>())
    };
    if removed_names.is_empty() { Vec::new() } else { files.par_iter().filter_map(search_file).flatten().collect() }
}

/// A declaration can be missing from the facts of a file that does not parse.
fn has_parse_errors(change: &Change, removed: SymbolId) -> bool {
    let file = change.current.id_of(&change.base.file(removed.file).path);
    file.is_some_and(|file| change.current.facts(file).is_none_or(|facts| facts.has_errors))
}

/// Gives each undefined name the removed declaration that it stood for, so that all its sites form one diagnostic.
pub(crate) fn assign_removed_causes(change: &Change, problems: &mut [Problem], dangling_uses: &[Problem]) {
    let causes_by_site: FxHashMap<_, _> =
        dangling_uses.iter().map(|problem| ((problem.file, problem.span.start), problem.cause)).collect();
    // A new line has no earlier target, but only one top-level declaration of its name may have been removed.
    let mut causes_by_name = FxHashMap::default();
    for &symbol in change.declarations.removed.iter().filter(|&&symbol| change.base.parent_of(symbol).is_none()) {
        let entry = causes_by_name.entry(change.base.symbol(symbol).name);
        entry.and_modify(|cause| *cause = None).or_insert(Some(CauseSymbol::Removed(symbol)));
    }
    for problem in problems.iter_mut().filter(|problem| problem.code == Code::UndefinedName) {
        let site_cause = causes_by_site.get(&(problem.file, problem.span.start)).copied().flatten();
        problem.cause = site_cause.or(problem.cause).or_else(|| *causes_by_name.get(&problem.name)?);
    }
}

/// Finds the unchanged calls of each function whose signature changed incompatibly.
pub(crate) fn find_outdated_calls(change: &Change) -> Vec<Problem> {
    let Change { base, current, declarations, .. } = change;
    let old_outlines: FxHashMap<FileId, &Outline> =
        change.files.iter().filter_map(|file| file.old.zip(file.old_outline.as_ref())).collect();
    let describe_change = |(&symbol, &old_symbol): (&SymbolId, &SymbolId)| {
        let old = old_outlines.get(&old_symbol.file)?.syntax.get_signature(base.symbol(old_symbol))?;
        let new =
            change.get_changed_file(symbol.file)?.new_outline.as_ref()?.syntax.get_signature(current.symbol(symbol))?;
        let declares_members = |span: Span| {
            current
                .symbols_in(symbol.file)
                .skip(symbol.index as usize + 1)
                .take_while(|(_, member)| member.span.start < span.end)
                .any(|(_, member)| span.contains(member.span.start))
        };
        let texts = [base.unmasked_text(old_symbol.file), current.unmasked_text(symbol.file)];
        let difference = describe_difference(old, new, &texts, declarations, declares_members)?;
        let message = format!("`{}` {difference}, but this call is unchanged", current.qualified_name_of(symbol));
        Some((symbol, Arc::<str>::from(message)))
    };
    let messages: FxHashMap<SymbolId, Arc<str>> = declarations.modified.iter().filter_map(describe_change).collect();
    let sites = current.uses_of(&messages.keys().copied().collect::<Vec<_>>()).sites.into_iter();
    let calls = sites
        .filter(|site| site.reference.kind == ReferenceKind::Call && site.confidence() == Some(Confidence::Certain));
    // Where the caller changed, its author has seen the call.
    let is_unchanged = |site: &Site| {
        let lines = site
            .container()
            .map(|caller| current.symbol(caller))
            .map_or(site.reference.line..=site.reference.line, |caller| caller.first_line..=caller.last_line);
        change.get_changed_file(site.file).is_none()
            || lines.into_iter().all(|line| change.get_base_line(site.file, line).is_some())
    };
    let create_problem = |site: Site| {
        let callee = site.target.symbol()?;
        Some(Problem {
            file: site.file,
            span: site.reference.span,
            name: site.reference.name,
            line: site.reference.line,
            code: Code::SignatureChanged,
            severity: Severity::Warning,
            cause: Some(CauseSymbol::Declared(callee)),
            message: messages.get(&callee)?.clone(),
        })
    };
    calls.filter(is_unchanged).filter_map(create_problem).collect()
}

/// Completes "`f` …". A change of the parameter count alone is left to the language, which counts the arguments.
fn describe_difference(
    old: &Signature,
    new: &Signature,
    [old_text, new_text]: &[Arc<str>; 2],
    declarations: &DeclarationChanges,
    declares_members: impl Fn(Span) -> bool,
) -> Option<String> {
    if old.is_async != new.is_async {
        return Some(if new.is_async { "is now async" } else { "is no longer async" }.to_owned());
    }
    let describe_types = |old_type: Option<Fragment>, new_type: Option<Fragment>| {
        let (old_type, new_type) = old_type.zip(new_type).filter(|(old_type, new_type)| old_type != new_type)?;
        // A type that declares members is checked member by member.
        (!declares_members(new_type.span)).then_some(())?;
        let [old_type, new_type] = [old_type.span.of(old_text), new_type.span.of(new_text)]
            .map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
        (declarations.apply_renames(&old_type) != new_type).then(|| format!("`{new_type}` instead of `{old_type}`"))
    };
    for (old_parameter, parameter) in old.parameters.iter().zip(&new.parameters) {
        if old_parameter.name != parameter.name && new.parameters.iter().any(|other| other.name == old_parameter.name) {
            return Some(format!("takes `{}` at another position", old_parameter.name.span.of(old_text)));
        }
        if let Some(types) = describe_types(old_parameter.declared_type, parameter.declared_type) {
            return Some(format!("takes {types}"));
        }
    }
    describe_types(old.return_type, new.return_type).map(|types| format!("returns {types}"))
}
