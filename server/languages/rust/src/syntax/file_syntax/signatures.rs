//! Function signatures.

use std::ops::Range;

use cairn_language_api::{Parameter, ParameterKind, Signature};

use super::get_span;
use super::lists::{skip_generics, split_parameters};
use crate::syntax::{Header, TokenKind, Tokens};

/// Parses the function whose `fn` is at `keyword`. A function pointer type has no name, and yields `None`.
pub(super) fn parse_signature(tokens: &Tokens, keyword: usize) -> Option<Signature> {
    let name = keyword + 1 + usize::from(tokens.text(keyword + 1) == "$");
    let opener = if tokens.text(name + 1) == "<" { skip_generics(tokens, name + 1)? } else { name + 1 };
    if tokens.kind(name) != TokenKind::Name || tokens.text(opener) != "(" {
        return None;
    }
    let mut signature = Signature {
        start: tokens.range(keyword).start as u32,
        parameter_list: get_span(tokens, opener..tokens.after(opener)),
        return_type: find_return_type(tokens, tokens.after(opener)).map(|range| get_span(tokens, range).into()),
        is_async: Header::before(tokens, keyword).is_async(),
        ..Signature::default()
    };
    for range in split_parameters(tokens, opener) {
        let mut start = range.start;
        while let Some(attribute) = tokens.attribute(start) {
            start = tokens.after(attribute);
        }
        // A `mut` binding is not visible to callers.
        start += usize::from(tokens.text(start) == "mut");
        let colon = tokens.find(start..range.end, ":");
        let pattern_end = colon.unwrap_or(range.end);
        if tokens.previous(pattern_end) == "self" {
            signature.receiver = Some(get_span(tokens, start..range.end).into());
            continue;
        }
        signature.parameters.push(Parameter {
            span: get_span(tokens, range.clone()),
            name: get_span(tokens, start..pattern_end).into(),
            declared_type: colon.map(|colon| get_span(tokens, colon + 1..range.end).into()),
            kind: if tokens.previous(range.end) == "..." { ParameterKind::Variadic } else { ParameterKind::Required },
        });
    }
    Some(signature)
}

fn find_return_type(tokens: &Tokens, arrow: usize) -> Option<Range<usize>> {
    if tokens.text(arrow) != "->" {
        return None;
    }
    let mut end = arrow + 1;
    loop {
        end = match (tokens.kind(end), tokens.text(end)) {
            (TokenKind::Close | TokenKind::Outside, _) | (_, "{" | ";" | "where") => return Some(arrow + 1..end),
            (_, "<") => skip_generics(tokens, end)?,
            _ => tokens.after(end),
        };
    }
}
