//! Which files and lines are read only by people, so that a mention in them cannot affect behaviour.

use cairn_workspace::{IGNORE_FILES, RelPath};

/// Prose, translations, and the output of tools.
const INERT_EXTENSIONS: [&str; 18] = [
    "adoc",
    "asciidoc",
    "diff",
    "lock",
    "log",
    "map",
    "markdown",
    "md",
    "org",
    "patch",
    "po",
    "pot",
    "rst",
    "snap",
    "stderr",
    "stdout",
    "svg",
    "tsbuildinfo",
];
const INERT_NAME_PREFIXES: [&str; 10] =
    ["authors", "changelog", "changes", "codeowners", "copying", "history", "license", "news", "notice", "readme"];
const COMMENT_MARKERS: [&str; 7] = ["# ", "##", "//", "/*", "* ", "<!--", "-- "];

/// `path` is not a source file.
pub(super) fn is_inert_file(path: &RelPath) -> bool {
    let name = path.file_name().to_lowercase();
    let has_inert_name = || INERT_NAME_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    match path.extension() {
        _ if IGNORE_FILES.contains(&path.file_name()) || name.contains("-lock.") => true,
        Some("txt") => name != "cmakelists.txt",
        Some(extension) => INERT_EXTENSIONS.contains(&extension),
        None => has_inert_name(),
    }
}

/// Whether the line around `offset` starts with a comment marker of a common language. A line of minified code can
/// start with a licence comment, so the comment must also be open at `offset`.
pub(super) fn is_on_comment_line(text: &str, offset: usize) -> bool {
    const MAX_COMMENT_BYTES: usize = 500;
    let window = &text[text.ceil_char_boundary(offset.saturating_sub(MAX_COMMENT_BYTES))..offset];
    let line = match window.rsplit_once('\n') {
        Some((_, line)) => line.trim_start(),
        None if window.len() == offset => window.trim_start(),
        None => return false,
    };
    COMMENT_MARKERS.iter().any(|marker| line.starts_with(marker)) && !line.contains("*/") && !line.contains("-->")
}
