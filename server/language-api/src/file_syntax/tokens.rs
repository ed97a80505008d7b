//! Normalized tokens, the one definition of "only layout changed".

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Name, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub span: Span,
    /// The hash of the normalized text: `'a'` and `"a"` are equal where they mean the same.
    pub value: Name,
    pub kind: TokenKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Text,
    /// A comma or a semicolon between the elements of a list. An optional trailing one is not a token.
    Separator,
    /// Structure that has no fixed spelling: the end of a statement, a change of indentation, or the extent of an
    /// operand. It has the span of the adjacent token, so that it lies in the same declaration.
    Implicit,
}

impl Token {
    /// CRLF inside `text` is read as LF, as compilers do in a multi-line literal.
    pub fn new(span: Span, text: &str, kind: TokenKind) -> Self {
        let value = if text.contains('\r') { Name::new(&text.replace("\r\n", "\n")) } else { Name::new(text) };
        Self { span, value, kind }
    }
}

pub fn hash_tokens<'a>(tokens: impl IntoIterator<Item = &'a Token>) -> u64 {
    tokens.into_iter().fold(0, |hash, token| xxh3_64_with_seed(&token.value.bits().to_le_bytes(), hash))
}
