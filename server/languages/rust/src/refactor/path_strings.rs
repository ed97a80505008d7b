//! Strings that name a file: those of `#[path]`, `include!`, `include_str!` and `include_bytes!`.

use std::collections::BTreeSet;

use cairn_language_api::refactor::text::{get_line_number, get_relative_path};
use cairn_language_api::refactor::{RefactorError, Rewrite};
use cairn_language_api::{FileId, Name, RelPath};

use super::tokens::{is_rust, with_tokens};
use crate::syntax::Tokens;

const INCLUDE_MACROS: [&str; 3] = ["include", "include_str", "include_bytes"];

/// The directory that a path is relative to, before and after the move.
pub(super) struct Base {
    pub old: RelPath,
    pub new: RelPath,
}

impl Base {
    /// The directory that contains `file`.
    pub fn of_file(rewrite: &Rewrite, file: FileId) -> Self {
        let old = rewrite.database.file(file).path.parent().unwrap_or_default();
        Self { old, new: rewrite.get_destination(file).parent().unwrap_or_default() }
    }

    /// The directory of the package that contains `file`.
    fn of_package(rewrite: &Rewrite, file: FileId) -> Option<Self> {
        let mut directories = std::iter::successors(rewrite.database.file(file).path.parent(), RelPath::parent);
        let manifest = directories.find_map(|directory| rewrite.database.id_of(&directory.join("Cargo.toml").ok()?))?;
        Some(Self::of_file(rewrite, manifest))
    }
}

pub(super) fn update_includes(rewrite: &mut Rewrite) -> Result<(), RefactorError> {
    let database = rewrite.database;
    let mut files: BTreeSet<FileId> =
        INCLUDE_MACROS.iter().flat_map(|name| database.files_mentioning(Name::new(name))).collect();
    // An attribute such as `#[doc = include_str!("…")]` has no references.
    files.extend(rewrite.reader.search_source_files(&["= include_str!"]).into_iter().map(|(file, _)| file));
    for file in files.into_iter().filter(|&file| is_rust(&database.file(file).path)) {
        with_tokens(rewrite, file, |rewrite, tokens| {
            let is_include =
                |&index: &usize| INCLUDE_MACROS.contains(&tokens.text(index)) && tokens.text(index + 1) == "!";
            (0..tokens.count()).filter(is_include).for_each(|index| update_include(rewrite, tokens, file, index + 3));
        })?;
    }
    Ok(())
}

/// `argument` is the first token of the macro's input.
fn update_include(rewrite: &mut Rewrite, tokens: &Tokens, file: FileId, argument: usize) {
    let base = Base::of_file(rewrite, file);
    if tokens.string(argument).is_some() {
        return update_path_string(rewrite, tokens, file, argument, &base, "");
    }
    let first_part = argument + 3;
    let variable = (tokens.text(argument) == "concat" && tokens.text(first_part) == "env")
        .then(|| tokens.string(first_part + 3))
        .flatten();
    let suffix = tokens.after(first_part + 2) + 1;
    match (variable, Base::of_package(rewrite, file)) {
        (Some("CARGO_MANIFEST_DIR"), Some(package))
            if matches!(tokens.text(suffix + 1), ")") || tokens.text(suffix + 2) == ")" =>
        {
            update_path_string(rewrite, tokens, file, suffix, &package, "/");
        }
        (None, _)
            if base.old != base.new && rewrite.find_moved_path(&base.old).is_none_or(|_| rewrite.moves.len() == 1) =>
        {
            let line = get_line_number(&rewrite.database.unmasked_text(file), tokens.range(argument).into());
            rewrite.add_ambiguous_site(file, line, "this computed path is relative to its file, which moves");
        }
        _ => {}
    }
}

/// Rewrites the string at the token `index`, which is `prefix` and a path relative to `base`.
pub(super) fn update_path_string(
    rewrite: &mut Rewrite,
    tokens: &Tokens,
    file: FileId,
    index: usize,
    base: &Base,
    prefix: &str,
) {
    let Some(written_path) = tokens.string(index).and_then(|string| string.strip_prefix(prefix)) else { return };
    let Ok(target) = base.old.join(written_path) else { return };
    let target = rewrite.moves.get(&target).unwrap_or(&target);
    if base.new.join(written_path).ok().as_ref() != Some(target) {
        let path = format!("{prefix}{}", get_relative_path(&base.new, target));
        rewrite.replace(file, tokens.range(index).into(), format!("{path:?}"));
    }
}
