use std::collections::{BTreeSet, HashMap};

use cairn_index::Snapshot;
use cairn_language_api::refactor::{Occurrence, RefactorError, Rename, Rewrite};
use cairn_language_api::{Confidence, FileId, Name, ReferenceKind, Site, Span, SymbolId, SymbolKind, Target};

use super::name_mentions::{add_included_lines, find_name_mentions};
use super::override_group::{OverrideGroup, get_refactorings};
use super::stage::{apply_answers, stage_rewrite};
use super::verify::find_changed_references;
use crate::{ChangeError, SiteAnswers, Staging};

impl Staging {
    /// Renames a symbol of [`snapshot`](Self::snapshot), its override group and every reference to them.
    pub fn rename(&mut self, symbol: SymbolId, name: &str) -> Result<(), ChangeError> {
        self.rename_with_answers(symbol, name, &SiteAnswers::default())
    }

    pub fn rename_with_answers(
        &mut self,
        symbol: SymbolId,
        name: &str,
        answers: &SiteAnswers,
    ) -> Result<(), ChangeError> {
        let snapshot = self.load_mentions_of(&[symbol]);
        let (mut rename, warnings) = propose_rename(self, &snapshot, symbol, name, answers)?;
        let mut renamed = stage_rewrite(self, &mut rename.rewrite)?;
        let candidates = find_collision_candidates(&rename);
        let mut changed = find_changed_references(&rename.rewrite, renamed.snapshot(), candidates, &rename.sites);
        self.remove_excluded_unindexed(&mut changed, answers);
        if !changed.is_empty() {
            return Err(self.create_collision_error(name, changed));
        }
        renamed.warnings.extend(warnings);
        *self = renamed;
        Ok(())
    }

    /// Returns the snapshot, with the unindexed sources if one of them mentions one of `symbols`.
    pub(super) fn load_mentions_of(&mut self, symbols: &[SymbolId]) -> Snapshot {
        let snapshot = self.snapshot().clone();
        self.load_unindexed_sources(&symbols.iter().map(|&symbol| snapshot.name_of(symbol)).collect::<Vec<_>>());
        self.snapshot().clone()
    }

    fn create_collision_error(&self, name: &str, occurrences: Vec<Occurrence>) -> ChangeError {
        ChangeError::Collision { name: name.to_owned(), occurrences: self.quote_occurrences(occurrences, name) }
    }
}

/// Returns a rename's edits, not yet verified, and the mentions that deserve a warning.
pub(super) fn propose_rename<'a>(
    staging: &'a Staging,
    snapshot: &'a Snapshot,
    symbol: SymbolId,
    new: &'a str,
    answers: &SiteAnswers,
) -> Result<(Rename<'a>, Vec<Occurrence>), ChangeError> {
    let old = snapshot.name_of(symbol);
    let language = get_refactorings(snapshot, symbol);
    if !language.is_valid_name(new) {
        return Err(ChangeError::InvalidName(new.to_owned()));
    } else if old == new {
        return Err(ChangeError::Refused(format!("`{old}` has that name already; give the new name after the arrow")));
    } else if matches!(snapshot.symbol(symbol).kind, SymbolKind::Constructor | SymbolKind::Impl) {
        return Err(ChangeError::Refused(format!("`{old}` has no name of its own; rename its type")));
    }
    let mut group = OverrideGroup::new(snapshot, symbol);
    let uses = group.find_uses(snapshot);
    let mut texts = HashMap::new();
    // An implicit call, or a name that a macro builds, has a span that spells something else.
    let mut spells_old_name = |file: FileId, span: Span| {
        let text = texts.entry(file).or_insert_with(|| staging.read_decoded_text(&snapshot.file(file).path));
        text.as_ref().is_none_or(|text| language.unescape_name(span.of(text)) == old)
    };
    let name = snapshot.symbol(symbol).name;
    let is_certain = |site: &Site| site.confidence() == Some(Confidence::Certain);
    let all_sites = uses.sites.into_iter().chain(uses.unresolved).filter(|site| site.reference.name == name);
    let (direct_sites, indirect_sites): (Vec<_>, Vec<_>) =
        all_sites.partition(|site| spells_old_name(site.file, site.reference.span));
    let (sites, unresolved_sites): (Vec<_>, Vec<_>) = direct_sites.into_iter().partition(is_certain);

    let mut rewrite = Rewrite::new(snapshot, staging);
    for &member in &group.members {
        let declaration = snapshot.symbol(member);
        if spells_old_name(member.file, declaration.name_span) {
            rewrite.replace(member.file, declaration.name_span, new);
        } else {
            rewrite.add_obstacle(
                member.file,
                declaration.line,
                format!("`{old}` is named by its file or by a macro; use `move:`, or edit the macro"),
            );
        }
    }
    sites.iter().for_each(|site| rewrite.replace(site.file, site.reference.span, new));
    for (member, base) in group.uncertain_bases {
        let reason = match base {
            Target::External => "implements a member declared outside the workspace, which keeps its name",
            _ => "may implement a member that cairn cannot resolve",
        };
        rewrite.add_ambiguous_declaration(member, reason);
    }
    let new_name = Name::new(language.unescape_name(new));
    let mut rename =
        Rename { old, new, new_name, symbols: group.members, sites, unresolved_sites, indirect_sites, rewrite };
    let collisions = find_collisions(snapshot, &rename);
    if !collisions.is_empty() {
        return Err(staging.create_collision_error(new, collisions));
    }
    language.adjust_rename(&mut rename).map_err(|error| match error {
        RefactorError::InvalidName => ChangeError::InvalidName(new.to_owned()),
        RefactorError::Collision(occurrences) => staging.create_collision_error(new, occurrences),
        error => ChangeError::from_language(error, &snapshot.file(symbol.file).path),
    })?;
    for Site { file, reference, .. } in std::mem::take(&mut rename.unresolved_sites) {
        rename.add_ambiguous_name(file, reference.line, reference.span, rename.describe_unresolved_site());
    }
    let warnings = find_name_mentions(staging, snapshot, &mut rename, answers);
    add_included_lines(&mut rename, answers);
    apply_answers(staging, &mut rename.rewrite, answers, old)?;
    Ok((rename, staging.quote_occurrences(warnings, old)))
}

