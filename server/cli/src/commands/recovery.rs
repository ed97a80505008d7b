//! `cairn recover` and `cairn adopt`.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use cairn_protocol::recovery::{
    ListRecoverable, Recover, RecoverableEntries, RecoverableEntry, Recovered, RecoverySelection,
};
use cairn_protocol::{Error, Result};
use clap::{Args, Subcommand};
use indicatif::HumanBytes;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::adoption;
use crate::output::{Output, style};
use crate::shell::{Exit, Shell};

/// With two lines for each entry, the default listing fits 24 rows.
const MAX_LISTED_ENTRIES: usize = 10;
const MAX_FILE_LIST_COLUMNS: usize = 60;

#[derive(Subcommand)]
pub enum Command {
    /// List or restore what cairn removed or overwrote
    ///
    /// Every version is kept for at least 30 days. A restore first backs up what it overwrites.
    #[command(after_help = "Examples:
  cairn recover                      list the newest entries
  cairn recover r3-0                 restore every file of an entry
  cairn recover src/a.rs             restore the last version that was overwritten
  cairn recover r3-0 .env --print    print one file
  cairn recover r3-0 --to /tmp/old   write copies there")]
    Recover(RecoverArgs),
    /// Take over the runs and drafts of a project's previous path
    ///
    /// A rename is recognized without this. It is needed after a move to another file system.
    #[command(after_help = "Example:\n  cairn adopt /mnt/old/shop")]
    Adopt {
        /// The root that the project had before it was moved
        previous_root: PathBuf,
    },
}

#[derive(Args)]
pub struct RecoverArgs {
    /// An entry's id, paths of files or directories, or an id followed by paths
    #[arg(value_name = "ID|PATH", value_hint = clap::ValueHint::AnyPath)]
    targets: Vec<String>,
    /// Print the contents, and write nothing
    #[arg(long, requires = "targets", conflicts_with = "to")]
    print: bool,
    /// Write copies under this directory, and leave the original paths unchanged
    #[arg(long, value_name = "DIRECTORY", requires = "targets", value_hint = clap::ValueHint::DirPath)]
    to: Option<String>,
    /// List every entry with all of its files
    #[arg(long, conflicts_with = "targets")]
    all: bool,
}

pub fn run(command: Command, shell: &mut Shell) -> Result<Exit> {
    match command {
        Command::Recover(args) => {
            let result = recover(args, shell);
            adoption::suggest_adoption(shell);
            result
        }
        Command::Adopt { previous_root } => adoption::adopt(&previous_root, shell),
    }
}

fn recover(RecoverArgs { mut targets, print, to, all }: RecoverArgs, shell: &mut Shell) -> Result<Exit> {
    if targets.is_empty() {
        return shell.show(&ListRecoverable { all }, |out, listing| print_entries(out, &listing, all));
    }
    let working_directory = std::env::current_dir().map_err(Error::internal)?;
    let selection = RecoverySelection {
        id: is_entry_id(&targets[0]).then(|| targets.remove(0)),
        paths: targets,
        working_directory: Some(working_directory.display().to_string()),
    };
    if print {
        return print_contents(shell, &selection);
    }
    let recovered =
        shell.request(&Recover { selection, to: to.map(|to| working_directory.join(to).display().to_string()) })?;
    if shell.json {
        shell.out.json(&recovered);
    } else {
        print_recovered(&mut shell.out, &recovered);
    }
    Ok(if recovered.unsaved.is_empty() { Exit::Done } else { Exit::Waiting })
}

/// Whether `argument` has the form `r3-0`, `r3-0-1` or `b2`.
fn is_entry_id(argument: &str) -> bool {
    let is_number = |text: &str| text.parse::<u64>().is_ok();
    argument.strip_prefix('r').is_some_and(|numbers| numbers.contains('-') && numbers.split('-').all(is_number))
        || argument.strip_prefix('b').is_some_and(is_number)
}

fn print_entries(out: &mut Output, RecoverableEntries { entries }: &RecoverableEntries, all: bool) {
    if entries.is_empty() {
        out.line(if all {
            "There is nothing to recover."
        } else {
            "Nothing was removed or overwritten in the last 30 days."
        });
        return;
    }
    let listed = if all { entries } else { &entries[..entries.len().min(MAX_LISTED_ENTRIES)] };
    let id_width = listed.iter().map(|entry| entry.id.len()).max().unwrap_or(0);
    let time_zone = TimeZone::system();
    for entry in listed {
        out.styled(style::ACCENT, format_args!("{:id_width$}  ", entry.id));
        if let Ok(time) = entry.time.parse::<Timestamp>() {
            out.styled(style::DIM, time.to_zoned_datetime(time_zone.clone()).strftime("%Y-%m-%d %H:%M  "));
        }
        out.line(&entry.reason);
        if all {
            for file in &entry.files {
                out.line(format_args!("{:id_width$}  {} ({})", "", file.path, HumanBytes(file.size)));
            }
        } else {
            out.line(format_args!("{:id_width$}  {}", "", summarize_files(entry)));
        }
    }
    if listed.len() < entries.len() {
        out.line(format_args!("`cairn recover --all` lists {} more.", entries.len() - listed.len()));
    }
    out.styled(style::DIM, "Restore with `cairn recover ID [PATH…]`; add --print to view instead.").end();
}

/// Names as many of the entry's files as fit on one line, and at least one.
fn summarize_files(entry: &RecoverableEntry) -> String {
    let mut summary = String::new();
    for (index, file) in entry.files.iter().enumerate() {
        if index > 0 && summary.len() + file.path.len() > MAX_FILE_LIST_COLUMNS {
            return format!("{summary} and {} more", entry.files.len() - index);
        }
        summary.extend([if index > 0 { ", " } else { "" }, &file.path]);
    }
    summary
}

fn print_contents(shell: &mut Shell, selection: &RecoverySelection) -> Result<Exit> {
    let contents = shell.request(selection)?;
    if shell.json {
        shell.out.json(&contents);
        return Ok(Exit::Done);
    }
    for (index, file) in contents.files.iter().enumerate() {
        if contents.files.len() > 1 {
            shell
                .out
                .text(if index > 0 { "\n" } else { "" })
                .styled(style::BOLD, format_args!("==> {} <==", file.path))
                .end();
        }
        shell.out.write_file_content(&BASE64_STANDARD.decode(&file.base64).map_err(Error::internal)?);
    }
    Ok(Exit::Done)
}

fn print_recovered(out: &mut Output, recovered: &Recovered) {
    for file in &recovered.files {
        out.text("  restored ").path(file).end();
    }
    if let Some(backup) = &recovered.backup {
        out.line(format_args!("`cairn recover {backup}` restores what this overwrote."));
    }
    if !recovered.unsaved.is_empty() {
        out.styled(style::WARNING, "Not on disk until you save in your editor: ").line(recovered.unsaved.join(", "));
    }
}
