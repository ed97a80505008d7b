//! `cairn recover`: lists and restores the file versions that cairn removed or overwrote.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use cairn_journal::{Cause, Content, RETENTION_PERIOD, RecoveryEntry, RecoverySource, Restoration, StepKey};
use cairn_protocol::recovery::{
    Recover, RecoverableContent, RecoverableContents, RecoverableEntries, RecoverableEntry, RecoverableFile, Recovered,
    RecoverySelection,
};
use cairn_workspace::{RelPath, Workspace, same_text};
use jiff::Timestamp;

use crate::core::Core;
use crate::error::{Details, Error, Result};

pub fn back_up(core: &Core, reason: &str, files: &[(&Path, &[u8])]) -> Result<()> {
    let to_entry = |&(path, bytes): &(&Path, &[u8])| (to_entry_path(&core.workspace, path), Content::file(bytes));
    core.journal.back_up(reason, &files.iter().map(to_entry).collect::<Vec<_>>())?;
    Ok(())
}

/// The journal's recovery entries at one moment.
pub struct Recovery<'a> {
    core: &'a Core,
    /// Newest first.
    entries: Vec<RecoveryEntry>,
}

impl<'a> Recovery<'a> {
    pub fn new(core: &'a Core) -> Self {
        let Core { journal, workspace, .. } = core;
        let previous_locations = workspace.get_previous_locations();
        let mut entries = journal.list_recovery_entries();
        // A draft's absolute path changes when the workspace is moved.
        for entry in entries.iter_mut().filter(|entry| entry.files.keys().any(|path| path.is_absolute())) {
            let translate_file = |(path, version): (&PathBuf, &_)| {
                (to_entry_path(workspace, &previous_locations.translate_path(path)), *version)
            };
            entry.files = entry.files.iter().map(translate_file).collect();
        }
        Self { core, entries }
    }

    pub fn list_entries(&self, all: bool) -> RecoverableEntries {
        let cutoff = Timestamp::now() - RETENTION_PERIOD;
        let describe_entry = |entry: &RecoveryEntry| RecoverableEntry {
            id: format_id(entry),
            time: entry.time.to_string(),
            reason: format_reason(self.core, entry),
            run: match entry.source {
                RecoverySource::Checkpoint { run, .. } => Some(run),
                RecoverySource::Backup { .. } => None,
            },
            files: entry
                .files
                .iter()
                .map(|(path, version)| RecoverableFile { path: path.display().to_string(), size: version.size })
                .collect(),
        };
        RecoverableEntries {
            entries: self.entries.iter().filter(|entry| all || entry.time >= cutoff).map(describe_entry).collect(),
        }
    }

    pub fn read_files(&self, selection: &RecoverySelection) -> Result<RecoverableContents> {
        let read_file = |(path, entry): (&Path, &RecoveryEntry)| {
            let base64 = BASE64_STANDARD.encode(self.core.journal.load_recovery_file(entry, path)?.bytes);
            Ok(RecoverableContent { id: format_id(entry), path: path.display().to_string(), base64 })
        };
        Ok(RecoverableContents {
            files: self.select_files(selection)?.into_iter().map(read_file).collect::<Result<_>>()?,
        })
    }

    pub fn restore_files(&self, request: &Recover) -> Result<Recovered> {
        let root = self.core.workspace.root();
        // Through a symlink, a directory of the workspace has a second name, which open buffers are not known by.
        let output_directory = request.to.as_ref().map(|to| {
            self.core.workspace.locate(to.as_ref()).map_or_else(|_| root.join(to), |directory| root.join(directory))
        });
        let to_restoration = |(path, entry)| {
            let destination = match &output_directory {
                Some(directory) => directory.join(strip_root_directory(path)),
                None => root.join(path),
            };
            Restoration { entry, path, destination }
        };
        let restorations: Vec<Restoration> =
            self.select_files(&request.selection)?.into_iter().map(to_restoration).collect();
        let destinations = || restorations.iter().map(|restoration| &restoration.destination);

        let Core { files, journal, .. } = self.core;
        let list_unsaved = || {
            destinations()
                .filter_map(|destination| RelPath::from_absolute(root, destination))
                .filter(|path| files.is_dirty(path))
        };
        let previously_unsaved: BTreeSet<RelPath> = list_unsaved().collect();
        let backup = journal.restore(&restorations, "cairn recover", files)?;
        for Restoration { entry, path, destination } in &restorations {
            if let Some(buffer_path) = RelPath::from_absolute(root, destination)
                && files.is_dirty(&buffer_path)
                && !previously_unsaved.contains(&buffer_path)
            {
                let restored = journal.load_recovery_file(entry, path)?;
                files.save(&buffer_path, |text| {
                    restored.text().is_some_and(|restored_text| same_text(text, restored_text))
                });
            }
        }
        Ok(Recovered {
            files: destinations()
                .map(|destination| to_entry_path(&self.core.workspace, destination).display().to_string())
                .collect(),
            unsaved: list_unsaved().map(|path| path.to_string()).collect(),
            backup: backup.map(|id| format!("b{id}")),
        })
    }

