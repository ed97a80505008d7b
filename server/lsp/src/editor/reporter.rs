//! Tells one editor, unasked, how the index, the run and its open plans stand.

use std::sync::Arc;
use std::time::Duration;

use cairn_engine::presentation::is_notification;
use cairn_engine::{Event, EventKind};
use cairn_protocol::daemon::{GetStatus, Status};
use cairn_protocol::run::{Pause, RunStatus};
use cairn_service::PROGRESS_INTERVAL;
use tokio::sync::broadcast::{self, error::RecvError};
use tokio::sync::watch;
use tower_lsp::lsp_types::MessageType;
use tower_lsp::lsp_types::request::CodeLensRefresh;

use super::commands::dialogue::{show_discarded, show_run};
use super::convert;
use super::plans::diagnostics::Findings;
use super::progress::Indicator;
use crate::Context;

/// How long typing or a burst of writes must pause before the editor is brought up to date.
const QUIET: Duration = Duration::from_millis(120);
/// How long that may be put off by changes that never pause.
const MAX_DELAY: Duration = Duration::from_secs(1);

/// The run as its events tell it. A change wakes the reporter.
#[derive(Default)]
struct RunNews {
    /// The text of the latest event, if that says that a step waits for a save.
    waiting_for_save: Option<String>,
}

pub(super) fn start(context: &Context, findings: Arc<Findings>) {
    let (news, run) = watch::channel(RunNews::default());
    let events = context.daemon.service.engine.subscribe();
    tokio::spawn(context.cancel.clone().run_until_cancelled_owned(follow_runs(context.clone(), events, news)));
    tokio::spawn(context.cancel.clone().run_until_cancelled_owned(report(context.clone(), findings, run)));
}

async fn follow_runs(context: Context, mut events: broadcast::Receiver<Event>, news: watch::Sender<RunNews>) {
    let mut activity = context.daemon.service.engine.subscribe_activity();
    let mut indicator: Option<Indicator> = None;
    loop {
        let received = tokio::select! {
            biased;
            received = events.recv() => received,
            // A request that ends in an error sends no last event.
            _ = activity.wait_for(|is_active| !is_active), if indicator.is_some() => {
                indicator = None;
                news.send_replace(RunNews::default());
                continue;
            }
        };
        let event = match received {
            Ok(event) => event,
            Err(RecvError::Lagged(_)) => {
                news.send_modify(|_| {});
                continue;
            }
            Err(RecvError::Closed) => return,
        };
        context.client.last_command.observe(&event.kind);
        if is_notification(&event) {
            context.client.show_message(convert::message_type(event.severity), &event.text);
        }
        let mut waiting_for_save = None;
        match event.kind {
            EventKind::CommandOutput { .. } | EventKind::Text { .. } | EventKind::Usage { .. } => continue,
            EventKind::PlanStarted { title, .. } => indicator = Some(Indicator::begin(&context.client, &title).await),
            EventKind::StepStarted { title, position, of, .. } if let Some(indicator) = &indicator => {
                let message = format!("{} {title}", event.step.unwrap_or_default());
                indicator.report(message, position.saturating_sub(1) as u64, of as u64);
            }
            EventKind::WaitingForSave { .. } => waiting_for_save = Some(event.text),
            // A run that is under way pauses for this, and says so itself.
            EventKind::Discarded { files } if !files.is_empty() && indicator.is_none() => {
                show_discarded(&context, files)
            }
            // A run that waited only for a save gets to its end outside any request.
            EventKind::PlanFinished { status: RunStatus::Done, .. }
            | EventKind::Paused { pause: Pause::NewErrors { .. }, .. }
                if indicator.is_none() =>
            {
                context.daemon.service.engine.latest().inspect(|run| show_run(&context, None, run, &[]));
            }
            EventKind::Paused { .. } | EventKind::PlanFinished { .. } => indicator = None,
            _ => {}
        }
        news.send_replace(RunNews { waiting_for_save });
    }
}

async fn report(context: Context, findings: Arc<Findings>, mut run: watch::Receiver<RunNews>) {
    let mut files = context.daemon.workspace.activity();
    let mut documents = context.client.documents.activity();
    let mut prompts = context.client.prompts.activity();
    let mut last = None;
    let mut run_changed = false;
    announce(&context, &mut last).await;
    loop {
        await_index(&context).await;
        let worker = context.clone();
        let findings = findings.clone();
        let waiting_for_save = run.borrow().waiting_for_save.clone();
        // A plan that makes the checker panic must not end the reports on all the others.
        let _ = tokio::task::spawn_blocking(move || findings.publish(&worker, waiting_for_save)).await;
        super::check::update_diagnostics(&context).await;
        announce(&context, &mut last).await;
        if std::mem::take(&mut run_changed) && context.client.editor().is_some_and(|editor| editor.lens_refresh) {
            let _ = tokio::time::timeout(QUIET, context.client.ask_lsp::<CodeLensRefresh>(())).await;
        }

        let mut change = async || {
            tokio::select! {
                _ = files.changed() => {}
                _ = documents.changed() => {}
                _ = prompts.changed() => {}
                Ok(()) = run.changed() => run_changed = true,
            }
        };
        change().await;
        let deadline = tokio::time::Instant::now() + MAX_DELAY;
        while tokio::time::Instant::now() < deadline && tokio::time::timeout(QUIET, change()).await.is_ok() {}
    }
}

/// Sends the status if it has changed, and each new warning as a message.
async fn announce(context: &Context, last: &mut Option<Status>) {
    let Ok(status) = context.request(&GetStatus {}).await else { return };
    for warning in &status.index.warnings {
        if !last.as_ref().is_some_and(|last| last.index.warnings.contains(warning)) {
            context.client.show_message(MessageType::WARNING, warning);
        }
    }
    if last.as_ref() != Some(&status) {
        context.client.notify(&status);
    }
    *last = Some(status);
}

/// Shows the index's progress if catching up takes a moment.
async fn await_index(context: &Context) {
    let mut snapshot = std::pin::pin!(context.daemon.service.run_query(|_| Ok(())));
    let mut indicator = None;
    while tokio::time::timeout(PROGRESS_INTERVAL, &mut snapshot).await.is_err() {
        if indicator.is_none() {
            indicator = Some(Indicator::begin(&context.client, "Indexing").await);
        }
        if let Some((indicator, progress)) = indicator.as_ref().zip(context.daemon.service.get_index_progress()) {
            indicator.report(format!("{}/{}", progress.done, progress.total), progress.done, progress.total);
        }
    }
}
