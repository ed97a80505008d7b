//! A snapshot of the workspace as a git commit has it.
//!
//! git is asked once for each commit which files differ from it. After that, a file's content hash tells whether it
//! has changed since, so a later request starts git only to resolve the revision and to read newly changed files.

mod repository;

use std::sync::Arc;

use cairn_language_api::{LanguageId, list_languages};
use cairn_protocol::{Error, Result};
use cairn_workspace::{RelPath, Workspace};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use self::repository::{EntryKind, Repository};
use crate::{File, Snapshot};

/// Remembers the latest commit that it was asked for.
#[derive(Default)]
pub struct GitBase(Mutex<Option<Tree>>);

#[derive(Default)]
struct Tree {
    /// `None` before the first commit.
    commit: Option<String>,
    blobs: FxHashMap<RelPath, Blob>,
    /// The submodules whose commit is not available. Their files count as unchanged.
    opaque_directories: Vec<RelPath>,
}

struct Blob {
    /// The directory of the repository or submodule that has it.
    repository: RelPath,
    id: String,
    /// The [`File::hash`] of its content in the worktree, once that is known.
    content_hash: Option<u64>,
    /// Kept while the file differs, so that it is read and parsed once.
    text: Option<Arc<str>>,
    parsed_file: Option<Arc<File>>,
}

impl GitBase {
    /// Returns `current` as it was at the merge base of `revision` and `HEAD`. It blocks.
    ///
    /// Of a file that is neither source nor a manifest, only the existence is restored.
    pub fn load_snapshot(&self, current: &Snapshot, revision: Option<&str>) -> Result<Snapshot> {
        let workspace = current.workspace().ok_or_else(|| Error::internal("the snapshot has no directory"))?;
        let commit = Repository::at(workspace.root()).find_merge_base(revision)?;
        let mut cached_tree = self.0.lock();
        let tree = match cached_tree.take().filter(|tree| tree.commit == commit) {
            Some(tree) => cached_tree.insert(tree),
            None => cached_tree.insert(Tree::load(workspace, current, commit)?),
        };
        let texts = tree.read_differing_texts(workspace, current)?;
        let paths: Vec<_> = texts.iter().map(|(path, _)| path.clone()).collect();
        let base = current.fork_reusing(texts, |path| tree.blobs.get(path)?.parsed_file.clone());
        for path in paths {
            if let Some(blob) = tree.blobs.get_mut(&path) {
                blob.parsed_file = base.id_of(&path).and_then(|id| base.get(id).cloned());
            }
        }
        Ok(base)
    }
}

impl Tree {
    fn load(workspace: &Workspace, current: &Snapshot, commit: Option<String>) -> Result<Self> {
        let mut tree = Self { commit: commit.clone(), ..Self::default() };
        if let Some(commit) = commit {
            tree.add_repository(workspace, current, &RelPath::root(), &commit)?;
        }
        Ok(tree)
    }

    fn add_repository(
        &mut self,
        workspace: &Workspace,
        current: &Snapshot,
        directory: &RelPath,
        commit: &str,
    ) -> Result<()> {
        let absolute_directory = workspace.absolute(directory);
        let repository = Repository::at(&absolute_directory);
        let (entries, modified_paths) =
            rayon::join(|| repository.list_tree(commit), || repository.list_modified_paths(commit));
        let modified_paths: FxHashSet<String> = modified_paths?.into_iter().collect();
        for entry in entries? {
            let Ok(path) = directory.join(&entry.path) else { continue };
            let is_unchanged = !modified_paths.contains(&entry.path) && !current.overlay().contains_key(&path);
            let content_hash = current.id_of(&path).map(|id| current.file(id).hash);
            match entry.kind {
                EntryKind::Submodule => {
                    if !workspace.absolute(&path).join(".git").exists()
                        || self.add_repository(workspace, current, &path, &entry.id).is_err()
                    {
                        self.opaque_directories.push(path);
                    }
                }
                // The index lacks it in the base too: it is not indexed, or is outside a sparse checkout.
                EntryKind::File if is_unchanged && content_hash.is_none() && !workspace.absolute(&path).exists() => {}
                EntryKind::File => {
                    let content_hash = content_hash.filter(|_| is_unchanged);
                    let blob = Blob {
                        repository: directory.clone(),
                        id: entry.id,
                        content_hash,
                        text: None,
                        parsed_file: None,
                    };
                    self.blobs.insert(path, blob);
                }
                EntryKind::Symlink => {}
            }
        }
        Ok(())
    }

    /// Returns the commit's text of each file that differs in `current`; `None` for a file that the commit lacks.
    fn read_differing_texts(
        &mut self,
        workspace: &Workspace,
        current: &Snapshot,
    ) -> Result<Vec<(RelPath, Option<Arc<str>>)>> {
        let is_opaque = |path: &RelPath| self.opaque_directories.iter().any(|directory| path.is_within(directory));
        let added_files =
            current.files().filter(|(_, file)| !self.blobs.contains_key(&file.path) && !is_opaque(&file.path));
        let mut texts: Vec<_> = added_files.map(|(_, file)| (file.path.clone(), None)).collect();

        let mut differing_blobs: FxHashMap<RelPath, Vec<(&RelPath, &mut Blob)>> = FxHashMap::default();
        for (path, blob) in &mut self.blobs {
            let file = current.id_of(path).map(|id| current.file(id));
            let is_deleted = file.is_none() && workspace.absolute(path).symlink_metadata().is_err();
            if !is_deleted && file.is_none_or(|file| Some(file.hash) == blob.content_hash) {
                blob.text = None;
                blob.parsed_file = None;
            } else if is_content_indexed(path, file) {
                differing_blobs.entry(blob.repository.clone()).or_default().push((path, blob));
            } else if is_deleted {
                texts.push((path.clone(), Some(Arc::default())));
            }
        }
        for (directory, mut blobs) in differing_blobs {
            let unread_blobs: Vec<_> = blobs.iter_mut().filter(|(_, blob)| blob.text.is_none()).collect();
            let ids: Vec<&str> = unread_blobs.iter().map(|(_, blob)| blob.id.as_str()).collect();
            let contents = Repository::at(&workspace.absolute(&directory)).read_blobs(&ids)?;
            for ((_, blob), content) in unread_blobs.into_iter().zip(contents) {
                blob.content_hash.get_or_insert_with(|| File::hash_of(&content));
                blob.text = Some(String::from_utf8_lossy(&content).into());
            }
            let is_different = |(path, blob): &(&RelPath, &mut Blob)| {
                current.id_of(path).map(|id| current.file(id).hash) != blob.content_hash
            };
            texts.extend(blobs.into_iter().filter(is_different).map(|(path, blob)| (path.clone(), blob.text.clone())));
        }
        Ok(texts)
    }
}

fn is_content_indexed(path: &RelPath, file: Option<&File>) -> bool {
    LanguageId::of_path(path).is_some()
        || file.is_some_and(|file| file.manifest.is_some())
        || list_languages().iter().any(|language| language.is_manifest(path, ""))
}
