//! The text that the grammar is given in place of the source.
//!
//! The skeleton keeps the structure and nothing else: every name is `Z`, every literal `0`, and comments, attributes
//! and qualifiers are gone. Macro arguments are written as ordinary code. One parse of it is cheaper than a parse of
//! the source, sees inside macros, and avoids the syntax that the grammar rejects. What was dropped is read from the
//! tokens, to which each byte of the skeleton points back.

mod arguments;
mod macros;

use std::ops::Range;

use cairn_language_api::MAX_DEPTH;
use rustc_hash::FxHashMap;

use super::tokens::{TokenKind, Tokens};
use super::tree::Fragment;

/// How much of a macro's input is taken for Rust. A macro steps down when the grammar rejects what it was given.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Reading {
    /// Items, statements, or expressions between separators.
    #[default]
    Natural,
    /// Only the runs of tokens that form expressions.
    Loose,
    Opaque,
}

/// The readings of macro calls other than the natural one, by the index of their `!`.
pub(super) type Readings = FxHashMap<usize, Reading>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Items,
    Statements,
    Other,
}

pub(super) struct Skeleton<'a> {
    tokens: &'a Tokens<'a>,
    readings: &'a Readings,
    pub text: Vec<u8>,
    /// For each byte of `text`, the token it stands for. The brackets of a macro call stand for its `!`.
    pub origins: Vec<u32>,
    /// Each macro call's `!` and its bytes in `text`, inner calls first.
    macros: Vec<(usize, Range<usize>)>,
    /// Something that is neither an item nor a macro's input was left out from among items.
    pub has_stray_tokens: bool,
    depth: usize,
    reading: Reading,
}

impl<'a> Skeleton<'a> {
    pub fn new(tokens: &'a Tokens<'a>, fragment: Fragment, readings: &'a Readings) -> Self {
        let range = match fragment {
            Fragment::File => 0..tokens.count(),
            Fragment::Block(opener) | Fragment::Expressions(opener) => tokens.inside(opener),
        };
        let capacity = range.len() * 2;
        let mut skeleton = Skeleton {
            tokens,
            readings,
            text: Vec::with_capacity(capacity),
            origins: Vec::with_capacity(capacity),
            macros: Vec::new(),
            has_stray_tokens: false,
            depth: 0,
            reading: Reading::Natural,
        };
        match fragment {
            Fragment::File => skeleton.code(range, Place::Items),
            Fragment::Block(opener) => skeleton.block(opener),
            Fragment::Expressions(opener) => {
                skeleton.list("[", opener, "];");
            }
        }
        skeleton
    }

    /// The readings to try next, given the bytes that the grammar rejected; `None` if no macro is to blame.
    pub fn cautious_readings(&self, errors: &[Range<usize>]) -> Option<Readings> {
        let mut blamed = vec![false; self.macros.len()];
        for error in errors {
            let first = self.macros.partition_point(|(_, bytes)| bytes.end < error.start);
            let later = || self.macros.iter().enumerate().skip(first);
            match later().find(|(_, (_, bytes))| bytes.start <= error.start && error.end <= bytes.end) {
                Some((around, _)) => blamed[around] = true,
                None => later()
                    .take_while(|(_, (_, bytes))| bytes.start < error.end)
                    .for_each(|(overlapping, _)| blamed[overlapping] = true),
            }
        }
        let mut readings = self.readings.clone();
        for ((bang, _), _) in self.macros.iter().zip(blamed).filter(|(_, blamed)| *blamed) {
            let reading = readings.entry(*bang).or_default();
            *reading = if *reading == Reading::Natural { Reading::Loose } else { Reading::Opaque };
        }
        (readings != *self.readings).then_some(readings)
    }

    fn write(&mut self, text: &str, origin: usize) {
        if let (Some(&last), Some(first)) = (self.text.last(), text.bytes().next()) {
            let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
            let is_operator = |byte: u8| byte.is_ascii_punctuation() && !b"()[]{},;_".contains(&byte);
            let apart = || {
                let previous = self.origins[self.origins.len() - 1] as usize;
                self.tokens.range(previous).end != self.tokens.range(origin).start
            };
            if is_word(last) && is_word(first) || is_operator(last) && is_operator(first) && apart() {
                self.text.push(b' ');
            }
        }
        self.text.extend_from_slice(text.as_bytes());
        self.origins.resize(self.text.len(), origin as u32);
    }

