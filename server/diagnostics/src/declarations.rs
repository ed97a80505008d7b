//! Matches the declarations of the changed files across two snapshots, following moves and renames.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use cairn_index::{FileId, Snapshot, SymbolId};
use cairn_language_api::{FileSyntax, Name, Span, SymbolKind};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// The declarations of one version of a file.
pub(crate) struct Outline {
    pub syntax: FileSyntax,
    declarations: Vec<Declaration>,
}

struct Declaration {
    symbol: SymbolId,
    /// Hashes the names and kinds from the top of the file down to the declaration. Overloads share one.
    key: u64,
    /// Hashes what a user can depend on: the header, and the headers of the members. Layout is ignored.
    interface_hash: u64,
    /// Hashes a body from which the return type is inferred.
    inferred_hash: u64,
    /// Hashes the parent's key and the code after the name, which a rename keeps.
    anonymous_hash: u64,
}

#[derive(Default)]
pub(crate) struct DeclarationChanges {
    /// From each current declaration with a changed interface to its earlier version.
    pub modified: FxHashMap<SymbolId, SymbolId>,
    /// In the current snapshot: the functions whose inferred return type may have changed.
    pub reinferred: Vec<SymbolId>,
    /// In the current snapshot.
    pub added: Vec<SymbolId>,
    /// In the base snapshot: the declarations that no changed file has under the same name.
    pub removed: FxHashSet<SymbolId>,
    /// In the base snapshot: the declarations that another file has now.
    pub moved: Vec<SymbolId>,
    /// From the old name of each removed declaration that has an identical added one, to the new name.
    renames: FxHashMap<String, String>,
}

impl Outline {
    pub fn read(snapshot: &Snapshot, file: FileId) -> Option<Self> {
        let facts = snapshot.facts(file)?;
        let syntax = facts.language.parse_syntax(&snapshot.file(file).path, &snapshot.unmasked_text(file)).ok()?;
        let parents: FxHashSet<_> = facts.symbols().iter().filter_map(|symbol| symbol.parent).collect();
        let mut declarations: Vec<Declaration> = Vec::with_capacity(facts.symbols().len());
        for (id, symbol) in snapshot.symbols_in(file) {
            let parent_key = symbol.parent.map(|parent| declarations[parent as usize].key);
            let is_container =
                parents.contains(&id.index) && !matches!(symbol.kind, SymbolKind::TypeAlias | SymbolKind::Variant);
            let has_header = symbol.kind.is_callable() || is_container;
            let is_inferred = syntax.get_signature(symbol).is_some_and(|signature| signature.return_type.is_none());
            let after_name = Span { start: symbol.name_span.end, end: symbol.span.end };
            declarations.push(Declaration {
                symbol: id,
                key: FxBuildHasher.hash_one((parent_key, symbol.name, symbol.kind)),
                interface_hash: if has_header { syntax.hash_header(symbol) } else { syntax.hash_declaration(symbol) },
                inferred_hash: if is_inferred { syntax.hash_declaration(symbol) } else { 0 },
                anonymous_hash: FxBuildHasher.hash_one((parent_key, symbol.kind, syntax.hash_span(after_name))),
            });
        }
        // Members come after their parents, so each hash is complete before it is added to the parent's.
        for (index, symbol) in facts.symbols().iter().enumerate().rev() {
            let has_members = |&parent: &u32| {
                let kind = facts.symbol(parent).kind;
                !kind.is_callable() && !matches!(kind, SymbolKind::Module | SymbolKind::Impl)
            };
            if let Some(parent) = symbol.parent.filter(has_members) {
                let member_hash = FxBuildHasher.hash_one(declarations[index].interface_hash);
                let parent = &mut declarations[parent as usize];
                parent.interface_hash = parent.interface_hash.wrapping_add(member_hash);
            }
        }
        Some(Self { syntax, declarations })
    }
}

/// `outlines` holds the old and the new outline of each changed file.
pub(crate) fn compare_outlines<'a>(
    base: &Snapshot,
    current: &Snapshot,
    outlines: impl Iterator<Item = (Option<&'a Outline>, Option<&'a Outline>)>,
) -> DeclarationChanges {
    let mut changes = DeclarationChanges::default();
    let mut unmatched = Unmatched::default();
    for (old_outline, new_outline) in outlines {
        let list =
            |outline: Option<&'a Outline>| outline.into_iter().flat_map(|outline| &outline.declarations).collect();
        let mut in_file = Unmatched { old: list(old_outline), new: list(new_outline) };
        changes.record_pairs(in_file.take_pairs(|declaration| (declaration.key, declaration.interface_hash)));
        changes.record_pairs(in_file.take_pairs(|declaration| (declaration.key, 0)));
        unmatched.old.extend(in_file.old);
        unmatched.new.extend(in_file.new);
    }
    let mut moves = unmatched.take_pairs(|declaration| (declaration.key, declaration.interface_hash));
    moves.extend(unmatched.take_pairs(|declaration| (declaration.key, 0)));
    changes.moved = moves.iter().map(|(old, _)| old.symbol).collect();
    changes.record_pairs(moves);
    changes.removed = unmatched.old.iter().map(|declaration| declaration.symbol).collect();
    changes.added = unmatched.new.iter().map(|declaration| declaration.symbol).collect();
    let renames = unmatched.take_pairs(|declaration| (declaration.anonymous_hash, 0)).into_iter();
    changes.renames =
        renames.map(|(old, new)| (base.name_of(old.symbol).into(), current.name_of(new.symbol).into())).collect();
    changes
}

impl DeclarationChanges {
    fn record_pairs(&mut self, pairs: Vec<(&Declaration, &Declaration)>) {
        for (old, new) in pairs {
            if old.interface_hash != new.interface_hash {
                self.modified.insert(new.symbol, old.symbol);
            } else if old.inferred_hash != new.inferred_hash {
                self.reinferred.push(new.symbol);
            }
        }
    }

    /// Replaces each old name of a renamed declaration in `text` with its new name.
    pub fn apply_renames(&self, text: &str) -> String {
        let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
        let rename_word = |piece| {
            let word = str::trim_end_matches(piece, is_separator);
            [self.renames.get(word).map_or(word, String::as_str), &piece[word.len()..]]
        };
        text.split_inclusive(is_separator).flat_map(rename_word).collect()
    }

    pub fn list_added_names(&self, current: &Snapshot) -> FxHashSet<Name> {
        self.added.iter().map(|&symbol| current.symbol(symbol).name).collect()
    }
}

#[derive(Default)]
struct Unmatched<'a> {
    old: Vec<&'a Declaration>,
    new: Vec<&'a Declaration>,
}

impl<'a> Unmatched<'a> {
    /// Removes and returns pairs of an old and a new declaration with equal keys, in the order of the text.
    fn take_pairs(&mut self, get_key: fn(&Declaration) -> (u64, u64)) -> Vec<(&'a Declaration, &'a Declaration)> {
        let mut old_by_key: FxHashMap<_, VecDeque<_>> = FxHashMap::default();
        self.old.iter().for_each(|&old| old_by_key.entry(get_key(old)).or_default().push_back(old));
        let mut pairs = Vec::new();
        self.new.retain(|&new| {
            let old = old_by_key.get_mut(&get_key(new)).and_then(VecDeque::pop_front);
            pairs.extend(old.map(|old| (old, new)));
            old.is_none()
        });
        let matched: FxHashSet<_> = pairs.iter().map(|(old, _)| old.symbol).collect();
        self.old.retain(|old| !matched.contains(&old.symbol));
        pairs
    }
}
