//! Paths as values, calls and closures.

use cairn_language_api::{Confidence, Name, Target};

use super::members::Pick;
use super::{Inference, future_of, standard};
use crate::resolve::context::ItemId;
use crate::resolve::lower::Reached;
use crate::resolve::names::{Def, Namespace};
use crate::resolve::standard::{STANDARD, name};
use crate::resolve::ty::{Bound, Head, Ty};
use crate::syntax::{Closure, Expr, ItemKind, Path, Root, Segment, Shape, Word};

const THREAD_LOCAL: Name = Name::of("thread_local");
const TASK_LOCAL: Name = Name::of("task_local");

impl Inference<'_, '_> {
    pub(super) fn path_value(&mut self, path: &Path) -> Ty {
        let Some(last) = path.segments.last() else { return self.constructor_of_root(path) };
        let reached = self.lowering().reach(path, Namespace::Value);
        let written = self.written_arguments(last);
        match reached {
            Reached::Def(Def::Item(id), owner) => {
                let mut arguments = self.fresh_arguments(id);
                let owner = self.instantiate(&owner, None);
                let given = if let Ty::Applied(_, given) = &owner { &given[..] } else { &written };
                arguments.iter_mut().zip(given).for_each(|(argument, given)| *argument = given.clone());
                self.item_value(id, &arguments)
            }
            Reached::Def(..) => self.outside_value(&written),
            Reached::Member(ty, _) => self.associated_value(&ty, last, written),
            Reached::TraitMember(subject, bound, _) => {
                let (subject, bound) = (self.instantiate(&subject, None), self.instantiate_bound(&bound, None));
                let Some((member, bound)) = self.declaring(&subject, &bound, self.output.name(last.word)) else {
                    let is_outside = !matches!(bound.head, Head::Item(id) if !id.is_standard());
                    self.output.target(last.word, if is_outside { Target::External } else { Target::Unresolved });
                    return Ty::Unknown;
                };
                let arguments = [subject].into_iter().chain(bound.arguments.iter().cloned()).collect();
                self.member_value(member, arguments, last, written, Confidence::Certain)
            }
            Reached::Nothing => {
                self.type_among_values(path, last.word);
                Ty::Unknown
            }
        }
    }

    /// A macro may be given a type. A name that is a module's or a crate's may be meant in any other way.
    fn type_among_values(&mut self, path: &Path, last: Word) {
        if let Reached::Def(def, _) = self.lowering().reach(path, Namespace::Type)
            && (!matches!(def, Def::Item(_)) || self.context.scopes_of(def).next().is_some())
        {
            self.output.target(last, Target::Unresolved);
        }
    }

    /// `Self` as a value.
    fn constructor_of_root(&mut self, path: &Path) -> Ty {
        let Root::Type(ty) = &path.root else { return Ty::Unknown };
        match self.written(ty) {
            Ty::Applied(Head::Item(id), arguments) => self.item_value(id, &arguments),
            _ => Ty::Unknown,
        }
    }

    fn written_arguments(&mut self, segment: &Segment) -> Vec<Ty> {
        if segment.arguments.is_empty() {
            return Vec::new();
        }
        let arguments = self.lowering().arguments(segment);
        arguments.iter().map(|argument| self.instantiate(argument, None)).collect()
    }

    fn associated_value(&mut self, ty: &Ty, segment: &Segment, mut written: Vec<Ty>) -> Ty {
        let ty = self.instantiate(ty, None);
        let ty = self.known(&ty);
        let pick = self.find_associated(&ty, segment.word);
        let is_certain = pick.as_ref().is_some_and(|pick| pick.confidence == Confidence::Certain);
        if let Some(pick) = (!is_certain).then(|| self.find_derived_member(&ty, segment.word)).flatten().or(pick) {
            return self.picked_value(pick, segment, written);
        }
        if !matches!(ty, Ty::Variable(_) | Ty::Applied(Head::Missing(_), _)) && !self.may_gain_members(&ty) {
            self.output.target(segment.word, Target::External);
        }
        // What a macro calls `new` makes the type, by convention.
        if self.output.name(segment.word) == name::NEW && (ty.is_own() || matches!(ty.head(), Some(Head::Missing(_)))) {
            return Ty::new(Head::Function, [ty]);
        }
        if let Some(value) = self.guess_associated_value(&ty, segment.word) {
            return value;
        }
        // Arguments that are left out, as in `Vec::of(…)`, bring nothing with them.
        let is_bare = matches!(ty, Ty::Applied(head @ (Head::Item(_) | Head::Extern(_)), _) if !head.is_own())
            && !ty.any(&mut |argument| !matches!(self.table.shallow(argument), Ty::Variable(_)));
        written.extend((!is_bare).then_some(ty));
        self.outside_value(&written)
    }

