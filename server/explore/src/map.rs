//! The modules below a directory: what each is for, what it offers and what it needs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use cairn_index::{Confidence, FileId, Snapshot, SymbolId, Target};
use cairn_language_api::{Conventions, Facts, Flags, Reference, SymbolKind, find_conventions, list_conventions};
pub use cairn_protocol::explore::{Dependency, Layer, Map, Module};
use cairn_workspace::RelPath;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::location::LocationBuilder;
use crate::names::files_within;
use crate::role::{self, Role};
use crate::{Error, graph, source};

const MAX_SURFACE: usize = 8;

/// The packages below `path` if there are several, and otherwise its directories and files.
pub fn map(snapshot: &Snapshot, path: &RelPath) -> Result<Map, Error> {
    let mut files = files_within(snapshot, path)?;
    files.retain(|&file| snapshot.facts(file).is_some());
    let groups: Vec<(RelPath, Vec<FileId>)> = group(snapshot, path, &files).into_iter().collect();
    let owner: FxHashMap<FileId, usize> = groups
        .iter()
        .enumerate()
        .flat_map(|(index, (_, files))| files.iter().map(move |&file| (file, index)))
        .collect();
    let is_auxiliary = |&file: &FileId| matches!(Role::of(&snapshot.file(file).path), Role::Test | Role::Example);
    let for_tests: Vec<bool> = groups.iter().map(|(_, files)| files.iter().all(is_auxiliary)).collect();
    files.retain(|file| for_tests[owner[file]] || !is_auxiliary(file));
    let outward = |file: &FileId| uses_across(snapshot, *file, &owner, for_tests[owner[file]]);
    let uses: Vec<Vec<SymbolId>> = cairn_index::install(|| files.par_iter().map(outward).collect());

    let mut weights = vec![BTreeMap::<usize, usize>::new(); groups.len()];
    let mut popularity: FxHashMap<SymbolId, usize> = FxHashMap::default();
    let mut is_used = vec![false; groups.len()];
    for (file, target) in
        files.iter().zip(uses).flat_map(|(file, uses)| uses.into_iter().map(move |target| (file, target)))
    {
        *weights[owner[file]].entry(owner[&target.file]).or_default() += 1;
        *popularity.entry(target).or_default() += 1;
        is_used[owner[&target.file]] |= !for_tests[owner[file]];
    }
    let describe = |(index, (path, files)): (usize, &(RelPath, Vec<FileId>))| {
        let locations = LocationBuilder::new(snapshot);
        let own = files.iter().filter(|file| !is_auxiliary(file));
        let symbols: Vec<_> = own.flat_map(|&file| snapshot.symbols_in(file)).collect();
        let has_entry = || symbols.iter().any(|&(id, _)| graph::find_declared_entry(&locations, id).is_some());
        // Its methods are reached through their types and traits, which no reference to this module shows.
        let only_implements = || {
            symbols.iter().any(|(_, symbol)| symbol.kind == SymbolKind::Impl)
                && !symbols.iter().any(|&(id, _)| is_surface(snapshot, id))
        };
        let role = match (is_used[index], !weights[index].is_empty()) {
            _ if for_tests[index] => Layer::Tests,
            (false, true) if !only_implements() => Layer::Entry,
            _ if has_entry() => Layer::Entry,
            (_, true) => Layer::Logic,
            (true, false) => Layer::Utility,
            (false, false) => Layer::Standalone,
        };
        let mut public: Vec<SymbolId> =
            symbols.iter().map(|&(id, _)| id).filter(|&id| is_surface(snapshot, id)).collect();
        public.sort_by_cached_key(|id| Reverse(popularity.get(id)));
        let dependency = |(&other, &weight): (&usize, _)| Dependency { module: groups[other].0.clone(), weight };
        let mut depends_on: Vec<Dependency> = weights[index].iter().map(dependency).collect();
        depends_on.sort_by_key(|dependency| Reverse(dependency.weight));
        Module {
            path: path.clone(),
            name: if path.is_empty() { "." } else { path.file_name() }.to_owned(),
            role,
            summary: summary(&locations, path, files),
            files: files.len(),
            lines: files.iter().map(|&file| snapshot.file(file).lines as usize).sum(),
            public_count: public.len(),
            public: public.iter().take(MAX_SURFACE).map(|&id| locations.locate_declaration(id)).collect(),
            depends_on,
        }
    };
    let mut modules: Vec<Module> = cairn_index::install(|| groups.par_iter().enumerate().map(describe).collect());
    modules.sort_by_key(|module| module.role);
    let paths = |cycle: Vec<usize>| cycle.into_iter().map(|index| groups[index].0.clone()).collect();
    Ok(Map { modules, cycles: cycles(&weights).into_iter().map(paths).collect() })
}

