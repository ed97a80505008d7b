//! The engine's public interface. Each method takes its turn in the queue and hands over to a function in `requests`.
//!
//! Requests run as plain blocking code on threads of their own, and enter the runtime only to wait for an editor, a
//! command or a model.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use cairn_change::{Bounds, Guard};
use cairn_index::{Index, Snapshot};
use cairn_plan::{Plan, Progress};
use cairn_protocol::recovery::{Recover, RecoverableContents, RecoverableEntries, Recovered, RecoverySelection};
use cairn_protocol::run::{
    Collected, DiffOptions, Event, Outcome, Restored, RevertOptions, RunOptions, RunView, StepDiff,
};
use cairn_workspace::Editor;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{broadcast, watch};

use crate::blocking::blocking;
use crate::buffers::saving::roll_back_buffers;
use crate::caller::{Caller, PlanText};
use crate::core::Core;
use crate::error::{Error, Result};
use crate::exec::approval::{get_progress, get_remaining_work};
use crate::exec::attribution::parse_scope_pattern;
use crate::exec::stage::{Stage, StageOwner, StepAgent};
use crate::exec::task::Task;
use crate::queue::{Request, RequestKind, RequestQueue};
use crate::recovery::{self, Recovery};
use crate::requests::control::{self, Agent};
use crate::requests::external_edits::{self, ExternalStage};
use crate::requests::{background_tasks, diffs, plan_identity};
use crate::revert::restoring;
use crate::run::Run;
use crate::storage;
use crate::view::create_view;

/// Typing changes a buffer with every key, and the buffers are looked at no more often than this.
const BUFFER_DEBOUNCE: Duration = Duration::from_millis(25);

/// Runs plans in one workspace. Clones are handles to the same engine.
#[derive(Clone)]
pub struct Engine {
    core: Arc<Core>,
    queue: Arc<RequestQueue>,
    external: Arc<Mutex<ExternalWork>>,
    agent: Agent,
}

/// What an external agent's requests share.
#[derive(Default)]
struct ExternalWork {
    stage: Option<ExternalStage>,
    /// The user who last ran a plan. The checks of an external agent's steps run in their environment.
    user: Option<Caller>,
}

impl Engine {
    /// Opens the journal, and completes or rolls back whatever a crash left half written.
    /// `editor` reaches the open buffers, where there can be any.
    pub async fn open(index: Arc<Index>, editor: Option<Arc<dyn Editor>>) -> Result<Self> {
        let runtime = Handle::current();
        let open = move || Core::open(index, editor, runtime).map(Arc::new).inspect(background_tasks::recover_runs);
        let engine = Self { core: blocking(open).await?, queue: Arc::default(), external: Arc::default(), agent: None };
        engine.watch_buffers();
        Ok(engine)
    }

    /// A handle whose requests have `agent` carry out flexible steps. Without one they are done by hand.
    pub fn with_agent(&self, agent: Arc<dyn StepAgent>) -> Self {
        Self { agent: Some(agent), ..self.clone() }
    }

    /// The events of every request, whoever made it.
    pub fn subscribe(&self) -> broadcast::Receiver<Event> {
        self.core.events.subscribe()
    }

    /// The value is `true` while a request is queued or being served.
    pub fn subscribe_activity(&self) -> watch::Receiver<bool> {
        self.queue.subscribe_activity()
    }

    pub fn is_busy(&self) -> bool {
        *self.subscribe_activity().borrow()
    }

    /// Stops what is under way so that it can be resumed. Await it before the daemon exits.
    pub async fn shutdown(&self) {
        self.core.stopping.cancel();
        self.queue.cancel_executions();
        drop(self.queue.lock().await);
    }

    /// Checks a plan and runs it until it ends or must wait. An unfinished run of the same plan is continued.
    pub async fn run(&self, plan: PlanText, options: RunOptions, caller: Caller) -> Result<Outcome> {
        if options.dry_run {
            let core = self.core.clone();
            return blocking(move || control::preview_plan(&core, &plan, &options, &caller)).await;
        }
        self.execute(caller, move |core, request, agent| control::run_plan(core, &plan, &options, request, agent)).await
    }

    /// Continues the latest run. That is the user's answer to whatever it waited for, except that approval and
    /// running an interrupted command again need [`RunOptions::yes`].
    pub async fn resume(&self, options: RunOptions, caller: Caller) -> Result<Outcome> {
        self.execute(caller, move |core, request, agent| control::resume(core, &options, request, agent)).await
    }

    /// Reverts a step and runs it again. The default is the step that the run stopped in, or else ran last.
    pub async fn retry(
        &self,
        step: Option<String>,
        note: Option<String>,
        yes: bool,
        caller: Caller,
    ) -> Result<Outcome> {
        self.execute(caller, move |core, request, agent| {
            control::retry(core, step.as_deref(), note, yes, request, agent)
        })
        .await
    }

