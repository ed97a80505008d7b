use std::collections::HashSet;

use cairn_protocol::check::Check;
use tower_lsp::lsp_types::Url;

/// The latest check that an editor asked for, and the documents that show its diagnostics.
#[derive(Default)]
pub(crate) struct PublishedCheck {
    pub request: Check,
    pub uris: HashSet<Url>,
}
