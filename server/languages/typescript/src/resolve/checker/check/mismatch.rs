//! Proving that a value of one type does not fit another.
//!
//! This is the opposite of `is_assignable`: whatever cannot be disproved fits. Primitives fit if they overlap, so
//! `string` fits `"a" | "b"`, since the value may have been narrowed, but `"c"` and `number` do not. An object does not
//! fit if it is completely known and lacks a required member, or if one of its members does not fit.

use cairn_language_api::{FileId, Name};

use super::{FileCheck, Measured};
use crate::resolve::builtins;
use crate::resolve::checker::evaluate::{ARRAY, PROMISE, PROMISE_LIKE};
use crate::resolve::checker::names::Named;
use crate::resolve::checker::signatures::Sig;
use crate::resolve::checker::types::{Env, Kind};
use crate::resolve::checker::{Checker, Decl, Few, Imprecision, Ty};
use crate::syntax::{EntityId, EntityKind, Literal, Meaning, Modifiers, Primitive, Type, TypeId};

/// How many members, elements and return types deep two types are compared.
const MAX_DEPTH: usize = 4;

#[derive(Clone)]
pub(super) enum Mismatch {
    Type {
        source: Ty,
        target: Ty,
    },
    /// `keys` are string literal types or enum members.
    Missing {
        source: Ty,
        target: Ty,
        keys: Vec<Ty>,
    },
    Excess {
        target: Ty,
        name: Name,
    },
    /// A function requires more arguments than its callers pass.
    Parameters {
        required: usize,
        target: Sig,
    },
}

#[derive(Clone)]
pub(super) struct Problem {
    pub mismatch: Mismatch,
    pub imprecision: Imprecision,
}

impl Problem {
    pub fn of_types(source: Measured, target: Measured) -> Self {
        let mismatch = Mismatch::Type { source: source.ty, target: target.ty };
        Self { mismatch, imprecision: source.imprecision | target.imprecision }
    }

    pub fn with_imprecision(self, imprecision: Imprecision) -> Self {
        Self { imprecision: self.imprecision | imprecision, ..self }
    }
}

