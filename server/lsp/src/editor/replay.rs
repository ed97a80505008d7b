//! What `cairn lsp` remembers of its editor, so that a new daemon learns of the open buffers without a restart.

use std::collections::BTreeMap;
use std::path::PathBuf;

use cairn_protocol::wire::{Message, to_json};
use cairn_workspace::BufferText;
use serde_json::{Value, json};
use tower_lsp::lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, DidSaveTextDocumentParams,
    InitializeParams, TextDocumentItem, Url,
};

use super::documents;

pub struct Replay {
    initialize: Value,
    documents: BTreeMap<Url, OpenDocument>,
}

struct OpenDocument {
    language_id: String,
    version: i32,
    /// Empty for a virtual document.
    file: PathBuf,
    buffer: BufferText,
}

impl Replay {
    /// The id of the repeated `initialize`, whose response is not for the editor.
    pub const REQUEST_ID: &str = "cairn-replay";

    pub fn new(initialize: &Message) -> serde_json::Result<Self> {
        Ok(Self { initialize: serde_json::from_str(initialize.params())?, documents: BTreeMap::new() })
    }

    /// The directory or single file that the editor has opened.
    pub fn root(&self) -> Option<PathBuf> {
        let params: InitializeParams = serde_json::from_value(self.initialize.clone()).ok()?;
        let first_directory = params.workspace_folders.into_iter().flatten().next().map(|directory| directory.uri);
        params.root_uri.or(first_directory)?.to_file_path().ok()
    }

    /// Takes note of a message from the editor.
    pub fn observe(&mut self, message: &Message) -> serde_json::Result<()> {
        match message.method.as_deref() {
            Some("textDocument/didOpen") => {
                let DidOpenTextDocumentParams { text_document } = serde_json::from_str(message.params())?;
                let TextDocumentItem { uri, language_id, version, text } = text_document;
                let file = uri.to_file_path().unwrap_or_default();
                let mut buffer = BufferText::open(text.into(), &file);
                if uri.scheme() != "file" {
                    buffer.mark_saved();
                }
                self.documents.insert(uri, OpenDocument { language_id, version, file, buffer });
            }
            Some("textDocument/didChange") => {
                let params: DidChangeTextDocumentParams = serde_json::from_str(message.params())?;
                if let Some(document) = self.documents.get_mut(&params.text_document.uri) {
                    let mut text = document.buffer.text.to_string();
                    documents::apply_changes(&mut text, params.content_changes);
                    document.version = params.text_document.version;
                    document.buffer.change(text.into(), &document.file);
                }
            }
            Some("textDocument/didSave") => {
                let DidSaveTextDocumentParams { text_document, .. } = serde_json::from_str(message.params())?;
                if let Some(document) = self.documents.get_mut(&text_document.uri) {
                    document.buffer.mark_saved();
                }
            }
            Some("textDocument/didClose") => {
                let DidCloseTextDocumentParams { text_document } = serde_json::from_str(message.params())?;
                self.documents.remove(&text_document.uri);
            }
            _ => {}
        }
        Ok(())
    }

    /// The frames that bring a new daemon up to date. `initialized` comes last, to say that nothing is missing.
    pub fn frames(&self) -> Vec<u8> {
        let initialize = Message::request(Self::REQUEST_ID.into(), "initialize", to_json(&self.initialize));
        let documents = self.documents.iter().flat_map(|(uri, document)| document.list_notifications(uri));
        let initialized = Message::notification("initialized", to_json(&json!({})));
        let messages = [initialize].into_iter().chain(documents).chain([initialized]);
        messages.flat_map(|message| message.to_frame()).collect()
    }
}

impl OpenDocument {
    /// Replays the buffer's base and then its text, so that a buffer which lags behind the disk does not count as unsaved.
    fn list_notifications(&self, uri: &Url) -> [Message; 3] {
        let Self { language_id, version, buffer, .. } = self;
        let item = json!({"uri": uri, "languageId": language_id, "version": version, "text": buffer.base});
        let identifier = json!({"uri": uri, "version": version});
        [
            ("textDocument/didOpen", json!({"textDocument": item})),
            ("textDocument/didSave", json!({"textDocument": identifier})),
            ("textDocument/didChange", json!({"textDocument": identifier, "contentChanges": [{"text": buffer.text}]})),
        ]
        .map(|(method, params)| Message::notification(method, to_json(&params)))
    }
}
