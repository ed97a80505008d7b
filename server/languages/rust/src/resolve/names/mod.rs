//! What a name means in a scope: items, imports, globs, other crates, preludes and macros.

mod globs;

use cairn_language_api::{FileId, Name};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::context::{Context, ItemId, ScopeId};
use super::standard::{STANDARD, STD_FILE, name};
use crate::syntax::{Binds, Builds, Import, Item, ItemIndex, ItemKind, Root, ScopeIndex, Shape, Visibility, Word};

/// How many declarations of one name are told apart. Each use refers to all of them, which would not stay linear.
const MAX_TWINS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Namespace {
    Type,
    Value,
    Macro,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Def {
    Item(ItemId),
    /// A module reached without naming its declaration: a crate, `self` or `super`.
    Module(ScopeId),
    /// Something in a dependency, by its last name.
    External(Name),
}

#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub def: Def,
    pub builds: Builds,
}

/// More than one where `cfg` lets declarations share a name.
pub(super) type Bindings = SmallVec<Binding, 1>;

/// A module or enum whose names a glob brings in.
#[derive(Clone, Copy)]
pub(super) struct Glob {
    pub source: Def,
    pub builds: Builds,
    pub visibility: Visibility,
}

#[derive(Clone, Copy)]
enum Entry {
    Item(ItemIndex),
    Import(u32),
}

/// What one file's scopes declare and import by name.
pub(super) struct Names {
    entries: FxHashMap<(ScopeIndex, Name), SmallVec<Entry, 2>>,
    pub inline_modules: FxHashMap<ScopeIndex, ItemIndex>,
    /// Those that include the file.
    pub builds: Builds,
}

/// The name of a word in a declaration.
pub(super) fn declared_name(word: Word) -> Name {
    match word {
        Word::Declared(name, _) | Word::Bare(name) => name,
        Word::Used(_) => Name::default(),
    }
}

fn always(def: Def) -> Bindings {
    SmallVec::from([Binding { def, builds: Builds::ALL }])
}

/// Adds `found`, as far as it exists in `builds`.
fn merge(into: &mut Bindings, found: Bindings, builds: Builds) {
    for binding in found {
        match into.iter_mut().find(|known| known.def == binding.def) {
            Some(known) => known.builds = known.builds | binding.builds & builds,
            None => into.push(Binding { builds: binding.builds & builds, ..binding }),
        }
    }
}

fn uncovered(bindings: &Bindings) -> Builds {
    bindings.iter().fold(Builds::ALL, |rest, binding| rest & !binding.builds)
}

pub(super) fn best(bindings: &[Binding], context: Builds) -> Option<Def> {
    bindings.iter().min_by_key(|binding| binding.builds.rank(context)).map(|binding| binding.def)
}

pub(super) fn is_in(kind: &ItemKind, namespace: Namespace) -> bool {
    match kind {
        ItemKind::Impl { .. } | ItemKind::Field { .. } => false,
        ItemKind::Macro { .. } => namespace == Namespace::Macro,
        ItemKind::Function { .. } | ItemKind::Constant(_) => namespace == Namespace::Value,
        ItemKind::Struct { shape: Shape::Tuple | Shape::Unit, .. } | ItemKind::Variant(_) => {
            namespace != Namespace::Macro
        }
        _ => namespace == Namespace::Type,
    }
}

