//! Whether the index knows all names of a scope, all members of a type, and an item as the compiler sees it.
//!
//! A failed lookup is certainly an error only where it does. These questions are asked after a lookup has failed, so
//! they cost nothing on most code.

use std::sync::OnceLock;

use cairn_language_api::{FileId, Memo, Name, ReferenceKind, Span};

use super::{Checker, Site};
use crate::resolve::context::{Context, ItemId, ScopeId};
use crate::resolve::impls::TraitImpl;
use crate::resolve::names::{Def, Namespace};
use crate::resolve::standard::{STANDARD, STD_FILE};
use crate::resolve::ty::Head;
use crate::syntax::{Binds, Builds, Item, ItemFlags, ItemKind, Root, TokenKind};

macro_rules! name_list {
    ($($text:literal)*) => { &[$(Name::of($text)),*] };
}
pub(super) use name_list;

/// Macros of the standard library whose input is a list of ordinary expressions.
pub(super) const EXPRESSION_MACROS: &[Name] = name_list! {
    "assert" "assert_eq" "assert_ne" "debug_assert" "debug_assert_eq" "debug_assert_ne" "dbg" "eprint" "eprintln"
    "format" "format_args" "matches" "panic" "print" "println" "todo" "unimplemented" "unreachable" "vec" "write"
    "writeln"
};

/// The other macros of the standard prelude.
pub(super) const OTHER_PRELUDE_MACROS: &[Name] = name_list! {
    "cfg" "cfg_select" "column" "compile_error" "concat" "env" "file" "include_bytes" "include_str" "line"
    "is_x86_feature_detected" "module_path" "option_env" "stringify" "thread_local" "try" "include"
};

/// How much of a macro's input is searched for each undefined name in it.
const MAX_SEARCHED_TOKENS: usize = 2_000;

const STANDARD_DERIVES: &[Name] =
    name_list! { "Clone" "Copy" "Debug" "Default" "Eq" "Hash" "Ord" "PartialEq" "PartialOrd" };

/// Derives of serde and thiserror, with their crates' names. They write trait impls and declare no name.
const IMPL_ONLY_DERIVES: &[Name] = name_list! { "serde" "Serialize" "Deserialize" "thiserror" "Error" };

/// Methods that those derives, or blanket impls of the standard library, supply without the model having them.
const UNMODELLED_METHODS: &[Name] =
    name_list! { "serialize" "deserialize" "deserialize_in_place" "cause" "clone_into" "type_id" "hash_slice" };

/// Traits of which the model has only some provided methods.
const PARTLY_MODELLED_TRAITS: &[Name] = name_list! {
    "Iterator" "DoubleEndedIterator" "ExactSizeIterator" "Read" "Write" "BufRead" "Seek" "Error"
};

const METHODLESS_TRAITS: &[Name] = name_list! { "Copy" "Drop" "Eq" "Send" "Sized" "Sync" "Unpin" };

/// A unit's results that depend on declarations alone. Syntax errors and mentions change with bodies, and are not cached.
#[derive(Default)]
pub struct CompletenessTables {
    macro_inputs: Memo<ItemId, bool>,
    complete_scopes: Memo<ScopeId, bool>,
    /// The files with a macro that may write an impl.
    files_with_macros: OnceLock<Vec<FileId>>,
}

fn list_derives(item: &Item) -> &[Name] {
    match &item.kind {
        ItemKind::Struct { derives, .. } | ItemKind::Enum { derives } => derives,
        _ => &[],
    }
}

fn has_unknown_derive(item: &Item) -> bool {
    list_derives(item).iter().any(|derive| !STANDARD_DERIVES.contains(derive) && !IMPL_ONLY_DERIVES.contains(derive))
}

