//! TypeScript's corrections to a proposed rename.

use std::collections::{BTreeMap, BTreeSet};

use cairn_language_api::refactor::text::LineIndex;
use cairn_language_api::refactor::{RefactorError, Rename};
use cairn_language_api::{Database, FileId, Flags, Name, RelPath, Site, Span, SymbolKind, Target};

use super::collisions::{check_collisions, check_names};
use super::file_references::{FileReferences, ReferenceForm};
use super::fixed_names::{check_fixed_names, is_member};
use super::paths::get_module_name;
use super::spellings::{add_template_sites, update_spellings};
use super::test_doubles::update_mock_factories;
use super::unparsed_code::is_unknown_alias;
use crate::resolve::{Exposure, Fit, TypeScriptResolver, specifiers};
use crate::syntax::{self, EntityKind};

pub(super) fn adjust_rename(rename: &mut Rename) -> Result<(), RefactorError> {
    let is_member = is_member(rename.rewrite.database, rename.symbols[0]);
    check_names(rename, is_member)?;
    check_collisions(rename, is_member)?;
    check_fixed_names(rename)?;
    add_template_sites(rename);
    classify_unresolved_sites(rename, is_member);
    update_string_keys(rename);
    if is_member {
        check_external_unions(rename);
        check_exposures(rename);
    } else {
        add_aliased_imports(rename);
        update_mock_factories(rename);
    }
    update_spellings(rename);
    Ok(())
}

/// `(clock || Date).now()` needs both to have the name.
fn check_external_unions(rename: &mut Rename) {
    let database = rename.rewrite.database;
    for sites in rename.sites.chunk_by(|left, right| left.file == right.file) {
        let file = sites[0].file;
        let Some(references) = FileReferences::new(database, file) else { continue };
        let module_sites: Vec<syntax::Site> = sites.iter().map(|site| references.get_site(site)).collect();
        let is_shared = TypeScriptResolver::of(database).shared_with_foreign(database, file, &module_sites);
        for (site, _) in sites.iter().zip(is_shared).filter(|&(_, is_shared)| is_shared) {
            let reason = "this also means a member declared outside the workspace";
            rename.rewrite.add_ambiguous_site(file, site.reference.line, reason);
        }
    }
}

/// Removes the unresolved sites that cannot mean the symbols, and renames those that certainly do.
fn classify_unresolved_sites(rename: &mut Rename, is_member: bool) {
    let database = rename.rewrite.database;
    let first = rename.symbols[0];
    let is_public = rename.symbols.iter().any(|&symbol| database.symbol(symbol).flags.has(Flags::PUBLIC));
    let is_in_namespace =
        database.parent_of(first).is_some_and(|parent| database.symbol(parent).kind == SymbolKind::Module);
    let mut files = BTreeMap::new();
    for site in std::mem::take(&mut rename.unresolved_sites) {
        let Some(references) = files.entry(site.file).or_insert_with(|| FileReferences::new(database, site.file))
        else {
            continue;
        };
        let is_same_file = site.file == first.file;
        let maybe_if = |condition| if condition { Fit::Maybe } else { Fit::No };
        let fit_by_type = || {
            TypeScriptResolver::of(database).fit_of(database, site.file, references.get_site(&site), &rename.symbols)
        };
        let fit = match references.get_form(&site) {
            _ if site.target.symbol().is_some() => Fit::Maybe,
            _ if rename.old.starts_with('#') => maybe_if(is_same_file),
            ReferenceForm::Unparsed => maybe_if(is_member || is_public || is_same_file),
            ReferenceForm::Name => maybe_if(!is_member && (is_public || is_same_file)),
            ReferenceForm::Key if is_member && is_public => fit_by_type(),
            // A template's free name may be an export that a plugin imports for it.
            ReferenceForm::Access if references.is_implicit_member(&site) => {
                maybe_if(is_member || is_public && !is_same_file)
            }
            ReferenceForm::Access if is_member => fit_by_type(),
            ReferenceForm::Access if is_public && (is_in_namespace || references.holds_module(database, site.file)) => {
                fit_by_type()
            }
            ReferenceForm::Key | ReferenceForm::Access => Fit::No,
        };
        match fit {
            Fit::No => {}
            Fit::Maybe => rename.unresolved_sites.push(site),
            Fit::Yes => {
                rename.rewrite.replace(site.file, site.reference.span, rename.new);
                rename.sites.push(site);
            }
        }
    }
}

