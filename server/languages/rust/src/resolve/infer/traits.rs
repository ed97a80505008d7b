//! Whether a type implements a trait, by which impl, and what its associated types then are.

use cairn_language_api::Name;
use smallvec::SmallVec;

use super::Inference;
use super::table::State;
use crate::resolve::context::ItemId;
use crate::resolve::standard::{STANDARD, name};
use crate::resolve::ty::{Bound, Head, Ty};

const MAX_DEPTH: usize = 12;
/// How many questions one question may lead to.
const QUESTIONS: u32 = 400;
const MAX_BOUNDS: usize = 128;
/// Older pending bounds are given up, which keeps long bodies linear.
const MAX_PENDING: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Holds {
    No,
    /// It takes knowledge that is out of reach, such as a dependency's impls.
    Maybe,
    /// It depends on types that are still open.
    Undecided,
    Yes,
}

/// Why a bound holds.
pub(super) enum Evidence {
    /// With the impl's arguments.
    Impl(ItemId, Vec<Ty>),
    Assumed(Bound),
    Derived,
}

impl Inference<'_, '_> {
    pub(super) fn assume_bounds(&mut self) {
        let context = self.context;
        for id in std::iter::successors(self.place.item, |&id| context.owner(id)) {
            self.assumptions.extend(context.signature(id).predicates.iter().cloned());
            if self.is_trait(id) {
                let arguments = (1..context.item(id).generics.count).map(Ty::Parameter);
                self.assumptions.push((Ty::Parameter(0), Bound::new(id, arguments)));
            }
        }
        let mut all = std::mem::take(&mut self.assumptions);
        self.elaborate(&mut all);
        let has_own = |(_, bound): &(Ty, Bound)| {
            bound.head.is_own() || bound.types().any(|ty| self.table.contains(ty, &Ty::is_own))
        };
        self.table.has_own_bounds = self.in_template() || all.iter().any(has_own);
        self.assumptions = all;
        // An associated type that one bound fixes may be the subject of another.
        for index in 0..self.assumptions.len() {
            if let Ty::Associated(_) = self.assumptions[index].0 {
                self.assumptions[index].0 = self.instantiate(&self.assumptions[index].0.clone(), None);
            }
        }
    }

    /// Adds what follows from each bound's trait: its supertraits, and its bounds on associated types.
    fn elaborate(&self, bounds: &mut Vec<(Ty, Bound)>) {
        let mut next = 0;
        while let Some((subject, bound)) = bounds.get(next).filter(|_| next < MAX_BOUNDS).cloned() {
            next += 1;
            let Head::Item(id) = bound.head else { continue };
            let arguments: SmallVec<Ty, 2> = [&subject].into_iter().chain(bound.arguments.iter()).cloned().collect();
            for (about, implied) in &self.context.signature(id).predicates {
                let mut implied = implied.map(&mut |ty| ty.substitute(&arguments));
                if *about == Ty::Parameter(0) {
                    implied.bindings = implied.bindings.iter().chain(bound.bindings.iter()).cloned().collect();
                }
                let entry = (about.substitute(&arguments), implied);
                if !matches!(about, Ty::Parameter(1..)) && !bounds.contains(&entry) {
                    bounds.push(entry);
                }
            }
        }
    }

    /// The traits that a type has by its nature or by the bounds in scope, not by an impl.
    pub(super) fn bounds_of(&mut self, ty: &Ty) -> Vec<Bound> {
        let mut own: Vec<(Ty, Bound)> = Vec::new();
        match ty {
            Ty::Variable(_) | Ty::Unknown => return Vec::new(),
            Ty::Bounded(bounds) => own.extend(bounds.iter().map(|bound| (ty.clone(), bound.clone()))),
            Ty::Associated(projection) => {
                if let Some((member, bound)) = self.declaring(&projection.subject, &projection.bound, projection.name) {
                    let arguments: Vec<Ty> =
                        [&projection.subject].into_iter().chain(bound.arguments.iter()).cloned().collect();
                    let declared =
                        self.context.signature(member).predicates.iter().filter(|it| matches!(it.0, Ty::Associated(_)));
                    own.extend(declared.map(|(_, bound)| (ty.clone(), bound.map(&mut |ty| ty.substitute(&arguments)))));
                }
            }
            _ => {}
        }
        self.elaborate(&mut own);
        let mut bounds: Vec<Bound> =
            own.into_iter().filter(|(subject, _)| subject == ty).map(|(_, bound)| bound).collect();
        for (subject, bound) in &self.assumptions {
            let mark = self.table.mark();
            if std::mem::discriminant(subject) == std::mem::discriminant(ty) && self.table.unify(subject, ty) {
                // A bound on a concrete type says nothing of that type with its arguments still open.
                bounds.extend((self.table.mark() == mark).then(|| bound.clone()));
                self.table.undo(mark);
            }
        }
        bounds
    }

