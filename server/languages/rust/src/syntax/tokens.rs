//! Rust text as a list of tokens whose brackets are paired, whatever the text.

use std::ops::Range;

use cairn_language_api::Span;
use memchr::{memchr, memchr2};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// An identifier, or a word that is a keyword only in some places, such as `union`.
    Name,
    Keyword,
    Lifetime,
    Number,
    /// A string or a character, with any prefix.
    Quoted,
    Mark,
    Open,
    /// Empty where the text lacks the bracket.
    Close,
    /// Before the first token or after the last.
    Outside,
}

#[derive(Clone, Copy)]
struct Token {
    kind: TokenKind,
    start: u32,
    end: u32,
    partner: u32,
}

/// What no edition or feature of Rust accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LexicalError {
    UnterminatedLiteral,
    UnterminatedComment,
    UnclosedDelimiter,
    MismatchedDelimiter,
    UnexpectedDelimiter,
}

/// A file's tokens, addressed by index. Indexes outside the list are allowed and read as empty.
pub struct Tokens<'a> {
    source: &'a str,
    list: Vec<Token>,
    /// Runs of outer doc comments, each with the token that follows it.
    docs: Vec<(usize, Range<usize>)>,
    pub(super) comments: Vec<Span>,
    /// The first lexical error, with the offset at which rustc reports it.
    pub error: Option<(LexicalError, usize)>,
    /// How deeply brackets nest.
    pub(super) depth: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str) -> Self {
        let mut tokens = Tokens {
            source,
            list: Vec::with_capacity(source.len() / 5),
            docs: Vec::new(),
            comments: Vec::new(),
            error: None,
            depth: 0,
        };
        let bytes = source.as_bytes();
        let mut open = Vec::new();
        let mut at = find_code_start(source);
        while let Some(&byte) = bytes.get(at) {
            let start = at;
            match byte {
                0..=b' ' => at += 1,
                b'/' if matches!(bytes.get(at + 1), Some(b'/' | b'*')) => {
                    at = comment_end(bytes, at)
                        .unwrap_or_else(|| tokens.end_unterminated(LexicalError::UnterminatedComment, start));
                    tokens.note_comment(start..at);
                }
                b')' | b']' | b'}' => {
                    at += 1;
                    tokens.close(&mut open, start);
                }
                _ => {
                    let after_dot = tokens.list.last().is_some_and(|last| &bytes[last.range()] == b".");
                    let kind;
                    (kind, at) = scan(bytes, at, after_dot);
                    if at > bytes.len() {
                        at = tokens.end_unterminated(LexicalError::UnterminatedLiteral, start);
                    }
                    if kind == TokenKind::Open {
                        open.push(tokens.list.len());
                        tokens.depth = tokens.depth.max(open.len());
                    }
                    tokens.list.push(Token { kind, start: start as u32, end: at as u32, partner: 0 });
                }
            }
        }
        while let Some(opener) = open.pop() {
            tokens.error.get_or_insert((LexicalError::UnclosedDelimiter, source.trim_end().len().saturating_sub(1)));
            tokens.pair(opener, source.len()..source.len());
        }
        tokens
    }

    /// Records the error of a literal or comment that starts at `start`, and returns the end of the source.
    fn end_unterminated(&mut self, error: LexicalError, start: usize) -> usize {
        // It is the cause of any unbalanced delimiter before it.
        self.error = Some((error, start));
        self.source.len()
    }

    fn note_comment(&mut self, range: Range<usize>) {
        self.comments.push(range.clone().into());
        let text = &self.source.as_bytes()[range.clone()];
        if text.get(2) != text.get(1) || text.get(3) == text.get(1) || text == b"/**/" {
            return;
        }
        match self.docs.last_mut() {
            Some((next, run)) if *next == self.list.len() => run.end = range.end,
            _ => self.docs.push((self.list.len(), range)),
        }
    }

    /// A brace also ends the round and square brackets left open inside it. Other stray closers are dropped.
    fn close(&mut self, open: &mut Vec<usize>, at: usize) {
        let closer = self.source.as_bytes()[at];
        if open.is_empty() {
            self.error.get_or_insert((LexicalError::UnexpectedDelimiter, at));
        }
        while let Some(&opener) = open.last() {
            let fits = self.closer(opener) == closer;
            if !fits {
                self.error.get_or_insert((LexicalError::MismatchedDelimiter, self.list[opener].start as usize));
            }
            if fits || closer == b'}' {
                open.pop();
                self.pair(opener, at..at + usize::from(fits));
            }
            if fits || closer != b'}' {
                break;
            }
        }
    }

    fn pair(&mut self, opener: usize, Range { start, end }: Range<usize>) {
        self.list[opener].partner = self.list.len() as u32;
        self.list.push(Token { kind: TokenKind::Close, start: start as u32, end: end as u32, partner: opener as u32 });
    }

    pub(super) fn closer(&self, opener: usize) -> u8 {
        match self.text(opener) {
            "(" => b')',
            "[" => b']',
            _ => b'}',
        }
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    pub fn kind(&self, index: usize) -> TokenKind {
        self.list.get(index).map_or(TokenKind::Outside, |token| token.kind)
    }

    pub fn text(&self, index: usize) -> &'a str {
        self.list.get(index).map_or("", |token| &self.source[token.range()])
    }

    /// The text of the token before `index`.
    pub fn previous(&self, index: usize) -> &'a str {
        self.text(index.wrapping_sub(1))
    }

    /// The text without the `r#` of a raw identifier, and with the `$` of a metavariable.
    pub fn name(&self, index: usize) -> &'a str {
        if self.is_metavariable(index) {
            return &self.source[self.range(index).start - 1..self.range(index).end];
        }
        let text = self.text(index);
        text.strip_prefix("r#").unwrap_or(text)
    }

    /// Whether this is the name in a macro's `$name`.
    pub(super) fn is_metavariable(&self, index: usize) -> bool {
        let follows_dollar = |token: &Token| self.source.as_bytes()[..token.start as usize].ends_with(b"$");
        self.list.get(index).is_some_and(|token| token.kind == TokenKind::Name && follows_dollar(token))
    }

    /// The bytes of the token in the source.
    pub fn range(&self, index: usize) -> Range<usize> {
        self.list.get(index).map_or(self.source.len()..self.source.len(), Token::range)
    }

    /// The token that holds the byte at `offset`, or else the next one.
    pub fn at(&self, offset: usize) -> usize {
        self.list.partition_point(|token| token.end as usize <= offset)
    }

    /// The other bracket of a pair; any other token is its own partner.
    pub fn partner(&self, index: usize) -> usize {
        match self.kind(index) {
            TokenKind::Open | TokenKind::Close => self.list[index].partner as usize,
            _ => index,
        }
    }

    /// The index after this token, or after the whole group that it opens.
    pub fn after(&self, index: usize) -> usize {
        self.partner(index).max(index) + 1
    }

    /// The tokens between an opening bracket and its partner.
    pub fn inside(&self, opener: usize) -> Range<usize> {
        opener + 1..self.partner(opener)
    }

    /// The tokens of `range` that no bracket in it encloses. A group is represented by its opening bracket.
    pub fn level(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), |&index| Some(self.after(index)))
            .take_while(move |&index| index < range.end)
    }

    /// The first `text` on the level of `range`.
    pub fn find(&self, range: Range<usize>, text: &str) -> Option<usize> {
        self.level(range).find(|&index| self.text(index) == text)
    }

    /// The opening bracket of the innermost group around a token.
    pub fn enclosing(&self, mut index: usize) -> Option<usize> {
        loop {
            index = index.checked_sub(1)?;
            if self.kind(index) == TokenKind::Open {
                return Some(index);
            }
            index = self.partner(index);
        }
    }

    /// The first doc comment that directly precedes one of these tokens.
    pub fn doc(&self, tokens: Range<usize>) -> Option<Range<usize>> {
        let (next, run) = self.docs.get(self.docs.partition_point(|(next, _)| *next < tokens.start))?;
        tokens.contains(next).then(|| run.clone())
    }

    /// The opening square bracket of the attribute that starts at `index`.
    pub fn attribute(&self, index: usize) -> Option<usize> {
        let opener = index + 1 + usize::from(self.text(index + 1) == "!");
        (self.text(index) == "#" && self.text(opener) == "[").then_some(opener)
    }

    /// The text between the quotes of a string, escapes left as written.
    pub fn string(&self, index: usize) -> Option<&'a str> {
        let (_, rest) = self.text(index).split_once('"')?;
        Some(rest.rsplit_once('"')?.0)
    }

    /// The names that a format string takes from its surroundings: `{name}`, `{name:?}` and `{:name$}`.
    pub fn captures(&self, index: usize) -> Vec<Range<usize>> {
        let (bytes, base) = (self.text(index).as_bytes(), self.range(index).start);
        let mut captures = Vec::new();
        let mut at = 0;
        while let Some(brace) = memchr(b'{', &bytes[at..]) {
            at += brace + 1;
            if bytes.get(at) == Some(&b'{') {
                at += 1;
                continue;
            }
            // `\u{E000}` is an escape.
            if bytes[..at].ends_with(b"\\u{") {
                continue;
            }
            let first = at;
            while bytes.get(at).is_some_and(|byte| !matches!(byte, b'{' | b'}')) {
                let end = word_end(bytes, at);
                let argument = at == first && matches!(bytes.get(end), Some(b'}' | b':'));
                if end > at && !bytes[at].is_ascii_digit() && (argument || bytes.get(end) == Some(&b'$')) {
                    captures.push(base + at..base + end);
                }
                at = end.max(at + 1);
            }
        }
        captures
    }
}

