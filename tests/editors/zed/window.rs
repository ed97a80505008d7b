//! Works Zed by keys. It tells no other program what it shows, so each action is confirmed by what it sends to cairn.

use std::ffi::OsStr;
use std::fs;
use std::process::{Command, Stdio};

use cairn_test_support::Project;
use serde_json::{Value, json};

use crate::process::{Running, eventually, finish, insist};
use crate::scenarios::{Editor, FORMAT};
use crate::setup;
use crate::tap::{self, Tap};

/// How many rows of the menu of code actions have a key.
const MENU_ROWS: usize = 10;

pub(super) struct Zed<'a> {
    project: &'a Project,
    lsp: Tap,
    acp: Tap,
    _process: Running,
}

impl<'a> Zed<'a> {
    pub fn start(project: &'a Project, with_extension: bool) -> Self {
        if with_extension {
            install_extension(project);
        }
        let program = tap::install(project);
        configure(project, program.to_str().unwrap());
        // The settings name no program for the extension, which must find it on PATH.
        let path = format!("{}:{}", program.parent().unwrap().display(), std::env::var("PATH").unwrap());
        fs::write(project.scratch("user/.profile"), format!("export PATH='{path}'\n")).unwrap();

        let mut command = on_display(project, "zed-editor");
        command.env("PATH", path).env("SHELL", "/bin/sh").env("XDG_RUNTIME_DIR", project.scratch("user"));
        // Without a Vulkan driver Zed takes OpenGL, which works in software.
        command.env("ZED_ALLOW_EMULATED_GPU", "1").env("VK_ICD_FILENAMES", "none");
        if pictures().is_none() {
            // Drawing in software takes up Zed's main thread: while a spinner turns, all else waits for minutes.
            command.env("GALLIUM_NOOP", "1");
        }
        let log = fs::File::create(project.scratch("zed.log")).unwrap();
        command.arg(project.root()).stdout(log).stderr(Stdio::null());
        let (lsp, acp) = (Tap::new(project, "lsp"), Tap::new(project, "acp"));
        let zed = Self { project, lsp, acp, _process: Running::start(&mut command) };
        zed.wait_for_title("project");
        zed
    }

    /// Opens a file that cairn need not hear of.
    pub fn show(&self, path: &str) {
        finish(on_display(self.project, "zed").arg(self.project.path(path))).success();
        self.wait_for_title(path.rsplit('/').next().unwrap());
    }

    pub fn type_first_line(&self, text: &str) {
        self.keys(&["ctrl+Home", "Return", "Up"]);
        self.type_text(text);
    }

    pub fn save_all(&self) {
        self.keys(&["F7"]);
    }

    /// The key does nothing until the panel has loaded.
    pub fn open_agent_panel(&self) {
        insist("Zed has started the agent", || self.keys(&["F9"]), || !self.acp.sent("initialize").is_empty());
        eventually("the thread has begun", || !self.acp.served("session/new").is_empty());
    }

    /// Waits for the turn before to end, and sends a message.
    pub fn prompt(&self, text: &str) {
        let sent = || self.acp.sent("session/prompt").len();
        let earlier = sent();
        eventually("the last turn is over", || self.acp.served("session/prompt").len() == earlier);
        let send = || {
            self.keys(&["ctrl+a"]);
            self.type_text(text);
            self.keys(&["Return"]);
        };
        insist(&format!("Zed has sent {text:?}"), send, || sent() > earlier);
    }

    #[track_caller]
    pub fn wait_for_card(&self, title: &str) {
        let is_open = |(card, answer): &(Value, Option<Value>)| card["toolCall"]["title"] == title && answer.is_none();
        eventually(&format!("the panel asks {title:?}"), || {
            self.acp.asked("session/request_permission").iter().any(is_open)
        });
    }

    /// Agrees to the open card.
    pub fn allow(&self) {
        let answered = || self.acp.asked("session/request_permission").iter().filter(|card| card.1.is_some()).count();
        let earlier = answered();
        insist("the card is answered", || self.keys(&["F8"]), || answered() > earlier);
    }

    /// Waits for a message with buttons that holds these words, and gives its text.
    #[track_caller]
    pub fn wait_for_buttons(&self, words: &str) -> String {
        let shown = || self.lsp.asked("window/showMessageRequest").into_iter();
        let find = || shown().map(|(it, _)| it["message"].as_str().unwrap().to_owned()).find(|it| it.contains(words));
        eventually(&format!("a message says {words:?}"), || find().is_some());
        find().unwrap()
    }

    /// No key reaches a message's buttons, so this clicks where the second of two is.
    pub fn press_last_button(&self) {
        let click =
            || drop(finish(on_display(self.project, "xdotool").args(["mousemove", "1060", "810", "click", "1"])));
        let is_answered = || self.lsp.asked("window/showMessageRequest").iter().all(|(_, answer)| answer.is_some());
        insist("the button is pressed", click, is_answered);
    }

    pub fn picture(&self, name: &str) {
        if let Some(directory) = pictures() {
            // Nothing tells when Zed has drawn; at worst the picture is an early one.
            finish(
                on_display(self.project, "import")
                    .args(["-pause", "4", "-window", "root"])
                    .arg(format!("{directory}/zed-{name}.png")),
            );
        }
    }

    #[track_caller]
    fn wait_for_title(&self, part: &str) {
        let title = || finish(on_display(self.project, "xdotool").args(["getactivewindow", "getwindowname"])).stdout;
        eventually(&format!("Zed's title holds {part:?}"), || title().contains(part));
    }

