//! Keeps what the resolver needs to expand macros: the rules of a definition, and the input of an invocation
//! among items.

use std::ops::Range;

use cairn_language_api::Name;

use super::Lowerer;
use crate::syntax::ir::*;
use crate::syntax::{Header, TokenKind};

/// An invocation among items with a longer input is not expanded.
const MAX_INPUT_TOKENS: usize = 4_096;
/// A longer string is text, and no path or `cfg` value.
const MAX_STRING_BYTES: usize = 128;

/// Macros whose input the skeleton reads correctly as it is written.
#[rustfmt::skip]
pub(super) fn is_read_as_written(name: &str) -> bool {
    matches!(
        name,
        "bitflags" | "cfg_if" | "cfg_select" | "thread_local" | "pin_project" | "matches"
            | "assert_matches" | "debug_assert_matches" | "select" | "select_biased" | "cfg" | "stringify" | "env"
            | "option_env" | "format" | "format_args" | "print" | "println" | "eprint" | "eprintln" | "write"
            | "writeln" | "panic" | "assert" | "assert_eq" | "assert_ne" | "vec"
    )
}

impl Lowerer<'_> {
    /// Stores the rules in the brackets at `opener`, with a slot for each name that follows an item's keyword.
    pub(super) fn store_rules(&mut self, opener: usize) -> MacroText {
        let tokens = self.tokens;
        let is_declared = |index: usize| {
            matches!(tokens.previous(index), "fn" | "struct" | "enum" | "union" | "trait" | "type" | "static" | "mod")
                || tokens.previous(index) == "const" && tokens.text(index + 1) == ":"
        };
        self.builder.mention(Name::of("macro_rules"));
        self.store_text(tokens.inside(opener), is_declared)
    }

    /// Records the invocation among items whose path starts at the token `start`.
    pub(super) fn record_invocation(&mut self, start: usize) {
        let tokens = self.tokens;
        let Some(bang) = tokens.find(start..tokens.count(), "!").filter(|_| !self.around.in_template) else { return };
        self.item_invocation = Some(bang);
        let path = (start..bang).filter(|&index| tokens.text(index) != "::").map(|index| Name::new(tokens.name(index)));
        let slot = self.builder.add_slot(tokens.name(bang - 1), tokens.range(bang - 1).into());
        let input: Vec<usize> = self.list_input_tokens(tokens.inside(bang + 1)).take(MAX_INPUT_TOKENS + 1).collect();
        let is_stored = input.len() <= MAX_INPUT_TOKENS
            && !is_read_as_written(tokens.previous(bang))
            && !input.iter().any(|&index| self.starts_complete_item(index, tokens.partner(bang + 1)));
        let input = is_stored.then(|| self.store_text(input, |_| true));
        self.declarations.invocations.push(Invocation {
            scope: self.around.scope,
            owner: self.around.owner,
            condition: self.condition(&Header::before(tokens, start)),
            parameters: self.parameters.iter().map(|&parameter| parameter.into()).collect(),
            path: path.collect(),
            slot,
            input,
            written_items: None,
        });
    }

    /// Returns `true` if the token at `index` starts a function with a body, a module, an import or a macro. An input
    /// that has one is read as written: to store it would make every edit to it a change of the file's interface.
    fn starts_complete_item(&self, index: usize, end: usize) -> bool {
        let tokens = self.tokens;
        let mut rest = tokens.level(index..end).map(|index| tokens.text(index));
        match tokens.text(index) {
            "fn" => {
                tokens.kind(index + 1) == TokenKind::Name && rest.find(|text| matches!(*text, "{" | ";")) == Some("{")
            }
            "mod" => tokens.kind(index + 1) == TokenKind::Name && matches!(tokens.text(index + 2), ";" | "{"),
            "use" => rest.any(|text| text == ";"),
            word => word == "macro_rules",
        }
    }

    /// The tokens of `input` without the statements of closures, which declare nothing and are resolved as written.
    fn list_input_tokens(&self, input: Range<usize>) -> impl Iterator<Item = usize> {
        let tokens = self.tokens;
        let get_next = move |&index: &usize| {
            let is_closure_body = tokens.text(index) == "{" && matches!(tokens.previous(index), "|" | "||");
            Some(if is_closure_body { tokens.partner(index) } else { index + 1 })
        };
        std::iter::successors(Some(input.start), get_next).take_while(move |&index| index < input.end)
    }

    fn store_text(&mut self, indexes: impl IntoIterator<Item = usize>, has_slot: impl Fn(usize) -> bool) -> MacroText {
        let tokens = self.tokens;
        let first_slot = self.builder.slots.len() as u32;
        let mut text = String::new();
        let mut slot_offsets = Vec::new();
        for index in indexes {
            // A doc comment is an attribute, which can decide the rule that matches.
            if tokens.doc(index..index + 1).is_some() {
                text.push_str(" #[doc=\"\"]");
            }
            self.separate_token(&mut text, index);
            if tokens.kind(index) == TokenKind::Name && has_slot(index) {
                slot_offsets.push(text.len() as u32);
                self.builder.add_slot(tokens.name(index), tokens.range(index).into());
            }
            let is_long_string = tokens.kind(index) == TokenKind::Quoted && tokens.text(index).len() > MAX_STRING_BYTES;
            text.push_str(if is_long_string { "\"\"" } else { tokens.text(index) });
        }
        MacroText { text: text.into(), first_slot, slot_offsets: slot_offsets.into() }
    }

    pub(super) fn separate_token(&self, text: &mut String, index: usize) {
        if !text.is_empty() && self.tokens.range(index.wrapping_sub(1)).end != self.tokens.range(index).start {
            text.push(' ');
        }
    }
}
