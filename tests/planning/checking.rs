use cairn_test_support::Project;
use serde_json::{Value, json};

fn findings(report: &Value) -> Vec<Value> {
    report["diagnostics"].as_array().unwrap().iter().map(|it| json!([it["line"], it["severity"], it["code"]])).collect()
}

#[test]
fn the_fixtures_plans_are_sound() {
    for (fixture, plan) in [("orders-rs", "plans/bulk-discount.md"), ("shortener-ts", "reuse-codes")] {
        Project::fixture(fixture)
            .cairn(&["plan", "check", plan])
            .success()
            .assert_output_contains("4 steps, no problems");
    }
}

#[test]
fn the_references_example_is_sound() {
    let page = std::fs::read_to_string(Project::repository().join("docs/plans.md")).unwrap();
    let project = Project::fixture("orders-rs");
    project.write("plans/example.md", page.split("````").nth(1).unwrap().trim_start_matches("markdown"));
    project.cairn(&["plan", "check", "example"]).success().assert_output_contains("3 steps, no problems");
}

#[test]
fn a_wrong_file_and_a_wrong_name_are_flagged_before_approval_but_not_a_name_that_a_step_creates() {
    let plan = "# Load\n## Steps\n### 1. Add\n- create: src/path.rs\n```\npub fn config_path() {}\n```\n\
                ### 2. Use\n- files: src/parse.rs\n\nMake `load_cfg` call `config_path`.\n\
                ### 3. Rename\n- rename: load_cfg -> load\n";
    let project = Project::new(&[("src/parser.rs", "pub fn load_config() {}\n"), ("plan.md", plan)]);
    let before = project.tree();
    let report = project.cairn(&["--json", "plan", "check", "plan.md"]).json();
    let wanted = [(9, "unknown-file"), (11, "unknown-symbol"), (13, "unknown-symbol")];
    assert_eq!(findings(&report), wanted.map(|(line, code)| json!([line, "warning", code])));
    project
        .cairn(&["plan", "check", "plan.md"])
        .success()
        .assert_output_contains("`src/parser.rs`?")
        .assert_output_contains("`load_config`?");

    project.write("plan.md", "# Load\n## Steps\n### 1. Rename\n- rename: load_cfg -> load\n");
    let report = project.cairn(&["--json", "plan", "check", "plan.md"]).assert_exit_code(1).json();
    assert_eq!(findings(&report), [json!([4, "error", "unknown-symbol"])]);
    project.cairn(&["run", "plan.md", "--yes"]).assert_exit_code(1).assert_output_contains("load_config");
    assert_eq!(project.tree()["src/parser.rs"], before["src/parser.rs"]);
}

#[test]
fn a_plan_that_cannot_be_read_gets_the_cause_and_the_next_step() {
    let project = Project::new(&[("notes.md", "Just notes.\n")]);
    project
        .cairn(&["plan", "check"])
        .assert_exit_code(1)
        .assert_output_contains("no plans yet")
        .assert_output_contains("cairn plan new");
    project
        .cairn(&["plan", "check", "nope.md"])
        .assert_exit_code(1)
        .assert_output_contains("no plan nope.md")
        .assert_output_contains("cairn plan list");
    project
        .cairn(&["plan", "check", "notes.md"])
        .assert_exit_code(1)
        .assert_output_contains("notes.md:1: error[syntax]")
        .assert_output_contains("`## Steps`");
    project.write("latin.md", b"# Caf\xe9\n");
    project.cairn(&["plan", "check", "latin.md"]).assert_exit_code(1).assert_output_contains("UTF-8");
}

#[test]
fn the_goal_tree_shows_progress_and_a_check_leaves_out_what_is_done() {
    let plan = "# Two files\n## Steps\n### 1. Both\n#### 1.1 First\n- create: a.txt\n```\na\n```\n\
                #### 1.2 Second\n- after: 1.1\n- delete: a.txt\n## Verification\n- run: true\n";
    let project = Project::new(&[("plans/two.md", plan)]);
    project.cairn(&["run", "plans/two.md", "--yes"]).assert_exit_code(3);
    let tree = "\
Two files
plans/two.md: 1 of 2 steps done, paused
└─ ○ 1 Both  (1/2)
   ├─ ✓ 1.1 First  (fixed, done)
   │    create: a.txt
   └─ ○ 1.2 Second  (fixed, high risk, after 1.1)  gate: deletes a.txt
        delete: a.txt
Verification: true
";
    assert_eq!(project.cairn(&["plan", "show", "two"]).success().stdout, tree);
    let step = &project.json(&["plan", "show"])["nodes"][0]["children"][0];
    assert_eq!(json!([step["id"], step["line"], step["kind"], step["state"]]), json!(["1.1", 4, "fixed", "done"]));
    project.cairn(&["plan", "check", "two"]).success().assert_output_contains("(1 behind it), no problems");
    project.cairn(&["plan", "list"]).success().assert_output_contains("two  saved  Two files  (1/2, paused)");
}

#[test]
fn revisions_are_compared_step_by_step() {
    let old = "# T\n## Steps\n### 1. A\n- run: a\n### 2. B\n- run: b\n";
    let project = Project::new(&[("old.md", old), ("new.md", "# T\n## Steps\n### 1. B\n- run: b\n- check: c\n")]);
    let shown = project.cairn(&["plan", "compare", "old.md", "new.md"]).success().stdout;
    assert_eq!(shown, "changed 1 B  (was 2, check)\nremoved 1 A\n");
}
