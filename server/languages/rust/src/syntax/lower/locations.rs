//! Records the locations of items and expressions, when a check asks for them.

use cairn_language_api::Span;

use super::Lowerer;
use crate::syntax::header::Header;
use crate::syntax::tree::{Field, Kind, Node};
use crate::syntax::{Expr, ItemLocation, Located};

#[derive(Default)]
pub(super) struct Locations {
    pub items: Vec<ItemLocation>,
    expression_count: u32,
}

impl Lowerer<'_> {
    fn get_span(&self, node: Node) -> Span {
        let start = self.tokens.range(node.first_token()).start;
        (start..self.tokens.range(node.last_token()).end.max(start)).into()
    }

    pub(super) fn locate_item(&mut self, index: usize, node: Node, header: &Header) {
        if self.locations.is_none() {
            return;
        }
        let start = self.tokens.range(header.qualifiers.start).start as u32;
        let location = ItemLocation {
            span: Span { start, end: self.get_span(node).end.max(start) },
            parameters: node.list(Field::Parameters).map(|parameter| self.get_span(parameter)).collect(),
            result: node.child(Field::Result).map(|result| self.get_span(result)),
        };
        let items = &mut self.locations.get_or_insert_default().items;
        items.resize_with(index, Default::default);
        items.push(location);
    }

    /// Wraps `expr`, which was lowered from `node`, in its location.
    #[inline]
    pub(super) fn locate_expr(&mut self, node: Node, expr: Expr) -> Expr {
        let Some(locations) = &mut self.locations else { return expr };
        locations.expression_count += 1;
        let index = locations.expression_count;
        let builds = Header::before(self.tokens, node.first_token()).builds();
        let is_wrapper = |node: &Node| matches!(node.kind(), Kind::Statement | Kind::Parenthesized);
        let node =
            std::iter::successors(Some(node), |node| node.first().filter(|_| is_wrapper(node))).last().unwrap_or(node);
        Expr::Located(Box::new(Located {
            index,
            span: self.get_span(node),
            builds,
            is_exact: self.is_exact(node),
            expr,
        }))
    }

    /// Applies the `cfg` of `node`, a match arm or a field initializer, to its `value`.
    pub(super) fn restrict_builds(&self, node: Node, mut value: Expr) -> Expr {
        if let Expr::Located(located) = &mut value {
            located.builds = located.builds & Header::before(self.tokens, node.first_token()).builds();
        }
        value
    }

    fn is_exact(&self, node: Node) -> bool {
        match node.kind() {
            Kind::Match => self.tokens.text(node.first_token()) == "match",
            Kind::Let => self.tokens.text(node.last_token()) == ";",
            Kind::Call => node.last().is_some_and(|arguments| self.are_arguments_exact(arguments)),
            Kind::Tuple | Kind::Array => self.are_arguments_exact(node),
            _ => true,
        }
    }

    /// In a macro's input the skeleton keeps only what looks like an expression, and so may split an argument.
    fn are_arguments_exact(&self, list: Node) -> bool {
        let tokens = self.tokens;
        let is_macro = tokens.text(list.first_token()) == "!";
        let opener = list.first_token() + usize::from(is_macro);
        let is_followed_by_separator = |argument: Node| {
            let next = argument.last_token() + 1;
            next >= tokens.partner(opener) || matches!(tokens.text(next), "," | ";")
        };
        let is_variable =
            |index: usize| matches!((tokens.text(index), tokens.text(index + 1)), ("#", "[") | ("$", "("));
        !tokens.level(tokens.inside(opener)).any(is_variable)
            && (list.first().is_some() || tokens.inside(opener).is_empty())
            && list
                .children()
                .all(|argument| is_followed_by_separator(argument) || is_macro && argument.kind() == Kind::Match)
    }
}
