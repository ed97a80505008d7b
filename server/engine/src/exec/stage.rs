//! The workspace as a flexible step sees it: edits are guarded at once and written later, as one change set.

use std::fmt::Display;
use std::sync::Arc;

use async_trait::async_trait;
use cairn_change::{ChangeSet, Guard, Staging, edit};
use cairn_index::Snapshot;
use cairn_protocol::run::{EventKind, FileDiff, Permission};
use cairn_workspace::{RelPath, merge};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::attribution::{add_scope, parse_scope_pattern};
use super::commands::run_command;
use super::execution::{StepExecution, Stop};
use super::staged_edits::{BackingFile, StagedEdits};
use super::task::{AgentError, Task};
use crate::blocking::blocking;
use crate::caller::Caller;
use crate::command::CommandResult;
use crate::core::Core;
use crate::diff;
use crate::error::{Error, Result, join_lines};
use crate::presentation::create_event;
use crate::run::CommandKind;

/// Carries out flexible steps. The engine knows nothing else about models.
#[async_trait]
pub trait StepAgent: Send + Sync {
    /// Asked before anything is written. The error says how to set a model up.
    fn ready(&self) -> Result<(), String>;

    /// Stages the step's edits, and returns an account of them or the answer of a read-only step.
    ///
    /// The edits are written when it returns. If a check then fails, or nothing changed, it is called again with
    /// [`Task::failure`] set, at most twice. The steps of a parallel phase are carried out at the same time.
    async fn carry_out(&self, task: Task, stage: Stage) -> Result<String, AgentError>;
}

/// Why a call on a [`Stage`] was refused, in words for the model.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

impl Refusal {
    pub(crate) fn new(reason: impl Display) -> Self {
        Self(reason.to_string())
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error.get_full_text())
    }
}

/// Clones share the staged edits.
#[derive(Clone)]
pub struct Stage {
    shared: Arc<Shared>,
    /// The scopes of the sub-plan steps that this stage is for, which narrow the step's own.
    narrower_guards: Vec<Guard>,
}

/// Whom a stage is for.
pub(crate) enum StageOwner {
    Model(StepExecution, Arc<dyn StepAgent>),
    ExternalAgent(StepExecution, BackingFile),
    /// A direct edit belongs to no step yet.
    DirectEdit(Arc<Core>, Caller),
}

struct Shared {
    core: Arc<Core>,
    caller: Caller,
    execution: Option<StepExecution>,
    agent: Option<Arc<dyn StepAgent>>,
    state: Mutex<StageState>,
}

struct StageState {
    edits: StagedEdits,
    /// Commands that changed files outside the scope, and those files.
    strays: Vec<(String, Vec<RelPath>)>,
    /// Why the step cannot continue, whatever the model does next.
    stop: Option<Stop>,
    is_closed: bool,
}

impl Stage {
    /// The index with the staged edits in it.
    pub async fn snapshot(&self) -> Snapshot {
        let shared = self.shared.clone();
        blocking(move || {
            // A workspace that cannot be read fails the next read or edit, with the reason.
            let snapshot = shared.core.index.snapshot().unwrap_or_else(|_| Snapshot::from_texts([], None));
            let changes = shared.state.lock().edits.get_changes().clone();
            if changes.is_empty() { snapshot } else { snapshot.fork(changes.texts_after()) }
        })
        .await
    }

    /// A file's text, with staged edits and unsaved buffers. It is not redacted.
    pub async fn read(&self, path: &str) -> Result<String, Refusal> {
        let path = path.to_owned();
        self.with_state(move |stage, state| {
            let (path, text) = stage.rebase(state)?.read(&path).map_err(Refusal::new)?;
            state.edits.set_known_text(path, text.clone());
            Ok(text.to_string())
        })
        .await
    }

