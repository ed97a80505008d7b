//! Flexible steps.

use std::sync::Barrier;

use crate::*;

#[test]
fn each_step_has_a_fresh_context_with_the_plan_its_files_and_earlier_results() {
    let mut project = project();
    let model = script(&mut project, [read("a.txt"), Turn::text("The answer is forty."), raise_alpha(), done()]);
    let steps = format!("### 1. Look\n- files: none\n\nWhat is the answer?\n\n{}", RAISE_ALPHA.replace("1.", "2."));
    let outcome = run(&project, &steps).success();
    assert_eq!(project.read("src/a.rs"), A.replace('1', "2"));
    assert_eq!(steps_with(&outcome, "usage"), ["1", "1", "2", "2"]);
    assert_eq!(steps_with(&outcome, "tool_used"), ["1", "2"]);
    let second = &model.requests()[2];
    assert!(["read_file", "write_file", "edit_file", "run_command"].iter().all(|tool| second.offers(tool)));
    assert!(second.results.is_empty() && !second.offers("submit_plan"));
    assert!([&plan(&steps), A, "The answer is forty."].iter().all(|text| second.prompts[0].contains(*text)));
    project.cairn(&["revert"]).success();
    assert_eq!(project.read("src/a.rs"), A);
}

#[test]
fn a_step_cannot_reach_another_steps_file() {
    let turns = || {
        let strays = [edit("src/b.rs", "beta", "x"), command("echo x >> src/b.rs"), write("c.txt", "early\n")];
        let later = [raise_alpha(), done(), write("a.txt", "two\n"), done(), write("c.txt", "three\n"), done()];
        strays.into_iter().chain(later).collect()
    };
    in_each_format(turns, |project, model| {
        let more = "\n### 2. Second\n- files: a.txt\n\nWrite two.\n\n### 3. Third\n- files: c.txt\n\nWrite three.\n";
        let outcome = run(project, &format!("{RAISE_ALPHA}{more}")).success();
        assert_eq!(steps_with(&outcome, "step_completed"), ["1", "2", "3"]);
        assert_eq!((project.read("src/b.rs").as_str(), project.read("c.txt").as_str()), (B, "three\n"));
        assert!(model.requests()[3].results.iter().all(|result| result.starts_with("Error:")));
        assert_eq!(events(&outcome, "tool_used").iter().filter(|event| event["refused"].is_string()).count(), 3);
    });
}

#[test]
fn a_listed_commands_change_outside_the_scope_is_reported_and_can_be_taken_back() {
    let mut project = project();
    let _model = script(&mut project, [command("echo x >> src/b.rs"), raise_alpha(), done()]);
    let outcome = run(&project, &RAISE_ALPHA.replace("\n\n", "\n- check: echo x >> src/b.rs\n\n"));
    assert_eq!(events(&outcome, "strays")[0]["files"][0]["path"], "src/b.rs");
    project.cairn(&["revert", "1", "--strays"]).success();
    assert_eq!((project.read("src/a.rs").as_str(), project.read("src/b.rs").as_str()), (A, B));
}

const DEPENDENT: &str = "\n### 2. Then\n- after: 1\n- create: c.txt\n\n```\nc\n```\n";

#[test]
fn saying_done_without_a_change_does_not_finish_a_step() {
    in_each_format(
        || vec![done(); 9],
        |project, model| {
            let outcome = run(project, &format!("{RAISE_ALPHA}{DEPENDENT}")).assert_exit_code(1);
            assert_eq!(steps_with(&outcome, "step_failed"), ["1"]);
            assert!(!project.exists("c.txt") && model.requests().len() <= 3);
        },
    );
}

#[test]
fn saying_done_while_the_check_fails_does_not_finish_a_step() {
    in_each_format(
        || [vec![raise_alpha()], vec![done(); 9]].concat(),
        |project, model| {
            let step = RAISE_ALPHA.replace("\n\n", "\n- check: false\n\n");
            let outcome = run(project, &format!("{step}{DEPENDENT}")).assert_exit_code(1);
            assert_eq!(steps_with(&outcome, "step_started"), ["1"]);
            assert!(events(&outcome, "step_completed").is_empty() && model.requests().len() <= 4);
        },
    );
}

#[test]
fn a_failed_check_is_repaired_and_retry_redoes_the_step_with_the_note() {
    let mut project = project();
    let turns =
        [write("a.txt", "wrong\n"), done(), write("a.txt", "right\n"), done(), edit("a.txt", "one", "right!"), done()];
    let model = script(&mut project, turns);
    run(&project, "### 1. Word\n- files: a.txt\n- check: tr a-z A-Z < a.txt; grep -q right a.txt\n\nMake it right.\n")
        .success();
    assert!(model.requests()[2].prompts[0].contains("WRONG"));
    project.cairn(&["retry", "Be louder"]).success();
    assert!(model.requests()[4].prompts[0].contains("Be louder"));
    assert_eq!(project.read("a.txt"), "right!\n");
}

