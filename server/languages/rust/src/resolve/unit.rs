//! The files of a library, or of a package's other targets, arranged as modules, with all that is remembered of them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use cairn_language_api::{ChangeKind, FileChange, FileId, Memo, Name, RelPath, Sources, SymbolId, SymbolIndex};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::check::CompletenessTables;
use super::context::{ItemId, ScopeId, declarations_of};
use super::expansion::{BlockExpansion, BlockKey, ExpandedFile, Expander};
use super::impls::Impls;
use super::layout::Layout;
use super::names::{Bindings, Glob, Names, Namespace};
use super::scope_traits::TraitMembers;
use super::ty::{Head, Signature};
use crate::syntax::{Builds, Declarations, ItemIndex, ItemKind, Scope, ScopeIndex, Visibility};

/// A file's members by owner and name.
pub(super) type MemberIndex = FxHashMap<(ItemIndex, Name), SmallVec<ItemIndex, 1>>;

#[derive(Default)]
pub(super) struct Unit {
    files: FxHashMap<FileId, Module>,
    /// The same files, parents first.
    pub order: Vec<FileId>,
    /// Where a module's file was looked for in vain.
    missing: FxHashSet<RelPath>,
    pub macros: FxHashMap<Name, Vec<ItemId>>,
    /// The same macros, by the scope that they are defined in.
    pub scoped_macros: FxHashMap<(ScopeId, Name), Vec<ItemId>>,
    /// The `mod` item of each inline module.
    pub inline_modules: FxHashMap<ScopeId, ItemIndex>,
    pub block_expansions: Memo<BlockKey, Option<Arc<BlockExpansion>>>,
    /// The symbols that expansions declare in the templates of each file's macros.
    pub template_symbols: FxHashMap<FileId, Vec<SymbolIndex>>,
    /// The names of the traits that have impls which cannot be seen.
    pub implemented_by_macros: FxHashSet<Name>,
    pub lookups: Memo<(ScopeId, Name, Namespace), Bindings>,
    pub imports: Memo<(FileId, u32, Namespace), Bindings>,
    pub globs: Memo<ScopeId, Arc<[Glob]>>,
    pub reach: Memo<ScopeId, Arc<[Glob]>>,
    pub own_traits: Memo<ScopeId, Arc<[(Head, Visibility)]>>,
    pub trait_members: Memo<ScopeId, Arc<TraitMembers>>,
    pub impls: OnceLock<Impls>,
    pub completeness: CompletenessTables,
}

/// One file's place among the modules.
pub(super) struct Module {
    /// The file that `crate` names.
    pub root: FileId,
    /// The first `mod` line that leads here.
    pub declaration: Option<ItemId>,
    /// The directory in which `mod name;` is looked for.
    pub directory: RelPath,
    /// Where each of this file's `mod` lines leads.
    pub children: Vec<(ItemIndex, Builds, FileId)>,
    pub expanded: Option<Box<ExpandedFile>>,
    /// The scopes, and the owners in them, that have an invocation which was not expanded.
    pub unexpanded: FxHashSet<(ScopeIndex, Option<ItemIndex>)>,
    pub members: OnceLock<MemberIndex>,
    pub names: OnceLock<Names>,
    pub signatures: OnceLock<Box<[OnceLock<Box<Signature>>]>>,
}

impl Module {
    fn new(root: FileId, declaration: Option<ItemId>, directory: RelPath) -> Self {
        Module {
            root,
            declaration,
            directory,
            children: Vec::new(),
            expanded: None,
            unexpanded: FxHashSet::default(),
            members: OnceLock::new(),
            names: OnceLock::new(),
            signatures: OnceLock::new(),
        }
    }
}

struct Walk<'a> {
    sources: &'a Sources,
    layout: &'a Layout,
    package: usize,
    /// Its files stay there, whoever else declares them.
    library: Option<&'a Unit>,
    /// The directory in which each inline module's `mod name;` lines look for files.
    directories: FxHashMap<ScopeId, RelPath>,
    unit: Unit,
}

