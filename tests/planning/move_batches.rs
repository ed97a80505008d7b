//! Consecutive moves are verified together, with the same result as one by one.

use std::fs;

use cairn_test_support::Project;
use serde_json::Value;

fn check_steps(project: &Project, operations: impl Iterator<Item = String>) -> Value {
    let steps: String = (1..).zip(operations).map(|(number, text)| format!("### {number}. Step\n{text}\n\n")).collect();
    let plan_file = project.scratch("plan.md");
    fs::write(&plan_file, format!("# Plan\n\n## Steps\n\n{steps}")).unwrap();
    project.cairn(&["--json", "plan", "check", plan_file.to_str().unwrap()]).json()["diagnostics"].clone()
}

/// An edit that applies only if `path` has the line `expected_line`.
fn format_line_assertion(path: &str, expected_line: &str) -> String {
    format!("- edit: {path}\n\n```diff\n {expected_line}\n+// checked\n```")
}

#[test]
fn checks_thousands_of_moves_and_rewrites_their_imports() {
    const MOVE_COUNT: usize = 2_000;
    let project = Project::new(&[("src/base.ts", "export const base = 1;\n")]);
    for index in 0..MOVE_COUNT {
        project.write(&format!("src/f{index}.ts"), "import { base } from './base';\nexport const value = base;\n");
        project.write(&format!("src/user{index}.ts"), format!("import './f{index}';\n"));
    }
    let moves = (0..MOVE_COUNT).map(|index| format!("- move: src/f{index}.ts -> lib/f{index}.ts"));
    let assertions = [
        format_line_assertion("src/user7.ts", "import '../lib/f7';"),
        format_line_assertion("lib/f7.ts", "import { base } from '../src/base';"),
    ];
    assert_eq!(check_steps(&project, moves.chain(assertions)), Value::Array(Vec::new()));
}

#[test]
fn rewrites_shared_importer_and_dependent_moves() {
    let project = Project::new(&[
        ("main.ts", "import './a'; import './b'; import './c'; import './d';\n"),
        ("a.ts", "export {};\n"),
        ("b.ts", "export {};\n"),
        ("c.ts", "import './a';\n"),
        ("d.ts", "export {};\n"),
    ]);
    let moves = ["b", "a", "c", "d"].map(|name| format!("- move: {name}.ts -> lib/"));
    let assertions = [
        format_line_assertion("main.ts", "import './lib/a'; import './lib/b'; import './lib/c'; import './lib/d';"),
        format_line_assertion("lib/c.ts", "import './a';"),
    ];
    assert_eq!(check_steps(&project, moves.into_iter().chain(assertions)), Value::Array(Vec::new()));
}

#[test]
fn reports_refused_move_at_its_own_step() {
    let project = Project::new(&[("a.txt", ""), ("b.txt", ""), ("c.txt", "")]);
    let moves = ["a.txt -> lib/a.txt", "b.txt -> lib/a.txt/b.txt", "c.txt -> lib/c.txt"];
    let diagnostics = check_steps(&project, moves.iter().map(|paths| format!("- move: {paths}")));
    let [diagnostic] = diagnostics.as_array().unwrap().as_slice() else { panic!("{diagnostics}") };
    assert_eq!(diagnostic["step"], "2");
}

#[test]
fn manifest_path_follows_last_file_that_leaves_its_directory() {
    let project = Project::new(&[
        ("tsconfig.json", "{\"include\": [\"src\"]}\n"),
        ("src/a.ts", "export {};\n"),
        ("src/b.ts", "export {};\n"),
    ]);
    let moves = ["src/a.ts -> other/a.ts", "src/b.ts -> lib/b.ts"].map(|paths| format!("- move: {paths}"));
    let assertion = format_line_assertion("tsconfig.json", "{\"include\": [\"lib\"]}");
    assert_eq!(check_steps(&project, moves.into_iter().chain([assertion])), Value::Array(Vec::new()));
}
