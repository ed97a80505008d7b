//! Selects the files in which a change can have broken something, by names and without resolving them.
//!
//! A file is a candidate if it changed, or if it mentions the name of a changed declaration. Code can also depend on a
//! type without naming it. After a field is added to `Options`, `connect({ retries: 1 })` is wrong although its file
//! mentions only `connect`. So each declaration whose header mentions a changed type adds its own name:
//!
//! ```text
//! interface Options { … }         changed: every file that mentions `Options`
//! type Settings = Options         a type, so it counts as changed too
//! function connect(s: Settings)   every file that mentions `connect`, and no further
//! ```

use std::collections::BTreeSet;

use cairn_index::{FileId, Snapshot, SymbolId};
use cairn_language_api::{
    Database, Flags, ImportKind, LanguageId, Name, Reference, ReferenceKind, RelPath, Span, Symbol, SymbolKind,
    list_languages,
};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::change::{Change, ChangedFile};

/// A name that more files mention is looked for only among the dependents of the changed files.
const MAX_MENTIONING_FILES: usize = 64;

/// How many times rarer a type's name must be than its static member's to select the files instead.
const MIN_NARROWING_FACTOR: usize = 2;

#[derive(Default)]
pub(crate) struct Candidates {
    /// By id in the current snapshot.
    pub files: BTreeSet<FileId>,
    /// For a file, the first other changed file that can affect it.
    pub origins: FxHashMap<FileId, RelPath>,
    /// For a name, the changed file that can affect its meaning.
    pub names: FxHashMap<Name, RelPath>,
}

/// How far the effect of a changed name is followed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Reach {
    /// To the files that mention it, under any alias.
    Users,
    /// Also to the users of its type aliases and subclasses.
    Subtypes,
    /// Also to the users of each declaration whose header mentions it.
    Dependents,
}

struct Selection<'a> {
    change: &'a Change<'a>,
    candidates: Candidates,
    reaches: FxHashMap<Name, Reach>,
    /// The files whose references are yet to be searched for aliases and dependents.
    pending_files: FxHashSet<FileId>,
    visited_lookups: FxHashSet<(Name, Reach, Option<FileId>)>,
    /// Memoizes [`list_dependents`].
    dependents: FxHashMap<LanguageId, Option<Vec<FileId>>>,
}

pub(crate) fn select_candidates(change: &Change) -> Candidates {
    let mut selection = Selection {
        change,
        candidates: Candidates::default(),
        reaches: FxHashMap::default(),
        pending_files: FxHashSet::default(),
        visited_lookups: FxHashSet::default(),
        dependents: FxHashMap::default(),
    };
    change.files.iter().for_each(|file| selection.add_files(file.new, &file.path));
    selection.add_importers_of_removed_files();
    selection.add_changed_declarations();
    change.files.iter().for_each(|file| selection.add_removed_imports(file));
    change.files.iter().for_each(|file| selection.add_users_of_file_symbols(file));
    change.files.iter().for_each(|file| selection.add_unlisted_declarations(file));
    selection.add_reconfigured_files();
    selection.follow_names();
    selection.candidates
}