impl FileCheck<'_> {
    /// Returns a problem if no value of `source` fits `target`.
    pub(super) fn find_mismatch(&mut self, source: Measured, target: Measured) -> Option<Problem> {
        self.compare_types(source, target, 0)
    }

    fn compare_types(&mut self, source: Measured, target: Measured, depth: usize) -> Option<Problem> {
        let key = (source.ty, target.ty, target.imprecision.has(Imprecision::TOO_NARROW));
        let is_unreliable = (source.imprecision | target.imprecision).has(Imprecision::UNRELIABLE);
        if source.ty == target.ty
            || is_unreliable
            || depth > MAX_DEPTH
            || self.accepts_anything(target.ty)
            || !self.is_known_source(source.ty)
            || !self.accepted_pairs.insert(key)
        {
            return None;
        }
        let problem = self.compare_types_now(source, target, depth)?;
        self.accepted_pairs.remove(&key);
        Some(problem)
    }

    fn compare_types_now(&mut self, source: Measured, target: Measured, depth: usize) -> Option<Problem> {
        let differs = Problem::of_types(source, target);
        match (self.kind(source.ty), self.kind(target.ty)) {
            (Kind::Union(parts), _) => {
                let parts = self.items(parts).into_iter().filter(|&part| part != Ty::NOTHING);
                let problems: Option<Few<Problem>> =
                    parts.map(|part| self.compare_types(source.with_type(part), target, depth)).collect();
                merge_problems(problems?)
            }
            (Kind::Parameter(_), _) => {
                let constraint = self.derive_type(source, |checker| checker.apparent(source.ty));
                self.compare_types(constraint, target, depth)
            }
            (_, Kind::Union(parts)) => {
                let parts = self.items(parts).into_iter().filter(|&part| part != Ty::NOTHING);
                let problems: Option<Few<Problem>> =
                    parts.map(|part| self.compare_types(source, target.with_type(part), depth)).collect();
                let problems = problems?;
                let is_about_whole = |problem: &Problem| matches!(problem.mismatch, Mismatch::Type { source: ty, .. } if ty == source.ty);
                let is_unrelated = problems.iter().all(is_about_whole);
                let best = merge_problems(problems)?;
                Some(if is_unrelated { differs.with_imprecision(best.imprecision) } else { best })
            }
            (_, Kind::Intersection(parts)) => {
                // A branded primitive, such as `string & { brand: "id" }`, is compared by its primitive.
                let parts = self.items(parts);
                let primitive = parts.iter().copied().find(|&part| self.is_primitive(part));
                let parts = primitive.map_or(parts, |primitive| Few::from([primitive]));
                parts.into_iter().find_map(|part| self.compare_types(source, target.with_type(part), depth))
            }
            (Kind::Intersection(parts), _)
                if let Some(primitive) = self.items(parts).into_iter().find(|&part| self.is_primitive(part)) =>
            {
                let is_comparable = self.is_primitive(target.ty);
                is_comparable.then(|| self.compare_types(source.with_type(primitive), target, depth))?
            }
            _ => match (self.is_primitive(source.ty), self.is_primitive(target.ty)) {
                (true, true) => {
                    let is_widened = target.imprecision.has(Imprecision::TOO_NARROW);
                    let expected = if is_widened { self.widen_unit(target.ty) } else { target.ty };
                    (!self.overlaps(source.ty, expected)).then_some(differs)
                }
                (true, false) => {
                    let (is_rejected, imprecision) =
                        self.measure(|checker| checker.rejects_primitive(target.ty, source.ty));
                    is_rejected.then(|| differs.with_imprecision(imprecision))
                }
                (false, true) => {
                    let (is_object, imprecision) =
                        self.measure(|checker| checker.rejects_primitive(source.ty, target.ty));
                    (is_object || self.is_object_literal(source.ty)).then(|| differs.with_imprecision(imprecision))
                }
                (false, false) => self.compare_objects(source, target, depth),
            },
        }
    }

    fn compare_objects(&mut self, source: Measured, target: Measured, depth: usize) -> Option<Problem> {
        let is_list = |this: &mut Self, ty| match this.kind(ty) {
            Kind::Tuple(_) => true,
            Kind::Nominal(decl, _) => Some(decl) == this.builtin_decl(ARRAY),
            _ => false,
        };
        if is_list(self, source.ty) && is_list(self, target.ty) {
            let target_element = self.derive_type(target, |checker| checker.get_element_union(target.ty));
            let source_elements = match self.kind(source.ty) {
                Kind::Tuple(elements) => self.items(elements),
                _ => Few::from([self.get_element_union(source.ty)]),
            };
            let compare = |element| self.compare_types(source.with_type(element), target_element, depth + 1);
            return source_elements.into_iter().find_map(compare);
        }
        if let Kind::Nominal(decl, target_arguments) = self.kind(target.ty)
            && let Some(source_arguments) = self.as_instance_of(source.ty, decl)
        {
            let name = self.entity(decl).name;
            let is_covariant = decl.file == builtins::FILE
                && [PROMISE, PROMISE_LIKE, ARRAY, Name::of("Map"), Name::of("Set")].contains(&name);
            let mut pairs = source_arguments.into_iter().zip(self.items(target_arguments));
            return pairs.find_map(|(given, expected)| {
                let (given, expected) = (source.with_type(given), target.with_type(expected));
                let problem = self.compare_types(given, expected, depth + 1)?;
                if is_covariant {
                    return Some(problem);
                }
                // The variance of the type parameter is not computed, and an unused one accepts anything.
                self.compare_types(expected, given, depth + 1)?;
                Some(problem.with_imprecision(Imprecision::APPROXIMATE))
            });
        }
        let (is_unrelated, imprecision) = self.measure(|checker| checker.is_unrelated_object(source.ty, target.ty));
        if is_unrelated {
            return Some(Problem::of_types(source, target).with_imprecision(imprecision));
        } else if self.is_builtin(target.ty) && self.call_signatures(target.ty).is_empty() {
            return None;
        }
        self.compare_members(source, target, depth).or_else(|| self.compare_functions(source, target, depth))
    }

    fn compare_members(&mut self, source: Measured, target: Measured, depth: usize) -> Option<Problem> {
        let (keys, imprecision) = self.measure(|checker| checker.list_missing_keys(source.ty, target.ty));
        if !keys.is_empty() {
            let problem = Problem::of_types(source, target).with_imprecision(imprecision);
            let mismatch = Mismatch::Missing { source: source.ty, target: target.ty, keys };
            return Some(if self.is_builtin(source.ty) { problem } else { Problem { mismatch, ..problem } });
        } else if self.is_builtin(source.ty) {
            return None;
        }
        self.member_names(target.ty).into_iter().find_map(|name| {
            let given = self.measure_member(source, name)?;
            let expected = self.measure_member(target, name)?;
            self.compare_types(given, expected, depth + 1)
        })
    }

    /// Returns the type of the member `name` of `owner`, unless the model of the standard library declares it.
    pub(super) fn measure_member(&mut self, owner: Measured, name: Name) -> Option<Measured> {
        let (ty, imprecision) = self.measure(|checker| {
            let member = checker.find_known_member(owner.ty, name)?;
            let is_modelled = member.decl.is_some_and(|decl| decl.file == builtins::FILE)
                && !matches!(checker.kind(owner.ty), Kind::Shape(..));
            // The order of a literal's properties and spreads is not kept, and a later spread overrides.
            let has_spreads = matches!(checker.kind(owner.ty), Kind::Shape(file, shape, _) if !checker.module(file)[shape].spreads.is_empty());
            checker.imprecision |= Imprecision::APPROXIMATE.when(has_spreads);
            (!is_modelled).then(|| checker.type_of_member(member))
        });
        Some(Measured { ty: ty?, imprecision: imprecision | owner.imprecision })
    }

    fn compare_functions(&mut self, source: Measured, target: Measured, depth: usize) -> Option<Problem> {
        let given_signatures = self.call_signatures(source.ty);
        if given_signatures.is_empty() || !self.has_only_known_signatures(source.ty) {
            return None;
        }
        self.call_signatures(target.ty).into_iter().find_map(|expected| {
            let compare = |&given: &Sig| {
                self.compare_parameters((source, given), (target, expected), depth).or_else(|| {
                    let given_result = self.derive_type(source, |checker| checker.get_erased_return_type(given));
                    let expected_result = self.derive_type(target, |checker| checker.get_erased_return_type(expected));
                    self.compare_types(given_result, expected_result, depth + 1)
                })
            };
            merge_problems(given_signatures.iter().map(compare).collect::<Option<_>>()?)
        })
    }

    /// Parameters are compared bivariantly, as those of methods are.
    pub(super) fn compare_parameters(
        &mut self,
        (source, given): (Measured, Sig),
        (target, expected): (Measured, Sig),
        depth: usize,
    ) -> Option<Problem> {
        if given.file == builtins::FILE || expected.file == builtins::FILE || self.module(given.file).is_javascript {
            return None;
        }
        let required = self.get_minimum_argument_count(given);
        if required > self.parameters(expected).len() && self.rest_parameter(expected).is_none() {
            let mismatch = Mismatch::Parameters { required, target: expected };
            return Some(Problem { mismatch, imprecision: source.imprecision | target.imprecision });
        }
        let (given_env, expected_env) = (self.erase_to_any(given), self.erase_to_any(expected));
        (0..).zip(self.parameters(given)).find_map(|(index, &parameter)| {
            let EntityKind::Value { annotation: Some(_), .. } = self.module(given.file)[parameter].kind else {
                return None;
            };
            let accepted = self
                .derive_type(source, |checker| checker.parameter_type_in(given, index, given_env).unwrap_or(Ty::ANY));
            let passed = self.derive_type(target, |checker| {
                checker.parameter_type_in(expected, index, expected_env).unwrap_or(Ty::ANY)
            });
            let problem = self.compare_types(passed, accepted, depth + 1)?;
            self.compare_types(accepted, passed, depth + 1)?;
            Some(problem)
        })
    }
}

