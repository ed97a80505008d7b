//! `cairn doctor`: checks the set-up, and says how to mend what is wrong.

use cairn_lsp::Address;
use cairn_protocol::daemon::{BuildIndex, GetStatus};
use cairn_protocol::{Error, Result};
use cairn_workspace::Settings;
use serde::Serialize;
use serde_json::json;

use super::state::count;
use crate::output::style;
use crate::root::Target;
use crate::shell::{Exit, Shell};

/// One finding.
#[derive(Serialize)]
pub struct Check {
    name: &'static str,
    level: Level,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    Warning,
    Error,
}

impl Check {
    /// What was found, or why it failed.
    pub fn of(name: &'static str, outcome: Result<String>) -> Self {
        match outcome {
            Ok(message) => Self { name, level: Level::Ok, message, hint: None },
            Err(error) => Self { name, level: Level::Error, message: error.message, hint: error.hint },
        }
    }

    /// Something that limits cairn without stopping it.
    pub fn warning(name: &'static str, problem: Error) -> Self {
        Self { level: Level::Warning, ..Self::of(name, Err(problem)) }
    }
}

pub fn run(shell: &mut Shell) -> Result<Exit> {
    let target = shell.target()?;
    let mut checks = vec![
        Check::of("workspace", Ok(target.root.display().to_string())),
        Check::of("settings", settings(&target)),
        Check::of("embedding", crate::commands::explore::models::describe(&target.directories)),
        Check::of("daemon", daemon(shell, &target)),
    ];
    if checks.iter().all(|check| check.name != "daemon" || check.level == Level::Ok) {
        checks.push(Check::of("data", Ok(target.directories.data_of(&target.root).display().to_string())));
        checks.extend(index(shell));
        checks.push(crate::commands::agent::check_model(shell));
    }

    let healthy = checks.iter().all(|check| check.level != Level::Error);
    if shell.json {
        shell.out.json(&json!({"ok": healthy, "checks": checks}));
    } else {
        checks.iter().for_each(|check| print(shell, check));
    }
    Ok(if healthy { Exit::Done } else { Exit::Failed })
}

fn settings(target: &Target) -> Result<String> {
    Settings::load(&target.directories)?;
    let file = &target.directories.config_file;
    Ok(if file.exists() { file.display().to_string() } else { format!("defaults; there is no {}", file.display()) })
}

fn daemon(shell: &mut Shell, target: &Target) -> Result<String> {
    let status = shell.request(&GetStatus {})?;
    let log = Address::of(&target.root, &target.directories)?.log;
    Ok(format!("version {}, process {}, log {}", status.version, status.pid, log.display()))
}

fn index(shell: &mut Shell) -> Vec<Check> {
    let summary = match shell.request(&BuildIndex::default()) {
        Ok(summary) => summary,
        Err(error) => return vec![Check::of("index", Err(error))],
    };
    let mut checks = vec![match summary.files {
        0 => Check::warning(
            "index",
            Error::failed(format!("no {} files were found", cairn_language_api::describe_languages("or")))
                .with_hint("check the workspace's root (-C) and its ignore files"),
        ),
        files => Check::of("index", Ok(format!("{}, {}", count(files, "file"), count(summary.symbols, "symbol")))),
    }];
    if !summary.skipped.is_empty() {
        let problem = Error::failed(format_args!("{} left out", count(summary.skipped.len(), "file")));
        checks.push(Check::warning("index", problem.with_hint("`cairn index` lists them, with the reasons")));
    }
    checks.extend(summary.warnings.iter().map(|warning| Check::warning("watcher", Error::failed(warning))));
    checks
}

fn print(shell: &mut Shell, check: &Check) {
    let (style, mark) = match check.level {
        Level::Ok => (style::GOOD, "ok"),
        Level::Warning => (style::WARNING, "warning"),
        Level::Error => (style::BAD, "error"),
    };
    shell.out.styled(style, format_args!("{mark:<8}")).styled(style::BOLD, format_args!("{:<11}", check.name));
    shell.out.line(check.message.trim_end().replace('\n', &format!("\n{:19}", "")));
    if let Some(hint) = &check.hint {
        shell.out.text(format_args!("{:19}", "")).styled(style::ACCENT, "next: ").line(hint);
    }
}
