//! Operations played on a snapshot, each seeing those before it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use cairn_index::{Skipped, Snapshot};
use cairn_language_api::{LanguageId, Name, list_languages};
use cairn_workspace::{DEPENDENCY_DIRECTORY, IGNORE_FILES, RelPath, Visibility, get_disk_spelling};

use crate::edit::{self, EditError};
use crate::ignored::DiskView;
use crate::set::for_index;
use crate::{ChangeError, ChangeSet, Content, Occurrence};

/// A snapshot with changes that are not written yet. An operation that fails leaves it as it was.
///
/// Paths are given as people and models write them. The snapshot is forked only when something asks about symbols.
#[derive(Clone)]
pub struct Staging {
    snapshot: Snapshot,
    staged: BTreeMap<RelPath, Content>,
    /// The staged paths that `snapshot` has not seen.
    unforked: BTreeSet<RelPath>,
    pub(crate) changes: ChangeSet,
    /// The mentions that the latest operations left unchanged, though they may be related.
    pub(crate) warnings: Vec<Occurrence>,
    pub(crate) initial_texts: Arc<InitialTexts>,
    ignores_case: bool,
    /// With `ignores_case`: the staged files and their directories, by their lower-case paths.
    staged_spellings: BTreeMap<String, RelPath>,
    /// The source files that git tracks and the index leaves out, read on first use.
    unindexed_sources: Arc<OnceLock<BTreeMap<RelPath, Arc<str>>>>,
    /// Whether `snapshot` includes `unindexed_sources`.
    has_unindexed_sources: bool,
}

pub(crate) type FileText = (RelPath, Arc<str>);

/// The workspace before any operation. Its files are read on the first search, and shared by all later ones.
pub(crate) struct InitialTexts {
    pub snapshot: Snapshot,
    /// The files with facts.
    pub parsed: OnceLock<Vec<FileText>>,
    pub unparsed: OnceLock<Vec<FileText>>,
    pub symlinks: OnceLock<Vec<RelPath>>,
}

impl Staging {
    pub fn new(snapshot: &Snapshot) -> Self {
        Self {
            snapshot: snapshot.clone(),
            staged: BTreeMap::new(),
            unforked: BTreeSet::new(),
            changes: ChangeSet::default(),
            warnings: Vec::new(),
            initial_texts: Arc::new(InitialTexts {
                snapshot: snapshot.clone(),
                parsed: OnceLock::new(),
                unparsed: OnceLock::new(),
                symlinks: OnceLock::new(),
            }),
            ignores_case: snapshot.workspace().is_some_and(|workspace| workspace.is_case_insensitive()),
            staged_spellings: BTreeMap::new(),
            unindexed_sources: Arc::default(),
            has_unindexed_sources: false,
        }
    }

    pub(crate) fn ignores_case(&self) -> bool {
        self.ignores_case
    }

    /// Adds the tracked source files that the index leaves out to [`snapshot`](Self::snapshot), if one of them contains
    /// one of `names`, so that its references count. Returns `true` if one does.
    pub fn load_unindexed_sources(&mut self, names: &[&str]) -> bool {
        let sources = self.unindexed_sources.clone();
        let sources = sources.get_or_init(|| self.read_unindexed_sources());
        let is_mentioned = sources.values().any(|text| names.iter().any(|name| text.contains(name)));
        if self.has_unindexed_sources || !is_mentioned {
            return is_mentioned;
        }
        let unstaged_sources = sources.iter().filter(|(path, _)| !self.staged.contains_key(*path));
        self.snapshot = self.snapshot.fork(unstaged_sources.map(|(path, text)| (path.clone(), Some(text.clone()))));
        self.has_unindexed_sources = true;
        true
    }

    fn read_unindexed_sources(&self) -> BTreeMap<RelPath, Arc<str>> {
        let paths = self.snapshot.workspace().map(|workspace| workspace.list_unindexed_files()).unwrap_or_default();
        let is_source = |path: &RelPath| {
            let is_manifest = list_languages().iter().any(|language| language.is_manifest(path, ""));
            (is_manifest || LanguageId::of_path(path).is_some())
                && !path.split('/').any(|name| name == DEPENDENCY_DIRECTORY)
        };
        let read_text = |path: RelPath| self.content(&path).ok()?.text().cloned().map(|text| (path, text));
        paths.into_iter().filter(is_source).filter_map(read_text).collect()
    }

