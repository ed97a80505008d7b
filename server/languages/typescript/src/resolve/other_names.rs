//! The names by which a symbol is used without being spelled.

use cairn_language_api::{FileId, Name, ReferenceKind, Sources, SymbolId, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::TypeScriptResolver;
use crate::syntax::{DEFAULT, Framework, Module};

impl TypeScriptResolver {
    pub(super) fn list_other_names(&self, sources: &Sources, symbol: SymbolId) -> Vec<Name> {
        if let (SymbolKind::Constructor, Some(class)) = (sources.symbol(symbol).kind, sources.parent_of(symbol)) {
            return list_inheritor_names(sources, sources.symbol(class).name);
        }
        let module =
            Framework::of_path(&sources.file(symbol.file).path).and_then(|_| self.module(sources, symbol.file));
        match module.and_then(|module| Some((module, module.find(Module::EXPORTS, DEFAULT)?))) {
            // A component is named after its file, and is imported as `default` or found by its tag.
            Some((module, export)) if module[export].symbol == Some(symbol.index) => {
                module.get_registrations().iter().map(|registration| registration.key).chain([DEFAULT]).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// Returns `class`, and the names of the classes that may inherit its constructor.
fn list_inheritor_names(sources: &Sources, class: Name) -> Vec<Name> {
    let mut names = vec![class];
    let mut seen = FxHashSet::from_iter([class]);
    let mut by_file: FxHashMap<FileId, FxHashMap<Name, Vec<Name>>> = FxHashMap::default();
    let mut index = 0;
    while let Some(&base) = names.get(index) {
        index += 1;
        for file in sources.files_mentioning(base) {
            let successors = by_file.entry(file).or_insert_with(|| collect_successors(sources, file));
            names.extend(successors.get(&base).into_iter().flatten().filter(|&&name| seen.insert(name)));
        }
    }
    names
}

/// Returns, for each name in `file`, the classes with no constructor that extend it, and its aliases.
fn collect_successors(sources: &Sources, file: FileId) -> FxHashMap<Name, Vec<Name>> {
    let mut successors: FxHashMap<Name, Vec<Name>> = FxHashMap::default();
    let Some(facts) = sources.facts(file).filter(|facts| facts.language == crate::ID) else { return successors };
    let constructors = facts.symbols().iter().filter(|symbol| symbol.kind == SymbolKind::Constructor);
    let with_constructor: FxHashSet<_> = constructors.filter_map(|constructor| constructor.parent).collect();
    let references = facts.references();
    for (index, reference) in references.iter().enumerate() {
        let successor = match (reference.kind, reference.container) {
            (ReferenceKind::Inherit, Some(class)) if !with_constructor.contains(&class) => facts.symbol(class).name,
            // The alias in `a as b` is recorded just before the name.
            (ReferenceKind::Import, _) if index > 0 && references[index - 1].kind == ReferenceKind::Alias => {
                references[index - 1].name
            }
            _ => continue,
        };
        successors.entry(reference.name).or_default().push(successor);
    }
    successors
}
