//! Aliases from the configuration of bundlers and test runners, and those that frameworks define.

use std::collections::BTreeMap;

use cairn_language_api::{RelPath, Sources};

use super::packages::{Packages, directories_above};
use super::{read_json, strings, wildcard_in};
use crate::syntax::{AliasEntry, read_aliases};

/// The tools whose `TOOL.config.js`, `TOOL.base.conf.js` and the like may state aliases.
const TOOLS: [&str; 15] = [
    "astro", "babel", "craco", "electron", "jest", "next", "nuxt", "rollup", "rsbuild", "rspack", "svelte", "vite",
    "vitest", "vue", "webpack",
];
const NUXT_ALIASES: [(&str, &str); 7] =
    [("~", "app"), ("~", "."), ("@", "app"), ("@", "."), ("~~", "."), ("@@", "."), ("#shared", "shared")];
/// The aliases that come with a dependency.
const DEPENDENCY_ALIASES: [(&str, &str, &str); 2] =
    [("@sveltejs/kit", "$lib", "src/lib"), ("@vue/cli-service", "@", "src")];

/// Whether the file called `file_name` is a script that configures one of the [`TOOLS`].
pub fn is_tool_config(file_name: &str) -> bool {
    let Some((stem, "js" | "mjs" | "cjs" | "ts" | "mts" | "cts")) = file_name.rsplit_once('.') else { return false };
    stem.split_once('.').is_some_and(|(tool, rest)| {
        TOOLS.contains(&tool) && (tool == "webpack" || rest.split('.').any(|word| word.starts_with("conf")))
    })
}

/// A pattern and its target, in which `*` stands for the same text.
struct Alias {
    pattern: String,
    target: String,
}

#[derive(Default)]
pub(super) struct Aliases {
    /// By the directory of the package in which they apply.
    by_directory: BTreeMap<RelPath, Vec<Alias>>,
    pub nuxt_roots: Vec<RelPath>,
}

impl Aliases {
    pub fn collect(sources: &Sources, packages: &Packages) -> Self {
        let mut aliases = Self::default();
        for (_, file) in sources.files() {
            let Some(text) = &file.manifest else { continue };
            let name = file.path.file_name();
            let directory = file.path.parent().unwrap_or_default();
            let mut entries = Vec::new();
            let add_prefix = |entries: &mut Vec<AliasEntry>, (key, path): (&str, &str)| {
                entries.push(AliasEntry { key: key.to_owned(), is_regex: false, path: path.to_owned() });
            };
            if is_tool_config(name) {
                entries = read_aliases(name, text);
                if name.starts_with("nuxt.config.") {
                    aliases.nuxt_roots.push(directory.clone());
                    NUXT_ALIASES.into_iter().for_each(|alias| add_prefix(&mut entries, alias));
                } else if name.starts_with("svelte.config.") {
                    add_prefix(&mut entries, ("$lib", "src/lib"));
                }
            } else if let ("package.json" | "jest.config.json", Some(json)) = (name, read_json(sources, &file.path)) {
                let jest = if name == "package.json" { &json["jest"] } else { &json };
                for (key, paths) in jest["moduleNameMapper"].as_object().into_iter().flatten() {
                    let to_entry = |path: &str| AliasEntry { key: key.clone(), is_regex: true, path: path.to_owned() };
                    entries.extend(strings(paths).map(to_entry));
                }
                for (dependency, key, path) in DEPENDENCY_ALIASES {
                    if ["dependencies", "devDependencies"].iter().any(|&field| json[field][dependency].is_string()) {
                        add_prefix(&mut entries, (key, path));
                    }
                }
            }
            // A configuration in `build/` serves its package, and may state paths from either directory.
            let package = packages.directory_around(&file.path).unwrap_or(&directory);
            let is_nested = matches!(directory.file_name(), "build" | "config" | "scripts" | "webpack");
            let scope = if is_nested { package } else { &directory };
            for entry in &entries {
                let bases = [&directory].into_iter().chain((scope != &directory).then_some(scope));
                let listed = aliases.by_directory.entry(scope.clone()).or_default();
                listed.extend(bases.flat_map(|base| convert_entry(entry, base)));
            }
        }
        aliases
    }

    /// The aliases that apply to `importer`, the nearest first.
    fn list_for<'a>(&'a self, importer: &'a str) -> impl Iterator<Item = &'a Alias> {
        directories_above(importer).filter_map(|directory| self.by_directory.get(directory)).flatten()
    }

    /// Returns the paths that `specifier` may stand for, best first.
    pub fn list_candidates(&self, importer: &RelPath, specifier: &str) -> Vec<RelPath> {
        let expand = |alias: &Alias| {
            let path = alias.target.replacen('*', wildcard_in(&alias.pattern, specifier)?, 1);
            RelPath::root().join(&format!("./{path}")).ok()
        };
        self.list_for(importer).filter_map(expand).collect()
    }

    /// Returns specifiers that may lead to `file`; the caller tries them.
    pub fn list_specifiers(&self, importer: &RelPath, file: &RelPath) -> Vec<String> {
        let contract = |alias: &Alias| match alias.pattern.contains('*') {
            true => Some(alias.pattern.replacen('*', wildcard_in(&alias.target, file)?, 1)),
            false => file.starts_with(&alias.target).then(|| alias.pattern.clone()),
        };
        self.list_for(importer).filter_map(contract).collect()
    }
}

fn convert_entry(entry: &AliasEntry, base: &RelPath) -> Vec<Alias> {
    let path = entry.path.replace("<rootDir>", ".").replace("$1", "*");
    let create = |pattern: String, path: &str| {
        Some(Alias { pattern, target: base.join(&format!("./{path}")).ok()?.to_string() })
    };
    let aliases = match (entry.is_regex, entry.key.strip_suffix('$')) {
        (false, Some(exact)) => [create(exact.to_owned(), &path), None],
        (false, None) => {
            let key = entry.key.trim_end_matches('*').trim_end_matches('/');
            let path = path.trim_end_matches('*');
            [create(key.to_owned(), path), create(format!("{key}/*"), &format!("{path}/*"))]
        }
        (true, _) => {
            let Some(pattern) = convert_regex(&entry.key) else { return Vec::new() };
            // A match of the start alone is replaced, and the rest stays.
            let keeps_rest = pattern.ends_with('*') && !path.contains('*') && !entry.key.contains('(');
            [create(pattern, &if keeps_rest { format!("{path}/*") } else { path }), None]
        }
    };
    aliases.into_iter().flatten().collect()
}

/// Converts `^@/(.*)$` to `@/*`. Returns `None` for an expression that one wildcard cannot express.
fn convert_regex(regex: &str) -> Option<String> {
    let body = regex.trim_start_matches('^');
    let mut parts = body.trim_end_matches('$').split("(.*)").flat_map(|part| part.split("(.+)"));
    let unescape = |part: &str| (!part.contains(['(', '[', '|', '*', '+', '?', '{'])).then(|| part.replace('\\', ""));
    let prefix = unescape(parts.next()?).filter(|prefix| !prefix.is_empty() && !prefix.starts_with('.'))?;
    match (parts.next(), parts.next()) {
        (None, _) => Some(if body.ends_with('$') { prefix } else { prefix + "*" }),
        (Some(suffix), None) => Some(format!("{prefix}*{}", unescape(suffix)?)),
        (Some(_), Some(_)) => None,
    }
}
