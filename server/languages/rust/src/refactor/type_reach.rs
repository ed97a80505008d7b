//! Which functions can have a value of a type, going by the names that they mention.
//!
//! A value of `Door` comes from `Door` itself, or from a declaration whose signature mentions it. Those are its
//! *sources*. A type that yields it with no name, as a tuple struct, an alias or a `Deref` impl does, is a *carrier*, and
//! is followed like `Door`. A function that mentions no carrier and no source cannot use a field of `Door`:
//!
//! ```text
//! struct House { front: Door }     `front` is a source
//! struct Exit(Door);               `Exit` is a carrier
//! fn a(x: Unknown) { x.width }     not `Door::width`
//! ```

use std::collections::HashSet;

use cairn_language_api::refactor::text::has_word;
use cairn_language_api::{Database, Facts, Name, Reference, ReferenceKind, Site, Symbol, SymbolId, SymbolKind};

/// More carriers than this reach most of a program anyway.
const MAX_CARRIER_COUNT: usize = 64;

/// The carriers and the sources of one type.
pub(super) struct TypeReach(HashSet<Name>);

impl TypeReach {
    /// Returns `None` unless `member` is a field of a struct or an inherent method, and all of its sources are known.
    pub fn of_member(database: &dyn Database, member: SymbolId) -> Option<Self> {
        let owner = database.symbol(database.parent_of(member)?);
        let is_inherent_impl =
            owner.kind == SymbolKind::Impl && !is_trait_impl(owner, &database.unmasked_text(member.file));
        if !is_inherent_impl && owner.kind != SymbolKind::Struct {
            return None;
        }
        let mut carriers = HashSet::from([owner.name]);
        let mut pending = vec![owner.name];
        let mut sources = HashSet::new();
        while let Some(carrier) = pending.pop() {
            for file in database.files_mentioning(carrier) {
                let Some(facts) = database.facts(file).filter(|facts| facts.language == crate::ID) else { continue };
                let text = database.unmasked_text(file);
                let references = facts.references();
                let mut new_carriers = Vec::new();
                for reference in references.iter().filter(|reference| reference.name == carrier) {
                    if reference.kind == ReferenceKind::Import {
                        let aliases = references
                            .iter()
                            .filter(|alias| alias.kind == ReferenceKind::Alias && alias.line == reference.line);
                        new_carriers.extend(aliases.map(|alias| alias.name));
                    } else {
                        classify_mention(facts, &text, reference, &mut new_carriers, &mut sources)?;
                    }
                }
                // The type of `impl Alias` is what the alias stands for.
                for (index, _) in (0..).zip(facts.symbols()).filter(|(_, symbol)| {
                    symbol.name == carrier && symbol.kind == SymbolKind::TypeAlias && carrier == owner.name
                }) {
                    new_carriers.extend(
                        references
                            .iter()
                            .filter(|reference| reference.container == Some(index))
                            .map(|reference| reference.name),
                    );
                }
                pending.extend(new_carriers.into_iter().filter(|&name| carriers.insert(name)));
            }
            if carriers.len() > MAX_CARRIER_COUNT {
                return None;
            }
        }
        // A macro that mentions a source is one too.
        let mut new_sources = Vec::from_iter(sources.iter().copied());
        while !new_sources.is_empty() {
            let files = database.files_mentioning_any(&std::mem::take(&mut new_sources));
            let has_macro = |facts: &&Facts| facts.symbols().iter().any(|symbol| symbol.kind == SymbolKind::Macro);
            for facts in files.into_iter().filter_map(|file| database.facts(file)).filter(has_macro) {
                for reference in facts.references() {
                    let container = reference.container.map(|index| facts.symbol(index));
                    let definition = container
                        .filter(|container| container.kind == SymbolKind::Macro && sources.contains(&reference.name));
                    new_sources
                        .extend(definition.map(|definition| definition.name).filter(|&name| sources.insert(name)));
                }
            }
        }
        sources.extend(carriers);
        Some(Self(sources))
    }

    /// Whether the function around `site`, or the header of its impl, mentions a carrier or a source.
    pub fn may_reach(&self, database: &dyn Database, site: &Site, file_sites: &[Site]) -> bool {
        let containers = std::iter::successors(site.container(), |&inner| database.parent_of(inner));
        let containers: Vec<&Symbol> = containers.map(|container| database.symbol(container)).collect();
        let Some(function) = containers.iter().rfind(|container| container.kind.is_callable()) else { return true };
        let is_in_scope = |offset: u32| {
            function.span.contains(offset) || containers.iter().any(|container| container.signature.contains(offset))
        };
        containers.iter().any(|container| container.kind == SymbolKind::Macro)
            || file_sites
                .iter()
                .any(|other| self.0.contains(&other.reference.name) && is_in_scope(other.reference.span.start))
    }
}

/// Adds the declaration around `reference` to `carriers` or `sources`. Returns `None` if a macro may declare one.
fn classify_mention(
    facts: &Facts,
    text: &str,
    reference: &Reference,
    carriers: &mut Vec<Name>,
    sources: &mut HashSet<Name>,
) -> Option<()> {
    let symbol = facts.symbol(reference.container?);
    let owner = symbol.parent.map(|parent| facts.symbol(parent));
    let is_in_signature = symbol.signature.contains(reference.span.start);
    let is_in_trait_impl = || owner.is_some_and(|owner| owner.kind == SymbolKind::Impl && is_trait_impl(owner, text));
    match symbol.kind {
        SymbolKind::Module | SymbolKind::Macro => return None,
        SymbolKind::Impl | SymbolKind::Trait if !is_in_signature => return None,
        kind if kind.is_callable() && !is_in_signature => {}
        // An operator or a derive can yield the value without the member's name.
        SymbolKind::Function | SymbolKind::Method | SymbolKind::Constant | SymbolKind::Field | SymbolKind::Variant => {
            sources.insert(symbol.name);
            let derives_access = |owner: &Symbol| {
                ["Deref", "Index", "IntoIterator", "AsRef", "Into"].iter().any(|name| {
                    has_word(
                        text.get(owner.span.start as usize..owner.signature.start as usize).unwrap_or_default(),
                        name,
                    )
                })
            };
            carriers.extend(owner.filter(|&owner| is_in_trait_impl() || derives_access(owner)).map(|owner| owner.name));
        }
        _ => carriers.extend(
            [Some(symbol), owner.filter(|owner| owner.kind != SymbolKind::Module)]
                .into_iter()
                .flatten()
                .map(|carrier| carrier.name),
        ),
    }
    Some(())
}

pub(super) fn is_trait_impl(block: &Symbol, text: &str) -> bool {
    has_word(block.signature.of(text), "for")
}