impl Unit {
    pub fn of_one_file(file: FileId) -> Self {
        let files = [(file, Module::new(file, None, RelPath::root()))].into_iter().collect();
        Unit { files, order: vec![file], ..Unit::default() }
    }

    pub fn of_library(sources: &Sources, layout: &Layout, package: usize) -> Self {
        let mut walk =
            Walk { sources, layout, package, library: None, directories: FxHashMap::default(), unit: Unit::default() };
        let mut expander = Expander::new(sources, layout);
        if let Some(root) = layout.packages[package].library {
            walk.start_at(&mut expander, root, None);
        }
        walk.finish(expander)
    }

    /// Each file that no module declares is a root. That covers Cargo's targets, and code not yet hooked up.
    pub fn of_others(sources: &Sources, layout: &Layout, index: usize, library: &Unit) -> Self {
        let package = &layout.packages[index];
        let mut walk = Walk {
            sources,
            layout,
            package: index,
            library: Some(library),
            directories: FxHashMap::default(),
            unit: Unit::default(),
        };
        let is_target = |path: &RelPath| {
            package.manifest.target_paths.contains(path)
                || matches!(path.file_name(), "main.rs" | "lib.rs")
                || path.parent().is_some_and(|directory| directory.file_name() == "bin")
        };
        let mut files: Vec<FileId> = package.files.iter().copied().filter(|&it| library.file(it).is_none()).collect();
        files.sort_by_cached_key(|&file| {
            let path = &sources.file(file).path;
            (!is_target(path), path.matches('/').count(), path.file_name() != "mod.rs")
        });
        let main = package.directory.join("src/main.rs").ok().and_then(|path| sources.id_of(&path));
        let main = package.library.or(main.filter(|main| package.files.contains(main)));
        let beside_main = |path: &RelPath, main: FileId| {
            sources
                .file(main)
                .path
                .parent()
                .is_some_and(|directory| directory != package.directory && path.is_within(&directory))
        };
        let mut expander = Expander::new(sources, layout);
        for file in files {
            let path = &sources.file(file).path;
            walk.start_at(&mut expander, file, main.filter(|&main| !is_target(path) && beside_main(path, main)));
        }
        walk.finish(expander)
    }

    #[inline]
    pub fn file(&self, file: FileId) -> Option<&Module> {
        self.files.get(&file)
    }

    pub fn depends_on(&self, change: &FileChange) -> bool {
        change.kind != ChangeKind::Added && self.files.contains_key(&change.file) || self.missing.contains(&change.path)
    }
}

