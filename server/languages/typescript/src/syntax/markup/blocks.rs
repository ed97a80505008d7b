//! Angular's control flow blocks and ICU messages.

use cairn_language_api::Span;

use super::{Token, Tokenizer};

const KEYWORDS: [&str; 12] =
    ["if", "else", "for", "empty", "switch", "case", "default", "defer", "placeholder", "loading", "error", "let"];

impl Tokenizer<'_> {
    /// Reads from a `{`, a `}` or an `@`.
    pub(super) fn read_block(&mut self) {
        let first = self.get_rest()[0];
        self.offset += 1;
        match first {
            b'}' => self.tokens.push(Token::BlockEnd),
            b'{' => self.read_message(),
            _ => self.read_control_flow(),
        }
    }

    /// `{count, plural, …` selects by an expression; the braces of its cases open blocks with no header.
    fn read_message(&mut self) {
        let start = self.offset;
        let selector = self.skip_while(|byte| !matches!(byte, b',' | b'{' | b'}' | b'<' | b'@'));
        let kind = self.get_rest().strip_prefix(b",").unwrap_or_default().trim_ascii_start();
        let keyword = Span::from(start..start);
        let header = if kind.starts_with(b"plural") || kind.starts_with(b"select") { selector } else { keyword };
        self.tokens.push(Token::Block { keyword, header });
    }

    fn read_control_flow(&mut self) {
        let keyword = self.skip_while(|byte| byte.is_ascii_lowercase());
        if !KEYWORDS.contains(&keyword.of(self.text)) {
            return;
        }
        if keyword.of(self.text) == "let" {
            let header = self.read_code_until(b';').span;
            return self.tokens.push(Token::Block { keyword, header });
        }
        // This also skips the `if` of `@else if`.
        self.skip_while(|byte| byte.is_ascii_whitespace() || matches!(byte, b'i' | b'f'));
        let mut header = Span::from(self.offset..self.offset);
        if self.get_rest().starts_with(b"(") {
            self.offset += 1;
            header = self.read_code_until(b')').span;
            self.skip_while(|byte| byte.is_ascii_whitespace());
        }
        self.tokens.push(Token::Block { keyword, header });
        if self.get_rest().starts_with(b"{") {
            self.offset += 1;
        } else {
            self.tokens.push(Token::BlockEnd);
        }
    }
}
