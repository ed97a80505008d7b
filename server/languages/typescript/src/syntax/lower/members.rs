//! Classes, interfaces and object types.

use cairn_language_api::{Flags, Name, ReferenceKind, Span, SymbolKind};

use super::functions::THIS;
use super::patterns::UNTYPED;
use super::scopes::Role;
use super::symbols::Head;
use super::{Few, Lowering, Node, Receiver};
use crate::syntax::grammar::Kind;
use crate::syntax::{
    AssignmentTarget, Context, EntityId, EntityKind, Expr, List, Modifiers, Origin, Owner, Shape, ShapeId, Signature,
    SignatureId, Site, Type, TypeId,
};

/// A class, interface or object type while it is being read.
struct Open {
    shape: ShapeId,
    instance: Receiver,
    statics: Receiver,
    calls: Few<SignatureId>,
    constructors: Few<SignatureId>,
    /// Begun by the decorators of the next method.
    decorated: Option<Head>,
    mapped: Option<TypeId>,
}

/// The keywords before a member's name.
#[derive(Default)]
struct Keywords {
    modifiers: Modifiers,
    is_static: bool,
    accessor: Option<Kind>,
}

impl<'a> Lowering<'a> {
    pub(super) fn new_shape(&mut self, origin: Origin) -> ShapeId {
        let members = self.new_table(Owner::Members(ShapeId::at(self.module.shapes.len()))).0;
        self.module.add(Shape {
            origin,
            members,
            statics: None,
            outer: self.innermost_type_parameter,
            type_parameters: List::default(),
            this_type: None,
            superclass: None,
            superclass_arguments: List::default(),
            supertypes: List::default(),
            calls: List::default(),
            constructors: List::default(),
            constructor_symbol: None,
            index: None,
            spreads: List::default(),
            waits: false,
        })
    }

    pub(super) fn class_or_interface(&mut self, node: Node<'a>, mut head: Head) -> Option<EntityId> {
        let shape = self.new_shape(Origin::Type);
        let outer = (self.scope, self.innermost_type_parameter, self.builder.container, self.receiver);
        let named = self.symbol_naming(node);
        let (mut declared, mut supertypes) = (None, Few::new());
        self.each_named(|this, child| {
            if child.kind == Kind::Decorator {
                return this.decorator(child, &mut head);
            }
            let name = (child.kind == Kind::TypeName).then(|| child.span());
            let entity = *declared.get_or_insert_with(|| {
                let entity = this.declare_class(node.kind, name, shape, head, named.is_some());
                this.module[entity].symbol = this.module[entity].symbol.or(named);
                this.apply_class_doc(node.start(), shape, &mut supertypes);
                entity
            });
            match child.kind {
                Kind::TypeParameters => this.module[shape].type_parameters = this.type_parameters(),
                Kind::Heritage => this.each_named(|this, clause| this.heritage(clause, shape, &mut supertypes)),
                Kind::Supertypes => this.heritage(child, shape, &mut supertypes),
                Kind::Members => {
                    if let Some(symbol) = this.module[entity].symbol {
                        this.end_signature(symbol, child.start());
                    }
                    this.members(shape);
                }
                _ => {}
            }
        });
        self.module[shape].supertypes = self.module.list(&supertypes);
        let is_own = |metadata: &mut Node| head.flags.has(Flags::DECORATED) && head.span.contains(metadata.start());
        if let Some(metadata) = self.component.angular_metadata.take_if(is_own) {
            self.lower_angular_metadata(metadata, shape);
        }
        self.record_class(shape, node);
        if let Some(class) = declared.filter(|_| node.raw.kind() == "abstract_class_declaration") {
            self.module[class].modifiers = Modifiers::ABSTRACT;
        }
        (self.scope, self.innermost_type_parameter, self.builder.container, self.receiver) = outer;
        declared
    }

    /// Declares it and enters its scope.
    fn declare_class(
        &mut self,
        node: Kind,
        name: Option<Span>,
        shape: ShapeId,
        mut head: Head,
        has_symbol: bool,
    ) -> EntityId {
        let (symbol_kind, kind) = match node {
            Kind::Interface => (SymbolKind::Interface, EntityKind::Interface(shape)),
            _ => (SymbolKind::Class, EntityKind::Class(shape)),
        };
        if node == Kind::ClassExpression {
            self.scope = self.new_scope(Role::Block);
            head.flags |= Flags::LOCAL;
        }
        let entity = match name {
            Some(name) if has_symbol => self.declare(self.scope, self.name_at(name), kind),
            Some(name) => self.declare_symbol(name, symbol_kind, kind, head),
            None => self.entity(Name::default(), kind),
        };
        self.scope = self.new_scope(Role::Block);
        let outer = self.innermost_type_parameter;
        let this_type = self.entity(THIS, EntityKind::This { owner: entity, outer });
        self.innermost_type_parameter = Some(this_type);
        self.module[shape].origin = Origin::Declaration(entity);
        self.module[shape].this_type = Some(this_type);
        self.receiver.this_type = Some(this_type);
        if node != Kind::Interface {
            self.module[shape].statics = Some(self.new_table(Owner::Statics(shape)).0);
        }
        entity
    }

