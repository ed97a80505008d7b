//! Writes that no directory watch reports are seen by the next query.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cairn_workspace::{Directories, Entry, Stamp, Subscription, Workspace};
use memmap2::MmapMut;
use tempfile::TempDir;

/// Returns a scratch directory and the file `a.txt` of a workspace in it.
fn create_file() -> (TempDir, PathBuf) {
    let scratch = tempfile::tempdir().unwrap();
    let file = scratch.path().join("top/project/a.txt");
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, "old").unwrap();
    (scratch, file)
}

fn subscribe_to_workspace(scratch: &TempDir) -> Subscription {
    let directories = Directories::under(&scratch.path().join("home"));
    Workspace::open(&scratch.path().join("top/project"), directories).unwrap().subscribe()
}

/// A file without a stamp is always read again, which would hide a missed write.
fn wait_for_stamp(file: &Path) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while Stamp::of(&file.metadata().unwrap()).is_none() {
        assert!(Instant::now() < deadline, "{} has no stamp", file.display());
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn take_entry(changes: &Subscription) -> Option<Entry> {
    changes.take().unwrap().into_iter().find(|change| change.path.as_str() == "a.txt")?.disk
}

fn map_file(file: &Path) -> MmapMut {
    let handle = fs::File::options().read(true).write(true).open(file).unwrap();
    #[expect(unsafe_code, reason = "nothing else writes or truncates the file")]
    unsafe {
        MmapMut::map_mut(&handle).unwrap()
    }
}

/// Only the first write to a mapped page changes the file's timestamp.
#[track_caller]
fn assert_mapped_writes_are_reported(file: &Path, mut map: MmapMut, changes: &Subscription) {
    map[0] = b'0';
    wait_for_stamp(file);
    take_entry(changes).unwrap();
    for byte in *b"123" {
        map[0] = byte;
        assert_eq!(take_entry(changes).unwrap().stamp, None);
    }
    map[0] = b'4';
    drop(map);
    assert_eq!(take_entry(changes).unwrap().stamp, None);
}

#[test]
fn follows_a_replaced_ancestor_directory() {
    let (scratch, file) = create_file();
    let changes = subscribe_to_workspace(&scratch);
    assert_eq!(take_entry(&changes).unwrap().size, 3);
    fs::rename(scratch.path().join("top"), scratch.path().join("backup")).unwrap();
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    for text in ["replaced", "edited later"] {
        fs::write(&file, text).unwrap();
        assert_eq!(take_entry(&changes).unwrap().size, text.len() as u64);
    }
}

#[test]
fn reports_writes_through_a_hard_link_made_before_or_after_the_scan() {
    for links_first in [true, false] {
        let (scratch, file) = create_file();
        let link = scratch.path().join("link");
        if links_first {
            fs::hard_link(&file, &link).unwrap();
        }
        wait_for_stamp(&file);
        let changes = subscribe_to_workspace(&scratch);
        assert_eq!(take_entry(&changes).unwrap().size, 3);
        if !links_first {
            fs::hard_link(&file, &link).unwrap();
        }
        fs::write(&link, "through the link").unwrap();
        assert_eq!(take_entry(&changes).unwrap().size, 16);
    }
}

#[test]
fn reports_writes_through_a_map_made_after_the_scan() {
    let (scratch, file) = create_file();
    let changes = subscribe_to_workspace(&scratch);
    take_entry(&changes).unwrap();
    assert_mapped_writes_are_reported(&file, map_file(&file), &changes);
}

#[test]
fn reports_writes_through_a_map_made_before_the_scan() {
    let (scratch, file) = create_file();
    let map = map_file(&file);
    let changes = subscribe_to_workspace(&scratch);
    take_entry(&changes).unwrap();
    assert_mapped_writes_are_reported(&file, map, &changes);
}
