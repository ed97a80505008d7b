//! The module tree before and after a move.

use std::collections::BTreeMap;

use cairn_language_api::{Database, FileId, SymbolId};

use super::tokens::{is_valid_name, list_inline_modules};
use crate::resolve::Modules;

/// Where a module goes in the tree.
pub(super) struct ModuleMove {
    pub declaration: SymbolId,
    pub file: FileId,
    pub name: String,
    /// `None` if it keeps its parent.
    pub parent: Option<NewParent>,
}

pub(super) struct NewParent {
    /// The nearest module around the new location that exists already.
    pub host: FileId,
    /// The modules to be made between that and the one that moves.
    pub missing: Vec<String>,
}

/// The module tree with all the moves made.
pub(super) struct ModuleTree<'a> {
    pub database: &'a dyn Database,
    pub moves: Vec<ModuleMove>,
}

impl ModuleTree<'_> {
    /// The `mod` items from the crate's root down to a file, as they are now.
    pub fn get_chain(&self, file: FileId) -> Vec<SymbolId> {
        let Some(line) = Modules::of(self.database).file(file).declaration else { return Vec::new() };
        let mut chain = self.get_enclosing_chain(line);
        chain.push(line);
        chain
    }

    /// The `mod` items around a symbol, as they are now.
    pub fn get_enclosing_chain(&self, symbol: SymbolId) -> Vec<SymbolId> {
        let mut chain = self.get_chain(symbol.file);
        chain.extend(list_inline_modules(self.database, symbol.file, self.database.symbol(symbol).name_span.start));
        chain
    }

    /// The path from the crate's root that the module at the end of `chain` will have.
    pub fn get_new_path(&self, chain: &[SymbolId]) -> Vec<String> {
        let mut chain = chain.to_vec();
        let mut names = Vec::new();
        // Each move is update_path once at most, so that modules which swap parents end the walk too.
        let mut moves: BTreeMap<SymbolId, &ModuleMove> =
            self.moves.iter().map(|moved| (moved.declaration, moved)).collect();
        while let Some(line) = chain.pop() {
            let moved = moves.remove(&line);
            let name = self.database.name_of(line);
            let as_written = || if is_valid_name(name) { name.to_owned() } else { format!("r#{name}") };
            names.push(moved.map_or_else(as_written, |moved| moved.name.clone()));
            if let Some(parent) = moved.and_then(|moved| moved.parent.as_ref()) {
                names.extend(parent.missing.iter().rev().cloned());
                chain = self.get_chain(parent.host);
            }
        }
        names.reverse();
        names
    }

    /// A file and those of the modules below it that stay below it.
    pub fn list_subtree(&self, file: FileId) -> Vec<FileId> {
        let mut files = vec![file];
        let mut next = 0;
        let leaves = |line| self.moves.iter().any(|moved| moved.declaration == line && moved.parent.is_some());
        while let Some(&file) = files.get(next) {
            let children = Modules::of(self.database).file(file).children.into_iter();
            files.extend(
                children
                    .filter(|(line, child)| !leaves(*line) && !files.contains(child))
                    .map(|entry| entry.1)
                    .collect::<Vec<_>>(),
            );
            next += 1;
        }
        files
    }
}
