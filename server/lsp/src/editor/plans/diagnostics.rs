//! Keeps the diagnostics of one editor's open plans current.

use std::collections::HashMap;
use std::sync::Arc;

use cairn_engine::presentation::describe_pause;
use cairn_engine::{RunStatus, StepState};
use cairn_plan::Step;
use cairn_workspace::Positions;
use parking_lot::Mutex;
use tower_lsp::lsp_types::notification::PublishDiagnostics;
use tower_lsp::lsp_types::{Diagnostic, DiagnosticSeverity, NumberOrString, PublishDiagnosticsParams, Range, Url};

use super::OpenPlan;
use crate::Context;
use crate::editor::convert;

type Found = Arc<[cairn_plan::Diagnostic]>;

/// What was last published for each open plan.
#[derive(Default)]
pub struct Findings(Mutex<HashMap<Url, Published>>);

struct Published {
    version: i32,
    found: Found,
    diagnostics: Vec<Diagnostic>,
}

impl Findings {
    /// Checks every open plan and publishes what has changed. `waiting_for_save` says which saves a run waits for.
    /// It blocks.
    pub fn publish(&self, context: &Context, waiting_for_save: Option<String>) {
        let send = |uri: &Url, diagnostics, version| {
            context.client.notify_lsp::<PublishDiagnostics>(PublishDiagnosticsParams::new(
                uri.clone(),
                diagnostics,
                version,
            ));
        };
        let permission =
            context.client.prompts.permission_wanted().map(|title| format!("waiting for your answer: {title}"));
        let awaited = permission.or(waiting_for_save);
        let plans = context.client.documents.uris().into_iter().filter_map(|uri| OpenPlan::of(context, &uri));
        let describe = |open: OpenPlan| {
            let (found, positions) = (check(context, &open), open.positions());
            let mut diagnostics: Vec<_> = found.iter().map(|finding| to_diagnostic(&positions, finding)).collect();
            if !context.client.has_plugin() {
                let state = |step| state_of_step(&open, &positions, step, awaited.as_deref());
                diagnostics.extend(open.plan.steps().filter_map(state));
                diagnostics.extend(open.plan.steps().filter_map(|step| describe_strays(&open, &positions, step)));
            }
            (open.document.uri.clone(), Published { version: open.document.version, found, diagnostics })
        };
        let current: HashMap<_, _> = plans.map(describe).collect();

        let mut published = self.0.lock();
        published.keys().filter(|uri| !current.contains_key(uri)).for_each(|uri| send(uri, Vec::new(), None));
        for (uri, now) in &current {
            if published.get(uri).is_none_or(|last| last.version != now.version || last.diagnostics != now.diagnostics)
            {
                send(uri, now.diagnostics.clone(), Some(now.version));
            }
        }
        *published = current;
    }

    /// Editors ask for code actions whenever the cursor moves, which is too often to check the plan again.
    pub(super) fn known_or_checked(&self, context: &Context, open: &OpenPlan) -> Found {
        let current = |last: &Published| (last.version == open.document.version).then(|| last.found.clone());
        let known = self.0.lock().get(&open.document.uri).and_then(current);
        known.unwrap_or_else(|| check(context, open))
    }
}

fn check(context: &Context, open: &OpenPlan) -> Found {
    // In mid-step, and after the last one, the code is not what the plan was written for.
    let is_comparable = open.status() != Some(RunStatus::Running) && !open.is_finished();
    match is_comparable.then(|| context.daemon.service.index.snapshot()) {
        Some(Ok(snapshot)) => {
            context.create_session().check_parsed_plan(&open.document.file, &open.plan, &snapshot).diagnostics.into()
        }
        _ => open.plan.problems.as_slice().into(),
    }
}

pub(super) fn to_diagnostic(positions: &Positions, finding: &cairn_plan::Diagnostic) -> Diagnostic {
    let severity = if finding.is_error() { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING };
    diagnostic(
        convert::range(positions, finding.span.clone()),
        severity,
        finding.code.as_str(),
        finding.message.clone(),
    )
}

/// Editors without a plugin have no other way to show how a step stands. `awaited` is what the run needs of the user.
fn state_of_step(open: &OpenPlan, positions: &Positions, step: &Step, awaited: Option<&str>) -> Option<Diagnostic> {
    let view = open.progress_of(step)?;
    let run = open.run.as_ref()?;
    let pause = run.pause.as_ref().filter(|_| run.waiting_at.as_ref() == Some(&step.id));
    let detail = view.message.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
    let (severity, message) = match (pause, view.state) {
        (Some(pause), _) => (DiagnosticSeverity::WARNING, describe_pause(pause, Some(&step.id))),
        (_, StepState::Pending) => return None,
        (_, StepState::Running) if let Some(awaited) = awaited => (DiagnosticSeverity::WARNING, awaited.to_owned()),
        (_, StepState::Failed) => (DiagnosticSeverity::ERROR, format!("failed{detail}")),
        (_, StepState::Unsaved) => (DiagnosticSeverity::WARNING, "done, but not saved yet".to_owned()),
        (_, StepState::Discarded) => (DiagnosticSeverity::WARNING, "its edits were discarded".to_owned()),
        (_, state) => (DiagnosticSeverity::INFORMATION, format!("{state}{detail}")),
    };
    Some(diagnostic(open.heading(positions, Some(step)), severity, "step", message))
}

fn describe_strays(open: &OpenPlan, positions: &Positions, step: &Step) -> Option<Diagnostic> {
    let strays = &open.progress_of(step).filter(|view| !view.strays.is_empty())?.strays;
    let message = format!("strays, changed outside the step's scope: {}", strays.join(", "));
    Some(diagnostic(open.heading(positions, Some(step)), DiagnosticSeverity::WARNING, "stray", message))
}

fn diagnostic(range: Range, severity: DiagnosticSeverity, code: &str, message: String) -> Diagnostic {
    let code = Some(NumberOrString::String(code.to_owned()));
    Diagnostic::new(range, Some(severity), code, Some("cairn".to_owned()), message, None, None)
}
