//! The write-ahead protocol that makes a change atomic.
//!
//! ```text
//! append Begin -> flush the log and the old and new contents -> apply the transaction -> append Commit
//!                                                                        | failure
//!                                                                        v
//!                                                                    roll back -> append Abort
//! ```
//!
//! A log that ends with `Begin` was interrupted by a crash. The next [`Journal::open`] appends `Commit` if every file
//! has its new content, and otherwise rolls the change back from the stored contents.

use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;

use cairn_workspace::{RelPath, write};
use jiff::Timestamp;

use crate::files::list_ancestors;
use crate::log::{Log, Record};
use crate::staging::overwrite_file;
use crate::transaction::{Transaction, write_all};
use crate::write_plan::WritePlan;
use crate::{
    Cause, Checkpoint, Content, Delta, Disk, DiskMetadata, Edit, Error, Files, Journal, Label, Replay, Result, RunId,
};

impl Journal {
    /// Applies `edits` atomically. The contents that they replace are durable before the first is applied.
    pub fn change(&self, run: RunId, label: Label, edits: &[Edit], files: &dyn Files) -> Result<Arc<Checkpoint>> {
        let _change_guard = self.changing.lock();
        self.abort_pending(files)?;
        let plan = WritePlan::new(files.disk(), edits, &self.collect_saved_attributes(run, &label.cause))?;
        let to_delta = |edit: &Edit| {
            let new_directories = list_ancestors(&edit.path)
                .take_while(|directory| plan.metadata.created_directories.contains(directory))
                .count();
            let in_editor = files.is_in_editor(edit);
            let on_disk = if in_editor { files.disk().read(&edit.path)? } else { None };
            let disk = on_disk.and_then(|content| content.version().hash);
            Ok(Delta { new_directories, in_editor, disk, ..self.keep(edit)? })
        };
        let deltas = edits.iter().map(to_delta).collect::<Result<_>>()?;
        let checkpoint = self.create_checkpoint(run, label.cause, deltas, plan.metadata.clone());
        self.append(run, Record::Begin { checkpoint: checkpoint.clone(), notes: label.notes }, false)?;
        let mut transaction = Transaction::new(edits, &plan, files);
        let result = self.store.sync(&[self.get_log_file(run)]).and_then(|()| transaction.apply());
        // `Commit` need not be durable: if it is lost, recovery finds every file changed and appends it again.
        let Err(cause) = result.and_then(|()| self.append(run, Record::Commit {}, false)) else {
            return Ok(checkpoint);
        };
        transaction.roll_back();
        drop(transaction);
        if let Err(rollback_error) = self.roll_back(&checkpoint, files) {
            return Err(Error::NotRolledBack { cause: cause.into(), rollback_error: rollback_error.into() });
        }
        // If the log's disk is full too, the change stays pending and the next one aborts it.
        let _ = self.append(run, Record::Abort { editors_away: true }, true);
        Err(cause)
    }

    /// Records changes that another process has made, and whose contents are in the store.
    pub fn record(&self, run: RunId, label: Label, deltas: Vec<Delta>, files: &dyn Files) -> Result<Arc<Checkpoint>> {
        self.record_traced(run, label, deltas, None, files)
    }

    /// Like [`Self::record`], and keeps the earlier attributes from the trace of the snapshot `snapshot_name`.
    pub fn record_traced(
        &self,
        run: RunId,
        label: Label,
        deltas: Vec<Delta>,
        snapshot_name: Option<&str>,
        files: &dyn Files,
    ) -> Result<Arc<Checkpoint>> {
        let _change_guard = self.changing.lock();
        self.abort_pending(files)?;
        let metadata = snapshot_name.map(|name| self.read_lost_attributes(name, &deltas, files.disk()));
        let checkpoint = self.create_checkpoint(run, label.cause, deltas, metadata.unwrap_or_default());
        self.store.sync(&[])?;
        self.append(run, Record::Seen { checkpoint: checkpoint.clone(), notes: label.notes }, true)?;
        Ok(checkpoint)
    }

    /// Rolls back any change whose own rollback failed.
    pub fn abort_unfinished(&self, files: &dyn Files) -> Result<()> {
        let _change_guard = self.changing.lock();
        self.abort_pending(files)
    }

    /// The files whose buffers may hold an aborted change, or may yet get it from a stalled editor.
    pub fn pending_rollbacks(&self) -> Vec<RelPath> {
        self.logs.lock().values().flat_map(|log| &log.pending_rollbacks).map(|delta| delta.path.clone()).collect()
    }

