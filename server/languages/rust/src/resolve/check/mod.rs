//! Finds what rustc would reject in one file, without a build.
//!
//! The file is lowered again with locations, which the index does not store. Its imports and declarations are checked
//! by name resolution alone. Each body is inferred as for resolution, and then checked against the inferred types.
//!
//! Every check first asks whether the code is wrong by what the index knows, and then how complete that knowledge is.
//! A macro, a dependency or an inferred type lowers the [`Certainty`]; `completeness` has those rules.

mod body;
mod completeness;
mod duplicates;
mod impls;
mod items;
mod paths;
mod privacy;
mod type_paths;
mod types;

use std::cell::RefCell;

use cairn_language_api::{Certainty, Code, Facts, FileId, Finding, Name, Reference, Span};
use rustc_hash::FxHashMap;

pub(super) use self::completeness::CompletenessTables;
use super::context::{Context, ItemId, ScopeId, declarations_of};
use super::lower::Place;
use super::names::declared_name;
use super::output::Output;
use super::standard::STANDARD;
use crate::syntax::{Builds, ItemFlags, LocatedFile, Tokens, Word};

struct Checker<'a> {
    context: Context<'a>,
    file: FileId,
    text: &'a str,
    tokens: &'a Tokens<'a>,
    source: &'a LocatedFile,
    /// The highest certainty of any finding in this file.
    max_certainty: Certainty,
    /// By scope, the results of [`Checker::may_import_unknown_trait`].
    unknown_trait_scopes: RefCell<FxHashMap<ScopeId, bool>>,
    findings: Vec<Finding>,
}

/// The surroundings of the code that is being checked.
#[derive(Clone, Copy)]
struct Site {
    scope: ScopeId,
    item: Option<ItemId>,
    builds: Builds,
    /// In a macro's input or template, which the macro may rewrite.
    is_in_macro: bool,
}

impl Site {
    fn to_location(self) -> Place {
        Place { scope: self.scope, item: self.item, builds: self.builds }
    }
}

/// A finding before its site and its cause have limited its certainty.
struct Problem {
    code: Code,
    span: Span,
    certainty: Certainty,
    cause: Option<ItemId>,
    message: String,
}

impl Problem {
    fn new(code: Code, span: Span, message: String) -> Self {
        Problem { code, span, certainty: Certainty::Certain, cause: None, message }
    }

    fn caused_by(self, cause: ItemId) -> Self {
        Problem { cause: Some(cause), ..self }
    }

    fn certain_if(self, is_certain: bool) -> Self {
        self.at_most(if is_certain { Certainty::Certain } else { Certainty::IfChanged })
    }

    fn at_most(self, certainty: Certainty) -> Self {
        Problem { certainty: self.certainty.max(certainty), ..self }
    }
}

pub(super) fn check_file(context: Context, file: FileId, text: &str) -> Vec<Finding> {
    let Some(facts) = context.sources.facts(file) else { return Vec::new() };
    let tokens = Tokens::new(text);
    let Ok(source) = crate::syntax::lower_with_locations(text, &tokens) else { return Vec::new() };
    // Item indexes are valid only if `text` is the version that was indexed.
    if source.declarations != *declarations_of(context.sources, file) {
        return Vec::new();
    }
    let max_certainty = match (context.is_compiled(file), facts.has_errors) {
        (false, _) => Certainty::Possible,
        (true, true) => Certainty::IfChanged,
        (true, false) => Certainty::Certain,
    };
    let mut checker = Checker {
        context,
        file,
        text,
        tokens: &tokens,
        source: &source,
        max_certainty,
        unknown_trait_scopes: RefCell::default(),
        findings: Vec::new(),
    };
    checker.check_imports();
    checker.check_items();
    checker.check_generated_modules();
    checker.check_duplicates();
    let mut output = Output::new(context, &source.references, &source.bodies.declared);
    for body in &source.bodies.bodies {
        body::check_body(&mut checker, body, &mut output);
    }
    let mut findings = checker.findings;
    findings.sort_by(|left, right| (left.span, &left.message).cmp(&(right.span, &right.message)));
    findings.dedup();
    findings
}

