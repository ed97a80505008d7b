//! Runs a plan outside the user's checkout: in a git worktree of its own, which leaves a branch.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use cairn_workspace::{Directories, RelPath, git_command, is_cache_directory};

use crate::error::{Error, Result};

/// A worktree on a new branch from `HEAD`.
pub struct Checkout {
    pub branch: String,
    /// The workspace's counterpart in the worktree.
    pub root: PathBuf,
    /// The uncommitted changes of the user's checkout, which the worktree does not have.
    pub unseen: Vec<String>,
    /// The submodules that are empty in the worktree, because the user's checkout does not have their commits.
    pub empty_submodules: Vec<String>,
    /// Relative to `directory`. An outer submodule comes before those inside it.
    submodules: Vec<String>,
    directory: PathBuf,
    origin: PathBuf,
    base_commit: String,
    env: BTreeMap<String, String>,
}

/// The files that were in a worktree but not on its branch, and that stay after its removal.
pub struct KeptFiles {
    pub directory: PathBuf,
    /// Relative to `directory`. An untracked or ignored directory is one entry.
    pub paths: Vec<String>,
}

/// Runs git in one directory with a client's environment.
struct Git<'a> {
    directory: &'a Path,
    env: &'a BTreeMap<String, String>,
}

impl Checkout {
    /// `name` goes into the names of the branch and the directory.
    pub fn create(root: &Path, directories: &Directories, name: &str, env: BTreeMap<String, String>) -> Result<Self> {
        let git = Git { directory: root, env: &env };
        let base_commit = git.read_line(&["rev-parse", "--verify", "HEAD"]).map_err(|error| {
            Error::new(
                format!("--worktree needs a git repository with a commit: {error}"),
                "commit first, or run the plan in place",
            )
        })?;
        let unseen = git.list_status(&[])?.into_iter().map(|(_, path)| path).collect();

        let words: Vec<&str> =
            name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let stem = if words.is_empty() { "plan".to_owned() } else { words.join("-").to_lowercase() };
        let is_unused =
            |name: &String| git.run(&["rev-parse", "--verify", &format!("refs/heads/cairn/{name}")]).is_err();
        let name = std::iter::once(stem.clone())
            .chain((2..).map(|count| format!("{stem}-{count}")))
            .find(is_unused)
            .unwrap_or(stem);

        let parent = directories.home.join("worktrees");
        Directories::create_private(&parent)?;
        let branch = format!("cairn/{name}");
        let directory = parent.join(format!("{name}-{}", ulid::Ulid::generate().to_string().to_lowercase()));
        let origin = PathBuf::from(git.read_line(&["rev-parse", "--show-toplevel"])?);
        let root = directory.join(git.read_line(&["rev-parse", "--show-prefix"])?);
        git.run(&["worktree", "add", "--quiet", "-b", &branch, &directory.to_string_lossy(), &base_commit])?;
        let mut checkout = Self {
            branch,
            root,
            unseen,
            empty_submodules: Vec::new(),
            submodules: Vec::new(),
            directory,
            origin,
            base_commit,
            env,
        };
        checkout.clone_submodules("")?;
        Ok(checkout)
    }

    /// Removes the worktree, except for the files that are not on the branch and not in a cache directory. The branch
    /// stays if `keep_branch` or if it has new commits.
    pub fn remove(self, keep_branch: bool) -> Result<Option<KeptFiles>> {
        let paths = self.list_uncommitted_paths()?;
        let staging_directory = self.directory.with_added_extension("kept");
        let move_path = |source: &Path, destination: &Path| {
            let moved =
                destination.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(source, destination));
            moved.map_err(cairn_workspace::Error::io("move", source))
        };
        let remove_worktree = || {
            for path in &paths {
                move_path(&self.directory.join(path), &staging_directory.join(path))?;
            }
            let git = Git { directory: &self.origin, env: &self.env };
            git.run(&["worktree", "remove", "--force", &self.directory.to_string_lossy()])?;
            if !keep_branch
                && git.read_line(&["rev-parse", &format!("refs/heads/{}", self.branch)])? == self.base_commit
            {
                git.run(&["branch", "-D", &self.branch])?;
            }
            if paths.is_empty() { Ok(()) } else { Ok(move_path(&staging_directory, &self.directory)?) }
        };
        remove_worktree().map_err(|error: Error| match staging_directory.exists() {
            true => {
                Error::new(error, format!("the worktree's uncommitted files are in {}", staging_directory.display()))
            }
            false => error,
        })?;
        Ok((!paths.is_empty()).then_some(KeptFiles { directory: self.directory, paths }))
    }

    /// Clones the submodules of the repository at `prefix` from the user's checkout. Unlike `git submodule update`,
    /// that needs no network and does not change the configuration that both worktrees share.
    fn clone_submodules(&mut self, prefix: &str) -> Result<()> {
        let parent = self.directory.join(prefix);
        let submodules = Git { directory: &parent, env: &self.env }.list_submodules()?;
        for (path, commit) in submodules {
            let path = format!("{prefix}{path}");
            let source = self.origin.join(&path);
            let git = Git { directory: &self.directory.join(&path), env: &self.env };
            let has_commit = Git { directory: &source, env: &self.env }.run(&["cat-file", "-e", &commit]).is_ok();
            if !source.join(".git").exists() || !has_commit {
                self.empty_submodules.push(path);
                continue;
            }
            git.run(&["clone", "--quiet", "--no-checkout", "--", &source.to_string_lossy(), "."])?;
            git.run(&["checkout", "--quiet", "--detach", &commit])?;
            self.submodules.push(path.clone());
            self.clone_submodules(&format!("{path}/"))?;
        }
        Ok(())
    }

    /// Returns the modified, untracked and ignored paths. A submodule with changes or new commits is one path.
    fn list_uncommitted_paths(&self) -> Result<Vec<String>> {
        const OPTIONS: [&str; 3] = ["--ignored=matching", "--untracked-files=normal", "--ignore-submodules=none"];
        let mut paths: Vec<String> = Vec::new();
        for repository in std::iter::once("").chain(self.submodules.iter().map(String::as_str)) {
            let directory = self.directory.join(repository);
            if !directory.exists() || paths.iter().any(|path| Path::new(repository).starts_with(path)) {
                continue;
            }
            for (code, path) in (Git { directory: &directory, env: &self.env }).list_status(&OPTIONS)? {
                let absolute = directory.join(&path);
                let is_cache = is_cache_directory(&absolute, Path::exists);
                // A path that is deleted in the index but present on disk has a second entry, as untracked.
                if !code.contains('D') && !(is_cache && matches!(code.as_str(), "!!" | "??")) {
                    let separator = if repository.is_empty() { "" } else { "/" };
                    paths.push(format!("{repository}{separator}{}", path.trim_end_matches('/')));
                }
            }
        }
        // git does not look inside a submodule that has no repository.
        let has_entries =
            |path: &&String| fs::read_dir(self.directory.join(path)).is_ok_and(|mut entries| entries.next().is_some());
        paths.extend(self.empty_submodules.iter().filter(has_entries).cloned());
        paths.sort_by(|left, right| Path::new(left).cmp(Path::new(right)));
        paths.dedup_by(|path, parent| Path::new(path).starts_with(parent));
        Ok(paths)
    }
}

