//! Uses that resolution attributes to something else, because their file or macro is compiled in another context.

use std::collections::{BTreeMap, BTreeSet};

use cairn_language_api::refactor::Rename;
use cairn_language_api::refactor::text::LineIndex;
use cairn_language_api::{Database, FileId, Name, Site, SymbolKind};

use crate::resolve::Modules;
use crate::syntax::Tokens;

pub(super) fn add_hidden_uses(rename: &mut Rename) {
    let database = rename.rewrite.database;
    let old_name = Name::new(rename.old);
    // A file that is also a module is resolved in that scope.
    let is_only_included =
        |&file: &FileId| mentions(database, file, old_name) && Modules::of(database).file(file).declaration.is_none();
    for file in list_included_files(database).into_iter().filter(is_only_included) {
        let is_candidate = |site: &Site| site.reference.name == old_name && site.target.symbol().is_none();
        for Site { reference, .. } in database.sites_in(file).into_iter().filter(is_candidate) {
            let reason = "`include!` compiles this in the scope of another file";
            rename.add_ambiguous_name(file, reference.line, reference.span, reason);
        }
    }
    report_shared_modules(rename);
    if database.symbol(rename.symbols[0]).kind == SymbolKind::Field {
        update_field_offsets(rename);
    }
}

fn mentions(database: &dyn Database, file: FileId, name: Name) -> bool {
    database.facts(file).is_some_and(|facts| facts.language == crate::ID && facts.mentions(name))
}

fn list_included_files(database: &dyn Database) -> BTreeSet<FileId> {
    let mut included_files = BTreeSet::new();
    for file in
        database.files_mentioning(Name::of("include")).filter(|&file| mentions(database, file, Name::of("include")))
    {
        let text = database.unmasked_text(file);
        let tokens = Tokens::new(&text);
        let directory = database.file(file).path.parent().unwrap_or_default();
        let calls =
            (0..tokens.count()).filter(|&index| tokens.text(index) == "include" && tokens.text(index + 1) == "!");
        included_files
            .extend(calls.filter_map(|index| database.id_of(&directory.join(tokens.string(index + 3)?).ok()?)));
    }
    included_files
}

/// A file that two crates declare is resolved for one of them, but `crate::name` in it means an item of each.
fn report_shared_modules(rename: &mut Rename) {
    let database = rename.rewrite.database;
    let modules = Modules::of(database);
    let symbol = rename.symbols[0];
    let mut roots_by_file: BTreeMap<FileId, BTreeSet<FileId>> = BTreeMap::new();
    for &root in modules.package_files(symbol.file).iter().filter(|&&file| modules.file(file).root == file) {
        let mut pending = vec![root];
        while let Some(file) = pending.pop() {
            if roots_by_file.entry(file).or_default().insert(root) {
                pending.extend(modules.file(file).children.into_iter().map(|(_, child)| child));
            }
        }
    }
    let Some(own_roots) = roots_by_file.get(&symbol.file) else { return };
    let old_name = Name::new(rename.old);
    for (&file, roots) in &roots_by_file {
        if roots.is_subset(own_roots) || roots.is_disjoint(own_roots) || !mentions(database, file, old_name) {
            continue;
        }
        let is_crate_specific = |site: &Site| {
            let target_roots = site.target.symbol().and_then(|target| roots_by_file.get(&target.file));
            site.reference.name == old_name
                && target_roots
                    .is_some_and(|target_roots| !roots.is_subset(target_roots) && !roots.is_disjoint(target_roots))
        };
        for site in database.sites_in(file).into_iter().filter(is_crate_specific) {
            let reason = "several crates declare this module, and this name means another item in each";
            rename.rewrite.add_ambiguous_site(file, site.reference.line, reason);
        }
    }
}

/// `offset_of!(Type, field.inner)` names fields with no receiver.
fn update_field_offsets(rename: &mut Rename) {
    let database = rename.rewrite.database;
    let owner = database.parent_of(rename.symbols[0]);
    for file in
        database.files_mentioning(Name::of("offset_of")).filter(|&file| mentions(database, file, Name::of("offset_of")))
    {
        let text = database.unmasked_text(file);
        let tokens = Tokens::new(&text);
        let sites = database.sites_in(file);
        let find_target =
            |index| sites.iter().find(|site| site.reference.span == tokens.range(index).into())?.target.symbol();
        for call in
            (0..tokens.count()).filter(|&index| tokens.text(index) == "offset_of" && tokens.text(index + 1) == "!")
        {
            let input = tokens.inside(call + 2);
            let Some(comma) = tokens.find(input.clone(), ",") else { continue };
            for index in (comma..input.end).filter(|&index| tokens.name(index) == rename.old).collect::<Vec<_>>() {
                let span = tokens.range(index).into();
                rename.unresolved_sites.retain(|site| (site.file, site.reference.span) != (file, span));
                match find_target(comma - 1)
                    .filter(|&target| index == comma + 1 && database.symbol(target).kind == SymbolKind::Struct)
                {
                    _ if rename.rewrite.is_edited(file, span) => {}
                    Some(target) if Some(target) == owner => rename.rewrite.replace(file, span, rename.new),
                    Some(_) => {}
                    None => rename.add_ambiguous_name(
                        file,
                        LineIndex::new(&text).get_line_number(span.start),
                        span,
                        rename.describe_unresolved_site(),
                    ),
                }
            }
        }
    }
}
