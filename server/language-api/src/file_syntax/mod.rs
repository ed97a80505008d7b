//! The syntax of one file in language-neutral terms. It is parsed on demand and never stored.
//!
//! ```ignore
//! let old = facts.language.parse_syntax(path, old_text)?;
//! let new = facts.language.parse_syntax(path, new_text)?;
//! if old.hash_header(old_symbol) != new.hash_header(new_symbol) {
//!     // More than layout, comments or the body changed.
//!     if let (Some(old), Some(new)) = (old.get_signature(old_symbol), new.get_signature(new_symbol)) {
//!         let breaks_callers = !new.accepts_calls_to(old);
//!     }
//! }
//! let arguments = &new.find_call(reference.span)?.arguments;
//! ```
//!
//! Symbols and references must come from the facts of the same text. Overloads are separate symbols, each with its
//! own signature.

mod nodes;
mod signature;
mod tokens;

pub use self::nodes::{
    Argument, ArgumentKind, Assertion, Attribute, AttributeKind, Binding, Call, Import, ImportKind, Match, Statement,
    StringLiteral, Visibility,
};
pub use self::signature::{Fragment, Parameter, ParameterKind, Signature};
pub use self::tokens::{Token, TokenKind, hash_tokens};
use crate::{Flags, Span, Symbol, SymbolKind};

/// A language fills the lists and calls [`FileSyntax::finish`], after which each list is in text order.
#[derive(Clone, Debug, Default)]
pub struct FileSyntax {
    /// Normalized, so that a formatter's output has the same tokens as its input. Added in text order.
    pub tokens: Vec<Token>,
    pub comments: Vec<Span>,
    pub strings: Vec<StringLiteral>,
    pub imports: Vec<Import>,
    /// Also decorators and annotations.
    pub attributes: Vec<Attribute>,
    /// The explicit visibility modifiers.
    pub visibilities: Vec<(Span, Visibility)>,
    /// The names of the members that every implementer of their type has to supply.
    pub required_members: Vec<Span>,
    pub signatures: Vec<Signature>,
    /// Ordered by `callee`.
    pub calls: Vec<Call>,
    /// The statements and items directly in the file or in an inline module.
    pub statements: Vec<Statement>,
    /// Ordered by `operand_name`.
    pub assertions: Vec<Assertion>,
    pub matches: Vec<Match>,
}

impl FileSyntax {
    /// Sorts the lists and computes the hash of each [`Fragment`].
    pub fn finish(mut self) -> Self {
        self.comments.sort_unstable();
        self.strings.sort_by_key(|string| string.span.start);
        self.imports.sort_by_key(|import| import.span.start);
        self.attributes.sort_by_key(|attribute| attribute.span.start);
        self.visibilities.sort_by_key(|(span, _)| span.start);
        self.required_members.sort_unstable();
        self.signatures.sort_by_key(|signature| signature.start);
        self.calls.sort_by_key(|call| call.callee.start);
        self.statements.sort_by_key(|statement| statement.span.start);
        self.assertions.sort_by_key(|assertion| assertion.operand_name.start);
        self.matches.sort_by_key(|expression| expression.span.start);
        let mut signatures = std::mem::take(&mut self.signatures);
        for fragment in signatures.iter_mut().flat_map(Signature::fragments_mut) {
            fragment.hash = self.hash_span(fragment.span);
        }
        Self { signatures, ..self }
    }

    /// Returns the tokens that start inside `span`.
    pub fn get_tokens(&self, span: Span) -> &[Token] {
        select_in_span(&self.tokens, span, |token| token.span.start)
    }

    /// Hashes the code in `span`. Layout and comments are ignored, and literals are kept whole.
    pub fn hash_span(&self, span: Span) -> u64 {
        let tokens = self.get_tokens(span);
        // A terminator or a closing marker at the end belongs to the code around `span`.
        let length = tokens.iter().rposition(|token| token.kind == TokenKind::Text).map_or(0, |last| last + 1);
        hash_tokens(&tokens[..length])
    }

