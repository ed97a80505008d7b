//! What an operation does to the files that the index does not list: ignored files and nested repositories.

use std::collections::BTreeSet;
use std::fs::{self, FileType};

use cairn_workspace::write::TEMP_PREFIX;
use cairn_workspace::{
    CACHE_TAG, DEPENDENCY_DIRECTORY, IGNORE_FILES, RelPath, RulesPreview, VERSION_CONTROL_DIRECTORIES, Visibility,
    Workspace,
};

use crate::{ChangeError, ChangeSet, Content, FileChange};

/// A directory with more ignored files than this is not moved, since each would be checkpointed.
const MAX_MOVED_IGNORED_FILES: usize = 10_000;
/// The search for exposed files stops at this many.
const MAX_EXPOSED_FILES: usize = 10;

type ListFiles<'a> = Box<dyn Fn(&RelPath) -> Vec<RelPath> + 'a>;

/// The disk, with staged changes over it.
pub(crate) struct DiskView<'a> {
    pub workspace: &'a Workspace,
    pub read_content: Box<dyn Fn(&RelPath) -> Content + 'a>,
    pub list_staged_files: ListFiles<'a>,
}

impl DiskView<'_> {
    /// Lists the files and symlinks on disk below `directory` that `is_listed` rejects, except in cache directories.
    pub fn list_unlisted_files(
        &self,
        directory: &RelPath,
        is_listed: impl Fn(&RelPath) -> bool,
    ) -> Result<BTreeSet<RelPath>, ChangeError> {
        let mut files = self.walk_directory(directory, true)?;
        files.extend(self.workspace.list_unindexed_files().into_iter().filter(|path| path.is_within(directory)));
        files.retain(|path| !is_listed(path));
        if files.len() > MAX_MOVED_IGNORED_FILES {
            return Err(ChangeError::TooManyIgnoredFiles { directory: directory.clone(), file_count: files.len() });
        }
        files.retain(|path| (self.read_content)(path).exists());
        Ok(files)
    }

    /// Fails if `directory` is or contains a repository that is not ignored.
    pub fn require_no_repository(&self, directory: &RelPath) -> Result<(), ChangeError> {
        self.walk_directory(directory, false).map(drop)
    }

    pub fn preview_current_rules(&self) -> RulesPreview<'_> {
        self.workspace.preview_rules(|path| self.get_bytes(path, (self.read_content)(path)))
    }

    /// Lists some of the files that are ignored before `changes` and visible after them, by their later paths.
    pub fn find_exposed_files(&self, changes: &ChangeSet, is_exempt: &dyn Fn(&RelPath) -> bool) -> Vec<RelPath> {
        let changed_rules = changes.paths().filter(|path| IGNORE_FILES.contains(&path.file_name()));
        let affected_directories: BTreeSet<RelPath> = changed_rules.filter_map(RelPath::parent).collect();
        let mut exposed_files = BTreeSet::new();
        // A file must stay hidden both from git, which reads only the first kind of ignore file, and from cairn.
        for file_names in [&IGNORE_FILES[..1], &IGNORE_FILES] {
            let mut old_rules = self.preview_rules(file_names, changes, |change| &change.before);
            let mut new_rules = self.preview_rules(file_names, changes, |change| &change.after);
            let moves = changes.iter().filter_map(|(path, change)| Some((change.moved_from.clone()?, path.clone())));
            let remaining_files = affected_directories.iter().flat_map(|directory| {
                self.list_exposure_candidates(directory, &mut old_rules, &mut new_rules, changes, is_exempt)
            });
            let candidates: Vec<_> = moves.chain(remaining_files.map(|path| (path.clone(), path))).collect();
            for (old_path, new_path) in candidates {
                if is_exposed(&mut old_rules, &old_path, &mut new_rules, &new_path) {
                    exposed_files.insert(new_path);
                }
            }
        }
        exposed_files.into_iter().take(MAX_EXPOSED_FILES).collect()
    }

    /// Lists files below `directory` that `changes` leave where they are and may expose.
    fn list_exposure_candidates(
        &self,
        directory: &RelPath,
        old_rules: &mut RulesPreview,
        new_rules: &mut RulesPreview,
        changes: &ChangeSet,
        is_exempt: &dyn Fn(&RelPath) -> bool,
    ) -> Vec<RelPath> {
        let mut files = Vec::new();
        let mut pending_directories = vec![directory.clone()];
        while let Some(directory) = pending_directories.pop().filter(|_| files.len() < MAX_EXPOSED_FILES) {
            for (path, file_type) in self.list_directory(&directory) {
                if file_type.is_dir() {
                    pending_directories
                        .extend((new_rules.classify_path(&path, true) != Visibility::Ignored).then_some(path));
                } else if changes.get(&path).is_none()
                    && is_exposed(old_rules, &path, new_rules, &path)
                    && !is_exempt(&path)
                    && (self.read_content)(&path).exists()
                {
                    files.push(path);
                }
            }
        }
        files.extend((self.list_staged_files)(directory).into_iter().filter(|path| changes.get(path).is_none()));
        files
    }

    fn preview_rules<'a>(
        &'a self,
        file_names: &'a [&str],
        changes: &'a ChangeSet,
        get_side: fn(&FileChange) -> &Content,
    ) -> RulesPreview<'a> {
        self.workspace.preview_rules(move |path| match changes.get(path) {
            _ if !file_names.contains(&path.file_name()) => None,
            Some(change) => self.get_bytes(change.moved_from.as_ref().unwrap_or(path), get_side(change).clone()),
            None => self.get_bytes(path, (self.read_content)(path)),
        })
    }

    fn get_bytes(&self, disk_path: &RelPath, content: Content) -> Option<Vec<u8>> {
        match content {
            Content::Absent => None,
            Content::Text(text) => Some(text.as_bytes().to_vec()),
            Content::Opaque => {
                let file = self.workspace.absolute(disk_path);
                file.symlink_metadata().ok()?.is_file().then(|| fs::read(file).ok())?
            }
        }
    }

    /// Lists the files and symlinks below `root`, and fails at a repository.
    fn walk_directory(&self, root: &RelPath, enters_ignored: bool) -> Result<BTreeSet<RelPath>, ChangeError> {
        let mut files = BTreeSet::new();
        let mut rules = self.preview_current_rules();
        let is_directory = self.workspace.absolute(root).symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        let mut pending_directories = Vec::from_iter(is_directory.then(|| root.clone()));
        while let Some(directory) = pending_directories.pop() {
            let entries = self.list_directory(&directory);
            let has_entry = |name: &str| entries.iter().any(|(path, _)| path.file_name() == name);
            if directory.file_name() == DEPENDENCY_DIRECTORY
                || has_entry(CACHE_TAG)
                || !enters_ignored && rules.classify_path(&directory, true) == Visibility::Ignored
            {
                continue;
            }
            if VERSION_CONTROL_DIRECTORIES.into_iter().any(has_entry)
                || entries.is_empty() && rules.is_submodule(&directory)
            {
                return Err(ChangeError::NestedRepository(directory));
            }
            for (path, file_type) in entries {
                if file_type.is_dir() {
                    pending_directories.push(path);
                } else if (file_type.is_file() || file_type.is_symlink()) && !path.file_name().starts_with(TEMP_PREFIX)
                {
                    files.insert(path);
                }
            }
        }
        Ok(files)
    }

    fn list_directory(&self, directory: &RelPath) -> Vec<(RelPath, FileType)> {
        let entries = fs::read_dir(self.workspace.absolute(directory)).into_iter().flatten().flatten();
        entries
            .filter_map(|entry| Some((directory.join(entry.file_name().to_str()?).ok()?, entry.file_type().ok()?)))
            .collect()
    }
}

fn is_exposed(
    old_rules: &mut RulesPreview,
    old_path: &RelPath,
    new_rules: &mut RulesPreview,
    new_path: &RelPath,
) -> bool {
    old_rules.classify_path(old_path, false) != Visibility::Indexed
        && new_rules.classify_path(new_path, false) == Visibility::Indexed
}
