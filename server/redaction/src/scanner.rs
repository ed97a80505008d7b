//! Collects the secret values of a workspace and its clients, and keeps them current.

use std::collections::BTreeSet;
use std::sync::Arc;

use cairn_index::Snapshot;
use cairn_workspace::{RelPath, Stamp, Workspace};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::decoding::DecodedText;
use crate::directory_cache::{DirectoryCache, ScanDepth, read_text_file};
use crate::ignored_lines::find_ignored_lines;
use crate::redactor::{Redactor, build_matcher, find_secret_spans};
use crate::text::RedactedText;
use crate::values::SecretValues;

const MAX_SECRET_FILE_BYTES: u64 = 1 << 20;

/// One for each workspace. Its methods block, and check the file system on every call.
pub struct SecretScanner {
    workspace: Arc<Workspace>,
    /// Not in `state`, so that adding a variable never waits for a scan.
    variables: Mutex<SecretValues>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    directories: DirectoryCache,
    /// The values of each secret file, with the stamp at which they were read.
    files: FxHashMap<RelPath, (Option<Stamp>, SecretValues)>,
    /// Every value that a secret file has had: a command can print a file and then change or remove it.
    file_values: BTreeSet<String>,
    redactor: Redactor,
}

impl SecretScanner {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self { workspace, variables: Mutex::default(), state: Mutex::default() }
    }

    /// Records the secrets among environment variables. They stay secret for every client, because a run's commands use
    /// the environment of the client that approved it. Does not block.
    pub fn add_variables<'a>(&self, variables: impl IntoIterator<Item = (&'a str, &'a str)>) {
        let mut values = self.variables.lock();
        variables.into_iter().for_each(|(name, value)| values.add_variable(name, value));
    }

    /// Returns a redactor for the current credentials.
    pub fn get_redactor(&self, snapshot: &Snapshot) -> Redactor {
        let mut state = self.state.lock();
        state.update_files(&self.workspace, snapshot, ScanDepth::Bounded);
        let variables = self.variables.lock();
        let values = state.files.values().map(|(_, values)| values).chain([&*variables]);
        let credentials: BTreeSet<&str> = values.flat_map(|values| &values.credentials).map(String::as_str).collect();
        if !state.redactor.has_credentials(&credentials) {
            state.redactor = Redactor::new(&credentials);
        }
        state.redactor.clone()
    }

    /// Redacts what `command` printed: every secret value, and the lines of ignored files.
    pub fn redact_output(&self, snapshot: &Snapshot, command: &str, output: &str) -> RedactedText {
        let mut state = self.state.lock();
        state.update_files(&self.workspace, snapshot, ScanDepth::Complete);
        let mut secrets = &state.file_values | &self.variables.lock().all;
        let listings = state.directories.get_listings().filter(|listing| !listing.is_package);
        let files =
            listings.flat_map(|listing| listing.other_files.iter().chain(&listing.secret_files)).cloned().collect();
        drop(state);
        let decoded = DecodedText::new(output);
        secrets.extend(find_ignored_lines(&self.workspace, snapshot, files, command, &decoded.bytes));
        RedactedText::mask_spans(output, &find_secret_spans(output, &decoded, &build_matcher(&secrets)))
    }
}

impl State {
    fn update_files(&mut self, workspace: &Workspace, snapshot: &Snapshot, depth: ScanDepth) {
        self.directories.update_listings(workspace.root(), snapshot, depth);
        let unsaved_files: Vec<_> = workspace.dirty_paths().into_iter().filter(RelPath::is_secret).collect();
        let listings = self.directories.get_listings();
        let listed_files =
            listings.flat_map(|listing| listing.secret_files.iter().map(|path| (path, listing.is_package)));
        let mut old_files = std::mem::take(&mut self.files);
        for (path, is_package) in listed_files.chain(unsaved_files.iter().map(|path| (path, false))) {
            let unsaved_text = unsaved_files.contains(path).then(|| workspace.get_unsaved(path)).flatten();
            let metadata = workspace.absolute(path).metadata().ok().filter(|_| unsaved_text.is_none());
            let stamp = metadata.and_then(|metadata| Stamp::of(&metadata));
            let cached = old_files.remove(path).filter(|(old_stamp, _)| stamp.is_some() && *old_stamp == stamp);
            let entry = cached.unwrap_or_else(|| {
                let mut values = SecretValues::default();
                let disk_text = read_text_file(&workspace.absolute(path), MAX_SECRET_FILE_BYTES);
                disk_text.as_deref().into_iter().chain(unsaved_text.as_deref()).for_each(|text| values.add_file(text));
                // The fixtures of installed packages have values such as `localhost`.
                self.file_values.extend(if is_package { &values.credentials } else { &values.all }.iter().cloned());
                (stamp, values)
            });
            self.files.insert(path.clone(), entry);
        }
    }
}