    /// Removes an aborted change from the open buffer of `path`. While the buffer is as the change found it, the
    /// editor may still apply the change, so the rollback stays pending.
    pub fn roll_back_buffer(&self, path: &RelPath, files: &dyn Files) -> Result<()> {
        let _change_guard = self.changing.lock();
        let find_delta = |(&run, log): (&RunId, &Log)| {
            Some((run, log.pending_rollbacks.iter().rfind(|delta| delta.path == *path)?.clone()))
        };
        let pending: Vec<(RunId, Delta)> = self.logs.lock().iter().filter_map(find_delta).collect();
        for (run, delta) in pending {
            let mut replay = Replay::new(self, files);
            if replay.is_at(path, delta.before.as_ref())? {
                continue;
            }
            // Once the user has saved the change, it is theirs.
            if replay.holds(&delta)? && !Replay::new(self, files.disk()).holds(&delta)? {
                replay.undo_file(&delta)?;
                write_all(&replay.finish().edits, &DiskMetadata::default(), files)?;
            }
            self.append(run, Record::RolledBack(path.clone()), false)?;
        }
        Ok(())
    }

    pub(crate) fn abort_pending(&self, files: &dyn Files) -> Result<()> {
        for (run, checkpoint) in self.list_pending_changes() {
            self.roll_back(&checkpoint, files)?;
            self.append(run, Record::Abort { editors_away: true }, true)?;
        }
        Ok(())
    }

    /// Commits or rolls back the change that a crash interrupted.
    pub(crate) fn recover_from_crash(&self, disk: &Disk) -> Result<()> {
        // Temporary files are deleted after `Commit`, so the last committed change can have left some too.
        let last_checkpoints: Vec<_> =
            self.logs.lock().values().filter_map(|log| log.history.all().last().cloned()).collect();
        if let Some(checkpoint) = last_checkpoints.iter().max_by_key(|checkpoint| checkpoint.time) {
            remove_temporary_files(checkpoint, disk);
        }
        for (run, checkpoint) in self.list_pending_changes() {
            remove_temporary_files(&checkpoint, disk);
            self.repair_torn_files(&checkpoint, disk)?;
            let mut replay = Replay::new(self, disk);
            let mut is_complete = true;
            for delta in &checkpoint.files {
                is_complete &= replay.is_at(&delta.path, delta.after.as_ref())?;
            }
            let outcome = if is_complete {
                remove_empty_directories(checkpoint.metadata.removed_directories.keys(), disk);
                Record::Commit {}
            } else {
                self.roll_back(&checkpoint, disk)?;
                Record::Abort { editors_away: true }
            };
            self.logs.lock().get_mut(&run).ok_or(Error::NoSuchRun(run))?.append(outcome, true)?;
        }
        Ok(())
    }

    /// The attributes that were saved by the checkpoints which `cause` undoes. The oldest takes precedence.
    fn collect_saved_attributes(&self, run: RunId, cause: &Cause) -> DiskMetadata {
        let numbers: BTreeSet<u32> = match cause {
            Cause::Revert(numbers) => numbers.iter().copied().collect(),
            Cause::Redo(number) => BTreeSet::from([*number]),
            _ => return DiskMetadata::default(),
        };
        let history = self.history(run);
        DiskMetadata::merge_attributes(numbers.iter().rev().filter_map(|&number| Some(&history.get(number)?.metadata)))
    }

    fn create_checkpoint(
        &self,
        run: RunId,
        cause: Cause,
        files: Vec<Delta>,
        metadata: DiskMetadata,
    ) -> Arc<Checkpoint> {
        let number = self.history(run).all().len() as u32;
        Arc::new(Checkpoint { number, time: Timestamp::now(), cause, files, metadata })
    }

    fn list_pending_changes(&self) -> Vec<(RunId, Arc<Checkpoint>)> {
        self.logs.lock().iter().filter_map(|(&run, log)| Some((run, log.pending.as_ref()?.0.clone()))).collect()
    }

