//! Outlines the input of a macro invocation in an expression, for the resolver to expand.

use std::ops::Range;

use cairn_language_api::ReferenceIndex;
use rustc_hash::FxHashMap;

use super::Lowerer;
use super::macro_text::is_read_as_written;
use crate::syntax::TokenKind;
use crate::syntax::ir::*;
use crate::syntax::macro_rules::{EXPRESSION_PLACEHOLDER, LOCAL_PLACEHOLDER};
use crate::syntax::tree::Node;

/// An invocation whose outline has more tokens is not expanded.
const MAX_OUTLINE_TOKENS: usize = 256;

impl Lowerer<'_> {
    /// `list` is the skeleton's argument list, `arguments` starts with its lowered values, and `first_reference` is the
    /// first reference made for them.
    pub(super) fn outline_input(&self, list: Node, arguments: &[Expr], first_reference: usize) -> Option<Outline> {
        let tokens = self.tokens;
        let bang = list.first_token();
        let input = tokens.inside(bang + 1);
        if is_read_as_written(tokens.previous(bang)) || self.around.in_template || self.item_invocation == Some(bang) {
            return None;
        }
        // In `value, pattern => body`, the macro binds variables that the arguments use.
        let may_bind = tokens.find(input.clone(), "=>").is_some();
        let values = list.children().map(|argument| self.get_argument_value(argument));
        let mut replaced = values
            .zip(arguments.iter().enumerate())
            // A path may be a type or a new name, and a literal may have to match as one.
            .filter(|(_, (_, value))| {
                !may_bind && !matches!(value.without_location(), Expr::Path(_) | Expr::Literal(_) | Expr::Unknown)
            })
            .peekable();
        let mut text = String::new();
        let mut kept_tokens = Vec::new();
        let mut index = input.start;
        while index < input.end {
            self.separate_token(&mut text, index);
            if let Some((node, (number, value))) = replaced.next_if(|(node, _)| node.first_token() <= index) {
                let is_local = matches!(value.without_location(), Expr::Local(_));
                text.push_str(&format!(
                    " {}{number} ",
                    if is_local { LOCAL_PLACEHOLDER } else { EXPRESSION_PLACEHOLDER }
                ));
                index = tokens.after(node.last_token().max(index));
                continue;
            }
            (kept_tokens.len() < MAX_OUTLINE_TOKENS).then_some(())?;
            kept_tokens.push((index, text.len() as u32));
            text.push_str(if tokens.text(index).ends_with(['"', '#']) && tokens.kind(index) == TokenKind::Quoted {
                "\"\""
            } else {
                tokens.text(index)
            });
            index += 1;
        }
        let mut locals: Vec<(Box<str>, LocalIndex)> = Vec::new();
        for name in kept_tokens.iter().map(|&(index, _)| tokens.name(index)) {
            let local = self.local(name).filter(|_| locals.iter().all(|(known, _)| **known != *name));
            locals.extend(local.map(|local| (name.into(), local)));
        }
        let references = self.find_kept_references(&kept_tokens, first_reference..self.builder.references.len());
        Some(Outline { text: text.into(), locals: locals.into(), references })
    }

    /// Pairs the outline offset of each of `kept_tokens` with its reference among `candidates`, if it has one.
    fn find_kept_references(
        &self,
        kept_tokens: &[(usize, u32)],
        candidates: Range<usize>,
    ) -> Box<[(u32, ReferenceIndex)]> {
        let names = kept_tokens.iter().filter(|&&(index, _)| self.tokens.kind(index) == TokenKind::Name);
        let offsets: FxHashMap<usize, u32> =
            names.map(|&(index, offset)| (self.tokens.range(index).start, offset)).collect();
        let find_offset = |index: usize| offsets.get(&(self.builder.references[index].span.start as usize)).copied();
        let candidates = if offsets.is_empty() { 0..0 } else { candidates };
        candidates.filter_map(|index| Some((find_offset(index)?, index as ReferenceIndex))).collect()
    }
}
