//! Work that no query has asked for, done while the workspace is still.

use std::sync::Weak;
use std::time::Duration;

use crate::{Index, Phase, Snapshot, memory};

const QUIET: Duration = Duration::from_millis(400);
/// What queries have unpacked is kept for this long after the last of them, since more usually follow.
const UNUSED: Duration = Duration::from_secs(30);

/// Catches up, resolves what edits left unresolved, gives back memory and writes the cache, until the index is dropped.
pub(crate) fn tend(index: &Weak<Index>) {
    let Some(mut activity) = index.upgrade().map(|index| index.workspace().activity()) else { return };
    let mut tended: Option<(u64, Snapshot)> = None;
    let mut packed_at = None;
    loop {
        let seen = *activity.borrow_and_update();
        std::thread::sleep(QUIET);
        let Some(index) = index.upgrade() else { return };
        let is_still = || !activity.has_changed().unwrap_or(true) && index.progress().phase == Phase::Idle;
        let Some(latest) = index.peek().filter(|_| is_still()) else { continue };
        let is_tended = tended.as_ref().is_some_and(|(count, snapshot)| *count == seen && snapshot.is_same(&latest));
        let asked = index.last_asked();
        let is_unused = packed_at != Some(asked) && asked.elapsed() > UNUSED;
        if is_tended && !is_unused {
            continue;
        }
        drop((latest, tended.take()));
        let Ok(mut snapshot) = index.catch_up() else { continue };
        for file in snapshot.source_files().into_iter().take_while(|_| is_still()) {
            // One file at a time, which leaves the other cores to queries.
            snapshot.resolution(file);
            snapshot = index.lighten_if_heavy(snapshot);
        }
        // Before the cache is written, so that the two never need memory at once.
        if is_still() && (packed_at.is_none() || is_unused) {
            packed_at = Some(asked);
            snapshot = index.repack(snapshot);
        }
        index.flush();
        if is_still() {
            memory::release_memory();
            tended = Some((seen, snapshot));
        }
    }
}
