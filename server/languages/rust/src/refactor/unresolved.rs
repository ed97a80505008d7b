//! Which unresolved or guessed occurrences of a name could stand for a symbol, going by where and how they are written.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use cairn_language_api::refactor::{RefactorError, Rewrite};
use cairn_language_api::{Database, Flags, Name, ReferenceKind, Site, SymbolId, SymbolKind};

use super::tokens::with_tokens;
use super::type_reach::{TypeReach, is_trait_impl};
use crate::resolve::Modules;
use crate::syntax::{TokenKind, Tokens};

/// Leaves in `unresolved_sites` only what could stand for one of `symbols`.
pub(super) fn remove_unrelated_sites(
    rewrite: &mut Rewrite,
    symbols: &[SymbolId],
    unresolved_sites: &mut Vec<Site>,
) -> Result<(), RefactorError> {
    let database = rewrite.database;
    let is_member = matches!(database.symbol(symbols[0]).kind, SymbolKind::Field | SymbolKind::Method);
    let type_reach = LazyCell::new(|| {
        let reaches: Option<Vec<_>> = symbols.iter().map(|&member| TypeReach::of_member(database, member)).collect();
        reaches.filter(|_| is_member)
    });
    let mut macro_results = BTreeMap::new();
    for file in unresolved_sites.iter().map(|site| site.file).collect::<BTreeSet<_>>() {
        let sites = database.sites_in(file);
        with_tokens(rewrite, file, |rewrite, tokens| {
            let mut names_a_function = |site: &Site| {
                let get_result =
                    |called| *macro_results.entry(called).or_insert_with(|| only_declares_functions(rewrite, called));
                is_member && find_receiving_macro(tokens, &sites, site).and_then(get_result).unwrap_or_default()
            };
            let is_out_of_reach = |site: &Site| {
                type_reach
                    .as_ref()
                    .is_some_and(|reaches| !reaches.iter().any(|reach| reach.may_reach(database, site, &sites)))
            };
            unresolved_sites.retain(|site| {
                site.file != file
                    || !names_a_function(site)
                        && !(tokens.previous(tokens.at(site.reference.span.start as usize)) == "."
                            && is_out_of_reach(site))
                        && symbols.iter().any(|&member| may_refer_to(database, tokens, site, member))
            });
        })?;
    }
    Ok(())
}

/// The macro of the workspace to which the site is given as a bare name. `sites` are those of its file.
fn find_receiving_macro(tokens: &Tokens, sites: &[Site], site: &Site) -> Option<SymbolId> {
    let index = tokens.at(site.reference.span.start as usize);
    let is_bare = matches!(tokens.previous(index), "(" | ",") && matches!(tokens.text(index + 1), "," | ")");
    let opener = tokens.enclosing(index).filter(|&opener| is_bare && tokens.previous(opener) == "!")?;
    let name = tokens.range(opener.checked_sub(2)?).into();
    sites[sites.binary_search_by_key(&name, |site| site.reference.span).ok()?].target.symbol()
}

/// Whether a macro does nothing with names but declare functions by them, as macros that write tests do.
fn only_declares_functions(rewrite: &Rewrite, called: SymbolId) -> Option<bool> {
    let text = rewrite.read_text(called.file).ok()?;
    let span = rewrite.database.symbol(called).span;
    let tokens = Tokens::new(span.of(&text));
    let variables = || (1..tokens.count()).filter(|&index| tokens.previous(index) == "$");
    let takes_name = |index: usize| tokens.text(index + 1) == ":" && matches!(tokens.text(index + 2), "ident" | "tt");
    let names: Vec<&str> = variables().filter(|&index| takes_name(index)).map(|index| tokens.text(index)).collect();
    let mut uses = variables().filter(|&index| names.contains(&tokens.text(index)) && !takes_name(index));
    let has_members = (0..tokens.count()).any(|index| matches!(tokens.text(index), "impl" | "trait"));
    let is_harmless =
        |index: usize| tokens.previous(index - 1) == "fn" || tokens.previous(index.saturating_sub(3)) == "stringify";
    Some(!has_members && uses.all(is_harmless))
}

