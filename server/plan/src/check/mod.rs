//! Checks a plan by playing it: each step is read against the code as the steps before it will have left it.

mod breakage;
mod callers;
mod dependencies;
mod history;
pub(crate) mod mentions;
mod moves;
mod prose;
mod remarks;
mod renames;
mod safety;
mod scope;
mod sections;
mod site_mentions;
mod step_index;
mod unknown;

use std::cell::{Cell, OnceCell};
use std::collections::{HashMap, HashSet, VecDeque};

use cairn_change::{Bounds, ChangeSet, ChangeSetCompactor, Guard, MoveBatch, Patterns, Staging};
use cairn_index::Snapshot;
use cairn_workspace::RelPath;

use self::breakage::Breakage;
pub use self::callers::missed_callers;
use self::history::{History, LaterDefinitions};
use self::step_index::StepIndex;
use crate::apply::patterns;
use crate::{Diagnostic, Operation, Plan, Step, StepKind};

/// How far a run has come.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// Numbers of the steps not to play: those done, whose work the snapshot holds, and those left out.
    pub done: HashSet<String>,
    /// Checks just this step, against the snapshot as it is.
    pub only: Option<String>,
    /// By step number, the paths that the user has added to its scope.
    pub added: HashMap<String, Vec<String>>,
}

/// What checking found, and what the plan's fixed operations would do.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// In the order of the plan's text.
    pub diagnostics: Vec<Diagnostic>,
    /// By step number, in order, for each step that changes files by its operations. Consume a long list by value:
    /// a change set that has been read holds the full text of its files.
    pub changes: Vec<(String, ChangeSet)>,
}

impl Report {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// Checks a plan of which nothing has run. It blocks.
pub fn check(plan: &Plan, snapshot: &Snapshot) -> Report {
    check_with(plan, snapshot, &Progress::default())
}

/// Checks what is left of a plan. It blocks.
pub fn check_with(plan: &Plan, snapshot: &Snapshot, progress: &Progress) -> Report {
    let steps = match &progress.only {
        Some(id) => plan.node(id).filter(|node| node.kind != StepKind::Phase).into_iter().collect(),
        None => plan.steps().filter(|step| !progress.done.contains(&step.id)).collect(),
    };
    let mut checker = Checker::new(plan, snapshot, steps);
    for (step, bounds) in checker.steps.iter().zip(&mut checker.bounds) {
        if let Some(added) = progress.added.get(&step.id) {
            bounds.added = Patterns::new(added.iter().map(String::as_str));
        }
    }
    let is_fresh = progress.done.is_empty() && progress.only.is_none();
    if is_fresh {
        checker.check_opening_sections();
    } else if progress.only.is_none() {
        checker.check_scope_syntax();
    }
    checker.check_tracked_files_are_known();
    for position in 0..checker.steps.len() {
        checker.simulate_step(position);
    }
    if progress.only.is_none() {
        // A refactoring is verified when it is staged.
        if checker.writers.values().flatten().any(|(_, operation)| !operation.is_refactoring()) {
            checker.record_staged_breakages();
        }
        checker.check_callers(0, checker.steps.len());
        checker.check_deleted_paths();
        checker.report.diagnostics.extend(plan.problems.iter().cloned().chain(dependencies::check(plan)));
    }
    if is_fresh {
        checker.check_artifacts(snapshot);
    }
    checker.finish()
}

struct Checker<'a> {
    plan: &'a Plan,
    /// The steps to play. A position is an index into these.
    steps: Vec<&'a Step>,
    /// How many of them have been begun.
    begun: usize,
    scope: Bounds,
    /// By position.
    bounds: Vec<Bounds>,
    staging: Staging,
    /// The code before the first step.
    start: Snapshot,
    /// The operations that changed each file, in order, each with the position of its step.
    writers: HashMap<RelPath, Vec<(usize, &'a Operation)>>,
    /// The steps with an operation that could not be staged.
    unstaged_positions: HashSet<usize>,
    /// The staging after each of the renames that come next. `None` once they have to be played one by one.
    ahead: Option<VecDeque<Staging>>,
    /// The moves that come next, if they were verified together.
    move_batch: MoveBatch,
    /// How many of the next moves belong to a batch that was refused, and so are staged one by one.
    unbatched_move_count: usize,
    history: History<'a>,
    later_definitions: LaterDefinitions,
    breakages: Vec<Breakage>,
    /// Looking for near names reads every symbol, so only the first unknown names get it.
    searches_left: usize,
    /// Likewise for near paths, which may read every path.
    path_searches_left: Cell<usize>,
    step_index: OnceCell<StepIndex>,
    compactor: ChangeSetCompactor,
    max_file_bytes: OnceCell<u64>,
    report: Report,
}

impl<'a> Checker<'a> {
    fn new(plan: &'a Plan, snapshot: &Snapshot, steps: Vec<&'a Step>) -> Self {
        let staging = Staging::new(snapshot);
        let scope = plan.scope_bounds().resolve(&staging);
        Self {
            plan,
            bounds: steps
                .iter()
                .map(|step| Bounds {
                    files: step.files.as_deref().map(|files| patterns(files).resolve(&staging)),
                    ..scope.clone()
                })
                .collect(),
            later_definitions: LaterDefinitions::default(),
            steps,
            begun: 0,
            scope,
            staging,
            start: snapshot.clone(),
            writers: HashMap::new(),
            unstaged_positions: HashSet::new(),
            ahead: Some(VecDeque::new()),
            move_batch: MoveBatch::default(),
            unbatched_move_count: 0,
            history: History::default(),
            breakages: Vec::new(),
            searches_left: 20,
            path_searches_left: Cell::new(500),
            step_index: OnceCell::new(),
            compactor: ChangeSetCompactor::default(),
            max_file_bytes: OnceCell::new(),
            report: Report::default(),
        }
    }

