//! Finds the method, associated item or field that a name means on a type.

use cairn_language_api::{Confidence, Name, Target};

use smallvec::SmallVec;

use super::table::Taint;
use super::traits::Holds;
use super::{Inference, standard};
use crate::resolve::context::ItemId;
use crate::resolve::standard::{STANDARD, name};
use crate::resolve::ty::{Bound, Head, Ty};
use crate::syntax::{Builds, ItemKind, Word};

/// A member, and the type for which it is to be used.
#[derive(Clone)]
pub(super) struct Pick {
    pub member: ItemId,
    pub subject: Ty,
    pub confidence: Confidence,
}

/// In the order in which Rust prefers them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Inherent,
    /// A trait that the type has by a bound.
    Assumed,
    Trait,
    /// An impl of a dependency's trait, which is in scope or may be.
    UnknownTrait {
        is_imported: std::cmp::Reverse<bool>,
    },
}

#[derive(Clone, Copy, PartialEq)]
struct Candidate {
    member: ItemId,
    source: Source,
}

type Candidates = SmallVec<Candidate, 4>;

const TUPLE_FIELDS: [Name; 12] = [
    Name::of("0"),
    Name::of("1"),
    Name::of("2"),
    Name::of("3"),
    Name::of("4"),
    Name::of("5"),
    Name::of("6"),
    Name::of("7"),
    Name::of("8"),
    Name::of("9"),
    Name::of("10"),
    Name::of("11"),
];

impl Inference<'_, '_> {
    fn candidates(&mut self, types: &[Ty], name: Name) -> Candidates {
        let (context, scope) = (self.context, self.place.scope);
        if self.traits.as_ref().is_none_or(|(known_for, _)| *known_for != scope) {
            let scopes =
                std::iter::successors(Some(scope), |&inner| context.block_parent(inner)).chain([STANDARD.prelude]);
            self.traits = Some((scope, scopes.map(|scope| context.trait_members(scope)).collect()));
        }
        let around = self.place.item.and_then(|id| context.owner(id));
        let implemented = around.and_then(|id| context.signature(id).implemented.as_ref()).map(|bound| bound.head);
        let mut found = Candidates::new();
        let mut add = |member: ItemId, source| {
            let candidate = Candidate { member, source };
            if !matches!(context.item(member).kind, ItemKind::Alias(_)) && !found.contains(&candidate) {
                found.push(candidate);
            }
        };
        for ty in types {
            for bound in self.bounds_of(ty) {
                if let Head::Item(id) = bound.head {
                    let source = if matches!(ty, Ty::Applied(..)) { Source::Trait } else { Source::Assumed };
                    context.members_named(id, name).for_each(|member| add(member, source));
                }
            }
            let Some(head) = ty.head().filter(|_| !ty.is_reference()) else { continue };
            for impls in self.units_for([ty].into_iter(), None).into_iter().map(|unit| context.impls(unit)) {
                let inherent = impls.inherent.get(&(head, name)).into_iter().flatten();
                inherent
                    .filter(|&&member| context.can_see(member, scope))
                    .for_each(|&member| add(member, Source::Inherent));
                for &member in impls.of_unknown_traits.get(&(head, name)).into_iter().flatten() {
                    let of = context
                        .owner(member)
                        .and_then(|id| context.signature(id).implemented.as_ref())
                        .map(|it| it.head);
                    let mut in_scope = self.traits.iter().flat_map(|(_, traits)| traits);
                    let is_imported = of == implemented
                        || matches!(of, Some(Head::Extern(name)) if in_scope.any(|traits| traits.external.contains(&name)));
                    add(member, Source::UnknownTrait { is_imported: std::cmp::Reverse(is_imported) });
                }
            }
        }
        let in_scope = self.traits.iter().flat_map(|(_, traits)| traits).filter_map(|traits| traits.by_name.get(&name));
        in_scope.flatten().for_each(|&member| add(member, Source::Trait));
        if let Some(Head::Item(id)) = implemented {
            context.members_named(id, name).for_each(|member| add(member, Source::Trait));
        }
        if found.len() > 1 {
            found.sort_by_key(|it| (it.source, context.item_builds(it.member).rank(self.builds())));
        }
        found
    }

    /// Whether a candidate is a member of `subject`.
    fn applies(&mut self, candidate: Candidate, subject: &Ty, among_several: bool) -> Holds {
        let Some(owner) = self.context.owner(candidate.member) else { return Holds::No };
        if matches!(subject, Ty::Variable(_) | Ty::Unknown) {
            return Holds::No;
        }
        self.probe(|this| match candidate.source {
            Source::Assumed if this.bounds_of(subject).iter().any(|it| it.head == Head::Item(owner)) => Holds::Yes,
            Source::Assumed if !matches!(subject, Ty::Applied(..)) => Holds::No,
            Source::Assumed | Source::Trait => {
                let arguments = this.fresh_arguments(owner);
                this.solve(subject, &Bound::new(owner, arguments.into_iter().skip(1)))
            }
            Source::Inherent | Source::UnknownTrait { .. } => match this.match_impl(owner, subject, None) {
                Some(arguments) if among_several && this.meets_bounds(owner, &arguments) == Holds::No => Holds::Maybe,
                Some(_) => Holds::Yes,
                None => Holds::No,
            },
        })
    }

