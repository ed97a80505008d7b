//! Choosing among overloads, and filling in a call's type parameters.

use cairn_language_api::{FileId, Name};

use super::infer::{Inference, Priority};
use super::signatures::Sig;
use super::types::{Env, Kind};
use super::{Checker, Few, Imprecision, Ty};
use crate::resolve::builtins;
use crate::syntax::{CallKind, Expr, ExprId, List, TypeId};

#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub file: FileId,
    pub id: ExprId,
    pub kind: CallKind,
    pub callee: ExprId,
    pub arguments: &'a [ExprId],
    pub types: List<TypeId>,
}

impl<'a> Checker<'a> {
    pub(super) fn call(&self, file: FileId, id: ExprId) -> Option<Call<'a>> {
        let module = self.module(file);
        let Expr::Call { kind, callee, arguments, types, .. } = module[id] else { return None };
        Some(Call { file, id, kind, callee, arguments: &module[arguments], types })
    }

    pub(super) fn type_of_call(&mut self, call: Call<'a>) -> Ty {
        if call.kind == CallKind::Jsx {
            return Ty::EXTERNAL;
        }
        let callee = self.type_of_expr(call.file, call.callee);
        let callee = self.without_nothing(callee);
        if let Kind::Union(_) = self.kind(callee) {
            return self.map_union(callee, |this, part| {
                let sig = this.choose(call, part);
                match this.result_of_call(call, part, sig) {
                    Ty::ANY => this.flag(Imprecision::UNRELIABLE, Ty::NEVER),
                    result => result,
                }
            });
        }
        let sig = self.chosen(call);
        self.result_of_call(call, callee, sig)
    }

    fn result_of_call(&mut self, call: Call<'a>, callee: Ty, sig: Option<Sig>) -> Ty {
        let Some(sig) = sig else { return self.result_without_signature(call, callee) };
        // The model's `bind` keeps the parameters that the call binds.
        let binds_arguments = sig.file == builtins::FILE
            && call.arguments.len() > 1
            && matches!(self.module(call.file)[call.callee], Expr::Member { name, .. } if name == Name::of("bind"));
        self.imprecision |= Imprecision::UNRELIABLE.when(binds_arguments);
        let result = self.return_type(sig);
        if !self.has_parameters(result) {
            return result;
        }
        let env = self.instantiate(call, sig, None);
        self.substitute(result, env)
    }

    fn result_without_signature(&mut self, call: Call<'a>, callee: Ty) -> Ty {
        if let Kind::Returned(carried) = self.kind(callee)
            && let [guessed] = self.items(carried)[..]
            && let Some(sig) = self.choose(call, guessed).filter(|_| call.kind == CallKind::Plain)
        {
            let result = self.result_of_call(call, guessed, Some(sig));
            return if result == Ty::ANY { result } else { self.returned_by(Ty::EXTERNAL, &[result]) };
        }
        let explicit = self.evaluate_all(call.file, call.types, Env::default());
        match (self.kind(callee), call.kind) {
            (Kind::External(_) | Kind::Returned(_), CallKind::New) => {
                let given = self.given_types(call, explicit);
                self.external(&given)
            }
            (Kind::External(_) | Kind::Returned(_), _) => {
                let mut given = if explicit.is_empty() { self.callback_results(call) } else { Few::new() };
                given.extend(self.given_types(call, explicit));
                self.returned_by(callee, &given)
            }
            // A function that is used as a class.
            (Kind::Intersection(parts), CallKind::New) => self
                .items(parts)
                .into_iter()
                .find(|&part| matches!(self.kind(part), Kind::Statics(_)))
                .unwrap_or(Ty::ANY),
            _ => Ty::ANY,
        }
    }

    /// What a call hands to code outside the workspace.
    fn given_types(&mut self, call: Call<'a>, explicit: Few<Ty>) -> Few<Ty> {
        if !explicit.is_empty() {
            return explicit;
        }
        let module = self.module(call.file);
        let plain = call.arguments.iter().filter(|&&argument| !module.waits_for_context(argument));
        plain.map(|&argument| self.type_of_expr(call.file, argument)).collect()
    }

    /// What the functions written among a call's arguments return.
    fn callback_results(&mut self, call: Call<'a>) -> Few<Ty> {
        let module = self.module(call.file);
        let function = |&argument: &ExprId| if let Expr::Function(id) = module[argument] { Some(id) } else { None };
        call.arguments.iter().filter_map(function).map(|id| self.result_of(call.file, id)).collect()
    }

    pub(super) fn chosen(&mut self, call: Call<'a>) -> Option<Sig> {
        self.cached(
            |this| &mut this.overloads,
            (call.file, call.id),
            None,
            |this| {
                let callee = this.type_of_expr(call.file, call.callee);
                this.choose(call, callee)
            },
        )
    }

    pub(super) fn candidates(&mut self, call: Call<'a>, callee: Ty) -> Few<Sig> {
        let module = self.module(call.file);
        match (module[call.callee], call.kind) {
            (Expr::Super { class, .. }, _) => self.super_signatures(call.file, &module[class]),
            (_, CallKind::Plain) => self.call_signatures(callee),
            (_, CallKind::New) => self.construct_signatures(callee),
            (_, CallKind::Jsx) => {
                self.call_signatures(callee).into_iter().chain(self.construct_signatures(callee)).collect()
            }
        }
    }

    fn choose(&mut self, call: Call<'a>, callee: Ty) -> Option<Sig> {
        let all = self.candidates(call, callee);
        if all.len() < 2 {
            return all.first().copied();
        }
        let fitting: Few<Sig> = all.iter().copied().filter(|&sig| self.has_room(call, sig)).collect();
        let Some((&last, earlier)) = fitting.split_last() else { return all.last().copied() };
        if !earlier.is_empty() {
            // The model's overloads differ in whether a callback is a type guard, which the compiler also infers.
            self.imprecision |=
                if last.file == builtins::FILE { Imprecision::TOO_WIDE } else { Imprecision::APPROXIMATE };
        }
        let (chosen, _) = self.measure(|this| earlier.iter().copied().find(|&sig| this.accepts(call, sig)));
        Some(chosen.unwrap_or(last))
    }

    fn has_room(&mut self, call: Call<'a>, sig: Sig) -> bool {
        let module = self.module(call.file);
        let is_spread = |&argument: &ExprId| matches!(module[argument], Expr::Spread(_));
        let (count, has_rest) = (call.arguments.len(), self.rest_parameter(sig).is_some());
        let has_count = match call.arguments.iter().any(is_spread) {
            true => has_rest,
            false => count >= self.required_count(sig) && (has_rest || count <= self.parameters(sig).len()),
        };
        (has_count || call.kind == CallKind::Jsx) && module[call.types].len() <= self.type_parameters(sig).len()
    }

    fn accepts(&mut self, call: Call<'a>, sig: Sig) -> bool {
        let module = self.module(call.file);
        let erased = self.erased(sig);
        if let Some((_, rest)) = self.rest_parameter(sig).filter(|&(first, _)| first == call.arguments.len()) {
            let rest = self.substitute(rest, erased);
            let needs_more = matches!(self.kind(rest), Kind::Tuple(it) if self.items(it).len() > 1 && self.items(it).iter().any(|&it| matches!(self.kind(it), Kind::Rest(_))));
            if needs_more {
                return false;
            }
        }
        call.arguments.iter().enumerate().all(|(place, &argument)| {
            let Some(expected) = self.parameter_type_in(sig, place, erased) else { return true };
            match module[argument] {
                Expr::Spread(_) => true,
                Expr::Function(id) => self.accepts_function(call.file, id, expected),
                _ if module.waits_for_context(argument) => !self.is_primitive(expected),
                _ => {
                    let given = self.type_of_expr(call.file, argument);
                    let given = self.without_nothing(given);
                    given == Ty::NOTHING || self.is_assignable(given, expected)
                }
            }
        })
    }

    /// A function literal's types may depend on the choice, so only its form is compared.
    fn accepts_function(&mut self, file: FileId, id: crate::syntax::SignatureId, expected: Ty) -> bool {
        let own = Sig { file, id: Some(id), env: Env::default(), class: None };
        let Some(&wanted) = self.call_signatures(expected).first() else {
            let is_loose = |this: &mut Self, part| this.is_opaque(part) || part == Ty::UNKNOWN || part == Ty::OBJECT;
            let function = self.builtin(Name::of("Function"), &[]);
            return self.alternatives(expected).into_iter().any(|part| part == function || is_loose(self, part));
        };
        let wants_guard = self.signature(wanted).is_some_and(|it| it.predicate.is_some());
        let has_room =
            self.required_count(own) <= self.parameters(wanted).len() || self.rest_parameter(wanted).is_some();
        has_room && (!wants_guard || self.module(file)[id].predicate.is_some() || self.implied_guard(own).is_some())
    }

    /// Each of the signature's type parameters as its constraint.
    pub(super) fn erased(&mut self, sig: Sig) -> Env {
        let parameters = self.type_parameters(sig);
        let anything: Few<_> = parameters.iter().map(|&parameter| (parameter, Ty::ANY)).collect();
        let anything = self.extend(sig.env, &anything);
        let bound = |this: &mut Self, it| Some(this.constraint_of(it, anything)).filter(|&it| it != Ty::UNKNOWN);
        let bounds: Few<_> = parameters.into_iter().map(|it| (it, bound(self, it).unwrap_or(Ty::ANY))).collect();
        self.env(&bounds)
    }

    /// What the type parameters stand for: for the whole call, or as far as is known when `asker`, one of the
    /// arguments, needs its expected type. Callbacks are looked at last, from left to right.
    pub(super) fn instantiate(&mut self, call: Call<'a>, sig: Sig, asker: Option<usize>) -> Env {
        let (file, module, parameters) = (call.file, self.module(call.file), self.type_parameters(sig));
        if parameters.is_empty() {
            return Env::default();
        } else if !call.types.is_empty() {
            let explicit = self.evaluate_all(file, call.types, Env::default());
            return self.explicit_env(sig, &explicit);
        }
        let mut inference = Inference::new(parameters);
        self.imprecision |= Imprecision::TOO_WIDE.when(asker.is_none());
        if let (Some(this), Expr::Member { object, .. }) =
            (self.signature(sig).and_then(|it| it.this), module[call.callee])
        {
            let (given, expected) = (self.type_of_expr(file, object), self.evaluate(sig.file, this, sig.env));
            self.infer(given, expected, &mut inference);
        }
        let waits = |place: usize| module.waits_for_context(call.arguments[place]);
        let before = asker.unwrap_or(call.arguments.len());
        let plain_end = if asker.is_some_and(waits) { call.arguments.len() } else { before };
        for place in (0..plain_end).filter(|&place| !waits(place)).chain((0..before).filter(|&place| waits(place))) {
            self.infer_from_argument(call, sig, place, &mut inference);
        }
        if let Some(place) = asker.filter(|&it| waits(it) && matches!(module[call.arguments[it]], Expr::Object(_))) {
            inference.skips_callbacks = true;
            self.infer_from_argument(call, sig, place, &mut inference);
        }
        if !inference.is_complete()
            && let Some(expected) = self.expected_type(file, call.id)
        {
            let (result, expected) = (self.return_type(sig), self.without_nothing(expected));
            inference.priority = Priority::Expected;
            self.infer(expected, result, &mut inference);
        }
        let bindings = self.conclude(&inference, sig.env);
        // The compiler also infers from the expected type of every call, which is not recorded for most.
        let has_unknown = asker.is_none() && bindings.iter().any(|&(_, ty)| ty == Ty::UNKNOWN);
        self.imprecision |= Imprecision::UNRELIABLE.when(has_unknown);
        self.env(&bindings)
    }

    fn infer_from_argument(&mut self, call: Call<'a>, sig: Sig, place: usize, inference: &mut Inference) {
        let module = self.module(call.file);
        let whole_rest = self.rest_parameter(sig).filter(|&(first, rest)| {
            first <= place && !matches!(self.kind(rest), Kind::Nominal(..)) && self.has_parameters(rest)
        });
        if let Some((first, rest)) = whole_rest {
            let arguments = &call.arguments[first..];
            let is_last = place + 1 == call.arguments.len();
            if is_last || place == first {
                let is_unknown = |it| !is_last && module.waits_for_context(it);
                let types =
                    arguments.iter().map(|&it| if is_unknown(it) { Ty::ANY } else { self.type_of_expr(call.file, it) });
                let types: Few<Ty> = types.collect();
                let tuple = self.tuple(&types);
                self.infer(tuple, rest, inference);
            }
        } else if let Some(expected) = self.parameter_type(sig, place).filter(|&it| self.has_parameters(it)) {
            let given = self.type_of_expr(call.file, call.arguments[place]);
            let given = if let Kind::Rest(spread) = self.kind(given) { self.element_of(spread) } else { given };
            self.infer(given, expected, inference);
        }
    }

    pub(super) fn expected_argument(&mut self, call: Call<'a>, place: usize) -> Option<Ty> {
        let Some(sig) = self.chosen(call) else {
            let callee = self.type_of_expr(call.file, call.callee);
            if call.kind == CallKind::Jsx && callee == Ty::STRING {
                return Some(Ty::EXTERNAL);
            } else if call.kind == CallKind::Jsx && matches!(self.kind(callee), Kind::Shape(..)) {
                // The arguments of a Vue options object are its props, and then its event handlers.
                let props = self.project_type(crate::syntax::Projection::OptionsProps, callee);
                return Some(if place == 0 { props } else { Ty::EXTERNAL });
            } else if callee == Ty::ANY || !self.is_opaque(callee) {
                return None;
            }
            let explicit = self.evaluate_all(call.file, call.types, Env::default());
            let earlier = self.given_types(Call { arguments: &call.arguments[..place], ..call }, explicit);
            return Some(self.returned_by(callee, &earlier));
        };
        let open = self.props_or_parameter(call, sig, place, Env::default())?;
        if !self.has_parameters(open) && self.rest_parameter(sig).is_none() {
            return Some(open);
        }
        let env = self.instantiate(call, sig, Some(place));
        self.props_or_parameter(call, sig, place, env)
    }

    /// A class component's attributes are its instance's `props`, whatever its constructor takes.
    pub(super) fn props_or_parameter(&mut self, call: Call<'a>, sig: Sig, place: usize, env: Env) -> Option<Ty> {
        if call.kind == CallKind::Jsx && sig.class.is_some() {
            let instance = self.return_type(sig);
            if let Some(props) = self.member(instance, Name::of("props")).filter(|it| !it.is_assumed) {
                let props = self.type_of_member(props);
                return Some(self.substitute(props, env));
            }
        }
        self.parameter_type_in(sig, place, env)
    }
}
