//! The workspace's own packages, which its files import by name as if they were installed.

use std::collections::BTreeMap;

use cairn_language_api::{RelPath, Sources};
use globset::GlobBuilder;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::tsconfig::below;
use super::{best_match, read_json, strings, wildcard_in};

const ENTRY_FIELDS: [&str; 5] = ["source", "types", "typings", "module", "main"];
const DEPENDENCY_FIELDS: [&str; 3] = ["dependencies", "devDependencies", "peerDependencies"];
const NODE_MODULES: &str = "assert async_hooks buffer bun child_process cluster console constants crypto dgram \
    diagnostics_channel dns domain events fs http http2 https inspector module net os path perf_hooks process punycode \
    querystring readline repl stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads \
    zlib";
/// The modules that SvelteKit and Nuxt generate.
const GENERATED_MODULES: [&str; 7] = ["$app", "$env", "$service-worker", "#app", "#build", "#components", "#imports"];

#[derive(Default)]
pub(super) struct Packages {
    /// Each `package.json`, by its directory.
    manifests: BTreeMap<RelPath, Value>,
    directories_by_name: FxHashMap<String, Vec<RelPath>>,
    /// What any manifest depends on, since an installation may hoist it for all.
    dependencies: FxHashSet<String>,
    /// The directories that list workspaces, and the patterns.
    workspaces: BTreeMap<RelPath, Vec<(globset::GlobMatcher, bool)>>,
}

impl Packages {
    pub fn collect(sources: &Sources) -> Self {
        let mut packages = Self::default();
        for (_, file) in sources.files() {
            let (Some(text), name) = (&file.manifest, file.path.file_name()) else { continue };
            let directory = file.path.parent().unwrap_or_default();
            if name == "pnpm-workspace.yaml" {
                packages.list_members(&directory, pnpm_members(text));
            } else if name == "package.json"
                && let Some(json) = read_json(sources, &file.path)
            {
                let listed = &json["workspaces"];
                packages.list_members(&directory, strings(listed).chain(strings(&listed["packages"])));
                if let Some(name) = json["name"].as_str() {
                    packages.directories_by_name.entry(name.to_owned()).or_default().push(directory.clone());
                }
                let tables = DEPENDENCY_FIELDS
                    .iter()
                    .chain(&["optionalDependencies"])
                    .filter_map(|&field| json[field].as_object());
                packages.dependencies.extend(tables.flat_map(|table| table.keys().cloned()));
                packages.manifests.insert(directory, json);
            }
        }
        packages
    }

