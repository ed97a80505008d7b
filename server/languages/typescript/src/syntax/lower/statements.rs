//! Statements, and text that the grammar rejected.

use cairn_language_api::{ReferenceKind, Span, SymbolKind};

use super::flow::Point;
use super::patterns::Binder;
use super::scopes::Role;
use super::symbols::Head;
use super::{Few, Lowering, Node};
use crate::syntax::grammar::Kind;
use crate::syntax::{Context, Expr, ExprId, Flow, Literal, Primitive, Site};

/// A function is taken for an assertion only if its name suggests one, which spares a lookup at every other call.
const ASSERTION_WORDS: [&str; 7] = ["ssert", "nvariant", "nsure", "check", "validate", "verify", "expect"];

impl<'a> Lowering<'a> {
    pub(super) fn statements(&mut self) {
        self.each_named(Self::statement);
    }

    pub(super) fn statement(&mut self, node: Node<'a>) {
        match node.kind {
            Kind::ExpressionStatement => self.each_named(Self::expression_statement),
            Kind::Block => self.scoped(Role::Block, Self::statements),
            Kind::If => self.if_statement(),
            Kind::Return => {
                self.each_named(|this, child| {
                    let value = this.expression(child);
                    if !this.frame.is_generator {
                        this.record_return(value, node.span());
                        this.result(value);
                    }
                });
                self.point = Point::Unreachable;
            }
            Kind::Jump => {
                self.last_expression();
                if let Some(breaks) = self.frame.breaks.filter(|_| node.raw.kind() == "break_statement") {
                    self.frame.breaks = Some(self.join(breaks, self.point));
                }
                self.point = Point::Unreachable;
            }
            Kind::Loop | Kind::ForIn => {
                let breaks = self.frame.breaks.take();
                self.scoped(
                    Role::Block,
                    |this| if node.kind == Kind::Loop { this.plain_loop() } else { this.for_in(node) },
                );
                self.frame.breaks = breaks;
                self.frame.last_switch = None;
            }
            Kind::Switch => self.scoped(Role::Block, Self::switch),
            Kind::Try => self.try_statement(),
            Kind::Import => self.import(node),
            Kind::Export => self.export(node),
            Kind::Other | Kind::Else | Kind::Finally => self.statements(),
            _ => {
                if !self.declaration(node, self.head(node)) {
                    self.expression(node);
                }
            }
        }
    }

    fn expression_statement(&mut self, node: Node<'a>) {
        match node.kind {
            Kind::Namespace => self.namespace(self.head(node)),
            Kind::Assignment if self.declaring_assignment(node) => {}
            Kind::Call => {
                let call = self.expression(node);
                let Expr::Call { arguments, .. } = self.module[call] else { return };
                let callee = self.text_of(node).split('(').next().unwrap_or_default();
                let is_named = ASSERTION_WORDS.iter().any(|word| callee.contains(word));
                if !arguments.is_empty() && is_named || self.details.is_some() {
                    self.note_assertion(call, is_named);
                }
            }
            _ => _ = self.expression(node),
        }
    }

    pub(super) fn result(&mut self, value: ExprId) {
        if let Some(signature) = self.frame.signature {
            self.frame.results.push(value);
            self.expect(value, Context::Result(signature));
        }
    }

    fn if_statement(&mut self) {
        let mut tested = None;
        let mut otherwise = None;
        self.each_of_link(|this, child| match (child.kind, tested) {
            (_, None) => {
                let condition = this.expression(child);
                tested = Some((condition, this.fork()));
                this.assume(this.point, condition, true);
            }
            (Kind::Else, Some((condition, fork))) => {
                otherwise = Some(this.point);
                this.assume(fork.point, condition, false);
                this.each_of_link(Self::statement);
            }
            _ => this.statement(child),
        });
        let Some((condition, fork)) = tested else { return };
        let then = otherwise.unwrap_or(self.point);
        if otherwise.is_none() {
            self.assume(fork.point, condition, false);
        }
        self.merge(fork, then);
    }

    fn plain_loop(&mut self) {
        let fork = self.fork();
        let mut loop_condition = None;
        self.each_named(|this, child| {
            if this.point == Point::Unreachable {
                this.point = fork.point;
            }
            if this.is_at(this.grammar.condition) {
                let condition = *loop_condition.insert(this.expression(child));
                this.assume(this.point, condition, true);
            } else {
                this.statement(child);
            }
        });
        self.merge(fork, fork.point);
        // This ignores `break`, so `check` may miss an error after the loop, but reports no false one.
        if let Some(condition) = loop_condition.filter(|_| self.details.is_some()) {
            self.assume(self.point, condition, false);
        }
    }

    fn for_in(&mut self, node: Node<'a>) {
        let fork = self.fork();
        let element = self.expr(Expr::Primitive(Primitive::String));
        let (mut binder, mut has_target, mut over_keys) = (Binder::Assign, false, false);
        self.each(|this, child| match child.kind {
            Kind::ConstKeyword | Kind::LetKeyword | Kind::VarKeyword => {
                binder = this.variable_binder(child.kind, this.head(node));
            }
            Kind::InKeyword => over_keys = true,
            kind if kind.is_token() => {}
            _ if !std::mem::replace(&mut has_target, true) => this.pattern(child, element, binder),
            _ if this.is_at(this.grammar.body) => this.statement(child),
            _ => {
                let iterated = this.expression(child);
                if !over_keys {
                    this.module[element] = Expr::Element(iterated);
                }
            }
        });
        self.merge(fork, fork.point);
    }

