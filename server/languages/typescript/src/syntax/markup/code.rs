//! Where embedded code ends: brackets are matched outside strings, comments and regular expressions.

use cairn_language_api::Span;

use super::{Code, Framework, Tokenizer};

/// How deeply template literals, and Astro's elements and expressions, may nest within each other.
const MAX_NESTING: usize = 64;

/// Splits `range` at the first `separator` that is outside brackets and strings.
pub(in crate::syntax) fn split_top_level(text: &str, range: Span, separator: u8) -> (Span, Option<Span>) {
    let mut tokenizer = Tokenizer::new(&text[..range.end as usize], range.start as usize, Framework::Vue);
    let before = tokenizer.read_code_until(separator).span;
    (before, (before.end < range.end).then_some(Span { start: before.end + 1, end: range.end }))
}

impl Tokenizer<'_> {
    /// Reads from a `{` to its `}`.
    pub(super) fn read_braced_code(&mut self) -> Code {
        self.offset += 1;
        match self.get_rest() {
            // `{/if}` starts no regular expression.
            [b'/', first, ..] if self.framework == Framework::Svelte && first.is_ascii_lowercase() => {
                Code { span: self.skip_past("}"), markup: Vec::new() }
            }
            _ => self.read_code_until(b'}'),
        }
    }

    /// Moves past the first `terminator` outside brackets, or to the end.
    pub(super) fn read_code_until(&mut self, terminator: u8) -> Code {
        let start = self.offset;
        let mut markup = Vec::new();
        let mut depth = 0_usize;
        let mut expects_operand = true;
        while let Some(&byte) = self.get_rest().first() {
            if byte == terminator && depth == 0 {
                self.offset += 1;
                return Code { span: (start..self.offset - 1).into(), markup };
            }
            let may_start_markup = self.framework == Framework::Astro && expects_operand && self.nesting < MAX_NESTING;
            match self.get_rest() {
                [b'/', b'/', ..] => _ = self.skip_past("\n"),
                [b'/', b'*', ..] => _ = self.skip_past("*/"),
                [b'<', next, ..] if may_start_markup && (next.is_ascii_alphabetic() || b">!".contains(next)) => {
                    markup.push(self.skip_elements());
                    expects_operand = false;
                }
                [b'"' | b'\'' | b'`' | b'/', ..] if byte != b'/' || expects_operand => {
                    self.skip_quoted(byte);
                    expects_operand = false;
                }
                _ if is_word(byte) => expects_operand = self.skip_while(is_word).of(self.text) == "return",
                _ => {
                    self.offset += 1;
                    match byte {
                        b'(' | b'[' | b'{' => depth += 1,
                        b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                        _ => {}
                    }
                    // `!` is a prefix or a postfix, and changes nothing either way.
                    if !byte.is_ascii_whitespace() && byte != b'!' {
                        expects_operand = !matches!(byte, b')' | b']');
                    }
                }
            }
        }
        Code { span: (start..self.offset).into(), markup }
    }

    /// Skips a string, a template literal or a regular expression. Only a template literal goes past a line break.
    fn skip_quoted(&mut self, quote: u8) {
        self.offset += 1;
        let mut is_in_class = false;
        loop {
            match self.get_rest() {
                [] => return,
                [b'\n', ..] if quote != b'`' => return,
                [b'\\', _, ..] => self.offset += 2,
                [b'$', b'{', ..] if quote == b'`' && self.nesting < MAX_NESTING => {
                    self.offset += 2;
                    self.nesting += 1;
                    self.read_code_until(b'}');
                    self.nesting -= 1;
                }
                &[byte, ..] => {
                    self.offset += 1;
                    if byte == quote && !is_in_class {
                        return;
                    }
                    is_in_class = quote == b'/' && (byte == b'[' || is_in_class && byte != b']');
                }
            }
        }
    }

    /// Skips adjacent elements and comments, which Astro takes for one expression.
    fn skip_elements(&mut self) -> Span {
        let start = self.offset;
        let mut inner = Tokenizer { nesting: self.nesting + 1, ..Tokenizer::new(self.text, start, self.framework) };
        loop {
            while inner.read_token() && !inner.open_elements.is_empty() {}
            self.offset = inner.offset;
            if !matches!(inner.get_rest().trim_ascii_start(), [b'<', next, ..] if *next != b'/') {
                return (start..self.offset).into();
            }
        }
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}
