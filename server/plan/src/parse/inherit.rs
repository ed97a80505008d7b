//! Settles what a plan leaves unsaid: each node's kind, risk and gates, and what phases pass to their steps.

use std::collections::BTreeSet;

use super::step::Stated;
use crate::{Code, Diagnostic, Fix, Gate, Plan, Risk, Step, StepKind, risk};

pub(crate) fn settle(plan: &mut Plan, stated: &[Stated]) {
    let line_end = plan.line_end();
    let faults: BTreeSet<_> =
        plan.problems.iter().filter(|problem| problem.is_error()).map(|problem| problem.span.start).collect();
    for position in 0..plan.nodes.len() {
        let (earlier, rest) = plan.nodes.split_at_mut(position);
        let (node, stated) = (&mut rest[0], &stated[position]);
        let parent = node.parent.map(|parent| &earlier[parent]);
        if let Some(parent) = parent {
            node.after.extend(parent.after.iter().cloned());
            node.gates.clone_from(&parent.gates);
            if node.files.is_none() {
                node.files.clone_from(&parent.files);
            }
            if node.symbols.is_empty() {
                node.symbols.clone_from(&parent.symbols);
            }
            if parent.children.last() == Some(&position) {
                node.checks.extend(parent.checks.iter().cloned());
                node.manual = match (node.manual.take(), &parent.manual) {
                    (Some(own), Some(phase)) => Some(own.with(format!("{}\n{}", own.value, phase.value))),
                    (own, phase) => own.or_else(|| phase.clone()),
                };
            }
            if parent.children.first() == Some(&position) {
                node.creates.extend(parent.creates.iter().cloned());
            }
            node.changes.extend(parent.changes.iter().cloned());
        }
        node.skip_on_failure = stated.skip_on_failure.unwrap_or(parent.is_some_and(|parent| parent.skip_on_failure));
        node.kind = kind(node, stated);
        set_risk(node, stated, parent);
        // A line that could not be read may be just what the node lacks.
        if faults.range(node.span.clone()).next().is_none() {
            plan.problems.extend(problem(node, line_end));
        }
    }
}

fn kind(node: &Step, stated: &Stated) -> StepKind {
    let is_only_checks = node.prose.is_empty() && !node.checks.is_empty() && node.files.is_none();
    let is_by_hand = node.manual.is_some() && node.files.is_none();
    let is_only_a_pause = node.prose.is_empty() && stated.confirm == Some(true) && node.files.is_none();
    match stated.kind {
        _ if !node.children.is_empty() => StepKind::Phase,
        Some(kind) => kind,
        None if !node.operations.is_empty() || is_only_checks || is_by_hand || is_only_a_pause => StepKind::Fixed,
        None => StepKind::Flexible,
    }
}

fn set_risk(node: &mut Step, stated: &Stated, parent: Option<&Step>) {
    let harm = risk::irreversible(node);
    node.risk = match harm {
        Some(_) => Risk::High,
        None => stated.risk.or(parent.map(|parent| parent.risk)).unwrap_or_default(),
    };
    let reason = harm
        .or_else(|| (stated.risk == Some(Risk::High)).then(|| "high risk".to_owned()))
        .or_else(|| (stated.confirm == Some(true)).then(|| "asks for confirmation".to_owned()));
    node.gates.extend(reason.map(|reason| Gate { id: node.id.clone(), reason }));
}

fn problem(node: &Step, line_end: &str) -> Option<Diagnostic> {
    let id = &node.id;
    let does_nothing = node.operations.is_empty() && node.checks.is_empty() && node.manual.is_none();
    match node.kind {
        StepKind::Phase => {
            let message = format!("{id} has steps under it, so it cannot hold operations; move this into a step");
            Some(Diagnostic::error(Code::Syntax, node.operations.first()?.subject(), message))
        }
        StepKind::Fixed if does_nothing && node.gates.is_empty() => {
            let message = format!("step {id} is fixed but has no operation; add one, or make it `type: flexible`");
            Some(Diagnostic::error(Code::Syntax, &node.heading, message))
        }
        StepKind::Flexible if node.files.is_none() => {
            let message = format!(
                "step {id} has no operation, so it is flexible and needs `files:`, the paths it may change (or `none`)"
            );
            let mut error = Diagnostic::error(Code::Syntax, &node.heading, message);
            let end = node.heading.span.end;
            error.fixes.push(Fix::replace("Make it a read-only step", end..end, format!("{line_end}- files: none")));
            Some(error)
        }
        _ => None,
    }
}
