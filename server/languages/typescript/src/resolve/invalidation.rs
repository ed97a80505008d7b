//! Which resolutions outlive a change.
//!
//! A file is affected if its resolution read a changed file, or if it has no resolution yet and could: an older
//! snapshot may still fill the slot that it shares with this one. A scan of all files finds those. Once a lineage has
//! scanned often, or a file is added or removed, [`Dependents`] limits the search to the importers of the change.

use std::sync::{Arc, OnceLock};

use cairn_language_api::{Affected, ChangeKind, FileChange, FileId, Name, Slots, Sources};
use rustc_hash::FxHashSet;

use super::TypeScriptResolver;
use super::dependents::Dependents;
use crate::syntax::{AMBIENT_MARK, Module, REGISTRATION_MARK};

/// Collecting [`Dependents`] costs about as much as this many scans.
const MAX_SCAN_COUNT: u32 = 16;

/// The two snapshots of a change.
struct Transition<'a> {
    old: &'a TypeScriptResolver,
    before: &'a Sources,
    after: &'a Sources,
}

impl TypeScriptResolver {
    pub(super) fn invalidate(&self, before: &Sources, after: &Sources, changes: &[FileChange]) -> (Self, Affected) {
        let transition = Transition { old: self, before, after };
        let mut next = Self { links: Arc::default(), ..self.clone() };
        let changed = || changes.iter().map(|change| change.file);
        next.modules.renew(after.id_limit(), changed());
        next.imports.renew(after.id_limit(), changed());
        next.reads.renew(after.id_limit(), changed());

        let outward: Vec<&FileChange> = changes.iter().filter(|change| change.kind != ChangeKind::Body).collect();
        let has_manifest = |sources: &Sources, file| sources.get(file).is_some_and(|file| file.manifest.is_some());
        let is_config = |change: &&FileChange| {
            (has_manifest(before, change.file) || has_manifest(after, change.file))
                && change.path.extension() != Some("toml")
        };
        if outward.iter().any(is_config) {
            next.project = Arc::default();
            return next.forget_routes(after);
        }
        if changed().any(|file| transition.is_ambient(file)) {
            next.ambient = Arc::default();
        }
        if outward.is_empty() {
            return (next, Affected::Files(Vec::new()));
        }

        let is_relocation = |change: &&&FileChange| change.kind != ChangeKind::Interface;
        let has_relocation = outward.iter().any(|change| is_relocation(&change));
        // With nothing resolved, there is little to save.
        if has_relocation
            && self.ambient.get().is_none()
            && self.dependents.get().is_none()
            && self.scan_count < MAX_SCAN_COUNT
        {
            next.scan_count += 1;
            return next.forget_routes(after);
        }
        let needs_dependents = has_relocation || self.scan_count >= MAX_SCAN_COUNT;
        let dependents =
            self.dependents.get().cloned().or_else(|| needs_dependents.then(|| transition.collect_dependents()));
        next.dependents = Arc::new(dependents.clone().map_or_else(OnceLock::new, OnceLock::from));

        let mut roots: FxHashSet<FileId> = outward.iter().map(|change| change.file).collect();
        // These depend on the change in a way that their reads do not show.
        let mut rerouted = Vec::new();
        if let Some(dependents) = &dependents {
            outward.iter().for_each(|change| dependents.add_file(&self.project, after, change.file));
            rerouted
                .extend(outward.iter().filter(is_relocation).flat_map(|change| dependents.list_rerouted(&change.path)));
            rerouted.retain(|&file| transition.is_source(file));
            // A specifier that missed one path goes on to others.
            rerouted.iter().for_each(|&file| dependents.add_file(&self.project, after, file));
            next.imports.renew(after.id_limit(), rerouted.iter().copied());
            roots.extend(&rerouted);
        }
        if roots.iter().any(|&file| transition.is_ambient(file)) {
            next.ambient = Arc::default();
            next.reads = Slots::default();
            next.reads.renew(after.id_limit(), []);
            return (next, Affected::All);
        }
        let mut keys = Vec::new();
        for &file in &roots {
            keys.extend(list_registered_keys(self, before, file).chain(list_registered_keys(&next, after, file)));
        }
        rerouted.extend(after.files_mentioning_any(&keys));
        roots.extend(&rerouted);

        let importers = dependents.and_then(|dependents| transition.collect_importers(&next, &dependents, &roots));
        let mut affected = importers.unwrap_or_else(|| {
            next.scan_count = next.scan_count.saturating_add(1);
            (0..after.id_limit() as u32).map(FileId).collect()
        });
        affected.retain(|&file| match next.reads.of(file).get() {
            Some(reads) if roots.len() < reads.len() => roots.iter().any(|root| reads.binary_search(root).is_ok()),
            Some(reads) => reads.iter().any(|read| roots.contains(read)),
            None => transition.is_source(file),
        });
        affected.extend(rerouted);
        affected.sort_unstable();
        affected.dedup();
        next.reads.renew(after.id_limit(), affected.iter().copied());
        (next, Affected::Files(affected))
    }

