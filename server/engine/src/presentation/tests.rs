use cairn_protocol::run::*;
use serde_json::{Value, json};

use super::*;

fn parse<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

/// A run whose step 1 changed `a.rs`, and whose step 2 is in `state` and changed `files`.
fn create_run(status: &str, pause: Value, state: &str, files: &[&str]) -> RunView {
    let step =
        |id, state, files: &[&str]| json!({"id": id, "title": "Title", "state": state, "files": files, "strays": []});
    parse(json!({
        "run": 4, "title": "Plan", "status": status, "started": "", "can_redo": false,
        "waiting_at": (!pause.is_null()).then_some("2"), "pause": pause,
        "steps": [step("1", "done", &["a.rs"]), step("2", state, files)],
    }))
}

fn create_paused_run(reason: &str, files: &[&str]) -> RunView {
    let pause = json!({
        "reason": reason, "title": "Title", "why": "", "text": "", "commands": [], "instructions": "", "scope": [],
        "steps": ["2"], "advice": "", "error": "", "command": "make",
        "files": if matches!(reason, "unsaved" | "discarded") { json!(["b.rs"]) } else { json!([]) },
    });
    create_run("paused", pause, "paused", files)
}

fn create_approval() -> Approval {
    let step = StepPreview { commands: vec!["make".into()], reverts: vec!["a.rs".into()], ..StepPreview::default() };
    Approval { hash: "abc".into(), steps: vec![step], ..Approval::default() }
}

/// Each action as `command/key`.
fn format_commands<'a>(actions: impl IntoIterator<Item = &'a Action>) -> String {
    let format_command = |action: &Action| {
        action.command.join(" ") + &action.key.as_ref().map(|key| format!("/{key}")).unwrap_or_default()
    };
    actions.into_iter().map(format_command).collect::<Vec<_>>().join(", ")
}

#[test]
fn lists_the_actions_of_each_pause() {
    for (reason, expected) in [
        ("gate", "resume/yes, skip/skip"),
        ("step", "resume/yes, resume --all/all, skip/skip, revert 1"),
        ("manual", "resume/yes, retry, skip/skip"),
        ("no_model", "resume/yes"),
        ("by_hand", "resume/yes, resume --save/write, skip/skip"),
        ("model", "resume, skip"),
        ("unsaved", "resume/yes, resume --save/write, skip/skip"),
        ("discarded", "resume/yes, revert 2"),
        ("interrupted", "resume --yes/yes, retry, skip/skip"),
    ] {
        let actions = list_actions(&create_paused_run(reason, &[]));
        assert_eq!(format_commands(&actions), format!("{expected}, diff, revert --all"), "{reason}");
    }
}

#[test]
fn lists_the_actions_of_each_status() {
    for (status, state, expected) in [
        ("running", "running", "cancel"),
        ("done", "done", "diff, revert --all"),
        ("done", "discarded", "resume/yes, revert 2, diff, revert --all"),
        ("failed", "failed", "resume, retry, skip, revert 2, diff, revert --all"),
        ("cancelled", "paused", "resume, diff, revert --all"),
        ("interrupted", "paused", "resume, diff, revert --all"),
    ] {
        let actions = list_actions(&create_run(status, Value::Null, state, &["b.rs"]));
        assert_eq!(format_commands(&actions), expected, "{status}, {state}");
    }
    let older_run = create_run("failed", Value::Null, "failed", &[]);
    assert_eq!(format_commands(&list_history_actions(&older_run)), "diff --run 4, revert --all --run 4");
}

#[test]
fn offers_no_skip_at_a_pause_without_a_step() {
    let run = RunView { waiting_at: None, ..create_paused_run("unsaved", &[]) };
    assert_eq!(format_commands(&list_actions(&run)), "resume/yes, resume --save/write, diff, revert --all");
    assert_eq!(describe_run(&run).text, "the run ends once you have saved b.rs");
}

#[test]
fn skip_and_retry_name_the_files_that_they_revert() {
    let list_texts = |files| -> Vec<String> {
        let actions = list_actions(&create_paused_run("manual", files));
        actions[1..3].iter().map(|action| format!("{}: {}", action.label, action.description)).collect()
    };
    assert_eq!(list_texts(&[]), ["Retry: retry step 2", "Skip: skip step 2"]);
    assert_eq!(
        list_texts(&["b.rs", "c.rs"]),
        [
            "Retry (reverts 2 files): retry step 2, reverting its changes to b.rs, c.rs",
            "Skip (reverts 2 files): skip step 2, reverting its changes to b.rs, c.rs"
        ]
    );
}

#[test]
fn an_editor_resumes_with_save_only_if_it_can_save() {
    for reason in ["by_hand", "unsaved"] {
        let actions = list_actions(&create_paused_run(reason, &[]));
        for can_save in [false, true] {
            let selected = select_editor_actions(&actions, can_save);
            let options = RunOptions { save: can_save, ..RunOptions::default() };
            assert_eq!(selected[0].request, ActionRequest::Resume { options });
            assert_eq!(selected[0].label.starts_with("Save and"), can_save);
            assert_eq!(selected[1].id, ActionId::Skip);
        }
    }
}

