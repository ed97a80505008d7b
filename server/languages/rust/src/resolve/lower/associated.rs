//! Associated types: which trait a written `T::Name` belongs to.

use cairn_language_api::{Confidence, Name, Target};

use smallvec::SmallVec;

use super::Lowering;
use crate::resolve::context::{Context, ItemId, ScopeId};
use crate::resolve::names::{Def, Namespace, best, declared_name};
use crate::resolve::ty::{Bound, Head, List, Ty};
use crate::syntax::{Argument, Builds, ItemKind, Path, Segment, Type, Word};

const MAX_SUPERTRAITS: usize = 64;

impl Lowering<'_, '_> {
    pub(super) fn record_associated(&mut self, word: Word, head: Head) {
        let declared = self.context.trait_member(head, self.name(word));
        self.record(word, declared.map_or(Target::External, |id| self.context.target(id, Confidence::Certain)));
    }

    /// `subject::name`. Without `bound`, the trait is the one that the bounds in scope give the subject.
    pub(super) fn associated(&mut self, subject: Ty, bound: Option<Bound>, segment: &Segment) -> Ty {
        let (context, name) = (self.context, self.name(segment.word));
        let arguments = self.arguments(segment);
        let Some(bound) = bound.or_else(|| self.bound_with(&subject, name)) else {
            if matches!(subject.head(), Some(Head::Extern(_))) {
                self.record(segment.word, Target::External);
            }
            return Ty::Unknown;
        };
        self.record_associated(segment.word, bound.head);
        // Inside an impl, its own associated types are known, whoever declares the trait.
        let own = self.items_around().last().and_then(|owner| context.member(owner, name).zip(Some(owner)));
        if let Some((member, owner)) = own
            && let (ItemKind::Alias(ty), ItemKind::Impl { .. }) =
                (&context.item(member).kind, &context.item(owner).kind)
            && self.own_trait().is_some_and(|own| own == bound)
            && subject == self.self_type()
        {
            let all: Vec<Ty> = (0..context.item(owner).generics.count).map(Ty::Parameter).chain(arguments).collect();
            return self.expand(member, |it| it.ty(ty)).unwrap_or_default().substitute(&all);
        }
        Ty::associated(subject, &bound, name)
    }

    /// The trait that is being declared or implemented here.
    fn own_trait(&mut self) -> Option<Bound> {
        let id = self.items_around().last()?;
        let item = self.context.item(id);
        match &item.kind {
            ItemKind::Trait => Some(Bound::new(id, (1..item.generics.count).map(Ty::Parameter))),
            ItemKind::Impl { implemented: Some(path), ty } => self.expand(id, |it| {
                let subject = it.ty(ty);
                it.bound(path, &subject)
            })?,
            _ => None,
        }
    }

    /// The bound on `subject` that has the associated type `name`; failing that, a dependency's that may have it.
    fn bound_with(&mut self, subject: &Ty, name: Name) -> Option<Bound> {
        let context = self.context;
        let own = if *subject == self.self_type() { self.own_trait() } else { None };
        if own.as_ref().is_some_and(|own| context.trait_member(own.head, name).is_some()) {
            return own;
        }
        let mut fallback = own;
        for id in self.items_around() {
            for (written, path) in &context.item(id).generics.bounds {
                let is_subject = match (written, subject) {
                    (Type::Parameter(one), Ty::Parameter(other)) => one == other,
                    (Type::OfSelf, _) => *subject == self.self_type(),
                    _ => false,
                };
                match is_subject.then(|| context.trait_head(context.scope_of(id), path)).flatten() {
                    Some(head) if context.trait_member(head, name).is_some() => {
                        // Its bindings may name the very type that is being looked for.
                        let is_plain =
                            path.segments.last()?.arguments.iter().all(|it| matches!(it, Argument::Binding(..)));
                        let plain = Bound { head, arguments: List::default(), bindings: List::default() };
                        let has_parameters = matches!(head, Head::Item(it) if context.item(it).generics.count > 1);
                        return if is_plain && !has_parameters {
                            Some(plain)
                        } else {
                            self.shallow_bound(id, path, subject, plain)
                        };
                    }
                    Some(head @ Head::Extern(_)) if fallback.is_none() => {
                        fallback = Some(Bound { head, arguments: List::default(), bindings: List::default() });
                    }
                    _ => {}
                }
            }
        }
        fallback
    }

    /// A bound with its arguments, as far as a few expansions give them.
    fn shallow_bound(&mut self, id: ItemId, path: &Path, subject: &Ty, plain: Bound) -> Option<Bound> {
        let spare = self.expansions.saturating_sub(8);
        self.expansions -= spare;
        let bound = self.expand(id, |it| it.bound(path, subject)).flatten();
        self.expansions += spare;
        bound.or(Some(plain))
    }
}

impl Context<'_> {
    /// The trait that a path in a declaration names, without a look at its arguments.
    fn trait_head(self, scope: ScopeId, path: &Path) -> Option<Head> {
        let mut names = path.segments.iter().map(|segment| declared_name(segment.word));
        let start = self.lexical(scope, names.next()?, Namespace::Type);
        match best(&names.fold(start, |found, name| self.step(&found, name, Namespace::Type)), Builds::ALL)? {
            Def::Item(id) => (self.item(id).kind == ItemKind::Trait).then_some(Head::Item(id)),
            Def::External(name) => Some(Head::Extern(name)),
            Def::Module(_) => None,
        }
    }

    /// A member of a trait or of one of its supertraits.
    pub fn trait_member(self, head: Head, name: Name) -> Option<ItemId> {
        let Head::Item(first) = head else { return None };
        let (mut traits, mut next): (SmallVec<ItemId, 4>, _) = (SmallVec::from([first]), 0);
        while let Some(&id) = traits.get(next).filter(|_| next < MAX_SUPERTRAITS) {
            if let Some(member) = self.member(id, name) {
                return Some(member);
            }
            for (_, path) in self.item(id).generics.bounds.iter().filter(|(subject, _)| *subject == Type::OfSelf) {
                match self.trait_head(self.scope_of(id), path) {
                    Some(Head::Item(parent)) if !traits.contains(&parent) => traits.push(parent),
                    _ => {}
                }
            }
            next += 1;
        }
        None
    }
}
