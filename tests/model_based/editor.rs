//! The scripted editor. Unlike the one in `cairn_test_support`, it tells the model what each save overwrites.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::ChildStdin;

use cairn_protocol::wire::frame;
use serde_json::{Value, json};

use crate::action::{EditorAction, EditorOptions};
use crate::model::{Model, Save, SaveOrigin};
use crate::tree::{Files, Markers, find_markers, insert_marker_line};

struct Buffer {
    text: String,
    version: u64,
    /// The text when it was last loaded or saved.
    saved_text: String,
    /// The file's text when cairn edited the unmodified buffer. From then on cairn, not the user, is responsible if
    /// the buffer lacks a part of it.
    disk_text_at_edit: Option<String>,
    /// The markers that edits added or removed after they had timed out.
    late_markers: Markers,
}

pub struct Editor {
    pub options: EditorOptions,
    /// What cairn has asked of it, for the transcript.
    pub log: Vec<String>,
    root: PathBuf,
    stdin: ChildStdin,
    buffers: BTreeMap<String, Buffer>,
    last_request_id: u64,
    requests_before_stall: Option<usize>,
    queued_requests: Vec<Value>,
}

impl Editor {
    pub fn new(options: EditorOptions, root: PathBuf, stdin: ChildStdin) -> Self {
        Self {
            options,
            log: Vec::new(),
            root,
            stdin,
            buffers: BTreeMap::new(),
            last_request_id: 0,
            requests_before_stall: None,
            queued_requests: Vec::new(),
        }
    }

    pub fn list_paths(&self) -> Vec<String> {
        self.buffers.keys().cloned().collect()
    }

    pub fn get_texts(&self) -> Files {
        self.buffers.iter().map(|(path, buffer)| (path.clone(), buffer.text.clone())).collect()
    }

    pub fn perform_action(&mut self, action: &EditorAction, model: &mut Model) {
        match action {
            EditorAction::Open { path } => self.open_buffer(path),
            EditorAction::Type { path, line_index } => {
                self.open_buffer(path);
                self.type_line(path, *line_index, model);
            }
            EditorAction::Save { path } => self.save_buffer(path, SaveOrigin::User, model),
            EditorAction::SaveAll => {
                for (path, text) in self.get_texts() {
                    if text != self.buffers[&path].saved_text {
                        self.save_buffer(&path, SaveOrigin::User, model);
                    }
                }
            }
            EditorAction::Close { path } => self.close_buffer(path, model),
            EditorAction::Stall { request_count } => self.requests_before_stall = Some(*request_count),
            EditorAction::Wake => {}
        }
    }

    pub fn format_uri(&self, path: &str) -> String {
        format!("file://{}/{path}", self.root.display())
    }

