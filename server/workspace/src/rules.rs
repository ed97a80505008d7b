//! Decides which paths are ignored, as git does, with `.ignore` and `.cairnignore` on top. Those two only add to what git
//! ignores: whatever is indexed can reach a model, so their negations never override git's patterns.
//!
//! A tracked file is never ignored. With `build` in `.gitignore`, a tracked `build/a.ts` is [`Visibility::Indexed`] and
//! an untracked `build/b.ts` is [`Visibility::Ignored`]. With `build` in `.cairnignore`, `build/a.ts` is
//! [`Visibility::Unindexed`].

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use gix_ignore::glob::pattern::Case;
use gix_ignore::glob::{Pattern, wildmatch};

use crate::RelPath;
use crate::git::Repository;
use crate::write::TEMP_PREFIX;

pub(crate) const GIT_IGNORE_FILE: &str = ".gitignore";
const CAIRN_IGNORE_FILE: &str = ".cairnignore";
/// In ascending order of precedence.
pub const IGNORE_FILES: [&str; 3] = [GIT_IGNORE_FILE, ".ignore", CAIRN_IGNORE_FILE];
/// Marks a directory of build output or other cached data, such as Cargo's `target`.
pub const CACHE_TAG: &str = "CACHEDIR.TAG";
pub const DEPENDENCY_DIRECTORY: &str = "node_modules";
pub const VERSION_CONTROL_DIRECTORIES: [&str; 4] = [".git", ".hg", ".jj", ".svn"];

/// Returns `true` if a tool can rebuild `directory`: it has a [`CACHE_TAG`], or holds the dependencies of a manifest.
pub fn is_cache_directory(directory: &Path, has_manifest: impl Fn(&Path) -> bool) -> bool {
    directory.join(CACHE_TAG).exists()
        || directory.ends_with(DEPENDENCY_DIRECTORY) && has_manifest(&directory.with_file_name("package.json"))
}

/// How much of cairn sees a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Indexed,
    /// Tracked by git, but excluded by `.cairnignore` or inside a cache directory. It is watched and checkpointed.
    Unindexed,
    Ignored,
}

/// The rules in force in one directory.
#[derive(Clone, Default)]
pub(crate) struct Rules {
    /// In ascending order of precedence.
    pattern_files: Vec<Arc<PatternFile>>,
    /// Outermost first.
    repositories: Vec<Arc<Repository>>,
    case: Case,
    /// The directory is ignored, and is entered only for its tracked files.
    ignores_untracked: bool,
    /// The directory's tracked files are unindexed.
    is_unindexed: bool,
    /// Only patterns apply: the name `node_modules` does not.
    includes_dependencies: bool,
    /// An `.ignore` or `.cairnignore` has a `!` pattern, so git's patterns must also be matched separately.
    has_own_negations: bool,
}

struct PatternFile {
    /// One of [`IGNORE_FILES`].
    name: &'static str,
    /// A workspace path is made relative to the file's directory by removing `base_length` bytes and adding `prefix`.
    base_length: usize,
    prefix: String,
    patterns: Vec<Pattern>,
}

impl Rules {
    /// Returns the rules above the root, without the built-in rule for `node_modules`.
    pub fn for_patterns_only() -> Arc<Self> {
        Arc::new(Self { includes_dependencies: true, ..Self::default() })
    }

    /// Returns `true` if an entry named `name` affects the rules of its directory.
    pub fn is_input(name: &str) -> bool {
        name == CACHE_TAG || name == ".git" || IGNORE_FILES.contains(&name)
    }

    /// Returns the rules inside `directory`, given the rules of its parent in `self`. `repository` is the one that
    /// starts there, and `read_file` reads one of [`IGNORE_FILES`] in it.
    pub fn enter_directory(
        self: &Arc<Self>,
        directory: &RelPath,
        repository: Option<&Arc<Repository>>,
        is_cache: bool,
        read_file: impl Fn(&str) -> Option<Vec<u8>>,
    ) -> Arc<Self> {
        let mut rules = self.clone();
        if is_cache || !directory.is_empty() && self.ignores_if_untracked(directory, true) {
            let rules = Arc::make_mut(&mut rules);
            rules.ignores_untracked = true;
            rules.is_unindexed = is_cache || self.excludes_from_index(directory, true);
        }
        if let Some(repository) = repository {
            Arc::make_mut(&mut rules).add_repository(directory, repository);
        }
        for name in IGNORE_FILES {
            if let Some(content) = read_file(name) {
                Arc::make_mut(&mut rules).add_patterns(name, directory, "", &content);
            }
        }
        rules
    }