    fn switch(&mut self) {
        let mut subject = None;
        self.each_named(|this, child| match subject {
            None => subject = Some(this.expression(child)),
            Some(subject) => this.cases(subject),
        });
    }

    fn cases(&mut self, subject: ExprId) {
        let fork = self.fork();
        let mut unmatched = self.point;
        // Only `check` needs to know which variants remain after the switch, or in a default that is not last.
        let is_exact = self.details.is_some();
        let outer_breaks = std::mem::replace(&mut self.frame.breaks, is_exact.then_some(Point::Unreachable));
        let (mut values, mut has_default, mut default_flow) = (Few::new(), false, None);
        self.point = Point::Unreachable;
        self.each_named(|this, _| {
            let fallen = std::mem::replace(&mut this.point, unmatched);
            let mut is_labelled = false;
            this.each(|this, child| match child.kind {
                Kind::DefaultKeyword => {
                    is_labelled = true;
                    has_default = true;
                    if is_exact && this.point != Point::Unreachable {
                        default_flow = Some(this.module.add(Flow::Join(None, None)));
                        this.point = Point::Reached(default_flow);
                    }
                    this.point = this.join(this.point, fallen);
                }
                _ if !std::mem::replace(&mut is_labelled, true) => {
                    let value = this.expression(child);
                    values.push(value);
                    let test = match this.module[subject] {
                        Expr::Literal(Literal::Boolean(true)) => value,
                        _ => this.equals(subject, value),
                    };
                    this.assume(unmatched, test, false);
                    unmatched = this.point;
                    this.assume(fork.point, test, true);
                    this.point = this.join(this.point, fallen);
                }
                _ => this.statement(child),
            });
        });
        if let (Some(flow), Point::Reached(unmatched)) = (default_flow, unmatched) {
            self.module[flow] = Flow::Join(unmatched, unmatched);
        }
        match std::mem::replace(&mut self.frame.breaks, outer_breaks) {
            Some(breaks) => {
                let matched = self.join(self.point, breaks);
                self.point = if has_default { matched } else { self.join(matched, unmatched) };
            }
            None => self.merge(fork, fork.point),
        }
        self.record_switch(subject, &values, has_default);
    }

    fn try_statement(&mut self) {
        let before = self.point;
        self.each_named(|this, child| match child.kind {
            Kind::Catch => {
                let tried = std::mem::replace(&mut this.point, before);
                this.scoped(Role::Block, Self::catch_clause);
                this.point = this.join(tried, this.point);
            }
            Kind::Finally => {
                let after = std::mem::replace(&mut this.point, before);
                this.statements();
                this.point = after;
            }
            _ => this.statement(child),
        });
    }

    fn catch_clause(&mut self) {
        let error = self.expr(Expr::Primitive(Primitive::Any));
        self.each_named(|this, child| match child.kind {
            Kind::Block => this.statements(),
            Kind::Annotation => _ = this.last_type(),
            _ => this.pattern(child, error, Binder::Parameter),
        });
    }

    /// Reads what is whole among the pieces of rejected text. A loose name may be any symbol of that name.
    pub(super) fn rejected(&mut self) {
        let (container, point) = (self.builder.container, self.point);
        self.each_named(|this, child| match child.kind {
            Kind::Identifier | Kind::TypeName | Kind::Property | Kind::Shorthand => this.loose_name(child, container),
            Kind::Method | Kind::Field => this.loose_member(child),
            Kind::Parameters | Kind::TypeParameters | Kind::Arguments | Kind::Specifiers | Kind::Members => {
                this.rejected();
            }
            Kind::Parameter | Kind::OptionalParameter | Kind::Specifier | Kind::Pair | Kind::Declarator => {
                this.rejected();
            }
            _ => this.statement(child),
        });
        (self.builder.container, self.point) = (container, point);
    }

    fn loose_name(&mut self, node: Node<'a>, container: Option<cairn_language_api::SymbolIndex>) {
        let span = node.span();
        let before = self.text[..span.start as usize].trim_end();
        let word_start = before.trim_end_matches(|letter: char| letter.is_ascii_alphabetic()).len();
        let kind = match &before[word_start..] {
            "function" => SymbolKind::Function,
            "class" => SymbolKind::Class,
            "interface" => SymbolKind::Interface,
            _ if node.kind == Kind::Identifier && !before.ends_with('.') => {
                let name = self.expression(node);
                if self.text[span.end as usize..].starts_with('(') {
                    self.mark_called(name);
                }
                return;
            }
            _ => {
                self.refer(self.name_at(span), ReferenceKind::Read, span, Site::Unparsed);
                return;
            }
        };
        let is_exported = before[..word_start].trim_end().trim_end_matches("async").trim_end().ends_with("export");
        self.is_module |= is_exported;
        let end = self.cursor.node().parent().map_or(span.end, |rejected| rejected.end_byte() as u32);
        let mut head = Head { is_exported, ..self.head(node) };
        head.span = Span { start: word_start as u32, end };
        self.builder.container = container;
        let entity = self.declare_symbol(span, kind, super::patterns::UNTYPED, head);
        if let Some(symbol) = self.module[entity].symbol {
            self.end_signature(symbol, span.end);
        }
    }
}