    fn read_file(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.root.join(path)).ok()
    }

    fn send_message(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.stdin.write_all(&frame(message.to_string().as_bytes())).unwrap();
    }

    pub fn send_notification(&mut self, method: &str, params: Value) {
        self.send_message(json!({"method": method, "params": params}));
    }

    /// Returns the request's id.
    pub fn send_request(&mut self, method: &str, params: Value) -> u64 {
        self.last_request_id += 1;
        self.send_message(json!({"id": self.last_request_id, "method": method, "params": params}));
        self.last_request_id
    }

    /// Does nothing if `path` is open already or does not exist.
    fn open_buffer(&mut self, path: &str) {
        let Some(text) = self.read_file(path).filter(|_| !self.buffers.contains_key(path)) else { return };
        let document = json!({"uri": self.format_uri(path), "languageId": "typescript", "version": 1, "text": text});
        self.send_notification("textDocument/didOpen", json!({"textDocument": document}));
        let buffer = Buffer {
            saved_text: text.clone(),
            text,
            version: 1,
            disk_text_at_edit: None,
            late_markers: Markers::new(),
        };
        self.buffers.insert(path.into(), buffer);
    }

    fn type_line(&mut self, path: &str, line_index: usize, model: &mut Model) {
        let Some(buffer) = self.buffers.get(path) else { return };
        let marker = model.add_typed_line(path);
        self.log.push(format!("typed {marker}"));
        self.set_text(path, insert_marker_line(&buffer.text, line_index, &marker));
    }

    fn close_buffer(&mut self, path: &str, model: &mut Model) {
        let Some(buffer) = self.buffers.remove(path) else { return };
        model.record_discard(&find_markers(path, Some(&buffer.text)));
        self.send_notification("textDocument/didClose", json!({"textDocument": {"uri": self.format_uri(path)}}));
    }

    fn save_buffer(&mut self, path: &str, origin: SaveOrigin, model: &mut Model) {
        let disk_text = self.read_file(path);
        let Some(buffer) = self.buffers.get_mut(path) else { return };
        let base_text = buffer.disk_text_at_edit.take().unwrap_or_else(|| buffer.saved_text.clone());
        model.record_save(&Save {
            origin,
            base_markers: find_markers(path, Some(&base_text)),
            disk_markers: find_markers(path, disk_text.as_deref()),
            buffer_markers: find_markers(path, Some(&buffer.text)),
            late_markers: std::mem::take(&mut buffer.late_markers),
        });
        fs::write(self.root.join(path), &buffer.text).unwrap();
        buffer.saved_text = buffer.text.clone();
        self.send_notification("textDocument/didSave", json!({"textDocument": {"uri": self.format_uri(path)}}));
    }

    /// Makes unmodified buffers follow the disk, if this editor does that. Returns `true` if any buffer changed.
    pub fn reload_buffers(&mut self, model: &mut Model) -> bool {
        if !self.options.reloads_files || self.is_stalled() {
            return false;
        }
        let mut has_changed = false;
        for (path, text) in self.get_texts() {
            let disk_text = self.read_file(&path);
            if text != self.buffers[&path].saved_text || disk_text.as_ref() == Some(&text) {
                continue;
            }
            has_changed = true;
            self.log.push(format!("the editor follows the disk for {path}"));
            match disk_text {
                Some(disk_text) => {
                    self.buffers.get_mut(&path).unwrap().saved_text = disk_text.clone();
                    self.set_text(&path, disk_text);
                }
                None => self.close_buffer(&path, model),
            }
        }
        has_changed
    }

    fn set_text(&mut self, path: &str, text: String) {
        let uri = self.format_uri(path);
        let buffer = self.buffers.get_mut(path).unwrap();
        buffer.version += 1;
        let params =
            json!({"textDocument": {"uri": uri, "version": buffer.version}, "contentChanges": [{"text": text}]});
        buffer.text = text;
        self.send_notification("textDocument/didChange", params);
    }

    /// Returns `true` from [`EditorAction::Stall`] until the stall has ended.
    pub fn is_stall_pending(&self) -> bool {
        self.requests_before_stall.is_some()
    }

    pub fn is_stalled(&self) -> bool {
        !self.queued_requests.is_empty()
    }

    /// Ends a stall, and handles the requests that were queued during it.
    pub fn wake_up(&mut self, model: &mut Model) {
        for request in std::mem::take(&mut self.queued_requests) {
            self.requests_before_stall = None;
            self.answer_request(&request, true, model);
        }
    }

    pub fn receive_request(&mut self, request: Value, model: &mut Model) {
        if request["method"] != "workspace/applyEdit" && request["method"] != "cairn/save" {
            return self.send_message(json!({"id": request["id"], "result": null}));
        }
        if self.requests_before_stall == Some(0) {
            self.log.push(format!("the editor stalls on {}", request["method"]));
            return self.queued_requests.push(request);
        }
        self.requests_before_stall = self.requests_before_stall.map(|count| count - 1);
        self.answer_request(&request, false, model);
    }

    fn answer_request(&mut self, request: &Value, is_late: bool, model: &mut Model) {
        let params = &request["params"];
        let change = &params["edit"]["documentChanges"][0];
        let uri = params["uri"].as_str().or(change["textDocument"]["uri"].as_str()).unwrap();
        let path = uri.strip_prefix(&self.format_uri("")).unwrap();
        let result = match self.buffers.get(path) {
            Some(buffer) if request["method"] == "cairn/save" => {
                let result = json!({"before": buffer.text, "after": buffer.text});
                self.log.push(format!("the editor saves {path} on request"));
                self.save_buffer(path, if is_late { SaveOrigin::LateRequest } else { SaveOrigin::Request }, model);
                result
            }
            None if request["method"] == "cairn/save" => Value::Null,
            Some(buffer) if change["textDocument"]["version"] == buffer.version => {
                self.apply_edits(path, change["edits"].as_array().unwrap(), is_late);
                json!({"applied": true})
            }
            _ => {
                self.log.push(format!("the editor refuses an outdated edit of {path}"));
                json!({"applied": false})
            }
        };
        self.send_message(json!({"id": request["id"], "result": result}));
    }

    fn apply_edits(&mut self, path: &str, edits: &[Value], is_late: bool) {
        let disk_text = self.read_file(path);
        let buffer = self.buffers.get_mut(path).unwrap();
        let mut text = buffer.text.clone();
        for edit in edits.iter().rev() {
            let [start, end] = ["start", "end"].map(|bound| compute_offset(&buffer.text, &edit["range"][bound]));
            text.replace_range(start..end, edit["newText"].as_str().unwrap());
        }
        let markers = find_markers(path, Some(&text));
        if is_late {
            buffer.late_markers.extend(&markers ^ &find_markers(path, Some(&buffer.text)));
        }
        if text == buffer.saved_text || disk_text.as_ref() == Some(&text) {
            buffer.saved_text = text.clone();
            buffer.disk_text_at_edit = None;
        } else if buffer.text == buffer.saved_text && !is_late {
            buffer.disk_text_at_edit = disk_text;
        }
        self.log.push(format!("the editor applies an edit to {path}, which then has {markers:?}"));
        self.set_text(path, text);
    }
}

/// Converts an LSP position in ASCII `text` to a byte offset.
fn compute_offset(text: &str, position: &Value) -> usize {
    let [line, column] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
    text.split_inclusive('\n').take(line).map(str::len).sum::<usize>() + column
}
