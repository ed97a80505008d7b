//! Matches a macro's input against one rule's pattern.
//!
//! rustc rejects a pattern in which a fragment could start at an ambiguous position, so a repetition can take as many
//! iterations as match and never has to give one back.

use std::ops::Range;

use super::fragments::Fragments;
use super::{EXPRESSION_PLACEHOLDER, LOCAL_PLACEHOLDER, Repetition, is_word};
use crate::syntax::tokens::{TokenKind, Tokens};

pub(super) enum Binding {
    /// Tokens of the input.
    Fragment { tokens: Range<usize>, is_expression: bool },
    /// One binding for each iteration.
    Repeated(Vec<Binding>),
}

/// By the metavariable's name, with no `$`.
pub(super) type Bindings<'a> = Vec<(&'a str, Binding)>;

pub(super) enum Mismatch {
    Certain,
    /// The pattern inspects an argument whose text was replaced by a placeholder.
    Undecidable,
}

pub(super) struct Matcher<'a> {
    rules: &'a Tokens<'a>,
    input: &'a Tokens<'a>,
    bindings: Bindings<'a>,
}

impl<'a> Matcher<'a> {
    pub fn new(rules: &'a Tokens<'a>, input: &'a Tokens<'a>) -> Self {
        Matcher { rules, input, bindings: Vec::new() }
    }

    /// `pattern` is the opening bracket of the rule's pattern.
    pub fn match_rule(mut self, pattern: usize) -> Result<Bindings<'a>, Mismatch> {
        self.match_whole(self.rules.inside(pattern), 0..self.input.count())?;
        Ok(self.bindings)
    }

    fn match_whole(&mut self, pattern: Range<usize>, input: Range<usize>) -> Result<(), Mismatch> {
        if self.match_prefix(pattern, input.clone())? == input.end { Ok(()) } else { Err(Mismatch::Certain) }
    }

    /// Returns the index after the input tokens that `pattern` matched.
    fn match_prefix(&mut self, pattern: Range<usize>, input: Range<usize>) -> Result<usize, Mismatch> {
        let rules = self.rules;
        let mut index = pattern.start;
        let mut position = input.start;
        while index < pattern.end {
            if let Some(repetition) = Repetition::parse(rules, index) {
                position = self.match_repetition(&repetition, position..input.end)?;
                index = repetition.end;
            } else if let Some(name) = self.get_metavariable(index) {
                position = self.match_fragment(name, rules.text(index + 3), position..input.end)?;
                index += 4;
            } else {
                position = self.match_token(index, position..input.end)?;
                index = rules.after(index);
            }
        }
        Ok(position)
    }

    /// The name in the `$name:kind` at `index`.
    fn get_metavariable(&self, index: usize) -> Option<&'a str> {
        let rules = self.rules;
        (rules.text(index) == "$" && is_word(rules, index + 1) && rules.text(index + 2) == ":")
            .then(|| rules.text(index + 1))
    }

    fn match_fragment(&mut self, name: &'a str, kind: &str, input: Range<usize>) -> Result<usize, Mismatch> {
        let Some(end) = (Fragments { tokens: self.input, end: input.end }).skip_fragment(kind, input.start) else {
            let may_match = matches!(kind, "ty" | "pat" | "pat_param" | "block" | "meta");
            let is_hidden = may_match && self.input.text(input.start).starts_with(EXPRESSION_PLACEHOLDER);
            return Err(if is_hidden { Mismatch::Undecidable } else { Mismatch::Certain });
        };
        let binding = Binding::Fragment { tokens: input.start..end, is_expression: kind.starts_with("expr") };
        self.bindings.push((name, binding));
        Ok(end)
    }

    fn match_token(&mut self, index: usize, input: Range<usize>) -> Result<usize, Mismatch> {
        let text = if input.is_empty() { "" } else { self.input.text(input.start) };
        let kind = self.rules.kind(index);
        if text != self.rules.text(index) {
            let may_start_expression =
                kind != TokenKind::Mark || matches!(self.rules.text(index), "&" | "*" | "|" | "!");
            let may_be_variable = kind == TokenKind::Name && !self.rules.text(index).starts_with(char::is_uppercase);
            let is_hidden = may_start_expression && text.starts_with(EXPRESSION_PLACEHOLDER)
                || may_be_variable && text.starts_with(LOCAL_PLACEHOLDER);
            return Err(if is_hidden { Mismatch::Undecidable } else { Mismatch::Certain });
        }
        if kind == TokenKind::Open {
            self.match_whole(self.rules.inside(index), self.input.inside(input.start))?;
        }
        Ok(self.input.after(input.start))
    }

    fn match_repetition(&mut self, repetition: &Repetition, input: Range<usize>) -> Result<usize, Mismatch> {
        let pattern = self.rules.inside(repetition.opener);
        let names: Vec<&str> = pattern.clone().filter_map(|index| self.get_metavariable(index)).collect();
        let mut columns: Vec<Vec<Binding>> = names.iter().map(|_| Vec::new()).collect();
        let outer_count = self.bindings.len();
        let mut position = input.start;
        let mut iteration_count = 0;
        while iteration_count == 0 || repetition.operator != b'?' {
            let separator = if iteration_count == 0 { 0..0 } else { repetition.separator.clone() };
            let end = self
                .match_prefix(separator, position..input.end)
                .and_then(|start| self.match_prefix(pattern.clone(), start..input.end));
            // A successful iteration binds each metavariable once, in the order of the pattern.
            let bound = self.bindings.drain(outer_count..);
            match end {
                Ok(end) if end > position => position = end,
                Err(Mismatch::Undecidable) => return Err(Mismatch::Undecidable),
                _ => break,
            }
            columns.iter_mut().zip(bound).for_each(|(column, (_, binding))| column.push(binding));
            iteration_count += 1;
        }
        if iteration_count == 0 && repetition.operator == b'+' {
            return Err(Mismatch::Certain);
        }
        self.bindings.extend(names.into_iter().zip(columns.into_iter().map(Binding::Repeated)));
        Ok(position)
    }
}
