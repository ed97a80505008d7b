//! Change sets and the scope guard, through their public API.

mod compaction;
mod editing;
mod file_syntax;
mod fixture;
mod guard_rules;
mod guarding;
mod mentions;
mod move_batches;
mod renaming;
mod rust;
mod rust_behaviour;
mod staging;
mod templates;
mod typescript;
mod typescript_behaviour;
mod unread_files;

use cairn_change::{ChangeSet, Content};
use cairn_index::Snapshot;
use cairn_workspace::RelPath;

fn path(path: &str) -> RelPath {
    RelPath::new(path).unwrap()
}

fn snapshot(files: &[(&str, &str)]) -> Snapshot {
    cairn_index_fixture::register_languages();
    Snapshot::from_texts(files.iter().map(|&(name, text)| (path(name), text.into())), None)
}

fn after<'a>(changes: &'a ChangeSet, path: &str) -> &'a str {
    match changes.get(path).map(|change| &change.after) {
        Some(Content::Text(text)) => text,
        other => panic!("{path} is {other:?}"),
    }
}
