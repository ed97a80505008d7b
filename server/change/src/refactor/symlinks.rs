//! Finds the symlinks that a move or a deletion leaves dangling.

use std::collections::BTreeMap;
use std::path::Path;

use cairn_language_api::refactor::{AmbiguousSite, Occurrence, Rewrite};
use cairn_workspace::RelPath;

use crate::{Content, Staging};

pub(super) fn add_broken_symlinks(staging: &Staging, rewrite: &mut Rewrite, directories: &BTreeMap<RelPath, RelPath>) {
    let get_destination = |path: &RelPath| {
        let mut ancestors = std::iter::successors(Some(path.clone()), RelPath::parent);
        match ancestors.find_map(|ancestor| directories.get_key_value(&ancestor)) {
            Some((source, destination)) => destination.join(path[source.len()..].trim_start_matches('/')).ok(),
            None => Some(rewrite.moves.get(path).unwrap_or(path).clone()),
        }
    };
    let occurrences = find_broken_symlinks(staging, get_destination);
    rewrite.ambiguous_sites.extend(occurrences.into_iter().map(|occurrence| AmbiguousSite { occurrence, edit: None }));
}

/// `get_destination` returns the later path of a file or directory, or `None` if it is deleted.
pub(super) fn find_broken_symlinks(
    staging: &Staging,
    get_destination: impl Fn(&RelPath) -> Option<RelPath>,
) -> Vec<Occurrence> {
    let Some(workspace) = staging.get_forked_snapshot().workspace() else { return Vec::new() };
    let resolve_target = |link: &RelPath, written_target: &Path| match written_target.is_absolute() {
        true => RelPath::from_absolute(workspace.root(), written_target),
        false => link.parent()?.join(written_target.to_str()?).ok(),
    };
    let check_link = |link: RelPath| {
        staging.content(&link).ok().filter(|content| *content == Content::Opaque)?;
        let disk_path = workspace.absolute(&link);
        let written_target = disk_path.read_link().ok().filter(|_| disk_path.exists())?;
        let target = resolve_target(&link, &written_target)?;
        let is_broken = resolve_target(&get_destination(&link)?, &written_target) != get_destination(&target);
        is_broken.then(|| Occurrence::at_path(link, 1, format!("this symlink would no longer lead to {target}")))
    };
    staging
        .initial_texts
        .symlinks
        .get_or_init(|| workspace.list_symlinks())
        .iter()
        .cloned()
        .filter_map(check_link)
        .collect()
}
