//! Compares what references stand for before and after a refactoring.

use std::collections::{BTreeSet, HashMap, HashSet};

use cairn_index::{Confidence, FileId, Site, Snapshot, SymbolId, Target};
use cairn_language_api::refactor::Rewrite;
use cairn_language_api::{Flags, Sources, Span, SymbolKind};

use crate::Occurrence;

/// The references that no longer mean what they did: in the edited and moved files, and in `others`.
/// Of references that were themselves rewritten, only those in `renamed` can be followed.
pub(super) fn find_changed_references(
    rewrite: &Rewrite,
    after: &Snapshot,
    others: Vec<FileId>,
    renamed: &[Site],
) -> Vec<Occurrence> {
    let before = rewrite.database;
    let moved = rewrite.moves.keys().filter_map(|path| before.id_of(path));
    let files: BTreeSet<FileId> = rewrite.edits.keys().copied().chain(moved).chain(others).collect();
    let pairs = files.into_iter().filter_map(|file| Some((file, after.id_of(rewrite.get_destination(file))?)));
    let (old_files, new_files): (Vec<_>, Vec<_>) = pairs.filter(|&(file, _)| before.facts(file).is_some()).unzip();
    before.resolve(&old_files);
    after.resolve(&new_files);

    let renamed: HashSet<_> = renamed.iter().map(|site| (site.file, site.reference.span)).collect();
    let shifts = rewrite.edits.iter().map(|(&file, edits)| (file, Shifts::new(edits.iter())));
    let comparison = Comparison { rewrite, after, shifts: shifts.collect() };
    let mut changed = Vec::new();
    for (file, new_file) in old_files.into_iter().zip(new_files) {
        let has_errors = |sources: &Sources, file| sources.facts(file).is_some_and(|facts| facts.has_errors);
        if has_errors(after, new_file) && !has_errors(before, file) {
            changed.push(Occurrence::new(before, file, 1, "this file would no longer parse"));
        }
        let new_sites = after.sites_in(new_file);
        for site in before.sites_in(file) {
            let (span, is_rewritten) = comparison.map_span(file, site.reference.span);
            if is_rewritten && !renamed.contains(&(file, site.reference.span)) {
                continue;
            }
            let first = new_sites.partition_point(|new| new.reference.span.start < span.start);
            let mut overlapping_sites = new_sites[first..].iter().take_while(|new| new.reference.span.start < span.end);
            let was_certain = matches!(site.target, Target::External | Target::Symbol(_, Confidence::Certain));
            if was_certain && !overlapping_sites.any(|new| comparison.is_same_target(site.target, new.target)) {
                let reason = match site.target.symbol() {
                    Some(symbol) => format!("this would no longer mean `{}`", before.qualified_name_of(symbol)),
                    None => "a name here would come to mean something else".to_owned(),
                };
                changed.push(Occurrence::new(before, file, site.reference.line, reason));
            }
        }
    }
    changed.sort();
    changed.dedup();
    changed
}

/// Each edit's span in the old text and in the new, in order.
struct Shifts(Vec<(Span, Span)>);

impl Shifts {
    fn new<'a>(edits: impl Iterator<Item = (&'a Span, &'a String)>) -> Self {
        let mut last = (0, 0);
        let shift = |(&old, text): (&Span, &String)| {
            let start = last.1 + (old.start - last.0);
            last = (old.end, start + text.len() as u32);
            (old, Span { start, end: last.1 })
        };
        Self(edits.map(shift).collect())
    }
}

struct Comparison<'a> {
    rewrite: &'a Rewrite<'a>,
    after: &'a Snapshot,
    shifts: HashMap<FileId, Shifts>,
}

impl Comparison<'_> {
    /// Where a span's text went, and whether an edit replaced it.
    fn map_span(&self, file: FileId, span: Span) -> (Span, bool) {
        let shifts = self.shifts.get(&file).map_or(&[][..], |shifts| &shifts.0);
        let passed = shifts.partition_point(|(old, _)| old.end <= span.start);
        if let Some(&(_, new)) = shifts.get(passed).filter(|(old, _)| old.start < span.end) {
            return (new, true);
        }
        let (old, new) = shifts[..passed].last().map_or((0, 0), |(old, new)| (old.end, new.end));
        (Span { start: span.start - old + new, end: span.end - old + new }, false)
    }

    fn is_same_target(&self, before: Target, after: Target) -> bool {
        match (before, after) {
            (Target::Symbol(before, _), Target::Symbol(after, _)) => self.is_same_symbol(before, after),
            (Target::Symbol(..), _) | (_, Target::Symbol(_, Confidence::Certain)) => false,
            _ => true,
        }
    }

    fn is_same_symbol(&self, before: SymbolId, after: SymbolId) -> bool {
        let old = self.rewrite.database.symbol(before);
        let new = self.after.symbol(after);
        let (span, is_rewritten) = self.map_span(before.file, old.name_span);
        // A module's declaration may have been taken out in one file and written again in another.
        if is_rewritten && old.kind == SymbolKind::Module && !old.flags.has(Flags::LOCAL) {
            return new.kind == SymbolKind::Module;
        }
        self.after.file(after.file).path == *self.rewrite.get_destination(before.file)
            && (span.start..=span.end).contains(&new.name_span.start)
            && new.name_span.end <= span.end
    }
}
