//! Drafting, checking and listing plans.

mod drafts;
mod files;
mod goals;

use std::path::{Path, PathBuf};

use cairn_index::Snapshot;
use cairn_plan::{Code, Diagnostic, Plan};
use cairn_protocol::explore::Search;
use cairn_protocol::plan::{
    CheckPlan, CheckedPlan, ComparePlans, Comparison, GoalTree, ListPlans, OutlinePlan, PlanFile, PlanList,
    PlanSummary, RejectPlan, SavePlan, ShowPlan, SubmitPlan,
};
use cairn_protocol::{Error, Result};
use cairn_redaction::{HiddenFile, check_plan_visibility};
use cairn_workspace::RelPath;

pub use self::drafts::Drafts;
use self::goals::build_goals;
use crate::Session;

const MAX_OUTLINE_LOCATIONS: usize = 20;

impl Session {
    pub async fn outline_plan(&self, request: OutlinePlan) -> Result<CheckedPlan> {
        if request.task.trim().is_empty() {
            return Err(Error::usage("the task is empty")
                .with_hint("say what should change: `cairn plan new \"add CSV export\"`"));
        }
        self.run_query(move |session, snapshot| {
            let search = Search { query: request.task, within: RelPath::root(), limit: MAX_OUTLINE_LOCATIONS };
            let hits = session.service.explorer.search(snapshot, &search)?.results;
            let locations: Vec<_> = hits.into_iter().map(|hit| (hit.location.file, hit.location.line)).collect();
            let text = cairn_plan::outline(&search.query, snapshot, &locations);
            Ok(session.check_parsed_plan(&session.create_plan_file(&text)?, &Plan::parse(&text), snapshot))
        })
        .await
    }

    pub async fn submit_plan(&self, SubmitPlan { markdown, plan }: SubmitPlan) -> Result<CheckedPlan> {
        let target =
            self.run_blocking(move |session| plan.map(|name| session.find_replaceable_plan(&name)).transpose());
        // An external agent has no approval to change a workspace file, so its text for a saved plan becomes a draft.
        let is_external_agent = self.client.is_external_agent();
        let named_file = target.await?;
        let is_protected =
            is_external_agent && named_file.as_ref().is_some_and(|file| !self.get_drafts().is_draft(file));
        let target = named_file.filter(|_| !is_protected);
        if let Some(file) = &target {
            self.replace_plan_text(file, &markdown).await?;
        }
        self.run_query(move |session, snapshot| {
            let file = match target {
                Some(file) => file,
                None if is_protected => session.get_drafts().create_draft(&markdown)?,
                None => session.create_plan_file(&markdown)?,
            };
            Ok(session.check_parsed_plan(&file, &Plan::parse(&markdown), snapshot))
        })
        .await
    }

    pub async fn check_plan(&self, request: CheckPlan) -> Result<CheckedPlan> {
        let (file, plan) = self.run_blocking(move |session| session.load_plan(request.plan.as_deref())).await?;
        self.run_query(move |session, snapshot| Ok(session.check_parsed_plan(&file, &plan, snapshot))).await
    }

    pub async fn show_plan(&self, request: ShowPlan) -> Result<GoalTree> {
        self.run_blocking(move |session| {
            let (file, plan) = session.load_plan(request.plan.as_deref())?;
            let run = session.service.engine.find_run_of(&file, &plan);
            Ok(GoalTree {
                file: session.describe_plan(&file, &plan),
                text: plan.text.to_string(),
                status: run.as_ref().map(|run| run.status),
                nodes: build_goals(&plan, run.as_ref()),
                verification: plan.verification.iter().map(|command| command.value.clone()).collect(),
                problems: plan.problems,
            })
        })
        .await
    }

    pub async fn compare_plans(&self, request: ComparePlans) -> Result<Comparison> {
        self.run_blocking(move |session| {
            let (_, old_plan) = session.load_plan(Some(&request.old))?;
            let (_, new_plan) = session.load_plan(Some(&request.new))?;
            Ok(Comparison { steps: cairn_plan::compare(&old_plan, &new_plan) })
        })
        .await
    }