impl Walk<'_> {
    /// `belongs_to` is the crate that a file which nothing declares is probably meant for.
    fn start_at(&mut self, expander: &mut Expander, file: FileId, belongs_to: Option<FileId>) {
        let path = &self.sources.file(file).path;
        let directory =
            if belongs_to.is_some() { directory_for_children(path) } else { path.parent().unwrap_or_default() };
        let mut next = self.unit.order.len();
        self.add(file, Module::new(belongs_to.unwrap_or(file), None, directory));
        // An expansion can declare modules and macros, and those can hold or expand further invocations.
        loop {
            while let Some(&file) = self.unit.order.get(next) {
                let declarations = declarations_of(self.sources, file);
                self.read_items(file, None, 0..declarations.items.len() as ItemIndex);
                expander.add_file(file);
                next += 1;
            }
            let generated = expander.expand_pending(&self.unit);
            if generated.is_empty() {
                return expander.discard_pending();
            }
            generated.into_iter().for_each(|(file, items)| self.read_items(file, expander.files.get(&file), items));
        }
    }

    fn finish(self, expander: Expander) -> Unit {
        let mut unit = self.unit;
        for (file, scope, owner) in expander.unexpanded {
            unit.files.entry(file).and_modify(|module| _ = module.unexpanded.insert((scope, owner)));
        }
        for (file, expanded) in expander.files {
            for symbol in expanded.template_symbols.values() {
                unit.template_symbols.entry(symbol.file).or_default().push(symbol.index);
            }
            unit.files.entry(file).and_modify(|module| module.expanded = Some(Box::new(expanded)));
        }
        unit
    }

    fn add(&mut self, file: FileId, module: Module) {
        if self.unit.file(file).is_none() && self.library.is_none_or(|library| library.file(file).is_none()) {
            self.unit.files.insert(file, module);
            self.unit.order.push(file);
        }
    }

    fn read_items(&mut self, file: FileId, expanded: Option<&ExpandedFile>, items: Range<ItemIndex>) {
        let sources = self.sources;
        let declarations = expanded.map_or_else(|| declarations_of(sources, file), |expanded| &expanded.declarations);
        let root = self.unit.files[&file].root;
        let mut children = Vec::new();
        for (index, item) in items.map(|index| (index, &declarations.items[index as usize])) {
            let id = ItemId { file, index };
            let locate_module = || {
                let name = match expanded {
                    Some(expanded) => expanded.module_names.get(&index)?,
                    None => sources.name_of(SymbolId { file, index: item.symbol? }),
                };
                let scope = module_scope(declarations, item.scope);
                let directory = match scope {
                    0 => &self.unit.files[&file].directory,
                    _ => self.directories.get(&ScopeId { file, index: scope })?,
                };
                Some((name, scope, directory.clone()))
            };
            match &item.kind {
                ItemKind::Macro { implements, .. } => {
                    self.unit.macros.entry(item.name).or_default().push(id);
                    self.unit
                        .scoped_macros
                        .entry((ScopeId { file, index: item.scope }, item.name))
                        .or_default()
                        .push(id);
                    self.unit.implemented_by_macros.extend(implements);
                }
                ItemKind::InlineModule(inner) => {
                    let directory = locate_module().and_then(|(name, _, directory)| directory.join(name).ok());
                    let inner = ScopeId { file, index: *inner };
                    self.directories.extend(directory.map(|directory| (inner, directory)));
                    self.unit.inline_modules.insert(inner, index);
                }
                ItemKind::FileModule(paths) => {
                    let Some((name, scope, directory)) = locate_module() else { continue };
                    let beside =
                        self.sources.file(file).path.parent().filter(|_| scope == 0).unwrap_or(directory.clone());
                    let mut unclaimed = Builds::ALL;
                    for (builds, path) in paths {
                        unclaimed = unclaimed & !*builds;
                        if let Some((child, path)) = self.find(&beside, path) {
                            children.push((index, *builds, child));
                            self.add(child, Module::new(root, Some(id), path.parent().unwrap_or_default()));
                        }
                    }
                    let mut usual = [".rs", "/mod.rs"].into_iter().filter(|_| unclaimed != Builds::NONE);
                    if let Some((child, path)) =
                        usual.find_map(|ending| self.find(&directory, &[name, ending].concat()))
                    {
                        children.push((index, unclaimed, child));
                        self.add(child, Module::new(root, Some(id), directory_for_children(&path)));
                    }
                }
                _ => {}
            }
        }
        self.unit.files.entry(file).and_modify(|module| module.children.extend(children));
    }

    fn find(&mut self, directory: &RelPath, relative: &str) -> Option<(FileId, RelPath)> {
        let path = directory.join(relative).ok()?;
        let is_ours = |&file: &FileId| path.extension() == Some("rs") && self.layout.package_of(file) == self.package;
        let file = self.sources.id_of(&path).filter(is_ours);
        if file.is_none() {
            self.unit.missing.insert(path.clone());
        }
        Some((file?, path))
    }
}

/// Where the children of a module lie whose file was found by its name.
pub fn directory_for_children(path: &RelPath) -> RelPath {
    let directory = path.strip_suffix("/mod.rs").or(path.strip_suffix(".rs"));
    directory.and_then(|directory| RelPath::new(directory).ok()).unwrap_or_default()
}

/// The module that a scope is, or is a block in.
pub(super) fn module_scope(declarations: &Declarations, mut scope: ScopeIndex) -> ScopeIndex {
    while let Some(&Scope::Block { parent }) = declarations.scopes.get(scope as usize) {
        scope = parent;
    }
    scope
}
