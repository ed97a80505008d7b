//! Changes and saves open buffers on the engine's behalf.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use cairn_protocol::Error;
use cairn_protocol::editor::{OpenDocuments, Save};
use cairn_workspace::{ClientId, Editor, EditorError, RelPath, SavedText, TextEdit, compute_edits};
use parking_lot::Mutex;
use tower_lsp::lsp_types::request::ApplyWorkspaceEdit;
use tower_lsp::lsp_types::{
    ApplyWorkspaceEditParams, DocumentChanges, OneOf, OptionalVersionedTextDocumentIdentifier, TextDocumentEdit, Url,
    WorkspaceEdit,
};

use super::convert;
use super::open_documents::Document;
use crate::Client;

pub(crate) type Clients = Mutex<BTreeMap<ClientId, Arc<Client>>>;

pub(crate) struct Editors(pub Arc<Clients>);

impl Editors {
    /// Replaces the text of a document of cairn's own, such as a draft. It is never written behind an open buffer:
    /// editors that hold it get an edit, and the file is written only if none does.
    pub async fn replace_text(&self, file: &Path, text: &str) -> cairn_protocol::Result<()> {
        let real = file.canonicalize().unwrap_or_else(|_| file.to_owned());
        let open_copy = |client: Arc<Client>| client.documents.of_file(&real).map(|document| (client, document));
        let copies: Vec<_> = self.0.lock().values().cloned().filter_map(open_copy).collect();
        if copies.is_empty() {
            return Ok(cairn_workspace::write::replace_keeping_links(file, text.as_bytes())?);
        }
        for (client, Document { uri, version, text: shown, .. }) in copies {
            apply_edit(&client, uri.clone(), version, compute_edits(&shown, text)).await.map_err(|error| {
                Error::failed(format_args!("cannot change {}: {error}", file.display()))
                    .with_hint("close it in the editor and try again")
            })?;
            if client.editor().is_some_and(|editor| editor.save) {
                // If this fails the text stays in the buffer, where it counts just the same.
                let _ = answer(&client, client.ask(&Save { uri: uri.into(), version: None })).await;
            }
        }
        Ok(())
    }

    fn holder(&self, client: ClientId, path: &RelPath) -> Result<(Arc<Client>, Url), EditorError> {
        let client = self.0.lock().get(&client).cloned().ok_or(EditorError::Gone)?;
        let document =
            client.documents.of_path(path).ok_or_else(|| EditorError::Refused(format!("{path} was closed")))?;
        Ok((client, document.uri))
    }
}

#[async_trait]
impl Editor for Editors {
    async fn apply_edit(
        &self,
        client: ClientId,
        path: &RelPath,
        version: i32,
        edits: Vec<TextEdit>,
    ) -> Result<(), EditorError> {
        let (client, uri) = self.holder(client, path)?;
        apply_edit(&client, uri, version, edits).await
    }

    async fn open_documents(&self, files: Vec<PathBuf>) -> Result<(), EditorError> {
        let opens_on_demand = |client: &&Arc<Client>| client.editor().is_some_and(|editor| editor.open_on_demand);
        let clients: Vec<_> = self.0.lock().values().filter(opens_on_demand).cloned().collect();
        for client in clients {
            let uris = files.iter().filter_map(|file| Url::from_file_path(file).ok()).map(String::from).collect();
            match answer(&client, client.ask(&OpenDocuments { uris })).await {
                Err(error) if !client.gone.is_cancelled() => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    fn can_save(&self, client: ClientId) -> bool {
        self.0.lock().get(&client).is_some_and(|client| client.editor().is_some_and(|editor| editor.save))
    }

    async fn save(&self, client: ClientId, path: &RelPath, version: i32) -> Result<Option<SavedText>, EditorError> {
        let (client, uri) = self.holder(client, path)?;
        answer(&client, client.ask(&Save { uri: uri.into(), version: Some(version) })).await
    }
}

/// One document a request, always with its version: that is all that every editor handles alike.
pub(super) async fn apply_edit(
    client: &Client,
    uri: Url,
    version: i32,
    edits: Vec<TextEdit>,
) -> Result<(), EditorError> {
    let change = TextDocumentEdit {
        text_document: OptionalVersionedTextDocumentIdentifier::new(uri, version),
        edits: edits.into_iter().map(convert::text_edit).map(OneOf::Left).collect(),
    };
    let edit = WorkspaceEdit { document_changes: Some(DocumentChanges::Edits(vec![change])), ..Default::default() };
    let params = ApplyWorkspaceEditParams { label: Some("cairn".to_owned()), edit };
    match answer(client, client.ask_lsp::<ApplyWorkspaceEdit>(params)).await? {
        response if response.applied => Ok(()),
        response => {
            Err(EditorError::Refused(response.failure_reason.unwrap_or_else(|| "it gave no reason".to_owned())))
        }
    }
}

async fn answer<T>(
    client: &Client,
    question: impl Future<Output = cairn_protocol::Result<T>>,
) -> Result<T, EditorError> {
    match tokio::time::timeout(client.response_timeout, question).await {
        Ok(Ok(answer)) => Ok(answer),
        Ok(Err(error)) if !client.gone.is_cancelled() => Err(EditorError::Refused(error.message)),
        _ => Err(EditorError::Gone),
    }
}
