//! Combines a snapshot, a trace and the current files into deltas.
//!
//! For each path, the trace has intervals from a pre-image to a post-image. Whatever differs between two intervals, or
//! between an interval and the snapshot or the current file, was not written by the command:
//!
//! ```text
//! snapshot     pre-image      post-image     pre-image      post-image     now
//!    A ----------- B ============ C ------------ C ============ D --------- E
//!    unattributed: A to B         by_command: B to D            unattributed: D to E
//! ```

use std::collections::BTreeMap;
use std::time::SystemTime;

use cairn_journal::{Comparison, Delta, FileState, Result, TraceRecord};
use cairn_workspace::{RelPath, VERSION_CONTROL_DIRECTORIES};

use super::workspace_state::{HEARTBEAT_INTERVAL, WorkspaceState};

/// Each list is sorted by path and then by time. A path can have several deltas, within one list and across lists.
#[derive(Debug)]
pub(crate) struct ObservedChanges {
    /// When the snapshot was taken.
    pub started: SystemTime,
    /// The command was not running after this time, even if a crash of the daemon ended it.
    pub ended_by: SystemTime,
    pub traced: bool,
    pub by_command: Vec<Delta>,
    /// Ignored files that existed before the command removed or overwrote them.
    pub ignored: Vec<Delta>,
    /// Ignored files that the command created. Their content is not stored.
    pub created_ignored: Vec<RelPath>,
    /// Changes that the command was not seen to make: all changes, unless `traced`.
    pub unattributed: Vec<Delta>,
}

/// A period in which only the command changed a path. A state of `None` is an absent file.
struct Interval {
    before: Option<FileState>,
    after: Option<FileState>,
    /// `false` if the trace has no post-image, so that `after` is not known yet.
    is_complete: bool,
    was_ignored: bool,
}

pub(super) fn attribute_changes(
    state: &WorkspaceState,
    comparison: &Comparison,
    last_heartbeat: SystemTime,
) -> Result<ObservedChanges> {
    let mut changes = ObservedChanges {
        started: comparison.taken,
        ended_by: last_heartbeat + 2 * HEARTBEAT_INTERVAL,
        traced: !comparison.trace.is_empty(),
        by_command: Vec::new(),
        ignored: Vec::new(),
        created_ignored: Vec::new(),
        unattributed: Vec::new(),
    };
    let mut intervals_by_path = group_intervals(&comparison.trace);
    for path in comparison.list_changed_paths() {
        intervals_by_path.entry(path).or_default();
    }
    intervals_by_path.retain(|path, _| !is_in_existing_repository_data(state, path));
    for (path, mut intervals) in intervals_by_path {
        let initial = comparison.get_before(&path);
        let current = comparison.get_after(&path);
        let is_ignored = initial.is_none()
            && current.is_none()
            && (intervals.iter().any(|interval| interval.was_ignored) || state.workspace.was_ignored(&path));
        if let Some(last) = intervals.last_mut() {
            if !last.is_complete {
                last.after = find_missing_post_image(state, &path, last, is_ignored, changes.ended_by)?;
            }
            // A new file's content is not stored while it is ignored, and the rules may have changed since.
            if last.after.is_some_and(|after| !after.is_stored())
                && FileState::is_same(last.after.as_ref(), current.as_ref())
            {
                last.after = current;
            }
        }
        let create_delta = |before: Option<FileState>, after: Option<FileState>| {
            (!FileState::is_same(before.as_ref(), after.as_ref())).then(|| Delta {
                path: path.clone(),
                before: before.map(|state| state.version),
                after: after.map(|state| state.version),
                moved_from: None,
                new_directories: if before.is_none() { comparison.count_new_directories(&path) } else { 0 },
                in_editor: false,
                disk: None,
            })
        };
        if is_ignored {
            let destructive = intervals.iter().filter(|interval| interval.before.is_some());
            changes.ignored.extend(destructive.filter_map(|interval| create_delta(interval.before, interval.after)));
            let was_absent = intervals.first().is_some_and(|first| first.before.is_none());
            if was_absent && intervals.last().is_some_and(|last| last.after.is_some()) {
                changes.created_ignored.push(path);
            }
            continue;
        }
        // The snapshot has no state for a file that was ignored when it was taken.
        let mut previous =
            initial.or(intervals.first().filter(|first| first.was_ignored).and_then(|first| first.before));
        for interval in &intervals {
            changes.unattributed.extend(create_delta(previous, interval.before));
            changes.by_command.extend(create_delta(interval.before, interval.after));
            previous = interval.after;
        }
        if !comparison.is_hidden(&path) {
            changes.unattributed.extend(create_delta(previous, current));
        }
    }
    Ok(changes)
}

/// A nested repository's own data is restored only if all of it was removed, since a partial revert would corrupt it.
fn is_in_existing_repository_data(state: &WorkspaceState, path: &RelPath) -> bool {
    std::iter::successors(Some(path.clone()), RelPath::parent).any(|ancestor| {
        VERSION_CONTROL_DIRECTORIES.contains(&ancestor.file_name()) && state.workspace.absolute(&ancestor).exists()
    })
}

/// Merges the intervals of a path that have no other change between them.
fn group_intervals(trace: &[TraceRecord]) -> BTreeMap<RelPath, Vec<Interval>> {
    let mut intervals_by_path: BTreeMap<RelPath, Vec<Interval>> = BTreeMap::new();
    for record in trace {
        match record {
            TraceRecord::Started | TraceRecord::Attributes { .. } => {}
            TraceRecord::PreImage { path, state, is_ignored } => {
                let intervals = intervals_by_path.entry(path.clone()).or_default();
                match intervals.last_mut() {
                    Some(last) if !last.is_complete || FileState::is_same(last.after.as_ref(), state.as_ref()) => {
                        last.is_complete = false;
                    }
                    _ => intervals.push(Interval {
                        before: *state,
                        after: *state,
                        is_complete: false,
                        was_ignored: *is_ignored,
                    }),
                }
            }
            TraceRecord::PostImage { path, state } => {
                if let Some(last) = intervals_by_path.get_mut(path).and_then(|intervals| intervals.last_mut()) {
                    last.after = *state;
                    last.is_complete = true;
                }
            }
        }
    }
    intervals_by_path
}

/// After a crash or a failure of the store, the file on disk is the post-image, unless it changed after `ended_by`.
fn find_missing_post_image(
    state: &WorkspaceState,
    path: &RelPath,
    interval: &Interval,
    is_ignored: bool,
    ended_by: SystemTime,
) -> Result<Option<FileState>> {
    let absolute = state.workspace.absolute(path);
    // The time of a removal is that of the nearest directory.
    let metadata = absolute.ancestors().find_map(|ancestor| ancestor.symlink_metadata().ok());
    let changed_later = metadata.and_then(|metadata| metadata.modified().ok()) > Some(ended_by);
    // The pre-image of an ignored file is in no snapshot, so its delta is reported in either case.
    if changed_later && !is_ignored {
        return Ok(interval.after);
    }
    state.journal.capture_file(&absolute, !is_ignored || interval.before.is_some())
}
