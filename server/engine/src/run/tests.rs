//! Table tests of the state machine and the schedule, with no files.

use std::sync::Arc;

use cairn_journal::StepKey;
use cairn_plan::Plan;
use jiff::Timestamp;
use serde_json::json;

use super::StepTransition as T;
use super::step::Attempt;
use super::*;
use crate::origin::Origin;

const START: Cursor = Cursor::Action(0);

fn fail(continued: bool) -> T {
    T::Fail { error: "error".to_owned(), continued }
}

fn create_failed(cursor: Cursor, continued: bool) -> StepStatus {
    StepStatus::Failed { cursor, error: "error".to_owned(), continued }
}

fn start_command(kind: CommandKind) -> T {
    T::StartCommand(RunningCommand { command: "make".to_owned(), kind, observation: "name".to_owned() })
}

fn begin() -> T {
    T::Begin(Box::<Attempt>::default())
}

fn reset() -> T {
    T::Reset { retry_note: None }
}

fn apply_all(transitions: &[T]) -> Result<StepRecord, InvalidTransition> {
    transitions.iter().try_fold(StepRecord::default(), |record, transition| record.apply(transition, Timestamp::now()))
}

#[test]
fn transitions_lead_to_expected_status() {
    let interrupt = T::EndCommand { interrupted: true };
    let interrupted = StepStatus::Interrupted { cursor: START, command: "make".to_owned() };
    let revert = T::Revert { checkpoint: 1 };
    let blocked = SkipReason::Blocked("1".to_owned());
    let cases = [
        (vec![begin()], StepStatus::Running(START)),
        (vec![begin(), T::Complete], StepStatus::Done),
        (vec![begin(), T::Advance(Cursor::Action(2)), T::Pause, begin()], StepStatus::Running(Cursor::Action(2))),
        (vec![begin(), T::Advance(Cursor::Checks), fail(false), begin()], StepStatus::Running(Cursor::Checks)),
        (vec![begin(), fail(true), T::Reschedule], create_failed(START, false)),
        (vec![begin(), start_command(CommandKind::Run), interrupt.clone(), T::Pause], interrupted.clone()),
        (vec![begin(), start_command(CommandKind::Run), T::Pause, interrupt.clone()], interrupted),
        (vec![begin(), start_command(CommandKind::Check), interrupt.clone(), T::Pause], StepStatus::Paused(START)),
        (vec![begin(), start_command(CommandKind::Run), interrupt, T::AllowRerun], StepStatus::Paused(START)),
        (vec![begin(), T::HandOver("name".to_owned()), T::Pause, T::Submit], StepStatus::Paused(Cursor::Checks)),
        (vec![begin(), T::Complete, T::Recheck], StepStatus::Paused(Cursor::Checks)),
        (vec![begin(), T::Complete, revert.clone()], StepStatus::Reverted { scheduled: false }),
        (vec![begin(), T::Complete, revert.clone(), T::Reschedule, begin()], StepStatus::Running(START)),
        (vec![begin(), T::Complete, revert.clone(), reset(), T::Redo], StepStatus::Done),
        (vec![begin(), fail(false), revert, T::Skip(SkipReason::Requested), T::Redo], create_failed(START, false)),
        (vec![T::Skip(blocked), begin()], StepStatus::Running(START)),
        (vec![T::Skip(SkipReason::Requested), T::Reschedule], StepStatus::Pending),
    ];
    for (transitions, expected) in cases {
        assert_eq!(apply_all(&transitions).unwrap().status, expected, "{transitions:?}");
    }
}

