//! Turns the leaves of a tree into tokens that Prettier and similar formatters do not change.
//!
//! Semicolons and grouping parentheses are optional, so they are replaced by the structure that they express: an
//! implicit token ends each statement, and a pair of them surrounds each operator expression. `(a * b) + c;` and
//! `a * b + c` both become `⟨ ⟨ a * b ⟩ + c ⟩ ;`, while `a * (b + c)` becomes `⟨ a * ⟨ b + c ⟩ ⟩ ;`.
//!
//! Text that no leaf covers, because it was hidden from the grammar, is split at white space.

use cairn_language_api::{Span, Token, TokenKind};
use tree_sitter::Node;

use super::get_span;

/// Every decimal of up to this many characters has its own `f64`.
const MAX_EXACT_NUMBER_LENGTH: usize = 15;

pub(super) struct Normalizer<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    /// The end of the text that has been read.
    offset: usize,
    /// The number of `⟨` that wait for the next token, whose span they take.
    pending_opener_count: usize,
    /// A comma that is dropped if a closing bracket follows.
    pending_comma: Option<Span>,
    previous_text: &'a str,
}

impl<'a> Normalizer<'a> {
    pub fn new(text: &'a str) -> Self {
        let offset = text.len() - text.trim_start_matches('\u{feff}').len();
        Self { text, tokens: Vec::new(), offset, pending_opener_count: 0, pending_comma: None, previous_text: "" }
    }

    pub fn finish(mut self) -> Vec<Token> {
        self.push_words(self.text.len());
        self.tokens
    }

    /// Returns `true` if the children of `node` have to be visited.
    pub fn enter_node(&mut self, node: Node, parent: Option<Node>) -> bool {
        let span = get_span(node);
        let text = span.of(self.text);
        let parent_kind = parent.map_or("", |parent| parent.kind());
        let is_string = node.kind() == "string" && node.is_named();
        let is_jsx_space = node.kind() == "jsx_expression" && matches!(text, "{\" \"}" | "{' '}");
        if node.child_count() > 0 && !is_string && !is_jsx_space {
            self.pending_opener_count += usize::from(is_operator_expression(node));
            return true;
        }
        self.push_words(node.start_byte());
        match node.kind() {
            "jsx_text" | "program" => self.push_words(node.end_byte()),
            "comment" | "html_comment" => {}
            _ if is_jsx_space || text.is_empty() => {}
            "string" if is_string => {
                let is_key = parent.and_then(|parent| parent.child(0)) == Some(node) && has_key(parent_kind);
                self.push_text(span, &normalize_string(text, is_key));
            }
            "number" if node.is_named() => self.push_text(span, &normalize_number(text)),
            "(" | ")" if parent.is_some_and(|parent| has_optional_parentheses(parent, self.text)) => {}
            "|" | "&" if parent.is_some_and(|parent| parent.start_byte() == node.start_byte()) => {}
            ";" if parent_kind == "for_statement" => self.push_implicit(";"),
            ";" if parent_kind == "empty_statement" || is_terminated(parent_kind) || has_members(parent_kind) => {}
            ";" if text != ";" => {}
            "," if has_members(parent_kind) => {}
            // A comma after another or after `[` is a hole in an array.
            "," if self.pending_comma.is_none() && self.previous_text != "[" => self.pending_comma = Some(span),
            _ => self.push_text(span, text),
        }
        self.offset = self.offset.max(node.end_byte());
        false
    }

    pub fn leave_node(&mut self, node: Node, parent: Option<Node>) {
        let parent_kind = parent.map_or("", |parent| parent.kind());
        if node.child_count() > 0 && is_operator_expression(node) {
            self.push_implicit("⟩");
        }
        let is_member = has_members(parent_kind) && node.is_named() && !node.is_extra() && node.kind() != "decorator";
        let is_empty_body = node.kind() == "empty_statement" && parent_kind.ends_with("_statement");
        if is_member || is_empty_body || node.is_named() && is_terminated(node.kind()) {
            self.push_implicit(";");
        }
    }

    /// Adds a token for each word from `self.offset` to `end`.
    fn push_words(&mut self, end: usize) {
        let mut start = self.offset;
        for piece in self.text.get(start..end).unwrap_or_default().split_inclusive(char::is_whitespace) {
            let word = piece.trim_end();
            if !word.is_empty() {
                self.push_text((start..start + word.len()).into(), word);
            }
            start += piece.len();
        }
        self.offset = self.offset.max(end);
    }

