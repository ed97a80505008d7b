//! Removes the differences that rustfmt makes to tokens.
//!
//! | these are equal | |
//! | --- | --- |
//! | `f(a,)` | `f(a)`, though `(a,)` is not `(a)` |
//! | `A => { b }` | `A => b,` |
//! | `\|x\| { x + 1 }` | `\|x\| x + 1` |
//! | `{ return a; }` | `{ return a }` |
//! | `#[derive(A)] #[derive(B)]` | `#[derive(A, B)]` |
//! | `extern fn` | `extern "C" fn` |

use cairn_language_api::{Token, TokenKind as NormalizedKind};

use super::lists::follows_operand;
use crate::syntax::{TokenKind, Tokens};

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Keep,
    Remove,
    ReplaceWithComma,
}

pub(super) fn normalize_tokens(tokens: &Tokens) -> Vec<Token> {
    let mut actions = vec![Action::Keep; tokens.count() + 1];
    for index in 0..tokens.count() {
        match tokens.text(index) {
            "{" => mark_block(tokens, index, &mut actions),
            "(" => mark_parentheses(tokens, index, &mut actions),
            "|" if is_leading_pipe(tokens, index) => actions[index] = Action::Remove,
            "\"C\"" if tokens.previous(index) == "extern" => actions[index] = Action::Remove,
            _ => {}
        }
    }
    let mut normalized = Vec::with_capacity(tokens.count());
    let mut previous_text = "";
    for index in (0..tokens.count()).filter(|&index| actions[index] != Action::Remove) {
        let text = if actions[index] == Action::ReplaceWithComma { "," } else { tokens.text(index) };
        if text == "," && (matches!(previous_text, "}" | ",") || is_trailing_comma(tokens, index, &actions)) {
            continue;
        }
        let kind = if matches!(text, "," | ";") { NormalizedKind::Separator } else { NormalizedKind::Text };
        normalized.push(Token::new(tokens.range(index).into(), text, kind));
        previous_text = text;
    }
    normalized
}

/// Marks the optional tokens of the block at `opener`.
fn mark_block(tokens: &Tokens, opener: usize, actions: &mut [Action]) {
    let closer = tokens.partner(opener);
    let is_arm = tokens.previous(opener) == "=>";
    let is_closure_body = matches!(tokens.previous(opener), "|" | "||")
        && (matches!(tokens.text(closer + 1), "," | ";") || tokens.kind(closer + 1) == TokenKind::Close);
    if tokens.previous(closer) == ";" && ends_with_jump(tokens, opener) {
        actions[closer - 1] = Action::Remove;
    }
    let has_statement =
        || tokens.level(tokens.inside(opener)).any(|index| tokens.text(index) == ";" && actions[index] == Action::Keep);
    if (is_arm || is_closure_body) && closer > opener + 1 && !has_statement() {
        actions[opener] = Action::Remove;
        actions[closer] = if is_arm { Action::ReplaceWithComma } else { Action::Remove };
    }
}

/// Returns `true` if the last statement of the block at `opener`, which ends with `;`, is a jump.
fn ends_with_jump(tokens: &Tokens, opener: usize) -> bool {
    let statements = opener + 1..tokens.partner(opener) - 1;
    let is_boundary = |index: usize| {
        let starts_jump = matches!(tokens.text(index), "return" | "break" | "continue");
        matches!(tokens.previous(index), "{" | ";") || tokens.previous(index) == "}" && starts_jump
    };
    let last_start = tokens.level(statements).filter(|&index| is_boundary(index)).last();
    last_start.is_some_and(|start| matches!(tokens.text(start), "return" | "break" | "continue"))
}

/// Marks doubled parentheses, and joins a `derive` to the one that follows it.
fn mark_parentheses(tokens: &Tokens, opener: usize, actions: &mut [Action]) {
    let closer = tokens.partner(opener);
    if tokens.text(opener + 1) == "(" && tokens.partner(opener + 1) + 1 == closer && !is_argument_list(tokens, opener) {
        actions[opener] = Action::Remove;
        actions[closer] = Action::Remove;
    }
    let next_derive = ["]", "#", "[", "derive", "("];
    if tokens.previous(opener) == "derive"
        && (closer + 1..).zip(next_derive).all(|(index, text)| tokens.text(index) == text)
    {
        actions[closer] = Action::ReplaceWithComma;
        actions[closer + 1..=closer + next_derive.len()].fill(Action::Remove);
    }
}

/// Returns `true` for a `|` in a match arm's pattern that is, or may be, before its first alternative.
fn is_leading_pipe(tokens: &Tokens, index: usize) -> bool {
    let is_end = |&next: &usize| matches!(tokens.text(next), "=>" | "," | ";") || tokens.kind(next) == TokenKind::Close;
    matches!(tokens.previous(index), "{" | "," | "}" | "]")
        && tokens.level(index..tokens.count()).find(is_end).is_some_and(|end| tokens.text(end) == "=>")
}

fn is_argument_list(tokens: &Tokens, opener: usize) -> bool {
    follows_operand(tokens, opener) && tokens.previous(opener) != "}"
        || matches!(tokens.previous(opener), ">" | "!" | "fn")
}

fn is_trailing_comma(tokens: &Tokens, comma: usize, actions: &[Action]) -> bool {
    let next = comma + 1 + usize::from(actions[comma] == Action::ReplaceWithComma && tokens.text(comma + 1) == ",");
    match tokens.text(next) {
        _ if actions[next] == Action::Remove && tokens.text(next) == "]" => false,
        "]" | "}" | ">" | ";" | "=" => true,
        // The end of a `where` clause. A block can also be an argument, and then a comma or a closer follows it.
        "{" => !matches!(tokens.text(tokens.after(next)), "," | ")" | "]"),
        ")" => is_argument_list(tokens, tokens.partner(next)) || !is_single_element(tokens, tokens.partner(next)),
        _ => false,
    }
}

/// Returns `true` if the group at `opener` has one element, as an expression or as a type.
fn is_single_element(tokens: &Tokens, opener: usize) -> bool {
    let has_comparison = || {
        let count = |text| tokens.level(tokens.inside(opener)).filter(|&index| tokens.text(index) == text).count();
        count("<") != count(">")
    };
    super::lists::split_expressions(tokens, opener).len() == 1
        || super::lists::split_parameters(tokens, opener).len() == 1 && !has_comparison()
}