    /// What `Self` is if a receiver of type `step`, borrowed as `borrow`, is the method's `self`.
    fn subject_for(&mut self, member: ItemId, step: &Ty, borrow: Option<Head>) -> Option<Ty> {
        let owner = self.context.owner(member)?;
        let own_type = if self.is_trait(owner) { &Ty::Parameter(0) } else { &self.context.signature(owner).ty };
        let (mut declared, mut actual, mut borrow) =
            (self.context.signature(member).parameters.first()?, step.clone(), borrow);
        while declared != own_type {
            let Ty::Applied(wrapper, inner) = declared else { return None };
            match borrow.take() {
                Some(borrow) if borrow == *wrapper => {}
                None if matches!(&actual, Ty::Applied(head, _) if head == wrapper) => {
                    actual = self.concrete(&actual.argument(0))
                }
                _ => return None,
            }
            declared = inner.first()?;
        }
        Some(borrow.map_or_else(|| actual.clone(), |borrow| Ty::new(borrow, [actual.clone()])))
    }

    /// Rust's own search: each dereference of the receiver in turn, as it is, then borrowed, then mutably borrowed.
    pub(super) fn find_method(&mut self, steps: &[Ty], word: Word) -> Option<Pick> {
        let context = self.context;
        let mut candidates = self.candidates(steps, self.output.name(word));
        candidates.retain(|it| matches!(context.item(it.member).kind, ItemKind::Function { has_self: true, .. }));
        let mut fallback = None;
        for step in steps.iter().filter(|_| !candidates.is_empty()) {
            // An impl for `&T` would fit a foreign value's borrow, and hide that value's own method.
            if self.table.origin_within(step, Taint::Unknown).is_some() {
                break;
            }
            for borrow in [None, Some(Head::Ref), Some(Head::RefMut)] {
                let subject = |this: &mut Self, member| this.subject_for(member, step, borrow);
                if let Some(pick) = self.choose(&candidates, subject, word, &mut fallback) {
                    return Some(pick).filter(|pick| !self.forwards(pick));
                }
            }
        }
        let is_outside = steps.last().is_some_and(|last| matches!(last.head(), Some(Head::Extern(_)) | None));
        // A dependency's type has methods of its own, of which any may be the one.
        fallback
            .take_if(|it| is_outside && it.member.is_standard() && context.owner(it.member) != Some(STANDARD.clone));
        fallback.or_else(|| self.only_trait(&candidates, steps.iter().find(|step| !step.is_reference())?))
    }

    /// Whether a method of an impl for a dependency's type seems to call itself, and so calls that type's own.
    fn forwards(&self, pick: &Pick) -> bool {
        let context = self.context;
        let Some((function, owner)) = self.place.item.and_then(|id| Some((id, context.owner(id)?))) else {
            return false;
        };
        matches!(pick.subject.head(), Some(Head::Extern(_)))
            && context.item(function).name == context.item(pick.member).name
            && context.signature(owner).ty.head() == pick.subject.head()
    }

    pub(super) fn find_associated(&mut self, ty: &Ty, word: Word) -> Option<Pick> {
        let candidates = self.candidates(std::slice::from_ref(ty), self.output.name(word));
        let mut fallback = None;
        let found = self.choose(&candidates, |_, _| Some(ty.clone()), word, &mut fallback);
        found.filter(|pick| !self.forwards(pick)).or(fallback).or_else(|| self.only_trait(&candidates, ty))
    }

    /// The first candidate that applies. The first that may apply is left in `fallback`.
    fn choose(
        &mut self,
        candidates: &[Candidate],
        subject_for: impl Fn(&mut Self, ItemId) -> Option<Ty>,
        word: Word,
        fallback: &mut Option<Pick>,
    ) -> Option<Pick> {
        for (position, &candidate) in candidates.iter().enumerate() {
            let Some(subject) = subject_for(self, candidate.member) else { continue };
            let pick = Pick { member: candidate.member, subject, confidence: Confidence::Certain };
            match self.applies(candidate, &pick.subject, candidates.len() > 1) {
                Holds::No => {}
                Holds::Maybe if !pick.member.is_standard() && self.is_usual(&pick.subject, pick.member) => {}
                Holds::Maybe => {
                    let is_better = |known: &Pick| known.member.is_standard() && !pick.member.is_standard();
                    if fallback.as_ref().is_none_or(is_better) {
                        // The model may lack a method of the type's own that comes first.
                        let is_sure = pick.subject.is_own() || !matches!(pick.subject, Ty::Applied(..));
                        *fallback = Some(if is_sure { pick } else { Pick { confidence: Confidence::Guess, ..pick } });
                    }
                }
                Holds::Undecided | Holds::Yes => {
                    self.note_twins(word, &pick, &candidates[position + 1..]);
                    return Some(pick);
                }
            }
        }
        None
    }

