//! What a rename has to know beyond the references.

use cairn_language_api::{FileId, Name, Sources, Span, SymbolId, SymbolKind};

use rayon::prelude::*;

use super::checker::Checker;
use super::{Exposure, Fit, TypeScriptResolver, builtins};
use crate::syntax::Site;

impl TypeScriptResolver {
    fn ask<T: Send>(&self, sources: &Sources, question: impl FnOnce(&mut Checker) -> T + Send) -> T {
        cairn_language_api::install(|| question(&mut Checker::new(self, sources)))
    }

    /// The declarations, in any file, that merge with this one, and the members that have to match it because a value
    /// of the one's type is used as the other's.
    pub fn bound_to(&self, sources: &Sources, symbol: SymbolId) -> Vec<SymbolId> {
        let declared = sources.symbol(symbol);
        let is_in_namespace = sources.parent_of(symbol).is_some_and(|it| sources.symbol(it).kind == SymbolKind::Module);
        let is_property = matches!(declared.kind, SymbolKind::Field | SymbolKind::Method)
            || is_in_namespace && !declared.kind.is_type();
        let links = is_property.then(|| self.links(sources, declared.name));
        self.ask(sources, |checker| {
            let linked =
                checker.decl_of(symbol).zip(links).map(|(decl, links)| links.group_of(decl)).unwrap_or_default();
            checker
                .merged_symbols(symbol)
                .into_iter()
                .chain(linked.into_iter().filter_map(|decl| checker.symbol(decl)))
                .collect()
        })
    }

    /// Whether the symbol describes something outside the workspace, as in `declare module "dependency"`.
    pub fn describes_foreign(&self, sources: &Sources, symbol: SymbolId) -> bool {
        self.ask(sources, |checker| checker.describes_foreign(symbol))
    }

    /// Whether a value from outside the workspace is used as this member's type, or the other way round.
    pub fn is_bound_to_foreign(&self, sources: &Sources, member: SymbolId) -> bool {
        let links = self.links(sources, sources.symbol(member).name);
        let decl = self.ask(sources, |checker| checker.decl_of(member));
        decl.is_some_and(|decl| links.group_of(decl).iter().any(|it| it.file == builtins::FILE))
    }

    /// For each of a file's sites, whether it also stands for a member outside the workspace, through a union.
    pub fn shared_with_foreign(&self, sources: &Sources, file: FileId, sites: &[Site]) -> Vec<bool> {
        self.ask(sources, |checker| sites.iter().map(|&site| checker.is_shared_with_foreign(file, site)).collect())
    }

    /// Where a type that has one of these members, inherited or not, also has a member called `name`: at that other
    /// member, or at the one in `group` if the other is not in the workspace.
    pub fn clashes(&self, sources: &Sources, group: &[SymbolId], name: Name) -> Vec<SymbolId> {
        self.ask(sources, |checker| checker.clashes(group, name))
    }

    /// Whether an unresolved key or member access stands for one of `group`, going by where its object is used.
    pub fn fit_of(&self, sources: &Sources, file: FileId, site: Site, group: &[SymbolId]) -> Fit {
        let links = self.links(sources, sources.symbol(group[0]).name);
        self.ask(sources, |checker| checker.fit_of(file, site, group, &links))
    }

    /// Returns the symbol that `file` exports as `name`, also through `export *`.
    pub fn find_export(&self, sources: &Sources, file: FileId, name: Name) -> Option<SymbolId> {
        self.ask(sources, |checker| checker.find_export(file, name))
    }

    /// Returns where the name of these members becomes a run-time value.
    pub fn find_exposures(&self, sources: &Sources, members: &[SymbolId]) -> Vec<(FileId, Exposure)> {
        let files = self.ask(sources, |checker| {
            let declarations: Vec<_> = members.iter().filter_map(|&member| checker.decl_of(member)).collect();
            self.files_near(sources, &declarations)
        });
        let search_file = |&file: &FileId| {
            let exposures = Checker::new(self, sources).find_exposures(file, members);
            exposures.into_iter().map(move |exposure| (file, exposure))
        };
        cairn_language_api::install(|| files.par_iter().flat_map_iter(search_file).collect())
    }

    /// Returns the strings in `file` that spell `name`; literal types and their values only if `includes_typed_strings`.
    pub fn find_key_candidates(
        &self,
        sources: &Sources,
        file: FileId,
        name: Name,
        includes_typed_strings: bool,
    ) -> Vec<Span> {
        self.ask(sources, |checker| checker.find_key_candidates(file, name, includes_typed_strings))
    }

    /// The strings in a file that spell the group's name and do or may stand for it, as in `Pick<T, "name">`.
    pub fn keys_in_strings(&self, sources: &Sources, file: FileId, group: &[SymbolId]) -> Vec<(Span, Fit)> {
        self.ask(sources, |checker| checker.keys_in_strings(file, group))
    }
}
