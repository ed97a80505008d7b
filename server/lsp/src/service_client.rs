//! Presents a request's context to the service as its client.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use async_trait::async_trait;
use cairn_protocol::Result;
use cairn_protocol::agent::{Clarify, ReviewEdit};
use cairn_protocol::daemon::{ProcessLimits, Progress};
use cairn_protocol::explore::Calls;
use cairn_protocol::run::{Event, Permission};
use cairn_service::{Environment, Session};

use crate::context::Context;
use crate::editor::Editors;

impl Context {
    pub fn create_session(&self) -> Session {
        Session { service: self.daemon.service.clone(), client: Arc::new(self.clone()), cancel: self.cancel.clone() }
    }
}

#[async_trait]
impl cairn_service::Client for Context {
    fn get_editor_name(&self) -> Option<String> {
        self.client.editor().map(|editor| editor.name.clone())
    }

    fn is_external_agent(&self) -> bool {
        self.client.is_external_agent.load(Ordering::Relaxed)
    }

    fn get_pid(&self) -> Option<u32> {
        self.client.pid
    }

    fn get_environment(&self) -> Environment {
        self.client.environment.get().cloned().unwrap_or_default()
    }

    fn get_limits(&self) -> Arc<ProcessLimits> {
        self.client.limits.get().cloned().unwrap_or_default()
    }

    fn count_editors(&self) -> usize {
        self.daemon.editors().len()
    }

    fn resolve_path(&self, path_or_uri: &str) -> Result<PathBuf> {
        self.file(path_or_uri)
    }

    fn get_uri(&self, file: &Path) -> String {
        self.uri(file).into()
    }

    fn read_text(&self, file: &Path) -> Result<Arc<str>> {
        self.visible_text(file)
    }

    async fn replace_text(&self, file: &Path, text: &str) -> Result<()> {
        Editors(self.daemon.clients.clone()).replace_text(file, text).await
    }

    fn send_event(&self, event: &Event) {
        self.client.notify(event);
    }

    fn broadcast_event(&self, event: &Event) {
        self.daemon.editors().iter().for_each(|editor| editor.notify(event));
    }

    fn send_progress(&self, progress: &Progress) {
        self.client.notify(progress);
    }

    fn send_calls(&self, calls: &Calls) {
        futures::executor::block_on(self.cancel.run_until_cancelled(self.client.wait_for_capacity()));
        self.client.notify(calls);
    }

    async fn request_permission(&self, permission: Permission) -> bool {
        self.ask_permission(permission).await
    }

    async fn ask_question(&self, question: Clarify) -> Option<String> {
        self.clarify(question).await
    }

    async fn request_review(&self, review: &ReviewEdit) -> Option<bool> {
        self.client.ask(review).await.ok()
    }
}
