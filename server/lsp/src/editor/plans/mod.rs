//! A plan as a document in an editor.

pub(super) mod actions;
pub(super) mod assist;
pub(super) mod diagnostics;
pub(super) mod offers;

use std::collections::HashMap;

use cairn_engine::{RunStatus, RunView, StepState, StepView};
use cairn_plan::{Plan, Step};
use cairn_service::Drafts;
use cairn_workspace::Positions;
use tower_lsp::lsp_types::{Range, Url};

use super::convert;
use super::open_documents::Document;
use crate::Context;

/// An open plan, as its editor shows it, with its latest run.
pub(super) struct OpenPlan {
    document: Document,
    plan: Plan,
    is_draft: bool,
    run: Option<RunView>,
    /// The index in `run.steps` of each step id.
    in_run: HashMap<String, usize>,
}

impl OpenPlan {
    /// `None` for any other document, so that cairn keeps quiet there.
    pub fn of(context: &Context, uri: &Url) -> Option<Self> {
        let document = context.client.documents.get(uri).filter(Document::is_markdown)?;
        let is_draft = Drafts::new(&context.daemon.workspace).is_draft(&document.file);
        if !is_draft && !cairn_plan::looks_like_plan(&document.text) {
            return None;
        }
        let plan = Plan::parse(&document.text);
        let run = context.daemon.service.engine.find_run_of(&document.file, &plan);
        let in_run = run.iter().flat_map(|run| &run.steps).map(|step| step.id.clone()).zip(0..).collect();
        Some(Self { plan, document, is_draft, run, in_run })
    }

    fn status(&self) -> Option<RunStatus> {
        self.run.as_ref().map(|run| run.status)
    }

    fn progress_of(&self, step: &Step) -> Option<&StepView> {
        Some(&self.run.as_ref()?.steps[*self.in_run.get(&step.id)?])
    }

    fn state_of(&self, step: &Step) -> StepState {
        self.progress_of(step).map_or(StepState::Pending, |view| view.state)
    }

    fn is_finished(&self) -> bool {
        let is_over = |step| matches!(self.state_of(step), StepState::Done | StepState::Unsaved | StepState::Skipped);
        self.status() == Some(RunStatus::Done) && self.plan.steps().all(is_over)
    }

    fn positions(&self) -> Positions<'_> {
        Positions::new(&self.document.text)
    }

    /// The heading of a step, or else the plan's first line.
    fn heading(&self, positions: &Positions, node: Option<&Step>) -> Range {
        let first_line = || 0..self.document.text.lines().next().map_or(0, str::len);
        convert::range(positions, node.map_or_else(first_line, |node| node.heading.span.clone()))
    }
}
