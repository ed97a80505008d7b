//! Written types and paths turned into resolved ones.

mod associated;

use cairn_language_api::{Name, Target};

use super::context::{Context, ItemId, ScopeId};
use super::names::{Bindings, Def, Namespace, best, declared_name};
use super::output::Output;
use super::standard::{STANDARD, name};
use super::ty::{Bound, Head, List, Signature, Ty};
use crate::syntax::{Argument, Builds, ItemFlags, ItemKind, Path, Root, Segment, Type, Word};

/// How many aliases, defaults and bounds one type may expand. It ends cycles, and types that double at each step.
const EXPANSIONS: u32 = 96;

/// Where a type or path is written.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub scope: ScopeId,
    /// The innermost item, which gives `Self` and the parameters their meaning.
    pub item: Option<ItemId>,
    pub builds: Builds,
}

pub(super) struct Lowering<'a, 'o> {
    context: Context<'a>,
    place: Place,
    /// Where to record what each word stands for.
    output: Option<&'o mut Output<'a>>,
    expansions: u32,
}

/// How far a path leads without inference.
pub(super) enum Reached<'p> {
    /// The whole path names this. A variant comes with its enum's type.
    Def(Def, Ty),
    /// The last segment is a member of this type.
    Member(Ty, &'p Segment),
    /// The last segment is a member of this trait, as implemented by this type.
    TraitMember(Ty, Bound, &'p Segment),
    Nothing,
}

impl<'a, 'o> Lowering<'a, 'o> {
    pub fn new(context: Context<'a>, place: Place, output: Option<&'o mut Output<'a>>) -> Self {
        Lowering { context, place, output, expansions: EXPANSIONS }
    }

    pub fn of_item(context: Context<'a>, id: ItemId, output: Option<&'o mut Output<'a>>) -> Self {
        Self::new(
            context,
            Place { scope: context.scope_of(id), item: Some(id), builds: context.item_builds(id) },
            output,
        )
    }

    /// Lowers something written in the declaration of `id`, recording nothing.
    fn expand<T>(&mut self, id: ItemId, lower: impl FnOnce(&mut Lowering) -> T) -> Option<T> {
        let mut inner =
            Lowering { expansions: self.expansions.checked_sub(1)?, ..Lowering::of_item(self.context, id, None) };
        let result = lower(&mut inner);
        self.expansions = inner.expansions;
        Some(result)
    }

    fn name(&self, word: Word) -> Name {
        self.output.as_ref().map_or_else(|| declared_name(word), |output| output.name(word))
    }

    fn record(&mut self, word: Word, target: Target) {
        if let Some(output) = &mut self.output {
            output.target(word, target);
        }
    }

    /// A type with the full allowance of expansions.
    fn whole(&mut self, ty: &Type) -> Ty {
        self.expansions = EXPANSIONS;
        self.ty(ty)
    }

    pub fn signature(&mut self, id: ItemId) -> Signature {
        let item = self.context.item(id);
        let mut signature = Signature::default();
        item.generics.defaults.iter().for_each(|(_, default)| _ = self.whole(default));
        let predicate = |(subject, path): &(Type, Path)| {
            let subject = self.whole(subject);
            Some((subject.clone(), self.bound(path, &subject)?))
        };
        signature.predicates = item.generics.bounds.iter().filter_map(predicate).collect();
        match &item.kind {
            ItemKind::Struct { .. } | ItemKind::Enum { .. } | ItemKind::Variant(_) => signature.ty = self.self_type(),
            ItemKind::Field { ty, .. } | ItemKind::Constant(ty) | ItemKind::Alias(ty) => signature.ty = self.whole(ty),
            ItemKind::Impl { implemented, ty } => {
                signature.ty = self.whole(ty);
                signature.implemented = implemented.as_ref().and_then(|path| self.bound(path, &signature.ty));
            }
            ItemKind::Function { parameters, result, .. } => {
                signature.parameters = parameters.iter().map(|parameter| self.whole(parameter)).collect();
                signature.ty = self.whole(result);
            }
            _ => {}
        }
        signature
    }

    /// The item and its owners, innermost first.
    fn items_around(&self) -> impl Iterator<Item = ItemId> + use<'a> {
        let context = self.context;
        std::iter::successors(self.place.item, move |&id| context.owner(id))
    }

    pub fn self_type(&mut self) -> Ty {
        let Some(id) = self.items_around().last() else { return Ty::Unknown };
        let item = self.context.item(id);
        match &item.kind {
            ItemKind::Impl { ty, .. } => self.expand(id, |it| it.ty(ty)).unwrap_or_default(),
            ItemKind::Trait => Ty::Parameter(0),
            ItemKind::Struct { .. } | ItemKind::Enum { .. } => {
                Ty::new(Head::Item(id), (0..item.generics.count).map(Ty::Parameter))
            }
            _ => Ty::Unknown,
        }
    }

    pub fn ty(&mut self, ty: &Type) -> Ty {
        let (head, inner) = match ty {
            Type::Infer => return Ty::Unknown,
            Type::Never => return Ty::never(),
            Type::OfSelf => return self.self_type(),
            Type::Parameter(number) => return Ty::Parameter(*number),
            Type::Path(path) => return self.path_type(path),
            Type::Bounded(paths) => {
                return Ty::Bounded(paths.iter().filter_map(|it| self.bound(it, &Ty::Unknown)).collect());
            }
            Type::Ref(inner) => (Head::Ref, std::slice::from_ref(&**inner)),
            Type::RefMut(inner) => (Head::RefMut, std::slice::from_ref(&**inner)),
            Type::Pointer(inner) => (Head::Pointer, std::slice::from_ref(&**inner)),
            Type::Slice(inner) => (Head::Slice, std::slice::from_ref(&**inner)),
            Type::Array(inner) => (Head::Array, std::slice::from_ref(&**inner)),
            Type::Tuple(types) => (Head::Tuple, &**types),
            Type::Function(types) => (Head::Function, &**types),
        };
        Ty::new(head, inner.iter().map(|ty| self.ty(ty)))
    }

    fn path_type(&mut self, path: &Path) -> Ty {
        let Some(last) = path.segments.last() else { return Ty::Unknown };
        match self.reach(path, Namespace::Type) {
            Reached::Def(def, _) => return self.def_type(def, last, true),
            Reached::Member(Ty::Unknown, _) => {}
            Reached::Member(subject, segment) => return self.associated(subject, None, segment),
            Reached::TraitMember(subject, bound, segment) => return self.associated(subject, Some(bound), segment),
            // A constant among generic arguments reads like a type.
            Reached::Nothing if matches!(self.reach(path, Namespace::Value), Reached::Def(..)) => return Ty::Unknown,
            Reached::Nothing => {}
        }
        Ty::new(Head::Missing(self.name(last.word)), self.arguments(last))
    }

    /// Follows a path through modules and enums. The last segment's arguments are left to the caller.
    pub fn reach<'p>(&mut self, path: &'p Path, wanted: Namespace) -> Reached<'p> {
        let (context, Place { scope, builds, .. }) = (self.context, self.place);
        let Some((last, leading)) = path.segments.split_last() else { return Reached::Nothing };
        let (mut subject, mut bound, mut rest) = (Ty::Unknown, None, leading);
        match &path.root {
            Root::Type(ty) => subject = self.ty(ty),
            Root::Trait(qualified) => {
                subject = self.ty(&qualified.0);
                bound = self.bound(&qualified.1, &subject);
            }
            Root::Scope | Root::Global => {
                let mut found = Bindings::new();
                for (position, segment) in path.segments.iter().enumerate() {
                    let (name, is_last) = (self.name(segment.word), position == leading.len());
                    let namespace = if is_last { wanted } else { Namespace::Type };
                    let next = match (position, segment.word) {
                        (0, Word::Bare(_)) if is_last => context.lookup(STANDARD.prelude, name, namespace),
                        (0, Word::Used(_)) if self.is_in_unread_template() => {
                            context.find_crate_by_name(scope.file, name)
                        }
                        (0, _) if path.root == Root::Global => context.global(scope.file, name, namespace),
                        (0, word) if namespace == Namespace::Macro => {
                            self.remove_shadowed_macros(word, context.lexical(scope, name, namespace))
                        }
                        (0, _) => context.lexical(scope, name, namespace),
                        _ => context.step(&found, name, namespace),
                    };
                    let container = best(&found, builds);
                    let is_type = |&def: &Def| match def {
                        Def::Item(id) => {
                            context.scopes_of(def).next().is_none() && context.variants(id, name).is_empty()
                        }
                        Def::External(_) => namespace == Namespace::Value,
                        Def::Module(_) => false,
                    };
                    if let Some(container) = container.filter(is_type) {
                        // Members of a type, or of what may be one, take inference.
                        (subject, bound) = self.container(container, &leading[position - 1], namespace);
                        rest = &leading[position..];
                        break;
                    }
                    if let Some(output) = &mut self.output {
                        output.bindings(segment.word, &next, builds);
                    }
                    let Some(def) = best(&next, builds) else {
                        let is_type = position + 1 == leading.len()
                            && wanted == Namespace::Value
                            && !self.is_in_unread_template();
                        let missing = is_type.then(|| Ty::new(Head::Missing(name), self.arguments(segment)));
                        return missing.map_or(Reached::Nothing, |ty| Reached::Member(ty, last));
                    };
                    if is_last {
                        let owner = container.filter(|_| !leading[position - 1].arguments.is_empty());
                        return Reached::Def(
                            def,
                            owner.map_or(Ty::Unknown, |it| self.def_type(it, &leading[position - 1], false)),
                        );
                    }
                    found = next;
                }
            }
        }
        for segment in rest {
            subject = self.associated(subject, bound.take(), segment);
        }
        match (bound, subject.head()) {
            (Some(bound), _) => Reached::TraitMember(subject, bound, last),
            (None, Some(Head::Item(owner)))
                if let variants @ [_, ..] = &*context.variants(owner, self.name(last.word)) =>
            {
                if let Some(output) = &mut self.output {
                    output.bindings(last.word, variants, builds);
                }
                best(variants, builds).map_or(Reached::Nothing, |variant| Reached::Def(variant, subject))
            }
            (None, _) => Reached::Member(subject, last),
        }
    }

    /// Of unconditional macros that one file defines under one name, `word` means the last one before it.
    fn remove_shadowed_macros(&self, word: Word, mut bindings: Bindings) -> Bindings {
        let context = self.context;
        let is_in_template = self.place.item.is_some_and(|id| context.item(id).in_template);
        // A reference in an expansion has no line, and no position in the file.
        let reference = self.output.as_ref().and_then(|output| output.get_reference(word));
        let Some(reference) = reference.filter(|reference| bindings.len() > 1 && reference.line > 0 && !is_in_template)
        else {
            return bindings;
        };
        let get_offset = |def: Def| {
            let Def::Item(id) = def else { return None };
            let item = context.item(id);
            let is_conditional = item.flags.contains(ItemFlags::CONDITIONAL) || !item.condition.wrappers.is_empty();
            let symbol = context.symbol(id).filter(|symbol| symbol.file == self.place.scope.file && !is_conditional)?;
            Some(context.sources.symbol(symbol).span.start)
        };
        let offsets: Option<Vec<u32>> = bindings.iter().map(|binding| get_offset(binding.def)).collect();
        if let Some(last) = offsets.into_iter().flatten().filter(|&offset| offset < reference.span.start).max() {
            bindings.retain(|binding| get_offset(binding.def) == Some(last));
        }
        bindings
    }

    /// Such a template's names are looked up where the macro is invoked, which may be in any module.
    fn is_in_unread_template(&self) -> bool {
        self.place.item.is_some_and(|id| matches!(self.context.item(id).kind, ItemKind::Macro { is_read: false, .. }))
    }

    /// The type or trait that a segment before the last stands for.
    fn container(&mut self, def: Def, segment: &Segment, namespace: Namespace) -> (Ty, Option<Bound>) {
        match def {
            Def::Item(id) if self.context.item(id).kind == ItemKind::Trait => {
                (Ty::Unknown, self.trait_bound(def, segment, None))
            }
            _ => (self.def_type(def, segment, namespace == Namespace::Type || !segment.arguments.is_empty()), None),
        }
    }

    pub fn arguments(&mut self, segment: &Segment) -> Vec<Ty> {
        let positional = |argument: &Argument| match argument {
            Argument::Type(ty) => Some(self.ty(ty)),
            Argument::Binding(..) => None,
        };
        segment.arguments.iter().filter_map(positional).collect()
    }

    /// Fills `arguments` up to the parameters of `id`. In an expression, what is left out is inferred.
    fn complete(&mut self, id: ItemId, mut arguments: Vec<Ty>, with_defaults: bool) -> Vec<Ty> {
        let generics = &self.context.item(id).generics;
        arguments.truncate(generics.count.into());
        for number in arguments.len() as u16..generics.count {
            let default = generics.defaults.iter().find(|(parameter, _)| with_defaults && *parameter == number);
            let default = default.and_then(|(_, ty)| self.expand(id, |it| it.ty(ty)));
            arguments.push(default.unwrap_or_default().substitute(&arguments));
        }
        arguments
    }

    pub fn def_type(&mut self, def: Def, segment: &Segment, with_defaults: bool) -> Ty {
        if matches!(def, Def::Item(id) if self.context.item(id).kind == ItemKind::Trait) {
            return self.trait_bound(def, segment, Some(&Ty::Unknown)).map_or(Ty::Unknown, Ty::bounded);
        }
        let arguments = self.arguments(segment);
        match def {
            Def::Item(id) => match &self.context.item(id).kind {
                ItemKind::Struct { .. } | ItemKind::Enum { .. } => {
                    Ty::new(Head::Item(id), self.complete(id, arguments, with_defaults))
                }
                ItemKind::Alias(ty) => {
                    let arguments = self.complete(id, arguments, with_defaults);
                    self.expand(id, |it| it.ty(ty)).unwrap_or_default().substitute(&arguments)
                }
                _ => Ty::Unknown,
            },
            // By convention, a crate's `Result` is the standard one with the crate's error.
            Def::External(name::RESULT) if !arguments.is_empty() => {
                let error = Ty::new(Head::Extern(name::ERROR), []);
                Ty::new(Head::Item(STANDARD.result), arguments.into_iter().chain([error]).take(2))
            }
            Def::External(name) => Ty::new(Head::Extern(name), arguments),
            Def::Module(_) => Ty::Unknown,
        }
    }

    pub fn bound(&mut self, path: &Path, subject: &Ty) -> Option<Bound> {
        let last = path.segments.last()?;
        let def = match self.reach(path, Namespace::Type) {
            Reached::Def(def, _) => def,
            // A trait that cannot be found is as unknown as a dependency's.
            _ => Def::External(Name::default()),
        };
        self.trait_bound(def, last, Some(subject))
    }

    /// Without a subject, the arguments that are left out are inferred.
    fn trait_bound(&mut self, def: Def, segment: &Segment, subject: Option<&Ty>) -> Option<Bound> {
        let mut arguments = self.arguments(segment);
        let head = match def {
            Def::Item(id) if self.context.item(id).kind == ItemKind::Trait => {
                arguments.insert(0, subject.cloned().unwrap_or_default());
                arguments = self.complete(id, arguments, subject.is_some());
                arguments.remove(0);
                Head::Item(id)
            }
            Def::External(name) => Head::Extern(name),
            _ => return None,
        };
        let binding = |argument: &Argument| {
            let Argument::Binding(word, ty) = argument else { return None };
            if self.output.is_some() {
                self.record_associated(*word, head);
            }
            Some((self.name(*word), self.ty(ty)))
        };
        let bindings: List<_> = segment.arguments.iter().filter_map(binding).collect();
        let bound = Bound { head, arguments: arguments.into_iter().collect(), bindings };
        if head != Head::Item(STANDARD.async_function) {
            return Some(bound);
        }
        let future = Bound { bindings: bound.bindings, ..Bound::new(STANDARD.future, []) };
        Some(Bound::new(STANDARD.function, bound.arguments.iter().cloned()).binding(name::OUTPUT, Ty::bounded(future)))
    }
}
