use std::collections::BTreeMap;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cairn_language_api::{
    Affected, Database, Finding, LanguageId, Lifespan, Name, ReferenceKind, Resolver, Site, SymbolId, Uses,
    list_languages,
};
use cairn_workspace::{RelPath, Workspace, mask_private_keys};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::{Error, File, FileId, Resolution, SearchDataBuilder, Slots, Sources, Target, install};

/// The resolvers drop their tables after this many files, which bounds their memory in a workspace of any size.
pub(crate) const HEAVY_AFTER_FILES: usize = 3_000;

/// Texts that stand in for the disk: unsaved buffers, and a fork's changes. `None` is a deleted file.
pub(crate) type Overlay = BTreeMap<RelPath, Option<Arc<str>>>;

/// The workspace at one moment. Cheap to clone; dereferences to its [`Sources`].
///
/// Its methods may resolve files and so block: call them off an async runtime's threads.
#[derive(Clone)]
pub struct Snapshot(Arc<Inner>);

struct Inner {
    workspace: Option<Arc<Workspace>>,
    search_data_builder: Option<SearchDataBuilder>,
    sources: Sources,
    overlay: Overlay,
    /// One for each language, in the order of registration.
    resolvers: Vec<Arc<dyn Resolver>>,
    resolutions: Slots<Resolved>,
    /// How many files were resolved since the resolvers' tables were last dropped: a measure of their size.
    work_done: Arc<AtomicUsize>,
}

/// With what would otherwise take unpacking the file's references to know.
#[derive(Clone, Default)]
struct Resolved {
    resolution: Resolution,
    calls: usize,
    /// The distinct names of the references that lead nowhere.
    unresolved: Box<[Name]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Totals {
    /// Source files with facts.
    pub files: usize,
    pub symbols: usize,
    /// Calls that lead to a symbol of the workspace.
    pub calls: usize,
}

impl Deref for Snapshot {
    type Target = Sources;

    #[inline]
    fn deref(&self) -> &Sources {
        &self.0.sources
    }
}

impl Database for Snapshot {
    fn get_resolver(&self, language: LanguageId) -> &dyn Resolver {
        &*self.0.resolvers[language.to_index()]
    }

    fn resolve(&self, files: &[FileId]) {
        self.resolve(files);
    }

    fn sites_in(&self, file: FileId) -> Vec<Site> {
        self.sites_in(file)
    }

    fn uses_of(&self, symbols: &[SymbolId]) -> Uses {
        self.uses_of(symbols)
    }

    fn unmasked_text(&self, file: FileId) -> Arc<str> {
        self.unmasked_text(file)
    }

    fn create_fork(&self, changes: Vec<(RelPath, Option<Arc<str>>)>) -> Box<dyn Database> {
        Box::new(self.fork(changes))
    }
}

impl Snapshot {
    pub(crate) fn empty(workspace: Option<Arc<Workspace>>, search_data_builder: Option<SearchDataBuilder>) -> Self {
        Self(Arc::new(Inner {
            workspace,
            search_data_builder,
            sources: Sources::default(),
            overlay: Overlay::new(),
            resolvers: list_languages().iter().map(|language| language.create_resolver()).collect(),
            resolutions: Slots::default(),
            work_done: Arc::default(),
        }))
    }

    /// A snapshot of these texts alone, with no disk behind it.
    pub fn from_texts(
        texts: impl IntoIterator<Item = (RelPath, Arc<str>)>,
        search_data_builder: Option<SearchDataBuilder>,
    ) -> Self {
        Self::empty(None, search_data_builder).fork(texts.into_iter().map(|(path, text)| (path, Some(text))))
    }

    /// The workspace as it would be with these texts written; `None` deletes a file.
    pub fn fork(&self, changes: impl IntoIterator<Item = (RelPath, Option<Arc<str>>)>) -> Self {
        self.fork_reusing(changes, |_| None)
    }

