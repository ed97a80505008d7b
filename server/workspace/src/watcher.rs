//! File system events on directories. A marker file's event proves that every earlier event has arrived.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::event::{AccessKind, CreateKind, ModifyKind};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::{Condvar, Mutex};
use tempfile::TempDir;
use tokio::sync::watch;

use crate::{Directories, platform};

/// Above this many distinct paths, a full scan is cheaper.
const MAX_PENDING_PATHS: usize = 50_000;
const MARKER_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Watcher {
    inner: RecommendedWatcher,
    queue: Arc<EventQueue>,
    marker_directory: TempDir,
    last_marker: u64,
}

/// The events since the last [`Watcher::drain_events`].
#[derive(Default)]
pub(crate) struct Events {
    pub paths: HashSet<PathBuf>,
    /// `true` for a file that was created and is still open, `false` for one that was closed after writing.
    pub is_open_by_path: HashMap<PathBuf, bool>,
}

#[derive(Default)]
struct EventQueue {
    state: Mutex<QueueState>,
    marker_received: Condvar,
}

#[derive(Default)]
struct QueueState {
    events: Events,
    has_overflowed: bool,
    marker: u64,
}

impl Watcher {
    /// The error is the reason why changes will have to be found by rescanning.
    pub fn new(cache_directory: &Path, activity: watch::Sender<u64>) -> Result<Self, String> {
        if !platform::EVENTS_ARE_ORDERED {
            return Err("this system's file events do not arrive in order".to_owned());
        }
        Directories::create_private(cache_directory).map_err(|error| error.to_string())?;
        let marker_directory =
            TempDir::with_prefix_in("markers-", cache_directory).map_err(|error| error.to_string())?;
        let queue = Arc::new(EventQueue::default());
        let handler_queue = queue.clone();
        let marker_path = marker_directory.path().to_owned();
        let handler = move |event| {
            if handler_queue.push_event(event, &marker_path) {
                activity.send_modify(|count| *count += 1);
            }
        };
        // The close event is the only one that a write through a memory map causes.
        let event_kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let config = Config::default().with_follow_symlinks(false).with_event_kinds(event_kinds);
        let mut inner = RecommendedWatcher::new(handler, config).map_err(describe_error)?;
        inner.watch(marker_directory.path(), RecursiveMode::NonRecursive).map_err(describe_error)?;
        Ok(Self { inner, queue, marker_directory, last_marker: 0 })
    }

    pub fn watch_directory(&mut self, directory: &Path) -> Result<(), String> {
        fail::fail_point!("watch", |_| Err(describe_error(notify::Error::new(notify::ErrorKind::MaxFilesWatch))));
        match self.inner.watch(directory, RecursiveMode::NonRecursive) {
            // A missing or unreadable directory has no events to lose, and its parent reports when that changes.
            Err(error) if fs::read_dir(directory).is_ok() => Err(describe_error(error)),
            _ => Ok(()),
        }
    }

    pub fn unwatch_directory(&mut self, directory: &Path) {
        // The kernel has already removed the watch of a deleted directory.
        let _ = self.inner.unwatch(directory);
    }

    /// Returns every event that precedes this call, or `None` if some were lost.
    pub fn drain_events(&mut self) -> Option<Events> {
        self.last_marker += 1;
        let marker = self.marker_directory.path().join(self.last_marker.to_string());
        fs::File::create(&marker).ok()?;
        let mut state = self.queue.state.lock();
        let is_waiting = |state: &mut QueueState| state.marker < self.last_marker && !state.has_overflowed;
        let wait = self.queue.marker_received.wait_while_for(&mut state, is_waiting, MARKER_TIMEOUT);
        let is_complete = !wait.timed_out() && !state.has_overflowed;
        let events = std::mem::take(&mut state.events);
        drop(state);
        let _ = fs::remove_file(marker);
        is_complete.then_some(events)
    }
}

impl EventQueue {
    /// Returns `true` if `event` concerns the workspace.
    fn push_event(&self, event: notify::Result<Event>, marker_directory: &Path) -> bool {
        let mut state = self.state.lock();
        let event = match event {
            Ok(event) if !event.need_rescan() && state.events.paths.len() < MAX_PENDING_PATHS => event,
            _ => {
                state.has_overflowed = true;
                self.marker_received.notify_all();
                return true;
            }
        };
        let mut concerns_workspace = false;
        for path in event.paths {
            if let Ok(name) = path.strip_prefix(marker_directory) {
                state.marker = state.marker.max(name.to_string_lossy().parse().unwrap_or(0));
                self.marker_received.notify_all();
                continue;
            }
            let is_open_by_path = &mut state.events.is_open_by_path;
            match event.kind {
                EventKind::Create(CreateKind::File) => is_open_by_path.insert(path.clone(), true),
                EventKind::Access(AccessKind::Close(_)) => is_open_by_path.insert(path.clone(), false),
                EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)) => is_open_by_path.remove(&path),
                _ => None,
            };
            state.events.paths.insert(path);
            concerns_workspace = true;
        }
        concerns_workspace
    }
}

fn describe_error(error: notify::Error) -> String {
    match error.kind {
        notify::ErrorKind::MaxFilesWatch => {
            "the system's limit on file watches is reached; raise fs.inotify.max_user_watches and run `cairn stop`"
                .to_owned()
        }
        _ => format!("watching failed: {error}"),
    }
}
