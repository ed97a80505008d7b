//! `cairn check`, through the binary.

mod base;
mod fronts;

use cairn_test_support::Project;

const MAIN: &str = "import { add } from './lib';\nadd(1);\n";
const LIBRARY: &str = "export function add(a: number) {\n  return a;\n}\n";

fn create_project() -> Project {
    let project = Project::new(&[("package.json", "{}"), ("src/lib.ts", LIBRARY), ("src/main.ts", MAIN)]);
    project.commit_all();
    project
}

fn add_parameter(project: &Project) {
    project.write("src/lib.ts", LIBRARY.replace("a: number", "a: number, b: number"));
}

/// Returns `FILE:LINE CODE` for each diagnostic, and asserts that the exit status agrees.
#[track_caller]
fn list_diagnostics(project: &Project, arguments: &[&str]) -> Vec<String> {
    let output = project.cairn(&[&["--json", "check"], arguments].concat());
    let report = output.json();
    let diagnostics = report["diagnostics"].as_array().unwrap_or_else(|| panic!("{report}"));
    assert_eq!(output.code, i32::from(diagnostics.iter().any(|diagnostic| diagnostic["severity"] == "error")));
    let format_diagnostic = |diagnostic: &serde_json::Value| {
        format!(
            "{}:{} {}",
            diagnostic["file"].as_str().unwrap(),
            diagnostic["line"],
            diagnostic["code"].as_str().unwrap()
        )
    };
    diagnostics.iter().map(format_diagnostic).collect()
}
