//! New names that are invalid or taken in ways that no reference reveals.

use cairn_language_api::refactor::text::has_word;
use cairn_language_api::refactor::{Occurrence, RefactorError, Rename};
use cairn_language_api::{Flags, Name, SymbolId};

use super::fixed_names::contains_word;
use crate::resolve::TypeScriptResolver;
use crate::syntax::OPEN_EXPORTS_MARK;

/// No variable, function or type can be called any of these, though a member can.
const RESERVED_WORDS: &str = "arguments await break case catch class const continue debugger default delete do else \
    enum eval export extends false finally for function if implements import in instanceof interface let new null \
    package private protected public return static super switch this throw true try typeof undefined var void while \
    with yield";
const BUILT_IN_TYPES: &str = "any bigint boolean never number object string symbol unknown";

pub(super) fn check_names(rename: &Rename, is_member: bool) -> Result<(), RefactorError> {
    let Rename { old, new, .. } = *rename;
    let is_type = rename.rewrite.database.symbol(rename.symbols[0]).kind.is_type();
    let database = rename.rewrite.database;
    let file = rename.symbols[0].file;
    let path = &database.file(file).path;
    let is_unspelled =
        || matches!(database.symbol(rename.symbols[0]).name_span.of(&database.unmasked_text(file)), "" | "default");
    if !is_member && crate::syntax::Framework::of_path(path).is_some() && is_unspelled() {
        Err(RefactorError::Refused(format!("the component `{old}` is named after its file; use `move:` on {path}")))
    } else if old.starts_with(['[', '"', '\'', '`']) || old == "default" && !is_member {
        Err(RefactorError::Refused(format!("`{old}` is not a name that can be changed; edit the declaration instead")))
    } else if old.starts_with('#') != new.starts_with('#') {
        Err(RefactorError::Refused("a rename cannot add or remove the `#` of a private member; edit it instead".into()))
    } else if !is_member && contains_word(RESERVED_WORDS, new)
        || is_type && contains_word(BUILT_IN_TYPES, new)
        || new == "constructor"
    {
        Err(RefactorError::InvalidName)
    } else {
        Ok(())
    }
}

/// Checks inherited members, local variables, and the other exports of a module that has `export *`.
pub(super) fn check_collisions(rename: &Rename, is_member: bool) -> Result<(), RefactorError> {
    let database = rename.rewrite.database;
    let resolver = TypeScriptResolver::of(database);
    let mut collisions = Vec::new();
    let mut add_collision = |symbol: SymbolId, reason: String| {
        collisions.push(Occurrence::new(database, symbol.file, database.symbol(symbol).line, reason));
    };
    if is_member {
        for other in resolver.clashes(database, &rename.symbols, rename.new_name) {
            add_collision(other, format!("a member of the same type as `{}`", database.qualified_name_of(other)));
        }
    } else if database.symbol(rename.symbols[0]).flags.has(Flags::PUBLIC)
        && database.files_mentioning(rename.new_name).next().is_some()
    {
        for barrel in database.files_mentioning(OPEN_EXPORTS_MARK) {
            let exports_symbol = || {
                resolver
                    .find_export(database, barrel, Name::new(rename.old))
                    .is_some_and(|export| rename.symbols.contains(&export))
            };
            if let Some(other) = resolver.find_export(database, barrel, rename.new_name).filter(|_| exports_symbol()) {
                add_collision(other, format!("{} exports both", database.file(barrel).path));
            }
        }
    }
    for &symbol in &rename.symbols {
        let (Some(owner), Some(module)) = (database.parent_of(symbol), resolver.module(database, symbol.file)) else {
            continue;
        };
        let local_entities = || module.entities.iter().filter(|entity| entity.table.is_none());
        if local_entities().any(|entity| entity.symbol == Some(symbol.index))
            && local_entities().any(|entity| entity.name == rename.new_name && entity.symbol.is_none())
            && has_word(database.symbol(owner).span.of(&rename.rewrite.read_text(symbol.file)?), rename.new)
        {
            add_collision(owner, format!("a local name in `{}`", database.qualified_name_of(owner)));
        }
    }
    if collisions.is_empty() { Ok(()) } else { Err(RefactorError::Collision(collisions)) }
}