impl<'a> Context<'a> {
    pub fn names(self, file: FileId) -> &'a Names {
        self.home(file).1.names.get_or_init(|| {
            let declarations = self.declarations(file);
            let (entries, inline_modules) = Default::default();
            let mut names = Names { entries, inline_modules, builds: self.file_builds(file) };
            // An impl has its type's name, and must not count toward `MAX_TWINS`.
            let binds_name = |item: &Item| item.owner.is_none() && !matches!(item.kind, ItemKind::Impl { .. });
            for (index, item) in (0..).zip(&declarations.items).filter(|(_, item)| binds_name(item)) {
                names.entries.entry((item.scope, item.name)).or_default().push(Entry::Item(index));
                if let ItemKind::InlineModule(scope) = item.kind {
                    names.inline_modules.insert(scope, index);
                }
            }
            for (index, import) in (0..).zip(&declarations.imports) {
                if let Binds::Name(word) | Binds::Type(word) = import.binds {
                    names.entries.entry((import.scope, declared_name(word))).or_default().push(Entry::Import(index));
                }
            }
            names
        })
    }

    /// What a scope itself declares or imports by this name; with `viewer`, only what is visible from there.
    fn explicit(self, scope: ScopeId, name: Name, namespace: Namespace, viewer: Option<ScopeId>) -> Bindings {
        let mut found = Bindings::new();
        let is_visible = |visibility| viewer.is_none_or(|viewer| self.is_visible(visibility, scope, viewer));
        for &entry in self.names(scope.file).entries.get(&(scope.index, name)).into_iter().flatten().take(MAX_TWINS) {
            let declarations = self.declarations(scope.file);
            match entry {
                Entry::Item(index) => {
                    let item = &declarations.items[index as usize];
                    if is_in(&item.kind, namespace) && is_visible(item.visibility) {
                        let def = Def::Item(ItemId { file: scope.file, index });
                        found.push(Binding { def, builds: self.builds(scope.file, &item.condition) });
                    }
                }
                Entry::Import(index) => {
                    let import = &declarations.imports[index as usize];
                    let binds = namespace == Namespace::Type || matches!(import.binds, Binds::Name(_));
                    let builds = self.builds(scope.file, &import.condition);
                    let adds = found.is_empty() || builds & uncovered(&found) != Builds::NONE;
                    if binds && adds && is_visible(import.visibility) {
                        merge(&mut found, self.imported(scope.file, index, namespace), builds);
                    }
                }
            }
        }
        found
    }

    /// What the import at `index` leads to.
    pub fn imported(self, file: FileId, index: u32, namespace: Namespace) -> Bindings {
        let follow =
            || self.follow_import(file, &self.declarations(file).imports[index as usize], namespace, |_, _| {});
        self.unit(file).imports.get((file, index, namespace), follow).unwrap_or_default()
    }

    /// Follows an import's path, and shows `visit` what each segment before the last stands for.
    pub fn follow_import(
        self,
        file: FileId,
        import: &Import,
        namespace: Namespace,
        mut visit: impl FnMut(Word, &Bindings),
    ) -> Bindings {
        let scope = ScopeId { file, index: import.scope };
        let mut found = Bindings::new();
        for (position, segment) in import.path.segments.iter().enumerate() {
            let is_last = position + 1 == import.path.segments.len();
            let (name, namespace) = (declared_name(segment.word), if is_last { namespace } else { Namespace::Type });
            found = match (position, &import.path.root) {
                (0, Root::Global) if name == name::SELF => always(Def::Module(self.crate_root(file))),
                (0, Root::Global) => self.global(file, name, namespace),
                (0, _) => self.import_start(scope, name, namespace),
                _ => self.step(&found, name, namespace),
            };
            if !is_last {
                visit(segment.word, &found);
            }
        }
        found
    }

    /// A crate's name cannot also come from a glob, so globs, which are imports themselves, need not be followed for it.
    pub fn import_start(self, scope: ScopeId, name: Name, namespace: Namespace) -> Bindings {
        let is_shadowed = |scope: ScopeId| !self.explicit(scope, name, namespace, None).is_empty();
        let found = match self.extern_crate(scope.file, name).filter(|_| namespace == Namespace::Type) {
            Some(def) if !std::iter::successors(Some(scope), |&it| self.block_parent(it)).any(is_shadowed) => {
                always(def)
            }
            _ => self.lexical(scope, name, namespace),
        };
        // In the 2015 edition, imports start at the crate's root.
        if found.is_empty() { self.explicit(self.crate_root(scope.file), name, namespace, None) } else { found }
    }

    /// `::name`
    pub fn global(self, file: FileId, name: Name, namespace: Namespace) -> Bindings {
        let in_root = || Some(self.explicit(self.crate_root(file), name, namespace, None)).filter(|it| !it.is_empty());
        self.extern_crate(file, name).map(always).or_else(in_root).unwrap_or_else(|| always(Def::External(name)))
    }

    /// The standard library or the library of the workspace that `name` stands for in any crate that depends on it.
    /// Empty if the defining crate has a module of that name, which is then as likely to be meant.
    pub fn find_crate_by_name(self, file: FileId, name: Name) -> Bindings {
        let root = match name {
            name::STD | name::CORE | name::ALLOC => Some(STD_FILE),
            _ => self.crates.layout.libraries.get(&name).copied().flatten(),
        };
        let is_shadowed = || !self.explicit(self.crate_root(file), name, Namespace::Type, None).is_empty();
        root.filter(|_| !is_shadowed()).map(|root| always(Def::Module(ScopeId::of_file(root)))).unwrap_or_default()
    }

    fn extern_crate(self, file: FileId, name: Name) -> Option<Def> {
        match name {
            name::STD | name::CORE | name::ALLOC => Some(Def::Module(ScopeId::of_file(STD_FILE))),
            _ if file == STD_FILE => None,
            _ => Some(match self.crates.layout.find_crate(file, name)? {
                Some(root) => Def::Module(ScopeId::of_file(root)),
                None => best(&self.explicit(STANDARD.crates, name, Namespace::Type, None), Builds::ALL)
                    .unwrap_or(Def::External(name)),
            }),
        }
    }

    /// Returns the visibility of each item and import by which `scope` itself binds `name`.
    pub fn list_visibilities(
        self,
        scope: ScopeId,
        name: Name,
        namespace: Namespace,
    ) -> impl Iterator<Item = Visibility> {
        let declarations = self.declarations(scope.file);
        let entries = self.names(scope.file).entries.get(&(scope.index, name)).into_iter().flatten();
        entries.filter_map(move |&entry| match entry {
            Entry::Item(index) => {
                let item = &declarations.items[index as usize];
                is_in(&item.kind, namespace).then_some(item.visibility)
            }
            Entry::Import(index) => {
                let is_bound = !self.imported(scope.file, index, namespace).is_empty();
                is_bound.then_some(declarations.imports[index as usize].visibility)
            }
        })
    }

    /// What a name means at the start of a path. An undeclared macro is taken for a dependency's, and so is any
    /// undeclared name beside a glob from outside the workspace.
    pub fn lexical(self, scope: ScopeId, name: Name, namespace: Namespace) -> Bindings {
        let bindings = self.lexical_declared(scope, name, namespace);
        let may_hide = |glob: &Glob| {
            !matches!(glob.source, Def::Item(_))
                && self.scopes_of(glob.source).next().is_none_or(|(module, _)| module.file == STD_FILE)
        };
        let mut scopes = std::iter::successors(Some(scope), |&inner| self.block_parent(inner));
        let is_external = bindings.is_empty()
            && name != name::SUPER
            && (namespace == Namespace::Macro || scopes.any(|scope| self.reach(scope).iter().any(may_hide)));
        if is_external { always(Def::External(name)) } else { bindings }
    }

    /// As [`Context::lexical`], but empty for a name whose declaration or import is not indexed.
    pub fn lexical_declared(self, scope: ScopeId, name: Name, namespace: Namespace) -> Bindings {
        let module = |scope: Option<ScopeId>| scope.map(Def::Module).map(always).unwrap_or_default();
        match name {
            name::CRATE => return module(Some(self.crate_root(scope.file))),
            name::SELF => return module(Some(self.module_of(scope))),
            name::SUPER => return module(self.parent_module(scope)),
            _ => {}
        }
        let scopes = || std::iter::successors(Some(scope), |&inner| self.block_parent(inner));
        if let Some(found) = scopes().map(|scope| self.lookup(scope, name, namespace)).find(|found| !found.is_empty()) {
            return found;
        }
        if namespace == Namespace::Macro {
            return self.textual_macro(scope, name);
        }
        if let Some(def) = self.extern_crate(scope.file, name).filter(|_| namespace == Namespace::Type) {
            return always(def);
        }
        let prelude = if scope.file == STD_FILE { ScopeId::of_file(STD_FILE) } else { STANDARD.prelude };
        let mut found = self.lookup(prelude, name, namespace);
        if found.is_empty() && scope.file == STD_FILE {
            return always(Def::External(name));
        }
        if found.is_empty() && namespace == Namespace::Type {
            found = self.crates_declared(scope.file, Some(name));
        }
        found
    }

    /// What the root's `extern crate` lines lead to: all, or those that bind `name`.
    fn crates_declared(self, file: FileId, name: Option<Name>) -> Bindings {
        let root = self.crate_root(file).file;
        let is_wanted = |import: &Import| match (import.scope, &import.path.root, import.binds) {
            (0, Root::Global, Binds::Type(word)) => name.is_none_or(|name| name == declared_name(word)),
            _ => false,
        };
        let wanted = (0..).zip(&self.declarations(root).imports).filter(|(_, import)| is_wanted(import));
        wanted.flat_map(|(index, _)| self.imported(root, index, Namespace::Type)).collect()
    }

    /// A `macro_rules!` of a module around `scope`, or one that `#[macro_use]` carries there.
    fn textual_macro(self, scope: ScopeId, name: Name) -> Bindings {
        let reaches = |&id: &ItemId| {
            let carried = |&inner: &ScopeId| self.module_declaration(inner).filter(|&it| self.item(it).shares_macros);
            let mut homes = std::iter::successors(Some(self.scope_of(id)), |it| Some(self.scope_of(carried(it)?)));
            homes.any(|home| self.is_within(scope, home))
        };
        let mut found = self.macros(scope.file, name, reaches);
        for binding in self.crates_declared(scope.file, None) {
            if let (true, Def::Module(root)) = (found.is_empty(), binding.def) {
                found = self.lookup(root, name, Namespace::Macro);
            }
        }
        found
    }

    /// `#[macro_export]` may also come from a macro whose input the definition is in.
    fn is_exported_macro(self, id: ItemId) -> bool {
        let item = self.item(id);
        let mut wrappers =
            item.condition.wrappers.iter().filter_map(|name| self.unit(id.file).macros.get(name)).flatten();
        let adds_export = |&wrapper: &ItemId| matches!(&self.item(wrapper).kind, ItemKind::Macro { rules, .. } if rules.text.contains("#[macro_export]"));
        matches!(item.kind, ItemKind::Macro { exported: true, .. }) || wrappers.any(adds_export)
    }

    fn macros(self, file: FileId, name: Name, keep: impl Fn(&ItemId) -> bool) -> Bindings {
        let named = self.unit(file).macros.get(&name).into_iter().flatten().copied();
        named
            .filter(keep)
            .take(MAX_TWINS)
            .map(|id| Binding { def: Def::Item(id), builds: self.item_builds(id) })
            .collect()
    }

    /// What `name` means after `::` in a path that so far leads to `containers`.
    pub fn step(self, containers: &[Binding], name: Name, namespace: Namespace) -> Bindings {
        let mut found = Bindings::new();
        for container in containers {
            match container.def {
                Def::External(_) => merge(&mut found, always(Def::External(name)), container.builds),
                Def::Item(id) => merge(&mut found, self.variants(id, name), container.builds),
                Def::Module(_) => {}
            }
            for (scope, builds) in self.scopes_of(container.def) {
                let inner = match name {
                    name::SUPER => self.lexical(scope, name, namespace),
                    _ if scope.file == STD_FILE => self.standard_member(scope, name, namespace),
                    _ => self.lookup(scope, name, namespace),
                };
                let is_open = || self.reach(scope).iter().any(|glob| matches!(glob.source, Def::External(_)));
                let inner = if inner.is_empty() && is_open() { always(Def::External(name)) } else { inner };
                merge(&mut found, inner, container.builds & builds);
            }
        }
        found
    }

    /// The model is flat but for names that clash, so any of its modules also leads to the names at its root.
    fn standard_member(self, scope: ScopeId, name: Name, namespace: Namespace) -> Bindings {
        let mut found = self.lookup(scope, name, namespace);
        if found.is_empty() && !self.is_within(scope, STANDARD.crates) {
            found = self.lookup(ScopeId::of_file(STD_FILE), name, namespace);
        }
        if found.is_empty() { always(Def::External(name)) } else { found }
    }

    pub fn variants(self, owner: ItemId, name: Name) -> Bindings {
        if !matches!(self.item(owner).kind, ItemKind::Enum { .. }) {
            return Bindings::new();
        }
        let binding = |id| Binding { def: Def::Item(id), builds: self.builds(id.file, &self.item(id).condition) };
        self.members_named(owner, name).map(binding).collect()
    }

    /// The scopes of a module, of which `#[cfg_attr(…, path = …)]` can give it several.
    pub fn scopes_of(self, def: Def) -> impl Iterator<Item = (ScopeId, Builds)> {
        let (one, files) = match def {
            Def::Module(scope) => (Some(scope), None),
            Def::Item(id) => match self.item(id).kind {
                ItemKind::InlineModule(index) => (Some(ScopeId { file: id.file, index }), None),
                ItemKind::FileModule(_) => (None, Some(id)),
                _ => (None, None),
            },
            Def::External(_) => (None, None),
        };
        let files = files
            .into_iter()
            .flat_map(move |id| self.home(id.file).1.children.iter().filter(move |(index, ..)| *index == id.index));
        let files = files.map(|&(_, builds, file)| (ScopeId::of_file(file), builds));
        one.map(|scope| (scope, Builds::ALL)).into_iter().chain(files)
    }

    /// A name in one scope, through its globs too.
    pub fn lookup(self, scope: ScopeId, name: Name, namespace: Namespace) -> Bindings {
        let search = || {
            let mut found = self.explicit(scope, name, namespace, None);
            if found.is_empty() && namespace == Namespace::Macro && scope == self.crate_root(scope.file) {
                found = self
                    .macros(scope.file, name, |id| self.is_exported_macro(*id) && self.crate_root(id.file) == scope);
            }
            if uncovered(&found) == Builds::NONE {
                return found;
            }
            for glob in self.reach(scope).iter() {
                let builds = glob.builds & uncovered(&found);
                if builds != Builds::NONE || found.is_empty() {
                    merge(&mut found, self.through_glob(glob, scope, name, namespace), builds);
                }
            }
            found
        };
        // While an import of this very name is being followed, it is left out of the search.
        let without_globs = || self.explicit(scope, name, namespace, None);
        self.unit(scope.file).lookups.get((scope, name, namespace), search).unwrap_or_else(without_globs)
    }
}
