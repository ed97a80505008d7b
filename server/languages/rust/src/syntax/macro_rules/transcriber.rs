//! Writes a rule's template with its metavariables replaced.

use std::ops::Range;

use super::matcher::{Binding, Bindings};
use super::{ExpandedText, MAX_OUTPUT_BYTES, Origin, Repetition};
use crate::syntax::tokens::{TokenKind, Tokens};

/// Bounds the iterations that write nothing, which `MAX_OUTPUT_BYTES` does not.
const MAX_ITERATIONS: usize = 1 << 17;

/// The bindings of the current iteration of each enclosing repetition, innermost last.
type Scope<'b> = Vec<(&'b str, &'b Binding)>;

pub(super) struct Transcriber<'a> {
    rules: &'a Tokens<'a>,
    input: &'a Tokens<'a>,
    crate_path: &'a str,
    output: ExpandedText,
    /// The source position after the last token written. A token that starts there needs no space, as in `>=`.
    previous_end: Option<Origin>,
    iteration_count: usize,
}

impl<'a> Transcriber<'a> {
    pub fn new(rules: &'a Tokens<'a>, input: &'a Tokens<'a>, crate_path: &'a str) -> Self {
        Transcriber {
            rules,
            input,
            crate_path,
            output: ExpandedText::default(),
            previous_end: None,
            iteration_count: 0,
        }
    }

    /// `template` is the opening bracket of the rule's template.
    pub fn transcribe(mut self, template: usize, bindings: &Bindings) -> Option<ExpandedText> {
        let mut scope = bindings.iter().map(|(name, binding)| (*name, binding)).collect();
        self.write_template(self.rules.inside(template), &mut scope)?;
        Some(self.output)
    }

    fn write_template(&mut self, template: Range<usize>, scope: &mut Scope) -> Option<()> {
        let rules = self.rules;
        let mut index = template.start;
        while index < template.end {
            if let Some(repetition) = Repetition::parse(rules, index) {
                self.write_repetition(&repetition, scope)?;
                index = repetition.end;
            } else if let Some((_, binding)) = self.find_binding(index, scope) {
                let Binding::Fragment { tokens, is_expression } = binding else { return None };
                self.write_fragment(tokens.clone(), *is_expression);
                index += 2;
            } else if rules.text(index) == "$" && rules.text(index + 1) == "crate" {
                self.write_text(self.crate_path);
                index += 2;
            } else {
                self.write_token(rules, index, Origin::Rules);
                index += 1;
            }
            (self.output.text.len() <= MAX_OUTPUT_BYTES).then_some(())?;
        }
        Some(())
    }

    /// The binding of the `$name` at `index`.
    fn find_binding<'b>(&self, index: usize, scope: &Scope<'b>) -> Option<(&'b str, &'b Binding)> {
        (self.rules.text(index) == "$").then_some(())?;
        scope.iter().copied().rfind(|(name, _)| *name == self.rules.text(index + 1))
    }

    fn write_repetition(&mut self, repetition: &Repetition, scope: &mut Scope) -> Option<()> {
        let template = self.rules.inside(repetition.opener);
        let mut columns: Vec<(&str, &[Binding])> = Vec::new();
        for (name, binding) in template.clone().filter_map(|index| self.find_binding(index, scope)) {
            if let Binding::Repeated(column) = binding
                && columns.iter().all(|(known, _)| *known != name)
            {
                columns.push((name, column));
            }
        }
        let row_count = columns.first()?.1.len();
        self.iteration_count += row_count;
        let is_valid = columns.iter().all(|(_, column)| column.len() == row_count)
            && (row_count > 0 || repetition.operator != b'+');
        (is_valid && self.iteration_count <= MAX_ITERATIONS).then_some(())?;
        let outer_count = scope.len();
        for row in 0..row_count {
            for index in repetition.separator.clone().filter(|_| row > 0) {
                self.write_token(self.rules, index, Origin::Rules);
            }
            scope.extend(columns.iter().map(|&(name, column)| (name, &column[row])));
            self.write_template(template.clone(), scope)?;
            scope.truncate(outer_count);
        }
        Some(())
    }

    /// An expression is one operand wherever it is written, so one with operators or keywords gets parentheses.
    fn write_fragment(&mut self, tokens: Range<usize>, is_expression: bool) {
        let input = self.input;
        let binds_loosely = |index: usize| match input.text(index) {
            "." | "::" | "?" | "await" | "self" | "Self" | "crate" | "super" | "true" | "false" => false,
            "!" => index == tokens.start,
            "<" | ">" | "," => !tokens.clone().any(|index| input.text(index) == "<" && input.previous(index) == "::"),
            _ => matches!(input.kind(index), TokenKind::Mark | TokenKind::Keyword),
        };
        let needs_parentheses = is_expression && tokens.len() > 1 && input.level(tokens.clone()).any(binds_loosely);
        self.write_text(if needs_parentheses { "(" } else { "" });
        tokens.for_each(|index| self.write_token(input, index, Origin::Input));
        self.write_text(if needs_parentheses { ")" } else { "" });
    }

    fn write_text(&mut self, text: &str) {
        if !text.is_empty() {
            self.output.text.extend([" ", text]);
        }
        self.previous_end = None;
    }

    fn write_token(&mut self, tokens: &Tokens, index: usize, origin: fn(u32) -> Origin) {
        let range = tokens.range(index);
        let start = origin(range.start as u32);
        if self.previous_end.replace(origin(range.end as u32)) != Some(start) {
            self.output.text.push(' ');
        }
        if tokens.kind(index) == TokenKind::Name {
            self.output.origins.push((self.output.text.len() as u32, start));
        }
        self.output.text.push_str(tokens.text(index));
    }
}
