//! `tsconfig.json` and `jsconfig.json`: the options that bear on where a specifier leads.

use cairn_language_api::{RelPath, Sources};
use serde_json::Value;

use super::packages::Packages;
use super::{best_match, read_json, strings, wildcard_in};
use crate::resolve::is_relative;

/// Bounds a cycle of `extends`, and a tree of them.
const MAX_BASES: usize = 32;

#[derive(Clone, Default)]
pub(super) struct Config {
    pub directory: RelPath,
    base_url: Option<RelPath>,
    paths: Vec<(String, Vec<String>)>,
    /// The directory of the file that states `paths`.
    paths_directory: RelPath,
    root_dir: Option<RelPath>,
    root_dirs: Vec<RelPath>,
    out_dir: Option<RelPath>,
    declaration_dir: Option<RelPath>,
    /// `compilerOptions`, merged with those of the bases.
    pub options: serde_json::Map<String, Value>,
    /// It extends a relative path with no file, as it does where a framework generates the base.
    pub has_missing_base: bool,
}

/// The directory's main configuration and those that it refers to for the same files, as `tsconfig.app.json`.
pub(super) fn configs_in(sources: &Sources, packages: &Packages, directory: &RelPath) -> Vec<Config> {
    let names = ["tsconfig.json", "jsconfig.json", "tsconfig.base.json", "tsconfig.build.json"];
    let mut paths: Vec<RelPath> = names.iter().filter_map(|name| directory.join(name).ok()).collect();
    paths.retain(|path| sources.id_of(path).is_some());
    if let Some(main) = paths.first().and_then(|main| read_json(sources, main)) {
        let references = main["references"].as_array().into_iter().flatten().filter_map(|it| it["path"].as_str());
        let referenced = references.filter_map(|path| directory.join(path).ok());
        let includes_outer_files = |path: &RelPath| {
            read_json(sources, path).is_some_and(|json| strings(&json["include"]).any(|glob| glob.starts_with("../")))
        };
        let applies_here = |path: &RelPath| path.parent().as_ref() == Some(directory) || includes_outer_files(path);
        paths.splice(1..1, referenced.filter(|path| path.extension() == Some("json") && applies_here(path)));
    }
    let read = |path: RelPath| {
        let mut config = Config { directory: directory.clone(), ..Config::default() };
        config.read(sources, packages, &path, &mut { MAX_BASES });
        config
    };
    paths.into_iter().map(read).collect()
}

impl Config {
    fn read(&mut self, sources: &Sources, packages: &Packages, path: &RelPath, allowance: &mut usize) {
        let (Some(json), Some(directory), 1..) = (read_json(sources, path), path.parent(), *allowance) else { return };
        *allowance -= 1;
        for base in strings(&json["extends"]) {
            let places = if is_relative(base) {
                directory.join(base).into_iter().collect()
            } else {
                packages.candidates(path, base)
            };
            let spellings =
                |place: &RelPath| ["", ".json", "/tsconfig.json"].map(|end| RelPath::new(&format!("./{place}{end}")));
            if let Some(base) = places.iter().flat_map(spellings).flatten().find(|it| sources.id_of(it).is_some()) {
                self.read(sources, packages, &base, allowance);
            } else {
                self.has_missing_base |= is_relative(base);
            }
        }
        let options = &json["compilerOptions"];
        self.options.extend(options.as_object().cloned().unwrap_or_default());
        let own = self.directory.clone();
        let place = |value: &Value| resolve(&own, &directory, value.as_str()?);
        self.base_url = place(&options["baseUrl"]).or(self.base_url.take());
        self.root_dir = place(&options["rootDir"]).or(self.root_dir.take());
        self.out_dir = place(&options["outDir"]).or(self.out_dir.take());
        self.declaration_dir = place(&options["declarationDir"]).or(self.declaration_dir.take());
        if let Some(roots) = options["rootDirs"].as_array() {
            self.root_dirs = roots.iter().filter_map(place).collect();
        }
        if let Some(paths) = options["paths"].as_object() {
            self.paths = paths.iter().map(|(key, to)| (key.clone(), strings(to).map(String::from).collect())).collect();
            self.paths_directory = directory;
        }
    }

    pub fn maps_specifiers(&self) -> bool {
        !self.paths.is_empty() || self.base_url.is_some()
    }

    fn target(&self, target: &str) -> Option<RelPath> {
        resolve(&self.directory, self.base_url.as_ref().unwrap_or(&self.paths_directory), target)
    }

    /// Returns `true` if a pattern in `paths` other than `*` matches `specifier`.
    pub fn has_alias(&self, specifier: &str) -> bool {
        self.paths.iter().any(|(pattern, _)| pattern != "*" && wildcard_in(pattern, specifier).is_some())
    }

    pub fn candidates(&self, specifier: &str) -> Vec<RelPath> {
        let matched = best_match(self.paths.iter().map(|(pattern, targets)| (&**pattern, targets)), specifier);
        let mapped = matched.into_iter().flat_map(|(targets, wildcard)| {
            targets.iter().filter_map(move |target| self.target(&target.replacen('*', wildcard, 1)))
        });
        mapped.chain(self.base_url.as_ref().and_then(|base| base.join(specifier).ok())).collect()
    }

    pub fn aliases_for(&self, file: &RelPath) -> Vec<String> {
        let pairs = self.paths.iter().flat_map(|(pattern, targets)| targets.iter().map(move |it| (pattern, it)));
        let aliases = pairs.filter_map(|(pattern, target)| match pattern.contains('*') {
            true => Some(pattern.replacen('*', wildcard_in(&self.target(target)?, file)?, 1)),
            false => Some(pattern.clone()),
        });
        aliases.chain(self.base_url.as_ref().and_then(|base| below(file, base)).map(String::from)).collect()
    }

    /// The same path under each of the other `rootDirs`.
    pub fn overlays_of(&self, path: &RelPath) -> Vec<RelPath> {
        let rest = self.root_dirs.iter().filter_map(|root| below(path, root)).min_by_key(|rest| rest.len());
        self.root_dirs.iter().filter_map(|root| root.join(rest?).ok()).collect()
    }

    pub fn sources_of(&self, built: &RelPath) -> Vec<RelPath> {
        let outputs =
            [&self.declaration_dir, &self.out_dir].into_iter().flatten().filter(|output| **output != self.directory);
        let roots =
            || self.root_dir.clone().into_iter().chain(self.directory.join("src")).chain([self.directory.clone()]);
        let rests = outputs.filter_map(|output| below(built, output));
        rests.flat_map(|rest| roots().filter_map(move |root| root.join(rest).ok())).collect()
    }
}

/// `${configDir}` is the directory of the configuration in use, and not that of the base which states the path.
fn resolve(config_directory: &RelPath, base: &RelPath, path: &str) -> Option<RelPath> {
    match path.strip_prefix("${configDir}") {
        Some(rest) => config_directory.join(rest.trim_start_matches('/')).ok(),
        None => base.join(path).ok(),
    }
}

pub(super) fn below<'a>(path: &'a RelPath, directory: &RelPath) -> Option<&'a str> {
    path.is_within(directory).then(|| path[directory.len()..].trim_start_matches('/'))
}
