//! The paths that a sandboxed command may write.
//!
//! A Landlock rule needs an existing directory, so a cache that its tool has not created yet is created for the
//! command, and removed afterwards if it is still empty. Every command holds a shared lock on its caches, which keeps
//! a concurrent command, of any daemon, from removing them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::repository::GitDirectories;

const SYSTEM_PATHS: &str = "/tmp /var/tmp /dev/shm /dev/null /dev/zero /dev/full /dev/tty /dev/ptmx /dev/pts";
const CACHE_VARIABLES: &str = "XDG_CACHE_HOME CARGO_HOME CARGO_TARGET_DIR CARGO_BUILD_TARGET_DIR CARGO_BUILD_BUILD_DIR \
    RUSTUP_HOME SCCACHE_DIR npm_config_cache NPM_CONFIG_CACHE PNPM_HOME YARN_CACHE_FOLDER COREPACK_HOME DENO_DIR \
    BUN_INSTALL_CACHE_DIR GRADLE_USER_HOME GOPATH GOCACHE GOMODCACHE PIP_CACHE_DIR UV_CACHE_DIR";
const CACHES_IN_HOME: &str =
    ".cache .cargo .rustup .npm .yarn .bun .deno .local/share/pnpm .local/state/pnpm .gradle .m2 go";
/// How tools report `EACCES` and `EPERM`, in lower case.
const DENIAL_MESSAGES: [&str; 4] = ["permission denied", "operation not permitted", "eacces", "eperm"];

pub(super) const DENIAL_HINT: &str = "the sandbox may have denied this: a command can write only to the workspace, \
    temporary directories and tool caches. Add the path to `commands.writable`, or set `commands.sandbox = false`";

/// It must live until the command has ended.
pub(super) struct Sandbox {
    pub writable_paths: Vec<PathBuf>,
    locks: Vec<File>,
    /// A parent comes before its children.
    created_directories: Vec<PathBuf>,
}

impl Sandbox {
    /// `configured_paths` is the setting `commands.writable`.
    pub fn prepare(root: &Path, env: &BTreeMap<String, String>, configured_paths: &[PathBuf]) -> Self {
        let home = env.get("HOME").map(Path::new).filter(|home| home.is_dir());
        let mut writable_paths: Vec<PathBuf> = SYSTEM_PATHS.split(' ').map(PathBuf::from).collect();
        writable_paths.push(root.to_owned());
        writable_paths.extend(env.get("TMPDIR").map(PathBuf::from).filter(|path| path.is_absolute()));
        // A repository of dotfiles around the workspace is not the workspace's repository.
        let repository = GitDirectories::find(root).filter(|git| Some(git.work_tree.as_path()) != home);
        if let Some(git) = repository.filter(GitDirectories::belongs_to_work_tree) {
            writable_paths.extend([git.private, git.common]);
        }

        let in_home = home.into_iter().flat_map(|home| CACHES_IN_HOME.split(' ').map(|cache| home.join(cache)));
        let from_variables = CACHE_VARIABLES.split(' ').filter_map(|name| env.get(name)).map(PathBuf::from);
        let caches = configured_paths.iter().cloned().chain(in_home).chain(from_variables);
        let mut sandbox = Self { writable_paths, locks: Vec::new(), created_directories: Vec::new() };
        for cache in caches.filter(|cache| cache.is_absolute()) {
            sandbox.add_cache(cache);
        }
        sandbox
    }

    /// A path that cannot be created gets no rule, and the command reports its own error if it needs that path.
    fn add_cache(&mut self, cache: PathBuf) {
        let missing: Vec<&Path> = cache.ancestors().take_while(|path| path.symlink_metadata().is_err()).collect();
        if !missing.is_empty() && self.writable_paths.iter().any(|writable| cache.starts_with(writable)) {
            return;
        }
        let created = missing.into_iter().rev().filter(|directory| fs::create_dir(directory).is_ok());
        self.created_directories.extend(created.map(Path::to_owned));
        if cache.is_dir() {
            self.locks.extend(File::open(&cache).ok().filter(|directory| directory.try_lock_shared().is_ok()));
        }
        self.writable_paths.push(cache);
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        for lock in &self.locks {
            let _ = lock.unlock();
        }
        for path in self.created_directories.iter().rev() {
            if let Ok(directory) = File::open(path)
                && directory.try_lock().is_ok()
            {
                // This fails if the command has put anything there.
                let _ = fs::remove_dir(path);
            }
        }
    }
}

pub(super) fn mentions_denial(output: &str) -> bool {
    let output = output.to_ascii_lowercase();
    DENIAL_MESSAGES.iter().any(|message| output.contains(message))
}