    fn heritage(&mut self, clause: Node<'a>, shape: ShapeId, supertypes: &mut Few<TypeId>) {
        self.each_named(|this, child| match (clause.kind, child.kind) {
            (Kind::Extends, Kind::TypeArguments) => this.module[shape].superclass_arguments = this.type_list(),
            (Kind::Extends, _) => {
                let superclass = this.expression(child);
                this.reclassify(Site::Expr(superclass), ReferenceKind::Inherit);
                this.module[shape].superclass = Some(superclass);
            }
            _ => {
                let first_use = this.uses.len();
                let ty = this.ty(child);
                if let Some(named) = this.uses[first_use..].iter_mut().find(|it| it.site == Site::Type(ty)) {
                    named.kind = ReferenceKind::Inherit;
                }
                supertypes.push(ty);
            }
        });
    }

    pub(super) fn object_type(&mut self) -> TypeId {
        let shape = self.new_shape(Origin::Type);
        self.members(shape).unwrap_or_else(|| self.module.add(Type::Object(shape)))
    }

    /// A member that stands in rejected text.
    pub(super) fn loose_member(&mut self, node: Node<'a>) {
        let shape = self.new_shape(Origin::Type);
        let mut open = self.open(shape);
        self.member(node, &mut open);
    }

    fn open(&mut self, shape: ShapeId) -> Open {
        let (mut instance, mut statics) = (self.receiver, self.receiver);
        if let Shape { origin: Origin::Declaration(class), statics: Some(_), this_type: Some(entity), .. } =
            self.module[shape]
        {
            let annotation = Some(self.module.add(Type::Named { entity, arguments: List::default() }));
            let value = Some(self.expr(Expr::Class(class)));
            instance.class = Some(shape);
            instance.is_static = false;
            statics = Receiver { is_static: true, ..instance };
            instance.this = Some(self.entity(THIS, EntityKind::Value { annotation, value: None }));
            statics.this = Some(self.entity(THIS, EntityKind::Value { annotation: None, value }));
        }
        Open { shape, instance, statics, calls: Few::new(), constructors: Few::new(), decorated: None, mapped: None }
    }

    /// Gives the mapped type, if that is what the braces hold.
    fn members(&mut self, shape: ShapeId) -> Option<TypeId> {
        let mut open = self.open(shape);
        self.each_named(|this, child| this.member(child, &mut open));
        self.module[shape].calls = self.module.list(&open.calls);
        self.module[shape].constructors = self.module.list(&open.constructors);
        open.mapped
    }

    fn member(&mut self, node: Node<'a>, open: &mut Open) {
        let outer = (self.builder.container, self.receiver);
        let mut head = open.decorated.take().unwrap_or_else(|| self.head(node));
        head.span.end = node.span().end;
        match node.kind {
            Kind::Decorator => {
                self.decorator(node, &mut head);
                open.decorated = Some(head);
            }
            Kind::Method => self.method(head, open),
            Kind::Field => self.property(head, open),
            Kind::CallSignature => open.calls.push(self.bare_signature()),
            Kind::ConstructSignature => open.constructors.push(self.bare_signature()),
            Kind::IndexSignature => open.mapped = self.scoped(Role::Block, |this| this.index_signature(open.shape)),
            Kind::StaticBlock => {
                self.receiver = open.statics;
                self.scoped(Role::Function, Self::statements);
            }
            _ => self.statement(node),
        }
        (self.builder.container, self.receiver) = outer;
    }

    /// Whether `node` is a keyword, and not the name.
    fn keyword(&self, node: Node, keywords: &mut Keywords) -> bool {
        if node.kind == Kind::Accessibility {
            keywords.modifiers = keywords.modifiers.with_keyword(self.text_of(node));
        }
        keywords.modifiers = keywords.modifiers.with(Modifiers::CONSTANT, node.kind == Kind::ReadonlyKeyword);
        keywords.modifiers = keywords.modifiers.with(Modifiers::OPTIONAL, node.kind == Kind::QuestionMark);
        keywords.modifiers = keywords.modifiers.with(Modifiers::ABSTRACT, node.kind == Kind::AbstractKeyword);
        keywords.is_static |= node.kind == Kind::StaticKeyword;
        if matches!(node.kind, Kind::GetKeyword | Kind::SetKeyword) {
            keywords.accessor = Some(node.kind);
        }
        node.kind == Kind::Accessibility || node.kind.is_token()
    }