/// Whether privacy and the crates' dependencies let code at the site, which may be in a macro, name the symbol.
fn can_reach(database: &dyn Database, site: &Site, in_macro: Option<SymbolId>, member: SymbolId) -> bool {
    let modules = Modules::of(database);
    // An exported macro is expanded in other crates, where its names can mean what its own crate cannot see.
    let reaches_by_macro = |definition| {
        database.symbol(definition).flags.has(Flags::PUBLIC) && modules.can_depend_on(member.file, definition)
    };
    let is_visible = in_macro.is_some()
        || site.file == member.file
        || database.symbol(member).kind == SymbolKind::Macro
        || modules.is_visible(member, site.file);
    is_visible && (modules.can_depend_on(site.file, member) || in_macro.is_some_and(reaches_by_macro))
}

pub(super) fn may_refer_to(database: &dyn Database, tokens: &Tokens, site: &Site, member: SymbolId) -> bool {
    let symbol = database.symbol(member);
    let index = tokens.at(site.reference.span.start as usize);
    let in_macro = site.container().filter(|&container| database.symbol(container).kind == SymbolKind::Macro);
    if !can_reach(database, site, in_macro, member) {
        return false;
    }
    let opener = tokens.enclosing(index);
    let groups = || std::iter::successors(opener, |&inner| tokens.enclosing(inner));
    let in_attribute = in_macro.is_none() && groups().any(|group| tokens.previous(group) == "#");
    if in_attribute && is_bare(tokens, index, site) && is_member_of_another(database, member, site) {
        return false;
    } else if tokens.kind(index) != TokenKind::Name {
        return true;
    }
    if tokens.previous(index) == "::" && has_unrelated_qualifier(database, tokens, site, member) {
        return false;
    }
    let before = tokens.previous(index);
    let after = tokens.text(index + 1);
    let is_call = after == "(" || after == "::" && tokens.text(index + 2) == "<";
    let is_variable = in_macro.is_some_and(|definition| {
        declares_variable(tokens, database.symbol(definition).span.range(), tokens.text(index))
    });
    let is_in_braces = opener.is_some_and(|opener| tokens.text(opener) == "{")
        && matches!(before, "{" | "," | "]" | "ref" | "mut" | "*");
    // A macro can use a name that it is given in any way at all.
    let is_input = !is_variable && groups().any(|group| tokens.previous(group) == "!" || tokens.previous(group) == "#");
    match (symbol.kind, before) {
        (SymbolKind::Field, ".") => !is_call,
        (SymbolKind::Method, ".") => {
            is_call && !symbol.flags.has(Flags::STATIC) && fits_arity(database, tokens, index, member)
        }
        (_, ".") => false,
        (SymbolKind::Field, "::" | "let" | "fn") => false,
        (SymbolKind::Field, _) => {
            is_in_braces && matches!(after, ":" | "," | "}") || is_input && !matches!(after, "::" | "!")
        }
        (SymbolKind::Method, "::") => after != "!" && (is_call || after != "::"),
        (SymbolKind::Method, "fn") => true,
        (SymbolKind::Method, _) => is_input && !matches!(after, "::" | "!"),
        (SymbolKind::Macro, _) => after == "!" || is_input || before == "::",
        (SymbolKind::Module, _) => before == "::" || after == "::" || before == "mod" || is_input,
        (_, "::") => after != "!",
        _ => after != "!" && !is_variable,
    }
}

