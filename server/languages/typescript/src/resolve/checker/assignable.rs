//! Whether a value of one type fits another. In doubt it does: the code is taken to compile.

use super::evaluate::ARRAY;
use super::members::Member;
use super::signatures::Sig;
use super::types::Kind;
use super::{Checker, Ty};
use crate::resolve::builtins;
use crate::syntax::{Modifiers, Primitive};

/// Below this many members, types are taken to fit.
const MAX_DEPTH: usize = 3;

impl Checker<'_> {
    pub(super) fn is_assignable(&mut self, source: Ty, target: Ty) -> bool {
        self.fits(source, target, 0)
    }

    pub(super) fn is_primitive(&self, ty: Ty) -> bool {
        self.alternatives(ty).into_iter().all(|part| match self.kind(part) {
            Kind::Primitive(primitive) => !matches!(primitive, Primitive::Any | Primitive::Unknown | Primitive::Object),
            Kind::Literal(_) | Kind::Enum(_) => true,
            _ => false,
        })
    }

    fn fits(&mut self, source: Ty, target: Ty, depth: usize) -> bool {
        if source == target || [Ty::ANY, Ty::UNKNOWN].contains(&target) || [Ty::ANY, Ty::NEVER].contains(&source) {
            return true;
        }
        match depth {
            0 => self.cached(
                |this| &mut this.assignables,
                (source, target),
                true,
                |this| this.fits_now(source, target, 0),
            ),
            _ => self.step(true, |this| this.fits_now(source, target, depth)),
        }
    }

    fn fits_now(&mut self, source: Ty, target: Ty, depth: usize) -> bool {
        match (self.kind(source), self.kind(target)) {
            // Whether a value may be missing is not tracked, so it is held against none.
            (Kind::Union(parts), _) => {
                self.items(parts).into_iter().all(|part| part == Ty::NOTHING || self.fits(part, target, depth))
            }
            (_, Kind::Union(parts)) => self.items(parts).into_iter().any(|part| self.fits(source, part, depth)),
            (_, Kind::Intersection(parts)) => self.items(parts).into_iter().all(|part| self.fits(source, part, depth)),
            _ if target == Ty::NEVER || source == Ty::NOTHING => false,
            _ if target == Ty::NOTHING => false,
            (_, Kind::Parameter(_) | Kind::Index(..) | Kind::Conditional(..) | Kind::KeyOf(_)) => true,
            (Kind::Parameter(_) | Kind::Index(..) | Kind::Conditional(..) | Kind::KeyOf(_), _) => {
                let bound = self.apparent(source);
                bound == Ty::UNKNOWN && depth > 0 || self.fits(bound, target, depth)
            }
            _ if source == Ty::UNKNOWN => false,
            (Kind::External(_) | Kind::Returned(_), _) | (_, Kind::External(_) | Kind::Returned(_)) => true,
            (Kind::Intersection(parts), _) if self.is_primitive(target) => {
                self.items(parts).into_iter().any(|part| self.fits(part, target, depth))
            }
            (Kind::Enum(member), Kind::Enum(whole)) => self.enum_of(member) == whole,
            (Kind::Enum(_), _) if self.is_primitive(target) => [Ty::STRING, Ty::NUMBER].contains(&target),
            _ if target == Ty::OBJECT => !self.is_primitive(source),
            _ if self.is_primitive(target) => self.widened_literal(source) == target,
            (Kind::Rest(one), Kind::Rest(other)) => self.fits(one, other, depth),
            (Kind::Tuple(given), Kind::Tuple(wanted)) => {
                let (given, wanted) = (self.items(given), self.items(wanted));
                let is_rest = |this: &Self, ty| matches!(this.kind(ty), Kind::Rest(_));
                let fixed = wanted.iter().filter(|&&it| !is_rest(self, it)).count();
                let head = wanted.iter().take_while(|&&it| !is_rest(self, it)).count();
                (given.len() == fixed || given.len() > fixed && fixed < wanted.len())
                    && given.iter().zip(&wanted[..head]).all(|(&one, &other)| self.fits(one, other, depth + 1))
            }
            (_, Kind::Tuple(_)) => false,
            (_, Kind::Nominal(decl, wanted)) => match self.as_instance_of(source, decl) {
                // Which way each argument varies is not worked out, so either will do.
                Some(given) => given.into_iter().zip(self.items(wanted)).all(|(one, other)| {
                    let is_either = decl.file != builtins::FILE;
                    depth >= MAX_DEPTH
                        || self.fits(one, other, depth + 1)
                        || is_either && self.fits(other, one, depth + 1)
                }),
                None if Some(decl) == self.builtin_decl(ARRAY) => false,
                None if Some(decl) == self.builtin_decl(cairn_language_api::Name::of("Function")) => {
                    self.is_callable(source)
                }
                None => self.has_structure(source, target, depth),
            },
            _ => self.has_structure(source, target, depth),
        }
    }

    pub(super) fn is_callable(&mut self, ty: Ty) -> bool {
        !self.call_signatures(ty).is_empty() || !self.construct_signatures(ty).is_empty()
    }

    fn has_structure(&mut self, source: Ty, target: Ty, depth: usize) -> bool {
        if depth >= MAX_DEPTH {
            return true;
        }
        let is_primitive = self.is_primitive(source);
        let (names, mut shared) = (self.member_names(target), 0);
        let mut pairs = Vec::new();
        for &name in &names {
            let Some(wanted) = self.member(target, name) else { continue };
            match self
                .member(source, name)
                .filter(|given| !(given.is_assumed && (is_primitive || self.is_builtin(source))))
            {
                Some(given) if !self.can_stand_for(given, wanted) => return false,
                Some(given) => {
                    shared += 1;
                    pairs.extend(
                        (!given.is_assumed && given.decl != wanted.decl || given.env != wanted.env)
                            .then_some((given, wanted)),
                    );
                }
                None if wanted.optional || name == cairn_language_api::Name::of("toString") => {}
                None => return false,
            }
        }
        for signatures in [Self::call_signatures, Self::construct_signatures] {
            if let Some(&wanted) = signatures(self, target).last() {
                shared += 1;
                if !signatures(self, source).into_iter().any(|given| self.signature_fits(given, wanted, depth)) {
                    return false;
                }
            }
        }
        // A type whose members are all optional takes only what has one of them, or has no members at all.
        let is_unrelated =
            |this: &mut Self| is_primitive || this.is_callable(source) || !this.member_names(source).is_empty();
        if shared == 0 && !names.is_empty() && is_unrelated(self)
            || is_primitive && self.indexed_value(target).is_some()
        {
            return false;
        }
        pairs.into_iter().all(|(given, wanted)| {
            // A callback's type may be waiting for this very answer.
            given.decl.is_some_and(|decl| self.is_callback(decl)) || {
                let (given, wanted) = (self.type_of_member(given), self.type_of_member(wanted));
                given == Ty::NOTHING || self.fits(given, wanted, depth + 1)
            }
        })
    }

    pub(super) fn is_builtin(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), Kind::Nominal(decl, _) if decl.file == builtins::FILE)
            || matches!(self.kind(ty), Kind::Tuple(_))
    }

    fn can_stand_for(&self, given: Member, wanted: Member) -> bool {
        let is_hidden = |member: Member| member.decl.is_some_and(|it| self.entity(it).modifiers.has(Modifiers::HIDDEN));
        (wanted.optional || !given.optional) && (given.decl == wanted.decl || !is_hidden(given) && !is_hidden(wanted))
    }

    fn signature_fits(&mut self, given: Sig, wanted: Sig, depth: usize) -> bool {
        let has_room =
            self.required_count(given) <= self.parameters(wanted).len() || self.rest_parameter(wanted).is_some();
        let is_guard = |this: &Self, sig| this.signature(sig).is_some_and(|it| it.predicate.is_some());
        if !has_room || is_guard(self, wanted) && !is_guard(self, given) && self.implied_guard(given).is_none() {
            return false;
        }
        let expected = self.return_type(wanted);
        if [Ty::NOTHING, Ty::ANY, Ty::UNKNOWN].contains(&expected) || !self.type_parameters(given).is_empty() {
            return true;
        }
        let result = self.return_type(given);
        self.fits(result, expected, depth + 1)
    }
}
