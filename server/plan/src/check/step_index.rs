//! Finds the steps that may change a path without visiting every step.

use std::collections::HashMap;

use cairn_change::{Bounds, Patterns};
use cairn_workspace::RelPath;

use crate::{Step, StepKind};

pub(super) struct StepIndex {
    /// Positions of steps, by the lower-case directory or file that contains what they may change.
    positions_by_prefix: HashMap<String, Vec<usize>>,
    pub has_commands: bool,
}

impl StepIndex {
    pub fn new(steps: &[&Step], bounds: &[Bounds]) -> Self {
        let mut positions_by_prefix: HashMap<String, Vec<usize>> = HashMap::new();
        for (position, (step, bounds)) in steps.iter().zip(bounds).enumerate() {
            let file_operations = step.operations.iter().filter(|operation| !operation.is_refactoring());
            let mut patterns: Vec<&str> =
                file_operations.flat_map(|operation| operation.paths()).map(|path| path.as_str()).collect();
            if step.kind == StepKind::Flexible || step.has_run() {
                match step.files.as_ref().filter(|_| bounds.added.is_empty()) {
                    Some(files) => patterns.extend(files.iter().map(|pattern| pattern.as_str())),
                    None => patterns.push(""),
                }
            }
            for pattern in patterns {
                let path = RelPath::new(pattern.trim_start_matches('/')).unwrap_or_default();
                let components: Vec<&str> = path.split('/').take_while(|name| !Patterns::is_glob(name)).collect();
                positions_by_prefix.entry(components.join("/").to_lowercase()).or_default().push(position);
            }
        }
        Self { positions_by_prefix, has_commands: steps.iter().any(|step| step.has_run()) }
    }

    /// Returns a superset of the steps that name `path` in an operation, or whose prose or commands may change it.
    pub fn find_candidates(&self, path: &RelPath) -> impl Iterator<Item = usize> + use<'_> {
        let prefixes = std::iter::successors(Some(path.clone()), RelPath::parent);
        prefixes.filter_map(|prefix| self.positions_by_prefix.get(&prefix.to_lowercase())).flatten().copied()
    }
}
