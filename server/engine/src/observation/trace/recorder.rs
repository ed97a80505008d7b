//! Stores the pre-image and the post-image of each file that the command changes.
//!
//! A path is *pending* from its pre-image to its post-image, and whatever changes it in that period counts as the
//! command's. The period ends when the calls on the path have returned and no process has it open for writing. That is
//! checked periodically and before each later call continues, so in `echo new > a.txt; touch done` the post-image of
//! `a.txt` is stored before `done` exists.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use cairn_journal::{FileState, TraceLog, TraceRecord};
use cairn_workspace::{Attributes, RelPath, Stamp};

use super::completion::{Fingerprint, ReadLease, has_returned};
use super::seccomp::Call;
use crate::observation::workspace_state::WorkspaceState;

/// After this many post-images of one path, further ones are throttled. Otherwise a loop that appends to a file would
/// store one copy per iteration.
const UNTHROTTLED_IMAGE_COUNT: u32 = 4;
const MIN_THROTTLE_DELAY: Duration = Duration::from_millis(100);
/// The delay is at least this multiple of the time that the previous post-image took.
const THROTTLE_FACTOR: u32 = 20;

pub(super) struct Recorder {
    state: Arc<WorkspaceState>,
    log: TraceLog,
    files: HashMap<RelPath, TracedFile>,
    /// The files and directories whose attributes were looked up. Only the first lookup precedes every change.
    inspected_paths: HashSet<RelPath>,
    /// Keyed by a sequence number, so the most recent path is last.
    pending: BTreeMap<u64, PendingWrite>,
    next_sequence: u64,
    /// The sequence number of each thread's most recent call.
    latest_calls: HashMap<u32, u64>,
}

/// The last image of a path.
struct TracedFile {
    image: Option<FileState>,
    fingerprint: Option<Fingerprint>,
    /// `false` for an ignored file that the command created, whose content no delta will refer to.
    needs_content: bool,
    post_image_count: u32,
    throttled_until: Option<Instant>,
    pending_key: Option<u64>,
}

struct PendingWrite {
    path: RelPath,
    /// The calls that are not known to have returned, with their sequence numbers.
    calls: Vec<(u64, Call)>,
    call_count: usize,
}

impl Recorder {
    pub fn new(state: Arc<WorkspaceState>, log: TraceLog) -> Self {
        Self {
            state,
            log,
            files: HashMap::new(),
            inspected_paths: HashSet::new(),
            pending: BTreeMap::new(),
            next_sequence: 0,
            latest_calls: HashMap::new(),
        }
    }

    pub fn count_pending(&self) -> usize {
        self.pending.len()
    }

    /// Notes that the earlier calls of the thread of `call` have returned. Call it before `store_pre_image`.
    pub fn register_call(&mut self, call: &Call) {
        let sequence = self.take_sequence();
        self.latest_calls.insert(call.thread_id, sequence);
    }

    /// Makes `path` pending. An error gives the reason why `call` must not continue.
    pub fn store_pre_image(&mut self, call: &Call, path: &RelPath, destroys_content: bool) -> Result<(), String> {
        let earlier_write = self.files.get(path).and_then(|file| self.pending.remove(&file.pending_key?));
        let mut write = match earlier_write {
            Some(write) => write,
            None => {
                self.log_attributes(path)?;
                self.log_pre_image(path, destroys_content)?;
                PendingWrite { path: path.clone(), calls: Vec::new(), call_count: 0 }
            }
        };
        write.calls.retain(|(_, earlier)| earlier.thread_id != call.thread_id);
        write.calls.push((self.latest_calls[&call.thread_id], *call));
        write.call_count += 1;
        let key = self.take_sequence();
        self.pending.insert(key, write);
        self.files.entry(path.clone()).and_modify(|file| file.pending_key = Some(key));
        Ok(())
    }

    /// Stores the post-images of the complete writes among the `max_count` most recent pending ones.
    pub fn store_complete_post_images(&mut self, max_count: usize) {
        let keys: Vec<u64> = self.pending.keys().rev().take(max_count).copied().collect();
        // All files of a renamed directory share one call.
        let mut returned_calls: HashMap<u64, bool> = HashMap::new();
        for key in keys {
            let write = self.pending.get_mut(&key).expect("the key is pending");
            let file = &self.files[&write.path];
            if file.throttled_until.is_some_and(|deadline| Instant::now() < deadline) {
                continue;
            }
            write.calls.retain(|(sequence, call)| {
                self.latest_calls[&call.thread_id] == *sequence
                    && !*returned_calls.entry(*sequence).or_insert_with(|| has_returned(call))
            });
            let absolute = self.state.workspace.absolute(&write.path);
            let fingerprint = Fingerprint::read(&absolute);
            // `open` creates the empty file before it registers as a writer, so an empty new file proves nothing.
            let is_being_created = file.fingerprint.is_none() && fingerprint.is_some_and(|current| current.size == 0);
            let only_call_took_effect = write.call_count == 1 && fingerprint != file.fingerprint && !is_being_created;
            if write.calls.is_empty() || only_call_took_effect {
                let lease = fingerprint.filter(Fingerprint::is_file).map(|_| ReadLease::acquire(&absolute));
                if lease.as_ref().is_none_or(Result::is_ok) {
                    self.log_post_image(key);
                }
            }
        }
    }

