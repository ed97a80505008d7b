//! What stands before a declaration's keyword: attributes, visibility and qualifiers.

use std::ops::Range;

use cairn_language_api::Name;

use super::tokens::{TokenKind, Tokens};
use super::{Builds, Visibility};

pub struct Header<'a> {
    tokens: &'a Tokens<'a>,
    /// The tokens of the outer attributes.
    pub attributes: Range<usize>,
    /// The tokens between the attributes and the keyword.
    pub qualifiers: Range<usize>,
}

/// The index after the `pub` or `pub(...)` at `at`.
pub fn visibility_end(tokens: &Tokens, at: usize) -> usize {
    let restricted = match tokens.text(at + 2) {
        "crate" | "super" | "self" => tokens.text(at + 3) == ")",
        word => word == "in",
    };
    if restricted && tokens.text(at + 1) == "(" { tokens.after(at + 1) } else { at + 1 }
}

impl<'a> Header<'a> {
    pub fn before(tokens: &'a Tokens<'a>, keyword: usize) -> Self {
        let mut first = keyword;
        loop {
            let previous = first.wrapping_sub(1);
            first = match tokens.text(previous) {
                "pub" | "const" | "async" | "unsafe" | "safe" | "default" | "auto" | "extern" => previous,
                ")" if tokens.previous(tokens.partner(previous)) == "pub" => tokens.partner(previous) - 1,
                _ if tokens.kind(previous) == TokenKind::Quoted && tokens.previous(previous) == "extern" => previous,
                _ => break,
            };
        }
        let mut start = first;
        while tokens.previous(start) == "]" && tokens.previous(tokens.partner(start - 1)) == "#" {
            start = tokens.partner(start - 1) - 1;
        }
        Header { tokens, attributes: start..first, qualifiers: first..keyword }
    }

    /// The `#![...]` attributes that start at `start`.
    pub fn inner(tokens: &'a Tokens<'a>, start: usize) -> Self {
        let mut end = start;
        while let Some(opener) = tokens.attribute(end).filter(|&opener| opener == end + 2) {
            end = tokens.after(opener);
        }
        Header { tokens, attributes: start..end, qualifiers: end..end }
    }

    /// The bytes before which the declaration has nothing, not even a doc comment.
    pub fn first_byte(&self) -> usize {
        let doc = self.tokens.doc(self.attributes.start..self.attributes.start + 1);
        doc.unwrap_or(self.tokens.range(self.attributes.start)).start
    }

    pub fn visibility(&self) -> Visibility {
        let (tokens, at) = (self.tokens, self.qualifiers.start);
        if tokens.text(at) != "pub" {
            return Visibility::Private;
        }
        match tokens.text(at + 2) {
            _ if visibility_end(tokens, at) == at + 1 => Visibility::Public,
            "self" => Visibility::Private,
            "super" => Visibility::Super,
            "in" => {
                let path = tokens.inside(at + 1).skip(1).map(|index| tokens.text(index));
                let segment_count = path.filter(|text| !matches!(*text, "::" | "$" | "self" | "crate")).count() as u8;
                match tokens.text(at + 3) {
                    "super" | "self" => Visibility::Ancestor(segment_count),
                    _ => Visibility::BelowRoot(segment_count),
                }
            }
            _ => Visibility::Crate,
        }
    }

    pub(super) fn is_async(&self) -> bool {
        self.tokens.find(self.qualifiers.clone(), "async").is_some()
    }

    /// The first token of each attribute, with the builds that `cfg_attr` limits it to.
    pub(super) fn entries(&self) -> impl Iterator<Item = (usize, Builds)> {
        let tokens = self.tokens;
        tokens.level(self.attributes.clone()).filter(move |&at| tokens.text(at) == "[").flat_map(move |opener| {
            let conditional = tokens.text(opener + 1) == "cfg_attr";
            let builds = if conditional { Builds::of_predicate(tokens, opener + 3) } else { Builds::ALL };
            let (range, separator) =
                if conditional { (tokens.inside(opener + 2), ",") } else { (opener + 1..opener + 2, "[") };
            tokens.level(range).filter(move |&at| tokens.previous(at) == separator).map(move |at| (at, builds))
        })
    }

    /// The first token of each attribute with this name.
    pub fn named(&self, name: &str) -> impl Iterator<Item = (usize, Builds)> {
        self.entries().filter(move |&(at, _)| self.tokens.text(at) == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.named(name).next().is_some()
    }

    pub(super) fn builds(&self) -> Builds {
        let tests = if self.marks_test() { Builds::TESTS } else { Builds::ALL };
        self.named("cfg").fold(tests, |builds, (at, when)| builds & (!when | Builds::of_predicate(self.tokens, at + 2)))
    }

    /// `#[test]`, `#[bench]`, or another crate's attribute such as `#[tokio::test]`.
    fn marks_test(&self) -> bool {
        let tokens = self.tokens;
        let last = |at: usize| if tokens.text(at + 1) == "::" { at + 2 } else { at };
        self.entries().any(|(at, _)| matches!(tokens.text(last(at)), "test" | "bench" | "rstest" | "test_case"))
    }

    pub(super) fn is_test(&self) -> bool {
        let mentions_test = |at: usize| self.tokens.inside(at + 1).any(|word| self.tokens.text(word) == "test");
        self.marks_test()
            || self.named("cfg").any(|(at, _)| mentions_test(at) && self.builds() & !Builds::TESTS == Builds::NONE)
    }

    pub(super) fn derives(&self) -> Box<[Name]> {
        let words = self.named("derive").flat_map(|(at, _)| self.tokens.inside(at + 1));
        words.filter(|&at| self.tokens.kind(at) == TokenKind::Name).map(|at| Name::new(self.tokens.text(at))).collect()
    }

    pub(super) fn paths(&self) -> Box<[(Builds, Box<str>)]> {
        self.named("path").filter_map(|(at, builds)| Some((builds, self.tokens.string(at + 2)?.into()))).collect()
    }
}
