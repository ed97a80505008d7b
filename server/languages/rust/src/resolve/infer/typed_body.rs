//! The result of inferring one body, as the checks read it.

use cairn_language_api::{Confidence, FileId, Name, ReferenceIndex, SymbolId};
use rustc_hash::FxHashMap;

use super::table::State;
use super::traits::Holds;
use super::{Inference, infer_with_trace};
use crate::resolve::context::{Context, ItemId};
use crate::resolve::lower::{Place, Reached};
use crate::resolve::names::Namespace;
use crate::resolve::output::Output;
use crate::resolve::ty::{Bound, Head, Ty};
use crate::syntax::{Body, Located, Path, Type, Word};

/// The head of a number's type that inference has left open.
pub const INTEGER_LITERAL: Head = Head::Missing(Name::of("{integer}"));
pub const FLOAT_LITERAL: Head = Head::Missing(Name::of("{float}"));

/// The parts of a type after this many are reported as unknown. Shared parts can make a type exponentially large.
const MAX_TYPE_SIZE: u32 = 64;

#[derive(Default)]
pub(super) struct Trace {
    /// By [`Located::index`]: the type, and whether it had no variable left when its expression was inferred.
    types: FxHashMap<u32, (Ty, bool)>,
    members: FxHashMap<ReferenceIndex, MemberUse>,
}

/// The method or associated item that inference chose for a name.
#[derive(Clone)]
pub struct MemberUse {
    /// For a member of a trait, the trait's declaration.
    pub member: ItemId,
    pub confidence: Confidence,
    /// The generic arguments of the member's owner, which for a trait start with `Self`.
    pub owner_arguments: Vec<Ty>,
}

impl Inference<'_, '_> {
    pub(super) fn infer_located(&mut self, located: &Located, expected: &Ty) -> Ty {
        let outer_builds = self.place.builds;
        self.place.builds = outer_builds & located.builds;
        let ty = self.expr(&located.expr, expected);
        self.place.builds = outer_builds;
        self.known(&ty);
        let is_complete = !self.table.contains(&ty, &|ty| matches!(ty, Ty::Variable(_) | Ty::Unknown));
        if let Some(trace) = &mut self.trace {
            trace.types.insert(located.index, (ty.clone(), is_complete));
        }
        ty
    }

    #[inline]
    pub(super) fn trace_member(&mut self, word: Word, member: ItemId, confidence: Confidence, owner_arguments: &[Ty]) {
        if let (Some(trace), Word::Used(reference)) = (&mut self.trace, word) {
            trace
                .members
                .insert(reference, MemberUse { member, confidence, owner_arguments: owner_arguments.to_vec() });
        }
    }
}

/// No type that it returns holds an inference variable.
pub struct TypedBody<'a, 'o> {
    inference: Inference<'a, 'o>,
    trace: Trace,
}

impl<'a, 'o> TypedBody<'a, 'o> {
    pub fn infer(context: Context<'a>, file: FileId, body: &Body, output: &'o mut Output<'a>) -> Self {
        let mut inference = infer_with_trace(context, file, body, output, Some(Box::default()));
        let trace = inference.trace.take().map(|trace| *trace).unwrap_or_default();
        TypedBody { inference, trace }
    }

    fn resolve_type(&self, ty: &Ty) -> Ty {
        self.resolve_type_within(ty, &mut { MAX_TYPE_SIZE })
    }

    fn resolve_type_within(&self, ty: &Ty, remaining_size: &mut u32) -> Ty {
        let Some(size) = remaining_size.checked_sub(1) else { return Ty::Unknown };
        *remaining_size = size;
        let ty = self.inference.table.shallow(ty);
        match self.inference.table.state(ty) {
            Some(State::Integer) => Ty::new(INTEGER_LITERAL, []),
            Some(State::Float) => Ty::new(FLOAT_LITERAL, []),
            Some(_) => Ty::Unknown,
            None => ty.map(&mut |inner| self.resolve_type_within(inner, remaining_size)),
        }
    }

    /// Returns the type of `located`, and whether it was known without the code that follows.
    pub fn get_type(&self, located: &Located) -> (Ty, bool) {
        let entry = self.trace.types.get(&located.index);
        entry.map(|(ty, is_complete)| (self.resolve_type(ty), *is_complete)).unwrap_or_default()
    }

    pub fn get_member(&self, word: Word) -> Option<MemberUse> {
        let Word::Used(reference) = word else { return None };
        let member_use = self.trace.members.get(&reference)?;
        let owner_arguments = member_use.owner_arguments.iter().map(|ty| self.resolve_type(ty)).collect();
        Some(MemberUse { owner_arguments, ..*member_use })
    }

    /// Returns the declarations that `word` stands for in other builds.
    pub fn list_alternatives(&self, word: Word) -> Vec<SymbolId> {
        let alternatives = self.inference.output.resolution.also.iter();
        alternatives.filter(|(reference, _)| Word::Used(*reference) == word).map(|&(_, symbol)| symbol).collect()
    }

    pub fn follow_path<'p>(&mut self, location: Place, path: &'p Path, namespace: Namespace) -> Reached<'p> {
        self.inference.place = location;
        self.inference.lowering().reach(path, namespace)
    }

    pub fn lower_type(&mut self, location: Place, ty: &Type) -> Ty {
        self.inference.place = location;
        let ty = self.inference.written(ty);
        self.resolve_type(&ty)
    }

    /// Returns the struct or variant that the path of a literal or a pattern names.
    pub fn find_constructor(&mut self, location: Place, path: &Path) -> Option<ItemId> {
        self.inference.place = location;
        self.inference.constructor(path).owner
    }

    /// Returns `ty` and all types that it dereferences to.
    pub fn list_deref_steps(&mut self, ty: &Ty) -> Vec<Ty> {
        let steps = self.inference.autoderef(ty);
        steps.iter().map(|step| self.resolve_type(step)).collect()
    }

    /// Looks for the method `word` on a receiver of type `receiver`.
    pub fn find_method(&mut self, location: Place, receiver: &Ty, word: Word) -> Option<ItemId> {
        self.inference.place = location;
        let steps = self.inference.autoderef(receiver);
        Some(self.inference.find_method(&steps, word)?.member)
    }

    /// Returns the traits that `ty` has by a bound, and their supertraits.
    pub fn list_bounds(&mut self, ty: &Ty) -> Vec<Head> {
        self.inference.bounds_of(ty).iter().map(|bound| bound.head).collect()
    }

    /// Returns `true` if an indexed impl, a derive or a bound may make `ty` implement the trait `trait_id`.
    pub fn has_impl(&mut self, ty: &Ty, trait_id: ItemId) -> bool {
        let holds = self.inference.probe(|inference| {
            let arguments = inference.fresh_arguments(trait_id);
            inference.solve(ty, &Bound::new(trait_id, arguments.into_iter().skip(1)))
        });
        holds > Holds::Maybe
    }
}