    /// Records the members that take the chosen one's place in other builds.
    fn note_twins(&mut self, word: Word, pick: &Pick, rest: &[Candidate]) {
        for &other in rest.iter().filter(|other| other.source == Source::Inherent) {
            let builds = self.context.item_builds(other.member);
            let is_twin = builds & self.context.item_builds(pick.member) == Builds::NONE
                && (builds == Builds::NONE || builds & self.builds() != Builds::NONE);
            if is_twin && self.applies(other, &pick.subject, false) == Holds::Yes {
                self.output.also(word, other.member);
            }
        }
    }

    /// With no impl in sight, as when a macro makes it: the one trait of the workspace in scope that has the name.
    fn only_trait(&self, candidates: &[Candidate], subject: &Ty) -> Option<Pick> {
        let mut own = candidates.iter().filter(|it| it.source == Source::Trait && !it.member.is_standard());
        let member = own.next().filter(|_| own.next().is_none())?.member;
        // No macro can implement a trait for a generic parameter.
        let is_known = !matches!(subject, Ty::Variable(_) | Ty::Unknown)
            && !matches!(subject.head(), Some(Head::Extern(_)))
            && (self.in_template() || !matches!(subject, Ty::Parameter(_)));
        let pick = || Pick { member, subject: subject.clone(), confidence: Confidence::Guess };
        (is_known && !self.is_usual(subject, member)).then(pick)
    }

    /// Whether a type from outside the workspace is likely to have a method of this name by itself.
    fn is_usual(&self, subject: &Ty, member: ItemId) -> bool {
        let inner =
            if subject.is_reference() { self.table.shallow(&subject.argument(0)).clone() } else { subject.clone() };
        matches!(inner, Ty::Applied(..))
            && !inner.is_own()
            && STANDARD.methods.contains(&self.context.item(member).name)
    }

    /// The field `word` of a struct or variant, with its type.
    pub(super) fn field_of(&mut self, owner: ItemId, arguments: &[Ty], word: Word) -> Option<(ItemId, Ty)> {
        let context = self.context;
        let visible =
            context.members_named(owner, self.output.name(word)).filter(|&id| context.can_see(id, self.place.scope));
        let mut fields: SmallVec<ItemId, 1> =
            visible.filter(|&id| matches!(context.item(id).kind, ItemKind::Field { .. })).collect();
        if fields.len() > 1 {
            fields.sort_by_key(|&id| context.item_builds(id).rank(self.builds()));
        }
        let (&field, twins) = fields.split_first()?;
        self.output.item(word, field);
        twins.iter().for_each(|&twin| self.output.also(word, twin));
        Some((field, self.instantiate(&context.signature(field).ty, Some(arguments))))
    }

    pub(super) fn field(&mut self, receiver: &Ty, word: Word) -> Ty {
        let mut step = self.concrete(receiver);
        for _ in 0..super::MAX_DEREFS {
            let found = match &step {
                Ty::Applied(Head::Item(id), _) if *id == STANDARD.projected => {
                    self.projected_field(&step.argument(0), word)
                }
                Ty::Applied(Head::Item(id), arguments) => self.field_of(*id, arguments, word).map(|(_, ty)| ty),
                Ty::Applied(Head::Tuple, elements) => TUPLE_FIELDS
                    .iter()
                    .zip(elements.iter())
                    .find(|(name, _)| word == Word::Bare(**name))
                    .map(|(_, ty)| ty.clone()),
                _ => None,
            };
            match found.ok_or_else(|| self.dereferenced(&step)) {
                Ok(ty) => return ty,
                Err(Some(next)) => step = next,
                Err(None) => break,
            }
        }
        if self.is_settled(&step) && !step.is_own() {
            self.output.target(word, Target::External);
        }
        self.derived_from(&step)
    }

    /// The result of `project` on a pinned struct, a method that the pin projection macros make.
    pub(super) fn projection(&mut self, steps: &[Ty], name: Name) -> Option<Ty> {
        let pinned = steps.iter().position(|step| step.head() == Some(Head::Item(STANDARD.pin)))?;
        let ty = steps.get(pinned + 1).filter(|ty| ty.is_own() && matches!(name, name::PROJECT | name::PROJECT_REF))?;
        let borrow = if name == name::PROJECT { Head::RefMut } else { Head::Ref };
        Some(standard(STANDARD.projected, [Ty::new(borrow, [ty.clone()])]))
    }

    fn projected_field(&mut self, borrowed: &Ty, word: Word) -> Option<Ty> {
        let Ty::Applied(Head::Item(owner), arguments) = borrowed.argument(0) else { return None };
        let (field, ty) = self.field_of(owner, &arguments, word)?;
        let ty = Ty::new(borrowed.head()?, [ty]);
        let is_pinned = matches!(self.context.item(field).kind, ItemKind::Field { pinned: true, .. });
        Some(if is_pinned { standard(STANDARD.pin, [ty]) } else { ty })
    }
}
