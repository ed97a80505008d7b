//! Models and providers that misbehave.

use std::process::Stdio;

use crate::*;

fn cut_write() -> Turn {
    Turn::cut_call("write_file", r#"{"path": "src/a.rs", "content": "pub fn al"#)
}

#[test]
fn a_broken_call_writes_nothing_and_the_model_may_try_again() {
    let turns = || {
        vec![
            cut_write(),
            Turn::call("frobnicate", json!({})),
            Turn::call("write_file", json!({"path": "src/a.rs"})),
            raise_alpha(),
            done(),
        ]
    };
    in_each_format(turns, |project, model| {
        run(project, RAISE_ALPHA).success();
        assert_eq!(project.read("src/a.rs"), A.replace('1', "2"));
        let requests = model.requests();
        assert!(requests[1].body.contains("cut off"));
        assert!(requests[2].last_result().contains("unknown tool `frobnicate`"));
        assert!(requests[3].last_result().contains("missing field `content`"));
    });
}

#[test]
fn broken_calls_are_not_tried_for_ever() {
    in_each_format(
        || vec![cut_write(); 20],
        |project, model| {
            run(project, RAISE_ALPHA).assert_exit_code(1).assert_output_contains("cut off");
            assert_eq!((project.read("src/a.rs").as_str(), model.requests().len()), (A, 5));
        },
    );
}

/// Stops the run while the model's call is being carried out, and resumes it. The server fails the test if any
/// request holds a call without a result.
fn stop_inside_a_call(stop: fn(&Project)) {
    let wait = "test -e ../go || { touch ../waiting; while test -e ../waiting; do sleep 0.05; done; }";
    in_each_format(
        || vec![command(wait), raise_alpha(), done()],
        |project, _| {
            let path = plan_file(project, &RAISE_ALPHA.replace("\n\n", &format!("\n- check: {wait}\n\n")));
            let mut running = project.command(&["run", &path, "--yes"]);
            let mut running = running.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            cairn_test_support::wait_until("the call has begun", || project.scratch("waiting").exists());
            stop(project);
            assert!(!running.wait().unwrap().success());
            std::fs::rename(project.scratch("waiting"), project.scratch("go")).unwrap();
            project.cairn(&["resume", "--yes"]).success();
            assert_eq!(project.read("src/a.rs"), A.replace('1', "2"));
        },
    );
}

#[test]
fn a_run_cancelled_between_a_call_and_its_result_goes_on() {
    stop_inside_a_call(|project| drop(project.cairn(&["cancel"]).success()));
}

#[test]
fn a_run_killed_between_a_call_and_its_result_goes_on() {
    stop_inside_a_call(Project::kill_daemon);
}

#[test]
fn a_short_rate_limit_is_waited_out_and_no_edit_is_made_twice() {
    in_each_format(
        || vec![edit("src/a.rs", "    1", "    1 + 1"), Turn::rate_limited(1), done()],
        |project, model| {
            run(project, RAISE_ALPHA).success().assert_output_contains("trying again in 1.0 s");
            assert_eq!(project.read("src/a.rs"), A.replace('1', "1 + 1"));
            assert_eq!(model.requests()[1].body, model.requests()[2].body);
        },
    );
}

#[test]
fn a_long_rate_limit_pauses_the_run_at_once() {
    in_each_format(
        || vec![raise_alpha(), Turn::rate_limited(3 * 3600), raise_alpha(), done()],
        |project, model| {
            run(project, RAISE_ALPHA).assert_exit_code(1).assert_output_contains("3 hours");
            assert_eq!((project.read("src/a.rs").as_str(), model.requests().len()), (A, 2));
            project.cairn(&["resume"]).success();
            assert_eq!(project.read("src/a.rs"), A.replace('1', "2"));
        },
    );
}

#[test]
fn the_same_call_for_ever_stops_the_step() {
    in_each_format(
        || vec![Turn::call("search", json!({"query": "alpha"})); 50],
        |project, model| {
            run(project, RAISE_ALPHA).assert_exit_code(1).assert_output_contains("repeated the same search call");
            assert_eq!(model.requests().len(), 5);
        },
    );
}

#[test]
fn huge_output_is_capped_and_an_overlong_history_is_cut_around_the_step() {
    let flood = "test -e src/seen || yes 0123456789012345678 | head -c 20000000";
    let turns = || vec![command(flood), read("src/b.rs"), Turn::TooLong, write("src/seen", "x\n"), done()];
    in_each_format(turns, |project, model| {
        run(project, &format!("### 1. Mark\n- files: src/seen\n- check: {flood}\n\nLeave a mark.\n")).success();
        let requests = model.requests();
        assert!(requests[1].last_result().len() < 20_000 && requests[1].last_result().contains("truncated"));
        assert!(requests[3].body.len() + 10_000 < requests[2].body.len());
        assert!(requests[3].prompts[0].contains("Leave a mark.") && requests[3].last_result().contains("beta"));
    });
}

#[test]
fn a_spent_budget_pauses_the_run() {
    let mut project = project();
    configure(&project, "[model]\ntoken_budget = 200\n");
    let model = script(&mut project, [read("a.txt"), read("src/b.rs"), raise_alpha(), done()]);
    run(&project, RAISE_ALPHA).assert_exit_code(1).assert_output_contains("budget of 200 tokens");
    assert_eq!(model.requests().len(), 2);
    project.cairn(&["resume"]).success();
}
