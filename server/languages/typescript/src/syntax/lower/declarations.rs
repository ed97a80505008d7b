//! Statements that declare a name.

use cairn_language_api::{Flags, Span, SymbolKind};

use super::patterns::{Binder, UNTYPED};
use super::scopes::Role;
use super::symbols::Head;
use super::{Lowering, Node};
use crate::syntax::grammar::Kind;
use crate::syntax::{
    AssignmentTarget, Context, EntityId, EntityKind, Expr, List, Modifiers, Owner, Primitive, Signature, TableId,
};

impl<'a> Lowering<'a> {
    /// Whether `node` is a declaration.
    pub(super) fn declaration(&mut self, node: Node<'a>, head: Head) -> bool {
        let container = self.builder.container;
        match node.kind {
            Kind::Variables => self.variables(head),
            Kind::Function => self.function_declaration(head),
            Kind::Class | Kind::Interface => _ = self.class_or_interface(node, head),
            Kind::TypeAlias => self.type_alias(head),
            Kind::Enum => self.enumeration(head),
            Kind::Namespace => self.namespace(head),
            Kind::ImportAlias => self.import_alias(head),
            Kind::Ambient => self.ambient(head),
            _ => return false,
        }
        self.builder.container = container;
        true
    }

    fn variables(&mut self, head: Head) {
        let mut binder = self.variable_binder(Kind::LetKeyword, head);
        let mut is_first = true;
        self.each(|this, child| match child.kind {
            Kind::ConstKeyword | Kind::VarKeyword => binder = this.variable_binder(child.kind, head),
            Kind::Declarator => {
                let mut own = if is_first { head } else { Head { is_exported: head.is_exported, ..this.head(child) } };
                if !this.text[child.raw.end_byte()..].starts_with(';') {
                    own.span.end = child.span().end;
                }
                this.declarator(child, binder, own);
                is_first = false;
            }
            _ => {}
        });
    }

    fn declarator(&mut self, node: Node<'a>, binder: Binder, head: Head) {
        let initial = self.field(node, self.grammar.value);
        if initial.is_some_and(|value| self.require_declaration(value, binder)) {
            return;
        }
        let container = self.builder.container;
        let (mut entity, mut source, mut annotation, mut value) = (None, None, None, None);
        self.each_named(|this, child| match child.kind {
            Kind::Annotation => annotation = Some(this.last_type()),
            _ if entity.is_some() || source.is_some() => value = Some(this.expression(child)),
            Kind::Identifier => {
                let literal = initial.and_then(|value| this.literal_in(value));
                let is_code = literal.is_some_and(|literal| literal.kind != Kind::Object);
                let declared = this.bind_variable(child.span(), binder, head, is_code);
                if let (Some(symbol), Some(initial)) = (this.module[declared].symbol, initial) {
                    this.name_value(symbol, initial);
                }
                annotation = this.take_doc_type(child.start());
                entity = Some(declared);
            }
            _ => {
                annotation = this.take_doc_type(child.start());
                let whole = this.expr(Expr::Primitive(Primitive::Any));
                this.pattern(child, whole, binder);
                source = Some(whole);
            }
        });
        self.builder.container = container;
        if let (Some(annotation), Some(value)) = (annotation, value) {
            self.expect(value, Context::Type(annotation));
            self.note_props_annotation(value, annotation);
            self.record_assignment(value, AssignmentTarget::Type(annotation), node.span());
        }
        if let Some(entity) = entity {
            self.module[entity].kind = EntityKind::Value { annotation, value };
            if let (None, Some(value), Binder::Variable { is_constant: true, .. }) = (annotation, value, binder) {
                self.note_constant(self.text_of(node), self.module[entity].name, value);
            }
        }
        if let (Some(source), Some(whole)) = (source, annotation.map(Expr::Typed).or(value.map(Expr::NonNull))) {
            self.module[source] = whole;
        }
    }

    fn function_declaration(&mut self, head: Head) {
        let signature = self.module.add(Signature::default());
        let outer = self.scope;
        self.function(signature, None, Default::default(), |this, child| {
            if child.kind == Kind::Identifier {
                let inner = std::mem::replace(&mut this.scope, outer);
                let entity =
                    this.declare_symbol(child.span(), SymbolKind::Function, EntityKind::Function(signature), head);
                this.scope = inner;
                return this.module[entity].symbol;
            }
            None
        });
    }

    fn type_alias(&mut self, head: Head) {
        let (mut entity, mut parameters) = (None, List::default());
        let outer = (self.scope, self.innermost_type_parameter);
        self.each_named(|this, child| match (child.kind, entity) {
            (_, None) => {
                let kind = EntityKind::TypeAlias { parameters, body: this.primitive_type(Primitive::Any) };
                entity = Some(this.declare_symbol(child.span(), SymbolKind::TypeAlias, kind, head));
                this.scope = this.new_scope(Role::Block);
            }
            (Kind::TypeParameters, _) => parameters = this.type_parameters(),
            (_, Some(entity)) => this.module[entity].kind = EntityKind::TypeAlias { parameters, body: this.ty(child) },
        });
        (self.scope, self.innermost_type_parameter) = outer;
    }

