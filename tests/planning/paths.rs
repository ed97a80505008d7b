//! Paths in a plan mean what they say, and operations respect ignored files and nested repositories.

use std::fs;

use cairn_test_support::Project;

const DECLARATION: &str = "export function load() {}\n";
const CALLER: &str = "import { load } from \"../src/a\";\nload();\n";

/// Returns the path of a plan with one step.
fn write_plan(project: &Project, scope: &str, step: &str) -> String {
    let file = project.scratch("plan.md");
    fs::write(&file, format!("# Plan\n\n## Scope\n{scope}\n\n## Steps\n\n### 1. Step\n{step}\n")).unwrap();
    file.to_str().unwrap().to_owned()
}

/// Returns each diagnostic as `SEVERITY CODE: MESSAGE`, one per line.
fn check_plan(project: &Project, scope: &str, step: &str) -> String {
    let report = project.cairn(&["--json", "plan", "check", &write_plan(project, scope, step)]).json();
    let format_diagnostic = |diagnostic: &serde_json::Value| {
        let [severity, code, message] = ["severity", "code", "message"].map(|key| diagnostic[key].as_str().unwrap());
        format!("{severity} {code}: {message}\n")
    };
    report["diagnostics"].as_array().unwrap().iter().map(format_diagnostic).collect()
}

#[track_caller]
fn assert_reports(project: &Project, scope: &str, step: &str, expected_start: &str, expected_text: &str) {
    let diagnostics = check_plan(project, scope, step);
    assert!(
        diagnostics.starts_with(expected_start) && diagnostics.contains(expected_text),
        "{scope} {step}: {diagnostics}"
    );
}

#[track_caller]
fn run_step(project: &Project, step: &str) {
    project.cairn(&["run", &write_plan(project, "", step), "--yes", "--pass-gates"]).success();
}

fn format_edit(path: &str) -> String {
    format!("- edit: {path}\n\n```diff\n-old\n+new\n```\n")
}

#[test]
fn matches_brackets_and_braces_as_names_where_they_exist_and_as_globs_elsewhere() {
    let cases = [
        ("app/(shop)/[id]/**", "app/(shop)/[id]/page.txt", true),
        ("app/(shop)/[id]/**", "app/(shop)/i/page.txt", false),
        ("**/[id]/*.{txt,md}", "app/(shop)/[id]/page.txt", true),
        ("**/[id]/*.{txt,md}", "app/(shop)/i/page.txt", false),
        ("app/[...slug]/**", "app/[...slug]/page.txt", true),
        ("app/[...slug]/**", "app/s/page.txt", false),
        ("app/[[...all]]/*", "app/[[...all]]/page.txt", true),
        ("app/[user-id]/**", "app/[user-id]/page.txt", true),
        ("{{name}}/**", "{{name}}/a.txt", true),
        ("{{name}}/**", "name/a.txt", false),
        ("app/(shop)/[[]id]/**", "app/(shop)/[id]/page.txt", true),
        ("name/[ab].txt", "name/a.txt", true),
        ("{name,app/s}/**", "app/s/page.txt", true),
        ("**/*.[ch]", "name/a.c", true),
        ("name/a[ch].txt", "name/a[ch].txt", true),
        ("open[/**", "open[/a.txt", true),
    ];
    let project = Project::new(&cases.map(|(_, path, _)| (path, "old\n")));
    for (pattern, path, is_match) in cases {
        for (key, is_allowed) in [("in", is_match), ("out", !is_match)] {
            let diagnostics = check_plan(&project, &format!("- {key}: {pattern}"), &format_edit(path));
            let is_expected =
                if is_allowed { diagnostics.is_empty() } else { diagnostics.starts_with("error out-of-scope") };
            assert!(is_expected, "{key}: {pattern}, {path}: {diagnostics}");
        }
    }
    let step = "- files: app/[new-page]/**, app/[key]/*.txt\n- create: app/[key]/a.txt\n\n```\n```\n";
    assert_eq!(check_plan(&project, "- in: app/[key]/**, app/[new-page]/**", step), "");
}

#[test]
fn reports_a_malformed_glob_in_every_list() {
    let project = Project::new(&[("src/a.txt", "old\n")]);
    for pattern in ["src/[a", "src/{a/**", "src/[z-a].txt"] {
        for key in ["in", "out", "generated"] {
            assert_reports(
                &project,
                &format!("- {key}: {pattern}"),
                &format_edit("src/a.txt"),
                "error syntax",
                pattern,
            );
        }
        assert_reports(&project, "", &format!("- files: {pattern}\n\nChange it."), "error syntax", pattern);
    }
}

