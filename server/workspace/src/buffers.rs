//! The one owner of buffer state: what each editor holds, and whether that is saved.
//!
//! A buffer is compared with its *base*, the text that it had when it was last loaded or saved, and never with the
//! disk alone. That tells unsaved typing from a buffer that lags behind the disk:
//!
//! | base | buffer | disk | state      | content |
//! | ---- | ------ | ---- | ---------- | ------- |
//! | `a`  | `a`    | `ab` | Clean      | `ab`    |
//! | `a`  | `xa`   | `a`  | Modified   | `xa`    |
//! | `a`  | `xa`   | `ab` | Modified   | `xab`   |
//! | `a`  | `x`    | `y`  | Conflicted | `x`     |

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use similar::{DiffTag, TextDiff};

use crate::text::{merge, plain, shows_text};
use crate::{BOM, Position, Positions, TextEdit};

/// How many files' latest saves are remembered.
const MAX_SAVES: usize = 256;

/// One connection to the daemon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ClientId(pub u64);

/// A buffer's text and its base.
#[derive(Clone, Debug)]
pub struct BufferText {
    /// As the editor reports it. Editors hide a byte-order mark, and some hide carriage returns.
    pub text: Arc<str>,
    pub base: Arc<str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferState {
    /// It has no unsaved changes, although it may lag behind the disk.
    Clean,
    Modified,
    /// Its unsaved changes overlap changes made on disk since it was loaded.
    Conflicted,
}

/// One client's copy of an open file, at one moment.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub client: ClientId,
    pub version: i32,
    /// As the editor reports it.
    pub text: Arc<str>,
    /// The disk's text with the unsaved changes applied, in the file's encoding.
    pub content: Arc<str>,
    pub state: BufferState,
}

/// A save that an editor reported.
#[derive(Clone, Debug)]
pub struct ReportedSave {
    pub time: SystemTime,
    pub content: Arc<str>,
}

struct OpenBuffer {
    client: ClientId,
    version: i32,
    text: BufferText,
}

/// Every open buffer, by absolute path.
#[derive(Default)]
pub(crate) struct Buffers {
    /// The copy that changed last comes last.
    open: BTreeMap<PathBuf, Vec<OpenBuffer>>,
    saves: BTreeMap<PathBuf, ReportedSave>,
}

impl BufferText {
    /// An editor can open a buffer that already differs from the disk, as when it restores a session.
    pub fn open(text: Arc<str>, file: &Path) -> Self {
        let disk_text = read_text(file);
        let base = if shows_text(&text, &disk_text) { text.clone() } else { disk_text };
        Self { text, base }
    }

    pub fn change(&mut self, text: Arc<str>, file: &Path) {
        self.text = text;
        self.compare_with(&read_text(file));
    }

    pub fn mark_saved(&mut self) {
        self.base = self.text.clone();
    }

    /// A reload is reported as a change, and not every editor reports a save.
    fn compare_with(&mut self, disk_text: &str) {
        if shows_text(&self.text, disk_text) {
            self.mark_saved();
        }
    }

    fn is_modified(&self) -> bool {
        !shows_text(&self.text, &self.base)
    }

    fn resolve(&self, disk_text: &Arc<str>) -> (BufferState, Arc<str>) {
        if !self.is_modified() {
            return (BufferState::Clean, disk_text.clone());
        }
        if disk_text.is_empty() || shows_text(&self.base, disk_text) {
            return (BufferState::Modified, encode_like(&self.text, disk_text));
        }
        match merge(&plain(&self.base), &plain(&self.text), &plain(disk_text)) {
            Ok(merged) => (BufferState::Modified, encode_like(&merged, disk_text)),
            Err(_) => (BufferState::Conflicted, encode_like(&self.text, disk_text)),
        }
    }
}

impl Buffer {
    pub fn is_dirty(&self) -> bool {
        self.state != BufferState::Clean
    }
}

impl Buffers {
    pub fn set_text(&mut self, client: ClientId, file: &Path, version: i32, text: Arc<str>) {
        let copies = self.open.entry(file.to_owned()).or_default();
        let text = match copies.extract_if(.., |copy| copy.client == client).last() {
            Some(mut previous) => {
                previous.text.change(text, file);
                previous.text
            }
            None => BufferText::open(text, file),
        };
        copies.push(OpenBuffer { client, version, text });
    }

