//! Finding what type parameters stand for, by laying a type over the pattern that it is passed to.

use super::evaluate::ARRAY;
use super::operators::Mapping;
use super::signatures::Sig;
use super::types::{Env, Kind};
use super::{Checker, Decl, Few, Imprecision, Ty};
use crate::syntax::{EntityKind, Type};

/// How many members deep two unrelated types are compared.
const MAX_STRUCTURE_DEPTH: usize = 3;

/// From weakest to strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Priority {
    /// From a type of which nothing is known.
    Opaque,
    /// From the type that is expected of the call's result.
    Expected,
    /// From a callback's parameter, or through a mapped or conditional type.
    Indirect,
    Direct,
}

pub(super) struct Inference {
    parameters: Few<Decl>,
    found: Few<Option<(Ty, Priority)>>,
    /// The most that a finding can have at present.
    pub priority: Priority,
    /// Several findings make a union, as for `infer`; otherwise the first wins unless a later one is wider.
    pub unites: bool,
    /// Leaves out an object literal's callbacks, whose types wait for this inference.
    pub skips_callbacks: bool,
    /// `T[K]`, while the element of a mapped type is inferred in reverse.
    element: Option<(Ty, Option<Ty>)>,
    findings: usize,
    open: Few<(Ty, Ty)>,
}

impl Inference {
    pub fn new(parameters: Few<Decl>) -> Self {
        let (found, open) = (parameters.iter().map(|_| None).collect(), Few::new());
        let priority = Priority::Direct;
        Self { parameters, found, priority, unites: false, skips_callbacks: false, element: None, findings: 0, open }
    }

    pub fn is_complete(&self) -> bool {
        self.found
            .iter()
            .all(|found| found.is_some_and(|(ty, priority)| priority > Priority::Expected && ty != Ty::NEVER))
    }
}