    fn get_step_index(&self) -> &StepIndex {
        self.step_index.get_or_init(|| StepIndex::new(&self.steps, &self.bounds))
    }

    fn simulate_step(&mut self, position: usize) {
        let step = self.steps[position];
        self.begun = position + 1;
        self.bounds[position] = self.bounds[position].resolve(&self.staging);
        let bounds = self.bounds[position].clone();
        self.history.promise(step);
        let unresolved_mentions = self.find_unresolved_in_prose(step);
        let is_flexible = step.kind == StepKind::Flexible;
        if !is_flexible {
            self.check_symbols(step, &bounds);
        }
        let mut guard = Guard::of_paths(bounds.clone());
        if !step.symbols.is_empty() && !step.operations.is_empty() {
            guard = self.plan.guard(step, self.staging.snapshot());
            guard.bounds = bounds.clone();
        }
        let mut changes = ChangeSet::default();
        for operation in &step.operations {
            let operation_changes = self.simulate_operation(step, operation, &guard);
            operation_changes
                .paths()
                .for_each(|path| self.writers.entry(path.clone()).or_default().push((position, operation)));
            changes.append(operation_changes);
        }
        self.check_files(step, &bounds);
        if is_flexible {
            self.check_symbols(step, &bounds);
        }
        self.report_unresolved_mentions(unresolved_mentions, false);
        if is_flexible {
            self.history.open(step, bounds);
        }
        if !changes.is_empty() {
            self.report.changes.push((step.id.clone(), self.compactor.compact_changes(changes)));
        }
    }

    fn simulate_operation(&mut self, step: &'a Step, operation: &'a Operation, guard: &Guard) -> ChangeSet {
        if operation.command().is_some() {
            self.history.open(step, guard.bounds.clone());
            return ChangeSet::default();
        }
        self.check_added_code(operation);
        self.check_paths_are_whole(operation);
        match self.stage(operation) {
            Ok(changes) => {
                self.report.diagnostics.extend(self.plan.check_scope(step, operation, &changes, guard).err());
                self.report_staging_warnings(operation);
                self.check_file_sizes(operation, &changes);
                self.check_exposed_files(operation, &changes);
                self.history.record(step, operation, &changes);
                changes
            }
            Err(failure) => {
                let diagnostic = self.judge_failure(operation, failure);
                self.report.diagnostics.extend(diagnostic);
                self.check_named_paths(step, operation, &guard.bounds);
                self.history.assume(step, operation);
                self.unstaged_positions.insert(self.begun - 1);
                ChangeSet::default()
            }
        }
    }

    fn finish(self) -> Report {
        let Self { plan, mut report, .. } = self;
        // What a phase states is checked for each of its steps.
        let mut seen = HashSet::new();
        report.diagnostics.retain(|diagnostic| {
            seen.insert((diagnostic.span.clone(), diagnostic.code.as_str(), diagnostic.message.clone()))
        });
        report.diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
        for diagnostic in &mut report.diagnostics {
            diagnostic.step = plan.node_at(diagnostic.span.start).map(|node| node.id.clone());
        }
        report
    }
}
