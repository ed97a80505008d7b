//! `ask`, the explore sub-agent, and the model's set-up.

use std::sync::Barrier;

use cairn_test_support::model::KEY;

use crate::*;

#[test]
fn an_answer_takes_one_request_and_its_citations_are_checked() {
    let mut project = project();
    let answer = "It is at src/a.rs:1 `alpha`, not src/a.rs:90, src/c.rs:1 or src/lib.rs:1 `beta`.\u{1b}[2J";
    let model = script(&mut project, [Turn::text(answer), Turn::text(answer)]);
    let reply = project.json(&["ask", "Where is alpha?"]);
    assert_eq!(reply["places"], json!([{"file": "src/a.rs", "line": 1, "name": "alpha"}]));
    assert_eq!(reply["text"].as_str().unwrap().matches("[unverified").count(), 3);
    let shown = project
        .cairn(&["do", "Where is alpha?"])
        .success()
        .assert_output_contains("it is a question")
        .assert_output_contains("could not be verified");
    assert!(shown.stdout.starts_with("It is at src/a.rs:1") && !shown.stdout.contains('\u{1b}'), "{shown:?}");
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn asking_reads_the_index_and_cannot_write() {
    let mut project = project();
    let symbol = |tool| (tool, json!({"symbol": "alpha"}));
    let queries = [
        symbol("callers"),
        symbol("refs"),
        symbol("impact"),
        ("find_text", json!({"text": "crate::a"})),
        ("search", json!({"query": "beta"})),
        ("list_files", json!({})),
    ];
    let model = script(&mut project, [Turn::calls(queries), write("a.txt", "x"), done()]);
    project.cairn(&["ask", "Who calls alpha?"]).success();
    let results = &model.requests()[2].results;
    assert!(results[..6].iter().all(|result| result.contains("src/b.rs")), "{results:?}");
    assert!(results[6].contains("read-only") && project.read("a.txt") == "one\n");
}

#[test]
fn sub_agents_work_at_once_on_the_cheaper_model_and_fail_alone() {
    let mut project = project();
    project.set_env("CAIRN_EXPLORE_MODEL", "cheap");
    let both_asked = Barrier::new(2);
    let model = ScriptedModel::answering(Wire::OpenAi, move |seen| match (seen.model.as_str(), seen.calls) {
        ("cheap", _) => {
            both_asked.wait();
            match seen.prompts[0].ends_with("First?") {
                true => Turn::text("See src/a.rs:1 `alpha` and src/z.rs:4."),
                false => Turn::error(400, "no"),
            }
        }
        (_, 0) => Turn::calls(["First?", "Second?"].map(|question| ("explore", json!({"question": question})))),
        _ => done(),
    });
    let model = connect(&mut project, model);
    let outcome = project.cairn(&["--json", "do", "How does it all work?"]).success();
    let mut ended: Vec<_> = events(&outcome, "subagent_finished").iter().map(|event| event["ok"] == true).collect();
    ended.sort();
    assert_eq!((events(&outcome, "subagent_started").len(), ended), (2, vec![false, true]));
    let requests = model.requests();
    assert!(!requests[1].body.contains("How does it all work?"));
    assert_eq!(requests[3].results[0], "See src/a.rs:1 `alpha` and src/z.rs:4 [unverified: no such file].");
    assert!(requests[3].results[1].contains("sub-agent failed"));
}

#[test]
fn with_no_model_the_error_says_how_to_set_one_up_and_the_repository_cannot() {
    let project = project();
    let model = ScriptedModel::start(Wire::OpenAi, [done()]);
    let address = &model.env()[0].1;
    project.write(".env", format!("CAIRN_BASE_URL={address}\nCAIRN_MODEL=scripted\n"));
    for file in ["config.toml", "cairn.toml", ".cairn/config.toml"] {
        project.write(file, format!("[model]\nname = \"scripted\"\nbase_url = \"{address}\"\n"));
    }
    project.cairn(&["ask", "Where?"]).assert_exit_code(1).assert_output_contains("CAIRN_MODEL");
    project.cairn(&["do", "fix a.txt", "--yes"]).assert_exit_code(1).assert_output_contains("CAIRN_BASE_URL");
    assert_eq!(project.json(&["plan", "new", "Raise alpha"])["outline"], true);
    assert!(model.requests().is_empty());

    configure(&project, &project.read("config.toml"));
    project.cairn(&["ask", "Where?"]).success().assert_output_contains("Done.");
}

#[test]
fn doctor_tests_the_model_and_never_shows_the_key() {
    let mut project = project();
    let _model = script(&mut project, [Turn::call("ping", json!({})), Turn::error(401, &format!("bad key {KEY}"))]);
    project.cairn(&["doctor"]).success().assert_output_contains("scripted");
    let failed = project.cairn(&["doctor"]).assert_exit_code(1).assert_output_contains("refused the key");
    assert!(!format!("{failed:?}").contains(KEY));
}

#[test]
fn an_answer_that_is_cut_off_is_kept_and_not_asked_for_again() {
    let mut project = project();
    let body = json!({"choices": [{"message": {"content": "It is in"}, "finish_reason": "length"}]}).to_string();
    let model = script(&mut project, [Turn::Http { status: 200, headers: String::new(), body }]);
    assert_eq!(project.json(&["ask", "Where is alpha?"])["text"], "It is in [cut off]");
    assert_eq!(model.requests().len(), 1);
}
