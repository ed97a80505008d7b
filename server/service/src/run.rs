//! Running plans and reverting steps.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use cairn_engine::{Caller, Engine, Origin, PlanFiles, PlanText, User};
use cairn_protocol::Result;
use cairn_protocol::run::{
    AddScope, Cancel, Collected, DiffOptions, Diffs, Event, Gc, Log, Outcome, Permission, Redo, Restored, Resume,
    Retry, RevertOptions, Run, Runs, Skip,
};

use crate::Session;

impl Session {
    pub async fn run_plan(&self, request: Run) -> Result<Outcome> {
        let (file, plan) = self.run_blocking(move |session| session.load_plan(Some(&request.plan))).await?;
        let plan = PlanText { path: Some(file), text: plan.text.to_string() };
        Ok(self.get_engine_with_model().run(plan, request.options, self.create_caller(request.attended)).await?)
    }

    pub async fn resume_run(&self, request: Resume) -> Result<Outcome> {
        Ok(self.get_engine_with_model().resume(request.options, self.create_caller(request.attended)).await?)
    }

    pub async fn retry_step(&self, Retry { step, note, yes, attended }: Retry) -> Result<Outcome> {
        Ok(self.get_engine_with_model().retry(step, note, yes, self.create_caller(attended)).await?)
    }

    pub async fn skip_step(&self, request: Skip) -> Result<Outcome> {
        Ok(self.get_engine_with_model().skip(self.create_caller(request.attended)).await?)
    }

    pub async fn cancel_run(&self, _: Cancel) -> Result<Outcome> {
        Ok(self.service.engine.cancel(self.create_quiet_caller()).await?)
    }

    pub async fn add_scope(&self, request: AddScope) -> Result<AddScope> {
        self.service.engine.add_scope(&request.step, &request.path, self.create_quiet_caller()).await?;
        Ok(request)
    }

    pub async fn list_runs(&self, request: Log) -> Result<Runs> {
        self.run_blocking(move |session| {
            let engine = &session.service.engine;
            let runs = match session.resolve_run_name(request.run)? {
                None if request.all || !engine.has_runs() => engine.runs(),
                name => vec![engine.log(name.as_deref())?],
            };
            Ok(Runs { runs })
        })
        .await
    }

    pub async fn get_diffs(&self, options: DiffOptions) -> Result<Diffs> {
        let options = DiffOptions { run: self.resolve_run_name(options.run)?, ..options };
        let DiffOptions { run, step, texts } = options.clone();
        let preview = self.run_blocking(move |session| {
            let step = step?;
            let (file, plan) = session.load_plan(Some(&run?)).ok()?;
            session.service.engine.preview(&file, &plan, &step, texts).transpose()
        });
        match preview.await {
            Some(steps) => Ok(Diffs { steps: steps? }),
            None => Ok(Diffs { steps: self.service.engine.diff(options).await? }),
        }
    }

    pub async fn revert_steps(&self, options: RevertOptions) -> Result<Restored> {
        let options = RevertOptions { run: self.resolve_run_name(options.run)?, ..options };
        Ok(self.service.engine.revert(options, self.create_quiet_caller()).await?)
    }

    pub async fn redo_steps(&self, _: Redo) -> Result<Restored> {
        Ok(self.service.engine.redo(self.create_quiet_caller()).await?)
    }

    pub async fn collect_garbage(&self, request: Gc) -> Result<Collected> {
        Ok(self.service.engine.gc(request.max_bytes, request.keep, self.create_quiet_caller()).await?)
    }

    fn get_engine_with_model(&self) -> Engine {
        self.service.engine.with_agent(self.create_step_agent())
    }

    /// Describes the client to the engine. `attended` means that a user is available to answer questions.
    pub(crate) fn create_caller(&self, attended: bool) -> Caller {
        let client = self.client.clone();
        let editor_name = client.get_editor_name();
        let is_editor = editor_name.is_some();
        let name = editor_name.unwrap_or_else(|| "the command line".to_owned());
        Caller {
            origin: Origin { client: name, pid: client.get_pid(), outside_agent: client.is_external_agent() },
            env: client.get_environment(),
            limits: client.get_limits(),
            events: Arc::new(move |event: &Event| {
                client.broadcast_event(event);
                if !is_editor {
                    client.send_event(event);
                }
            }),
            user: attended.then(|| Arc::new(self.clone()) as Arc<dyn User>),
            plans: Arc::new(self.clone()),
            cancel: self.cancel.clone(),
            exiting: self.service.stopping.clone(),
        }
    }

    /// Creates a caller whose events go only to editors, for requests whose response is complete in itself.
    pub(crate) fn create_quiet_caller(&self) -> Caller {
        let client = self.client.clone();
        Caller { events: Arc::new(move |event| client.broadcast_event(event)), ..self.create_caller(false) }
    }

    /// Leaves a run number unchanged, and converts a plan's name to its absolute path.
    fn resolve_run_name(&self, name: Option<String>) -> Result<Option<String>> {
        let Some(name) = name else { return Ok(None) };
        if name.parse::<u64>().is_ok() {
            return Ok(Some(name));
        }
        let file = self.get_drafts().find_by_name(&name).map_or_else(|| self.client.resolve_path(&name), Ok)?;
        Ok(Some(file.canonicalize().unwrap_or(file).to_string_lossy().into_owned()))
    }
}

#[async_trait]
impl User for Session {
    async fn permit(&self, permission: Permission) -> bool {
        self.client.request_permission(permission).await
    }
}

#[async_trait]
impl PlanFiles for Session {
    fn list(&self) -> Vec<PathBuf> {
        self.get_drafts().list_plans()
    }

    fn read(&self, file: &Path) -> Option<Arc<str>> {
        self.client.read_text(file).ok()
    }

    async fn write(&self, file: &Path, text: &str) -> Result<(), String> {
        self.replace_plan_text(file, text).await.map_err(|error| error.full_text())
    }
}