impl Context<'_> {
    /// Returns `true` if `file` is a module of a Cargo target.
    pub fn is_compiled(self, file: FileId) -> bool {
        let files = std::iter::successors(Some(file), |&child| Some(self.home(child).1.declaration?.file));
        let root = files.last().unwrap_or(file);
        let (package, path) = (self.package(root), &self.sources.file(root).path);
        let relative = path.strip_prefix(package.directory.as_str()).unwrap_or(path).trim_start_matches('/');
        let segments: Vec<&str> = relative.split('/').collect();
        let is_discovered = matches!(
            segments[..],
            ["build.rs"]
                | ["src", "main.rs"]
                | ["src", "bin", _]
                | ["src", "bin", _, "main.rs"]
                | ["tests" | "examples" | "benches", _]
                | ["tests" | "examples" | "benches", _, "main.rs"]
        );
        is_discovered || package.library == Some(root) || package.manifest.target_paths.contains(path)
    }

    fn has_syntax_errors(self, file: FileId) -> bool {
        file != STD_FILE && self.sources.facts(file).is_none_or(|facts| facts.has_errors)
    }

    /// Returns `true` if the item is in the input of a macro that does more than repeat it.
    pub(super) fn is_macro_input(self, id: ItemId) -> bool {
        let is_cached_input =
            || self.unit(id.file).completeness.macro_inputs.get(id, || self.is_in_rewriting_macro(id));
        !self.item(id).condition.wrappers.is_empty() && is_cached_input().unwrap_or(true)
    }

    /// Returns `true` if a `cfg` other than `test` is on the item or a module around it. Another declaration may then
    /// replace it under features or flags that the index does not tell apart.
    pub(super) fn is_conditional(self, id: ItemId) -> bool {
        let get_parent = |&id: &ItemId| self.owner(id).or_else(|| self.module_declaration(self.scope_of(id)));
        std::iter::successors(Some(id), get_parent).any(|id| {
            let builds = self.builds(id.file, &self.item(id).condition);
            builds != Builds::ALL && builds != Builds::TESTS
        })
    }

    /// Returns `true` if a macro or a syntax error may make the item differ from its indexed declaration.
    pub(super) fn may_be_rewritten(self, id: ItemId) -> bool {
        let mut items = std::iter::successors(Some(id), |&member| self.owner(member));
        self.is_macro_input(id)
            || items.any(|id| self.has_flag(id, ItemFlags::MACRO_ATTRIBUTE))
            || self.has_syntax_errors(id.file)
    }

    /// Returns `true` if the declaration `id` is in some build together with the code at `site`.
    pub(super) fn is_built_with(self, id: ItemId, site: Site) -> bool {
        let builds = self.item_builds(id);
        builds & site.builds != Builds::NONE && (!builds.is_test_only() || self.is_same_crate(id.file, site.scope.file))
    }

    /// Returns `true` if every name in `scope`, those from its globs included, is indexed.
    pub(super) fn is_scope_complete(self, scope: ScopeId) -> bool {
        self.has_only_indexed_names(scope)
            && self.reach(scope).iter().all(|glob| match glob.source {
                Def::Module(module) => module.file != STD_FILE && self.has_only_indexed_names(module),
                Def::Item(id) => matches!(self.item(id).kind, ItemKind::Enum { .. }) && !self.may_be_rewritten(id),
                Def::External(_) => false,
            })
    }

    fn has_only_indexed_names(self, scope: ScopeId) -> bool {
        let complete_scopes = &self.unit(scope.file).completeness.complete_scopes;
        !self.has_syntax_errors(scope.file)
            && complete_scopes.get(scope, || self.has_no_unknown_declarer(scope)) == Some(true)
    }

    /// Returns `true` if no macro, derive or unresolved glob can add a name to `scope`.
    fn has_no_unknown_declarer(self, scope: ScopeId) -> bool {
        let declarations = self.declarations(scope.file);
        let mut items = declarations.items.iter().filter(|item| item.scope == scope.index && item.owner.is_none());
        let mut globs =
            declarations.imports.iter().filter(|import| import.scope == scope.index && import.binds == Binds::Glob);
        let is_rewritten_module = self.module_declaration(scope).is_some_and(|module| {
            matches!(self.item(module).kind, ItemKind::InlineModule(_))
                && (self.is_macro_input(module) || self.has_flag(module, ItemFlags::MACRO_ATTRIBUTE))
        });
        !is_rewritten_module
            && !self.has_unexpanded_items(scope)
            && !items.any(|item| item.flags.contains(ItemFlags::MACRO_ATTRIBUTE) || has_unknown_derive(item))
            && !globs.any(|import| self.follow_import(scope.file, import, Namespace::Type, |_, _| {}).is_empty())
    }

    /// Returns `true` if no derive or macro can write an impl for the struct or enum `id`.
    pub(super) fn are_impls_indexed(self, id: ItemId) -> bool {
        let may_write_impls = |&file: &FileId| {
            let declarations = self.declarations(file);
            let is_macro = |item: &Item| match item.kind {
                ItemKind::Macro { .. } => true,
                ItemKind::Impl { .. } | ItemKind::Trait => item.flags.contains(ItemFlags::MACRO_ATTRIBUTE),
                _ => false,
            };
            self.has_unexpanded_invocations(file) || declarations.items.iter().any(is_macro)
        };
        let unit = self.unit(id.file);
        let list_files = || unit.order.iter().copied().filter(may_write_impls).collect();
        let files_with_macros = unit.completeness.files_with_macros.get_or_init(list_files);
        let files_with_errors = unit.order.iter().filter(|&&file| self.has_syntax_errors(file));
        let name = self.item(id).name;
        let mentions_type = |&file: &FileId| self.sources.facts(file).is_none_or(|facts| facts.mentions(name));
        !self.may_be_rewritten(id)
            && !has_unknown_derive(self.item(id))
            && !files_with_macros.iter().chain(files_with_errors).any(mentions_type)
    }

    pub(super) fn has_only_standard_derives(self, id: ItemId) -> bool {
        list_derives(self.item(id)).iter().all(|derive| STANDARD_DERIVES.contains(derive))
    }

    /// Returns `true` if the struct or enum `id` cannot have a member `name` that the index lacks. The blanket impls
    /// of dependencies are left to [`Checker::may_import_unknown_trait`].
    pub(super) fn are_members_indexed(self, id: ItemId, name: Name) -> bool {
        let implements_unknown_trait = || {
            self.impls(self.unit(id.file)).of_traits.iter().any(|(&(implemented, subject), impls)| {
                let is_borrowed = |entry: &TraitImpl| self.signature(entry.id).ty.argument(0).item() == Some(id);
                let is_for_type = match subject {
                    Some(Head::Ref | Head::RefMut) => impls.iter().any(is_borrowed),
                    _ => subject == Some(Head::Item(id)),
                };
                is_for_type && !self.is_trait_indexed(implemented)
            })
        };
        !is_library_method(name) && self.are_impls_indexed(id) && !implements_unknown_trait()
    }

    /// Returns `true` if the index has all methods of the trait.
    pub(super) fn is_trait_indexed(self, head: Head) -> bool {
        match head {
            Head::Item(id) if id.is_standard() => !PARTLY_MODELLED_TRAITS.contains(&self.item(id).name),
            Head::Item(id) => !self.has_unexpanded_members(id) && !self.may_be_rewritten(id),
            Head::Extern(name) => METHODLESS_TRAITS.contains(&name),
            _ => false,
        }
    }

    /// Returns `true` if a macro `name` may be in scope in `file` without an import.
    pub(super) fn may_have_textual_macro(self, file: FileId, name: Name) -> bool {
        let unit = self.unit(file);
        let mut root_imports = self.declarations(self.crate_root(file).file).imports.iter();
        unit.macros.contains_key(&name)
            || root_imports.any(|import| import.path.root == Root::Global && import.path.segments.len() == 1)
            || unit.order.iter().any(|&file| self.has_unexpanded_invocations(file) || self.has_syntax_errors(file))
    }

    /// Returns `true` if `name` may be a crate that the manifest does not list under that name.
    pub(super) fn may_be_unlisted_crate(self, file: FileId, name: Name) -> bool {
        let package = self.package(file);
        let is_mentioned = |name: Name| {
            package.files.iter().any(|&file| self.sources.facts(file).is_some_and(|facts| facts.mentions(name)))
        };
        // A package's library can have another name than the package, which the code then never mentions.
        package.manifest.library_name.is_none()
            || name_list! { "proc_macro" "test" }.contains(&name)
            || package.externs.iter().any(|(&dependency, root)| root.is_none() && !is_mentioned(dependency))
    }
}