/// Returns the package manifests in `directory`, each with its conventions, file name and text.
fn list_manifests<'a>(
    snapshot: &'a Snapshot,
    directory: &RelPath,
) -> impl Iterator<Item = (&'static dyn Conventions, &'static str, &'a str)> {
    let names = list_conventions()
        .flat_map(|conventions| conventions.list_manifests().iter().map(move |&name| (conventions, name)));
    names.filter(|(conventions, name)| conventions.is_package_manifest(name)).filter_map(move |(conventions, name)| {
        let manifest = snapshot.file(snapshot.id_of(&directory.join(name).ok()?)?).manifest.as_deref()?;
        Some((conventions, name, manifest))
    })
}

fn get_submodule_directory(path: &str) -> Option<&str> {
    find_conventions(path)?.get_submodule_directory(path)
}

fn group(snapshot: &Snapshot, base: &RelPath, files: &[FileId]) -> BTreeMap<RelPath, Vec<FileId>> {
    let by = |module_of: &dyn Fn(&RelPath) -> RelPath| {
        let mut groups: BTreeMap<RelPath, Vec<FileId>> = BTreeMap::new();
        files.iter().for_each(|&file| groups.entry(module_of(&snapshot.file(file).path)).or_default().push(file));
        groups
    };
    let package = |path: &RelPath| {
        let mut directories =
            std::iter::successors(path.parent(), RelPath::parent).take_while(|ancestor| ancestor.len() > base.len());
        directories.find(|directory| list_manifests(snapshot, directory).next().is_some())
    };
    let packages = by(&|path| package(path).unwrap_or_else(|| child_of(snapshot, base, path)));
    match packages.keys().next() {
        // A directory that holds all the code tells nothing: look inside it.
        Some(only) if packages.len() == 1 && only != base && files.len() > 1 && snapshot.id_of(only).is_none() => {
            group(snapshot, only, files)
        }
        _ => packages,
    }
}

/// The entry of `base` under which `path` lies. `src` is skipped, and a file joins its submodules' directory.
fn child_of(snapshot: &Snapshot, base: &RelPath, path: &RelPath) -> RelPath {
    let below = path[base.len()..].trim_start_matches('/');
    let inside = below.strip_prefix("src/").unwrap_or(below);
    let end = path.len() - inside.len() + inside.find('/').unwrap_or(inside.len());
    let directory = get_submodule_directory(&path[..end]).filter(|stem| snapshot.files_below(stem).next().is_some());
    RelPath::new(directory.unwrap_or(&path[..end])).unwrap_or_default()
}

/// The symbols of other modules that a file surely refers to, once for each reference.
fn uses_across(snapshot: &Snapshot, file: FileId, owner: &FxHashMap<FileId, usize>, tests: bool) -> Vec<SymbolId> {
    let home = owner[&file];
    let across = |target: &Target| match *target {
        // A module can be declared by its parent, on which naming it does not make anything depend.
        Target::Symbol(target, Confidence::Certain) if *owner.get(&target.file)? != home => {
            Some(target).filter(|&id| snapshot.symbol(id).kind != SymbolKind::Module)
        }
        _ => None,
    };
    let targets = snapshot.resolution(file).targets.iter();
    let holds_tests = |facts: &&Facts| facts.symbols().iter().any(|symbol| symbol.flags.has(Flags::TEST));
    let Some(facts) = snapshot.facts(file).filter(|facts| !tests && holds_tests(facts)) else {
        return targets.filter_map(across).collect();
    };
    let is_in_test =
        |reference: &Reference| reference.container.is_some_and(|user| facts.symbol(user).flags.has(Flags::TEST));
    targets
        .zip(facts.references())
        .filter(|(_, reference)| !is_in_test(reference))
        .filter_map(|(target, _)| across(target))
        .collect()
}

