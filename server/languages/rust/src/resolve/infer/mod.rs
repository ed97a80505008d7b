//! Infers the types in one body, as far as it takes to say which member each name means.
//!
//! Rust needs a receiver's type to be known where a member is named, so one pass in the order of the code is enough.
//! Nothing is ever an error: types that do not fit are left as they are.

mod calls;
mod derives;
mod expansions;
mod exprs;
mod implicit;
mod macros;
mod members;
mod operators;
mod outside;
mod patterns;
mod selection;
mod table;
mod traits;
mod typed_body;

use std::sync::Arc;

use cairn_language_api::FileId;
use rustc_hash::FxHashSet;

use self::implicit::ImplicitUse;
use self::table::{State, Table, Taint};
use self::typed_body::Trace;
pub(super) use self::typed_body::{FLOAT_LITERAL, INTEGER_LITERAL, MemberUse, TypedBody};
use super::context::{Context, ItemId, ScopeId};
use super::lower::{Lowering, Place};
use super::output::Output;
use super::scope_traits::TraitMembers;
use super::standard::{STANDARD, name};
use super::ty::{Bound, Head, Ty};
use crate::syntax::{Body, Builds, ItemKind, OperatorSite, Type, Word};

const MAX_DEREFS: usize = 10;

struct Inference<'a, 'o> {
    context: Context<'a>,
    output: &'o mut Output<'a>,
    place: Place,
    table: Table,
    locals: Vec<Ty>,
    /// What `return` gives, in the innermost function, closure or async block.
    returned: Ty,
    /// For each loop around, what `break` gives, once one has been seen.
    loops: Vec<Option<Ty>>,
    /// What the bounds in scope say, supertraits included.
    assumptions: Vec<(Ty, Bound)>,
    /// Bounds that may tell a type once their subject is known.
    pending: Vec<(Ty, Bound)>,
    /// Uses of traits' members, with the traits' arguments, whose impls are chosen once all types are known.
    trait_uses: Vec<(Word, ItemId, Vec<Ty>)>,
    /// The operator of the expression that is about to be inferred.
    operator: Option<OperatorSite>,
    /// Calls of traits' methods that no name marks, resolved together with `trait_uses`.
    implicit_uses: Vec<ImplicitUse>,
    /// How many macro expansions this code is inside, and how many more the outermost invocation may lead to.
    expansion_depth: u32,
    expansion_budget: u32,
    /// The types that a value was only guessed to have.
    guessed_heads: FxHashSet<Head>,
    /// The traits in scope, and the scope that they are known for.
    traits: Option<(ScopeId, Vec<Arc<TraitMembers>>)>,
    /// Above zero inside a question or an attempt, during which pending bounds are left alone.
    depth: usize,
    /// How deeply questions about traits are nested, and how many more the outermost may lead to.
    nesting: usize,
    questions: u32,
    /// `None` unless the body is inferred for a check.
    trace: Option<Box<Trace>>,
}

pub(super) fn infer<'a>(context: Context<'a>, file: FileId, body: &Body, output: &mut Output<'a>) {
    infer_with_trace(context, file, body, output, None);
}

fn infer_with_trace<'a, 'o>(
    context: Context<'a>,
    file: FileId,
    body: &Body,
    output: &'o mut Output<'a>,
    trace: Option<Box<Trace>>,
) -> Inference<'a, 'o> {
    let item = body.item.map(|index| ItemId { file, index });
    let builds = item.map_or(context.names(file).builds, |id| context.item_builds(id));
    let place = Place { scope: ScopeId { file, index: body.scope }, item, builds };
    let mut inference = Inference::new(context, place, body, output);
    inference.trace = trace;
    inference.assume_bounds();
    if let Some((item, patterns)) = item.zip(body.parameters.as_ref()) {
        inference.enter(item, patterns);
    }
    inference.check(&body.value, &inference.returned.clone());
    inference.choose_impls();
    inference
}

impl<'a, 'o> Inference<'a, 'o> {
    fn new(context: Context<'a>, place: Place, body: &Body, output: &'o mut Output<'a>) -> Self {
        Inference {
            context,
            output,
            place,
            table: Table::default(),
            locals: vec![Ty::Unknown; body.locals as usize],
            returned: Ty::Unknown,
            loops: Vec::new(),
            assumptions: Vec::new(),
            pending: Vec::new(),
            trait_uses: Vec::new(),
            operator: None,
            implicit_uses: Vec::new(),
            expansion_depth: 0,
            expansion_budget: 0,
            guessed_heads: FxHashSet::default(),
            traits: None,
            depth: 0,
            nesting: 0,
            questions: 0,
            trace: None,
        }
    }

    fn enter(&mut self, item: ItemId, patterns: &[crate::syntax::Pattern]) {
        let signature = self.context.signature(item);
        for (pattern, ty) in patterns.iter().zip(signature.parameters.iter()) {
            let ty = self.instantiate(ty, None);
            self.bind(pattern, &ty);
        }
        self.returned = self.instantiate(&signature.ty, None);
    }

    fn lowering(&mut self) -> Lowering<'a, '_> {
        Lowering::new(self.context, self.place, Some(self.output))
    }

