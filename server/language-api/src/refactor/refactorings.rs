use cairn_protocol::RelPath;

use super::error::RefactorError;
use super::rename::Rename;
use super::rewrite::Rewrite;
use crate::{Database, FileId, Span, SymbolId, SymbolKind};

/// A string that imports a file by its path.
pub struct PathImport {
    /// Without the quotes.
    pub span: Span,
    /// `None` for a relative path at which there is no file.
    pub target: Option<FileId>,
}

/// One language's part of each refactoring. With the defaults, every operation is unsupported.
pub trait Refactorings: Sync {
    /// Corrects a proposed rename: adds or replaces edits, reports ambiguous sites, and removes the unresolved sites
    /// that the language rules out.
    fn adjust_rename(&self, _rename: &mut Rename) -> Result<(), RefactorError> {
        Err(RefactorError::Unsupported)
    }

    /// Updates this language's files for `rewrite.moves`, to which it may add. It is called for every move, of any kind
    /// of file; `Unsupported` refuses only a move of this language's own files.
    fn adjust_moves(&self, _rewrite: &mut Rewrite) -> Result<(), RefactorError> {
        Err(RefactorError::Unsupported)
    }

    fn is_valid_name(&self, _name: &str) -> bool {
        true
    }

    /// Returns `name` as the facts store it, without the escape that lets a keyword be a name.
    fn unescape_name<'a>(&self, name: &'a str) -> &'a str {
        name
    }

    /// Returns further symbols that must keep the same name as `symbol`. Relations, overloads and the other targets of
    /// shared references are found without it.
    fn find_linked_symbols(&self, _database: &dyn Database, _symbol: SymbolId) -> Vec<SymbolId> {
        Vec::new()
    }

    /// Whether [`Self::find_linked_symbols`] returns each guessed relation that matters, so that the rest are ignored.
    fn links_guessed_relations(&self) -> bool {
        false
    }

    /// Whether symbols of these kinds can have one name in one scope.
    fn may_share_name(&self, _left: SymbolKind, _right: SymbolKind) -> bool {
        false
    }

    /// Whether two members in one file belong to the same type, though their parents differ.
    fn have_same_owner(&self, _database: &dyn Database, _left: SymbolId, _right: SymbolId) -> bool {
        false
    }

    /// Whether a file that has no facts, and is not this language's source, can contain code that refers to `symbol`:
    /// a template, or a script with no extension.
    fn may_embed_reference(&self, _database: &dyn Database, _path: &RelPath, _text: &str, _symbol: SymbolId) -> bool {
        false
    }

    /// Whether a source file that has no facts is self-contained, as a vendored bundle is.
    fn is_self_contained(&self, _database: &dyn Database, _path: &RelPath, _text: &str) -> bool {
        false
    }

    /// Lists the imports in `file` that [`Self::adjust_moves`] keeps correct.
    fn list_path_imports(&self, _database: &dyn Database, _file: FileId) -> Vec<PathImport> {
        Vec::new()
    }

    /// Returns the import that leads from a file at `to` where `import` leads from a file at `from`.
    fn rebase_import(&self, _import: &str, _from: &RelPath, _to: &RelPath) -> Option<String> {
        None
    }

    /// Returns the file that an import of `path` selects, where `path` may omit an extension or a default file name.
    fn locate_module(&self, _database: &dyn Database, _path: &RelPath) -> Option<FileId> {
        None
    }

    /// Returns the last component of the imports of `path`. Moves with equal names can affect each other's imports.
    fn get_module_name<'a>(&self, _path: &'a RelPath) -> Option<&'a str> {
        None
    }

    /// Whether moving a file from or to `path` can change how any other move resolves.
    fn affects_other_moves(&self, _path: &RelPath) -> bool {
        false
    }
}
