//! New names that conflict with something that has no symbol: a local variable, or a method of an external type.

use std::collections::BTreeSet;

use cairn_language_api::refactor::text::LineIndex;
use cairn_language_api::refactor::{Occurrence, RefactorError, Rename};
use cairn_language_api::{Database, ReferenceKind, Site, SymbolId, SymbolKind, Target};

use crate::resolve::Modules;
use crate::syntax::Tokens;

const STANDARD_LIBRARY: &str = include_str!("../resolve/standard.txt");
/// Methods of the standard library that type inference has no need for, and that it may therefore not declare.
const OTHER_STANDARD_METHODS: &str = "abs all any append capacity ceil clamp clear cmp contains contains_key count \
    dedup display ends_with eq exists exp extension fill floor flush fmt ge gt hash insert is_absolute is_alphabetic \
    is_ascii is_dir is_empty is_err is_file is_nan is_none is_ok is_some is_sorted le len ln log lt max min ne pow \
    position powi product push push_str read recip repeat replace reserve resize retain reverse round signum sort \
    sqrt starts_with sum swap to_lowercase to_uppercase trim trunc truncate write";

pub(super) fn check_collisions(rename: &mut Rename) -> Result<(), RefactorError> {
    let database = rename.rewrite.database;
    match database.symbol(rename.symbols[0]).kind {
        SymbolKind::Method => check_external_methods(rename),
        SymbolKind::Constant | SymbolKind::Struct | SymbolKind::Variant => {
            let collisions = find_captured_bindings(rename)?;
            if !collisions.is_empty() {
                return Err(RefactorError::Collision(collisions));
            }
        }
        _ => {}
    }
    Ok(())
}

/// A pattern that spells a constant or a unit struct in scope matches it, and no longer binds a variable.
fn find_captured_bindings(rename: &Rename) -> Result<Vec<Occurrence>, RefactorError> {
    let database = rename.rewrite.database;
    let symbol = rename.symbols[0];
    let is_associated = database
        .parent_of(symbol)
        .is_some_and(|owner| matches!(database.symbol(owner).kind, SymbolKind::Impl | SymbolKind::Trait));
    if is_associated || rename.new.starts_with(char::is_uppercase) {
        return Ok(Vec::new());
    }
    let imports = rename.sites.iter().filter(|site| site.reference.kind == ReferenceKind::Import);
    let direct_files: BTreeSet<_> = imports.map(|site| site.file).chain([symbol.file]).collect();
    let mut collisions = Vec::new();
    for (file, text) in rename.rewrite.reader.search_source_files(&[rename.new]) {
        let is_rust = database.facts(file).is_some_and(|facts| facts.language == crate::ID);
        let may_import_by_glob = || {
            text.contains("::*")
                && Modules::of(database).can_depend_on(file, symbol)
                && Modules::of(database).is_visible(symbol, file)
        };
        if !is_rust || !direct_files.contains(&file) && !may_import_by_glob() {
            continue;
        }
        let tokens = Tokens::new(&text);
        let lines = LineIndex::new(&text);
        let item_spans = database.symbols_in(file).map(|(_, item)| item.name_span);
        let reference_spans = database
            .sites_in(file)
            .into_iter()
            .filter(|site| !site.reference.shorthand)
            .map(|site| site.reference.span);
        let accounted_spans: BTreeSet<_> = item_spans.chain(reference_spans).collect();
        let mut variables = (0..tokens.count())
            .filter(|&index| tokens.text(index) == rename.new && !matches!(tokens.previous(index), "$" | "."));
        if let Some(index) = variables.find(|&index| !accounted_spans.contains(&tokens.range(index).into())) {
            collisions.push(Occurrence::new(
                database,
                file,
                lines.get_line_number(tokens.range(index).start as u32),
                "a local variable",
            ));
        }
    }
    Ok(collisions)
}

/// An inherent method takes precedence over a trait's, and cairn does not know all methods of external types.
fn check_external_methods(rename: &mut Rename) {
    let database = rename.rewrite.database;
    let mut owners = rename.symbols.iter().filter_map(|&member| database.parent_of(member));
    let Some(owner) = owners.find(|&owner| database.symbol(owner).kind == SymbolKind::Trait) else { return };
    let is_external_call = |site: &Site| {
        site.reference.name == rename.new_name
            && site.target == Target::External
            && site.reference.kind == ReferenceKind::Call
    };
    let is_external_name = ["(", "<"]
        .iter()
        .any(|opener| STANDARD_LIBRARY.contains(&format!("fn {}{opener}", rename.new)))
        || OTHER_STANDARD_METHODS.split(' ').any(|method| method == rename.new)
        || database.files_mentioning(rename.new_name).any(|file| database.sites_in(file).iter().any(is_external_call));
    if rename.sites.is_empty() || !is_external_name {
        return;
    }
    for site in database.uses_of(&[owner]).sites {
        let is_in_header = |&block: &SymbolId| {
            database.symbol(block).kind == SymbolKind::Impl
                && database.symbol(block).signature.contains(site.reference.span.start)
        };
        if let Some(block) =
            site.container().filter(is_in_header).filter(|&block| !is_for_workspace_type(database, block))
        {
            let reason =
                format!("an external type here may have its own `{}`, which calls would then mean", rename.new);
            rename.rewrite.add_ambiguous_declaration(block, reason);
        }
    }
}

fn is_for_workspace_type(database: &dyn Database, block: SymbolId) -> bool {
    let declaration = database.symbol(block);
    database.sites_in(block.file).iter().any(|site| {
        declaration.signature.contains(site.reference.span.start)
            && site.reference.name == declaration.name
            && site
                .target
                .symbol()
                .is_some_and(|target| matches!(database.symbol(target).kind, SymbolKind::Struct | SymbolKind::Enum))
    })
}
