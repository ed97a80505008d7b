//! Occurrences of a member's name that are no plain references: keys of untyped literals, and strings.

use cairn_language_api::{FileId, Name, Span, SymbolId};

use super::members::Member;
use super::names::{Named, Space};
use super::targets::Found;
use super::types::{Env, Kind};
use super::{Checker, Decl, Few, Ty};
use crate::resolve::builtins;
use crate::resolve::links::Links;
use crate::syntax::{Context, EntityKind, Expr, ExprId, Literal, Meaning, Origin, Owner, Site, Type, TypeId};

/// Whether an occurrence of a name stands for a given symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    Maybe,
    Yes,
}

impl Checker<'_> {
    pub fn merged_symbols(&mut self, symbol: SymbolId) -> Vec<SymbolId> {
        let Some(decl) = self.decl_of(symbol) else { return Vec::new() };
        let mut merged = self.merged(decl);
        if let Some((_, shape)) = self.owner_type(decl)
            && let Origin::Declaration(owner) = shape.origin
        {
            let name = self.entity(decl).name;
            for (part, shape) in self.parts_of(decl.beside(owner)) {
                merged.extend(self.module(part.file).find(shape.members, name).map(|entity| part.beside(entity)));
            }
        }
        merged.into_iter().filter_map(|decl| self.symbol(decl)).collect()
    }

    pub fn describes_foreign(&mut self, symbol: SymbolId) -> bool {
        let Some(mut decl) = self.decl_of(symbol) else { return false };
        let module = self.module(decl.file);
        if let Some(Owner::Members(shape) | Owner::Statics(shape)) =
            module[decl.entity].table.map(|table| module[table].owner)
            && let Origin::Declaration(owner) = module[shape].origin
        {
            decl = decl.beside(owner);
        }
        self.merged(decl).into_iter().any(|part| self.is_open(part))
    }

    pub fn find_export(&mut self, file: FileId, name: Name) -> Option<SymbolId> {
        self.resolver.module(self.sources, file)?;
        match self.export(Space::File(file), name, Meaning::Any) {
            Named::Decl(decl) => self.symbol(decl),
            _ => None,
        }
    }

    pub fn clashes(&mut self, group: &[SymbolId], name: Name) -> Vec<SymbolId> {
        let Some(old) = group.first().map(|&first| self.sources.symbol(first).name) else { return Vec::new() };
        let mut clashes = Vec::new();
        for &member in group {
            self.begin_question();
            let owner = self.decl_of(member).and_then(|decl| self.owner_type(decl));
            if let Some(other) =
                owner.and_then(|(owner, _)| self.member(owner, name)).filter(|member| !member.is_assumed)
            {
                clashes.push(other.decl.and_then(|decl| self.symbol(decl)).unwrap_or(member));
            }
        }
        for (decl, symbol) in self.members_called(name) {
            self.begin_question();
            if self.owner_type(decl).is_some_and(|(owner, _)| self.has_one_of(owner, old, group)) {
                clashes.push(symbol);
            }
        }
        clashes
    }

    /// Whether the type's member of this name is in the group.
    pub(super) fn has_one_of(&mut self, ty: Ty, name: Name, group: &[SymbolId]) -> bool {
        let found = self.find_member(ty, name);
        let mut symbols = Few::new();
        self.target(found, &mut symbols);
        symbols.iter().any(|symbol| group.contains(symbol))
    }

    /// Whether a member access is on a union, one of whose types has the member from outside the workspace.
    pub fn is_shared_with_foreign(&mut self, file: FileId, site: Site) -> bool {
        let Site::Expr(expr) = site else { return false };
        let Expr::Member { object, name, .. } = self.module(file)[expr] else { return false };
        self.begin_question();
        let object = self.type_of_expr(file, object);
        let object = self.map_union(object, Self::apparent);
        self.alternatives(object).into_iter().any(|part| {
            let is_seen = |member: Member| member.decl.is_some_and(|decl| decl.file != builtins::FILE);
            !self.is_primitive(part) && self.member(part, name).is_some_and(|member| !is_seen(member))
        })
    }

    pub fn fit_of(&mut self, file: FileId, site: Site, group: &[SymbolId], links: &Links) -> Fit {
        match self.find(file, site) {
            Found::Decls(keys) if keys.iter().all(|&decl| self.is_literal_key(decl)) => {
                keys.into_iter().map(|key| self.fit_of_key(key, group, links)).max().unwrap_or(Fit::Maybe)
            }
            Found::Unknown if let Site::Expr(expr) = site => self.fit_of_untyped(file, expr, group),
            _ => Fit::Maybe,
        }
    }

    /// In a guard `(x): x is T`, `x.name` probes for the member of `T`.
    fn probed_member(&mut self, file: FileId, access: ExprId) -> Option<Found> {
        let module = self.module(file);
        let (Expr::Member { mut object, name, .. } | Expr::Has { mut object, name }) = module[access] else {
            return None;
        };
        if let Expr::NonNull(inner) = module[object] {
            object = inner;
        }
        if let Expr::Typed(cast) = module[object] {
            object = module.value_cast_to(cast)?;
        }
        let guarded = module.signatures.iter().find_map(|signature| {
            let predicate = signature.predicate?;
            let parameter = *module[signature.parameters].get(usize::from(predicate.parameter?))?;
            predicate.ty.filter(|_| matches!(module[object], Expr::Name { entity, .. } if entity == parameter))
        })?;
        let guarded = self.evaluate(file, guarded, Env::default());
        Some(self.find_member(guarded, name))
    }

    /// An access on `any` can still say which member it is about: in a guard, or if the `any` was made from a value
    /// whose type has the member.
    fn fit_of_untyped(&mut self, file: FileId, access: ExprId, group: &[SymbolId]) -> Fit {
        let probed = self.probed_member(file, access);
        let mut checker = Checker { sees_through_any: true, ..Checker::new(self.resolver, self.sources) };
        let found = probed.unwrap_or_else(|| checker.find(file, Site::Expr(access)));
        let mut symbols = Few::new();
        self.target(found, &mut symbols);
        match symbols.iter().filter(|symbol| group.contains(symbol)).count() {
            _ if symbols.is_empty() => Fit::Maybe,
            0 => Fit::No,
            count if count == symbols.len() => Fit::Yes,
            _ => Fit::Maybe,
        }
    }

    /// A literal that is used as one of the group's types implements it. One that looks like such a type and goes
    /// where types are lost is ambiguous.
    fn fit_of_key(&mut self, key: Decl, group: &[SymbolId], links: &Links) -> Fit {
        if links.group_of(key).into_iter().any(|decl| self.symbol(decl).is_some_and(|symbol| group.contains(&symbol))) {
            return Fit::Yes;
        }
        let Some((literal, _)) = self.owner_type(key) else { return Fit::Maybe };
        let is_lost =
            self.expected_of_owner(key).map_or(self.is_argument(key), |ty| self.is_opaque(ty) || ty == Ty::UNKNOWN);
        let names = self.member_names(literal);
        let looks_like = |&member: &SymbolId| {
            // No other literal implements the type of a literal, unless a conversion links the two.
            let declaration = self.decl_of(member).filter(|&decl| !self.is_literal_key(decl));
            let Some((owner, _)) = declaration.and_then(|decl| self.owner_type(decl)) else { return false };
            self.is_assignable(literal, owner)
                || names.iter().all(|&name| self.member(owner, name).is_some_and(|member| !member.is_assumed))
        };
        if is_lost && group.iter().any(looks_like) { Fit::Maybe } else { Fit::No }
    }

    fn is_argument(&self, key: Decl) -> bool {
        let module = self.module(key.file);
        let Some(Owner::Members(shape)) = module[key.entity].table.map(|table| module[table].owner) else {
            return false;
        };
        matches!(module[shape].origin, Origin::Literal(literal) if matches!(module.context(literal), Some(Context::Argument { .. })))
    }

    pub fn keys_in_strings(&mut self, file: FileId, group: &[SymbolId]) -> Vec<(Span, Fit)> {
        let Some(module) = self.resolver.module(self.sources, file) else { return Vec::new() };
        let name = self.sources.symbol(group[0]).name;
        let mut found = Vec::new();
        for &(site, span) in &module.strings {
            self.begin_question();
            let fit = match site {
                Site::Type(ty) if matches!(module[ty], Type::Literal(Literal::String(text)) if text == name) => {
                    let owners = self.types_indexed_by(file, ty);
                    if owners.into_iter().any(|owner| self.has_one_of(owner, name, group)) { Fit::Yes } else { Fit::No }
                }
                Site::Expr(expr) if matches!(module[expr], Expr::Literal(Literal::String(text)) if text == name) => {
                    self.fit_of_string(file, expr, name, group)
                }
                _ => Fit::No,
            };
            found.extend((fit != Fit::No).then_some((span, fit)));
        }
        found
    }

    /// The types that a literal type is a key of: `T` in `T["a"]`, `Pick<T, "a" | "b">` or `Exclude<keyof T, "a">`.
    fn types_indexed_by(&mut self, file: FileId, literal: TypeId) -> Few<Ty> {
        let module = self.module(file);
        let holds =
            |ty: TypeId| ty == literal || matches!(module[ty], Type::Union(parts) if module[parts].contains(&literal));
        let mut owners = Few::new();
        for (index, &ty) in module.types.iter().enumerate() {
            match ty {
                Type::Index(object, index) if holds(index) => owners.push(self.evaluate(file, object, Env::default())),
                Type::Named { arguments, .. } | Type::Qualified { arguments, .. } => {
                    let Some(position) = module[arguments].iter().position(|&argument| holds(argument)) else {
                        continue;
                    };
                    let argument_types = self.evaluate_all(file, arguments, Env::default());
                    let named = self.dotted_type(file, TypeId::at(index), Meaning::Type);
                    let bound = self.bound_of_argument(named, &argument_types, position);
                    let others =
                        (0..argument_types.len()).filter(|&index| index != position).map(|index| argument_types[index]);
                    owners.extend(others.chain(bound).filter_map(|keys| self.owner_of_keys(keys)));
                }
                _ => {}
            }
        }
        owners
    }

    fn bound_of_argument(&mut self, generic: Named, arguments: &[Ty], position: usize) -> Option<Ty> {
        let Named::Decl(decl) = generic else { return None };
        let parameters = match self.entity(decl).kind {
            EntityKind::TypeAlias { parameters, .. } => parameters,
            _ => self.shape_of(decl)?.type_parameters,
        };
        let bindings = self.bind(decl.file, parameters, arguments);
        let env = self.env(&bindings);
        Some(self.constraint_of(bindings.get(position)?.0, env))
    }

    fn owner_of_keys(&mut self, keys: Ty) -> Option<Ty> {
        let keys = self.without_nothing(keys);
        let keys = self.key_bound(keys);
        self.key_owners.get(&keys).copied()
    }

    fn fit_of_string(&mut self, file: FileId, string: ExprId, name: Name, group: &[SymbolId]) -> Fit {
        let module = self.module(file);
        let expected = self.expected_type(file, string);
        if expected.and_then(|keys| self.owner_of_keys(keys)).is_some_and(|owner| self.has_one_of(owner, name, group)) {
            return Fit::Yes;
        }
        // As in `spyOn(object, "name")` and `object.hasOwnProperty("name")`.
        let is_loose = expected.is_none_or(|ty| self.is_opaque(ty) || ty == Ty::UNKNOWN);
        let mut objects = Few::new();
        let argument = if let Some(Context::Element { array, .. }) = module.context(string) { array } else { string };
        if let Some(Context::Argument { call, index }) = module.context(argument).filter(|_| is_loose)
            && let Some(call) = self.call(file, call)
        {
            objects.extend(call.arguments[..index as usize].iter().copied());
            if let Expr::Member { object, name, .. } = module[call.callee] {
                objects.extend((name == Name::of("hasOwnProperty")).then_some(object));
            }
        }
        // As in `const key = "name"; object[key]`.
        let key = self.intern(Kind::Literal(Literal::String(name)));
        for &expr in &module.exprs {
            if let Expr::Index { object, index, .. } = expr {
                let keys = self.type_of_expr(file, index);
                let is_spelt = self.alternatives(keys).contains(&key) && !self.key_owners.contains_key(&keys);
                objects.extend(is_spelt.then_some(object));
            }
        }
        let has_member = |object| {
            let ty = self.type_of_expr(file, object);
            self.has_one_of(ty, name, group)
        };
        if objects.into_iter().any(has_member) { Fit::Maybe } else { Fit::No }
    }
}