    pub(super) fn list_dependents(&self, sources: &Sources, files: &[FileId]) -> Option<Vec<FileId>> {
        let transition = Transition { old: self, before: sources, after: sources };
        let dependents = self.dependents.get().cloned().unwrap_or_else(|| transition.collect_dependents());
        transition.collect_importers(self, &dependents, &files.iter().copied().collect())
    }

    /// Drops all that depends on where specifiers lead.
    fn forget_routes(mut self, sources: &Sources) -> (Self, Affected) {
        self.ambient = Arc::default();
        self.dependents = Arc::default();
        self.imports = Slots::default();
        self.imports.renew(sources.id_limit(), []);
        self.reads = Slots::default();
        self.reads.renew(sources.id_limit(), []);
        (self, Affected::All)
    }
}

fn list_registered_keys<'a>(
    resolver: &'a TypeScriptResolver,
    sources: &Sources,
    file: FileId,
) -> impl Iterator<Item = Name> + use<'a> {
    let has_any = sources.facts(file).is_some_and(|facts| facts.mentions(REGISTRATION_MARK));
    let module = has_any.then(|| resolver.module(sources, file)).flatten();
    module.map_or(&[][..], Module::get_registrations).iter().map(|registration| registration.key)
}

impl Transition<'_> {
    fn is_source(&self, file: FileId) -> bool {
        self.after.facts(file).is_some_and(|facts| facts.language == crate::ID)
    }

    /// Whether any file may read `file` with no import, in either snapshot.
    fn is_ambient(&self, file: FileId) -> bool {
        [self.before, self.after].into_iter().any(|sources| {
            let facts = sources.facts(file).filter(|facts| facts.language == crate::ID);
            facts.is_some_and(|facts| {
                facts.mentions(AMBIENT_MARK) || self.old.project.is_auto_imported(sources, &sources.file(file).path)
            })
        })
    }

    /// Stores the result in the old resolver, for its other forks.
    fn collect_dependents(&self) -> Arc<Dependents> {
        // Not `get_or_init`: a thread that waits for rayon may take up another fork's `advance`.
        let dependents = Arc::new(Dependents::collect(&self.old.project, self.before));
        self.old.dependents.get_or_init(|| dependents).clone()
    }

    /// Returns `roots` and all that may import them at any distance, or `None` if that includes an ambient file.
    fn collect_importers(
        &self,
        next: &TypeScriptResolver,
        dependents: &Dependents,
        roots: &FxHashSet<FileId>,
    ) -> Option<Vec<FileId>> {
        let mut seen = roots.clone();
        let mut files: Vec<FileId> = roots.iter().copied().collect();
        let mut index = 0;
        while let Some(&file) = files.get(index) {
            index += 1;
            if self.is_ambient(file) {
                return None;
            }
            let Some(entry) = self.after.get(file) else { continue };
            let keys: Vec<Name> = list_registered_keys(next, self.after, file).collect();
            let users =
                dependents.list_importers(&entry.path).into_iter().chain(self.after.files_mentioning_any(&keys));
            files.extend(users.filter(|&user| self.is_source(user) && seen.insert(user)));
        }
        Some(files)
    }
}
