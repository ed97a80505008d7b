use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use cairn_workspace::RelPath;
use globset::{Glob, GlobBuilder, GlobSet};

use super::glob::{GLOB_CHARACTERS, get_literal_prefix, translate_pattern};
use crate::Staging;

/// A larger set can exceed the regex engine's size limit.
const MAX_GLOBS_PER_SET: usize = 64;

/// Paths and glob patterns, relative to the root. One that names a directory includes everything below it, and `*`
/// stays within one directory. Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    list: Arc<PatternList>,
    /// The translation of `list.ambiguous_patterns`.
    ambiguous_globs: Arc<Globs>,
    ignores_case: bool,
}

#[derive(Debug, Default)]
struct PatternList {
    patterns: Vec<String>,
    /// Each pattern also matches the path that is spelled like it. Indexed by `ignores_case`.
    literals: [OnceLock<HashSet<String>>; 2],
    /// The patterns whose only glob syntax is `*`.
    wildcard_globs: Globs,
    /// The patterns whose meaning depends on the names in the workspace.
    ambiguous_patterns: Vec<String>,
}

#[derive(Debug, Default)]
struct Globs {
    globs: Vec<String>,
    /// Indexed by `ignores_case`.
    sets: [OnceLock<Vec<GlobSet>>; 2],
}

impl Patterns {
    /// The result is case-sensitive, and reads `[id]` both as a name and as a character class: see [`Self::resolve`].
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Self {
        let patterns: Vec<String> = patterns.into_iter().map(normalize_pattern).collect();
        let globs = patterns.iter().filter(|pattern| Self::is_glob(pattern)).cloned();
        let (ambiguous_patterns, wildcard_patterns): (Vec<_>, Vec<_>) =
            globs.partition(|pattern| pattern.contains(['?', '[', '{', '}']));
        let ambiguous_globs = Arc::new(Globs::translate(&ambiguous_patterns, None));
        let wildcard_globs = Globs::translate(&wildcard_patterns, None);
        let list = PatternList { patterns, literals: Default::default(), wildcard_globs, ambiguous_patterns };
        Self { list: Arc::new(list), ambiguous_globs, ignores_case: false }
    }

    /// Returns the patterns as they apply to the files of `staging`: brackets and braces that spell an existing name
    /// match only that name, and letter case matters only if it does to the file system.
    pub fn resolve(&self, staging: &Staging) -> Self {
        let globs = Globs::translate(&self.list.ambiguous_patterns, Some(staging));
        let is_unchanged = globs.globs == self.ambiguous_globs.globs;
        let ambiguous_globs = if is_unchanged { self.ambiguous_globs.clone() } else { Arc::new(globs) };
        Self { list: self.list.clone(), ambiguous_globs, ignores_case: staging.ignores_case() }
    }

    pub fn is_glob(pattern: &str) -> bool {
        pattern.contains(GLOB_CHARACTERS)
    }

    /// Returns the leading components of `pattern` that name one path in `staging`; all of it if it is no glob.
    pub fn get_literal_prefix<'a>(pattern: &'a str, staging: &Staging) -> &'a str {
        get_literal_prefix(pattern, Some(staging))
    }

    /// Describes what is wrong with a `pattern` that is neither a valid glob nor a path in `staging`.
    pub fn find_syntax_error(pattern: &str, staging: &Staging) -> Option<String> {
        let translation = translate_pattern(&normalize_pattern(pattern), Some(staging));
        let compile = || build_glob(&translation.glob, false).and_then(|glob| GlobSet::new([glob]));
        let find_glob_error = || compile().err().map(|error| error.kind().to_string());
        translation.error.clone().or_else(|| Self::is_glob(pattern).then(find_glob_error)?)
    }

    pub fn is_empty(&self) -> bool {
        self.list.patterns.is_empty()
    }

    pub fn matches(&self, path: &str) -> bool {
        if self.is_empty() {
            return false;
        }
        let literals = self.list.literals[usize::from(self.ignores_case)].get_or_init(|| {
            self.list.patterns.iter().map(|pattern| fold_case(pattern, self.ignores_case).into()).collect()
        });
        let sets = [&self.list.wildcard_globs, &*self.ambiguous_globs].map(|globs| globs.get_sets(self.ignores_case));
        let path = fold_case(path, self.ignores_case);
        let mut prefixes = path.match_indices('/').map(|(end, _)| &path[..end]).chain([&*path, ""]);
        prefixes.any(|prefix| {
            literals.contains(prefix)
                || !prefix.is_empty() && sets.iter().copied().flatten().any(|set| set.is_match(prefix))
        })
    }
}

impl Globs {
    fn translate(patterns: &[String], staging: Option<&Staging>) -> Self {
        let globs = patterns.iter().map(|pattern| translate_pattern(pattern, staging).glob).collect();
        Self { globs, sets: Default::default() }
    }

    /// A glob that does not compile is left out; [`Patterns::find_syntax_error`] reports it.
    fn get_sets(&self, ignores_case: bool) -> &[GlobSet] {
        self.sets[usize::from(ignores_case)].get_or_init(|| {
            let globs: Vec<Glob> = self.globs.iter().filter_map(|glob| build_glob(glob, ignores_case).ok()).collect();
            let compile_chunk = |chunk: &[Glob]| match GlobSet::new(chunk) {
                Ok(set) => vec![set],
                Err(_) => chunk.iter().filter_map(|glob| GlobSet::new([glob]).ok()).collect(),
            };
            globs.chunks(MAX_GLOBS_PER_SET).flat_map(compile_chunk).collect()
        })
    }
}

fn build_glob(glob: &str, ignores_case: bool) -> Result<Glob, globset::Error> {
    GlobBuilder::new(&fold_case(glob, ignores_case)).literal_separator(true).backslash_escape(true).build()
}

fn fold_case(text: &str, ignores_case: bool) -> Cow<'_, str> {
    if ignores_case { text.to_lowercase().into() } else { text.into() }
}

fn normalize_pattern(pattern: &str) -> String {
    RelPath::new(pattern.trim_start_matches('/')).map_or_else(|_| pattern.to_owned(), |path| path.to_string())
}

impl std::fmt::Display for Patterns {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.list.patterns.join(", "))
    }
}
