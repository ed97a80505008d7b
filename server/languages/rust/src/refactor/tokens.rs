//! Reading a file's tokens around its symbols.

use std::ops::Range;

use cairn_language_api::refactor::{RefactorError, Rewrite};
use cairn_language_api::{Database, FileId, RelPath, Site, Span, SymbolId, SymbolKind};

use crate::syntax::{Header, TokenKind, Tokens, visibility_end};

/// Reserved for future use, and so not names either.
const RESERVED_WORDS: [&str; 13] = [
    "abstract", "become", "box", "do", "final", "gen", "macro", "override", "priv", "try", "typeof", "unsized",
    "virtual",
];

pub(super) fn is_valid_name(name: &str) -> bool {
    let tokens = Tokens::new(name);
    let unescaped = name.strip_prefix("r#").unwrap_or(name);
    tokens.kind(0) == TokenKind::Name
        && tokens.text(0) == name
        && unescaped.starts_with(|first: char| !first.is_numeric())
        && unescaped.chars().all(|character| character.is_alphanumeric() || character == '_')
        && !RESERVED_WORDS.contains(&name)
        && !matches!(unescaped, "crate" | "self" | "Self" | "super" | "_")
}

pub(super) fn is_rust(path: &RelPath) -> bool {
    path.extension() == Some("rs")
}

/// Gives `read` the tokens of a file.
pub(super) fn with_tokens<T>(
    rewrite: &mut Rewrite,
    file: FileId,
    read: impl FnOnce(&mut Rewrite, &Tokens) -> T,
) -> Result<T, RefactorError> {
    let text = rewrite.read_text(file)?;
    Ok(read(rewrite, &Tokens::new(&text)))
}

/// From the first of these tokens to the last.
pub(super) fn get_span(tokens: &Tokens, range: Range<usize>) -> Span {
    (tokens.range(range.start).start..tokens.range(range.end - 1).end).into()
}

/// The header of a symbol that is declared by a keyword and its name.
pub(super) fn get_header<'a>(tokens: &'a Tokens, database: &dyn Database, symbol: SymbolId) -> Header<'a> {
    Header::before(tokens, tokens.at(database.symbol(symbol).name_span.start as usize).saturating_sub(1))
}

/// The tokens of a symbol's `pub` or `pub(…)`; empty, at the start of its signature, if it is private.
pub(super) fn find_visibility(tokens: &Tokens, database: &dyn Database, symbol: SymbolId) -> Range<usize> {
    let first = tokens.at(database.symbol(symbol).signature.start as usize);
    first..if tokens.text(first) == "pub" { visibility_end(tokens, first) } else { first }
}

/// The first token of the path whose segment is at `index`. A `$` before `crate` is left out.
pub(super) fn find_path_start(tokens: &Tokens, mut index: usize) -> usize {
    while tokens.previous(index) == "::" {
        let is_segment = tokens.kind(index.wrapping_sub(2)) == TokenKind::Name
            || matches!(tokens.previous(index - 1), "crate" | "self" | "super");
        index -= 1 + usize::from(is_segment);
    }
    index
}

/// The edit that gives a shorthand's field a new name. The variable keeps its `ref`, `mut` and `r#`.
pub(super) fn expand_shorthand(tokens: &Tokens, site: &Site, new: &str) -> (Span, String) {
    let name = tokens.at(site.reference.span.start as usize);
    let first = name - (0..name).rev().take_while(|&index| matches!(tokens.text(index), "ref" | "mut")).count();
    let variable: Vec<&str> = (first..=name).map(|index| tokens.text(index)).collect();
    (get_span(tokens, first..name + 1), format!("{new}: {}", variable.join(" ")))
}

/// The inline modules that hold the byte at `offset`, outermost first.
pub(super) fn list_inline_modules(database: &dyn Database, file: FileId, offset: u32) -> Vec<SymbolId> {
    let around = database.symbols_in(file).filter(|(_, symbol)| {
        symbol.kind == SymbolKind::Module && symbol.signature.end < offset && symbol.span.contains(offset)
    });
    around.map(|(module, _)| module).collect()
}
