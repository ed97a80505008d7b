//! Puts a document or a choice before the user, with whatever the editor has for that.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;

use cairn_protocol::Result;
use cairn_workspace::{Directories, write};
use tower_lsp::lsp_types::request::{ShowDocument, ShowMessageRequest};
use tower_lsp::lsp_types::{MessageActionItem, MessageType, ShowDocumentParams, ShowMessageRequestParams};

use super::documents::real;
use crate::client::message_text;
use crate::{Context, blocking};

/// How many answers and diffs are kept as files.
const KEPT: usize = 50;
/// How long an editor may take to say that it has opened a document.
const SHOW_DOCUMENT_TIMEOUT: Duration = Duration::from_secs(10);

/// Opens `file`. Where the editor cannot be made to, says where `what` is.
pub(super) async fn show_file(context: &Context, what: &str, file: &Path) {
    let params = ShowDocumentParams { uri: context.uri(file), external: None, take_focus: Some(true), selection: None };
    // Helix does it without declaring that it can, so every editor is asked.
    let shown = tokio::time::timeout(SHOW_DOCUMENT_TIMEOUT, context.client.ask_lsp::<ShowDocument>(params)).await;
    if matches!(shown, Ok(Ok(result)) if result.success) {
        return;
    }
    let (context, message) = (context.clone(), format!("{what} is in {}", file.display()));
    if context.client.editor().is_some_and(|editor| editor.prompts) {
        // Zed takes a message without a button away after five seconds, too soon to copy a path.
        tokio::spawn(async move { press_button(&context, MessageType::INFO, &message, &["Close".to_owned()]).await });
    } else {
        context.client.show_message(MessageType::INFO, &message);
    }
}

/// Shows text as a file outside the workspace. `name` is a noun, such as "diff".
pub(super) async fn show_text(context: &Context, name: &str, extension: &str, text: String) -> Result<()> {
    show_file(context, &format!("the {name}"), &store_text(context, name, extension, text).await?).await;
    Ok(())
}

/// The file is named after its content, because some editors go on showing the old text of one that is rewritten.
pub(super) async fn store_text(context: &Context, name: &str, extension: &str, text: String) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    let directory = context.daemon.workspace.data_directory().join("shown");
    let file = directory.join(format!("{name}-{:08x}.{extension}", hasher.finish() as u32));
    blocking(move || {
        Directories::create_private(&directory)?;
        let mut earlier: Vec<_> = fs::read_dir(&directory).into_iter().flatten().flatten().collect();
        earlier.sort_by_cached_key(|entry| entry.metadata().and_then(|metadata| metadata.modified()).ok());
        earlier.iter().rev().skip(KEPT).try_for_each(|entry| write::remove(&entry.path()))?;
        write::replace(&file, text.as_bytes(), None)?;
        Ok(real(file))
    })
    .await
}

/// Shows a message with buttons, and gives the position of the one that was pressed.
pub(super) async fn press_button(
    context: &Context,
    typ: MessageType,
    message: &str,
    labels: &[String],
) -> Option<usize> {
    let button = |label: &String| MessageActionItem { title: label.clone(), properties: Default::default() };
    let actions = Some(labels.iter().map(button).collect());
    let params = ShowMessageRequestParams { typ, message: message_text(message), actions };
    let pressed = context.client.ask_lsp::<ShowMessageRequest>(params).await.ok()??;
    labels.iter().position(|label| *label == pressed.title)
}