    /// Declares a member with its symbol, which becomes the container.
    fn declare_member(
        &mut self,
        key: Node<'a>,
        kind: SymbolKind,
        head: Head,
        keys: &mut Keywords,
        open: &Open,
    ) -> EntityId {
        let name = self.name_span(key);
        if name.of(self.text).starts_with('#') {
            keys.modifiers = keys.modifiers.with_keyword("private");
        }
        let shape = self.module[open.shape];
        let container = self.builder.container.map(|symbol| self.builder.symbols[symbol as usize].kind);
        let is_local = !container.is_some_and(SymbolKind::is_type);
        let flags = head.flags | Flags::STATIC.when(keys.is_static) | Flags::LOCAL.when(is_local);
        let symbol =
            self.open_symbol(name, kind, Head { flags, is_exported: !keys.modifiers.has(Modifiers::HIDDEN), ..head });
        if key.kind == Kind::Computed {
            self.last_expression();
            keys.modifiers = keys.modifiers.with(Modifiers::COMPUTED, !self.is_well_known_symbol(key));
        }
        let table = shape.statics.filter(|_| keys.is_static).unwrap_or(shape.members);
        let entity = self.declare(self.scope_of(table), self.name_at(name), UNTYPED);
        self.module[entity].symbol = Some(symbol);
        self.receiver = if keys.is_static { open.statics } else { open.instance };
        entity
    }

    pub(super) fn is_well_known_symbol(&self, computed_key: Node) -> bool {
        self.text_of(computed_key).starts_with("[Symbol.")
    }

    fn method(&mut self, head: Head, open: &mut Open) {
        let signature = self.module.add(Signature::default());
        let (mut keywords, mut entity) = (Keywords::default(), None);
        self.function(signature, None, open.instance, |this, child| {
            if this.keyword(child, &mut keywords) {
                return None;
            }
            if this.module[open.shape].statics.is_some() && this.text_of(child) == "constructor" {
                let is_exported = !keywords.modifiers.has(Modifiers::HIDDEN);
                let symbol = this.open_symbol(child.span(), SymbolKind::Constructor, Head { is_exported, ..head });
                if let Some(overload) = this.module[open.shape].constructor_symbol.replace(symbol) {
                    this.builder.symbols[overload as usize].flags |= Flags::SECONDARY;
                }
                open.constructors.push(signature);
                return Some(symbol);
            }
            let declared = *entity.insert(this.declare_member(child, SymbolKind::Method, head, &mut keywords, open));
            this.module[declared].symbol
        });
        if let Some(entity) = entity {
            self.module[entity].modifiers = keywords.modifiers;
            self.module[entity].kind = match keywords.accessor {
                Some(Kind::GetKeyword) => EntityKind::Getter(signature),
                Some(_) => EntityKind::Setter(signature),
                None => EntityKind::Function(signature),
            };
        }
    }

    fn property(&mut self, mut head: Head, open: &Open) {
        let mut keywords = Keywords::default();
        let (mut entity, mut annotation, mut value) = (None::<EntityId>, None, None);
        self.each(|this, child| match (child.kind, entity) {
            (Kind::Decorator, _) => this.decorator(child, &mut head),
            _ if this.keyword(child, &mut keywords) => {}
            (Kind::Annotation, _) => annotation = Some(this.last_type()),
            (_, None) => {
                entity = Some(this.declare_member(child, SymbolKind::Field, head, &mut keywords, open));
                annotation = this.take_doc_type(child.start());
            }
            (_, Some(entity)) => {
                if let Some(symbol) = this.module[entity].symbol {
                    this.name_value(symbol, child);
                }
                value = Some(this.expression(child));
            }
        });
        let Some(entity) = entity else { return };
        if let (Some(annotation), Some(value)) = (annotation, value) {
            self.expect(value, Context::Type(annotation));
            let name_span = self.module[entity].symbol.map(|symbol| self.builder.symbols[symbol as usize].name_span);
            self.record_assignment(value, AssignmentTarget::Type(annotation), name_span.unwrap_or(head.span));
        }
        self.module[entity].kind = EntityKind::Value { annotation, value };
        self.module[entity].modifiers = keywords.modifiers;
    }

    /// `constructor(private x: T)` declares one symbol, as a parameter and as a property.
    pub(super) fn parameter_property(&mut self, parameter: EntityId, name: Span, head: Head) {
        let (Some(class), Some(constructor)) = (self.receiver.class, self.builder.container) else { return };
        self.builder.container = self.builder.symbols[constructor as usize].parent;
        let symbol = Some(self.open_symbol(name, SymbolKind::Field, head));
        self.builder.container = Some(constructor);
        self.module[parameter].symbol = symbol;
        let declared = self.module[parameter];
        let property = self.declare(self.scope_of(self.module[class].members), declared.name, declared.kind);
        self.module[property].symbol = symbol;
        self.module[property].modifiers = declared.modifiers;
    }

    fn index_signature(&mut self, shape: ShapeId) -> Option<TypeId> {
        let (mut clause, mut mapped) = (None, None);
        self.each_named(|this, child| match child.kind {
            Kind::MappedClause => clause = this.mapped_clause(),
            Kind::Annotation | Kind::OptionalAnnotation | Kind::RequiredAnnotation => {
                let value = this.last_type();
                let optional = (child.kind != Kind::Annotation).then_some(child.kind == Kind::OptionalAnnotation);
                mapped = clause.map(|(key, renamed)| this.module.add(Type::Mapped { key, renamed, value, optional }));
                this.module[shape].index = Some(value);
            }
            Kind::Identifier => {}
            _ => _ = this.ty(child),
        });
        mapped
    }
}