/// Returns the files in which a reference by either name could resolve differently.
pub(super) fn find_collision_candidates(rename: &Rename) -> Vec<FileId> {
    let database = rename.rewrite.database;
    let uses = database.uses_of(&rename.symbols);
    let sites = uses.sites.iter().filter(|site| site.reference.name == Name::new(rename.old)).chain(&uses.implicit);
    sites.map(|site| site.file).chain(database.files_mentioning(rename.new_name)).collect()
}

/// Returns the declarations and imports that have the new name in a scope that declares or imports the old one.
fn find_collisions(snapshot: &Snapshot, rename: &Rename) -> Vec<Occurrence> {
    let language = get_refactorings(snapshot, rename.symbols[0]);
    let is_member = |symbol| matches!(snapshot.symbol(symbol).kind, SymbolKind::Field | SymbolKind::Method);
    let declarations = rename.symbols.iter().map(|&symbol| (symbol.file, snapshot.parent_of(symbol), Some(symbol)));
    let imports = rename.sites.iter().filter(|site| site.reference.kind == ReferenceKind::Import);
    let mut collisions = BTreeSet::new();
    for (file, scope, declaration) in declarations.chain(imports.map(|site| (site.file, site.container(), None))) {
        if !snapshot.facts(file).is_some_and(|facts| facts.mentions(rename.new_name)) {
            continue;
        }
        let kind = snapshot.symbol(declaration.unwrap_or(rename.symbols[0])).kind;
        let member = declaration.filter(|&symbol| is_member(symbol));
        for (other, symbol) in snapshot.symbols_in(file).filter(|(_, symbol)| symbol.name == rename.new_name) {
            let is_same_scope = snapshot.parent_of(other) == scope
                || member.is_some_and(|member| language.have_same_owner(snapshot, member, other));
            if is_same_scope && symbol.kind != SymbolKind::Impl && !language.may_share_name(kind, symbol.kind) {
                let reason = format!("{} `{}`", symbol.kind.label(), snapshot.qualified_name_of(other));
                collisions.insert(Occurrence::new(snapshot, file, symbol.line, reason));
            }
        }
        let other_imports = snapshot.sites_in(file).into_iter().filter(|site| {
            site.reference.name == rename.new_name
                && matches!(site.reference.kind, ReferenceKind::Import | ReferenceKind::Alias)
                && site.container() == scope
                && !site.target.symbol().is_some_and(|target| rename.symbols.contains(&target))
                && member.is_none()
        });
        collisions.extend(other_imports.map(|site| Occurrence::new(snapshot, file, site.reference.line, "an import")));
    }
    collisions.into_iter().collect()
}
