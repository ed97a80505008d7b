use std::fs;
use std::path::Path;

use cairn_test_support::Project;
use serde_json::json;

const TASK: &str = "Refuse a quantity over the maximum";

#[test]
fn without_a_model_a_new_plan_is_an_outline_kept_outside_the_workspace() {
    let project = Project::fixture("orders-rs");
    let before = project.tree();
    let draft = project.json(&["plan", "new", TASK]);
    let path = draft["path"].as_str().unwrap();
    let text = fs::read_to_string(path).unwrap();
    assert!(Path::new(path).starts_with(project.home()));
    for part in ["This is an outline", "## Critical Files", "- `src/service.rs:", "- run: cargo test"] {
        assert!(text.contains(part), "{text}");
    }
    project.cairn(&["plan", "check", path]).success().assert_output_contains("no problems");
    assert_eq!(project.cairn(&["plan", "show", "--text"]).stdout, text);
    assert_eq!(project.tree(), before);
    project.cairn(&["plan", "new", " "]).assert_exit_code(2);
}

#[test]
fn saving_moves_a_draft_and_never_replaces_a_plan() {
    let project = Project::new(&[("plans/refuse-quantity-over-maximum.md", "mine\n")]);
    let draft = project.json(&["plan", "new", TASK]);
    let text = fs::read_to_string(draft["path"].as_str().unwrap()).unwrap();
    assert_eq!(project.json(&["plan", "save"])["path"], "plans/refuse-quantity-over-maximum-2.md");
    assert_eq!(project.read("plans/refuse-quantity-over-maximum-2.md"), text);
    assert_eq!(project.read("plans/refuse-quantity-over-maximum.md"), "mine\n");
    let plans = project.json(&["plan", "list"])["plans"].clone();
    assert_eq!(json!([plans.as_array().unwrap().len(), plans[0]["draft"], plans[0]["title"]]), json!([1, false, TASK]));
    project.cairn(&["plan", "save"]).assert_exit_code(1).assert_output_contains("there is no draft");
}

#[test]
fn a_rejected_draft_leaves_the_list_but_is_not_lost() {
    let project = Project::fixture("orders-rs");
    project.cairn(&["plan", "new", "导出报表", "../by/week"]).success().assert_output_contains("outline");
    let rejected = project.json(&["plan", "reject", "导出报表-week"]);
    assert!(fs::read_to_string(rejected["path"].as_str().unwrap()).unwrap().starts_with("# 导出报表"));
    assert_eq!(project.json(&["plan", "list"])["plans"].as_array().unwrap().len(), 1);
    project.cairn(&["plan", "reject", "bulk-discount"]).assert_exit_code(1).assert_output_contains("not a draft");
    assert!(project.exists("plans/bulk-discount.md"));
}

#[test]
fn a_setting_saves_new_plans_at_once() {
    let project = Project::new(&[]);
    fs::create_dir_all(project.home()).unwrap();
    fs::write(project.home().join("config.toml"), "[plans]\nauto_save = true\n").unwrap();
    assert_eq!(project.json(&["plan", "new", "Add CSV export"])["path"], "plans/add-csv-export.md");
    assert!(project.exists("plans/add-csv-export.md"));
}
