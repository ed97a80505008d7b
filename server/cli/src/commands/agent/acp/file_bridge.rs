//! Routes the daemon's writes through the ACP client's `fs` methods, for an editor that does not run `cairn lsp`.
//!
//! For the duration of one prompt, the bridge is a language client that opens documents on demand:
//!
//! ```text
//! daemon                           bridge                  editor
//! cairn/openDocuments [a.rs]  ->   fs/read_text_file  ->
//!                             <-   didOpen
//! workspace/applyEdit         ->   fs/read_text_file  ->   (has the user typed?)
//!                                  fs/write_text_file ->   (edits the buffer and saves it)
//!                             <-   didChange, didSave
//! ```
//!
//! `fs/write_text_file` also saves whatever the user typed, so an edit to a buffer with unsaved changes is refused.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;

use cairn_protocol::editor::{EditorOptions, OpenDocuments};
use cairn_protocol::wire::{Frames, Message, to_json};
use cairn_protocol::{Error, Question, Result};
use cairn_workspace::{Position, Positions, shows_text};
use interprocess::local_socket::Stream;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::panel::Panel;
use crate::launch;
use crate::root::Target;

const CLIENT_NAME: &str = "the agent panel";

pub(super) struct FileBridge<'a> {
    panel: &'a Panel,
    stream: Stream,
    /// By URI. The lock also keeps the frames of the two threads apart.
    documents: Mutex<HashMap<String, Document>>,
}

struct Document {
    file: PathBuf,
    version: i32,
    text: String,
    /// The text that was last written. A buffer that still has it may lag behind the disk, but is not modified.
    saved_text: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TextEdit {
    range: Range,
    new_text: String,
}

#[derive(Deserialize)]
struct Range {
    start: Position,
    end: Position,
}

impl<'a> FileBridge<'a> {
    /// Calls `request` while a bridge between `target`'s daemon and `panel` is connected.
    pub fn connect_during<T>(target: &Target, panel: &'a Panel, request: impl FnOnce() -> Result<T>) -> Result<T> {
        let bridge = Self { panel, stream: launch::connect(target, None)?, documents: Mutex::default() };
        let options = EditorOptions { open_on_demand: true, ..EditorOptions::default() };
        let params = json!({"capabilities": {}, "clientInfo": {"name": CLIENT_NAME}, "initializationOptions": options});
        let mut frames = Frames::default();
        bridge.send(&launch::hello());
        bridge.send(&Message::request(0.into(), "initialize", to_json(&params)).to_frame());
        bridge.serve_until_response(&mut frames)?;
        std::thread::scope(|scope| {
            scope.spawn(|| bridge.serve_until_response(&mut frames));
            let result = request();
            // The daemon handles these in order, so the documents are closed before the next prompt opens them.
            let mut documents = bridge.documents.lock().unwrap();
            for (uri, _) in documents.drain() {
                bridge.notify("textDocument/didClose", json!({"textDocument": {"uri": uri}}));
            }
            bridge.send(&Message::request(1.into(), "shutdown", to_json(&())).to_frame());
            result
        })
    }

    /// Answers the daemon's requests until it responds to the bridge's own.
    fn serve_until_response(&self, frames: &mut Frames) -> Result<()> {
        while let Some(body) = frames.read(&mut &self.stream).map_err(Error::failed)? {
            let message = Message::parse(&body)?;
            let Some(method) = message.method.as_deref() else { return message.into_outcome().map(drop) };
            let Some(id) = message.id.clone() else { continue };
            let mut documents = self.documents.lock().unwrap();
            let result = match method {
                OpenDocuments::METHOD => self.open_documents(&mut documents, message.params()),
                "workspace/applyEdit" => self.apply_edit(&mut documents, message.params()),
                _ => Err(Error::usage(format_args!("{CLIENT_NAME} does not support `{method}`"))),
            };
            self.send(&Message::response(id, result.map(|value| to_json(&value))).to_frame());
        }
        Err(Error::failed("the daemon ended before it answered").with_hint("try again"))
    }

    fn open_documents(&self, documents: &mut HashMap<String, Document>, params: &str) -> Result<Value> {
        for uri in serde_json::from_str::<OpenDocuments>(params)?.uris {
            let file = Url::parse(&uri).ok().and_then(|url| url.to_file_path().ok());
            // An editor has no buffer for a file that it cannot read as text.
            let Some((text, file)) = file.and_then(|file| Some((self.panel.read_buffer(&file)?, file))) else {
                continue;
            };
            if let Some(document) = documents.get_mut(&uri) {
                self.report_text(&uri, document, text);
                continue;
            }
            let item = json!({"uri": uri, "languageId": "", "version": 1, "text": text});
            self.notify("textDocument/didOpen", json!({"textDocument": item}));
            documents.insert(uri, Document { file, version: 1, text, saved_text: None });
        }
        Ok(Value::Null)
    }

    /// The daemon sends one document per request, with its edits in document order.
    fn apply_edit(&self, documents: &mut HashMap<String, Document>, params: &str) -> Result<Value> {
        let params: Value = serde_json::from_str(params)?;
        let change = &params["edit"]["documentChanges"][0];
        let uri = change["textDocument"]["uri"].as_str().unwrap_or_default();
        let refuse = |reason: &str| Ok(json!({"applied": false, "failureReason": reason}));
        let Some(document) = documents.get_mut(uri) else { return refuse("the document is not open") };
        let Some(text) = self.panel.read_buffer(&document.file) else { return refuse("it cannot read the file") };
        self.report_text(uri, document, text);
        if change["textDocument"]["version"] != document.version {
            return refuse("the buffer has changed");
        }
        let disk_text = std::fs::read_to_string(&document.file).map_err(Error::failed)?;
        if document.saved_text.as_ref() != Some(&document.text) && !shows_text(&document.text, &disk_text) {
            return refuse("the buffer has unsaved changes; save it, then resume");
        }

        let positions = Positions::new(&document.text);
        let mut new_text = document.text.clone();
        for edit in Vec::<TextEdit>::deserialize(&change["edits"])?.iter().rev() {
            new_text
                .replace_range(positions.offset(edit.range.start)..positions.offset(edit.range.end), &edit.new_text);
        }
        if !self.panel.write_buffer(&document.file, new_text.clone()) {
            return refuse("`fs/write_text_file` failed");
        }
        document.saved_text = Some(new_text.clone());
        self.report_text(uri, document, new_text);
        self.notify("textDocument/didSave", json!({"textDocument": {"uri": uri}}));
        Ok(json!({"applied": true}))
    }

    /// Sends `didChange` if `text` differs from that of `document`.
    fn report_text(&self, uri: &str, document: &mut Document, text: String) {
        if text == document.text {
            return;
        }
        document.version += 1;
        document.text = text;
        let identifier = json!({"uri": uri, "version": document.version});
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": identifier, "contentChanges": [{"text": document.text}]}),
        );
    }

    fn notify(&self, method: &str, params: Value) {
        self.send(&Message::notification(method, to_json(&params)).to_frame());
    }

    /// A failure shows as the end of the daemon's messages.
    fn send(&self, frame: &[u8]) {
        let _ = (&self.stream).write_all(frame);
    }
}
