//! What a `Cargo.toml` says about names.

use std::collections::BTreeMap;

use cairn_language_api::RelPath;
use toml::{Table, Value};

/// A manifest that does not parse reads as an empty one, so that its package keeps the usual layout.
#[derive(Default, PartialEq)]
pub(super) struct Manifest {
    /// The name under which the package's other targets, and its dependents by default, know its library.
    pub library_name: Option<String>,
    pub library_path: Option<RelPath>,
    /// The package names that edition. One that names none is more often a fragment than that old.
    pub is_edition_2015: bool,
    /// The roots of other targets, where the manifest spells them out.
    pub target_paths: Vec<RelPath>,
    /// Of every kind and platform.
    pub dependencies: BTreeMap<String, Dependency>,
    /// `[workspace.dependencies]`
    pub shared: BTreeMap<String, Dependency>,
    pub patches: BTreeMap<String, Dependency>,
}

#[derive(PartialEq)]
pub(super) struct Dependency {
    /// The package's own name, if the key is another.
    pub package: Option<String>,
    pub directory: Option<RelPath>,
    pub is_shared: bool,
}

impl Manifest {
    pub fn parse(directory: &RelPath, text: &str) -> Self {
        let root = Value::Table(text.parse::<Table>().unwrap_or_default());
        let string = |table: &str, key: &str| root.get(table)?.get(key)?.as_str();
        let path = |value: &Value| directory.join(value.get("path")?.as_str()?).ok();
        let dependencies = |table: &Value| {
            let dependency = |value: &Value| Dependency {
                package: value.get("package").and_then(Value::as_str).map(str::to_owned),
                directory: path(value),
                is_shared: value.get("workspace").is_some(),
            };
            let entries = table.as_table().into_iter().flatten();
            entries.map(|(name, value)| (name.clone(), dependency(value))).collect::<Vec<_>>()
        };
        let tables_in = |key| root.get(key).and_then(Value::as_table).into_iter().flat_map(Table::values);
        let kinds = ["build-dependencies", "dev-dependencies", "dependencies"];
        let lists = tables_in("target").chain([&root]).flat_map(|table| kinds.map(|kind| table.get(kind))).flatten();
        let targets = ["bin", "test", "example", "bench"].into_iter().filter_map(|kind| root.get(kind)?.as_array());
        let shared = root.get("workspace").and_then(|workspace| workspace.get("dependencies"));
        Manifest {
            library_name: string("lib", "name").or(string("package", "name")).map(str::to_owned),
            library_path: root.get("lib").and_then(path),
            is_edition_2015: string("package", "edition") == Some("2015"),
            target_paths: targets.flatten().filter_map(path).collect(),
            dependencies: lists.flat_map(dependencies).collect(),
            shared: shared.into_iter().flat_map(dependencies).collect(),
            patches: tables_in("patch").flat_map(dependencies).collect(),
        }
    }
}
