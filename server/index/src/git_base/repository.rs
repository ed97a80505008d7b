//! The git commands that read a commit. None writes to the repository or runs a program that it configures.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use cairn_protocol::{Error, Result};
use cairn_workspace::git_command;

/// The repository around a directory. Paths are relative to that directory, and limited to it.
pub(super) struct Repository<'a>(&'a Path);

pub(super) struct TreeEntry {
    pub path: String,
    pub kind: EntryKind,
    pub id: String,
}

pub(super) enum EntryKind {
    File,
    Symlink,
    Submodule,
}

impl<'a> Repository<'a> {
    pub fn at(directory: &'a Path) -> Self {
        Self(directory)
    }

    /// Returns `None` if there is no `revision` and `HEAD` has no commit yet.
    pub fn find_merge_base(&self, revision: Option<&str>) -> Result<Option<String>> {
        let commit = match revision {
            Some(revision) => self.run_git(&["merge-base", "--end-of-options", revision, "HEAD"]),
            None => self.resolve_commit("HEAD"),
        };
        if let Ok(commit) = commit {
            return Ok(Some(commit.trim().to_owned()));
        }
        let is_shallow = self.run_git(&["rev-parse", "--is-shallow-repository"]).map_err(|error| {
            error.with_hint(
                "the base is a git commit: in the project's directory, run `git init` and commit the code that works",
            )
        })?;
        let Some(revision) = revision else { return Ok(None) };
        if self.resolve_commit("HEAD").is_err() {
            return Err(Error::not_found("`HEAD` has no commit yet").with_hint("leave out `--base`"));
        }
        let error = match self.resolve_commit(revision) {
            Ok(_) => Error::failed(format_args!("`{revision}` and `HEAD` have no common commit")),
            Err(_) => Error::not_found(format_args!("`{revision}` is not a commit of this repository")),
        };
        Err(error.with_hint(match is_shallow.trim() {
            "true" => "this clone is shallow: run `git fetch --unshallow`, and fetch the base's branch",
            _ => "give `--base` a branch, tag or commit that `HEAD` shares history with; `git branch --all` lists the branches",
        }))
    }

    fn resolve_commit(&self, revision: &str) -> Result<String> {
        self.run_git(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
    }

    pub fn list_tree(&self, commit: &str) -> Result<Vec<TreeEntry>> {
        let parse_entry = |entry: &str| {
            let (fields, path) = entry.split_once('\t')?;
            let kind = match fields.split(' ').next()? {
                "120000" => EntryKind::Symlink,
                "160000" => EntryKind::Submodule,
                _ => EntryKind::File,
            };
            Some(TreeEntry { path: path.to_owned(), kind, id: fields.rsplit(' ').next()?.to_owned() })
        };
        Ok(self.run_git(&["ls-tree", "-r", "-z", commit])?.split_terminator('\0').filter_map(parse_entry).collect())
    }

    /// Also lists a file whose timestamp alone differs from git's index.
    pub fn list_modified_paths(&self, commit: &str) -> Result<Vec<String>> {
        let mut command = self.create_command(&[
            "diff-index",
            "--name-only",
            "-z",
            "--relative",
            "--ignore-submodules",
            commit,
            "--",
        ]);
        git_command::disable_filters(&mut command, self.0);
        let output = git_command::read_output(command).map_err(Error::failed)?;
        Ok(output.split_terminator('\0').map(str::to_owned).collect())
    }

    pub fn read_blobs(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let describe_error = |error| Error::failed(format_args!("`git cat-file` failed: {error}"));
        let mut command = self.create_command(&["cat-file", "--batch", "--buffer"]);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(describe_error)?;
        let mut input = child.stdin.take().expect("the input is piped");
        let output = std::thread::scope(|scope| {
            // A failed write shows as missing output.
            scope.spawn(move || input.write_all((ids.join("\n") + "\n").as_bytes()));
            child.wait_with_output()
        });
        let output = output.map_err(describe_error)?.stdout;
        let mut rest = &output[..];
        let read_blob = |id: &&str| {
            take_blob(&mut rest).ok_or_else(|| {
                Error::failed(format_args!("the repository lacks the object {id} of the base commit"))
                    .with_hint("in a partial clone, `git diff --stat BASE` fetches it")
            })
        };
        ids.iter().map(read_blob).collect()
    }

    fn create_command(&self, arguments: &[&str]) -> Command {
        let mut command = git_command::create_offline(self.0);
        command.args(arguments);
        command
    }

    fn run_git(&self, arguments: &[&str]) -> Result<String> {
        git_command::read_output(self.create_command(arguments)).map_err(Error::failed)
    }
}

/// Takes `ID blob SIZE`, a line feed, the content and another line feed from the start of `output`.
fn take_blob(output: &mut &[u8]) -> Option<Vec<u8>> {
    let header_length = output.iter().position(|&byte| byte == b'\n')?;
    let size: usize = str::from_utf8(&output[..header_length]).ok()?.split(' ').nth(2)?.parse().ok()?;
    let (content, rest) = output[header_length + 1..].split_at_checked(size)?;
    *output = rest.get(1..)?;
    Some(content.to_vec())
}