    /// Creates a file or replaces all of it. What the user changed since it was last read is kept.
    pub async fn write(&self, path: &str, content: &str) -> Result<(), Refusal> {
        let path = path.to_owned();
        let mut content = content.to_owned();
        self.with_state(move |stage, state| {
            let mut view = stage.rebase(state)?;
            if let Ok((real_path, current)) = view.read(&path)
                && let Some(known) = state.edits.get_known_text(&real_path).filter(|known| **known != current)
            {
                content =
                    merge(known, &current, &edit::rewrite(known, &content).map_err(Refusal::new)?).map_err(|line| {
                        Refusal(format!("{path} was changed near line {line} since you read it; read it again"))
                    })?;
            }
            view.write(&path, &content).map_err(Refusal::new)?;
            Ok(state.edits.add(view.take_changes(), &stage.narrower_guards)?)
        })
        .await
    }

    /// Replaces the one occurrence of `old` in the file as it now is.
    pub async fn edit(&self, path: &str, old: &str, new: &str) -> Result<(), Refusal> {
        let [path, old, new] = [path, old, new].map(str::to_owned);
        self.stage_changes(move |view| {
            view.replace(&path, &old, &new).map(|()| view.take_changes()).map_err(Refusal::new)
        })
        .await
    }

    pub async fn delete(&self, path: &str) -> Result<(), Refusal> {
        let path = path.to_owned();
        self.stage_changes(move |view| view.delete(&path).map(|()| view.take_changes()).map_err(Refusal::new)).await
    }

    /// Writes what is staged, then runs a command. One that the step does not list needs the user's permission.
    pub async fn run_command(&self, command: &str) -> Result<CommandResult, Refusal> {
        let execution = self.get_model_step("run commands")?.0.clone();
        let command = command.trim().to_owned();
        let step = execution.get_step();
        let is_check = step.checks.iter().any(|check| check.value == command);
        let is_allowed = is_check
            || step.commands().any(|listed| listed.value == command && !cairn_plan::is_irreversible(listed))
            || execution.session.settings.commands.allowed.contains(&command);
        let title = format!("Step {} wants to run a command that the plan does not list. Run it?", step.id);
        if !is_allowed && !self.request_permission(Permission { title, detail: command.clone() }).await {
            let mut reason = format!("`{command}` is not in the plan, and the user has not approved it");
            if !step.checks.is_empty() {
                let checks = join_lines(step.checks.iter().map(|check| format!("  {}", check.value)));
                reason += &format!(". These need no approval, word for word:\n{checks}");
            }
            return Err(Refusal(reason));
        }
        self.with_state(move |stage, state| {
            stage.rebase(state)?;
            let kind = if is_check { CommandKind::Check } else { CommandKind::Run };
            let report = execution.apply_changes(state.edits.get_changes(), Vec::new()).and_then(|()| {
                state.edits.clear()?;
                run_command(&execution, &command, kind, None)
            });
            let mut report = report.map_err(|stop| {
                state.stop = Some(stop);
                state.is_closed = true;
                Refusal::new("the step cannot go on just now; end your turn")
            })?;
            if !is_check && !report.strays.is_empty() {
                let files = join_lines(&report.strays);
                report.result.output +=
                    &format!("\n[it changed files outside the step's scope, which fails the step:\n{files}]");
                state.strays.push((command, report.strays));
            }
            Ok(report.result)
        })
        .await
    }

    /// Asks the user to add a path to the step's scope.
    pub async fn widen(&self, path: &str, reason: &str) -> Result<(), Refusal> {
        let execution = self.get_model_step("widen its scope")?.0.clone();
        let pattern = parse_scope_pattern(path)?;
        let title = format!("Add {pattern} to the scope of step {}?", execution.get_step().id);
        if !self.request_permission(Permission { title, detail: reason.to_owned() }).await {
            return Err(Refusal(format!("the user has not added {pattern} to the step's scope; leave it alone")));
        }
        self.with_state(move |_, _| Ok(add_scope(&execution, &pattern)?)).await
    }

    /// Asks the user. With nobody to ask, the answer is no.
    pub async fn request_permission(&self, permission: Permission) -> bool {
        let Some(user) = &self.shared.caller.user else { return false };
        self.cancellation().run_until_cancelled(user.permit(permission)).await.unwrap_or(false)
    }

    /// What is staged, with each file's whole text before and after.
    pub async fn diff(&self) -> Vec<FileDiff> {
        let shared = self.shared.clone();
        blocking(move || diff::diff_changes(shared.state.lock().edits.get_changes(), true)).await
    }

