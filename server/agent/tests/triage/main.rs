//! Which way a request goes.

use cairn_agent::{Mode, Route, triage};
use cairn_index::Snapshot;
use cairn_workspace::RelPath;

const EDIT: Route = Route::Edit { bounded: true };
const ANY_EDIT: Route = Route::Edit { bounded: false };

fn snapshot() -> Snapshot {
    let files = [
        ("src/lib.rs", "mod a;\nmod b;\npub fn load_config() {}\npub const MAX_ROWS: u32 = 1;\npub fn greet() {}\n"),
        ("src/a.rs", "pub fn first() { crate::load_config(); }\n"),
        ("src/b.rs", "pub fn second() { crate::load_config(); }\n"),
        ("Cargo.toml", "[package]\nname = \"demo\"\nedition = \"2021\"\n"),
        ("README.md", "Helo\n"),
    ];
    cairn_index_fixture::register_languages();
    Snapshot::from_texts(files.map(|(path, text)| (RelPath::new(path).unwrap(), text.into())), None)
}

#[track_caller]
fn check(mode: Mode, route: Route, reason: &str, requests: &[&str]) {
    let snapshot = snapshot();
    for request in requests {
        let verdict = triage(request, mode, &snapshot);
        assert!(verdict.route == route && verdict.reason.contains(reason), "{request}: {verdict:?}");
    }
}

#[test]
fn a_question_is_answered() {
    let questions = [
        "Where is the config loaded",
        "does `greet` deploy anything?",
        "Can you explain load_config?",
        "how do I make a plan?",
        "配置是在哪里加载的？",
        "谁调用了 greet",
    ];
    check(Mode::Auto, Route::Answer, "question", &questions);
    check(Mode::Ask, Route::Answer, "asked", &["delete src/a.rs"]);
}

#[test]
fn a_small_change_is_made_directly() {
    let requests = [
        "Raise MAX_ROWS to 500.",
        "Could you raise MAX_ROWS to 500?",
        "fix the typo in README.md",
        "make the greet function shout",
        "in a.rs, call `greet` and `second` too",
        "remove the unused import from src/a.rs",
        "create docs/notes.md",
        "add a doc comment to load_config",
        "把MAX_ROWS改成500",
    ];
    check(Mode::Auto, EDIT, "one file", &requests);
    check(Mode::Auto, EDIT, "two files", &["add a header to a.rs and b.rs"]);
    check(Mode::Auto, EDIT, "wording", &["fix the typo"]);
}

#[test]
fn size_risk_doubt_or_a_request_means_a_plan() {
    let wide =
        ["add a header to lib.rs, a.rs and b.rs", "rename load_config to read_config", "给 load_config 加一个参数"];
    check(Mode::Auto, Route::Plan, "3 files", &wide);
    check(Mode::Auto, Route::Plan, "5 steps", &["in a.rs: add x; add y; add z, then sort, finally format"]);
    check(Mode::Auto, Route::Plan, "undone", &["delete src/a.rs", "bump MAX_ROWS and publish", "just do it: git push"]);
    check(Mode::Auto, Route::Plan, "doubt", &["make it faster", "支持按部门导出"]);
    check(Mode::Auto, Route::Plan, "asked", &["Plan raising MAX_ROWS", "can you draft a plan for a.rs?", "先做个计划"]);
    check(Mode::Plan, Route::Plan, "asked", &["just do it: fix the typo"]);
}

#[test]
fn skipping_the_plan_does_not_skip_a_gate() {
    check(Mode::Auto, ANY_EDIT, "skip", &["rename load_config everywhere, just do it", "直接改，不用计划"]);
    check(Mode::NoPlan, ANY_EDIT, "skip", &["make it faster"]);
    check(Mode::NoPlan, Route::Plan, "undone", &["delete the file a.rs"]);
}
