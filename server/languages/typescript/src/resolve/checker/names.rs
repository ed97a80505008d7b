//! From a name to its declaration, through imports, exports, namespaces and merged declarations.

use cairn_language_api::{FileId, LanguageId, Name};

use rustc_hash::FxHashSet;

use super::{Checker, Decl, Few};
use crate::resolve::{Imported, builtins};
use crate::syntax::{
    DEFAULT, EntityId, EntityKind, Expr, ExprId, Meaning, Module, OPEN_EXPORTS_MARK, Owner, SpecifierIndex, TableId,
    Type, TypeId, WHOLE_EXPORT,
};

/// Something that has exports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Space {
    File(FileId),
    /// A dependency for which there is a `declare module`.
    Package(Name),
    /// `globalThis`.
    Global,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Named {
    /// Never an import or an alias.
    Decl(Decl),
    Space(Space),
    External,
    Unknown,
}

impl Checker<'_> {
    /// Among the declarations that share the entity's name, the one that has this meaning.
    pub(super) fn follow(&mut self, decl: Decl, meaning: Meaning) -> Named {
        let module = self.module(decl.file);
        let is_link = |kind| matches!(kind, EntityKind::Import { .. } | EntityKind::Alias(_) | EntityKind::Global);
        let kind = |entity: EntityId| module[entity].kind;
        let namesakes = module.namesakes(decl.entity);
        // A namespace is a value too, but one that holds only types gives way to a variable.
        let own = namesakes.clone().filter(|&it| !is_link(kind(it)) && kind(it).means(meaning));
        let is_weak = |it| meaning == Meaning::Value && matches!(kind(it), EntityKind::Namespace(_));
        if let Some(own) = own.min_by_key(|&it| is_weak(it))
            && !(is_weak(own) && namesakes.clone().any(|it| is_link(kind(it))))
        {
            return Named::Decl(decl.beside(own));
        }
        self.cached(
            |this| &mut this.names,
            (decl, meaning),
            Named::Unknown,
            |this| {
                let mut links = namesakes.map(|link| match kind(link) {
                    EntityKind::Import { from, name } => this.import(decl.file, from, name, meaning),
                    EntityKind::Alias(expr) => this.dotted_expr(decl.file, expr, meaning),
                    EntityKind::Global => this.find_free_name(decl.file, module[link].name, meaning),
                    _ => Named::Unknown,
                });
                links.find(|&named| named != Named::Unknown).unwrap_or(Named::Unknown)
            },
        )
    }

    /// Inside `declare module "./hooks"`, the exports of that file are in scope.
    pub(super) fn find_free_name(&mut self, file: FileId, name: Name, meaning: Meaning) -> Named {
        let (module, global) = (self.module(file), self.global(name, meaning));
        if global != Named::External || file == builtins::FILE {
            return global;
        }
        let mut exports = module.ambient.iter().filter_map(|&table| match module[table].owner {
            Owner::Ambient(from) => Some(self.import(file, from, Some(name), meaning)),
            _ => None,
        });
        exports.find(|named| matches!(named, Named::Decl(_))).unwrap_or(global)
    }

    pub(super) fn global(&mut self, name: Name, meaning: Meaning) -> Named {
        let declared = self.ambient.globals.get(&name).map_or(&[][..], Vec::as_slice);
        self.first_known(declared.iter().copied(), meaning).unwrap_or(match name {
            _ if name == Name::of("globalThis") => Named::Space(Space::Global),
            _ if name == Name::of("React") => Named::Space(Space::Package(builtins::REACT)),
            _ => Named::External,
        })
    }

    fn first_known(&mut self, decls: impl Iterator<Item = Decl>, meaning: Meaning) -> Option<Named> {
        decls.map(|decl| self.follow(decl, meaning)).find(|&named| named != Named::Unknown)
    }

    fn space(&mut self, file: FileId, specifier: SpecifierIndex) -> Named {
        match self.resolver.imported(self.sources, file, specifier) {
            Imported::File(target) => {
                self.reads.insert(target);
                let target_file = self.sources.file(target);
                match (&target_file.facts, LanguageId::of_path(&target_file.path) == Some(crate::ID)) {
                    (Some(facts), _) if facts.language == crate::ID && !target_file.path.ends_with(".html") => {
                        Named::Space(Space::File(target))
                    }
                    (_, true) => Named::Unknown,
                    (_, false) => Named::External,
                }
            }
            Imported::Package(name) if self.ambient.packages.contains_key(&name) => Named::Space(Space::Package(name)),
            Imported::Package(_) if self.resolver.is_dependency(self.sources, file, specifier) => Named::External,
            Imported::Package(_) | Imported::Missing => Named::Unknown,
        }
    }

    pub(super) fn import(&mut self, file: FileId, from: SpecifierIndex, name: Option<Name>, meaning: Meaning) -> Named {
        let whole = self.space(file, from);
        let Named::Space(space) = whole else { return whole };
        match name {
            Some(DEFAULT) | None => {
                let stated = name.and_then(|name| self.own_export(space, name, meaning));
                stated.or_else(|| self.own_export(space, WHOLE_EXPORT, meaning)).unwrap_or(whole)
            }
            Some(name) => self.export(space, name, meaning),
        }
    }

    fn tables_of(&self, space: Space) -> Few<(FileId, TableId)> {
        match space {
            Space::File(file) => Few::from([(file, Module::EXPORTS)]),
            Space::Package(name) => self.ambient.packages.get(&name).into_iter().flatten().copied().collect(),
            Space::Global => Few::new(),
        }
    }

    fn find_in(&mut self, tables: &[(FileId, TableId)], name: Name, meaning: Meaning) -> Option<Named> {
        let found =
            |&(file, table): &(FileId, TableId)| Some(Decl { file, entity: self.module(file).find(table, name)? });
        let decls: Few<Decl> = tables.iter().filter_map(found).collect();
        self.first_known(decls.into_iter(), meaning)
    }

    fn own_export(&mut self, space: Space, name: Name, meaning: Meaning) -> Option<Named> {
        self.find_in(&self.tables_of(space), name, meaning)
    }

    pub(super) fn export(&mut self, space: Space, name: Name, meaning: Meaning) -> Named {
        if space == Space::Global {
            return self.global(name, meaning);
        }
        let mut seen = FxHashSet::default();
        let found = self.own_export(space, name, meaning).or_else(|| self.passed_on(space, name, meaning, &mut seen));
        let added = |this: &mut Self| {
            let added = this.ambient.augmentations.get(&name)?.iter();
            let reached = added.filter(|&&(_, to)| space == Space::File(to) || seen.contains(&Space::File(to)));
            this.first_known(reached.map(|&(decl, _)| decl), meaning)
        };
        let fallback = if matches!(space, Space::Package(_)) { Named::External } else { Named::Unknown };
        found.or_else(|| added(self)).unwrap_or(fallback)
    }

    /// An export that comes from `export *` or from the value of `export =`.
    fn passed_on(&mut self, space: Space, name: Name, meaning: Meaning, seen: &mut FxHashSet<Space>) -> Option<Named> {
        let mut fallback = None;
        for (file, table) in self.tables_of(space) {
            for &(_, from) in self.module(file).stars.iter().filter(|&&(owner, _)| owner == table) {
                let found = match self.space(file, from) {
                    Named::Space(inner) if seen.insert(inner) => self.step(None, |this| {
                        let own = this.may_spell(inner, name).then(|| this.own_export(inner, name, meaning)).flatten();
                        let is_open = own.is_none() && this.may_spell(inner, OPEN_EXPORTS_MARK);
                        if is_open { this.passed_on(inner, name, meaning, seen) } else { own }
                    }),
                    Named::External => Some(Named::External),
                    _ => None,
                };
                match found {
                    Some(Named::External) => fallback = found,
                    Some(_) => return found,
                    None => {}
                }
            }
        }
        let Some(whole) = self.own_export(space, WHOLE_EXPORT, Meaning::Any) else { return fallback };
        Some(self.step(Named::Unknown, |this| this.inside(whole, name, meaning)))
    }

    /// Spares unpacking the many files behind a barrel.
    fn may_spell(&self, space: Space, name: Name) -> bool {
        let Space::File(file) = space else { return true };
        self.sources.facts(file).is_some_and(|facts| facts.mentions(name))
    }

    /// `outer.name`.
    pub(super) fn inside(&mut self, outer: Named, name: Name, meaning: Meaning) -> Named {
        match outer {
            Named::Space(space) => self.export(space, name, meaning),
            Named::Decl(decl) => self.in_namespace(decl, name, meaning).unwrap_or_else(|| {
                let ty = if meaning == Meaning::Type { super::Ty::ANY } else { self.type_of(decl) };
                match self.member(ty, name).map(|member| member.decl) {
                    Some(Some(decl)) => Named::Decl(decl),
                    Some(None) => Named::External,
                    None if self.is_open(decl) => Named::External,
                    None => Named::Unknown,
                }
            }),
            Named::External | Named::Unknown => outer,
        }
    }

    pub(super) fn in_namespace(&mut self, decl: Decl, name: Name, meaning: Meaning) -> Option<Named> {
        let tables = self.namespace_tables(decl);
        self.find_in(&tables, name, meaning)
    }

    pub(super) fn namespace_tables(&mut self, decl: Decl) -> Few<(FileId, TableId)> {
        let table = |this: &Self, part: Decl| match this.entity(part).kind {
            EntityKind::Namespace(table) | EntityKind::Enum(table) => Some((part.file, table)),
            _ => None,
        };
        let mut tables: Few<_> = self.merged(decl).into_iter().filter_map(|part| table(self, part)).collect();
        tables.dedup();
        tables
    }

    /// Whether it may add to a declaration outside the workspace, as `interface Window` does.
    pub(super) fn is_open(&self, decl: Decl) -> bool {
        let module = self.module(decl.file);
        module[decl.entity].table.is_some_and(|table| match module[table].owner {
            Owner::Global => decl.file == builtins::FILE || table != Module::EXPORTS,
            Owner::Ambient(from) => {
                decl.file == builtins::FILE || self.resolver.imported_file(self.sources, decl.file, from).is_none()
            }
            Owner::Namespace(namespace) => self.is_open(decl.beside(namespace)),
            _ => false,
        })
    }

    pub(super) fn dotted_expr(&mut self, file: FileId, expr: ExprId, meaning: Meaning) -> Named {
        match self.module(file)[expr] {
            Expr::Name { entity, .. } => self.follow(Decl { file, entity }, meaning),
            Expr::Class(entity) => Named::Decl(Decl { file, entity }),
            Expr::Member { object, name, .. } => {
                let outer = self.step(Named::Unknown, |this| this.dotted_expr(file, object, Meaning::Any));
                self.inside(outer, name, meaning)
            }
            _ => Named::Unknown,
        }
    }

    pub(super) fn dotted_type(&mut self, file: FileId, ty: TypeId, meaning: Meaning) -> Named {
        match self.module(file)[ty] {
            Type::Named { entity, .. } => self.follow(Decl { file, entity }, meaning),
            Type::Import(from) => self.import(file, from, None, meaning),
            Type::Qualified { left, name, .. } => {
                let outer = self.dotted_type(file, left, Meaning::Namespace);
                self.inside(outer, name, meaning)
            }
            _ => Named::Unknown,
        }
    }

    /// Every declaration that merges with this one, in any file, in the same order from whichever it is asked.
    pub(super) fn merged(&mut self, decl: Decl) -> Few<Decl> {
        let (module, ambient) = (self.module(decl.file), self.ambient);
        let name = module[decl.entity].name;
        let first = module.namesakes(decl.entity).next().map_or(decl, |first| decl.beside(first));
        let mut heads = Few::from([first]);
        let found_in = |this: &Self, tables: Few<(FileId, TableId)>| -> Few<Decl> {
            let found = |(file, table)| Some(Decl { file, entity: this.module(file).find(table, name)? });
            tables.into_iter().filter_map(found).collect()
        };
        match module[decl.entity].table.map(|table| module[table].owner) {
            Some(Owner::Global) => heads = ambient.globals.get(&name).into_iter().flatten().copied().collect(),
            Some(Owner::Namespace(namespace)) => {
                let tables = self.step(Few::new(), |this| this.namespace_tables(decl.beside(namespace)));
                heads = found_in(self, tables);
            }
            Some(Owner::Ambient(from)) if decl.file != builtins::FILE => match self.space(decl.file, from) {
                Named::Space(space @ Space::Package(_)) => heads = found_in(self, self.tables_of(space)),
                Named::Space(space) => {
                    let original = self.head_of_export(space, name).unwrap_or(first);
                    heads = self.augmented(original);
                }
                _ => {}
            },
            Some(Owner::File) | None if ambient.augmentations.contains_key(&name) => heads = self.augmented(first),
            _ => {}
        }
        if heads.is_empty() {
            heads.push(first);
        }
        let all = heads
            .into_iter()
            .flat_map(|head| self.module(head.file).namesakes(head.entity).map(move |it| head.beside(it)));
        all.collect()
    }

    fn head_of_export(&mut self, space: Space, name: Name) -> Option<Decl> {
        let Named::Decl(decl) = self.export(space, name, Meaning::Any) else { return None };
        self.module(decl.file).namesakes(decl.entity).next().map(|first| decl.beside(first))
    }

    /// `original` and what `declare module` adds to it.
    fn augmented(&mut self, original: Decl) -> Few<Decl> {
        let name = self.entity(original).name;
        let mut heads = Few::from([original]);
        for &(added, target) in self.ambient.augmentations.get(&name).into_iter().flatten() {
            self.reads.insert(target);
            let is_module = self.resolver.module(self.sources, target).is_some();
            if is_module && added != original && self.head_of_export(Space::File(target), name) == Some(original) {
                heads.push(added);
            }
        }
        heads
    }
}
