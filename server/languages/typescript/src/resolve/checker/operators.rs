//! Types that compute: `keyof`, indexed access, conditional types and mapped types.

use cairn_language_api::{FileId, Name};

use super::evaluate::ARRAY;
use super::infer::Inference;
use super::members::Member;
use super::types::{Env, Kind};
use super::{Checker, Decl, Few, Imprecision, Ty};
use crate::resolve::builtins;
use crate::syntax::{EntityId, EntityKind, Literal, Modifiers, Type, TypeId};

/// The pieces of a mapped type.
#[derive(Clone, Copy)]
pub(super) struct Mapping {
    pub key: Decl,
    pub keys: TypeId,
    /// `T` in `[K in keyof T]`.
    pub source: Option<TypeId>,
    pub renamed: Option<TypeId>,
    pub value: TypeId,
    pub optional: Option<bool>,
}

impl Checker<'_> {
    /// Whether the type depends on a type parameter so directly that nothing can be computed from it yet.
    fn is_pending(&self, ty: Ty) -> bool {
        self.has_parameters(ty)
            && match self.kind(ty) {
                Kind::Parameter(_) | Kind::KeyOf(_) | Kind::Index(..) | Kind::Conditional(..) | Kind::Mapped(..) => {
                    true
                }
                kind @ (Kind::Union(_) | Kind::Intersection(_) | Kind::Rest(_)) => {
                    self.inner_types(kind).iter().any(|&part| self.is_pending(part))
                }
                Kind::Tuple(parts) => {
                    self.items(parts).iter().any(|&it| matches!(self.kind(it), Kind::Rest(_)) && self.is_pending(it))
                }
                _ => false,
            }
    }

    pub(super) fn key_of(&mut self, ty: Ty) -> Ty {
        if self.is_pending(ty) { self.intern(Kind::KeyOf(ty)) } else { self.keys_now(ty) }
    }

    fn keys_now(&mut self, ty: Ty) -> Ty {
        let mut keys = Few::new();
        for name in self.member_names(ty) {
            let decl = self.member(ty, name).and_then(|member| member.decl);
            let modifiers = decl.map_or(Modifiers::NONE, |decl| self.entity(decl).modifiers);
            if modifiers.has(Modifiers::COMPUTED) {
                keys.push(self.flag(Imprecision::UNRELIABLE, Ty::STRING));
            } else if !modifiers.has(Modifiers::HIDDEN) {
                keys.push(self.intern(Kind::Literal(Literal::String(name))));
            }
        }
        if self.has_unlisted_members(ty) {
            keys.push(Ty::STRING);
        } else if self.checked_module.is_some() && !self.is_complete(ty) {
            self.imprecision |= Imprecision::UNRELIABLE;
        }
        let keys = self.union(&keys);
        if matches!(self.kind(keys), Kind::Union(_) | Kind::Literal(_)) {
            self.key_owners.insert(keys, ty);
        }
        keys
    }

    /// The keys that a generic key may turn out to be.
    pub(super) fn key_bound(&mut self, key: Ty) -> Ty {
        match self.kind(key) {
            Kind::Parameter(parameter) => {
                let bound = self.constraint_of(parameter, Env::default());
                self.expand(|this| this.key_bound(bound))
            }
            Kind::KeyOf(object) => {
                let object = self.apparent(object);
                self.keys_now(object)
            }
            _ => self.apparent(key),
        }
    }

    pub(super) fn index(&mut self, object: Ty, index: Ty) -> Ty {
        match self.kind(object) {
            Kind::Mapped(..) if !self.is_pending(index) && !self.has_parameters(object) => {
                self.index_now(object, index)
            }
            _ if self.is_pending(object) || self.is_pending(index) => self.intern(Kind::Index(object, index)),
            _ => self.index_now(object, index),
        }
    }

    pub(super) fn index_now(&mut self, object: Ty, index: Ty) -> Ty {
        if self.is_opaque(object) {
            return self.returned_by(object, &[]);
        }
        self.map_union(index, |this, key| {
            let found = match this.kind(key) {
                Kind::Literal(Literal::String(name)) => this.member(object, name).map(|it| this.type_of_member(it)),
                Kind::Literal(Literal::Number(place)) => this.element_at(object, place as usize),
                _ => None,
            };
            let fallback = |this: &mut Self| match this.kind(key) {
                Kind::Enum(_) => this.union_of_members(object),
                _ => Ty::ANY,
            };
            found.or_else(|| this.indexed_value(object)).unwrap_or_else(|| fallback(this))
        })
    }

    pub(super) fn element_at(&mut self, ty: Ty, place: usize) -> Option<Ty> {
        let ty = self.apparent(ty);
        match self.kind(ty) {
            Kind::Tuple(elements) => {
                let elements = self.items(elements);
                let fixed = elements.iter().take_while(|&&it| !matches!(self.kind(it), Kind::Rest(_))).count();
                let after = self.list(&elements[if fixed < elements.len() { fixed } else { 0 }..]);
                let after = self.intern(Kind::Tuple(after));
                Some(if place < fixed { elements[place] } else { self.element_of(after) })
            }
            Kind::Union(_) => Some(self.map_union(ty, |this, part| this.element_at(part, place).unwrap_or(Ty::NEVER))),
            _ => self.indexed_value(ty).or_else(|| Some(self.element_of(ty)).filter(|&it| it != Ty::ANY)),
        }
    }

    pub(super) fn conditional(&mut self, file: FileId, node: TypeId, env: Env) -> Ty {
        let module = self.module(file);
        let Type::Conditional { parts: [check, ..], .. } = module[node] else { return Ty::ANY };
        let checked = self.evaluate(file, check, env);
        let parameter = self.naked_parameter(file, check);
        let wraps_pending = |this: &Self| {
            matches!(module[check], Type::Tuple(_))
                && this.inner_types(this.kind(checked)).iter().any(|&it| this.is_pending(it))
        };
        if self.is_pending(checked) || wraps_pending(self) {
            return self.intern(Kind::Conditional(file, node, env));
        }
        self.expand(|this| match parameter {
            Some(parameter) => this.map_union(checked, |this, part| {
                let env = this.extend(env, &[(parameter, part)]);
                this.choose_branch(file, node, part, env)
            }),
            None => this.choose_branch(file, node, checked, env),
        })
    }

    fn naked_parameter(&self, file: FileId, ty: TypeId) -> Option<Decl> {
        let module = self.module(file);
        let Type::Named { entity, .. } = module[ty] else { return None };
        matches!(module[entity].kind, EntityKind::TypeParameter { .. }).then_some(Decl { file, entity })
    }

    fn choose_branch(&mut self, file: FileId, node: TypeId, checked: Ty, env: Env) -> Ty {
        let Type::Conditional { parts: [_, pattern, then, otherwise], outer, inner } = self.module(file)[node] else {
            return Ty::ANY;
        };
        let pattern = self.evaluate(file, pattern, env);
        if outer == inner && self.is_pending(pattern) {
            let env = self.capture(file, outer, env);
            return self.intern(Kind::Conditional(file, node, env));
        }
        let inferred = self.infer_declarations(file, (outer, inner), checked, pattern);
        let matched = self.extend(env, &inferred);
        let inferred = self.env(&inferred);
        let pattern = self.substitute(pattern, inferred);
        // A template literal type is `string` here, and objects are compared only approximately.
        let is_unit = |ty: Ty| matches!(self.kind(ty), Kind::Literal(_) | Kind::Enum(_));
        let is_exact = file == builtins::FILE && (outer != inner || [Ty::NOTHING, Ty::UNKNOWN].contains(&pattern))
            || is_unit(checked) && self.alternatives(pattern).into_iter().all(is_unit);
        let may_be_template =
            self.alternatives(pattern).contains(&Ty::STRING) && self.widened_literal(checked) == Ty::STRING;
        let is_guess =
            may_be_template || !self.is_known_source(checked) || self.is_opaque(pattern) && pattern != Ty::ANY;
        if !is_exact {
            self.imprecision |= if is_guess { Imprecision::UNRELIABLE } else { Imprecision::APPROXIMATE };
        }
        if self.is_opaque(checked) && ![Ty::ANY, Ty::UNKNOWN, Ty::NOTHING].contains(&pattern) {
            let branches = [self.evaluate(file, then, matched), self.evaluate(file, otherwise, env)];
            return self.union(&branches);
        }
        let is_unrelated = self.is_opaque(pattern) && pattern != Ty::ANY && !self.has_unlisted_members(checked);
        if !is_unrelated && self.measure(|this| this.is_assignable(checked, pattern)).0 {
            self.evaluate(file, then, matched)
        } else {
            self.evaluate(file, otherwise, env)
        }
    }

    fn infer_declarations(
        &mut self,
        file: FileId,
        (outer, inner): (Option<EntityId>, Option<EntityId>),
        checked: Ty,
        pattern: Ty,
    ) -> Few<(Decl, Ty)> {
        let declared = self.module(file).type_parameters_in_scope(inner).take_while(|&it| Some(it) != outer);
        let mut inference = Inference::new(declared.map(|entity| Decl { file, entity }).collect());
        inference.unites = true;
        if outer != inner {
            self.infer(checked, pattern, &mut inference);
        }
        self.conclude(&inference, Env::default())
    }

    /// What a conditional type is at most, whatever its type parameters turn out to be.
    pub(super) fn conditional_bound(&mut self, file: FileId, node: TypeId, env: Env) -> Ty {
        let Type::Conditional { parts: [check, _, then, otherwise], .. } = self.module(file)[node] else {
            return Ty::ANY;
        };
        self.imprecision |= Imprecision::UNRELIABLE;
        self.expand(|this| {
            let checked = this.evaluate(file, check, env);
            let bound = this.apparent(checked);
            if let Some(parameter) =
                this.naked_parameter(file, check).filter(|_| bound != Ty::UNKNOWN && bound != checked)
            {
                let env = this.extend(env, &[(parameter, bound)]);
                let at_bound = this.conditional(file, node, env);
                if at_bound != Ty::NEVER && !this.is_pending(at_bound) {
                    return at_bound;
                }
            }
            let branches = [this.evaluate(file, then, env), this.evaluate(file, otherwise, env)];
            this.union(&branches)
        })
    }

    pub(super) fn mapping(&self, file: FileId, node: TypeId) -> Option<Mapping> {
        let module = self.module(file);
        let Type::Mapped { key, renamed, value, optional } = module[node] else { return None };
        let EntityKind::TypeParameter { constraint: Some(keys), .. } = module[key].kind else { return None };
        let source = if let Type::KeyOf(source) = module[keys] { Some(source) } else { None };
        Some(Mapping { key: Decl { file, entity: key }, keys, source, renamed, value, optional })
    }

    /// A type mapped over the keys of a type parameter keeps unions, primitives, arrays and tuples what they are.
    pub(super) fn mapped(&mut self, file: FileId, node: TypeId, env: Env) -> Ty {
        let Some(mapping) = self.mapping(file, node) else { return Ty::ANY };
        let Some(parameter) = mapping.source.and_then(|source| self.naked_parameter(file, source)) else {
            return self.intern(Kind::Mapped(file, node, env));
        };
        let source = self.parameter_in(env, parameter);
        // The compiler's `Omit` keeps only the keys that all parts of a union have.
        let is_omit = file == builtins::FILE && mapping.renamed.is_some();
        self.imprecision |= Imprecision::UNRELIABLE.when(is_omit && matches!(self.kind(source), Kind::Union(_)));
        self.map_union(source, |this, part| {
            let rebound: Few<_> =
                this.bindings(env).iter().map(|&(it, ty)| (it, if it == parameter { part } else { ty })).collect();
            let env = this.env(&rebound);
            let value_at = |this: &mut Self, key: Ty| this.expand(|this| this.mapped_value(mapping, key, env));
            match this.kind(part) {
                Kind::Primitive(_) | Kind::Literal(_) | Kind::Enum(_) if part != Ty::UNKNOWN => part,
                Kind::External(_) | Kind::Returned(_) => part,
                Kind::Tuple(elements) if mapping.renamed.is_none() && !this.is_pending(part) => {
                    let places = 0..this.items(elements).len() as u32;
                    let keys: Few<Ty> =
                        places.map(|place| this.intern(Kind::Literal(Literal::Number(place)))).collect();
                    let values: Few<Ty> = keys.into_iter().map(|key| value_at(this, key)).collect();
                    this.tuple(&values)
                }
                Kind::Nominal(decl, _) if mapping.renamed.is_none() && Some(decl) == this.builtin_decl(ARRAY) => {
                    let element = value_at(this, Ty::NUMBER);
                    this.builtin(ARRAY, &[element])
                }
                _ => this.intern(Kind::Mapped(file, node, env)),
            }
        })
    }

    pub(super) fn mapped_value(&mut self, mapping: Mapping, key: Ty, env: Env) -> Ty {
        let env = self.extend(env, &[(mapping.key, key)]);
        self.evaluate(mapping.key.file, mapping.value, env)
    }

    /// The type whose declarations the mapped members stand for: `T` in `keyof T`, or in `K extends keyof T`.
    pub(super) fn mapped_source(&mut self, mapping: Mapping, env: Env) -> Option<Ty> {
        let (file, module) = (mapping.key.file, self.module(mapping.key.file));
        let through_bound = || match module[self.naked_parameter(file, mapping.keys)?.entity].kind {
            EntityKind::TypeParameter { constraint: Some(bound), .. } if let Type::KeyOf(source) = module[bound] => {
                Some(source)
            }
            _ => None,
        };
        let through_value = || match module[mapping.value] {
            Type::Index(source, key) if self.naked_parameter(file, key) == Some(mapping.key) => Some(source),
            _ => None,
        };
        let source = mapping.source.or_else(through_bound).or_else(through_value)?;
        Some(self.evaluate(file, source, env))
    }

    pub(super) fn mapped_keys(&mut self, mapping: Mapping, env: Env) -> Ty {
        let keys = self.evaluate(mapping.key.file, mapping.keys, env);
        self.imprecision |= Imprecision::UNRELIABLE.when(self.is_pending(keys));
        self.map_union(keys, Self::key_bound)
    }

    pub(super) fn mapped_member(&mut self, mapping: Mapping, env: Env, name: Name) -> Option<Member> {
        let key = self.intern(Kind::Literal(Literal::String(name)));
        let source = self.mapped_source(mapping, env);
        let mut original = source.and_then(|source| self.member(source, name));
        let is_listed = match mapping.source {
            Some(_) => original.is_some(),
            None => {
                let keys = self.mapped_keys(mapping, env);
                if let Some(&owner) = self.key_owners.get(&keys).filter(|_| source.is_none()) {
                    original = self.member(owner, name).map(|member| Member { optional: false, ..member });
                }
                self.alternatives(keys).contains(&key)
            }
        };
        if let Some(renamed) = mapping.renamed.filter(|_| is_listed) {
            // With an index signature in `T`, the compiler's `Omit<T, K>` has no named keys.
            if self.checked_module.is_some() && source.is_some_and(|source| self.indexed_value(source).is_some()) {
                self.imprecision |= Imprecision::UNRELIABLE;
            }
            let env = self.extend(env, &[(mapping.key, key)]);
            let renamed = self.evaluate(mapping.key.file, renamed, env);
            if renamed != key && !self.is_pending(renamed) {
                return None;
            }
            self.imprecision |= Imprecision::UNRELIABLE.when(renamed != key);
        }
        let ty = is_listed.then(|| self.mapped_value(mapping, key, env))?;
        let optional = mapping.optional.or(original.map(|it| it.optional)).unwrap_or(false);
        // A member of an unknown type may be optional.
        self.imprecision |= Imprecision::UNRELIABLE.when(source.is_some() && original.is_none());
        let original = original.unwrap_or(Member::external(ty));
        // `Pick<External, "size">` has the key whatever is known of `External`, and it may be optional.
        let is_picked = mapping.source.is_none() && original.is_assumed && original.decl.is_none();
        Some(Member {
            known: Some(ty),
            optional: optional || is_picked,
            is_assumed: original.is_assumed && !is_picked,
            ..original
        })
    }
}