impl Selection<'_> {
    fn add_files(&mut self, files: impl IntoIterator<Item = FileId>, origin: &RelPath) {
        for file in files.into_iter().filter(|&file| self.change.current.facts(file).is_some()) {
            self.candidates.files.insert(file);
            if self.change.current.file(file).path != *origin {
                self.candidates.origins.entry(file).or_insert_with(|| origin.clone());
            }
        }
    }

    /// `source` is the current file that declares or exports the name.
    fn add_name(&mut self, name: Name, reach: Reach, language: LanguageId, source: Option<FileId>, origin: &RelPath) {
        let current = self.change.current;
        let resolver = current.get_resolver(language);
        let source = source.filter(|_| resolver.is_file_scoped(name));
        if !self.visited_lookups.insert((name, reach, source)) {
            return;
        }
        self.reaches.entry(name).and_modify(|known| *known = reach.max(*known)).or_insert(reach);
        self.candidates.names.entry(name).or_insert_with(|| origin.clone());
        let mut files = match source {
            Some(source) => {
                resolver.find_importers(current, &[source]).into_iter().map(|(importer, _)| importer).collect()
            }
            None => self.find_mentions(name, language),
        };
        files.retain(|&file| current.facts(file).is_some_and(|facts| facts.language == language));
        self.pending_files.extend(&files);
        self.add_files(files, origin);
    }

    fn find_mentions(&mut self, name: Name, language: LanguageId) -> Vec<FileId> {
        let current = self.change.current;
        if current.has_more_mentions(name, MAX_MENTIONING_FILES)
            && let Some(files) =
                self.dependents.entry(language).or_insert_with(|| list_dependents(self.change, language))
            && current.has_more_mentions(name, files.len())
        {
            let mentions_name = |file: &FileId| current.facts(*file).is_some_and(|facts| facts.mentions(name));
            return files.iter().copied().filter(mentions_name).collect();
        }
        current.files_mentioning_any(&[name])
    }

    fn add_symbol(&mut self, snapshot: &Snapshot, id: SymbolId) {
        let symbol = snapshot.symbol(id);
        let path = &snapshot.file(id.file).path;
        let language = snapshot.facts_of(id).language;
        let file = self.change.current.id_of(path);
        // A use of a static member names its type too, and the type's name is rarer than one such as `new`.
        let owner = snapshot.parent_of(id).map(|owner| snapshot.symbol(owner));
        let count_files = |name| self.change.current.files_mentioning_any(&[name]).len();
        if let Some(owner) = owner.filter(|owner| matches!(owner.kind, SymbolKind::Impl | SymbolKind::Class))
            && symbol.flags.has(Flags::STATIC)
            && symbol.kind.is_callable()
            && count_files(owner.name) * MIN_NARROWING_FACTOR < count_files(symbol.name)
        {
            self.candidates.names.entry(symbol.name).or_insert_with(|| path.clone());
            return self.add_name(owner.name, Reach::Subtypes, language, file, path);
        }
        let is_member = symbol.parent.is_some() && !symbol.kind.is_type();
        let reach = if is_member { Reach::Users } else { Reach::Dependents };
        if !matches!(symbol.kind, SymbolKind::Impl | SymbolKind::Constructor) {
            self.add_name(symbol.name, reach, language, file, path);
        }
    }

    fn add_changed_declarations(&mut self) {
        let Change { base, current, declarations, .. } = self.change;
        let sort = |mut symbols: Vec<SymbolId>, snapshot: &Snapshot| {
            symbols.sort_by_key(|symbol| (&snapshot.file(symbol.file).path, symbol.index));
            symbols
        };
        let old_symbols = sort(declarations.removed.iter().chain(&declarations.moved).copied().collect(), base);
        let new_symbols = sort(declarations.modified.keys().copied().collect(), current);
        for &symbol in &old_symbols {
            self.add_symbol(base, symbol);
            // Without the member, an instance may no longer fit an interface, in a file that names only the class.
            let owner = base.parent_of(symbol).filter(|&owner| base.symbol(owner).kind == SymbolKind::Class);
            owner.into_iter().for_each(|owner| self.add_symbol(base, owner));
        }
        for &symbol in new_symbols.iter().chain(&declarations.reinferred) {
            // A class has many users, and most changes of a member concern only those that name the member.
            if current.symbol(symbol).kind != SymbolKind::Class || self.change.is_header_modified(symbol) {
                self.add_symbol(current, symbol);
            }
        }
        new_symbols.iter().chain(&declarations.added).for_each(|&symbol| self.add_affected_owner(current, symbol));
    }

    /// Adds the class of a member that its constructions, subclasses or implementers have to match.
    fn add_affected_owner(&mut self, snapshot: &Snapshot, member: SymbolId) {
        let symbol = snapshot.symbol(member);
        let is_binding = symbol.kind == SymbolKind::Constructor
            || symbol.flags.has(Flags::ABSTRACT) && symbol.kind != SymbolKind::Field;
        let owner = snapshot.parent_of(member).filter(|&owner| snapshot.symbol(owner).kind == SymbolKind::Class);
        let path = &snapshot.file(member.file).path;
        match owner {
            Some(owner) if is_binding => self.add_symbol(snapshot, owner),
            Some(owner) => {
                // Only a file that inherits from the class or uses it as an interface can lack the member.
                let name = snapshot.symbol(owner).name;
                if !self.visited_lookups.insert((name, Reach::Users, Some(member.file))) {
                    return;
                }
                let current = self.change.current;
                let inherits =
                    |reference: &Reference| reference.name == name && reference.kind == ReferenceKind::Inherit;
                let has_subclass =
                    |file: &FileId| current.facts(*file).is_some_and(|facts| facts.references().iter().any(inherits));
                let files: Vec<_> =
                    current.files_mentioning_any(&[name]).into_par_iter().filter(has_subclass).collect();
                self.add_files(files, path);
            }
            None => {}
        }
    }

    /// Other files can use a name that this file re-exports, and its submodules any name that it imports.
    fn add_removed_imports(&mut self, file: &ChangedFile) {
        let Change { base, current, .. } = self.change;
        let (Some(old), Some(old_outline)) = (file.old, &file.old_outline) else { return };
        let Some(facts) = base.facts(old) else { return };
        let new_imports = file.new_outline.iter().flat_map(|outline| &outline.syntax.imports);
        let kept_bindings: FxHashSet<_> = new_imports
            .flat_map(|import| {
                import.bindings.iter().map(|binding| (import.kind == ImportKind::Export, &binding.canonical_text))
            })
            .collect();
        let parents: FxHashSet<_> = facts.symbols().iter().filter_map(|symbol| symbol.parent).collect();
        let has_submodule_files =
            base.symbols_in(old).any(|(id, symbol)| symbol.kind == SymbolKind::Module && !parents.contains(&id.index));
        let directory = file.path.parent().unwrap_or_default();
        let aliases = list_aliases(base, old);
        for import in &old_outline.syntax.imports {
            let is_export = import.kind == ImportKind::Export;
            let bindings =
                import.bindings.iter().filter(|binding| !kept_bindings.contains(&(is_export, &binding.canonical_text)));
            for binding in bindings.filter(|_| is_export || has_submodule_files) {
                let first_alias = aliases.partition_point(|alias| alias.span.start < import.span.start);
                let alias_names = aliases[first_alias..].iter().take_while(|alias| alias.span.start < import.span.end);
                let names: Vec<_> = alias_names.map(|alias| alias.name).chain([Name::new(&binding.name)]).collect();
                let is_wildcard = binding.name == "*";
                if is_export && !is_wildcard {
                    names
                        .iter()
                        .for_each(|&name| self.add_name(name, Reach::Users, facts.language, file.new, &file.path));
                } else if !is_export || file.new.is_some() {
                    let is_user = |user: &FileId| {
                        current.facts(*user).is_some_and(|user| {
                            user.language == facts.language && (is_wildcard || user.mentions_any(&names))
                        })
                    };
                    let scope = if is_export { "" } else { &directory };
                    self.add_files(current.files_below(scope).map(|(id, _)| id).filter(is_user), &file.path);
                }
            }
        }
        // An export can also be an alias in a declaration, as a default export is.
        let new_aliases = file.new.map(|new| list_aliases(current, new)).unwrap_or_default();
        let is_imported =
            |alias: &Reference| old_outline.syntax.imports.iter().any(|import| import.span.contains(alias.span.start));
        for alias in aliases.iter().filter(|alias| !is_imported(alias)) {
            if new_aliases.iter().all(|new_alias| new_alias.name != alias.name) {
                self.add_name(alias.name, Reach::Users, facts.language, file.new, &file.path);
            }
        }
    }

    /// A symbol that stands for its whole file, as a component does, can change with any declaration in it.
    fn add_users_of_file_symbols(&mut self, file: &ChangedFile) {
        let current = self.change.current;
        let Some((id, facts)) = file.new.and_then(|id| Some((id, current.facts(id)?))) else { return };
        let resolver = current.get_resolver(facts.language);
        for (symbol, _) in current.symbols_in(id).filter(|(_, symbol)| symbol.parent.is_none()) {
            let names = resolver.other_names(current, symbol);
            if names.iter().any(|&name| resolver.is_file_scoped(name)) {
                names
                    .into_iter()
                    .for_each(|name| self.add_name(name, Reach::Users, facts.language, Some(id), &file.path));
            }
        }
    }

    /// A statement can export a declaration by listing it, as an assignment of an object with its name does.
    fn add_unlisted_declarations(&mut self, file: &ChangedFile) {
        let Change { base, current, .. } = self.change;
        let (Some(old), Some(new), Some(_)) = (file.old, file.new, &file.old_outline) else { return };
        let (Some(old_facts), Some(new_facts)) = (base.facts(old), current.facts(new)) else { return };
        let mut use_counts: FxHashMap<Name, i32> = FxHashMap::default();
        for (facts, increment) in [(old_facts, 1), (new_facts, -1)] {
            let top_level_references = facts.references().into_iter().filter(|reference| reference.container.is_none());
            top_level_references.for_each(|reference| *use_counts.entry(reference.name).or_default() += increment);
        }
        let is_unlisted =
            |symbol: &&Symbol| symbol.parent.is_none() && use_counts.get(&symbol.name).is_some_and(|&count| count > 0);
        for symbol in old_facts.symbols().iter().filter(is_unlisted) {
            self.add_name(symbol.name, Reach::Users, old_facts.language, file.new, &file.path);
        }
    }

    fn add_importers_of_removed_files(&mut self) {
        let Change { base, current, files, .. } = self.change;
        let removed_files: Vec<_> =
            files.iter().filter(|file| file.new.is_none()).filter_map(|file| file.old).collect();
        for language in list_languages().iter().filter(|_| !removed_files.is_empty()) {
            for (importer, imported) in base.get_resolver(language.spec().id).find_importers(base, &removed_files) {
                self.add_files(current.id_of(&base.file(importer).path), &base.file(imported).path);
            }
        }
    }

    /// A manifest decides how the names of all files below it resolve.
    fn add_reconfigured_files(&mut self) {
        let Change { base, current, files, .. } = self.change;
        for file in files {
            let old_manifest = file.old.and_then(|old| base.file(old).manifest.as_deref());
            let new_manifest = file.new.and_then(|new| current.file(new).manifest.as_deref());
            let Some(manifest) = old_manifest.or(new_manifest) else { continue };
            let is_configured = |user: &FileId| {
                current.facts(*user).is_some_and(|facts| facts.language.is_manifest(&file.path, manifest))
            };
            let directory = file.path.parent().unwrap_or_default();
            self.add_files(current.files_below(&directory).map(|(id, _)| id).filter(is_configured), &file.path);
        }
    }

    fn follow_names(&mut self) {
        let current = self.change.current;
        while !self.pending_files.is_empty() {
            let mut files: Vec<_> = self.pending_files.drain().collect();
            files.sort_by_key(|&file| &current.file(file).path);
            let derived_names: Vec<_> = files.par_iter().map(|&file| self.list_derived_names(file)).collect();
            for (file, names) in files.into_iter().zip(derived_names) {
                let Some(facts) = current.facts(file) else { continue };
                for (name, reach, source_name) in names {
                    let origin = self.candidates.names[&source_name].clone();
                    self.add_name(name, reach, facts.language, Some(file), &origin);
                }
            }
        }
    }

    /// Returns the aliases and the dependents that `file` declares for the known names, each with that name.
    fn list_derived_names(&self, file: FileId) -> Vec<(Name, Reach, Name)> {
        let current = self.change.current;
        let Some(facts) = current.facts(file) else { return Vec::new() };
        let mut references = facts.references();
        let mut names = Vec::new();
        for reference in &references {
            let Some(&reach @ (Reach::Subtypes | Reach::Dependents)) = self.reaches.get(&reference.name) else {
                continue;
            };
            // In `const Card = memo(function (props: Props) {})`, the header is the local function's and the name `Card`.
            let containers = std::iter::successors(reference.container, |&index| facts.symbol(index).parent);
            let mut dependents = containers
                .map(|index| facts.symbol(index))
                .take_while(|symbol| get_header(symbol).contains(reference.span.start));
            let Some(dependent) = dependents.find(|symbol| !symbol.flags.has(Flags::LOCAL)) else { continue };
            if reach == Reach::Subtypes {
                let is_subtype = matches!(dependent.kind, SymbolKind::TypeAlias | SymbolKind::Class);
                names.extend(is_subtype.then_some((dependent.name, reach, reference.name)));
            } else if dependent.kind == SymbolKind::Constructor {
                names.extend(dependent.parent.map(|class| (facts.symbol(class).name, Reach::Users, reference.name)));
            } else if dependent.kind.is_type() {
                names.push((dependent.name, Reach::Dependents, reference.name));
            } else if dependent.kind != SymbolKind::Impl {
                names.push((dependent.name, Reach::Users, reference.name));
            }
        }
        references.sort_by_key(|reference| reference.span);
        let alias_indexes = (0..references.len()).filter(|&index| references[index].kind == ReferenceKind::Alias);
        names.extend(alias_indexes.filter_map(|index| {
            let aliased_name = self.find_aliased_name(file, &references, index)?;
            Some((references[index].name, self.reaches[&aliased_name], aliased_name))
        }));
        names
    }

    /// Returns the known name that the alias at `index` stands for: the one before it, as in `old as new`. An alias
    /// that exports a declaration under a file-scoped name stands before that declaration or its name.
    fn find_aliased_name(&self, file: FileId, references: &[Reference], index: usize) -> Option<Name> {
        let current = self.change.current;
        let alias = references[index];
        let get_adjacent_name =
            |index: usize| references.get(index).filter(|other| other.line == alias.line).map(|other| other.name);
        let mut names = vec![index.checked_sub(1).and_then(get_adjacent_name)];
        if current.get_resolver(current.facts(file)?.language).is_file_scoped(alias.name) {
            let declaration = current.symbols_in(file).find(|(_, symbol)| symbol.span.contains(alias.span.start));
            names.extend([get_adjacent_name(index + 1), declaration.map(|(_, symbol)| symbol.name)]);
        }
        names.into_iter().flatten().find(|name| self.reaches.contains_key(name))
    }
}

