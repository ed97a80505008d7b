//! Stages the edits of a model, cairn's own or an external agent's, which has seen only redacted text.

use std::sync::Arc;

use cairn_engine::{Refusal, Stage, blocking};
use cairn_index::Snapshot;
use cairn_redaction::SecretScanner;

use crate::elision::check_elision;

/// Replaces the one occurrence of `old` in the redacted text of `path`, and keeps the file's secrets.
pub async fn stage_edit(
    stage: &Stage,
    secrets: &Arc<SecretScanner>,
    path: &str,
    old: &str,
    new: &str,
) -> Result<(), Refusal> {
    check_elision(old, new).map_err(Refusal)?;
    let snapshot = stage.snapshot().await;
    let secrets = secrets.clone();
    let [file, old_part, new_part] = [path, old, new].map(str::to_owned);
    let redacted_edit = blocking(move || {
        let text = read_staged_text(&snapshot, &file)?;
        let edited = secrets.get_redactor(&snapshot).apply_edit(&text, &old_part, &new_part)?;
        Some((text, edited))
    });
    match redacted_edit.await {
        Some((text, edited)) => {
            stage.edit(path, &text, &edited.map_err(|error| Refusal(format!("{path}: {error}")))?).await
        }
        None => stage.edit(path, old, new).await,
    }
}

/// Creates `path` or replaces its whole text, unless `content` elides part of the old text.
pub async fn stage_write(stage: &Stage, path: &str, content: &str) -> Result<(), Refusal> {
    let snapshot = stage.snapshot().await;
    let file = path.to_owned();
    let old_text = blocking(move || read_staged_text(&snapshot, &file)).await.unwrap_or_default();
    check_elision(&old_text, content).map_err(Refusal)?;
    stage.write(path, content).await
}

/// Unlike [`Stage::read`], does not record that the model has seen the user's latest changes.
fn read_staged_text(snapshot: &Snapshot, path: &str) -> Option<Arc<str>> {
    snapshot.read(&snapshot.workspace()?.locate(path.as_ref()).ok()?).ok()?
}
