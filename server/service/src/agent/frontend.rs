//! Connects the agent to the client's user.

use std::sync::Arc;

use async_trait::async_trait;
use cairn_agent::Frontend;
use cairn_engine::presentation::create_event;
use cairn_protocol::agent::Clarify;
use cairn_protocol::run::{EventKind, Permission};

use crate::Client;

pub(super) struct ClientFrontend {
    pub client: Arc<dyn Client>,
    pub interactive: bool,
}

#[async_trait]
impl Frontend for ClientFrontend {
    fn emit_event(&self, event: EventKind) {
        self.client.send_event(&create_event(event, None, None));
    }

    async fn request_permission(&self, permission: Permission) -> bool {
        self.interactive && self.client.request_permission(permission).await
    }

    fn is_attended(&self) -> bool {
        self.interactive
    }

    async fn ask_question(&self, question: Clarify) -> Option<String> {
        self.client.ask_question(question).await
    }
}
