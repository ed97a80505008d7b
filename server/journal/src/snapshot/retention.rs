//! Which objects the snapshots refer to, and the removal of snapshots that are no longer needed.

use std::collections::HashSet;
use std::fs;

use blake3::Hash;
use cairn_workspace::write;

use super::manifest::parse_generation;
use super::pin::{INLINE_LATEST, Pin, TraceRecord};
use super::records::RecordWriter;
use crate::{Error, Journal, Result};

impl Journal {
    /// Returns the objects that the snapshots named in `pinned` refer to, including their traces.
    pub(crate) fn get_pinned_hashes(&self, pinned: &[String]) -> HashSet<Hash> {
        let mut hashes = HashSet::new();
        for pin in self.read_pins(pinned) {
            let traced_states = pin.trace.iter().filter_map(|record| match record {
                TraceRecord::PreImage { state, .. } | TraceRecord::PostImage { state, .. } => *state,
                TraceRecord::Started | TraceRecord::Attributes { .. } => None,
            });
            let states = pin.load_files(self).unwrap_or_default().into_values().chain(traced_states);
            hashes.extend(states.filter_map(|state| state.version.hash));
        }
        hashes
    }

    /// Removes every snapshot that is not named in `pinned`.
    ///
    /// The latest manifest only saves the next snapshot from copying the workspace again. `keep_latest` receives its
    /// objects and its size in bytes, and must return `true` only if those objects are kept.
    pub(crate) fn prune_snapshots(
        &self,
        pinned: &[String],
        keep_latest: impl FnOnce(HashSet<Hash>, u64) -> bool,
    ) -> Result<()> {
        let mut positions: Vec<_> = self.read_pins(pinned).filter_map(|pin| pin.get_position()).collect();
        if let Some(latest) = self.find_latest_generation().and_then(|latest| self.read_manifest(latest, u64::MAX)) {
            let hashes = latest.files.values().filter_map(|state| state.version.hash).collect();
            if keep_latest(hashes, latest.position.length) {
                positions.push(latest.position);
            }
        }
        for path in self.list_snapshot_files() {
            let generation = parse_generation(&path);
            let referring = positions.iter().filter(|position| Some(position.generation) == generation);
            if let Some(length) = referring.map(|position| position.length).max() {
                // The batches after `length` refer to objects that may now be removed.
                let truncated = RecordWriter::open(&path, length).and_then(RecordWriter::sync);
                truncated.map_err(Error::io("truncate", &path))?;
            } else if !pinned.iter().any(|name| path.ends_with(name)) {
                write::remove(&path)?;
            }
        }
        Ok(())
    }

    /// Removes the manifests before `generation` that no pin refers to. What cannot be removed is left to `gc`.
    pub(super) fn remove_superseded_manifests(&self, generation: u64) {
        let _ = fs::remove_file(self.get_pin_path(INLINE_LATEST));
        let (manifests, pins): (Vec<_>, Vec<_>) =
            self.list_snapshot_files().into_iter().partition(|path| parse_generation(path).is_some());
        let positions = pins.iter().filter_map(|path| Pin::read(path)?.get_position());
        let in_use: HashSet<u64> = positions.map(|position| position.generation).chain([generation]).collect();
        for path in manifests {
            if parse_generation(&path).is_some_and(|generation| !in_use.contains(&generation)) {
                let _ = fs::remove_file(path);
            }
        }
    }

    fn read_pins(&self, names: &[String]) -> impl Iterator<Item = Pin> {
        names.iter().filter_map(|name| Pin::read(&self.get_pin_path(name)))
    }
}
