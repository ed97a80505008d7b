//! Signatures and bodies, of every kind of function.

use cairn_language_api::{Flags, Name, Span, SymbolIndex, SymbolKind};

use super::flow::Point;
use super::jsdoc::DocSignature;
use super::patterns::{Binder, UNTYPED};
use super::scopes::Role;
use super::{Few, Frame, Lowering, Node, Receiver};
use crate::syntax::grammar::Kind;
use crate::syntax::{
    AssignmentTarget, Context, EntityId, EntityKind, Expr, ExprId, Modifiers, PATTERN, Predicate, Primitive, Signature,
    SignatureId, Type,
};

pub(super) const THIS: Name = Name::of("this");

/// A function while it is being read.
struct Open {
    id: SignatureId,
    signature: Signature,
    symbol: Option<SymbolIndex>,
    parameters: Few<EntityId>,
    has_parameters: bool,
    doc: Option<DocSignature>,
    /// The return type, or else the whole function.
    return_type_span: Span,
}

impl<'a> Lowering<'a> {
    /// Reads any node that has a signature. `before_signature` is given the modifiers and the name, and returns the
    /// symbol once it has opened one.
    pub(super) fn function(
        &mut self,
        id: SignatureId,
        symbol: Option<SymbolIndex>,
        receiver: Receiver,
        mut before_signature: impl FnMut(&mut Self, Node<'a>) -> Option<SymbolIndex>,
    ) {
        let signature = Signature { outer: self.innermost_type_parameter, ..self.module[id] };
        let return_type_span = Span::from(self.cursor.node().byte_range());
        let mut open =
            Open { id, signature, symbol, parameters: Few::new(), has_parameters: false, doc: None, return_type_span };
        let is_arrow = self.grammar.kind(self.cursor.node()) == Kind::Arrow;
        let start = self.cursor.node().start_byte() as u32;
        let outer = std::mem::replace(&mut self.receiver, receiver);
        self.scoped(Role::Function, |this| {
            this.each(|this, child| match child.kind {
                Kind::AsyncKeyword => open.signature.is_async = true,
                Kind::Star => open.signature.is_generator = true,
                Kind::TypeParameters => open.signature.type_parameters = this.type_parameters(),
                Kind::Parameters => {
                    open.has_parameters = true;
                    this.apply_function_doc(start, &mut open);
                    this.each_named(|this, parameter| this.parameter(parameter, &mut open));
                }
                Kind::Identifier if is_arrow && !open.has_parameters => {
                    open.has_parameters = true;
                    let value = Some(this.expr(Expr::Parameter { signature: id, index: 0 }));
                    this.apply_function_doc(start, &mut open);
                    let documented = open.doc.as_ref().and_then(|doc| doc.find_parameter(None, 0));
                    let annotation = documented.and_then(|parameter| parameter.annotation);
                    let kind = EntityKind::Value { annotation, value: value.filter(|_| annotation.is_none()) };
                    open.parameters.push(this.declare(this.scope, this.name_at(child.span()), kind));
                }
                _ if !open.has_parameters => open.symbol = before_signature(this, child).or(open.symbol),
                Kind::Block => this.body(child, &mut open),
                Kind::Annotation => {
                    open.signature.returns = Some(this.last_type());
                    open.return_type_span = child.span();
                }
                Kind::PredicateAnnotation | Kind::Predicate | Kind::Asserts => this.predicate(child, &mut open),
                _ if is_arrow => this.body(child, &mut open),
                _ => open.signature.returns = Some(this.ty(child)),
            });
        });
        self.receiver = outer;
        if let Some(symbol) = open.symbol {
            self.builder.symbols[symbol as usize].flags |= Flags::ABSTRACT.when(!open.signature.has_body);
            if !open.signature.has_body {
                self.record_overload(id);
            }
        }
        self.module[id] = Signature { parameters: self.module.list(&open.parameters), ..open.signature };
    }

    /// Gives the function at `start` the types of its JSDoc comment.
    fn apply_function_doc(&mut self, start: u32, open: &mut Open) {
        let Some(doc) = self.take_doc_signature(start) else { return };
        open.signature = Signature { type_parameters: doc.type_parameters, returns: doc.returns, ..open.signature };
        if doc.this.is_some() {
            self.receiver.this = Some(self.entity(THIS, EntityKind::Value { annotation: doc.this, value: None }));
        }
        if let Some(function_type) = doc.function_type {
            let function = *open.signature.expr.get_or_insert_with(|| self.expr(Expr::Function(open.id)));
            self.expect(function, Context::Type(function_type));
        }
        open.doc = Some(doc);
    }

    /// A signature that has no name of its own, in a type.
    pub(super) fn bare_signature(&mut self) -> SignatureId {
        let signature = self.module.add(Signature::default());
        self.function(signature, None, self.receiver, |_, _| None);
        signature
    }

    pub(super) fn function_expression(
        &mut self,
        node: Node<'a>,
        receiver: impl FnOnce(&mut Self, SignatureId) -> Receiver,
    ) -> ExprId {
        let (signature, expr) = self.new_function_expression();
        let receiver = receiver(self, signature);
        let (named, container) = (self.symbol_naming(node), self.builder.container);
        self.function(signature, named, receiver, |this, name| {
            let own = |this: &mut Self| {
                let mut head = this.head(node);
                head.flags = Flags::LOCAL;
                this.open_symbol(name.span(), SymbolKind::Function, head)
            };
            let symbol = named.unwrap_or_else(|| own(this));
            let entity = this.declare_outside(this.name_at(name.span()), EntityKind::Function(signature));
            this.module[entity].symbol = Some(symbol);
            Some(symbol)
        });
        self.builder.container = container;
        expr
    }

    /// A function whose `this` is `value`.
    pub(super) fn receiving(&mut self, value: Expr) -> Receiver {
        let value = Some(self.expr(value));
        Receiver { this: Some(self.entity(THIS, EntityKind::Value { annotation: None, value })), ..Receiver::default() }
    }

    pub(super) fn new_function_expression(&mut self) -> (SignatureId, ExprId) {
        let signature = self.module.add(Signature::default());
        let expr = self.expr(Expr::Function(signature));
        self.module[signature].expr = Some(expr);
        (signature, expr)
    }

    fn parameter(&mut self, node: Node<'a>, open: &mut Open) {
        let mut head = self.head(node);
        let argument = Expr::Parameter { signature: open.id, index: open.parameters.len() as u32 };
        let mut modifiers = Modifiers::NONE.with(Modifiers::OPTIONAL, node.kind == Kind::OptionalParameter);
        let (mut entity, mut name, mut annotation, mut default) = (None, Span::default(), None, None);
        let (mut is_property, mut is_this) = (false, false);
        let inline_type = self.take_doc_type(node.start());
        self.each(|this, child| match (child.kind, entity) {
            (Kind::Decorator, _) => this.decorator(child, &mut head),
            (Kind::Accessibility, _) => (is_property, modifiers) = (true, modifiers.with_keyword(this.text_of(child))),
            (Kind::ReadonlyKeyword, _) => is_property = true,
            (Kind::Annotation, _) => annotation = Some(this.last_type()),
            (kind, _) if kind.is_token() => {}
            (_, Some(_)) => default = Some(this.expression(child)),
            (Kind::Identifier, None) => {
                name = child.span();
                entity = Some(this.declare(this.scope, this.name_at(name), UNTYPED));
            }
            (kind, None) => {
                is_this = kind == Kind::This;
                modifiers = modifiers.with(Modifiers::REST, kind == Kind::Rest);
                let whole = this.entity(if is_this { THIS } else { PATTERN }, UNTYPED);
                if !is_this {
                    let source = this.expr(Expr::Name { entity: whole, flow: None });
                    this.pattern(child, source, Binder::Parameter);
                }
                entity = Some(whole);
            }
        });
        let Some(entity) = entity else { return };
        let own_name = Some(self.module[entity].name).filter(|&name| name != PATTERN);
        let documented = open.doc.as_ref().and_then(|doc| doc.find_parameter(own_name, open.parameters.len()));
        let annotation = annotation.or(inline_type).or(documented.and_then(|parameter| parameter.annotation));
        let modifiers = modifiers.with(Modifiers::OPTIONAL, documented.is_some_and(|parameter| parameter.is_optional));
        let value = match (annotation, default) {
            (Some(annotation), Some(default)) => {
                self.expect(default, Context::Type(annotation));
                self.record_assignment(default, AssignmentTarget::Type(annotation), node.span());
                None
            }
            (Some(_), None) => None,
            (None, None) => Some(self.expr(argument)),
            (None, Some(default)) => {
                let argument = self.expr(argument);
                Some(self.expr(Expr::Or(argument, default)))
            }
        };
        self.module[entity].kind = EntityKind::Value { annotation, value };
        self.module[entity].modifiers = modifiers.with(Modifiers::OPTIONAL, default.is_some());
        if is_this {
            open.signature.this = annotation;
            self.receiver.this = Some(entity);
            return;
        }
        if is_property {
            head.is_exported = !modifiers.has(Modifiers::HIDDEN);
            self.parameter_property(entity, name, head);
        }
        open.parameters.push(entity);
    }

    fn predicate(&mut self, node: Node<'a>, open: &mut Open) {
        let boolean = self.module.add(Type::Primitive(Primitive::Boolean));
        open.signature.returns = Some(boolean);
        let blank = Predicate { parameter: None, ty: None, asserts: false };
        open.signature.predicate.get_or_insert(blank).asserts |= node.kind == Kind::Asserts;
        let mut has_subject = false;
        self.each_named(|this, child| {
            let predicate = open.signature.predicate.get_or_insert(blank);
            if matches!(child.kind, Kind::Predicate | Kind::Asserts) {
                this.predicate(child, open);
            } else if std::mem::replace(&mut has_subject, true) {
                predicate.ty = Some(this.ty(child));
            } else {
                let name = this.name_at(child.span());
                predicate.parameter =
                    open.parameters.iter().position(|&it| this.module[it].name == name).map(|it| it as u8);
            }
        });
    }

    fn body(&mut self, node: Node<'a>, open: &mut Open) {
        if let Some(symbol) = open.symbol {
            self.end_signature(symbol, node.start());
        }
        let frame = Frame { signature: Some(open.id), is_generator: open.signature.is_generator, ..Frame::default() };
        let outer = (std::mem::replace(&mut self.frame, frame), self.point, self.effects);
        let (nested_bodies, fields) = (self.private_bodies.len(), self.assigned_fields.len());
        self.point = Point::Reached(self.flow());
        if node.kind == Kind::Block {
            self.statements();
            self.record_function_end(open.id, open.return_type_span);
        } else {
            let value = self.expression(node);
            self.note_lazy_import(value, node);
            self.record_return(value, node.span());
            self.result(value);
        }
        let results = std::mem::replace(&mut self.frame, outer.0).results;
        (self.point, self.effects) = (outer.1, outer.2);
        open.signature.has_body = true;
        if open.signature.returns.is_none() {
            open.signature.results = self.module.list(&results);
        }
        if open.signature.results.is_empty() && fields == self.assigned_fields.len() {
            self.private_bodies.truncate(nested_bodies);
            self.private_bodies.push(node.span());
        }
    }
}
