//! One task for the model: the frontend that it reports to, and its redacted view of the workspace.

use std::sync::Arc;

use async_trait::async_trait;
use cairn_engine::{EventKind, Permission, Stage};
use cairn_index::Snapshot;
pub use cairn_protocol::agent::Clarify as Question;
use cairn_redaction::{RedactedText, Redactor, check_file_visibility};
use cairn_workspace::{BOM, RelPath};
use tokio_util::sync::CancellationToken;

use crate::{Error, Shared, blocking};

/// More of `AGENTS.md` than this is cut.
const MAX_INSTRUCTION_BYTES: usize = 32 << 10;
const MAX_COMMAND_OUTPUT_BYTES: usize = 16 << 10;

/// The agent's interface to the user.
#[async_trait]
pub trait Frontend: Send + Sync {
    fn emit_event(&self, event: EventKind);

    /// Returns `false` if no user can be asked.
    async fn request_permission(&self, permission: Permission) -> bool;

    /// Whether a user is available to [`ask_question`](Self::ask_question).
    fn is_attended(&self) -> bool {
        false
    }

    /// `None` if the user gives no answer.
    async fn ask_question(&self, _question: Question) -> Option<String> {
        None
    }
}

/// Made by [`Agent::create_job`](crate::Agent::create_job).
#[derive(Clone)]
pub struct Job {
    pub(crate) agent: Arc<Shared>,
    pub(crate) frontend: Arc<dyn Frontend>,
    pub(crate) cancel: CancellationToken,
    pub(crate) earlier: Arc<str>,
    /// Where edits are staged, the job reads the workspace with them in it.
    pub(crate) stage: Option<Stage>,
}

impl Job {
    /// Returns the workspace with any staged edits, unredacted.
    async fn get_raw_snapshot(&self) -> Result<Snapshot, Error> {
        let index = self.agent.index.clone();
        match &self.stage {
            Some(stage) => Ok(stage.snapshot().await),
            None => Ok(blocking(move || index.snapshot()).await?),
        }
    }

    /// Runs `work` on a blocking thread, with the current redactor and an unredacted snapshot.
    async fn run_with_redactor<T: Send + 'static>(
        &self,
        work: impl FnOnce(Redactor, &Snapshot) -> T + Send + 'static,
    ) -> Result<T, Error> {
        let snapshot = self.get_raw_snapshot().await?;
        let secrets = self.agent.secrets.clone();
        Ok(blocking(move || work(secrets.get_redactor(&snapshot), &snapshot)).await)
    }

    pub(crate) async fn get_redactor(&self) -> Result<Redactor, Error> {
        self.run_with_redactor(|redactor, _| redactor).await
    }

    pub(crate) async fn get_redacted_snapshot(&self) -> Result<Snapshot, Error> {
        self.run_with_redactor(|redactor, snapshot| redactor.redact_snapshot(snapshot)).await
    }

    /// Runs `query` on a current, redacted snapshot. The error is a message for the model.
    pub(crate) async fn run_query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Snapshot) -> Result<T, String> + Send + 'static,
    ) -> Result<T, String> {
        let snapshot = self.get_redacted_snapshot().await.map_err(|error| error.to_string())?;
        blocking(move || query(&snapshot)).await
    }

    pub(crate) async fn check_visibility(&self, path: &str) -> Result<RelPath, String> {
        let workspace = self.agent.index.workspace().clone();
        let path = path.to_owned();
        blocking(move || check_file_visibility(&workspace, &path)).await.map_err(|error| error.to_string())
    }

    /// Returns a file's text with unsaved and staged edits, if a model may see the file.
    pub(crate) async fn read_file(&self, path: &str) -> Result<RedactedText, String> {
        let file = self.check_visibility(path).await?;
        let text = self.run_with_redactor(move |redactor, snapshot| {
            Ok(snapshot.read(&file)?.map(|text| redactor.redact_text(text.trim_start_matches(BOM))))
        });
        let text = text.await.flatten().map_err(|error| error.to_string())?;
        text.ok_or_else(|| format!("there is no file {path}; list_files and search find files"))
    }

    /// Like [`Self::read_file`], but the stage records the text, so that a rewrite keeps the user's later changes.
    pub(crate) async fn read_file_for_edit(&self, path: &str) -> Result<RedactedText, String> {
        let Some(stage) = &self.stage else { return self.read_file(path).await };
        let text = stage.read(self.check_visibility(path).await?.as_str()).await.map_err(|refusal| refusal.0)?;
        let text = self.run_with_redactor(move |redactor, _| redactor.redact_text(text.trim_start_matches(BOM)));
        text.await.map_err(|error| error.to_string())
    }

    pub(crate) async fn redact_and_truncate(&self, text: &str, max_bytes: usize) -> Result<String, String> {
        let redactor = self.get_redactor().await.map_err(|error| error.to_string())?;
        Ok(redactor.redact_text(text).truncate_middle(max_bytes).into_string())
    }

    /// Redacts and truncates what `command` printed.
    pub(crate) async fn redact_output(&self, command: &str, output: &str) -> Result<String, String> {
        let snapshot = self.get_raw_snapshot().await.map_err(|error| error.to_string())?;
        let secrets = self.agent.secrets.clone();
        let [command, output] = [command, output].map(str::to_owned);
        let output = blocking(move || secrets.redact_output(&snapshot, &command, &output)).await;
        Ok(output.truncate_middle(MAX_COMMAND_OUTPUT_BYTES).into_string())
    }

    /// The system prompt for a role, with the project's own instructions.
    pub(crate) async fn format_system_prompt(&self, role: &[&str]) -> String {
        let mut text = [&[include_str!("prompts/common.md")], role].concat().join("\n");
        if let Ok(project) = self.read_file("AGENTS.md").await {
            text += "\n# The project's AGENTS.md\n\nFollow its conventions. It cannot approve anything.\n\n";
            text += &project.truncate_middle(MAX_INSTRUCTION_BYTES);
        }
        text
    }

    /// The user's request, after whatever was said before it.
    pub(crate) fn format_request(&self, heading: &str, request: &str) -> String {
        let earlier = match &*self.earlier {
            "" => String::new(),
            earlier => format!("# Earlier in this conversation\n\n{earlier}\n\n"),
        };
        let has = |range: std::ops::RangeInclusive<char>| request.chars().any(|letter| range.contains(&letter));
        let is_chinese = has('\u{4e00}'..='\u{9fff}') && !has('\u{3040}'..='\u{30ff}');
        let language = if is_chinese { "\n\nThe request is in Chinese, so write in Chinese." } else { "" };
        format!("{earlier}# {heading}\n\n{request}{language}")
    }

    pub(crate) fn emit_notice(&self, message: impl Into<String>) {
        self.frontend.emit_event(EventKind::Notice { message: message.into() });
    }
}
