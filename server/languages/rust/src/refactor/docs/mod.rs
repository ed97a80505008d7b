//! The names in a package's documentation that the tools check: those in doc tests and in links.

mod comments;
mod doc_tests;
mod links;

use cairn_language_api::refactor::Rewrite;
use cairn_language_api::refactor::text::has_word;
use cairn_language_api::{Confidence, FileId, Flags, SymbolId, Target};

use self::comments::Page;
use self::doc_tests::DocTests;
use super::tokens::{expand_shorthand, find_path_start, get_span};
use super::unresolved::may_refer_to;
use crate::resolve::Modules;
use crate::syntax::Tokens;

pub(super) fn update_for_rename(rewrite: &mut Rewrite, symbols: &[SymbolId], new: &str) {
    let database = rewrite.database;
    let pages = find_pages_naming(rewrite, symbols[0]);
    pages.iter().for_each(|page| links::update_links(rewrite, page, symbols, new));
    if !symbols.iter().any(|&member| database.symbol(member).flags.has(Flags::PUBLIC)) {
        return;
    }
    let tests = DocTests::for_symbol(database, &pages, symbols[0]);
    tests.visit_uses(|test, tokens, site| match site.target {
        Target::Symbol(symbol, Confidence::Certain) if symbols.contains(&symbol) => {
            if (0..tokens.count()).any(|index| tokens.name(index) == new.trim_start_matches("r#")) {
                test.add_ambiguous_site(rewrite, site, &format!("this doc test has a `{new}` already"));
            }
            let plain = (site.reference.span, new.to_owned());
            let (span, text) = if site.reference.shorthand { expand_shorthand(tokens, site, new) } else { plain };
            test.replace(rewrite, span, text);
        }
        Target::Symbol(symbol, _) if !symbols.contains(&symbol) => {}
        Target::External => {}
        _ if symbols.iter().any(|&member| may_refer_to(&*tests.fork, tokens, site, member)) => {
            test.add_ambiguous_site(rewrite, site, "this name in a doc test may or may not be the same one");
        }
        _ => {}
    });
}

/// `path` leads from the crate's root to the module's new location.
pub(super) fn update_for_move(rewrite: &mut Rewrite, module: SymbolId, path: &[String]) {
    let database = rewrite.database;
    if !database.symbol(module).flags.has(Flags::PUBLIC) {
        return;
    }
    DocTests::for_symbol(database, &find_pages_naming(rewrite, module), module).visit_uses(|test, tokens, site| {
        if site.target.symbol() != Some(module) {
            return;
        }
        let index = tokens.at(site.reference.span.start as usize);
        let start = find_path_start(tokens, index);
        let keeps_name = path.last().is_some_and(|name| name == tokens.text(index));
        let root = Modules::of(database).file(module.file).root;
        let own_crate = Modules::of(database).crate_name(module.file, root).map(|name| name.replace('-', "_"));
        if own_crate.as_deref() == Some(tokens.text(start)) && start < index {
            test.replace(rewrite, get_span(tokens, start + 2..index + 1), path.join("::"));
        } else if start < index || tokens.enclosing(index).is_some_and(|list| tokens.previous(list) == "::") {
            test.add_ambiguous_site(rewrite, site, "this path in a doc test leads through the module");
        } else if !keeps_name {
            test.replace(rewrite, site.reference.span, path.last().cloned().unwrap_or_default());
        }
    });
}

/// The documentation in a symbol's package that spells its name. The index has no table of the words in comments.
fn find_pages_naming(rewrite: &Rewrite, symbol: SymbolId) -> Vec<Page> {
    let database = rewrite.database;
    let name = rewrite.database.name_of(symbol);
    let mut pages = Vec::new();
    for &file in Modules::of(database).package_files(symbol.file) {
        let text = database.unmasked_text(file);
        if has_word(&text, name) {
            pages.extend(rewrite.read_text(file).ok().map(|text| Page::of_comments(file, text)));
        }
        if text.contains("include_str!") {
            let tokens = Tokens::new(&text);
            let included = list_included_pages(rewrite, file, &tokens);
            pages
                .extend(included.filter_map(|page| Some(Page::of_markdown(page, file, rewrite.read_text(page).ok()?))));
        }
    }
    pages.sort_by_key(|page| page.file);
    pages.dedup_by_key(|page| page.file);
    pages
}

/// The files of each `#[doc = include_str!("…")]`.
fn list_included_pages(rewrite: &Rewrite, file: FileId, tokens: &Tokens) -> impl Iterator<Item = FileId> {
    let directory = rewrite.database.file(file).path.parent().unwrap_or_default();
    let includes =
        (2..tokens.count()).filter(|&index| tokens.text(index) == "include_str" && tokens.text(index - 2) == "doc");
    includes.filter_map(move |index| rewrite.database.id_of(&directory.join(tokens.string(index + 3)?).ok()?))
}
