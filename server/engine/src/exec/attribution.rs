//! Decides whose a change is, when cairn did not write it. Without evidence it is the user's.
//!
//! | seen | evidence | in the step's scope | outside it |
//! | --- | --- | --- | --- |
//! | during a traced command | the command's own system call | the step's | a stray |
//! | | none | the user's | the user's |
//! | during an untraced `run:` | no editor reported saving it | the step's | a stray |
//! | during an untraced `check:` | it is a lock file or `generated:` | the step's | the user's |
//! | since a step was handed over | the user submitted the step | the step's | a stray |
//!
//! For example, `run: sed -i s/a/b/ x.rs` runs while the user saves `y.rs` and `git merge` adds `z.rs`. The step's
//! checkpoint has `x.rs`. The other two are recorded as external, so that `scope add` can adopt them, and no revert
//! touches them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use cairn_change::{Patterns, Staging};
use cairn_journal::{Cause, Content, Delta, Edit, Version, contains_change};
use cairn_protocol::format_list;
use cairn_protocol::run::{EventKind, Stray};
use cairn_workspace::{RelPath, merge};

use super::execution::StepExecution;
use super::ignored_files::record_created_ignored_files;
use crate::core::Core;
use crate::diff;
use crate::error::{Error, Result};
use crate::observation::ObservedChanges;
use crate::run::{CommandKind, FileObservations, RunningCommand, StepTransition};

/// Changes sorted by their owner.
#[derive(Default)]
struct Attribution {
    own: Vec<Delta>,
    strays: Vec<Delta>,
    ignored: Vec<Delta>,
    external: Vec<Delta>,
}

/// Who says that a handed-over step is done.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Submitter {
    /// The user, or an agent that changed the files with its own tools: what changed in scope is the step's.
    FileEditor,
    /// An agent that staged its edits, so that other changes may be the user's.
    StagingAgent,
}

/// Records the changes of a command that has ended, together with `transitions`. Returns its strays.
pub fn record_command_changes(
    execution: &StepExecution,
    command: &RunningCommand,
    transitions: Vec<StepTransition>,
) -> Result<Vec<RelPath>> {
    let Some(observed) = collect_changes(execution, &command.observation)? else {
        return record_attribution(execution, Attribution::default(), transitions);
    };
    let core = &execution.session.core;
    let bounds = execution.get_bounds();
    // Where a plan sets no bounds at all, a check may change only what its step has changed.
    let is_unbounded_check = command.kind == CommandKind::Check && bounds.files.is_none() && bounds.include.is_empty();
    let own_files = is_unbounded_check.then(|| execution.list_changed_files());
    let is_in_scope = |path: &RelPath| {
        let is_own = own_files.as_ref().is_none_or(|own| own.contains(path) || bounds.added.matches(path));
        bounds.is_generated(path) || (is_own && bounds.allows(path).is_ok())
    };

    let mut attribution = Attribution { ignored: observed.ignored, ..Attribution::default() };
    let mut by_command = observed.by_command;
    for delta in observed.unattributed {
        let may_be_by_command = !observed.traced
            && (command.kind == CommandKind::Run || bounds.is_generated(&delta.path))
            && get_change_time(core, &delta.path) <= Some(observed.ended_by);
        if may_be_by_command {
            by_command.extend(subtract_editor_save(core, delta, observed.started)?);
        } else if !execution.sibling_files.iter().any(|files| files.matches(&delta.path)) {
            attribution.external.push(delta);
        }
    }
    (attribution.own, attribution.strays) = by_command.into_iter().partition(|delta| is_in_scope(&delta.path));

    let written: BTreeSet<RelPath> =
        attribution.own.iter().chain(&attribution.strays).map(|delta| delta.path.clone()).collect();
    let is_from_editor =
        |delta: &&Delta| core.workspace.get_last_save(&delta.path).is_some_and(|save| save.time >= observed.started);
    let contested = &list_paths(&attribution.external) & &written;
    let unexplained = &list_paths(attribution.external.iter().filter(|delta| !is_from_editor(delta))) - &written;
    let ignored = list_paths(&attribution.ignored);
    let strays = record_attribution(execution, attribution, transitions)?;
    record_created_ignored_files(execution, observed.created_ignored)?;

    let text = &command.command;
    if !ignored.is_empty() {
        execution.emit_notice(format!(
            "`{text}` removed or overwrote ignored files, which are kept for recovery: {}",
            format_list(ignored)
        ));
    }
    if !contested.is_empty() {
        execution.emit_notice(format!(
            "`{text}` wrote files that something else also changed while it ran: {}; a revert undoes only its part, and \
             `cairn recover` lists what it overwrote",
            format_list(contested)
        ));
    }
    if !unexplained.is_empty() {
        let files = format_list(unexplained);
        execution.emit_notice(format!(
            "changed while `{text}` ran but not by it, so they are yours and no revert touches them: {files}"
        ));
    }
    for path in &written {
        if let Err(error) = core.files.refresh_buffers(path) {
            execution.emit_notice(format!(
                "`{text}` changed {path} on disk, and saving its buffer would undo that: {error}"
            ));
        }
    }
    Ok(strays)
}