/// An import through an alias that no readable configuration defines resolves like one of a dependency.
fn add_aliased_imports(rename: &mut Rename) {
    let database = rename.rewrite.database;
    let resolver = TypeScriptResolver::of(database);
    let old_name = Name::new(rename.old);
    let own_module_name = get_module_name(&database.file(rename.symbols[0].file).path);
    if !database.symbol(rename.symbols[0]).flags.has(Flags::PUBLIC) {
        return;
    }
    for file in database.files_mentioning(old_name) {
        let (Some(module), Some(facts)) = (resolver.module(database, file), database.facts(file)) else { continue };
        let imports_through_alias = module.entities.iter().any(|entity| {
            let EntityKind::Import { from, name } = entity.kind else { return false };
            let specifier = &specifiers(facts)[from as usize];
            let names_module = specifier.contains('/') && get_module_name(specifier) == own_module_name;
            (name == Some(old_name) && is_unknown_alias(specifier)
                || name.is_none_or(|name| name == old_name) && names_module)
                && resolver.imported_file(database, file, from).is_none()
                && !is_declared_dependency(database, file, specifier)
        });
        if imports_through_alias {
            let is_candidate = |site: &Site| site.reference.name == old_name && site.target == Target::External;
            rename.unresolved_sites.extend(database.sites_in(file).into_iter().filter(is_candidate));
        }
    }
}

fn is_declared_dependency(database: &dyn Database, importer: FileId, specifier: &str) -> bool {
    let name_end = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    let quoted_name = format!("{:?}", &specifier[..name_end.map_or(specifier.len(), |(slash, _)| slash)]);
    let directories = std::iter::successors(database.file(importer).path.parent(), RelPath::parent);
    let mut manifests = directories.filter_map(|directory| {
        database.file(database.id_of(&directory.join("package.json").ok()?)?).manifest.as_deref()
    });
    specifier.starts_with("node:") || manifests.any(|manifest| manifest.contains(&quoted_name))
}

fn update_string_keys(rename: &mut Rename) {
    let database = rename.rewrite.database;
    for file in database.files_mentioning(Name::new(rename.old)) {
        let keys = TypeScriptResolver::of(database).keys_in_strings(database, file, &rename.symbols);
        let (certain_keys, possible_keys): (Vec<_>, Vec<_>) = keys.into_iter().partition(|&(_, fit)| fit == Fit::Yes);
        certain_keys.into_iter().for_each(|(span, _)| rename.rewrite.replace(file, span, rename.new));
        add_ambiguous_strings(rename, file, possible_keys.into_iter().map(|(span, _)| span).collect());
    }
}

fn add_ambiguous_strings(rename: &mut Rename, file: FileId, mut spans: Vec<Span>) {
    spans.retain(|&span| !rename.rewrite.is_edited(file, span));
    if !spans.is_empty() {
        let lines = LineIndex::new(&rename.rewrite.database.unmasked_text(file));
        for span in spans {
            let reason = format!("this string may stand for `{}`", rename.old);
            rename.add_ambiguous_name(file, lines.get_line_number(span.start), span, reason);
        }
    }
}

/// Reports where the member's name becomes data, and the strings that such data may be compared with.
fn check_exposures(rename: &mut Rename) {
    let database = rename.rewrite.database;
    let resolver = TypeScriptResolver::of(database);
    let mut string_files = BTreeSet::new();
    for (file, exposure) in resolver.find_exposures(database, &rename.symbols) {
        let Some(references) = FileReferences::new(database, file) else { continue };
        if let Exposure::Serialized(expr) = exposure {
            let reference = references.references.iter().find(|(_, site)| *site == syntax::Site::Expr(expr));
            let reason = format!("`{}` is a key of the data that is read or written here", rename.old);
            match reference {
                Some((reference, _)) => rename.rewrite.add_ambiguous_site(file, reference.line, reason),
                None => {
                    rename.rewrite.add_ambiguous_declaration(rename.symbols[0], "this name is a key of serialized data")
                }
            }
            continue;
        }
        let imports = (0..references.module.specifier_spans.len() as u32)
            .filter_map(|index| resolver.imported_file(database, file, index));
        string_files.extend(imports.chain([file]).map(|file| (file, exposure == Exposure::IndexedByLiteral)));
    }
    for (file, includes_typed_strings) in string_files {
        let spans = resolver.find_key_candidates(database, file, Name::new(rename.old), includes_typed_strings);
        add_ambiguous_strings(rename, file, spans);
    }
}
