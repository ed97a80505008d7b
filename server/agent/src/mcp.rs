//! The user's MCP servers as tools. They act with the user's own rights, so every call needs the user's permission.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use cairn_engine::Permission;
use cairn_workspace::settings::McpServerSettings;
use futures::future::join_all;
use rmcp::model::CallToolRequestParams;
use rmcp::service::{Peer, RunningService};
use rmcp::transport::TokioChildProcess;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Map, Value};
use tokio::sync::OnceCell;
use tokio::time::timeout;

use crate::tools::{Effect, Outcome, Output, Tool};
use crate::{Env, Job};

const START_TIMEOUT: Duration = Duration::from_secs(30);
const CALL_TIMEOUT: Duration = Duration::from_secs(300);
/// The longest tool name that every provider takes.
const MAX_NAME_LENGTH: usize = 64;

/// Started when a model is first offered tools, and ended when the command ends.
pub(crate) struct Servers {
    settings: BTreeMap<String, McpServerSettings>,
    env: Env,
    /// Not the workspace, where a launcher such as `npx` would run the repository's own programs.
    directory: PathBuf,
    running: OnceCell<Vec<Server>>,
}

struct Server {
    name: String,
    service: RunningService<RoleClient, ()>,
    tools: Vec<rmcp::model::Tool>,
}

impl Servers {
    pub(crate) fn new(settings: BTreeMap<String, McpServerSettings>, env: Env, directory: PathBuf) -> Self {
        Self { settings, env, directory, running: OnceCell::new() }
    }

    /// A server that does not start is reported and left out.
    pub(crate) async fn list_tools(&self, job: &Job) -> Vec<Tool> {
        let start = async |(name, settings)| {
            let started = timeout(START_TIMEOUT, self.start(String::as_str(name), settings))
                .await
                .unwrap_or(Err("it did not answer".into()));
            started.inspect_err(|error| job.emit_notice(format!("the MCP server `{name}` is left out: {error}"))).ok()
        };
        let starting: Vec<_> = self.settings.iter().map(start).collect();
        let running = self.running.get_or_init(|| async { join_all(starting).await.into_iter().flatten().collect() });
        let servers = job.cancel.run_until_cancelled(running).await.into_iter().flatten();
        servers.flat_map(|server| server.tools.iter().map(|tool| server.create_tool(tool))).collect()
    }

    async fn start(&self, name: &str, settings: &McpServerSettings) -> Result<Server, String> {
        let mut command = tokio::process::Command::new(&settings.command);
        let env = self.env.iter().filter(|(name, _)| !cairn_llm::is_key_variable(name));
        command.args(&settings.args).current_dir(&self.directory).env_clear().envs(env).envs(&settings.env);
        let child = TokioChildProcess::builder(command).stderr(Stdio::null()).process_tree_cleanup(true).spawn();
        let (transport, _) = child.map_err(|error| format!("cannot start `{}`: {error}", settings.command))?;
        let service = ().serve(transport).await.map_err(|error| error.to_string())?;
        let tools = service.list_all_tools().await.map_err(|error| error.to_string())?;
        Ok(Server { name: name.to_owned(), service, tools })
    }
}

impl Server {
    fn create_tool(&self, tool: &rmcp::model::Tool) -> Tool {
        let plain = |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
        let offered: String =
            format!("mcp__{}__{}", self.name, tool.name).chars().map(plain).take(MAX_NAME_LENGTH).collect();
        let (peer, server, name) = (self.service.peer().clone(), self.name.clone(), tool.name.to_string());
        let run = move |job, arguments| call_tool(job, peer.clone(), server.clone(), name.clone(), arguments);
        Tool::new(&offered, tool.description.as_deref().unwrap_or_default(), Effect::Acts, run)
            .with_schema(Value::Object((*tool.input_schema).clone()))
    }
}

async fn call_tool(
    job: Job,
    peer: Peer<RoleClient>,
    server: String,
    tool: String,
    arguments: Map<String, Value>,
) -> Outcome {
    let title = format!("Call `{tool}` on the MCP server `{server}`?");
    if !job
        .frontend
        .request_permission(Permission { title, detail: format!("{:#}", Value::Object(arguments.clone())) })
        .await
    {
        return Err("refused: each MCP call needs the user's approval, and this one did not get it".into());
    }
    let called = timeout(CALL_TIMEOUT, peer.call_tool(CallToolRequestParams::new(tool).with_arguments(arguments)));
    let result =
        job.cancel.run_until_cancelled(called).await.and_then(Result::ok).ok_or("the MCP server did not answer")?;
    let result = result.map_err(|error| format!("the MCP call failed: {error}"))?;
    let texts: Vec<_> = result.content.iter().filter_map(|block| Some(block.as_text()?.text.clone())).collect();
    let text =
        if texts.is_empty() { result.structured_content.unwrap_or_default().to_string() } else { texts.join("\n") };
    let text = job.redact_output("", &text).await?;
    if result.is_error == Some(true) { Err(text) } else { Ok(Output::Text(text)) }
}
