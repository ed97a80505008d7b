//! Refuses a revert that removes an ignore pattern from files which were not visible before the step added it.

use std::fs::Metadata;

use cairn_change::{ChangeSet, Content, Staging};
use cairn_protocol::format_list;
use cairn_workspace::{IGNORE_FILES, RelPath};
use jiff::Timestamp;

use super::planning::RevertPlan;
use crate::core::Core;
use crate::error::{Error, Result};
use crate::run::Run;

pub fn refuse_exposure(core: &Core, run: &Run, plan: &RevertPlan) -> Result<()> {
    let edits = &plan.replayed.edits;
    let is_ignore_file = |path: &&RelPath| IGNORE_FILES.contains(&path.file_name());
    let ignore_files: Vec<&RelPath> = edits.iter().map(|edit| &edit.path).filter(is_ignore_file).collect();
    if ignore_files.is_empty() {
        return Ok(());
    }
    let mut changes = ChangeSet::default();
    for edit in edits {
        changes.record(edit.path.clone(), convert_content(&edit.before), convert_content(&edit.after));
    }
    let rule_changes = plan
        .checkpoints
        .iter()
        .filter(|checkpoint| ignore_files.iter().any(|path| checkpoint.find_delta(path).is_some()));
    let start_times = rule_changes
        .filter_map(|checkpoint| Some(run.get_step(checkpoint.step()?).attempt.as_ref()?.started.min(checkpoint.time)));
    let start_time = start_times.min().unwrap_or_default();
    // A file that is unchanged since before the pattern was added only gets its earlier visibility back. Its
    // directories count too, since the move of a directory changes no timestamp of its files.
    let was_visible = |path: &RelPath| {
        std::iter::successors(Some(path.clone()), RelPath::parent)
            .take_while(|ancestor| !ancestor.is_empty() && !ignore_files.iter().any(|file| file.is_within(ancestor)))
            .map(|ancestor| get_status_change_time(&core.workspace.absolute(&ancestor).symlink_metadata().ok()?))
            .all(|time| time.is_some_and(|time| time < start_time))
    };
    let exposed_files = Staging::new(&core.index.snapshot()?).find_exposed_files_except(&changes, &was_visible);
    if exposed_files.is_empty() {
        return Ok(());
    }
    let message = format!(
        "the revert would make ignored files visible to git or to models, so nothing was changed: {}",
        format_list(&exposed_files)
    );
    let hint = "first revert the step that moved them there, remove them, or add other patterns for them to .gitignore";
    Err(Error::new(message, hint))
}

fn convert_content(content: &Option<cairn_journal::Content>) -> Content {
    let Some(content) = content else { return Content::Absent };
    content.text().map_or(Content::Opaque, |text| Content::Text(text.into()))
}

#[cfg(unix)]
fn get_status_change_time(metadata: &Metadata) -> Option<Timestamp> {
    use std::os::unix::fs::MetadataExt;

    Timestamp::new(metadata.ctime(), metadata.ctime_nsec().try_into().ok()?).ok()
}

#[cfg(not(unix))]
fn get_status_change_time(metadata: &Metadata) -> Option<Timestamp> {
    metadata.modified().ok().max(metadata.created().ok())?.try_into().ok()
}
