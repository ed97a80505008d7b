//! Code inside a template or a comment. Each fragment is parsed by itself, in a tree that is shifted to the
//! fragment's offset, so its spans are the file's.

use cairn_language_api::{ReferenceKind, Span};

use super::patterns::Binder;
use super::{Lowering, Node};
use crate::syntax::grammar::{Grammar, Kind};
use crate::syntax::{Dialect, Expr, ExprId, Primitive, Site, repair};

/// The text around a fragment that makes it a program.
pub(super) type Wrapper = (&'static str, &'static str);

pub(super) const EXPRESSION: Wrapper = ("(", "\n)");
pub(super) const STATEMENTS: Wrapper = ("", "");
const PARAMETERS: Wrapper = ("(", "\n)=>0");

impl<'a> Lowering<'a> {
    /// Returns the root of `code`, which stands for the text at `start`, or `None` if it has a syntax error.
    pub(super) fn parse_fragment(&self, start: u32, code: &str, (prefix, suffix): Wrapper) -> Option<Node<'a>> {
        let offset = (start as usize).checked_sub(prefix.len())?;
        let program = repair::repaired(Dialect::TypeScript, &[prefix, code, suffix].concat());
        let tree = cairn_language_api::parse(Dialect::TypeScript.grammar(), &program).ok()?;
        if tree.root_node().has_error() {
            return None;
        }
        let raw = self.fragment_trees.alloc(tree).root_node_with_offset(offset, Default::default());
        Some(Node { kind: Kind::Other, raw })
    }

    /// Calls `read` with the cursor on the node of a fragment that the indices of named children in `route` lead to.
    pub(super) fn read_fragment<T>(
        &mut self,
        root: Node<'a>,
        route: &[u32],
        read: impl FnOnce(&mut Self, Node<'a>) -> T,
    ) -> Option<T> {
        let raw = route.iter().try_fold(root.raw, |node, &index| node.named_child(index))?;
        let cursor = std::mem::replace(&mut self.cursor, raw.walk());
        let grammar = std::mem::replace(&mut self.grammar, Grammar::of(Dialect::TypeScript));
        // Function bodies in a fragment would be recorded out of order.
        let private_bodies = std::mem::take(&mut self.private_bodies);
        let result = read(self, self.node(raw));
        self.private_bodies = private_bodies;
        self.cursor = cursor;
        self.grammar = grammar;
        Some(result)
    }

    /// Lowers `code`, which is the text at `span` or a rewrite of the same length, as an expression.
    pub(super) fn lower_rewritten_expression(&mut self, span: Span, code: &str) -> ExprId {
        let root = self.parse_fragment(span.start, code, EXPRESSION);
        let value = root.and_then(|root| self.read_fragment(root, &[], |this, _| this.last_expression()));
        value.unwrap_or_else(|| {
            self.lower_statements(span, code);
            self.expr(Expr::Primitive(Primitive::Any))
        })
    }

    pub(super) fn lower_expression(&mut self, span: Span) -> ExprId {
        self.lower_rewritten_expression(span, span.of(self.text))
    }

    pub(super) fn lower_statements(&mut self, span: Span, code: &str) {
        match self.parse_fragment(span.start, code, STATEMENTS) {
            Some(root) => _ = self.read_fragment(root, &[], |this, _| this.statements()),
            None => self.add_unparsed_names(span),
        }
    }

    /// Declares a list of patterns in the current scope. Those beyond `values` are `any`.
    pub(super) fn bind_patterns(&mut self, span: Span, values: &[ExprId]) {
        let Some(root) = self.parse_fragment(span.start, span.of(self.text), PARAMETERS) else {
            return self.add_unparsed_names(span);
        };
        let mut values = values.iter().copied();
        self.read_fragment(root, &[0, 0, 0], |this, _| {
            this.each_named(|this, _| {
                let value = this.or_unknown(values.next());
                let source = this.expr(Expr::NonNull(value));
                let mut is_bound = false;
                this.each_named(|this, child| match child.kind {
                    Kind::Annotation => this.module[source] = Expr::Typed(this.last_type()),
                    _ if std::mem::replace(&mut is_bound, true) => _ = this.expression(child),
                    _ => this.pattern(child, source, Binder::Parameter),
                });
            });
        });
    }

    /// Adds an unresolved reference for each word of text that could not be parsed.
    pub(super) fn add_unparsed_names(&mut self, span: Span) {
        let words = span.of(self.text).split(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '$'));
        for word in words.filter(|word| crate::syntax::is_identifier(word)) {
            let span = self.get_span(word);
            self.refer(self.name_at(span), ReferenceKind::Read, span, Site::Unparsed);
        }
    }

    /// Returns the span of `part`, which is a slice of the file's text.
    pub(super) fn get_span(&self, part: &str) -> Span {
        self.text.substr_range(part).map_or_else(Span::default, |range| Span::from(range.start..range.end))
    }

    pub(super) fn trim_span(&self, span: Span) -> Span {
        self.get_span(span.of(self.text).trim())
    }
}
