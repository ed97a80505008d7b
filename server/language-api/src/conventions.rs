//! How projects in a language are usually laid out and written, as opposed to what its compiler enforces.

use cairn_protocol::RelPath;
use cairn_protocol::explore::EntryKind;

use crate::{FileSyntax, LanguageId, Sources, Symbol, list_languages};

pub trait Conventions: Sync {
    /// Returns the file names that mark the root directory of a package or a project.
    fn list_manifests(&self) -> &'static [&'static str];

    fn list_lock_files(&self) -> &'static [&'static str];

    /// Returns the file name suffixes of generated code.
    fn list_generated_suffixes(&self) -> &'static [&'static str];

    /// Returns the keywords that are too frequent in code to be searched for.
    fn list_stop_words(&self) -> &'static [&'static str];

    /// Returns `true` if `segment` is a part of a qualified name that names no module or type.
    fn is_path_keyword(&self, segment: &str) -> bool;

    /// Returns `identifier` without the syntax that lets a keyword be a name.
    fn unescape_identifier<'a>(&self, identifier: &'a str) -> &'a str {
        identifier
    }

    /// Returns the description in `text`, if `file_name` is the manifest of a package and has one.
    fn find_package_description(&self, file_name: &str, text: &str) -> Option<String>;

    /// Returns `true` if `file_name` is the manifest of a package.
    fn is_package_manifest(&self, file_name: &str) -> bool;

    /// Returns `true` if what the source file at `path` exports is the API of a package.
    fn is_package_root(&self, sources: &Sources, path: &RelPath) -> bool;

    /// Returns `true` if the source file called `file_name` represents the directory that contains it.
    fn is_directory_index(&self, file_name: &str) -> bool;

    /// Returns the directory that contains the submodules of the source file at `path`, if it is named after the file.
    fn get_submodule_directory<'a>(&self, _path: &'a str) -> Option<&'a str> {
        None
    }

    /// Returns the kind and the trigger of the entry point that the function `symbol` is because of its `name`.
    fn classify_entry_point(&self, symbol: &Symbol, name: &str) -> Option<(EntryKind, Option<String>)>;

    /// Returns `true` if code outside any function runs when its file is loaded.
    fn runs_top_level_code(&self) -> bool;

    /// Returns the name under which a test runner reports `symbol`, if it is a test case. `text` is the whole file.
    fn find_test_name<'a>(&self, symbol: &Symbol, name: &'a str, text: &str) -> Option<&'a str>;

    /// Returns `false` only if `code` has no [`Assertion`](crate::Assertion) or [`Match`](crate::Match).
    /// It saves a parse.
    fn may_contain_risk(&self, _code: &str) -> bool {
        true
    }

    /// Returns `true` if the names of the fields or variants of the type `symbol` are written to data.
    fn is_serialized(&self, _syntax: &FileSyntax, _text: &str, _symbol: &Symbol) -> bool {
        false
    }

    /// Returns the key that replaces the name of `field` in data.
    fn find_serialized_name<'a>(&self, _syntax: &FileSyntax, _text: &'a str, _field: &Symbol) -> Option<&'a str> {
        None
    }

    /// Returns the shell command that tests the project in a directory, whose files `read_file` returns by name.
    fn find_test_command(&self, read_file: &dyn Fn(&str) -> Option<String>) -> Option<String>;

    /// Returns the names from the standard library that prose may mention before the code does, separated by spaces.
    fn list_standard_names(&self) -> &'static str;

    /// Returns the name that `line` declares. It is for diffs, whose lines cannot be parsed in context.
    fn find_declared_name<'a>(&self, line: &'a str) -> Option<&'a str>;

    /// Returns what starts a comment that ends with its line.
    fn get_line_comment_prefix(&self) -> &'static str {
        "//"
    }

    /// Returns the text of `line` without its comment markers, or `None` if it starts with code.
    fn strip_comment_markers<'a>(&self, line: &'a str) -> Option<&'a str> {
        let line = line.trim_start_matches('\u{feff}').trim();
        let is_comment = ["//", "/*", "* ", "*/"].iter().any(|marker| line.starts_with(marker)) || line == "*";
        is_comment.then(|| line.trim_start_matches(['/', '*', '!']).trim_end_matches("*/").trim())
    }
}

/// Returns the conventions of every registered language.
pub fn list_conventions() -> impl Iterator<Item = &'static dyn Conventions> {
    list_languages().iter().map(|language| language.conventions())
}

/// Returns the conventions of the language of the source file at `path`.
pub fn find_conventions(path: &str) -> Option<&'static dyn Conventions> {
    LanguageId::of_path(path).map(|language| language.conventions())
}
