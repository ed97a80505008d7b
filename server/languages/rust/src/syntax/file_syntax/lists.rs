//! Splits bracketed lists at their commas. Angle brackets and closure parameters hold commas too, and are not paired
//! by the lexer.

use std::ops::Range;

use crate::syntax::{TokenKind, Tokens};

/// Returns the index after the `>` that closes the `<` at `opener`, or `None` if a statement or a group ends first.
pub(super) fn skip_generics(tokens: &Tokens, opener: usize) -> Option<usize> {
    let mut depth = 0;
    for index in tokens.level(opener..tokens.count()) {
        match tokens.text(index) {
            "<" => depth += 1,
            ">" if depth == 1 => return Some(index + 1),
            ">" => depth -= 1,
            _ if tokens.text(index) == ";" || tokens.kind(index) == TokenKind::Close => return None,
            _ => {}
        }
    }
    None
}

/// Splits the group at `opener`, in which every `<` opens generic arguments.
pub(super) fn split_parameters(tokens: &Tokens, opener: usize) -> Vec<Range<usize>> {
    split_list(tokens, opener, |index| (tokens.text(index) == "<").then(|| skip_generics(tokens, index))?)
}

/// Splits the group at `opener`, in which a `<` after an operand is a comparison.
pub(super) fn split_expressions(tokens: &Tokens, opener: usize) -> Vec<Range<usize>> {
    let end = tokens.partner(opener);
    split_list(tokens, opener, |index| match tokens.text(index) {
        "as" | "->" => Some(skip_type(tokens, index + 1)),
        "<" if tokens.previous(index) == "<" => None,
        "<" if !follows_operand(tokens, index) => skip_generics(tokens, index),
        "|" if !follows_operand(tokens, index) => tokens.find(index + 1..end, "|").map(|closer| closer + 1),
        _ => None,
    })
}

/// `skip_construct` returns the end of a construct that starts at the given index and may contain commas.
fn split_list(tokens: &Tokens, opener: usize, skip_construct: impl Fn(usize) -> Option<usize>) -> Vec<Range<usize>> {
    let Range { mut start, end } = tokens.inside(opener);
    let mut elements = Vec::new();
    let mut index = start;
    while index < end {
        if tokens.text(index) == "," {
            elements.push(start..index);
            start = index + 1;
        }
        index = skip_construct(index).unwrap_or_else(|| tokens.after(index));
    }
    elements.extend((start < end).then_some(start..end));
    elements
}

/// Returns `true` if the token before `index` ends an operand.
pub(super) fn follows_operand(tokens: &Tokens, index: usize) -> bool {
    match tokens.kind(index.wrapping_sub(1)) {
        TokenKind::Name | TokenKind::Number | TokenKind::Quoted | TokenKind::Close => true,
        _ => matches!(tokens.previous(index), "self" | "Self" | "true" | "false" | "await" | "?" | "_"),
    }
}

/// Returns the index after the path type that starts at `index`.
fn skip_type(tokens: &Tokens, mut index: usize) -> usize {
    while matches!(tokens.text(index), "&" | "*" | "const" | "mut" | "dyn" | "impl")
        || tokens.kind(index) == TokenKind::Lifetime
    {
        index += 1;
    }
    while tokens.text(index + 1) == "::" {
        index += 2;
    }
    let has_arguments = tokens.text(index + 1) == "<" && tokens.text(index + 2) != "=";
    has_arguments.then(|| skip_generics(tokens, index + 1)).flatten().unwrap_or(index)
}