    /// The member `name` of a trait or of a supertrait, with that trait's bound.
    pub(super) fn declaring(&self, subject: &Ty, bound: &Bound, name: Name) -> Option<(ItemId, Bound)> {
        let own = |bound: &Bound| match bound.head {
            Head::Item(id) => Some((self.context.member(id, name)?, bound.clone())),
            _ => None,
        };
        own(bound).or_else(|| {
            let mut all = vec![(subject.clone(), bound.clone())];
            self.elaborate(&mut all);
            all.iter().filter(|(about, _)| about == subject).find_map(|(_, bound)| own(bound))
        })
    }

    /// Notes a bound that must hold, if anything can be learnt from that.
    pub(super) fn require(&mut self, subject: Ty, bound: Bound) {
        let is_open = |ty: &Ty| self.table.contains(ty, &|ty| matches!(ty, Ty::Variable(_)));
        let may_tell = bound.head == Head::Item(STANDARD.function)
            || bound.types().any(is_open)
            || !bound.arguments.is_empty() && is_open(&subject);
        if may_tell {
            self.pending.push((subject, bound));
        }
    }

    /// Works off the pending bounds whose types have become known.
    pub(super) fn settle(&mut self) {
        for _ in 0..MAX_DEPTH {
            let excess = self.pending.len().saturating_sub(MAX_PENDING);
            let (mut waiting, mut progressed) = (std::mem::take(&mut self.pending), false);
            waiting.drain(..excess);
            waiting.retain(|(subject, bound)| {
                let stays = self.solve(subject, bound) == Holds::Undecided;
                progressed |= !stays;
                stays
            });
            waiting.append(&mut self.pending);
            self.pending = waiting;
            if !progressed {
                break;
            }
        }
    }

    /// `<subject as bound>::name`; a variable if that cannot be told yet.
    pub(super) fn project(&mut self, subject: &Ty, bound: Bound, name: Name) -> Ty {
        self.try_project(subject, bound, name).unwrap_or_else(|| self.table.fresh())
    }

    /// `None` if the type lacks the trait.
    pub(super) fn try_project(&mut self, subject: &Ty, bound: Bound, name: Name) -> Option<Ty> {
        let (holds, evidence) = self.ask(|this| this.select(subject, &bound))?;
        match (holds, evidence) {
            (Holds::No, _) => None,
            (_, Some(evidence)) => self.ask(|this| this.associated_type(subject, &bound, &evidence, name)),
            (Holds::Undecided, None) => {
                let value = self.table.fresh();
                self.pending.push((subject.clone(), bound.binding(name, value.clone())));
                Some(value)
            }
            (_, None) => Some(self.derived_from(subject)),
        }
    }

    /// Decides a bound, and learns what follows from it.
    pub(super) fn solve(&mut self, subject: &Ty, bound: &Bound) -> Holds {
        let solve = |this: &mut Self| {
            let (holds, evidence) = this.select(subject, bound);
            for (name, wanted) in bound.bindings.iter().filter(|_| matches!(holds, Holds::Yes | Holds::Maybe)) {
                let actual = match &evidence {
                    Some(evidence) => this.associated_type(subject, bound, evidence, *name),
                    None => this.derived_from(subject),
                };
                this.coerce(&actual, wanted);
            }
            holds
        };
        self.ask(solve).unwrap_or(Holds::Maybe)
    }

    /// Runs `attempt`, and then forgets all that it learnt.
    pub(super) fn probe<T>(&mut self, attempt: impl FnOnce(&mut Self) -> T) -> T {
        let (mark, pending) = (self.table.mark(), self.pending.len());
        self.depth += 1;
        let result = attempt(self);
        self.depth -= 1;
        self.table.undo(mark);
        self.pending.truncate(pending);
        result
    }

    /// Runs `question` unless too many others led to it.
    fn ask<T>(&mut self, question: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.nesting == 0 {
            self.questions = QUESTIONS;
        }
        self.questions = self.questions.checked_sub(1).filter(|_| self.nesting < MAX_DEPTH)?;
        (self.nesting, self.depth) = (self.nesting + 1, self.depth + 1);
        let answer = question(self);
        (self.nesting, self.depth) = (self.nesting - 1, self.depth - 1);
        Some(answer)
    }

