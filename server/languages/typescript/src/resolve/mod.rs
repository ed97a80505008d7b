//! Name and type resolution for TypeScript and JavaScript.
//!
//! Each file is resolved by a checker of its own, which works out just the types that its references need and is then
//! dropped. So no answer depends on what was asked before, and threads share only what is read from the files.

mod ambient;
mod builtins;
mod checker;
mod dependents;
mod importers;
mod invalidation;
mod links;
mod other_names;
mod project;
mod queries;

use std::sync::{Arc, OnceLock};

use cairn_language_api::{
    Affected, Database, Facts, FileChange, FileId, Finding, Memo, Name, RelPath, Relation, Resolution, Resolver, Slots,
    Sources, SymbolId,
};

use self::ambient::Ambient;
use self::checker::Checker;
pub use self::checker::{Exposure, Fit};
use self::dependents::Dependents;
use self::links::Links;
use self::project::Project;
pub use self::project::{EXTENSIONS, is_tool_config};
use crate::syntax::{Declarations, Module, SpecifierIndex};

#[derive(Clone, Default)]
pub struct TypeScriptResolver {
    project: Arc<Project>,
    ambient: Arc<OnceLock<Ambient>>,
    modules: Slots<Option<Box<Module>>>,
    imports: Slots<Box<[OnceLock<Imported>]>>,
    /// The files that a file's resolution read, sorted.
    reads: Slots<Box<[FileId]>>,
    /// By the name of the members.
    links: Arc<Memo<Name, Arc<Links>>>,
    /// Once it is collected, it covers this snapshot.
    dependents: Arc<OnceLock<Arc<Dependents>>>,
    /// How many changes in this lineage were followed by a look at every file.
    scan_count: u32,
}

/// What a module specifier leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Imported {
    File(FileId),
    /// A dependency, known by its specifier.
    Package(Name),
    /// A relative path at which there is no file.
    Missing,
}

impl Resolver for TypeScriptResolver {
    fn resolve(&self, sources: &Sources, file: FileId) -> Resolution {
        let mut checker = Checker::new(self, sources);
        let resolution = checker.resolve(file);
        self.reads.of(file).get_or_init(|| checker.into_reads());
        resolution
    }

    fn check(&self, database: &dyn Database, file: FileId, text: &str) -> Vec<Finding> {
        let mut findings = checker::check_file(self, database, file, text);
        if database.facts(file).is_some_and(|facts| facts.has_errors) {
            findings.extend(crate::syntax::find_parse_error(&database.file(file).path, text));
        }
        findings
    }

    fn advance(&self, before: &Sources, after: &Sources, changes: &[FileChange]) -> (Arc<dyn Resolver>, Affected) {
        let (next, affected) = self.invalidate(before, after, changes);
        (Arc::new(next), affected)
    }

    fn without_caches(&self) -> Arc<dyn Resolver> {
        let (modules, imports, reads) = (self.modules.emptied(), self.imports.copied(), self.reads.copied());
        let ambient = self.ambient.clone();
        Arc::new(Self { modules, imports, reads, ambient, dependents: self.dependents.clone(), ..Self::default() })
    }

    fn find_importers(&self, sources: &Sources, files: &[FileId]) -> Vec<(FileId, FileId)> {
        importers::find_importers(self, sources, files)
    }

    fn find_dependents(&self, sources: &Sources, files: &[FileId]) -> Option<Vec<FileId>> {
        self.list_dependents(sources, files)
    }

    fn is_file_scoped(&self, name: Name) -> bool {
        name == crate::syntax::DEFAULT
    }

    fn other_names(&self, sources: &Sources, symbol: SymbolId) -> Vec<Name> {
        self.list_other_names(sources, symbol)
    }

    fn structural_relations(&self, sources: &Sources, symbol: SymbolId) -> Vec<Relation> {
        Checker::new(self, sources).structural_relations(symbol)
    }
}

impl TypeScriptResolver {
    pub fn of(database: &dyn Database) -> &Self {
        database.downcast_resolver(crate::ID)
    }

    /// `None` for a file that is no TypeScript or JavaScript, or was skipped.
    pub fn module(&self, sources: &Sources, file: FileId) -> Option<&Module> {
        self.modules.of(file).get_or_init(|| sources.facts(file)?.bodies(crate::ID)).as_deref()
    }

    /// The file that `specifier` would name if it were written in a file at `importer`.
    pub fn locate(&self, sources: &Sources, importer: &RelPath, specifier: &str) -> Option<FileId> {
        self.project.locate(sources, importer, specifier)
    }

    /// The specifiers other than relative ones that may lead from `importer` to `target`, extension included.
    pub fn aliases_for(&self, sources: &Sources, importer: &RelPath, target: &RelPath) -> Vec<String> {
        self.project.aliases_for(sources, importer, target)
    }

    /// The file that one of a file's specifiers names.
    pub fn imported_file(&self, sources: &Sources, file: FileId, index: SpecifierIndex) -> Option<FileId> {
        match self.imported(sources, file, index) {
            Imported::File(file) => Some(file),
            Imported::Package(_) | Imported::Missing => None,
        }
    }

    fn imported(&self, sources: &Sources, file: FileId, index: SpecifierIndex) -> Imported {
        let all = || sources.facts(file).map_or(&[][..], specifiers);
        let slots = self.imports.of(file).get_or_init(|| all().iter().map(|_| OnceLock::new()).collect());
        *slots[index as usize].get_or_init(|| {
            let specifier = &*all()[index as usize];
            match self.locate(sources, &sources.file(file).path, specifier) {
                Some(found) => Imported::File(found),
                None if is_relative(specifier) => Imported::Missing,
                None => Imported::Package(builtins::package_name(specifier)),
            }
        })
    }

    /// Whether a bare specifier that leads to no file is known to name code outside the workspace.
    fn is_dependency(&self, sources: &Sources, file: FileId, index: SpecifierIndex) -> bool {
        let specifier = &sources.facts(file).map_or(&[][..], specifiers)[index as usize];
        self.project.is_dependency(sources, &sources.file(file).path, specifier)
    }

    fn ambient(&self, sources: &Sources) -> &Ambient {
        self.ambient.get_or_init(|| Ambient::collect(self, sources))
    }
}

/// Every string in the file that names a module; none if it is in another language.
pub fn specifiers(facts: &Facts) -> &[Box<str>] {
    facts.declarations::<Declarations>(crate::ID).map_or(&[], |declarations| &declarations.specifiers)
}

pub fn is_relative(specifier: &str) -> bool {
    matches!(specifier.split('/').next(), Some("." | ".."))
}
