//! Plans as text for people.

use anstyle::Style;
use cairn_engine::StepState;
use cairn_plan::{Diagnostic, RevisionStatus, Risk, StepKind, StepRevision};
use cairn_protocol::plan::{CheckedPlan, Goal, GoalTree, PlanFile, PlanList};

use crate::commands::daemon::state::count;
use crate::output::{Output, style};

/// One finding a line, as compilers print them, with its fixes below.
pub fn diagnostics(out: &mut Output, plan_path: &str, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        let (label, colour) = if diagnostic.is_error() { ("error", style::BAD) } else { ("warning", style::WARNING) };
        out.place(plan_path, diagnostic.line).text(": ");
        out.styled(colour.bold(), format_args!("{label}[{}]", diagnostic.code.as_str()));
        out.text(": ").line(&diagnostic.message);
        if let Some(fix) = diagnostic.fixes.first().filter(|_| !diagnostic.message.contains("did you mean")) {
            out.styled(style::DIM, format_args!("  fix: {}", fix.title)).end();
        }
    }
}

pub fn checked(out: &mut Output, plan: CheckedPlan) {
    diagnostics(out, &plan.file.path, &plan.diagnostics);
    let errors = plan.diagnostics.iter().filter(|it| it.is_error()).count();
    out.path(&plan.file.path).text(format_args!(": {}", count(plan.steps, "step")));
    if plan.steps_done > 0 {
        out.text(format_args!(" ({} behind it)", plan.steps_done));
    }
    match plan.diagnostics.len() {
        0 => out.text(", ").styled(style::GOOD, "no problems").end(),
        all => out.line(format_args!(", {}, {}", count(errors, "error"), count(all - errors, "warning"))),
    };
}

pub fn outline(out: &mut Output, plan: CheckedPlan) {
    out.text("Wrote an outline from the index, without a model: ").path(&plan.file.path).end();
    diagnostics(out, &plan.file.path, &plan.diagnostics);
    let name = &plan.file.name;
    out.line(format_args!("Write its steps, then `cairn plan check {name}` and `cairn run {name}`."));
}

pub fn text(out: &mut Output, plan: GoalTree) {
    out.text(plan.text);
}

pub fn tree(out: &mut Output, plan: GoalTree) {
    let (done, total) = plan.nodes.iter().fold((0, 0), |sum, goal| (sum.0 + goal.done, sum.1 + goal.total));
    let status = plan.status.map_or_else(|| "not run".to_owned(), |status| status.to_string());
    out.styled(style::BOLD, &plan.file.title).end();
    out.path(&plan.file.path).line(format_args!(": {done} of {} done, {status}", count(total, "step")));
    goals(out, &plan.nodes, "");
    for command in &plan.verification {
        out.text("Verification: ").line(command);
    }
    diagnostics(out, &plan.file.path, &plan.problems);
}

fn goals(out: &mut Output, siblings: &[Goal], margin: &str) {
    for (position, goal) in siblings.iter().enumerate() {
        let (branch, stem) = if position + 1 == siblings.len() { ("└─", "   ") } else { ("├─", "│  ") };
        let (mark, colour) = mark(goal.state);
        out.styled(style::DIM, format_args!("{margin}{branch} ")).styled(colour, mark);
        let emphasis = if goal.kind == StepKind::Phase { style::BOLD } else { style::PLAIN };
        out.text(" ").styled(emphasis, format_args!("{} {}", goal.id, goal.title));
        out.styled(style::DIM, format_args!("  ({})", notes(goal).join(", ")));
        if let Some(gate) = &goal.gate {
            out.styled(style::WARNING, format_args!("  gate: {gate}"));
        }
        out.end();
        for action in &goal.actions {
            out.styled(style::DIM, format_args!("{margin}{stem}  {}", action.replace('\n', "; "))).end();
        }
        goals(out, &goal.children, &format!("{margin}{stem}"));
    }
}

fn notes(goal: &Goal) -> Vec<String> {
    let mut notes = vec![match goal.kind {
        StepKind::Phase => format!("{}/{}", goal.done, goal.total),
        StepKind::Fixed => "fixed".to_owned(),
        StepKind::Flexible => "flexible".to_owned(),
    }];
    notes.extend((goal.risk != Risk::Low).then(|| format!("{} risk", goal.risk.as_str())));
    notes.extend((!goal.after.is_empty()).then(|| format!("after {}", goal.after.join(" and "))));
    notes.extend((goal.state != StepState::Pending && goal.kind != StepKind::Phase).then(|| goal.state.to_string()));
    notes
}

fn mark(state: StepState) -> (&'static str, Style) {
    match state {
        StepState::Pending => ("○", style::PLAIN),
        StepState::Running => ("●", style::ACCENT),
        StepState::Paused | StepState::Unsaved => ("◐", style::WARNING),
        StepState::Done => ("✓", style::GOOD),
        StepState::Failed | StepState::Discarded => ("✗", style::BAD),
        StepState::Skipped => ("–", style::DIM),
        StepState::Reverted => ("↩", style::DIM),
    }
}

pub fn revisions(out: &mut Output, steps: &[StepRevision]) {
    for step in steps {
        let (label, colour) = match step.status {
            RevisionStatus::Same => ("same", style::DIM),
            RevisionStatus::Changed => ("changed", style::WARNING),
            RevisionStatus::Added => ("added", style::GOOD),
            RevisionStatus::Removed => ("removed", style::BAD),
        };
        out.styled(colour, format_args!("{label:8}")).text(format_args!("{} {}", step.id, step.title));
        let renumbered = step.old_id.iter().filter(|old| **old != step.id).map(|old| format!("was {old}"));
        let notes: Vec<_> = renumbered.chain(step.differences.iter().cloned()).collect();
        if !notes.is_empty() {
            out.styled(style::DIM, format_args!("  ({})", notes.join(", ")));
        }
        out.end();
    }
}

pub fn list(out: &mut Output, list: PlanList) {
    if list.plans.is_empty() {
        out.line("No plans yet. Start one with `cairn plan new TASK`.");
    }
    let width = list.plans.iter().map(|plan| plan.file.name.chars().count()).max().unwrap_or(0);
    for plan in list.plans {
        let kept = if plan.file.draft { "draft" } else { "saved" };
        let status = plan.status.map_or_else(String::new, |status| format!(", {status}"));
        out.styled(style::ACCENT, format_args!("{:width$}", plan.file.name));
        out.text(format_args!("  {kept}  {}", plan.file.title));
        out.styled(style::DIM, format_args!("  ({}/{}{status})", plan.done, plan.steps)).end();
    }
}

pub fn saved(out: &mut Output, plan: PlanFile) {
    out.text("Saved as ").path(&plan.path).end();
}

pub fn rejected(out: &mut Output, plan: PlanFile) {
    out.text("Rejected. Its text is kept in ").path(&plan.path).end();
}
