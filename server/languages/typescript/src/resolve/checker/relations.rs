//! What extends, implements or overrides what: as it is stated, and as follows from the shape of the types.

use cairn_language_api::{Confidence, FileId, Name, Relation, SymbolId, SymbolKind, Target};

use super::targets::Found;
use super::types::{Env, Kind};
use super::{Checker, Decl, Few, Ty};
use crate::resolve::builtins;
use crate::syntax::{EntityId, EntityKind, Modifiers, Origin, Owner, Shape, ShapeId, TableId};

impl<'a> Checker<'a> {
    pub(super) fn relations(&mut self, file: FileId) -> Vec<Relation> {
        let module = self.module(file);
        let mut relations = Vec::new();
        for shape in &module.shapes {
            self.begin_question();
            match shape.origin {
                Origin::Declaration(entity) => self.inherited(Decl { file, entity }, shape, &mut relations),
                Origin::Literal(_) => {
                    for (key, from) in self.symbols_in(file, shape.members) {
                        let found = self.find_key(key);
                        if !matches!(found, Found::Unknown) && !self.fills_index(key) {
                            self.relate(from, found, &mut relations);
                        }
                    }
                }
                Origin::Type => {}
            }
        }
        relations
    }

    fn fills_index(&mut self, key: Decl) -> bool {
        let name = self.entity(key).name;
        self.expected_of_owner(key).is_some_and(|expected| self.member(expected, name).is_none())
    }

    /// The main symbol of each name in the table.
    fn symbols_in(&mut self, file: FileId, table: TableId) -> Vec<(Decl, SymbolId)> {
        let module = self.module(file);
        let decls = module[module[table].entries].iter().map(|&entity| Decl { file, entity });
        let with_symbol = |decl: Decl| {
            self.symbol(decl)?;
            Some((decl, self.target(Found::Decls(Few::from([decl])), &mut Few::new()).symbol()?))
        };
        decls.filter_map(with_symbol).collect()
    }

    fn relate(&mut self, from: SymbolId, found: Found, relations: &mut Vec<Relation>) {
        let mut symbols = Few::new();
        let first = self.target(found, &mut symbols);
        let others = symbols.into_iter().map(Target::certain).filter(|&other| other != first);
        let targets = [first].into_iter().chain(others).filter(|to| to.symbol() != Some(from));
        relations.extend(targets.map(|to| Relation { from, to }));
    }

    fn inherited(&mut self, decl: Decl, shape: &'a Shape, relations: &mut Vec<Relation>) {
        let (file, module) = (decl.file, self.module(decl.file));
        let superclass = self.superclass(file, shape);
        let stated = self.evaluate_all(file, shape.supertypes, Env::default());
        let bases: Few<Ty> = superclass.into_iter().chain(stated).collect();
        if bases.is_empty() {
            return;
        }
        if let Some(from) = self.symbol(decl) {
            for &base in &bases {
                let to = match self.kind(base) {
                    Kind::Nominal(base, _) => self.symbol(base).map_or(Target::External, Target::certain),
                    Kind::External(_) | Kind::Returned(_) => Target::External,
                    _ if base == Ty::ANY => Target::Unresolved,
                    _ => continue,
                };
                relations.push(Relation { from, to });
            }
        }
        let members = self.symbols_in(file, shape.members);
        // A class that says `override` anywhere is taken to say it wherever it applies.
        let marks_overrides = members.iter().any(|(it, _)| module[it.entity].modifiers.has(Modifiers::OVERRIDE));
        for (member, from) in members {
            self.begin_question();
            for &base in &bases {
                let is_silent = marks_overrides && Some(base) == superclass;
                if let Some(found) = self.overridden(member, base, is_silent) {
                    self.relate(from, found, relations);
                }
            }
        }
        let Some((statics, base)) = shape.statics.zip(shape.superclass) else { return };
        let base = self.type_of_expr(file, base);
        for (member, from) in self.symbols_in(file, statics) {
            if let Some(found) = self.overridden(member, base, true) {
                self.relate(from, found, relations);
            }
        }
    }

    /// With `is_silent`, a base whose members are not known is taken not to have this one.
    fn overridden(&mut self, member: Decl, base: Ty, is_silent: bool) -> Option<Found> {
        let (name, modifiers) = (self.entity(member).name, self.entity(member).modifiers);
        match self.member(base, name) {
            _ if modifiers.has(Modifiers::PRIVATE) => None,
            Some(inherited) if !inherited.is_assumed => Some(self.find_member(base, name)),
            _ if modifiers.has(Modifiers::OVERRIDE) => self.has_opaque_base(base).then_some(Found::External),
            _ => (!is_silent && self.has_opaque_base(base)).then_some(Found::Unknown),
        }
    }

    fn has_opaque_base(&mut self, ty: Ty) -> bool {
        let ty = self.skip_to_declarer(ty, None).unwrap_or(ty);
        let above = if let Kind::Intersection(parts) = self.kind(ty) { self.items(parts) } else { self.supertypes(ty) };
        self.is_opaque(ty) || above.into_iter().any(|above| self.step(false, |this| this.has_opaque_base(above)))
    }

    pub fn decl_of(&self, symbol: SymbolId) -> Option<Decl> {
        let entities = &self.resolver.module(self.sources, symbol.file)?.entities;
        // A parameter property is declared twice, as the parameter first.
        let place = entities.iter().rposition(|entity| entity.symbol == Some(symbol.index) && entity.table.is_some());
        let place = place.or_else(|| entities.iter().position(|entity| entity.symbol == Some(symbol.index)))?;
        Some(Decl { file: symbol.file, entity: EntityId::at(place) })
    }

