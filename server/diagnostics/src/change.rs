//! The files and declarations that differ between two snapshots.

use std::sync::OnceLock;

use cairn_index::{FileId, Snapshot, SymbolId};
use cairn_language_api::{Name, RelPath};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::declarations::{self, DeclarationChanges, Outline};
use crate::line_map::LineMap;

pub(crate) struct Change<'a> {
    pub base: &'a Snapshot,
    pub current: &'a Snapshot,
    /// In path order.
    pub files: Vec<ChangedFile>,
    pub declarations: DeclarationChanges,
    /// Indexes into `files`, by the file's id in `current`.
    file_indexes: FxHashMap<FileId, usize>,
}

pub(crate) struct ChangedFile {
    pub path: RelPath,
    pub old: Option<FileId>,
    pub new: Option<FileId>,
    /// Each is `None` unless that version has facts and the file's interface changed.
    pub old_outline: Option<Outline>,
    pub new_outline: Option<Outline>,
    line_map: OnceLock<LineMap>,
}

impl<'a> Change<'a> {
    pub fn between(base: &'a Snapshot, current: &'a Snapshot) -> Self {
        let compare_file = |path: RelPath| {
            let old = base.id_of(&path);
            let new = current.id_of(&path);
            let is_interface_changed = old.zip(new).is_none_or(|(old, new)| !has_same_headers(base, old, current, new));
            let read_outline =
                |snapshot, file: Option<FileId>| Outline::read(snapshot, file.filter(|_| is_interface_changed)?);
            let (old_outline, new_outline) = rayon::join(|| read_outline(base, old), || read_outline(current, new));
            ChangedFile { path, old, new, old_outline, new_outline, line_map: OnceLock::new() }
        };
        let files: Vec<_> = current.list_differing_paths(base).into_par_iter().map(compare_file).collect();
        let outlines = files.iter().map(|file| (file.old_outline.as_ref(), file.new_outline.as_ref()));
        Self {
            base,
            current,
            declarations: declarations::compare_outlines(base, current, outlines),
            file_indexes: files.iter().enumerate().filter_map(|(index, file)| Some((file.new?, index))).collect(),
            files,
        }
    }

    /// `file` is an id in the current snapshot.
    pub fn get_changed_file(&self, file: FileId) -> Option<&ChangedFile> {
        self.file_indexes.get(&file).map(|&index| &self.files[index])
    }

    /// Returns the base snapshot's file and line that a line of the current snapshot repeats.
    pub fn get_base_line(&self, file: FileId, line: u32) -> Option<(FileId, u32)> {
        let Some(changed_file) = self.get_changed_file(file) else {
            return Some((self.base.id_of(&self.current.file(file).path)?, line));
        };
        let old = changed_file.old?;
        let create_map = || LineMap::new(&self.base.unmasked_text(old), &self.current.unmasked_text(file));
        Some((old, changed_file.line_map.get_or_init(create_map).get_old_line(line)?))
    }

    /// Returns `true` if the base snapshot declares `symbol` too, but with another header or other members.
    pub fn is_modified(&self, symbol: SymbolId) -> bool {
        self.declarations.modified.contains_key(&symbol)
    }

    /// Returns `true` if the attributes or the signature of the modified `symbol` changed, and not only its members.
    pub fn is_header_modified(&self, symbol: SymbolId) -> bool {
        let old_symbol = self.declarations.modified[&symbol];
        let file = self.get_changed_file(symbol.file).filter(|file| file.old == Some(old_symbol.file));
        let outlines = file.and_then(|file| file.old_outline.as_ref().zip(file.new_outline.as_ref()));
        outlines.is_none_or(|(old, new)| {
            old.syntax.hash_header(self.base.symbol(old_symbol)) != new.syntax.hash_header(self.current.symbol(symbol))
        })
    }

    /// Returns the names of the types whose header changed. A new attribute or base type may supply a removed member.
    pub fn list_redeclared_types(&self) -> FxHashSet<Name> {
        let types = self.declarations.modified.keys().filter(|&&symbol| self.current.symbol(symbol).kind.is_type());
        types
            .filter(|&&symbol| self.is_header_modified(symbol))
            .map(|&symbol| self.current.symbol(symbol).name)
            .collect()
    }

    /// Returns the names that a changed file imported, and no longer imports.
    pub fn list_formerly_imported_names(&self) -> FxHashSet<Name> {
        let list_names = |outline: &Option<Outline>| -> FxHashSet<Name> {
            let imports = outline.iter().flat_map(|outline| &outline.syntax.imports);
            imports.flat_map(|import| &import.bindings).map(|binding| Name::new(&binding.name)).collect()
        };
        let list_removed_imports = |file: &ChangedFile| &list_names(&file.old_outline) - &list_names(&file.new_outline);
        self.files.iter().filter(|file| file.new.is_some()).flat_map(list_removed_imports).collect()
    }

    pub fn list_removed_names(&self) -> FxHashSet<Name> {
        self.declarations.removed.iter().map(|&symbol| self.base.symbol(symbol).name).collect()
    }
}

/// The interface alone does not tell that two parameters of one type swapped places.
fn has_same_headers(base: &Snapshot, old: FileId, current: &Snapshot, new: FileId) -> bool {
    let (Some(old_facts), Some(new_facts)) = (base.facts(old), current.facts(new)) else { return false };
    old_facts.same_interface(new_facts) && {
        let [old_text, new_text] = [base.unmasked_text(old), current.unmasked_text(new)];
        let old_headers = old_facts.symbols().iter().map(|symbol| symbol.signature.of(&old_text));
        old_headers.eq(new_facts.symbols().iter().map(|symbol| symbol.signature.of(&new_text)))
    }
}