/// Records what changed since the step was handed over. Returns `false`, recording nothing, if the submitter's work
/// should be among it and nothing in the step's scope has changed.
pub fn record_submission(execution: &StepExecution, submitter: Submitter) -> Result<bool> {
    let session = &execution.session;
    let observed =
        execution.get_record().get_handover().map(|name| collect_changes(execution, name)).transpose()?.flatten();
    let mut deltas =
        observed.map(|observed| subtract_recorded_changes(&session.core, observed)).transpose()?.unwrap_or_default();
    // Editing the plan is never part of a step.
    let plan_file = session.get_state().path;
    deltas.retain(|delta| Some(session.core.workspace.absolute(&delta.path)) != plan_file);

    let bounds = execution.get_bounds();
    let (in_scope, strays): (Vec<_>, Vec<_>) =
        deltas.into_iter().partition(|delta| bounds.is_generated(&delta.path) || bounds.allows(&delta.path).is_ok());
    let attribution = match submitter {
        Submitter::StagingAgent => Attribution { external: in_scope, strays, ..Attribution::default() },
        Submitter::FileEditor if in_scope.is_empty() && !has_done_work(execution) => return Ok(false),
        Submitter::FileEditor => Attribution { own: in_scope, strays, ..Attribution::default() },
    };
    let external = list_paths(&attribution.external);
    let transitions = if submitter == Submitter::FileEditor { vec![StepTransition::Submit] } else { Vec::new() };
    let checkpoint_count = session.get_history().all().len();
    record_attribution(execution, attribution, transitions)?;
    let submitted_strays = session.get_history().all()[checkpoint_count..]
        .iter()
        .filter(|checkpoint| checkpoint.is_strays())
        .map(|checkpoint| checkpoint.number)
        .collect();
    session.record_observations(FileObservations { submitted_strays, ..FileObservations::default() })?;
    if !external.is_empty() {
        execution.emit_notice(format!(
            "changed outside the staged edits, so no revert touches them: {}",
            format_list(external)
        ));
    }
    Ok(true)
}

/// Widens the step's scope. What changed at that path during its commands becomes its own work.
pub fn add_scope(execution: &StepExecution, pattern: &str) -> Result<()> {
    let session = &execution.session;
    let staging = Staging::new(&session.core.index.snapshot()?);
    if let Some(error) = Patterns::find_syntax_error(pattern, &staging) {
        let message = format!("`{pattern}` is neither a valid pattern ({error}) nor an existing path");
        return Err(Error::new(message, "correct it"));
    }
    let patterns = Patterns::new([pattern]).resolve(&staging);
    let started = execution.get_record().get_live_attempt().map(|attempt| attempt.started);
    let history = session.get_history();
    let candidates = history.applied_by(execution.key).filter(|checkpoint| match checkpoint.cause {
        Cause::Strays(_) => true,
        Cause::External(_) => started.is_some_and(|started| checkpoint.time >= started),
        _ => false,
    });
    let mut adopted = diff::combine_deltas(candidates);
    adopted.retain(|delta| patterns.matches(&delta.path));
    drop(history);
    let transitions = execution.address(vec![StepTransition::AddScope(pattern.to_owned())]);
    if adopted.is_empty() {
        session.record(transitions)?;
    } else {
        session.record_changes(Cause::Step(execution.key), adopted, transitions)?;
    }
    execution.emit(EventKind::ScopeAdded { path: pattern.to_owned() });
    Ok(())
}

/// A path or pattern as it is stored in a scope.
pub fn parse_scope_pattern(path: &str) -> Result<String> {
    let path = RelPath::new(path)?;
    if path.is_empty() || path.split('/').any(|component| component.eq_ignore_ascii_case(".git")) {
        let hint = "name a file or directory outside .git, or `**`";
        return Err(Error::new(format!("`{path}` cannot be added to a scope"), hint));
    }
    Ok(path.to_string())
}

/// Returns `true` if the step has changed a file, or is not meant to.
pub fn has_done_work(execution: &StepExecution) -> bool {
    execution.get_step().is_read_only() || !execution.list_changed_files().is_empty()
}

fn collect_changes(execution: &StepExecution, observation: &str) -> Result<Option<ObservedChanges>> {
    let observed = execution.session.core.observer.collect(observation, &execution.session.settings)?;
    if observed.is_none() {
        execution.emit_notice("the snapshot taken for this step is missing, so what changed since cannot be reverted");
    }
    Ok(observed)
}

