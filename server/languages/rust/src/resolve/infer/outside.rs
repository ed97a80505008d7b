//! What can be said of values that pass through dependencies, whose declarations are out of sight.

use cairn_language_api::{Confidence, Name, ReferenceKind, Target};

use super::members::Pick;
use super::table::Taint;
use super::{Inference, standard};
use crate::resolve::standard::{STANDARD, name};
use crate::resolve::ty::{Head, Ty};
use crate::syntax::{Expr, Path, Pattern, Segment, Word};

impl Inference<'_, '_> {
    /// A dependency's function or constant, with these generic arguments.
    pub(super) fn outside_value(&mut self, arguments: &[Ty]) -> Ty {
        self.derived_from(&Ty::new(Head::Tuple, arguments.iter().cloned()))
    }

    /// A call of something unknown on or of the value `source`. Its result is foreign if all that goes in is.
    pub(super) fn call_outside(&mut self, source: &Ty, arguments: &[Expr]) -> Ty {
        let mut source = self.table.shallow(source).clone();
        while source.is_reference() {
            source = self.table.shallow(&source.argument(0)).clone();
        }
        let result = self.derived_from(&source);
        let (clean, origin) = (self.table.origin(&result), self.table.origin_within(&result, Taint::Unknown));
        for argument in arguments {
            let is_handed_values = matches!(argument.without_location(), Expr::Closure(_)) && clean.is_some();
            let expected = if is_handed_values { self.table.foreign(clean) } else { Ty::Unknown };
            let ty = self.expr(argument, &expected);
            let ty = self.known(&ty);
            origin.into_iter().for_each(|origin| self.table.taint(origin, &ty));
        }
        result
    }

    /// A foreign value on which an error is put in place is a `Result` or an `Option`, whose value stays foreign.
    pub(super) fn told_by_method(&mut self, receiver: Ty, method: Name) -> Ty {
        let Some(origin) = self.table.origin(&receiver) else { return receiver };
        let mut foreign = || self.table.foreign(Some(origin));
        match method {
            name::MAP_ERR => standard(STANDARD.result, [foreign(), foreign()]),
            name::OK_OR | name::OK_OR_ELSE => standard(STANDARD.option, [foreign()]),
            _ => receiver,
        }
    }

    /// Returns `T` if the pattern `Wrapper(value)` matches a dependency's `Wrapper<T>`, as web frameworks' extractors do.
    pub(super) fn get_wrapped_type(&self, path: &Path, patterns: &[Pattern], matched: &Ty) -> Option<Ty> {
        let Ty::Applied(Head::Extern(name), arguments) = matched else { return None };
        let is_wrapper = self.output.name(path.segments.last()?.word) == *name && patterns.len() == 1;
        arguments.first().filter(|_| is_wrapper && arguments.len() == 1).cloned()
    }

    /// By convention, `Type::new(…)` and `Type::CONSTANT` of a dependency are of that type. It matters, and `ty` is known
    /// to be no module, only if the workspace implements one of its traits for it.
    pub(super) fn guess_associated_value(&self, ty: &Ty, word: Word) -> Option<Ty> {
        let context = self.context;
        let Ty::Applied(Head::Extern(type_name), _) = ty else { return None };
        let value = match self.output.get_reference(word)? {
            reference if reference.name == name::NEW => Ty::new(Head::Function, [ty.clone()]),
            reference if reference.kind == ReferenceKind::Read => ty.clone(),
            _ => return None,
        };
        let file = self.place.scope.file;
        let mut roots = context.package(file).externs.values().flatten().copied().chain([file]);
        roots.any(|root| context.impls(context.unit(root)).extended_types.contains(type_name)).then_some(value)
    }

    /// A method of a type that a dependency's wrapper holds, to which such wrappers usually dereference.
    pub(super) fn method_inside(&mut self, wrapper: &Ty, method: &Segment) -> Option<Pick> {
        let Ty::Applied(Head::Extern(_), arguments) = wrapper else { return None };
        let inner = arguments.last().filter(|_| !STANDARD.methods.contains(&self.output.name(method.word)))?;
        let steps = self.autoderef(inner);
        let pick = self
            .find_method(&steps, method.word)
            .filter(|pick| arguments.len() == 1 || pick.confidence == Confidence::Certain)?;
        Some(Pick { confidence: Confidence::Guess, ..pick })
    }

