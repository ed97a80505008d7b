//! `macro_rules!`: what it does to items, and the names in its templates, which are what its rules expand to.
//!
//! A name in a template is looked up where the macro is called. So a template is read as code only if every call is
//! in the scope of the definition. In any other, only the paths from `$crate` or from a crate's name have one meaning.

use std::ops::Range;

use cairn_language_api::{Name, ReferenceKind};

use super::call_scopes::CallScopes;
use super::{Locals, Lowerer};
use crate::syntax::ir::*;
use crate::syntax::tree::{Fragment, Tree};
use crate::syntax::{Builds, Header, TokenKind};

/// How far back from `for` the name of a trait is looked for.
const MAX_ARGUMENT_TOKENS: usize = 64;

impl Lowerer<'_> {
    pub(super) fn macro_kind(&mut self, name: usize, header: &Header) -> ItemKind {
        self.consume(name.saturating_sub(2));
        let exported = header.has("macro_export");
        ItemKind::Macro {
            exported,
            is_read: !exported && self.stays_in_scope(name),
            imposes: self.imposed_builds(name + 1),
            implements: self.implemented_traits(name + 1),
            rules: Box::new(self.store_rules(name + 1)),
        }
    }

    /// The first `cfg` in a macro that takes items.
    fn imposed_builds(&self, opener: usize) -> Builds {
        let tokens = self.tokens;
        let mut rest = tokens.inside(opener).skip_while(|&at| tokens.text(at) != "item" || tokens.previous(at) != ":");
        let cfg = rest.find(|&at| tokens.text(at) == "cfg" && tokens.previous(at) == "[");
        cfg.map_or(Builds::ALL, |at| Builds::of_predicate(tokens, at + 2))
    }

    /// The `Trait` of each `Trait for` and `Trait<…> for` in a macro.
    fn implemented_traits(&self, opener: usize) -> Box<[Name]> {
        let tokens = self.tokens;
        let before_arguments = |keyword: usize| {
            let mut depth = 0;
            (keyword.saturating_sub(MAX_ARGUMENT_TOKENS)..keyword).rev().find(|&at| {
                let is_outside = depth == 0 && tokens.text(at) != ">";
                depth += i32::from(tokens.text(at) == ">") - i32::from(tokens.text(at) == "<");
                is_outside
            })
        };
        let names = tokens.inside(opener).filter(|&at| tokens.text(at) == "for").filter_map(before_arguments);
        names.filter(|&at| tokens.kind(at) == TokenKind::Name).map(|at| Name::new(tokens.name(at))).collect()
    }

    /// Whether the macro with this name token can be read as code, as far as this file tells.
    fn stays_in_scope(&mut self, name: usize) -> bool {
        let tokens = self.tokens;
        let is_unreadable = |at: usize| match tokens.text(at) {
            "crate" => tokens.previous(at) == "$",
            "mod" => tokens.text(at + 2) == ";" || tokens.text(at + 3) == ";",
            "use" => (at..tokens.count()).map(|at| tokens.text(at)).find(|it| matches!(*it, "$" | ";")) != Some(";"),
            word => word == "macro_rules",
        };
        self.call_scopes.get_or_insert_with(|| CallScopes::new(tokens)).settled.contains(&name)
            && !tokens.inside(name + 1).any(is_unreadable)
    }

    /// Whether a name in a template may mean something else at each call.
    pub(super) fn depends_on_call(&self, name: &str) -> bool {
        self.around.in_template && self.call_scopes.as_ref().is_some_and(|scopes| scopes.shadowing.contains(name))
    }

    /// Reads the rules in `rules` as code that declares no symbols. What the grammar rejects is left unresolved.
    pub(super) fn templates(&mut self, rules: Range<usize>) {
        let tokens = self.tokens;
        let is_template = |&at: &usize| tokens.previous(at) == "=>" && tokens.kind(at) == TokenKind::Open;
        for opener in tokens.level(rules).filter(is_template) {
            let has_names = tokens.inside(opener).any(|at| self.pending[at] && !tokens.is_metavariable(at));
            let tree = has_names.then(|| Tree::parse(tokens, Fragment::Block(opener)).ok()).flatten();
            if let Some(block) = tree.as_ref().filter(|tree| !tree.has_errors).and_then(|tree| tree.root().first()) {
                // Unlike an item, a macro sees the variables around it. Their types stay behind.
                self.body_with(self.locals.clone().unwrap_or_default(), None, |this| this.expr(block));
            }
        }
    }

    pub(super) fn crate_paths(&mut self, rules: Range<usize>) {
        let tokens = self.tokens;
        let goes_on = |&at: &usize| tokens.previous(at) == "::" && tokens.kind(at) == TokenKind::Name;
        // A check has no use for a path that the defining crate may be unable to follow.
        let follows_crate_names = self.locations.is_none();
        let starts_path = |&index: &usize| match tokens.previous(index) {
            "$" => tokens.text(index) == "crate",
            "::" | "." => false,
            _ => {
                follows_crate_names
                    && tokens.kind(index) == TokenKind::Name
                    && tokens.text(index).starts_with(char::is_lowercase)
            }
        };
        for first in rules.filter(starts_path) {
            let Some(last) = (first + 2..).step_by(2).take_while(goes_on).last() else { continue };
            let kind = match (tokens.text(last + 1), tokens.text(last + 2)) {
                ("!", _) => ReferenceKind::Macro,
                ("(", _) => ReferenceKind::Call,
                ("::", next) if next != "<" => ReferenceKind::Type,
                _ => ReferenceKind::Read,
            };
            self.body_with(Locals::default(), None, |this| {
                let word = |at| this.word(at, if at == last { kind } else { ReferenceKind::Type });
                let words = (first..=last).step_by(2).map(word);
                let path = Path { root: Root::Scope, segments: words.map(Segment::bare).collect() };
                match kind {
                    ReferenceKind::Macro => Expr::Macro(Box::new(path), Box::default(), Box::default()),
                    ReferenceKind::Type => Expr::Cast(Box::new((Expr::Unknown, Type::Path(path)))),
                    _ => Expr::Path(path),
                }
            });
        }
    }
}