    /// Returns `true` if `path` is in the snapshot only so that its references count.
    pub(crate) fn is_unindexed(&self, path: &RelPath) -> bool {
        self.unindexed_sources.get().is_some_and(|sources| sources.contains_key(path))
    }

    /// Lists some of the files that are ignored before `changes`, the latest operation's, and visible after them.
    pub fn find_exposed_files(&self, changes: &ChangeSet) -> Vec<RelPath> {
        self.find_exposed_files_except(changes, &|_| false)
    }

    /// Like [`Self::find_exposed_files`], without the files on disk that stay at their path and satisfy `is_exempt`.
    pub fn find_exposed_files_except(&self, changes: &ChangeSet, is_exempt: &dyn Fn(&RelPath) -> bool) -> Vec<RelPath> {
        let may_expose = changes
            .iter()
            .any(|(path, change)| change.moved_from.is_some() || IGNORE_FILES.contains(&path.file_name()));
        self.get_disk_view()
            .filter(|_| may_expose)
            .map(|view| view.find_exposed_files(changes, is_exempt))
            .unwrap_or_default()
    }

    pub(crate) fn require_no_exposure(&self, changes: &ChangeSet) -> Result<(), ChangeError> {
        let exposed_files = self.find_exposed_files(changes);
        if exposed_files.is_empty() { Ok(()) } else { Err(ChangeError::ExposesIgnoredFiles(exposed_files)) }
    }