    /// Gives each file whose write in place was interrupted one of its two contents, so that it can be rolled back.
    fn repair_torn_files(&self, checkpoint: &Checkpoint, disk: &Disk) -> Result<()> {
        for delta in checkpoint.files.iter().filter(|delta| checkpoint.metadata.written_in_place.contains(&delta.path))
        {
            let original = match &delta.moved_from {
                Some(source) => checkpoint.files.iter().find(|other| other.path == *source),
                None => Some(delta),
            };
            // Contents that are not in the store were never flushed, so no write had begun.
            let load = |version: Option<_>| self.content(&delta.path, &version?).ok();
            let (Some(old), Some(new), Some(current)) =
                (load(original.and_then(|original| original.before)), load(delta.after), disk.read(&delta.path)?)
            else {
                continue;
            };
            let repaired = if delta.moved_from.is_some() { &new } else { &old };
            if ![&new.bytes, &repaired.bytes].contains(&&current.bytes) && is_torn(&current, &old, &new) {
                // An edit made since the crash can look like a torn write.
                self.back_up("repair of an interrupted write", &[(delta.path.as_str().into(), current)])?;
                let path = disk.absolute(&delta.path);
                overwrite_file(&path, repaired, || Ok(())).map_err(Error::io("write", &path))?;
            }
        }
        Ok(())
    }

    /// Undoes a change in the files that it reached, keeping the edits made in them since.
    fn roll_back(&self, checkpoint: &Checkpoint, files: &dyn Files) -> Result<()> {
        let (disk, metadata) = (files.disk(), &checkpoint.metadata);
        // An editor can still apply the change, and the user save it. A rollback must succeed without free space, and
        // a content is missing only if no write had begun.
        let load = |delta: &Delta| Some((delta.path.as_str().into(), self.content(&delta.path, &delta.before?).ok()?));
        let buffers: Vec<_> = checkpoint.files.iter().filter(|delta| delta.in_editor).filter_map(load).collect();
        if !buffers.is_empty() {
            let _ = self.back_up("an edit that its editor did not confirm", &buffers);
        }
        let mut replay = Replay::new(self, files);
        let mut applied_part = Checkpoint { files: Vec::new(), ..checkpoint.clone() };
        for delta in &checkpoint.files {
            if replay.holds(delta)? {
                applied_part.files.push(delta.clone());
            }
        }
        replay.undo(&applied_part)?;
        // A created directory can have the name of a file that is about to be restored.
        remove_empty_directories(metadata.created_directories.iter(), disk);
        let mut edits = replay.finish().edits;
        // A disk that never got the earlier edits of a buffer can look as if it had their revert.
        edits.retain(|edit| {
            let hash_at_edit = checkpoint.find_delta(&edit.path).and_then(|delta| delta.disk);
            let current_hash = edit.before.as_ref().and_then(|content| content.version().hash);
            hash_at_edit.is_none() || hash_at_edit != current_hash || files.is_in_editor(edit)
        });
        write_all(&edits, metadata, files)?;
        for delta in checkpoint.files.iter().filter(|delta| !disk.differs_in_case(&delta.path)) {
            disk.prune(&delta.path, delta.new_directories);
        }
        for (directory, attributes) in &metadata.removed_directories {
            let path = disk.absolute(directory);
            if disk.refuse_symlinked_ancestors(directory).is_ok() && fs::create_dir(&path).is_ok() {
                attributes.apply(&path).map_err(Error::io("create", &path))?;
            }
        }
        Ok(())
    }
}

/// Whether each byte of `current` comes from `old` or `new`, or is a zero in an extension that was never flushed.
fn is_torn(current: &Content, old: &Content, new: &Content) -> bool {
    let (old, new) = (&old.bytes, &new.bytes);
    let is_explained = |(index, byte): (usize, &u8)| {
        old.get(index) == Some(byte) || new.get(index) == Some(byte) || (index >= old.len() && *byte == 0)
    };
    (old.len().min(new.len())..=old.len().max(new.len())).contains(&current.bytes.len())
        && current.bytes.iter().enumerate().all(is_explained)
}

/// `directories` has parents before their subdirectories.
fn remove_empty_directories<'a>(directories: impl DoubleEndedIterator<Item = &'a RelPath>, disk: &Disk) {
    for directory in directories.rev() {
        if disk.refuse_symlinked_ancestors(directory).is_ok() && !disk.differs_in_case(directory) {
            let _ = fs::remove_dir(disk.absolute(directory));
        }
    }
}

fn remove_temporary_files(checkpoint: &Checkpoint, disk: &Disk) {
    let directories = checkpoint.files.iter().flat_map(|delta| list_ancestors(&delta.path)).chain([RelPath::root()]);
    for directory in directories.collect::<BTreeSet<_>>() {
        write::clear_leftovers(&disk.absolute(&directory));
    }
}
