//! Recording [`Details`](crate::syntax::Details). While a file is being indexed, these methods do nothing.

use cairn_language_api::Span;
use memchr::memmem;

use super::flow::Point;
use super::{Lowering, Node};
use crate::syntax::grammar::Kind;
use crate::syntax::{
    Assignment, AssignmentTarget, Comparison, EntityId, Expr, ExprId, Primitive, ShapeId, SignatureId, SpecifierIndex,
    Switch, TypeId,
};

impl<'a> Lowering<'a> {
    /// Keeps the first span of `expr`, which is that of the innermost node: parentheses are not part of it.
    #[inline]
    pub(super) fn record_span(&mut self, expr: ExprId, node: Node) {
        if let Some(details) = &mut self.details {
            details.expr_spans.resize(self.module.exprs.len(), None);
            details.expr_spans[expr.index()].get_or_insert(node.span());
        }
    }

    #[inline]
    pub(super) fn record_assignment(&mut self, value: ExprId, target: AssignmentTarget, span: Span) {
        if let Some(details) = &mut self.details {
            details.assignments.push(Assignment { value, target, span });
        }
    }

    pub(super) fn record_return(&mut self, value: ExprId, span: Span) {
        if let Some(signature) = self.frame.signature {
            self.record_assignment(value, AssignmentTarget::Return(signature), span);
        }
    }

    pub(super) fn record_comparison(&mut self, left: ExprId, operator: Span, right: ExprId) {
        if let Some(details) = &mut self.details {
            details.comparisons.push(Comparison { left, right, is_strict: operator.range().len() == "===".len() });
        }
    }

    pub(super) fn optional_specifier(&mut self, string: Node) -> SpecifierIndex {
        let index = self.specifier(string);
        if let Some(details) = &mut self.details {
            details.optional_specifiers.push(index);
        }
        index
    }

    #[inline]
    pub(super) fn record_tested_element(&mut self, expr: ExprId) {
        if let (Some(details), Expr::Index { key, .. }) = (&mut self.details, self.module[expr]) {
            details.tested_keys.push(key);
        }
    }

    /// The compiler narrows `items[0]` by a test of it. Flow does not follow elements, so their type becomes unknown.
    pub(super) fn erase_tested_elements(&mut self) {
        let Some(details) = &self.details else { return };
        for expr in &mut self.module.exprs {
            if matches!(*expr, Expr::Index { key, .. } if details.tested_keys.contains(&key)) {
                *expr = Expr::Primitive(Primitive::Any);
            }
        }
    }

    pub(super) fn record_overload(&mut self, signature: SignatureId) {
        if let Some(details) = self.details.as_mut().filter(|_| !self.is_ambient) {
            details.overloads.push(signature);
        }
    }

    pub(super) fn record_cast(&mut self, value: ExprId, ty: TypeId, node: Node) {
        if let Some(details) = &mut self.details {
            details.casts.push((value, ty, node.span()));
        }
    }

    pub(super) fn record_misread(&mut self, node: Node) {
        if let Some(details) = &mut self.details {
            details.suppressed_spans.push(node.span());
        }
    }

    pub(super) fn record_class(&mut self, shape: ShapeId, node: Node) {
        if let Some(details) = &mut self.details {
            details.classes.push((shape, node.span()));
        }
    }

    pub(super) fn record_computed_key(&mut self, property: EntityId, key: ExprId) {
        if let Some(details) = &mut self.details {
            details.computed_keys.push((property, key));
        }
    }

    pub(super) fn record_children(&mut self, element: ExprId, node: Node<'a>) {
        if self.details.is_none() || node.kind != Kind::JsxElement {
            return;
        }
        let is_content = |raw: tree_sitter::Node<'a>| {
            let child = self.node(raw);
            match child.kind {
                Kind::JsxOpening => raw.kind() == "jsx_self_closing_element",
                Kind::JsxClosing => false,
                Kind::Parenthesized => self.first_named(child).is_some(),
                _ => !raw.is_extra() && !self.text_of(child).trim().is_empty(),
            }
        };
        if node.raw.named_children(&mut node.raw.walk()).any(is_content)
            && let Some(details) = &mut self.details
        {
            details.parent_elements.push(element);
        }
    }

    pub(super) fn record_switch(&mut self, subject: ExprId, cases: &[ExprId], has_default: bool) {
        if let Some(details) = &mut self.details {
            self.frame.last_switch = (!has_default).then_some((details.switches.len(), self.module.exprs.len()));
            details.switches.push(Switch { subject, cases: cases.to_vec(), ended_function: None });
        }
    }

    /// Call it at the end of a function's body. A switch ends the function if no expression follows it.
    pub(super) fn record_function_end(&mut self, signature: SignatureId, return_type: Span) {
        if let (Some(details), Some((index, expr_count))) = (&mut self.details, self.frame.last_switch)
            && expr_count == self.module.exprs.len()
            && self.point != Point::Unreachable
        {
            details.switches[index].ended_function = Some((signature, return_type));
        }
    }

    /// Records the `@ts-` directives in the comments below `root`.
    pub(super) fn record_directives(&mut self, root: tree_sitter::Node) {
        let Some(details) = &mut self.details else { return };
        for offset in memmem::find_iter(self.text.as_bytes(), "@ts-") {
            if root.descendant_for_byte_range(offset, offset + 1).is_none_or(|node| node.kind() != "comment") {
                continue;
            }
            let directive = &self.text[offset..];
            if directive.starts_with("@ts-ignore") || directive.starts_with("@ts-expect-error") {
                details.suppressed_spans.extend(find_next_code_line(self.text, offset));
            } else if directive.starts_with("@ts-nocheck") || directive.starts_with("@ts-check") {
                let is_in_header = root
                    .children(&mut root.walk())
                    .all(|child| child.start_byte() > offset || matches!(child.kind(), "comment" | "hash_bang_line"));
                if is_in_header {
                    details.check_directive = Some(directive.starts_with("@ts-check"));
                }
            }
        }
    }
}

/// Returns the first line below `offset` that is neither blank nor a line comment.
fn find_next_code_line(text: &str, offset: usize) -> Option<Span> {
    let mut start = offset + text[offset..].find('\n')? + 1;
    for line in text[start..].split_inclusive('\n') {
        let code = line.trim();
        if !code.is_empty() && !code.starts_with("//") {
            return Some((start..start + line.len()).into());
        }
        start += line.len();
    }
    None
}