    /// Reverts the step that the run stopped at, and continues without it.
    pub async fn skip(&self, caller: Caller) -> Result<Outcome> {
        self.execute(caller, control::skip).await
    }

    /// Stops the run and waits until its commands have ended. What it did stays, and it can be resumed.
    pub async fn cancel(&self, caller: Caller) -> Result<Outcome> {
        caller.refuse_if_from_step()?;
        let was_executing = self.queue.cancel_executions();
        self.serve(RequestKind::Queued, caller, move |core, request| control::cancel(core, was_executing, request))
            .await
    }

    /// Widens a step's scope. Its strays at that path become its own changes.
    pub async fn add_scope(&self, step: &str, path: &str, caller: Caller) -> Result<()> {
        caller.refuse_if_outside_agent()?;
        let step = step.to_owned();
        let pattern = parse_scope_pattern(path)?;
        self.serve(RequestKind::Change, caller, move |core, request| {
            control::widen_scope(core, &step, &pattern, request)
        })
        .await
    }

    /// Reverts steps, keeping what the user and other steps changed since. If that cannot be done, nothing changes.
    pub async fn revert(&self, options: RevertOptions, caller: Caller) -> Result<Restored> {
        self.serve(RequestKind::Change, caller, move |core, request| {
            let id = plan_identity::find_named_run(core, options.run.as_deref(), Run::has_begun)?;
            restoring::revert(&control::open_session(core, id, request)?, &options)
        })
        .await
    }

    /// Cancels the latest revert.
    pub async fn redo(&self, caller: Caller) -> Result<Restored> {
        self.serve(RequestKind::Change, caller, |core, request| {
            let find_revert = |run: Arc<Run>| Some((run.id, run.find_redoable(&core.journal.history(run.id))?.clone()));
            let latest = core.list_runs().into_iter().filter_map(find_revert).max_by_key(|(_, revert)| revert.time);
            let missing =
                || Error::new("there is no revert to redo", "`cairn resume` runs the steps that are not done");
            let (id, revert) = latest.ok_or_else(missing)?;
            restoring::redo(&control::open_session(core, id, request)?, &revert)
        })
        .await
    }

    /// The flexible step that waits to be done by hand, for an external agent. Each call gives the same stage.
    pub async fn open_step(&self, caller: Caller) -> Result<(Task, Stage)> {
        let external = self.external.clone();
        let open =
            move |core: &Arc<Core>, request| external_edits::open_step(core, request, &mut external.lock().stage);
        self.serve(RequestKind::Queued, caller, open).await
    }

    /// Writes what an external agent staged for step `id`, runs its checks and continues. It approves nothing and
    /// passes no gate.
    pub async fn finish_step(&self, id: String, summary: String, caller: Caller) -> Result<Outcome> {
        let external = self.external.clone();
        self.serve(RequestKind::QueuedExecution, caller, move |core, mut request| {
            let mut external = external.lock();
            if let Some(user) = &external.user {
                request.caller.adopt_process_settings(user);
            }
            external_edits::finish_step(core, &id, summary, request, &mut external.stage)
        })
        .await
    }

    /// A stage over the whole workspace for a direct edit. It runs no commands and writes nothing.
    pub async fn draft_edit(&self, caller: Caller) -> Stage {
        Stage::new(StageOwner::DirectEdit(self.core.clone(), caller), Guard::of_paths(Bounds::default()))
    }

    /// Writes a direct edit that the user accepted, as a run of one step.
    pub async fn apply_edit(&self, title: &str, stage: Stage, caller: Caller) -> Result<Outcome> {
        let title = title.to_owned();
        self.execute(caller, move |core, request, _| external_edits::apply_edit(core, &title, &stage, request)).await
    }

    /// Drops the oldest runs until the store fits in `max_bytes` (by default the setting) and at most `keep` finished
    /// runs are left.
    pub async fn gc(&self, max_bytes: Option<u64>, keep: Option<usize>, caller: Caller) -> Result<Collected> {
        self.serve(RequestKind::Change, caller, move |core, _| storage::collect_garbage(core, max_bytes, keep)).await
    }

    /// A run by its number or by its plan's absolute path. The default is the latest.
    pub fn log(&self, run: Option<&str>) -> Result<RunView> {
        let id = plan_identity::find_named_run(&self.core, run, |_| true)?;
        Ok(create_view(&self.core, &self.core.get_run(id)))
    }

    /// Every run that is kept, the latest first.
    pub fn runs(&self) -> Vec<RunView> {
        self.core.list_runs().iter().map(|run| create_view(&self.core, run)).collect()
    }

    /// Whether there is any run, readable or not.
    pub fn has_runs(&self) -> bool {
        self.core.find_latest_id().is_some() || !self.core.journal.unreadable().is_empty()
    }

    pub fn latest(&self) -> Option<RunView> {
        self.log(None).ok()
    }

    /// The latest run of a plan, given its absolute path.
    pub fn run_of(&self, plan: &Path) -> Option<RunView> {
        self.log(Some(plan.to_str()?)).ok()
    }

