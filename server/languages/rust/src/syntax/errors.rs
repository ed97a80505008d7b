//! Finds the syntax error in a file that extraction could not read in full.
//!
//! The grammar that extraction uses recovers from errors, but it also rejects some valid code and does not say what it
//! expected. So its verdict is confirmed by `syn`, which follows rustc closely and stops at the first error.

use cairn_language_api::{MAX_DEPTH, Span};

use super::tokens::{LexicalError, TokenKind, Tokens, find_code_start};

/// `syn` recurses without a limit. This bounds the operators and keywords that can nest at any one point.
const MAX_NESTING_TOKENS: usize = 2 * MAX_DEPTH;

pub struct SyntaxError {
    pub span: Span,
    pub message: String,
    /// No edition or feature gate makes the code valid.
    pub is_lexical: bool,
}

/// Returns the first syntax error in `text`.
pub fn find_syntax_error(text: &str) -> Option<SyntaxError> {
    let tokens = Tokens::new(text);
    if let Some((error, offset)) = tokens.error {
        let message = match error {
            LexicalError::UnterminatedLiteral => "unterminated string or character literal",
            LexicalError::UnterminatedComment => "unterminated block comment",
            LexicalError::UnclosedDelimiter => "the file ends with an unclosed delimiter",
            LexicalError::MismatchedDelimiter => "this delimiter is closed by one of another kind",
            LexicalError::UnexpectedDelimiter => "unexpected closing delimiter",
        };
        let span = (text.floor_char_boundary(offset)..text.ceil_char_boundary(offset + 1)).into();
        return Some(SyntaxError { span, message: message.to_owned(), is_lexical: true });
    }
    (get_max_nesting(&tokens) <= MAX_NESTING_TOKENS).then_some(())?;
    let code_start = find_code_start(text);
    let error = syn::parse_str::<syn::File>(&text[code_start..])
        .err()
        .map(|error| (error.span().byte_range(), error.to_string()));
    // The spans keep a copy of the text in a thread-local table.
    proc_macro2::extra::invalidate_current_thread_spans();
    let (range, message) = error?;
    let mut index = if range.end == 0 { tokens.count().saturating_sub(1) } else { tokens.at(code_start + range.start) };
    // rustc reports a missing terminator at the end of the line that lacks it.
    let previous = index.saturating_sub(1);
    let starts_line =
        text.get(tokens.range(previous).end..tokens.range(index).start).is_some_and(|gap| gap.contains('\n'));
    if starts_line && matches!(message.as_str(), "expected `;`" | "expected `,`" | "unexpected token, expected `;`") {
        index = previous;
    }
    Some(SyntaxError { span: tokens.range(index).into(), message, is_lexical: false })
}

/// Returns the largest number of brackets, operators and keywords that are open at one token.
fn get_max_nesting(tokens: &Tokens) -> usize {
    // The count at the start of each enclosing group.
    let mut group_starts = Vec::new();
    let mut count = 0;
    let mut max_count = 0;
    for index in 0..tokens.count() {
        let group_start = group_starts.last().copied().unwrap_or_default();
        match (tokens.kind(index), tokens.text(index)) {
            (TokenKind::Open, _) => {
                count += 1;
                group_starts.push(count);
            }
            (TokenKind::Close, _) => count = group_starts.pop().unwrap_or(1) - 1,
            (_, ";" | "=>") => count = group_start,
            (TokenKind::Name | TokenKind::Keyword, word)
                if word != "else" && word != "as" && tokens.previous(index) == "}" =>
            {
                count = group_start
            }
            (_, "," | "::" | ":" | "#" | "pub") => {}
            (TokenKind::Mark | TokenKind::Keyword, _) => count += 1,
            _ => {}
        }
        max_count = max_count.max(count);
    }
    max_count
}
