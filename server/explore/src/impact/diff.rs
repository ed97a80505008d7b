//! The symbols that differ from the last commit, and the sites whose meaning does.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use cairn_index::{FileId, Site, Snapshot, SymbolId};
use cairn_language_api::{FileSyntax, Flags, ImportKind, LanguageId, Name, ReferenceKind, SymbolKind};
use cairn_workspace::RelPath;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Occurrence, create_occurrence};
use crate::location::LocationBuilder;
use crate::{Error, SymbolLocation, git, source};

#[derive(Default)]
pub(super) struct Changes {
    /// Added or edited.
    pub changed: Vec<SymbolId>,
    pub removed: Vec<SymbolLocation>,
    /// The sites that still name a removed symbol, now resolve to another symbol, or load a changed data file.
    pub occurrences: Vec<Occurrence>,
}

/// One version of a source file.
#[derive(Default)]
struct Version {
    /// For each qualified name and kind, the symbol and the token hashes of its declarations.
    symbols: BTreeMap<(String, SymbolKind), (SymbolId, Vec<u64>)>,
    syntax: FileSyntax,
}

pub(super) fn find_changes(locations: &LocationBuilder) -> Result<Changes, Error> {
    let current = locations.snapshot;
    let workspace = current.workspace().ok_or_else(|| Error::Git("these files are not on disk".to_owned()))?;
    let mut paths = list_changed_paths(workspace.root()).map_err(Error::Git)?;
    paths.extend(workspace.dirty_paths());
    paths.sort();
    paths.dedup();
    let (paths, data_paths): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| LanguageId::of_path(path).is_some());
    let read_committed =
        |path: &RelPath| git::output(workspace.root(), &["cat-file", "blob", &format!("HEAD:./{path}")]);
    let texts: Vec<_> = paths.par_iter().map(|path| (path.clone(), read_committed(path).ok().map(Arc::from))).collect();
    let base = current.fork(texts);
    let parse_versions = |path| (path, Version::parse(&base, path), Version::parse(current, path));
    let versions: Vec<_> = cairn_index::install(|| paths.par_iter().map(parse_versions).collect());
    let mut changed = Vec::new();
    let mut removed = Vec::new();
    let mut importers = Vec::new();
    for (path, mut old, new) in versions {
        importers.extend(list_affected_importers(current, path, &old.syntax, &new.syntax));
        for (key, (id, hashes)) in new.symbols {
            changed.extend(old.symbols.remove(&key).is_none_or(|(_, old_hashes)| old_hashes != hashes).then_some(id));
        }
        removed.extend(old.symbols.into_values().map(|(id, _)| id));
    }
    changed.sort_by_key(|id| (&current.file(id.file).path, id.index));
    importers.sort_by_key(|&file| &current.file(file).path);
    importers.dedup();
    let mut sites = find_dangling_sites(&base, current, &removed);
    sites.extend(find_redirected_sites(&base, current, &importers));
    let mut occurrences: Vec<Occurrence> = sites.iter().map(|site| create_site_occurrence(locations, site)).collect();
    occurrences.extend(data_paths.iter().flat_map(|path| find_data_users(locations, path)));
    let base_locations = LocationBuilder::new(&base);
    let removed = removed.iter().map(|&id| base_locations.locate_declaration(id)).collect();
    Ok(Changes { changed, removed, occurrences })
}

fn list_changed_paths(root: &Path) -> Result<Vec<RelPath>, String> {
    let prefix = git::output(root, &["rev-parse", "--show-prefix"])?;
    let status = git::status(root)?;
    let parse_path = |entry: &str| RelPath::new(entry.get(3..)?.strip_prefix(prefix.trim_end_matches('\n'))?).ok();
    Ok(status.split('\0').filter_map(parse_path).collect())
}

impl Version {
    fn parse(snapshot: &Snapshot, path: &RelPath) -> Self {
        let Some(file) = snapshot.id_of(path) else { return Self::default() };
        let syntax = source::parse_syntax(snapshot, file, &snapshot.unmasked_text(file));
        let mut symbols: BTreeMap<_, (SymbolId, Vec<u64>)> = BTreeMap::new();
        for (id, symbol) in snapshot.symbols_in(file) {
            let hash = match symbol.kind {
                _ if symbol.flags.has(Flags::LOCAL) => continue,
                SymbolKind::Impl | SymbolKind::Module => continue,
                // A class or a trait is its header; an enum or a struct is also its variants or fields.
                SymbolKind::Class | SymbolKind::Trait | SymbolKind::Interface => syntax.hash_header(symbol),
                _ => syntax.hash_declaration(symbol),
            };
            symbols.entry((snapshot.qualified_name_of(id), symbol.kind)).or_insert((id, Vec::new())).1.push(hash);
        }
        Self { symbols, syntax }
    }
}