    fn enumeration(&mut self, head: Head) {
        let mut members = None;
        self.each_named(|this, child| match members {
            None => members = Some(this.open_namespace(child.span(), SymbolKind::Enum, head)),
            Some(table) => {
                this.end_container_signature(child);
                let members = this.scope_of(table);
                let outer = std::mem::replace(&mut this.scope, members);
                this.each_named(Self::enum_member);
                this.scope = outer;
            }
        });
    }

    fn enum_member(&mut self, node: Node<'a>) {
        let container = self.builder.container;
        let head = self.head(node);
        let mut declared = None;
        let mut part = |this: &mut Self, child: Node<'a>| match declared {
            Some(member) => {
                let value = this.expression(child);
                if let Expr::Literal(literal) = this.module[value] {
                    this.module.enum_values.push((member, literal));
                }
            }
            None => {
                let name = this.name_span(child);
                declared = Some(this.declare_symbol(name, SymbolKind::Variant, EntityKind::EnumMember, head));
            }
        };
        if node.kind == Kind::EnumAssignment {
            self.each_named(part)
        } else {
            part(self, node)
        }
        self.builder.container = container;
    }

    pub(super) fn end_container_signature(&mut self, body: Node) {
        if let Some(symbol) = self.builder.container {
            self.end_signature(symbol, body.start());
        }
    }

    /// Declares a namespace or an enum. Blocks of one name share a table.
    fn open_namespace(&mut self, name: Span, kind: SymbolKind, head: Head) -> TableId {
        let entity = self.declare_symbol(name, kind, UNTYPED, head);
        let table_of = |id: EntityId| match self.module[id].kind {
            EntityKind::Namespace(table) | EntityKind::Enum(table) => Some(table),
            _ => None,
        };
        let earlier = self.module.namesakes(entity).find_map(table_of);
        let table = earlier.unwrap_or_else(|| self.new_table(Owner::Namespace(entity)).0);
        self.module[entity].kind =
            if kind == SymbolKind::Enum { EntityKind::Enum(table) } else { EntityKind::Namespace(table) };
        table
    }

    pub(super) fn namespace(&mut self, mut head: Head) {
        let outer = (self.scope, self.builder.container, self.point);
        self.each_named(|this, child| match child.kind {
            Kind::Block => {
                if this.builder.container != outer.1 {
                    this.end_container_signature(child);
                }
                this.statements();
            }
            Kind::String => {
                let specifier = this.optional_specifier(child);
                this.enter_ambient(Owner::Ambient(specifier));
            }
            _ => {
                let mut start = child.start();
                for part in this.text_of(child).split('.') {
                    let name = Span { start, end: start + part.len() as u32 };
                    let table = this.open_namespace(name, SymbolKind::Module, head);
                    this.enter_table(table);
                    head = Head { is_exported: true, flags: Flags::NONE, ..head };
                    start = name.end + 1;
                }
            }
        });
        (self.scope, self.builder.container, self.point) = outer;
    }

    fn enter_table(&mut self, table: TableId) {
        self.scope = self.scope_of(table);
        self.scope = self.new_scope(Role::Top);
    }

    fn enter_ambient(&mut self, owner: Owner) {
        let table = self.new_table(owner).0;
        self.module.ambient.push(table);
        self.enter_table(table);
    }

    fn ambient(&mut self, head: Head) {
        let outer = (self.scope, std::mem::replace(&mut self.is_ambient, true));
        self.each_named(|this, child| match child.kind {
            Kind::Block => {
                this.enter_ambient(Owner::Global);
                this.statements();
            }
            _ => _ = this.declaration(child, head),
        });
        (self.scope, self.is_ambient) = outer;
    }

    /// Declares a variable. At the top level, or if it holds code, it is a symbol, which becomes the container.
    pub(super) fn bind_variable(&mut self, name: Span, binder: Binder, head: Head, is_code: bool) -> EntityId {
        let Binder::Variable { scope, is_constant, .. } = binder else {
            return self.declare(self.scope, self.name_at(name), UNTYPED);
        };
        let entity = self.declare(scope, self.name_at(name), UNTYPED);
        self.module[entity].modifiers = Modifiers::VARIABLE.with(Modifiers::CONSTANT, is_constant);
        let is_exported = matches!(self.role(scope), Role::Table(_));
        if is_code || is_exported || self.role(scope) == Role::Top {
            let kind = if is_constant { SymbolKind::Constant } else { SymbolKind::Variable };
            self.module[entity].symbol = Some(self.open_symbol(name, kind, Head { is_exported, ..head }));
        }
        entity
    }
}