    fn push_text(&mut self, span: Span, text: &str) {
        if let Some(comma) = self.pending_comma.take().filter(|_| !matches!(text, ")" | "]" | "}" | ">")) {
            self.tokens.push(Token::new(comma, ",", TokenKind::Separator));
        }
        let opener_count = std::mem::take(&mut self.pending_opener_count);
        self.tokens.extend(std::iter::repeat_n(Token::new(span, "⟨", TokenKind::Implicit), opener_count));
        self.tokens.push(Token::new(span, text, TokenKind::Text));
        self.previous_text = span.of(self.text);
    }

    fn push_implicit(&mut self, text: &str) {
        if let Some(span) = self.tokens.last().map(|last| last.span) {
            self.tokens.push(Token::new(span, text, TokenKind::Implicit));
        }
    }
}

/// Returns `true` for an expression or a type whose extent parentheses can change.
fn is_operator_expression(node: Node) -> bool {
    match node.kind() {
        // `| A` is just `A`.
        "union_type" | "intersection_type" => node.child(0).is_some_and(|first| first.is_named()),
        "binary_expression"
        | "unary_expression"
        | "update_expression"
        | "ternary_expression"
        | "await_expression"
        | "yield_expression"
        | "assignment_expression"
        | "augmented_assignment_expression"
        | "sequence_expression"
        | "as_expression"
        | "satisfies_expression"
        | "type_assertion"
        | "arrow_function"
        | "new_expression"
        | "function_type"
        | "constructor_type"
        | "conditional_type"
        | "index_type_query"
        | "readonly_type"
        | "type_query"
        | "infer_type" => true,
        _ => false,
    }
}

fn has_optional_parentheses(node: Node, text: &str) -> bool {
    let is_only_child = |child: Node| node.named_child_count() == 1 && child.child_count() == 1;
    match node.kind() {
        "parenthesized_type" => true,
        // `(a?.b).c` throws where `a?.b.c` does not.
        "parenthesized_expression" => {
            let is_chain = |inner: Node| matches!(inner.kind(), "member_expression" | "call_expression");
            let is_receiver = text[node.end_byte()..].starts_with(['.', '[', '(']);
            !(is_receiver && node.named_child(0).is_some_and(is_chain) && get_span(node).of(text).contains("?."))
        }
        // `(x) => x` and `x => x`.
        "formal_parameters" => {
            node.named_child(0).is_some_and(is_only_child) && text[node.end_byte()..].trim_start().starts_with("=>")
        }
        // `new A()` and `new A`.
        "arguments" => {
            node.named_child_count() == 0 && node.parent().is_some_and(|call| call.kind() == "new_expression")
        }
        _ => false,
    }
}

/// Returns `true` for a statement that ends with an optional semicolon.
fn is_terminated(kind: &str) -> bool {
    matches!(
        kind,
        "expression_statement"
            | "lexical_declaration"
            | "variable_declaration"
            | "return_statement"
            | "throw_statement"
            | "break_statement"
            | "continue_statement"
            | "debugger_statement"
            | "do_statement"
            | "import_statement"
            | "import_alias"
            | "export_statement"
            | "type_alias_declaration"
            | "function_signature"
            | "ambient_declaration"
    )
}

/// Returns `true` for a body whose members are separated by semicolons, commas or line breaks.
fn has_members(kind: &str) -> bool {
    matches!(kind, "class_body" | "interface_body" | "object_type")
}

fn has_key(kind: &str) -> bool {
    matches!(kind, "pair" | "pair_pattern" | "property_signature" | "method_definition" | "enum_assignment")
}

/// Removes the choice of quotes, and the quotes of a key that needs none.
fn normalize_string(literal: &str, is_key: bool) -> String {
    let content = literal.get(1..literal.len().saturating_sub(1)).unwrap_or(literal);
    if is_key && crate::syntax::is_identifier(content) {
        return content.to_owned();
    }
    let mut normalized = String::from('"');
    let mut characters = content.chars();
    while let Some(character) = characters.next() {
        let escaped = (character == '\\').then(|| characters.next()).flatten();
        normalized.extend((!matches!(escaped, Some('"' | '\''))).then_some(character).into_iter().chain(escaped));
    }
    normalized
}

fn normalize_number(literal: &str) -> String {
    let is_legacy_octal = matches!(literal.as_bytes(), [b'0', b'0'..=b'9', ..]);
    match literal.parse::<f64>() {
        Ok(value) if literal.len() <= MAX_EXACT_NUMBER_LENGTH && !is_legacy_octal => value.to_string(),
        _ => literal.to_ascii_lowercase(),
    }
}