impl<'a> Checker<'a> {
    fn report(&mut self, site: Site, problem: Problem) {
        // Code that no typical build includes may rely on declarations that the index ranks last.
        let site_limit = match (site.builds == Builds::NONE, problem.cause) {
            (true, Some(_)) => Certainty::Possible,
            (true, None) => Certainty::IfChanged,
            (false, _) => Certainty::Certain,
        };
        let may_be_excluded = |cause| site.builds.is_approximate() && self.context.item_builds(cause).is_approximate();
        let is_declared_exactly =
            problem.cause.is_none_or(|cause| !self.context.may_be_rewritten(cause) && !may_be_excluded(cause));
        let problem = problem.certain_if(is_declared_exactly && !site.is_in_macro);
        let limit = self.max_certainty.max(site_limit);
        if limit == Certainty::Possible && problem.certainty != Certainty::Certain {
            return;
        }
        let problem = problem.at_most(limit);
        // The field of a tuple struct has no symbol, so its owner stands for it.
        let mut causes = std::iter::successors(problem.cause, |&id| self.context.owner(id));
        let cause = causes.find_map(|id| self.context.symbol(id));
        let Problem { code, span, certainty, message, .. } = problem;
        self.findings.push(Finding { code, span, certainty, cause, message });
    }

    /// Returns `true` if neither the file nor `site` limits the certainty of a finding.
    fn can_be_certain(&self, site: Site) -> bool {
        self.max_certainty == Certainty::Certain && site.builds != Builds::NONE && !site.is_in_macro
    }

    /// In a template, repetitions and metavariables stand for code that the IR lacks.
    fn is_in_template(&self, site: Site) -> bool {
        site.item.is_some_and(|id| self.context.item(id).in_template)
    }

    fn get_last_token(&self, span: Span) -> Span {
        self.tokens.range(self.tokens.at(span.end.saturating_sub(1) as usize)).into()
    }

    fn get_item_site(&self, id: ItemId) -> Site {
        let item = self.context.item(id);
        Site {
            scope: self.context.scope_of(id),
            item: Some(id),
            builds: self.context.item_builds(id),
            is_in_macro: item.in_template || self.context.is_macro_input(id),
        }
    }

    fn get_reference(&self, word: Word) -> Option<&'a Reference> {
        let index = match word {
            Word::Used(index) => index,
            Word::Declared(_, index) => *self.source.bodies.declared.get(index as usize)?,
            Word::Bare(_) => return None,
        };
        self.source.references.get(index as usize)
    }

    fn get_name(&self, word: Word) -> Name {
        self.get_reference(word).map_or_else(|| declared_name(word), |reference| reference.name)
    }

    /// `None` for a word that is no reference.
    fn get_span(&self, word: Word) -> Option<Span> {
        self.get_reference(word).map(|reference| reference.span)
    }

    fn get_spelling(&self, word: Word) -> &'a str {
        self.get_span(word).map_or("", |span| span.of(self.text))
    }
}

impl<'a> Context<'a> {
    fn get_facts(self, id: ItemId) -> Option<&'a Facts> {
        if id.is_standard() { Some(&STANDARD.facts) } else { self.sources.facts(id.file) }
    }

    fn has_flag(self, id: ItemId, flag: ItemFlags) -> bool {
        self.item(id).flags.contains(flag)
    }

    /// Returns the item's own name, or its index for the field of a tuple struct.
    fn format_name(self, id: ItemId) -> String {
        if let Some(symbol) = self.symbol(id) {
            return self.sources.name_of(symbol).to_owned();
        }
        match self.get_facts(id).zip(self.item(id).symbol) {
            Some((facts, symbol)) => facts.name_of(facts.symbol(symbol)).to_owned(),
            None => {
                let index = self.owner(id).and_then(|owner| self.members(owner).position(|(member, _)| member == id));
                index.map_or_else(|| "_".to_owned(), |index| index.to_string())
            }
        }
    }

    /// Returns `Owner::name` for a member, and the name for any other item.
    fn format_item(self, id: ItemId) -> String {
        match self.owner(id) {
            Some(owner) => format!("{}::{}", self.format_name(owner), self.format_name(id)),
            None => self.format_name(id),
        }
    }
}

/// Returns `1 argument` or `2 arguments`.
fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