#[test]
fn a_rewrite_that_leaves_code_to_a_comment_is_refused() {
    let five: String = (1..=5).map(|n| format!("pub fn f{n}() -> u32 {{\n    {n}\n}}\n\n")).collect();
    let first = "pub fn f1() -> u32 {\n    10\n}\n\n";
    let comments =
        ["// the other functions stay as they are", "/* ... */", "// f2 to f5 go here", "// 其余函数保持不变"];
    let turns = || {
        let rewrites = comments.map(|comment| write("src/five.rs", &format!("{first}{comment}\n")));
        let whole = format!("// The other functions are unchanged.\n{}", five.replace("    1\n", "    10\n"));
        rewrites
            .into_iter()
            .chain([edit("src/five.rs", &five, "// rest of the file\n"), write("src/five.rs", &whole), done()])
            .collect()
    };
    in_each_format(turns, |project, model| {
        project.write("src/five.rs", &five);
        run(project, "### 1. Ten\n- files: src/five.rs\n\nMake the first return ten.\n").success();
        let refused: Vec<_> = model.requests()[6].results.iter().map(|result| result.contains("stands in")).collect();
        assert_eq!(refused, [true, true, true, true, true, false]);
        assert_eq!(project.read("src/five.rs").matches("pub fn").count(), 5);
    });
}

#[test]
fn an_approved_command_does_not_approve_what_is_added_to_it() {
    let forms = [
        "echo ok && touch x",
        "echo ok; touch x",
        "echo ok | touch x",
        "echo ok $(touch x)",
        "echo ok > x",
        "echo ok\ntouch x",
    ];
    let turns = || forms.map(command).into_iter().chain([command("echo ok"), raise_alpha(), done()]).collect();
    in_each_format(turns, |project, model| {
        run(project, "### 1. Raise\n- files: src/a.rs, x\n- check: echo ok\n\nReturn two.\n").success();
        let results = &model.requests()[7].results;
        assert!(results[..6].iter().all(|result| result.starts_with("Error:")), "{results:?}");
        assert!(results[6].ends_with("\nok\n") && !project.exists("x"), "{results:?}");
    });
}

#[test]
fn a_sub_plan_runs_within_its_steps_scope_and_no_further() {
    let mut project = project();
    let subplan = |steps| Turn::call("run_subplan", json!({"markdown": plan(steps)}));
    let widen = Turn::call("widen_scope", json!({"path": "a.txt", "reason": "I like it"}));
    let turns =
        [subplan("### 1. Drop\n- edit: a.txt\n\n```diff\n-one\n+none\n```\n"), widen, subplan(RENAME_ALPHA), done()];
    let model = script(&mut project, turns);
    run(&project, "### 1. Names\n- files: src/**\n\nImprove the names.\n").success();
    let refused: Vec<_> = model.requests()[3].results.iter().map(|result| result.starts_with("Error:")).collect();
    assert_eq!(refused, [true, true, false]);
    assert!(project.read("src/b.rs").contains("first()") && project.read("a.txt") == "one\n");
}

#[test]
fn parallel_steps_run_together_and_one_failure_leaves_the_others() {
    let mut project = project();
    let all_asked = Barrier::new(3);
    let model = ScriptedModel::answering(Wire::OpenAi, move |seen| {
        if seen.calls > 0 {
            return done();
        }
        all_asked.wait();
        match ["x", "y"].into_iter().find(|name| seen.prompts[0].contains(&format!("You may change: {name}.txt"))) {
            Some(name) => write(&format!("{name}.txt"), "made\n"),
            None => Turn::error(400, "not this one"),
        }
    });
    let _model = connect(&mut project, model);
    let children = [(1, "w"), (2, "x"), (3, "y")]
        .map(|(n, name)| format!("#### 1.{n} Make {name}\n- files: {name}.txt\n\nMake it.\n\n"));
    let outcome = run(&project, &format!("### 1. All\n- parallel: yes\n\n{}", children.concat())).assert_exit_code(1);
    assert_eq!(steps_with(&outcome, "step_failed"), ["1.1"]);
    assert!(project.exists("x.txt") && project.exists("y.txt"));
}

#[test]
fn a_rewrite_keeps_what_the_user_typed_after_the_model_read_the_file() {
    let mut project = project();
    project.write("a.txt", "one\n\n\n\nlast\n");
    let file = project.path("a.txt");
    let model = ScriptedModel::answering(Wire::OpenAi, move |seen| {
        if seen.calls > 0 {
            return done();
        }
        std::fs::write(&file, "one\n\n\n\nlast, and mine\n").unwrap();
        write("a.txt", "two\n\n\n\nlast\n")
    });
    let _model = connect(&mut project, model);
    run(&project, "### 1. Count\n- files: a.txt\n\nCount on.\n").success();
    assert_eq!(project.read("a.txt"), "two\n\n\n\nlast, and mine\n");
}
