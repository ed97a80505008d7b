//! Finds git's own data, and detects what a command changes there. The sandbox has to let git write it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cairn_protocol::format_list;

/// The files that decide which programs git runs.
const SETTINGS: [&str; 4] = ["config", "config.worktree", "hooks", "info/attributes"];
/// The state that all worktrees share. `refs/remotes` is omitted, because editors fetch at any time.
const COMMON_STATE: [&str; 6] =
    ["info/exclude", "packed-refs", "refs/heads", "refs/stash", "refs/tags", "reftable/tables.list"];
const PRIVATE_STATE: [&str; 3] = ["HEAD", "index", "reftable/tables.list"];
/// Shell keywords and programs whose arguments are themselves a command.
const COMMAND_PREFIXES: &str =
    "! { if then elif else while until do command exec env nice time timeout xargs find sudo";

/// The directories of the repository around a workspace. All paths are canonical.
pub(crate) struct GitDirectories {
    pub work_tree: PathBuf,
    /// `$GIT_DIR`
    pub private: PathBuf,
    /// `$GIT_COMMON_DIR`, which differs from `private` in a linked worktree.
    pub common: PathBuf,
}

/// git's data at one moment.
pub(crate) struct GitData(BTreeMap<PathBuf, FileVersion>);

#[derive(PartialEq)]
enum FileVersion {
    Setting(blake3::Hash),
    /// Size and modification time. The index and the packed references can be too large to read for each command.
    State(u64, Option<SystemTime>),
}

/// What a command changed in git's data.
pub(crate) struct GitChange {
    pub message: String,
    /// A command that runs git was approved for what git does. Any other command that changes git's settings has left
    /// the step's scope.
    pub is_stray: bool,
}

impl GitDirectories {
    /// Reads the files that gitrepository-layout(5) describes, which is faster than starting git for each command.
    pub fn find(root: &Path) -> Option<Self> {
        let work_tree = root.ancestors().find(|directory| directory.join(".git").exists())?;
        let entry = work_tree.join(".git");
        let private = if entry.is_dir() { entry.canonicalize().ok()? } else { follow_pointer(&entry, "gitdir: ")? };
        let common = follow_pointer(&private.join("commondir"), "").unwrap_or_else(|| private.clone());
        Some(Self { work_tree: work_tree.to_owned(), private, common })
    }

    /// Returns `true` if the directories are inside the work tree or refer back to it. A `.git` file alone, which is
    /// part of the workspace, must not open the sandbox to an arbitrary directory.
    pub fn belongs_to_work_tree(&self) -> bool {
        let entry = self.work_tree.join(".git");
        if self.private != self.common {
            return self.private.parent() == Some(&self.common.join("worktrees"))
                && follow_pointer(&self.private.join("gitdir"), "") == Some(entry);
        }
        let is_submodule = || {
            let config = fs::read_to_string(self.private.join("config")).unwrap_or_default();
            let mut values = config.lines().filter_map(|line| line.trim().strip_prefix("worktree = "));
            values.any(|value| self.private.join(value).canonicalize().is_ok_and(|path| path == self.work_tree))
        };
        self.private == entry || is_submodule()
    }
}

impl GitData {
    pub fn read(root: &Path) -> Self {
        let Some(git) = GitDirectories::find(root) else { return Self(BTreeMap::new()) };
        let settings = SETTINGS.iter().flat_map(|name| [git.common.join(name), git.private.join(name)]);
        let pointer = Some(git.work_tree.join(".git")).filter(|entry| entry.is_file());
        let state = COMMON_STATE.map(|name| git.common.join(name)).into_iter();
        let state = state.chain(PRIVATE_STATE.map(|name| git.private.join(name)));
        let mut versions = BTreeMap::new();
        for (path, _) in list_files(settings.chain(pointer).collect()) {
            let hash = blake3::hash(&fs::read(&path).unwrap_or_default());
            versions.insert(path, FileVersion::Setting(hash));
        }
        for (path, metadata) in list_files(state.collect()) {
            versions.insert(path, FileVersion::State(metadata.len(), metadata.modified().ok()));
        }
        Self(versions)
    }

    /// Compares `self`, read before `command` ran, with the data now.
    pub fn changed_by(&self, command: &str, root: &Path) -> Option<GitChange> {
        let before = &self.0;
        let after = Self::read(root).0;
        let changed: BTreeMap<&PathBuf, &FileVersion> =
            before.iter().chain(&after).filter(|(path, _)| before.get(*path) != after.get(*path)).collect();
        // The user can commit or switch branches meanwhile, so only a setting counts as a stray.
        let is_stray = changed.values().any(|version| matches!(version, FileVersion::Setting(_))) && !runs_git(command);
        let paths = format_list(changed.keys().map(|path| path.strip_prefix(root).unwrap_or(path).display()));
        let message = format!("git's own data changed while `{command}` ran, and no revert takes that back: {paths}");
        (!changed.is_empty()).then_some(GitChange { message, is_stray })
    }
}

/// Reads a file that holds `prefix` and a path relative to the file's directory.
fn follow_pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(file).ok()?;
    file.parent()?.join(text.strip_prefix(prefix)?.trim_end()).canonicalize().ok()
}

/// Returns the files at or below `paths`, without entering a symlink to a directory.
fn list_files(mut paths: BTreeSet<PathBuf>) -> Vec<(PathBuf, fs::Metadata)> {
    let mut files = Vec::new();
    while let Some(path) = paths.pop_last() {
        match path.metadata() {
            Ok(metadata) if metadata.is_file() => files.push((path, metadata)),
            Ok(_) if !path.is_symlink() => {
                paths.extend(fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()));
            }
            _ => {}
        }
    }
    files
}

/// Returns `true` if git is one of the programs that `command` starts, and not only an argument of another.
fn runs_git(command: &str) -> bool {
    let words = shlex::split(&command.replace([';', '&', '|', '(', ')', '`', '\n'], " ; ")).unwrap_or_default();
    words.split(|word| word == ";").any(|simple_command| {
        let mut words = simple_command.iter().skip_while(|word| word.contains('='));
        match words.next().and_then(|word| Path::new(word).file_stem()?.to_str()) {
            Some("git") => true,
            Some("sh" | "bash") => words.any(|script| runs_git(script)),
            Some(program) if COMMAND_PREFIXES.split(' ').any(|prefix| prefix == program) => {
                words.any(|word| Path::new(word).ends_with("git"))
            }
            _ => false,
        }
    })
}
