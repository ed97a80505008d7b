//! What a file is for, as far as its path tells.

use cairn_index::{Snapshot, SymbolId};
use cairn_language_api::{Conventions, Flags, LanguageId, find_conventions, list_conventions};
use cairn_workspace::RelPath;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Source,
    Test,
    Example,
    /// Also lock files, translations and vendored code: text that nobody edits here.
    Generated,
    Prose,
    /// Configuration, data and styles.
    Data,
}

const TEST_DIRECTORIES: &[&str] =
    &["test", "tests", "__tests__", "__mocks__", "testsuite", "testdata", "testing", "fixtures", "e2e"];
const TEST_AFFIXES: &[&str] = &["test", "tests", "spec", "mock", "mocks"];
const EXAMPLE_DIRECTORIES: &[&str] = &["example", "examples", "benches", "benchmarks", "demo", "samples"];
const GENERATED_DIRECTORIES: &[&str] = &["generated", "__generated__", "dist", "vendor", "third_party", "node_modules"];
const GENERATED_ENDINGS: &[&str] = &[".lock", "-lock.json", "-lock.yaml", ".map", ".snap", ".svg", ".po"];
/// The extensions of code for which no language is registered.
const OTHER_LANGUAGES: &[&str] = &[
    "c", "cc", "cpp", "cs", "dart", "ex", "glsl", "go", "h", "hpp", "java", "kt", "lua", "php", "py", "rb", "scala",
    "sh", "sql", "swift", "wgsl", "zig",
];
/// The extensions of markup that can call code.
const TEMPLATES: &[&str] = &["ejs", "erb", "hbs", "htm", "html", "j2", "jinja", "liquid", "mdx", "njk", "pug", "tera"];

impl Role {
    pub fn of(path: &RelPath) -> Self {
        let name = path.file_name();
        let under = |directories: &[&str]| path.rsplit('/').skip(1).any(|directory| directories.contains(&directory));
        let extension = path.extension().unwrap_or_default();
        let is_code = is_code(path);
        let generated_suffixes = list_conventions().flat_map(Conventions::list_generated_suffixes);
        if under(GENERATED_DIRECTORIES)
            || name.contains("generated")
            || GENERATED_ENDINGS.iter().chain(generated_suffixes).any(|ending| name.ends_with(ending))
        {
            Self::Generated
        } else if under(TEST_DIRECTORIES) || is_code && is_named_as_test(name) {
            Self::Test
        } else if under(EXAMPLE_DIRECTORIES) || name.contains(".stories.") {
            Self::Example
        } else if is_code {
            Self::Source
        } else if matches!(extension, "md" | "mdx" | "rst" | "txt" | "adoc" | "") {
            Self::Prose
        } else {
            Self::Data
        }
    }
}

fn is_code(path: &RelPath) -> bool {
    LanguageId::of_path(path).is_some()
        || path.extension().is_some_and(|extension| OTHER_LANGUAGES.contains(&extension))
}

pub(crate) fn may_contain_code(path: &RelPath) -> bool {
    is_code(path) || path.extension().is_some_and(|extension| TEMPLATES.contains(&extension))
}

fn is_named_as_test(name: &str) -> bool {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    // `spec` also abbreviates "specification", except as an extension of its own.
    let is_affix = |part: &str| TEST_AFFIXES.contains(&part) && (part != "spec" || stem.ends_with(".spec"));
    let mut parts = stem.split(['.', '_', '-']);
    parts.next().is_some_and(is_affix) || parts.next_back().is_some_and(is_affix)
}

pub(crate) fn is_test(snapshot: &Snapshot, symbol: SymbolId) -> bool {
    snapshot.symbol(symbol).flags.has(Flags::TEST) || Role::of(&snapshot.file(symbol.file).path) == Role::Test
}

/// Returns `true` if the file represents the directory that contains it.
pub(crate) fn is_directory_index(path: &RelPath) -> bool {
    match find_conventions(path) {
        Some(conventions) => conventions.is_directory_index(path.file_name()),
        None => path.file_name().starts_with("index."),
    }
}
