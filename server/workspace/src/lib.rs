//! The files as the user sees them: disk, ignore rules, watcher, open buffers and safe writes.

mod attributes;
mod buffers;
mod data_directory;
mod directories;
mod editor;
mod error;
mod git;
pub mod git_command;
#[cfg_attr(not(target_os = "linux"), path = "inodes_unsupported.rs")]
mod inodes;
mod mounts;
mod orphans;
pub mod platform;
mod position;
pub mod process_limits;
mod relocation;
mod root_identity;
mod rules;
mod rules_preview;
mod secret;
pub mod settings;
mod spelling;
mod stamp;
mod text;
mod tree;
mod variables;
mod watcher;
mod workspace;
pub mod write;

pub use attributes::Attributes;
pub use buffers::{Buffer, BufferState, BufferText, ClientId, ReportedSave, compute_edits};
pub use cairn_protocol::RelPath;
pub use cairn_protocol::editor::SavedText;
pub use data_directory::DataDirectory;
pub use directories::Directories;
pub use editor::{Editor, EditorError};
pub use error::{Error, MAX_FILES};
pub use orphans::{CollectedOrphan, collect_orphans};
pub use position::{BOM, Position, Positions, TextEdit};
pub use relocation::PreviousLocations;
pub use root_identity::RootIdentity;
pub use rules::{
    CACHE_TAG, DEPENDENCY_DIRECTORY, IGNORE_FILES, VERSION_CONTROL_DIRECTORIES, Visibility, is_cache_directory,
};
pub use rules_preview::RulesPreview;
pub use secret::{mask_private_keys, private_key_spans};
pub use settings::Settings;
pub use spelling::get_disk_spelling;
pub use stamp::Stamp;
pub use text::{merge, plain, same_text, shows_text};
pub use tree::{Entry, WatchState};
pub use variables::{is_provider_key_variable, is_secret_variable};
pub use workspace::{Change, Subscription, Workspace};
