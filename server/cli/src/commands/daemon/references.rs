//! `completions`, `man` and `schema`: descriptions of cairn for other programs.

use std::path::Path;

use cairn_protocol::{Error, Result};
use cairn_workspace::Settings;

use crate::command_tree;
use crate::shell::{Exit, Shell};

pub fn completions(shell: &mut Shell, kind: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(kind, &mut command_tree(), "cairn", &mut script);
    shell.out.text(String::from_utf8_lossy(&script));
    Ok(Exit::Done)
}

pub fn man(shell: &mut Shell, directory: Option<&Path>) -> Result<Exit> {
    if let Some(directory) = directory {
        std::fs::create_dir_all(directory)
            .and_then(|()| clap_mangen::generate_to(command_tree(), directory))
            .map_err(cairn_workspace::Error::io("write to", directory))?;
    } else {
        let mut page = Vec::new();
        clap_mangen::Man::new(command_tree()).render(&mut page).map_err(Error::internal)?;
        shell.out.text(String::from_utf8_lossy(&page));
    }
    Ok(Exit::Done)
}

pub fn schema(shell: &mut Shell) -> Result<Exit> {
    shell.out.line(format_args!("{:#}", schemars::schema_for!(Settings).as_value()));
    Ok(Exit::Done)
}
