//! Plans with thousands of steps.

use std::fs;

use cairn_test_support::Project;

const STEP_COUNT: usize = 2_000;

/// Parsing the file once per step would exceed the command timeout.
#[test]
fn checks_thousands_of_edits_to_one_file_and_finds_the_one_that_breaks_a_caller() {
    let format_function = |index: usize, value: usize| format!("export function f{index}() {{ return {value}; }}\n");
    let source: String = (0..STEP_COUNT).map(|index| format_function(index, 0)).collect();
    let project = Project::new(&[("a.ts", &source), ("b.ts", "import { f7 } from \"./a\";\nf7();\n")]);
    let mut diffs: Vec<String> = (0..STEP_COUNT)
        .map(|index| format!("-{}+{}", format_function(index, 0), format_function(index, index + 1)))
        .collect();
    diffs.push(format!("-{}", format_function(7, 8)));
    let format_step = |(index, diff)| format!("### {}. Edit\n- edit: a.ts\n\n```diff\n{diff}```\n\n", index + 1);
    let steps: String = diffs.iter().enumerate().map(format_step).collect();
    let plan = project.scratch("plan.md");
    fs::write(&plan, format!("# Plan\n\n## Steps\n\n{steps}")).unwrap();

    let report = project.cairn(&["--json", "plan", "check", plan.to_str().unwrap()]).assert_exit_code(1).json();
    let [diagnostic] = report["diagnostics"].as_array().unwrap().as_slice() else { panic!("{report}") };
    assert_eq!(diagnostic["code"], "missed-caller");
    assert_eq!(diagnostic["step"], (STEP_COUNT + 1).to_string());
}

#[test]
fn finds_a_caller_that_an_earlier_step_adds_among_thousands_of_unused_declarations() {
    let format_function = |name: &str| format!("export function {name}() {{}}\n");
    let source: String = (0..STEP_COUNT).map(|index| format_function(&format!("f{index}"))).collect();
    let project = Project::new(&[("a.ts", &source)]);
    let mut plan_text = "# Plan\n\n## Steps\n\n### 1. Call\n- create: b.ts\n\n".to_owned();
    plan_text += "```\nimport { f7 } from \"./a\";\nf7();\n```\n";
    for index in 0..STEP_COUNT {
        let mut diff = format!("-{}", format_function(&format!("f{index}")));
        if index % 2 == 0 {
            diff += &format!("+{}", format_function(&format!("g{index}")));
        }
        plan_text += &format!("\n### {}. Edit\n- edit: a.ts\n\n```diff\n{diff}```\n", index + 2);
    }
    let plan = project.scratch("plan.md");
    fs::write(&plan, plan_text).unwrap();

    let report = project.cairn(&["--json", "plan", "check", plan.to_str().unwrap()]).assert_exit_code(1).json();
    let [diagnostic] = report["diagnostics"].as_array().unwrap().as_slice() else { panic!("{report}") };
    assert_eq!(diagnostic["code"], "missed-caller");
    assert_eq!(diagnostic["step"], "9");
}
