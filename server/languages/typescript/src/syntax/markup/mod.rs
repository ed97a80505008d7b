//! A tolerant tokenizer for the HTML of templates. It finds the tags and the embedded code, and parses no code.
//!
//! In Vue, `<a :b="c">{{ d }}</a>` gives `Open(a, [:b = c])`, `Code(d)` and `Close`. The tokens are a flat list, so
//! that nesting costs no stack.

mod blocks;
mod code;

use cairn_language_api::Span;
use memchr::memmem;

pub(super) use self::code::split_top_level;
use super::Framework;

/// How many unclosed elements an end tag may close. It keeps stray end tags from taking quadratic time.
const MAX_UNCLOSED_ELEMENTS: usize = 64;
const VOID_ELEMENTS: [&str; 13] =
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"];

pub(super) enum Token {
    Open(Element),
    /// Ends the element whose `Open` token has `open_index`, and all inside it. `name` is that of the end tag.
    Close {
        open_index: usize,
        name: Option<Span>,
    },
    /// An interpolation, or a Svelte block tag such as `#if a`.
    Code(Code),
    /// Angular's `@keyword (header) {`, or `@let header;`.
    Block {
        keyword: Span,
        header: Span,
    },
    BlockEnd,
}

pub(super) struct Element {
    pub name: Span,
    pub attributes: Vec<Attribute>,
    /// The content of an element that holds no markup, such as `<script>`.
    pub raw_text: Option<Span>,
    /// How many elements are open around it.
    pub depth: usize,
}

pub(super) struct Attribute {
    /// Empty for `{shorthand}` and `{...spread}`.
    pub name: Span,
    /// Without its quotes.
    pub value: Option<Span>,
    /// The interpolations in the value.
    pub code: Vec<Code>,
}

/// Embedded code, without its braces.
pub(super) struct Code {
    pub span: Span,
    /// The elements that are expressions within it, in Astro.
    pub markup: Vec<Span>,
}

impl Element {
    pub fn find_attribute(&self, text: &str, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name.of(text) == name)
    }

    pub fn get_value<'a>(&self, text: &'a str, name: &str) -> Option<&'a str> {
        Some(self.find_attribute(text, name)?.value?.of(text))
    }
}

struct Tokenizer<'a> {
    /// The file up to the end of the range being read.
    text: &'a str,
    offset: usize,
    framework: Framework,
    /// Whether top-level elements are the blocks of a Vue file.
    has_blocks: bool,
    /// How many Astro expressions are open around the range.
    nesting: usize,
    tokens: Vec<Token>,
    /// The name and token index of each open element.
    open_elements: Vec<(&'a str, usize)>,
}

/// Returns the tokens of `range`. With `has_blocks`, only `<template>` holds markup at the top level.
pub(super) fn tokenize(text: &str, range: Span, framework: Framework, has_blocks: bool) -> Vec<Token> {
    let mut tokenizer = Tokenizer::new(&text[..range.end as usize], range.start as usize, framework);
    tokenizer.has_blocks = has_blocks;
    while tokenizer.read_token() {}
    tokenizer.tokens
}

impl<'a> Tokenizer<'a> {
    fn new(text: &'a str, offset: usize, framework: Framework) -> Self {
        Self { text, offset, framework, has_blocks: false, nesting: 0, tokens: Vec::new(), open_elements: Vec::new() }
    }

