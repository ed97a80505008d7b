//! Explains why a method, an associated item or a field was not found, and checks the privacy of one that was.

use cairn_language_api::{Code, Confidence, Name, Span};

use super::BodyChecker;
use super::calls::Callee;
use super::values::Value;
use crate::resolve::check::Problem;
use crate::resolve::check::completeness::is_library_method;
use crate::resolve::check::types::{get_future_output, strip_references};
use crate::resolve::context::ItemId;
use crate::resolve::infer::MemberUse;
use crate::resolve::standard::STANDARD;
use crate::resolve::ty::{Head, Ty};
use crate::syntax::{Builds, ItemKind, Word};

impl BodyChecker<'_, '_, '_> {
    /// Checks the member that inference chose for `word`.
    pub(super) fn check_member_use(
        &mut self,
        member_use: MemberUse,
        word: Word,
        span: Span,
        is_exact: bool,
    ) -> Option<Callee> {
        let (context, MemberUse { member, confidence, owner_arguments }) = (self.context, member_use);
        let owner = context.owner(member)?;
        let mut callee = Callee { is_exact, ..Callee::new(member, span) };
        if context.item(owner).kind == ItemKind::Trait {
            // Inference falls back to a trait of which it sees no impl, in case a macro writes one.
            let subject = owner_arguments.first()?;
            if let Some(id) = subject.item().filter(|id| !id.is_standard())
                && !self.types.has_impl(subject, owner)
            {
                if context.are_impls_indexed(id) && context.has_only_standard_derives(id) {
                    self.report_undefined_member(subject, word, span, "method", false);
                }
                callee.is_exact = false;
            }
            // A blanket impl whose bounds cannot be decided may hide a method that the model lacks.
            let is_plausible = member.is_standard()
                || subject.is_own()
                || confidence == Confidence::Certain
                    && (*subject == Ty::Unknown || self.types.has_impl(subject, owner));
            return is_plausible.then_some(callee);
        }
        if !context.is_accessible(member, self.site.scope) && context.is_built_with(member, self.site) {
            self.report_private_member(member, span, is_exact && !self.checker.may_import_unknown_trait(self.site));
        }
        if !member.is_standard() {
            let declarations = self.list_inherent_members(&context.signature(owner).ty, context.item(member).name);
            let builds = declarations
                .iter()
                .chain([&member])
                .fold(Builds::NONE, |builds, &id| builds | context.builds(id.file, &context.item(id).condition));
            self.checker.check_builds(self.site, word, member, builds);
        }
        // Impls for other generic arguments, or under features that exclude each other, may declare the same name.
        let builds = context.item_builds(member) & self.site.builds;
        let overloads = self.list_inherent_members(&context.signature(owner).ty, context.item(member).name);
        callee.is_ambiguous = overloads.iter().any(|&other| {
            other != member
                && builds & !context.item_builds(other) == Builds::NONE
                && context.signature(other).parameters.len() != context.signature(member).parameters.len()
        });
        callee.is_exact &= overloads.len() <= 1;
        Some(callee)
    }

    fn list_inherent_members(&self, ty: &Ty, name: Name) -> Vec<ItemId> {
        let Some(head @ Head::Item(id)) = ty.head().filter(|head| head.is_own()) else { return Vec::new() };
        let members = self.context.impls(self.context.unit(id.file)).inherent.get(&(head, name));
        members.map(|members| members.to_vec()).unwrap_or_default()
    }

    pub(super) fn report_private_member(&mut self, member: ItemId, span: Span, is_certain: bool) {
        let message = format!("`{}` is private", self.context.format_item(member));
        self.report(Problem::new(Code::PrivateAccess, span, message).caused_by(member).certain_if(is_certain));
    }

    fn report_undefined_member(&mut self, ty: &Ty, word: Word, span: Span, noun: &str, is_certain: bool) {
        let owner = match ty.head() {
            Some(Head::Item(id)) => Some(id),
            _ => self.types.list_bounds(ty).into_iter().find_map(|head| match head {
                Head::Item(id) if !id.is_standard() => Some(id),
                _ => None,
            }),
        };
        let name = owner.map_or_else(|| self.context.format_type(ty), |id| self.context.format_name(id));
        let message = format!("`{name}` has no {noun} `{}`", span.of(self.checker.text));
        let problem = Problem::new(Code::UndefinedName, span, message).certain_if(is_certain);
        match (word, owner) {
            // The index of a tuple's field is no reference, so the finding depends on whether its owner changed.
            (Word::Bare(_), Some(owner)) if noun == "field" => self.report(problem.caused_by(owner)),
            (Word::Bare(_), _) => {}
            _ => self.checker.report_missing_member(self.site, problem, owner),
        }
    }

    /// Returns `true` if the workspace declares `ty` or one of its bounds.
    fn has_workspace_members(&mut self, ty: &Ty) -> bool {
        ty.is_own() || !matches!(ty, Ty::Applied(..)) && self.types.list_bounds(ty).iter().any(|head| head.is_own())
    }

    /// Returns `true` if none of the types in `steps` can have a member `name` that the index lacks.
    fn are_members_indexed(&mut self, steps: &[Ty], name: Name) -> bool {
        let context = self.context;
        let are_indexed = steps.iter().all(|step| match step {
            Ty::Applied(Head::Item(id), _) if !id.is_standard() => {
                context.is_exact_type(step) && !context.is_conditional(*id) && context.are_members_indexed(*id, name)
            }
            Ty::Parameter(_) | Ty::Bounded(_) => {
                !is_library_method(name)
                    && self.types.list_bounds(step).into_iter().all(|head| context.is_trait_indexed(head))
            }
            _ => step.is_reference(),
        });
        are_indexed && !self.checker.may_import_unknown_trait(self.site)
    }

    /// Checks `Type::word`.
    pub(super) fn check_associated_item(&mut self, ty: &Ty, word: Word, span: Span) -> Option<Callee> {
        if let Some(member_use) = self.types.get_member(word) {
            let is_exact = member_use.confidence == Confidence::Certain;
            return self.check_member_use(member_use, word, span, is_exact);
        }
        let (context, name) = (self.context, self.checker.get_name(word));
        if !self.has_workspace_members(ty) {
            return None;
        }
        let spelling = self.checker.get_spelling(word);
        let is_variant_case = spelling.starts_with(char::is_uppercase) && spelling.contains(char::is_lowercase);
        match (&self.list_inherent_members(ty, name)[..], ty.item()) {
            ([], Some(id))
                if is_variant_case
                    && matches!(context.item(id).kind, ItemKind::Enum { .. })
                    && context.are_impls_indexed(id) =>
            {
                self.checker.report_missing_variant(self.site, id, word);
            }
            ([], _) => {
                let is_certain = self.are_members_indexed(std::slice::from_ref(ty), name);
                self.report_undefined_member(ty, word, span, "member", is_certain);
            }
            (&[member, ..], _) if !context.is_accessible(member, self.site.scope) => {
                let is_certain = self.are_members_indexed(std::slice::from_ref(ty), name);
                self.report_private_member(member, span, is_certain);
            }
            _ => {}
        }
        None
    }

    /// Checks a method call for which inference found no method.
    pub(super) fn check_missing_method(&mut self, receiver: &Value, word: Word, span: Span) -> Option<Callee> {
        let (context, name) = (self.context, self.checker.get_name(word));
        if receiver.ty == Ty::Unknown {
            return None;
        }
        // The receiver's type may have become known only after the call.
        if let Some(member) = self.types.find_method(self.site.to_location(), &receiver.ty, word) {
            return Some(Callee { is_exact: false, ..Callee::new(member, span) });
        }
        let steps = self.types.list_deref_steps(&receiver.ty);
        let Some(subject) = steps.iter().find(|step| self.has_workspace_members(step)) else {
            self.check_wrapped_method(receiver, word, span);
            return None;
        };
        let is_certain = receiver.is_exact && self.are_members_indexed(&steps, name);
        match steps.iter().flat_map(|step| self.list_inherent_members(step, name)).next() {
            None => self.report_undefined_member(subject, word, span, "method", is_certain),
            Some(member) if !context.is_built_with(member, self.site) => {}
            Some(member) if matches!(context.item(member).kind, ItemKind::Function { has_self: false, .. }) => {
                let message = format!("`{}` takes no `self`, but is called as a method", context.format_item(member));
                self.report(
                    Problem::new(Code::ArgumentMismatch, span, message).caused_by(member).certain_if(is_certain),
                );
            }
            Some(member) if !context.is_accessible(member, self.site.scope) => {
                self.report_private_member(member, span, is_certain)
            }
            Some(_) => {}
        }
        None
    }

    /// Reports a method of `T` that is called on a future, an `Option` or a `Result` of `T`, and the reverse.
    fn check_wrapped_method(&mut self, receiver: &Value, word: Word, span: Span) {
        let (context, ty) = (self.context, strip_references(receiver.ty.clone()));
        let name = self.checker.get_name(word);
        let inner = match (get_future_output(&ty), ty.item()) {
            (Some(output), _) => output,
            (_, Some(id)) if id == STANDARD.option || id == STANDARD.result => ty.argument(0),
            _ if context.is_exact_type(&ty) && [Name::of("unwrap"), Name::of("expect")].contains(&name) => {
                Ty::new(Head::Item(STANDARD.option), [ty.clone()])
            }
            _ => return,
        };
        let Some(method) = self.types.find_method(self.site.to_location(), &inner, word) else { return };
        // The combinators of `FutureExt` and its like take a callback, and have the names of those of `Result`.
        let takes_callback =
            context.signature(method).predicates.iter().any(|(_, bound)| bound.head == Head::Item(STANDARD.function));
        // A trait from outside the workspace may be implemented for the wrapper too.
        let is_of_external_trait = context.owner(method).is_some_and(|owner| match context.item(owner).kind {
            ItemKind::Trait => owner.is_standard(),
            _ => context.signature(owner).implemented.is_some(),
        });
        if !takes_callback && !is_of_external_trait {
            let requirement = format!("`{}` needs its own receiver type", context.format_item(method));
            self.report_mismatch(&Value { span, is_exact: false, ..receiver.clone() }, None, &requirement);
        }
    }

    pub(super) fn check_field(&mut self, receiver: &Value, word: Word, value: Value) -> Value {
        let (context, name) = (self.context, self.checker.get_name(word));
        let span = self.checker.get_span(word).unwrap_or_else(|| self.checker.get_last_token(value.span));
        let mut steps = self.types.list_deref_steps(&receiver.ty);
        if let Some(index) = steps.iter().position(|step| step.item() == Some(STANDARD.projected)) {
            steps = vec![strip_references(steps[index].argument(0))];
        }
        let mut private_field = None;
        for step in &steps {
            if let Ty::Applied(Head::Tuple, elements) = step
                && span.of(self.checker.text).parse().is_ok_and(|index: usize| index < elements.len())
            {
                return value.derive_from(receiver);
            }
            let owner = step.item().filter(|&id| matches!(context.item(id).kind, ItemKind::Struct { .. }));
            let fields: Vec<ItemId> = owner.into_iter().flat_map(|id| context.members_named(id, name)).collect();
            match fields.iter().find(|&&field| context.is_accessible(field, self.site.scope)) {
                Some(field) if field.is_standard() => return value.derive_from(receiver),
                Some(_) if fields.len() > 1 => return Value { ty: Ty::Unknown, is_exact: false, ..value },
                Some(&field) => {
                    let is_exact = value.is_exact && receiver.is_exact && !context.may_be_rewritten(field);
                    return Value { origin: Some(field), is_exact, ..value };
                }
                None => private_field = private_field.or(fields.first().copied()),
            }
        }
        // A derive or a macro may implement `Deref`.
        let last = steps.last().cloned().unwrap_or_default();
        let is_certain = receiver.is_exact
            && context.is_exact_type(&last)
            && last
                .item()
                .is_some_and(|id| !id.is_standard() && !context.is_conditional(id) && context.are_impls_indexed(id));
        let is_index = span.of(self.checker.text).bytes().all(|byte| byte.is_ascii_digit());
        match (private_field, steps.iter().find(|step| step.is_own() && step.item().is_some())) {
            // `pair.0.1` is one token.
            _ if matches!(word, Word::Bare(_)) && !is_index => {}
            (Some(field), _) => self.report_private_member(field, span, is_certain),
            (None, Some(subject)) => self.report_undefined_member(subject, word, span, "field", is_certain),
            (None, None) if context.is_exact_type(&last) || get_future_output(&last).is_some() => {
                let requirement = format!("a type with the field `{}` is expected", span.of(self.checker.text));
                self.report_mismatch(&Value { span, ..receiver.clone() }, None, &requirement);
            }
            (None, None) => {}
        }
        Value { ty: Ty::Unknown, is_exact: false, ..value }
    }
}
