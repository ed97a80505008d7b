//! Edits that have passed the guard and are not written yet.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use cairn_change::{ChangeSet, Content, Guard, Staging};
use cairn_index::Snapshot;
use cairn_protocol::format_list;
use cairn_workspace::{RelPath, merge, write};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, join_lines};

pub struct StagedEdits {
    pub guard: Guard,
    changes: ChangeSet,
    /// Each file's text as the agent last knew it.
    known_texts: HashMap<RelPath, Arc<str>>,
    backing: Option<BackingFile>,
}

/// Keeps an external agent's edits while it works across requests, during which the daemon may be replaced.
pub struct BackingFile {
    pub path: PathBuf,
    /// Identifies the attempt that the edits are for.
    pub owner: String,
}

#[derive(Serialize, Deserialize)]
struct StoredEdits {
    owner: String,
    files: Vec<(RelPath, StoredContent, StoredContent)>,
    known_texts: HashMap<RelPath, Arc<str>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredContent {
    Absent,
    Text(Arc<str>),
    Opaque,
}

impl StagedEdits {
    pub fn new(guard: Guard, backing: Option<BackingFile>) -> Self {
        let read_stored = |backing: &BackingFile| {
            let stored: StoredEdits = serde_json::from_slice(&std::fs::read(&backing.path).ok()?).ok()?;
            (stored.owner == backing.owner).then_some(stored)
        };
        let stored = backing.as_ref().and_then(read_stored);
        let mut edits = Self { guard, changes: ChangeSet::default(), known_texts: HashMap::new(), backing };
        if let Some(stored) = stored {
            edits.known_texts = stored.known_texts;
            for (path, before, after) in stored.files {
                edits.changes.record(path, before.into(), after.into());
            }
        }
        edits
    }

    pub fn get_changes(&self) -> &ChangeSet {
        &self.changes
    }

    pub fn get_known_text(&self, path: &RelPath) -> Option<&Arc<str>> {
        self.known_texts.get(path)
    }

    pub fn set_known_text(&mut self, path: RelPath, text: Arc<str>) {
        self.known_texts.insert(path, text);
    }

    /// Returns `snapshot` with the staged edits, carried over whatever the user changed meanwhile.
    /// Edits that no longer fit are dropped, and that is the error.
    pub fn rebase(&mut self, snapshot: Snapshot) -> Result<Staging> {
        let current = Staging::new(&snapshot);
        let mut dropped = Vec::new();
        for (path, change) in self.changes.clone().iter() {
            let content = current.content(path)?;
            if content == change.before {
                continue;
            }
            self.changes.record(path.clone(), change.after.clone(), change.before.clone());
            let texts = change.before.text().zip(content.text()).zip(change.after.text());
            match texts.and_then(|((before, current), after)| merge(before, current, after).ok()) {
                Some(merged) => self.changes.record(path.clone(), content, Content::Text(merged.into())),
                None => dropped.push(path.clone()),
            }
        }
        if !dropped.is_empty() {
            self.store()?;
            let message = format!(
                "the user changed the same lines of {}, so the edits staged there were dropped",
                format_list(dropped)
            );
            return Err(Error::new(message, "read it again"));
        }
        Ok(Staging::new(&if self.changes.is_empty() { snapshot } else { snapshot.fork(self.changes.texts_after()) }))
    }

    /// Adds `changes` if the guard and all of `narrower_guards` allow them.
    pub fn add(&mut self, changes: ChangeSet, narrower_guards: &[Guard]) -> Result<()> {
        let mut combined = self.changes.clone();
        combined.append(changes.clone());
        check_scope(&self.guard, &combined)?;
        narrower_guards.iter().try_for_each(|guard| check_scope(guard, &changes))?;
        // The agent knows the result of its own edit only if it knew the text that the edit was made in.
        for (path, change) in changes.iter() {
            let was_known = self.known_texts.get(path).is_none_or(|known| Some(known) == change.before.text());
            if let (true, Some(after)) = (was_known, change.after.text()) {
                self.known_texts.insert(path.clone(), after.clone());
            }
        }
        let previous = std::mem::replace(&mut self.changes, combined);
        self.store().inspect_err(|_| self.changes = previous)
    }

    /// Checks stored edits again, since the step's scope may have been edited after they were staged.
    pub fn check_stored(&self) -> Result<()> {
        self.backing.as_ref().map_or(Ok(()), |_| check_scope(&self.guard, &self.changes))
    }

    /// Forgets the edits once they are written.
    pub fn clear(&mut self) -> Result<()> {
        self.changes = ChangeSet::default();
        Ok(self.backing.as_ref().map_or(Ok(()), |backing| write::remove(&backing.path))?)
    }

    fn store(&self) -> Result<()> {
        let Some(backing) = &self.backing else { return Ok(()) };
        let files =
            self.changes.iter().map(|(path, change)| (path.clone(), (&change.before).into(), (&change.after).into()));
        let staged_texts = self.known_texts.iter().filter(|(path, _)| self.changes.get(path).is_some());
        let known_texts = staged_texts.map(|(path, text)| (path.clone(), text.clone())).collect();
        let stored = StoredEdits { owner: backing.owner.clone(), files: files.collect(), known_texts };
        Ok(write::replace(&backing.path, &serde_json::to_vec(&stored).expect("edits are plain data"), None)?)
    }
}

impl From<&Content> for StoredContent {
    fn from(content: &Content) -> Self {
        match content {
            Content::Absent => Self::Absent,
            Content::Text(text) => Self::Text(text.clone()),
            Content::Opaque => Self::Opaque,
        }
    }
}

impl From<StoredContent> for Content {
    fn from(content: StoredContent) -> Self {
        match content {
            StoredContent::Absent => Self::Absent,
            StoredContent::Text(text) => Self::Text(text),
            StoredContent::Opaque => Self::Opaque,
        }
    }
}

fn check_scope(guard: &Guard, changes: &ChangeSet) -> Result<()> {
    guard.check(changes).map_err(|violations| Error::from_message(format!("out of scope: {}", join_lines(violations))))
}
