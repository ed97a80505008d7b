//! Names that a macro builds from pieces, as `paste!` does with `[<get_ $name:snake>]`.
//!
//! Case conversions are not evaluated. A name is compared in lower case and without underscores, and each metavariable
//! stands for any identifier in a call of the macro, or of a macro that calls it. So `getter!(Size)` may build `get_size`.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use cairn_language_api::refactor::Rename;
use cairn_language_api::refactor::text::LineIndex;
use cairn_language_api::{FileId, Flags, Name, ReferenceKind, SymbolId, SymbolKind};

use crate::resolve::Modules;
use crate::syntax::{TokenKind, Tokens};

const REASON: &str = "a macro may build the old name from pieces here";

/// A literal piece in normal form, or `None` for a metavariable.
type Piece = Option<String>;

pub(super) fn report_pasted_names(rename: &mut Rename) {
    let database = rename.rewrite.database;
    let name = normalize_name(rename.old);
    for file in database.files_mentioning(Name::of("paste")) {
        if database.facts(file).is_none_or(|facts| facts.language != crate::ID) {
            continue;
        }
        let text = database.unmasked_text(file);
        let tokens = Tokens::new(&text);
        let is_paste = |&index: &usize| {
            tokens.text(index) == "[" && tokens.text(index + 1) == "<" && tokens.previous(tokens.partner(index)) == ">"
        };
        for opener in (0..tokens.count())
            .filter(is_paste)
            .filter(|&opener| fits_context(rename, &tokens, opener))
            .collect::<Vec<_>>()
        {
            let pieces = parse_pieces(&tokens, opener + 2..tokens.partner(opener) - 1);
            let offset = tokens.range(opener).start as u32;
            let mut macros = database.symbols_in(file).filter(|(_, symbol)| symbol.kind == SymbolKind::Macro);
            match macros.find(|(_, symbol)| symbol.span.contains(offset)) {
                _ if !matches_pieces(&name, &pieces, &|_| true) => {}
                Some((definition, _)) if pieces.contains(&None) => {
                    report_macro_calls(rename, definition, &name, &pieces)
                }
                _ => rename.rewrite.add_ambiguous_site(file, LineIndex::new(&text).get_line_number(offset), REASON),
            }
        }
    }
}

/// Whether the tokens around the `[<…>]` at `opener` allow it to name the renamed symbol.
fn fits_context(rename: &Rename, tokens: &Tokens, opener: usize) -> bool {
    let database = rename.rewrite.database;
    let kind = database.symbol(rename.symbols[0]).kind;
    let modifier =
        tokens.inside(opener).rev().find(|&index| tokens.previous(index) == ":").map(|index| tokens.text(index));
    let is_camel_case = rename.old.starts_with(char::is_uppercase)
        && (rename.old.contains(char::is_lowercase) || rename.old.len() == 1);
    if tokens.text(opener + 2) == "$" && modifier == Some("camel") && !is_camel_case {
        return false;
    }
    let qualifier = tokens.text(opener.wrapping_sub(2));
    let is_type_qualifier = qualifier.starts_with(char::is_uppercase) && qualifier != "Self";
    let is_owner =
        |&symbol: &SymbolId| database.parent_of(symbol).is_some_and(|owner| database.name_of(owner) == qualifier);
    match tokens.previous(opener) {
        "." => matches!(kind, SymbolKind::Field | SymbolKind::Method),
        "::" if is_type_qualifier => rename.symbols.iter().any(is_owner),
        "::" if tokens.previous(opener.wrapping_sub(2)) == "$"
            && qualifier != "crate"
            && tokens.text(opener.wrapping_sub(4)) == "::" =>
        {
            !matches!(kind, SymbolKind::Field | SymbolKind::Variant) || !is_camel_case
        }
        "fn" => kind.is_callable(),
        _ => true,
    }
}

fn parse_pieces(tokens: &Tokens, range: Range<usize>) -> Vec<Piece> {
    let is_piece = |&index: &usize| {
        !matches!(tokens.kind(index), TokenKind::Mark | TokenKind::Open | TokenKind::Close)
            && tokens.previous(index) != ":"
    };
    let parse_piece = |index| {
        (tokens.previous(index) != "$").then(|| normalize_name(tokens.string(index).unwrap_or(tokens.text(index))))
    };
    range.filter(is_piece).map(parse_piece).collect()
}

