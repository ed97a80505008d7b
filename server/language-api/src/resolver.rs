use std::any::Any;
use std::sync::Arc;

use cairn_protocol::RelPath;

use crate::{Database, Facts, File, FileId, Finding, Name, Relation, Resolution, Sources, SymbolId};

/// One language's rules. It is called from many threads at once, each with a large stack, and must not use rayon
/// itself. Its answers depend on the sources alone, never on what was asked before.
pub trait Resolver: Any + Send + Sync {
    fn resolve(&self, sources: &Sources, file: FileId) -> Resolution;

    /// Returns what a compiler would reject in `file`. It is called on demand, never while indexing.
    /// `text` is the file's content, since the facts hold neither spellings nor the spans of expressions.
    fn check(&self, _database: &dyn Database, _file: FileId, _text: &str) -> Vec<Finding> {
        Vec::new()
    }

    /// The resolver for `after`, keeping whatever tables are still true, and the files whose resolution may differ.
    /// The changed files themselves are always resolved again. `self` stays in use for `before`.
    fn advance(&self, before: &Sources, after: &Sources, changes: &[FileChange]) -> (Arc<dyn Resolver>, Affected);

    /// The same resolver without the bulky tables that it can make again.
    fn without_caches(&self) -> Arc<dyn Resolver>;

    /// Returns each file that names one of `files` in an import or a module declaration, paired with that file.
    /// The default is every file that mentions the name of the file or of its directory.
    fn find_importers(&self, sources: &Sources, files: &[FileId]) -> Vec<(FileId, FileId)> {
        let find_for_file = |&file: &FileId| {
            let names = list_module_names(&sources.file(file).path).map(Name::new);
            sources.files_mentioning_any(&names).into_iter().map(move |importer| (importer, file))
        };
        files.iter().flat_map(find_for_file).collect()
    }

    /// Returns `files` and all others whose meaning can depend on them, or `None` if that can be any file.
    fn find_dependents(&self, _sources: &Sources, _files: &[FileId]) -> Option<Vec<FileId>> {
        None
    }

    /// Whether an export called `name` is reached only by importing its file, because many files export that name.
    fn is_file_scoped(&self, _name: Name) -> bool {
        false
    }

    /// Names other than its own, and other than those that aliases give it, by which a symbol can be referred to.
    fn other_names(&self, _sources: &Sources, _symbol: SymbolId) -> Vec<Name> {
        Vec::new()
    }

    /// Relations from or to `symbol` that no file states, because they follow from the shape of the types.
    fn structural_relations(&self, _sources: &Sources, _symbol: SymbolId) -> Vec<Relation> {
        Vec::new()
    }
}

/// Returns the names by which an import can refer to a file: its own without extensions, and its directory's.
pub fn list_module_names(path: &str) -> [&str; 2] {
    let mut segments = path.rsplit('/');
    let file_stem = segments.next().and_then(|name| name.split('.').next()).unwrap_or_default();
    [file_stem, segments.next().unwrap_or(file_stem)]
}

/// Which of a language's files have to be resolved again.
pub enum Affected {
    All,
    Files(Vec<FileId>),
}

/// A changed file of any kind or language.
#[derive(Clone, Debug)]
pub struct FileChange {
    pub file: FileId,
    pub path: RelPath,
    pub kind: ChangeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Added,
    Removed,
    /// Other files may resolve differently: declarations or a manifest changed.
    Interface,
    /// Only the file itself is affected. Its symbols keep their ids, but references and bodies are renumbered.
    Body,
}

impl ChangeKind {
    pub(crate) fn between(old: &File, new: &File) -> Self {
        let same_facts = match (&old.facts, &new.facts) {
            (Some(old), Some(new)) => Facts::same_interface(old, new),
            (old, new) => old.is_none() && new.is_none(),
        };
        if same_facts && old.manifest == new.manifest { Self::Body } else { Self::Interface }
    }
}