#[cfg(unix)]
#[test]
fn holds_a_command_and_added_scope_to_the_literal_name() {
    let project = Project::new(&[("app/[id]/a.txt", ""), ("app/i/a.txt", "")]);
    let plan = write_plan(&project, "- in: app/[id]/**", "- run: echo new > app/i/a.txt");
    project.cairn(&["run", &plan, "--yes"]).assert_exit_code(1).assert_output_contains("app/i/a.txt");
    project
        .cairn(&["scope", "add", "1", "app/[i"])
        .assert_exit_code(1)
        .assert_output_contains("neither a valid pattern");
}

#[test]
fn asks_whether_a_bracketed_value_is_a_list_or_a_name() {
    let project = Project::new(&[("[id]/a.txt", ""), ("id/a.txt", "")]);
    assert_reports(&project, "", "- delete: [id]", "error syntax", "`[id]` or `id`");
    run_step(&project, "- delete: `[id]`");
    assert_eq!(project.tree().into_keys().collect::<Vec<_>>(), ["id/a.txt"]);
}

#[test]
fn renames_in_tracked_files_that_match_an_ignore_pattern() {
    for ignore_file in [".gitignore", ".ignore"] {
        let project = Project::new(&[("src/a.ts", DECLARATION), ("build/b.ts", CALLER)]);
        project.commit_all();
        project.write(ignore_file, "build\n");
        project.write("build/untracked.ts", CALLER);
        run_step(&project, "- rename: load -> read");
        assert_eq!(project.read("build/b.ts"), CALLER.replace("load", "read"));
        assert_eq!(project.read("build/untracked.ts"), CALLER);
    }
}

#[test]
fn reports_uses_in_tracked_files_under_cairnignore() {
    let unrelated = "export function load() {}\nexport function other() {}\n";
    let project = Project::new(&[("src/a.ts", DECLARATION), ("src/c.ts", "export function other() {}\n")]);
    for (path, text) in [("legacy/b.ts", CALLER), ("legacy/d.ts", unrelated), (".cairnignore", "legacy\n")] {
        project.write(path, text);
    }
    project.commit_all();
    assert_reports(&project, "", "- rename: src/a.ts::load -> read", "error ambiguous-symbol", "legacy/b.ts:2");
    assert_reports(&project, "", "- move: src/a.ts -> src/z.ts", "error ambiguous-symbol", "legacy/b.ts:1");
    assert_reports(&project, "", "- delete: src/a.ts", "error missed-caller", "legacy/b.ts");
    assert_eq!(check_plan(&project, "", "- rename: other -> another\n- rename: another -> last"), "");
}

#[cfg(unix)]
#[test]
fn stops_a_command_that_deletes_an_excluded_tracked_file() {
    for ignore_file in [".ignore", ".cairnignore"] {
        let project = Project::new(&[("fixtures/a.txt", "kept\n"), (ignore_file, "fixtures\n")]);
        project.commit_all();
        let plan = write_plan(&project, "- out: fixtures/**", "- run: rm fixtures/a.txt");
        project
            .cairn(&["run", &plan, "--yes", "--pass-gates"])
            .assert_exit_code(1)
            .assert_output_contains("fixtures/a.txt");
        project.cairn(&["revert", "1", "--strays"]).success();
        assert_eq!(project.read("fixtures/a.txt"), "kept\n");
    }
}

fn create_service() -> Project {
    let project = Project::new(&[
        ("svc/a.ts", DECLARATION),
        ("svc/.gitignore", "local.yaml\nkeys/\n"),
        ("svc/local.yaml", "password: hunter2\n"),
        ("svc/keys/a.txt", "key\n"),
    ]);
    project.commit_all();
    project
}

#[test]
fn moves_ignored_files_with_their_directory_and_back() {
    let project = create_service();
    let original_files = project.tree();
    run_step(&project, "- move: svc -> services/svc");
    assert!(!project.exists("svc"));
    assert_eq!(project.read("services/svc/local.yaml"), "password: hunter2\n");
    assert_eq!(
        project.git(&["ls-files", "--others", "--exclude-standard"]),
        "services/svc/.gitignore\nservices/svc/a.ts\n"
    );
    project.cairn(&["revert", "--all"]).success();
    assert_eq!(project.tree(), original_files);
}

#[cfg(unix)]
#[test]
fn keeps_an_ignored_file_that_a_reverted_command_added_to_git() {
    let project = create_service();
    let original_files = project.tree();
    run_step(&project, "- run: git add --force svc && echo new > new.txt");
    project.cairn(&["revert", "--all"]).success();
    assert_eq!(project.tree(), original_files);
}

