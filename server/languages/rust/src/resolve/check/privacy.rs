//! Whether a name can be used from a scope. Unlike resolution, this tells a library from its package's other targets.

use cairn_language_api::{FileId, Name};
use rustc_hash::FxHashSet;

use crate::resolve::context::{Context, ItemId, ScopeId};
use crate::resolve::names::{Def, Namespace, declared_name};
use crate::resolve::standard::STD_FILE;
use crate::syntax::{Binds, Visibility};

/// The scope from which a name is used; `None` stands for another crate.
pub(super) type Viewer = Option<ScopeId>;

impl Context<'_> {
    /// Returns `true` if code in `user` is compiled in one crate with `declaring`.
    pub(super) fn is_same_crate(self, declaring: FileId, user: FileId) -> bool {
        self.crate_root(declaring) == self.crate_root(user) || self.shares_module(declaring, user)
    }

    /// A file that two crates declare is indexed as a module of the first alone.
    fn shares_module(self, declaring: FileId, user: FileId) -> bool {
        let root = self.crate_root(declaring);
        let layout = &self.crates.layout;
        let declares_foreign_file = |&file: &FileId| {
            let mut children = self.home(file).1.children.iter();
            self.crate_root(file) != root && children.any(|&(_, _, child)| self.crate_root(child) == root)
        };
        declaring != STD_FILE
            && layout.package_of(declaring) == layout.package_of(user)
            && self.unit(user).order.iter().any(declares_foreign_file)
    }

    fn allows_viewer(self, visibility: Visibility, scope: ScopeId, viewer: Viewer) -> bool {
        match (visibility, viewer) {
            (Visibility::Public, _) => true,
            _ if scope.file == STD_FILE => true,
            (_, None) => false,
            (Visibility::Private, Some(viewer)) => self.is_visible(visibility, scope, viewer),
            (_, Some(viewer)) if self.crate_root(scope.file) != self.crate_root(viewer.file) => {
                self.shares_module(scope.file, viewer.file)
            }
            (_, Some(viewer)) => self.is_visible(visibility, scope, viewer),
        }
    }

    pub(super) fn is_accessible(self, id: ItemId, viewer: ScopeId) -> bool {
        self.allows_viewer(self.item(id).visibility, self.scope_of(id), Some(viewer))
    }

    /// Returns `true` if `viewer` can use `module::name`, through every import that leads to it.
    pub(super) fn is_exported(self, module: ScopeId, name: Name, namespace: Namespace, viewer: Viewer) -> bool {
        let mut visited = FxHashSet::default();
        let mut pending = vec![module];
        while let Some(scope) = pending.pop() {
            if scope.file == STD_FILE {
                continue;
            }
            let mut visibilities = self.list_visibilities(scope, name, namespace);
            if visibilities.any(|visibility| self.allows_viewer(visibility, scope, viewer)) {
                return true;
            }
            for glob in self.globs(scope).iter().filter(|glob| self.allows_viewer(glob.visibility, scope, viewer)) {
                match glob.source {
                    Def::Module(source) => pending.extend(visited.insert(source).then_some(source)),
                    Def::Item(id) if !self.variants(id, name).is_empty() => return true,
                    _ => {}
                }
            }
        }
        false
    }

    /// Returns the widest viewer of an import in `scope` with this visibility.
    pub(super) fn get_widest_viewer(self, visibility: Visibility, scope: ScopeId) -> Viewer {
        (visibility != Visibility::Public).then(|| self.find_visibility_module(visibility, scope))
    }

    /// Returns `true` if the named import at `index` leads to nothing in any namespace.
    pub(super) fn is_import_unresolved(self, file: FileId, index: u32) -> bool {
        let namespaces = [Namespace::Type, Namespace::Value, Namespace::Macro];
        self.declarations(file).imports[index as usize].binds != Binds::Glob
            && namespaces.into_iter().all(|namespace| self.imported(file, index, namespace).is_empty())
    }

    /// Returns `true` if `name` would reach `scope` by an import that fails. That import has the finding, as in rustc.
    pub(super) fn has_failed_import(self, scope: ScopeId, name: Name) -> bool {
        let imports_name = |scope: ScopeId| {
            (0..).zip(&self.declarations(scope.file).imports).any(|(index, import)| {
                matches!(import.binds, Binds::Name(word) | Binds::Type(word) if declared_name(word) == name)
                    && import.scope == scope.index
                    && self.is_import_unresolved(scope.file, index)
            })
        };
        imports_name(scope)
            || self.reach(scope).iter().any(|glob| matches!(glob.source, Def::Module(source) if imports_name(source)))
    }
}
