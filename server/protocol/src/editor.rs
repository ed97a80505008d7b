//! What editors need beyond standard LSP.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

messages! {
    /// Reads a `cairn:` virtual document.
    request "cairn/readDocument": ReadDocument => DocumentText;
    /// Stores a `cairn:` virtual document when the user saves it.
    request "cairn/writeDocument": WriteDocument => ();
    /// Lists the files that an editor holds unsaved changes to; null if it is not connected as a language client.
    request "cairn/unsavedFiles": UnsavedFiles => Option<Vec<String>>;
    /// Asks the editor to save a buffer; null if the user typed meanwhile. Sent only to editors that set the `save` option.
    question "cairn/save": Save => Option<SavedText>;
    /// Asks the editor to send `didOpen` for files that are about to change. Sent only with the `open_on_demand` option.
    question "cairn/openDocuments": OpenDocuments => ();
}

/// The `initializationOptions` of LSP's `initialize`.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EditorOptions {
    /// The editor opens `cairn:` documents, and draws the state of steps itself.
    pub virtual_documents: bool,
    /// The editor answers `cairn/save`.
    pub save: bool,
    /// The editor cannot list its open buffers, and answers `cairn/openDocuments` instead.
    pub open_on_demand: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReadDocument {
    /// `cairn://WORKSPACE_ID/drafts/NAME.md`.
    pub uri: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DocumentText {
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct WriteDocument {
    pub uri: String,
    /// The whole new text.
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct UnsavedFiles {
    /// The editor's name for itself, in any case.
    pub editor: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Save {
    /// As the editor opened it.
    pub uri: String,
    /// If the buffer is no longer at this version, the user has typed: answer null and do not save.
    #[serde(default)]
    pub version: Option<i32>,
}

/// A buffer's text around a save, which only format-on-save has changed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SavedText {
    pub before: String,
    pub after: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OpenDocuments {
    pub uris: Vec<String>,
}
