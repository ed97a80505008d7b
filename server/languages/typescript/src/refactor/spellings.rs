//! References that are not written as the plain name: shorthands, and names in templates such as `user-name`.

use std::collections::{BTreeMap, BTreeSet};

use cairn_language_api::refactor::Rename;
use cairn_language_api::{Confidence, Database, FileId, Site, Span};

use super::file_references::{FileReferences, ReferenceForm};
use crate::resolve::TypeScriptResolver;
use crate::syntax::RenamedSides;

/// Adds the sites that a template spells in its own way to the other sites.
pub(super) fn add_template_sites(rename: &mut Rename) {
    let database = rename.rewrite.database;
    for site in std::mem::take(&mut rename.indirect_sites).into_iter().filter(|site| has_spelling(database, site)) {
        let is_certain = site.confidence() == Some(Confidence::Certain);
        (if is_certain { &mut rename.sites } else { &mut rename.unresolved_sites }).push(site);
    }
}

fn has_spelling(database: &dyn Database, site: &Site) -> bool {
    let module = TypeScriptResolver::of(database).module(database, site.file);
    module.is_some_and(|module| module.find_spelling(site.reference.span).is_some())
}

/// `{ x }` is a key and a value. Whichever of the two is not renamed has to be written out.
pub(super) fn update_spellings(rename: &mut Rename) {
    let database = rename.rewrite.database;
    let is_special = |site: &Site| site.reference.shorthand || has_spelling(database, site);
    let mut files = BTreeMap::new();
    let mut add_side = |sides: RenamedSides, site: &Site| {
        let references = files.entry(site.file).or_insert_with(|| FileReferences::new(database, site.file));
        let is_value = references.as_ref().is_none_or(|references| {
            references.get_form(site) == ReferenceForm::Name || references.is_implicit_member(site)
        });
        RenamedSides { key: sides.key || !is_value, value: sides.value || is_value }
    };
    let mut renamed_sides: BTreeMap<(FileId, Span), RenamedSides> = BTreeMap::new();
    for site in rename.sites.iter().filter(|site| is_special(site)) {
        let sides = renamed_sides.entry((site.file, site.reference.span)).or_default();
        *sides = add_side(*sides, site);
    }
    let mut shorthand_spans = BTreeMap::new();
    for &symbol in &rename.symbols {
        let spans: &mut BTreeSet<Span> = shorthand_spans.entry(symbol.file).or_insert_with(|| {
            let references = database.facts(symbol.file).map_or_default(|facts| facts.references());
            references.into_iter().filter(|reference| reference.shorthand).map(|reference| reference.span).collect()
        });
        let span = database.symbol(symbol).name_span;
        if spans.contains(&span) {
            renamed_sides.entry((symbol.file, span)).or_default().value = true;
        }
    }

    let Rename { old, new, .. } = *rename;
    let mut texts = BTreeMap::new();
    let mut create_edit = |file: FileId, span: Span, sides: RenamedSides| {
        let module =
            TypeScriptResolver::of(database).module(database, file).filter(|module| module.framework.is_some());
        let template_edit = module.and_then(|module| {
            let text = texts.entry(file).or_insert_with(|| database.unmasked_text(file));
            module.spell_renamed(text, span, (old, new), sides)
        });
        template_edit.unwrap_or_else(|| match sides {
            RenamedSides { key: true, value: true } => (span, new.to_owned()),
            RenamedSides { key: true, value: false } => (span, format!("{new}: {old}")),
            RenamedSides { key: false, .. } => (span, format!("{old}: {new}")),
        })
    };
    let reason = rename.describe_unresolved_site();
    for site in rename.unresolved_sites.extract_if(.., |site| is_special(site)) {
        let sides = add_side(renamed_sides.get(&(site.file, site.reference.span)).copied().unwrap_or_default(), &site);
        let edit = create_edit(site.file, site.reference.span, sides);
        rename.rewrite.add_ambiguous_edit(site.file, site.reference.line, &reason, edit);
    }
    for ((file, span), sides) in renamed_sides {
        let (span, text) = create_edit(file, span, sides);
        rename.rewrite.replace(file, span, text);
    }
}
