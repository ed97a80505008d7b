use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::{fs, io};

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::buffers::{Buffers, ReportedSave};
use crate::spelling::detect_case_insensitivity;
use crate::tree::{Tree, WatchState};
use crate::{Buffer, ClientId, Directories, Entry, Error, RelPath, RulesPreview, get_disk_spelling};

/// One directory's files, with the editors' open buffers over them. Methods that look at the disk block.
pub struct Workspace {
    root: PathBuf,
    directories: Directories,
    tree: Mutex<Tree>,
    is_case_insensitive: std::sync::OnceLock<bool>,
    buffers: Mutex<Buffers>,
    subscribers: Mutex<Vec<Weak<Mutex<BTreeSet<RelPath>>>>>,
    activity: watch::Sender<u64>,
}

/// A path that may have changed, and what is there now.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: RelPath,
    /// `None` when the file is gone or ignored.
    pub disk: Option<Entry>,
    /// What an editor holds in place of the disk's text.
    pub unsaved: Option<Arc<str>>,
}

/// One reader's place in the stream of changes.
pub struct Subscription {
    workspace: Arc<Workspace>,
    pending: Arc<Mutex<BTreeSet<RelPath>>>,
}

impl Workspace {
    /// Scans nothing yet: the first question about the files does.
    pub fn open(root: &Path, directories: Directories) -> Result<Arc<Self>, Error> {
        let root = Self::canonical_root(root)?;
        let activity = watch::Sender::new(0);
        let tree = Mutex::new(Tree::new(&root, &directories, activity.clone()));
        Ok(Arc::new(Self {
            root,
            directories,
            tree,
            is_case_insensitive: Default::default(),
            buffers: Mutex::default(),
            subscribers: Mutex::default(),
            activity,
        }))
    }