    /// Classifies an entry of this directory. A directory is ignored only if everything below it is.
    pub fn classify_entry(&self, path: &RelPath, is_directory: bool) -> Visibility {
        let name = path.file_name();
        if VERSION_CONTROL_DIRECTORIES.contains(&name) || name.starts_with(TEMP_PREFIX) {
            Visibility::Ignored
        } else if !self.ignores_if_untracked(path, is_directory) {
            Visibility::Indexed
        } else if !self.repositories.iter().any(|repository| repository.is_tracked(path, is_directory)) {
            Visibility::Ignored
        } else if self.excludes_from_index(path, is_directory) {
            Visibility::Unindexed
        } else {
            Visibility::Indexed
        }
    }

    /// Returns `true` if git's index has an entry for `directory` itself.
    pub fn is_submodule(&self, directory: &RelPath) -> bool {
        self.repositories.iter().any(|repository| repository.is_tracked(directory, false))
    }

    fn add_repository(&mut self, directory: &RelPath, repository: &Arc<Repository>) {
        let settings = repository.get_settings();
        // The patterns of a superproject stop at a submodule. git applies them to any other nested repository.
        if settings.index_file.is_some() && self.is_submodule(directory) {
            self.pattern_files.retain(|file| file.name != GIT_IGNORE_FILE);
            self.ignores_untracked = self.is_unindexed;
        }
        self.repositories.push(repository.clone());
        self.case = if settings.ignores_case { Case::Fold } else { Case::Sensitive };

        let inherited_files = std::mem::take(&mut self.pattern_files);
        self.add_patterns(GIT_IGNORE_FILE, directory, &settings.prefix, &settings.user_excludes);
        for (offset, content) in &settings.outer_excludes {
            self.add_patterns(GIT_IGNORE_FILE, directory, &settings.prefix[*offset..], content);
        }
        // A workspace that its repository ignores is a separate project, which that repository's patterns are not for.
        if self.matches_prefix(&settings.prefix) {
            self.pattern_files.clear();
            self.add_patterns(GIT_IGNORE_FILE, directory, "", &settings.user_excludes);
        }
        self.pattern_files.extend(inherited_files);
    }

    /// Returns `true` if a directory in `prefix`, the path from the top of the worktree to the root, is ignored.
    fn matches_prefix(&self, prefix: &str) -> bool {
        prefix.match_indices('/').any(|(end, _)| {
            let match_file = |file: &Arc<PatternFile>| {
                let relative_path = prefix.get(prefix.len() - file.prefix.len()..end)?;
                file.match_relative_path(relative_path, true, self.case)
            };
            self.pattern_files.iter().rev().find_map(match_file) == Some(true)
        })
    }

    fn add_patterns(&mut self, name: &'static str, directory: &RelPath, prefix: &str, content: &[u8]) {
        let patterns: Vec<Pattern> = gix_ignore::parse(content, false).map(|(pattern, ..)| pattern).collect();
        self.has_own_negations |= name != GIT_IGNORE_FILE && patterns.iter().any(Pattern::is_negative);
        if !patterns.is_empty() {
            let base_length = directory.len() + usize::from(!directory.is_empty());
            self.pattern_files.push(Arc::new(PatternFile { name, base_length, prefix: prefix.to_owned(), patterns }));
        }
    }

    fn ignores_if_untracked(&self, path: &RelPath, is_directory: bool) -> bool {
        self.ignores_untracked
            || self.matches_path(path, is_directory, |_| true)
            || self.has_own_negations && self.matches_path(path, is_directory, |name| name == GIT_IGNORE_FILE)
    }

    fn excludes_from_index(&self, path: &RelPath, is_directory: bool) -> bool {
        self.is_unindexed || self.matches_path(path, is_directory, |name| name == CAIRN_IGNORE_FILE)
    }

    fn matches_path(&self, path: &RelPath, is_directory: bool, includes_file: impl Fn(&str) -> bool) -> bool {
        let mut files = self.pattern_files.iter().rev().filter(|file| includes_file(file.name));
        !self.includes_dependencies && path.file_name() == DEPENDENCY_DIRECTORY
            || files.find_map(|file| file.match_path(path, is_directory, self.case)) == Some(true)
    }
}

impl PatternFile {
    /// Returns `Some(true)` if the last matching pattern ignores `path`, and `Some(false)` if it is a negation.
    fn match_path(&self, path: &str, is_directory: bool, case: Case) -> Option<bool> {
        let mut relative_path = Cow::from(&path[self.base_length..]);
        if !self.prefix.is_empty() {
            relative_path.to_mut().insert_str(0, &self.prefix);
        }
        self.match_relative_path(&relative_path, is_directory, case)
    }

    fn match_relative_path(&self, path: &str, is_directory: bool, case: Case) -> Option<bool> {
        let name_offset = path.rfind('/').map(|slash| slash + 1);
        let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
        let is_match = |pattern: &&Pattern| {
            pattern.matches_repo_relative_path(path.into(), name_offset, Some(is_directory), case, mode)
        };
        self.patterns.iter().rev().find(is_match).map(|pattern| !pattern.is_negative())
    }
}