    fn list_members<'a>(&mut self, root: &RelPath, patterns: impl Iterator<Item = &'a str>) {
        for pattern in patterns {
            let glob = pattern.trim_start_matches('!').trim_start_matches("./").trim_end_matches('/');
            if let Ok(glob) = GlobBuilder::new(glob).literal_separator(true).build() {
                let members = self.workspaces.entry(root.clone()).or_default();
                members.push((glob.compile_matcher(), !pattern.starts_with('!')));
            }
        }
    }

    /// The directory of the package that holds `path`.
    pub fn directory_around(&self, path: &RelPath) -> Option<&RelPath> {
        directories_above(path).find_map(|directory| Some(self.manifests.get_key_value(directory)?.0))
    }

    /// Returns the name and the version range of each dependency of the packages around `path`.
    pub fn list_dependencies(&self, path: &RelPath) -> Vec<(&str, &str)> {
        let manifests = directories_above(path).filter_map(|directory| self.manifests.get(directory));
        let tables =
            manifests.flat_map(|manifest| DEPENDENCY_FIELDS.iter().filter_map(|&field| manifest[field].as_object()));
        tables.flatten().map(|(name, range)| (name.as_str(), range.as_str().unwrap_or_default())).collect()
    }

    pub fn entries_of(&self, directory: &RelPath) -> Vec<RelPath> {
        let Some(manifest) = self.manifests.get(directory) else { return Vec::new() };
        ENTRY_FIELDS.iter().filter_map(|&field| directory.join(manifest[field].as_str()?).ok()).collect()
    }

    /// The paths that a bare specifier may stand for, best first.
    pub fn candidates(&self, importer: &RelPath, specifier: &str) -> Vec<RelPath> {
        if specifier.starts_with('#') {
            let Some(directory) = self.directory_around(importer) else { return Vec::new() };
            return mapped(directory, &self.manifests[directory]["imports"], specifier);
        }
        let (name, subpath) = split_specifier(specifier);
        let Some(directory) = self.package_called(name, importer) else { return Vec::new() };
        let exports = self.manifests.get(&directory).map_or(&Value::Null, |manifest| &manifest["exports"]);
        let mut paths = mapped(&directory, exports, &format!(".{subpath}"));
        if subpath.is_empty() {
            paths.extend(targets(exports).into_iter().filter_map(|target| directory.join(target).ok()));
            paths.extend(self.entries_of(&directory));
        }
        paths.extend([".", "src"].iter().filter_map(|root| directory.join(&format!("{root}{subpath}")).ok()));
        paths
    }

    /// Whether a manifest depends on the package that `specifier` names, or on its types.
    pub fn is_declared(&self, specifier: &str) -> bool {
        let name = split_specifier(specifier).0;
        let get_types_name = || format!("@types/{}", name.trim_start_matches('@').replace('/', "__"));
        self.dependencies.contains(name) || self.dependencies.contains(&get_types_name())
    }

    /// Where no manifest lists dependencies for `importer`, any valid package name is taken for one.
    pub fn is_dependency(&self, importer: &RelPath, specifier: &str) -> bool {
        let name = split_specifier(specifier).0;
        let is_valid_name = name.trim_start_matches('@').starts_with(char::is_alphanumeric);
        let is_mapped = |directory: &RelPath| {
            let patterns = self.manifests[directory]["imports"].as_object().into_iter().flatten();
            let mapping = best_match(patterns.map(|(pattern, value)| (&**pattern, value)), specifier);
            mapping.is_some_and(|(value, _)| targets(value).iter().any(|target| !target.starts_with('.')))
        };
        self.is_declared(specifier)
            || name.contains(':')
            || NODE_MODULES.split(' ').chain(GENERATED_MODULES).any(|module| module == name)
            || is_valid_name && self.dependencies.is_empty()
            || self.directory_around(importer).map_or(is_valid_name, is_mapped)
    }

    fn package_called(&self, name: &str, importer: &RelPath) -> Option<RelPath> {
        let own = self.directory_around(importer);
        let version =
            own.and_then(|own| DEPENDENCY_FIELDS.iter().find_map(|&it| self.manifests[own][it][name].as_str()));
        if let Some(path) = version.and_then(|it| it.strip_prefix("file:").or(it.strip_prefix("link:"))) {
            return own?.join(path).ok();
        }
        let visible = self
            .directories_by_name
            .get(name)?
            .iter()
            .filter(|directory| importer.is_within(directory) || self.is_member(directory));
        let shared =
            |directory: &RelPath| directory.split('/').zip(importer.split('/')).take_while(|(a, b)| a == b).count();
        visible.rev().max_by_key(|directory| shared(directory)).cloned()
    }

    /// Where workspaces are listed, any other package is a fixture or an example, whatever its name.
    fn is_member(&self, directory: &RelPath) -> bool {
        let root = directories_above(directory).find_map(|root| self.workspaces.get_key_value(root));
        root.is_none_or(|(root, patterns)| {
            let last = patterns.iter().rfind(|(glob, _)| glob.is_match(below(directory, root).unwrap_or_default()));
            last.is_some_and(|&(_, includes)| includes)
        })
    }

    /// Bare specifiers that may lead to `file`; the caller tries them.
    pub fn specifiers_for(&self, file: &RelPath) -> Vec<String> {
        let Some(directory) = self.directory_around(file) else { return Vec::new() };
        let (manifest, rest) = (&self.manifests[directory], below(file, directory).unwrap_or_default());
        let mut found = Vec::new();
        for (pattern, value) in manifest["imports"].as_object().into_iter().flatten() {
            let wildcards = targets(value).into_iter().filter_map(|it| wildcard_in(it.trim_start_matches("./"), rest));
            found.extend(wildcards.map(|wildcard| pattern.replacen('*', wildcard, 1)));
        }
        if let Some(name) = manifest["name"].as_str() {
            let source = rest.strip_prefix("src/").unwrap_or(rest);
            found.extend([format!("{name}/{source}"), format!("{name}/{rest}")]);
            found.extend(["lib", "dist", "build", "out"].map(|built| format!("{name}/{built}/{source}")));
        }
        found
    }
}

pub(super) fn directories_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..slash]).chain([""])
}

/// Splits `@scope/name/path` into `@scope/name` and `/path`.
fn split_specifier(specifier: &str) -> (&str, &str) {
    let name_end = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    specifier.split_at(name_end.map_or(specifier.len(), |(slash, _)| slash))
}

/// What `exports` or `imports` maps `key` to.
fn mapped(directory: &RelPath, map: &Value, key: &str) -> Vec<RelPath> {
    let patterns = map.as_object().into_iter().flatten().map(|(pattern, value)| (&**pattern, value));
    let Some((value, wildcard)) = best_match(patterns, key) else { return Vec::new() };
    targets(value).into_iter().filter_map(|target| directory.join(&target.replace('*', wildcard)).ok()).collect()
}

/// The paths under every condition, since any of them leads back to the same source.
fn targets(value: &Value) -> Vec<&str> {
    match value {
        Value::String(path) => vec![path],
        Value::Array(alternatives) => alternatives.iter().flat_map(targets).collect(),
        Value::Object(conditions) => {
            conditions.iter().filter(|(key, _)| !key.starts_with('.')).flat_map(|(_, it)| targets(it)).collect()
        }
        _ => Vec::new(),
    }
}

/// The list under `packages:`, written in either of YAML's two styles.
fn pnpm_members(text: &str) -> impl Iterator<Item = &str> {
    let mut lines = text.lines().skip_while(|line| !line.starts_with("packages:"));
    let first = lines.next().map(|line| &line["packages:".len()..]);
    let rest = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
    let items = first.into_iter().chain(rest).flat_map(|line| line.split('#').next().unwrap_or_default().split(", "));
    items.map(|item| item.trim_matches([' ', '-', '[', ']', ',', '"', '\''])).filter(|item| !item.is_empty())
}
