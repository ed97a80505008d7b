//! Follows the documents that an editor opens, changes and closes, and translates its names for files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use cairn_protocol::{Error, Result};
use cairn_service::Drafts;
use cairn_workspace::{Directories, Positions, RelPath, Workspace};
use tower_lsp::lsp_types::{DidChangeTextDocumentParams, TextDocumentContentChangeEvent, TextDocumentItem, Url};

use super::convert;
use super::open_documents::Document;
use crate::{Context, Daemon};

const VIRTUAL_SCHEME: &str = "cairn";

pub(crate) fn open(context: &Context, item: TextDocumentItem) {
    let workspace = &context.daemon.workspace;
    let Some(file) = file_of(workspace, &item.uri) else { return };
    let path = workspace.locate(&file).ok();
    // A file that does not exist yet has no canonical path, but the directory around it does.
    let file = path.as_ref().map_or(file, |path| workspace.absolute(path));
    store(context, Document { uri: item.uri, file, path, version: item.version, text: item.text.into(), changed: 0 });
}

pub(crate) fn change(context: &Context, params: DidChangeTextDocumentParams) {
    let Some(document) = context.client.documents.get(&params.text_document.uri) else { return };
    let mut text = document.text.to_string();
    apply_changes(&mut text, params.content_changes);
    store(context, Document { version: params.text_document.version, text: text.into(), ..document });
}

pub(super) fn apply_changes(text: &mut String, changes: Vec<TextDocumentContentChangeEvent>) {
    for change in changes {
        let Some(range) = change.range else {
            *text = change.text;
            continue;
        };
        let positions = Positions::new(text);
        let [start, end] = [range.start, range.end].map(|end| positions.offset(convert::from_position(end)));
        text.replace_range(start.min(end)..end.max(start), &change.text);
    }
}

pub(crate) fn saved(context: &Context, uri: &Url) {
    if let Some(document) = context.client.documents.get(uri) {
        context.daemon.workspace.mark_buffer_saved(context.client.id, &document.file);
        context.client.documents.report_activity();
    }
}

pub(crate) fn close(context: &Context, uri: &Url) {
    let closed = context.client.documents.remove(uri);
    context.client.documents.report_activity();
    let Some(file) = closed.map(|document| document.file) else { return };
    // The file may also be open through a symlink.
    match context.client.documents.of_file(&file) {
        Some(twin) => store(context, twin),
        None => context.daemon.workspace.close_buffer(context.client.id, &file),
    }
}

fn store(context: &Context, document: Document) {
    static CHANGES: AtomicU64 = AtomicU64::new(0);
    let document = Document { changed: CHANGES.fetch_add(1, Ordering::Relaxed), ..document };
    context.client.documents.insert(document.clone());
    context.daemon.workspace.set_buffer(context.client.id, &document.file, document.version, document.text);
    context.client.documents.report_activity();
}

/// The real file that a `file:` URI or one of this workspace's `cairn:` URIs stands for.
pub(crate) fn file_of(workspace: &Workspace, uri: &Url) -> Option<PathBuf> {
    let file = match uri.scheme() {
        "file" => uri.to_file_path().ok()?,
        VIRTUAL_SCHEME if uri.host_str() == Some(&Directories::key(workspace.root())) => {
            let directory = drafts_directory(workspace);
            let name = uri.path().strip_prefix("/drafts/")?;
            let file =
                Url::from_directory_path(&directory).ok()?.join(&format!("./{name}")).ok()?.to_file_path().ok()?;
            Some(file).filter(|file| file.parent() == Some(&directory) && file.extension() == Some("md".as_ref()))?
        }
        _ => return None,
    };
    Some(real(file))
}

fn drafts_directory(workspace: &Workspace) -> PathBuf {
    real(Drafts::new(workspace).get_directory())
}

pub(super) fn real(file: PathBuf) -> PathBuf {
    file.canonicalize().unwrap_or(file)
}

impl Context {
    /// The file that a client means by a path, absolute or from the root, or by a `file:` or `cairn:` URI.
    pub fn file(&self, path_or_uri: &str) -> Result<PathBuf> {
        let workspace = &self.daemon.workspace;
        match Url::parse(path_or_uri).ok().filter(|uri| matches!(uri.scheme(), "file" | VIRTUAL_SCHEME)) {
            Some(uri) => file_of(workspace, &uri).ok_or_else(|| {
                Error::not_found(format_args!("{uri} is not a document of this workspace"))
                    .with_hint("`cairn plan list` shows the drafts")
            }),
            None => Ok(real(workspace.root().join(path_or_uri))),
        }
    }

    /// How this client opens `file`: a draft is a virtual document for editors that have them.
    pub fn uri(&self, file: &Path) -> Url {
        let file = real(file.to_owned());
        if let Some(document) = self.client.documents.of_file(&file) {
            return document.uri;
        }
        let workspace = &self.daemon.workspace;
        let uri = Url::from_file_path(&file).expect("the path is absolute");
        let is_virtual = self.client.has_plugin() && file.parent() == Some(&drafts_directory(workspace));
        let name = uri.path().rsplit('/').next().filter(|_| is_virtual);
        let virtual_uri =
            name.map(|name| format!("{VIRTUAL_SCHEME}://{}/drafts/{name}", Directories::key(workspace.root())));
        virtual_uri.and_then(|uri| uri.parse().ok()).unwrap_or(uri)
    }

    /// As [`Self::uri`], without a look at the disk.
    pub(crate) fn uri_of_source(&self, path: &RelPath) -> Url {
        let on_disk = || Url::from_file_path(self.daemon.workspace.absolute(path)).expect("the path is absolute");
        self.client.documents.of_path(path).map_or_else(on_disk, |document| document.uri)
    }

    /// The text that this client's user sees in `file`: their own buffer's, or else [`Daemon::visible_text`].
    pub fn visible_text(&self, file: &Path) -> Result<Arc<str>> {
        match self.client.documents.of_file(&real(file.to_owned())) {
            Some(document) => Ok(document.text),
            None => self.daemon.visible_text(file),
        }
    }
}

impl Daemon {
    /// The text of any file, in the workspace or not: the latest unsaved buffer's, or else the disk's.
    pub fn visible_text(&self, file: &Path) -> Result<Arc<str>> {
        let file = real(file.to_owned());
        self.workspace.get_unsaved(&file).map_or_else(|| read_stored(&file).map(Arc::from), Ok)
    }
}

/// The text on disk.
pub(crate) fn read_stored(file: &Path) -> Result<String> {
    std::fs::read_to_string(file).map_err(|error| {
        let missing = error.kind() == std::io::ErrorKind::NotFound;
        let error = cairn_workspace::Error::io("read", file)(error);
        if missing { Error::not_found(error) } else { error.into() }
    })
}