    /// Like [`Snapshot::fork`], but takes a file from `get_parsed_file` if that has the same content.
    pub fn fork_reusing(
        &self,
        changes: impl IntoIterator<Item = (RelPath, Option<Arc<str>>)>,
        get_parsed_file: impl Fn(&RelPath) -> Option<Arc<File>> + Sync,
    ) -> Self {
        let changes: Overlay = changes.into_iter().collect();
        let parse = |(path, text): (&RelPath, &Option<Arc<str>>)| {
            let create_file = |content: &[u8]| {
                let parsed_file = get_parsed_file(path).filter(|file| file.hash == File::hash_of(content));
                parsed_file.unwrap_or_else(|| File::new(path, content, self.0.search_data_builder))
            };
            (path.clone(), text.as_ref().map(|text| create_file(text.as_bytes())))
        };
        let updates = install(|| changes.par_iter().map(parse).collect());
        let mut overlay = self.0.overlay.clone();
        overlay.extend(changes);
        self.advance(updates, overlay, Lifespan::Fork)
    }

    pub(crate) fn advance(
        &self,
        updates: Vec<(RelPath, Option<Arc<File>>)>,
        overlay: Overlay,
        lifespan: Lifespan,
    ) -> Self {
        let old = &*self.0;
        let (sources, changes) = old.sources.with(updates, lifespan);
        if changes.is_empty() && overlay == old.overlay {
            return self.clone();
        }
        let (resolvers, affected): (Vec<_>, Vec<_>) =
            install(|| old.resolvers.iter().map(|resolver| resolver.advance(self, &sources, &changes)).unzip());
        let mut resolutions = old.resolutions.clone();
        let mut forget = |file: FileId| resolutions.renew(sources.id_limit(), [file]);
        changes.iter().for_each(|change| forget(change.file));
        for (language, affected) in list_languages().iter().zip(affected) {
            match affected {
                Affected::Files(files) => files.into_iter().for_each(&mut forget),
                Affected::All => (0..sources.id_limit() as u32)
                    .map(FileId)
                    .filter(|&file| sources.facts(file).is_some_and(|facts| facts.language == language.spec().id))
                    .for_each(&mut forget),
            }
        }
        let (workspace, search_data_builder, work_done) =
            (old.workspace.clone(), old.search_data_builder, old.work_done.clone());
        Self(Arc::new(Inner { workspace, search_data_builder, sources, overlay, resolvers, resolutions, work_done }))
    }

    /// Whether the resolvers hold enough tables for [`Snapshot::without_caches`] to be worth it.
    pub(crate) fn is_heavy(&self) -> bool {
        self.0.work_done.load(Relaxed) >= HEAVY_AFTER_FILES
    }

    /// The same answers, without the tables that they were worked out from.
    pub fn without_caches(&self) -> Self {
        self.rebuild_over(self.0.sources.clone(), self.0.resolutions.clone())
    }

    /// Without caches, and with the files and their resolutions packed again, side by side. Made among short-lived
    /// things, they are scattered over pages that could otherwise be given back.
    pub(crate) fn repacked(&self) -> Self {
        self.rebuild_over(self.0.sources.repacked(), self.0.resolutions.copied())
    }

    fn rebuild_over(&self, sources: Sources, resolutions: Slots<Resolved>) -> Self {
        let old = &*self.0;
        Self(Arc::new(Inner {
            workspace: old.workspace.clone(),
            search_data_builder: old.search_data_builder,
            sources,
            overlay: old.overlay.clone(),
            resolvers: old.resolvers.iter().map(|resolver| resolver.without_caches()).collect(),
            resolutions,
            work_done: Arc::default(),
        }))
    }

    /// Whether both are the very same moment.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// `None` for a snapshot made from texts.
    pub fn workspace(&self) -> Option<&Arc<Workspace>> {
        self.0.workspace.as_ref()
    }

    /// The exact text at `path`, for editing; `None` if there is no such file. Ignored files can be read too.
    ///
    /// It is an error if the file is not UTF-8, or if the disk no longer holds what the facts were made from.
    pub fn read(&self, path: &RelPath) -> Result<Option<Arc<str>>, Error> {
        if let Some(text) = self.0.overlay.get(path) {
            return Ok(text.clone());
        }
        let Some(workspace) = &self.0.workspace else { return Ok(None) };
        let text = workspace.read_disk_text(path)?;
        let indexed = self.id_of(path).map(|id| self.file(id)).filter(|file| file.skipped.is_none());
        if indexed.is_some_and(|file| Some(file.hash) != text.as_ref().map(|text| File::hash_of(text.as_bytes()))) {
            return Err(Error::Changed(path.clone()));
        }
        Ok(text)
    }