fn record_attribution(
    execution: &StepExecution,
    attribution: Attribution,
    transitions: Vec<StepTransition>,
) -> Result<Vec<RelPath>> {
    let Attribution { own, strays, ignored, external } = attribution;
    let session = &execution.session;
    let key = execution.key;
    let unrestorable = list_paths(own.iter().chain(&strays).filter(|delta| !delta.is_restorable()));
    let stray_paths = list_paths(&strays);
    let stray_files: Vec<Stray> =
        strays.iter().map(|delta| Stray { path: delta.path.to_string(), action: diff::get_action(delta) }).collect();
    for (cause, deltas) in
        [(Cause::External(key), external), (Cause::Ignored(key), ignored), (Cause::Strays(key), strays)]
    {
        if !deltas.is_empty() {
            session.record_changes(cause, deltas, Vec::new())?;
        }
    }
    if own.is_empty() {
        session.record(execution.address(transitions))?;
    } else {
        session.emit_changes(&*session.record_changes(Cause::Step(key), own, execution.address(transitions))?);
    }
    if !stray_files.is_empty() {
        execution.emit(EventKind::Strays { files: stray_files });
    }
    if !unrestorable.is_empty() {
        execution
            .emit_notice(format!("not in the checkpoint, so a revert cannot restore: {}", format_list(unrestorable)));
    }
    Ok(stray_paths.into_iter().collect())
}

/// Moves each delta's starting point past what cairn has itself recorded for that file since the snapshot.
fn subtract_recorded_changes(core: &Core, observed: ObservedChanges) -> Result<Vec<Delta>> {
    let mut checkpoints: Vec<_> =
        core.list_runs().iter().flat_map(|run| core.journal.history(run.id).all().to_vec()).collect();
    checkpoints.retain(|checkpoint| {
        checkpoint.time >= observed.started.try_into().unwrap_or_default()
            && !matches!(checkpoint.cause, Cause::External(_))
    });
    checkpoints.sort_by_key(|checkpoint| checkpoint.time);
    let mut recorded: BTreeMap<&RelPath, Vec<&Delta>> = BTreeMap::new();
    for delta in checkpoints.iter().flat_map(|checkpoint| &checkpoint.files) {
        recorded.entry(&delta.path).or_default().push(delta);
    }

    let get_hash = |version: Option<Version>| version.map(|version| version.hash);
    let mut remaining = Vec::new();
    for mut delta in observed.unattributed {
        let path = delta.path.clone();
        let read_text =
            |version: Option<Version>| Some(core.journal.content(&path, &version?).ok()?.text()?.to_owned());
        for known in recorded.get(&path).into_iter().flatten() {
            let known_texts = read_text(known.before).zip(read_text(known.after));
            let reached_disk = |(before, after): &(String, String)| {
                read_text(delta.after).is_none_or(|current| contains_change(&current, before, after))
            };
            if known.in_editor && !known_texts.as_ref().is_some_and(reached_disk) {
                continue;
            }
            let merged = known_texts
                .zip(read_text(delta.before))
                .and_then(|((before, after), base)| merge(&before, &base, &after).ok());
            delta.before = match merged.filter(|_| get_hash(known.before) != get_hash(delta.before)) {
                Some(text) => store_text(core, &delta, text.as_bytes())?,
                None => known.after,
            };
        }
        if get_hash(delta.before) != get_hash(delta.after) || !recorded.contains_key(&path) {
            remaining.push(delta);
        }
    }
    Ok(remaining)
}

/// The part of a change that came after a connected editor last saved the file.
fn subtract_editor_save(core: &Core, delta: Delta, since: SystemTime) -> Result<Option<Delta>> {
    let Some(save) = core.workspace.get_last_save(&delta.path).filter(|save| save.time >= since) else {
        return Ok(Some(delta));
    };
    let before = store_text(core, &delta, save.content.as_bytes())?;
    let is_last_write = before.map(|version| version.hash) == delta.after.map(|version| version.hash);
    Ok((!is_last_write).then_some(Delta { before, ..delta }))
}

/// Stores `bytes` as a version of the file that `delta` changes.
fn store_text(core: &Core, delta: &Delta, bytes: &[u8]) -> Result<Option<Version>> {
    let mut content = Content::file(bytes);
    content.kind = delta.before.or(delta.after).map_or(content.kind, |version| version.kind);
    let edit = Edit { path: delta.path.clone(), before: Some(content), after: None, moved_from: None, prune: 0 };
    Ok(core.journal.keep(&edit)?.before)
}

/// When a file was written or, going by its directory, removed.
fn get_change_time(core: &Core, path: &RelPath) -> Option<SystemTime> {
    core.workspace.absolute(path).ancestors().find_map(|ancestor| ancestor.symlink_metadata().ok())?.modified().ok()
}

fn list_paths<'a>(deltas: impl IntoIterator<Item = &'a Delta>) -> BTreeSet<RelPath> {
    deltas.into_iter().map(|delta| delta.path.clone()).collect()
}
