use cairn_plan::{Plan, compare};

use crate::{FULL, steps};

fn compared(old: &Plan, new: &Plan) -> Vec<String> {
    let line = |it: cairn_plan::StepRevision| format!("{} {:?} {}", it.id, it.status, it.differences.join(","));
    compare(old, new).into_iter().map(|step| line(step).trim().to_owned()).collect()
}

#[test]
fn only_steps_whose_meaning_changed_count_as_changed() {
    let old = steps("### 1. A\n- run: a\n### 2. B\n- run: b\n### 3. C\n- files: x\n### 4. D\n- run: d\n");
    let new = steps(
        "### 1. New\n- run: n\n### 2. A\n* [x] **Run**: `a`\n### 3. C\n- files: x, y\n- check: c\n### 4. D\n- run: e\n",
    );
    assert_eq!(
        compared(&old, &new),
        ["1 Added", "2 Same", "3 Changed files,check", "4 Changed operations", "2 Removed"]
    );
}

#[test]
fn whatever_binds_a_step_is_part_of_its_hash() {
    let old = Plan::parse(FULL);
    for (from, to, wanted) in [
        ("- out: src/auth.rs\n", "", ["1.1 Changed scope", "1.2 Changed scope", "2 Changed scope"]),
        ("Aggregation\n", "Aggregation\n- confirm: yes\n", ["1.1 Changed gates", "1.2 Changed gates", "2 Same"]),
        ("50_000", "60_000", ["1.1 Same", "1.2 Same", "2 Changed operations"]),
        ("Leave the date", "Drop the date", ["1.1 Same", "1.2 Changed prose", "2 Same"]),
        ("- run: cargo test", "- run: cargo publish", ["1.1 Same", "1.2 Same", "2 Same"]),
    ] {
        let new = Plan::parse(&FULL.replace(from, to));
        assert_eq!(compared(&old, &new), wanted);
        assert_ne!(old.hash, new.hash);
    }
}