#[test]
fn reports_operations_that_expose_ignored_files() {
    let project = create_service();
    for step in ["- delete: svc", "- delete: svc/.gitignore", "- move: svc/.gitignore -> svc/rules.txt"] {
        assert_reports(&project, "", step, "error unsafe-change", "svc/keys/a.txt, svc/local.yaml");
    }
    assert_reports(&project, "", "- move: svc/local.yaml -> local.yaml", "error unsafe-change", "local.yaml");
    let edit = "- edit: svc/.gitignore\n\n```diff\n-local.yaml\n```\n";
    assert_reports(&project, "", edit, "warning unsafe-change", "svc/local.yaml");

    project.write(".gitignore", "/svc/anchored.txt\n");
    project.write("svc/anchored.txt", "");
    assert_reports(&project, "", "- move: svc -> web", "error unsafe-change", "web/anchored.txt");
    let step = "- edit: .gitignore\n\n```diff\n /svc/anchored.txt\n+/web/anchored.txt\n```\n- move: svc -> web";
    assert_eq!(check_plan(&project, "", step), "");
}

#[test]
fn refuses_to_move_or_delete_a_submodule() {
    let library = Project::new(&[("a.txt", "")]);
    library.commit_all();
    let project = Project::new(&[("libs/readme.txt", "")]);
    project.commit_all();
    project.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        library.root().to_str().unwrap(),
        "libs/sub",
    ]);
    project.commit_all();
    for is_checked_out in [true, false] {
        if !is_checked_out {
            project.git(&["submodule", "deinit", "-q", "libs/sub"]);
        }
        for step in ["- move: libs -> vendor", "- move: libs/sub -> sub", "- delete: libs", "- delete: libs/sub"] {
            assert_reports(&project, "", step, "error unsafe-change", "libs/sub is a submodule");
        }
    }
}

#[test]
fn reports_a_file_too_large_to_checkpoint() {
    let project = Project::new(&[("data/small.txt", "")]);
    fs::File::create(project.path("data/large.bin")).unwrap().set_len(70 << 20).unwrap();
    for step in ["- move: data -> assets", "- delete: data/large.bin"] {
        assert_reports(&project, "", step, "error unsafe-change", "data/large.bin is too large to checkpoint");
    }
}

#[cfg(unix)]
#[test]
fn does_not_take_a_symlinked_home_for_the_workspace() {
    let mut home = Project::new(&[("notes/a.ts", DECLARATION)]);
    home.commit_all();
    let link = home.scratch("link");
    std::os::unix::fs::symlink(home.root(), &link).unwrap();
    home.set_env("HOME", link);
    let run_in_notes = |arguments: &[&str]| home.command(arguments).current_dir(home.path("notes")).output().unwrap();
    let status: serde_json::Value = serde_json::from_slice(&run_in_notes(&["--json", "status"]).stdout).unwrap();
    run_in_notes(&["stop"]);
    assert_eq!(status["root"], home.path("notes").to_str().unwrap());
}

/// This asserts only where the temporary directory ignores letter case, as on macOS and Windows.
#[test]
fn uses_the_disk_spelling_on_a_case_insensitive_file_system() {
    let importer = "import { load } from \"./src/Button\";\nload();\n";
    let project = Project::new(&[("src/Button.ts", DECLARATION), ("b.ts", importer)]);
    if !project.exists("SRC") {
        return;
    }
    for (scope, path) in [("- out: src/Button.ts", "src/button.ts"), ("- out: SRC/but*.ts", "src/Button.ts")] {
        assert_reports(&project, scope, &format!("- delete: {path}"), "error out-of-scope", "src/Button.ts");
    }
    assert_reports(&project, "", "- delete: Src/button.ts", "error missed-caller", "b.ts");
    assert_reports(
        &project,
        "",
        "- create: new.ts\n\n```\n```\n- create: New.ts\n\n```\n```\n",
        "error name-collision",
        "",
    );

    let moves = [
        ("src/Button.ts -> src/button.ts", "src/button"),
        ("src -> Src", "Src/button"),
        ("src/BUTTON.ts -> src/w.ts", "Src/w"),
    ];
    for (operands, module) in moves {
        run_step(&project, &format!("- move: {operands}"));
        assert_eq!(
            project.tree().into_keys().filter(|path| path != "b.ts").collect::<Vec<_>>(),
            [format!("{module}.ts")]
        );
        assert_eq!(project.read("b.ts"), importer.replace("src/Button", module));
    }
    let original_files = project.tree();
    run_step(&project, "- move: Src/w.ts -> Src/W.ts\n- move: Src -> SRC");
    project.cairn(&["revert", "--all"]).success();
    assert_eq!(project.tree(), original_files);
}