    /// Maps each selected file to the entry that has its selected version.
    fn select_files(&self, selection: &RecoverySelection) -> Result<BTreeMap<&Path, &RecoveryEntry>> {
        let create_error = |message: String| {
            Error::new(message, "`cairn recover --all` lists the entries and their files")
                .with_details(Details::NotFound)
        };
        let entries: Vec<&RecoveryEntry> = self
            .entries
            .iter()
            .filter(|entry| selection.id.as_ref().is_none_or(|id| *id == format_id(entry)))
            .collect();
        // Oldest first, so that collecting into a map keeps the newest version.
        let versions =
            entries.iter().rev().flat_map(|&entry| entry.files.keys().map(move |path| (path.as_path(), entry)));
        let newest_versions: BTreeMap<&Path, &RecoveryEntry> = versions.collect();
        match &selection.id {
            Some(id) if entries.is_empty() => return Err(create_error(format!("there is no recoverable entry {id}"))),
            Some(_) if selection.paths.is_empty() => return Ok(newest_versions),
            None if selection.paths.is_empty() => {
                return Err(create_error("neither `id` nor `paths` is given".to_owned()));
            }
            _ => {}
        }
        let mut selected = BTreeMap::new();
        for argument in &selection.paths {
            let find_matches = |base: &Path| {
                let prefix = self.resolve_argument(&base.join(argument));
                let is_match = |path: &Path| path.starts_with(&prefix) && path.is_absolute() == prefix.is_absolute();
                let below = newest_versions
                    .range::<Path, _>((std::ops::Bound::Included(prefix.as_path()), std::ops::Bound::Unbounded));
                let below = below.skip_while(|(path, _)| path.is_absolute() && !prefix.is_absolute());
                let matches: Vec<_> =
                    below.take_while(|(path, _)| is_match(path)).map(|(&path, &entry)| (path, entry)).collect();
                (!matches.is_empty()).then_some(matches)
            };
            let matches = find_matches(self.core.workspace.root())
                .or_else(|| find_matches(selection.working_directory.as_ref()?.as_ref()));
            selected.extend(matches.ok_or_else(|| {
                create_error(match &selection.id {
                    Some(id) => format!("entry {id} has no version of {argument}"),
                    None => format!("there is no recoverable version of {argument}"),
                })
            })?);
        }
        Ok(selected)
    }

    /// Converts an absolute path that the user gave to the form that entries use.
    fn resolve_argument(&self, path: &Path) -> PathBuf {
        let relative_path =
            RelPath::from_absolute(self.core.workspace.root(), path).or_else(|| self.core.workspace.locate(path).ok());
        relative_path.map_or_else(|| path.to_owned(), |relative_path| relative_path.as_str().into())
    }
}

fn to_entry_path(workspace: &Workspace, absolute_path: &Path) -> PathBuf {
    absolute_path.strip_prefix(workspace.root()).unwrap_or(absolute_path).to_owned()
}

/// `home/me/plan.md` for `/home/me/plan.md`.
fn strip_root_directory(path: &Path) -> PathBuf {
    path.components().filter(|component| matches!(component, Component::Normal(_))).collect()
}

fn format_id(entry: &RecoveryEntry) -> String {
    match &entry.source {
        RecoverySource::Checkpoint { run, checkpoint, part: 0 } => format!("r{run}-{}", checkpoint.number),
        RecoverySource::Checkpoint { run, checkpoint, part } => format!("r{run}-{}-{part}", checkpoint.number),
        RecoverySource::Backup { id, .. } => format!("b{id}"),
    }
}

fn format_reason(core: &Core, entry: &RecoveryEntry) -> String {
    let (run, cause) = match &entry.source {
        RecoverySource::Checkpoint { run, checkpoint, .. } => (*run, &checkpoint.cause),
        RecoverySource::Backup { reason, .. } => return reason.clone(),
    };
    let format_step = |step: &StepKey| {
        let (number, title) = core.get_run(run).get_step_name(*step);
        format!("run {run}, step {number} ({title})")
    };
    match cause {
        Cause::Step(step) | Cause::External(step) => format_step(step),
        Cause::Strays(step) => format!("{}, outside its scope", format_step(step)),
        Cause::Ignored(step) => format!("{}, ignored files", format_step(step)),
        Cause::Revert(_) => format!("run {run}, revert"),
        Cause::Redo(_) => format!("run {run}, redo"),
        Cause::Reapply(_) => format!("run {run}, discarded edits written again"),
    }
}
