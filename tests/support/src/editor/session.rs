//! The scripted editor's buffers, and its answers to the daemon.

use std::collections::{HashMap, VecDeque};
use std::io::Write;
use std::process::ChildStdin;
use std::sync::mpsc;

use cairn_protocol::wire::frame;
use serde_json::{Value, json};
use url::Url;

use super::{EditBehaviour, EditorKind};

pub(super) struct Buffer {
    pub text: String,
    version: i64,
}

pub(super) struct Session {
    outbox: mpsc::Sender<Value>,
    kind: EditorKind,
    last_id: u64,
    pub ended: bool,
    pub buffers: HashMap<String, Buffer>,
    pub formatter: Option<fn(&str) -> String>,
    pub behaviours: VecDeque<EditBehaviour>,
    pub held: Option<Value>,
    pub answers: HashMap<String, Value>,
    pub responses: HashMap<u64, Value>,
    pub diagnostics: HashMap<String, Vec<Value>>,
    pub inbox: Vec<Value>,
}

impl Session {
    pub fn new(mut input: ChildStdin, kind: EditorKind) -> Self {
        let (outbox, messages) = mpsc::channel::<Value>();
        std::thread::spawn(move || {
            messages.iter().try_for_each(|it| input.write_all(&frame(it.to_string().as_bytes())))
        });
        Self {
            outbox,
            kind,
            last_id: 0,
            ended: false,
            buffers: HashMap::new(),
            formatter: None,
            behaviours: VecDeque::new(),
            held: None,
            answers: HashMap::new(),
            responses: HashMap::new(),
            diagnostics: HashMap::new(),
            inbox: Vec::new(),
        }
    }

    fn send(&self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        let _ = self.outbox.send(message);
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(json!({"method": method, "params": params}));
    }

    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    pub fn receive(&mut self, message: Value) {
        let Some(method) = message["method"].as_str() else {
            self.responses.insert(message["id"].as_u64().unwrap_or_default(), message);
            return;
        };
        let params = &message["params"];
        let unsupported = match self.kind {
            EditorKind::Plugin => "",
            EditorKind::Helix => "window/showMessageRequest",
            EditorKind::Zed => "window/showDocument",
        };
        match method {
            "textDocument/publishDiagnostics" => {
                let diagnostics = params["diagnostics"].as_array().unwrap().clone();
                self.diagnostics.insert(params["uri"].as_str().unwrap().to_owned(), diagnostics);
            }
            "workspace/applyEdit" => {
                let behaviour = self.behaviours.pop_front().unwrap_or(EditBehaviour::Apply);
                self.apply_edit(&message, behaviour);
            }
            "cairn/save" => {
                let uri = params["uri"].as_str().unwrap();
                let before = self.buffers[uri].text.clone();
                self.save(uri);
                self.send(json!({"id": message["id"], "result": {"before": before, "after": self.buffers[uri].text}}));
            }
            _ if message["id"].is_null() => {}
            _ if method == unsupported => {
                self.send(json!({"id": message["id"], "error": {"code": -32601, "message": "method not found"}}));
            }
            "window/showDocument" => self.send(json!({"id": message["id"], "result": {"success": true}})),
            _ => self.send(json!({"id": message["id"], "result": self.answers.get(method)})),
        }
        self.inbox.push(message);
    }

    pub fn apply_edit(&mut self, request: &Value, behaviour: EditBehaviour) {
        let change = &request["params"]["edit"]["documentChanges"][0];
        let uri = change["textDocument"]["uri"].as_str().unwrap();
        let current = self.buffers.get(uri).is_some_and(|buffer| change["textDocument"]["version"] == buffer.version);
        let mut edits = change["edits"].as_array().unwrap().clone();
        let applied = match behaviour {
            EditBehaviour::Hold => return self.held = Some(request.clone()),
            EditBehaviour::Ignore => true,
            EditBehaviour::Refuse => false,
            _ if !current => false,
            EditBehaviour::Apply | EditBehaviour::HalfApply => {
                if behaviour == EditBehaviour::HalfApply && edits.len() > 1 {
                    edits.truncate(edits.len() / 2);
                } else if behaviour == EditBehaviour::HalfApply {
                    let text = edits[0]["newText"].as_str().unwrap();
                    edits[0]["newText"] = json!(text[..text.floor_char_boundary(text.len() / 2)]);
                }
                self.edit(uri, &edits);
                true
            }
        };
        self.send(json!({"id": request["id"], "result": {"applied": applied}}));
    }

    pub fn open(&mut self, uri: String, text: String) {
        let document = json!({"uri": uri, "languageId": "", "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
        self.buffers.insert(uri, Buffer { text, version: 1 });
    }

    /// Applies LSP text edits, which are in document order, and reports them.
    pub fn edit(&mut self, uri: &str, edits: &[Value]) {
        let buffer = self.buffers.get_mut(uri).unwrap();
        let mut changes = Vec::new();
        for edit in edits.iter().rev() {
            let range = offset(&buffer.text, &edit["range"]["start"])..offset(&buffer.text, &edit["range"]["end"]);
            buffer.text.replace_range(range, edit["newText"].as_str().unwrap());
            changes.push(json!({"range": edit["range"], "text": edit["newText"]}));
        }
        buffer.version += 1;
        let document = json!({"uri": uri, "version": buffer.version});
        self.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": changes}));
    }

    pub fn save(&mut self, uri: &str) {
        if let Some(format) = self.formatter {
            let text = &self.buffers[uri].text;
            let range = json!({"start": position(text, 0), "end": position(text, text.len())});
            self.edit(uri, &[json!({"range": range, "newText": format(text)})]);
        }
        let (url, text) = (Url::parse(uri).unwrap(), self.buffers[uri].text.clone());
        if url.scheme() == "file" {
            let path = url.to_file_path().unwrap();
            let marked = std::fs::read_to_string(&path).is_ok_and(|old| old.starts_with('\u{feff}'));
            std::fs::write(path, if marked { format!("\u{feff}{text}") } else { text }).unwrap();
        } else {
            self.request("cairn/writeDocument", json!({"uri": uri, "text": text}));
        }
        self.notify("textDocument/didSave", json!({"textDocument": {"uri": uri}}));
    }
}

/// The UTF-16 position of a byte offset. Written apart from the daemon's conversion, so that each checks the other.
pub(super) fn position(text: &str, offset: usize) -> Value {
    let column = text[..offset].rsplit('\n').next().unwrap().encode_utf16().count();
    json!({"line": text[..offset].matches('\n').count(), "character": column})
}

fn offset(text: &str, position: &Value) -> usize {
    let (line, column) = (position["line"].as_u64().unwrap(), position["character"].as_u64().unwrap());
    let start: usize = text.split_inclusive('\n').take(line as usize).map(str::len).sum();
    let units: Vec<u16> = text[start..].lines().next().unwrap_or("").encode_utf16().take(column as usize).collect();
    start + String::from_utf16(&units).unwrap().len()
}
