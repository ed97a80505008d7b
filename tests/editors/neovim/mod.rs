//! Headless Neovim with the plugin.

mod plugin;

use std::fs;
use std::process::Stdio;

use cairn_test_support::{CommandOutput, Project};
use serde_json::{Value, json};

use crate::process::{Running, eventually, finish};
use crate::scenarios::{Editor, FORMAT, Saving, separate_tests, with_scenarios};
use crate::setup;

mod saved_by_cairn {
    use super::*;

    fn start(project: &Project) -> Neovim<'_> {
        Neovim::start(project)
    }

    with_scenarios!(separate_tests, start, "needs Neovim");
}

mod saved_by_user {
    use super::*;

    pub(super) fn start(project: &Project) -> Neovim<'_> {
        let mut nvim = Neovim::start(project);
        nvim.lua("require('cairn').setup({ save = false })");
        nvim.saving = Saving::ByUser;
        nvim
    }

    with_scenarios!(separate_tests, start, "needs Neovim");
}

struct Neovim<'a> {
    project: &'a Project,
    saving: Saving,
    _process: Running,
}

impl<'a> Neovim<'a> {
    fn start(project: &'a Project) -> Self {
        let (init, socket) = (project.scratch("init.lua"), project.scratch("nvim.socket"));
        fs::write(&init, setup::printed(project, "neovim") + include_str!("harness.lua")).unwrap();
        // Without this directory Neovim may put its log in the project.
        fs::create_dir_all(project.scratch("user/.local/state/nvim")).unwrap();
        let mut command = project.program("nvim");
        command.args(["--headless", "-n", "-i", "NONE", "-u"]).arg(init).arg("--listen").arg(&socket);
        let nvim = Self {
            project,
            saving: Saving::ByCairn,
            _process: Running::start(command.env("FORMAT", FORMAT).stderr(Stdio::null())),
        };
        eventually("Neovim has started", || nvim.remote("--remote-expr", "v:vim_did_enter").stdout.trim() == "1");
        nvim
    }

    fn remote(&self, flag: &str, argument: &str) -> CommandOutput {
        let socket = self.project.scratch("nvim.socket");
        finish(
            self.project.program("nvim").args(["--clean", "--headless", "--server"]).arg(socket).args([flag, argument]),
        )
    }

    fn try_lua(&self, expression: &str) -> CommandOutput {
        let encoded = format!("vim.json.encode({{ ({expression}) }})");
        self.remote("--remote-expr", &format!("luaeval('{}')", encoded.replace('\'', "''")))
    }

    #[track_caller]
    fn lua(&self, expression: &str) -> Value {
        self.try_lua(expression).success().json()[0].clone()
    }

    /// Returns when Neovim has taken every key.
    fn keys(&self, keys: &str) {
        let mark = self.lua("(vim.g.typed or 0) + 1");
        self.remote("--remote-send", &format!("{keys}<Cmd>let g:typed = {mark}<CR>")).success();
        self.wait_for("vim.g.typed", mark);
    }

    #[track_caller]
    fn command(&self, command: &str) {
        self.lua(&format!("vim.cmd([==[{command}]==])"));
    }

    #[track_caller]
    fn wait_for(&self, expression: &str, wanted: impl Into<Value>) {
        let wanted = wanted.into();
        eventually(&format!("{expression} is {wanted}"), || self.lua(expression) == wanted);
    }

    #[track_caller]
    fn wait_for_part(&self, expression: &str, part: &str) {
        eventually(&format!("{expression} holds {part:?}"), || self.lua(expression).to_string().contains(part));
    }

    /// Answers a prompt with the choice that starts like this.
    #[track_caller]
    fn pick(&self, start: &str) {
        self.wait_for(&format!("harness.pick({})", json!(start)), true);
    }
}

impl Drop for Neovim<'_> {
    fn drop(&mut self) {
        let described = self.try_lua("harness.describe()").stdout;
        if std::thread::panicking() {
            eprintln!("Neovim: {}", described.replace("\\n", "\n"));
        } else {
            assert!(!described.contains("stack traceback"), "Neovim reported a Lua error: {described}");
        }
    }
}

impl Editor for Neovim<'_> {
    fn open(&mut self, path: &str) {
        self.command(&format!("edit {path}"));
        self.wait_for("#vim.lsp.get_clients({ bufnr = 0 })", 1);
    }

    fn append(&mut self, text: &str) {
        self.keys(&format!("ggA{text}<Esc>"));
    }

    fn save(&mut self) {
        self.command("write");
    }

    fn discard(&mut self) {
        self.command("edit!");
    }

    fn choose(&mut self, line: usize, title: &str) {
        self.lua("harness.forget_prompts()");
        eventually(&format!("there is a code action {title:?}"), || {
            self.keys(&format!("{line}Ggra"));
            self.lua(&format!("harness.pick({})", json!(title))) == true
        });
    }

    fn saving(&self) -> Saving {
        self.saving
    }
}
