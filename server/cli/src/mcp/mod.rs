//! `cairn mcp`: the graph, the plan checker and the guard, as tools for another agent.

mod steps;
mod tools;

use std::path::Path;

use cairn_protocol::{Error, Result};
use cairn_redaction::{RedactedText, Redactor, redact_remotely};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;

use self::tools::{TOOLS, Tool};
use crate::client::Client;
use crate::root::Target;
use crate::shell::Exit;

/// Follows the sentence that names the languages.
const INSTRUCTIONS: &str = "\
Start with `explore` for a question in words; use `callers`, `path` and `impact` in place of searching for names, and \
`check` after an edit. For a change that spans \
files, write a plan and give it to `submit_plan`. Only the user can approve it. Then `current_step` gives each \
flexible step in turn; carry it out with `edit_file`, `write_file` and `delete_file`, and end it with `finish_step`.";

struct Server {
    target: Target,
}

pub fn serve(target: Target) -> Result<Exit> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::internal)?;
    let served = runtime.block_on(async {
        let session = Server { target }.serve(rmcp::transport::stdio()).await.map_err(|error| {
            Error::failed(format_args!("no MCP session began: {error}"))
                .with_hint("`cairn mcp` is for an MCP client to start; docs/mcp.md shows how")
        })?;
        session.waiting().await.map_err(Error::internal)
    });
    // A tool call that is still under way must not keep the process after its client has left.
    runtime.shutdown_background();
    served.map(|_| Exit::Done)
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("cairn", env!("CARGO_PKG_VERSION")))
            .with_instructions(format!(
                "cairn knows this workspace's {} code as a graph that is never stale. {INSTRUCTIONS}",
                cairn_language_api::describe_languages("and")
            ))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(Tool::describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown = || ErrorData::invalid_params("there is no tool of that name; `tools/list` lists them", None);
        let tool = TOOLS.iter().find(|tool| tool.name == request.name).ok_or_else(unknown)?;
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let client = Client::for_external_agent(self.target.clone());
        let root = self.target.root.clone();
        let link = client.link();
        let call = tokio::task::spawn_blocking(move || run_tool(tool, &root, client, arguments));
        match context.ct.run_until_cancelled(call).await {
            Some(Ok(result)) => Ok(create_response(result)),
            Some(Err(_)) => Err(ErrorData::internal_error("the tool call panicked", None)),
            None => {
                link.cancel();
                Err(ErrorData::internal_error("cancelled", None))
            }
        }
    }
}

/// Runs `tool` and redacts its result or its error.
fn run_tool(tool: &Tool, root: &Path, mut client: Client, arguments: Value) -> Result<RedactedText, RedactedText> {
    if let Err(error) = check_root(root) {
        return Err(Redactor::default().redact_text(&error.full_text()));
    }
    let result = (tool.call)(&mut client, arguments);
    let mut redact = |text| redact_remotely(text, |request| client.request(request));
    match result {
        Ok(text) => redact(text),
        Err(error) => redact(error.full_text()).and_then(Err),
    }
}

/// The only constructor of a tool's response. An error is a result too, so that the model reads it.
fn create_response(result: Result<RedactedText, RedactedText>) -> CallToolResponse {
    match result {
        Ok(text) => CallToolResult::success(vec![ContentBlock::text(text.into_string())]).into(),
        Err(text) => CallToolResult::error(vec![ContentBlock::text(text.into_string())]).into(),
    }
}

/// Some clients start their servers in the home directory, where every personal file would become searchable.
fn check_root(root: &Path) -> Result<()> {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    if root.parent().is_none() || home.is_some_and(|home| home.starts_with(root)) {
        let message = format!("`cairn mcp` does not serve {}, which is or contains the home directory", root.display());
        return Err(Error::usage(message).with_hint("configure the server as `cairn -C /path/to/project mcp`"));
    }
    Ok(())
}