#[test]
fn approval_is_bound_to_its_hash_and_states_its_effects() {
    let approval = create_approval();
    let action = list_approval_actions(&approval).remove(0);
    assert_eq!(action.description, "approve and run (reverts a.rs; no sandbox)");
    let options = RunOptions { approve: Some("abc".into()), ..RunOptions::default() };
    assert_eq!(action.request, ActionRequest::Resume { options });
    assert_eq!(
        list_approval_warnings(&approval),
        ["edited steps run again, so their earlier changes are reverted first: a.rs", NO_SANDBOX_WARNING]
    );
    assert_eq!(list_approval_warnings(&Approval::default()), [""; 0]);
}

#[test]
fn describes_events_and_serializes_each_key_once() {
    let finished = |status, unverified: &[&str]| json!({"event": "plan_finished", "status": status, "done": 1000, "failed": 0, "skipped": 2, "steps": 1002, "unverified": unverified, "accepted_errors": 0});
    let counts = "1,000 of 1,002 steps done, 2 skipped";
    let manual = json!({"event": "paused", "reason": "manual", "title": "", "text": "Is it right?", "message": "m"});
    let diagnostic = json!({"event": "diagnostic", "line": 3, "severity": "warning", "code": "c", "message": "m"});
    let strays = json!({"event": "strays", "files": [{"path": "b.rs", "action": "deleted"}]});
    let unverified = format!("run done: {counts}; not verified: the manual check of step 3");
    for (kind, severity, text, expected_notification) in [
        (json!({"event": "text", "text": "Hel"}), "output", "Hel", false),
        (json!({"event": "command_output", "text": "ok\n"}), "output", "ok\n", false),
        (json!({"event": "saved", "file": "a.rs"}), "debug", "saved a.rs", false),
        (json!({"event": "step_failed", "title": "", "error": "e"}), "error", "step 2 failed: e", false),
        (json!({"event": "notice", "message": "m"}), "warning", "m", true),
        (manual, "warning", "Is it right?", false),
        (diagnostic, "warning", "warning[c]: line 3: m", false),
        (strays, "warning", "stray: deleted b.rs, outside the scope of step 2", true),
        (finished("done", &[]), "success", &format!("run done: {counts}"), false),
        (finished("done", &["3"]), "warning", &unverified, true),
        (finished("cancelled", &[]), "warning", &format!("run cancelled: {counts}"), false),
    ] {
        let event = create_event(parse(kind.clone()), Some("2".into()), Some(4));
        let serialized = serde_json::to_string(&event).unwrap();
        let mut expected = kind;
        expected
            .as_object_mut()
            .unwrap()
            .extend(parse::<serde_json::Map<_, _>>(json!({"step": "2", "run": 4, "text": text, "severity": severity})));
        assert_eq!(serde_json::from_str::<Value>(&serialized).unwrap(), expected);
        assert_eq!(["\"text\":", "\"severity\":"].map(|key| serialized.matches(key).count()), [1, 1], "{serialized}");
        assert_eq!(serde_json::from_str::<Event>(&serialized).unwrap(), event);
        assert_eq!(is_notification(&event), expected_notification, "{serialized}");
    }
}

#[test]
fn classifies_outcomes() {
    for (status, reason, expected) in [
        ("done", None, Completion::Success),
        ("paused", Some("unsaved"), Completion::Waiting),
        ("paused", Some("discarded"), Completion::Waiting),
        ("paused", Some("no_model"), Completion::Failure),
        ("failed", None, Completion::Failure),
        ("cancelled", None, Completion::Failure),
    ] {
        let pause = reason.and_then(|reason| create_paused_run(reason, &[]).pause);
        assert_eq!(classify_outcome(&parse(json!({"status": status, "pause": pause}))), expected, "{reason:?}");
    }
}

#[test]
fn summarizes_and_classifies_a_revert() {
    let file = |path: &str, action| FileDiff { path: path.into(), action, ..FileDiff::default() };
    let files = vec![file("a.rs", FileAction::Modified), file("b.rs", FileAction::Deleted)];
    let complete = Restored { run: 4, steps: vec!["1".into()], files, ..Restored::default() };
    let unsaved = Restored { unsaved: vec!["a.rs".into()], ..complete.clone() };
    let incomplete = Restored { not_restored: vec!["c.bin".into()], ..complete.clone() };
    for (restored, completion, severity, warning) in [
        (complete, Completion::Success, EventSeverity::Success, ""),
        (unsaved, Completion::Waiting, EventSeverity::Warning, "still to be saved in your editor: a.rs; "),
        (incomplete, Completion::Failure, EventSeverity::Error, "not in the checkpoint, so not restored: c.bin; "),
    ] {
        let text = format!("reverted step 1 of run 4; {warning}deleted b.rs; modified a.rs; {RECOVERY_HINT}");
        assert_eq!(summarize_restored(&restored, Restoration::Revert), Message { severity, text });
        assert_eq!(classify_restored(&restored), completion);
    }
}
