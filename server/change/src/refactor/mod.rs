//! `rename` and `move`: what all languages share. Each proposes edits, lets the language adjust them, searches the
//! remaining files for mentions, and then verifies on a forked snapshot that every reference resolves as before.

mod file_kind;
mod move_batch;
mod name_mentions;
mod override_group;
mod path_mentions;
mod relocate;
mod rename;
mod rename_batch;
mod stage;
mod symlinks;
mod verify;
mod workspace_text;

pub use self::move_batch::MoveBatch;
pub use self::override_group::find_override_group;