#[test]
fn rejects_transitions_that_the_status_does_not_allow() {
    let cases = [
        vec![T::Complete],
        vec![T::Redo],
        vec![T::Submit],
        vec![begin(), T::Submit],
        vec![begin(), reset()],
        vec![begin(), T::Revert { checkpoint: 0 }],
        vec![begin(), T::EndCommand { interrupted: false }],
        vec![begin(), T::Complete, begin()],
        vec![begin(), T::Complete, T::Skip(SkipReason::Requested)],
        vec![begin(), fail(true), begin()],
        vec![T::Skip(SkipReason::Requested), begin()],
        vec![begin(), start_command(CommandKind::Run), T::EndCommand { interrupted: true }, begin()],
    ];
    for transitions in cases {
        assert!(apply_all(&transitions[..transitions.len() - 1]).is_ok(), "{transitions:?}");
        assert!(apply_all(&transitions).is_err(), "{transitions:?}");
    }
}

#[test]
fn new_work_forgets_passed_checks() {
    let pass = T::PassChecks(vec!["true".to_owned()]);
    let count_passed = |transitions: &[T]| apply_all(transitions).unwrap().attempt.unwrap().passed_checks.len();
    assert_eq!(count_passed(&[begin(), pass.clone(), T::Pause, begin()]), 1);
    assert_eq!(count_passed(&[begin(), pass.clone(), T::Advance(Cursor::Checks)]), 0);
    assert_eq!(count_passed(&[begin(), pass, T::Pause, reset(), begin()]), 0);
}

fn parse_plan(steps: &str) -> Arc<Plan> {
    Arc::new(Plan::parse(&format!("# Plan\n\n## Steps\n\n{steps}")))
}

fn record(run: &mut Run, transitions: Vec<Transition>) {
    for entry in run.apply(transitions, Timestamp::now()).unwrap() {
        // Through JSON, as a later daemon would load it.
        run.apply_log_entry(serde_json::from_value(json!(entry)).unwrap());
    }
}

fn approve(run: &mut Run) {
    let keys = run.list_unapproved().iter().map(|slot| slot.key).collect();
    record(run, vec![Transition::Approve { keys, origin: Origin::default() }]);
}

fn create_run(steps: &str) -> Run {
    let mut run = Run::create_unstarted(Arc::new(Revision::create_first(parse_plan(steps), &[])));
    approve(&mut run);
    run
}

/// Records an execution of the step that ends in `last`.
fn execute(run: &mut Run, key: StepKey, last: T) {
    let revision = run.get_revision().clone();
    let slot = revision.find_slot(key).unwrap();
    let checks = if last == T::Complete { run.list_due_checks(slot) } else { Vec::new() };
    let transitions = [T::Begin(slot.create_attempt().into()), T::Advance(Cursor::Checks), T::PassChecks(checks), last];
    record(run, transitions.map(|transition| Transition::Step(key, transition)).into());
}

fn decide(run: &Run) -> NextAction {
    get_next_action(run, ScheduleInput::default())
}

#[test]
fn schedules_the_expected_action() {
    let two_steps = |keys: &str| format!("### 1. A\n- run: a\n\n### 2. B\n- run: b\n{keys}");
    let parallel = |files: &str| {
        format!(
            "### 1. P\n- parallel: yes\n\n#### 1.1 A\n- files: a\n- run: a\n\n#### 1.2 B\n- files: {files}\n- run: b\n"
        )
    };
    let gate = PauseReason::Gate { reason: "asks for confirmation".to_owned() };
    let cases = [
        (two_steps(""), vec![], NextAction::Execute(vec![0])),
        (two_steps(""), vec![T::Complete], NextAction::Execute(vec![1])),
        (two_steps(""), vec![T::Complete, T::Complete], NextAction::Finish),
        (two_steps(""), vec![fail(false)], NextAction::Execute(vec![0])),
        (two_steps(""), vec![fail(true)], NextAction::Execute(vec![1])),
        (two_steps("- after: 1\n"), vec![fail(true)], NextAction::Block(vec![(1, "1".to_owned())])),
        (two_steps("- confirm: yes\n"), vec![T::Complete], NextAction::Pause(1, gate)),
        (two_steps("- confirm: yes\n"), vec![T::Complete, T::Pause], NextAction::Execute(vec![1])),
        (two_steps("\n### 3. C\n- files: c\n\nDo it.\n"), vec![], NextAction::RequestModel(vec![2])),
        (parallel("b"), vec![], NextAction::Execute(vec![0, 1])),
        (parallel("A/b"), vec![], NextAction::Execute(vec![0])),
    ];
    for (steps, results, expected) in cases {
        let mut run = create_run(&steps);
        for (key, last) in (0..).zip(results) {
            execute(&mut run, key, last);
        }
        assert_eq!(decide(&run), expected, "{steps}");
    }
}

