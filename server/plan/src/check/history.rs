//! What the steps played so far did or may have done, and what the steps to come will make.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use cairn_change::{Bounds, ChangeSet};
use cairn_language_api::find_conventions;
use cairn_workspace::RelPath;

use crate::apply::last_name;
use crate::{Operation, Step, StepKind};

#[derive(Default)]
pub(super) struct History<'a> {
    /// Old name to new name.
    pub renames: HashMap<&'a str, (&'a str, &'a Step)>,
    /// Old path to new path, which is `None` after a deletion.
    pub departures: HashMap<RelPath, (Option<RelPath>, &'a Step)>,
    /// Files that an `edit` or a `create` wrote.
    pub written: HashSet<RelPath>,
    /// Names and paths that the plan says will exist, though no operation played has made them.
    promised: HashSet<&'a str>,
    /// The flexible steps and those with commands, whose effects cannot be played.
    openings: Vec<(&'a Step, Bounds)>,
    /// Files whose text is unknown, because an operation on them did not play.
    unplayed: HashMap<&'a str, &'a Step>,
}

impl<'a> History<'a> {
    pub fn promise(&mut self, step: &'a Step) {
        step.creates.iter().for_each(|made| self.promise_name(made));
    }

    pub fn promise_name(&mut self, name: &'a str) {
        let owners = name.split([':', '.']).filter(|_| !name.contains('/'));
        self.promised.extend(owners.chain([name, last_name(name)]).chain(name.split("::").next()));
    }

    pub fn is_promised(&self, name_or_path: &str) -> bool {
        self.promised.contains(name_or_path)
    }

    pub fn open(&mut self, step: &'a Step, bounds: Bounds) {
        if !step.is_read_only() {
            self.openings.push((step, bounds));
        }
    }

    /// The latest step that may have changed `path` in a way that was not played; with no path, any file.
    pub fn may_have_changed(&self, path: Option<&RelPath>) -> Option<&'a Step> {
        let reaches = |step: &Step, bounds: &Bounds| {
            path.is_none_or(|path| {
                bounds.contains_path(path) || (step.kind == StepKind::Fixed && bounds.is_generated(path))
            })
        };
        let opening = self.openings.iter().rev().find(|(step, bounds)| reaches(step, bounds));
        opening.map(|(step, _)| *step).or_else(|| self.unplayed.get(path?.as_str()).copied())
    }

    pub fn record(&mut self, step: &'a Step, operation: &'a Operation, changes: &ChangeSet) {
        if let Operation::Rename { symbol, name, .. } = operation {
            self.renames.insert(last_name(symbol), (last_name(name), step));
        }
        for (from, _, to, after) in changes.by_file() {
            if from != to || !after.exists() {
                self.departures.insert(from.clone(), (after.exists().then(|| to.clone()), step));
            }
            if after.exists() {
                self.departures.remove(to);
            }
            if after.exists() && (!operation.is_refactoring() || self.written.contains(from)) {
                self.written.insert(to.clone());
            }
        }
    }

    /// Takes an operation that did not play at its word, so that one fault is reported once.
    pub fn assume(&mut self, step: &'a Step, operation: &'a Operation) {
        match operation {
            Operation::Rename { name, .. } => self.promise_name(name),
            Operation::Move { to: path, .. } | Operation::Create { path, .. } => self.promise_name(path),
            Operation::Edit { path, .. } => drop(self.unplayed.insert(path, step)),
            Operation::Delete { .. } | Operation::Run { .. } => {}
        }
        self.promised.extend(declared_by(operation));
    }

    /// Where a file is now; `None` if it is deleted.
    pub fn follow<'p>(&'p self, mut path: &'p RelPath) -> Option<&'p RelPath> {
        // A file that arrives at a path clears the departure from it, so this ends.
        while let Some((next, _)) = self.departures.get(path) {
            path = next.as_ref()?;
        }
        Some(path)
    }
}

/// For each name and path, the last position among the steps at which it is made. Few plans need it.
#[derive(Default)]
pub(super) struct LaterDefinitions(OnceCell<HashMap<String, usize>>);

impl LaterDefinitions {
    pub fn maker(&self, steps: &[&Step], name_or_path: &str) -> Option<usize> {
        let makers = self.0.get_or_init(|| {
            let mut makers = HashMap::new();
            for (position, step) in steps.iter().enumerate() {
                let promised = step.creates.iter().flat_map(|made| [made.as_str(), last_name(made)]);
                let made = step.operations.iter().flat_map(|operation| {
                    let named = match operation {
                        Operation::Rename { name, .. } => Some(last_name(name)),
                        Operation::Move { to: path, .. } | Operation::Create { path, .. } => Some(path.as_str()),
                        _ => None,
                    };
                    named.into_iter().chain(declared_by(operation))
                });
                makers.extend(promised.chain(made).map(|made| (made.to_owned(), position)));
            }
            makers
        });
        makers.get(name_or_path).copied()
    }
}

/// The lines that an operation's block adds.
pub(super) fn added_lines(operation: &Operation) -> impl Iterator<Item = &str> {
    let is_diff = matches!(operation, Operation::Edit { .. });
    let lines = operation.block().into_iter().flat_map(|block| block.lines());
    lines.filter_map(move |line| if is_diff { line.strip_prefix('+') } else { Some(line) })
}

/// The names that an operation's block seems to declare. A diff cannot be parsed, so this goes line by line.
fn declared_by(operation: &Operation) -> impl Iterator<Item = &str> {
    let conventions = find_conventions(operation.subject());
    added_lines(operation).filter_map(move |line| conventions?.find_declared_name(line))
}
