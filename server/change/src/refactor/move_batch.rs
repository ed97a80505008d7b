//! Verifies consecutive moves with one fork of the snapshot, and then stages them one at a time.
//!
//! The combined rewrite edits only imports, and each edit is assigned to the move that causes it. For `a.ts -> lib/a.ts`
//! and then `b.ts -> lib/b.ts`:
//!
//! ```text
//! a.ts      import "./util"    the first move's, because the importer moves
//! main.ts   import "./b"       the second move's, because the target moves
//! a.ts      import "./b"       both: "../b" after the first, and "./b" again after the second
//! ```

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::iter::successors;
use std::sync::Arc;

use cairn_index::{FileId, Snapshot};
use cairn_language_api::refactor::{PathImport, Rewrite};
use cairn_language_api::{Span, list_languages};
use cairn_workspace::{IGNORE_FILES, RelPath};

use super::relocate::complete_moves;
use crate::{ChangeSet, Content, SiteAnswers, Staging};

#[derive(Default)]
pub struct MoveBatch {
    moves: VecDeque<BatchedMove>,
    edited_files: HashMap<FileId, EditedFile>,
}

/// One operation, on a file or a directory.
struct BatchedMove {
    source: RelPath,
    destination: RelPath,
    files: Vec<FileMove>,
    edits: BTreeMap<FileId, Vec<(Span, String)>>,
}

struct FileMove {
    file: FileId,
    source: RelPath,
    destination: RelPath,
    content: Content,
}

struct EditedFile {
    /// After the moves staged so far.
    path: RelPath,
    original_text: Arc<str>,
    /// The edits of the moves staged so far, by their spans in `original_text`.
    staged_edits: BTreeMap<Span, String>,
}

impl MoveBatch {
    /// Verifies the longest batchable prefix of `moves`, which are pairs of source and destination. The error is the
    /// number of moves that the caller must stage with [`Staging::relocate`] before it tries again.
    pub fn prepare<'a>(staging: &mut Staging, moves: impl Iterator<Item = (&'a str, &'a str)>) -> Result<Self, usize> {
        staging.load_unindexed_sources(&[""]);
        let snapshot = staging.snapshot().clone();
        let moves = select_moves(staging, &snapshot, moves);
        let move_count = moves.len();
        if move_count < 2 {
            return Err(1);
        }
        Self::verify_moves(staging, &snapshot, moves).ok_or(move_count)
    }

    pub fn is_empty(&self) -> bool {
        self.moves.is_empty()
    }

    /// Returns the changes of the next move. `staging` must have had no other change since [`Self::prepare`].
    pub fn stage_next_move(&mut self, staging: &mut Staging) -> Option<ChangeSet> {
        let BatchedMove { files, edits, .. } = self.moves.pop_front()?;
        for (file, edits) in edits {
            let edited_file = self.edited_files.get_mut(&file).expect("verify_moves read every edited file");
            let before = edited_file.build_content();
            edited_file.staged_edits.extend(edits);
            staging.set(edited_file.path.clone(), before, edited_file.build_content());
        }
        for FileMove { file, source, destination, mut content } in files {
            if let Some(edited_file) = self.edited_files.get_mut(&file) {
                edited_file.path = destination.clone();
                content = edited_file.build_content();
            }
            staging.set_moved(source, destination, content);
        }
        Some(staging.take_changes())
    }

    /// Returns `None` if the combined move is refused, or has an effect that cannot be assigned to its moves.
    fn verify_moves(staging: &Staging, snapshot: &Snapshot, mut moves: VecDeque<BatchedMove>) -> Option<Self> {
        let mut rewrite = Rewrite::new(snapshot, staging);
        let mut move_indexes = BTreeMap::new();
        for (index, entry) in moves.iter().enumerate() {
            rewrite.moves.extend(entry.files.iter().map(|file| (file.source.clone(), file.destination.clone())));
            move_indexes.extend(entry.files.iter().map(|file| (file.file, index)));
        }
        let directory_moves = moves.iter().filter(|entry| entry.is_directory());
        let directories = directory_moves.map(|entry| (entry.source.clone(), entry.destination.clone())).collect();
        let mut moved = complete_moves(staging, &mut rewrite, &directories, &SiteAnswers::default()).ok()?;
        let changes = moved.take_changes();
        if rewrite.moves.len() != move_indexes.len()
            || !rewrite.creations.is_empty()
            || !moved.find_exposed_files(&changes).is_empty()
        {
            return None;
        }
        let mut edited_files = HashMap::new();
        for file in rewrite.edits.keys().chain(move_indexes.keys()).copied().collect::<BTreeSet<_>>() {
            let imports = list_path_imports(snapshot, file);
            let mut combined_edits = rewrite.edits.get(&file).cloned().unwrap_or_default();
            if imports.is_empty() && combined_edits.is_empty() {
                continue;
            }
            let path = snapshot.file(file).path.clone();
            let original_text = rewrite.read_text(file).ok()?;
            for PathImport { span, target } in imports {
                let final_text = combined_edits.remove(&span);
                let mut add_edit = |index: usize, text| moves[index].edits.entry(file).or_default().push((span, text));
                match (move_indexes.get(&file), target.and_then(|target| move_indexes.get(&target))) {
                    (Some(&importer_index), Some(&target_index)) if importer_index != target_index => {
                        let language = snapshot.facts(file)?.language.refactorings();
                        let original = span.of(&original_text);
                        let final_text = final_text.unwrap_or_else(|| original.to_owned());
                        let destination = rewrite.get_destination(file);
                        let intermediate_text = match importer_index < target_index {
                            true => language.rebase_import(original, &path, destination),
                            false => language.rebase_import(&final_text, destination, &path),
                        };
                        add_edit(importer_index.min(target_index), intermediate_text?);
                        add_edit(importer_index.max(target_index), final_text);
                    }
                    (importer_index, target_index) => {
                        if let Some(text) = final_text {
                            add_edit(*importer_index.or(target_index)?, text);
                        }
                    }
                }
            }
            if !combined_edits.is_empty() {
                return None;
            }
            edited_files.insert(file, EditedFile { path, original_text, staged_edits: BTreeMap::new() });
        }
        Some(Self { moves, edited_files })
    }
}

