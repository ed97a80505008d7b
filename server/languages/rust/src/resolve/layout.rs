//! The workspace's packages, how they depend on each other, and which of their tables outlive an edit.

use std::sync::{Arc, OnceLock};

use cairn_language_api::{ChangeKind, FileChange, FileId, Name, RelPath, Sources};
use rustc_hash::FxHashMap;

use super::context::declarations_of;
use super::expansion::exports_macros;
use super::manifest::Manifest;
use super::unit::Unit;

const MANIFEST: &str = "Cargo.toml";

/// What manifests and the list of files decide.
#[derive(Default)]
pub(super) struct Layout {
    /// The first is at the workspace's root, and exists even without a manifest.
    pub packages: Vec<Package>,
    /// The root of each library by its name; `None` if several have that name.
    pub libraries: FxHashMap<Name, Option<FileId>>,
    /// By file id, for Rust files.
    package_of: Vec<u32>,
    /// The root of each library, by the name that stands for `$crate` in expansions of its macros.
    crate_aliases: FxHashMap<Name, FileId>,
}

pub(super) struct Package {
    pub directory: RelPath,
    pub manifest: Arc<Manifest>,
    manifest_hash: u64,
    pub library: Option<FileId>,
    /// The crates that can be named, each with its root if that is in the workspace.
    pub externs: FxHashMap<Name, Option<FileId>>,
    /// In path order.
    pub files: Vec<FileId>,
}

/// A package's tables: one unit for its library, and one for all its other targets, on which nothing can depend.
#[derive(Clone, Default)]
struct Units {
    library: Arc<OnceLock<Unit>>,
    others: Arc<OnceLock<Unit>>,
}

#[derive(Clone, Default)]
pub(super) struct Crates {
    pub layout: Arc<Layout>,
    units: Vec<Units>,
}

fn is_rust(path: &RelPath) -> bool {
    path.extension() == Some("rs")
}

fn directory_of(path: &str) -> Option<&str> {
    (!path.is_empty()).then(|| path.rsplit_once('/').map_or("", |(directory, _)| directory))
}

fn format_crate_alias(root: FileId) -> String {
    format!("_0crate{}", root.0)
}

fn crate_name(name: &str) -> Name {
    Name::new(&name.replace('-', "_"))
}

impl Layout {
    fn new(sources: &Sources, earlier: &Layout) -> Self {
        let known: FxHashMap<_, _> =
            earlier.packages.iter().map(|package| ((&package.directory, package.manifest_hash), package)).collect();
        let package = |directory: RelPath, manifest_hash, text: Option<&str>| {
            let parse = || Arc::new(Manifest::parse(&directory, text.unwrap_or_default()));
            let manifest = known.get(&(&directory, manifest_hash)).map_or_else(parse, |known| known.manifest.clone());
            Package {
                directory,
                manifest,
                manifest_hash,
                library: None,
                externs: FxHashMap::default(),
                files: Vec::new(),
            }
        };
        let mut packages = vec![package(RelPath::root(), 0, None)];
        for (_, file) in
            sources.files().filter(|(_, file)| file.manifest.is_some() && file.path.file_name() == MANIFEST)
        {
            match package(file.path.parent().unwrap_or_default(), file.hash, file.manifest.as_deref()) {
                root if root.directory.is_empty() => packages[0] = root,
                nested => packages.push(nested),
            }
        }
        let directories: Vec<RelPath> = packages.iter().map(|package| package.directory.clone()).collect();
        let by_directory: FxHashMap<&str, usize> = directories.iter().map(RelPath::as_str).zip(0..).collect();
        let around = |path| {
            std::iter::successors(Some(path), |&path| directory_of(path))
                .filter_map(|directory| by_directory.get(directory).copied())
        };

        let mut package_of = vec![0; sources.id_limit()];
        for (id, file) in sources.files().filter(|(_, file)| is_rust(&file.path)) {
            let index = around(file.path.as_str()).next().unwrap_or_default();
            package_of[id.0 as usize] = index as u32;
            packages[index].files.push(id);
        }
        for package in &mut packages {
            let path = package.manifest.library_path.clone().or_else(|| package.directory.join("src/lib.rs").ok());
            package.library = path.and_then(|path| sources.id_of(&path)).filter(|root| package.files.contains(root));
        }
        for (index, directory) in directories.iter().enumerate() {
            let above: Vec<&Manifest> = around(directory.as_str()).map(|index| &*packages[index].manifest).collect();
            let library_in = |directory: &RelPath| by_directory.get(directory.as_str()).map(|&index| &packages[index]);
            packages[index].externs = externs(&packages[index], &above, library_in);
        }
        let roots = packages.iter().filter_map(|package| package.library);
        let crate_aliases = roots.map(|root| (Name::new(&format_crate_alias(root)), root)).collect();
        let mut libraries = FxHashMap::default();
        for package in packages.iter().filter(|package| package.library.is_some()) {
            if let Some(name) = &package.manifest.library_name {
                libraries.entry(crate_name(name)).and_modify(|root| *root = None).or_insert(package.library);
            }
        }
        Layout { packages, libraries, package_of, crate_aliases }
    }

    /// Returns `Some` if `name` is a crate in `file`, with its root if that is in the workspace.
    pub fn find_crate(&self, file: FileId, name: Name) -> Option<Option<FileId>> {
        let dependency = self.packages[self.package_of(file)].externs.get(&name).copied();
        dependency.or_else(|| self.crate_aliases.get(&name).map(|&root| Some(root)))
    }