/// Whether the method call whose name is at `index` may pass as many arguments as `method` takes.
fn fits_arity(database: &dyn Database, tokens: &Tokens, index: usize, method: SymbolId) -> bool {
    let arguments = tokens.inside(index + 1);
    // A comma in a closure's parameters or in type arguments separates nothing, and a repetition has any length.
    let is_countable = tokens.text(index + 1) == "("
        && !tokens.level(arguments.clone()).any(|inner| matches!(tokens.text(inner), "|" | "<" | "$" | "#"));
    let separators =
        tokens.level(arguments.clone()).filter(|&inner| tokens.text(inner) == "," && inner + 1 < arguments.end);
    let argument_count = separators.count() + usize::from(!arguments.is_empty());
    !is_countable || Modules::of(database).count_parameters(method).is_none_or(|count| count == argument_count + 1)
}

/// Whether the site is `Type::name`, where `member` is inherent and `Type` is not its owner or an alias.
fn has_unrelated_qualifier(database: &dyn Database, tokens: &Tokens, site: &Site, member: SymbolId) -> bool {
    let index = tokens.at(site.reference.span.start as usize);
    let qualifier = tokens.text(index.wrapping_sub(2));
    let is_type = qualifier.starts_with(char::is_uppercase) && qualifier != "Self" && tokens.previous(index - 2) != "$";
    let Some(owner) = database.parent_of(member).filter(|_| is_type).map(|owner| database.symbol(owner)) else {
        return false;
    };
    let is_inherent = match owner.kind {
        SymbolKind::Impl => !is_trait_impl(owner, &database.unmasked_text(member.file)),
        kind => kind == SymbolKind::Enum,
    };
    let name = Name::new(qualifier);
    let may_be_alias = |name: Name| {
        database.files_mentioning(name).filter_map(|file| database.facts(file)).any(|facts| {
            facts.symbols().iter().any(|symbol| symbol.name == name && symbol.kind == SymbolKind::TypeAlias)
                || facts
                    .references()
                    .iter()
                    .any(|reference| reference.name == name && reference.kind == ReferenceKind::Alias)
        })
    };
    is_inherent && owner.name != name && !may_be_alias(name) && !may_be_alias(owner.name)
}

/// Whether no path or receiver comes before a name, which may be inside a string.
fn is_bare(tokens: &Tokens, index: usize, site: &Site) -> bool {
    let inside = (site.reference.span.start as usize).saturating_sub(tokens.range(index).start);
    !matches!(tokens.previous(index), "." | "::") && !tokens.text(index)[..inside].ends_with("::")
}

/// A bare name in an attribute can be a member of the item that has the attribute, but of no other.
fn is_member_of_another(database: &dyn Database, member: SymbolId, site: &Site) -> bool {
    let owners = std::iter::successors(database.parent_of(member), |&inner| database.parent_of(inner));
    let mut owners = owners.take_while(|&owner| database.symbol(owner).kind != SymbolKind::Module);
    let is_around =
        |owner: SymbolId| owner.file == site.file && database.symbol(owner).span.contains(site.reference.span.start);
    match database.symbol(member).kind {
        SymbolKind::Field => !owners.any(is_around),
        // A derive may call any method of its type, and those are declared apart from it.
        SymbolKind::Method => {
            let mut items = std::iter::successors(site.container(), |&inner| database.parent_of(inner));
            let owner = owners.next().map(|owner| database.symbol(owner).name);
            !items.any(|item| Some(database.symbol(item).name) == owner)
        }
        _ => false,
    }
}

/// Whether the code in `bytes` declares a variable of this name, with `let` or as a closure's parameter.
fn declares_variable(tokens: &Tokens, bytes: std::ops::Range<usize>, name: &str) -> bool {
    let is_declared = |index: usize| {
        tokens.previous(index) == "let"
            || tokens.previous(index) == "|" && tokens.text(index + 1) == "|"
            || tokens.previous(index) == "mut" && tokens.previous(index - 1) == "let"
    };
    name.starts_with(char::is_lowercase)
        && (tokens.at(bytes.start)..tokens.at(bytes.end)).any(|index| tokens.text(index) == name && is_declared(index))
}
