//! `cairn check`: what the changes since a commit broke.

use std::path::Path;

use cairn_protocol::Result;
use cairn_protocol::check::{Check, Diagnostic, Report};
use clap::Subcommand;

use crate::commands::daemon::state::count;
use crate::output::{Output, style};
use crate::shell::{Exit, Shell};

const MAX_SHOWN_DIAGNOSTICS: usize = 20;
const MAX_SHOWN_SITES: usize = 8;

#[derive(Subcommand)]
pub enum Command {
    /// Find what the uncommitted changes broke, with no build
    #[command(after_help = "Examples:\n  cairn check\n  cairn check --base main\n  cairn --json check src/report.rs")]
    Check {
        /// Report only what is broken in these files or directories, or by a change in them
        #[arg(value_name = "PATH", value_hint = clap::ValueHint::AnyPath)]
        paths: Vec<String>,
        /// Compare with the merge base of this revision and HEAD [default: HEAD]
        #[arg(long, value_name = "REV")]
        base: Option<String>,
        /// Print every diagnostic and every site
        #[arg(long)]
        all: bool,
    },
}

pub fn run(Command::Check { paths, base, all }: Command, shell: &mut Shell) -> Result<Exit> {
    // As for git, a path is first looked for from the current directory.
    let root = shell.target()?.root;
    let locate_path = |path: String| match Path::new(&path).canonicalize() {
        Ok(absolute_path) if absolute_path.starts_with(&root) && !shell.is_root_given() => {
            absolute_path.to_string_lossy().into_owned()
        }
        _ => shell.path_argument(&path),
    };
    let paths = paths.into_iter().map(locate_path).collect();
    let report = shell.request(&Check { base, paths })?;
    if shell.json {
        shell.out.json(&report);
    } else if all {
        render_report(&mut shell.out, &report, [usize::MAX; 2], "");
    } else {
        render_report(&mut shell.out, &report, [MAX_SHOWN_DIAGNOSTICS, MAX_SHOWN_SITES], "; `--all` lists them");
    }
    Ok(if report.has_errors() { Exit::Failed } else { Exit::Done })
}

/// An agent fixes each site, so it gets more of them than a terminal does.
pub fn render_for_agent(out: &mut Output, report: Report) {
    render_report(out, &report, [50, 100], "; fix these and check again");
}

fn render_report(out: &mut Output, report: &Report, [max_diagnostics, max_sites]: [usize; 2], hint: &str) {
    for diagnostic in report.diagnostics.iter().take(max_diagnostics) {
        render_diagnostic(out, diagnostic, max_sites, hint);
    }
    if let Some(hidden_count @ 1..) = report.diagnostics.len().checked_sub(max_diagnostics) {
        out.styled(style::DIM, format_args!("and {}{hint}", count(hidden_count, "more diagnostic"))).end();
    }
    for file in &report.unchecked {
        out.path(&file.file).text(": ").styled(style::WARNING, "not checked").line(format_args!(": {}", file.reason));
    }
    let style = if report.diagnostics.is_empty() && report.unchecked.is_empty() { style::GOOD } else { style::PLAIN };
    out.styled(style, report.summarize()).end();
}

fn render_diagnostic(out: &mut Output, diagnostic: &Diagnostic, max_sites: usize, hint: &str) {
    let (label, label_style) = if diagnostic.is_error() { ("error", style::BAD) } else { ("warning", style::WARNING) };
    out.place(&diagnostic.file, diagnostic.line).text(": ");
    out.styled(label_style.bold(), format_args!("{label}[{}]", diagnostic.code.as_str()));
    out.text(": ").line(&diagnostic.message);
    for site in diagnostic.sites.iter().take(max_sites) {
        out.text("  ").place(&site.file, site.line).text("  ").line(&site.text);
        if let Some(message) = &site.message {
            out.styled(style::DIM, format_args!("    {message}")).end();
        }
    }
    if let Some(hidden_count @ 1..) = diagnostic.sites.len().checked_sub(max_sites) {
        out.styled(style::DIM, format_args!("  and {}{hint}", count(hidden_count, "more site"))).end();
    }
    if let Some(cause) = &diagnostic.cause {
        let verb = if cause.is_removed { "was" } else { "is" };
        out.styled(style::DIM, format_args!("  `{}` {verb} declared at ", cause.name))
            .place(&cause.file, cause.line)
            .end();
    }
}