/// A metavariable may also be empty, as in `$($prefix)*`.
fn matches_pieces(name: &str, pieces: &[Piece], is_argument: &dyn Fn(&str) -> bool) -> bool {
    const MAX_PIECES: usize = 6;
    match pieces.split_first() {
        _ if pieces.len() > MAX_PIECES => true,
        None => name.is_empty(),
        Some((Some(literal), rest)) => {
            name.strip_prefix(literal.as_str()).is_some_and(|tail| matches_pieces(tail, rest, is_argument))
        }
        Some((None, rest)) => (0..=name.len())
            .filter_map(|length| name.split_at_checked(length))
            .any(|(head, tail)| (head.is_empty() || is_argument(head)) && matches_pieces(tail, rest, is_argument)),
    }
}

fn report_macro_calls(rename: &mut Rename, definition: SymbolId, name: &str, pieces: &[Piece]) {
    let database = rename.rewrite.database;
    let symbol = rename.symbols[0];
    let mut pending = vec![database.symbol(definition).name];
    let mut macro_names = HashSet::<Name>::from_iter(pending.clone());
    let mut lines: BTreeSet<(FileId, u32)> = BTreeSet::new();
    while let Some(macro_name) = pending.pop() {
        for file in database.files_mentioning(macro_name) {
            let Some(facts) = database.facts(file).filter(|facts| facts.language == crate::ID) else { continue };
            let text = database.unmasked_text(file);
            let tokens = Tokens::new(&text);
            for call in facts
                .references()
                .into_iter()
                .filter(|call| call.name == macro_name && call.kind == ReferenceKind::Macro)
            {
                let caller =
                    call.container.map(|index| facts.symbol(index)).filter(|caller| caller.kind == SymbolKind::Macro);
                pending.extend(caller.map(|caller| caller.name).filter(|&caller| macro_names.insert(caller)));
                let input = tokens.inside(tokens.at(call.span.start as usize) + 2);
                let arguments: HashSet<String> =
                    tokens.level(input).map(|index| normalize_name(tokens.name(index))).collect();
                let is_reachable = || caller.is_some() || Modules::of(database).can_depend_on(file, symbol);
                if matches_pieces(name, pieces, &|piece| arguments.contains(piece)) && is_reachable() {
                    lines.insert((file, call.line));
                }
            }
        }
    }
    lines.into_iter().for_each(|(file, line)| rename.rewrite.add_ambiguous_site(file, line, REASON));
}

/// Reports where the name is an `ident` argument of a workspace macro that turns such an argument into a string.
pub(super) fn report_stringified_names(rename: &mut Rename) {
    let database = rename.rewrite.database;
    let is_test = |symbol: SymbolId| database.symbol(symbol).flags.has(Flags::TEST);
    let uses = rename
        .sites
        .iter()
        .filter(|site| !site.container().is_some_and(is_test))
        .map(|site| (site.file, site.reference.span, site.reference.line));
    let declarations = rename
        .symbols
        .iter()
        .map(|&symbol| (symbol.file, database.symbol(symbol).name_span, database.symbol(symbol).line));
    let mut occurrences: Vec<_> = uses.chain(declarations).collect();
    occurrences.sort();
    for occurrences in occurrences.chunk_by(|left, right| left.0 == right.0) {
        let file = occurrences[0].0;
        let text = database.unmasked_text(file);
        let tokens = Tokens::new(&text);
        let sites = LazyCell::new(|| database.sites_in(file));
        for &(_, span, line) in occurrences {
            let index = tokens.at(span.start as usize);
            let is_bare = !matches!(tokens.previous(index), "." | "::")
                && !matches!(tokens.text(index + 1), "." | "::" | "(" | "!");
            let Some(input) =
                is_bare.then(|| tokens.enclosing(index)).flatten().filter(|&opener| tokens.previous(opener) == "!")
            else {
                continue;
            };
            let macro_span = tokens.range(input.wrapping_sub(2)).into();
            let definition =
                sites.iter().find(|site| site.reference.span == macro_span).and_then(|site| site.target.symbol());
            if definition.is_some_and(|definition| {
                stringifies_identifier(database.symbol(definition).span.of(&database.unmasked_text(definition.file)))
            }) {
                rename.rewrite.add_ambiguous_site(
                    file,
                    line,
                    "this macro may turn the name into a string, which would change too",
                );
            }
        }
    }
}

fn stringifies_identifier(definition: &str) -> bool {
    let tokens = Tokens::new(definition);
    let is_identifier = |name: &str| {
        (0..tokens.count()).any(|index| {
            tokens.text(index) == name && tokens.text(index + 1) == ":" && tokens.text(index + 2) == "ident"
        })
    };
    (0..tokens.count()).any(|index| {
        tokens.text(index) == "stringify" && tokens.text(index + 3) == "$" && is_identifier(tokens.text(index + 4))
    })
}

fn normalize_name(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}