impl BatchedMove {
    fn is_directory(&self) -> bool {
        self.files[0].source != self.source
    }
}

impl EditedFile {
    fn build_content(&self) -> Content {
        let mut text = String::with_capacity(self.original_text.len());
        let mut offset = 0;
        for (span, replacement) in &self.staged_edits {
            text.extend([&self.original_text[offset..span.start as usize], replacement]);
            offset = span.end as usize;
        }
        Content::Text((text + &self.original_text[offset..]).into())
    }
}

/// Returns the longest prefix of `moves` in which no move affects what a later one means.
fn select_moves<'a>(
    staging: &Staging,
    snapshot: &Snapshot,
    moves: impl Iterator<Item = (&'a str, &'a str)>,
) -> VecDeque<BatchedMove> {
    let mut module_names = HashSet::new();
    let mut used_paths: BTreeMap<RelPath, ()> = BTreeMap::new();
    let mut remaining_file_counts: HashMap<RelPath, usize> = HashMap::new();
    let manifest_texts =
        LazyCell::new(|| snapshot.files().filter_map(|(_, file)| file.manifest.as_deref()).collect::<Vec<_>>());
    let mut selected = VecDeque::new();
    for entry in moves.map_while(|(from, to)| resolve_move(staging, snapshot, from, to)) {
        let paths = [&entry.source, &entry.destination];
        let get_module_names =
            |path| list_languages().iter().filter_map(move |language| language.refactorings().get_module_name(path));
        let names: Vec<String> = paths.into_iter().flat_map(get_module_names).map(String::from).collect();
        let overlaps_earlier_move = paths.into_iter().any(|path| {
            RelPath::below(&used_paths, path).next().is_some()
                || successors(Some(path.clone()), RelPath::parent).any(|ancestor| used_paths.contains_key(&ancestor))
        });
        // A manifest's path to a directory follows the last file that leaves it, which depends on the earlier moves.
        let empties_named_directory = successors(entry.source.parent(), RelPath::parent).any(|directory| {
            let count_files = || snapshot.files_below(&directory).count();
            let file_count = remaining_file_counts.entry(directory.clone()).or_insert_with(count_files);
            *file_count = file_count.saturating_sub(entry.files.len());
            *file_count == 0 && manifest_texts.iter().any(|text| text.contains(directory.file_name()))
        });
        if overlaps_earlier_move || empties_named_directory || names.iter().any(|name| module_names.contains(name)) {
            break;
        }
        module_names.extend(names);
        used_paths.extend(paths.map(|path| (path.clone(), ())));
        selected.push_back(entry);
    }
    selected
}

/// Returns `None` unless everything at `from` is an indexed file that can be batched, and its destination is vacant.
fn resolve_move(staging: &Staging, snapshot: &Snapshot, from: &str, to: &str) -> Option<BatchedMove> {
    let (source, destination) = staging.locate_move(from, to).ok()?;
    let affects_other_moves = |path: &RelPath| {
        IGNORE_FILES.contains(&path.file_name())
            || list_languages().iter().any(|language| language.refactorings().affects_other_moves(path))
    };
    let resolve_file = |(path, content): (RelPath, Content)| {
        let file_destination = destination.join(path[source.len()..].trim_start_matches('/')).ok()?;
        staging.require_vacant_for_move(&path, &file_destination).ok()?;
        let file =
            snapshot.id_of(&path).filter(|_| !affects_other_moves(&path) && !affects_other_moves(&file_destination))?;
        Some(FileMove { file, source: path, destination: file_destination, content })
    };
    // Where letter case is ignored, an earlier move can decide the spelling of a later move's directory.
    if staging.ignores_case() || destination.is_within(&source) {
        return None;
    }
    let files = staging.files_at(&source).ok()?.into_iter().map(resolve_file).collect::<Option<_>>()?;
    let entry = BatchedMove { source: source.clone(), destination: destination.clone(), files, edits: BTreeMap::new() };
    let view = staging.get_disk_view().filter(|_| entry.is_directory());
    let unlisted_files =
        view.map(|view| view.list_unlisted_files(&source, |path| staging.is_listed(path))).transpose().ok()?;
    unlisted_files.is_none_or(|files| files.is_empty()).then_some(entry)
}

fn list_path_imports(snapshot: &Snapshot, file: FileId) -> Vec<PathImport> {
    snapshot.facts(file).map_or_default(|facts| facts.language.refactorings().list_path_imports(snapshot, file))
}
