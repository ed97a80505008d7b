//! Finds the expressions in a macro's input, whatever syntax surrounds them.
//!
//! The methods that return `Option<usize>` write what starts at the beginning of their range and give the index after
//! it, or write nothing and give `None`.

use std::ops::Range;

use super::{Place, Reading, Skeleton};
use crate::syntax::tokens::TokenKind;

/// How far to look for the end of generic arguments, closure parameters or a condition.
const LOOKAHEAD: usize = 256;

impl Skeleton<'_> {
    /// Writes the expressions of `range` with commas between them, and drops all else.
    pub(super) fn expressions(&mut self, range: Range<usize>) {
        let tokens = self.tokens;
        let (mut at, start) = (range.start, self.text.len());
        while at < range.end {
            if let Some(opener) = tokens.attribute(at) {
                at = tokens.after(opener);
            } else if tokens.previous(at) != "."
                && let Some(next) = self.expression(at..range.end)
            {
                self.write(",", next - 1);
                at = next;
            } else {
                at = tokens.after(at);
            }
        }
        // `(a,)` is a tuple and `(a)` is not.
        if self.text.len() > start && tokens.previous(range.end) != "," {
            self.truncate(self.text.len() - 1);
        }
    }

    pub(super) fn expression(&mut self, range: Range<usize>) -> Option<usize> {
        let tokens = self.tokens;
        let mut at = self.operand(range.clone())?;
        loop {
            let length = match tokens.text(at) {
                "<" | ">" => 1 + (1..3).take_while(|ahead| matches!(tokens.text(at + ahead), "<" | ">" | "=")).count(),
                "+" | "-" | "*" | "/" | "%" | "^" | "&" | "|" | "&&" | "||" | "==" | "!=" | "=" | ".." | "..=" => 1,
                "+=" | "-=" | "*=" | "/=" | "%=" | "^=" | "&=" | "|=" => 1,
                _ => return Some(at),
            };
            if at + length > range.end {
                return Some(at);
            }
            let before = self.text.len();
            (at..at + length).for_each(|operator| self.token(operator));
            match self.operand(at + length..range.end) {
                Some(next) => at = next,
                None if tokens.text(at) == ".." => return Some(at + 1),
                None => {
                    self.truncate(before);
                    return Some(at);
                }
            }
        }
    }

    fn operand(&mut self, range: Range<usize>) -> Option<usize> {
        let before = self.text.len();
        let end = self.nested(|this| this.prefixed(range)).flatten();
        if end.is_none() {
            self.truncate(before);
        }
        end
    }

    fn prefixed(&mut self, Range { start: at, end }: Range<usize>) -> Option<usize> {
        let tokens = self.tokens;
        if at >= end {
            return None;
        }
        if let Some(next) = self.skip_decoration(at) {
            return self.operand(next..end);
        }
        match tokens.text(at) {
            "&" | "&&" | "*" | "-" | "!" | "..=" => {
                self.token(at);
                self.operand(at + 1..end)
            }
            ".." | "return" | "break" => {
                self.token(at);
                self.operand(at + 1..end).or(Some(at + 1))
            }
            "|" | "||" => self.closure(at..end),
            _ => {
                let next = self.primary(at..end)?;
                Some(self.suffixes(next..end))
            }
        }
    }

    fn closure(&mut self, Range { start: at, end }: Range<usize>) -> Option<usize> {
        let tokens = self.tokens;
        let near = end.min(at + LOOKAHEAD);
        let body = 1 + if tokens.text(at) == "||" { at } else { tokens.find(at + 1..near, "|")? };
        if tokens.text(body) == "->" {
            return Some(self.verbatim(at..tokens.after(tokens.find(body..near, "{")?)));
        }
        self.verbatim(at..body);
        if tokens.text(body) == "{" && self.reading == Reading::Natural {
            return Some(self.verbatim(body..tokens.after(body)));
        }
        self.expression(body..end)
    }

    fn verbatim(&mut self, range: Range<usize>) -> usize {
        self.code(range.clone(), Place::Other);
        range.end
    }

    fn primary(&mut self, Range { start: at, end }: Range<usize>) -> Option<usize> {
        let tokens = self.tokens;
        if let Some(bang) = self.macro_bang(at) {
            return Some(self.macro_call(at, bang, Place::Other, end));
        }
        match (tokens.kind(at), tokens.text(at)) {
            (TokenKind::Number | TokenKind::Quoted, _) | (_, "true" | "false" | "continue" | "_") => self.token(at),
            (TokenKind::Name, _) | (_, "self" | "Self" | "crate" | "super" | "::" | "<") => return self.path(at..end),
            (_, "{") if self.is_block(at) => self.group(at, Place::Statements),
            (_, "[") => self.list("[", at, "]"),
            (TokenKind::Open, _) => self.list("(", at, ")"),
            (_, "if" | "match" | "while" | "for" | "loop" | "async") if self.reading == Reading::Natural => {
                return Some(self.verbatim(at..self.control_flow_end(at..end)?));
            }
            _ => return None,
        }
        Some(tokens.after(at))
    }

    pub(super) fn list(&mut self, open: &str, opener: usize, close: &str) {
        let inside = self.tokens.inside(opener);
        self.write(open, opener);
        self.expressions(inside.clone());
        self.write(close, inside.end);
    }

    /// Tells statements from a map such as `{ "key": value }`.
    fn is_block(&self, opener: usize) -> bool {
        let tokens = self.tokens;
        let mut marks = tokens.level(tokens.inside(opener)).map(|at| tokens.text(at));
        let first = marks.find(|mark| matches!(*mark, "," | ":" | "=>" | ";" | "let" | "fn" | "const" | "|" | "<"));
        self.reading == Reading::Natural && !matches!(first, Some("," | ":" | "=>"))
    }

    fn control_flow_end(&self, range: Range<usize>) -> Option<usize> {
        let tokens = self.tokens;
        // Braces followed by one of these belong to a pattern or a condition, or have an `else`.
        let goes_on = |at| matches!(tokens.text(tokens.after(at)), "=" | "in" | "|" | "{" | "else");
        let mut level = tokens.level(range).take(LOOKAHEAD).take_while(|&at| !matches!(tokens.text(at), ";" | "=>"));
        level.find(|&at| tokens.text(at) == "{" && !goes_on(at)).map(|body| tokens.after(body))
    }

    /// The index after the `>` that matches the `<` at the start of `range`, if what lies between could be types.
    fn generics_end(&self, range: Range<usize>) -> Option<usize> {
        let tokens = self.tokens;
        let mut depth = 0;
        for at in tokens.level(range).take(LOOKAHEAD) {
            match tokens.text(at) {
                "<" => depth += 1,
                ">" if depth == 1 => return Some(at + 1),
                ">" => depth -= 1,
                "." | ";" | "||" | "&&" | "==" | "=>" | "|" => return None,
                _ => {}
            }
        }
        None
    }

    fn path(&mut self, Range { start: mut at, end }: Range<usize>) -> Option<usize> {
        let tokens = self.tokens;
        let is_segment = |at| tokens.kind(at) == TokenKind::Name || tokens.text(at) == "super";
        let is_type = |at| tokens.text(at).starts_with(|first: char| first.is_ascii_uppercase());
        let mut last = at;
        at = match tokens.text(at) {
            "<" => self.generics_end(at..end).filter(|&next| tokens.text(next) == "::" && is_segment(next + 1))?,
            "::" => is_segment(at + 1).then_some(at)?,
            "crate" | "super" if tokens.text(at + 1) != "::" => return None,
            _ => at + 1,
        };
        self.verbatim(last..at);
        while at < end {
            let angle = at + usize::from(tokens.text(at) == "::");
            if angle > at && is_segment(angle) {
                (last, at) = (angle, self.verbatim(at..at + 2));
            } else if tokens.text(angle) == "<"
                && (angle > at || is_type(last))
                && let Some(next) = self.generics_end(angle..end)
            {
                // A type among the arguments needs `::` to pass for an expression.
                self.write("::<", angle);
                at = self.verbatim(angle + 1..next);
            } else {
                break;
            }
        }
        if at < end && tokens.text(at) == "{" && is_type(last) && self.reading == Reading::Natural {
            at = self.verbatim(at..tokens.after(at));
        }
        Some(at)
    }

    fn suffixes(&mut self, Range { start: mut at, end }: Range<usize>) -> usize {
        let tokens = self.tokens;
        let is_member =
            |at| matches!(tokens.kind(at), TokenKind::Name | TokenKind::Number) || tokens.text(at) == "await";
        while at < end {
            let next = match tokens.text(at) {
                "?" => Some(at + 1),
                "." if is_member(at + 1) && tokens.text(at + 2) == "::" => self.generics_end(at + 3..end),
                "." if is_member(at + 1) => Some(at + 2),
                "as" => self.type_end(at + 1..end),
                bracket @ ("(" | "[") => {
                    let (open, close) = if bracket == "(" { ("(", ")") } else { ("[(", ")]") };
                    self.list(open, at, close);
                    at = tokens.after(at);
                    continue;
                }
                _ => None,
            };
            let Some(next) = next else { break };
            at = self.verbatim(at..next);
        }
        at
    }

    fn type_end(&self, range: Range<usize>) -> Option<usize> {
        let tokens = self.tokens;
        let is_prefix = |at: usize| {
            matches!(tokens.text(at), "&" | "*" | "const" | "mut" | "dyn" | "::")
                || tokens.kind(at) == TokenKind::Lifetime
                || tokens.text(at + 1) == "::"
        };
        let last = range.clone().find(|&at| !is_prefix(at))?;
        match (tokens.kind(last), tokens.text(last)) {
            (TokenKind::Name, _) if tokens.text(last + 1) == "<" => self.generics_end(last + 1..range.end),
            (TokenKind::Name, _) | (_, "_" | "Self" | "(" | "[") => Some(tokens.after(last)),
            _ => None,
        }
    }
}
