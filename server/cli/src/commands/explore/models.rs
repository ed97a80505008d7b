//! `cairn models`: the embedding model that adds meaning to search.

use std::sync::{Mutex, PoisonError};

use cairn_embed::Event;
use cairn_protocol::daemon::Progress;
use cairn_protocol::{Error, Result};
use cairn_workspace::Directories;

use crate::output::style;
use crate::progress::Bar;
use crate::shell::{Exit, Shell};

pub fn install(source: Option<&str>, shell: &mut Shell) -> Result<Exit> {
    let home = Directories::from_env()?.home;
    Directories::create_private(&home)?;
    let endpoint = std::env::var("HF_ENDPOINT").ok().filter(|endpoint| !endpoint.is_empty());
    let screen = Mutex::new((Bar::default(), &mut shell.err));
    let report = |event: Event| {
        let (bar, err) = &mut *screen.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Downloading { file, done, total } => {
                bar.show(&Progress {
                    title: format!("Downloading {file} (KiB)"),
                    done: done >> 10,
                    total: total >> 10,
                });
            }
            Event::Distilling { done, total } => bar.show(&Progress { title: "Distilling".to_owned(), done, total }),
            Event::FallingBack { from, to } => {
                bar.clear();
                err.line(format_args!("The hub does not serve {from}. Trying {to}."));
                err.flush();
            }
        }
    };
    let installed =
        cairn_embed::install(&home, source, endpoint.as_deref(), &cairn_explore::programming_words(), &report);
    drop(screen);
    let installed = installed.map_err(Error::failed)?;
    if shell.json {
        shell.out.json(&installed);
    } else {
        let state = if installed.changed {
            " is installed; search now ranks by meaning too."
        } else {
            " is already installed."
        };
        shell.out.styled(style::BOLD, &installed.model).line(state);
    }
    Ok(Exit::Done)
}

/// What `doctor` says of the model.
pub fn describe(directories: &Directories) -> Result<String> {
    let model = cairn_embed::Model::open(&directories.home).map_err(Error::failed)?;
    let missing = || "none installed; `cairn models install` adds search by meaning".to_owned();
    Ok(model.map_or_else(missing, |model| model.name().to_owned()))
}