    /// The type that has `member` among its instance members, with any type arguments.
    pub(super) fn owner_type(&mut self, member: Decl) -> Option<(Ty, &'a Shape)> {
        let module = self.module(member.file);
        let Owner::Members(shape) = module[module[member.entity].table?].owner else { return None };
        Some((self.shape_type(member.file, shape), &module[shape]))
    }

    fn shape_type(&mut self, file: FileId, id: ShapeId) -> Ty {
        let (module, shape) = (self.module(file), &self.module(file)[id]);
        match shape.origin {
            Origin::Declaration(entity) => {
                let anything: Few<Ty> = module[shape.type_parameters].iter().map(|_| Ty::ANY).collect();
                self.nominal(Decl { file, entity }, &anything)
            }
            Origin::Type | Origin::Literal(_) => {
                let in_scope = module.type_parameters_in_scope(shape.outer);
                let anything: Few<_> = in_scope.map(|entity| (Decl { file, entity }, Ty::ANY)).collect();
                let env = self.env(&anything);
                self.intern(Kind::Shape(file, id, env))
            }
        }
    }

    pub(super) fn required_member(&mut self, ty: Ty) -> Option<Name> {
        self.member_names(ty).into_iter().find(|&name| self.member(ty, name).is_some_and(|member| !member.optional))
    }

    /// What a class or an interface extends or implements.
    pub(super) fn stated_bases(&mut self, ty: Ty) -> Few<Ty> {
        let mut bases = self.supertypes(ty);
        if let Kind::Nominal(decl, _) = self.kind(ty)
            && let Some(class) = self.shape_of(decl).filter(|shape| shape.statics.is_some())
        {
            bases.extend(self.evaluate_all(decl.file, class.supertypes, Env::default()));
        }
        bases
    }

    fn says_so(&mut self, ty: Ty, contract: Ty) -> bool {
        ty == contract
            || self.derives(ty, contract)
            || self.stated_bases(ty).into_iter().any(|base| self.step(false, |this| this.says_so(base, contract)))
    }

    /// Whether values of one type are values of a contract, an interface or an object type, without saying so.
    fn implements_silently(&mut self, (ty, shape): (Ty, &Shape), (contract, stated): (Ty, &Shape)) -> bool {
        self.begin_question();
        let is_contract = stated.statics.is_none() && !matches!(stated.origin, Origin::Literal(_));
        let is_typed_literal = |this: &mut Self| match (shape.origin, this.kind(ty)) {
            (Origin::Literal(expr), Kind::Shape(file, ..)) => this
                .expected_type(file, expr)
                .is_some_and(|it| it != Ty::ANY && it != Ty::UNKNOWN && this.indexed_value(it).is_none()),
            _ => false,
        };
        is_contract
            && self.required_member(contract).is_some()
            && !self.says_so(ty, contract)
            && self.is_assignable(ty, contract)
            && !is_typed_literal(self)
    }

    /// The instance members of this name, anywhere in the workspace, that are symbols.
    pub(super) fn members_called(&mut self, name: Name) -> Vec<(Decl, SymbolId)> {
        let mut members = Vec::new();
        for file in self.sources.files_mentioning(name) {
            let is_member = |kind| matches!(kind, SymbolKind::Field | SymbolKind::Method);
            let declares = self.sources.symbols_in(file).any(|(_, it)| it.name == name && is_member(it.kind));
            let Some(module) = declares.then(|| self.resolver.module(self.sources, file)).flatten() else { continue };
            for entity in module.shapes.iter().filter_map(|shape| module.find(shape.members, name)) {
                let decl = Decl { file, entity };
                let main = self.symbol(decl).map(|_| self.target(Found::Decls(Few::from([decl])), &mut Few::new()));
                members.extend(main.and_then(Target::symbol).map(|symbol| (decl, symbol)));
            }
        }
        members
    }

    /// They are guesses, since no value of the one type need ever be used as the other.
    pub fn structural_relations(&mut self, symbol: SymbolId) -> Vec<Relation> {
        let Some(decl) = self.decl_of(symbol) else { return Vec::new() };
        if let EntityKind::Interface(shape) = self.entity(decl).kind {
            return self.structural_classes(decl.file, shape, symbol);
        }
        let is_hidden = self.entity(decl).modifiers.has(Modifiers::HIDDEN);
        let Some(own) = self.owner_type(decl).filter(|_| !is_hidden) else { return Vec::new() };
        let mut relations = Vec::new();
        for (other, other_symbol) in self.members_called(self.entity(decl).name) {
            let Some(theirs) = self.owner_type(other).filter(|_| other_symbol != symbol) else { continue };
            if self.implements_silently(theirs, own) {
                relations.push(Relation { from: other_symbol, to: Target::Symbol(symbol, Confidence::Guess) });
            }
            if self.implements_silently(own, theirs) {
                relations.push(Relation { from: symbol, to: Target::Symbol(other_symbol, Confidence::Guess) });
            }
        }
        relations
    }

    /// The classes that implement an interface without saying so.
    fn structural_classes(&mut self, file: FileId, shape: ShapeId, interface: SymbolId) -> Vec<Relation> {
        let contract = (self.shape_type(file, shape), &self.module(file)[shape]);
        let Some(name) = self.required_member(contract.0).filter(|_| file != builtins::FILE) else { return Vec::new() };
        let mut relations = Vec::new();
        for (member, _) in self.members_called(name) {
            if let Some(class @ (_, &Shape { origin: Origin::Declaration(entity), statics: Some(_), .. })) =
                self.owner_type(member)
                && self.implements_silently(class, contract)
            {
                relations.extend(
                    self.symbol(member.beside(entity))
                        .map(|from| Relation { from, to: Target::Symbol(interface, Confidence::Guess) }),
                );
            }
        }
        relations
    }
}