/// Commits `paths` to `branch` as they are on disk, except those that git ignores or that lie in a submodule. Returns `false` if
/// there is nothing to commit.
pub(crate) fn commit_paths(
    root: &Path,
    env: &BTreeMap<String, String>,
    branch: &str,
    paths: &BTreeSet<RelPath>,
    message: &str,
) -> Result<bool> {
    let git = Git { directory: root, env };
    if git.read_line(&["branch", "--show-current"])? != branch {
        return Err(Error::new(
            format!("the worktree is no longer on the branch {branch}, so nothing was committed"),
            format!("run `git checkout -B {branch}` in {}, and then `cairn resume` there", root.display()),
        ));
    }
    let submodules = git.list_submodules()?;
    let ignored = git.run(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
    let ignored = ignored.split_terminator('\0').map(|path| path.trim_end_matches('/'));
    let excluded: BTreeSet<&str> = submodules.iter().map(|(path, _)| path.as_str()).chain(ignored).collect();
    let is_excluded = |path: &RelPath| {
        std::iter::successors(Some(path.clone()), RelPath::parent).any(|ancestor| excluded.contains(ancestor.as_str()))
    };
    let input: String = paths.iter().filter(|path| !is_excluded(path)).map(|path| format!("{path}\0")).collect();
    git.run_with_input(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &input)?;
    if git.run(&["diff", "--cached", "--quiet"]).is_ok() {
        return Ok(false);
    }
    let is_anonymous = git.run(&["var", "GIT_COMMITTER_IDENT"]).is_err();
    let identity: &[&str] =
        if is_anonymous { &["-c", "user.name=cairn", "-c", "user.email=cairn@localhost"] } else { &[] };
    git.run_with_input(&[identity, &["commit", "--quiet", "--file", "-"]].concat(), message)?;
    Ok(true)
}

impl Git<'_> {
    /// Returns each entry's two-letter status code and its path from the top of the repository.
    fn list_status(&self, options: &[&str]) -> Result<Vec<(String, String)>> {
        let status = self.run(&[&["status", "--porcelain", "-z", "--no-renames"], options].concat())?;
        let parse_entry = |entry: &str| Some((entry.get(..2)?.to_owned(), entry.get(3..)?.to_owned()));
        Ok(status.split_terminator('\0').filter_map(parse_entry).collect())
    }

    /// Returns the path and the commit of each submodule below `directory`.
    fn list_submodules(&self) -> Result<Vec<(String, String)>> {
        let parse_entry = |entry: &str| {
            let (fields, path) = entry.strip_prefix("160000 ")?.split_once('\t')?;
            Some((path.to_owned(), fields.split_once(' ')?.0.to_owned()))
        };
        Ok(self.run(&["ls-files", "--stage", "-z"])?.split_terminator('\0').filter_map(parse_entry).collect())
    }

    fn read_line(&self, arguments: &[&str]) -> Result<String> {
        Ok(self.run(arguments)?.trim_end_matches('\n').to_owned())
    }

    fn run(&self, arguments: &[&str]) -> Result<String> {
        self.run_with_input(arguments, "")
    }

    fn run_with_input(&self, arguments: &[&str], input: &str) -> Result<String> {
        let mut command = git_command::create_for_client(self.directory, self.env);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let output = command.spawn().and_then(|mut child| {
            child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(input.as_bytes()))?;
            child.wait_with_output()
        });
        let output = output
            .map_err(|error| Error::new(format!("cannot run git: {error}"), "install it, or run the plan in place"))?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            false => Err(Error::from_message(format!("git says: {}", String::from_utf8_lossy(&output.stderr).trim()))),
        }
    }
}
