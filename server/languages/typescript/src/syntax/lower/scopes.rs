//! Lexical scopes, and the tables that some of them leave behind.

use cairn_language_api::Name;

use super::Lowering;
use crate::syntax::{Entity, EntityId, EntityKind, List, Meaning, Modifiers, Owner, Table, TableId};

pub(super) type ScopeId = u32;

/// Holds the names that the file uses and does not declare.
pub(super) const UNDECLARED: ScopeId = 0;
pub(super) const FILE_EXPORTS: ScopeId = 1;
pub(super) const FILE: ScopeId = 2;

#[derive(Clone, Copy)]
pub(super) struct Scope {
    parent: ScopeId,
    pub role: Role,
    is_empty: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Block,
    Function,
    /// The body of a file or namespace. Its exports go into its parent, which blocks of one namespace share.
    Top,
    Table(TableId),
}

impl Lowering<'_> {
    pub(super) fn open_file(&mut self) {
        self.new_scope(Role::Block);
        self.scope = self.new_table(Owner::File).1;
        self.scope = self.new_scope(Role::Top);
    }

    pub(super) fn new_scope(&mut self, role: Role) -> ScopeId {
        self.scopes.push(Scope { parent: self.scope, role, is_empty: true });
        self.scopes.len() as ScopeId - 1
    }

    pub(super) fn new_table(&mut self, owner: Owner) -> (TableId, ScopeId) {
        let table = self.module.add(Table { owner, entries: List::default() });
        let scope = self.new_scope(Role::Table(table));
        self.table_scopes.push(scope);
        (table, scope)
    }

    pub(super) fn scope_of(&self, table: TableId) -> ScopeId {
        self.table_scopes[table.index()]
    }

    /// Names and type parameters that `read` declares end with it.
    pub(super) fn scoped<T>(&mut self, role: Role, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.scope, self.innermost_type_parameter);
        self.scope = self.new_scope(role);
        let result = read(self);
        (self.scope, self.innermost_type_parameter) = outer;
        result
    }

    pub(super) fn role(&self, scope: ScopeId) -> Role {
        self.scopes[scope as usize].role
    }

    pub(super) fn is_at_top(&self) -> bool {
        self.role(self.scope) == Role::Top
    }

    fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| (scope != UNDECLARED).then(|| self.scopes[scope as usize].parent))
    }

    /// Where `var` declares.
    pub(super) fn function_scope(&self) -> ScopeId {
        self.enclosing(self.scope).find(|&scope| self.role(scope) != Role::Block).unwrap_or(FILE)
    }

    /// Where `export` declares.
    pub(super) fn export_scope(&self) -> ScopeId {
        let top = self.enclosing(self.scope).find(|&scope| self.role(scope) == Role::Top);
        top.map_or(FILE_EXPORTS, |top| self.scopes[top as usize].parent)
    }

    /// An entity that no lookup leads to.
    pub(super) fn entity(&mut self, name: Name, kind: EntityKind) -> EntityId {
        let first = EntityId::at(self.module.entities.len());
        self.module.add(Entity { name, kind, modifiers: Modifiers::NONE, symbol: None, table: None, first, next: None })
    }

    pub(super) fn declare(&mut self, scope: ScopeId, name: Name, kind: EntityKind) -> EntityId {
        let entity = self.entity(name, kind);
        self.scopes[scope as usize].is_empty = false;
        if let Role::Table(table) = self.role(scope) {
            self.module[entity].table = Some(table);
        }
        let (first, last) = self.declared.entry((scope, name)).or_insert((entity, entity));
        if *last != entity {
            self.module[*last].next = Some(entity);
            self.module[entity].first = *first;
            *last = entity;
        }
        entity
    }

    /// Declares a name in a new scope around the current one, whose own declarations shadow it.
    pub(super) fn declare_outside(&mut self, name: Name, kind: EntityKind) -> EntityId {
        let outer = self.new_scope(Role::Block);
        self.scopes[outer as usize].parent = std::mem::replace(&mut self.scopes[self.scope as usize].parent, outer);
        self.declare(outer, name, kind)
    }

    pub(super) fn declared_in(&self, scope: ScopeId, name: Name) -> Option<EntityId> {
        self.declared.get(&(scope, name)).map(|&(first, _)| first)
    }

    /// Among the declarations read so far.
    pub(super) fn look_up(&self, scope: ScopeId, name: Name, meaning: Meaning) -> Option<EntityId> {
        let fits = |&id: &EntityId| {
            let entity = &self.module[id];
            entity.kind.means(meaning) && !entity.modifiers.has(Modifiers::EXPORT_ONLY)
        };
        let scopes = self.enclosing(scope).filter(|&scope| !self.scopes[scope as usize].is_empty);
        let mut found = scopes.filter_map(|scope| self.module.namesakes(self.declared_in(scope, name)?).find(fits));
        let nearest = found.next()?;
        // A private namespace of types can share its name with an exported value.
        let is_private_namespace =
            |id: EntityId| matches!(self.module[id], Entity { kind: EntityKind::Namespace(_), table: None, .. });
        if meaning == Meaning::Value && self.module.namesakes(nearest).all(|it| is_private_namespace(it) || !fits(&it))
        {
            return found.find(|&id| self.module[id].table.is_some()).or(Some(nearest));
        }
        Some(nearest)
    }
}
