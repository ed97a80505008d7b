//! What all requests share: the workspace, the journal and the runs loaded from it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use cairn_index::Index;
use cairn_journal::{Disk, FORMAT, Journal, RunId};
use cairn_protocol::run::Event;
use cairn_workspace::{Editor, RelPath, Settings, Workspace};
use parking_lot::{Mutex, RwLock};
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::sync::broadcast;
use tokio_util::sync::CancellationToken;

use crate::buffers::overlay::OverlayFiles;
use crate::caller::Caller;
use crate::error::{Details, Error, Result};
use crate::observation::Observer;
use crate::run::{Run, RunLogEntry, format_1};

/// How far a subscriber may fall behind before it misses events.
const MAX_EVENT_BACKLOG: usize = 4096;

pub struct Core {
    pub workspace: Arc<Workspace>,
    pub index: Arc<Index>,
    pub files: OverlayFiles,
    pub journal: Arc<Journal>,
    pub observer: Observer,
    pub runtime: Handle,
    /// Held only to read or replace an entry.
    pub runs: Mutex<BTreeMap<RunId, Arc<Run>>>,
    pub events: broadcast::Sender<Event>,
    pub stopping: CancellationToken,
    /// Where commands are not traced, one takes this for writing and a parallel step's edits for reading, so that
    /// every change during a command has one possible author among the steps.
    pub untraced_command: RwLock<()>,
    /// The files last reported as discarded, by run.
    pub reported_discards: Mutex<BTreeMap<RunId, Vec<RelPath>>>,
}

impl Core {
    /// Loads the runs, migrating those of an earlier format. It blocks.
    pub fn open(index: Arc<Index>, editor: Option<Arc<dyn Editor>>, runtime: Handle) -> Result<Self> {
        let workspace = index.workspace().clone();
        let (journal, notes) =
            Journal::open(&workspace.data_directory().join("journal"), &Disk::new(workspace.root()))?;
        let journal = Arc::new(journal);
        let previous_locations = workspace.get_previous_locations();
        let load_entry = |(id, notes)| {
            let mut run = load_run(&journal, id, notes);
            run.state.path = run.state.path.take().map(|path| previous_locations.translate_path(&path));
            (id, Arc::new(run))
        };
        let runs = notes.into_iter().map(load_entry).collect();
        Ok(Self {
            files: OverlayFiles::new(workspace.clone(), editor, runtime.clone()),
            observer: Observer::new(workspace.clone(), journal.clone()),
            runs: Mutex::new(runs),
            events: broadcast::Sender::new(MAX_EVENT_BACKLOG),
            stopping: CancellationToken::new(),
            untraced_command: RwLock::default(),
            reported_discards: Mutex::default(),
            workspace,
            index,
            journal,
            runtime,
        })
    }

    /// The run as it is now; one that has just been dropped is empty. Changing a run while this is held copies it.
    pub fn get_run(&self, id: RunId) -> Arc<Run> {
        self.runs.lock().get(&id).cloned().unwrap_or_default()
    }

    /// Every run, the latest first.
    pub fn list_runs(&self) -> Vec<Arc<Run>> {
        self.runs.lock().values().rev().cloned().collect()
    }

    pub fn find_latest_id(&self) -> Option<RunId> {
        self.runs.lock().keys().next_back().copied()
    }

    /// Finds a run by `name`, its number or its plan's id or absolute path. Of several, it is the latest that is
    /// `preferred`, or else the latest.
    pub fn find_run(&self, name: Option<&str>, preferred: impl Fn(&Run) -> bool) -> Result<RunId> {
        let runs = self.runs.lock();
        let has_name = |run: &&Arc<Run>| {
            name.is_none_or(|name| {
                name.parse() == Ok(run.id)
                    || run.state.plan_id == name
                    || run.state.path.as_deref() == Some(Path::new(name))
            })
        };
        let mut named = runs.values().rev().filter(has_name);
        let id = named.clone().find(|run| preferred(run)).or_else(|| named.next()).map(|run| run.id);
        // Acting on an older run in place of the one that was meant would be worse than refusing.
        let is_meant = |unreadable: RunId| name.map_or(Some(unreadable) > id, |name| name.parse() == Ok(unreadable));
        if let Some((_, reason)) = self.journal.unreadable().iter().find(|(unreadable, _)| is_meant(**unreadable)) {
            return Err(Error::from_message(reason));
        }
        let missing = match name {
            Some(name) => Error::new(format!("there is no run of {name}"), "`cairn log --all` lists the runs"),
            None => Error::new("no plan has been run in this workspace", "start one with `cairn run PLAN`"),
        };
        id.ok_or(missing.with_details(Details::NotFound))
    }

    /// Read for each request, so that a changed setting needs no restart.
    pub fn load_settings(&self) -> Result<Settings> {
        Ok(Settings::load(self.workspace.directories())?)
    }

    pub fn emit(&self, caller: &Caller, event: Event) {
        (caller.events)(&event);
        // It is no fault that nobody is subscribed.
        let _ = self.events.send(event);
    }

    /// A plan's path as the user would type it.
    pub fn format_path(&self, path: &Path) -> String {
        path.strip_prefix(self.workspace.root()).unwrap_or(path).display().to_string()
    }
}

pub fn serialize_entries(entries: &[RunLogEntry]) -> Vec<Value> {
    entries.iter().map(|entry| json!(entry)).collect()
}

fn load_run(journal: &Journal, id: RunId, notes: Vec<Value>) -> Run {
    let entries = if journal.get_format(id) == FORMAT {
        let parse = |note| {
            let entry = serde_json::from_value(note);
            entry.inspect_err(|error| tracing::warn!("an entry of run {id} is skipped: {error}")).ok()
        };
        notes.into_iter().filter_map(parse).collect()
    } else {
        let entries = format_1::migrate(id, notes);
        if let Err(error) = journal.migrate(id, serialize_entries(&entries)) {
            tracing::warn!("the migration of run {id} is stored with its next change: {error}");
        }
        entries
    };
    let mut run = Run::new(id);
    entries.into_iter().for_each(|entry| run.apply_log_entry(entry));
    run
}
