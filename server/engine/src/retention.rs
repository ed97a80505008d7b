//! Which runs and backups are dropped, by automatic pruning and by `cairn gc`.
//!
//! | | automatic pruning | `cairn gc` |
//! | --- | --- | --- |
//! | over the size limit, oldest first | items inactive for 30 days | any item |
//! | `--keep N` | | finished runs beyond the newest N, and the backups that are no newer |
//! | never | the latest run | the latest run, while it can be resumed |

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use cairn_journal::{Journal, RETENTION_PERIOD, RunId, SnapshotPolicy, StoreItem, SweepPlan};
use cairn_protocol::run::{Collected, CollectedWorkspace};
use cairn_workspace::{CollectedOrphan, Directories, collect_orphans};
use jiff::Timestamp;

use crate::error::Result;

/// What retention needs to know about a run.
pub(crate) struct RunSummary {
    pub id: RunId,
    /// Whether it is done, cancelled or reverted, or never began.
    pub is_finished: bool,
    /// Whether `cairn resume` would continue it, if it is the latest run.
    pub is_resumable: bool,
    /// The snapshots that its unfinished steps still need.
    pub pinned_snapshots: Vec<String>,
}

/// Drops expired runs and backups until the store fits in `max_bytes`. Returns a notice for the user if it still does
/// not fit. Call it if [`Journal::exceeds`], under the conditions of [`Journal::sweep`].
pub(crate) fn prune_expired(journal: &Journal, runs: &[RunSummary], max_bytes: u64) -> Result<Option<String>> {
    let plan = plan_pruning(runs, &journal.list_last_activity(), max_bytes, Timestamp::now());
    let store_bytes = journal.sweep(&plan)?.bytes_after;
    Ok((store_bytes > max_bytes).then(|| {
        format!(
            "the checkpoint store has {store_bytes} bytes, more than checkpoints.max_bytes ({max_bytes}), because the \
             last 30 days are always kept; raise the setting, or drop the oldest runs with `cairn gc`"
        )
    }))
}

/// Serves `cairn gc`, under the conditions of [`Journal::sweep`]. `keep` is the maximum number of finished runs.
pub(crate) fn collect_garbage(
    journal: &Journal,
    directories: &Directories,
    runs: &[RunSummary],
    max_bytes: u64,
    keep: Option<usize>,
) -> Result<Collected> {
    let swept = journal.sweep(&plan_gc(runs, &journal.list_last_activity(), max_bytes, keep))?;
    let runs_dropped: Vec<RunId> =
        runs.iter().map(|run| run.id).filter(|&id| swept.dropped.contains(&StoreItem::Run(id))).collect();
    let describe_orphan = |CollectedOrphan { root, bytes_freed, bytes_kept }| CollectedWorkspace {
        root: root.map(|root| root.display().to_string()),
        bytes_freed,
        bytes_kept,
    };
    let orphans = collect_orphans(directories, SystemTime::now() - RETENTION_PERIOD.unsigned_abs())?;
    Ok(Collected {
        runs_kept: runs.len() - runs_dropped.len(),
        backups_dropped: swept.dropped.len() - runs_dropped.len(),
        runs_dropped,
        bytes_freed: swept.bytes_before.saturating_sub(swept.bytes_after),
        bytes_kept: swept.bytes_after,
        missing_workspaces: orphans.into_iter().map(describe_orphan).collect(),
    })
}

/// `runs` is in the order of their ids.
fn plan_pruning(
    runs: &[RunSummary],
    last_activity: &BTreeMap<StoreItem, Timestamp>,
    max_bytes: u64,
    now: Timestamp,
) -> SweepPlan {
    let mut plan = create_plan(runs, last_activity, runs.last(), max_bytes);
    plan.droppable.retain(|item| last_activity[item] < now - RETENTION_PERIOD);
    SweepPlan { latest_snapshot: SnapshotPolicy::KeepUnlessDroppingSuffices, ..plan }
}

/// `runs` is in the order of their ids.
fn plan_gc(
    runs: &[RunSummary],
    last_activity: &BTreeMap<StoreItem, Timestamp>,
    max_bytes: u64,
    keep: Option<usize>,
) -> SweepPlan {
    let protected_run = runs.last().filter(|run| run.is_resumable);
    let plan = create_plan(runs, last_activity, protected_run, max_bytes);
    let Some(keep) = keep else { return plan };
    let excess_runs = runs.iter().rev().filter(|run| run.is_finished).skip(keep);
    let mut dropped: BTreeSet<StoreItem> = excess_runs
        .filter(|run| protected_run.is_none_or(|protected| protected.id != run.id))
        .map(|run| StoreItem::Run(run.id))
        .collect();
    let newest_dropped_time = dropped.iter().filter_map(|run| last_activity.get(run)).max();
    let is_excess_backup = |item: &&StoreItem| {
        matches!(item, StoreItem::Backup(_)) && (keep == 0 || last_activity.get(item) <= newest_dropped_time)
    };
    dropped.extend(plan.droppable.iter().filter(is_excess_backup));
    SweepPlan {
        dropped,
        latest_snapshot: if keep == 0 { SnapshotPolicy::Drop } else { SnapshotPolicy::KeepIfItFits },
        ..plan
    }
}

/// A plan in which every item except `protected_run` is droppable, the least recently active first.
fn create_plan(
    runs: &[RunSummary],
    last_activity: &BTreeMap<StoreItem, Timestamp>,
    protected_run: Option<&RunSummary>,
    max_bytes: u64,
) -> SweepPlan {
    let protected_item = protected_run.map(|run| StoreItem::Run(run.id));
    let mut droppable: Vec<StoreItem> =
        last_activity.keys().copied().filter(|&item| Some(item) != protected_item).collect();
    droppable.sort_by_key(|item| last_activity[item]);
    let pinned_snapshots = runs.iter().map(|run| (run.id, run.pinned_snapshots.clone())).collect();
    SweepPlan { droppable, max_bytes, pinned_snapshots, ..SweepPlan::default() }
}
