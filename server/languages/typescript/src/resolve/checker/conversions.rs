//! Places where a value of one type is used as another, and the members that this makes stand for each other.

use cairn_language_api::{FileId, Name};

use rustc_hash::FxHashSet;

use super::calls::Call;
use super::targets::Found;
use super::types::Kind;
use super::{Checker, Decl, Few, Ty};
use crate::resolve::builtins;
use crate::syntax::{CallKind, EntityId, EntityKind, Expr, ExprId, Modifiers, Origin, TableId};

/// How many members, elements and parameters deep a conversion is followed.
const MAX_DEPTH: usize = 4;

/// Stands for any member that is declared outside the workspace.
const FOREIGN: Decl = Decl { file: builtins::FILE, entity: EntityId::at(0) };

struct Search {
    name: Name,
    seen: FxHashSet<(Ty, Ty)>,
    links: Vec<(Decl, Decl)>,
}

impl<'a> Checker<'a> {
    /// The public members of this name, in groups that inheritance relates.
    pub fn member_groups(&mut self, name: Name) -> Vec<Vec<Decl>> {
        let mut groups: Vec<(Option<Ty>, Vec<Decl>)> = Vec::new();
        for file in self.sources.files_mentioning(name) {
            let Some(module) = self.resolver.module(self.sources, file) else { continue };
            let listed = (1..module.tables.len()).filter_map(|table| module.find(TableId::at(table), name));
            let added = module.expandos.iter().map(|it| it.property).filter(|&it| module[it].name == name);
            for decl in listed.chain(added).map(|entity| Decl { file, entity }) {
                self.begin_question();
                let is_typed_key = self.is_literal_key(decl) && !matches!(self.find_key(decl), Found::Unknown);
                if is_typed_key || module[decl.entity].modifiers.has(Modifiers::HIDDEN) {
                    continue;
                }
                let root = self.owner_type(decl).map(|(owner, _)| self.topmost_with(owner, name));
                match groups.iter_mut().find(|(known, _)| root.is_some() && *known == root) {
                    Some((_, group)) => group.push(decl),
                    None => groups.push((root, vec![decl])),
                }
            }
        }
        groups.into_iter().map(|(_, group)| group).collect()
    }

    /// Whether it is a method of an interface or an object type, which a value from anywhere may supply.
    pub fn is_contract_method(&mut self, decl: Decl) -> bool {
        matches!(self.entity(decl).kind, EntityKind::Function(_))
            && self.owner_type(decl).is_some_and(|(_, shape)| shape.statics.is_none())
    }

    /// The furthest of a type's bases that has the member.
    fn topmost_with(&mut self, ty: Ty, name: Name) -> Ty {
        let has_it = |this: &mut Self, base| this.member(base, name).is_some_and(|member| !member.is_assumed);
        match (self.stated_bases(ty).into_iter().find(|&base| has_it(self, base)), self.kind(ty)) {
            (Some(base), _) => self.step(base, |this| this.topmost_with(base, name)),
            (None, Kind::Nominal(decl, _)) => self.own_type(decl),
            (None, _) => ty,
        }
    }

    pub fn links_in(&mut self, file: FileId, name: Name) -> Vec<(Decl, Decl)> {
        let module = self.module(file);
        let mut search = Search { name, seen: FxHashSet::default(), links: Vec::new() };
        for &(expr, context) in &module.conversions {
            self.begin_question();
            if let Some(expected) = self.expected_in(file, context) {
                self.link_expr(file, expr, expected, &mut search);
            }
        }
        for id in (0..module.exprs.len()).map(ExprId::at) {
            let Some(call) = self.call(file, id) else { continue };
            self.begin_question();
            if let Some((receiver, expected)) = self.expected_receiver(call) {
                self.link_expr(file, receiver, expected, &mut search);
            }
            for (place, &argument) in call.arguments.iter().enumerate() {
                self.begin_question();
                let is_plain = matches!(module[argument], Expr::Literal(_) | Expr::Primitive(_));
                if let Some(expected) = (!is_plain).then(|| self.expected_argument(call, place)).flatten() {
                    self.link_expr(file, argument, expected, &mut search);
                }
            }
        }
        // A class may implement an interface with a member that it inherits.
        for shape in &module.shapes {
            let Origin::Declaration(entity) = shape.origin else { continue };
            self.begin_question();
            let own = self.own_type(Decl { file, entity });
            for stated in self.stated_bases(own) {
                self.link_members(own, stated, 0, &mut search);
            }
        }
        search.links
    }

    /// What a call gives as `this` to a function that states the type of its `this`, and that type.
    fn expected_receiver(&mut self, call: Call<'a>) -> Option<(ExprId, Ty)> {
        const EXPLICIT: [Name; 3] = [Name::of("call"), Name::of("apply"), Name::of("bind")];
        let Expr::Member { object, name, .. } = self.module(call.file)[call.callee] else { return None };
        let (function, receiver) =
            if EXPLICIT.contains(&name) { (object, *call.arguments.first()?) } else { (call.callee, object) };
        let function = self.type_of_expr(call.file, function);
        let sig = *self.call_signatures(function).first()?;
        Some((receiver, self.evaluate(sig.file, self.signature(sig)?.this?, sig.env)))
    }

