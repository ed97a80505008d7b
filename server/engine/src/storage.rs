//! Keeps the store within its size limit, by the rules of `retention`.

use cairn_protocol::run::{Collected, RunStatus};

use crate::core::Core;
use crate::error::Result;
use crate::retention::{self, RunSummary};
use crate::run::Run;

pub fn collect_garbage(core: &Core, max_bytes: Option<u64>, keep: Option<usize>) -> Result<Collected> {
    let max_bytes =
        max_bytes.map_or_else(|| core.load_settings().map(|settings| settings.checkpoints.max_bytes), Ok)?;
    sweep_store(core, |runs| {
        retention::collect_garbage(&core.journal, core.workspace.directories(), runs, max_bytes, keep)
    })
}

/// Drops expired runs if the store is larger than `max_bytes`. Returns a notice for the user if it still is.
pub fn prune_store(core: &Core, max_bytes: u64) -> Option<String> {
    if !core.journal.exceeds(max_bytes) {
        return None;
    }
    sweep_store(core, |runs| retention::prune_expired(&core.journal, runs, max_bytes)).unwrap_or_else(|error| {
        Some(format!("the checkpoint store exceeds checkpoints.max_bytes and cannot be pruned: {error}"))
    })
}

fn sweep_store<T>(core: &Core, sweep: impl FnOnce(&[RunSummary]) -> Result<T>) -> Result<T> {
    let summaries: Vec<RunSummary> = core.list_runs().iter().rev().map(|run| summarize_run(run)).collect();
    core.observer.reset();
    let result = sweep(&summaries);
    // A sweep that failed may have dropped runs too.
    core.runs.lock().retain(|&id, _| core.journal.has_run(id));
    result
}

fn summarize_run(run: &Run) -> RunSummary {
    RunSummary {
        id: run.id,
        is_finished: run.state.is_finished() || !run.has_begun(),
        is_resumable: !run.state.is_finished() || run.state.status == RunStatus::Cancelled,
        pinned_snapshots: run.list_observations().cloned().collect(),
    }
}
