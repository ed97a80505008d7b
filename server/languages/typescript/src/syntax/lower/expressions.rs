//! Expressions.

use cairn_language_api::{Name, ReferenceKind, Span};

use super::functions::THIS;
use super::patterns::Binder;
use super::types::NOT_LOOKED_UP;
use super::{Few, Lowering, Node, Receiver};
use crate::syntax::grammar::Kind;
use crate::syntax::{
    AssignmentTarget, CallKind, Context, Expr, ExprId, Literal, Meaning, Modifiers, Origin, Owner, Primitive, Site,
};

const UNKNOWN: Expr = Expr::Primitive(Primitive::Any);

impl<'a> Lowering<'a> {
    #[inline]
    pub(super) fn expression(&mut self, node: Node<'a>) -> ExprId {
        let mut expr = self.lower_expression_node(node);
        if self.pending_await == Some(node.start()) && !self.is_chain_continued(node) {
            self.pending_await = None;
            expr = self.expr(Expr::Await(expr));
        }
        self.record_span(expr, node);
        expr
    }

    fn lower_expression_node(&mut self, node: Node<'a>) -> ExprId {
        let expr = match node.kind {
            Kind::Identifier | Kind::Shorthand if self.name_rule != super::NameRule::Lexical => {
                return self.lower_framework_name(node);
            }
            Kind::Identifier | Kind::Shorthand => {
                let name = self.name(node.span(), Meaning::Value);
                if let Some(used) = self.uses.last_mut() {
                    used.shorthand = node.kind == Kind::Shorthand;
                }
                return name;
            }
            Kind::Member => return self.member_access(),
            Kind::Call => return self.call(node, CallKind::Plain),
            Kind::New => return self.call(node, CallKind::New),
            Kind::This => match self.receiver.this {
                Some(this) => return self.name_expr(this, THIS),
                None => UNKNOWN,
            },
            Kind::String | Kind::Number | Kind::True | Kind::False => return self.literal_expression(node),
            Kind::Arrow => return self.function_expression(node, |this, _| this.receiver),
            Kind::FunctionExpression => {
                return self
                    .function_expression(node, |this, function| this.receiving(Expr::This { function, object: None }));
            }
            Kind::Binary => return self.lower_pipe(node).unwrap_or_else(|| self.binary()),
            Kind::Object => return self.object(node),
            Kind::Array if self.declaring_literals.contains(&node.start()) => return self.lower_string_keys(),
            Kind::Array => return self.array(),
            Kind::Subscript => return self.subscript(),
            Kind::Assignment | Kind::AugmentedAssignment => return self.assignment(node),
            Kind::As | Kind::Satisfies | Kind::TypeAssertion => return self.cast(node),
            Kind::JsxElement | Kind::JsxOpening => return self.jsx(node),
            Kind::Unary => self.unary(),
            Kind::Ternary => self.ternary(),
            Kind::Await => Expr::Await(self.last_expression()),
            Kind::NonNull => Expr::NonNull(self.last_expression()),
            Kind::Rest => Expr::Spread(self.last_expression()),
            Kind::Null => Expr::Primitive(Primitive::Nothing),
            Kind::Regex => {
                self.lower_masked_markup(node);
                Expr::Primitive(Primitive::Object)
            }
            Kind::Parenthesized if let Some(cast) = self.lower_doc_cast(node) => return cast,
            Kind::Template | Kind::Update => {
                let operand = self.last_expression();
                if node.kind == Kind::Update {
                    self.reclassify(Site::Expr(operand), ReferenceKind::Write);
                }
                Expr::Primitive(if node.kind == Kind::Update { Primitive::Number } else { Primitive::String })
            }
            Kind::Super => {
                let Receiver { class, is_static, .. } = self.receiver;
                class.map_or(UNKNOWN, |class| Expr::Super { class, is_static })
            }
            Kind::ClassExpression => self.class_or_interface(node, self.head(node)).map_or(UNKNOWN, Expr::Class),
            Kind::Yield => {
                let mut value = self.last_expression();
                if self.text_of(node).trim_start_matches("yield").trim_start().starts_with('*') {
                    let delegate = value;
                    value = self.expr(Expr::Element(delegate));
                    self.result(value);
                    Expr::Delegate(delegate)
                } else {
                    self.result(value);
                    UNKNOWN
                }
            }
            Kind::Instantiation => {
                let mut function = None;
                self.each_named(|this, child| match child.kind {
                    Kind::TypeArguments => _ = this.type_list(),
                    _ => function = Some(this.expression(child)),
                });
                function.map_or(UNKNOWN, Expr::NonNull)
            }
            Kind::Annotation | Kind::TypeArguments | Kind::TypeName | Kind::GenericType | Kind::NestedType => {
                Expr::Typed(self.ty(node))
            }
            _ => return self.last_expression(),
        };
        self.expr(expr)
    }

