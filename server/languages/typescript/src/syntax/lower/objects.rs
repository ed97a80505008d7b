//! Object literals, and JSX, whose attributes are one.

use cairn_language_api::{Flags, Name, ReferenceKind, SymbolKind};

use super::patterns::UNTYPED;
use super::symbols::Head;
use super::{Few, Lowering, Node};
use crate::syntax::grammar::Kind;
use crate::syntax::{
    CallKind, Context, EntityId, EntityKind, Expr, ExprId, List, Literal, Modifiers, Origin, Primitive, ShapeId, Site,
    TypeId,
};

/// An object literal while it is being read.
pub(super) struct Open {
    pub expr: ExprId,
    pub shape: ShapeId,
    pub spreads: Few<ExprId>,
    /// It is the value of a symbol that other files can see, so each of its properties is one too.
    is_named: bool,
    /// Other files reach its keys through an inferred type, so they are symbols as well as references.
    is_declaring: bool,
}

impl<'a> Lowering<'a> {
    pub(super) fn open_object(&mut self, is_named: bool) -> Open {
        let expr = self.expr(Expr::Object(ShapeId::at(self.module.shapes.len())));
        Open { expr, shape: self.new_shape(Origin::Literal(expr)), spreads: Few::new(), is_named, is_declaring: false }
    }

    pub(super) fn close_object(&mut self, open: Open) -> ExprId {
        self.module[open.shape].spreads = self.module.list(&open.spreads);
        open.expr
    }

    pub(super) fn object(&mut self, node: Node<'a>) -> ExprId {
        let owner = self.symbol_naming(node).map(|symbol| &self.builder.symbols[symbol as usize]);
        let mut open = self.open_object(owner.is_some_and(|owner| !owner.flags.has(Flags::LOCAL)));
        open.is_declaring = !open.is_named && self.declaring_literals.contains(&node.start());
        let container = self.builder.container;
        self.each_named(|this, child| {
            match child.kind {
                Kind::Pair => this.pair(child, &open),
                Kind::Method => this.object_method(child, &open),
                Kind::Shorthand => {
                    let property = this.key(child, None, &open);
                    let value = this.expression(child);
                    this.give_value(property, value, &open);
                }
                _ => this.spread(child, &mut open),
            }
            this.builder.container = container;
        });
        self.close_object(open)
    }

    fn spread(&mut self, node: Node<'a>, open: &mut Open) {
        let expr = self.expression(node);
        if let Expr::Spread(spread) = self.module[expr] {
            self.expect(spread, Context::Within(open.expr));
            open.spreads.push(spread);
        }
    }

    /// Declares a property. If it gets a symbol, that becomes the container; otherwise its key is a reference.
    fn key(&mut self, key: Node<'a>, symbol: Option<(SymbolKind, Head)>, open: &Open) -> EntityId {
        let span = self.name_span(key);
        let name = self.name_at(span);
        let property = self.declare(self.scope_of(self.module[open.shape].members), name, UNTYPED);
        match symbol {
            _ if key.kind == Kind::Computed => {
                let computed_key = self.last_expression();
                self.record_computed_key(property, computed_key);
                self.module[property].modifiers =
                    Modifiers::NONE.with(Modifiers::COMPUTED, !self.is_well_known_symbol(key));
            }
            _ if key.kind == Kind::Number => self.module[property].modifiers = Modifiers::COMPUTED,
            Some((kind, head)) => {
                let is_handler = open.is_declaring && kind == SymbolKind::Method;
                let flags = Flags::LOCAL.when(!open.is_named);
                let head = Head { is_exported: open.is_named || open.is_declaring, flags, ..head };
                if open.is_declaring && !is_handler {
                    self.refer(name, ReferenceKind::Write, span, Site::Key(property));
                }
                self.module[property].symbol = Some(self.open_symbol(span, kind, head));
            }
            None => {
                self.refer(name, ReferenceKind::Write, span, Site::Key(property)).shorthand =
                    key.kind == Kind::Shorthand;
            }
        }
        property
    }

    pub(super) fn give_value(&mut self, property: EntityId, value: ExprId, open: &Open) {
        self.module[property].kind = EntityKind::Value { annotation: None, value: Some(value) };
        self.module[open.shape].waits |= self.module.waits_for_context(value);
        self.expect(value, Context::Property(property));
    }

