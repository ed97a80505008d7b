//! Helix in tmux, with nothing but the `languages.toml` that `cairn setup helix` prints.

mod actions;
mod languages;
mod trial;

use std::fs;

use cairn_test_support::{CommandOutput, Project};

use crate::process::{eventually, finish};
use crate::scenarios::{Editor, FORMAT, separate_tests, with_scenarios};
use crate::setup;
use crate::tap::{self, Tap};

with_scenarios!(separate_tests, start, "needs Helix and tmux");

fn start(project: &Project) -> Helix<'_> {
    Helix::start(project)
}

struct Helix<'a> {
    project: &'a Project,
    tap: Tap,
}

impl<'a> Helix<'a> {
    fn start(project: &'a Project) -> Self {
        let directory = project.scratch("user/.config/helix");
        fs::create_dir_all(&directory).unwrap();
        // The usual server stays in the list, as one that is not installed.
        let formatter = format!("name = \"rust\"\nformatter = {{ command = \"sed\", args = [\"-E\", \"{FORMAT}\"] }}");
        let (binary, tapped) = (Project::binary().canonicalize().unwrap(), tap::install(project));
        let languages = setup::printed(project, "helix").replace("name = \"rust\"", &formatter);
        let languages = languages.replace(binary.to_str().unwrap(), tapped.to_str().unwrap());
        fs::write(
            directory.join("languages.toml"),
            languages + "[language-server.rust-analyzer]\ncommand = \"absent\"\n",
        )
        .unwrap();
        fs::write(
            directory.join("config.toml"),
            "[editor]\nauto-completion = false\nauto-info = false\npopup-border = \"all\"\n",
        )
        .unwrap();
        let helix = Self { project, tap: Tap::new(project, "lsp") };
        helix.tmux(&["-f", "/dev/null", "new-session", "-d", "-x", "140", "-y", "40", "exec hx"]).success();
        helix.wait_for("[scratch]");
        helix
    }

    fn tmux(&self, arguments: &[&str]) -> CommandOutput {
        let socket = self.project.scratch("tmux.socket");
        finish(self.project.program("tmux").env("LANG", "C.UTF-8").arg("-S").arg(socket).args(arguments))
    }

    fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p"]).stdout
    }

    fn status_line(&self) -> String {
        self.screen().lines().rfind(|line| line.contains(" sel")).unwrap_or_default().to_owned()
    }

    #[track_caller]
    fn wait_for(&self, text: &str) {
        eventually(&format!("Helix shows {text:?}"), || self.screen().contains(text));
    }

    fn keys(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat()).success();
    }

    fn type_text(&self, text: &str) {
        // tmux reads a final semicolon as the end of its own command.
        self.keys(&["-l", "--", &text.strip_suffix(';').map_or_else(|| text.to_owned(), |rest| format!("{rest}\\;"))]);
    }

    /// A key sent on the heels of Escape would be read as Alt and that key.
    fn escape(&self) {
        eventually("Helix is in insert mode", || self.status_line().contains("INS"));
        self.keys(&["Escape"]);
        eventually("Helix is in normal mode", || self.status_line().contains("NOR"));
    }

    fn command(&self, command: &str) {
        self.type_text(&format!(":{command}"));
        self.keys(&["Enter"]);
    }

    /// Opens the menu of code actions, and gives the position of the one that starts with `title`.
    /// Without one, leaves the menu closed.
    fn find_action(&self, title: &str) -> Option<usize> {
        // Once the pending key shows, every earlier key has been taken, and no earlier popup is on the screen.
        self.keys(&["Space"]);
        self.wait_for("<space>");
        let lists = || self.tap.served("textDocument/codeAction");
        let earlier = lists().len();
        self.keys(&["a"]);
        eventually("cairn has listed the code actions", || lists().len() > earlier);
        lists().pop()?.1.as_array()?.first()?;

        let mut screen = String::new();
        eventually("the menu is open", || {
            screen = self.screen();
            screen.contains('┘')
        });
        let menu = screen.lines().skip_while(|line| !line.contains('┌')).skip(1);
        let position = menu.take_while(|line| !line.contains('└')).position(|line| line.contains(title));
        if position.is_none() {
            self.keys(&["Escape"]);
            eventually("the menu has closed", || !self.screen().contains('┌'));
        }
        position
    }

    /// Takes a code action, and waits for the message that it makes Helix send.
    fn act(&self, line: usize, title: &str, method: &str) {
        self.command(&format!("goto {line}"));
        let mut position = None;
        eventually(&format!("there is a code action {title:?}"), || {
            position = self.find_action(title);
            position.is_some()
        });
        let earlier = self.tap.sent(method).len();
        self.keys(&[vec!["Down"; position.unwrap()], vec!["Enter"]].concat());
        eventually(&format!("Helix has taken {title:?}"), || self.tap.sent(method).len() > earlier);
    }

    fn apply_fix(&self, line: usize, title: &str) {
        self.act(line, title, "textDocument/didChange");
    }

    /// Helix finishes its writes first.
    fn quit(&self) {
        self.command("quit-all");
        eventually("Helix has gone", || self.screen().is_empty());
    }

    /// Types a `cairn:` line at the top, and chooses what it is for.
    fn say(&mut self, words: &str, title: &str) {
        self.type_text(&format!("ggOcairn: {words}"));
        self.escape();
        self.choose(1, title);
    }
}

impl Drop for Helix<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("Helix:\n{}", self.screen());
        }
        self.tmux(&["kill-server"]);
    }
}

impl Editor for Helix<'_> {
    fn open(&mut self, path: &str) {
        self.command(&format!("open {path}"));
        eventually(&format!("Helix shows {path}"), || self.status_line().contains(path));
        eventually(&format!("Helix has told cairn of {path}"), || self.tap.has_opened(path));
    }

    fn append(&mut self, text: &str) {
        self.type_text(&format!("ggA{text}"));
        self.escape();
    }

    fn save(&mut self) {
        self.command("write");
    }

    fn discard(&mut self) {
        self.command("reload");
    }

    fn choose(&mut self, line: usize, title: &str) {
        self.act(line, title, "workspace/executeCommand");
    }
}