impl Token {
    fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Whether a word is reserved in every position.
#[rustfmt::skip]
fn is_keyword(word: &[u8]) -> bool {
    matches!(
        word,
        b"as" | b"async" | b"await" | b"break" | b"const" | b"continue" | b"crate" | b"dyn" | b"else" | b"enum"
            | b"extern" | b"false" | b"fn" | b"for" | b"if" | b"impl" | b"in" | b"let" | b"loop" | b"match" | b"mod"
            | b"move" | b"mut" | b"pub" | b"ref" | b"return" | b"self" | b"Self" | b"static" | b"struct" | b"super"
            | b"trait" | b"true" | b"type" | b"unsafe" | b"use" | b"where" | b"while" | b"yield" | b"_"
    )
}

/// The end of a literal that has no closing quote.
const UNTERMINATED: usize = usize::MAX;

/// Returns the offset after the byte-order mark, the shebang and the `---` frontmatter of a Cargo script.
pub(super) fn find_code_start(source: &str) -> usize {
    let mut rest = source.strip_prefix('\u{feff}').unwrap_or(source);
    if rest.strip_prefix("#!").is_some_and(|line| !line.trim_start().starts_with('[')) {
        rest = &rest[line_end(rest.as_bytes(), 0)..];
    }
    let frontmatter = rest.trim_start();
    let fence = &frontmatter[..frontmatter.bytes().take_while(|&byte| byte == b'-').count()];
    if fence.len() >= 3
        && let Some((_, code)) = frontmatter.split_once(&format!("\n{fence}"))
    {
        rest = code;
    }
    source.len() - rest.len()
}

fn scan(bytes: &[u8], at: usize, after_dot: bool) -> (TokenKind, usize) {
    match &bytes[at..] {
        [b'(' | b'[' | b'{', ..] => (TokenKind::Open, at + 1),
        [b'"', ..] => (TokenKind::Quoted, quoted_end(bytes, at)),
        [b'\'', b'r', b'#', next, ..] if is_word(*next) => (TokenKind::Lifetime, word_end(bytes, at + 3)),
        [b'\'', ..] => match word_end(bytes, at + 1) {
            end if end > at + 1 && bytes.get(end) != Some(&b'\'') => (TokenKind::Lifetime, end),
            _ if bytes[at + 1..].iter().take(12).skip(1).any(|&byte| byte == b'\'') => {
                (TokenKind::Quoted, quoted_end(bytes, at))
            }
            _ => (TokenKind::Lifetime, at + 1),
        },
        // After a dot, `0.1` is two tuple fields.
        [b'0'..=b'9', ..] => (TokenKind::Number, if after_dot { word_end(bytes, at) } else { number_end(bytes, at) }),
        [first, ..] if is_word(*first) => word(bytes, at),
        [b'.', b'.', b'.' | b'=', ..] => (TokenKind::Mark, at + 3),
        [b':', b':', ..] | [b'.', b'.', ..] | [b'&', b'&', ..] | [b'|', b'|', ..] | [b'-' | b'=', b'>', ..] => {
            (TokenKind::Mark, at + 2)
        }
        // Angle brackets stay single, since they also pair up.
        [b'=' | b'!' | b'+' | b'-' | b'*' | b'/' | b'%' | b'^' | b'&' | b'|', b'=', ..] => (TokenKind::Mark, at + 2),
        _ => (TokenKind::Mark, at + 1),
    }
}

fn word(bytes: &[u8], at: usize) -> (TokenKind, usize) {
    let end = word_end(bytes, at);
    match (&bytes[at..end], bytes.get(end)) {
        (b"b" | b"c", Some(b'"')) | (b"b", Some(b'\'')) => (TokenKind::Quoted, quoted_end(bytes, end)),
        (b"r" | b"br" | b"cr", Some(b'"' | b'#')) => {
            let quote = end + bytes[end..].iter().take_while(|&&byte| byte == b'#').count();
            if bytes.get(quote) != Some(&b'"') {
                return (TokenKind::Name, word_end(bytes, quote));
            }
            let hashes = &bytes[end..quote];
            let mut ends = memchr::memchr_iter(b'"', &bytes[quote + 1..]).map(|offset| quote + 2 + offset);
            let close = ends.find(|&after| bytes[after..].starts_with(hashes));
            (TokenKind::Quoted, close.map_or(UNTERMINATED, |after| after + hashes.len()))
        }
        (word, _) if is_keyword(word) => (TokenKind::Keyword, end),
        _ => (TokenKind::Name, end),
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn word_end(bytes: &[u8], at: usize) -> usize {
    at + bytes[at..].iter().take_while(|&&byte| is_word(byte)).count()
}

fn number_end(bytes: &[u8], at: usize) -> usize {
    let end = word_end(bytes, at);
    match &bytes[end..] {
        [b'.', b'0'..=b'9', ..] => exponent_end(bytes, at, word_end(bytes, end + 1)),
        [b'.', next, ..] if *next != b'.' && !is_word(*next) => end + 1,
        _ => exponent_end(bytes, at, end),
    }
}

/// Extends the number in `start..end` over a signed exponent, as in `1e-3`.
fn exponent_end(bytes: &[u8], start: usize, end: usize) -> usize {
    let is_decimal = bytes[start..end - 1].iter().all(|byte| matches!(byte, b'0'..=b'9' | b'_' | b'.'));
    match &bytes[end - 1..] {
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] if is_decimal => word_end(bytes, end + 1),
        _ => end,
    }
}

fn quoted_end(bytes: &[u8], opening: usize) -> usize {
    let mut at = opening + 1;
    while let Some(offset) = bytes.get(at..).and_then(|rest| memchr2(bytes[opening], b'\\', rest)) {
        at += offset + 1;
        if bytes[at - 1] != b'\\' {
            return at;
        }
        at += 1;
    }
    UNTERMINATED
}

fn line_end(bytes: &[u8], at: usize) -> usize {
    let end = memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |offset| at + offset);
    end - usize::from(bytes[end - 1] == b'\r')
}

/// `None` if a block comment is not closed.
fn comment_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    if bytes[at + 1] == b'/' {
        return Some(line_end(bytes, at));
    }
    let mut depth = 0;
    while at < bytes.len() {
        match &bytes[at..] {
            [b'/', b'*', ..] => (depth, at) = (depth + 1, at + 2),
            [b'*', b'/', ..] if depth == 1 => return Some(at + 2),
            [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    None
}
