//! Flexible steps that an external agent executes, under the same guard and rules as cairn's own model.

mod event_log;

use std::sync::Arc;

use cairn_engine::{Caller, Failure, Origin, Refusal, Stage, Task};
use cairn_protocol::external_agent::{
    Assignment, CurrentStep, FindPlan, FinishStep, Finished, ReadStaged, StageDelete, StageEdit, StageWrite, Staged,
};
use cairn_protocol::run::{Event, FileDiff};
use cairn_protocol::{Error, Result};
use cairn_redaction::{check_file_visibility, check_plan_visibility};
use parking_lot::Mutex;

use self::event_log::EventLog;
use crate::Session;

impl Session {
    pub async fn find_visible_plan(&self, request: FindPlan) -> Result<String> {
        self.run_blocking(move |session| {
            let file = session.find_plan_file(request.plan.as_deref())?;
            session.check_plan_file_visibility(&file)?;
            Ok(file.to_string_lossy().into_owned())
        })
        .await
    }

    pub async fn get_current_step(&self, _: CurrentStep) -> Result<Assignment> {
        let (task, stage) = self.open_step(None).await?;
        let is_plan_visible = self.is_plan_visible(&task).await?;
        let wording =
            if is_plan_visible { task.plan.wording(&task.step).to_owned() } else { omit_file_contents(&task) };
        let earlier =
            task.earlier.iter().map(|step| format!("{step}. {}", step.summary.as_deref().unwrap_or_default()));
        let checks = task.step.checks.iter().map(|check| check.as_str()).collect::<Vec<_>>().join("\n");
        let failure = self.run_raw_query(move |session, snapshot| {
            let Some(Failure { command, output, .. }) = task.failure else { return Ok(None) };
            Ok(Some(session.service.secrets.redact_output(snapshot, &command.unwrap_or(checks), &output).into_string()))
        });
        Ok(Assignment {
            wording,
            plan: if is_plan_visible { task.plan_text.to_string() } else { String::new() },
            earlier: earlier.collect(),
            failure: failure.await?,
            staged: list_staged_files(&stage).await,
            step: task.step.id,
            added_scope: task.widened,
            note: task.note,
        })
    }

    pub async fn read_staged_file(&self, request: ReadStaged) -> Result<String> {
        let (_, stage) = self.open_step(None).await?;
        self.check_visibility(&request.path).await?;
        let text = stage.read(&request.path).await.map_err(Error::failed)?;
        self.run_raw_query(move |session, snapshot| Ok(session.get_redactor(snapshot).redact_text(&text).into_string()))
            .await
    }

    pub async fn stage_edit(&self, StageEdit { step, path, old, new }: StageEdit) -> Result<Staged> {
        let secrets = &self.service.secrets;
        self.stage_change(&step, &path, async |stage| cairn_agent::stage_edit(&stage, secrets, &path, &old, &new).await)
            .await
    }

    pub async fn stage_write(&self, StageWrite { step, path, content }: StageWrite) -> Result<Staged> {
        self.stage_change(&step, &path, async |stage| cairn_agent::stage_write(&stage, &path, &content).await).await
    }

    pub async fn stage_delete(&self, StageDelete { step, path }: StageDelete) -> Result<Staged> {
        self.stage_change(&step, &path, async |stage| stage.delete(&path).await).await
    }

    pub async fn finish_step(&self, request: FinishStep) -> Result<Finished> {
        self.open_step(Some(&request.step)).await?;
        // A command can print a secret file and then change it, so its current values are recorded first.
        self.run_raw_query(|session, snapshot| Ok(session.get_redactor(snapshot))).await?;
        let log = Arc::new(Mutex::new(EventLog::default()));
        let listener_log = log.clone();
        let client = self.client.clone();
        let events = Arc::new(move |event: &Event| {
            client.broadcast_event(event);
            listener_log.lock().add_event(event);
        });
        let caller = Caller { events, ..self.create_external_caller() };
        let outcome = self.service.engine.finish_step(request.step, request.summary, caller).await?;
        let log = std::mem::take(&mut *log.lock());
        let account = self.run_raw_query(move |session, snapshot| {
            Ok(log.into_lines(|command, output| session.service.secrets.redact_output(snapshot, command, output)))
        });
        Ok(Finished { outcome, account: account.await? })
    }

    /// Returns `true` if an external agent may see the plan's file, and each file that the plan edits or moves.
    async fn is_plan_visible(&self, task: &Task) -> Result<bool> {
        let plan = task.plan.clone();
        let plan_file = task.plan_file.clone();
        self.run_blocking(move |session| {
            Ok(plan_file.is_none_or(|file| session.check_plan_file_visibility(&file).is_ok())
                && check_plan_visibility(&session.service.workspace, &plan).is_ok())
        })
        .await
    }

    fn create_external_caller(&self) -> Caller {
        let origin = Origin { client: "an outside agent".to_owned(), pid: self.client.get_pid(), outside_agent: true };
        Caller { origin, ..self.create_quiet_caller() }
    }

    /// Opens the step that the run waits at. Fails if that is not `expected_step`: the run may have advanced.
    async fn open_step(&self, expected_step: Option<&str>) -> Result<(Task, Stage)> {
        let (task, stage) = self.service.engine.open_step(self.create_external_caller()).await?;
        match expected_step {
            Some(expected) if expected != task.step.id => {
                Err(Error::failed(format_args!("the run waits at step {}, not at step {expected}", task.step.id))
                    .with_hint("ask for the current step again"))
            }
            _ => Ok((task, stage)),
        }
    }

    async fn stage_change(
        &self,
        step: &str,
        path: &str,
        change: impl AsyncFnOnce(Stage) -> Result<(), Refusal>,
    ) -> Result<Staged> {
        let (_, stage) = self.open_step(Some(step)).await?;
        // The error of a refused edit quotes the file.
        self.check_visibility(path).await?;
        change(stage.clone()).await.map_err(Error::failed)?;
        Ok(Staged { files: list_staged_files(&stage).await })
    }

    async fn check_visibility(&self, path: &str) -> Result<()> {
        let path = path.to_owned();
        self.run_blocking(move |session| check_file_visibility(&session.service.workspace, &path)).await?;
        Ok(())
    }
}

/// Returns the step's Markdown without the fenced blocks of its `edit:` and `create:` operations.
fn omit_file_contents(task: &Task) -> String {
    let mut wording = String::new();
    let mut offset = task.step.span.start;
    let mut spans: Vec<_> =
        task.step.operations.iter().filter_map(|operation| Some(&operation.block()?.span)).collect();
    spans.sort_by_key(|span| span.start);
    for span in spans {
        wording += &task.plan.text[offset..span.start];
        wording += "[omitted by cairn]\n";
        offset = span.end;
    }
    wording + task.plan.text[offset..task.step.span.end].trim_end()
}

async fn list_staged_files(stage: &Stage) -> Vec<FileDiff> {
    stage.diff().await.into_iter().map(|file| FileDiff { before: None, after: None, ..file }).collect()
}
