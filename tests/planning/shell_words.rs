//! The risk of a command follows the shell's quoting.

use std::fs;

use cairn_test_support::Project;

#[test]
fn classifies_quoted_commands() {
    let project = Project::new(&[]);
    let plan_file = project.scratch("plan.md");
    let cases = [
        (r#"git pu"sh""#, true),
        (r"git reset \--hard", true),
        (r#"sh -c "make && git push""#, true),
        (r#"echo "$(git push)""#, true),
        (r#"git push -o "not --dry-run""#, true),
        (r#"echo "git push""#, false),
        ("make # then push", false),
        ("echo it's done", false),
        ("echo it's done; git push", true),
        (r#"git commit -m "it's done""#, false),
    ];
    for (command, is_irreversible) in cases {
        fs::write(&plan_file, format!("# Plan\n\n## Steps\n\n### 1. Step\n- run: {command}\n")).unwrap();
        let plan = project.json(&["plan", "show", plan_file.to_str().unwrap()]).to_string();
        assert_eq!(plan.contains("cannot be undone"), is_irreversible, "{command}: {plan}");
    }
}
