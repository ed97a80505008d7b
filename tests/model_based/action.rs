//! What the user can do. An action that does not apply in the current state does nothing, so any subsequence of a
//! sequence is valid, as shrinking requires.

use crate::plan::{Plan, PlanEdit};

#[derive(Clone, Debug)]
pub enum Action {
    /// `cairn COMMAND OPTIONS`. A command that is still blocked is released first.
    Request {
        command: &'static str,
        options: Vec<String>,
        interruption: Option<Interruption>,
    },
    /// Lets the blocked command continue, and waits for its request to end.
    Release,
    Cancel,
    Stop,
    Kill,
    EditPlan(PlanEdit),
    /// Makes [`crate::plan::Check::Switchable`] pass or fail.
    SetSwitch(bool),
    /// Writes a marker line to the disk, as an editor does that is not connected to cairn.
    WriteExternally {
        path: String,
        line_index: usize,
    },
    /// A stalled editor first handles the requests that it has queued.
    UseEditor(EditorAction),
}

#[derive(Clone, Debug)]
pub enum EditorAction {
    Open {
        path: String,
    },
    /// Types a marker line, opening the file if necessary.
    Type {
        path: String,
        line_index: usize,
    },
    Save {
        path: String,
    },
    SaveAll,
    /// Closes a buffer without saving it.
    Close {
        path: String,
    },
    /// The editor handles `request_count` more edits or saves, and then queues them until it is next used.
    Stall {
        request_count: usize,
    },
    Wake,
}

#[derive(Clone, Copy, Debug)]
pub enum Interruption {
    /// The request's first command blocks, and the following actions happen meanwhile.
    Block,
    /// `kill -9` of the daemon, `delay_micros` after it has sent `message_count` messages.
    Kill { message_count: usize, delay_micros: u64 },
}

#[derive(Clone, Copy, Debug)]
pub struct EditorOptions {
    /// Whether it answers `cairn/save`.
    pub can_save: bool,
    /// Whether unmodified buffers follow the disk.
    pub reloads_files: bool,
    /// Whether the sequence may stall it, for which the daemon gets a short `editor_timeout_ms`.
    pub can_stall: bool,
}

/// Everything that is needed to repeat a sequence.
#[derive(Clone)]
pub struct Script {
    pub editor_options: EditorOptions,
    pub plan: Plan,
    pub actions: Vec<Action>,
}

impl Action {
    /// Returns the names of the nested variants, such as `UseEditor Save`.
    pub fn get_name(&self) -> String {
        let text = format!("{self:?}");
        let names = text.split([' ', ')']).next().unwrap().split('(');
        names.take(2).collect::<Vec<_>>().join(" ")
    }
}
