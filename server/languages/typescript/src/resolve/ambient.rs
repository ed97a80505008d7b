//! What is visible without an import: globals, ambient modules, and what files add to other modules.

use cairn_language_api::{FileId, Name, Sources};

use rustc_hash::{FxHashMap, FxHashSet};

use super::checker::Decl;
use super::{Imported, TypeScriptResolver, builtins};
use crate::syntax::{AMBIENT_MARK, DEFAULT, Module, Owner, TableId};

/// Every list is in path order, after what is built in.
#[derive(Default)]
pub(super) struct Ambient {
    pub globals: FxHashMap<Name, Vec<Decl>>,
    /// The globals that are the exports of Nuxt's auto-imported files, or of Vue.
    pub auto_imports: FxHashSet<Name>,
    pub packages: FxHashMap<Name, Vec<(FileId, TableId)>>,
    /// Declarations inside `declare module`, with the workspace's file that they add to.
    pub augmentations: FxHashMap<Name, Vec<(Decl, FileId)>>,
}

impl Ambient {
    pub fn collect(resolver: &TypeScriptResolver, sources: &Sources) -> Self {
        let mut ambient = Self::default();
        let own =
            sources.files_mentioning(AMBIENT_MARK).filter_map(|file| Some((file, resolver.module(sources, file)?)));
        for (file, module) in [(builtins::FILE, &**builtins::MODULE)].into_iter().chain(own) {
            for &table in &module.ambient {
                let entries = module[module[table].entries].iter();
                let entries = entries.map(|&entity| (module[entity].name, Decl { file, entity }));
                let imported = match module[table].owner {
                    Owner::Ambient(specifier) if file == builtins::FILE => {
                        Some(Imported::Package(builtins::PACKAGES[specifier as usize]))
                    }
                    Owner::Ambient(specifier) => Some(resolver.imported(sources, file, specifier)),
                    _ => None,
                };
                match imported {
                    None => entries.for_each(|(name, decl)| ambient.globals.entry(name).or_default().push(decl)),
                    Some(Imported::Package(name)) => ambient.packages.entry(name).or_default().push((file, table)),
                    Some(Imported::File(target)) => entries.for_each(|(name, decl)| {
                        ambient.augmentations.entry(name).or_default().push((decl, target));
                    }),
                    Some(Imported::Missing) => {}
                }
            }
        }
        ambient.collect_auto_imports(resolver, sources);
        ambient
    }

    fn collect_auto_imports(&mut self, resolver: &TypeScriptResolver, sources: &Sources) {
        let roots = resolver.project.get_nuxt_roots(sources);
        let files = roots.iter().flat_map(|root| sources.files_below(root));
        let files = files.filter(|(_, file)| resolver.project.is_auto_imported(sources, &file.path));
        let own = files.filter_map(|(file, _)| Some((file, resolver.module(sources, file)?, Module::EXPORTS)));
        let packages = [builtins::VUE, Name::of("pinia")].map(|name| self.packages[&name][0].1);
        let modelled = packages.map(|table| (builtins::FILE, &**builtins::MODULE, table));
        for (file, module, table) in own.chain(modelled).filter(|_| !roots.is_empty()) {
            for &entity in &module[module[table].entries] {
                let name = module[entity].name;
                if name != DEFAULT && !self.globals.contains_key(&name) {
                    self.globals.insert(name, vec![Decl { file, entity }]);
                    self.auto_imports.insert(name);
                }
            }
        }
    }
}