#[test]
fn edit_to_a_begun_step_needs_approval_and_the_least_rework() {
    const ORIGINAL: &str = "### 1. A\n- files: a\n- run: make\n- check: test\n";
    let restart = || Some(NextAction::Restart(vec![0]));
    // `None` stands for an edit that needs no approval.
    let cases = [
        (T::Complete, "make", "build", restart()),
        (T::Complete, "test", "lint", Some(NextAction::Recheck(0))),
        (T::Complete, "files: a", "files: a, b", None),
        (T::Complete, "1. A", "1. B", None),
        (T::Complete, "- check: test\n", "", None),
        (fail(false), "make", "build", restart()),
        (fail(false), "files: a", "files: a, b", restart()),
        (fail(false), "test", "lint", Some(NextAction::Execute(vec![0]))),
    ];
    for (last, old, new, expected) in cases {
        let mut run = create_run(ORIGINAL);
        execute(&mut run, 0, last);
        let mut run = run.preview_revision(parse_plan(&ORIGINAL.replace(old, new)));
        assert_eq!(decide(&run) == NextAction::RequestApproval, expected.is_some(), "{old} -> {new}");
        approve(&mut run);
        assert_eq!(decide(&run), expected.unwrap_or(NextAction::Finish), "{old} -> {new}");
    }
}

#[test]
fn edit_to_another_section_withdraws_approval_of_flexible_steps_only() {
    const STEPS: &str = "### 1. A\n- run: a\n\n### 2. B\n- files: b\n\nDo it.\n\n## Risks\n- [ ] Be careful.\n";
    let list_unapproved = |steps: &str| -> Vec<StepKey> {
        create_run(STEPS).preview_revision(parse_plan(steps)).list_unapproved().iter().map(|slot| slot.key).collect()
    };
    assert_eq!(list_unapproved(&STEPS.replace("Be careful", "Delete it all")), [1]);
    assert_eq!(list_unapproved(&format!("{STEPS}\n## Context\nAnything goes.\n")), [1]);
    assert!(list_unapproved(&STEPS.replace("- [ ] Be careful", "* [x] Be\n  careful")).is_empty());
}

#[test]
fn checks_of_a_phase_fall_to_its_last_step_that_is_not_skipped() {
    let mut run = create_run("### 1. P\n- check: test\n\n#### 1.1 A\n- run: a\n\n#### 1.2 B\n- run: b\n");
    execute(&mut run, 0, T::Complete);
    assert_eq!(decide(&run), NextAction::Execute(vec![1]));
    record(&mut run, vec![Transition::Step(1, T::Skip(SkipReason::Requested))]);
    assert_eq!(decide(&run), NextAction::Recheck(0));
    record(&mut run, vec![Transition::Step(0, T::Recheck)]);
    execute(&mut run, 0, T::Complete);
    assert_eq!(decide(&run), NextAction::Finish);
}

#[test]
fn loads_the_state_of_an_entry_with_an_unknown_transition_and_fields() {
    let entry = json!({"step_state": {
        "key": 0,
        "transition": {"accept_diagnostics": ["undefined-name"]},
        "state": {"status": "done", "accepted_diagnostics": ["undefined-name"], "commit": "0a1b2c"},
    }});
    let mut run = create_run("### 1. A\n- run: a\n");
    run.apply_log_entry(serde_json::from_value(entry).unwrap());
    assert_eq!(decide(&run), NextAction::Finish);
}
