//! Locates the expressions whose syntax may call a trait's method, since no name marks those calls.

use std::ops::Range;

use cairn_language_api::Name;

use super::Lowerer;
use crate::syntax::ir::*;
use crate::syntax::tree::{Kind, Node};
use crate::syntax::{FORWARDING_FUNCTIONS, OPERATORS};

impl Lowerer<'_> {
    /// Wraps `expr`, the lowered `node`, in [`Expr::Overloadable`] if its operator can be overloaded.
    pub(super) fn locate_operator(&mut self, node: Node, expr: Expr) -> Expr {
        // A check matches on the shape of expressions, and needs no calls.
        let Some(range) = self.find_operator(node).filter(|_| self.locations.is_none()) else { return expr };
        let text = self.text.get(range.clone()).unwrap_or_default();
        let is_match = |operator_text: &str| match node.kind() {
            Kind::Unary => operator_text.strip_suffix('_') == Some(text),
            _ => operator_text == text,
        };
        let Some(operator) = OPERATORS.iter().position(|operator| is_match(operator.text)) else { return expr };
        // Users are searched in the files that mention a function's name.
        self.builder.mention(OPERATORS[operator].method);
        if node.kind() == Kind::For {
            self.builder.mention(Name::of("next"));
        }
        let offset = range.start as u32;
        let site = OperatorSite { operator: operator as u8, offset, line: self.builder.get_line(offset) };
        Expr::Overloadable(site, Box::new(expr))
    }

    /// Returns the bytes of the operator, unless literal operands show that it is built in.
    fn find_operator(&self, node: Node) -> Option<Range<usize>> {
        let tokens = self.tokens;
        let get_operand = || node.first().filter(|operand| operand.kind() != Kind::Literal);
        Some(match node.kind() {
            Kind::Try | Kind::Await => tokens.range(node.last_token()),
            Kind::For => tokens.range(tokens.find(node.first_token()..node.last_token(), "for")?),
            Kind::Unary => get_operand().map(|_| tokens.range(node.first_token()))?,
            Kind::Index => tokens.range(get_operand()?.last_token() + 1),
            Kind::Binary | Kind::Update => {
                let is_constant = node.children().all(|operand| operand.kind() == Kind::Literal);
                let first = node.first().filter(|_| !is_constant)?.last_token() + 1;
                let is_angle = matches!(tokens.text(first), "<" | ">");
                let continues = |&index: &usize| is_angle && matches!(tokens.text(index), "<" | ">" | "=");
                let last = (first + 1..first + 3).take_while(continues).last().unwrap_or(first);
                tokens.range(first).start..tokens.range(last).end
            }
            _ => return None,
        })
    }

    /// Mentions the method that the standard function `name` forwards to, if it is such a function.
    pub(super) fn mention_forwarded_method(&mut self, name: &str) {
        if let Some(function) = FORWARDING_FUNCTIONS.iter().find(|function| function.text == name) {
            self.builder.mention(function.method);
        }
    }
}
