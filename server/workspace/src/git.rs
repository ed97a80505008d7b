//! What git contributes to the ignore rules: a repository's settings, its exclude files and its tracked paths.
//!
//! No watch reaches these inputs, so each is cached with the versions of the files that it was read from.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Bound::{Included, Unbounded};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use parking_lot::Mutex;

use crate::{RelPath, Stamp, git_command};

/// The repository around one directory of the workspace. The directory need not be in a repository.
pub(crate) struct Repository {
    directory: RelPath,
    absolute_directory: PathBuf,
    settings: Mutex<Cached<GitSettings>>,
    /// Loaded by the first lookup.
    tracked_paths: Mutex<Option<Cached<TrackedPaths>>>,
}

struct TrackedPaths {
    /// Relative to the repository's directory, and in lower case under `core.ignoreCase`.
    paths: BTreeSet<String>,
    /// Why `git ls-files` failed. `paths` is empty then.
    error: Option<String>,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct GitSettings {
    /// `None` outside a repository.
    pub index_file: Option<PathBuf>,
    /// `core.ignoreCase`.
    pub ignores_case: bool,
    /// The content of `core.excludesFile`.
    pub user_excludes: Vec<u8>,
    /// The path from the top of the worktree to the repository's directory: empty, or ending in `/`.
    pub prefix: String,
    /// `info/exclude`, then each `.gitignore` above the directory: its offset into `prefix`, and its content.
    pub outer_excludes: Vec<(usize, Vec<u8>)>,
}

struct Cached<T> {
    value: T,
    inputs: Vec<(PathBuf, FileVersion)>,
}

#[derive(PartialEq)]
enum FileVersion {
    Absent,
    Directory,
    /// `None` if the file changed too recently for its timestamp to identify its content.
    File(Option<Stamp>),
}

impl Repository {
    pub fn open(directory: RelPath, absolute_directory: PathBuf) -> Self {
        let settings = Mutex::new(load_settings(&absolute_directory, directory.is_empty()));
        Self { directory, absolute_directory, settings, tracked_paths: Mutex::default() }
    }

    pub fn get_settings(&self) -> GitSettings {
        self.settings.lock().value.clone()
    }

    /// Reloads the inputs that changed, and returns the paths whose visibility may have changed with them.
    pub fn refresh(&self) -> Vec<RelPath> {
        let mut tracked_paths = self.tracked_paths.lock();
        let mut settings = self.settings.lock();
        if settings.is_stale() {
            let reloaded = load_settings(&self.absolute_directory, self.directory.is_empty());
            if std::mem::replace(&mut *settings, reloaded).value != settings.value {
                *tracked_paths = None;
                return vec![self.directory.clone()];
            }
        }
        let Some(previous) = tracked_paths.take_if(|cached| cached.is_stale()) else { return Vec::new() };
        let current = tracked_paths.insert(load_tracked_paths(&self.absolute_directory, &settings.value));
        if settings.value.ignores_case && previous.value.paths != current.value.paths {
            // The lower-case paths do not name the files on disk.
            return vec![self.directory.clone()];
        }
        let changed_paths = previous.value.paths.symmetric_difference(&current.value.paths);
        changed_paths.filter_map(|path| self.directory.join(path).ok()).collect()
    }

    /// Returns a warning if a lookup needed the tracked paths and git could not list them.
    pub fn get_warning(&self) -> Option<String> {
        let error = self.tracked_paths.lock().as_ref()?.value.error.clone()?;
        Some(format!(
            "tracked files that match an ignore pattern are not indexed, because `git ls-files` failed in {}: {error}",
            self.absolute_directory.display()
        ))
    }

    /// Returns `true` if git's index lists `path` or, with `includes_descendants`, a path below it.
    pub fn is_tracked(&self, path: &RelPath, includes_descendants: bool) -> bool {
        let mut tracked_paths = self.tracked_paths.lock();
        let settings = &self.settings.lock().value;
        let tracked_paths =
            &tracked_paths.get_or_insert_with(|| load_tracked_paths(&self.absolute_directory, settings)).value.paths;
        let key = fold_case(path[self.directory.len()..].trim_start_matches('/'), settings);
        let prefix = format!("{key}/");
        let mut following_paths = tracked_paths.range::<str, _>((Included(prefix.as_str()), Unbounded));
        tracked_paths.contains(&key)
            || includes_descendants && following_paths.next().is_some_and(|next| next.starts_with(&prefix))
    }
}

impl<T> Cached<T> {
    /// `value` was read from `input_files` after `start_time`.
    fn new(value: T, input_files: Vec<PathBuf>, start_time: SystemTime) -> Self {
        let add_version = |file: PathBuf| match get_file_version(&file) {
            FileVersion::File(stamp) => {
                (file, FileVersion::File(stamp.filter(|stamp| stamp.is_older_than(start_time))))
            }
            version => (file, version),
        };
        let unique_files: BTreeSet<PathBuf> = input_files.into_iter().collect();
        Self { value, inputs: unique_files.into_iter().map(add_version).collect() }
    }