    fn associated_type(&mut self, subject: &Ty, bound: &Bound, evidence: &Evidence, name: Name) -> Ty {
        match evidence {
            Evidence::Impl(id, arguments) if let Some(member) = self.context.member(*id, name) => {
                self.instantiate(&self.context.signature(member).ty, Some(arguments))
            }
            Evidence::Derived
                if name == name::TARGET
                    && let Some(target) = self.get_derived_target(subject) =>
            {
                target
            }
            Evidence::Assumed(assumed) => {
                let subject = self.table.shallow(subject).clone();
                let fixed =
                    |bound: &Bound| bound.bindings.iter().find(|(bound, _)| *bound == name).map(|(_, ty)| ty.clone());
                let declared = self.context.trait_member(bound.head, name);
                let context = self.context;
                let is_same = |other: &&Bound| context.trait_member(other.head, name) == declared;
                match fixed(assumed).or_else(|| self.bounds_of(&subject).iter().filter(is_same).find_map(fixed)) {
                    Some(ty) if ty != Ty::associated(subject.clone(), assumed, name) => self.instantiate(&ty, None),
                    _ => Ty::associated(subject, assumed, name),
                }
            }
            _ => match self.declaring(subject, bound, name).filter(|(_, declaring)| declaring.head != bound.head) {
                Some((_, supertrait)) => {
                    let supertrait = self.instantiate_bound(&supertrait.without_bindings(), None);
                    self.project(subject, supertrait, name)
                }
                None => self.table.fresh(),
            },
        }
    }

    /// Finds why a bound holds, its bindings aside, and commits to that if there is only one way.
    fn select(&mut self, subject: &Ty, bound: &Bound) -> (Holds, Option<Evidence>) {
        let subject = self.table.shallow(subject).clone();
        let heads: SmallVec<Head, 2> = match self.table.state(&subject) {
            Some(State::Integer) => STANDARD.integers.iter().copied().map(Head::Item).collect(),
            Some(State::Float) => STANDARD.floats.iter().copied().map(Head::Item).collect(),
            Some(_) if self.table.origin(&subject).is_some() && !bound.bindings.is_empty() => {
                return (Holds::Maybe, None);
            }
            Some(_) => return (Holds::Undecided, None),
            None if subject == Ty::Unknown => return (Holds::Maybe, None),
            None => subject.head().into_iter().collect(),
        };
        if let Ty::Applied(Head::Function, types) = &subject
            && let (Some((result, parameters)), true) =
                (types.split_last(), bound.head == Head::Item(STANDARD.function))
        {
            if let Some(Ty::Applied(Head::Tuple, expected)) = bound.arguments.first()
                && expected.len() != parameters.len()
            {
                return (Holds::No, None);
            }
            let parameters = Ty::new(Head::Tuple, parameters.iter().cloned());
            bound.arguments.iter().for_each(|wanted| _ = self.table.unify(wanted, &parameters));
            return (
                Holds::Yes,
                Some(Evidence::Assumed(bound.without_bindings().binding(name::OUTPUT, result.clone()))),
            );
        }
        let mut assumed = self.bounds_of(&subject);
        assumed.retain(|other| other.head == bound.head && self.probe(|this| this.unify_arguments(other, bound)));
        match &*assumed {
            [first, rest @ ..] if rest.iter().all(|other| other.arguments == first.arguments) => {
                self.unify_arguments(first, bound);
                (Holds::Yes, Some(Evidence::Assumed(first.clone())))
            }
            [_, ..] => (Holds::Undecided, None),
            [] => self.select_impl(&subject, &heads, bound),
        }
    }

    fn unify_arguments(&mut self, assumed: &Bound, wanted: &Bound) -> bool {
        assumed.arguments.iter().zip(wanted.arguments.iter()).all(|(assumed, wanted)| {
            let assumed = self.instantiate(assumed, None);
            self.table.unify(&assumed, wanted)
        })
    }

    /// Returns the impl that makes a bound hold, if exactly one does.
    pub(super) fn find_impl(&mut self, subject: &Ty, bound: &Bound) -> Option<ItemId> {
        match self.ask(|this| this.select(subject, bound))? {
            (_, Some(Evidence::Impl(id, _))) => Some(id),
            _ => None,
        }
    }

    /// Points each use of a trait's member at the impl's member, where one impl is known to apply.
    pub(super) fn choose_impls(&mut self) {
        self.settle();
        for (word, member, arguments) in std::mem::take(&mut self.trait_uses) {
            let (Some(declaring), Some((subject, rest))) = (self.context.owner(member), arguments.split_first()) else {
                continue;
            };
            let bound = Bound::new(declaring, rest.iter().cloned());
            // After an expansion, the rest of the body may still give a number its type.
            let applies_defaults = self.expansion_depth == 0;
            for ty in arguments.iter().filter(|_| applies_defaults) {
                let default = self.concrete(ty);
                self.table.unify(ty, &default);
            }
            if let Some((_, Some(Evidence::Impl(id, _)))) = self.ask(|this| this.select(subject, &bound)) {
                let members = self.context.members_named(id, self.context.item(member).name);
                if let Some(chosen) = members.min_by_key(|&it| self.context.item_builds(it).rank(self.builds())) {
                    self.output.redirect(word, chosen);
                }
            }
        }
        self.resolve_implicit_uses();
    }
}
