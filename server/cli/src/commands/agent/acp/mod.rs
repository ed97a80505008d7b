//! `cairn acp`: the agent panel of an editor that speaks the Agent Client Protocol, as a client of the daemon.

mod buffers;
mod file_bridge;
mod host;
mod panel;
mod run;
mod session;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, CancelNotification, ContentBlock, EmbeddedResourceResource, Implementation, InitializeRequest,
    InitializeResponse, NewSessionRequest, NewSessionResponse, PromptCapabilities, PromptRequest, PromptResponse,
    SessionId, SetSessionModeRequest, SetSessionModeResponse,
};
use agent_client_protocol::{Agent, Stdio, on_receive_notification, on_receive_request};
use cairn_protocol::{Error, Result};

use self::host::Host;
use self::panel::Panel;
use self::session::Session;
use crate::root::Target;
use crate::shell::{Exit, Shell};

type AcpError = agent_client_protocol::Error;

#[derive(Default)]
struct Sessions(Mutex<HashMap<SessionId, Arc<Session>>>);

impl Sessions {
    fn get(&self, id: &SessionId) -> Result<Arc<Session>, AcpError> {
        self.0
            .lock()
            .unwrap()
            .get(id)
            .cloned()
            .ok_or_else(|| AcpError::invalid_params().data("there is no such session"))
    }
}

pub fn serve(shell: &Shell) -> Result<Exit> {
    let given = shell.root_is_given.then(|| shell.target()).transpose()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::internal)?;
    let served = runtime.block_on(connect(given));
    // A prompt may still be under way. The daemon cancels it when this process's connection ends.
    runtime.shutdown_background();
    served.map(|()| Exit::Done).map_err(Error::failed)
}

async fn connect(given: Option<Target>) -> Result<(), AcpError> {
    let (sessions, host) = (&Sessions::default(), &OnceLock::new());
    Agent
        .v1()
        .name("cairn")
        .on_receive_request(
            async |request: InitializeRequest, responder, _| {
                let _ = host.set(Host::of(&request));
                let prompts = PromptCapabilities::new().embedded_context(true);
                let response = InitializeResponse::new(ProtocolVersion::V1)
                    .agent_capabilities(AgentCapabilities::new().prompt_capabilities(prompts))
                    .agent_info(Implementation::new("cairn", env!("CARGO_PKG_VERSION")));
                responder.respond(response)
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: NewSessionRequest, responder, connection| {
                let target = match given.clone().map_or_else(|| Target::around(&request.cwd), Ok) {
                    Ok(target) => target,
                    Err(error) => return responder.respond_with_internal_error(error.full_text()),
                };
                let mut all = sessions.0.lock().unwrap();
                let id = SessionId::new(format!("{}-{}", std::process::id(), all.len()));
                let panel = Panel::new(connection, id.clone(), target.root.clone());
                let session = Arc::new(Session::new(panel, host.get().cloned().unwrap_or_default(), target));
                all.insert(id.clone(), session.clone());
                responder.respond(NewSessionResponse::new(id).modes(session::modes()))?;
                session.announce_commands();
                Ok(())
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: SetSessionModeRequest, responder, _| {
                let set = sessions.get(&request.session_id).and_then(|session| {
                    session
                        .set_mode(&request.mode_id.0)
                        .ok_or_else(|| AcpError::invalid_params().data("there is no such mode"))
                });
                responder.respond_with_result(set.map(|()| SetSessionModeResponse::new()))
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: PromptRequest, responder, _| {
                let session = match sessions.get(&request.session_id) {
                    Ok(session) => session,
                    Err(error) => return responder.respond_with_error(error),
                };
                // Handlers run one at a time, and this one must leave room for permissions and for a cancel.
                session.begin_turn();
                tokio::task::spawn_blocking(move || {
                    let text = request.prompt.iter().map(|block| text_of(block, &session)).collect::<String>();
                    responder.respond(PromptResponse::new(session.prompt(text.trim())))
                });
                Ok(())
            },
            on_receive_request!(),
        )
        .on_receive_notification(
            async |cancel: CancelNotification, _| {
                sessions.get(&cancel.session_id).iter().for_each(|session| session.cancel());
                Ok(())
            },
            on_receive_notification!(),
        )
        .connect_to(Stdio::new())
        .await
}

/// An attached file is passed on by its name alone. The model reads it with its tools, which withhold secrets.
fn text_of(block: &ContentBlock, session: &Session) -> String {
    let uri = match block {
        ContentBlock::Text(text) => return text.text.clone(),
        ContentBlock::ResourceLink(link) => &link.uri,
        ContentBlock::Resource(attached) => match &attached.resource {
            EmbeddedResourceResource::TextResourceContents(contents) => &contents.uri,
            _ => return String::new(),
        },
        _ => return String::new(),
    };
    let file = url::Url::parse(uri).ok().and_then(|url| Some((url.to_file_path().ok()?, url)));
    let name = file.map_or_else(
        || uri.clone(),
        |(file, url)| {
            let path = file.strip_prefix(session.root()).unwrap_or(&file).display();
            url.fragment().map_or_else(|| path.to_string(), |lines| format!("{path} ({lines})"))
        },
    );
    format!(" {name} ")
}