    /// The latest run of the plan in `file`, with the step ids of `plan`. It blocks.
    pub fn find_run_of(&self, file: &Path, plan: &Plan) -> Option<RunView> {
        let run = plan_identity::find_run_of(&self.core, file, plan)?;
        let revised = run.preview_revision(Arc::new(plan.clone()));
        let mut view = create_view(&self.core, &revised);
        // What ran was another text of these steps.
        view.steps.retain(|step| {
            revised
                .get_revision()
                .find_slot(step.key)
                .is_none_or(|slot| !revised.needs_restart(slot) || revised.get_status(slot.key).is_in_progress())
        });
        Some(view)
    }

    /// What running this text of a plan would not simulate again, and `snapshot` as the other steps would find it.
    /// It blocks.
    pub fn prepare_check(&self, file: &Path, plan: &Plan, snapshot: &Snapshot) -> (Progress, Snapshot) {
        let Some(run) = control::find_continued_run(&self.core, file, plan) else {
            return (Progress::default(), snapshot.clone());
        };
        match get_remaining_work(&self.core, &run, snapshot.clone()) {
            Ok(work) => (work.progress, work.snapshot),
            // The run reports why an edited step cannot be reverted.
            Err(_) => (get_progress(&run), snapshot.clone()),
        }
    }

    /// What steps changed. A step that is asked for by number and has not run shows what it would change.
    pub async fn diff(&self, options: DiffOptions) -> Result<Vec<StepDiff>> {
        let core = self.core.clone();
        blocking(move || diffs::diff_steps(&core, &options)).await
    }

    /// What a step or a phase would change, for a plan that need not be approved or have a run. `None` if the plan has
    /// no such step, or its run has changed files in it. It blocks.
    pub fn preview(&self, file: &Path, plan: &Plan, id: &str, texts: bool) -> Result<Option<Vec<StepDiff>>> {
        diffs::preview_steps(&self.core, file, plan, id, texts)
    }

    /// Durably stores `files` (absolute paths and their contents) for `cairn recover`, before the caller overwrites or
    /// removes them. `reason` is shown in the listing. It blocks, but does not wait for other requests.
    pub fn back_up(&self, reason: &str, files: &[(&Path, &[u8])]) -> Result<()> {
        recovery::back_up(&self.core, reason, files)
    }

    /// Lists the entries of `cairn recover` within the retention period, or with `all` every entry. It blocks.
    pub fn list_recoverable(&self, all: bool) -> RecoverableEntries {
        Recovery::new(&self.core).list_entries(all)
    }

    /// Loads the selected file versions. It blocks.
    pub fn read_recoverable(&self, selection: &RecoverySelection, caller: &Caller) -> Result<RecoverableContents> {
        caller.refuse_if_from_step()?;
        Recovery::new(&self.core).read_files(selection)
    }

    /// Restores the selected file versions, after backing up what they replace.
    pub async fn recover(&self, request: Recover, caller: Caller) -> Result<Recovered> {
        self.serve(RequestKind::Change, caller, move |core, _| Recovery::new(core).restore_files(&request)).await
    }

    /// Serves a request of the user's that executes steps.
    async fn execute(
        &self,
        caller: Caller,
        handler: impl FnOnce(&Arc<Core>, Request, &Agent) -> Result<Outcome> + Send + 'static,
    ) -> Result<Outcome> {
        caller.refuse_if_outside_agent()?;
        let agent = self.agent.clone();
        let external = self.external.clone();
        self.serve(RequestKind::Execution, caller, move |core, request| {
            let mut user = Caller::new("");
            user.adopt_process_settings(&request.caller);
            external.lock().user = Some(user);
            handler(core, request, &agent)
        })
        .await
    }

    async fn serve<T: Send + 'static>(
        &self,
        kind: RequestKind,
        caller: Caller,
        handler: impl FnOnce(&Arc<Core>, Request) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        caller.refuse_if_from_step()?;
        let (request, guard) = self.queue.enter(kind, caller).await?;
        let core = self.core.clone();
        blocking(move || {
            let _guard = guard;
            cairn_workspace::process_limits::adopt_umask(&request.caller.limits);
            core.journal.abort_unfinished(&core.files)?;
            roll_back_buffers(&core)?;
            handler(&core, request)
        })
        .await
    }

    /// Follows the buffers between requests, for as long as the engine lives.
    fn watch_buffers(&self) {
        let weak_core = Arc::downgrade(&self.core);
        let queue = self.queue.clone();
        let mut activity = self.core.workspace.activity();
        self.core.runtime.spawn(async move {
            while activity.changed().await.is_ok() {
                let lock = queue.lock().await;
                let Some(core) = weak_core.upgrade() else { return };
                if let Err(error) = blocking(move || background_tasks::follow_buffers(&core)).await {
                    tracing::warn!("cannot follow the open buffers: {error}");
                }
                drop(lock);
                tokio::time::sleep(BUFFER_DEBOUNCE).await;
            }
        });
    }
}
