//! Links to items by their paths: `[Door]`, ``[`Door::close()`]``, `[text](crate::Door)` and `[label]: crate::Door`.

use cairn_language_api::refactor::Rewrite;
use cairn_language_api::refactor::text::find_words;
use cairn_language_api::{Name, SymbolId, SymbolKind};

use super::comments::Page;
use crate::refactor::tokens::list_inline_modules;
use crate::resolve::Modules;

pub(super) fn update_links(rewrite: &mut Rewrite, page: &Page, symbols: &[SymbolId], new: &str) {
    let database = rewrite.database;
    let old = rewrite.database.name_of(symbols[0]);
    for line in &page.prose {
        for index in find_words(&page.text[line.clone()], old).map(|word| word.start as usize) {
            let Some(path) = get_link_path(&page.text[line.clone()], index + old.len()) else { continue };
            let start = line.start + index;
            // An included page has the scope of the top of its Rust file.
            let offset = if page.file == page.source { start as u32 } else { 0 };
            let own_type = || {
                let symbols = database.symbols_in(page.source).map(|(_, symbol)| symbol);
                let mut types = symbols.filter(|symbol| symbol.kind.is_type() || symbol.kind == SymbolKind::Impl);
                types.find(|symbol| symbol.span.contains(offset)).map(|symbol| symbol.name)
            };
            let named = |segment| if segment == "Self" { own_type() } else { Some(Name::new(segment)) };
            let Some(path) = path.split("::").map(named).collect::<Option<Vec<_>>>() else { continue };
            let module = list_inline_modules(database, page.source, offset).pop();
            let targets = Modules::of(database).linked(page.source, module, &path);
            if !targets.is_empty() && targets.iter().all(|target| symbols.contains(target)) {
                rewrite.replace(page.file, (start..start + old.len()).into(), new);
            }
        }
    }
}

/// The part before `end` of the link's path that `end` is in; `None` if it is in no link.
fn get_link_path(line: &str, end: usize) -> Option<&str> {
    let is_in_path = |one: char| one.is_alphanumeric() || matches!(one, '_' | ':');
    let before = line[..end].trim_end_matches(is_in_path);
    let after = line[end..].trim_start_matches(is_in_path);
    let opening = before.strip_suffix('@').map_or(before, |prefix| prefix.trim_end_matches(char::is_alphabetic));
    let opening = opening.trim_end_matches('`');
    let is_opened = ["[", "](", "]: "].iter().any(|mark| opening.ends_with(mark));
    let is_closed = after.trim_end().is_empty() || after.starts_with(['`', ']', ')', '(', '!', '<']);
    let is_in_code = opening.matches('`').count() % 2 == 1;
    // In `[text](target)` and `[text][label]`, the first part is only shown.
    let is_text = opening.ends_with('[') && after.split_once(']').is_some_and(|(_, rest)| rest.starts_with(['(', '[']));
    (is_opened && is_closed && !is_in_code && !is_text).then(|| &line[before.len()..end])
}
