//! VS Code, as code-server in Chromium, with the packaged extension.

mod extension;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{ChildStdout, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use cairn_test_support::{PATIENCE, Project};
use serde_json::{Value, json};

use crate::process::{Running, eventually, finish};
use crate::scenarios::{self, Editor, Saving};

#[test]
#[ignore = "needs code-server, Chromium and the packaged extension"]
fn every_scenario_holds() {
    let project = scenarios::project();
    scenarios::run_all(&project, &mut VsCode::start(&project, &Setup::default()));
}

#[test]
#[ignore = "needs code-server, Chromium and the packaged extension"]
fn a_discarded_buffer_does_not_lose_its_step_when_the_user_saves() {
    let project = scenarios::project();
    let mut code = VsCode::start(&project, &Setup { saving: Saving::ByUser, ..Setup::default() });
    scenarios::a_discarded_buffer_does_not_lose_its_step(&project, &mut code);
}

/// Two at once would only slow each other down.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

struct VsCode {
    saving: Saving,
    replies: BufReader<ChildStdout>,
    browser: Running,
    _server: Running,
    _turn: MutexGuard<'static, ()>,
}

/// How a window is set up. The default is what `cairn setup vscode` says to do, in a trusted folder.
#[derive(Default)]
struct Setup {
    saving: Saving,
    untrusted: bool,
    /// A package that carries the program, so that no setting names one.
    vsix: Option<PathBuf>,
    /// A `.code-workspace` file to open in place of the project's folder.
    workspace: Option<PathBuf>,
}

impl VsCode {
    fn start(project: &Project, setup: &Setup) -> Self {
        let turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        install(project, setup);
        let log = project.scratch("code-server.log");
        let mut server = code_server(project);
        server.args(["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-telemetry", "--disable-update-check"]);
        server.args((!setup.untrusted).then_some("--disable-workspace-trust"));
        let server = Running::start(server.stdout(File::create(&log).unwrap()).stderr(Stdio::null()));
        let mut address = None;
        eventually("code-server listens", || {
            address = fs::read_to_string(&log)
                .unwrap()
                .split_whitespace()
                .find(|it| it.starts_with("http://"))
                .map(String::from);
            address.is_some()
        });

        let chromium = finish(project.program("sh").args(["-c", "command -v chromium"])).success().stdout;
        let mut browser = project.program("node");
        browser.arg(Project::repository().join("tests/editors/vscode/browser.mjs")).arg(chromium.trim());
        let (kind, opened) = setup.workspace.as_deref().map_or(("folder", project.root()), |file| ("workspace", file));
        browser.arg(format!("{}?{kind}={}", address.unwrap(), opened.display())).arg(project.root());
        browser.envs(std::env::vars().filter(|(name, _)| name == "CAIRN_SCREENSHOTS"));
        browser.arg(PATIENCE.as_millis().to_string()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut browser = Running::start(&mut browser);
        let replies = BufReader::new(browser.0.stdout.take().unwrap());
        let mut code = Self { saving: setup.saving, replies, browser, _server: server, _turn: turn };
        code.act(&[if setup.untrusted { "restricted" } else { "ready" }]);
        code
    }

    fn attempt(&mut self, action: &[&str]) -> Option<Value> {
        writeln!(self.browser.0.stdin.as_ref()?, "{}", json!(action)).ok()?;
        let mut line = String::new();
        self.replies.read_line(&mut line).ok()?;
        serde_json::from_str(&line).ok()
    }

    /// One of the actions of `browser.mjs`, or a chapter of `tour.mjs`.
    #[track_caller]
    fn act(&mut self, action: &[&str]) {
        let outcome = self.attempt(action).expect("the browser is running; has `npm ci` been run?");
        assert!(outcome["error"].is_null(), "{action:?}: {}", outcome["error"].as_str().unwrap());
    }
}

fn code_server(project: &Project) -> Command {
    let mut command = project.program("code-server");
    command.env("EXTENSIONS_GALLERY", "{}").arg("--user-data-dir").arg(project.scratch("code"));
    command.arg("--extensions-dir").arg(project.scratch("extensions"));
    command
}

fn install(project: &Project, setup: &Setup) {
    let repository = Project::repository();
    fs::create_dir_all(project.scratch("extensions")).unwrap();
    let formatter = repository.join("tests/editors/vscode/formatter");
    finish(project.program("cp").arg("-R").arg(formatter).arg(project.scratch("extensions/test.formatter-1.0.0")))
        .success();
    let vsix = setup.vsix.clone().unwrap_or_else(|| repository.join("editor-clients/vscode/cairn.vsix"));
    finish(code_server(project).arg("--install-extension").arg(vsix)).success();

    let mut settings = json!({
        // In a browser VS Code saves by itself, which would hide every fault with unsaved buffers.
        "files.autoSave": "off",
        "[rust]": {"editor.formatOnSave": true},
        "editor.quickSuggestions": {"other": "off"},
        "editor.suggestOnTriggerCharacters": false,
        "editor.minimap.enabled": false,
        "workbench.editor.enablePreview": false,
        "workbench.startupEditor": "none",
        "workbench.colorTheme": "Default Dark Modern",
        "workbench.secondarySideBar.defaultVisibility": "hidden",
        "security.workspace.trust.startupPrompt": "never",
        "git.enabled": false,
        "workbench.welcomePage.walkthroughs.openOnInstall": false,
        "remote.autoForwardPorts": false,
        "editor.stickyScroll.enabled": false,
        "chat.disableAIFeatures": true,
        "telemetry.telemetryLevel": "off",
        "update.mode": "none",
        "extensions.autoCheckUpdates": false,
    });
    fs::create_dir_all(project.scratch("code/User")).unwrap();
    fs::write(project.scratch("code/User/settings.json"), settings.to_string()).unwrap();
    // A server reads machine-scoped settings from a file of their own.
    settings = if setup.vsix.is_some() { json!({}) } else { crate::setup::settings(project, "vscode") };
    settings["cairn.save"] = json!(setup.saving == Saving::ByCairn);
    fs::create_dir_all(project.scratch("code/Machine")).unwrap();
    fs::write(project.scratch("code/Machine/settings.json"), settings.to_string()).unwrap();
}

impl Drop for VsCode {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.attempt(&["screenshot", "failure"]);
            let page = self.attempt(&["describe"]).unwrap_or_default();
            eprintln!("VS Code:\n{}", page["value"].as_str().unwrap_or_default());
        }
        // At the end of its input the script closes Chromium, which is in a process group of its own.
        drop(self.browser.0.stdin.take());
        let _ = self.browser.0.wait();
    }
}

impl Editor for VsCode {
    fn open(&mut self, path: &str) {
        self.act(&["open", path]);
    }

    fn append(&mut self, text: &str) {
        self.act(&["append", text]);
    }

    fn save(&mut self) {
        self.act(&["save"]);
    }

    fn discard(&mut self) {
        self.act(&["command", "File: Revert File"]);
    }

    fn choose(&mut self, _line: usize, title: &str) {
        self.act(&["lens", title]);
    }

    fn saving(&self) -> Saving {
        self.saving
    }
}