/// Returns the files in which a name may resolve differently, because the file at `path` lost an import or an export.
fn list_affected_importers(current: &Snapshot, path: &RelPath, old: &FileSyntax, new: &FileSyntax) -> Vec<FileId> {
    let bindings = new.imports.iter().flat_map(|import| &import.bindings);
    let kept: FxHashSet<&str> = bindings.map(|binding| &*binding.canonical_text).collect();
    let mut files = Vec::new();
    for import in &old.imports {
        for binding in import.bindings.iter().filter(|binding| !kept.contains(&*binding.canonical_text)) {
            files.extend(current.id_of(path));
            match (import.kind, binding.name.as_str()) {
                // Nothing in the file says which names a glob exported.
                (ImportKind::Export, "*") => return current.source_files(),
                (ImportKind::Export, _) => {
                    files.extend(
                        current.files_mentioning_any(&[Name::new(&binding.name), Name::new(&binding.local_name)]),
                    );
                }
                _ => {}
            }
        }
    }
    files
}

/// Returns, in the files that used a removed symbol, the sites that still have its name and no longer resolve.
fn find_dangling_sites(base: &Snapshot, current: &Snapshot, removed: &[SymbolId]) -> Vec<Site> {
    let uses = base.uses_of(removed).sites;
    let find_current_file = |site: &Site| current.id_of(&base.file(site.file).path);
    let names: FxHashSet<_> =
        uses.iter().filter_map(|site| Some((find_current_file(site)?, site.reference.name))).collect();
    let mut files: Vec<FileId> = uses.iter().filter_map(find_current_file).collect();
    files.dedup();
    let sites = files.into_iter().flat_map(|file| current.sites_in(file));
    sites.filter(|site| site.target.symbol().is_none() && names.contains(&(site.file, site.reference.name))).collect()
}

/// Returns the sites in `files` whose name had another target, in the same function, in `base`.
fn find_redirected_sites(base: &Snapshot, current: &Snapshot, files: &[FileId]) -> Vec<Site> {
    // Symbol ids differ between the snapshots, so users and targets are compared by path and name.
    let describe_site = |snapshot: &Snapshot, site: &Site| {
        let user = site.container().map(|user| snapshot.symbol(user).name);
        let target = site.target.symbol().map(|id| (Name::new(&snapshot.file(id.file).path), snapshot.symbol(id).name));
        ((user, site.reference.name), target)
    };
    let compare_file = |&file: &FileId| {
        let old_sites = base.id_of(&current.file(file).path).map(|old| base.sites_in(old)).unwrap_or_default();
        let old_targets: FxHashSet<_> = old_sites.iter().map(|site| describe_site(base, site)).collect();
        let old_names: FxHashSet<_> = old_targets.iter().map(|&(name, _)| name).collect();
        let mut sites = current.sites_in(file);
        sites.retain(|site| {
            let (name, target) = describe_site(current, site);
            !matches!(site.reference.kind, ReferenceKind::Import | ReferenceKind::Alias)
                && old_names.contains(&name)
                && !old_targets.contains(&(name, target))
        });
        sites
    };
    cairn_index::install(|| files.par_iter().flat_map_iter(compare_file).collect())
}

/// Returns the code that loads the file at `path`: each string with its path, and the uses of what an import binds.
fn find_data_users(locations: &LocationBuilder, path: &RelPath) -> Vec<Occurrence> {
    let snapshot = locations.snapshot;
    let mut occurrences = Vec::new();
    for file in snapshot.files_mentioning(Name::quoted(path.file_name())) {
        let text = locations.get_text(file);
        let syntax = locations.get_syntax(file);
        let importer = &snapshot.file(file).path;
        for string in syntax.strings.iter().filter(|string| may_name_path(importer, string.content.of(&text), path)) {
            let offset = string.span.start;
            let (line, _) = source::number_lines(text.as_bytes(), [offset as usize])[0];
            occurrences.push(create_occurrence(locations, file, line, offset, None));
            let Some(import) = syntax.imports.iter().find(|import| import.span.contains(offset)) else { continue };
            let names: Vec<Name> = import.bindings.iter().map(|binding| Name::new(&binding.local_name)).collect();
            let is_use =
                |site: &&Site| names.contains(&site.reference.name) && !import.span.contains(site.reference.span.start);
            occurrences.extend(
                snapshot.sites_in(file).iter().filter(is_use).map(|site| create_site_occurrence(locations, site)),
            );
        }
    }
    occurrences
}

/// Returns `true` if `specifier`, written in `importer`, is `path` relative to that file, to the root or to an alias.
fn may_name_path(importer: &RelPath, specifier: &str, path: &RelPath) -> bool {
    let mut segments: Vec<&str> = importer.split('/').collect();
    segments.pop();
    for segment in specifier.split('/').filter(|&segment| segment != ".") {
        if segment == ".." { _ = segments.pop() } else { segments.push(segment) }
    }
    let below_alias = specifier
        .split_once('/')
        .filter(|(alias, _)| !alias.starts_with(|first: char| first == '.' || first.is_alphanumeric()));
    segments.join("/") == path.as_str()
        || specifier == path.as_str()
        || below_alias.is_some_and(|(_, rest)| format!("/{path}").ends_with(&format!("/{rest}")))
}

fn create_site_occurrence(locations: &LocationBuilder, site: &Site) -> Occurrence {
    create_occurrence(locations, site.file, site.reference.line, site.reference.span.start, Some(site.reference.kind))
}