    /// The one spelling of a workspace's root, from which its socket and directories are named.
    pub fn canonical_root(root: &Path) -> Result<PathBuf, Error> {
        root.canonicalize().ok().filter(|root| root.is_dir()).ok_or_else(|| Error::NoSuchDirectory(root.to_owned()))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn directories(&self) -> &Directories {
        &self.directories
    }

    /// Where this workspace's drafts, runs and checkpoints go.
    pub fn data_directory(&self) -> PathBuf {
        self.directories.data_of(&self.root)
    }

    pub fn absolute(&self, path: &RelPath) -> PathBuf {
        self.root.join(path)
    }

    /// The workspace's name for a path that an editor or a user gave, relative to the root or absolute.
    /// Symlinks are followed and letter case is the disk's, so a file has one name however it was reached.
    pub fn locate(&self, path: &Path) -> Result<RelPath, Error> {
        let outside = || Error::Outside(path.display().to_string());
        let whole = self.root.join(path);
        // What does not exist yet is named after the nearest directory that does. A dangling link leads nowhere.
        let existing = whole.ancestors().find(|part| part.symlink_metadata().is_ok()).ok_or_else(outside)?;
        let real = existing.canonicalize().map_err(Error::io("follow", existing))?;
        let rest = whole.strip_prefix(existing).map_err(|_| outside())?;
        if rest.components().any(|part| part == std::path::Component::ParentDir) {
            return Err(outside());
        }
        let relative = RelPath::from_absolute(&self.root, &real.join(rest)).ok_or_else(outside)?;
        Ok(get_disk_spelling(&self.root, &relative))
    }

    /// Returns `true` if the root's file system ignores letter case.
    pub fn is_case_insensitive(&self) -> bool {
        let detect =
            || detect_case_insensitivity(&self.root).map(|result| self.is_case_insensitive.get_or_init(|| result));
        self.is_case_insensitive.get().or_else(detect) == Some(&true)
    }

    /// Lists the files that are [`Unindexed`](crate::Visibility::Unindexed) as of the last query.
    pub fn list_unindexed_files(&self) -> Vec<RelPath> {
        self.tree.lock().unindexed_files.iter().cloned().collect()
    }

    /// Lists the symlinks that are not ignored, as of the last query.
    pub fn list_symlinks(&self) -> Vec<RelPath> {
        self.tree.lock().files.iter().filter(|(_, entry)| entry.is_symlink).map(|(path, _)| path.clone()).collect()
    }

    /// Lists a warning for each repository whose tracked files were unknown at the last query.
    pub fn list_git_warnings(&self) -> Vec<String> {
        self.tree.lock().repositories.values().filter_map(|repository| repository.get_warning()).collect()
    }

    /// Returns the ignore rules as they would be if `read_ignore_file` gave the content of each ignore file.
    pub fn preview_rules<'a>(&self, read_ignore_file: impl Fn(&RelPath) -> Option<Vec<u8>> + 'a) -> RulesPreview<'a> {
        RulesPreview::new(self.tree.lock().repositories.clone(), Box::new(read_ignore_file))
    }

    /// The bytes on disk; `None` if there is no such file.
    pub fn read_disk(&self, path: &RelPath) -> Result<Option<Vec<u8>>, Error> {
        let absolute = self.absolute(path);
        match fs::read(&absolute) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
            Err(error) => Err(Error::io("read", &absolute)(error)),
        }
    }

    /// The text on disk, byte for byte; a file that is not UTF-8 is an error.
    pub fn read_disk_text(&self, path: &RelPath) -> Result<Option<Arc<str>>, Error> {
        let text = |bytes| String::from_utf8(bytes).map(Arc::from).map_err(|_| Error::NotUtf8(path.clone()));
        self.read_disk(path)?.map(text).transpose()
    }

    /// The text as the user sees it: an unsaved buffer's, or else the disk's.
    pub fn read(&self, path: &RelPath) -> Result<Option<Arc<str>>, Error> {
        self.get_unsaved(path).map_or_else(|| self.read_disk_text(path), |text| Ok(Some(text)))
    }

    /// Whether the ignore rules, as they are now, leave out `path`, which need not exist.
    pub fn is_ignored(&self, path: &RelPath) -> Result<bool, Error> {
        Ok(self.synced()?.ignores(path))
    }

    /// Like [`Self::is_ignored`], but with the rules of the last query, so that it does not wait for file events.
    pub fn was_ignored(&self, path: &RelPath) -> bool {
        self.tree.lock().ignores(path)
    }

    pub fn watch_state(&self) -> WatchState {
        self.tree.lock().get_watch_state()
    }

    /// Ticks when something may have changed, in a buffer or on a watched disk.
    pub fn activity(&self) -> watch::Receiver<u64> {
        self.activity.subscribe()
    }

    /// The first [`Subscription::take`] gives every file.
    pub fn subscribe(self: &Arc<Self>) -> Subscription {
        let tree = self.tree.lock();
        let buffers = self.buffers.lock();
        let open_paths = buffers.list_files().filter_map(|file| RelPath::from_absolute(&self.root, file));
        let pending = Arc::new(Mutex::new(tree.files.keys().cloned().chain(open_paths).collect()));
        self.subscribers.lock().push(Arc::downgrade(&pending));
        Subscription { workspace: self.clone(), pending }
    }

    /// Records a buffer's whole text, when it is opened or changed. Here and below, `file` is relative to the root,
    /// or absolute for a document outside the workspace, such as a draft.
    pub fn set_buffer(&self, client: ClientId, file: impl AsRef<Path>, version: i32, text: Arc<str>) {
        let file = self.root.join(file);
        self.buffers.lock().set_text(client, &file, version, text);
        self.announce(&[file]);
    }

    pub fn mark_buffer_saved(&self, client: ClientId, file: impl AsRef<Path>) {
        let file = self.root.join(file);
        self.buffers.lock().mark_saved(client, &file);
        self.announce(&[file]);
    }

    /// Records that a modified buffer now includes `disk_text`, which it had lagged behind.
    pub fn rebase_buffer(&self, client: ClientId, file: impl AsRef<Path>, disk_text: Arc<str>) {
        let file = self.root.join(file);
        self.buffers.lock().set_base(client, &file, disk_text);
        self.announce(&[file]);
    }

    pub fn close_buffer(&self, client: ClientId, file: impl AsRef<Path>) {
        let file = self.root.join(file);
        let closed = self.buffers.lock().close(client, |open_file| open_file == file);
        self.announce(&closed);
    }

    pub fn close_all_buffers(&self, client: ClientId) {
        let closed = self.buffers.lock().close(client, |_| true);
        self.announce(&closed);
    }

    /// Every client's copy of a file; the one changed last comes last.
    pub fn buffers(&self, file: impl AsRef<Path>) -> Vec<Buffer> {
        self.buffers.lock().get_copies(&self.root.join(file))
    }

    /// The files that some editor holds unsaved changes to.
    pub fn dirty_paths(&self) -> Vec<RelPath> {
        let open_files: Vec<PathBuf> = self.buffers.lock().list_files().cloned().collect();
        let dirty_files = open_files.iter().filter(|file| self.get_unsaved(file).is_some());
        dirty_files.filter_map(|file| RelPath::from_absolute(&self.root, file)).collect()
    }

    /// Returns the file's content if an editor holds unsaved changes to it.
    pub fn get_unsaved(&self, file: impl AsRef<Path>) -> Option<Arc<str>> {
        self.buffers.lock().get_unsaved(&self.root.join(file))
    }

    pub fn get_last_save(&self, file: impl AsRef<Path>) -> Option<ReportedSave> {
        self.buffers.lock().get_last_save(&self.root.join(file))
    }

    fn announce(&self, files: &[PathBuf]) {
        if !files.is_empty() {
            self.publish(&files.iter().filter_map(|file| RelPath::from_absolute(&self.root, file)).collect());
            self.activity.send_modify(|count| *count += 1);
        }
    }

    fn publish(&self, paths: &BTreeSet<RelPath>) {
        let deliver = |pending: Arc<Mutex<BTreeSet<RelPath>>>| pending.lock().extend(paths.iter().cloned());
        self.subscribers.lock().retain(|subscriber| subscriber.upgrade().map(deliver).is_some());
    }

    fn synced(&self) -> Result<parking_lot::MutexGuard<'_, Tree>, Error> {
        let mut tree = self.tree.lock();
        let mut changed = BTreeSet::new();
        let synced = tree.sync(&mut changed);
        self.publish(&changed);
        synced.map(|()| tree)
    }
}

impl Subscription {
    /// Everything that may have changed since the last call, in path order. No write made before this call is missed.
    pub fn take(&self) -> Result<Vec<Change>, Error> {
        let tree = self.workspace.synced()?;
        let paths = std::mem::take(&mut *self.pending.lock());
        let describe = |path: RelPath| {
            let disk = tree.files.get(&path).copied();
            let unsaved = self
                .workspace
                .get_unsaved(&path)
                .filter(|_| disk.map_or_else(|| !tree.ignores(&path), |entry| entry.is_indexed));
            Change { path, disk, unsaved }
        };
        Ok(paths.into_iter().map(describe).collect())
    }
}