/// Returns `true` if the standard library or a known derive may supply a method of this name.
pub(super) fn is_library_method(name: Name) -> bool {
    STANDARD.methods.contains(&name) || UNMODELLED_METHODS.contains(&name)
}

impl<'a> Checker<'a> {
    /// Returns `scope` and the blocks and the module around it.
    pub(super) fn list_scopes(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> + use<'a> {
        let context = self.context;
        std::iter::successors(Some(scope), move |&inner| context.block_parent(inner))
    }

    /// Returns `true` if a trait that is not indexed may be in scope at `site`.
    ///
    /// A dependency's name that the file uses outside its imports is taken for a type, a function or a bound. A trait
    /// that is imported for the methods of its blanket impl has no such use.
    pub(super) fn may_import_unknown_trait(&self, site: Site) -> bool {
        let context = self.context;
        let is_used = |name: &Name| {
            let mut references = self.source.references.iter();
            references.any(|reference| reference.name == *name && reference.kind != ReferenceKind::Import)
        };
        let has_failed_import = |scope: ScopeId| {
            let mut imports = (0..).zip(&context.declarations(scope.file).imports);
            imports
                .any(|(index, import)| import.scope == scope.index && context.is_import_unresolved(scope.file, index))
        };
        let may_import = |scope: ScopeId| {
            !context.is_scope_complete(scope)
                || !context.trait_members(scope).external.iter().all(is_used)
                || has_failed_import(scope)
        };
        let mut results = self.unknown_trait_scopes.borrow_mut();
        self.list_scopes(site.scope).any(|scope| *results.entry(scope).or_insert_with(|| may_import(scope)))
    }

