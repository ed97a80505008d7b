//! Drops the findings that the base snapshot has too.
//!
//! Each base finding cancels at most one current finding. The closest matches are made first, so that of two equal
//! findings the one on the added line is reported.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};

use cairn_index::{FileId, Snapshot};
use cairn_language_api::{Finding, Name, RelPath};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::change::Change;
use crate::line_map::LineStarts;

pub(crate) struct LocatedFinding {
    pub file: FileId,
    pub line: u32,
    /// Of the text at the finding's span.
    pub name: Name,
    pub finding: Finding,
    /// Of the line's text, without its indentation.
    line_hash: u64,
}

impl LocatedFinding {
    pub fn locate_all(snapshot: &Snapshot, file: FileId, findings: Vec<Finding>) -> Vec<Self> {
        if findings.is_empty() {
            return Vec::new();
        }
        let text = snapshot.unmasked_text(file);
        let line_starts = LineStarts::new(&text);
        let mut line_hashes = FxHashMap::default();
        let locate_finding = |finding: Finding| {
            let line = line_starts.get_line(finding.span.start);
            let hash_line = || FxBuildHasher.hash_one(line_starts.get_span(line).of(&text).trim());
            let line_hash = *line_hashes.entry(line).or_insert_with(hash_line);
            Self { file, line, name: Name::new(finding.span.of(&text)), finding, line_hash }
        };
        findings.into_iter().map(locate_finding).collect()
    }
}

pub(crate) fn drop_old_findings(change: &Change, findings: Vec<LocatedFinding>) -> Vec<LocatedFinding> {
    let Change { base, current, .. } = change;
    let paths = findings.iter().map(|finding| &current.file(finding.file).path);
    let mut base_files: BTreeSet<FileId> = paths.filter_map(|path| base.id_of(path)).collect();
    // Code may have moved from any changed file into another.
    if findings.iter().any(|finding| change.get_changed_file(finding.file).is_some()) {
        base_files.extend(change.files.iter().filter_map(|file| file.old));
    }
    let check_base_file = |file| LocatedFinding::locate_all(base, file, base.check_file(file).unwrap_or_default());
    let mut old: Vec<_> = base_files.into_par_iter().flat_map_iter(check_base_file).collect();
    let [old_path, new_path] = [base, current]
        .map(|snapshot| move |finding: &LocatedFinding| -> RelPath { snapshot.file(finding.file).path.clone() });
    let describe = |finding: &LocatedFinding| (finding.finding.code, finding.finding.message.clone());
    let describe_renamed =
        |finding: &LocatedFinding| (finding.finding.code, change.declarations.apply_renames(&finding.finding.message));
    let old_line = |finding: &LocatedFinding| Some((finding.file, finding.line));
    let new_line = |finding: &LocatedFinding| change.get_base_line(finding.file, finding.line);

    let mut new = findings;
    cancel_pairs(&mut old, &mut new, |old| (old_line(old), describe(old)), |new| (new_line(new), describe(new)));
    cancel_pairs(&mut old, &mut new, |old| (old.line_hash, describe(old)), |new| (new.line_hash, describe(new)));
    cancel_pairs(&mut old, &mut new, |old| (old_path(old), describe(old)), |new| (new_path(new), describe(new)));
    cancel_pairs(
        &mut old,
        &mut new,
        |old| (old_path(old), describe_renamed(old)),
        |new| (new_path(new), describe(new)),
    );
    // What was broken stays so, even if its message now names another type, count or path.
    let get_subject =
        |finding: &LocatedFinding| (finding.line_hash, finding.finding.code, finding.finding.certainty, finding.name);
    cancel_pairs(&mut old, &mut new, get_subject, get_subject);
    new
}

/// Removes pairs of an old and a new finding with equal keys.
fn cancel_pairs<K: Eq + Hash>(
    old: &mut Vec<LocatedFinding>,
    new: &mut Vec<LocatedFinding>,
    get_old_key: impl Fn(&LocatedFinding) -> K,
    get_new_key: impl Fn(&LocatedFinding) -> K,
) {
    let mut old_by_key: FxHashMap<K, Vec<LocatedFinding>> = FxHashMap::default();
    old.drain(..).for_each(|finding| old_by_key.entry(get_old_key(&finding)).or_default().push(finding));
    new.retain(|finding| old_by_key.get_mut(&get_new_key(finding)).and_then(Vec::pop).is_none());
    old.extend(old_by_key.into_values().flatten());
}
