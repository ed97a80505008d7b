//! Changes as people read them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use cairn_change::{ChangeSet, Content};
use cairn_journal::{Checkpoint, Delta, Journal, Kind, Version};
use cairn_workspace::RelPath;
use similar::{ChangeTag, TextDiff};

use cairn_protocol::run::{FileAction, FileDiff};

/// Larger files get no hunks: a generated bundle would swamp the terminal and the socket.
const MAX_DIFF_BYTES: usize = 4 << 20;

/// One side of a file's change.
enum Side {
    Absent,
    Text(Arc<str>),
    /// It exists, and this says reason it is not shown.
    Hidden(&'static str),
}

pub(crate) fn diff_changes(changes: &ChangeSet, texts: bool) -> Vec<FileDiff> {
    let side = |content: &Content| match content {
        Content::Absent => Side::Absent,
        Content::Text(text) => Side::Text(text.clone()),
        Content::Opaque => Side::Hidden("not text"),
    };
    changes
        .by_file()
        .map(|(from, before, to, after)| create_file_diff(from, to, side(before), side(after), texts))
        .collect()
}

pub(crate) fn diff_deltas(journal: &Journal, deltas: &[Delta], texts: bool) -> Vec<FileDiff> {
    let by_path: BTreeMap<&RelPath, &Delta> = deltas.iter().map(|delta| (&delta.path, delta)).collect();
    let origin_of = |delta: &Delta| delta.moved_from.as_ref().and_then(|from| by_path.get(from).copied());
    let origins: BTreeSet<&RelPath> = deltas.iter().filter_map(origin_of).map(|origin| &origin.path).collect();
    let side = |path: &RelPath, version: &Option<Version>| match version {
        None => Side::Absent,
        Some(Version { hash: None, .. }) => Side::Hidden("not in the checkpoint, so it cannot be restored"),
        Some(version) if version.size > MAX_DIFF_BYTES as u64 => Side::Hidden("too large to show"),
        Some(version) => match journal.content(path, version) {
            Ok(content) if content.kind == Kind::Symlink => Side::Hidden("a symlink"),
            Ok(content) => content.text().map_or(Side::Hidden("not text"), |text| Side::Text(text.into())),
            Err(_) => Side::Hidden("its saved copy is missing or damaged"),
        },
    };
    let show = |delta: &Delta| {
        let origin = origin_of(delta).unwrap_or(delta);
        create_file_diff(
            &origin.path,
            &delta.path,
            side(&origin.path, &origin.before),
            side(&delta.path, &delta.after),
            texts,
        )
    };
    deltas.iter().filter(|delta| delta.after.is_some() || !origins.contains(&delta.path)).map(show).collect()
}

/// What these checkpoints, oldest first, did in all. A file that something else changed in between appears once for
/// each stretch, so that nobody else's change is shown as theirs.
pub(crate) fn combine_deltas<'a>(checkpoints: impl IntoIterator<Item = &'a Arc<Checkpoint>>) -> Vec<Delta> {
    let mut by_path: BTreeMap<&RelPath, Vec<Delta>> = BTreeMap::new();
    for delta in checkpoints.into_iter().flat_map(|checkpoint| &checkpoint.files) {
        let stretches = by_path.entry(&delta.path).or_default();
        let hash = |version: Option<Version>| version.map(|version| version.hash);
        match stretches.last_mut() {
            Some(last) if hash(last.after) == hash(delta.before) || hash(last.before) == hash(delta.before) => {
                last.after = delta.after;
            }
            _ => stretches.push(delta.clone()),
        }
    }
    by_path.into_values().flatten().filter(|delta| delta.before != delta.after || !delta.is_restorable()).collect()
}

pub(crate) fn get_action(delta: &Delta) -> FileAction {
    classify_change(delta.before.is_some(), delta.after.is_some())
}

fn classify_change(existed: bool, exists: bool) -> FileAction {
    match (existed, exists) {
        (false, _) => FileAction::Created,
        (_, false) => FileAction::Deleted,
        _ => FileAction::Modified,
    }
}

fn create_file_diff(from: &RelPath, to: &RelPath, before: Side, after: Side, texts: bool) -> FileDiff {
    let exists = |side: &Side| !matches!(side, Side::Absent);
    let mut file = FileDiff {
        path: to.to_string(),
        action: if from == to { classify_change(exists(&before), exists(&after)) } else { FileAction::Moved },
        old_path: (from != to).then(|| from.to_string()),
        ..FileDiff::default()
    };
    let text = |side: Side| match side {
        Side::Absent => Ok(None),
        Side::Text(text) if text.len() > MAX_DIFF_BYTES => Err("too large to show"),
        Side::Text(text) => Ok(Some(text)),
        Side::Hidden(reason) => Err(reason),
    };
    let (before, after) = match (text(before), text(after)) {
        (Ok(before), Ok(after)) => (before, after),
        (Err(reason), _) | (_, Err(reason)) => return FileDiff { note: Some(reason.to_owned()), ..file },
    };
    let (old, new) = (before.as_deref().unwrap_or_default(), after.as_deref().unwrap_or_default());
    let lines = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(old, new);
    for change in
        lines.ops().iter().filter(|op| op.tag() != similar::DiffTag::Equal).flat_map(|op| lines.iter_changes(op))
    {
        *if change.tag() == ChangeTag::Insert { &mut file.added } else { &mut file.removed } += 1;
    }
    file.diff = lines.unified_diff().to_string();
    file.note = (file.action == FileAction::Modified && old == new).then(|| "only its mode changed".to_owned());
    if texts {
        (file.before, file.after) = (before.as_deref().map(str::to_owned), after.as_deref().map(str::to_owned));
    }
    file
}
