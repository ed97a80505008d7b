//! Macro calls, written as the code that their input most resembles.

use std::ops::Range;

use super::{Place, Reading, Skeleton};
use crate::syntax::tokens::TokenKind;

/// Longer paths are not looked at for a `!`, which keeps that search linear.
const MAX_SEGMENTS: usize = 8;

impl Skeleton<'_> {
    /// The `!` of the macro call whose path starts at `at`.
    pub(super) fn macro_bang(&self, start: usize) -> Option<usize> {
        let tokens = self.tokens;
        let mut at = start + usize::from(tokens.text(start) == "::");
        for _ in 0..MAX_SEGMENTS {
            if tokens.kind(at) != TokenKind::Name && !matches!(tokens.text(at), "crate" | "self" | "super") {
                return None;
            }
            match tokens.text(at + 1) {
                "!" => return (tokens.kind(at + 2) == TokenKind::Open).then_some(at + 1),
                "::" => at += 2,
                _ => return None,
            }
        }
        None
    }

    /// Writes `path!(input)` as `path(input)`, and returns the index after it. Where the input is items, they follow
    /// in a module that stands for the `!`.
    pub(super) fn macro_call(&mut self, start: usize, bang: usize, place: Place, limit: usize) -> usize {
        let tokens = self.tokens;
        let (input, end) = (tokens.inside(bang + 1), tokens.after(bang + 1));
        let reading = self.readings.get(&bang).copied().unwrap_or_default();
        let outer = std::mem::replace(&mut self.reading, reading);
        let name = if reading == Reading::Natural { tokens.previous(bang) } else { "" };
        let is_statement = place != Place::Other && !matches!(tokens.text(end), "." | "?");
        let has_items = is_statement && reading == Reading::Natural && self.holds_items(name, input.clone(), place);

        let had_stray_tokens = self.has_stray_tokens;
        let first_byte = self.text.len();
        if place == Place::Items {
            self.write("let _=", start);
        }
        (start..bang).for_each(|at| self.token(at));
        self.write("(", bang);
        if !has_items && reading != Reading::Opaque {
            self.nested(|this| this.expression_input(name, input.clone()));
        }
        self.write(")", end - 1);
        if has_items {
            self.write(";", end - 1);
            self.write("mod Z{", bang);
            self.nested(|this| this.item_input(name, input));
            self.write(";}", end - 1);
        } else if place == Place::Items || is_statement && tokens.text(bang + 1) == "{" && end < limit {
            self.write(";", end - 1);
        }
        self.macros.push((bang, first_byte..self.text.len()));
        self.reading = outer;
        self.has_stray_tokens = had_stray_tokens;
        end
    }

    /// The first token of `range` that the skeleton keeps.
    pub(super) fn undecorated(&self, range: Range<usize>) -> usize {
        let mut at = range.start;
        while let Some(next) = self.skip_decoration(at).filter(|_| at < range.end) {
            at = next;
        }
        at
    }

    pub(super) fn holds_items(&self, name: &str, input: Range<usize>, place: Place) -> bool {
        let tokens = self.tokens;
        let starts_items = |list: Range<usize>| {
            let first = self.undecorated(list.clone());
            let is_macro = || self.macro_bang(first).is_some() && tokens.find(list.clone(), ",").is_none();
            self.starts_item(first) || place == Place::Items && is_macro()
        };
        // As in `cfg_if!`, items may come in braces with other syntax between them.
        let is_branch = |at: usize| {
            matches!(tokens.previous(at), "]" | ":" | "else" | "=>")
                && tokens.text(at) == "{"
                && starts_items(tokens.inside(at))
        };
        if name == "cfg_select" && place == Place::Statements {
            // Statements in an arm would be lost among items.
            let mut arms = tokens.level(input).filter(|&index| tokens.previous(index) == "=>");
            return arms.all(|arm| is_branch(arm) && tokens.find(tokens.inside(arm), "let").is_none());
        }
        // What `quote!` and its like are given is code for another crate.
        !name.contains("quote")
            && (starts_items(input.clone()) || place == Place::Items && tokens.level(input).any(is_branch))
    }

    fn item_input(&mut self, name: &str, input: Range<usize>) {
        if name != "bitflags" {
            return self.code(input, Place::Items);
        }
        let tokens = self.tokens;
        for keyword in tokens.level(input.clone()).filter(|&at| matches!(tokens.text(at), "struct" | "impl")) {
            self.flags(keyword, input.end);
        }
    }

    /// `struct Flags: u8 { const A = 1; }` becomes a struct and an impl with constants of type `Self`.
    fn flags(&mut self, keyword: usize, limit: usize) {
        let tokens = self.tokens;
        let Some(body) = tokens.find(keyword..limit, "{") else { return };
        if tokens.text(keyword) == "struct" {
            self.code(keyword..keyword + 2, Place::Other);
            self.write(";", tokens.partner(body));
        }
        self.write("impl", body);
        self.write("Z", keyword + 1);
        self.write("{", body);
        let members = tokens.inside(body);
        for member in tokens.level(members.clone()).filter(|&at| tokens.text(at) == "const") {
            let end = tokens.find(member..members.end, ";").unwrap_or(members.end);
            self.token(member);
            self.write("Z", member + 1);
            self.write(":Z", member);
            self.code(member + 2..end, Place::Other);
            self.write(";", end);
        }
        self.write("}", members.end);
    }

    fn expression_input(&mut self, name: &str, input: Range<usize>) {
        let tokens = self.tokens;
        match name {
            "matches" | "assert_matches" | "debug_assert_matches" => self.matches(input),
            "select" | "select_biased" => self.select(input),
            "cfg_select" => self.write_cfg_arms(input),
            "cfg" | "stringify" | "env" | "option_env" => {}
            _ if name.contains("quote") => {}
            _ if !name.is_empty() && tokens.text(self.undecorated(input.clone())) == "let" => {
                self.block(input.start - 1)
            }
            _ => self.expressions(input),
        }
    }

    /// `predicate => value, predicate => { … }` becomes `value, { … },`.
    fn write_cfg_arms(&mut self, input: Range<usize>) {
        let tokens = self.tokens;
        for arrow in tokens.level(input.clone()).filter(|&index| tokens.text(index) == "=>") {
            if tokens.text(arrow + 1) == "{" {
                self.group(arrow + 1, Place::Statements);
            } else if self.expression(arrow + 1..input.end).is_none() {
                continue;
            }
            self.write(",", arrow);
        }
    }

    /// `value, pattern, rest` becomes `match (value) { pattern => 0 }, rest`.
    fn matches(&mut self, input: Range<usize>) {
        let tokens = self.tokens;
        let start = self.text.len();
        self.write("match(", input.start - 1);
        let Some(comma) = self.expression(input.clone()).filter(|&at| tokens.text(at) == "," && at + 1 < input.end)
        else {
            self.truncate(start);
            return self.expressions(input);
        };
        let end = tokens.find(comma + 1..input.end, ",").unwrap_or(input.end);
        self.write("){", comma);
        self.code(comma + 1..end, Place::Other);
        self.write("=>()},", end);
        self.expressions(end..input.end);
    }

    /// `pattern = future, if guard => handler` becomes `if let pattern = (future).await && (guard) { handler } else`.
    fn select(&mut self, input: Range<usize>) {
        let tokens = self.tokens;
        let Some(mut arrow) = tokens.find(input.clone(), "=>") else { return self.expressions(input) };
        let mut at = tokens.find(input.start..arrow, ";").map_or(input.start, |mode| mode + 1);
        loop {
            self.write("if", arrow);
            let mut condition = at;
            if let Some(equals) = tokens.find(at..arrow, "=") {
                self.write("let", equals);
                self.code(at..equals, Place::Other);
                self.write("=(", equals);
                condition = self.expression(equals + 1..arrow).unwrap_or(equals + 1);
                self.write(").await&&", equals);
            }
            self.write("(", arrow);
            self.expressions(tokens.find(condition..arrow, "if").map_or(condition, |guard| guard + 1)..arrow);
            self.write("){", arrow);
            at = if tokens.text(arrow + 1) == "{" {
                self.group(arrow + 1, Place::Statements);
                tokens.after(arrow + 1)
            } else {
                self.expression(arrow + 1..input.end).unwrap_or(arrow + 1)
            };
            at += usize::from(tokens.text(at) == ",");
            self.write("}", arrow);
            let Some(next) = tokens.find(at..input.end, "=>") else { break };
            self.write("else", arrow);
            arrow = next;
        }
    }
}
