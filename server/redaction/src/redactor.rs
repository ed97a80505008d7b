//! Masks a fixed set of credentials, and private keys, in texts and snapshots.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use cairn_change::edit::{self, EditError};
use cairn_index::{File, FileId, Snapshot};
use cairn_protocol::external_agent::FindSecrets;
use cairn_workspace::private_key_spans;
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::decoding::DecodedText;
use crate::text::{MASK, RedactedText, normalize_spans};
use crate::values::{SecretValues, strip_values};

/// Clones share their caches. The default masks only private keys.
#[derive(Clone)]
pub struct Redactor(Arc<Shared>);

struct Shared {
    credentials: Vec<String>,
    matcher: AhoCorasick,
    snapshot_cache: Mutex<SnapshotCache>,
}

#[derive(Default)]
struct SnapshotCache {
    /// By [`get_cache_key`]: the redacted text of a file, or `None` if it contains no secret.
    texts: FxHashMap<(u64, bool), Option<Arc<str>>>,
    /// The latest snapshot that contained a secret, and its redacted fork.
    latest_fork: Option<(Snapshot, Snapshot)>,
}

impl Default for Redactor {
    fn default() -> Self {
        Self::new(&BTreeSet::new())
    }
}

impl Redactor {
    pub(crate) fn new(credentials: &BTreeSet<&str>) -> Self {
        Self(Arc::new(Shared {
            credentials: credentials.iter().map(|&credential| credential.to_owned()).collect(),
            matcher: build_matcher(credentials),
            snapshot_cache: Mutex::default(),
        }))
    }

    pub(crate) fn has_credentials(&self, credentials: &BTreeSet<&str>) -> bool {
        self.0.credentials.iter().eq(credentials)
    }

    /// Masks credentials, plain or encoded, and private keys. Line numbers are preserved.
    pub fn redact_text(&self, text: &str) -> RedactedText {
        RedactedText::mask_spans(text, &self.find_spans(text))
    }

    /// Returns `snapshot` with its credentials masked and its secret files reduced to their entries' names. No query on
    /// the result depends on a secret, so none can confirm a guess or quote part of one. Blocks.
    pub fn redact_snapshot(&self, snapshot: &Snapshot) -> Snapshot {
        let mut cache = self.0.snapshot_cache.lock();
        if let Some((_, fork)) = cache.latest_fork.as_ref().filter(|(original, _)| original.is_same(snapshot)) {
            return fork.clone();
        }
        let files = || snapshot.files().filter(|(_, file)| file.skipped.is_none());
        let new_files: Vec<_> = files().filter(|(_, file)| !cache.texts.contains_key(&get_cache_key(file))).collect();
        if !new_files.is_empty() {
            let redact = |&(id, file): &(FileId, &File)| (get_cache_key(file), self.redact_file(snapshot, id));
            cache.texts.extend(cairn_index::install(|| new_files.par_iter().map(redact).collect::<Vec<_>>()));
        }
        let get_change =
            |(_, file): (_, &File)| Some((file.path.clone(), Some(cache.texts[&get_cache_key(file)].clone()?)));
        let changes: Vec<_> = files().filter_map(get_change).collect();
        let fork = (!changes.is_empty()).then(|| snapshot.fork(changes));
        cache.latest_fork = fork.clone().map(|fork| (snapshot.clone(), fork));
        fork.unwrap_or_else(|| snapshot.clone())
    }

    /// Replaces `old` with `new` in `text` as a model sees it, and then restores the secrets. Whether `old` matches does
    /// not depend on a secret. Returns `None` if `text` contains no secret.
    pub fn apply_edit(&self, text: &str, old: &str, new: &str) -> Option<Result<String, EditError>> {
        let mut spans = self.find_spans(text);
        if spans.is_empty() {
            return None;
        }
        spans.extend(text.match_indices(MASK).map(|(offset, _)| offset..offset + MASK.len()));
        let spans = normalize_spans(text, spans);
        Some(edit::replace(&RedactedText::mask_spans(text, &spans), old, new).and_then(|edited| {
            // Masks are indistinguishable, so an edit that includes several could reorder them.
            if edited.matches(MASK).count() != spans.len() || new.matches(MASK).count() > 1 {
                return Err(EditError::Malformed("the edit would add, remove or move a masked secret; edit around it"));
            }
            let secrets = spans.into_iter().map(|span| &text[span]).chain([""]);
            Ok(edited.split(MASK).zip(secrets).flat_map(<[&str; 2]>::from).collect())
        }))
    }

    /// Returns the byte ranges that [`Self::redact_text`] masks.
    pub fn find_spans(&self, text: &str) -> Vec<Range<usize>> {
        if self.0.credentials.is_empty() {
            return normalize_spans(text, private_key_spans(text));
        }
        find_secret_spans(text, &DecodedText::new(text), &self.0.matcher)
    }

    /// Returns `None` if the file contains no secret in plain text. Decoding every file would be too slow.
    fn redact_file(&self, snapshot: &Snapshot, file: FileId) -> Option<Arc<str>> {
        let text = snapshot.unmasked_text(file);
        if snapshot.file(file).path.is_secret() {
            return Some(strip_values(&text).into());
        }
        let has_secret = self.0.matcher.is_match(&*text) || !private_key_spans(&text).is_empty();
        has_secret.then(|| self.redact_text(&text).into_string().into())
    }
}

fn get_cache_key(file: &File) -> (u64, bool) {
    (file.hash, file.path.is_secret())
}

/// Redacts `text` in a process that has no [`SecretScanner`](crate::SecretScanner). `send_request` sends the request to
/// the daemon. If it fails, `text` is dropped, and the error is redacted with the secrets of this process's environment.
pub fn redact_remotely(
    text: String,
    send_request: impl FnOnce(&FindSecrets) -> cairn_protocol::Result<Vec<Range<usize>>>,
) -> Result<RedactedText, RedactedText> {
    let request = FindSecrets { text };
    let spans = send_request(&request).map_err(|error| {
        let mut values = SecretValues::default();
        for (name, value) in std::env::vars_os() {
            values.add_variable(&name.to_string_lossy(), &value.to_string_lossy());
        }
        Redactor::new(&values.credentials.iter().map(String::as_str).collect()).redact_text(&error.full_text())
    })?;
    Ok(RedactedText::mask_spans(&request.text, &normalize_spans(&request.text, spans)))
}

pub(crate) fn build_matcher(secrets: impl IntoIterator<Item = impl AsRef<str>>) -> AhoCorasick {
    // `DecodedText` drops NUL, so the patterns must too.
    let patterns =
        secrets.into_iter().map(|secret| secret.as_ref().replace('\0', "")).filter(|secret| !secret.is_empty());
    AhoCorasick::new(patterns).expect("the secrets are far below the automaton's size limit")
}

/// Returns the normalized spans of `text` that contain a pattern of `matcher` in any encoding, or a private key.
pub(crate) fn find_secret_spans(text: &str, decoded: &DecodedText, matcher: &AhoCorasick) -> Vec<Range<usize>> {
    let spans = matcher.find_overlapping_iter(&decoded.bytes).map(|found| decoded.get_source_span(found.range()));
    normalize_spans(text, spans.chain(private_key_spans(text)).collect())
}
