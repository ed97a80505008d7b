use std::collections::BTreeMap;

use cairn_index::Snapshot;
use cairn_language_api::refactor::{RefactorError, Rewrite};
use cairn_language_api::{LanguageId, list_languages};
use cairn_workspace::RelPath;

use super::path_mentions::add_path_mentions;
use super::stage::{apply_answers, stage_rewrite};
use super::symlinks::add_broken_symlinks;
use super::verify::find_changed_references;
use crate::{ChangeError, Content, SiteAnswers, Staging};

impl Staging {
    /// Moves a file or a directory, and updates what refers to it. A `to` that ends in `/` is a directory to move into.
    pub fn relocate(&mut self, from: &str, to: &str) -> Result<(), ChangeError> {
        self.relocate_with_answers(from, to, &SiteAnswers::default())
    }

    pub fn relocate_with_answers(&mut self, from: &str, to: &str, answers: &SiteAnswers) -> Result<(), ChangeError> {
        let (source, destination) = self.locate_move(from, to)?;
        // An import need not spell the name of the file that it leads to.
        self.load_unindexed_sources(&[""]);
        let snapshot = self.snapshot().clone();
        let mut earlier_changes = self.take_changes();
        let result = self.compute_move(&snapshot, &source, &destination, answers).map(|moved| *self = moved);
        earlier_changes.append(self.take_changes());
        self.changes = earlier_changes;
        result
    }

    /// Returns the staging after the move. The symlinks and ignored files of a directory move with it, as opaque files.
    fn compute_move(
        &self,
        snapshot: &Snapshot,
        source: &RelPath,
        destination: &RelPath,
        answers: &SiteAnswers,
    ) -> Result<Self, ChangeError> {
        let is_directory = !self.content(source)?.exists();
        let view = self.get_disk_view().filter(|_| is_directory);
        let unlisted_files = view.map(|view| view.list_unlisted_files(source, |path| self.is_listed(path)));
        let unlisted_files = unlisted_files.transpose()?;
        let files = self.files_at(source)?;
        if destination.is_within(source) {
            return Err(ChangeError::Refused(format!("{source} cannot move into itself; choose another destination")));
        }
        let get_destination = |path: &RelPath| {
            let inner_path = path[source.len()..].trim_start_matches('/');
            destination.join(inner_path).map_err(|_| ChangeError::Outside(destination.to_string()))
        };
        let mut rewrite = Rewrite::new(snapshot, self);
        for (path, _) in files {
            let file_destination = get_destination(&path)?;
            self.require_vacant_for_move(&path, &file_destination)?;
            rewrite.moves.insert(path, file_destination);
        }
        let directories = BTreeMap::from_iter(is_directory.then(|| (source.clone(), destination.clone())));
        let mut moved = complete_moves(self, &mut rewrite, &directories, answers)?;
        for path in unlisted_files.into_iter().flatten() {
            let file_destination = get_destination(&path)?;
            moved.require_vacant_for_move(&path, &file_destination)?;
            moved.set_moved(path, file_destination, Content::Opaque);
        }
        moved.require_no_exposure(&moved.changes)?;
        Ok(moved)
    }
}

/// Adds the edits that `rewrite.moves` require, verifies them, and returns the staging after them.
/// `directories` has the destination of each directory that moves whole.
pub(super) fn complete_moves(
    staging: &Staging,
    rewrite: &mut Rewrite,
    directories: &BTreeMap<RelPath, RelPath>,
    answers: &SiteAnswers,
) -> Result<Staging, ChangeError> {
    let database = rewrite.database;
    let first_source = rewrite.moves.keys().next().cloned().unwrap_or_default();
    for language in list_languages() {
        let result = language.refactorings().adjust_moves(rewrite);
        let own_file = rewrite.moves.keys().find(|path| LanguageId::of_path(path) == Some(language.spec().id));
        match result {
            Err(RefactorError::Unsupported) if own_file.is_none() => {}
            result => result.map_err(|error| ChangeError::from_language(error, own_file.unwrap_or(&first_source)))?,
        }
    }
    add_path_mentions(staging, rewrite, directories);
    add_broken_symlinks(staging, rewrite, directories);
    let stem = first_source.file_name().split('.').next().unwrap_or_default();
    apply_answers(staging, rewrite, answers, stem)?;

    let mut moved = stage_rewrite(staging, rewrite)?;
    let moved_files = rewrite.moves.keys().filter_map(|path| database.id_of(path));
    let items = moved_files.flat_map(|file| database.symbols_in(file)).filter(|(_, symbol)| symbol.parent.is_none());
    let uses = database.uses_of(&items.map(|(item, _)| item).collect::<Vec<_>>());
    let user_files = uses.sites.iter().map(|site| site.file).collect();
    let mut changed = find_changed_references(rewrite, moved.snapshot(), user_files, &[]);
    staging.remove_excluded_unindexed(&mut changed, answers);
    if changed.is_empty() { Ok(moved) } else { Err(ChangeError::Blocked(staging.quote_occurrences(changed, stem))) }
}
