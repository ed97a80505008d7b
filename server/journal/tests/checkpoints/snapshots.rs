//! Snapshots across versions, compaction and damage.

use std::sync::Arc;

use cairn_journal::{Limits, Tracker};
use cairn_workspace::{Directories, Workspace};

use crate::*;

const LIMITS: Limits = Limits { max_bytes: u64::MAX, max_file_bytes: u64::MAX };

struct Fixture {
    directory: TempDir,
    workspace: Arc<Workspace>,
    journal: Arc<Journal>,
}

impl Fixture {
    fn new() -> Self {
        let directory = TempDir::new().unwrap();
        let root = directory.path().join("root");
        fs::create_dir(&root).unwrap();
        let workspace = Workspace::open(&root, Directories::under(&directory.path().join("home"))).unwrap();
        let (journal, _) = Journal::open(&directory.path().join("journal"), &Disk::new(workspace.root())).unwrap();
        Self { directory, workspace, journal: Arc::new(journal) }
    }

    fn create_tracker(&self) -> Tracker {
        Tracker::new(self.journal.clone(), self.workspace.clone())
    }

    fn write_file(&self, name: &str, text: &str) {
        fs::write(self.workspace.root().join(name), text).unwrap();
    }

    fn get_snapshot_path(&self, name: &str) -> PathBuf {
        self.directory.path().join("journal/snapshots").join(name)
    }

    /// Reads through a new tracker, as the next daemon would.
    fn read_pinned_text(&self, snapshot: &str, name: &str) -> String {
        let mut tracker = self.create_tracker();
        let state = tracker.compare_snapshot(snapshot, &LIMITS).unwrap().unwrap().get_before(&path(name)).unwrap();
        self.journal.content(&path(name), &state.version).unwrap().text().unwrap().to_owned()
    }
}

#[test]
fn compares_with_snapshot_of_version_1() {
    let fixture = Fixture::new();
    fs::create_dir(fixture.get_snapshot_path("")).unwrap();
    // Written by cairn 0.1.0 for a.txt, b.txt and c.txt, each with its letter and a newline, and mode 644.
    fs::write(fixture.get_snapshot_path("old"), include_bytes!("snapshot-1.bin")).unwrap();
    fixture.write_file("a.txt", "changed\n");
    fixture.write_file("b.txt", "b\n");
    cairn_workspace::platform::set_mode(&fixture.workspace.root().join("b.txt"), 0o644).unwrap();

    let mut tracker = fixture.create_tracker();
    let comparison = tracker.compare_snapshot("old", &LIMITS).unwrap().unwrap();
    assert_eq!(comparison.list_changed_paths(), [path("a.txt"), path("c.txt")]);
    assert_eq!(comparison.get_before(&path("a.txt")).unwrap().version.hash, Some(blake3::hash(b"a\n")));
}

#[test]
fn pinned_snapshot_survives_compaction() {
    let fixture = Fixture::new();
    let mut tracker = fixture.create_tracker();
    fixture.write_file("a.txt", "first");
    tracker.pin_snapshot("first", &LIMITS).unwrap();
    let names: Vec<String> = (0..600).map(|index| format!("{index}.txt")).collect();
    names.iter().for_each(|name| fixture.write_file(name, ""));
    tracker.pin_snapshot("added", &LIMITS).unwrap();
    names.iter().for_each(|name| fs::remove_file(fixture.workspace.root().join(name)).unwrap());
    tracker.pin_snapshot("removed", &LIMITS).unwrap();
    fixture.write_file("a.txt", "last");
    tracker.pin_snapshot("last", &LIMITS).unwrap();

    assert!(fixture.get_snapshot_path("manifest-2").exists());
    assert_eq!(fixture.read_pinned_text("first", "a.txt"), "first");
    assert_eq!(fixture.read_pinned_text("last", "a.txt"), "last");
}

#[test]
fn reports_snapshot_as_missing_when_manifest_is_truncated() {
    let fixture = Fixture::new();
    fixture.write_file("a.txt", "first");
    fixture.create_tracker().pin_snapshot("first", &LIMITS).unwrap();
    let manifest = fs::File::options().write(true).open(fixture.get_snapshot_path("manifest-1")).unwrap();
    manifest.set_len(manifest.metadata().unwrap().len() - 1).unwrap();

    assert!(fixture.create_tracker().compare_snapshot("first", &LIMITS).unwrap().is_none());
    fixture.create_tracker().pin_snapshot("second", &LIMITS).unwrap();
    assert_eq!(fixture.read_pinned_text("second", "a.txt"), "first");
}
