//! Verifies several renames on one fork. Resolving a fork is most of what a rename costs.

use std::collections::HashSet;

use cairn_language_api::refactor::Rewrite;
use cairn_language_api::{Name, SymbolId};

use super::rename::{find_collision_candidates, propose_rename};
use super::stage::stage_rewrite;
use super::verify::find_changed_references;
use crate::{SiteAnswers, Staging};

impl Staging {
    /// Returns the staging after each of `renames`, each holding that rename's changes. The list ends before the first
    /// that is refused or depends on an earlier one. Returns `None` if they have to be verified one by one.
    pub fn stage_rename_batch(&mut self, renames: &[(SymbolId, &str, SiteAnswers)]) -> Option<Vec<Self>> {
        let snapshot = self.load_mentions_of(&renames.iter().map(|(symbol, ..)| *symbol).collect::<Vec<_>>());
        let mut combined = Rewrite::new(&snapshot, self);
        let mut names = HashSet::new();
        let mut stagings: Vec<Self> = Vec::new();
        let mut candidates = Vec::new();
        let mut sites = Vec::new();
        for (symbol, new, answers) in renames {
            let Ok((mut rename, warnings)) = propose_rename(self, &snapshot, *symbol, new, answers) else { break };
            let is_independent = names.insert(Name::new(rename.old)) && names.insert(rename.new_name);
            if !is_independent || !keeps_line_numbers(&rename.rewrite) || !merge_edits(&mut rename.rewrite, &combined) {
                break;
            }
            let Ok(staged) = stage_rewrite(self, &mut rename.rewrite) else { break };
            let mut next = stagings.last().unwrap_or(self).clone();
            next.take_changes();
            next.warnings = warnings;
            for &file in rename.rewrite.edits.keys() {
                let path = self.locate(&snapshot.file(file).path).ok()?;
                next.set(path.clone(), next.content(&path).ok()?, staged.content(&path).ok()?);
            }
            stagings.push(next);
            candidates.extend(find_collision_candidates(&rename));
            sites.append(&mut rename.sites);
            combined.edits.append(&mut rename.rewrite.edits);
        }
        let is_verified =
            |last: &mut Self| find_changed_references(&combined, last.snapshot(), candidates, &sites).is_empty();
        stagings.last_mut().is_none_or(is_verified).then_some(stagings)
    }
}

/// Later symbols and sites may be named by file and line.
fn keeps_line_numbers(rewrite: &Rewrite) -> bool {
    let mut texts = rewrite.edits.values().flat_map(|edits| edits.values());
    rewrite.moves.is_empty() && rewrite.creations.is_empty() && texts.all(|text| !text.contains('\n'))
}

/// Adds the edits that `earlier` makes in the same files. Returns `false` if both edit one span.
fn merge_edits(rewrite: &mut Rewrite, earlier: &Rewrite) -> bool {
    rewrite.edits.iter_mut().all(|(file, edits)| {
        let mut earlier_edits = earlier.edits.get(file).into_iter().flatten();
        earlier_edits.all(|(span, text)| edits.insert(*span, text.clone()).is_none())
    })
}
