//! The standard methods that cairn answers. Rename, definition and references are left to the language's own server.

use std::sync::Arc;

use cairn_index::Snapshot;
use cairn_workspace::Directories;
use serde_json::json;
use tower_lsp::LanguageServer;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use super::hierarchy::Hierarchy;
use super::plans::diagnostics::Findings;
use super::plans::{OpenPlan, actions};
use super::{Capabilities, commands, convert, documents, reporter, symbols};
use crate::{Context, blocking};

pub(super) struct Server {
    context: Context,
    findings: Arc<Findings>,
}

impl Server {
    pub fn new(context: Context) -> Self {
        Self { context, findings: Arc::default() }
    }

    async fn query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Context, &Snapshot) -> T + Send + 'static,
    ) -> Result<T> {
        let context = self.context.clone();
        self.context
            .daemon
            .service
            .run_query(move |snapshot| Ok(query(&context, snapshot)))
            .await
            .map_err(convert::error)
    }

    /// In any document but a plan, answers at once with nothing.
    async fn in_plan<T: Send + 'static>(
        &self,
        uri: Url,
        query: impl FnOnce(&OpenPlan, &Context, &Snapshot) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let context = self.context.clone();
        let Some(plan) = blocking(move || OpenPlan::of(&context, &uri)).await else { return Ok(None) };
        self.query(move |context, snapshot| query(&plan, context, snapshot)).await
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let Context { daemon, client, .. } = &self.context;
        let _ = client.capabilities.set(Capabilities::of(&params));
        let root = daemon.workspace.root();
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(true.into()),
            ..Default::default()
        };
        let capabilities = ServerCapabilities {
            position_encoding: Some(PositionEncodingKind::UTF16),
            text_document_sync: Some(sync.into()),
            workspace_symbol_provider: Some(OneOf::Left(true)),
            call_hierarchy_provider: Some(true.into()),
            completion_provider: Some(CompletionOptions::default()),
            hover_provider: Some(true.into()),
            document_link_provider: Some(DocumentLinkOptions {
                resolve_provider: None,
                work_done_progress_options: Default::default(),
            }),
            code_action_provider: Some(true.into()),
            code_lens_provider: client.has_plugin().then_some(CodeLensOptions { resolve_provider: None }),
            execute_command_provider: Some(ExecuteCommandOptions {
                commands: commands::COMMANDS.iter().map(|&(name, _)| name.to_owned()).collect(),
                ..Default::default()
            }),
            experimental: Some(
                json!({"cairn": {"workspace_id": Directories::key(root), "root": root.to_string_lossy()}}),
            ),
            ..Default::default()
        };
        let server_info = Some(ServerInfo { name: "cairn".to_owned(), version: Some(daemon.build.version.clone()) });
        Ok(InitializeResult { capabilities, server_info })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.context.daemon.returning_editors.send_modify(|count| *count = count.saturating_sub(1));
        reporter::start(&self.context, self.findings.clone());
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        documents::open(&self.context, params.text_document);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        documents::change(&self.context, params);
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        documents::saved(&self.context, &params.text_document.uri);
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        documents::close(&self.context, &params.text_document.uri);
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position;
        self.in_plan(text_document.uri, move |plan, _, snapshot| Some(plan.complete(snapshot, position).into())).await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        self.in_plan(text_document.uri, move |plan, _, snapshot| plan.hover(snapshot, position)).await
    }

    async fn document_link(&self, params: DocumentLinkParams) -> Result<Option<Vec<DocumentLink>>> {
        self.in_plan(params.text_document.uri, |plan, context, snapshot| Some(plan.links(context, snapshot))).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        let context = self.context.clone();
        Ok(blocking(move || actions::lenses(&context, &params.text_document.uri)).await)
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let (context, findings) = (self.context.clone(), self.findings.clone());
        let CodeActionParams { text_document, range, context: CodeActionContext { only, .. }, .. } = params;
        let actions = blocking(move || actions::code_actions(&context, &findings, &text_document.uri, range)).await;
        let is_wanted = |action: &CodeAction| {
            let kind = action.kind.as_ref().map_or("", CodeActionKind::as_str);
            only.as_ref().is_none_or(|only| only.iter().any(|wanted| kind.starts_with(wanted.as_str())))
        };
        Ok(Some(actions.into_iter().filter(is_wanted).map(Into::into).collect()))
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<LSPAny>> {
        commands::execute(&self.context, &params.command, params.arguments).map(|()| None).map_err(convert::error)
    }

    async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<Vec<SymbolInformation>>> {
        self.query(move |context, snapshot| Some(symbols::search(context, snapshot, &params.query))).await
    }

    async fn prepare_call_hierarchy(
        &self,
        params: CallHierarchyPrepareParams,
    ) -> Result<Option<Vec<CallHierarchyItem>>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        let item =
            self.query(move |context, snapshot| Hierarchy { context, snapshot }.prepare(&text_document.uri, position));
        Ok(item.await?.map(|item| vec![item]))
    }

    async fn incoming_calls(
        &self,
        params: CallHierarchyIncomingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
        self.query(move |context, snapshot| Hierarchy { context, snapshot }.incoming(&params.item)).await
    }

    async fn outgoing_calls(
        &self,
        params: CallHierarchyOutgoingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
        self.query(move |context, snapshot| Hierarchy { context, snapshot }.outgoing(&params.item)).await
    }
}