    /// What a method stands for that was not found on a receiver, which dereferences to `last`.
    pub(super) fn unknown_method(&self, last: &Ty, name: Name, arity: usize) -> Target {
        let is_foreign = self.table.origin_within(last, Taint::Unknown).is_some();
        match is_foreign.then(|| self.extension(name)).flatten() {
            Some(extension) => extension,
            None if self.is_settled(last) => Target::External,
            None if is_foreign || self.in_template() => Target::Unresolved,
            // `method_inside` has searched the types that the wrapper holds.
            None if self.is_known_wrapper(last) && !STANDARD.methods.contains(&name) => Target::External,
            None => self.guess_method(name, arity),
        }
    }

    /// Returns `true` if `ty` is a dependency's type in which only the last argument, which is known and is not such a
    /// wrapper itself, may be of the workspace.
    fn is_known_wrapper(&self, ty: &Ty) -> bool {
        let Ty::Applied(Head::Extern(_), arguments) = ty else { return false };
        let is_opaque = |ty: &Ty| match ty {
            Ty::Applied(Head::Extern(_), inner) => inner.iter().any(|inner| self.table.may_be_own(inner)),
            Ty::Applied(Head::Missing(_), _) | Ty::Unknown | Ty::Variable(_) => true,
            _ => false,
        };
        arguments.split_last().is_some_and(|(last, others)| {
            !self.table.contains(last, &is_opaque) && !others.iter().any(|other| self.table.may_be_own(other))
        })
    }

    /// A foreign value may have a method of a trait in scope that the workspace implements for foreign types.
    fn extension(&self, name: Name) -> Option<Target> {
        let context = self.context;
        let in_scope = self.traits.iter().flat_map(|(_, traits)| traits).filter_map(|traits| traits.by_name.get(&name));
        let mut extensions = in_scope.flatten().filter_map(|&member| {
            let declaring = Head::Item(context.owner(member)?);
            Some((member, context.impls(context.unit(member.file)).extensions.get(&declaring)?))
        });
        let (member, impls) = extensions.next()?;
        if STANDARD.methods.contains(&name) || extensions.any(|(other, _)| other != member) {
            return Some(Target::Unresolved);
        }
        let implemented = if let [only] = impls[..] { context.member(only, name) } else { None };
        Some(context.target(implemented.unwrap_or(member), Confidence::Guess))
    }

    /// The only method of this name and arity in this crate and those it depends on, unless the name is a common one.
    fn guess_method(&self, name: Name, arity: usize) -> Target {
        let (context, scope) = (self.context, self.place.scope);
        let roots = context.package(scope.file).externs.values().flatten().copied().chain([scope.file]);
        let named = roots.filter_map(|root| context.impls(context.unit(root)).methods.get(&name)).flatten().copied();
        let mut fitting =
            named.filter(|&id| context.signature(id).parameters.len() == arity + 1 && context.can_see(id, scope));
        match fitting.next() {
            Some(only) if fitting.all(|other| other == only) && !STANDARD.methods.contains(&name) => {
                context.target(only, Confidence::Guess)
            }
            _ => Target::Unresolved,
        }
    }

    /// Whether what was not found on this type is certainly not the workspace's.
    pub(super) fn is_settled(&self, ty: &Ty) -> bool {
        match ty {
            Ty::Unknown | Ty::Variable(_) => self.table.origin(ty).is_some(),
            Ty::Applied(Head::Missing(_), _) => false,
            // A dependency's wrapper may dereference to what it holds.
            Ty::Applied(Head::Extern(_), inner) => !inner.iter().any(|inner| self.table.may_be_own(inner)),
            _ => !self.may_gain_members(ty),
        }
    }

    /// In a template, the types of the workspace may have members through traits that only the macro's calls name.
    pub(super) fn may_gain_members(&self, ty: &Ty) -> bool {
        self.in_template() && (ty.is_own() || !matches!(ty, Ty::Applied(..)))
    }
}
