use cairn_test_support::EditorKind;
use serde_json::json;

use crate::{add_parameter, create_project, list_diagnostics};

#[test]
fn prints_cause_and_source_lines() {
    let project = create_project();
    add_parameter(&project);
    let output = project.cairn(&["check"]).assert_exit_code(1);
    let expected = "\
src/main.ts:2: error[argument-mismatch]: `add` takes 2 arguments, but the call passes 1
  src/main.ts:2  add(1);
  `add` is declared at src/lib.ts:1
1 error and 0 warnings: 1 file changed, 2 checked.
";
    assert_eq!((output.stdout.as_str(), output.stderr.as_str()), (expected, ""));
}

#[test]
fn publishes_diagnostics_of_unsaved_edit_until_it_is_fixed() {
    let project = create_project();
    let editor = project.editor(EditorKind::Helix);
    editor.open("src/lib.ts");
    editor.open("src/main.ts");
    editor.replace("src/lib.ts", "a: number", "a: number, b: number");
    editor.sync();
    assert_eq!(list_diagnostics(&project, &[]), ["src/main.ts:2 argument-mismatch"]);
    editor.request("workspace/executeCommand", json!({"command": "cairn.check", "arguments": []}));
    let diagnostics = editor.wait_for_diagnostics("src/main.ts", |diagnostics| !diagnostics.is_empty());
    assert_eq!(
        (&diagnostics[0]["code"], &diagnostics[0]["range"]["start"]["line"]),
        (&json!("argument-mismatch"), &json!(1))
    );
    editor.replace("src/main.ts", "add(1)", "add(1, 2)");
    editor.wait_for_diagnostics("src/main.ts", <[_]>::is_empty);
}

#[cfg(unix)]
#[test]
fn stops_commit_as_hook() {
    use std::os::unix::fs::PermissionsExt;

    let project = create_project();
    project.write(
        ".git/hooks/pre-commit",
        format!("#!/bin/sh\nexec '{}' check\n", cairn_test_support::Project::binary().display()),
    );
    std::fs::set_permissions(project.path(".git/hooks/pre-commit"), PermissionsExt::from_mode(0o755)).unwrap();
    let run_commit = || {
        let arguments =
            ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-am", "Add a parameter"];
        project.program("git").args(arguments).output().unwrap()
    };
    add_parameter(&project);
    let output = run_commit();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("argument-mismatch"));
    project.write("src/main.ts", crate::MAIN.replace("add(1)", "add(1, 2)"));
    assert!(run_commit().status.success());
}