/// Returns the most specific of the problems of alternatives that all failed, with the imprecision of all.
fn merge_problems(problems: Few<Problem>) -> Option<Problem> {
    let imprecision = problems.iter().fold(Imprecision::NONE, |all, problem| all | problem.imprecision);
    let rank = |problem: &Problem| match &problem.mismatch {
        Mismatch::Missing { keys, .. } => keys.len(),
        _ => usize::MAX,
    };
    problems.into_iter().min_by_key(rank).map(|problem| problem.with_imprecision(imprecision))
}

impl Checker<'_> {
    /// `void` accepts any result, and a computed `never` is more often a gap in the checker than a constraint.
    pub(super) fn accepts_anything(&self, target: Ty) -> bool {
        let is_open = |part: Ty| match self.kind(part) {
            Kind::Primitive(primitive) => matches!(primitive, Primitive::Any | Primitive::Unknown | Primitive::Object),
            Kind::External(_) | Kind::Returned(_) | Kind::Module(_) | Kind::Rest(_) => true,
            Kind::Parameter(_) | Kind::KeyOf(_) | Kind::Index(..) | Kind::Conditional(..) => true,
            Kind::Intersection(parts) => self.items(parts).contains(&Ty::ANY),
            _ => false,
        };
        [Ty::NEVER, Ty::NOTHING].contains(&target) || self.alternatives(target).into_iter().any(is_open)
    }

    /// Returns `false` if values of `source` may be anything.
    pub(in crate::resolve::checker) fn is_known_source(&self, source: Ty) -> bool {
        match self.kind(source) {
            Kind::Parameter(_) => true,
            Kind::Union(parts) => {
                self.items(parts).into_iter().all(|part| part == Ty::NOTHING || self.is_known_source(part))
            }
            Kind::Intersection(parts) => self.items(parts).into_iter().all(|part| self.is_known_source(part)),
            _ => !self.accepts_anything(source),
        }
    }

    /// Returns `true` if two primitives, literals or enums may have a value in common.
    pub(in crate::resolve::checker) fn overlaps(&self, one: Ty, other: Ty) -> bool {
        let is_enum_value = |member: Decl, ty: Ty| match (self.get_enum_value(member), self.kind(ty)) {
            (Some(value), Kind::Literal(literal)) => value == literal,
            (Some(Literal::String(_)), _) => ty == Ty::STRING,
            _ => [Ty::STRING, Ty::NUMBER].contains(&self.widened_literal(ty)),
        };
        match (self.kind(one), self.kind(other)) {
            (Kind::Enum(one), Kind::Enum(other)) => {
                let (one_enum, other_enum) = (self.enum_of(one), self.enum_of(other));
                // Enums of one name merge or are compatible, and two members may have one value.
                self.entity(one_enum).name == self.entity(other_enum).name
                    && (one == one_enum
                        || other == other_enum
                        || self.entity(one).name == self.entity(other).name
                        || self.get_enum_value(one).is_some_and(|value| Some(value) == self.get_enum_value(other)))
            }
            (Kind::Enum(member), _) => is_enum_value(member, other),
            (_, Kind::Enum(member)) => is_enum_value(member, one),
            _ => one == other || self.widened_literal(one) == other || self.widened_literal(other) == one,
        }
    }

    /// Widens a literal to its primitive, and an enum member to its enum.
    fn widen_unit(&mut self, ty: Ty) -> Ty {
        match self.kind(ty) {
            Kind::Enum(member) => self.intern(Kind::Enum(self.enum_of(member))),
            _ => self.widened_literal(ty),
        }
    }

    /// Returns `true` if `primitive` does not have the structure of the object type `ty`.
    fn rejects_primitive(&mut self, ty: Ty, primitive: Ty) -> bool {
        let is_container = [ARRAY, PROMISE_LIKE, Name::of("Map"), Name::of("Set")];
        self.is_callable(ty)
            || is_container.into_iter().any(|name| self.as_builtin(ty, name).is_some())
            || self.list_required_members(ty).iter().any(|&(name, _)| !builtins::is_primitive_member(name))
            || !self.is_builtin(ty) && {
                // A type whose members are all optional requires one in common, and only a string has an index.
                let names = self.member_names(ty);
                let has_index = self.indexed_value(ty).is_some();
                has_index && [Ty::NUMBER, Ty::BOOLEAN].contains(&self.widened_literal(primitive))
                    || !names.is_empty()
                        && !names.into_iter().any(builtins::is_primitive_member)
                        && self.is_complete(ty)
            }
    }

    /// Returns `true` if `target` is a list, a promise or a function, and `source` certainly is not.
    fn is_unrelated_object(&mut self, source: Ty, target: Ty) -> bool {
        let characteristic_member = match self.kind(target) {
            Kind::Tuple(_) => Name::of("map"),
            Kind::Nominal(decl, _) if decl.file == builtins::FILE => match self.entity(decl).name {
                ARRAY => Name::of("map"),
                PROMISE | PROMISE_LIKE => Name::of("then"),
                _ => return false,
            },
            Kind::Function(..) => {
                let is_function = self.is_callable(source) || self.as_builtin(source, Name::of("Function")).is_some();
                return !is_function && self.is_complete(source);
            }
            _ => return false,
        };
        let is_array = self.as_builtin(source, ARRAY).is_some();
        self.find_known_member(source, characteristic_member).is_none() && (is_array || self.is_complete(source))
    }

    /// Returns the keys of the members that `target` requires and `source` lacks.
    pub(super) fn list_missing_keys(&mut self, source: Ty, target: Ty) -> Vec<Ty> {
        let required = self.list_required_members(target).into_iter().map(|(name, _)| name);
        let is_missing = |&name: &Name| match self.find_known_member(source, name).and_then(|member| member.decl) {
            Some(decl) => self.is_hidden(decl) && matches!(self.kind(source), Kind::Nominal(..)),
            None => self.lacks_property(source, name),
        };
        let missing: Vec<Name> = required.filter(is_missing).collect();
        missing.into_iter().map(|name| self.intern(Kind::Literal(Literal::String(name)))).collect()
    }

    /// Returns the union of the elements of an array or a tuple, with no subtype removed.
    pub(super) fn get_element_union(&mut self, list: Ty) -> Ty {
        match self.kind(list) {
            Kind::Tuple(elements) => {
                let elements = self.items(elements);
                let flatten = |element: Ty| match self.kind(element) {
                    Kind::Rest(rest) => self.element_of(rest),
                    _ => element,
                };
                let elements: Few<Ty> = elements.into_iter().map(flatten).collect();
                self.union(&elements)
            }
            _ => self.element_of(list),
        }
    }

    /// Binds each of the signature's own type parameters to `any`.
    pub(super) fn erase_to_any(&mut self, sig: Sig) -> Env {
        let bindings: Few<_> = self.type_parameters(sig).into_iter().map(|parameter| (parameter, Ty::ANY)).collect();
        self.env(&bindings)
    }

    pub(super) fn get_erased_return_type(&mut self, sig: Sig) -> Ty {
        let (result, env) = (self.return_type(sig), self.erase_to_any(sig));
        let is_assertion =
            self.signature(sig).and_then(|signature| signature.predicate).is_some_and(|predicate| predicate.asserts);
        if is_assertion { Ty::NOTHING } else { self.substitute(result, env) }
    }

    /// Returns `false` if `ty` may have call or construct signatures that the workspace does not declare.
    pub(super) fn has_only_known_signatures(&mut self, ty: Ty) -> bool {
        self.step(false, |this| match this.kind(ty) {
            Kind::Function(..) | Kind::Constructor(..) | Kind::Shape(..) | Kind::Mapped(..) => true,
            Kind::Nominal(decl, _) => {
                (decl.file == builtins::FILE || this.is_closed(decl))
                    && this.supertypes(ty).into_iter().all(|supertype| this.has_only_known_signatures(supertype))
            }
            Kind::Statics(decl) => match this.parts_of(decl).first() {
                Some(&(class, shape))
                    if shape.constructors.is_empty()
                        && let Some(superclass) = shape.superclass =>
                {
                    let base = this.type_of_expr(class.file, superclass);
                    // The constructors of a mixin's parts combine.
                    !matches!(this.kind(base), Kind::Intersection(_)) && this.has_only_known_signatures(base)
                }
                _ => true,
            },
            Kind::Union(parts) | Kind::Intersection(parts) => {
                this.items(parts).into_iter().all(|part| part == Ty::NOTHING || this.has_only_known_signatures(part))
            }
            _ => false,
        })
    }

    /// Trailing parameters that accept `void` may be omitted.
    pub(super) fn get_minimum_argument_count(&mut self, sig: Sig) -> usize {
        let required = &self.parameters(sig)[..self.required_count(sig)];
        let is_javascript = self.module(sig.file).is_javascript;
        let may_omit = |entity: EntityId| {
            let EntityKind::Value { annotation: Some(annotation), .. } = self.module(sig.file)[entity].kind else {
                return is_javascript;
            };
            let (generic, instantiated) =
                (self.type_of(Decl { file: sig.file, entity }), self.declared_type(sig, entity));
            let may_be_void = self.is_opaque(instantiated)
                || instantiated == Ty::UNKNOWN
                || self.alternatives(instantiated).contains(&Ty::NOTHING);
            self.has_modifier(sig, entity, Modifiers::OPTIONAL)
                || may_be_void && generic != instantiated
                || may_be_void && self.mentions_void(sig.file, annotation)
        };
        required.len() - required.iter().rev().copied().map(may_omit).take_while(|&may_omit| may_omit).count()
    }

    /// Returns `true` if `ty` is `void`, or a union or an alias with it. A computed type may be any of those.
    fn mentions_void(&mut self, file: FileId, ty: TypeId) -> bool {
        let module = self.module(file);
        self.step(true, |this| match module[ty] {
            Type::Void | Type::Conditional { .. } => true,
            Type::Union(parts) => module[parts].iter().any(|&part| this.mentions_void(file, part)),
            Type::Named { .. } | Type::Qualified { .. } => match this.dotted_type(file, ty, Meaning::Type) {
                Named::Decl(decl) if let EntityKind::TypeAlias { body, .. } = this.entity(decl).kind => {
                    this.mentions_void(decl.file, body)
                }
                _ => false,
            },
            _ => false,
        })
    }
}