    fn truncate(&mut self, length: usize) {
        self.text.truncate(length);
        self.origins.truncate(length);
        while self.macros.pop_if(|(_, bytes)| bytes.end > length).is_some() {}
    }

    /// Runs `inside` one level deeper, unless that is too deep.
    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let result = inside(self);
        self.depth -= 1;
        Some(result)
    }

    fn group(&mut self, opener: usize, place: Place) {
        let tokens = self.tokens;
        self.write(tokens.text(opener), opener);
        self.nested(|this| this.code(tokens.inside(opener), place));
        self.text.push(tokens.closer(opener));
        self.origins.push(tokens.partner(opener) as u32);
    }

    /// Writes what is inside any brackets as a block.
    fn block(&mut self, opener: usize) {
        let inside = self.tokens.inside(opener);
        self.write("{", opener);
        self.code(inside.clone(), Place::Statements);
        self.write("}", inside.end);
    }

    /// Writes a template's `$(…),*` once, and returns the index after it.
    fn repetition(&mut self, opener: usize, place: Place) -> usize {
        let tokens = self.tokens;
        self.nested(|this| this.code(tokens.inside(opener), place));
        let next = tokens.after(opener);
        if matches!(tokens.text(next), "*" | "+" | "?") { next + 1 } else { next + 2 }
    }

    /// Writes tokens that are ordinary Rust.
    fn code(&mut self, range: Range<usize>, place: Place) {
        let tokens = self.tokens;
        // Where the current statement starts in the skeleton, and its first word.
        let (mut statement, mut keyword) = (self.text.len(), "");
        let mut at = range.start;
        while at < range.end {
            let starts_statement = place != Place::Other && statement == self.text.len();
            if let Some(next) = self.skip_decoration(at) {
                at = next;
            } else if let Some(next) =
                self.macro_syntax(at..range.end, if starts_statement { place } else { Place::Other })
            {
                at = next;
                if starts_statement && matches!(self.text.last(), Some(b';' | b'}')) {
                    statement = self.text.len();
                }
            } else if starts_statement && place == Place::Items && !self.starts_item(at) {
                // A macro's own syntax, or broken code. Braces are a module that stands for the opening one.
                self.has_stray_tokens |= tokens.text(at) != ";" || !matches!(tokens.previous(at), ")" | "]");
                if tokens.text(at) == "{" && self.holds_items("", tokens.inside(at), place) {
                    self.write("mod Z", at);
                    self.group(at, place);
                }
                (statement, at) = (self.text.len(), tokens.after(at));
            } else if tokens.kind(at) == TokenKind::Open {
                // Braces can also hold a generic argument.
                let is_body = tokens.text(at) == "{" && !matches!(tokens.text(tokens.after(at)), ">" | ",");
                let inner = match (tokens.text(at), keyword) {
                    ("{", "mod" | "impl" | "trait" | "extern") if is_body => Place::Items,
                    ("{", _) => Place::Statements,
                    _ => Place::Other,
                };
                self.group(at, inner);
                // The grammar lacks `..` in a destructuring assignment, as in `Point { x, .. } = point`.
                let closer = tokens.partner(at);
                if tokens.previous(closer) == ".."
                    && tokens.text(closer + 1) == "="
                    && is_body
                    && keyword.starts_with(char::is_uppercase)
                {
                    self.truncate(self.text.len() - 1);
                    self.write("0}", closer);
                }
                if is_body && !matches!(keyword, "use" | "const" | "static" | "type" | "let") {
                    (statement, keyword) = (self.text.len(), "");
                }
                at = tokens.after(at);
            } else if tokens.text(at) == "macro_rules" && tokens.kind(at + 3) == TokenKind::Open {
                self.write("macro_rules!", at);
                self.write("Z", at + 2);
                self.write("{}", tokens.partner(at + 3));
                (statement, at) = (self.text.len(), tokens.after(at + 3));
            } else if matches!(tokens.text(at), ":" | "+")
                && matches!(keyword, "fn" | "impl" | "struct" | "enum" | "trait")
                && matches!(tokens.text(at + 1), "," | ">" | "{" | ";" | "where")
            {
                // The grammar lacks an empty list of bounds and a trailing `+`. A lifetime is a bound that says nothing.
                self.token(at);
                self.write("'Z", at);
                at += 1;
            } else {
                self.token(at);
                match tokens.text(at) {
                    ";" => (statement, keyword) = (self.text.len(), ""),
                    first if starts_statement => keyword = first,
                    _ => {}
                }
                at += 1;
            }
        }
    }

    /// Writes the macro call or the repetition that starts `range`, if there is one, and returns the index after it.
    fn macro_syntax(&mut self, Range { start, end }: Range<usize>, place: Place) -> Option<usize> {
        if self.tokens.text(start) == "$" {
            return (self.tokens.text(start + 1) == "(").then(|| self.repetition(start + 1, place));
        }
        self.macro_bang(start).map(|bang| self.macro_call(start, bang, place, end))
    }

    fn starts_item(&self, at: usize) -> bool {
        match self.tokens.text(at) {
            "fn" | "struct" | "enum" | "trait" | "type" | "const" | "static" | "mod" | "union" => {
                let name = self.undecorated(at + 1..self.tokens.count());
                self.tokens.kind(name) == TokenKind::Name || self.tokens.text(name) == "_"
            }
            word => matches!(word, "impl" | "use" | "extern" | "macro_rules"),
        }
    }

    fn token(&mut self, at: usize) {
        let tokens = self.tokens;
        let text = match (tokens.kind(at), tokens.text(at)) {
            (TokenKind::Name, "union") if tokens.kind(at + 1) == TokenKind::Name => "struct",
            (TokenKind::Name, _) | (_, "Self" | "_") => "Z",
            (TokenKind::Number | TokenKind::Quoted, _) | (_, "true" | "false") => "0",
            (TokenKind::Lifetime, _) => "'Z",
            // In `a as usize <= b`, the grammar would start generic arguments.
            (_, "<") if tokens.text(at + 1) == "=" && tokens.previous(at) != "<" => ">",
            (_, text) => text,
        };
        self.write(text, at);
    }

    /// The index after an attribute or qualifier at `at` that the skeleton does without.
    fn skip_decoration(&self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let next = || tokens.text(at + 1);
        let after_borrow = |at| matches!(tokens.previous(at), "&" | "&&");
        let skipped = match tokens.kind(at) {
            TokenKind::Mark if tokens.is_metavariable(at + 1) => true,
            // The grammar lacks a negative constant among generic arguments.
            TokenKind::Mark if tokens.text(at) == "-" => {
                tokens.kind(at + 1) == TokenKind::Number
                    && matches!(tokens.previous(at), "<" | "," | "=")
                    && matches!(tokens.text(at + 2), ">" | ",")
            }
            TokenKind::Mark => return tokens.attribute(at).map(|opener| tokens.after(opener)),
            TokenKind::Lifetime => after_borrow(at),
            TokenKind::Quoted => tokens.previous(at) == "extern",
            TokenKind::Keyword => match tokens.text(at) {
                "pub" => return Some(super::header::visibility_end(tokens, at)),
                "unsafe" | "move" | "ref" => true,
                "mut" => tokens.previous(at) != "*",
                "async" => !matches!(next(), "{" | "move"),
                "const" => tokens.previous(at) == "raw" || starts_qualified_item(next()) || next() == "{",
                "extern" => next() == "fn" || tokens.text(at + 2) == "fn",
                _ => false,
            },
            TokenKind::Name => match tokens.text(at) {
                "raw" => after_borrow(at) && matches!(next(), "const" | "mut"),
                "default" | "safe" | "auto" => {
                    starts_qualified_item(next()) || matches!(next(), "const" | "type" | "static")
                }
                "try" => next() == "{",
                _ => false,
            },
            _ => false,
        };
        skipped.then_some(at + 1)
    }
}

fn starts_qualified_item(word: &str) -> bool {
    matches!(word, "fn" | "unsafe" | "async" | "extern" | "impl" | "trait")
}
