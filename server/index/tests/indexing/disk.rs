//! A workspace on disk with a live index.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use cairn_index::{Index, Snapshot};
use cairn_language_api::ReferenceKind;
use cairn_workspace::{Directories, Workspace};
use tempfile::TempDir;

use cairn_index_fixture as fixture;

pub const MANIFEST: &str = "//- Cargo.toml\n[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";

pub struct Project {
    pub index: Arc<Index>,
    pub root: PathBuf,
    pub directories: Directories,
    scratch: TempDir,
}

impl Project {
    pub fn new(files: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let (root, directories) = (scratch.path().join("project"), Directories::under(&scratch.path().join("home")));
        fs::create_dir(&root).unwrap();
        cairn_index_fixture::register_languages();
        let index = Index::open(Workspace::open(&root, directories.clone()).unwrap(), None);
        let project = Self { index, root, directories, scratch };
        fixture::files(files).iter().for_each(|(path, text)| project.write(path, text));
        project.snapshot();
        project
    }

    /// Ends the index, lets `meanwhile` change things, and starts another on the same cache.
    pub fn restart(mut self, meanwhile: impl FnOnce(&Self)) -> Self {
        self.index.flush();
        let old = Arc::downgrade(&self.index);
        self.index = Index::open(Workspace::open(&self.root, self.directories.clone()).unwrap(), None);
        while old.strong_count() > 0 {
            std::thread::yield_now();
        }
        meanwhile(&self);
        self
    }

    /// What an index with no history and no cache makes of the disk.
    pub fn fresh_snapshot(&self) -> Snapshot {
        let home = tempfile::tempdir_in(self.scratch.path()).unwrap();
        Index::open(Workspace::open(&self.root, Directories::under(home.path())).unwrap(), None).snapshot().unwrap()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.root.join(from), self.root.join(to)).unwrap();
    }

    pub fn git(&self, arguments: &str) {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]);
        let output = git.args(arguments.split(' ')).current_dir(&self.root).output().unwrap();
        assert!(output.status.success(), "git {arguments}: {output:?}");
    }

    pub fn snapshot(&self) -> Snapshot {
        self.index.snapshot().unwrap()
    }

    /// Where `name` is declared, as `FILE:LINE`.
    pub fn places(&self, name: &str) -> Vec<String> {
        let snapshot = self.snapshot();
        let found = snapshot.lookup_all(name).unwrap().into_iter();
        found.map(|id| format!("{}:{}", snapshot.file(id.file).path, snapshot.symbol(id).line)).collect()
    }

    /// Where `symbol` is called, as `FILE:LINE`.
    pub fn callers(&self, symbol: &str) -> Vec<String> {
        let snapshot = self.snapshot();
        let sites = snapshot.uses_of(&[snapshot.lookup(symbol).unwrap()]).sites.into_iter();
        let calls = sites.filter(|site| site.reference.kind == ReferenceKind::Call);
        calls.map(|site| format!("{}:{}", snapshot.file(site.file).path, site.reference.line)).collect()
    }
}
