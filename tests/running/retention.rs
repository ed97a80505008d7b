//! Automatic pruning and `cairn gc`.

use std::time::{Duration, SystemTime};

use regex::Regex;
use serde_json::json;

use crate::*;

fn list_run_ids(project: &Project) -> Vec<u64> {
    project.json(&["log", "--all"])["runs"].as_array().unwrap().iter().map(|run| run["run"].as_u64().unwrap()).collect()
}

/// Runs a plan of its own that changes `NAME.txt` and then waits at a gate.
fn start_paused_run(project: &Project, name: &str) {
    let steps = edit(1, &format!("{name}.txt"), name, &name.to_uppercase(), "")
        + &create(2, "gated.txt", "", "- confirm: yes\n");
    let plan = project.scratch(&format!("{name}.md"));
    fs::write(&plan, format!("# Plan {name}\n## Steps\n{steps}")).unwrap();
    project.cairn(&["run", plan.to_str().unwrap(), "--yes"]).assert_exit_code(3);
}

/// Moves the modification time of `file`, and every time recorded in it, into the distant past.
fn expire_file(file: &Path) {
    if let Ok(text) = fs::read_to_string(file) {
        fs::write(file, &*Regex::new(r#""time":"\d{4}"#).unwrap().replace_all(&text, r#""time":"2020"#)).unwrap();
    }
    fs::File::open(file).unwrap().set_modified(SystemTime::now() - Duration::from_hours(31 * 24)).unwrap();
}

#[test]
fn pruning_keeps_recent_runs_and_names_setting() {
    let project = abc();
    project.configure("checkpoints.max_bytes = 1");
    start_paused_run(&project, "a");
    project.run(&edit(1, "b.txt", "b", "B", "")).success();
    project
        .run(&edit(1, "c.txt", "c", "C", ""))
        .success()
        .assert_output_contains("checkpoints.max_bytes")
        .assert_output_contains("cairn gc");
    assert_eq!(list_run_ids(&project), [3, 2, 1]);
}

#[test]
fn pruning_drops_expired_runs_and_backups_only_over_limit() {
    let project = abc();
    start_paused_run(&project, "a");
    project.cairn(&["recover", "a.txt"]).success();
    project.run(&edit(1, "b.txt", "b", "B", "")).success();
    project.cairn(&["stop"]).success();
    expire_file(&project.journal().join("runs/1.jsonl"));
    expire_file(&project.journal().join("backups/1.json"));

    project.run(&edit(1, "c.txt", "c", "C", "")).success();
    let count_entries = |arguments: &[&str]| project.json(arguments)["entries"].as_array().unwrap().len();
    assert_eq!([count_entries(&["recover"]), count_entries(&["recover", "--all"])], [2, 4]);

    project.configure("checkpoints.max_bytes = 1");
    project.run(&create(1, "d.txt", "d", "")).success();
    assert_eq!(list_run_ids(&project), [4, 3, 2]);
    assert_eq!(count_entries(&["recover", "--all"]), 2);
}

#[test]
fn gc_keep_counts_finished_runs_and_size_limit_drops_any() {
    let project = abc();
    start_paused_run(&project, "a");
    project.run(&edit(1, "b.txt", "b", "B", "")).success();
    project.run(&create(1, "d.txt", "d", "")).success();
    start_paused_run(&project, "c");
    assert_eq!(project.json(&["gc", "--keep", "1"])["runs_dropped"], json!([2]));
    assert_eq!(project.json(&["gc", "--max-bytes", "0"])["runs_dropped"], json!([1, 3]));
}

#[test]
fn gc_keeps_cancelled_latest_run() {
    let project = abc();
    start_paused_run(&project, "a");
    project.cairn(&["cancel"]).success();
    project.cairn(&["gc", "--keep", "0", "--max-bytes", "0"]).success();
    project.cairn(&["resume", "--pass-gates"]).success();
    assert!(project.exists("gated.txt"));
}

#[test]
fn numbers_of_dropped_runs_and_backups_are_not_reused() {
    let project = abc();
    project.run(&edit(1, "a.txt", "a", "A", "")).success();
    assert_eq!(project.json(&["recover", "a.txt"])["backup"], "b1");
    let collected = project.json(&["gc", "--keep", "0"]);
    assert_eq!(json!([collected["backups_dropped"], collected["bytes_kept"]]), json!([1, 0]));
    project.cairn(&["stop"]).success();

    project.run(&edit(1, "b.txt", "b", "B", "")).success();
    assert_eq!(list_run_ids(&project), [2]);
    assert_eq!(project.json(&["recover", "b.txt"])["backup"], "b2");
}

#[test]
fn gc_deletes_cache_of_missing_workspace_and_data_once_expired() {
    let project = abc();
    let other_root = project.scratch("other");
    fs::create_dir(&other_root).unwrap();
    for arguments in [&["run", &project.plan(&create(1, "d.txt", "d", "")), "--yes"][..], &["stop"]] {
        project.cairn(&[&["-C", other_root.to_str().unwrap()], arguments].concat()).success();
    }
    let other_journal = project.journal();
    let other_cache = project.home().join("cache").join(other_journal.parent().unwrap().file_name().unwrap());
    assert_eq!(project.json(&["gc"])["missing_workspaces"], json!([]));
    assert!(other_cache.exists());

    fs::remove_dir_all(&other_root).unwrap();
    project
        .cairn(&["gc", "--keep", "0"])
        .success()
        .assert_output_contains(&format!("Missing workspace {}", other_root.display()));
    assert!(!other_cache.exists() && other_journal.join("runs/1.jsonl").exists());

    files_in(&other_journal).iter().for_each(|file| expire_file(file));
    project.cairn(&["gc"]).success();
    assert!(!other_journal.exists());
}

#[test]
fn restarts_leave_at_most_one_marker_directory() {
    let project = abc();
    for _ in 0..3 {
        project.cairn(&["stop"]).success();
        project.cairn(&["index"]).success();
    }
    let cache = project.home().join("cache").join(project.journal().parent().unwrap().file_name().unwrap());
    let names = fs::read_dir(cache).unwrap().map(|entry| entry.unwrap().file_name());
    assert!(names.filter(|name| name.to_string_lossy().starts_with("markers-")).count() <= 1);
}