    fn written(&mut self, ty: &Type) -> Ty {
        let ty = self.lowering().ty(ty);
        self.instantiate(&ty, None)
    }

    /// Makes a declared type usable here: parameters become `arguments` if those are given, gaps become variables, and
    /// associated types are worked out.
    fn instantiate(&mut self, ty: &Ty, arguments: Option<&[Ty]>) -> Ty {
        match (ty, arguments) {
            (Ty::Parameter(number), Some(arguments)) => match arguments.get(usize::from(*number)) {
                Some(Ty::Unknown) | None => self.table.fresh(),
                Some(argument) => argument.clone(),
            },
            (Ty::Unknown, _) => self.table.fresh(),
            (Ty::Associated(projection), _) => {
                let subject = self.instantiate(&projection.subject, arguments);
                let bound = self.instantiate_bound(&projection.bound, arguments);
                self.project(&subject, bound, projection.name)
            }
            _ => ty.map(&mut |inner| self.instantiate(inner, arguments)),
        }
    }

    fn instantiate_bound(&mut self, bound: &Bound, arguments: Option<&[Ty]>) -> Bound {
        bound.map(&mut |ty| self.instantiate(ty, arguments))
    }

    fn fresh_arguments(&mut self, id: ItemId) -> Vec<Ty> {
        (0..self.context.item(id).generics.count).map(|_| self.table.fresh()).collect()
    }

    /// The type as far as it is known by now.
    fn known(&mut self, ty: &Ty) -> Ty {
        if matches!(self.table.shallow(ty), Ty::Variable(_)) && self.depth == 0 {
            self.settle();
        }
        self.table.shallow(ty).clone()
    }

    /// The same, with a number whose type is still open taken for the default one.
    fn concrete(&mut self, ty: &Ty) -> Ty {
        let ty = self.known(ty);
        match self.table.state(&ty) {
            Some(State::Integer) => standard(STANDARD.integers[0], []),
            Some(State::Float) => standard(STANDARD.floats[0], []),
            _ => ty,
        }
    }

    fn dereferenced(&mut self, ty: &Ty) -> Option<Ty> {
        let target = match ty {
            Ty::Applied(Head::Ref | Head::RefMut, _) => ty.argument(0),
            Ty::Applied(Head::Array, _) => Ty::new(Head::Slice, [ty.argument(0)]),
            Ty::Applied(Head::Item(_), _) | Ty::Parameter(_) | Ty::Bounded(_) | Ty::Associated(_) => {
                self.try_project(ty, Bound::new(STANDARD.deref, []), name::TARGET)?
            }
            _ => return None,
        };
        Some(self.concrete(&target))
    }

    /// The type and all that it dereferences to.
    fn autoderef(&mut self, ty: &Ty) -> Vec<Ty> {
        let mut steps = vec![self.concrete(ty)];
        while let Some(next) = self.dereferenced(&steps[steps.len() - 1].clone()).filter(|_| steps.len() < MAX_DEREFS) {
            steps.push(next);
        }
        steps
    }

    /// Learns what follows from a value of type `actual` standing where `expected` is wanted.
    fn coerce(&mut self, actual: &Ty, expected: &Ty) {
        let (actual, expected) = (self.table.shallow(actual).clone(), self.table.shallow(expected).clone());
        match (actual.head(), expected.head()) {
            (Some(Head::Never), _) => {}
            (Some(Head::Ref | Head::RefMut | Head::Pointer), Some(Head::Ref | Head::RefMut | Head::Pointer)) => {
                let (wanted, mut inner) = (expected.argument(0), Some(self.table.shallow(&actual.argument(0)).clone()));
                for _ in 0..MAX_DEREFS {
                    inner = inner.filter(|it| !self.table.unify(it, &wanted)).and_then(|it| self.dereferenced(&it));
                }
            }
            _ if self.table.unify(&actual, &expected) => {}
            // A value that stands for `impl Trait` meets its bounds.
            _ => {
                if let Ty::Bounded(bounds) = expected {
                    bounds.iter().for_each(|bound| self.require(actual.clone(), bound.clone()));
                }
            }
        }
    }

    /// What comes out of code outside the workspace that was given a value of this type.
    fn derived_from(&mut self, ty: &Ty) -> Ty {
        match self.table.origin_within(ty, Taint::Unknown) {
            None if self.table.may_be_own(ty) => self.table.fresh(),
            origin => self.table.foreign(origin),
        }
    }

    /// A template may rely on bounds and imports that only its calls have.
    fn in_template(&self) -> bool {
        self.place.item.is_some_and(|id| self.context.item(id).in_template)
    }

    fn builds(&self) -> Builds {
        self.place.builds
    }

    fn is_trait(&self, id: ItemId) -> bool {
        matches!(self.context.item(id).kind, ItemKind::Trait)
    }
}

fn standard(id: ItemId, arguments: impl IntoIterator<Item = Ty>) -> Ty {
    Ty::new(Head::Item(id), arguments)
}

fn future_of(output: Ty) -> Ty {
    Ty::bounded(Bound::new(STANDARD.future, []).binding(name::OUTPUT, output))
}