    fn link_expr(&mut self, file: FileId, expr: ExprId, expected: Ty, search: &mut Search) {
        if !self.is_opaque(expected) && !self.is_primitive(expected) {
            let given = self.type_of_expr(file, expr);
            let given = if let Kind::Rest(spread) = self.kind(given) { self.element_of(spread) } else { given };
            // What a dependency returns may well be `any`, but what it declares or constructs is its own.
            let module = self.module(file);
            let is_foreign = match module[expr] {
                Expr::Name { entity, .. } => !matches!(module[entity].kind, EntityKind::Value { annotation: None, .. }),
                Expr::Call { kind, .. } => kind == CallKind::New,
                _ => false,
            };
            if is_foreign && given == Ty::EXTERNAL && !self.has_unlisted_members(expected) {
                self.link_names(given, expected, search);
            }
            self.link(given, expected, 0, search);
        }
    }

    fn link(&mut self, source: Ty, target: Ty, depth: usize, search: &mut Search) {
        if source == target || depth > MAX_DEPTH {
            return;
        }
        let objects = |this: &mut Self, ty| {
            let bound = this.map_union(ty, Self::apparent);
            let objects = this.filter_union(bound, |this, part| !this.is_opaque(part) && !this.is_primitive(part));
            this.alternatives(objects)
        };
        let (sources, targets) = (objects(self, source), objects(self, target));
        for source in sources.into_iter().filter(|source| !targets.contains(source)) {
            for &target in &targets {
                if search.seen.insert((source, target)) && (targets.len() == 1 || self.is_assignable(source, target)) {
                    self.step((), |this| this.link_parts(source, target, depth, search));
                }
            }
        }
    }

    fn link_parts(&mut self, source: Ty, target: Ty, depth: usize, search: &mut Search) {
        let pairs: Vec<(Ty, Ty)> = match (self.kind(source), self.kind(target)) {
            (Kind::Tuple(given), Kind::Tuple(wanted)) => {
                self.items(given).into_iter().zip(self.items(wanted)).collect()
            }
            (Kind::Tuple(given), _) => {
                let wanted = self.element_of(target);
                self.items(given).into_iter().map(|element| (element, wanted)).collect()
            }
            (_, Kind::Nominal(decl, wanted)) if let Some(given) = self.as_instance_of(source, decl) => {
                given.into_iter().zip(self.items(wanted)).collect()
            }
            _ => return self.link_members(source, target, depth, search),
        };
        pairs.into_iter().for_each(|(given, wanted)| self.link(given, wanted, depth + 1, search));
    }

    fn link_names(&mut self, source: Ty, target: Ty, search: &mut Search) {
        let (mut given, mut wanted) = (Few::new(), Few::new());
        self.declarations_of(source, search.name, &mut given);
        self.declarations_of(target, search.name, &mut wanted);
        let is_required = wanted.iter().any(|&it| !self.entity(it).modifiers.has(Modifiers::OPTIONAL));
        if given.is_empty()
            && is_required
            && !self.is_builtin(source)
            && !self.is_nominal(target)
            && !self.derives(target, source)
            && self.member(source, search.name).is_some_and(|it| it.is_assumed)
        {
            given.push(FOREIGN);
        }
        search.links.extend(given.iter().flat_map(|&one| wanted.iter().map(move |&other| (one, other))));
    }

    /// Whether it is a class with a private or protected member, for which no other type's value can stand in.
    fn is_nominal(&mut self, ty: Ty) -> bool {
        let is_hidden = |this: &Self, decl: Decl| this.entity(decl).modifiers.has(Modifiers::HIDDEN);
        self.member_names(ty)
            .into_iter()
            .any(|name| self.member(ty, name).and_then(|it| it.decl).is_some_and(|it| is_hidden(self, it)))
    }

    fn link_members(&mut self, source: Ty, target: Ty, depth: usize, search: &mut Search) {
        self.link_names(source, target, search);
        if let (Some(&given), Some(&wanted)) =
            (self.call_signatures(source).first(), self.call_signatures(target).first())
        {
            for place in 0..self.parameters(given).len() {
                if let Some((taken, passed)) = self.parameter_type(given, place).zip(self.parameter_type(wanted, place))
                {
                    self.link(passed, taken, depth + 1, search);
                }
            }
            let (result, expected) = (self.return_type(given), self.return_type(wanted));
            self.link(result, expected, depth + 1, search);
        }
        let index = self.indexed_value(target);
        let is_literal = matches!(self.kind(source), Kind::Shape(..));
        for name in self.member_names(if is_literal { source } else { target }) {
            let Some(given) = self.member(source, name) else { continue };
            let wanted = self.member(target, name).map(|member| self.type_of_member(member)).or(index);
            if let Some(wanted) = wanted.filter(|&it| !self.is_primitive(it) && !self.is_opaque(it)) {
                let given = self.type_of_member(given);
                self.link(given, wanted, depth + 1, search);
            }
        }
    }
}