    fn pair(&mut self, node: Node<'a>, open: &Open) {
        let value = (!open.is_named).then(|| self.field(node, self.grammar.value)).flatten();
        let holds_code = value.is_some_and(|value| self.holds_code(value));
        let mut kind = SymbolKind::Field;
        if let Some(value) = value.filter(|_| open.is_declaring) {
            self.mark_declaring_literals(value);
            self.declaring_literals.extend(self.literal_in(value).map(Node::start));
            kind = if holds_code || self.is_handler_chain(value) { SymbolKind::Method } else { kind };
        }
        let symbol = (open.is_named || open.is_declaring || holds_code).then(|| (kind, self.head(node)));
        let mut property = None;
        self.each_named(|this, child| {
            let Some(property) = property else { return property = Some(this.key(child, symbol, open)) };
            if let Some(symbol) = this.module[property].symbol {
                this.name_value(symbol, child);
            }
            let value = match child.kind {
                Kind::FunctionExpression => this.function_expression(child, |this, function| {
                    this.receiving(Expr::This { function, object: Some(open.expr) })
                }),
                _ => this.expression(child),
            };
            this.give_value(property, value, open);
        });
    }

    /// Whether `value` is a function or class, or a call that wraps one, such as `debounce(() => {})`.
    fn holds_code(&self, value: Node<'a>) -> bool {
        if value.kind != Kind::Call {
            return self.literal_in(value).is_some_and(|literal| literal.kind != Kind::Object);
        }
        // `list.map(x => …)` wraps nothing.
        let is_plain = self.first_named(value).is_some_and(|callee| callee.kind == Kind::Identifier);
        let first = self.field(value, self.grammar.arguments).and_then(|arguments| self.first_named(arguments));
        is_plain && first.is_some_and(|first| first.kind != Kind::Call && self.holds_code(first))
    }

    fn object_method(&mut self, node: Node<'a>, open: &Open) {
        let (signature, function) = self.new_function_expression();
        let (receiver, head) =
            (self.receiving(Expr::This { function: signature, object: Some(open.expr) }), self.head(node));
        let (mut accessor, mut property) = (None, None);
        self.function(signature, None, receiver, |this, child| {
            if child.kind.is_token() || child.kind == Kind::Accessibility {
                accessor = Some(child.kind);
                return None;
            }
            let declared = *property.insert(this.key(child, Some((SymbolKind::Method, head)), open));
            this.module[declared].symbol
        });
        let Some(property) = property else { return };
        match accessor {
            Some(Kind::GetKeyword) => self.module[property].kind = EntityKind::Getter(signature),
            Some(Kind::SetKeyword) => self.module[property].kind = EntityKind::Setter(signature),
            _ => self.give_value(property, function, open),
        }
    }

    pub(super) fn jsx(&mut self, node: Node<'a>) -> ExprId {
        let call = self.expr(Expr::Primitive(Primitive::Any));
        let (mut tag, mut types) = (None, List::default());
        let mut props = self.open_object(false);
        if node.kind == Kind::JsxOpening {
            self.jsx_opening(&mut tag, &mut types, &mut props);
        } else {
            self.each_named(|this, child| match child.kind {
                Kind::JsxOpening if this.cursor.field_name() == Some("open_tag") => {
                    this.jsx_opening(&mut tag, &mut types, &mut props);
                }
                Kind::JsxClosing => this.each_named(|this, name| _ = this.jsx_tag(name)),
                _ => {
                    let value = this.expression(child);
                    if let Expr::Function(_) = this.module[value] {
                        let members = this.scope_of(this.module[props.shape].members);
                        let children = this.declare(members, Name::of("children"), UNTYPED);
                        this.give_value(children, value, &props);
                    }
                }
            });
        }
        let (tag, props) = (self.or_unknown(tag), self.close_object(props));
        self.finish_call(call, CallKind::Jsx, tag, &[props], types);
        self.record_children(call, node);
        call
    }

    fn jsx_opening(&mut self, tag: &mut Option<ExprId>, types: &mut List<TypeId>, props: &mut Open) {
        self.each_named(|this, child| match child.kind {
            Kind::TypeArguments => *types = this.type_list(),
            Kind::JsxAttribute => this.jsx_attribute(props),
            Kind::Parenthesized => this.spread(child, props),
            _ => {
                let component = *tag.insert(this.jsx_tag(child));
                this.mark_called(component);
            }
        });
    }

    fn jsx_tag(&mut self, node: Node<'a>) -> ExprId {
        let text = self.text_of(node);
        let is_intrinsic = text.starts_with(|first: char| first.is_ascii_lowercase()) || text.contains('-');
        match node.kind {
            Kind::Member => self.expression(node),
            Kind::Identifier if !is_intrinsic => self.expression(node),
            _ => self.expr(Expr::Primitive(Primitive::String)),
        }
    }

    fn jsx_attribute(&mut self, props: &Open) {
        let (mut property, mut value) = (None, None);
        self.each_named(|this, child| match property {
            None => property = Some(this.key(child, None, props)),
            Some(_) => value = Some(this.expression(child)),
        });
        let value = value.unwrap_or_else(|| self.expr(Expr::Literal(Literal::Boolean(true))));
        if let Some(property) = property {
            self.give_value(property, value, props);
        }
    }
}
