//! Questions about the code.

mod arguments;
pub(crate) mod models;
pub mod render;

use std::path::Path;

use cairn_explore::{ToReport, render_mermaid};
use cairn_protocol::explore::{
    Callees, Callers, Calls, ExportCalls, FindImpact, FindPaths, GetMap, Question, Refs, Search, Show,
};
use cairn_protocol::{Error, Result};
use cairn_workspace::RelPath;

pub use self::arguments::Command;
use self::arguments::{Export, MapFormat, Models};
use crate::shell::{Exit, Shell};

pub fn run(command: Command, shell: &mut Shell) -> Result<Exit> {
    match command {
        Command::Search { query, within, limit } => {
            let request = Search { query: query.join(" "), within: directory(shell, within)?, limit: limit.get() };
            shell.show(&request, |out, found| render::report(out, &found.report()))
        }
        Command::Explore { question, within, budget, depth } => {
            let request = Question { question: question.join(" "), within: directory(shell, within)?, budget, depth };
            shell.show(&request, render::brief)
        }
        Command::Callers(walk) => shell.show(&Callers(walk.into()), render::links),
        Command::Callees(walk) => shell.show(&Callees(walk.into()), render::links),
        Command::Refs(walk) => shell.show(&Refs(walk.into()), render::links),
        Command::Path { from, to } => {
            shell.show(&FindPaths { from, to }, |out, paths| render::report(out, &paths.report()))
        }
        Command::Impact { subject, depth } => {
            let request = FindImpact { subject: subject.into(), depth: depth.map(Into::into) };
            shell.show(&request, |out, impact| render::report(out, &impact.report()))
        }
        Command::Map { path, format } => {
            shell.show(&GetMap { path: directory(shell, path)? }, |out, map| match format {
                MapFormat::Text => render::report(out, &map.report()),
                MapFormat::Mermaid => _ = out.text(render_mermaid(&map)),
            })
        }
        Command::Show { symbol, detail } => {
            shell.show(&Show { symbol, detail: detail.into() }, |out, place| render::report(out, &place.report()))
        }
        Command::Export(Export::Calls) => export_calls(shell),
        Command::Models(Models::Install { source }) => models::install(source.as_deref(), shell),
    }
}

/// A file or directory that the user typed; the root if none.
fn directory(shell: &Shell, typed: Option<String>) -> Result<RelPath> {
    let typed = shell.path_argument(&typed.unwrap_or_default());
    let inside = RelPath::from_absolute(&shell.target()?.root, Path::new(&typed)).or(RelPath::new(&typed).ok());
    inside.ok_or_else(|| {
        Error::not_found(format_args!("{typed} is outside the workspace")).with_hint("give a path from its root")
    })
}

fn export_calls(shell: &mut Shell) -> Result<Exit> {
    shell.stream(&ExportCalls {}, &mut |shell, incoming| {
        let calls = incoming.notification::<Calls>()?.into_iter().flat_map(|batch| batch.calls);
        calls.for_each(|call| _ = shell.out.json(&call));
        Ok(())
    })?;
    Ok(Exit::Done)
}
