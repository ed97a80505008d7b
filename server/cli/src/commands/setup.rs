//! `cairn setup`: the configuration that makes an editor start this binary.

use std::path::Path;

use cairn_protocol::Result;
use cairn_protocol::daemon::Build;
use clap::{Subcommand, ValueEnum};
use serde::Serialize;
use serde_json::json;

use crate::shell::{Exit, Shell};

/// The editors' plugins, which are part of the binary's own package.
pub struct EditorClients {
    /// Where they were when the binary was built: in a checkout, or in Cargo's copy of the source.
    pub built_from: &'static str,
    pub helix_configuration: &'static str,
}

impl EditorClients {
    /// A release archive has them beside the binary. A placeholder if this one is nowhere to be found.
    fn directory_of(&self, client: &str, binary: &str) -> String {
        let places = [Path::new(binary).with_file_name("editor-clients"), self.built_from.into()];
        let found = places.iter().map(|place| place.join(client)).find(|directory| directory.is_dir());
        found.map_or(format!("CAIRN_CHECKOUT/editor-clients/{client}"), |directory| directory.display().to_string())
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Print an editor's configuration for cairn
    ///
    /// It names this binary by its full path. Nothing is written; the comments say where the text goes.
    #[command(after_help = "Examples:\n  cairn setup helix\n  cairn setup neovim >> ~/.config/nvim/init.lua")]
    Setup {
        /// The editor to configure
        #[arg(ignore_case = true)]
        editor: Editor,
    },
}

#[derive(Clone, Copy, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Editor {
    #[value(alias = "code")]
    Vscode,
    #[value(alias = "nvim")]
    Neovim,
    #[value(alias = "hx")]
    Helix,
    Zed,
}

pub fn run(Command::Setup { editor }: Command, shell: &mut Shell, clients: &EditorClients) -> Result<Exit> {
    let text = configuration(editor, &Build::current().executable, clients);
    if shell.json {
        shell.out.json(&json!({"editor": editor, "text": text}));
    } else {
        shell.out.line(text.trim_end());
    }
    Ok(Exit::Done)
}

/// A JSON string is also a string in Lua and in TOML, so paths are quoted once for all of them.
fn configuration(editor: Editor, binary: &str, clients: &EditorClients) -> String {
    let directory = |client| clients.directory_of(client, binary);
    match editor {
        Editor::Vscode => format!(
            "// cairn for VS Code. Build and install the extension in {}:\n\
             //   npm install && npm run package\n\
             //   code --install-extension cairn.vsix\n\
             // Then merge this into the file that \"Preferences: Open User Settings (JSON)\" opens.\n{:#}",
            directory("vscode"),
            json!({"cairn.path": binary}),
        ),
        Editor::Neovim => format!(
            "-- cairn for Neovim 0.12 or later. Add this to ~/.config/nvim/init.lua, then see :help cairn.\n\
             vim.opt.runtimepath:append({})\n\
             require(\"cairn\").setup({{ cmd = {{ {}, \"lsp\" }} }})",
            json!(directory("neovim")),
            json!(binary),
        ),
        Editor::Helix => {
            clients.helix_configuration.replace("command = \"cairn\"", &format!("command = {}", json!(binary)))
        }
        Editor::Zed => format!(
            "// cairn for Zed. Run \"zed: install dev extension\" and choose {}.\n\
             // Then merge this into ~/.config/zed/settings.json. The agent panel needs no extension.\n{:#}",
            directory("zed"),
            json!({
                "lsp": {"cairn": {"binary": {"path": binary, "arguments": ["lsp"]}}},
                "agent_servers": {"cairn": {"type": "custom", "command": binary, "args": ["acp"]}},
            }),
        ),
    }
}