    pub fn mark_saved(&mut self, client: ClientId, file: &Path) {
        let Some(copy) = self.find_mut(client, file) else { return };
        copy.text.mark_saved();
        let save = ReportedSave { time: SystemTime::now(), content: encode_like(&copy.text.text, &read_text(file)) };
        self.saves.insert(file.to_owned(), save);
        if self.saves.len() > MAX_SAVES {
            let oldest = self.saves.values().map(|save| save.time).min();
            self.saves.retain(|_, save| Some(save.time) != oldest);
        }
    }

    pub fn set_base(&mut self, client: ClientId, file: &Path, base: Arc<str>) {
        if let Some(copy) = self.find_mut(client, file).filter(|copy| copy.text.is_modified()) {
            copy.text.base = base;
        }
    }

    /// Closes the client's buffers that satisfy `predicate`, and returns their files.
    pub fn close(&mut self, client: ClientId, predicate: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let mut closed = Vec::new();
        self.open.retain(|file, copies| {
            closed.extend(copies.extract_if(.., |copy| copy.client == client && predicate(file)).map(|_| file.clone()));
            !copies.is_empty()
        });
        closed
    }

    pub fn list_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.open.keys()
    }

    pub fn get_copies(&mut self, file: &Path) -> Vec<Buffer> {
        let Some(copies) = self.open.get_mut(file) else { return Vec::new() };
        let disk_text = read_text(file);
        let describe = |copy: &mut OpenBuffer| {
            copy.text.compare_with(&disk_text);
            let (state, content) = copy.text.resolve(&disk_text);
            Buffer { client: copy.client, version: copy.version, text: copy.text.text.clone(), content, state }
        };
        copies.iter_mut().map(describe).collect()
    }

    /// Returns the content of the copy with unsaved changes that changed last.
    pub fn get_unsaved(&mut self, file: &Path) -> Option<Arc<str>> {
        self.open.get(file).filter(|copies| copies.iter().any(|copy| copy.text.is_modified()))?;
        self.get_copies(file).into_iter().rfind(Buffer::is_dirty).map(|copy| copy.content)
    }

    pub fn get_last_save(&self, file: &Path) -> Option<ReportedSave> {
        self.saves.get(file).cloned()
    }

    fn find_mut(&mut self, client: ClientId, file: &Path) -> Option<&mut OpenBuffer> {
        self.open.get_mut(file)?.iter_mut().find(|copy| copy.client == client)
    }
}

/// Returns the edits, of changed lines only, that make a buffer with `buffer_text` show `target_text`.
pub fn compute_edits(buffer_text: &str, target_text: &str) -> Vec<TextEdit> {
    let old_text = plain(buffer_text);
    let new_text = plain(target_text);
    let old_lines: Vec<&str> = old_text.split_inclusive('\n').collect();
    let new_lines: Vec<&str> = new_text.split_inclusive('\n').collect();
    let line_ending = if buffer_text.contains("\r\n") { "\r\n" } else { "\n" };
    let end_of_text = Positions::new(buffer_text).position(buffer_text.len());
    let start_of = |line: usize| end_of_text.min(Position { line: line as u32, character: 0 });
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old_lines, &new_lines);
    let changed = diff.ops().iter().filter(|operation| operation.tag() != DiffTag::Equal);
    changed
        .map(|operation| TextEdit {
            start: start_of(operation.old_range().start),
            end: start_of(operation.old_range().end),
            text: new_lines[operation.new_range()].concat().replace('\n', line_ending),
        })
        .collect()
}

/// Restores the byte-order mark and carriage returns of `disk_text` that the editor hides.
fn encode_like(text: &str, disk_text: &str) -> Arc<str> {
    let mark = if disk_text.starts_with(BOM) && !text.starts_with(BOM) { BOM } else { "" };
    match !text.contains('\r') && disk_text.contains("\r\n") {
        true => format!("{mark}{}", text.replace('\n', "\r\n")).into(),
        false => format!("{mark}{text}").into(),
    }
}

/// A file that is missing or not UTF-8 has no text to compare with.
fn read_text(file: &Path) -> Arc<str> {
    std::fs::read_to_string(file).unwrap_or_default().into()
}
