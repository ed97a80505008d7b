//! Finds the macro that an invocation among items names, while the module tree is still being built.
//!
//! Imports cannot be followed yet, since they may lead into modules that an expansion has yet to declare. So a macro is
//! found by its textual scope or, failing that, by its name in the crate that its path or import starts at.

use cairn_language_api::{FileId, Name};
use rustc_hash::FxHashMap;

use super::Expander;
use crate::resolve::context::{ItemId, ScopeId, declarations_of};
use crate::resolve::names::declared_name;
use crate::resolve::standard::name;
use crate::resolve::unit::Unit;
use crate::syntax::{Binds, Builds, Declarations, Import, Item, ItemKind, Root, Scope};

/// How many definitions under different `cfg`s are expanded for one invocation.
const MAX_DEFINITIONS: usize = 4;

/// The `#[macro_export]` macros of a library by its root and their name.
pub(super) type ExportedMacros = FxHashMap<(FileId, Name), Vec<ItemId>>;

/// Where a file's written imports start, whatever their scope.
#[derive(Default)]
pub(super) struct ImportIndex {
    /// The first and the last name of the path that binds each name.
    named: FxHashMap<Name, (Name, Name)>,
    globs: Vec<Name>,
    extern_crates: Vec<Name>,
}

impl ImportIndex {
    fn new(imports: &[Import]) -> Self {
        let mut index = ImportIndex::default();
        for import in imports {
            let Some((first, last)) = import.path.segments.first().zip(import.path.segments.last()) else { continue };
            let first_name = declared_name(first.word);
            match import.binds {
                Binds::Name(word) => {
                    _ = index.named.entry(declared_name(word)).or_insert((first_name, declared_name(last.word)))
                }
                Binds::Glob if !index.globs.contains(&first_name) => index.globs.push(first_name),
                Binds::Type(_) if import.path.root == Root::Global => index.extern_crates.push(first_name),
                _ => {}
            }
        }
        index
    }
}

