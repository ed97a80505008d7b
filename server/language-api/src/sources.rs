use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cairn_protocol::RelPath;

use crate::by_file::ByFile;
use crate::mentions::Mentions;
use crate::{ChangeKind, Facts, File, FileChange, Name, Symbol, SymbolIndex};

/// Stands for a path for as long as the file exists, also in forks. The order of ids is an accident of history, so
/// no answer may depend on it: break ties by path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// Valid in one snapshot, and in later ones while the file's interface is the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId {
    pub file: FileId,
    pub index: SymbolIndex,
}

/// Whether sources are those of the workspace itself, or of a fork that is soon dropped.
#[derive(Clone, Copy, PartialEq)]
pub enum Lifespan {
    Workspace,
    Fork,
}

/// Every file at one moment, with no knowledge of how they refer to each other.
#[derive(Clone, Default)]
pub struct Sources {
    by_id: ByFile<Option<Arc<File>>>,
    id_limit: usize,
    by_path: Arc<BTreeMap<RelPath, FileId>>,
    mentions: Mentions,
}

impl Sources {
    pub fn id_of(&self, path: &str) -> Option<FileId> {
        self.by_path.get(path).copied()
    }

    #[inline]
    pub fn get(&self, id: FileId) -> Option<&Arc<File>> {
        self.by_id.get(id)?.as_ref()
    }

    #[inline]
    pub fn file(&self, id: FileId) -> &File {
        self.get(id).expect("the id comes from these sources")
    }

    #[inline]
    pub fn facts(&self, id: FileId) -> Option<&Facts> {
        self.get(id)?.facts.as_ref()
    }

    /// In path order.
    pub fn files(&self) -> impl Iterator<Item = (FileId, &File)> {
        self.by_path.values().map(|&id| (id, self.file(id)))
    }

    /// The files anywhere below `directory`, in path order.
    pub fn files_below<'a>(&'a self, directory: &str) -> impl Iterator<Item = (FileId, &'a File)> + use<'a> {
        RelPath::below(&self.by_path, directory).map(|(_, &id)| (id, self.file(id)))
    }

    /// The source files that declare or refer to `name`, in path order.
    pub fn files_mentioning(&self, name: Name) -> impl Iterator<Item = FileId> + use<> {
        self.files_mentioning_any(&[name]).into_iter()
    }

    /// The source files that declare or refer to any of `names`, in path order.
    pub fn files_mentioning_any(&self, names: &[Name]) -> Vec<FileId> {
        let of_name = |&name: &Name| {
            self.mentions.candidates(name).filter(move |&file| self.facts(file).is_some_and(|it| it.mentions(name)))
        };
        let mut files: Vec<FileId> = names.iter().flat_map(of_name).collect();
        files.sort_unstable();
        files.dedup();
        files.sort_by_key(|&file| &self.file(file).path);
        files
    }

    /// Returns `true` if more than about `file_count` files mention `name`, at a cost that does not grow beyond that.
    pub fn has_more_mentions(&self, name: Name, file_count: usize) -> bool {
        self.mentions.candidates(name).nth(file_count).is_some()
    }

    /// Returns the sorted paths whose content differs in `other`. Between forks, the cost is that of the difference.
    pub fn list_differing_paths(&self, other: &Self) -> Vec<RelPath> {
        let is_shared =
            |id: FileId| self.get(id).zip(other.get(id)).is_some_and(|(one, other)| Arc::ptr_eq(one, other));
        let ids = self.by_id.list_unshared_ids(&other.by_id).filter(|&id| !is_shared(id));
        let paths = ids.flat_map(|id| [self.get(id), other.get(id)]).flatten().map(|file| &file.path);
        let is_same = |path: &RelPath| {
            self.id_of(path)
                .zip(other.id_of(path))
                .is_some_and(|(id, other_id)| self.file(id).is_same_version(other.file(other_id)))
        };
        paths.filter(|path| !is_same(path)).cloned().collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// One more than the highest id.
    pub fn id_limit(&self) -> usize {
        self.id_limit
    }

    #[inline]
    pub fn symbol(&self, id: SymbolId) -> &Symbol {
        self.facts_of(id).symbol(id.index)
    }

    pub fn name_of(&self, id: SymbolId) -> &str {
        self.facts_of(id).name_of(self.symbol(id))
    }

    /// `Type::name` or `Type.name` for a member, the bare name for anything else.
    pub fn qualified_name_of(&self, id: SymbolId) -> String {
        self.facts_of(id).qualified_name_of(self.symbol(id))
    }

    pub fn parent_of(&self, id: SymbolId) -> Option<SymbolId> {
        self.symbol(id).parent.map(|index| SymbolId { file: id.file, index })
    }

    pub fn symbols_in(&self, file: FileId) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        let symbols = self.facts(file).map_or(&[][..], Facts::symbols);
        (0..).zip(symbols).map(move |(index, symbol)| (SymbolId { file, index }, symbol))
    }

    #[inline]
    pub fn facts_of(&self, id: SymbolId) -> &Facts {
        self.facts(id.file).expect("a symbol's file has facts")
    }

    pub fn repacked(&self) -> Self {
        Self { by_id: self.by_id.map(|file| file.as_ref().map(|file| Arc::new(file.repacked()))), ..self.clone() }
    }

    /// These sources with some files replaced, added or removed (`None`), and what that amounts to.
    pub fn with(&self, updates: Vec<(RelPath, Option<Arc<File>>)>, lifespan: Lifespan) -> (Self, Vec<FileChange>) {
        let mut next = self.clone();
        // Only ids that were free before are given out, so that no id is both removed and added in one step.
        let mut free = (0..).map(FileId).filter(|&id| self.get(id).is_none());
        let mut changes = Vec::new();
        for (path, file) in updates {
            let (id, kind) = match (self.id_of(&path), &file) {
                (None, None) => continue,
                (Some(id), Some(new)) if self.file(id).is_same_version(new) => continue,
                (Some(id), Some(new)) => (id, ChangeKind::between(self.file(id), new)),
                (Some(id), None) => {
                    Arc::make_mut(&mut next.by_path).remove(&path);
                    (id, ChangeKind::Removed)
                }
                (None, Some(_)) => {
                    let id = free.next().expect("ids outnumber files");
                    Arc::make_mut(&mut next.by_path).insert(path.clone(), id);
                    next.id_limit = next.id_limit.max(id.0 as usize + 1);
                    (id, ChangeKind::Added)
                }
            };
            next.by_id.set(id, file);
            changes.push(FileChange { file: id, path, kind });
        }
        next.mentions = self.mentions.after(&changes, &next, lifespan);
        (next, changes)
    }
}
