//! Calls, decorators, non-null assertions, required members and `switch` statements.

use cairn_language_api::{Argument, ArgumentKind, Assertion, Attribute, AttributeKind, Call, Match, RiskKind, Span};
use tree_sitter::Node;

use super::{get_span, list_children};

/// Returns the last name of `expression`. With `skips_calls`, that of `a.f()` is `f`.
fn find_last_name(mut expression: Node, skips_calls: bool) -> Option<Node> {
    loop {
        expression = match expression.kind() {
            "identifier" | "property_identifier" | "private_property_identifier" | "super" => return Some(expression),
            "member_expression" => expression.child_by_field_name("property")?,
            "call_expression" if skips_calls => expression.child_by_field_name("function")?,
            // The grammar reads `await f<T>()` as a call of `await f`, and `a || !f<T>()` as one of `a || !f`.
            "parenthesized_expression"
            | "non_null_expression"
            | "await_expression"
            | "unary_expression"
            | "binary_expression" => list_children(expression).pop()?,
            _ => return None,
        };
    }
}

pub(super) fn parse_call(call: Node) -> Option<Call> {
    let callee = call.child_by_field_name("function").or_else(|| call.child_by_field_name("constructor"))?;
    let list = call.child_by_field_name("arguments").filter(|list| list.kind() == "arguments")?;
    let create_argument = |argument: Node| Argument {
        span: get_span(argument),
        kind: if argument.kind() == "spread_element" { ArgumentKind::Spread } else { ArgumentKind::Positional },
    };
    Some(Call {
        callee: get_span(find_last_name(callee, false)?),
        argument_list: get_span(list),
        arguments: list_children(list).into_iter().map(create_argument).collect(),
    })
}

pub(super) fn parse_decorator(decorator: Node) -> Option<Attribute> {
    let expression = list_children(decorator).pop()?;
    let arguments = expression.child_by_field_name("arguments").map(list_children).unwrap_or_default();
    Some(Attribute {
        span: get_span(decorator),
        name: get_span(find_last_name(expression, true)?),
        arguments: arguments.into_iter().map(get_span).collect(),
        kind: AttributeKind::Other,
    })
}

pub(super) fn parse_assertion(operand: Node) -> Option<Assertion> {
    Some(Assertion { operand_name: get_span(find_last_name(operand, true)?), kind: RiskKind::NonNullAssertion })
}

/// Returns the name of `member` unless it is optional, or is in a class and not abstract.
pub(super) fn find_required_name(member: Node, is_in_class: bool) -> Option<Span> {
    let has_token = |kind: &str| member.children(&mut member.walk()).any(|child| child.kind() == kind);
    let name =
        member.child_by_field_name("name").filter(|_| !has_token("?") && (!is_in_class || has_token("abstract")))?;
    Some(get_span(name.named_child(0).filter(|_| name.kind() == "string").unwrap_or(name)))
}

pub(super) fn parse_switch(statement: Node) -> Option<Match> {
    let cases = list_children(statement.child_by_field_name("body")?);
    Some(Match {
        span: get_span(statement),
        subject: get_span(statement.child_by_field_name("value")?),
        patterns: cases.iter().filter_map(|case| case.child_by_field_name("value")).map(get_span).collect(),
        has_catch_all: cases.iter().any(|case| case.kind() == "switch_default"),
    })
}
