//! A scripted editor: it speaks LSP to `cairn lsp`, keeps buffers, and misbehaves on request.

mod session;

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Instant;

use cairn_protocol::wire::Frames;
use parking_lot::{Condvar, Mutex};
use serde_json::{Value, json};
use url::Url;

use self::session::{Session, position};
use crate::PATIENCE;

/// Which real editor's capabilities to declare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EditorKind {
    /// As VS Code and Neovim with their plugins: virtual documents, lenses, prompts, and saving on request.
    Plugin,
    /// Real files only, no prompts, and only the user saves.
    Helix,
    /// As Helix, but it has prompts and cannot be made to show a document.
    Zed,
}

/// What to do with one `workspace/applyEdit`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EditBehaviour {
    /// Applies it if the version matches. The default.
    Apply,
    /// Answers `applied: false`.
    Refuse,
    /// Answers `applied: true` and changes nothing.
    Ignore,
    /// Answers `applied: true` after making only the first half of the edits (of a single edit, half of its text).
    HalfApply,
    /// Does nothing until [`Editor::release_edit`].
    Hold,
}

/// Documents are named by a path relative to the root, an absolute path, or a URI. Dropping it kills the editor.
pub struct Editor {
    bridge: Child,
    root: PathBuf,
    shared: Arc<(Mutex<Session>, Condvar)>,
    /// The result of `initialize`.
    pub initialized: Value,
}

impl Editor {
    /// Starts `command`, which is `cairn lsp`, and initializes it with `root`.
    pub fn start(mut command: Command, root: &Path, kind: EditorKind) -> Self {
        let mut bridge = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let shared = Arc::new((Mutex::new(Session::new(bridge.stdin.take().unwrap(), kind)), Condvar::new()));
        let (mut output, reader) = (bridge.stdout.take().unwrap(), shared.clone());
        std::thread::spawn(move || {
            let mut frames = Frames::default();
            while let Ok(Some(body)) = frames.read(&mut output) {
                reader.0.lock().receive(serde_json::from_slice(&body).unwrap());
                reader.1.notify_all();
            }
            reader.0.lock().ended = true;
            reader.1.notify_all();
        });

        let mut editor = Self { bridge, root: root.to_owned(), shared, initialized: Value::Null };
        let plugin = kind == EditorKind::Plugin;
        let mut params = json!({
            "processId": null,
            "rootUri": Url::from_file_path(root).unwrap().as_str(),
            "initializationOptions": {"virtual_documents": plugin, "save": plugin},
            "capabilities": {
                "workspace": {"applyEdit": true, "codeLens": {"refreshSupport": plugin}},
                "window": {"workDoneProgress": true, "showDocument": {"support": plugin}},
            },
        });
        if kind != EditorKind::Helix {
            params["capabilities"]["window"]["showMessage"] = json!({"messageActionItem": {}});
        }
        editor.initialized = editor.request("initialize", params);
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, document: &str) -> String {
        match document.contains("://") {
            true => document.to_owned(),
            false => Url::from_file_path(self.root.join(document)).unwrap().into(),
        }
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.shared.0.lock().notify(method, params);
    }

    /// The result, or the JSON-RPC error.
    #[track_caller]
    pub fn try_request(&self, method: &str, params: Value) -> Result<Value, Value> {
        let id = self.shared.0.lock().request(method, params);
        let mut response = self.wait(method, |session| session.responses.remove(&id));
        response.get("error").cloned().map_or_else(|| Ok(response["result"].take()), Err)
    }

    #[track_caller]
    pub fn request(&self, method: &str, params: Value) -> Value {
        self.try_request(method, params).unwrap_or_else(|error| panic!("{method} failed: {error}"))
    }

    /// Returns once the daemon has seen everything sent so far. Needed before acting through another client.
    pub fn sync(&self) {
        self.request("cairn/status", json!({}));
    }

    /// Opens a file with the text that the disk holds, or a virtual document.
    pub fn open(&self, document: &str) {
        let uri = self.uri(document);
        let text = match Url::parse(&uri).unwrap() {
            url if url.scheme() == "file" => std::fs::read_to_string(url.to_file_path().unwrap()).unwrap(),
            _ => self.request("cairn/readDocument", json!({"uri": uri}))["text"].as_str().unwrap().to_owned(),
        };
        self.shared.0.lock().open(uri, text.trim_start_matches('\u{feff}').to_owned());
        self.sync();
    }

    /// Opens a file with text that the disk does not hold, as an editor does when it reconnects.
    pub fn open_unsaved(&self, document: &str, text: &str) {
        self.shared.0.lock().open(self.uri(document), text.to_owned());
        self.sync();
    }

    pub fn text(&self, document: &str) -> String {
        self.shared.0.lock().buffers[&self.uri(document)].text.clone()
    }

    /// Types `new` over the first `old`, without saving.
    #[track_caller]
    pub fn replace(&self, document: &str, old: &str, new: &str) {
        let text = self.text(document);
        let start = text.find(old).unwrap_or_else(|| panic!("{old:?} is not in {text:?}"));
        let range = json!({"start": position(&text, start), "end": position(&text, start + old.len())});
        self.shared.0.lock().edit(&self.uri(document), &[json!({"range": range, "newText": new})]);
        self.sync();
    }

