//! What the checkpoints cost, and how long they last.

use cairn_test_support::Project;

use crate::*;

fn stored(project: &Project) -> Vec<PathBuf> {
    files_in(&project.journal().join("objects"))
}

#[test]
fn a_plan_without_commands_stores_only_what_it_changes() {
    let project = abc();
    project.run(&edit(1, "a.txt", "a", "A", "")).success();
    assert_eq!((stored(&project).len(), project.journal().join("snapshots").exists()), (2, false));
}

#[test]
fn unchanged_content_is_stored_once_and_the_store_can_be_measured_and_pruned() {
    let project = Project::new(&[("a.txt", "0\n"), ("large.txt", &"large\n".repeat(170_000))]);
    let keys = |n: u32| if n.is_multiple_of(40) { "- check: true\n" } else { "" };
    project
        .run(&(1..=200).map(|n| edit(n, "a.txt", &(n - 1).to_string(), &n.to_string(), keys(n))).collect::<String>())
        .success();
    let leftover = project.journal().join("objects/.cairn-tmp-left-by-a-crash");
    fs::write(&leftover, "half").unwrap();

    let kept = project.json(&["gc"]);
    assert!((1_020_000..1_600_000).contains(&kept["bytes_kept"].as_u64().unwrap()), "{kept}");
    assert_eq!((stored(&project).len(), leftover.exists()), (202, false));
    project.cairn(&["revert", "--all"]).success();
    assert_eq!(project.json(&["gc", "--keep", "0"])["bytes_kept"], 0);

    // The next snapshot must not count on what was dropped.
    let before = project.tree();
    project.run(&command(1, "rm large.txt", "")).success();
    project.cairn(&["revert"]).success();
    assert_eq!(project.tree(), before);
}

#[test]
fn a_damaged_log_is_named_and_no_older_run_is_reverted_in_its_place() {
    let project = abc();
    project.run(&edit(1, "a.txt", "a", "A", "")).success();
    project.run(&edit(1, "b.txt", "b", "B", "")).success();
    project.cairn(&["stop"]).success();
    fs::write(project.journal().join("runs/2.jsonl"), "garbage\n").unwrap();
    project.cairn(&["revert"]).assert_exit_code(1).assert_output_contains("2.jsonl is damaged");
    project.cairn(&["revert", "--run", "1"]).success();
    assert_eq!(project.letters(), "aBc");
}
