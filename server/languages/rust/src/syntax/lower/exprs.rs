//! Expressions and statements.

use std::mem::replace;

use cairn_language_api::{Name, ReferenceKind};

use super::Lowerer;
use super::items::is_item;
use super::types::is_primitive;
use crate::syntax::TokenKind;
use crate::syntax::header::Header;
use crate::syntax::ir::*;
use crate::syntax::tree::{Field, Kind, Node};

fn statements(statements: impl Into<Box<[Expr]>>) -> Expr {
    Expr::Block { scope: None, statements: statements.into(), has_value: false }
}

impl Lowerer<'_> {
    pub(super) fn expr(&mut self, node: Node) -> Expr {
        self.used_as(node, ReferenceKind::Read)
    }

    fn used_as(&mut self, node: Node, kind: ReferenceKind) -> Expr {
        let expr = self.nested(|this| this.known_expr(node, kind)).unwrap_or(Expr::Unknown);
        let expr = self.locate_operator(node, expr);
        self.locate_expr(node, expr)
    }

    fn expr_in(&mut self, node: Node, field: Field) -> Expr {
        node.child(field).map_or(Expr::Unknown, |child| self.expr(child))
    }

    fn exprs(&mut self, list: Node) -> Box<[Expr]> {
        list.children().map(|node| self.expr(node)).collect()
    }

    fn unary(&mut self, operator: Unary, operand: Option<Node>) -> Expr {
        Expr::Unary(operator, Box::new(operand.map_or(Expr::Tuple(Box::default()), |operand| self.expr(operand))))
    }

    fn known_expr(&mut self, node: Node, kind: ReferenceKind) -> Option<Expr> {
        let (tokens, token) = (self.tokens, node.first_token());
        Some(match node.kind() {
            Kind::Name if tokens.text(token) == "_" => Expr::Unknown,
            Kind::Name if let Some(local) = self.local(tokens.name(token)) => {
                self.consume(token);
                Expr::Local(local)
            }
            Kind::Name | Kind::Scoped | Kind::Generic => Expr::Path(self.path(node, kind)?),
            Kind::Literal => Expr::Literal(literal(tokens.kind(token), tokens.text(token))),
            Kind::Call => self.call(node.first()?, node.last()?)?,
            Kind::Field => Expr::Field(Box::new(self.expr(node.first()?)), self.word(node.last_token(), kind)),
            Kind::Index => Expr::Index(Box::new([self.expr(node.first()?), self.expr(node.children().nth(1)?)])),
            Kind::StructLiteral => {
                let path = self.path(node.first()?, ReferenceKind::Type)?;
                Expr::Struct(Box::new(path), node.list(Field::Body).map(|field| self.initializer(field)).collect())
            }
            Kind::Statement | Kind::Parenthesized => {
                let inner = self.known_expr(node.first()?, kind)?;
                self.locate_operator(node.first()?, inner)
            }
            Kind::Tuple => Expr::Tuple(self.exprs(node)),
            Kind::Array => Expr::Array(self.elements(node)),
            Kind::Range => Expr::Range(self.range_kind(node), self.exprs(node)),
            Kind::Unary if tokens.text(token) == "*" => self.unary(Unary::Deref, node.first()),
            Kind::Unary if tokens.text(token) == "-" => self.unary(Unary::Negate, node.first()),
            Kind::Unary => self.unary(Unary::Not, node.first()),
            Kind::Reference if self.is_mutable_borrow(token) => self.unary(Unary::RefMut, node.first()),
            Kind::Reference => self.unary(Unary::Ref, node.first()),
            Kind::Try => self.unary(Unary::Try, node.first()),
            Kind::Await => self.unary(Unary::Await, node.first()),
            Kind::Async => self.unary(Unary::Async, node.first()),
            Kind::Loop => self.unary(Unary::Loop, node.first()),
            Kind::Return => self.unary(Unary::Return, node.first()),
            Kind::Break => self.unary(Unary::Break, node.first()),
            Kind::Continue => self.unary(Unary::Continue, None),
            Kind::Binary | Kind::Assignment | Kind::Update => self.binary(node)?,
            Kind::Cast => Expr::Cast(Box::new((self.expr(node.first()?), self.type_in(node, Field::Type)))),
            Kind::Closure => self.scoped(|this| this.closure(node)),
            Kind::Block => self.scoped(|this| this.block(node)),
            Kind::Let => self.let_(node),
            Kind::If => self.if_(node),
            Kind::Match => {
                let value = self.expr_in(node, Field::Value);
                Expr::Match(Box::new(value), node.list(Field::Body).map(|arm| self.scoped(|it| it.arm(arm))).collect())
            }
            Kind::While => {
                let body = self.scoped(|this| statements(this.exprs(node)));
                statements([Expr::Unary(Unary::Loop, Box::new(body)), Expr::Unknown])
            }
            Kind::For => self.scoped(|this| {
                let value = this.expr_in(node, Field::Value);
                let pattern = this.irrefutable(node.child(Field::Pattern));
                Expr::For(Box::new((pattern, value, this.expr_in(node, Field::Body))))
            }),
            Kind::LetChain => statements(self.exprs(node)),
            // What the grammar salvaged from broken code. A name alone may be anything, a member's for one.
            Kind::Other => self.block_of(node, |child| !matches!(child.kind(), Kind::Name | Kind::Scoped)),
            _ => return None,
        })
    }

    fn range_kind(&self, node: Node) -> RangeKind {
        let start = node.first().filter(|start| start.first_token() == node.first_token());
        let operator = start.map_or(node.first_token(), |start| start.last_token() + 1);
        match (start.is_some(), self.tokens.text(operator) == "..", operator < node.last_token()) {
            (true, true, true) => RangeKind::Exclusive,
            (true, false, _) => RangeKind::Inclusive,
            (true, true, false) => RangeKind::From,
            (false, true, true) => RangeKind::To,
            (false, false, _) => RangeKind::ToInclusive,
            (false, true, false) => RangeKind::Full,
        }
    }

    /// Of a table's literals, the first is enough to tell their type.
    fn elements(&mut self, array: Node) -> Box<[Expr]> {
        let telling = array.children().enumerate().filter(|(index, node)| *index == 0 || node.kind() != Kind::Literal);
        telling.map(|(_, node)| self.lower_element(node)).collect()
    }

    /// The length in `[value; length]` does not have the element type, so it becomes a statement of no known value.
    fn lower_element(&mut self, node: Node) -> Expr {
        let expr = self.expr(node);
        if self.tokens.previous(node.first_token()) != ";" || self.tokens.text(node.last_token() + 1) != "]" {
            return expr;
        }
        Expr::Block { scope: None, statements: [expr, Expr::Unknown].into(), has_value: true }
    }

    fn call(&mut self, callee: Node, arguments: Node) -> Option<Expr> {
        if self.tokens.text(arguments.first_token()) == "!" {
            if self.tokens.text(callee.last_token()) == "cfg" {
                self.tokens.inside(arguments.first_token() + 1).for_each(|flag| _ = self.consume(flag));
            }
            if self.tokens.text(callee.last_token()) == "cfg_select" {
                self.consume_cfg_predicates(arguments.first_token() + 1);
            }
            let path = self.path(callee, ReferenceKind::Macro)?;
            let first_reference = self.builder.references.len();
            let values = self.macro_arguments(arguments);
            let details = MacroDetails {
                outline: self.outline_input(arguments, &values, first_reference),
                is_value_used: self.tokens.text(arguments.last_token() + 1) != ";"
                    || !matches!(self.tokens.previous(callee.first_token()), ";" | "{" | "}"),
                formatted: self.list_formatted_values(arguments),
            };
            if !details.formatted.is_empty() {
                self.builder.mention(Name::of("fmt"));
            }
            return Some(Expr::Macro(Box::new(path), values, Box::new(details)));
        }
        let member = if callee.kind() == Kind::Generic { callee.first()? } else { callee };
        if member.kind() != Kind::Field || self.tokens.kind(member.last_token()) == TokenKind::Number {
            let kind = if callee.kind() == Kind::Parenthesized { ReferenceKind::Read } else { ReferenceKind::Call };
            return Some(Expr::Call(Box::new(self.used_as(callee, kind)), self.exprs(arguments)));
        }
        let receiver = self.expr(member.first()?);
        let word = self.word(member.last_token(), ReferenceKind::Call);
        let method = Segment { word, arguments: self.arguments(callee) };
        Some(Expr::Method(Box::new(receiver), Box::new(method), self.exprs(arguments)))
    }

    /// Returns `value` for a macro's argument `label = value`, and else the argument itself.
    pub(super) fn get_argument_value<'n>(&self, argument: Node<'n>) -> Node<'n> {
        let is_labelled = argument.kind() == Kind::Assignment && self.tokens.text(argument.first_token() + 1) == "=";
        argument.last().filter(|_| is_labelled).unwrap_or(argument)
    }

    /// The arguments, then the names that their strings may capture.
    fn macro_arguments(&mut self, list: Node) -> Box<[Expr]> {
        let tokens = self.tokens;
        let (mut arguments, mut labels) = (Vec::new(), Vec::new());
        for argument in list.children() {
            let value = self.get_argument_value(argument);
            if value.first_token() != argument.first_token() {
                labels.push(self.consume(argument.first_token()));
            }
            arguments.push(self.lower_element(value));
        }
        // A standard macro has one format string; any string of another macro may be one.
        let format_index = match tokens.previous(list.first_token()) {
            "format" | "format_args" | "print" | "println" | "eprint" | "eprintln" | "panic" => Some(0),
            "write" | "writeln" | "assert" | "debug_assert" => Some(1),
            "assert_eq" | "assert_ne" | "debug_assert_eq" | "debug_assert_ne" => Some(2),
            _ => None,
        };
        let is_format_string = |(index, argument): &(usize, Node)| {
            argument.kind() == Kind::Literal && format_index.is_none_or(|format_index| format_index == *index)
        };
        let strings = list.children().enumerate().filter(is_format_string).map(|(_, string)| string);
        for capture in strings.flat_map(|string| tokens.captures(string.first_token())) {
            let name = &self.text[capture.clone()];
            if self.local(name).is_none() && !labels.contains(&name) {
                let reference = self.builder.reference(Name::new(name), ReferenceKind::Read, capture.into());
                arguments.extend((!self.depends_on_call(name)).then_some(Expr::Capture(Word::Used(reference))));
            }
        }
        arguments.into()
    }

    fn initializer(&mut self, field: Node) -> (Option<Word>, Expr) {
        let name = field.first_token();
        match field.kind() {
            Kind::Shorthand => {
                let value = self.local(self.tokens.name(name)).map_or(Expr::Unknown, Expr::Local);
                (Some(self.shorthand(name, ReferenceKind::Write)), self.locate_expr(field, value))
            }
            Kind::Initializer => {
                let word = self.word(name, ReferenceKind::Write);
                let value = self.expr_in(field, Field::Value);
                (Some(word), self.restrict_builds(field, value))
            }
            _ => (None, field.first().map_or(Expr::Unknown, |base| self.expr(base))),
        }
    }

    fn binary(&mut self, node: Node) -> Option<Expr> {
        let (left, right) = (node.first()?, node.children().skip(1).last()?);
        let after = left.last_token() + 1;
        // The grammar reads `..=end` as an assignment to `..`.
        if left.first_token() == left.last_token() && self.tokens.text(left.first_token()) == "..=" {
            return Some(Expr::Range(RangeKind::ToInclusive, [self.expr(right)].into()));
        }
        let operator = match (node.kind(), self.tokens.text(after), self.tokens.text(after + 1)) {
            (Kind::Assignment, ..) => Binary::Assign,
            (Kind::Update, ..) => Binary::Update,
            (_, "<", "<") => Binary::Shl,
            (_, ">", ">") => Binary::Shr,
            (_, "<" | ">" | "==" | "!=", _) => Binary::Compare,
            (_, "+", _) => Binary::Add,
            (_, "-", _) => Binary::Sub,
            (_, "*", _) => Binary::Mul,
            (_, "/", _) => Binary::Div,
            (_, "%", _) => Binary::Rem,
            (_, "&", _) => Binary::BitAnd,
            (_, "|", _) => Binary::BitOr,
            (_, "^", _) => Binary::BitXor,
            _ => Binary::Logical,
        };
        let kind = if node.kind() == Kind::Binary { ReferenceKind::Read } else { ReferenceKind::Write };
        Some(Expr::Binary(operator, Box::new([self.used_as(left, kind), self.expr(right)])))
    }

    fn closure(&mut self, node: Node) -> Expr {
        let parameter = |parameter: Node| match parameter.kind() {
            Kind::Parameter => (self.irrefutable(parameter.first()), self.type_in(parameter, Field::Type)),
            _ => (self.irrefutable(Some(parameter)), Type::Infer),
        };
        let parameters = node.list(Field::Parameters).map(parameter).collect();
        let (result, body) = (self.type_in(node, Field::Result), self.expr_in(node, Field::Body));
        let before = node.first_token().wrapping_sub(usize::from(self.tokens.previous(node.first_token()) == "move"));
        let is_async = self.tokens.previous(before) == "async" || self.tokens.text(before) == "async";
        let body = if is_async { Expr::Unary(Unary::Async, Box::new(body)) } else { body };
        Expr::Closure(Box::new(Closure { parameters, result, body }))
    }

    fn block(&mut self, node: Node) -> Expr {
        self.block_of(node, |child| child.kind() != Kind::Empty)
    }

    fn block_of(&mut self, node: Node, counts: impl Fn(&Node) -> bool) -> Expr {
        let outer = self.around.scope;
        let scope =
            (self.opens_scopes && node.children().any(is_item)).then(|| self.new_scope(Scope::Block { parent: outer }));
        let outer = replace(&mut self.around.scope, scope.unwrap_or(outer));
        let outer_builds = self.around.condition.builds;
        if scope.is_some() {
            self.around.condition.builds = outer_builds & Header::before(self.tokens, node.first_token()).builds();
        }
        let (mut statements, mut has_value) = (Vec::new(), false);
        for child in node.children().filter(counts) {
            if is_item(child) {
                self.local_item(child);
            } else {
                statements.push(self.expr(child));
                has_value =
                    self.tokens.text(child.last_token()) != ";" && self.tokens.text(child.last_token() + 1) != ";";
            }
        }
        self.around.scope = outer;
        self.around.condition.builds = outer_builds;
        Expr::Block { scope, statements: statements.into(), has_value }
    }

    fn let_(&mut self, node: Node) -> Expr {
        let ty = self.type_in(node, Field::Type);
        let value = node.child(Field::Value).map(|value| self.expr(value));
        let otherwise = node.child(Field::Alternative).map(|block| self.expr(block));
        let may_fail = otherwise.is_some() || self.tokens.text(node.last_token()) != ";";
        let pattern = node.child(Field::Pattern);
        let bound = self.locals.as_ref().map_or(0, |locals| locals.shadowed.len());
        let pattern = if may_fail { self.pattern(pattern) } else { self.irrefutable(pattern) };
        let binding = Expr::Let(Box::new((pattern, ty, value)));
        let rivals = if self.is_under_cfg(node.first_token()) { self.rivals_since(bound) } else { Vec::new() };
        if otherwise.is_none() && rivals.is_empty() {
            return binding;
        }
        statements(otherwise.into_iter().chain([binding]).chain(rivals).collect::<Vec<_>>())
    }

    fn is_under_cfg(&self, token: usize) -> bool {
        let tokens = self.tokens;
        let attribute_before = |at: usize| (tokens.previous(at) == "]").then(|| tokens.partner(at - 1));
        std::iter::successors(attribute_before(token), |&open| attribute_before(open.checked_sub(1)?))
            .any(|open| tokens.text(open + 1) == "cfg")
    }

    /// The variables after the first `bound` that shadow another, each with that other.
    fn rivals_since(&self, bound: usize) -> Vec<Expr> {
        let fresh = self.locals.iter().flat_map(|locals| &locals.shadowed[bound..]);
        fresh.filter_map(|&(name, earlier)| Some(Expr::Rivals(self.local(name)?, earlier?))).collect()
    }

    fn if_(&mut self, node: Node) -> Expr {
        let (mut branches, mut next) = (Vec::new(), Some(node));
        while let Some(node) = next.take() {
            if node.kind() == Kind::If {
                let branch =
                    |this: &mut Self| (this.expr_in(node, Field::Condition), this.expr_in(node, Field::Consequence));
                let (condition, value) = self.scoped(branch);
                branches.push((Some(condition), value));
                next = node.list(Field::Alternative).next();
            } else {
                branches.push((None, self.expr(node)));
            }
        }
        Expr::If(branches.into())
    }

    fn arm(&mut self, node: Node) -> Arm {
        let pattern = self.pattern(node.list(Field::Pattern).next());
        let guard = node.child(Field::Pattern).and_then(|it| it.child(Field::Condition)).map(|guard| self.expr(guard));
        let value = self.expr_in(node, Field::Value);
        Arm { pattern, guard, value: self.restrict_builds(node, value) }
    }
}

fn literal(kind: TokenKind, text: &str) -> Literal {
    match (kind, text.as_bytes()) {
        (TokenKind::Quoted, [b'\'', ..]) => Literal::Primitive(Name::of("char")),
        (TokenKind::Quoted, [b'b', b'\'', ..]) => Literal::Primitive(Name::of("u8")),
        (TokenKind::Quoted, [b'b' | b'c', ..]) => Literal::Bytes,
        (TokenKind::Quoted, _) => Literal::Text,
        (TokenKind::Number, _) => {
            let marks: &[char] = if text.starts_with("0x") { &['u', 'i'] } else { &['u', 'i', 'f'] };
            match text.find(marks).map(|suffix| &text[suffix..]).filter(|suffix| is_primitive(suffix)) {
                Some(suffix) => Literal::Primitive(Name::new(suffix)),
                None if !text.starts_with("0x") && text.contains(['.', 'e', 'E']) => Literal::Float,
                None => Literal::Integer,
            }
        }
        _ => Literal::Primitive(Name::of("bool")),
    }
}
