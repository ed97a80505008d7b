//! Chooses the impl that makes a bound hold.

use smallvec::SmallVec;

use super::Inference;
use super::traits::{Evidence, Holds};
use crate::resolve::context::ItemId;
use crate::resolve::impls::TraitImpl;
use crate::resolve::standard::{STANDARD, STD_FILE, name};
use crate::resolve::ty::{Bound, Head, Ty};
use crate::resolve::unit::Unit;
use crate::syntax::ItemKind;

/// With this many impls that fit, the types are too open for `cfg` to single one out.
const MAX_FITTING: usize = 16;

impl<'a> Inference<'a, '_> {
    /// The units that may hold an impl for these types, by the orphan rule.
    pub(super) fn units_for<'t>(
        &self,
        types: impl Iterator<Item = &'t Ty>,
        head: Option<Head>,
    ) -> SmallVec<&'a Unit, 4> {
        let mut units: SmallVec<&Unit, 4> = SmallVec::new();
        let mut add = |head: Option<Head>| {
            let file = if let Some(Head::Item(id)) = head { id.file } else { STD_FILE };
            let unit = self.context.unit(file);
            units.extend((!units.iter().any(|known| std::ptr::eq(*known, unit))).then_some(unit));
        };
        add(head);
        add(Some(Head::Item(ItemId { file: self.place.scope.file, index: 0 })));
        for ty in types.map(|ty| self.table.shallow(ty)) {
            add(ty.head());
            if let (Ty::Applied(_, inner), false) = (ty, ty.is_own()) {
                add(inner.first().and_then(|inner| self.table.shallow(inner).head()));
            }
        }
        units
    }

    pub(super) fn select_impl(&mut self, subject: &Ty, heads: &[Head], bound: &Bound) -> (Holds, Option<Evidence>) {
        let context = self.context;
        let units = self.units_for([subject].into_iter().chain(bound.arguments.iter()), Some(bound.head));
        let filed = |head: Option<Head>| {
            units.iter().filter_map(move |unit| context.impls(unit).of_traits.get(&(bound.head, head)))
        };
        let argument = bound.arguments.first().and_then(|first| self.table.shallow(first).item());
        let may_fit = |it: &&TraitImpl| it.argument.zip(argument).is_none_or(|(own, wanted)| own == wanted);
        let mut fitting: SmallVec<(ItemId, Holds), 2> = SmallVec::new();
        for is_blanket in [false, true] {
            let lists: SmallVec<_, 4> = if is_blanket {
                filed(None).collect()
            } else {
                heads.iter().flat_map(|&head| filed(Some(head))).collect()
            };
            for &TraitImpl { id, .. } in lists.into_iter().flatten().filter(may_fit) {
                if fitting.len() == MAX_FITTING {
                    return (Holds::Undecided, None);
                }
                let holds = self.probe(|this| {
                    this.match_impl(id, subject, Some(bound)).map(|arguments| this.meets_bounds(id, &arguments))
                });
                fitting.extend(holds.filter(|&holds| holds != Holds::No).map(|holds| (id, holds)));
            }
            if !is_blanket && fitting.is_empty() && self.is_derived(subject, bound.head) {
                return (Holds::Yes, Some(Evidence::Derived));
            }
            if !fitting.is_empty() {
                break;
            }
        }
        let rank =
            |&(id, holds): &(ItemId, Holds)| (context.item_builds(id).rank(self.builds()), holds == Holds::Maybe);
        if let Some(best) = (fitting.len() > 1).then(|| fitting.iter().map(rank).min()).flatten() {
            fitting.retain(|candidate| rank(candidate) == best);
        }
        match *fitting {
            [] => (self.without_impl(subject, bound.head), None),
            [(id, _)] if self.may_have_rivals(id, subject, bound) => (Holds::Undecided, None),
            [(id, holds)] => {
                let arguments = self.match_impl(id, subject, Some(bound)).unwrap_or_default();
                self.require_bounds(id, &arguments);
                let is_blanket = context.signature(id).ty.head().is_none_or(|head| !matches!(head, Head::Item(_)));
                (
                    if is_blanket && holds == Holds::Maybe { Holds::Maybe } else { Holds::Yes },
                    Some(Evidence::Impl(id, arguments)),
                )
            }
            _ => (Holds::Undecided, None),
        }
    }

    /// The workspace's one `From<Own> for usize` says nothing of a `From<_>`, since a foreign type has more.
    fn may_have_rivals(&self, id: ItemId, subject: &Ty, bound: &Bound) -> bool {
        let is_open = |argument: &Ty| matches!(self.table.shallow(argument), Ty::Variable(_));
        !id.is_standard()
            && !bound.head.is_own()
            && !self.table.contains(subject, &Ty::is_own)
            && bound.arguments.iter().any(is_open)
    }

    fn is_derived(&self, subject: &Ty, implemented: Head) -> bool {
        let (Ty::Applied(Head::Item(ty), _), Head::Item(implemented)) = (subject, implemented) else { return false };
        match &self.context.item(*ty).kind {
            ItemKind::Struct { derives, .. } | ItemKind::Enum { derives } => {
                derives.contains(&self.context.item(implemented).name)
            }
            _ => false,
        }
    }

    fn without_impl(&self, subject: &Ty, implemented: Head) -> Holds {
        match (implemented, subject.head()) {
            (Head::Item(id), head) if !id.is_standard() => {
                let may_hide = |unit: &&Unit| unit.implemented_by_macros.contains(&self.context.item(id).name);
                let is_concrete =
                    matches!(subject, Ty::Applied(..) | Ty::Variable(_)) && !matches!(head, Some(Head::Extern(_)));
                let is_hidden =
                    is_concrete && self.units_for([subject].into_iter(), Some(implemented)).iter().any(may_hide);
                if is_hidden { Holds::Maybe } else { Holds::No }
            }
            (_, Some(Head::Extern(_) | Head::Missing(_))) => Holds::Maybe,
            (Head::Item(id), _) if STANDARD.closed.contains(&id) => Holds::No,
            _ => Holds::Maybe,
        }
    }

    /// The arguments with which an impl is for this type and trait.
    pub(super) fn match_impl(&mut self, id: ItemId, subject: &Ty, bound: Option<&Bound>) -> Option<Vec<Ty>> {
        let signature = self.context.signature(id);
        // Macros implement a trait for tuples of every length, each with many parameters.
        if let (Ty::Applied(Head::Tuple, patterns), Ty::Applied(Head::Tuple, elements)) =
            (&signature.ty, self.table.shallow(subject))
        {
            (patterns.len() == elements.len()).then_some(())?;
        }
        let mut arguments = vec![Ty::Unknown; self.context.item(id).generics.count.into()];
        let of_trait = signature
            .implemented
            .iter()
            .zip(bound)
            .flat_map(|(own, wanted)| own.arguments.iter().zip(wanted.arguments.iter()));
        for (pattern, ty) in [(&signature.ty, subject)].into_iter().chain(of_trait) {
            self.match_type(pattern, ty, &mut arguments).then_some(())?;
        }
        self.fill(&mut arguments);
        Some(arguments)
    }

    fn fill(&mut self, arguments: &mut [Ty]) {
        arguments.iter_mut().filter(|argument| **argument == Ty::Unknown).for_each(|gap| *gap = self.table.fresh());
    }

    /// Like unifying with the instantiated pattern, but makes no variables where the type is known.
    fn match_type(&mut self, pattern: &Ty, ty: &Ty, arguments: &mut [Ty]) -> bool {
        match (pattern, self.table.shallow(ty)) {
            (Ty::Parameter(number), _) if let Some(gap @ Ty::Unknown) = arguments.get_mut(usize::from(*number)) => {
                *gap = ty.clone();
                true
            }
            (Ty::Applied(head, _), Ty::Applied(other, _)) if head != other => false,
            (Ty::Applied(_, patterns), Ty::Applied(_, types)) if patterns.len() == types.len() => {
                patterns.iter().zip(types.clone().iter()).all(|(pattern, ty)| self.match_type(pattern, ty, arguments))
            }
            _ => {
                self.fill(arguments);
                let pattern = self.instantiate(pattern, Some(arguments));
                self.table.unify(&pattern, ty)
            }
        }
    }

    /// How well an item's bounds hold for these arguments.
    pub(super) fn meets_bounds(&mut self, id: ItemId, arguments: &[Ty]) -> Holds {
        let mut weakest = Holds::Yes;
        for (subject, bound) in &self.context.signature(id).predicates {
            // Of a dependency's trait nothing can be learnt.
            let holds = if let Head::Extern(name) = bound.head {
                if name::MARKERS.contains(&name) { Holds::Yes } else { Holds::Maybe }
            } else {
                let (subject, bound) =
                    (self.instantiate(subject, Some(arguments)), self.instantiate_bound(bound, Some(arguments)));
                self.solve(&subject, &bound)
            };
            weakest = weakest.min(holds);
            if weakest == Holds::No {
                break;
            }
        }
        weakest
    }

    pub(super) fn require_bounds(&mut self, id: ItemId, arguments: &[Ty]) {
        for (subject, bound) in
            self.context.signature(id).predicates.iter().filter(|(_, it)| it.types().next().is_some())
        {
            let (subject, bound) =
                (self.instantiate(subject, Some(arguments)), self.instantiate_bound(bound, Some(arguments)));
            self.require(subject, bound);
        }
    }
}
