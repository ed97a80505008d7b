//! What an editor can do, worked out once from its `initialize`.

use cairn_protocol::editor::EditorOptions;
use tower_lsp::lsp_types::InitializeParams;

#[derive(Clone, Debug)]
pub struct Capabilities {
    /// The editor's name for itself.
    pub name: String,
    /// It opens `cairn:` documents, and draws the state of steps itself.
    pub virtual_documents: bool,
    /// It saves a buffer when asked.
    pub save: bool,
    /// It opens a document only when asked to.
    pub open_on_demand: bool,
    /// It answers `window/showMessageRequest`.
    pub prompts: bool,
    pub progress: bool,
    pub lens_refresh: bool,
}

impl Capabilities {
    pub(crate) fn of(params: &InitializeParams) -> Self {
        let options = params.initialization_options.clone().and_then(|options| serde_json::from_value(options).ok());
        let EditorOptions { virtual_documents, save, open_on_demand } = options.unwrap_or_default();
        let window = params.capabilities.window.clone().unwrap_or_default();
        let lenses = params.capabilities.workspace.as_ref().and_then(|workspace| workspace.code_lens.as_ref());
        Self {
            name: params.client_info.as_ref().map_or_else(|| "an editor".to_owned(), |client| client.name.clone()),
            virtual_documents,
            save,
            open_on_demand,
            prompts: window.show_message.is_some(),
            progress: window.work_done_progress == Some(true),
            lens_refresh: lenses.is_some_and(|lenses| lenses.refresh_support == Some(true)),
        }
    }
}