    /// Call it when the command's processes have ended.
    pub fn store_remaining_post_images(&mut self) {
        while let Some((&key, _)) = self.pending.first_key_value() {
            self.log_post_image(key);
        }
    }

    /// Logs the attributes of `changed_path` and its ancestors, once for each.
    fn log_attributes(&mut self, changed_path: &RelPath) -> Result<(), String> {
        for path in std::iter::successors(Some(changed_path.clone()), RelPath::parent) {
            if path.is_empty() || !self.inspected_paths.insert(path.clone()) {
                break;
            }
            let absolute = self.state.workspace.absolute(&path);
            let Ok(attributes) = Attributes::read(&absolute) else { continue };
            let is_directory = !attributes.is_symlink() && absolute.is_dir();
            let record = TraceRecord::Attributes { path, is_directory, attributes };
            self.log.append(&record).map_err(|error| error.to_string())?;
        }
        Ok(())
    }

    fn log_pre_image(&mut self, path: &RelPath, destroys_content: bool) -> Result<(), String> {
        let absolute = self.state.workspace.absolute(path);
        let fingerprint = Fingerprint::read(&absolute);
        let tracked = self.state.lock_tracker().get_state(path);
        let is_ignored = tracked.is_none() && self.state.workspace.was_ignored(path);
        let earlier = self.files.get(path);
        let (image, needs_content) = match earlier.filter(|file| file.fingerprint == fingerprint) {
            Some(file) if !file.needs_content || file.image.is_none_or(|image| image.is_stored()) => {
                (file.image, file.needs_content)
            }
            _ => {
                let stamp = absolute.symlink_metadata().ok().and_then(|metadata| Stamp::of(&metadata));
                let image = match tracked.filter(|state| state.is_stored() && stamp.is_some() && state.stamp == stamp) {
                    Some(state) => Some(state),
                    None => self.state.journal.capture_file(&absolute, true).map_err(|error| error.to_string())?,
                };
                if destroys_content && image.is_some_and(|image| !image.is_stored()) {
                    return Err("it is not readable".to_owned());
                }
                (image, !is_ignored || image.is_some())
            }
        };
        let post_image_count = earlier.map_or(0, |file| file.post_image_count);
        let throttled_until = earlier.and_then(|file| file.throttled_until);
        let record = TraceRecord::PreImage { path: path.clone(), state: image, is_ignored };
        self.log.append(&record).map_err(|error| error.to_string())?;
        let file =
            TracedFile { image, fingerprint, needs_content, post_image_count, throttled_until, pending_key: None };
        self.files.insert(path.clone(), file);
        Ok(())
    }

    /// On an error the interval stays open in the log, and the file's state at collection becomes its post-image.
    fn log_post_image(&mut self, key: u64) {
        let PendingWrite { path, .. } = self.pending.remove(&key).expect("the key is pending");
        let mut file = self.files.remove(&path).expect("a pending path has a pre-image");
        let absolute = self.state.workspace.absolute(&path);
        let started = Instant::now();
        let fingerprint = Fingerprint::read(&absolute);
        let logged =
            self.state.journal.capture_file(&absolute, file.needs_content).and_then(|state| {
                self.log.append(&TraceRecord::PostImage { path: path.clone(), state }).map(|()| state)
            });
        match logged {
            Ok(image) => {
                file.post_image_count += 1;
                let delay = MIN_THROTTLE_DELAY.max(started.elapsed() * THROTTLE_FACTOR);
                let throttled_until =
                    (file.post_image_count >= UNTHROTTLED_IMAGE_COUNT).then(|| Instant::now() + delay);
                self.files.insert(path, TracedFile { image, fingerprint, throttled_until, pending_key: None, ..file });
            }
            Err(error) => tracing::warn!("cannot store the post-image of {path}: {error}"),
        }
    }

    fn take_sequence(&mut self) -> u64 {
        self.next_sequence += 1;
        self.next_sequence
    }
}
