//! Runs one sequence from a seed or from a script, and shrinks a failing one.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use cairn_test_support::Project;

use crate::action::{Action, Script};
use crate::generator::Generator;
use crate::model::{Invariant, Violation};
use crate::sequence::Sequence;

/// Release 0.1.0, against which the test is validated, rejects the setting that makes a stall short.
static HAS_EDITOR_TIMEOUT: LazyLock<bool> =
    LazyLock::new(|| Project::new(&[]).cairn(&["schema"]).success().stdout.contains("editor_timeout_ms"));

pub struct Report {
    pub violation: Option<Violation>,
    pub labels: Vec<String>,
    script: Script,
    transcript: Vec<String>,
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{:?}", self.script.editor_options)?;
        for line in self.script.plan.render().lines().filter(|line| !line.is_empty()) {
            writeln!(formatter, "| {line}")?;
        }
        writeln!(formatter, "{}", self.transcript.join("\n"))?;
        match &self.violation {
            Some(Violation { invariant, message }) => write!(formatter, "VIOLATED {invariant:?}: {message}"),
            None => write!(formatter, "no violation"),
        }
    }
}

/// Runs the plan of `script` with the actions that `get_next_action` returns, which replace those of `script`.
fn run_actions(mut script: Script, mut get_next_action: impl FnMut(&Sequence) -> Option<Action>) -> Report {
    let mut sequence = Sequence::new(&script);
    script.actions.clear();
    let result = catch_unwind(AssertUnwindSafe(|| {
        sequence.begin()?;
        while let Some(action) = get_next_action(&sequence) {
            sequence.perform_action(script.actions.push_mut(action))?;
        }
        sequence.finish()
    }));
    let violation = result.map(Result::err).unwrap_or_else(|_| {
        Some(Violation { invariant: Invariant::NoInternalError, message: "the test panicked; see above".into() })
    });
    Report { violation, labels: sequence.labels, script, transcript: sequence.transcript }
}

pub fn run_seed(seed: u64, action_count: u64) -> Report {
    let mut generator = Generator::new(seed);
    let mut script = generator.generate_script();
    script.editor_options.can_stall &= *HAS_EDITOR_TIMEOUT;
    let mut action_indexes = 0..action_count;
    run_actions(script, |sequence| action_indexes.next().map(|_| generator.generate_action(sequence)))
}

/// Removes each action and then each trailing step, if the same invariant is violated without it.
/// Returns `None` if nothing can be removed.
pub fn shrink_failure(report: &Report) -> Option<Report> {
    let invariant = report.violation.as_ref()?.invariant;
    // Every attempt would wait for the timeout.
    if invariant == Invariant::RequestEnds {
        return None;
    }
    let reproduce_failure = |script: Script| {
        let mut actions = script.actions.clone().into_iter();
        let report = run_actions(script, |_| actions.next());
        (report.violation.as_ref()?.invariant == invariant).then_some(report)
    };
    let mut smallest: Option<Report> = None;
    for index in (0..report.script.actions.len()).rev() {
        let mut script = smallest.as_ref().unwrap_or(report).script.clone();
        if index < script.actions.len() {
            script.actions.remove(index);
            smallest = reproduce_failure(script).or(smallest);
        }
    }
    loop {
        let mut script = smallest.as_ref().unwrap_or(report).script.clone();
        script.plan.steps.pop();
        match (!script.plan.steps.is_empty()).then(|| reproduce_failure(script)).flatten() {
            Some(smaller) => smallest = Some(smaller),
            None => return smallest,
        }
    }
}