impl Checker<'_> {
    /// What was not found is its default or its constraint. `outer` holds the type parameters that those may name.
    pub(super) fn conclude(&mut self, inference: &Inference, outer: Env) -> Few<(Decl, Ty)> {
        let pairs = inference.parameters.iter().zip(&inference.found);
        let mut bindings: Few<_> =
            pairs.map(|(&parameter, found)| (parameter, found.map_or(Ty::UNKNOWN, |it| it.0))).collect();
        // Without `strictNullChecks`, the compiler infers `any` from `null` and `any[]` from `[]`.
        if self.checked_module.is_some() && !inference.unites {
            let empty_array = self.builtin(ARRAY, &[Ty::NEVER]);
            let has_empty_type = bindings.iter().any(|&(_, ty)| ty == Ty::NOTHING || ty == empty_array);
            self.imprecision |= Imprecision::UNRELIABLE.when(has_empty_type);
        }
        for place in (0..bindings.len()).filter(|&place| inference.found[place].is_none()) {
            let (parameter, env) = (bindings[place].0, self.extend(outer, &bindings));
            bindings[place].1 = match self.entity(parameter).kind {
                EntityKind::TypeParameter { default: Some(default), .. } => self.evaluate(parameter.file, default, env),
                _ => self.constraint_of(parameter, env),
            };
            // The compiler may find a candidate where none was found here.
            self.imprecision |=
                Imprecision::APPROXIMATE.when(![Ty::UNKNOWN, Ty::NEVER, Ty::ANY].contains(&bindings[place].1));
        }
        bindings
    }

    pub(super) fn infer(&mut self, source: Ty, target: Ty, inference: &mut Inference) {
        if self.has_parameters(target) && (source != Ty::UNKNOWN || inference.unites) {
            self.step((), |this| this.infer_now(source, target, inference));
        }
    }

    fn infer_at(&mut self, priority: Priority, source: Ty, target: Ty, inference: &mut Inference) {
        let outer = inference.priority;
        inference.priority = outer.min(priority);
        self.infer(source, target, inference);
        inference.priority = outer;
    }

    fn place_of(&self, target: Ty, inference: &Inference) -> Option<usize> {
        let Kind::Parameter(parameter) = self.kind(target) else { return None };
        inference.parameters.iter().position(|&it| it == parameter)
    }

    fn record(&mut self, place: usize, source: Ty, inference: &mut Inference) {
        let priority = if source == Ty::ANY { Priority::Opaque } else { inference.priority };
        inference.findings += 1;
        let is_empty = |ty| ty == Ty::NEVER || ty == Ty::NOTHING;
        let has_other_candidate = inference.found[place].is_some_and(|(known, _)| known != source && !is_empty(known));
        self.imprecision |= Imprecision::APPROXIMATE.when(has_other_candidate && !inference.unites);
        let ty = match inference.found[place] {
            Some((known, _)) if is_empty(known) && !is_empty(source) && !inference.unites => source,
            Some((_, higher)) if higher > priority => return,
            Some((known, same)) if same == priority => match self.kind(known) {
                _ if inference.unites => self.union(&[known, source]),
                Kind::Literal(_) | Kind::Enum(_) => self.union(&[known, source]),
                Kind::Nominal(..) if !self.derives(source, known) && self.derives(known, source) => source,
                _ => known,
            },
            _ => source,
        };
        inference.found[place] = Some((ty, priority));
    }

    fn infer_now(&mut self, source: Ty, target: Ty, inference: &mut Inference) {
        if let Some(place) = self.place_of(target, inference) {
            return self.record(place, source, inference);
        } else if let Some((_, found)) = inference.element.as_mut().filter(|(element, _)| *element == target) {
            inference.findings += 1;
            return *found = found.or(Some(source));
        }
        match (self.kind(source), self.kind(target)) {
            (_, Kind::Parameter(_) | Kind::KeyOf(_) | Kind::Index(..)) => {}
            (_, Kind::External(_)) if !self.is_opaque(source) => self.imprecision |= Imprecision::UNRELIABLE,
            (_, Kind::Union(_)) => self.infer_to_union(source, target, inference),
            (_, Kind::Intersection(parts)) => {
                self.items(parts).into_iter().for_each(|it| self.infer(source, it, inference))
            }
            (_, kind) if self.is_opaque(source) => {
                let given = self.returned_by(source, &[]);
                self.inner_types(kind).into_iter().for_each(|it| self.infer_at(Priority::Opaque, given, it, inference));
            }
            (from, to) if same_origin(from, to) => {
                self.infer_each(&self.inner_types(from), &self.inner_types(to), inference)
            }
            (_, Kind::Conditional(file, node, env)) => {
                let Type::Conditional { parts: [_, _, then, otherwise], .. } = self.module(file)[node] else { return };
                if inference.priority == Priority::Direct {
                    for branch in [then, otherwise] {
                        let branch = self.evaluate(file, branch, env);
                        self.infer_at(Priority::Indirect, source, branch, inference);
                    }
                }
            }
            (Kind::Union(parts), _) => {
                let outer = std::mem::replace(&mut inference.unites, true);
                self.items(parts).into_iter().for_each(|part| self.infer(part, target, inference));
                inference.unites = outer;
            }
            (Kind::Primitive(_) | Kind::Literal(_) | Kind::Enum(_), _) => {}
            (_, Kind::Mapped(file, node, env)) => {
                if let Some(mapping) = self.mapping(file, node) {
                    self.infer_to_mapped(source, mapping, env, inference);
                }
            }
            (_, Kind::Tuple(elements)) => self.infer_to_tuple(source, &self.items(elements), inference),
            (_, Kind::Nominal(decl, arguments)) => match self.as_instance_of(source, decl) {
                Some(given) => self.infer_each(&given, &self.items(arguments), inference),
                None if Some(decl) == self.builtin_decl(ARRAY) => {}
                None => self.infer_structure(source, target, inference),
            },
            (_, Kind::Shape(..) | Kind::Function(..) | Kind::Constructor(..)) => {
                self.infer_structure(source, target, inference)
            }
            _ => {}
        }
    }

    fn infer_each(&mut self, sources: &[Ty], targets: &[Ty], inference: &mut Inference) {
        sources.iter().zip(targets).for_each(|(&source, &target)| self.infer(source, target, inference));
    }

    /// A bare type parameter in a union gets what none of the other parts accounts for.
    fn infer_to_union(&mut self, source: Ty, target: Ty, inference: &mut Inference) {
        let is_bare = |this: &Self, part| this.place_of(part, inference).is_some();
        let (bare, patterns): (Few<Ty>, Few<Ty>) =
            self.alternatives(target).into_iter().partition(|&it| is_bare(self, it));
        let rest = self.filter_union(source, |this, part| {
            let findings = inference.findings;
            let is_named = |this: &mut Self, &pattern: &Ty| this.derives(part, pattern);
            let named: Few<Ty> = patterns.iter().copied().filter(|it| is_named(this, it)).collect();
            if patterns.contains(&part) && !this.has_parameters(part) {
                return false;
            } else if this.is_opaque(part) && !bare.is_empty() {
                return true;
            }
            for &pattern in if named.is_empty() { &patterns } else { &named } {
                this.infer(part, pattern, inference);
            }
            findings == inference.findings
        });
        if let Some(&bare) = bare.first().filter(|_| rest != Ty::NEVER) {
            self.infer(rest, bare, inference);
        }
    }

    fn infer_to_tuple(&mut self, source: Ty, patterns: &[Ty], inference: &mut Inference) {
        let rest = patterns.iter().position(|&it| matches!(self.kind(it), Kind::Rest(_)));
        let Kind::Tuple(elements) = self.kind(source) else {
            let Some(element) = self.as_builtin(source, ARRAY).map(|arguments| arguments[0]) else { return };
            for &pattern in patterns {
                match self.kind(pattern) {
                    Kind::Rest(inner) => self.infer(source, inner, inference),
                    _ => self.infer(element, pattern, inference),
                }
            }
            return;
        };
        let elements = self.items(elements);
        let head = rest.unwrap_or(patterns.len()).min(elements.len());
        self.infer_each(&elements[..head], patterns, inference);
        if let Some(rest) = rest
            && let Kind::Rest(inner) = self.kind(patterns[rest])
        {
            let end = elements.len().saturating_sub(patterns.len() - rest - 1).max(head);
            let middle = self.tuple(&elements[head..end]);
            self.infer(middle, inner, inference);
            self.infer_each(&elements[end..], &patterns[rest + 1..], inference);
        }
    }

    fn infer_to_mapped(&mut self, source: Ty, mapping: Mapping, env: Env, inference: &mut Inference) {
        let key = self.intern(Kind::Parameter(mapping.key));
        let value = self.mapped_value(mapping, key, env);
        let Some(whole) = self.mapped_source(mapping, env) else {
            let (keys, given) = (self.evaluate(mapping.key.file, mapping.keys, env), self.key_of(source));
            self.infer(given, keys, inference);
            return self.infer_values(source, value, inference);
        };
        let element = self.index(whole, key);
        let reversed = match self.kind(source) {
            Kind::Tuple(elements) if value != element => {
                let (outer, elements) = (inference.element, self.items(elements));
                let reverse = |given| {
                    inference.element = Some((element, None));
                    self.infer(given, value, inference);
                    inference.element.and_then(|(_, found)| found).unwrap_or(Ty::ANY)
                };
                let elements: Few<Ty> = elements.into_iter().map(reverse).collect();
                inference.element = outer;
                self.tuple(&elements)
            }
            _ if self.alternatives(value).contains(&element) => source,
            _ => Ty::ANY,
        };
        self.infer_at(Priority::Indirect, reversed, whole, inference);
    }

    fn infer_values(&mut self, source: Ty, target: Ty, inference: &mut Inference) {
        if self.has_parameters(target) && !inference.skips_callbacks {
            let values = self.indexed_value(source).unwrap_or_else(|| self.union_of_members(source));
            self.infer(values, target, inference);
        }
    }

    fn infer_structure(&mut self, source: Ty, target: Ty, inference: &mut Inference) {
        let is_function = matches!(self.kind(target), Kind::Function(..));
        let depth = inference.open.iter().filter(|(_, it)| !matches!(self.kind(*it), Kind::Function(..))).count();
        if inference.open.contains(&(source, target)) || depth >= MAX_STRUCTURE_DEPTH + usize::from(is_function) {
            return;
        }
        inference.open.push((source, target));
        for signatures in [Self::call_signatures, Self::construct_signatures] {
            if let Some(&wanted) = signatures(self, target).last()
                && let Some(&given) = signatures(self, source).last()
            {
                self.infer_signature(given, wanted, inference);
            }
        }
        if !is_function {
            self.infer_members(source, target, inference);
        }
        inference.open.pop();
    }

    fn infer_members(&mut self, source: Ty, target: Ty, inference: &mut Inference) {
        let is_literal = matches!(self.kind(source), Kind::Shape(..));
        let mut pairs = Few::new();
        for name in self.member_names(if is_literal { source } else { target }) {
            match (self.member(source, name).filter(|it| !it.is_assumed), self.member(target, name)) {
                (Some(given), Some(wanted)) => pairs.push((given, wanted)),
                (None, Some(wanted)) if !wanted.optional => return,
                _ => {}
            }
        }
        pairs.sort_by_key(|(given, _)| given.decl.is_some_and(|decl| self.is_callback(decl)));
        for (given, wanted) in pairs {
            let is_skipped = inference.skips_callbacks && given.decl.is_some_and(|decl| self.is_callback(decl));
            if is_skipped || !is_literal && !inference.unites && inference.element.is_none() && inference.is_complete()
            {
                return;
            }
            let wanted = self.type_of_member(wanted);
            if self.has_parameters(wanted) {
                let given = self.type_of_member(given);
                self.infer(given, wanted, inference);
            }
        }
        if let Some(values) = self.indexed_value(target) {
            self.infer_values(source, values, inference);
        }
    }

    /// Whether a property's value waits for the type that is expected of it.
    pub(super) fn is_callback(&self, property: Decl) -> bool {
        let module = self.module(property.file);
        matches!(module[property.entity].kind, EntityKind::Value { annotation: None, value: Some(value) } if module.waits_for_context(value))
    }

    fn infer_signature(&mut self, given: Sig, wanted: Sig, inference: &mut Inference) {
        let rest = self.rest_parameter(wanted).filter(|&(_, rest)| !matches!(self.kind(rest), Kind::Nominal(..)));
        if let Some((first, rest)) = rest.filter(|&(_, rest)| self.has_parameters(rest)) {
            let parameters = self.parameters_from(given, first);
            self.infer_at(Priority::Indirect, parameters, rest, inference);
        }
        // A generic function that is passed on takes its own type arguments from the parameters that it will be given.
        let mut own = Inference::new(self.type_parameters(given));
        for (place, &parameter) in self.parameters(given).iter().enumerate().take(rest.map_or(usize::MAX, |it| it.0)) {
            let is_annotated =
                matches!(self.module(given.file)[parameter].kind, EntityKind::Value { annotation: Some(_), .. });
            let Some(to) = self.parameter_type(wanted, place).filter(|_| is_annotated) else { continue };
            let from = self.parameter_type(given, place).unwrap_or(Ty::ANY);
            if own.parameters.is_empty() {
                self.infer_at(Priority::Indirect, from, to, inference);
            } else {
                let so_far = self.conclude(inference, Env::default());
                let so_far = self.env(&so_far);
                let to = self.substitute(to, so_far);
                self.infer(to, from, &mut own);
            }
        }
        let own = self.conclude(&own, given.env);
        let own = self.env(&own);
        let (from, to) = match self.predicate(wanted) {
            Some((_, Some(to))) => {
                (self.predicate(given).and_then(|it| it.1).or_else(|| self.implied_guard(given)), to)
            }
            _ => {
                let to = self.return_type(wanted);
                (self.has_parameters(to).then(|| self.return_type(given)), to)
            }
        };
        if let Some(from) = from {
            let from = self.substitute(from, own);
            self.infer(from, to, inference);
        }
    }
}

/// Whether both come from one place in the code, so that only their type arguments differ.
fn same_origin(one: Kind, other: Kind) -> bool {
    match (one, other) {
        (Kind::Shape(a, one, _), Kind::Shape(b, other, _)) => (a, one) == (b, other),
        (Kind::Function(a, one, _), Kind::Function(b, other, _)) => (a, one) == (b, other),
        (Kind::Mapped(a, one, _), Kind::Mapped(b, other, _)) => (a, one) == (b, other),
        (Kind::Conditional(a, one, _), Kind::Conditional(b, other, _)) => (a, one) == (b, other),
        _ => false,
    }
}
