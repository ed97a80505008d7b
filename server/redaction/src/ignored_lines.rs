//! Finds the lines of ignored files in a command's output.
//!
//! Build output and logs are ignored too, and repeat what a compiler or a test runner prints. Their lines count only if
//! the command names the file as an input, as in `cat debug.log`. A line that a visible file also contains is not secret.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use cairn_index::Snapshot;
use cairn_workspace::{RelPath, Workspace};
use rayon::prelude::*;
use regex::Regex;
use rustc_hash::FxHashSet;

use crate::directory_cache::read_text_file;

const MIN_LINE_BYTES: usize = 6;
const MAX_FILE_BYTES: u64 = 8 << 20;
/// The most that is read for one command. Named files come first, and then the smallest.
const MAX_TOTAL_BYTES: u64 = 128 << 20;
const BUILD_DIRECTORIES: [&str; 12] = [
    ".cache",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".turbo",
    "__pycache__",
    "build",
    "coverage",
    "dist",
    "logs",
    "out",
    "target",
];

/// A word of a shell command, and the redirection or `tee` before it, if any.
static COMMAND_WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?<output>>\s*|tee\s+(?:-a\s+)?)?["']?(?<word>[^\s"'`;|&<>()=]+)"#).unwrap());

/// Returns the lines of ignored files that occur in `output`. `files` lists the workspace outside package directories.
pub(crate) fn find_ignored_lines(
    workspace: &Workspace,
    snapshot: &Snapshot,
    files: Vec<RelPath>,
    command: &str,
    output: &[u8],
) -> Vec<String> {
    let output_windows: FxHashSet<&[u8]> = output.windows(MIN_LINE_BYTES).collect();
    let is_in_output = |line: &&str| {
        line.len() >= MIN_LINE_BYTES
            && line.as_bytes().windows(MIN_LINE_BYTES).all(|window| output_windows.contains(window))
            && line.contains(char::is_alphanumeric)
            && memchr::memmem::find(output, line.as_bytes()).is_some()
    };
    let find_in_file = |path: &RelPath| -> Vec<String> {
        let text = read_text_file(&workspace.absolute(path), MAX_FILE_BYTES).unwrap_or_default();
        // The entries of a secret file keep their names, and only their values are masked.
        let is_secret = path.is_secret();
        let is_entry = |line: &str| is_secret && (line.starts_with("-----") || line.contains('='));
        text.lines().map(str::trim).filter(|line| !is_entry(line)).filter(is_in_output).map(str::to_owned).collect()
    };
    let files = select_files(workspace, snapshot, files, command);
    let lines: BTreeSet<String> = cairn_index::install(|| files.par_iter().flat_map_iter(find_in_file).collect());
    remove_visible_lines(snapshot, lines.into_iter().collect())
}

fn select_files(workspace: &Workspace, snapshot: &Snapshot, mut files: Vec<RelPath>, command: &str) -> Vec<RelPath> {
    let mut input_files = FxHashSet::default();
    let mut output_files = FxHashSet::default();
    for word in COMMAND_WORD.captures_iter(command) {
        let paths = if word.name("output").is_some() { &mut output_files } else { &mut input_files };
        paths.extend(workspace.locate(Path::new(&word["word"])));
    }
    files.retain(|path| !is_build_output(path) && !input_files.contains(path));
    files.extend(input_files.iter().cloned());
    files.retain(|path| !output_files.contains(path) && (snapshot.id_of(path).is_none() || path.is_secret()));
    let add_size = |path: RelPath| Some((workspace.absolute(&path).metadata().ok()?.len(), path));
    let mut files: Vec<_> =
        files.into_iter().filter_map(add_size).filter(|(size, _)| *size <= MAX_FILE_BYTES).collect();
    files.sort_by_key(|(size, path)| (!input_files.contains(path), *size));
    let within_budget = |remaining_bytes: &mut u64, (size, path)| {
        *remaining_bytes = remaining_bytes.checked_sub(size)?;
        Some(path)
    };
    files.into_iter().scan(MAX_TOTAL_BYTES, within_budget).collect()
}

fn is_build_output(path: &RelPath) -> bool {
    path.extension() == Some("log") || path.split('/').any(|component| BUILD_DIRECTORIES.contains(&component))
}

fn remove_visible_lines(snapshot: &Snapshot, lines: Vec<String>) -> Vec<String> {
    if lines.is_empty() {
        return lines;
    }
    let matcher = AhoCorasick::new(&lines).expect("the lines are no longer than the output");
    let files: Vec<_> = snapshot.files().map(|(file, _)| file).collect();
    let find_in_file = |&file| -> FxHashSet<usize> {
        matcher.find_overlapping_iter(&*snapshot.text(file)).map(|found| found.pattern().as_usize()).collect()
    };
    let visible: FxHashSet<usize> = cairn_index::install(|| files.par_iter().flat_map_iter(find_in_file).collect());
    lines.into_iter().enumerate().filter(|(index, _)| !visible.contains(index)).map(|(_, line)| line).collect()
}
