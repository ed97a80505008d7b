//! Finds the files that the user has moved since a checkpoint changed them.
//!
//! A file that should exist and does not is looked up by its content. Its new path also tells where its directory went,
//! and so where a file belongs that a step deleted from that directory:
//!
//! ```text
//! x/a.ts  changed by a step, and now absent    y/a.ts has its content    x/a.ts -> y/a.ts
//! x/c.ts  deleted by a step                    x has no files left       x/c.ts -> y/c.ts
//! ```

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use cairn_index::{File, Snapshot};
use cairn_journal::{Checkpoint, Version};
use cairn_workspace::RelPath;
use similar::TextDiff;

use crate::core::Core;

/// The proportion of equal lines from which an edited file counts as the moved one.
const MIN_SIMILARITY: f32 = 0.5;
/// The most files that are read in the search for one moved file.
const MAX_CANDIDATE_COUNT: usize = 64;

/// The new paths of files and directories, by their old paths.
#[derive(Default)]
pub struct UserMoves(BTreeMap<RelPath, RelPath>);

impl UserMoves {
    /// `checkpoints` are oldest first. `error_lines` has one line each of other files that may have moved.
    pub fn detect(
        core: &Core,
        current: &Snapshot,
        checkpoints: &[Arc<Checkpoint>],
        error_lines: &BTreeMap<RelPath, String>,
    ) -> Self {
        let deltas = checkpoints.iter().flat_map(|checkpoint| &checkpoint.files);
        let last_versions: BTreeMap<&RelPath, Option<Version>> =
            deltas.map(|delta| (&delta.path, delta.after)).collect();
        let is_missing = |path: &RelPath| current.id_of(path).is_none() && !core.workspace.absolute(path).exists();
        let mut finder = None;
        let mut moves = Self::default();
        for (path, line) in error_lines {
            if !last_versions.contains_key(path) && is_missing(path) {
                let finder = finder.get_or_insert_with(|| FileFinder::new(current));
                moves.insert(current, path, finder.find_by_line(path, line));
            }
        }
        for (path, version) in last_versions {
            if let Some(version) = version.filter(|_| is_missing(path))
                && let Ok(content) = core.journal.content(path, &version)
                && let Some(text) = content.text()
            {
                let finder = finder.get_or_insert_with(|| FileFinder::new(current));
                moves.insert(current, path, finder.find_by_text(path, text));
            }
        }
        moves
    }

    /// Returns the path that the file at `path` has now, or would have if it existed.
    pub fn translate_path(&self, path: &RelPath) -> RelPath {
        let translated = std::iter::successors(Some(path.clone()), RelPath::parent).find_map(|ancestor| {
            let destination = self.0.get(&ancestor)?;
            if ancestor == *path {
                return Some(destination.clone());
            }
            destination.join(path[ancestor.len()..].trim_start_matches('/')).ok()
        });
        translated.unwrap_or_else(|| path.clone())
    }

    /// Adds the move of a file, and those of its directories that have no files left.
    fn insert(&mut self, current: &Snapshot, source: &RelPath, destination: Option<&RelPath>) {
        let Some(mut destination) = destination.cloned() else { return };
        let mut source = source.clone();
        self.0.insert(source.clone(), destination.clone());
        while source.file_name() == destination.file_name()
            && let Some(parents) = source.parent().zip(destination.parent())
            && !parents.0.is_empty()
            && current.files_below(&parents.0).next().is_none()
        {
            (source, destination) = parents;
            self.0.insert(source.clone(), destination.clone());
        }
    }
}

struct FileFinder<'a> {
    current: &'a Snapshot,
    paths_by_hash: HashMap<u64, Vec<&'a RelPath>>,
    paths_by_name: HashMap<&'a str, Vec<&'a RelPath>>,
}

impl<'a> FileFinder<'a> {
    fn new(current: &'a Snapshot) -> Self {
        let mut finder = Self { current, paths_by_hash: HashMap::new(), paths_by_name: HashMap::new() };
        for (_, file) in current.files() {
            finder.paths_by_hash.entry(file.hash).or_default().push(&file.path);
            finder.paths_by_name.entry(file.path.file_name()).or_default().push(&file.path);
        }
        finder
    }

    /// Finds the file that has `text`, or else the most similar one with the name or in the directory of `path`.
    fn find_by_text(&self, path: &RelPath, text: &str) -> Option<&'a RelPath> {
        if let Some(copies) = self.paths_by_hash.get(&File::hash_of(text.as_bytes())) {
            return copies.iter().copied().max_by_key(|copy| count_shared_components(path, copy));
        }
        let directory = path.parent()?;
        let siblings = self.current.files_below(&directory).map(|(_, file)| &file.path).take(MAX_CANDIDATE_COUNT);
        let compute_similarity = |candidate: &'a RelPath| {
            let other_text = self.current.read(candidate).ok()??;
            let diff = TextDiff::configure().timeout(Duration::from_millis(100)).diff_lines(text, &*other_text);
            let similarity = diff.ratio();
            (similarity >= MIN_SIMILARITY).then_some((candidate, similarity))
        };
        let similar_files = self.list_same_named(path).into_iter().chain(siblings).filter_map(compute_similarity);
        similar_files.max_by(|left, right| left.1.total_cmp(&right.1)).map(|(candidate, _)| candidate)
    }

    /// Finds a file with the name of `path` that contains `line`.
    fn find_by_line(&self, path: &RelPath, line: &str) -> Option<&'a RelPath> {
        let contains_line =
            |candidate: &&RelPath| self.current.read(candidate).ok().flatten().is_some_and(|text| text.contains(line));
        self.list_same_named(path).into_iter().find(contains_line)
    }

    /// Lists the files with the name of `path`, those with the most similar paths first.
    fn list_same_named(&self, path: &RelPath) -> Vec<&'a RelPath> {
        let mut paths = self.paths_by_name.get(path.file_name()).cloned().unwrap_or_default();
        paths.sort_by_cached_key(|other| std::cmp::Reverse(count_shared_components(path, other)));
        paths.truncate(MAX_CANDIDATE_COUNT);
        paths
    }
}

fn count_shared_components(path: &RelPath, other_path: &RelPath) -> usize {
    path.split('/').filter(|component| other_path.split('/').any(|other| other == *component)).count()
}