    /// A file's text, for showing to people and models: empty for a file of secrets, and with private keys masked in
    /// place. If the disk has moved on, so has this text: cut it with `Span::of`.
    pub fn text(&self, file: FileId) -> Arc<str> {
        if self.file(file).path.is_secret() { Arc::default() } else { mask_private_keys(self.unmasked_text(file)) }
    }

    /// As [`Snapshot::text`], with its secrets. No part of it may go into an answer.
    pub fn unmasked_text(&self, file: FileId) -> Arc<str> {
        let File { path, skipped, .. } = self.file(file);
        let from_disk = || {
            let bytes = self.0.workspace.as_ref().filter(|_| skipped.is_none())?.read_disk(path).ok()??;
            Some(String::from_utf8_lossy(&bytes).into())
        };
        self.0.overlay.get(path).cloned().unwrap_or_else(from_disk).unwrap_or_default()
    }

    pub(crate) fn overlay(&self) -> &Overlay {
        &self.0.overlay
    }

    /// Returns what a compiler would reject in `file`; `None` if the check itself failed. Call it within [`install`].
    pub fn check_file(&self, file: FileId) -> Option<Vec<Finding>> {
        let Some(facts) = self.facts(file) else { return Some(Vec::new()) };
        let text = self.unmasked_text(file);
        catch_unwind(AssertUnwindSafe(|| self.get_resolver(facts.language).check(self, file, &text))).ok()
    }

    /// Its targets line up with the file's `Facts::references`.
    pub fn resolution(&self, file: FileId) -> &Resolution {
        &self.resolved(file).resolution
    }

    pub fn is_resolved(&self, file: FileId) -> bool {
        self.0.resolutions.of(file).get().is_some()
    }

    pub(crate) fn unresolved_names(&self, file: FileId) -> &[Name] {
        &self.resolved(file).unresolved
    }

    /// Resolves these files in parallel, ahead of asking for each.
    pub fn resolve(&self, files: &[FileId]) {
        self.resolve_reporting(files, &|| {});
    }

    pub(crate) fn resolve_reporting(&self, files: &[FileId], one_done: &(dyn Fn() + Sync)) {
        let missing: Vec<FileId> = files.iter().copied().filter(|&file| !self.is_resolved(file)).collect();
        if !missing.is_empty() {
            install(|| {
                missing.par_iter().for_each(|&file| {
                    self.resolved(file);
                    one_done();
                });
            });
        }
    }

    /// The files that have facts, in path order.
    pub fn source_files(&self) -> Vec<FileId> {
        self.files().filter(|(_, file)| file.facts.is_some()).map(|(id, _)| id).collect()
    }

    /// Resolves every file that is not resolved yet.
    pub fn totals(&self) -> Totals {
        let files = self.source_files();
        self.resolve(&files);
        Totals {
            files: files.len(),
            symbols: files.iter().filter_map(|&file| self.facts(file)).map(|it| it.symbol_count as usize).sum(),
            calls: files.iter().map(|&file| self.resolved(file).calls).sum(),
        }
    }

    fn resolved(&self, file: FileId) -> &Resolved {
        let slot = self.0.resolutions.of(file);
        slot.get().unwrap_or_else(|| install(|| slot.get_or_init(|| self.work_out(file))))
    }

    fn work_out(&self, file: FileId) -> Resolved {
        let Some(facts) = self.facts(file) else { return Resolved::default() };
        self.0.work_done.fetch_add(1, Relaxed);
        let references = facts.references();
        let resolve = AssertUnwindSafe(|| self.get_resolver(facts.language).resolve(self, file));
        // A fault on one file leaves its references unresolved, which every answer then shows as doubt.
        let resolution = catch_unwind(resolve).unwrap_or_else(|_| {
            tracing::error!("resolving {} failed", self.file(file).path);
            Resolution { targets: vec![Target::Unresolved; references.len()].into(), ..Resolution::default() }
        });
        let pairs = || references.iter().zip(&resolution.targets);
        let calls = pairs().filter(|(it, target)| it.kind == ReferenceKind::Call && target.symbol().is_some()).count();
        let unresolved = pairs().filter(|(_, target)| **target == Target::Unresolved).map(|(it, _)| it.name);
        let unresolved = unresolved.collect::<FxHashSet<Name>>().into_iter().collect();
        Resolved { resolution, calls, unresolved }
    }
}
