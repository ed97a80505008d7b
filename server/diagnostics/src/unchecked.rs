//! The source files that a change may have broken and that the index has no facts for.

use std::sync::Arc;

use cairn_index::{FileId, SymbolId};
use cairn_language_api::{Flags, LanguageId, RelPath};
use cairn_protocol::check::UncheckedFile;
use cairn_workspace::DEPENDENCY_DIRECTORY;
use memchr::memmem;

use crate::change::Change;

/// Returns the source files that git tracks, that the index leaves out, and that mention a changed declaration.
pub(crate) fn read_unindexed_users(change: &Change) -> Vec<(RelPath, Option<Arc<str>>)> {
    let names = list_changed_names(change, |_| true);
    let Some(workspace) = change.current.workspace().filter(|_| !names.is_empty()) else { return Vec::new() };
    let is_project_source = |path: &RelPath| {
        LanguageId::of_path(path).is_some()
            && !path.split('/').any(|name| name == DEPENDENCY_DIRECTORY)
            && [change.base, change.current].iter().all(|snapshot| snapshot.id_of(path).is_none())
    };
    let read_user = |path: RelPath| {
        let text = change.current.read(&path).ok()??;
        names.iter().any(|name| contains_word(text.as_bytes(), name)).then_some((path, Some(text)))
    };
    workspace.list_unindexed_files().into_iter().filter(is_project_source).filter_map(read_user).collect()
}

pub(crate) fn list_unchecked_files(change: &Change, failed_files: &[FileId]) -> Vec<UncheckedFile> {
    let Change { base, current, .. } = change;
    let create_entry = |file: FileId, reason: String| UncheckedFile { file: current.file(file).path.clone(), reason };
    let get_skip_reason = |file: FileId| {
        let file = current.file(file);
        file.skipped.as_ref().filter(|_| LanguageId::of_path(&file.path).is_some())
    };
    let failures =
        failed_files.iter().map(|&file| create_entry(file, "cairn failed on it; please report this".to_owned()));
    let changed_files = change.files.iter().filter_map(|file| file.new);
    let skipped_files = changed_files.filter_map(|file| Some(create_entry(file, get_skip_reason(file)?.to_string())));
    let mut entries: Vec<_> = failures.chain(skipped_files).collect();

    // A bundle has every common member name, so only the exported names count.
    let names = list_changed_names(change, |symbol| {
        base.symbol(symbol).flags.has(Flags::PUBLIC) && base.parent_of(symbol).is_none()
    });
    let Some(workspace) = current.workspace().filter(|_| !names.is_empty()) else { return entries };
    let unchanged_files =
        current.files().filter(|&(id, file)| file.skipped.is_some() && change.get_changed_file(id).is_none());
    entries.extend(unchanged_files.filter_map(|(id, file)| {
        let reason = get_skip_reason(id)?;
        let content = workspace.read_disk(&file.path).ok()??;
        let name = names.iter().find(|name| contains_word(&content, name))?;
        Some(create_entry(id, format!("{reason}, and mentions `{name}`")))
    }));
    entries
}

/// Returns the names of the removed and modified declarations of the base snapshot that satisfy `predicate`.
fn list_changed_names<'a>(change: &'a Change, predicate: impl Fn(SymbolId) -> bool) -> Vec<&'a str> {
    let symbols = change.declarations.removed.iter().chain(change.declarations.modified.values()).copied();
    let mut names: Vec<_> =
        symbols.filter(|&symbol| predicate(symbol)).map(|symbol| change.base.name_of(symbol)).collect();
    names.sort_unstable();
    names.dedup();
    names
}

fn contains_word(content: &[u8], word: &str) -> bool {
    let is_word_byte =
        |index: usize| content.get(index).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    memmem::find_iter(content, word)
        .any(|start| !is_word_byte(start.wrapping_sub(1)) && !is_word_byte(start + word.len()))
}
