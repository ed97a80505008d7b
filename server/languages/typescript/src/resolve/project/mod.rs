//! From a module specifier to a file, by the workspace's own manifests and never by the disk.

mod aliases;
mod checks;
mod lookup;
mod packages;
mod tsconfig;

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use cairn_language_api::{FileId, Memo, Name, RelPath, Sources};
use serde_json::Value;

use self::aliases::Aliases;
pub use self::aliases::is_tool_config;
pub(super) use self::checks::CheckOptions;
use self::lookup::Lookup;
pub(super) use self::lookup::{get_listing_key, get_path_key};
use self::packages::Packages;
use self::tsconfig::Config;
use super::is_relative;

/// In the order in which they are tried.
pub const EXTENSIONS: [&str; 11] =
    [".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".cts", ".d.mts", ".d.cts", ".mjs", ".cjs"];

/// What is read from the manifests, when it is first needed.
#[derive(Default)]
pub(super) struct Project {
    packages: OnceLock<Packages>,
    aliases: OnceLock<Aliases>,
    /// By directory.
    configs: Memo<RelPath, Arc<[Config]>>,
}

impl Project {
    pub fn locate(&self, sources: &Sources, importer: &RelPath, specifier: &str) -> Option<FileId> {
        self.locate_with(&Lookup::new(sources, None), importer, specifier)
    }

    /// Returns the keys of the paths whose files, present or absent, decide where `specifier` leads.
    pub fn list_probes(&self, sources: &Sources, importer: &RelPath, specifier: &str) -> Vec<Name> {
        let probes = RefCell::default();
        self.locate_with(&Lookup::new(sources, Some(&probes)), importer, specifier);
        probes.into_inner()
    }

    fn locate_with(&self, sources: &Lookup, importer: &RelPath, specifier: &str) -> Option<FileId> {
        // Bundlers allow a query, as in `./icon.svg?raw`.
        let specifier = specifier.split('?').next()?;
        let directory = importer.parent()?;
        let configs = self.configs_for(sources, &directory);
        if is_relative(specifier) {
            let path = directory.join(specifier).ok()?;
            let is_directory = matches!(specifier.rsplit('/').next(), Some("" | "." | ".."));
            let own = if is_directory { self.in_directory(sources, &path) } else { self.at(sources, &path) };
            let overlaid = || configs.iter().flat_map(|it| it.overlays_of(&path)).find_map(|it| self.at(sources, &it));
            return own.or_else(overlaid).or_else(|| self.source_of(sources, &path));
        }
        if let Some(path) = specifier.strip_prefix('/') {
            // A development server's root is the page's directory, or the package's.
            let roots = [Some(&directory), self.packages(sources).directory_around(importer)];
            return roots.into_iter().flatten().find_map(|root| file_at(sources, &root.join(path).ok()?));
        }
        let mut mapped = configs.iter().flat_map(|config| config.candidates(specifier));
        let aliased = mapped.find_map(|path| self.at(sources, &path).or_else(|| self.source_of(sources, &path)));
        aliased
            .or_else(|| {
                let candidates = self.packages(sources).candidates(importer, specifier);
                candidates.iter().find_map(|path| self.built_or_source(sources, path))
            })
            .or_else(|| {
                // An alias of a dependency's name swaps in a mock or a polyfill for one kind of build.
                let is_free = !self.packages(sources).is_declared(specifier);
                let candidates = is_free.then(|| self.get_aliases(sources).list_candidates(importer, specifier))?;
                candidates.iter().find_map(|path| self.at(sources, path))
            })
    }

    pub fn is_dependency(&self, sources: &Sources, importer: &RelPath, specifier: &str) -> bool {
        self.packages(sources).is_dependency(importer, specifier)
    }

    pub fn get_nuxt_roots(&self, sources: &Sources) -> &[RelPath] {
        &self.get_aliases(sources).nuxt_roots
    }

    /// Whether Nuxt makes the exports of the file at `path` available with no import.
    pub fn is_auto_imported(&self, sources: &Sources, path: &RelPath) -> bool {
        const DIRECTORIES: [&str; 6] =
            ["composables/", "utils/", "stores/", "shared/utils/", "shared/types/", "server/utils/"];
        let mut rests = self.get_nuxt_roots(sources).iter().filter_map(|root| tsconfig::below(path, root));
        rests.any(|rest| DIRECTORIES.iter().any(|directory| rest.trim_start_matches("app/").starts_with(directory)))
    }

    fn get_aliases(&self, sources: &Sources) -> &Aliases {
        self.aliases.get_or_init(|| Aliases::collect(sources, self.packages(sources)))
    }

    pub fn aliases_for(&self, sources: &Sources, importer: &RelPath, target: &RelPath) -> Vec<String> {
        let configs = self.configs_for(sources, &importer.parent().unwrap_or_default());
        let mut aliases: Vec<String> = configs.iter().flat_map(|config| config.aliases_for(target)).collect();
        aliases.extend(self.packages(sources).specifiers_for(target));
        aliases.extend(self.get_aliases(sources).list_specifiers(importer, target));
        if importer.extension() == Some("html") {
            aliases
                .extend(tsconfig::below(target, &importer.parent().unwrap_or_default()).map(|rest| format!("/{rest}")));
        }
        aliases
    }

    fn packages(&self, sources: &Sources) -> &Packages {
        self.packages.get_or_init(|| Packages::collect(sources))
    }

    /// The configurations of the nearest directory that has any.
    fn configs_for(&self, sources: &Sources, directory: &RelPath) -> Arc<[Config]> {
        let work_out = || {
            let own = tsconfig::configs_in(sources, self.packages(sources), directory);
            match directory.parent() {
                Some(parent) if !own.iter().any(Config::maps_specifiers) => {
                    own.into_iter().chain(self.configs_for(sources, &parent).iter().cloned()).collect()
                }
                _ => own.into(),
            }
        };
        self.configs.get(directory.clone(), work_out).unwrap_or_default()
    }

    fn at(&self, sources: &Lookup, path: &RelPath) -> Option<FileId> {
        file_at(sources, path).or_else(|| self.in_directory(sources, path))
    }

    fn in_directory(&self, sources: &Lookup, directory: &RelPath) -> Option<FileId> {
        let entries = self.packages(sources).entries_of(directory);
        let entry = entries.iter().find_map(|path| file_at(sources, path).or_else(|| self.source_of(sources, path)));
        entry.or_else(|| index_in(sources, directory))
    }

    /// A package's sources are preferred to what was built from them, even if that is checked in.
    fn built_or_source(&self, sources: &Lookup, path: &RelPath) -> Option<FileId> {
        self.configured_source_of(sources, path)
            .or_else(|| self.at(sources, path))
            .or_else(|| self.source_of(sources, path))
    }

    fn configured_source_of(&self, sources: &Lookup, built: &RelPath) -> Option<FileId> {
        let configs = self.configs_for(sources, self.packages(sources).directory_around(built)?);
        configs.iter().flat_map(|config| config.sources_of(built)).find_map(|path| file_or_index(sources, &path))
    }

    /// The file from which the one at `built` would be built.
    fn source_of(&self, sources: &Lookup, built: &RelPath) -> Option<FileId> {
        const BUILT: [&str; 12] =
            ["dist", "lib", "build", "out", "esm", "es", "cjs", "commonjs", "types", "typings", "dts", "modern"];
        self.configured_source_of(sources, built).or_else(|| {
            let package = self.packages(sources).directory_around(built)?;
            let mut below = built[package.len()..].trim_start_matches('/');
            // A `lib` that holds TypeScript was not built.
            let top = package.join(below.split('/').next()?).ok()?;
            let is_source =
                |path: &str| matches!(path.rsplit_once('.'), Some((stem, "ts" | "tsx")) if !stem.ends_with(".d"));
            if !BUILT.contains(&top.file_name()) {
                return None;
            }
            sources.record_listing(&top);
            if sources.files_below(&top).any(|(_, file)| is_source(&file.path)) {
                return None;
            }
            loop {
                let (first, rest) = below.split_once('/').unwrap_or((below, ""));
                if !BUILT.contains(&first) {
                    return None;
                }
                below = rest;
                let paths =
                    ["src", "source", "."].into_iter().filter_map(|root| package.join(root).ok()?.join(rest).ok());
                if let Some(found) = paths.into_iter().find_map(|path| file_or_index(sources, &path)) {
                    return Some(found);
                }
            }
        })
    }
}

fn file_or_index(sources: &Lookup, path: &RelPath) -> Option<FileId> {
    file_at(sources, path).or_else(|| index_in(sources, path))
}

fn index_in(sources: &Lookup, directory: &RelPath) -> Option<FileId> {
    let stem = directory.join("index").ok()?;
    with_extension(sources, &stem, &EXTENSIONS).or_else(|| with_extension(sources, &stem, &[".vue"]))
}

/// A path that ends in a built file's extension also names the source beside it.
fn file_at(sources: &Lookup, path: &str) -> Option<FileId> {
    let (stem, extension) = path.rsplit_once('.').unwrap_or((path, ""));
    let (stem, is_declaration) = stem.strip_suffix(".d").map_or((stem, false), |stem| (stem, true));
    let replacements: &[&str] = match (extension, is_declaration) {
        ("js" | "jsx", false) => &[".ts", ".tsx", ".d.ts", ".js", ".jsx"],
        ("mjs", false) => &[".mts", ".d.mts", ".mjs", ".ts", ".tsx"],
        ("cjs", false) => &[".cts", ".d.cts", ".cjs", ".ts", ".tsx"],
        ("ts" | "mts" | "cts", true) => {
            return sources.find_file(path).or_else(|| with_extension(sources, stem, &EXTENSIONS));
        }
        _ => &[],
    };
    with_extension(sources, stem, replacements)
        .or_else(|| with_extension(sources, path, &EXTENSIONS))
        .or_else(|| sources.find_file(path))
        .or_else(|| with_extension(sources, path, &[".json", ".vue"]))
}

fn with_extension(sources: &Lookup, stem: &str, extensions: &[&str]) -> Option<FileId> {
    let mut path = String::with_capacity(stem.len() + 6);
    extensions.iter().find_map(|extension| {
        path.clear();
        path.extend([stem, extension]);
        sources.find_file(&path)
    })
}

/// A manifest that cannot be read is as good as none.
fn read_json(sources: &Sources, path: &str) -> Option<Value> {
    let text = sources.file(sources.id_of(path)?).manifest.as_deref()?;
    jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()
}

/// What the `*` in `pattern` stands for in `text`; empty if the pattern has none and they are equal.
fn wildcard_in<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
    match pattern.split_once('*') {
        Some((before, after)) => text.strip_prefix(before)?.strip_suffix(after),
        None => (pattern == text).then_some(""),
    }
}

/// An exact pattern wins, and then the one with the longest prefix.
fn best_match<'a, 'b, T>(patterns: impl Iterator<Item = (&'b str, T)>, text: &'a str) -> Option<(T, &'a str)> {
    let matches = patterns.filter_map(|(pattern, value)| Some((pattern, value, wildcard_in(pattern, text)?)));
    let best = matches.max_by_key(|(pattern, ..)| (pattern.find('*').unwrap_or(usize::MAX), pattern.len()));
    best.map(|(_, value, wildcard)| (value, wildcard))
}

fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}
