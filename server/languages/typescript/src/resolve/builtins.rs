//! The little that has to be known of the standard library, of UI frameworks and of event emitters.

use std::sync::LazyLock;

use cairn_language_api::{Facts, FileId, Name};
use rustc_hash::FxHashSet;

use crate::syntax::Module;

/// Stands for the model wherever a file does.
pub(super) const FILE: FileId = FileId(u32::MAX);
pub(super) const REACT: Name = Name::of("react");
pub(super) const VUE: Name = Name::of("vue");
const EVENTS: Name = Name::of("events");
/// The model's ambient modules, in the order of its text.
pub(super) const PACKAGES: [Name; 6] =
    [REACT, EVENTS, VUE, Name::of("pinia"), Name::of("svelte/store"), Name::of("@angular/core")];

const TEXT: &str = concat!(
    include_str!("builtins/standard.d.ts"),
    include_str!("builtins/react.d.ts"),
    include_str!("builtins/events.d.ts"),
    include_str!("builtins/frameworks.d.ts")
);

pub(super) static FACTS: LazyLock<Facts> =
    LazyLock::new(|| crate::syntax::extract("builtins.d.ts", TEXT).expect("the model is valid TypeScript"));

pub(super) static MODULE: LazyLock<Box<Module>> =
    LazyLock::new(|| FACTS.bodies(crate::ID).expect("it was read as TypeScript"));

/// Returns `true` for a global of ECMAScript, a browser, a server runtime or a test runner.
pub(super) fn is_standard_global(name: Name) -> bool {
    static NAMES: LazyLock<FxHashSet<Name>> = LazyLock::new(|| parse_names(include_str!("builtins/globals.txt")));
    NAMES.contains(&name)
}

/// Returns `true` for a member of strings, numbers or booleans.
pub(super) fn is_primitive_member(name: Name) -> bool {
    static NAMES: LazyLock<FxHashSet<Name>> = LazyLock::new(|| parse_names(include_str!("builtins/primitives.txt")));
    NAMES.contains(&name)
}

fn parse_names(list: &str) -> FxHashSet<Name> {
    list.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).map(Name::new).collect()
}

/// Frameworks hand on React under paths of their own, and some packages mirror another's interface.
pub(super) fn package_name(specifier: &str) -> Name {
    match specifier {
        _ if specifier.ends_with("/react") && specifier.matches('/').count() > 1 => REACT,
        "preact" | "preact/compat" | "preact/hooks" => REACT,
        "node:events" | "eventemitter3" | "typed-emitter" => EVENTS,
        _ => Name::new(specifier),
    }
}
