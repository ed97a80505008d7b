//! Symbols: where a declaration, its docs and its signature start and end.

use cairn_language_api::{Flags, Span, SymbolIndex, SymbolKind};

use super::scopes::{Role, ScopeId};
use super::{Lowering, Node};
use crate::syntax::grammar::Kind;
use crate::syntax::{EntityId, EntityKind};

/// What precedes a declaration's name.
#[derive(Clone, Copy)]
pub(super) struct Head {
    /// From the first decorator or `export`.
    pub span: Span,
    pub signature_start: u32,
    /// Uses from here on are in its decorators.
    pub first_use: usize,
    pub flags: Flags,
    pub is_exported: bool,
    /// The keyword in `export default`.
    pub default: Option<Span>,
}

impl<'a> Lowering<'a> {
    pub(super) fn head(&self, node: Node) -> Head {
        let (span, first_use) = (node.span(), self.uses.len());
        Head { span, signature_start: span.start, first_use, flags: Flags::NONE, is_exported: false, default: None }
    }

    pub(super) fn decorator(&mut self, node: Node<'a>, head: &mut Head) {
        let value = self.last_expression();
        self.mark_called(value);
        head.flags |= Flags::DECORATED;
        let after = &self.text[node.raw.end_byte()..];
        head.signature_start = (self.text.len() - after.trim_start().len()) as u32;
    }

    /// Adds a symbol and makes it the container, until the caller restores that.
    pub(super) fn open_symbol(&mut self, name_span: Span, kind: SymbolKind, head: Head) -> SymbolIndex {
        self.open_symbol_called(name_span.of(self.text), name_span, kind, head)
    }

    pub(super) fn open_symbol_called(&mut self, name: &str, at: Span, kind: SymbolKind, head: Head) -> SymbolIndex {
        let span = Span { start: docs_start(self.text, head.span.start as usize) as u32, end: head.span.end };
        let parent = self.builder.container;
        let index = self.builder.symbol(name, kind, at, span);
        let inherited = parent.map_or(Flags::NONE, |parent| self.builder.symbols[parent as usize].flags);
        let is_local = inherited.has(Flags::LOCAL) || self.frame.signature.is_some();
        let symbol = &mut self.builder.symbols[index as usize];
        symbol.flags = head.flags
            | Flags::PUBLIC.when(head.is_exported)
            | Flags::LOCAL.when(is_local)
            | Flags::TEST.when(inherited.has(Flags::TEST));
        symbol.signature.start = head.signature_start.min(at.start);
        self.end_signature(index, head.span.end);
        if head.flags.has(Flags::DECORATED) {
            let in_decorators = self.uses[head.first_use..].iter_mut().filter(|it| it.container == parent);
            in_decorators.for_each(|it| it.container = Some(index));
        }
        self.builder.container = Some(index);
        index
    }

    /// Ends a symbol's signature before the body or value at `offset`.
    pub(super) fn end_signature(&mut self, symbol: SymbolIndex, offset: u32) {
        let signature = &mut self.builder.symbols[symbol as usize].signature;
        let text = Span { start: signature.start, end: offset }.of(self.text).trim_end();
        let text = text.strip_suffix("=>").unwrap_or(text).trim_end_matches(['=', ';', ',', ':']).trim_end();
        signature.end = signature.start + text.len() as u32;
    }

    /// Declares what a statement names, with its symbol, which becomes the container.
    pub(super) fn declare_symbol(&mut self, name: Span, kind: SymbolKind, entity: EntityKind, head: Head) -> EntityId {
        let scope = self.scope_for(head);
        let is_exported = head.is_exported || matches!(self.role(scope), Role::Table(_));
        let symbol = self.open_symbol(name, kind, Head { is_exported, ..head });
        let entity = self.declare(scope, self.name_at(name), entity);
        self.module[entity].symbol = Some(symbol);
        if let Some(keyword) = head.default {
            self.export_default(entity, keyword);
        }
        entity
    }

    pub(super) fn scope_for(&self, head: Head) -> ScopeId {
        let is_implied = self.is_ambient && self.is_at_top() && self.scope != super::scopes::FILE;
        if head.default.is_none() && (head.is_exported || is_implied) { self.export_scope() } else { self.scope }
    }

    /// The function, class or object literal that `value` is, parentheses and casts aside.
    pub(super) fn literal_in(&self, mut value: Node<'a>) -> Option<Node<'a>> {
        while matches!(value.kind, Kind::Parenthesized | Kind::As | Kind::Satisfies | Kind::NonNull) {
            value = self.first_named(value)?;
        }
        matches!(value.kind, Kind::Arrow | Kind::FunctionExpression | Kind::ClassExpression | Kind::Object)
            .then_some(value)
    }

    /// Lets `symbol` stand for the function, class or object literal that it is given as its value.
    pub(super) fn name_value(&mut self, symbol: SymbolIndex, value: Node<'a>) {
        self.end_signature(symbol, value.start());
        let is_top_level = self.builder.symbols[symbol as usize].parent.is_none() && self.frame.signature.is_none();
        let Some(literal) = self.literal_in(value) else {
            if is_top_level {
                self.mark_declaring_literals(value);
            }
            return;
        };
        if is_top_level && literal.kind == Kind::Object {
            self.mark_options(literal);
        }
        self.naming = Some((literal.start(), symbol));
        let kind = &mut self.builder.symbols[symbol as usize].kind;
        *kind = match (literal.kind, *kind) {
            (Kind::Object, same) => same,
            (Kind::ClassExpression, _) => SymbolKind::Class,
            (_, SymbolKind::Field | SymbolKind::Method) => SymbolKind::Method,
            _ => SymbolKind::Function,
        };
    }

    pub(super) fn symbol_naming(&mut self, literal: Node) -> Option<SymbolIndex> {
        self.naming.take_if(|(start, _)| *start == literal.start()).map(|(_, symbol)| symbol)
    }
}

/// The start of the comments on the lines just above `start`, if it is the first thing on its own line.
fn docs_start(text: &str, mut start: usize) -> usize {
    let indent = |text: &'_ str| text.trim_end_matches([' ', '\t']).len();
    let Some(mut above) = text[..indent(&text[..start])].strip_suffix('\n') else { return start };
    let mut in_block = false;
    loop {
        let line_start = above.rfind('\n').map_or(0, |newline| newline + 1);
        let line = above[line_start..].trim_start_matches([' ', '\t', '\u{feff}']);
        let first = above.len() - line.len();
        let ends_block = line.trim_end().ends_with("*/");
        if line.starts_with("/*") && (in_block || ends_block) {
            return first;
        } else if line.starts_with('*') && (in_block || ends_block) {
            in_block = true;
        } else if line.starts_with("//") && !in_block {
            start = first;
        } else {
            return start;
        }
        let Some(previous) = line_start.checked_sub(1) else { return start };
        above = &text[..previous];
    }
}
