//! Bare `cairn` on a terminal, which util-linux's `script` provides.
#![cfg(target_os = "linux")]

use std::io::{Read, Write};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use cairn_test_support::PATIENCE;

use crate::*;

const SHIFT_TAB: &str = "\x1b[Z";

struct Terminal {
    script: Child,
    unread: Arc<Mutex<Vec<u8>>>,
}

impl Terminal {
    fn open(project: &Project) -> Self {
        let mut script = project.program("script");
        script
            .args(["-qefc", "exec \"$CAIRN\"", "/dev/null"])
            .env("CAIRN", Project::binary())
            .env("TERM", "xterm")
            .env("NO_COLOR", "1");
        let mut script = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, unread) = (script.stdout.take().unwrap(), Arc::<Mutex<Vec<u8>>>::default());
        let screen = unread.clone();
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                screen.lock().unwrap().extend(&bytes[..count]);
            }
        });
        Self { script, unread }
    }

    /// Waits until `text` is printed, and then types `keys`.
    #[track_caller]
    fn on(&mut self, text: &str, keys: &str) -> &mut Self {
        let start = Instant::now();
        while !text.is_empty() {
            let mut unread = self.unread.lock().unwrap();
            if let Some(at) = unread.windows(text.len()).position(|window| window == text.as_bytes()) {
                unread.drain(..at + text.len());
                break;
            }
            assert!(start.elapsed() < PATIENCE, "{text:?} never came after:\n{}", String::from_utf8_lossy(&unread));
            drop(unread);
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        self.script.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
        self
    }

    fn quit(&mut self, prompt: &str) {
        self.on(prompt, "\x04");
        assert!(self.script.wait().unwrap().success());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.script.kill();
        let _ = self.script.wait();
    }
}

#[test]
fn shift_tab_forces_a_plan_until_one_is_approved() {
    let mut project = project();
    let question = Turn::call("ask_user", json!({"question": "Which name?", "options": ["primary", "prime"]}));
    let revised = format!("{RENAME_ALPHA}\n### 2. Rename beta\n- rename: beta -> second\n");
    let model = script(&mut project, [question, submit(RENAME_ALPHA), submit(&revised)]);
    let mut terminal = Terminal::open(&project);
    terminal.on("agent> ", &format!("fix a.rs{SHIFT_TAB}")).on("plan> ", "\r");
    terminal.on("Other", "").on("Your answer:", "first\n");
    terminal.on("[r]evise", "r\n").on("What should change?", "beta too\n").on("added", "");
    assert_eq!(project.read("src/a.rs"), A);
    terminal.on("[r]evise", "a\n").quit("agent> ");
    assert!(project.read("src/b.rs").contains("fn second()"));
    let requests = model.requests();
    assert!(requests[0].prompts[0].ends_with("fix a.rs") && requests[1].last_result().ends_with("first"));
}

#[test]
fn an_edit_is_shown_before_it_is_made_and_a_reply_can_be_interrupted() {
    let mut project = project();
    let model = script(&mut project, [raise_alpha(), done(), raise_alpha(), done(), Turn::Hang, submit(RENAME_ALPHA)]);
    let mut terminal = Terminal::open(&project);
    terminal.on("agent> ", "raise the value in a.rs\r").on("+    2", "").on("[y/N]", "\n").on("agent> ", "");
    assert_eq!(project.read("src/a.rs"), A);
    terminal.on("", "raise it in a.rs, please\r").on("[y/N]", "y\n").on("agent> ", "why?\r");
    model.wait_for_requests(5);
    terminal
        .on("", "\x03")
        .on("agent> ", "/plan\r")
        .on("plan> ", "rename alpha\r")
        .on("[r]evise", "x\n")
        .quit("agent> ");
    assert_eq!(project.read("src/a.rs"), A.replace('1', "2"));
    assert_eq!(project.json(&["plan", "list"])["plans"], json!([]));
}

#[test]
fn without_a_terminal_there_is_no_conversation() {
    project().cairn(&[]).assert_exit_code(2).assert_output_contains("cairn --help");
}

#[test]
fn a_pause_prompts_with_the_keys_of_its_actions() {
    let project = project();
    let steps = format!("{RENAME_ALPHA}\n### 2. Rename beta\n- rename: beta -> second\n- manual: Is it right?\n");
    project.write("plan.md", plan(&steps));
    Terminal::open(&project)
        .on("agent> ", "/run plan.md\r")
        .on("[y]es, [o]ne, [N]o:", "o\r")
        .on("[y]es, [a]ll, [s]kip, [N]o:", "all\r")
        .on("skip step 2, reverting its changes to src/b.rs", "")
        .on("[y]es, [s]kip, [N]o:", "s\r")
        .on("1 skipped", "")
        .quit("agent> ");
    assert_eq!(project.read("src/b.rs"), B.replace("alpha", "first"));
}

#[test]
fn slash_command_accepts_quoted_arguments() {
    let project = project();
    project.write("my plan.md", plan(RENAME_ALPHA));
    Terminal::open(&project)
        .on("agent> ", "/run 'my plan.md\r")
        .on("end inside a quotation", "")
        .on("agent> ", "/run 'my plan.md' --yes\r")
        .quit("agent> ");
    assert_eq!(project.read("src/b.rs"), B.replace("alpha", "first"));
}
