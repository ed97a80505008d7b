//! Checks written types: their paths, the counts of their generic arguments, and their associated types.

use cairn_language_api::Code;

use super::paths::PathEnd;
use super::{Checker, Problem, Site, format_count};
use crate::resolve::context::ItemId;
use crate::resolve::names::{Def, Namespace, best};
use crate::resolve::ty::{Head, Ty};
use crate::syntax::{Argument, Builds, ItemFlags, ItemKind, Path, Root, Segment, Type, Word};

impl Checker<'_> {
    pub(super) fn check_type(&mut self, site: Site, ty: &Type) {
        match ty {
            Type::Infer | Type::Never | Type::OfSelf | Type::Parameter(_) => {}
            Type::Path(path) => self.check_type_path(site, path),
            Type::Ref(inner) | Type::RefMut(inner) | Type::Pointer(inner) | Type::Slice(inner) | Type::Array(inner) => {
                self.check_type(site, inner);
            }
            Type::Tuple(types) | Type::Function(types) => types.iter().for_each(|ty| self.check_type(site, ty)),
            Type::Bounded(paths) => paths.iter().for_each(|path| self.check_type_path(site, path)),
        }
    }

    /// Checks the path of a type or a trait.
    pub(super) fn check_type_path(&mut self, site: Site, path: &Path) {
        // A constant among generic arguments has the syntax of a type.
        let is_constant_case = path.segments.last().is_some_and(|last| {
            last.arguments.is_empty() && !self.get_spelling(last.word).contains(char::is_lowercase)
        });
        let namespaces: &[Namespace] =
            if is_constant_case { &[Namespace::Type, Namespace::Value] } else { &[Namespace::Type] };
        match (self.check_path(site, path, namespaces), path.segments.last()) {
            (PathEnd::Definition(bindings), Some(last)) => {
                if let [binding] = &bindings[..]
                    && let Def::Item(id) = binding.def
                    && !id.is_standard()
                {
                    self.check_type_argument_count(site, id, last);
                    self.check_bindings(site, id, last);
                }
            }
            (PathEnd::Member, _) => self.check_associated_type(site, path),
            _ => {}
        }
    }

    fn check_type_argument_count(&mut self, site: Site, id: ItemId, segment: &Segment) {
        let item = self.context.item(id);
        let max_count = match item.kind {
            ItemKind::Trait => usize::from(item.generics.count) - 1,
            ItemKind::Struct { .. } | ItemKind::Enum { .. } | ItemKind::Alias(_) => item.generics.count.into(),
            _ => return,
        };
        let min_count = max_count.saturating_sub(item.generics.defaults.len());
        self.check_generic_argument_count(site, id, segment, min_count..=max_count);
    }

    pub(super) fn check_generic_argument_count(
        &mut self,
        site: Site,
        id: ItemId,
        segment: &Segment,
        expected: std::ops::RangeInclusive<usize>,
    ) {
        let count = segment.arguments.iter().filter(|argument| matches!(argument, Argument::Type(_))).count();

        if !expected.contains(&count)
            && !self.is_in_template(site)
            && !self.context.has_flag(id, ItemFlags::VARIABLE_GENERICS)
            && self.context.is_built_with(id, site)
            && let Some(span) = self.get_span(segment.word)
        {
            let expected = format_count(count.clamp(*expected.start(), *expected.end()), "generic argument");
            let message = format!("`{}` takes {expected}, but the path has {count}", self.context.format_item(id));
            self.report(site, Problem::new(Code::ArgumentMismatch, span, message).caused_by(id));
        }
    }

    /// Checks the `Name` of each `Trait<Name = Type>`.
    fn check_bindings(&mut self, site: Site, id: ItemId, segment: &Segment) {
        for argument in &segment.arguments {
            if let Argument::Binding(word, _) = argument {
                self.check_trait_member(site, &[Head::Item(id)], *word);
            }
        }
    }

    /// Checks the `Name` of `Self::Name`, `T::Name` and `<T as Trait>::Name`.
    fn check_associated_type(&mut self, site: Site, path: &Path) {
        let context = self.context;
        let owners = || std::iter::successors(site.item, move |&id| context.owner(id));
        let list_bounds = |number: u16| {
            let predicates = owners().flat_map(|id| &context.signature(id).predicates);
            predicates.filter(move |(subject, _)| *subject == Ty::Parameter(number)).map(|(_, bound)| bound.head)
        };
        let traits: Vec<Head> = match (&path.root, owners().last()) {
            (Root::Trait(qualified), _) => self.find_trait(site, &qualified.1).into_iter().collect(),
            (Root::Type(ty), Some(owner)) => match **ty {
                Type::Parameter(number) => list_bounds(number).collect(),
                Type::OfSelf if context.item(owner).kind == ItemKind::Trait => {
                    list_bounds(0).chain([Head::Item(owner)]).collect()
                }
                Type::OfSelf => context.signature(owner).implemented.iter().map(|bound| bound.head).collect(),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        path.segments.first().into_iter().for_each(|segment| self.check_trait_member(site, &traits, segment.word));
    }

    fn find_trait(&self, site: Site, path: &Path) -> Option<Head> {
        let mut names = path.segments.iter().map(|segment| self.get_name(segment.word));
        let start = self.context.lexical(site.scope, names.next()?, Namespace::Type);
        let bindings = names.fold(start, |containers, name| self.context.step(&containers, name, Namespace::Type));
        if let Def::Item(id) = best(&bindings, Builds::ALL)? { Some(Head::Item(id)) } else { None }
    }

    /// Reports `word` if none of `traits` and their supertraits declares it. A supertrait may be a dependency's.
    pub(super) fn check_trait_member(&mut self, site: Site, traits: &[Head], word: Word) {
        let name = self.get_name(word);
        if let Some(&Head::Item(id)) = traits.iter().find(|head| head.is_own())
            && traits.iter().all(|&head| self.context.trait_member(head, name).is_none())
            && let Some(span) = self.get_span(word)
        {
            let message = format!("`{}` has no member `{}`", self.context.format_name(id), self.get_spelling(word));
            self.report(site, Problem::new(Code::UndefinedName, span, message).certain_if(false));
        }
    }
}
