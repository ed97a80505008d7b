//! What JavaScript declares by assignment: CommonJS imports and exports, and properties added to a function or `this`.

use cairn_language_api::{Flags, Name, ReferenceKind, Span, SymbolKind};

use super::patterns::{Binder, UNTYPED};
use super::scopes::UNDECLARED;
use super::symbols::Head;
use super::{Lowering, Node};
use crate::syntax::grammar::Kind;
use crate::syntax::{
    CallKind, EntityId, EntityKind, Expando, ExportStyle, Expr, ExprId, List, Meaning, Modifiers, Origin, ShapeId,
    Site, WHOLE_EXPORT, is_identifier,
};

impl<'a> Lowering<'a> {
    /// The string in `require("…")`.
    fn required(&self, value: Node<'a>) -> Option<Node<'a>> {
        if value.kind != Kind::Call || !self.text_of(value).starts_with("require(") {
            return None;
        }
        let is_plain = self.first_named(value)?.kind == Kind::Identifier;
        let string = self.first_named(self.field(value, self.grammar.arguments)?)?;
        (is_plain && string.kind == Kind::String).then_some(string)
    }

    /// Reads `const x = require("…")` or `const { a, b: c } = require("…")` as an import, if that is what it is.
    pub(super) fn require_declaration(&mut self, value: Node<'a>, binder: Binder) -> bool {
        let (Some(string), Binder::Variable { scope, .. }) = (self.required(value), binder) else { return false };
        let declarator = self.node(self.cursor.node());
        let Some(target) = self.first_named(declarator) else { return false };
        let names = self.text_of(target).trim_start_matches('{');
        let is_exported = matches!(self.role(scope), super::scopes::Role::Table(_));
        if is_exported || declarator.raw.named_child_count() != 2 || names.contains(['{', '[', '=', '.']) {
            return false;
        }
        self.is_module = true;
        let from = self.specifier(string);
        self.each_named(|this, child| match child.kind {
            Kind::Identifier => this.import_whole(scope, from, None, child),
            Kind::ObjectPattern => this.each_named(|this, property| {
                let names = if property.kind == Kind::Pair { this.name_and_alias() } else { None };
                let (name, alias) = names.unwrap_or((property.span(), None));
                this.import_name(scope, from, name, alias);
            }),
            _ => {}
        });
        true
    }

    /// Reads an assignment statement that declares something, if that is what it is.
    pub(super) fn declaring_assignment(&mut self, node: Node<'a>) -> bool {
        let Some(target) = self.first_named(node).filter(|it| it.kind == Kind::Member) else {
            return false;
        };
        let Some((owner, property)) = self.text_of(target).rsplit_once('.') else { return false };
        let end = target.span().end;
        let at = Span { start: end - property.len() as u32, end };
        let head = Head { is_exported: true, ..self.head(node) };
        match (owner, property) {
            _ if owner == "this" || !is_identifier(property) => return false,
            _ if !self.is_at_top() => return self.expando(owner, target, at, head),
            ("module", "exports") => self.on_value(|this, value| this.export_whole(value, at, head)),
            ("module.exports" | "exports", _) => {
                self.on_value(|this, value| this.export_value(Name::new(property), at, value, head));
            }
            _ => return self.expando(owner, target, at, head),
        }
        self.is_module = true;
        if self.module.export_style == ExportStyle::EcmaScript {
            self.module.export_style = ExportStyle::Dynamic;
        }
        true
    }

    /// Call it once names are looked up. A use of `exports` that declared nothing may add any export.
    pub(super) fn classify_exports(&mut self) {
        const EXPORTS: Name = Name::of("exports");
        let reads_exports = || self.module.exprs.iter().any(|expr| matches!(expr, Expr::Member { name: EXPORTS, .. }));
        if self.module.export_style == ExportStyle::CommonJs
            && (self.declared_in(UNDECLARED, EXPORTS).is_some() || reads_exports())
        {
            self.module.export_style = ExportStyle::Dynamic;
        }
    }

    fn on_value(&mut self, mut read: impl FnMut(&mut Self, Node<'a>)) {
        self.each_named(|this, child| {
            if this.is_at(this.grammar.right) {
                read(this, child);
            }
        });
    }

    fn export_whole(&mut self, value: Node<'a>, at: Span, head: Head) {
        if value.kind == Kind::Object {
            self.each_named(Self::export_property);
        } else if let Some(string) = self.required(value) {
            let from = self.specifier(string);
            self.export_all(self.export_scope(), from);
        } else {
            self.export_value(WHOLE_EXPORT, at, value, head);
        }
    }

    /// One property of `module.exports = { … }`.
    fn export_property(&mut self, node: Node<'a>) {
        let head = Head { is_exported: true, ..self.head(node) };
        match node.kind {
            Kind::Shorthand => {
                let local = self.name(node.span(), Meaning::Any);
                self.reclassify(Site::Expr(local), ReferenceKind::Import);
                self.export_as(self.name_at(node.span()), EntityKind::Alias(local), None);
            }
            Kind::Pair => {
                let mut key = None;
                self.each_named(|this, child| match key {
                    None => key = Some(this.name_span(child)),
                    Some(key) => this.export_value(this.name_at(key), key, child, head),
                });
            }
            Kind::Method => {
                let (container, signature) = (self.builder.container, self.new_function_expression().0);
                let receiver = self.receiving(Expr::Exports);
                self.function(signature, None, receiver, |this, child| {
                    let name = (!child.kind.is_token()).then(|| this.name_span(child))?;
                    let entity = this.export_as(this.name_at(name), EntityKind::Function(signature), None);
                    this.module[entity].symbol = Some(this.open_symbol(name, SymbolKind::Function, head));
                    this.module[entity].symbol
                });
                self.builder.container = container;
            }
            _ => match self.first_named(node).and_then(|spread| self.required(spread)) {
                Some(string) => {
                    let from = self.specifier(string);
                    self.export_all(self.export_scope(), from);
                }
                None => {
                    self.module.export_style = ExportStyle::Dynamic;
                    self.expression(node);
                }
            },
        }
    }

    /// `f.x = …` on a function, and in JavaScript also on a prototype, a class or an object literal.
    fn expando(&mut self, owner: &str, target: Node<'a>, at: Span, head: Head) -> bool {
        let (owner, on_prototype) = owner.strip_suffix(".prototype").map_or((owner, false), |class| (class, true));
        let name = self.name_at(at);
        let found = match self.is_at_top() {
            true => self.look_up(self.scope, Name::new(owner), Meaning::Value),
            false => self.declared_in(self.scope, Name::new(owner)).filter(|&it| self.module[it].symbol.is_some()),
        };
        let Some(entity) = found.filter(|&it| self.can_gain(it, name, on_prototype)) else { return false };
        self.name(Span { start: target.start(), end: target.start() + owner.len() as u32 }, Meaning::Value);

        let container = std::mem::replace(&mut self.builder.container, self.module[entity].symbol);
        let head = Head { flags: Flags::STATIC.when(!on_prototype), ..head };
        let (symbol, property) = (self.open_symbol(at, SymbolKind::Field, head), self.entity(name, UNTYPED));
        self.module[property].symbol = Some(symbol);
        self.module.expandos.push(Expando { owner: entity, property, on_prototype });
        let mut receiver = Expr::Name { entity, flow: None };
        if on_prototype {
            let (arguments, types) = (List::default(), List::default());
            receiver = Expr::Call { kind: CallKind::New, waits: false, callee: self.expr(receiver), arguments, types };
        }

        self.on_value(|lowering, value| {
            lowering.name_value(symbol, value);
            let value = match value.kind {
                Kind::FunctionExpression => lowering.function_expression(value, |this, _| this.receiving(receiver)),
                _ => lowering.expression(value),
            };
            lowering.module[property].kind = EntityKind::Value { annotation: None, value: Some(value) };
        });
        self.builder.container = container;
        true
    }

    fn can_gain(&self, owner: EntityId, name: Name, on_prototype: bool) -> bool {
        let lacks = |table| self.declared_in(self.scope_of(table), name).is_none();
        let is_open = match self.module[owner].kind {
            EntityKind::Function(_) => self.is_javascript || !on_prototype,
            EntityKind::Class(shape) => self.is_javascript && self.module[shape].statics.is_some_and(lacks),
            EntityKind::Value { annotation: None, value: Some(value) } => match self.module[value] {
                Expr::Function(_) => self.is_javascript || !on_prototype,
                Expr::Object(shape) => self.is_javascript && lacks(self.module[shape].members),
                _ => false,
            },
            _ => false,
        };
        let is_same = |it: &Expando| {
            (it.owner, it.on_prototype) == (owner, on_prototype) && self.module[it.property].name == name
        };
        is_open && name != Name::of("prototype") && !self.module.expandos.iter().any(is_same)
    }

    pub(super) fn note_assigned_field(&mut self, target: ExprId, value: ExprId, name: Span) {
        let is_untyped = |class: ShapeId, name| {
            let field = self.declared_in(self.scope_of(self.module[class].members), name);
            field.is_some_and(|it| matches!(self.module[it].kind, EntityKind::Value { annotation: None, value: None }))
        };
        if let Some(class) = self.receiver.class
            && let Expr::Member { object, name: field, .. } = self.module[target]
            && (self.is_javascript || !self.receiver.is_static && is_untyped(class, field))
            && matches!(self.module[object], Expr::Name { entity, .. } if Some(entity) == self.receiver.this)
        {
            self.assigned_fields.push((self.receiver, target, value, name));
        }
    }

    /// Makes the first `this.x = …` the declaration of each field that its class does not declare.
    pub(super) fn declare_assigned_fields(&mut self) {
        let mut declaring = rustc_hash::FxHashSet::default();
        for (receiver, target, value, span) in std::mem::take(&mut self.assigned_fields) {
            let Some(shape) = receiver.class.map(|class| self.module[class]) else { continue };
            let scope = self.scope_of(shape.statics.filter(|_| receiver.is_static).unwrap_or(shape.members));
            let name = self.name_at(span);
            let kind = EntityKind::Value { annotation: None, value: Some(value) };
            if let Some(field) = self.declared_in(scope, name) {
                // `this.x = null` says less than what is assigned later.
                if let EntityKind::Value { annotation: None, value: first } = self.module[field].kind
                    && first.is_none_or(|first| matches!(self.module[first], Expr::Primitive(_)))
                {
                    self.module[field].kind = kind;
                }
                continue;
            }
            let Origin::Declaration(class) = shape.origin else { continue };
            self.builder.container = self.module[class].symbol;
            let symbol = self.builder.symbol(span.of(self.text), SymbolKind::Field, span, span);
            self.builder.symbols[symbol as usize].flags = Flags::PUBLIC | Flags::STATIC.when(receiver.is_static);
            let field = self.declare(scope, name, kind);
            self.module[field].symbol = Some(symbol);
            self.module[field].modifiers = Modifiers::OPTIONAL;
            declaring.insert(target);
        }
        self.uses.retain(|used| !matches!(used.site, Site::Expr(expr) if declaring.contains(&expr)));
    }
}