    /// Reads every child as an expression.
    pub(super) fn last_expression(&mut self) -> ExprId {
        let mut last = None;
        self.each_named(|this, child| last = Some(this.expression(child)));
        self.or_unknown(last)
    }

    pub(super) fn or_unknown(&mut self, expr: Option<ExprId>) -> ExprId {
        expr.unwrap_or_else(|| self.expr(UNKNOWN))
    }

    pub(super) fn name(&mut self, span: Span, meaning: Meaning) -> ExprId {
        let (name, scope) = (self.name_at(span), self.scope);
        let expr = self.name_expr(NOT_LOOKED_UP, name);
        self.refer(name, ReferenceKind::Read, span, Site::Expr(expr)).lookup = Some((scope, meaning));
        expr
    }

    pub(super) fn member_named(&mut self, object: ExprId, span: Span) -> ExprId {
        let name = self.name_at(span);
        let member = self.member_expr(object, name);
        self.refer(name, ReferenceKind::Read, span, Site::Expr(member));
        member
    }

    fn member_access(&mut self) -> ExprId {
        let mut path = None;
        self.each_of_link(|this, child| {
            path = Some(match path {
                // The grammar reads `value as a.b.C` as a member of `value as a.b`.
                None if matches!(child.kind, Kind::As | Kind::Satisfies) => {
                    this.expression(child);
                    this.expr(UNKNOWN)
                }
                // In the tag `<this.Row />`, the grammar reads `this` as an identifier.
                None if child.kind == Kind::Identifier && this.text_of(child) == "this" => {
                    this.expression(Node { kind: Kind::This, ..child })
                }
                None => this.expression(child),
                Some(object) => this.member_named(object, child.span()),
            });
        });
        self.or_unknown(path)
    }

    fn subscript(&mut self) -> ExprId {
        let mut path = None;
        self.each_of_link(|this, child| {
            path = Some(match path {
                None => this.expression(child),
                Some(object)
                    if child.kind == Kind::String
                        || child.kind == Kind::Template && !this.text_of(child).contains("${") =>
                {
                    this.member_named(object, this.name_span(child))
                }
                Some(object) => {
                    let index = this.expression(child);
                    let Span { start, end } = child.span();
                    let key = this.name_at(Span { start: start.saturating_sub(1), end: end + 1 });
                    this.expr(Expr::Index { object, index, key })
                }
            });
        });
        self.or_unknown(path)
    }

    /// `None` for a number that is no small whole one.
    pub(super) fn literal(&self, node: Node) -> Option<Literal> {
        match node.kind {
            Kind::String => Some(Literal::String(self.name_at(self.name_span(node)))),
            Kind::Number => self.text_of(node).parse().ok().map(Literal::Number),
            kind => Some(Literal::Boolean(kind == Kind::True)),
        }
    }

    fn literal_expression(&mut self, node: Node<'a>) -> ExprId {
        let literal = self.literal(node);
        let expr = self.expr(literal.map_or(Expr::Primitive(Primitive::Number), Expr::Literal));
        if let Some(Literal::String(name)) = literal {
            self.note_string(node, name, Site::Expr(expr));
        }
        expr
    }

    fn array(&mut self) -> ExprId {
        let array = self.expr(UNKNOWN);
        let mut elements = Few::new();
        self.each_named(|this, child| {
            let element = this.expression(child);
            match this.module[element] {
                Expr::Spread(spread) => this.expect(spread, Context::Within(array)),
                _ => this.expect(element, Context::Element { array, index: elements.len() as u32 }),
            }
            elements.push(element);
        });
        self.module[array] = Expr::Array(self.module.list(&elements));
        array
    }

