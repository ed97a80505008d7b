//! Paths as specifiers spell them.

use cairn_language_api::RelPath;
use cairn_language_api::refactor::text::get_relative_path;

use crate::resolve::{EXTENSIONS, is_relative};

pub(super) fn split_extension(path: &str) -> (&str, &str) {
    let longest =
        EXTENSIONS.iter().filter(|&&extension| path.ends_with(extension)).map(|extension| extension.len()).max();
    path.split_at(path.len() - longest.unwrap_or(0))
}

/// The name by which a specifier ends that leads to this path.
pub(super) fn get_module_name(path: &str) -> &str {
    let stem = split_extension(path).0;
    stem.strip_suffix("/index").unwrap_or(stem).rsplit('/').next().unwrap_or_default()
}

/// From a directory to a path, with a leading dot. The path may start with `..`.
pub(super) fn get_relative_specifier(directory: &str, path: &str) -> String {
    match get_relative_path(directory, path) {
        same if same.is_empty() => ".".to_owned(),
        ascent if is_relative(&ascent) => ascent,
        descent => format!("./{descent}"),
    }
}

/// The relative specifier that leads from `to` where this one leads from `from`.
pub(super) fn rebase_specifier(specifier: &str, from: &RelPath, to: &RelPath) -> String {
    let mut parts: Vec<&str> = from.split('/').collect();
    parts.pop();
    for part in specifier.split('/').filter(|&part| part != ".") {
        if part == ".." && parts.last().is_some_and(|&last| last != "..") {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    get_relative_specifier(&to.parent().unwrap_or_default(), &parts.join("/"))
}
