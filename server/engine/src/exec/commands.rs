//! Runs one command of a step, on saved files and under observation.

use std::time::{Duration, Instant};

use cairn_journal::{Files, Replay};
use cairn_protocol::format_list;
use cairn_protocol::run::EventKind;
use cairn_workspace::RelPath;

use super::attribution::record_command_changes;
use super::execution::{StepExecution, Stop};
use crate::command::{self, CommandResult, Shell};
use crate::diff::combine_deltas;
use crate::error::{Error, Result};
use crate::observation::Observation;
use crate::repository::GitData;
use crate::revert::restoring::list_strays;
use crate::run::{CommandKind, RunningCommand, StepTransition};
use crate::session::Session;

/// What a command did.
pub struct CommandReport {
    pub result: CommandResult,
    pub strays: Vec<RelPath>,
}

/// `on_success` is recorded with the command's changes if it exits with status 0.
pub fn run_command(
    execution: &StepExecution,
    text: &str,
    kind: CommandKind,
    on_success: Option<StepTransition>,
) -> Result<CommandReport, Stop> {
    let session = &execution.session;
    let cancel = &session.get_caller().cancel;
    execution.wait_for_edits_on_disk()?;
    let _exclusive =
        (!command::is_traced(session.settings.commands.sandbox)).then(|| session.core.untraced_command.write());
    if cancel.is_cancelled() {
        return Err(Stop::Cancelled);
    }
    let command = RunningCommand { command: text.to_owned(), kind, observation: ulid::Ulid::generate().to_string() };
    let observation = session.core.observer.begin(&command.observation, &session.settings).map_err(Error::from)?;
    session.record_durably(execution.address(vec![StepTransition::StartCommand(command.clone())]))?;
    execution.emit(EventKind::CommandStarted { command: text.to_owned(), check: kind == CommandKind::Check });

    let root = session.core.workspace.root();
    let git_data = GitData::read(root);
    let started = Instant::now();
    let result = execute(execution, text, &observation);
    let millis = started.elapsed().as_millis() as u64;
    let CommandResult { ok, exit_code, outcome, .. } = result.clone();
    execution.emit(EventKind::CommandFinished { command: text.to_owned(), ok, exit_code, outcome, millis });

    let interrupted = cancel.is_cancelled() && !ok;
    let transitions = [StepTransition::EndCommand { interrupted }].into_iter().chain(on_success.filter(|_| ok));
    let git_change = git_data.changed_by(text, root);
    let strays = record_command_changes(execution, &command, transitions.collect())?;
    match git_change {
        Some(change) if change.is_stray && ok && kind == CommandKind::Run => {
            return Err(Stop::Failed(format!("{}; look at that, and `cairn resume` goes on", change.message)));
        }
        Some(change) => execution.emit_notice(change.message),
        None => {}
    }
    if interrupted { Err(Stop::Cancelled) } else { Ok(CommandReport { result, strays }) }
}

/// The files outside the step's scope that still have a change which this attempt's commands made.
fn list_remaining_strays(execution: &StepExecution) -> Result<Vec<RelPath>> {
    let session = &execution.session;
    let started = execution.get_record().get_live_attempt().map(|attempt| attempt.started);
    let history = session.get_history();
    let checkpoints = history.applied_by(execution.key);
    let recent = checkpoints.filter(|checkpoint| checkpoint.is_strays() && Some(checkpoint.time) >= started);
    let unadopted = list_strays(&session.get_run(), &history, execution.key);
    let mut replay = Replay::new(&session.core.journal, session.core.files.disk());
    let mut strays = Vec::new();
    for delta in combine_deltas(recent).into_iter().filter(|delta| unadopted.contains(&delta.path)) {
        if !delta.is_restorable() || !replay.lacks(&delta)? {
            strays.push(delta.path);
        }
    }
    Ok(strays)
}

/// Fails the step, naming `command`, if any of its remaining strays satisfies `predicate`.
pub fn refuse_strays(
    execution: &StepExecution,
    command: &str,
    predicate: impl Fn(&RelPath) -> bool,
) -> Result<(), Stop> {
    let mut strays = list_remaining_strays(execution)?;
    strays.retain(predicate);
    if strays.is_empty() {
        return Ok(());
    }
    let id = &execution.get_step().id;
    Err(Stop::Failed(format!(
        "files outside the step's scope changed while `{command}` ran: {}; `cairn scope add {id} PATH` makes them the \
         step's, and `cairn revert {id} --strays` takes them back",
        format_list(strays)
    )))
}

/// Records the changes of commands whose daemon ended, or whose changes could not be stored at the time.
pub fn record_abandoned_commands(session: &Session) -> Result<()> {
    let run = session.get_run();
    for slot in &run.get_revision().slots {
        if let Some(running) = &run.get_step(slot.key).command {
            command::end_marked(&running.observation);
            let transitions = vec![StepTransition::EndCommand { interrupted: true }];
            record_command_changes(&StepExecution::new(session, slot.key), running, transitions)?;
        }
    }
    Ok(())
}

fn execute(execution: &StepExecution, text: &str, observation: &Observation) -> CommandResult {
    let session = &execution.session;
    let settings = &session.settings.commands;
    let step = execution.get_step();
    let mut listed = execution.revision.plan.phases_of(step).chain([step]).flat_map(|node| node.commands());
    let is_approved = listed.any(|command| command.value == text);
    let shell = Shell {
        root: session.core.workspace.root(),
        env: &session.get_caller().env,
        time_limit: Duration::from_secs(settings.timeout_seconds),
        writable: settings.sandbox.then(|| settings.writable.clone()),
        limits: &session.get_caller().limits,
        withhold_secrets: !is_approved,
    };
    let emit_output = |text| execution.emit(EventKind::CommandOutput { text });
    let result = session.core.runtime.block_on(shell.run(text, observation, &session.get_caller().cancel, emit_output));
    result.unwrap_or_else(|error| {
        let outcome = format!("could not be started: {error}");
        CommandResult { ok: false, exit_code: None, outcome, output: String::new() }
    })
}
