//! What the manifests say about how a file is checked.

use cairn_language_api::{RelPath, Sources};
use serde_json::Value;

use super::{Project, strings};
use crate::resolve::is_relative;

/// The first major version of TypeScript in which `strict` is on by default.
const FIRST_STRICT_VERSION: u32 = 6;
/// The infixes by which React Native's bundler chooses a file.
const PLATFORM_SUFFIXES: [&str; 4] = [".android", ".ios", ".native", ".web"];

pub(in crate::resolve) struct CheckOptions {
    pub checks_javascript: bool,
    pub checks_null: bool,
    pub forbids_implicit_any: bool,
    pub forbids_implicit_returns: bool,
    /// JSX is typed by a package other than React.
    pub has_custom_jsx: bool,
    /// A framework generates part of the configuration, with paths and globals that the workspace does not show.
    pub has_generated_base: bool,
    pub module_suffixes: Vec<String>,
}

impl Project {
    /// Where a directory has several configurations, an option is on if any of them turns it on.
    pub fn get_check_options(&self, sources: &Sources, file: &RelPath) -> CheckOptions {
        let configs = self.configs_for(sources, &file.parent().unwrap_or_default());
        let nearest = || configs.iter().take_while(|config| config.directory == configs[0].directory);
        let list_values = |key: &'static str| nearest().filter_map(move |config| config.options.get(key));
        let get_flag = |key| list_values(key).filter_map(Value::as_bool).max();

        let dependencies = self.packages(sources).list_dependencies(file);
        let compiler_range = dependencies.iter().find(|(name, _)| *name == "typescript").map(|(_, range)| range);
        let major_version =
            compiler_range.and_then(|range| range.trim_start_matches(['^', '~']).split('.').next()?.parse().ok());
        let is_strict =
            get_flag("strict").unwrap_or(major_version.is_none_or(|major: u32| major >= FIRST_STRICT_VERSION));
        let suffixes = list_values("moduleSuffixes").flat_map(strings).chain(PLATFORM_SUFFIXES);
        CheckOptions {
            checks_javascript: get_flag("checkJs").unwrap_or(false),
            checks_null: get_flag("strictNullChecks").unwrap_or(is_strict),
            forbids_implicit_any: get_flag("noImplicitAny").unwrap_or(is_strict),
            forbids_implicit_returns: get_flag("noImplicitReturns").unwrap_or(false),
            has_custom_jsx: list_values("jsxImportSource").any(|source| source != "react"),
            has_generated_base: nearest().any(|config| config.has_missing_base)
                || self.get_nuxt_roots(sources).iter().any(|root| file.is_within(root)),
            module_suffixes: suffixes.map(str::to_owned).collect(),
        }
    }

    pub fn list_dependencies(&self, sources: &Sources, file: &RelPath) -> Vec<&str> {
        self.packages(sources).list_dependencies(file).into_iter().map(|(name, _)| name).collect()
    }

    /// Returns the paths at which `specifier` requires a module. There are none if it may name a dependency.
    pub fn list_expected_paths(&self, sources: &Sources, importer: &RelPath, specifier: &str) -> Vec<RelPath> {
        let directory = importer.parent().unwrap_or_default();
        let configs = self.configs_for(sources, &directory);
        if is_relative(specifier) {
            let Ok(path) = directory.join(specifier) else { return Vec::new() };
            return configs.iter().flat_map(|config| config.overlays_of(&path)).chain([path.clone()]).collect();
        }
        if specifier.starts_with('/') {
            return Vec::new();
        }
        let packages = self.packages(sources);
        let in_package = packages.candidates(importer, specifier);
        let names_package =
            |name: &str| specifier.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        if in_package.is_empty() && packages.list_dependencies(importer).iter().any(|(name, _)| names_package(name)) {
            return Vec::new();
        }
        // Under `baseUrl`, `components/button` is the workspace's if the directory `components` exists.
        let has_directory = |path: &RelPath| {
            specifier.contains('/') && path.parent().is_some_and(|parent| sources.files_below(&parent).next().is_some())
        };
        let aliased = configs.iter().flat_map(|config| {
            let is_alias = config.has_alias(specifier);
            config.candidates(specifier).into_iter().filter(move |path| is_alias || has_directory(path))
        });
        let bundler_aliases =
            (!packages.is_declared(specifier)).then(|| self.get_aliases(sources).list_candidates(importer, specifier));
        aliased.chain(in_package).chain(bundler_aliases.into_iter().flatten()).collect()
    }
}