    fn get_rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.offset..]
    }

    fn skip_while(&mut self, predicate: impl Fn(u8) -> bool) -> Span {
        let start = self.offset;
        self.offset += self.get_rest().iter().take_while(|&&byte| predicate(byte)).count();
        (start..self.offset).into()
    }

    /// Moves past `delimiter`, or to the end, and returns what lies before it.
    fn skip_past(&mut self, delimiter: &str) -> Span {
        let start = self.offset;
        let end = memmem::find(self.get_rest(), delimiter.as_bytes()).map_or(self.text.len(), |index| start + index);
        self.offset = self.text.len().min(end + delimiter.len());
        (start..end).into()
    }

    fn has_single_braces(&self) -> bool {
        matches!(self.framework, Framework::Svelte | Framework::Astro)
    }

    /// Returns `false` at the end of the text.
    fn read_token(&mut self) -> bool {
        self.skip_while(|byte| !matches!(byte, b'<' | b'{' | b'}' | b'@'));
        match self.get_rest() {
            [] => return false,
            [b'<', b'!', b'-', b'-', ..] => _ = self.skip_past("-->"),
            [b'<', b'/', ..] => self.read_end_tag(),
            [b'<', first, ..] if first.is_ascii_alphabetic() || *first == b'>' => self.read_start_tag(),
            [b'{', ..] if self.has_single_braces() || self.get_rest().starts_with(b"{{") => {
                let code = self.read_interpolation();
                self.tokens.push(Token::Code(code));
            }
            [b'{' | b'}' | b'@', ..] if self.framework == Framework::Angular => self.read_block(),
            _ => self.offset += 1,
        }
        true
    }

    fn read_interpolation(&mut self) -> Code {
        if self.has_single_braces() {
            return self.read_braced_code();
        }
        self.offset += "{{".len();
        Code { span: self.skip_past("}}"), markup: Vec::new() }
    }

    fn read_tag_name(&mut self) -> Span {
        self.skip_while(|byte| !byte.is_ascii_whitespace() && !matches!(byte, b'>' | b'/' | b'{'))
    }

    fn read_end_tag(&mut self) {
        self.offset += "</".len();
        let name = self.read_tag_name();
        self.skip_past(">");
        let mut candidates = self.open_elements.iter().enumerate().rev().take(MAX_UNCLOSED_ELEMENTS);
        if let Some((depth, &(_, open_index))) = candidates.find(|(_, (open, _))| *open == name.of(self.text)) {
            self.open_elements.truncate(depth);
            self.tokens.push(Token::Close { open_index, name: Some(name) });
        }
    }

    fn read_start_tag(&mut self) {
        self.offset += 1;
        let name = self.read_tag_name();
        let mut element = Element { name, attributes: Vec::new(), raw_text: None, depth: self.open_elements.len() };
        let mut is_closed = VOID_ELEMENTS.contains(&name.of(self.text));
        loop {
            self.skip_while(|byte| byte.is_ascii_whitespace());
            match self.get_rest() {
                [] => break,
                [b'>', ..] => {
                    self.offset += 1;
                    break;
                }
                [b'/', b'>', ..] => {
                    self.offset += 1;
                    is_closed = true;
                }
                [b'/', b'/', ..] if self.has_single_braces() => _ = self.skip_past("\n"),
                [b'/', b'*', ..] if self.has_single_braces() => _ = self.skip_past("*/"),
                [b'/' | b'=', ..] => self.offset += 1,
                _ => element.attributes.push(self.read_attribute()),
            }
        }
        if !is_closed && self.holds_raw_text(&element) {
            element.raw_text = Some(self.skip_past(&format!("</{}", name.of(self.text))));
            self.skip_past(">");
            is_closed = true;
        }
        let open_index = self.tokens.len();
        self.tokens.push(Token::Open(element));
        if is_closed {
            self.tokens.push(Token::Close { open_index, name: None });
        } else {
            self.open_elements.push((name.of(self.text), open_index));
        }
    }

    fn holds_raw_text(&self, element: &Element) -> bool {
        match element.name.of(self.text) {
            "script" | "style" => true,
            "template" if self.has_blocks && element.depth == 0 => {
                element.get_value(self.text, "lang").is_some_and(|language| language != "html")
            }
            _ => self.has_blocks && element.depth == 0 || element.find_attribute(self.text, "is:raw").is_some(),
        }
    }

    fn read_attribute(&mut self) -> Attribute {
        let mut attribute = Attribute { name: (self.offset..self.offset).into(), value: None, code: Vec::new() };
        if !(self.has_single_braces() && self.get_rest().starts_with(b"{")) {
            attribute.name = self.skip_while(|byte| !byte.is_ascii_whitespace() && !matches!(byte, b'=' | b'>' | b'/'));
            self.skip_while(|byte| byte.is_ascii_whitespace());
            if !self.get_rest().starts_with(b"=") {
                return attribute;
            }
            self.offset += 1;
            self.skip_while(|byte| byte.is_ascii_whitespace());
        }
        let is_astro = self.framework == Framework::Astro;
        let is_quote = |byte: &u8| matches!(byte, b'"' | b'\'') || is_astro && *byte == b'`';
        let quote = self.get_rest().first().copied().filter(is_quote);
        self.offset += usize::from(quote.is_some());
        let start = self.offset;
        let has_braced_code = self.framework == Framework::Svelte || is_astro && quote.is_none();
        while let Some(&byte) = self.get_rest().first() {
            let ends_unquoted = || byte.is_ascii_whitespace() || byte == b'>' || self.get_rest().starts_with(b"/>");
            if quote.map_or_else(ends_unquoted, |quote| quote == byte) {
                break;
            }
            let is_interpolation = self.framework == Framework::Angular && self.get_rest().starts_with(b"{{");
            if is_interpolation || has_braced_code && byte == b'{' {
                attribute.code.push(self.read_interpolation());
                if attribute.name.range().is_empty() {
                    break;
                }
            } else {
                self.offset += 1;
            }
        }
        attribute.value = Some((start..self.offset).into());
        self.offset = self.text.len().min(self.offset + usize::from(quote.is_some()));
        if quote == Some(b'`') {
            attribute.code.push(Code { span: (start - 1..self.offset).into(), markup: Vec::new() });
        }
        attribute
    }
}