    /// Sends an event, marked with this run and step.
    pub fn emit(&self, kind: EventKind) {
        match &self.shared.execution {
            Some(execution) => execution.emit(kind),
            None => self.shared.core.emit(&self.shared.caller, create_event(kind, None, None)),
        }
    }

    pub fn cancellation(&self) -> &CancellationToken {
        &self.shared.caller.cancel
    }

    pub(crate) fn new(owner: StageOwner, guard: Guard) -> Self {
        let get_context =
            |execution: &StepExecution| (execution.session.core.clone(), execution.session.get_caller().clone());
        let ((core, caller), execution, agent, backing) = match owner {
            StageOwner::Model(execution, agent) => (get_context(&execution), Some(execution), Some(agent), None),
            StageOwner::ExternalAgent(execution, backing) => {
                (get_context(&execution), Some(execution), None, Some(backing))
            }
            StageOwner::DirectEdit(core, caller) => ((core, caller), None, None, None),
        };
        let state =
            StageState { edits: StagedEdits::new(guard, backing), strays: Vec::new(), stop: None, is_closed: false };
        Self {
            shared: Arc::new(Shared { core, caller, execution, agent, state: Mutex::new(state) }),
            narrower_guards: Vec::new(),
        }
    }

    /// The same stage for a sub-plan's step, whose edits must also pass `guard`.
    pub(crate) fn narrow(&self, guard: Guard) -> Self {
        let mut stage = self.clone();
        stage.narrower_guards.push(guard);
        stage
    }

    /// How many sub-plans enclose this stage.
    pub(crate) fn get_depth(&self) -> usize {
        self.narrower_guards.len()
    }

    /// Waits for calls under way, and refuses later ones. Returns the reason, if the step was stopped meanwhile.
    pub(crate) fn close(&self) -> Option<Stop> {
        let mut state = self.shared.state.lock();
        state.is_closed = true;
        state.stop.take()
    }

    /// The staged edits, against the files as they now are.
    pub(crate) fn get_changes(&self) -> Result<ChangeSet> {
        let mut state = self.shared.state.lock();
        self.rebase(&mut state)?;
        state.edits.check_stored()?;
        Ok(state.edits.get_changes().clone())
    }

    pub(crate) fn clear(&self) -> Result<()> {
        self.shared.state.lock().edits.clear()
    }

    /// The model's commands that left strays, each with those files.
    pub(crate) fn list_strays(&self) -> Vec<(String, Vec<RelPath>)> {
        self.shared.state.lock().strays.clone()
    }

    /// The step and its model, if cairn itself is carrying it out.
    pub(crate) fn get_model_step(&self, action: &str) -> Result<(&StepExecution, &Arc<dyn StepAgent>), Refusal> {
        let step = self.shared.execution.as_ref().zip(self.shared.agent.as_ref());
        step.ok_or_else(|| Refusal(format!("only a step that cairn carries out can {action}")))
    }

    /// Stages what `operation` computes from the staged code, if the guards allow it.
    pub(crate) async fn stage_changes(
        &self,
        operation: impl FnOnce(&mut Staging) -> Result<ChangeSet, Refusal> + Send + 'static,
    ) -> Result<(), Refusal> {
        self.with_state(move |stage, state| {
            let changes = operation(&mut stage.rebase(state)?)?;
            Ok(state.edits.add(changes, &stage.narrower_guards)?)
        })
        .await
    }

    async fn with_state<T: Send + 'static>(
        &self,
        task: impl FnOnce(&Self, &mut StageState) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let stage = self.clone();
        blocking(move || {
            let mut state = stage.shared.state.lock();
            if state.is_closed {
                Err(Refusal::new("the step is over; nothing more can be done in it"))
            } else {
                task(&stage, &mut state)
            }
        })
        .await
    }

    fn rebase(&self, state: &mut StageState) -> Result<Staging> {
        if let Some(execution) = &self.shared.execution {
            state.edits.guard.bounds = execution.get_bounds();
        }
        state.edits.rebase(self.shared.core.index.snapshot()?)
    }
}
