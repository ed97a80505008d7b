//! Glob imports, which may form cycles.

use std::sync::Arc;

use cairn_language_api::Name;

use rustc_hash::FxHashSet;

use super::{Bindings, Def, Glob, Namespace, declared_name};
use crate::resolve::context::{Context, ScopeId};
use crate::resolve::standard::STD_FILE;
use crate::syntax::{Binds, Builds, Import};

impl Context<'_> {
    pub(super) fn through_glob(self, glob: &Glob, viewer: ScopeId, name: Name, namespace: Namespace) -> Bindings {
        match glob.source {
            Def::Module(scope) => self.explicit(scope, name, namespace, Some(viewer)),
            Def::Item(owner) if namespace != Namespace::Macro => self.variants(owner, name),
            _ => Bindings::new(),
        }
    }

    /// The sources of a scope's own globs. Modules among them are given as [`Def::Module`].
    pub fn globs(self, scope: ScopeId) -> Arc<[Glob]> {
        let follow = || {
            let imports = self.declarations(scope.file).imports.iter();
            let mut globs: Vec<Glob> = Vec::new();
            for import in imports.filter(|import| import.scope == scope.index && import.binds == Binds::Glob) {
                let mut sources = self.follow_import(scope.file, import, Namespace::Type, |_, _| {});
                if sources.is_empty() {
                    sources = self.follow_from_globs(scope, import, &globs);
                }
                for source in sources {
                    let builds = source.builds & self.builds(scope.file, &import.condition);
                    let glob = |source, within| Glob { source, builds: builds & within, visibility: import.visibility };
                    let known = globs.len();
                    globs.extend(self.scopes_of(source.def).map(|(module, within)| glob(Def::Module(module), within)));
                    globs.extend((globs.len() == known).then(|| glob(source.def, Builds::ALL)));
                }
            }
            globs.into()
        };
        self.unit(scope.file).globs.get(scope, follow).unwrap_or_default()
    }

    /// Follows a glob whose first name comes from an earlier one, as in `use super::*; use Kind::*;`.
    fn follow_from_globs(self, scope: ScopeId, import: &Import, earlier: &[Glob]) -> Bindings {
        let mut names = import.path.segments.iter().map(|segment| declared_name(segment.word));
        let Some(first) = names.next() else { return Bindings::new() };
        let reach = self.closure(scope, earlier);
        let mut starts = reach.iter().map(|glob| self.through_glob(glob, scope, first, Namespace::Type));
        let start = starts.find(|found| !found.is_empty()).unwrap_or_default();
        names.fold(start, |found, name| self.step(&found, name, Namespace::Type))
    }

    /// All that a scope's globs lead to, nearest first.
    pub fn reach(self, scope: ScopeId) -> Arc<[Glob]> {
        self.unit(scope.file).reach.get(scope, || self.closure(scope, &self.globs(scope)).into()).unwrap_or_default()
    }

    fn closure(self, scope: ScopeId, globs: &[Glob]) -> Vec<Glob> {
        let mut reach = globs.to_vec();
        let mut seen: FxHashSet<ScopeId> = [scope].into_iter().collect();
        let mut next = 0;
        while let Some(&outer) = reach.get(next) {
            next += 1;
            let Def::Module(module) = outer.source else { continue };
            if !seen.insert(module) {
                next -= 1;
                reach.remove(next);
                continue;
            }
            let inner = self.globs(module);
            let visible = inner.iter().filter(|glob| self.is_visible(glob.visibility, module, scope));
            reach.extend(visible.map(|glob| Glob { builds: glob.builds & outer.builds, ..*glob }));
        }
        // The model's modules hold more than the real ones, and must not hide the workspace's names.
        reach.sort_by_key(|glob| matches!(glob.source, Def::Module(module) if module.file == STD_FILE));
        reach
    }
}