    fn picked_value(&mut self, pick: Pick, segment: &Segment, written: Vec<Ty>) -> Ty {
        let Some(owner) = self.context.owner(pick.member) else { return Ty::Unknown };
        let arguments = if self.is_trait(owner) {
            let mut arguments = self.fresh_arguments(owner);
            arguments[0] = pick.subject;
            arguments
        } else {
            let arguments = self.match_impl(owner, &pick.subject, None).unwrap_or_else(|| self.fresh_arguments(owner));
            self.require_bounds(owner, &arguments);
            arguments
        };
        self.member_value(pick.member, arguments, segment, written, pick.confidence)
    }

    /// Records the use of a member whose owner has these `arguments`, and gives its type.
    fn member_value(
        &mut self,
        member: ItemId,
        mut arguments: Vec<Ty>,
        segment: &Segment,
        written: Vec<Ty>,
        confidence: Confidence,
    ) -> Ty {
        self.output.target(segment.word, self.context.target(member, confidence));
        self.trace_member(segment.word, member, confidence, &arguments);
        if let Some(owner) = self.context.owner(member).filter(|&owner| self.is_trait(owner)) {
            self.trait_uses.push((segment.word, member, arguments.clone()));
            let bound = Bound::new(owner, arguments[1..].iter().cloned());
            self.require(arguments[0].clone(), bound);
        }
        arguments.extend(written);
        arguments.resize_with(self.context.item(member).generics.count.into(), || self.table.fresh());
        self.note_forwarding_call(segment.word, member, &arguments);
        self.item_value(member, &arguments)
    }

    fn item_value(&mut self, id: ItemId, arguments: &[Ty]) -> Ty {
        let (context, item, signature) = (self.context, self.context.item(id), self.context.signature(id));
        let ty = self.instantiate(&signature.ty, Some(arguments));
        let mut types: Vec<Ty> = match item.kind {
            ItemKind::Function { .. } => {
                signature.parameters.iter().map(|it| self.instantiate(it, Some(arguments))).collect()
            }
            ItemKind::Struct { shape: Shape::Tuple, .. } | ItemKind::Variant(Shape::Tuple) => context
                .members(id)
                .map(|(field, _)| self.instantiate(&context.signature(field).ty, Some(arguments)))
                .collect(),
            // These macros put a key in place of the value.
            _ => match item.condition.wrappers.last() {
                Some(&THREAD_LOCAL) => return standard(STANDARD.local_key, [ty]),
                Some(&TASK_LOCAL) => return Ty::new(Head::Missing(Name::of("LocalKey")), [ty]),
                _ => return ty,
            },
        };
        self.require_bounds(id, arguments);
        types.push(if matches!(item.kind, ItemKind::Function { is_async: true, .. }) { future_of(ty) } else { ty });
        Ty::new(Head::Function, types)
    }

    pub(super) fn call(&mut self, callee: &Expr, arguments: &[Expr], expected: &Ty) -> Ty {
        let callee = self.expr(callee, &Ty::Unknown);
        for step in self.autoderef(&callee) {
            if let Some(types) = self.function_types(&step) {
                return self.apply(&types, arguments, expected);
            }
        }
        self.call_outside(&callee, arguments)
    }

