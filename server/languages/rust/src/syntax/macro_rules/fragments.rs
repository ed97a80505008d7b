//! Finds where a fragment of a given kind ends in a macro's input.
//!
//! Brackets are already paired, so only the tokens on one level are read. Each method takes the index of the first
//! token and returns the index after the last, or `None` if no such fragment starts there.

use super::{EXPRESSION_PLACEHOLDER, is_word};
use crate::syntax::header::visibility_end;
use crate::syntax::tokens::{TokenKind, Tokens};

pub(super) struct Fragments<'a> {
    pub tokens: &'a Tokens<'a>,
    /// The index after the last token of the enclosing group.
    pub end: usize,
}

impl Fragments<'_> {
    pub fn skip_fragment(&self, kind: &str, start: usize) -> Option<usize> {
        let tokens = self.tokens;
        if kind == "vis" {
            return Some(if self.get_text(start) == "pub" { visibility_end(tokens, start) } else { start });
        }
        let is_placeholder = self.get_text(start).starts_with(EXPRESSION_PLACEHOLDER);
        if start >= self.end || is_placeholder && !matches!(kind, "expr" | "expr_2021" | "stmt" | "tt") {
            return None;
        }
        let end = match kind {
            "tt" => self.skip_token_tree(start),
            "ident" if is_word(tokens, start) && tokens.text(start) != "_" => start + 1,
            "lifetime" if tokens.kind(start) == TokenKind::Lifetime => start + 1,
            "block" if tokens.text(start) == "{" => tokens.after(start),
            "literal" => self.skip_literal(start + usize::from(tokens.text(start) == "-"))?,
            "ty" => self.skip_type(start, true)?,
            "path" => self.skip_path(start, true)?,
            "meta" => self.skip_meta(start)?,
            "item" => self.skip_item(start)?,
            "stmt" if tokens.text(start) == "let" => self.skip_let(start)?,
            "stmt" => self.skip_item(start).or_else(|| self.skip_expression(start))?,
            "expr" | "expr_2021" if tokens.text(start) != "let" => self.skip_expression(start)?,
            "pat" => self.skip_until(start, &[",", "=>", "=", "if", "in", ";", ":"]),
            "pat_param" => self.skip_until(start, &[",", "=>", "=", "if", "in", ";", ":", "|"]),
            _ => return None,
        };
        (start < end && end <= self.end).then_some(end)
    }

    fn get_text(&self, index: usize) -> &str {
        if index < self.end { self.tokens.text(index) } else { "" }
    }

    fn skip_until(&self, start: usize, terminators: &[&str]) -> usize {
        let mut level = self.tokens.level(start..self.end);
        level.find(|&index| terminators.contains(&self.tokens.text(index))).unwrap_or(self.end)
    }

    /// `Tokens` splits `<=`, `>>` and `>>=`, each of which is one token tree.
    fn skip_token_tree(&self, start: usize) -> usize {
        let tokens = self.tokens;
        let first = tokens.text(start);
        let mut end = tokens.after(start);
        for continuation in [first, "="] {
            let is_adjacent = tokens.range(end - 1).end == tokens.range(end).start;
            end += usize::from(matches!(first, "<" | ">") && is_adjacent && self.get_text(end) == continuation);
        }
        end
    }

    fn skip_literal(&self, start: usize) -> Option<usize> {
        let is_literal = matches!(self.tokens.kind(start), TokenKind::Number | TokenKind::Quoted)
            || matches!(self.get_text(start), "true" | "false");
        is_literal.then_some(start + 1)
    }

    fn skip_generic_arguments(&self, start: usize) -> Option<usize> {
        let mut depth = 0;
        for index in self.tokens.level(start..self.end) {
            match self.tokens.text(index) {
                "<" => depth += 1,
                ">" if depth == 1 => return Some(index + 1),
                ">" => depth -= 1,
                ";" | "=>" => break,
                _ => {}
            }
        }
        None
    }

    fn is_segment(&self, index: usize) -> bool {
        index < self.end && self.tokens.kind(index) == TokenKind::Name
            || matches!(self.get_text(index), "self" | "Self" | "crate" | "super")
    }

    /// Outside a type, generic arguments need `::` before them.
    fn skip_path(&self, start: usize, is_type: bool) -> Option<usize> {
        let mut index = match self.get_text(start) {
            "<" => self.skip_generic_arguments(start).filter(|&next| self.get_text(next) == "::")? + 1,
            "::" => start + 1,
            _ => start,
        };
        loop {
            index = self.is_segment(index).then_some(index + 1)?;
            let angle = index + usize::from(self.get_text(index) == "::");
            if self.get_text(angle) == "<" && (is_type || angle > index) {
                index = self.skip_generic_arguments(angle)?;
            }
            if self.get_text(index) != "::" || !self.is_segment(index + 1) {
                return Some(index);
            }
            index += 1;
        }
    }

    fn skip_type(&self, start: usize, allows_bounds: bool) -> Option<usize> {
        let tokens = self.tokens;
        let mut index = start;
        loop {
            let is_lifetime = tokens.kind(index) == TokenKind::Lifetime && index > start;
            index = match self.get_text(index) {
                "&" | "&&" | "mut" | "dyn" | "impl" | "unsafe" | "?" => index + 1,
                "*" if matches!(self.get_text(index + 1), "const" | "mut") => index + 2,
                "extern" => index + 1 + usize::from(tokens.kind(index + 1) == TokenKind::Quoted),
                "for" => self.skip_generic_arguments(index + 1)?,
                _ if is_lifetime && matches!(tokens.previous(index), "&" | "&&") => index + 1,
                text => {
                    let mut end = match text {
                        "(" | "[" | "!" | "_" => tokens.after(index),
                        "fn" => index + 1,
                        _ if is_lifetime => index + 1,
                        _ => self.skip_path(index, true)?,
                    };
                    if self.get_text(end) == "!" && tokens.kind(end + 1) == TokenKind::Open {
                        end = tokens.after(end + 1);
                    } else if self.get_text(end) == "(" && is_word(tokens, end - 1) {
                        end = tokens.after(end);
                    }
                    match self.get_text(end) {
                        "->" if tokens.previous(end) == ")" => end + 1,
                        "+" if allows_bounds => end + 1,
                        _ => return Some(end),
                    }
                }
            };
        }
    }

    fn skip_meta(&self, start: usize) -> Option<usize> {
        let end = if self.get_text(start) == "unsafe" { start + 1 } else { self.skip_path(start, false)? };
        match self.get_text(end) {
            "(" | "[" | "{" => Some(self.tokens.after(end)),
            "=" => self.skip_expression(end + 1),
            _ => Some(end),
        }
    }

    fn skip_item(&self, start: usize) -> Option<usize> {
        let tokens = self.tokens;
        let mut keyword = start;
        loop {
            keyword = match (tokens.attribute(keyword), self.get_text(keyword), self.get_text(keyword + 1)) {
                (Some(opener), ..) => tokens.after(opener),
                (_, "pub", _) => visibility_end(tokens, keyword),
                (_, "async" | "unsafe" | "safe" | "const", "fn" | "unsafe" | "async" | "extern")
                | (_, "unsafe" | "safe", "impl" | "trait" | "static") => keyword + 1,
                _ => break,
            };
        }
        let end = match self.get_text(keyword) {
            "const" | "static" | "use" | "type" => self.skip_until(keyword, &[";"]),
            "fn" | "struct" | "enum" | "union" | "trait" | "impl" | "mod" | "extern" | "macro_rules" => {
                self.skip_until(keyword, &[";", "{"])
            }
            _ => {
                let bang = self.skip_path(keyword, false).filter(|&bang| self.get_text(bang) == "!")?;
                let is_braced = self.get_text(bang + 1) == "{";
                Some(if is_braced { bang + 1 } else { tokens.after(bang + 1) })
                    .filter(|&end| is_braced || self.get_text(end) == ";")?
            }
        };
        (end < self.end).then(|| tokens.after(end))
    }

    fn skip_let(&self, start: usize) -> Option<usize> {
        let mut end = self.skip_until(start, &[":", "=", ";", ",", "=>"]);
        if self.get_text(end) == ":" {
            end = self.skip_type(end + 1, true)?;
        }
        if self.get_text(end) == "=" { self.skip_expression(end + 1) } else { Some(end) }
    }

    /// Alternates between operands and operators, and stops at the first token that is not the one expected.
    fn skip_expression(&self, start: usize) -> Option<usize> {
        let mut index = start;
        loop {
            index = self.skip_suffixes(self.skip_operand(index)?)?;
            index = match self.get_text(index) {
                "<" | ">" => self.skip_token_tree(index),
                ".." if self.skip_operand(index + 1).is_none() => return Some(index + 1),
                "+" | "-" | "*" | "/" | "%" | "^" | "&" | "|" | "&&" | "||" | "==" | "!=" | "=" | ".." | "..="
                | "+=" | "-=" | "*=" | "/=" | "%=" | "^=" | "&=" | "|=" | "else" => index + 1,
                _ => return Some(index),
            };
        }
    }

    fn skip_operand(&self, mut index: usize) -> Option<usize> {
        let tokens = self.tokens;
        let ends_expression = |index: usize| matches!(self.get_text(index), "" | "," | ";" | "=>");
        loop {
            index = match self.get_text(index) {
                "" => return None,
                "#" => tokens.after(tokens.attribute(index)?),
                ".." | "return" | "break" | "continue" if ends_expression(index + 1) => return Some(index + 1),
                "&" | "&&" if self.get_text(index + 1) == "raw" && is_word(tokens, index + 2) => index + 3,
                "&" | "&&" | "*" | "-" | "!" | ".." | "..=" | "mut" | "move" | "async" | "unsafe" | "const"
                | "loop" | "return" | "break" | "continue" | "||" => index + 1,
                "|" => self.skip_until(index + 1, &["|"]) + 1,
                "->" => self.skip_type(index + 1, true)?,
                "if" | "match" | "while" | "for" => {
                    let continues = |brace| matches!(self.get_text(tokens.after(brace)), "=" | "in" | "|" | "{");
                    let mut level = tokens.level(index..self.end).take_while(|&index| !ends_expression(index));
                    return level
                        .find(|&brace| tokens.text(brace) == "{" && !continues(brace))
                        .map(|body| tokens.after(body));
                }
                "(" | "[" | "{" | "_" => return Some(tokens.after(index)),
                _ if tokens.kind(index) == TokenKind::Lifetime => match self.get_text(index + 1) {
                    ":" => index + 2,
                    _ if matches!(tokens.previous(index), "break" | "continue") => return Some(index + 1),
                    _ => return None,
                },
                _ if let Some(end) = self.skip_literal(index) => return Some(end),
                _ => {
                    let end = self.skip_path(index, false)?;
                    return Some(match self.get_text(end) {
                        "!" if tokens.kind(end + 1) == TokenKind::Open => tokens.after(end + 1),
                        "{" => tokens.after(end),
                        _ => end,
                    });
                }
            };
        }
    }

    fn skip_suffixes(&self, mut index: usize) -> Option<usize> {
        loop {
            index = match self.get_text(index) {
                "?" | "(" | "[" => self.tokens.after(index),
                "." if self.get_text(index + 2) == "::" => self.skip_generic_arguments(index + 3)?,
                "." => index + 2,
                "as" => self.skip_type(index + 1, false)?,
                _ => return Some(index),
            };
        }
    }
}
