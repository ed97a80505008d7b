//! One request, from triage to its answer, plan or edit.

use std::path::{Path, PathBuf};

use cairn_agent::{DirectEdit, Draft, Job, Route};
use cairn_engine::Stage;
use cairn_engine::presentation::create_event;
use cairn_plan::{Diagnostic, Plan, RevisionStatus};
use cairn_protocol::agent::{Answered, Converse, Drafted, Edited, Mode, Product, ReviewEdit};
use cairn_protocol::plan::CheckedPlan;
use cairn_protocol::run::EventKind;
use cairn_protocol::{Error, Result};

use crate::Session;

pub(super) struct Turn<'a> {
    pub session: &'a Session,
    pub request: &'a Converse,
    pub job: Job,
}

impl Turn<'_> {
    pub(super) async fn handle_request(&self) -> Result<Product> {
        let Converse { text, mode, plan, .. } = self.request.clone();
        if let Some(plan) = plan {
            return self.revise_plan(&plan).await.map(Product::Plan);
        }
        let triage = self.session.run_query(move |_, snapshot| Ok(cairn_agent::triage(&text, mode, snapshot))).await?;
        if !matches!(mode, Mode::Ask | Mode::Plan) {
            self.report_route(triage.route, triage.reason);
        }
        match triage.route {
            Route::Answer => {
                let answer = self.job.answer_question(&self.request.text).await?;
                Ok(Product::Answer(Answered { text: answer.text, places: answer.citations }))
            }
            Route::Plan => self.store_draft(self.job.draft_plan(&self.request.text).await?).await.map(Product::Plan),
            Route::Edit { bounded } => self.edit_directly(bounded).await,
        }
    }

    fn emit_event(&self, kind: EventKind) {
        self.session.client.send_event(&create_event(kind, None, None));
    }

    fn report_route(&self, route: Route, reason: String) {
        let route = match route {
            Route::Answer => "answer",
            Route::Edit { .. } => "edit",
            Route::Plan => "plan",
        };
        self.emit_event(EventKind::Triaged { route: route.to_owned(), reason });
    }

    async fn edit_directly(&self, bounded: bool) -> Result<Product> {
        let task = &self.request.text;
        let stage = self.session.service.engine.draft_edit(self.session.create_caller(self.request.interactive)).await;
        match self.job.edit_directly(task, &stage, bounded).await? {
            DirectEdit::Staged { summary } => self.review_edit(stage, summary).await.map(Product::Edit),
            DirectEdit::Outgrown { reason } => {
                self.report_route(Route::Plan, reason);
                let drafted = self.store_draft(self.job.draft_outgrown(task, &stage).await?).await?;
                Ok(Product::Plan(Drafted { outgrown: bounded, ..drafted }))
            }
        }
    }

    /// Applies the staged edit if the user accepts it, and stores it as a draft if no user can be asked.
    async fn review_edit(&self, stage: Stage, summary: String) -> Result<Edited> {
        let Session { service, client, cancel } = self.session;
        let task = &self.request.text;
        let review = ReviewEdit { summary, files: stage.diff().await };
        let accepted = if review.files.is_empty() {
            Some(false)
        } else if self.request.yes {
            Some(true)
        } else if self.request.interactive {
            cancel.run_until_cancelled(client.request_review(&review)).await.ok_or_else(Error::cancelled)?
        } else {
            None
        };
        let mut edited = Edited { summary: review.summary, files: review.files, run: None, path: None, uri: None };
        if accepted == Some(true) {
            let caller = self.session.create_caller(self.request.interactive);
            edited.run = Some(service.engine.apply_edit(&cairn_agent::derive_title(task), stage, caller).await?);
        } else if accepted.is_none() {
            let text = cairn_agent::format_edit_as_plan(task, &edited.files);
            let file = self.session.run_blocking(move |session| session.get_drafts().create_draft(&text)).await?;
            edited.path = Some(file.to_string_lossy().into_owned());
            edited.uri = Some(client.get_uri(&file));
        }
        Ok(edited)
    }

    async fn store_draft(&self, draft: Draft) -> Result<Drafted> {
        let text = draft.plan.text.clone();
        let file = self.session.run_blocking(move |session| session.create_plan_file(&text)).await?;
        let drafted = self.describe_draft(&file, draft);
        let file = &drafted.plan.file;
        self.emit_event(EventKind::PlanCreated { path: file.path.clone(), title: file.title.clone() });
        Ok(drafted)
    }

    async fn revise_plan(&self, name: &str) -> Result<Drafted> {
        let (file, old_plan) = self.load_plan(name).await?;
        if !cairn_plan::looks_like_plan(&old_plan.text) {
            return Err(
                Error::failed(format_args!("{name} is not a plan")).with_hint("`cairn plan list` shows the plans")
            );
        }
        let draft = self.job.revise_plan(&old_plan.text, &self.request.text).await?;
        let changes = cairn_plan::compare(&old_plan, &draft.plan);
        let refusal_reason = if self.load_plan(name).await?.1.text != old_plan.text {
            Some("it was edited meanwhile")
        } else {
            draft.diagnostics.iter().any(Diagnostic::is_error).then_some("the revision has errors")
        };
        if let Some(reason) = refusal_reason {
            self.emit_event(EventKind::Notice { message: format!("{name} is left as it is, because {reason}") });
            return Ok(Drafted { changes, ..self.store_draft(draft).await? });
        }
        let old_copy = self.session.run_blocking(move |session| {
            let drafts = session.get_drafts();
            drafts.reject_draft(&drafts.create_draft(&old_plan.text)?, &old_plan.text)
        });
        let message = format!("the earlier text is kept in {}", old_copy.await?.display());
        self.emit_event(EventKind::Notice { message });
        self.session.replace_plan_text(&file, &draft.plan.text).await?;
        let differences = changes.iter().filter(|step| step.status != RevisionStatus::Same).map(ToString::to_string);
        let drafted = self.describe_draft(&file, draft);
        self.emit_event(EventKind::PlanRevised {
            path: drafted.plan.file.path.clone(),
            changes: differences.collect(),
        });
        Ok(Drafted { changes, ..drafted })
    }

    async fn load_plan(&self, name: &str) -> Result<(PathBuf, Plan)> {
        let name = name.to_owned();
        self.session.run_blocking(move |session| session.load_plan(Some(&name))).await
    }

    fn describe_draft(&self, file: &Path, Draft { plan, diagnostics }: Draft) -> Drafted {
        let file = self.session.describe_plan(file, &plan);
        let checked = CheckedPlan { file, steps: plan.steps().count(), steps_done: 0, diagnostics };
        Drafted { plan: checked, markdown: plan.text.to_string(), outline: false, outgrown: false, changes: Vec::new() }
    }
}
