//! The status of the index and of the latest run, and indexing on request.

use std::time::Duration;

use cairn_index::{File, Phase, Skipped, Snapshot};
use cairn_protocol::Result;
use cairn_protocol::daemon::{
    BuildIndex, GetStatus, IndexStatus, IndexSummary, Progress, RunStatus, SkippedFile, Status,
};
use cairn_protocol::run::{RunView, StepState};
use cairn_workspace::WatchState;
use cairn_workspace::platform::EVENTS_ARE_ORDERED;

use crate::{Service, Session};

/// The interval between progress reports.
pub const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

impl Session {
    /// Does not wait for the initial indexing.
    pub async fn get_status(&self, _: GetStatus) -> Result<Status> {
        self.run_blocking(|session @ Self { service, client, .. }| {
            Ok(Status {
                pid: std::process::id(),
                version: env!("CARGO_PKG_VERSION").to_owned(),
                root: service.workspace.root().to_string_lossy().into_owned(),
                index: service.get_index_status(),
                editors: client.count_editors(),
                run: service.engine.latest().map(summarize_run),
                model: session.describe_model(),
            })
        })
        .await
    }

    pub async fn build_index(&self, request: BuildIndex) -> Result<IndexSummary> {
        let mut indexing = std::pin::pin!(self.run_blocking(move |Self { service, .. }| {
            if request.rebuild {
                service.index.reset();
            }
            let (snapshot, totals) = service.index.complete()?;
            service.explorer.prepare(&snapshot);
            Ok(IndexSummary {
                files: totals.files,
                symbols: totals.symbols,
                calls: totals.calls,
                skipped: list_skipped_files(&snapshot),
                warnings: service.list_index_warnings(),
            })
        }));
        loop {
            if let Ok(summary) = tokio::time::timeout(PROGRESS_INTERVAL, &mut indexing).await {
                return summary;
            }
            if let Some(progress) = self.service.get_index_progress() {
                self.client.send_progress(&progress);
            }
        }
    }
}

impl Service {
    /// Returns `None` while the index is idle.
    pub fn get_index_progress(&self) -> Option<Progress> {
        let progress = self.index.progress();
        let title = match progress.phase {
            Phase::Idle => return None,
            Phase::Parsing => "Reading files",
            Phase::Resolving => "Resolving names",
        };
        Some(Progress { title: title.to_owned(), done: progress.done as u64, total: progress.total as u64 })
    }

    fn get_index_status(&self) -> IndexStatus {
        match self.is_initial_indexing_finished().then(|| self.index.snapshot()) {
            None => IndexStatus::default(),
            Some(Err(error)) => IndexStatus { warnings: vec![error.to_string()], ..IndexStatus::default() },
            Some(Ok(snapshot)) => {
                let facts = || snapshot.files().filter_map(|(_, file)| file.facts.as_ref());
                IndexStatus {
                    ready: true,
                    files: facts().count(),
                    symbols: facts().map(|facts| facts.symbol_count as usize).sum(),
                    skipped: list_skipped_files(&snapshot),
                    warnings: self.list_index_warnings(),
                }
            }
        }
    }

    fn list_index_warnings(&self) -> Vec<String> {
        let mut warnings = self.workspace.list_git_warnings();
        // On platforms with unordered events, rescanning is normal operation.
        if let WatchState::Rescanning { reason } = self.workspace.watch_state()
            && EVENTS_ARE_ORDERED
        {
            warnings.push(reason);
        }
        warnings
    }
}

fn list_skipped_files(snapshot: &Snapshot) -> Vec<SkippedFile> {
    let describe_file = |(_, file): (_, &File)| {
        let reason = file.skipped.as_ref().filter(|reason| **reason != Skipped::Binary)?;
        Some(SkippedFile { file: file.path.to_string(), reason: reason.to_string() })
    };
    snapshot.files().filter_map(describe_file).collect()
}

fn summarize_run(run: RunView) -> RunStatus {
    let numbered_steps = || run.steps.iter().filter(|step| step.id.starts_with(|first: char| first.is_ascii_digit()));
    let is_active = |state| matches!(state, StepState::Running | StepState::Paused | StepState::Failed);
    let active_step = run.steps.iter().find(|step| is_active(step.state)).map(|step| step.id.clone());
    RunStatus {
        id: run.run.to_string(),
        state: run.status.to_string(),
        done: numbered_steps().filter(|step| matches!(step.state, StepState::Done | StepState::Unsaved)).count(),
        total: numbered_steps().count(),
        step: run.waiting_at.or(active_step),
        plan: run.path.unwrap_or_default(),
        title: run.title,
    }
}