    fn note_conversion(&mut self, expr: ExprId, context: Context) {
        let is_plain =
            matches!(self.module[expr], Expr::Primitive(_) | Expr::Literal(_) | Expr::Not(_) | Expr::Equals(..));
        if !is_plain && matches!(context, Context::Type(_) | Context::Like(_) | Context::Result(_)) {
            self.module.conversions.push((expr, context));
        }
    }

    /// Records what is expected of `expr`, if that can matter to it.
    pub(super) fn expect(&mut self, mut expr: ExprId, context: Context) {
        self.note_conversion(expr, context);
        loop {
            expr = match self.module[expr] {
                Expr::Function(_) | Expr::Object(_) | Expr::Array(_) | Expr::Literal(Literal::String(_)) => break,
                Expr::Call { kind, waits, arguments, .. } => {
                    let is_literal = |&it: &ExprId| matches!(self.module[it], Expr::Object(_) | Expr::Array(_));
                    if waits || kind == CallKind::New || self.module[arguments].iter().any(is_literal) {
                        break;
                    }
                    return;
                }
                Expr::Either(first, second) | Expr::Or(second, first) => {
                    self.expect(first, context);
                    second
                }
                Expr::And(_, inner) | Expr::NonNull(inner) | Expr::AsConst(inner) | Expr::Await(inner) => inner,
                _ => return,
            };
        }
        self.module.contexts.push((expr, context));
    }

    fn unary(&mut self) -> Expr {
        let (mut operator, mut operand) = (Kind::Ignored, None);
        self.each(
            |this, child| {
                if child.kind.is_token() { operator = child.kind } else { operand = Some(this.expression(child)) }
            },
        );
        match (operator, operand) {
            (Kind::Bang, Some(operand)) => Expr::Not(operand),
            (Kind::TypeOfKeyword, Some(operand)) => Expr::TypeOf(operand),
            (Kind::DeleteKeyword, _) => Expr::Primitive(Primitive::Boolean),
            (Kind::VoidKeyword, _) => Expr::Primitive(Primitive::Nothing),
            _ => Expr::Primitive(Primitive::Number),
        }
    }

    fn binary(&mut self) -> ExprId {
        let (mut left, mut operator, mut right) = (None, Kind::Ignored, None);
        let mut operator_span = Span::default();
        let mut is_tagged_template = false;
        self.each_of_link(|this, child| match left {
            None => left = Some(this.expression(child)),
            Some(_) if child.kind.is_token() => (operator, operator_span) = (child.kind, child.span()),
            Some(left) if matches!(operator, Kind::AndAnd | Kind::OrOr) => {
                let fork = this.fork();
                this.assume(fork.point, left, operator == Kind::AndAnd);
                right = Some(this.expression(child));
                this.merge(fork, fork.point);
            }
            Some(_) => {
                // The grammar reads the tagged template sql<Row | null>`…` as comparisons and a bitwise operator.
                let text = this.text_of(child);
                is_tagged_template = matches!(operator, Kind::Comparison | Kind::Ignored)
                    && (text.starts_with('`') || text.ends_with('`'));
                if is_tagged_template {
                    this.record_misread(child);
                }
                right = Some(this.expression(child));
            }
        });
        let (left, right) = (self.or_unknown(left), self.or_unknown(right));
        if matches!(operator, Kind::Equal | Kind::NotEqual) {
            self.record_comparison(left, operator_span, right);
        }
        let expr = match (operator, self.module[left]) {
            _ if is_tagged_template => UNKNOWN,
            (Kind::AndAnd, _) => Expr::And(left, right),
            (Kind::OrOr, _) => {
                self.expect(right, Context::Like(left));
                Expr::Or(left, right)
            }
            (Kind::PlusSign, _) => Expr::Plus(left, right),
            (Kind::Equal, _) => return self.equals(left, right),
            (Kind::NotEqual, _) => Expr::Not(self.equals(left, right)),
            (Kind::InstanceOfKeyword, _) => Expr::InstanceOf(left, right),
            (Kind::InKeyword, Expr::Literal(Literal::String(name))) => return self.has(left, name, right),
            (Kind::InKeyword | Kind::Comparison, _) => Expr::Primitive(Primitive::Boolean),
            _ => Expr::Primitive(Primitive::Number),
        };
        self.expr(expr)
    }

    pub(super) fn equals(&mut self, left: ExprId, right: ExprId) -> ExprId {
        for (literal, other) in [(left, right), (right, left)] {
            if let Expr::Literal(_) = self.module[literal] {
                self.expect(literal, Context::Like(other));
            }
        }
        self.expr(Expr::Equals(left, right))
    }