    /// Hashes the attributes and the signature of `symbol`, without its body, members or initial value.
    pub fn hash_header(&self, symbol: &Symbol) -> u64 {
        self.hash_span(Span { start: symbol.span.start, end: symbol.signature.end })
    }

    /// Hashes all of the code of `symbol`, with its attributes and members.
    pub fn hash_declaration(&self, symbol: &Symbol) -> u64 {
        self.hash_span(symbol.span)
    }

    /// Returns the signature of a function, or of a field that is declared with a function type.
    pub fn get_signature(&self, symbol: &Symbol) -> Option<&Signature> {
        let candidates = select_in_span(&self.signatures, symbol.signature, |signature| signature.start);
        let has_signature = symbol.kind.is_callable() || symbol.kind == SymbolKind::Field;
        candidates.iter().find(|signature| has_signature && signature.parameter_list.start >= symbol.name_span.start)
    }

    pub fn get_attributes(&self, symbol: &Symbol) -> &[Attribute] {
        select_in_span(&self.attributes, get_span_before_name(symbol), |attribute| attribute.span.start)
    }

    pub fn get_visibility(&self, symbol: &Symbol) -> Visibility {
        match select_in_span(&self.visibilities, get_span_before_name(symbol), |(span, _)| span.start).last() {
            Some(&(_, visibility)) => visibility,
            None if symbol.flags.has(Flags::PUBLIC) => Visibility::Public,
            None => Visibility::Private,
        }
    }

    pub fn is_required_member(&self, symbol: &Symbol) -> bool {
        self.required_members.binary_search(&symbol.name_span).is_ok()
    }

    pub fn get_comments(&self, span: Span) -> &[Span] {
        select_in_span(&self.comments, span, |comment| comment.start)
    }

    pub fn get_strings(&self, span: Span) -> &[StringLiteral] {
        select_in_span(&self.strings, span, |string| string.span.start)
    }

    pub fn get_imports(&self, span: Span) -> &[Import] {
        select_in_span(&self.imports, span, |import| import.span.start)
    }

    /// Returns the calls whose callee starts inside `span`.
    pub fn get_calls(&self, span: Span) -> &[Call] {
        select_in_span(&self.calls, span, |call| call.callee.start)
    }

    /// Returns the string literal that is all of `span`.
    pub fn find_string(&self, span: Span) -> Option<&StringLiteral> {
        self.get_strings(span).first().filter(|string| string.span == span)
    }

    /// Returns the call of the name at `callee`, which is the span of a reference.
    pub fn find_call(&self, callee: Span) -> Option<&Call> {
        self.get_calls(callee).first()
    }

    /// Returns the call on whose result `call` is made: `route` for the `get` in `route("/").get(list)`.
    pub fn find_receiver_call(&self, call: &Call) -> Option<&Call> {
        let preceding = self.get_tokens(Span { start: 0, end: call.callee.start });
        let receiver_end = preceding.iter().rev().filter(|token| token.kind == TokenKind::Text).nth(1)?.span.end;
        let earlier_calls = self.get_calls(Span { start: 0, end: call.callee.start });
        earlier_calls.iter().rev().find(|earlier| earlier.argument_list.end == receiver_end)
    }

    /// Returns the assertion that is applied to the value of the name at `operand_name`.
    pub fn find_assertion(&self, operand_name: Span) -> Option<&Assertion> {
        select_in_span(&self.assertions, operand_name, |assertion| assertion.operand_name.start).first()
    }
}

fn get_span_before_name(symbol: &Symbol) -> Span {
    Span { start: symbol.span.start, end: symbol.name_span.start }
}

/// Returns the elements of `sorted` whose `get_start` is inside `span`.
fn select_in_span<T>(sorted: &[T], span: Span, get_start: impl Fn(&T) -> u32) -> &[T] {
    let rest = &sorted[sorted.partition_point(|element| get_start(element) < span.start)..];
    &rest[..rest.partition_point(|element| get_start(element) < span.end)]
}