    /// Returns what `$crate` expands to in a macro of `definition_file`. `is_same_unit` is about the invocation.
    pub fn get_crate_path(&self, definition_file: FileId, is_same_unit: bool) -> String {
        let library = self.packages[self.package_of(definition_file)].library.filter(|_| !is_same_unit);
        library.map_or_else(|| "crate".to_owned(), format_crate_alias)
    }

    pub fn package_of(&self, file: FileId) -> usize {
        self.package_of.get(file.0 as usize).map_or(0, |&index| index as usize)
    }
}

/// `above` holds the package's manifest and those of the directories around it, nearest first.
fn externs<'a>(
    package: &Package,
    above: &[&Manifest],
    package_in: impl Fn(&RelPath) -> Option<&'a Package>,
) -> FxHashMap<Name, Option<FileId>> {
    let mut externs = FxHashMap::default();
    for (key, listed) in &package.manifest.dependencies {
        let shared = above.iter().find_map(|manifest| manifest.shared.get(key)).filter(|_| listed.is_shared);
        let dependency = shared.unwrap_or(listed);
        let patch = || above.iter().find_map(|it| it.patches.get(dependency.package.as_ref().unwrap_or(key)));
        let local = dependency.directory.as_ref().or_else(|| patch()?.directory.as_ref()).and_then(&package_in);
        let own_name = local.and_then(|it| it.manifest.library_name.as_ref()).filter(|_| dependency.package.is_none());
        externs.insert(crate_name(own_name.unwrap_or(key)), local.and_then(|local| local.library));
    }
    if let (Some(name), Some(library)) = (&package.manifest.library_name, package.library) {
        externs.insert(crate_name(name), Some(library));
    }
    externs
}

impl Crates {
    pub fn library<'a>(&'a self, sources: &Sources, package: usize) -> &'a Unit {
        self.units[package].library.get_or_init(|| Unit::of_library(sources, &self.layout, package))
    }

    pub fn others<'a>(&'a self, sources: &Sources, package: usize) -> &'a Unit {
        let build = || Unit::of_others(sources, &self.layout, package, self.library(sources, package));
        self.units[package].others.get_or_init(build)
    }

    pub fn without_units(&self) -> Self {
        Self { layout: self.layout.clone(), units: self.units.iter().map(|_| Units::default()).collect() }
    }

    /// The crates after the changes, and the files that may resolve differently.
    pub fn advance(&self, before: &Sources, after: &Sources, changes: &[FileChange]) -> (Self, Vec<FileId>) {
        let matters =
            |it: &&FileChange| it.kind != ChangeKind::Body && (is_rust(&it.path) || it.path.file_name() == MANIFEST);
        let changes: Vec<&FileChange> = changes.iter().filter(matters).collect();
        if changes.is_empty() {
            return (self.clone(), Vec::new());
        }
        let same_layout = changes.iter().all(|change| change.kind == ChangeKind::Interface && is_rust(&change.path));
        let layout = if same_layout { self.layout.clone() } else { Arc::new(Layout::new(after, &self.layout)) };
        let earlier: FxHashMap<&RelPath, usize> =
            self.layout.packages.iter().map(|package| &package.directory).zip(0..).collect();
        let moves_borders = changes.iter().any(|it| !is_rust(&it.path) && it.kind != ChangeKind::Interface);

        // For each package, its earlier self for as long as its library is not affected.
        let alike = |package: &Package| {
            earlier.get(&package.directory).copied().filter(|&index| {
                let old = &self.layout.packages[index];
                !moves_borders
                    && (&old.manifest, old.library, &old.externs)
                        == (&package.manifest, package.library, &package.externs)
            })
        };
        let mut kept: Vec<Option<usize>> = layout.packages.iter().map(alike).collect();
        let mut touched = vec![false; kept.len()];
        for change in changes.iter().filter(|change| is_rust(&change.path) && !moves_borders) {
            // Without a manifest added or removed, packages keep their numbers.
            let knows_file = if change.kind == ChangeKind::Removed { &self.layout } else { &layout };
            let index = knows_file.package_of(change.file);
            touched[index] = true;
            let has_macros = |sources| exports_macros(declarations_of(sources, change.file));
            kept[index].take_if(|&mut old| {
                self.library(before, old).depends_on(change) || has_macros(before) || has_macros(after)
            });
        }
        while let Some(dependent) = (0..kept.len()).find(|&index| {
            let mut roots = layout.packages[index].externs.values().flatten();
            kept[index].is_some() && roots.any(|&root| kept[layout.package_of(root)].is_none())
        }) {
            kept[dependent] = None;
        }

        // A template can name a library that its own crate does not depend on.
        let is_changed = |name: &Name| {
            let root = layout.libraries.get(name);
            root != self.layout.libraries.get(name)
                || root.copied().flatten().is_some_and(|root| kept[layout.package_of(root)].is_none())
        };
        let changed_libraries: Vec<Name> =
            layout.libraries.keys().chain(self.layout.libraries.keys()).copied().filter(is_changed).collect();
        let names_changed_library =
            |&file: &FileId| after.facts(file).is_some_and(|facts| facts.mentions_any(&changed_libraries));
        let mut affected: Vec<FileId> =
            after.files_mentioning(Name::of("macro_rules")).filter(names_changed_library).collect();
        let mut units = Vec::new();
        for ((package, kept), touched) in layout.packages.iter().zip(kept).zip(touched) {
            units.push(match kept {
                Some(old) if touched => {
                    affected
                        .extend(package.files.iter().filter(|&&file| self.library(before, old).file(file).is_none()));
                    Units { library: self.units[old].library.clone(), ..Units::default() }
                }
                Some(old) => self.units[old].clone(),
                None => {
                    affected.extend(&package.files);
                    Units::default()
                }
            });
        }
        (Crates { layout, units }, affected)
    }
}