    fn has(&mut self, key: ExprId, name: Name, object: ExprId) -> ExprId {
        let has = self.expr(Expr::Has { object, name });
        if let Some(place) = self.module.strings.iter().rposition(|&(site, _)| site == Site::Expr(key)) {
            let span = self.module.strings.remove(place).1;
            self.refer(name, ReferenceKind::Read, span, Site::Expr(has));
        }
        has
    }

    fn ternary(&mut self) -> Expr {
        let (mut tested, mut branches) = (None, Few::new());
        let mut after_first = self.point;
        self.each_of_link(|this, child| match tested {
            _ if child.kind.is_token() => {}
            None => tested = Some((this.expression(child), this.fork())),
            Some((condition, fork)) => {
                after_first = this.point;
                this.assume(fork.point, condition, branches.is_empty());
                branches.push(this.expression(child));
            }
        });
        if let Some((_, fork)) = tested {
            self.merge(fork, after_first);
        }
        match branches[..] {
            [then, otherwise] => {
                self.note_conversion(otherwise, Context::Like(then));
                Expr::Either(then, otherwise)
            }
            _ => UNKNOWN,
        }
    }

    fn assignment(&mut self, node: Node<'a>) -> ExprId {
        let (mut target, mut source, mut value, mut at) = (None, None, None, Span::default());
        let annotation = self.take_doc_type(node.start());
        self.each_named(|this, child| match child.kind {
            _ if target.is_some() || source.is_some() => value = Some(this.expression(child)),
            Kind::ObjectPattern | Kind::ArrayPattern => {
                let whole = *source.insert(this.expr(UNKNOWN));
                this.pattern(child, whole, Binder::Assign);
            }
            _ => {
                let written = *target.insert(this.expression(child));
                this.reclassify(Site::Expr(written), ReferenceKind::Write);
                at = this.uses.last().map_or(at, |used| used.span);
            }
        });
        let value = self.or_unknown(value);
        if let Some(source) = source {
            self.module[source] = Expr::NonNull(value);
        }
        let Some(target) = target else { return value };
        self.expect(value, annotation.map_or(Context::Like(target), Context::Type));
        let value = annotation.map_or(value, |annotation| self.expr(Expr::Typed(annotation)));
        if node.kind == Kind::AugmentedAssignment {
            return self.expr(Expr::Or(target, value));
        }
        self.record_assignment(value, AssignmentTarget::Expr(target), node.span());
        self.note_assignment(target, value);
        self.note_assigned_field(target, value, at);
        // The target's type is the declared one, whatever was known of it before.
        self.paths[target.index()] = 0;
        value
    }

    fn cast(&mut self, node: Node<'a>) -> ExprId {
        let (mut value, mut ty) = (None, None);
        let (first_entity, mut type_span) = (self.module.entities.len(), Span::default());
        self.each_named(|this, child| match child.kind {
            Kind::TypeArguments if this.text_of(child) == "<const>" => {}
            Kind::TypeArguments => ty = Some(this.last_type()),
            _ if value.is_none() => value = Some(this.expression(child)),
            _ => (ty, type_span) = (Some(this.ty(child)), child.span()),
        });
        let value = self.or_unknown(value);
        let Some(ty) = ty else {
            self.mark_constant_keys(first_entity);
            return self.expr(Expr::AsConst(value));
        };
        self.expect(value, Context::Type(ty));
        if node.kind != Kind::Satisfies {
            self.record_cast(value, ty, node);
            return self.expr(Expr::Typed(ty));
        }
        self.record_assignment(value, AssignmentTarget::Type(ty), type_span);
        value
    }

    /// Marks the object literals' properties from `first_entity` on, which stand under `as const`.
    fn mark_constant_keys(&mut self, first_entity: usize) {
        for index in first_entity..self.module.entities.len() {
            let owner = self.module.entities[index].table.map(|table| self.module[table].owner);
            let is_key =
                matches!(owner, Some(Owner::Members(shape)) if matches!(self.module[shape].origin, Origin::Literal(_)));
            let modifiers = &mut self.module.entities[index].modifiers;
            *modifiers = modifiers.with(Modifiers::CONSTANT, is_key);
        }
    }
}
