//! Follows written paths through modules, and reports the segment that is undefined or private.

use cairn_language_api::{Certainty, Code, Name};

use super::completeness::{EXPRESSION_MACROS, OTHER_PRELUDE_MACROS, name_list};
use super::privacy::Viewer;
use super::{Checker, Problem, Site};
use crate::resolve::context::{ItemId, ScopeId};
use crate::resolve::names::{Bindings, Def, Namespace, best};
use crate::resolve::standard::{STANDARD, STD_FILE};
use crate::syntax::{Argument, Builds, ItemKind, Path, Root, Segment, Word};

/// Names of the standard prelude that the model's prelude lacks.
const UNMODELLED_PRELUDE: &[Name] =
    name_list! { "AsyncFn" "AsyncFnMut" "AsyncFnOnce" "Future" "IntoFuture" "align_of_val" "f16" "f128" };

/// Where a path leads by name resolution alone.
pub(super) enum PathEnd {
    Definition(Bindings),
    /// The remaining segments are members of a type or a trait, or are in a dependency.
    Member,
    /// A segment has no definition. Its finding, if any, has been reported.
    Failed,
}

impl Checker<'_> {
    /// Checks the segments of `path`, the last of which may be in any of `namespaces`, and their generic arguments.
    pub(super) fn check_path(&mut self, site: Site, path: &Path, namespaces: &[Namespace]) -> PathEnd {
        path.segments.iter().for_each(|segment| self.check_generic_arguments(site, segment));
        match &path.root {
            Root::Type(ty) => self.check_type(site, ty),
            Root::Trait(qualified) => {
                self.check_type(site, &qualified.0);
                self.check_path(site, &qualified.1, &[Namespace::Type]);
            }
            Root::Scope | Root::Global => return self.check_segments(site, path, namespaces, None),
        }
        PathEnd::Member
    }

    pub(super) fn check_generic_arguments(&mut self, site: Site, segment: &Segment) {
        for argument in &segment.arguments {
            let (Argument::Type(ty) | Argument::Binding(_, ty)) = argument;
            self.check_type(site, ty);
        }
    }

    /// With `reexport`, the path is that of an import, whose target has to be visible to that viewer too.
    pub(super) fn check_segments(
        &mut self,
        site: Site,
        path: &Path,
        last_namespaces: &[Namespace],
        reexport: Option<Viewer>,
    ) -> PathEnd {
        let context = self.context;
        let mut containers = Bindings::new();
        for (index, segment) in path.segments.iter().enumerate() {
            let is_last = index + 1 == path.segments.len();
            let namespaces = if is_last { last_namespaces } else { &[Namespace::Type] };
            let name = self.get_name(segment.word);
            let lookup = |&namespace: &Namespace| match (index, &path.root) {
                (0, Root::Global) => context.global(self.file, name, namespace),
                (0, _) if reexport.is_some() => context.import_start(site.scope, name, namespace),
                (0, _) => context.lexical(site.scope, name, namespace),
                _ => context.step(&containers, name, namespace),
            };
            let bindings: Bindings = namespaces.iter().flat_map(lookup).collect();
            let modules: Vec<ScopeId> =
                containers.iter().flat_map(|binding| context.scopes_of(binding.def)).map(|(scope, _)| scope).collect();
            let is_defined = match best(&containers, site.builds) {
                _ if self.get_span(segment.word).is_none() => !bindings.is_empty(),
                None if path.root == Root::Global => true,
                None => self.check_first_segment(site, segment.word, namespaces, &bindings, !is_last),
                Some(Def::External(_)) => return PathEnd::Member,
                // A module such as `std::u8` or `crate::str` leaves the primitive type's members accessible.
                _ if index == 1 && self.is_primitive(path.segments[0].word) && bindings.is_empty() => {
                    return PathEnd::Member;
                }
                Some(_) if !modules.is_empty() => {
                    let is_open = containers.iter().any(|binding| matches!(binding.def, Def::External(_)));
                    is_open
                        || self.check_module_member(
                            site,
                            &modules,
                            segment.word,
                            namespaces,
                            reexport.filter(|_| is_last),
                        )
                }
                Some(Def::Item(id)) if bindings.is_empty() && reexport.is_some() => {
                    self.check_imported_variant(site, id, segment.word);
                    false
                }
                Some(_) if bindings.is_empty() => return PathEnd::Member,
                Some(_) => true,
            };
            if !is_defined || bindings.is_empty() {
                return PathEnd::Failed;
            }
            if let Some(Def::Item(id)) = best(&bindings, site.builds) {
                let builds = bindings.iter().fold(Builds::NONE, |builds, binding| builds | binding.builds);
                // A segment before it that is not in the build has the finding.
                let container_builds =
                    containers.iter().map(|binding| binding.builds).reduce(|left, right| left | right);
                let site_builds = site.builds & container_builds.unwrap_or(Builds::ALL);
                self.check_builds(Site { builds: site_builds, ..site }, segment.word, id, builds);
            }
            containers = bindings;
        }
        PathEnd::Definition(containers)
    }

    fn is_primitive(&self, word: Word) -> bool {
        let is_lowercase = self.get_spelling(word).starts_with(char::is_lowercase);
        is_lowercase && !self.context.lookup(STANDARD.prelude, self.get_name(word), Namespace::Type).is_empty()
    }

    /// Returns `false` if `word` has no definition in scope.
    fn check_first_segment(
        &mut self,
        site: Site,
        word: Word,
        namespaces: &[Namespace],
        bindings: &Bindings,
        is_prefix: bool,
    ) -> bool {
        let (context, name, spelling) = (self.context, self.get_name(word), self.get_spelling(word));
        // Resolution takes an unknown macro, and an unknown name beside a dependency's glob, for the dependency's.
        let is_declared = |&namespace: &Namespace| !context.lexical_declared(site.scope, name, namespace).is_empty();
        let is_defined = bindings.iter().any(|binding| binding.def != Def::External(name))
            || namespaces.iter().any(is_declared)
            || UNMODELLED_PRELUDE.contains(&name)
            || namespaces.contains(&Namespace::Macro)
                && (EXPRESSION_MACROS.contains(&name) || OTHER_PRELUDE_MACROS.contains(&name));
        let Some(span) = self.get_span(word).filter(|_| !is_defined) else { return true };
        if site.is_in_macro && self.is_macro_syntax(site, span)
            || self.list_scopes(site.scope).any(|scope| context.has_failed_import(scope, name))
        {
            return false;
        }
        let may_be_crate = is_prefix || namespaces.len() > 1;
        let is_certain = (bindings.is_empty()
            || namespaces == [Namespace::Macro] && !context.may_have_textual_macro(self.file, name))
            && !site.is_in_macro
            && self.list_scopes(site.scope).all(|scope| context.is_scope_complete(scope))
            && !(may_be_crate
                && !spelling.starts_with(char::is_uppercase)
                && context.may_be_unlisted_crate(self.file, name))
            && !self.may_macro_declare(site, span.start, spelling);
        let problem = match self.find_private_glob_item(site, name, namespaces) {
            Some(id) if is_certain => self.describe_private_item(word, id),
            _ => Some(Problem::new(Code::UndefinedName, span, format!("`{spelling}` is not defined"))),
        };
        problem.into_iter().for_each(|problem| self.report(site, problem.certain_if(is_certain)));
        !bindings.is_empty()
    }

    /// Returns an item that a glob in scope would import if it were visible.
    fn find_private_glob_item(&self, site: Site, name: Name, namespaces: &[Namespace]) -> Option<ItemId> {
        let context = self.context;
        let modules = self.list_scopes(site.scope).flat_map(|scope| context.reach(scope).to_vec());
        let modules =
            modules.filter_map(|glob| if let Def::Module(module) = glob.source { Some(module) } else { None });
        modules.into_iter().find_map(|module| {
            let mut bindings = namespaces.iter().flat_map(|&namespace| context.lookup(module, name, namespace));
            bindings.find_map(|binding| match binding.def {
                Def::Item(id) if context.scope_of(id) == module => Some(id),
                _ => None,
            })
        })
    }

    pub(super) fn describe_private_item(&self, word: Word, id: ItemId) -> Option<Problem> {
        let message = format!("`{}` is private", self.context.format_item(id));
        Some(Problem::new(Code::PrivateAccess, self.get_span(word)?, message).caused_by(id))
    }

    /// Returns `false` if none of `modules`, which are one module in different builds, defines `word`.
    fn check_module_member(
        &mut self,
        site: Site,
        modules: &[ScopeId],
        word: Word,
        namespaces: &[Namespace],
        reexport: Option<Viewer>,
    ) -> bool {
        let (context, name, spelling) = (self.context, self.get_name(word), self.get_spelling(word));
        let Some(span) = self.get_span(word) else { return true };
        if modules.iter().any(|module| module.file == STD_FILE) {
            return true;
        }
        let mut definitions = Vec::new();
        for &module in modules {
            for &namespace in namespaces {
                definitions.extend(
                    best(&context.lookup(module, name, namespace), site.builds).map(|def| (module, namespace, def)),
                );
            }
        }
        let is_complete = || modules.iter().all(|&module| context.is_scope_complete(module));
        let Some(&(_, _, definition)) = definitions.first() else {
            if !modules.iter().any(|&module| context.has_failed_import(module, name)) {
                let message = format!("`{spelling}` is not defined in {}", self.format_module(modules[0]));
                self.report(site, Problem::new(Code::UndefinedName, span, message).certain_if(is_complete()));
            }
            return false;
        };
        // Privacy applies where a macro is called.
        if self.is_in_template(site) {
            return true;
        }
        // `macro_rules!` has no visibility of its own.
        let is_exported = |viewer: Viewer| {
            definitions.iter().any(|&(module, namespace, def)| {
                namespace == Namespace::Macro && matches!(def, Def::Item(_))
                    || context.is_exported(module, name, namespace, viewer)
            })
        };
        let message = if !is_exported(Some(site.scope)) {
            format!("`{spelling}` is private in {}", self.format_module(modules[0]))
        } else if reexport.is_some_and(|viewer| !is_exported(viewer)) && matches!(definition, Def::Item(_)) {
            format!("`{spelling}` is less visible than its re-export")
        } else {
            return true;
        };
        // A macro may declare a visible name beside a private import, but not beside a private item.
        let declared = match definition {
            Def::Item(id) if modules.contains(&context.scope_of(id)) => Some(id),
            _ => None,
        };
        let is_certain = declared.is_some() && namespaces.len() == 1 || is_complete();
        self.report(
            site,
            Problem { cause: declared, ..Problem::new(Code::PrivateAccess, span, message) }.certain_if(is_certain),
        );
        true
    }

    fn format_module(&self, module: ScopeId) -> String {
        match self.context.module_declaration(module) {
            Some(id) => format!("the module `{}`", self.context.format_name(id)),
            None => "the crate root".to_owned(),
        }
    }

    fn check_imported_variant(&mut self, site: Site, owner: ItemId, word: Word) {
        if matches!(self.context.item(owner).kind, ItemKind::Enum { .. }) && !owner.is_standard() {
            self.report_missing_variant(site, owner, word);
        }
    }

    pub(super) fn report_missing_variant(&mut self, site: Site, owner: ItemId, word: Word) {
        let Some(span) = self.get_span(word) else { return };
        let message = format!("`{}` has no variant `{}`", self.context.format_name(owner), self.get_spelling(word));
        self.report_missing_member(site, Problem::new(Code::UndefinedName, span, message), Some(owner));
    }

    /// Reports a member that `owner` lacks. Unless that is certain, it depends on whether the reference resolved in
    /// the base snapshot, and not on whether `owner` changed, so the finding then has no cause.
    pub(super) fn report_missing_member(&mut self, site: Site, problem: Problem, owner: Option<ItemId>) {
        let problem = problem.certain_if(owner.is_none_or(|owner| !self.context.may_be_rewritten(owner)));
        let is_certain = problem.certainty == Certainty::Certain && self.can_be_certain(site);
        self.report(site, Problem { cause: owner.filter(|_| is_certain), ..problem });
    }

    /// Reports `word` if the code at `site` is in the library's default build, and its declaration `id`, which is in
    /// `builds`, is not. A macro or a build script's flag can explain that, so the finding is never certain.
    pub(super) fn check_builds(&mut self, site: Site, word: Word, id: ItemId, builds: Builds) {
        let context = self.context;
        let is_in_library = || context.package(id.file).library == Some(context.crate_root(id.file).file);
        if site.builds.includes_library()
            && !builds.includes_library()
            && !site.is_in_macro
            && (!builds.is_test_only() || is_in_library())
            && let Some(span) = self.get_span(word)
        {
            let message = format!("`{}` is defined only under a `cfg` that this code lacks", context.format_item(id));
            self.report(site, Problem::new(Code::UndefinedName, span, message).certain_if(false));
        }
    }
}
