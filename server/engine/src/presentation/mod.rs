//! What front ends show: the actions of a run, and the text and severity of each event and result.
//!
//! Every function here is pure and takes protocol data only. A front end chooses the layout, never the content, so a
//! new kind of event or pause reaches all of them. Texts start in lower case and name no terminal command, because
//! editors show them too; an action's command line is a field of its own.

mod actions;
mod diagnostics;
mod events;
mod pauses;
mod results;
#[cfg(test)]
mod tests;
mod text;

pub use self::actions::{list_actions, list_approval_actions, list_history_actions, select_editor_actions};
pub use self::events::{create_event, is_notification};
pub use self::pauses::{NO_SANDBOX_WARNING, describe_pause, list_approval_warnings};
pub use self::results::{
    Completion, Message, RECOVERY_HINT, Restoration, classify_outcome, classify_restored, describe_restored,
    describe_run, list_restore_warnings, summarize_restored,
};
pub use self::text::{capitalize, describe_file};