/// The current files that depend on a changed file in either snapshot; `None` if any file can.
fn list_dependents(change: &Change, language: LanguageId) -> Option<Vec<FileId>> {
    let Change { base, current, files, .. } = change;
    let old_files: Vec<FileId> = files.iter().filter_map(|file| file.old).collect();
    let new_files: Vec<FileId> = files.iter().filter_map(|file| file.new).collect();
    let mut dependents = current.get_resolver(language).find_dependents(current, &new_files)?;
    let old_dependents = base.get_resolver(language).find_dependents(base, &old_files)?;
    dependents.extend(old_dependents.into_iter().filter_map(|file| current.id_of(&base.get(file)?.path)));
    dependents.sort_unstable();
    dependents.dedup();
    Some(dependents)
}

/// The part of a declaration from which its users get types.
fn get_header(symbol: &Symbol) -> Span {
    if symbol.kind.is_callable() || symbol.kind == SymbolKind::Class { symbol.signature } else { symbol.span }
}

/// In the order of the text.
fn list_aliases(snapshot: &Snapshot, file: FileId) -> Vec<Reference> {
    let mut references = snapshot.facts(file).map(|facts| facts.references()).unwrap_or_default();
    references.retain(|reference| reference.kind == ReferenceKind::Alias);
    references.sort_by_key(|reference| reference.span);
    references
}
