//! A workspace of its own for each test, with its own home directory, environment and daemon.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use crate::{CommandOutput, Editor, EditorKind, platform, wait_until};

/// Long enough for a plan that builds a fixture on a busy machine.
const COMMAND_LIMIT: Duration = Duration::from_secs(180);

/// Dropping it stops the daemon and deletes the directories.
pub struct Project {
    _directory: TempDir,
    base: PathBuf,
    root: PathBuf,
    env: BTreeMap<OsString, OsString>,
}

impl Project {
    /// A workspace with these files, not under git.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let directory = tempfile::Builder::new().prefix("cairn-").tempdir().unwrap();
        let base = directory.path().canonicalize().unwrap();
        let mut project = Self { _directory: directory, root: base.join("project"), base, env: BTreeMap::new() };
        fs::create_dir(&project.root).unwrap();
        fs::create_dir(project.scratch("user")).unwrap();

        // Plans run cargo and node, which must still find their toolchains.
        let real_home = std::env::home_dir().unwrap_or_default();
        project.set_env("CARGO_HOME", real_home.join(".cargo")).set_env("RUSTUP_HOME", real_home.join(".rustup"));
        for name in ["PATH", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "SYSTEMROOT"] {
            if let Some(value) = std::env::var_os(name) {
                project.set_env(name, value);
            }
        }
        project.set_env("HOME", project.scratch("user"));
        project.set_env("CAIRN_HOME", project.scratch("home"));
        project.set_env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            project.set_env(&format!("GIT_{role}_NAME"), "test");
            project.set_env(&format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }

        for (path, text) in files {
            project.write(path, text);
        }
        project
    }

    /// A copy of `fixtures/NAME`.
    pub fn fixture(name: &str) -> Self {
        let project = Self::new(&[]);
        let source = Self::repository().join("fixtures").join(name);
        for path in files_under(&source) {
            fs::create_dir_all(project.path(&path).parent().unwrap()).unwrap();
            fs::copy(source.join(&path), project.path(&path)).unwrap();
        }
        project
    }

    /// cairn's own checkout.
    pub fn repository() -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().to_owned()
    }

    /// The binary under test: `$CAIRN_BIN`, or else the one that cargo built.
    pub fn binary() -> PathBuf {
        let path = std::env::var_os("CAIRN_BIN").or_else(|| std::env::var_os("CARGO_BIN_EXE_cairn"));
        std::path::absolute(path.expect("run by `cargo test` or `cargo bench`")).unwrap()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// `$CAIRN_HOME`.
    pub fn home(&self) -> &Path {
        Path::new(&self.env[OsStr::new("CAIRN_HOME")])
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    /// A path outside the workspace that is deleted with it.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.base.join(name)
    }

    /// Sets a variable for every later command.
    pub fn set_env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.env.insert(name.into(), value.as_ref().to_owned());
        self
    }

    /// Creates missing directories too.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    /// Every file's bytes, leaving out `.git`, `target` and `node_modules`. Compare two to show that nothing changed.
    pub fn tree(&self) -> BTreeMap<String, Vec<u8>> {
        files_under(&self.root).into_iter().map(|path| (path.clone(), fs::read(self.path(&path)).unwrap())).collect()
    }

    /// Any program, at the root, in this project's environment and with no input.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().envs(&self.env).stdin(Stdio::null());
        command
    }

    /// `cairn ARGS`, not started yet.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(Self::binary());
        command.args(args);
        command
    }

    /// Runs `cairn ARGS` to its end.
    #[track_caller]
    pub fn cairn(&self, args: &[&str]) -> CommandOutput {
        let child = self.command(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (pid, (sender, ended)) = (child.id(), mpsc::channel());
        std::thread::spawn(move || sender.send(child.wait_with_output().unwrap()));
        ended.recv_timeout(COMMAND_LIMIT).map(CommandOutput::from).unwrap_or_else(|_| {
            platform::kill(pid);
            panic!("cairn {args:?} hangs: {:?}", ended.recv().map(CommandOutput::from))
        })
    }

    /// Runs `cairn --json ARGS`, which must succeed.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.cairn(&[&["--json"], args].concat()).success().json()
    }

    /// Runs git, which must succeed, and returns its output.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        CommandOutput::from(self.program("git").args(args).output().unwrap()).success().stdout
    }

    /// Commits every file, making the repository (on `main`) if there is none.
    pub fn commit_all(&self) {
        if !self.exists(".git") {
            self.git(&["init", "-q", "-b", "main"]);
        }
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "state"]);
    }

    /// Starts the daemon if it is not running.
    pub fn daemon_pid(&self) -> u32 {
        self.json(&["status"])["pid"].as_u64().unwrap() as u32
    }

    /// `kill -9`, and waits until the process is gone.
    pub fn kill_daemon(&self) {
        let pid = self.daemon_pid();
        platform::kill(pid);
        wait_until("the daemon is gone", || !platform::is_running(pid));
    }

    /// Connects a scripted editor through `cairn lsp`.
    pub fn editor(&self, kind: EditorKind) -> Editor {
        Editor::start(self.command(&["lsp"]), &self.root, kind)
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        let _ = self.command(&["stop"]).output();
    }
}

fn files_under(root: &Path) -> Vec<String> {
    let (mut files, mut directories) = (Vec::new(), vec![String::new()]);
    while let Some(directory) = directories.pop() {
        for entry in fs::read_dir(root.join(&directory)).unwrap().map(Result::unwrap) {
            let name = entry.file_name().to_string_lossy().into_owned();
            if matches!(name.as_str(), ".git" | "target" | "node_modules") {
                continue;
            } else if entry.file_type().unwrap().is_dir() {
                directories.push(format!("{directory}{name}/"));
            } else if entry.path().is_file() {
                files.push(format!("{directory}{name}"));
            }
        }
    }
    files
}