    /// The parameters and then the result of what can be called.
    fn function_types(&mut self, ty: &Ty) -> Option<Vec<Ty>> {
        let is_function = |bound: &Bound| bound.head == Head::Item(STANDARD.function);
        let bound = match ty {
            Ty::Applied(Head::Function, types) => return Some(types.to_vec()),
            Ty::Variable(_) => {
                let is_about =
                    |(subject, bound): &&(Ty, Bound)| is_function(bound) && self.table.shallow(subject) == ty;
                self.pending.iter().rfind(is_about)?.1.clone()
            }
            _ => {
                let bound = self.bounds_of(ty).into_iter().find(is_function)?;
                self.instantiate_bound(&bound, None)
            }
        };
        let Ty::Applied(_, parameters) = self.table.shallow(bound.arguments.first()?) else { return None };
        Some(
            parameters
                .iter()
                .cloned()
                .chain([bound.bindings.first().map_or(Ty::Unknown, |(_, ty)| ty.clone())])
                .collect(),
        )
    }

    /// Checks the arguments of a function whose `types` are its parameters and then its result.
    fn apply(&mut self, types: &[Ty], arguments: &[Expr], expected: &Ty) -> Ty {
        let Some((result, parameters)) = types.split_last() else { return Ty::Unknown };
        // What is expected of the result can tell the arguments, except through a reference, which may be coerced.
        if matches!(self.table.shallow(result), Ty::Applied(Head::Item(_), _)) && !arguments.is_empty() {
            self.table.unify(result, expected);
        }
        // Closures come last, since the other arguments may tell their parameters.
        for closures in [false, true] {
            for (position, argument) in arguments.iter().enumerate() {
                if matches!(argument.without_location(), Expr::Closure(_)) == closures {
                    self.check(argument, parameters.get(position).unwrap_or(&Ty::Unknown));
                }
            }
        }
        result.clone()
    }

    pub(super) fn method_call(&mut self, receiver: &Expr, method: &Segment, arguments: &[Expr], expected: &Ty) -> Ty {
        let receiver = self.expr(receiver, &Ty::Unknown);
        let name = self.output.name(method.word);
        let receiver = self.told_by_method(receiver, name);
        let steps = self.autoderef(&receiver);
        let mut written = self.written_arguments(method);
        let last = steps.last().cloned().unwrap_or_default();
        if let Some(pick) = self.find_method(&steps, method.word).or_else(|| self.method_inside(&last, method)) {
            let is_guessed = steps.iter().filter_map(Ty::head).any(|head| self.guessed_heads.contains(&head));
            let pick = if is_guessed { Pick { confidence: Confidence::Guess, ..pick } } else { pick };
            let ty = self.picked_value(pick, method, written);
            let Ty::Applied(_, types) = ty else { return Ty::Unknown };
            return self.apply(types.get(1..).unwrap_or_default(), arguments, expected);
        }
        let target = self.unknown_method(&last, name, arguments.len());
        self.output.target(method.word, target);
        if let Some(ty) = self.projection(&steps, name).or_else(|| self.call_setter(&last, method.word, arguments)) {
            return ty;
        }
        let source = steps.iter().find(|step| !step.is_reference()).cloned().unwrap_or_default();
        written.push(source.clone());
        let source = if written.len() > 1 { Ty::new(Head::Tuple, written) } else { source };
        self.call_outside(&source, arguments)
    }

    pub(super) fn closure(&mut self, closure: &Closure, expected: &Ty) -> Ty {
        let expected = self.known(expected);
        let (wanted, origin) = (self.function_types(&expected).unwrap_or_default(), self.table.origin(&expected));
        let mut types = Vec::new();
        for (position, (pattern, written)) in closure.parameters.iter().enumerate() {
            let ty = self.written(written);
            let given = if origin.is_some() { Some(self.table.foreign(origin)) } else { wanted.get(position).cloned() };
            self.table.unify(&ty, &given.unwrap_or_default());
            self.bind(pattern, &ty);
            types.push(ty);
        }
        let result = self.written(&closure.result);
        self.table.unify(&result, wanted.last().unwrap_or(&Ty::Unknown));
        self.returning(&result, &closure.body);
        types.push(result);
        Ty::new(Head::Function, types)
    }

    /// Checks the body of a closure or an async block.
    pub(super) fn returning(&mut self, result: &Ty, body: &Expr) {
        let outer = (std::mem::replace(&mut self.returned, result.clone()), std::mem::take(&mut self.loops));
        self.check(body, result);
        (self.returned, self.loops) = outer;
    }
}
