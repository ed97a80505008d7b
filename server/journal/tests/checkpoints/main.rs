//! The journal through its public interface.

mod format;
mod mixing;
mod reverting;
mod snapshots;

use std::fs;
use std::path::PathBuf;

use cairn_journal::{Cause, Conflict, Content, Disk, Edit, Files, Journal, Label, Replay, RunId};
use cairn_workspace::RelPath;
use tempfile::TempDir;

struct Bench {
    directory: TempDir,
    disk: Disk,
    journal: Journal,
    run: RunId,
}

fn path(text: &str) -> RelPath {
    RelPath::new(text).unwrap()
}

impl Bench {
    fn new(files: &[(&str, &str)]) -> Self {
        let directory = TempDir::new().unwrap();
        fs::create_dir(directory.path().join("work")).unwrap();
        let disk = Disk::new(&directory.path().join("work").canonicalize().unwrap());
        let (journal, _) = Journal::open(&directory.path().join("journal"), &disk).unwrap();
        let run = journal.start_run(Vec::new()).unwrap();
        let bench = Self { directory, disk, journal, run };
        files.iter().for_each(|(name, text)| bench.write(name, text));
        bench
    }

    fn reopen(&mut self) {
        self.journal = Journal::open(&self.directory.path().join("journal"), &self.disk).unwrap().0;
    }

    fn file(&self, name: &str) -> PathBuf {
        self.directory.path().join("work").join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.file(name).parent().unwrap()).unwrap();
        fs::write(self.file(name), text).unwrap();
    }

    fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.file(name)).ok()
    }

    fn edit(&self, name: &str, text: Option<&str>) -> Edit {
        let (before, after) = (self.disk.read(&path(name)).unwrap(), text.map(|text| Content::file(text.as_bytes())));
        Edit { path: path(name), before, after, moved_from: None, prune: usize::MAX }
    }

    fn change(&self, cause: Cause, edits: &[Edit]) -> u32 {
        self.journal.change(self.run, Label { cause, notes: Vec::new() }, edits, &self.disk).unwrap().number
    }

    fn revert(&self, checkpoint: u32) -> Result<(), Vec<Conflict>> {
        self.undo(checkpoint, Cause::Revert(vec![checkpoint]))
    }

    fn redo(&self) -> Result<(), Vec<Conflict>> {
        let revert = self.journal.history(self.run).reverts().next().unwrap().number;
        self.undo(revert, Cause::Redo(revert))
    }

    fn undo(&self, checkpoint: u32, cause: Cause) -> Result<(), Vec<Conflict>> {
        let mut replay = Replay::new(&self.journal, &self.disk);
        replay.undo(self.journal.history(self.run).get(checkpoint).unwrap()).unwrap();
        let replayed = replay.finish();
        if !replayed.conflicts.is_empty() {
            return Err(replayed.conflicts);
        }
        self.change(cause, &replayed.edits);
        Ok(())
    }
}
