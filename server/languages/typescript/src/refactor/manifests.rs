//! Paths in `tsconfig.json` and `package.json` that follow moved files and directories.

use std::ops::Range;
use std::sync::Arc;

use cairn_language_api::refactor::Rewrite;
use cairn_language_api::refactor::text::has_word;
use cairn_language_api::{RelPath, Span};
use jsonc_parser::ast::Value;

use super::paths::{get_relative_specifier, split_extension};
use crate::resolve::{EXTENSIONS, is_relative};

/// The keys under which paths stand, directly or nested.
const TOP_LEVEL_KEYS: [&str; 14] = [
    "extends",
    "files",
    "include",
    "exclude",
    "references",
    "main",
    "module",
    "source",
    "types",
    "typings",
    "bin",
    "exports",
    "imports",
    "workspaces",
];
const OPTION_KEYS: [&str; 4] = ["baseUrl", "paths", "rootDir", "rootDirs"];

/// A path, and the key that it stands under.
struct WrittenPath {
    key: &'static str,
    span: Span,
}

/// Edits the manifests, and returns those that change or move, with their new paths and texts.
pub(super) fn update_manifests(rewrite: &mut Rewrite) -> Vec<(RelPath, Option<Arc<str>>)> {
    let database = rewrite.database;
    let mut changed = Vec::new();
    for (id, file) in
        database.files().filter(|(_, file)| file.manifest.is_some() && file.path.extension() == Some("json"))
    {
        let text = database.unmasked_text(id);
        let destination = rewrite.get_destination(id).clone();
        let directories = [&file.path, &destination].map(|path| path.parent().unwrap_or_default());
        let written = list_paths(&text);
        let base_url = written
            .iter()
            .find(|entry| entry.key == "baseUrl")
            .and_then(|entry| directories[0].join(entry.span.of(&text)).ok());
        let bases = base_url.map(|old| [old.clone(), find_new_path(rewrite, &old).unwrap_or(old)]);
        let mut edited = text.to_string();
        for WrittenPath { key, span } in written.into_iter().rev() {
            let directories = bases.as_ref().filter(|_| key == "paths").unwrap_or(&directories);
            if let Some(new) = update_path(rewrite, span.of(&text), directories) {
                edited.replace_range(span.range(), &new);
                rewrite.replace(id, span, new);
            }
        }
        if destination != file.path || edited != *text {
            changed.push((destination, Some(edited.into())));
        }
    }
    changed
}

/// `None` if the path stays as it is written.
fn update_path(rewrite: &Rewrite, written: &str, [old_directory, new_directory]: &[RelPath; 2]) -> Option<String> {
    let fixed_end = written.find('*').map_or(written.len(), |star| written[..star].rfind('/').unwrap_or(0));
    let (fixed, pattern) = written.split_at(fixed_end);
    let old = old_directory.join(fixed).ok().filter(|_| !fixed.is_empty())?;
    let is_outside = !old.is_within(old_directory) && old_directory != new_directory;
    let new = find_new_path(rewrite, &old).or(is_outside.then_some(old))?;
    if new_directory.join(fixed).is_ok_and(|same| same == new) {
        return None;
    }
    let path = get_relative_specifier(new_directory, &new);
    let path = path.strip_prefix("./").filter(|_| !is_relative(written)).unwrap_or(&path);
    Some(format!("{path}{pattern}")).filter(|path| !path.contains(['"', '\\']))
}

/// Where a file goes, also if it is named without its extension, or a directory whose files all move together.
fn find_new_path(rewrite: &Rewrite, path: &RelPath) -> Option<RelPath> {
    let find_with_extension = || {
        let destination =
            EXTENSIONS.iter().find_map(|extension| rewrite.moves.get(format!("{path}{extension}").as_str()))?;
        RelPath::new(split_extension(destination).0).ok()
    };
    rewrite.moves.get(path).cloned().or_else(find_with_extension).or_else(|| rewrite.find_moved_path(path))
}

/// In the order of the text. A manifest that cannot be read has none.
fn list_paths(text: &str) -> Vec<WrittenPath> {
    let json = text.trim_start_matches('\u{feff}');
    let parsed = jsonc_parser::parse_to_ast(json, &Default::default(), &Default::default());
    let Some(Value::Object(root)) = parsed.ok().and_then(|parsed| parsed.value) else { return Vec::new() };
    let options = root.get_object("compilerOptions");
    let top_level = TOP_LEVEL_KEYS.iter().filter_map(|&key| Some((key, root.get(key)?)));
    let in_options = OPTION_KEYS.iter().filter_map(|&key| Some((key, options?.get(key)?)));
    let mut pending: Vec<_> = top_level.chain(in_options).map(|(key, property)| (key, &property.value)).collect();
    let mut paths = Vec::new();
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::StringLit(string) => {
                let shift = text.len() - json.len();
                paths.push(WrittenPath {
                    key,
                    span: (string.range.start + shift + 1..string.range.end + shift - 1).into(),
                });
            }
            Value::Array(array) => pending.extend(array.elements.iter().map(|element| (key, element))),
            Value::Object(object) => pending.extend(object.properties.iter().map(|property| (key, &property.value))),
            _ => {}
        }
    }
    let scripts = root.get_object("scripts").into_iter().flat_map(|scripts| &scripts.properties);
    for command in scripts.filter_map(|script| script.value.as_string_lit()) {
        paths.extend(list_command_paths(
            text,
            command.range.start + text.len() - json.len()..command.range.end + text.len() - json.len(),
        ));
    }
    paths.sort_by_key(|written| written.span);
    paths
}

/// Returns the words of a script that look like paths. A script that changes its directory has none.
fn list_command_paths(text: &str, command: Range<usize>) -> impl Iterator<Item = WrittenPath> {
    let mut offset = command.start;
    let has_own_directory = has_word(&text[command.clone()], "cd") || text[command.clone()].contains("--cwd");
    text[command].split([' ', '"', '\'', '\\', '=', ';']).filter_map(move |word| {
        let span = Span::from(offset..offset + word.len());
        offset += word.len() + 1;
        let is_path =
            word.contains(['/', '.']) && !word.starts_with(['-', '/']) && !word.trim_matches(['.', '/']).is_empty();
        (is_path && !has_own_directory).then_some(WrittenPath { key: "scripts", span })
    })
}