    pub async fn list_plans(&self, _: ListPlans) -> Result<PlanList> {
        self.run_blocking(|session| {
            let files = session.get_drafts().list_plans();
            Ok(PlanList { plans: files.iter().filter_map(|file| session.summarize_plan(file)).collect() })
        })
        .await
    }

    pub async fn save_plan(&self, request: SavePlan) -> Result<PlanFile> {
        self.run_blocking(move |session| {
            let (draft, plan) = session.load_draft(request.plan.as_deref(), "it needs no saving")?;
            Ok(session.describe_plan(&session.get_drafts().save_draft(&draft, &plan.text)?, &plan))
        })
        .await
    }

    pub async fn reject_plan(&self, request: RejectPlan) -> Result<PlanFile> {
        self.run_blocking(move |session| {
            let (draft, plan) = session.load_draft(request.plan.as_deref(), "to remove it, delete the file")?;
            Ok(session.describe_plan(&session.get_drafts().reject_draft(&draft, &plan.text)?, &plan))
        })
        .await
    }

    /// Checks `plan` as `run` would: steps that an unfinished run has completed are not simulated again. Blocks.
    pub fn check_parsed_plan(&self, file: &Path, plan: &Plan, snapshot: &Snapshot) -> CheckedPlan {
        let (progress, snapshot) = self.service.engine.prepare_check(file, plan, snapshot);
        let visibility = self.client.is_external_agent().then(|| check_plan_visibility(&self.service.workspace, plan));
        let diagnostics = match visibility {
            Some(Err(reason)) => create_unchecked_diagnostics(plan, &reason),
            _ => cairn_plan::check_with(plan, &snapshot, &progress).diagnostics,
        };
        CheckedPlan {
            file: self.describe_plan(file, plan),
            steps: plan.steps().count(),
            steps_done: progress.done.len(),
            diagnostics,
        }
    }

    /// Returns `None` for a file that is unreadable, or that has no steps and is not a draft.
    fn summarize_plan(&self, file: &Path) -> Option<PlanSummary> {
        let (file, plan) = self.load_plan(Some(&file.to_string_lossy())).ok()?;
        let run = self.service.engine.find_run_of(&file, &plan);
        let summary = PlanSummary {
            file: self.describe_plan(&file, &plan),
            steps: plan.steps().count(),
            done: build_goals(&plan, run.as_ref()).iter().map(|goal| goal.done).sum(),
            status: run.map(|run| run.status),
        };
        (summary.file.draft || summary.steps > 0).then_some(summary)
    }

    /// Only drafts and the workspace's plans can be replaced, so that planning cannot write any other file.
    fn find_replaceable_plan(&self, name: &str) -> Result<PathBuf> {
        let (file, plan) = self.load_plan(Some(name))?;
        let is_saved_plan = file.starts_with(self.service.workspace.root())
            && file.extension() == Some("md".as_ref())
            && cairn_plan::looks_like_plan(&plan.text);
        if is_saved_plan || self.get_drafts().is_draft(&file) {
            return Ok(file);
        }
        Err(Error::failed(format_args!(
            "{name} is neither a draft nor a plan in this workspace, so it is left as it is"
        ))
        .with_hint("`cairn plan list` shows the plans"))
    }

    /// `hint` accompanies the error for a plan that is not a draft.
    fn load_draft(&self, name: Option<&str>, hint: &str) -> Result<(PathBuf, Plan)> {
        let (file, plan) = self.load_plan(name)?;
        match name {
            _ if self.get_drafts().is_draft(&file) => Ok((file, plan)),
            Some(name) => Err(Error::failed(format_args!("{name} is not a draft")).with_hint(hint)),
            None => Err(Error::not_found("there is no draft").with_hint("start one with `cairn plan new TASK`")),
        }
    }
}

/// The diagnostics of a plan that is not checked against the code, because it edits or moves a hidden file.
fn create_unchecked_diagnostics(plan: &Plan, reason: &HiddenFile) -> Vec<Diagnostic> {
    let message =
        format!("the plan was not checked against the code, because {reason}; ask the user to run `cairn plan check`");
    let heading = plan.steps().next().map(|step| &step.heading);
    let warning = heading.map(|heading| Diagnostic::warning(Code::PatchMismatch, heading, message));
    plan.problems.iter().cloned().chain(warning).collect()
}