    pub fn save(&self, document: &str) {
        self.shared.0.lock().save(&self.uri(document));
        self.sync();
    }

    /// Closes the buffer, discarding what is not saved.
    pub fn close(&self, document: &str) {
        self.shared.0.lock().buffers.remove(&self.uri(document));
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": self.uri(document)}}));
        self.sync();
    }

    /// Passes the text through `format` on every save.
    pub fn format_on_save(&self, format: fn(&str) -> String) {
        self.shared.0.lock().formatter = Some(format);
    }

    /// Queues a behaviour; each `workspace/applyEdit` uses up one.
    pub fn on_next_edit(&self, behaviour: EditBehaviour) {
        self.shared.0.lock().behaviours.push_back(behaviour);
    }

    /// Waits until an edit is being held.
    pub fn wait_for_held_edit(&self) {
        self.wait("a held edit", |session| session.held.as_ref().map(drop));
    }

    pub fn release_edit(&self, behaviour: EditBehaviour) {
        let request = self.wait("a held edit", |session| session.held.take());
        self.shared.0.lock().apply_edit(&request, behaviour);
    }

    /// Answers every later request of the daemon with this method by `result`.
    pub fn answer(&self, method: &str, result: Value) {
        self.shared.0.lock().answers.insert(method.to_owned(), result);
    }

    /// The parameters of every message of this method received so far and not taken by [`Self::wait_for`].
    pub fn received(&self, method: &str) -> Vec<Value> {
        let session = self.shared.0.lock();
        session.inbox.iter().filter(|message| message["method"] == method).map(|it| it["params"].clone()).collect()
    }

    /// Waits for a message of this method whose parameters satisfy `wanted`, and takes it.
    #[track_caller]
    pub fn wait_for(&self, method: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        self.wait(method, |session| {
            let at = session.inbox.iter().position(|it| it["method"] == method && wanted(&it["params"]))?;
            Some(session.inbox.remove(at)["params"].take())
        })
    }

    /// Waits until the document's current diagnostics satisfy `wanted`.
    #[track_caller]
    pub fn wait_for_diagnostics(&self, document: &str, wanted: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        let uri = self.uri(document);
        self.wait("diagnostics", |session| session.diagnostics.get(&uri).filter(|found| wanted(found)).cloned())
    }

    /// `{textDocument, position}` at the start of the first `needle`.
    #[track_caller]
    pub fn at(&self, document: &str, needle: &str) -> Value {
        let text = self.text(document);
        let offset = text.find(needle).unwrap_or_else(|| panic!("{needle:?} is not in {text:?}"));
        json!({"textDocument": {"uri": self.uri(document)}, "position": position(&text, offset)})
    }

    /// The code actions with the cursor on the first `needle`.
    #[track_caller]
    pub fn code_actions(&self, document: &str, needle: &str) -> Vec<Value> {
        let at = self.at(document, needle);
        let range = json!({"start": at["position"], "end": at["position"]});
        let params = json!({"textDocument": at["textDocument"], "range": range, "context": {"diagnostics": []}});
        self.request("textDocument/codeAction", params).as_array().cloned().unwrap_or_default()
    }

    /// Chooses the code action at `needle` whose title holds `title`, as soon as it is offered.
    #[track_caller]
    pub fn choose(&self, document: &str, needle: &str, title: &str) {
        let deadline = Instant::now() + PATIENCE;
        let action = loop {
            let actions = self.code_actions(document, needle);
            if let Some(action) = actions.iter().find(|action| action["title"].as_str().unwrap().contains(title)) {
                break action.clone();
            }
            let messages = self.received("window/showMessage");
            assert!(Instant::now() < deadline, "no action {title:?} in {actions:#?}\nafter {messages:#?}");
            std::thread::sleep(std::time::Duration::from_millis(20));
        };
        for (uri, edits) in action["edit"]["changes"].as_object().into_iter().flatten() {
            self.shared.0.lock().edit(uri, edits.as_array().unwrap());
        }
        if let Some(command) = action.get("command") {
            self.request("workspace/executeCommand", command.clone());
        }
    }

    /// Leaves politely, and returns the exit status of `cairn lsp`.
    pub fn quit(mut self) -> Option<i32> {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        self.bridge.wait().unwrap().code()
    }

    #[track_caller]
    fn wait<T>(&self, what: &str, mut find: impl FnMut(&mut Session) -> Option<T>) -> T {
        let deadline = Instant::now() + PATIENCE;
        let mut session = self.shared.0.lock();
        loop {
            if let Some(found) = find(&mut session) {
                return found;
            }
            let over = session.ended || self.shared.1.wait_until(&mut session, deadline).timed_out();
            assert!(!over, "{what} never came; received {:#}", json!(session.inbox));
        }
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.bridge.kill();
        let _ = self.bridge.wait();
    }
}