    /// Returns `true` if the undefined name at `span`, in a macro's input, is likely a label or a variable that the
    /// macro binds: `name = …`, `name: …`, `name in …` or `name => …` occurs in that input.
    pub(super) fn is_macro_syntax(&self, site: Site, span: Span) -> bool {
        let tokens = self.tokens;
        let index = tokens.at(span.start as usize);
        if span.of(self.text).starts_with(char::is_uppercase) || matches!(tokens.text(index + 1), "(" | "::" | "!") {
            return false;
        }
        let openers = std::iter::successors(tokens.enclosing(index), |&opener| tokens.enclosing(opener));
        let Some(input) = openers.filter(|&opener| tokens.previous(opener) == "!").last() else { return false };
        let is_binder = |other: usize| {
            tokens.text(other) == tokens.text(index) && matches!(tokens.text(other + 1), "=" | ":" | "in" | "=>")
        };
        // Outside a function there is no variable that the name could have stood for.
        site.item.is_none() || tokens.inside(input).take(MAX_SEARCHED_TOKENS).any(is_binder)
    }

    /// Returns `true` if a macro that is called in the item around `offset` may declare `spelling` there.
    pub(super) fn may_macro_declare(&self, site: Site, offset: u32, spelling: &str) -> bool {
        let (context, tokens) = (self.context, self.tokens);
        let mut owners = std::iter::successors(site.item, |&id| context.owner(id));
        if owners.any(|id| context.has_flag(id, ItemFlags::MACRO_ATTRIBUTE)) {
            return true;
        }
        let functions = (0..).zip(&self.source.item_locations).filter(|(index, location)| {
            let kind = &self.source.declarations.items[*index].kind;
            location.span.contains(offset) && matches!(kind, ItemKind::Function { .. } | ItemKind::Constant(_))
        });
        let Some(span) = functions.map(|(_, location)| location.span).next() else { return false };
        let bangs = (tokens.at(span.start as usize)..tokens.at(span.end as usize - 1)).filter(|&index| {
            tokens.text(index) == "!"
                && tokens.kind(index.wrapping_sub(1)) == TokenKind::Name
                && tokens.kind(index + 1) == TokenKind::Open
        });
        bangs.into_iter().any(|bang| {
            let name = Name::new(tokens.name(bang - 1));
            let definitions = context.lexical(site.scope, name, Namespace::Macro);
            let is_in_workspace = definitions.iter().any(|binding| matches!(binding.def, Def::Item(_)));
            let is_in_input = || tokens.inside(bang + 1).any(|index| tokens.name(index) == spelling);
            is_in_workspace || name == Name::of("include") || !EXPRESSION_MACROS.contains(&name) && is_in_input()
        })
    }
}
