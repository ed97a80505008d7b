//! Logs, diffs and reverts as text for people.

use anstyle::Style;
use cairn_engine::presentation::{
    RECOVERY_HINT, Restoration, capitalize, describe_pause, describe_restored, list_restore_warnings,
};
use cairn_engine::step_name;
use cairn_protocol::run::{
    AddScope, Collected, Diffs, EventSeverity, FileDiff, Outcome, Restored, RunView, Runs, StepState,
};
use indicatif::HumanBytes;

use crate::commands::daemon::state::count;
use crate::output::{Output, style};

/// What happened to a file, in one line.
pub fn file_line(out: &mut Output, file: &FileDiff) {
    out.text(format_args!("  {} ", file.action));
    if let Some(old) = &file.old_path {
        out.text(format_args!("{old} -> "));
    }
    out.path(&file.path);
    match &file.note {
        Some(note) => out.styled(style::DIM, format_args!(" ({note})")),
        None => out.styled(style::DIM, format_args!(" (+{} -{})", file.added, file.removed)),
    };
    out.end();
}

pub fn log(out: &mut Output, Runs { runs }: Runs) {
    if runs.is_empty() {
        out.line("No plan has been run in this workspace.");
    }
    for (position, run) in runs.iter().enumerate() {
        if position > 0 {
            out.end();
        }
        one_run(out, run);
    }
}

fn one_run(out: &mut Output, run: &RunView) {
    out.styled(style::BOLD, format_args!("Run {}: {}", run.run, run.title)).line(format_args!(" ({})", run.status));
    let started = format!("started {} UTC", run.started.get(..16).unwrap_or_default().replace('T', " "));
    let approval = run.approved_by.as_ref().map(|origin| format!("approved from {origin}"));
    let acceptance = (run.accepted_errors > 0).then(|| format!("{} accepted", count(run.accepted_errors, "new error")));
    let facts = [run.path.clone(), Some(started), approval, acceptance];
    out.styled(style::DIM, facts.into_iter().flatten().collect::<Vec<_>>().join(", ")).end();
    for step in &run.steps {
        let colour = match step.state {
            StepState::Done => style::GOOD,
            StepState::Failed | StepState::Discarded => style::BAD,
            StepState::Pending | StepState::Reverted => style::DIM,
            _ => style::WARNING,
        };
        let number = if step.id.contains(|letter: char| letter.is_ascii_digit()) {
            format!("{} ", step.id)
        } else {
            String::new()
        };
        out.text("  ").styled(colour, format_args!("{:<9}", step.state)).line(format_args!(" {number}{}", step.title));
        let strays = step.strays.iter().map(|path| format!("{path} (stray)"));
        let message = step.message.iter().flat_map(|message| message.lines()).map(str::to_owned);
        for line in step.files.iter().cloned().chain(strays).chain(message) {
            out.styled(style::DIM, format_args!("{:14}{line}", "")).end();
        }
    }
    if let Some(pause) = &run.pause {
        out.styled(style::WARNING, "Paused: ").line(describe_pause(pause, run.waiting_at.as_deref()));
    }
}

/// With git's headers, so that `git apply` reads it.
pub fn diffs(out: &mut Output, Diffs { steps }: Diffs) {
    if steps.iter().all(|step| step.files.is_empty()) {
        out.line("No changes.");
    }
    for step in steps.iter().filter(|step| !step.files.is_empty()) {
        let note = if step.preview { " (not run yet)" } else { "" };
        out.styled(style::BOLD, format_args!("# {}: {}{note}", step_name(&step.step), step.title)).end();
        for file in &step.files {
            out.diff(&file.patch());
        }
    }
}

pub fn get_style(severity: EventSeverity) -> Style {
    match severity {
        EventSeverity::Output | EventSeverity::Debug | EventSeverity::Info => style::DIM,
        EventSeverity::Success => style::GOOD,
        EventSeverity::Warning => style::WARNING,
        EventSeverity::Error => style::BAD,
    }
}

/// `cairn` is the command line that starts this program.
pub fn print_restored(out: &mut Output, restored: &Restored, restoration: Restoration, cairn: &str) {
    out.styled(style::BOLD, capitalize(&describe_restored(restored, restoration))).end();
    restored.files.iter().for_each(|file| file_line(out, file));
    if restored.has_replaced_files() {
        out.line(format_args!("{}.", RECOVERY_HINT.replacen("cairn", cairn, 1)));
    }
    if restoration == Restoration::Revert {
        out.line(format_args!("`{cairn} redo` undoes this."));
    }
    if !restored.strays_kept.is_empty() {
        out.line(format_args!("`{cairn} revert --strays` also reverts the strays."));
    }
    // The last line states what is incomplete.
    for warning in list_restore_warnings(restored).iter().rev() {
        out.styled(get_style(warning.severity), capitalize(&warning.text)).end();
    }
}

pub fn cancelled(out: &mut Output, outcome: &Outcome, cairn: &str) {
    out.line(format_args!(
        "The run is {}. `{cairn} resume` goes on with it, and `{cairn} revert --all` takes it back.",
        outcome.status
    ));
}

pub fn scope_added(out: &mut Output, AddScope { step, path }: &AddScope, cairn: &str) {
    out.line(format_args!("Added {path} to the scope of {}. `{cairn} resume` goes on.", step_name(step)));
}

pub fn collected(out: &mut Output, collected: Collected) {
    let mut dropped = count(collected.runs_dropped.len(), "run");
    if collected.backups_dropped > 0 {
        dropped = format!("{dropped} and {},", count(collected.backups_dropped, "backup"));
    }
    out.line(format_args!("Dropped {dropped} and freed {}.", HumanBytes(collected.bytes_freed)));
    out.line(format_args!(
        "The store holds {} in {}.",
        count(collected.runs_kept, "run"),
        HumanBytes(collected.bytes_kept)
    ));
    for workspace in &collected.missing_workspaces {
        let root = workspace.root.as_deref().unwrap_or("(path unknown)");
        out.text(format_args!("Missing workspace {root}: freed {}", HumanBytes(workspace.bytes_freed)));
        if workspace.bytes_kept > 0 {
            out.text(format_args!(
                "; kept {} of runs and drafts, until unused for 30 days",
                HumanBytes(workspace.bytes_kept)
            ));
        }
        out.line(".");
    }
}
