//! Modules that a macro declares from a list of names, as in `flatten!(jobs, queue);`.
//!
//! To change such a declaration, its name is taken out of the list and its expansion is written by hand. That is done
//! only for a macro that expands each name to `mod name;` and at most a `use name::*;`.

use std::collections::BTreeMap;
use std::ops::Range;

use cairn_language_api::refactor::text::{extend_to_lines, get_indentation};
use cairn_language_api::refactor::{RefactorError, Rewrite};
use cairn_language_api::{Database, FileId, Span, SymbolId};

use super::tokens::{find_path_start, get_span, with_tokens};
use crate::syntax::{Header, TokenKind, Tokens, visibility_end};

/// What the invocation expands one name to.
pub(super) struct ModuleExpansion {
    /// The attributes of the invocation, each followed by a line break.
    pub attributes: String,
    pub is_public: bool,
    /// `pub use` or `use`, if the module's items are imported with a glob.
    pub glob_import: Option<String>,
}

/// The names that leave their invocations, each with the items to write after the invocation.
#[derive(Default)]
pub(super) struct Extractions(BTreeMap<FileId, BTreeMap<Span, String>>);

pub(super) fn is_declared_by_macro(database: &dyn Database, symbol: SymbolId) -> bool {
    database.facts(symbol.file).is_some_and(|facts| facts.is_generated(symbol.index))
}

/// Returns `None` unless the invocation that declares `module` is a list of names with a simple expansion.
pub(super) fn find_module_expansion(database: &dyn Database, module: SymbolId) -> Option<ModuleExpansion> {
    let text = database.unmasked_text(module.file);
    let tokens = Tokens::new(&text);
    let list = tokens.enclosing(tokens.at(database.symbol(module).name_span.start as usize))?;
    let is_name_list =
        tokens.inside(list).all(|index| tokens.kind(index) == TokenKind::Name || tokens.text(index) == ",");
    if tokens.previous(list) != "!" || !is_name_list {
        return None;
    }
    let macro_span = Span::from(tokens.range(list - 2));
    let definition =
        database.sites_in(module.file).iter().find(|site| site.reference.span == macro_span)?.target.symbol()?;
    let definition_text = database.unmasked_text(definition.file);
    let rules = Tokens::new(database.symbol(definition).span.of(&definition_text));
    let mut arrows = (0..rules.count()).filter(|&index| rules.text(index) == "=>");
    let template = arrows.next().filter(|_| arrows.next().is_none())? + 1;
    let repetition = Some(template + 2).filter(|&opener| rules.previous(opener) == "$" && rules.text(opener) == "(");
    let items = match repetition {
        Some(opener) if rules.after(opener) + 1 == rules.partner(template) => rules.inside(opener),
        _ => rules.inside(template),
    };
    // Returns the visibility of the item at `start`, and the end of the item, if it has these tokens. `_` is any name.
    let match_item = |start: usize, pattern: &[&str]| {
        let keyword = if rules.text(start) == "pub" { visibility_end(&rules, start) } else { start };
        let is_match =
            (keyword..).zip(pattern).all(|(index, &expected)| expected == "_" || rules.text(index) == expected);
        is_match.then(|| ((start..keyword).map(|index| rules.text(index)).collect::<String>(), keyword + pattern.len()))
    };
    let (visibility, module_end) = match_item(items.start, &["mod", "$", "_", ";"])?;
    let import = match_item(module_end, &["use", "$", "_", "::", "*", ";"])
        .or_else(|| match_item(module_end, &["use", "self", "::", "$", "_", "::", "*", ";"]));
    let attributes = Header::before(&tokens, find_path_start(&tokens, list - 2)).attributes;
    let format_attribute = |start| format!("{}\n", get_span(&tokens, start..tokens.after(start + 1)).of(&text));
    (import.as_ref().map_or(module_end, |&(_, end)| end) == items.end).then(|| ModuleExpansion {
        attributes: tokens.level(attributes).filter(|&index| tokens.text(index) == "#").map(format_attribute).collect(),
        is_public: visibility == "pub",
        glob_import: import.map(|(visibility, _)| format!("{visibility} use").trim_start().to_owned()),
    })
}

impl ModuleExpansion {
    /// Returns the glob import of the module at `path`, or an empty string if there is none.
    pub fn format_import(&self, path: &str) -> String {
        self.glob_import.as_ref().map_or_default(|keyword| format!("{}{keyword} {path}::*;\n", self.attributes))
    }
}

impl Extractions {
    pub fn add(&mut self, database: &dyn Database, module: SymbolId, items: String) {
        self.0.entry(module.file).or_default().insert(database.symbol(module).name_span, items);
    }

    pub fn apply(self, rewrite: &mut Rewrite) -> Result<(), RefactorError> {
        for (file, names) in self.0 {
            let text = rewrite.read_text(file)?;
            with_tokens(rewrite, file, |rewrite, tokens| {
                let mut lists: BTreeMap<usize, Vec<(usize, String)>> = BTreeMap::new();
                for (span, items) in names {
                    let name = tokens.at(span.start as usize);
                    lists.entry(tokens.enclosing(name).unwrap_or(name)).or_default().push((name, items));
                }
                lists.into_iter().for_each(|(list, names)| extract_names(rewrite, file, &text, tokens, list, &names));
            })?;
        }
        Ok(())
    }
}

fn extract_names(
    rewrite: &mut Rewrite,
    file: FileId,
    text: &str,
    tokens: &Tokens,
    list: usize,
    names: &[(usize, String)],
) {
    let start = Header::before(tokens, find_path_start(tokens, list - 2)).attributes.start;
    let invocation = get_span(tokens, start..tokens.after(list) + usize::from(tokens.text(tokens.after(list)) == ";"));
    let newline = format!("\n{}", get_indentation(text, invocation.start as usize));
    let items = names.iter().flat_map(|(_, items)| items.lines()).collect::<Vec<_>>().join(&newline);
    let is_extracted = |index: usize| names.iter().any(|&(name, _)| name == index);
    let Some(last_kept) = tokens.inside(list).rfind(|&index| tokens.text(index) != "," && !is_extracted(index)) else {
        let span = if items.is_empty() { extend_to_lines(text, invocation) } else { invocation };
        return rewrite.replace(file, span, items);
    };
    for &(name, _) in names {
        let end = name + 1 + usize::from(tokens.text(name + 1) == ",");
        let bytes: Range<usize> = match name < last_kept {
            true => tokens.range(name).start..tokens.range(end).start,
            false => tokens.range(name - 1 - usize::from(tokens.previous(name) == ",")).end..tokens.range(name).end,
        };
        rewrite.replace(file, bytes.into(), "");
    }
    if !items.is_empty() {
        rewrite.insert(file, invocation.end as usize, newline + &items);
    }
}
