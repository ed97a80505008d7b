//! Decides whether a file with no facts can refer to the workspace's code. Such a file cannot be parsed, so its
//! imports are found in its text.

use cairn_language_api::refactor::text::{find_words, has_word};
use cairn_language_api::{Database, Flags, RelPath, SymbolId, SymbolKind};

use crate::resolve::{TypeScriptResolver, is_relative};
use crate::syntax::{Module, Owner};

const TEMPLATE_EXTENSIONS: [&str; 22] = [
    "astro", "civet", "coffee", "cshtml", "ejs", "erb", "es6", "flow", "gjs", "gts", "hbs", "htm", "html", "jinja",
    "jsm", "marko", "njk", "php", "pug", "riot", "svelte", "vue",
];
const RUNTIMES: [&str; 6] = ["node", "nodejs", "deno", "bun", "tsx", "zx"];
const MAX_SPECIFIER_BYTES: usize = 300;

pub(super) fn may_embed_reference(database: &dyn Database, path: &RelPath, text: &str, symbol: SymbolId) -> bool {
    let declaration = database.symbol(symbol);
    if path.extension() == Some("mdx") {
        return imports_in_mdx(database, path, text, database.name_of(symbol));
    }
    let interpreter = text.lines().next().filter(|line| line.starts_with("#!")).unwrap_or_default();
    let is_script = RUNTIMES.iter().any(|runtime| has_word(interpreter, runtime));
    if !is_script && !path.extension().is_some_and(|extension| TEMPLATE_EXTENSIONS.contains(&extension)) {
        return false;
    }
    let is_global = || {
        let module = TypeScriptResolver::of(database).module(database, symbol.file);
        declaration.parent.is_none() && module.is_some_and(|module| module[Module::EXPORTS].owner == Owner::Global)
    };
    let is_own_template = || {
        let is_member = matches!(declaration.kind, SymbolKind::Field | SymbolKind::Method);
        let is_named = || database.unmasked_text(symbol.file).contains(path.file_name());
        let has_same_stem = path.split('.').next() == database.file(symbol.file).path.split('.').next();
        // An indexed template's references are those of its component.
        is_member
            && database.id_of(path).is_none_or(|file| database.facts(file).is_none())
            && (has_same_stem || is_named())
    };
    declaration.flags.has(Flags::PUBLIC) && imports_workspace_code(database, path, text)
        || is_global()
        || is_own_template()
}

pub(super) fn imports_workspace_code(database: &dyn Database, path: &RelPath, text: &str) -> bool {
    let keywords = ["from", "import", "require"].into_iter().flat_map(|keyword| find_words(text, keyword));
    let mut specifiers = keywords.filter_map(|keyword| {
        let rest = text[keyword.end as usize..].trim_start_matches([' ', '(']).strip_prefix(['"', '\'', '`'])?;
        Some(rest[..rest.floor_char_boundary(MAX_SPECIFIER_BYTES)].split_once(['"', '\'', '`'])?.0)
    });
    let resolver = TypeScriptResolver::of(database);
    specifiers.any(|specifier| is_unknown_alias(specifier) || resolver.locate(database, path, specifier).is_some())
}

/// Whether `specifier` can be neither a relative path nor the name of a package.
pub(super) fn is_unknown_alias(specifier: &str) -> bool {
    !is_relative(specifier) && (specifier.starts_with("@/") || specifier.starts_with(['~', '#', '$', '/']))
}

/// MDX is mostly prose, so only an import of `name` counts.
fn imports_in_mdx(database: &dyn Database, path: &RelPath, text: &str, name: &str) -> bool {
    let unfenced_parts = text.split("\n```").step_by(2);
    let mut imports =
        unfenced_parts.flat_map(|part| part.split("\n\n")).filter(|block| block.trim_start().starts_with("import "));
    imports.any(|block| has_word(block, name) && imports_workspace_code(database, path, block))
}
