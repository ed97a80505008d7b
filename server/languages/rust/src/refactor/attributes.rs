//! The attributes of a declaration, with `cfg_attr` unwrapped.

use std::ops::Range;

use cairn_language_api::Symbol;

use crate::syntax::{TokenKind, Tokens};

/// Ranges are of token indexes.
pub(super) struct Attribute<'a> {
    pub path: Range<usize>,
    /// The last segment of `path`.
    pub name: &'a str,
    pub arguments: Range<usize>,
    /// The predicate of the `cfg_attr` around it.
    pub condition: Option<Range<usize>>,
}

pub(super) struct Attributes<'a> {
    tokens: &'a Tokens<'a>,
    pub list: Vec<Attribute<'a>>,
}

impl<'a> Attributes<'a> {
    pub fn of_symbol(tokens: &'a Tokens<'a>, symbol: &Symbol) -> Self {
        let range = tokens.at(symbol.span.start as usize)..tokens.at(symbol.name_span.start as usize);
        let mut attributes = Self { tokens, list: Vec::new() };
        for opener in tokens.level(range).filter_map(|index| tokens.attribute(index)) {
            attributes.add_entry(opener + 1, None);
        }
        attributes
    }

    fn add_entry(&mut self, start: usize, condition: Option<Range<usize>>) {
        let tokens = self.tokens;
        let last = (start..).step_by(2).find(|&index| tokens.text(index + 1) != "::").unwrap_or(start);
        let arguments = if tokens.kind(last + 1) == TokenKind::Open { tokens.inside(last + 1) } else { last..last };
        if tokens.text(last) != "cfg_attr" {
            return self.list.push(Attribute { path: start..last + 1, name: tokens.text(last), arguments, condition });
        }
        let commas: Vec<usize> = tokens.level(arguments.clone()).filter(|&index| tokens.text(index) == ",").collect();
        for &comma in commas.iter().filter(|&&comma| comma + 1 < arguments.end) {
            self.add_entry(comma + 1, Some(arguments.start..commas[0]));
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.list.iter().any(|attribute| attribute.name == name)
    }

    /// Returns the first of `traits` that is derived, with the attribute that derives it.
    pub fn find_derive(&self, traits: &[&str]) -> Option<(&'a str, &Attribute<'a>)> {
        let mut derives = self.list.iter().filter(|attribute| attribute.name == "derive");
        derives.find_map(|derive| {
            let mut names = derive.arguments.clone().map(|index| self.tokens.text(index));
            Some((names.find(|name| traits.contains(name))?, derive))
        })
    }

    /// Returns the token of `key` in `#[name(key, …)]` or `#[name(key = …)]`, for any of `names`.
    pub fn find_option(&self, names: &[&str], key: &str) -> Option<usize> {
        let attributes = self.list.iter().filter(|attribute| names.contains(&attribute.name));
        let mut indexes = attributes.flat_map(|attribute| self.tokens.level(attribute.arguments.clone()));
        indexes.find(|&index| self.tokens.text(index) == key && matches!(self.tokens.previous(index), "(" | ","))
    }

    pub fn has_option(&self, names: &[&str], keys: &[&str]) -> bool {
        keys.iter().any(|key| self.find_option(names, key).is_some())
    }

    /// Returns the string in `#[name(key = "string")]`, and `Some("")` if `key` has another form.
    pub fn find_string(&self, names: &[&str], key: &str) -> Option<&'a str> {
        let index = self.find_option(names, key)?;
        Some(self.tokens.string(index + 2).filter(|_| self.tokens.text(index + 1) == "=").unwrap_or_default())
    }
}

/// Returns the opening bracket of the attribute that contains the token at `index`.
pub(super) fn find_enclosing_attribute(tokens: &Tokens, index: usize) -> Option<usize> {
    let mut groups = std::iter::successors(tokens.enclosing(index), |&inner| tokens.enclosing(inner));
    groups.find(|&opener| tokens.previous(opener) == "#")
}
