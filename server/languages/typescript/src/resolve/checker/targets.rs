//! From each of a file's references to the symbol that it stands for.

use cairn_language_api::{Confidence, FileId, Flags, Name, ReferenceIndex, Resolution, SymbolId, Target};

use super::names::Named;
use super::types::Kind;
use super::{Checker, Decl, Few, Ty};
use crate::syntax::{EntityKind, Expr, ExprId, Meaning, Origin, Owner, Site};

/// What a reference stands for, before it is told in symbols.
pub(super) enum Found {
    /// The first is the one that the compiler would name.
    Decls(Few<Decl>),
    Guess(Decl),
    External,
    Unknown,
}

impl From<Named> for Found {
    fn from(named: Named) -> Self {
        match named {
            Named::Decl(decl) => Self::Decls(Few::from([decl])),
            Named::Space(_) | Named::External => Self::External,
            Named::Unknown => Self::Unknown,
        }
    }
}

impl Checker<'_> {
    pub fn resolve(&mut self, file: FileId) -> Resolution {
        let module = self.module(file);
        let constructed = self.constructed_exprs(file);
        let (mut also, mut symbols) = (Vec::new(), Few::new());
        let resolve = |(index, &site): (ReferenceIndex, &Site)| {
            self.begin_question();
            symbols.clear();
            let found = self.find(file, site);
            if let (Found::Decls(decls), Site::Expr(expr)) = (&found, site)
                && constructed.binary_search(&expr).is_ok()
            {
                also.extend(self.constructor_symbol(decls[0]).map(|constructor| (index, constructor)));
            }
            let target = self.target(found, &mut symbols);
            also.extend(symbols.iter().filter(|&&it| Some(it) != target.symbol()).map(|&other| (index, other)));
            target
        };
        let targets = (0..).zip(&module.sites).map(resolve).collect();
        Resolution { targets, also, relations: self.relations(file), ..Resolution::default() }
    }

    /// What `new` or `super(…)` is applied to, sorted.
    fn constructed_exprs(&self, file: FileId) -> Vec<ExprId> {
        let module = self.module(file);
        let callee = |expr: &Expr| match *expr {
            Expr::Call { kind, callee, .. } => {
                let is_new = kind != crate::syntax::CallKind::Plain;
                (is_new || matches!(module[callee], Expr::Super { .. })).then_some(callee)
            }
            _ => None,
        };
        let mut callees: Vec<ExprId> = module.exprs.iter().filter_map(callee).collect();
        callees.sort_unstable();
        callees
    }

    /// Returns the constructor that `new` runs first: the class's own, or the nearest inherited one.
    fn constructor_symbol(&mut self, class: Decl) -> Option<SymbolId> {
        let mut chain = Few::new();
        let mut next = Some(class);
        let mut constructor = None;
        // A loop, and remembered for each class on the way, because a chain may be thousands of classes long.
        while let Some(class) = next.take().filter(|&class| self.symbol(class).is_some()) {
            if let Some(&known) = self.constructor_symbols.get(&class) {
                constructor = known;
                break;
            }
            self.constructor_symbols.insert(class, None);
            chain.push(class);
            let Some(shape) = self.shape_of(class) else { break };
            constructor = shape.constructor_symbol.map(|index| SymbolId { file: class.file, index });
            let base = shape.superclass.filter(|_| constructor.is_none());
            self.begin_question();
            if let Some(Named::Decl(base)) = base.map(|base| self.dotted_expr(class.file, base, Meaning::Value)) {
                next = Some(base);
            }
        }
        self.constructor_symbols.extend(chain.into_iter().map(|class| (class, constructor)));
        constructor
    }

    pub(super) fn find(&mut self, file: FileId, site: Site) -> Found {
        let module = self.module(file);
        match site {
            Site::Expr(expr) => match module[expr] {
                Expr::Name { entity, .. } => {
                    self.in_any_meaning(|this, it| this.follow(Decl { file, entity }, it)).into()
                }
                Expr::Member { object, name, .. } | Expr::Has { object, name } => {
                    let ty = self.type_of_expr(file, object);
                    match self.find_member(ty, name) {
                        Found::Unknown if matches!(self.kind(ty), Kind::Statics(_) | Kind::Module(_)) => {
                            self.dotted_expr(file, expr, Meaning::Any).into()
                        }
                        found => found,
                    }
                }
                Expr::Registered { key, local } => self.find_registered(file, key, local).into(),
                Expr::Super { class, .. } => {
                    let base = self.superclass(file, &module[class]).unwrap_or(Ty::ANY);
                    let named = module[class].superclass.map(|base| self.dotted_expr(file, base, Meaning::Value));
                    match self.kind(base) {
                        Kind::Nominal(decl, _) if self.shape_of(decl).is_some_and(|it| it.statics.is_some()) => {
                            Named::Decl(decl).into()
                        }
                        _ => named.unwrap_or(Named::Unknown).into(),
                    }
                }
                _ => Found::Unknown,
            },
            Site::Type(ty) => {
                let is_qualifier = module.is_qualifier(ty);
                match self.dotted_type(file, ty, if is_qualifier { Meaning::Namespace } else { Meaning::Type }) {
                    Named::Unknown => self.dotted_type(file, ty, Meaning::Any).into(),
                    named => named.into(),
                }
            }
            Site::Alias(entity) => match module[entity].kind {
                EntityKind::Import { from, name } => {
                    self.in_any_meaning(|this, it| this.import(file, from, name, it)).into()
                }
                EntityKind::Alias(expr) => self.in_any_meaning(|this, it| this.dotted_expr(file, expr, it)).into(),
                _ => Named::Decl(Decl { file, entity }).into(),
            },
            // A key that is a symbol itself refers only to the member that it fills.
            Site::Key(entity) if module[entity].symbol.is_some() => match self.find_key(Decl { file, entity }) {
                Found::Unknown | Found::Guess(_) => Found::External,
                found => found,
            },
            Site::Key(entity) => Named::Decl(Decl { file, entity }).into(),
            Site::Unparsed => Found::Unknown,
        }
    }

    fn in_any_meaning(&mut self, mut look_up: impl FnMut(&mut Self, Meaning) -> Named) -> Named {
        match look_up(self, Meaning::Value) {
            Named::Unknown => look_up(self, Meaning::Any),
            named => named,
        }
    }

    pub(super) fn find_member(&mut self, ty: Ty, name: Name) -> Found {
        let Some(member) = self.property(ty, name) else { return Found::Unknown };
        match member.decl {
            Some(decl) if member.is_assumed => Found::Guess(decl),
            Some(decl) => {
                let mut decls = Few::from([decl]);
                if !matches!(self.kind(ty), Kind::Nominal(..) | Kind::Statics(_)) {
                    self.declarations_of(ty, name, &mut decls);
                    remove_repeats(&mut decls);
                }
                Found::Decls(decls)
            }
            None if member.is_assumed && self.may_stand_for_own(ty, name) => Found::Unknown,
            None => Found::External,
        }
    }

    /// A dependency's `Maybe<Own>` or `Frozen<Own>` may have the members of `Own`.
    fn may_stand_for_own(&mut self, ty: Ty, name: Name) -> bool {
        let carried =
            |part| if let Kind::External(carried) = self.kind(part) { self.items(carried) } else { Few::new() };
        let carried: Few<Ty> = self.alternatives(ty).into_iter().flat_map(carried).collect();
        carried.into_iter().any(|own| self.member(own, name).and_then(|it| self.symbol(it.decl?)).is_some())
    }

    /// Adds every symbol that the reference stands for to `symbols`.
    pub(super) fn target(&mut self, found: Found, symbols: &mut Few<SymbolId>) -> Target {
        let decls = match found {
            Found::Decls(decls) => decls,
            Found::Guess(decl) => {
                return self.symbol(decl).map_or(Target::Unresolved, |it| Target::Symbol(it, Confidence::Guess));
            }
            Found::External => return Target::External,
            Found::Unknown => return Target::Unresolved,
        };
        let mut best = Target::External;
        for decl in decls {
            let target = match self.symbol(decl) {
                Some(_) => Target::certain(self.main_symbols(decl, symbols)),
                None if self.is_literal_key(decl) => self.step(Target::Unresolved, |this| {
                    let found = this.find_key(decl);
                    this.target(found, symbols)
                }),
                None => Target::External,
            };
            if best.symbol().is_none() && target != Target::External {
                best = target;
            }
        }
        remove_repeats(symbols);
        best
    }

    pub(super) fn is_literal_key(&self, decl: Decl) -> bool {
        let module = self.module(decl.file);
        let owner = module[decl.entity].table.map(|table| module[table].owner);
        matches!(owner, Some(Owner::Members(shape)) if matches!(module[shape].origin, Origin::Literal(_)))
    }

    /// The member that an object literal's key fills. Where nothing is expected of the literal, it may end up anywhere.
    pub(super) fn find_key(&mut self, key: Decl) -> Found {
        if let Some(instance) = self.find_watched_instance(key) {
            return self.find_member(instance, self.entity(key).name);
        }
        let Some(expected) = self.expected_of_owner(key).filter(|&expected| expected != Ty::UNKNOWN) else {
            return if self.is_option_key(key) { Found::External } else { Found::Unknown };
        };
        let expected = self.filter_union(expected, |this, part| !this.is_primitive(part));
        let name = self.entity(key).name;
        let has_index = self.indexed_value(expected).is_some();
        match self.find_member(expected, name) {
            Found::Decls(decls) if decls.contains(&key) => Found::Unknown,
            Found::Decls(decls) if has_index && self.symbol(decls[0]).is_none() => Found::External,
            found => found,
        }
    }

    /// Overloads are known by their main symbol. A name with several meanings also refers to the main one among them.
    fn main_symbols(&mut self, decl: Decl, symbols: &mut Few<SymbolId>) -> SymbolId {
        let module = self.module(decl.file);
        let id = |index| SymbolId { file: decl.file, index };
        let own = id(module[decl.entity].symbol.expect("the caller found a symbol"));
        let namesakes = module.namesakes(decl.entity).filter_map(|it| module[it].symbol).map(id);
        let is_main = |&it: &SymbolId| !self.sources.symbol(it).flags.has(Flags::SECONDARY);
        let main = namesakes.clone().nth(1).and_then(|_| namesakes.into_iter().find(is_main)).unwrap_or(own);
        let is_repeat = main != own && self.sources.symbol(main).kind == self.sources.symbol(own).kind;
        let chosen = if is_repeat { main } else { own };
        symbols.push(chosen);
        symbols.extend((main != chosen).then_some(main));
        chosen
    }
}

fn remove_repeats<T: Copy + Eq + std::hash::Hash>(items: &mut Few<T>) {
    if items.len() > 1 {
        let mut seen = rustc_hash::FxHashSet::default();
        items.retain(|item| seen.insert(*item));
    }
}