    pub(crate) fn get_disk_view(&self) -> Option<DiskView<'_>> {
        let list_staged_files = |directory: &RelPath| {
            let files = RelPath::below(&self.staged, directory).filter(|(_, content)| content.exists());
            files.map(|(path, _)| path.clone()).collect()
        };
        Some(DiskView {
            workspace: self.snapshot.workspace()?,
            read_content: Box::new(|path| self.content(path).unwrap_or(Content::Opaque)),
            list_staged_files: Box::new(list_staged_files),
        })
    }

    /// Returns the spelling of the file or directory that `path` names on a file system that ignores letter case.
    pub(crate) fn get_spelling(&self, path: &RelPath) -> RelPath {
        let Some(workspace) = self.snapshot.workspace().filter(|_| self.ignores_case) else { return path.clone() };
        let disk_path = get_disk_spelling(workspace.root(), path);
        let mut prefixes = std::iter::successors(Some(disk_path.clone()), RelPath::parent);
        let respelled = prefixes.find_map(|prefix| {
            self.staged_spellings
                .get(&prefix.to_lowercase())?
                .join(disk_path[prefix.len()..].trim_start_matches('/'))
                .ok()
        });
        respelled.unwrap_or(disk_path)
    }

    /// Returns the real path of a new file. It keeps the name in `path` if a deleted file had another spelling of it.
    fn locate_new_file(&self, path: &str, real_path: RelPath) -> RelPath {
        if self.exists(&real_path) { real_path } else { with_written_name(real_path, path) }
    }

    /// The changes since the last call. Later operations still see them.
    pub fn take_changes(&mut self) -> ChangeSet {
        std::mem::take(&mut self.changes)
    }

    /// The warnings since the last call.
    pub fn take_warnings(&mut self) -> Vec<Occurrence> {
        std::mem::take(&mut self.warnings)
    }

    /// Returns the result of the latest call of [`snapshot`](Self::snapshot).
    pub(crate) fn get_forked_snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub(crate) fn is_staged(&self, path: &RelPath) -> bool {
        self.staged.contains_key(path)
    }

    /// Whether the snapshot or an operation has a record of `path`.
    pub(crate) fn is_listed(&self, path: &RelPath) -> bool {
        self.is_staged(path) || self.snapshot.id_of(path).is_some()
    }

    pub(crate) fn list_staged_texts(&self) -> impl Iterator<Item = FileText> {
        self.staged.iter().filter_map(|(path, content)| Some((path.clone(), content.text()?.clone())))
    }

    /// The workspace with everything staged so far.
    pub fn snapshot(&mut self) -> &Snapshot {
        if !self.unforked.is_empty() {
            let texts = std::mem::take(&mut self.unforked).into_iter().map(|path| {
                let text = for_index(&self.staged[&path]);
                (path, text)
            });
            self.snapshot = self.snapshot.fork(texts);
        }
        &self.snapshot
    }

    /// Whether any source file declares or refers to a name. A file that is not staged can say so without a fork.
    pub fn mentions(&mut self, name: &str) -> bool {
        let name = Name::new(name);
        self.snapshot.files_mentioning(name).any(|file| !self.unforked.contains(&self.snapshot.file(file).path))
            || self.snapshot().files_mentioning(name).next().is_some()
    }

    /// The real path of a file, symlinks followed. It need not exist.
    pub fn locate(&self, path: &str) -> Result<RelPath, ChangeError> {
        let named = RelPath::new(path).ok();
        let real = match self.snapshot.workspace() {
            Some(workspace) if !named.as_ref().is_some_and(|named| self.is_replaced(named)) => {
                workspace.locate(named.as_ref().map_or(Path::new(path), AsRef::as_ref)).ok()
            }
            _ => named,
        };
        let real = real.map(|real| self.get_spelling(&real));
        real.filter(|real| !is_in_git(real) && !is_in_git(path)).ok_or_else(|| ChangeError::Outside(path.to_owned()))
    }

    /// Like [`locate`](Self::locate), but a symlink at the end stands for itself.
    pub fn locate_entry(&self, path: &str) -> Result<RelPath, ChangeError> {
        let outside = || ChangeError::Outside(path.to_owned());
        let (Some(directory), Some(name)) = (Path::new(path).parent(), Path::new(path).file_name()) else {
            return Err(outside());
        };
        let directory = self.locate(&directory.to_string_lossy()).map_err(|_| outside())?;
        let entry =
            directory.join(&name.to_string_lossy()).ok().filter(|entry| !is_in_git(entry)).ok_or_else(outside)?;
        // One directory can ignore letter case although the root does not.
        Ok(match self.snapshot.workspace() {
            Some(workspace) if !self.ignores_case => get_disk_spelling(workspace.root(), &entry),
            _ => self.get_spelling(&entry),
        })
    }

    /// Whether what the disk holds at this path, link or not, has been staged away.
    fn is_replaced(&self, path: &RelPath) -> bool {
        self.staged.get(path).is_some_and(|content| *content != Content::Opaque)
    }

    fn on_disk(&self, path: &RelPath) -> Option<PathBuf> {
        self.snapshot.workspace().map(|workspace| workspace.absolute(path))
    }

    fn has_other_disk_spelling(&self, path: &RelPath) -> bool {
        self.ignores_case
            && self.snapshot.workspace().is_some_and(|workspace| get_disk_spelling(workspace.root(), path) != *path)
    }

    /// What is at a real path. A directory is not a file, so it is absent.
    pub fn content(&self, path: &RelPath) -> Result<Content, ChangeError> {
        const MAX_TEXT_BYTES: u64 = 64 << 20;
        if let Some(content) = self.staged.get(path) {
            return Ok(content.clone());
        }
        let skipped = self.snapshot.id_of(path).and_then(|file| self.snapshot.file(file).skipped.as_ref());
        match self.on_disk(path).and_then(|path| path.symlink_metadata().ok()) {
            Some(_) if self.has_other_disk_spelling(path) => return Ok(Content::Absent),
            Some(entry) if entry.is_dir() => return Ok(Content::Absent),
            Some(entry) if !entry.is_file() || entry.len() > MAX_TEXT_BYTES => return Ok(Content::Opaque),
            _ if skipped == Some(&Skipped::Binary) => return Ok(Content::Opaque),
            _ => {}
        }
        match self.snapshot.read(path) {
            Err(cairn_index::Error::Workspace(cairn_workspace::Error::NotUtf8(_))) => Ok(Content::Opaque),
            text => Ok(text?.into()),
        }
    }

    /// Whether a file or a directory is at a real path, without reading it.
    pub fn exists(&self, path: &RelPath) -> bool {
        match self.staged.get(path) {
            Some(content) if content.exists() => true,
            _ if self.files_below(path).next().is_some() => true,
            Some(_) => false,
            // A directory that the staged changes have emptied is gone.
            None if RelPath::below(&self.staged, path).next().is_some() => false,
            None => {
                self.snapshot.id_of(path).is_some()
                    || self.on_disk(path).is_some_and(|path| path.symlink_metadata().is_ok())
                        && !self.has_other_disk_spelling(path)
            }
        }
    }

    /// The files that are not ignored, anywhere below a directory.
    pub fn files_below<'a>(&'a self, directory: &str) -> impl Iterator<Item = &'a RelPath> + use<'a> {
        let untouched = self.snapshot.files_below(directory).map(|(_, file)| &file.path);
        let staged = RelPath::below(&self.staged, directory).filter(|(_, content)| content.exists());
        untouched.filter(|path| !self.staged.contains_key(*path)).chain(staged.map(|(path, _)| path))
    }

    /// A file's real path and its text.
    pub fn read(&self, path: &str) -> Result<(RelPath, Arc<str>), ChangeError> {
        let path = self.locate(path)?;
        match self.content(&path)? {
            Content::Text(text) => Ok((path, text)),
            Content::Absent => Err(ChangeError::Missing(path)),
            Content::Opaque => Err(ChangeError::NotText(path)),
        }
    }

    /// Adds a file where there is none.
    pub fn create(&mut self, path: &str, text: &str) -> Result<(), ChangeError> {
        let path = self.locate_new_file(path, self.locate(path)?);
        self.require_vacant(&path)?;
        self.set(path, Content::Absent, Content::Text(text.into()));
        Ok(())
    }

    /// Applies a diff: see [`edit::patch`].
    pub fn patch(&mut self, path: &str, diff: &str) -> Result<(), ChangeError> {
        let (path, before, after) = self.compute_edit(path, |text| edit::patch(text, diff))?;
        self.set(path, before, after);
        Ok(())
    }

    /// Replaces the one occurrence of `old`: see [`edit::replace`].
    pub fn replace(&mut self, path: &str, old: &str, new: &str) -> Result<(), ChangeError> {
        let (path, before, after) = self.compute_edit(path, |text| edit::replace(text, old, new))?;
        self.set_unless_exposing(vec![(path, before, after)])
    }

    /// Creates a file, or replaces all of it: see [`edit::rewrite`].
    pub fn write(&mut self, path: &str, text: &str) -> Result<(), ChangeError> {
        let change = match self.compute_edit(path, |old| edit::rewrite(old, text)) {
            Err(ChangeError::Missing(real_path)) => {
                let path = self.locate_new_file(path, real_path);
                self.require_vacant(&path)?;
                (path, Content::Absent, Content::Text(text.into()))
            }
            result => result?,
        };
        self.set_unless_exposing(vec![change])
    }

    /// Deletes a file, a symlink, or the files of a directory that are not ignored.
    pub fn delete(&mut self, path: &str) -> Result<(), ChangeError> {
        let target = self.locate_entry(path)?;
        let view = self.get_disk_view();
        view.as_ref().map_or(Ok(()), |view| view.require_no_repository(&target))?;
        let mut files = self.files_at(&target)?;
        if let Some(mut rules) = view.as_ref().map(DiskView::preview_current_rules) {
            // An earlier operation may have brought ignored files into the snapshot.
            files.retain(|(path, content)| {
                let may_be_ignored = *content == Content::Opaque || self.is_unindexed(path);
                *path == target || !may_be_ignored || rules.classify_path(path, false) == Visibility::Indexed
            });
        }
        drop(view);
        self.set_unless_exposing(files.into_iter().map(|(path, content)| (path, content, Content::Absent)).collect())
    }

    /// Returns the real paths of the source and the destination of a move.
    pub(crate) fn locate_move(&self, from: &str, to: &str) -> Result<(RelPath, RelPath), ChangeError> {
        let source = self.locate_entry(from)?;
        let into = to.ends_with('/') && !from.ends_with('/') && self.content(&source)?.exists();
        let to = if into { format!("{to}{}", source.file_name()) } else { to.to_owned() };
        let mut target = self.locate_entry(&to)?;
        if target == source || !self.exists(&target) {
            target = with_written_name(target, &to);
        }
        Ok((source, target))
    }

    /// Returns the file's real path, and its content before and after `edit`.
    fn compute_edit(
        &self,
        path: &str,
        edit: impl Fn(&str) -> Result<String, EditError>,
    ) -> Result<(RelPath, Content, Content), ChangeError> {
        let (path, text) = self.read(path)?;
        let edited = edit(&text).map_err(|cause| ChangeError::Mismatch {
            path: path.clone(),
            cause: cause.without_secrets(&path, &text),
        })?;
        Ok((path, Content::Text(text), Content::Text(edited.into())))
    }

    fn set_unless_exposing(&mut self, files: Vec<(RelPath, Content, Content)>) -> Result<(), ChangeError> {
        let mut changes = ChangeSet::default();
        files.iter().cloned().for_each(|(path, before, after)| changes.record(path, before, after));
        self.require_no_exposure(&changes)?;
        files.into_iter().for_each(|(path, before, after)| self.set(path, before, after));
        Ok(())
    }

    /// The file at a path, or the files of the directory there; never none.
    pub(crate) fn files_at(&self, path: &RelPath) -> Result<Vec<(RelPath, Content)>, ChangeError> {
        let mut files = Vec::new();
        for path in std::iter::once(path).chain(self.files_below(path)) {
            files.extend(Some((path.clone(), self.content(path)?)).filter(|(_, content)| content.exists()));
        }
        if files.is_empty() { Err(ChangeError::Missing(path.clone())) } else { Ok(files) }
    }

    /// A move that changes only letter case needs no vacant destination.
    pub(crate) fn require_vacant_for_move(&self, from: &RelPath, to: &RelPath) -> Result<(), ChangeError> {
        if self.ignores_case && from.to_lowercase() == to.to_lowercase() { Ok(()) } else { self.require_vacant(to) }
    }

    fn require_vacant(&self, path: &RelPath) -> Result<(), ChangeError> {
        let spelling = self.get_spelling(path);
        if self.exists(&spelling) {
            return Err(ChangeError::Exists(spelling));
        }
        for directory in std::iter::successors(path.parent(), RelPath::parent) {
            if self.content(&directory)?.exists() {
                return Err(ChangeError::Refused(format!(
                    "{directory} is a file, so it cannot hold {path}; pick a directory"
                )));
            }
        }
        Ok(())
    }

    pub(crate) fn set(&mut self, path: RelPath, before: Content, after: Content) {
        self.stage(&path, after.clone());
        self.changes.record(path, before, after);
    }

    pub(crate) fn set_moved(&mut self, from: RelPath, to: RelPath, content: Content) {
        self.stage(&from, Content::Absent);
        self.stage(&to, content.clone());
        self.changes.record_move(from, to, content);
    }

    fn stage(&mut self, path: &RelPath, content: Content) {
        if self.ignores_case && content.exists() {
            let prefixes = std::iter::successors(Some(path.clone()), RelPath::parent);
            self.staged_spellings.extend(prefixes.map(|prefix| (prefix.to_lowercase(), prefix)));
        }
        self.staged.insert(path.clone(), content);
        self.unforked.insert(path.clone());
    }
}

/// Returns `real_path` with the last component of `written_path`, if the two differ only in letter case.
fn with_written_name(real_path: RelPath, written_path: &str) -> RelPath {
    let name = written_path.trim_end_matches('/').rsplit('/').next().unwrap_or(written_path);
    let parent = real_path.parent().filter(|_| name.to_lowercase() == real_path.file_name().to_lowercase());
    parent.and_then(|parent| parent.join(name).ok()).unwrap_or(real_path)
}

/// On some file systems `.GIT` and `.git.` are `.git`.
pub(crate) fn is_in_git(path: &str) -> bool {
    path.split(['/', '\\']).any(|part| part.trim_end_matches(['.', ' ']).eq_ignore_ascii_case(".git"))
}
