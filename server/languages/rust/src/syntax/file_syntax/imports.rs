//! `use` and `extern crate` declarations, flattened to one path per name.

use std::ops::Range;

use cairn_language_api::{Binding, Import, ImportKind};

use super::get_span;
use crate::syntax::{Header, TokenKind, Tokens};

/// Returns the `;` of the declaration whose `use` or `extern` is at `keyword`. `use<T>` in a bound has none.
pub(super) fn find_terminator(tokens: &Tokens, keyword: usize) -> Option<usize> {
    let is_end = |&index: &usize| matches!(tokens.text(index), ";" | "<") || tokens.kind(index) == TokenKind::Close;
    tokens.level(keyword..tokens.count()).find(is_end).filter(|&end| tokens.text(end) == ";")
}

pub(super) fn parse_import(tokens: &Tokens, keyword: usize) -> Option<Import> {
    let tree_start = match tokens.text(keyword) {
        "use" => keyword + 1,
        _ if tokens.text(keyword + 1) == "crate" => keyword + 2,
        _ => return None,
    };
    let terminator = find_terminator(tokens, keyword)?;
    let header = Header::before(tokens, keyword);
    let conditions = header.named("cfg").map(|(name, _)| name..tokens.after(name + 1));
    let mut prefix: String = conditions.map(|range| format!("#[{}] ", join_tokens(tokens, range))).collect();
    if !header.qualifiers.is_empty() {
        prefix += &(join_tokens(tokens, header.qualifiers.clone()) + " ");
    }
    let mut bindings = Vec::new();
    collect_bindings(tokens, tree_start..terminator, &(prefix + "use "), &mut bindings);
    Some(Import {
        span: get_span(tokens, header.attributes.start..terminator + 1),
        kind: if header.qualifiers.is_empty() { ImportKind::Private } else { ImportKind::Export },
        bindings,
    })
}

fn collect_bindings(tokens: &Tokens, tree: Range<usize>, prefix: &str, bindings: &mut Vec<Binding>) {
    if let Some(opener) = tokens.find(tree.clone(), "{") {
        let prefix = format!("{prefix}{}", join_tokens(tokens, tree.start..opener));
        let Range { mut start, end } = tokens.inside(opener);
        while start < end {
            let comma = tokens.find(start..end, ",").unwrap_or(end);
            collect_bindings(tokens, start..comma, &prefix, bindings);
            start = comma + 1;
        }
        return;
    }
    let alias = tokens.find(tree.clone(), "as");
    let path = format!("{prefix}{}", join_tokens(tokens, tree.start..alias.unwrap_or(tree.end)));
    let path = path.strip_suffix("::self").unwrap_or(&path);
    let name = path.rsplit([':', ' ']).next().unwrap_or_default();
    bindings.push(Binding {
        name: name.to_owned(),
        local_name: alias.map_or(name, |alias| tokens.text(alias + 1)).to_owned(),
        canonical_text: alias.map_or_else(|| path.to_owned(), |alias| format!("{path} as {}", tokens.text(alias + 1))),
    });
}

fn join_tokens(tokens: &Tokens, range: Range<usize>) -> String {
    let is_trailing_comma = |index: usize| tokens.text(index) == "," && tokens.text(index + 1) == ")";
    range.filter(|&index| !is_trailing_comma(index)).map(|index| tokens.text(index)).collect()
}
