//! What recent commits removed or renamed: code that a question may ask about and no search can find.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use cairn_language_api::{find_conventions, list_languages};
pub use cairn_protocol::explore::Commit;
use cairn_workspace::{RelPath, Workspace};
use parking_lot::Mutex;

use crate::search::{lexicon, words};
use crate::{git, source};

const MAX_LOG_BYTES: u64 = 2 << 20;
const MAX_CITED: usize = 3;
const LOG: &str = "log -n30 -p -U0 -M --diff-filter=DMR --relative --no-color --no-ext-diff --no-textconv \
                   --no-show-signature --src-prefix=a/ --dst-prefix=b/ --format=%x00%h%x20%as%x20%s --";

struct Removal {
    commit: Commit,
    file: RelPath,
    /// Of the words in the name that is gone.
    stems: Vec<String>,
}

/// Read once for each position of `HEAD`.
#[derive(Default)]
pub(crate) struct History(Mutex<Cached>);

#[derive(Default)]
struct Cached {
    /// Whether the root had a `.git` when git was last asked, and the directory that it named.
    repository: Option<(bool, Option<PathBuf>)>,
    stamp: Option<[Option<(u64, SystemTime)>; 2]>,
    removals: Arc<[Removal]>,
}

impl History {
    /// The changes whose old names are mostly made of `words`, newest first.
    pub fn matching(&self, workspace: &Workspace, words: &[String], within: &RelPath) -> Vec<Commit> {
        let asked: BTreeSet<String> = words.iter().map(|word| lexicon::stem(word)).collect();
        let is_match = |removal: &&Removal| {
            let shared = removal.stems.iter().filter(|&stem| asked.contains(stem)).count();
            let is_telling =
                shared >= 2 || shared == 1 && (asked.len() == 1 || removal.stems.len() == 1 && asked.len() <= 4);
            is_telling
                && (shared * 2 >= removal.stems.len() || shared == asked.len())
                && removal.file.is_within(within)
                && !removal.file.is_secret()
                && workspace.is_ignored(&removal.file).is_ok_and(|is_ignored| !is_ignored)
        };
        self.removals(workspace.root())
            .iter()
            .filter(is_match)
            .take(MAX_CITED)
            .map(|removal| removal.commit.clone())
            .collect()
    }

    fn removals(&self, root: &Path) -> Arc<[Removal]> {
        let mut cached = self.0.lock();
        let has_git = root.join(".git").exists();
        if cached.repository.as_ref().is_none_or(|(had_git, _)| *had_git != has_git) {
            let directory = git::output(root, &["rev-parse", "--absolute-git-dir"]).ok();
            cached.repository = Some((has_git, directory.map(|output| output.trim_end_matches('\n').into())));
        }
        let Some((_, Some(directory))) = &cached.repository else { return Arc::default() };
        let stamp_of = |name| {
            directory.join(name).metadata().ok().and_then(|metadata| Some((metadata.len(), metadata.modified().ok()?)))
        };
        let stamp = ["logs/HEAD", "HEAD"].map(stamp_of);
        // With no reflog, nothing on disk shows that a commit was made.
        if cached.stamp.replace(stamp) != Some(stamp) || stamp[0].is_none() {
            let extensions = list_languages().iter().flat_map(|language| language.spec().extensions);
            let pathspecs: Vec<String> = extensions.map(|extension| format!("*.{extension}")).collect();
            let arguments: Vec<&str> = LOG.split(' ').chain(pathspecs.iter().map(String::as_str)).collect();
            let log = git::head_of_output(root, &arguments, MAX_LOG_BYTES).unwrap_or_default();
            let mut commits: Vec<&str> = log.split('\0').collect();
            // Half a commit could make a move look like a removal.
            commits.truncate(commits.len() - usize::from(log.len() as u64 >= MAX_LOG_BYTES));
            cached.removals = commits.into_iter().flat_map(removals_in).collect();
        }
        cached.removals.clone()
    }
}

fn removals_in(commit: &str) -> Vec<Removal> {
    let mut header = commit.lines().next().unwrap_or_default().splitn(3, ' ');
    let [hash, date, subject] = std::array::from_fn(|_| header.next().unwrap_or_default());
    let mut removals = Vec::new();
    let mut note = |file: &str, name: &str, change: String| {
        let commit = Commit { hash: hash.into(), date: date.into(), subject: source::excerpt(subject), change };
        let stems = words::split(name)
            .iter()
            .filter(|word| !lexicon::is_filler(word))
            .map(|word| lexicon::stem(word))
            .collect();
        removals.extend(RelPath::new(file).ok().map(|file| Removal { commit, file, stems }));
    };
    let patches = || commit.split("\ndiff --git ").skip(1);
    let list_all_names =
        |sign| -> BTreeSet<&str> { patches().flat_map(|patch| list_declared_names(patch, patch, sign)).collect() };
    let all_added = list_all_names('+');
    let all_removed = list_all_names('-');
    for patch in patches() {
        let mut hunks = patch.split("\n@@ ");
        let head = hunks.next().unwrap_or_default();
        let field = |prefix: &str| head.lines().find_map(|line| line.strip_prefix(prefix)).map(str::trim_end);
        if let (Some(from), Some(to)) = (field("rename from "), field("rename to ")) {
            let name = from.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or(from);
            note(from, name, format!("moved {from} to {to}"));
        }
        let Some(file) = field("--- a/") else { continue };
        for hunk in hunks {
            let gone: Vec<&str> =
                list_declared_names(patch, hunk, '-').filter(|name| !all_added.contains(name)).collect();
            let new: Vec<&str> =
                list_declared_names(patch, hunk, '+').filter(|name| !all_removed.contains(name)).collect();
            match (&gone[..], &new[..]) {
                ([old], [new]) => note(file, old, format!("replaced `{old}` with `{new}` in {file}")),
                _ => gone.iter().for_each(|old| note(file, old, format!("removed `{old}` from {file}"))),
            }
        }
    }
    removals
}

/// Returns the names declared on those `lines` that start with `sign`. They are a part of `patch`, whose first line
/// ends with the path of its file.
fn list_declared_names<'a>(patch: &str, lines: &'a str, sign: char) -> impl Iterator<Item = &'a str> + use<'a> {
    let conventions = find_conventions(patch.lines().next().unwrap_or_default().trim_end_matches('"'));
    lines.lines().filter_map(move |line| conventions?.find_declared_name(line.strip_prefix(sign)?))
}