    fn keys(&self, keys: &[&str]) {
        finish(on_display(self.project, "xdotool").arg("key").args(keys)).success();
    }

    fn type_text(&self, text: &str) {
        finish(on_display(self.project, "xdotool").args(["type", "--", text])).success();
    }

    /// Moves the cursor, which makes Zed ask for code actions, and gives the row of the one that starts with `title`.
    fn find_action(&self, line: usize, title: &str) -> Option<usize> {
        let lists = || {
            let lists = self.lsp.served("textDocument/codeAction").into_iter();
            lists
                .filter(|(asked, list)| asked["range"]["start"]["line"] == line - 1 && list.is_array())
                .map(|(_, list)| list)
                .collect::<Vec<_>>()
        };
        let earlier = lists().len();
        let keys = [vec!["ctrl+End", "ctrl+Home"], vec!["Down"; line - 1]].concat();
        insist("Zed has listed the code actions", || self.keys(&keys), || lists().len() > earlier);
        lists().pop()?.as_array()?.iter().position(|action| action["title"].as_str().unwrap().starts_with(title))
    }
}

impl Editor for Zed<'_> {
    fn open(&mut self, path: &str) {
        self.show(path);
        // A file that opens before the extension has loaded gets no server, unless Zed is asked again.
        let mut is_overdue = false;
        let ask_again = || {
            if std::mem::replace(&mut is_overdue, true) && self.lsp.sent("initialize").is_empty() {
                self.keys(&["F6"]);
            }
        };
        insist(&format!("Zed has told cairn of {path}"), ask_again, || self.lsp.has_opened(path));
    }

    fn append(&mut self, text: &str) {
        self.keys(&["ctrl+Home", "End"]);
        self.type_text(text);
    }

    fn save(&mut self) {
        self.keys(&["ctrl+s"]);
    }

    fn discard(&mut self) {
        self.keys(&["F10"]);
    }

    fn choose(&mut self, line: usize, title: &str) {
        let mut row = None;
        eventually(&format!("there is a code action {title:?}"), || {
            row = self.find_action(line, title);
            row.is_some()
        });
        let executed = || self.lsp.sent("workspace/executeCommand").len();
        let (earlier, key) = (executed(), format!("ctrl+alt+{}", row.unwrap()));
        self.keys(&["ctrl+period"]);
        self.picture("actions");
        // The key does nothing until the menu is open.
        eventually(&format!("Zed has run {title:?}"), || {
            self.keys(&[&key]);
            executed() > earlier
        });
    }
}

impl Drop for Zed<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.picture("failure");
            eprintln!("Zed:\n{}", fs::read_to_string(self.project.scratch("zed.log")).unwrap_or_default());
        }
    }
}

fn pictures() -> Option<String> {
    std::env::var("CAIRN_SCREENSHOTS").ok()
}

fn install_extension(project: &Project) {
    let directory = project.scratch("user/.local/share/zed/extensions/installed/cairn");
    fs::create_dir_all(&directory).unwrap();
    fs::copy(Project::repository().join("editor-clients/zed/extension.toml"), directory.join("extension.toml"))
        .unwrap();
    fs::copy(std::env::var("CAIRN_ZED_WASM").expect("run.sh sets it"), directory.join("extension.wasm")).unwrap();
}

fn configure(project: &Project, program: &str) {
    // Zed itself turns CRLF into LF whenever an outside formatter succeeds, so this one fails if it has nothing to do.
    let formatter = format!(
        "text=$(cat); tidy=$(echo \"$text\" | sed -E '{FORMAT}'); [ \"$tidy\" != \"$text\" ] && echo \"$tidy\""
    );
    let mut settings = json!({
        "telemetry": {"diagnostics": false, "metrics": false},
        "auto_update": false,
        "auto_install_extensions": {"html": false},
        "session": {"trust_all_worktrees": true},
        "show_completions_on_input": false,
        "cursor_blink": false,
        "prettier": {"allowed": false},
        "languages": {"Rust": {
            "language_servers": ["cairn"],
            "formatter": {"external": {"command": "sh", "arguments": ["-c", formatter]}},
        }},
        "agent_servers": setup::settings(project, "zed")["agent_servers"],
    });
    settings["agent_servers"]["cairn"]["command"] = json!(program);
    let mut keys = json!({
        "f6": "editor::RestartLanguageServer",
        "f7": "workspace::SaveAll",
        "f8": "agent::AllowOnce",
        "f9": ["agent::NewExternalAgentThread", {"agent": {"custom": {"name": "cairn"}}}],
        "f10": "editor::ReloadFile",
    });
    for row in 0..MENU_ROWS {
        keys[format!("ctrl-alt-{row}")] = json!(["editor::ConfirmCodeAction", {"item_ix": row}]);
    }
    let directory = project.scratch("user/.config/zed");
    fs::create_dir_all(&directory).unwrap();
    fs::write(directory.join("settings.json"), settings.to_string()).unwrap();
    fs::write(directory.join("keymap.json"), json!([{"bindings": keys}]).to_string()).unwrap();
}

fn on_display(project: &Project, program: impl AsRef<OsStr>) -> Command {
    let mut command = project.program(program);
    command.envs(["DISPLAY", "XAUTHORITY"].map(|name| (name, std::env::var(name).expect("run.sh sets it"))));
    command
}