    fn is_stale(&self) -> bool {
        self.inputs
            .iter()
            .any(|(file, version)| *version == FileVersion::File(None) || *version != get_file_version(file))
    }
}

fn get_file_version(file: &Path) -> FileVersion {
    match fs::metadata(file) {
        Ok(metadata) if metadata.is_file() => FileVersion::File(Stamp::of(&metadata)),
        Ok(metadata) if metadata.is_dir() => FileVersion::Directory,
        _ => FileVersion::Absent,
    }
}

fn load_settings(directory: &Path, searches_ancestors: bool) -> Cached<GitSettings> {
    let start_time = SystemTime::now();
    let mut settings = GitSettings::default();
    let mut inputs = list_user_config_files();
    let mut candidates = directory.ancestors().take(if searches_ancestors { usize::MAX } else { 1 });
    let repository = candidates.find_map(|worktree| {
        let (git_directory, common_directory) = find_git_directories(worktree);
        inputs.extend([worktree.join(".git"), common_directory.join("config")]);
        common_directory.join("config").is_file().then_some((worktree, git_directory, common_directory))
    });
    let worktree = repository.as_ref().map_or(directory, |(worktree, ..)| worktree);

    let mut excludes_file = None;
    let config = run_git(worktree, &["config", "--list", "--show-origin", "-z"]).unwrap_or_default();
    let fields: Vec<&str> = config.split('\0').collect();
    for [origin, entry] in fields.as_chunks().0 {
        let config_file = origin.strip_prefix("file:").map(|file| worktree.join(file));
        let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
        match key {
            "core.excludesfile" => excludes_file = Some(expand_path(worktree, value)),
            "core.ignorecase" => {
                settings.ignores_case = !["false", "no", "off", "0", ""].contains(&value.to_ascii_lowercase().as_str());
            }
            _ if key.starts_with("include") && key.ends_with(".path") => {
                inputs.extend(config_file.as_deref().and_then(Path::parent).map(|base| expand_path(base, value)));
            }
            _ => {}
        }
        inputs.extend(config_file);
    }

    let mut read_input = |file: PathBuf| {
        let content = fs::read(&file).unwrap_or_default();
        inputs.push(file);
        content
    };
    let excludes_file = excludes_file.or_else(ignore::gitignore::gitconfig_excludes_path);
    settings.user_excludes = excludes_file.map(&mut read_input).unwrap_or_default();
    if let Some((_, git_directory, common_directory)) = &repository {
        settings.index_file = Some(git_directory.join("index"));
        settings.outer_excludes.push((0, read_input(common_directory.join("info/exclude"))));
        let mut ancestor = worktree.to_owned();
        for name in directory.iter().skip(worktree.iter().count()) {
            settings.outer_excludes.push((settings.prefix.len(), read_input(ancestor.join(".gitignore"))));
            settings.prefix += &format!("{}/", name.display());
            ancestor.push(name);
        }
        inputs.push(git_directory.join("config.worktree"));
    }
    Cached::new(settings, inputs, start_time)
}

/// Returns `$GIT_DIR` and `$GIT_COMMON_DIR`. In a linked worktree or a submodule, `.git` is a file that names the first.
fn find_git_directories(worktree: &Path) -> (PathBuf, PathBuf) {
    let entry = worktree.join(".git");
    let pointer = fs::read_to_string(&entry).unwrap_or_default();
    let git_directory = pointer.strip_prefix("gitdir:").map_or(entry, |target| worktree.join(target.trim()));
    let common_directory =
        git_directory.join(fs::read_to_string(git_directory.join("commondir")).unwrap_or_default().trim());
    (git_directory, common_directory)
}

/// The config files that git reads once they exist.
fn list_user_config_files() -> Vec<PathBuf> {
    let home = std::env::home_dir().unwrap_or_default();
    let config_home = std::env::var_os("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from);
    let global_override = std::env::var_os("GIT_CONFIG_GLOBAL").map(PathBuf::from);
    [home.join(".gitconfig"), config_home.join("git/config")].into_iter().chain(global_override).collect()
}

fn expand_path(base: &Path, value: &str) -> PathBuf {
    value.strip_prefix("~/").zip(std::env::home_dir()).map_or_else(|| base.join(value), |(rest, home)| home.join(rest))
}

fn load_tracked_paths(directory: &Path, settings: &GitSettings) -> Cached<TrackedPaths> {
    let start_time = SystemTime::now();
    let index_file = settings.index_file.as_ref();
    let listing = index_file.map_or(Ok(String::new()), |_| run_git(directory, &["ls-files", "-z"]));
    let paths =
        listing.iter().flat_map(|text| text.split_terminator('\0')).map(|path| fold_case(path, settings)).collect();
    let mut inputs: Vec<PathBuf> = index_file.into_iter().cloned().collect();
    if listing.is_err() {
        // The user may add the repository to `safe.directory`.
        inputs.extend(list_user_config_files());
    }
    Cached::new(TrackedPaths { paths, error: listing.err() }, inputs, start_time)
}

fn fold_case(path: &str, settings: &GitSettings) -> String {
    if settings.ignores_case { path.to_ascii_lowercase() } else { path.to_owned() }
}

fn run_git(directory: &Path, arguments: &[&str]) -> Result<String, String> {
    let mut command = git_command::create_offline(directory);
    command.args(arguments);
    git_command::read_output(command)
}
