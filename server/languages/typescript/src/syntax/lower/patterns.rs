//! Destructuring, rewritten as member accesses: `const { a } = x` declares `a` with the value `x.a`.

use cairn_language_api::{Name, ReferenceKind};

use super::scopes::ScopeId;
use super::symbols::Head;
use super::{Lowering, Node};
use crate::syntax::grammar::Kind;
use crate::syntax::{Context, EntityKind, Expr, ExprId, Literal, Primitive, Site};

pub(super) const UNTYPED: EntityKind = EntityKind::Value { annotation: None, value: None };

/// What a name in a pattern does.
#[derive(Clone, Copy)]
pub(super) enum Binder {
    Variable { scope: ScopeId, is_constant: bool },
    Parameter,
    Assign,
}

impl<'a> Lowering<'a> {
    pub(super) fn variable_binder(&self, keyword: Kind, head: Head) -> Binder {
        let scope = match self.scope_for(head) {
            scope if scope == self.scope && keyword == Kind::VarKeyword => self.function_scope(),
            scope => scope,
        };
        Binder::Variable { scope, is_constant: keyword == Kind::ConstKeyword }
    }

    pub(super) fn pattern(&mut self, node: Node<'a>, source: ExprId, binder: Binder) {
        match (node.kind, binder) {
            (Kind::ObjectPattern, _) => self.each_named(|this, child| this.property_pattern(child, source, binder)),
            (Kind::ArrayPattern, _) => self.array_pattern(source, binder),
            (Kind::DefaultPattern, _) => self.with_default(|this, target, value| {
                this.pattern(target, value, binder);
                source
            }),
            (Kind::Rest, _) => self.each_named(|this, child| this.pattern(child, source, binder)),
            (Kind::Identifier | Kind::Shorthand, Binder::Variable { .. } | Binder::Parameter) => {
                let container = self.builder.container;
                let entity = self.bind_variable(node.span(), binder, self.head(node), false);
                self.module[entity].kind = EntityKind::Value { annotation: None, value: Some(source) };
                self.builder.container = container;
            }
            _ => {
                let target = self.expression(node);
                self.reclassify(Site::Expr(target), ReferenceKind::Write);
                self.note_assignment(target, source);
            }
        }
    }

    /// `target = default`. `bind` binds the target to the value it is handed, and gives the value without the default.
    fn with_default(&mut self, mut bind: impl FnMut(&mut Self, Node<'a>, ExprId) -> ExprId) {
        let value = self.expr(Expr::Primitive(Primitive::Any));
        let mut given = None;
        self.each_named(|this, child| match given {
            None => given = Some(bind(this, child, value)),
            Some(given) => {
                let default = this.expression(child);
                this.expect(default, Context::Like(given));
                this.module[value] = Expr::Or(given, default);
            }
        });
    }

    fn property_pattern(&mut self, node: Node<'a>, object: ExprId, binder: Binder) {
        match node.kind {
            Kind::Shorthand => {
                let member = self.keyed(node, object);
                self.pattern(node, member, binder);
            }
            Kind::DefaultPattern => self.with_default(|this, target, value| {
                let member = if target.kind == Kind::Shorthand { this.keyed(target, object) } else { object };
                this.pattern(target, value, binder);
                member
            }),
            Kind::Pair => {
                let mut member = None;
                self.each_named(|this, child| match member {
                    None => member = Some(this.keyed(child, object)),
                    Some(member) => this.pattern(child, member, binder),
                });
            }
            _ => self.pattern(node, object, binder),
        }
    }

    fn keyed(&mut self, key: Node<'a>, object: ExprId) -> ExprId {
        if key.kind == Kind::Computed {
            let index = self.last_expression();
            return self.expr(Expr::Index { object, index, key: self.name_at(key.span()) });
        }
        let span = self.name_span(key);
        let name = self.name_at(span);
        let member = self.member_expr(object, name);
        self.refer(name, ReferenceKind::Read, span, Site::Expr(member)).shorthand = key.kind == Kind::Shorthand;
        member
    }

    fn array_pattern(&mut self, array: ExprId, binder: Binder) {
        let mut place = 0;
        self.each(|this, child| match child.kind {
            Kind::Comma => place += 1,
            Kind::Rest => this.pattern(child, array, binder),
            _ => {
                let index = this.expr(Expr::Literal(Literal::Number(place)));
                let element = this.expr(Expr::Index { object: array, index, key: Name::default() });
                this.pattern(child, element, binder);
            }
        });
    }
}
