//! Calls, `unwrap` chains and `match` expressions.

use std::ops::Range;

use cairn_language_api::{Argument, ArgumentKind, Assertion, Call, Match, RiskKind};

use super::get_span;
use super::lists::{skip_generics, split_expressions};
use crate::syntax::{TokenKind, Tokens};

/// The methods that keep an `Option` or a `Result` present or absent as it was.
const ADAPTERS: [&str; 9] = ["await", "as_ref", "as_mut", "as_deref", "clone", "cloned", "copied", "take", "ok"];
/// Bounds the search for `unwrap`, which starts at every name of a chain.
const MAX_ADAPTERS: usize = 8;

/// Returns the opening parenthesis of the arguments with which the name at `name` is called.
fn find_argument_list(tokens: &Tokens, name: usize) -> Option<usize> {
    let has_turbofish = tokens.text(name + 1) == "::" && tokens.text(name + 2) == "<";
    let opener = if has_turbofish { skip_generics(tokens, name + 2)? } else { name + 1 };
    (tokens.text(opener) == "(").then_some(opener)
}

pub(super) fn parse_call(tokens: &Tokens, name: usize) -> Option<Call> {
    let opener = find_argument_list(tokens, name).filter(|_| !matches!(tokens.previous(name), "fn" | "struct"))?;
    let create_argument = |range: Range<usize>| {
        let is_spread = range.len() == 1 && tokens.text(range.start) == ".." || tokens.text(range.start) == "$";
        Argument {
            span: get_span(tokens, range),
            kind: if is_spread { ArgumentKind::Spread } else { ArgumentKind::Positional },
        }
    };
    Some(Call {
        callee: tokens.range(name).into(),
        argument_list: get_span(tokens, opener..tokens.after(opener)),
        arguments: split_expressions(tokens, opener).into_iter().map(create_argument).collect(),
    })
}

pub(super) fn parse_assertion(tokens: &Tokens, name: usize) -> Option<Assertion> {
    let mut member = name;
    for _ in 0..=MAX_ADAPTERS {
        let dot = find_argument_list(tokens, member).map_or(member + 1, |opener| tokens.after(opener));
        member = dot + 1;
        match tokens.text(member) {
            _ if tokens.text(dot) != "." => break,
            "unwrap" | "expect" if tokens.text(member + 1) == "(" => {
                return Some(Assertion { operand_name: tokens.range(name).into(), kind: RiskKind::Unwrap });
            }
            method if ADAPTERS.contains(&method) => {}
            _ => break,
        }
    }
    None
}

pub(super) fn parse_match(tokens: &Tokens, keyword: usize) -> Option<Match> {
    let mut following = tokens
        .level(keyword + 1..tokens.count())
        .take_while(|&index| tokens.kind(index) != TokenKind::Close && tokens.text(index) != ";");
    let body =
        following.find(|&index| tokens.text(index) == "{" && tokens.find(tokens.inside(index), "=>").is_some())?;
    let mut expression = Match {
        span: get_span(tokens, keyword..tokens.after(body)),
        subject: get_span(tokens, keyword + 1..body),
        patterns: Vec::new(),
        has_catch_all: false,
    };
    let Range { mut start, end } = tokens.inside(body);
    while let Some(arrow) = tokens.find(start..end, "=>") {
        while let Some(attribute) = tokens.attribute(start) {
            start = tokens.after(attribute);
        }
        let guard = tokens.find(start..arrow, "if");
        expression.patterns.push(get_span(tokens, start..guard.unwrap_or(arrow)));
        expression.has_catch_all |= guard.is_none() && is_irrefutable(tokens, start..arrow);
        start = find_next_arm(tokens, arrow + 1..end);
    }
    Some(expression)
}

/// Returns the start of the arm after the one whose value starts `rest`.
fn find_next_arm(tokens: &Tokens, rest: Range<usize>) -> usize {
    let next_arrow = tokens.find(rest.clone(), "=>").unwrap_or(rest.end);
    // A pattern has no comma outside brackets, so the last comma ends the value. Without one, a block ends it.
    let comma = tokens.level(rest.start..next_arrow).filter(|&index| tokens.text(index) == ",").last();
    let is_last_block = |&index: &usize| tokens.text(index) == "{" && tokens.text(tokens.after(index)) != "else";
    let last_token = comma.or_else(|| tokens.level(rest.start..next_arrow).find(is_last_block));
    last_token.map_or(rest.end, |index| tokens.after(index))
}

/// Returns `true` for a wildcard, a binding, or a tuple of those.
fn is_irrefutable(tokens: &Tokens, mut pattern: Range<usize>) -> bool {
    pattern.all(|index| match tokens.kind(index) {
        TokenKind::Name => !tokens.text(index).starts_with(char::is_uppercase),
        _ => matches!(tokens.text(index), "_" | "ref" | "mut" | "&" | "(" | ")" | "," | ".." | "@"),
    })
}