fn is_surface(snapshot: &Snapshot, id: SymbolId) -> bool {
    let symbol = snapshot.symbol(id);
    symbol.parent.is_none()
        && symbol.flags.has(Flags::PUBLIC)
        && !symbol.flags.has(Flags::SECONDARY)
        && !matches!(symbol.kind, SymbolKind::Impl | SymbolKind::Module)
}

fn summary(locations: &LocationBuilder, path: &RelPath, files: &[FileId]) -> String {
    let snapshot = locations.snapshot;
    let mut descriptions = list_manifests(snapshot, path)
        .filter_map(|(conventions, name, text)| conventions.find_package_description(name, text));
    if let Some(description) = descriptions.find(|description| !description.is_empty()) {
        return source::excerpt(&description);
    }
    let speaks_for_module = |file: &&FileId| {
        let own = &snapshot.file(**file).path;
        files.len() == 1 || role::is_directory_index(own) || get_submodule_directory(own) == Some(path)
    };
    let Some(&file) = files.iter().filter(speaks_for_module).min_by_key(|&&file| snapshot.file(file).path.len()) else {
        return String::new();
    };
    let text = locations.get_text(file);
    let head = snapshot.symbols_in(file).next().map_or(text.len(), |(_, first)| first.span.start as usize);
    let summarize = |conventions| source::summarize_comments(conventions, text.get(..head).unwrap_or_default());
    locations.get_conventions(file).map(summarize).filter(|summary| !source::is_licence(summary)).unwrap_or_default()
}

/// The strongly connected components that have more than one member.
fn cycles(edges: &[BTreeMap<usize, usize>]) -> Vec<Vec<usize>> {
    let pairs = (0..).zip(edges).flat_map(|(from, onward)| onward.keys().map(move |&to| (from, to)));
    let components = kosaraju_scc(&DiGraph::<(), (), usize>::from_edges(pairs));
    let members =
        |nodes: Vec<NodeIndex<usize>>| BTreeSet::from_iter(nodes).into_iter().map(|node| node.index()).collect();
    let mut cycles: Vec<Vec<usize>> = components.into_iter().filter(|nodes| nodes.len() > 1).map(members).collect();
    cycles.sort();
    cycles
}

/// A Mermaid flowchart. Edges inside a cycle are thick.
pub fn render_mermaid(map: &Map) -> String {
    let node: FxHashMap<&RelPath, usize> = map.modules.iter().map(|module| &module.path).zip(0..).collect();
    let mut chart = "flowchart TD\n".to_owned();
    for (index, module) in map.modules.iter().enumerate() {
        let _ = writeln!(chart, "    m{index}[\"{} ({})\"]", mermaid_text(&module.path), module.role.label());
    }
    let members = map.cycles.iter().enumerate().flat_map(|(index, cycle)| cycle.iter().map(move |path| (path, index)));
    let cycle_of: FxHashMap<&RelPath, usize> = members.collect();
    for (index, module) in map.modules.iter().enumerate() {
        let cycle = cycle_of.get(&module.path);
        for Dependency { module: other, weight } in &module.depends_on {
            let arrow = if cycle.is_some() && cycle == cycle_of.get(other) { "==>" } else { "-->" };
            let _ = writeln!(chart, "    m{index} {arrow}|{weight}| m{}", node[other]);
        }
    }
    chart
}

/// Anything that Mermaid or HTML could read as markup becomes an entity.
fn mermaid_text(text: &str) -> String {
    let plain = |character: char| character.is_alphanumeric() || matches!(character, '/' | '.' | '-' | '_' | ' ');
    text.chars()
        .map(|character| if plain(character) { character.to_string() } else { format!("#{};", character as u32) })
        .collect()
}