impl Expander<'_> {
    pub(super) fn find_definitions(&mut self, unit: &Unit, file: FileId, invocation_index: usize) -> Vec<ItemId> {
        let invocation = &self.get_declarations(file).invocations[invocation_index];
        let scope = ScopeId { file, index: invocation.scope };
        let Some((&macro_name, qualifiers)) = invocation.path.split_last() else { return Vec::new() };
        let definitions = match qualifiers.first() {
            Some(&first_name) => self.find_by_path(unit, file, first_name, macro_name),
            None => self.find_by_name(unit, scope, macro_name),
        };
        self.select_by_builds(definitions)
    }

    fn find_by_name(&mut self, unit: &Unit, scope: ScopeId, macro_name: Name) -> Vec<ItemId> {
        if let Some(definitions) = unit.scoped_macros.get(&(scope, macro_name)) {
            return definitions.clone();
        }
        let mut textual: Vec<ItemId> = unit.macros.get(&macro_name).into_iter().flatten().copied().collect();
        let enclosing_scopes: Vec<ScopeId> = match textual.is_empty() {
            true => Vec::new(),
            false => std::iter::successors(Some(scope), |&inner| self.get_outer_scope(unit, inner)).collect(),
        };
        let get_distance = |definition: ItemId| {
            let get_exporting_scope = |&inner: &ScopeId| {
                let module =
                    self.find_module_item(unit, inner).filter(|&module| self.get_item(module).shares_macros)?;
                Some(self.get_scope(module))
            };
            let mut scopes = std::iter::successors(Some(self.get_scope(definition)), get_exporting_scope);
            scopes.find_map(|scope| enclosing_scopes.iter().position(|&enclosing| enclosing == scope))
        };
        if let Some(nearest) = textual.iter().filter_map(|&definition| get_distance(definition)).min() {
            textual.retain(|&definition| get_distance(definition) == Some(nearest));
            return textual;
        }

        let imports = self.index_imports(scope.file);
        if let Some(&(first_name, last_name)) = imports.named.get(&macro_name) {
            return self.find_by_path(unit, scope.file, first_name, last_name);
        }
        let mut first_names = imports.globs.clone();
        let Some(root) = unit.file(scope.file).map(|module| module.root) else { return Vec::new() };
        first_names.extend(&self.index_imports(root).extern_crates);
        let in_root = (root == scope.file).then_some(name::CRATE);
        let mut results = first_names
            .into_iter()
            .chain(in_root)
            .map(|first_name| self.find_by_path(unit, scope.file, first_name, macro_name));
        results.find(|definitions| !definitions.is_empty()).unwrap_or_default()
    }

    fn index_imports(&mut self, file: FileId) -> &ImportIndex {
        self.imports.entry(file).or_insert_with(|| ImportIndex::new(&declarations_of(self.sources, file).imports))
    }

    /// The macros called `macro_name` that a path from `first_name` in `file` can lead to.
    fn find_by_path(&mut self, unit: &Unit, file: FileId, first_name: Name, macro_name: Name) -> Vec<ItemId> {
        let layout = self.layout;
        let get_package = |file: FileId| &layout.packages[layout.package_of(file)];
        let (definitions, package) = match layout.find_crate(file, first_name) {
            _ if matches!(first_name, name::STD | name::CORE | name::ALLOC) => return Vec::new(),
            Some(None) => return Vec::new(),
            Some(Some(root)) if unit.file(root).is_none() => (self.find_exported(root, macro_name), get_package(root)),
            _ => {
                let mut definitions: Vec<ItemId> =
                    unit.macros.get(&macro_name).into_iter().flatten().copied().collect();
                // Of several private macros of one name, only an import that cannot be followed yet tells which is meant.
                if definitions.iter().any(|definition| definition.file != definitions[0].file) {
                    definitions.retain(|&definition| is_exported(self.get_item(definition)));
                }
                (definitions, get_package(file))
            }
        };
        if !definitions.is_empty() {
            return definitions;
        }
        // The crate may re-export the macro of a dependency.
        let roots = package.externs.values().flatten().filter(|&&root| unit.file(root).is_none());
        let mut exporters: Vec<Vec<ItemId>> = roots.map(|&root| self.find_exported(root, macro_name)).collect();
        exporters.retain(|definitions| !definitions.is_empty());
        exporters.dedup();
        exporters.pop().filter(|_| exporters.is_empty()).unwrap_or_default()
    }

    /// Reads the library's files directly. To ask for its unit could deadlock, since dev-dependencies form cycles.
    fn find_exported(&mut self, root: FileId, macro_name: Name) -> Vec<ItemId> {
        let Expander { sources, layout, .. } = *self;
        let search = || {
            let directory = sources.file(root).path.parent().unwrap_or_default();
            let is_in_library = |&file: &FileId| {
                layout.package_of(file) == layout.package_of(root) && sources.file(file).path.is_within(&directory)
            };
            let list_macros = |file: FileId| {
                let items = (0..).zip(&declarations_of(sources, file).items);
                items
                    .filter(|(_, item)| item.name == macro_name && is_exported(item))
                    .map(move |(index, _)| ItemId { file, index })
            };
            sources.files_mentioning(macro_name).filter(is_in_library).flat_map(list_macros).collect()
        };
        self.exported.entry((root, macro_name)).or_insert_with(search).clone()
    }

    /// Keeps definitions that exclude each other by `cfg`. Returns none if one shadows another, since their order
    /// relative to the invocation is not stored.
    fn select_by_builds(&self, mut definitions: Vec<ItemId>) -> Vec<ItemId> {
        definitions.truncate(MAX_DEFINITIONS);
        let mut covered = Builds::NONE;
        for &definition in &definitions {
            let condition = &self.get_item(definition).condition;
            if condition.builds & covered != Builds::NONE && condition.wrappers.is_empty() {
                return Vec::new();
            }
            covered = covered | condition.builds;
        }
        definitions
    }

    fn get_item(&self, id: ItemId) -> &Item {
        &self.get_declarations(id.file).items[id.index as usize]
    }

    fn get_scope(&self, id: ItemId) -> ScopeId {
        ScopeId { file: id.file, index: self.get_item(id).scope }
    }

    /// The `mod` item of a scope that is a module.
    fn find_module_item(&self, unit: &Unit, scope: ScopeId) -> Option<ItemId> {
        match scope.index {
            0 => unit.file(scope.file)?.declaration,
            _ => unit.inline_modules.get(&scope).map(|&index| ItemId { file: scope.file, index }),
        }
    }

    fn get_outer_scope(&self, unit: &Unit, scope: ScopeId) -> Option<ScopeId> {
        match self.get_declarations(scope.file).scopes.get(scope.index as usize)? {
            Scope::Block { parent } => Some(ScopeId { index: *parent, ..scope }),
            Scope::Module => self.find_module_item(unit, scope).map(|module| self.get_scope(module)),
        }
    }
}

fn is_exported(item: &Item) -> bool {
    matches!(item.kind, ItemKind::Macro { exported: true, .. })
}

/// Returns `true` if other crates may expand a macro of this file, whether or not a module declares the file.
pub(in crate::resolve) fn exports_macros(declarations: &Declarations) -> bool {
    declarations.items.iter().any(is_exported)
}
