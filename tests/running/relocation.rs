//! A project that is renamed keeps its runs and drafts.

use serde_json::json;

use crate::*;

/// A second workspace that shares the project's home. Dropping it stops its daemon.
struct OtherRoot<'a> {
    project: &'a Project,
    root: PathBuf,
}

impl<'a> OtherRoot<'a> {
    /// Runs `program ARGUMENTS ROOT NEW_ROOT`, as for `mv` or `cp -a`.
    fn create(project: &'a Project, program: &str, arguments: &[&str]) -> Self {
        let root = project.scratch("other");
        assert!(project.program(program).args(arguments).arg(project.root()).arg(&root).status().unwrap().success());
        Self { project, root }
    }

    fn run_cairn(&self, arguments: &[&str]) -> CommandOutput {
        self.project.command(arguments).current_dir(&self.root).output().unwrap().into()
    }

    fn read_file(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }
}

impl Drop for OtherRoot<'_> {
    fn drop(&mut self) {
        self.run_cairn(&["stop"]);
    }
}

fn create_project_with_run() -> Project {
    let project = abc();
    project.run(&edit(1, "a.txt", "a", "A", "")).success();
    project
}

#[test]
fn renamed_project_resumes_plan_at_new_path_while_old_daemon_runs() {
    let project = abc();
    let plan = format!("# Plan\n## Steps\n{}", three_steps(["", "- confirm: yes\n", ""]));
    project.write("plans/plan.md", &plan);
    project.cairn(&["run", "plans/plan.md", "--yes"]).assert_exit_code(3);

    let renamed = OtherRoot::create(&project, "mv", &[]);
    fs::write(renamed.root.join("plans/plan.md"), plan.replace("+C", "+edited")).unwrap();
    renamed.run_cairn(&["resume", "--yes", "--pass-gates"]).success();
    assert_eq!(renamed.read_file("c.txt"), "edited\n");
    renamed.run_cairn(&["revert", "--all", "--run", "plans/plan.md"]).success();
    assert_eq!(renamed.read_file("a.txt"), "a\n");
}

#[test]
fn renamed_project_keeps_drafts() {
    let project = create_project_with_run();
    let drafts = project.journal().with_file_name("drafts");
    fs::create_dir(&drafts).unwrap();
    fs::write(drafts.join("idea.md"), format!("# Idea\n## Steps\n{}", edit(1, "b.txt", "b", "B", ""))).unwrap();
    let renamed = OtherRoot::create(&project, "mv", &[]);
    renamed.run_cairn(&["run", "idea", "--yes"]).success();
}

#[test]
fn copy_gets_no_runs() {
    let project = create_project_with_run();
    let copy = OtherRoot::create(&project, "cp", &["-a"]);
    assert_eq!(copy.run_cairn(&["--json", "log"]).json()["runs"], json!([]));
    copy.run_cairn(&["adopt", project.root().to_str().unwrap()])
        .assert_exit_code(1)
        .assert_output_contains("there are no runs or drafts");
    project.cairn(&["revert"]).success();
}

#[test]
fn new_project_at_old_path_neither_sees_nor_destroys_old_runs() {
    let project = create_project_with_run();
    let renamed = OtherRoot::create(&project, "mv", &[]);
    project.write("a.txt", "A\n");
    assert_eq!(project.json(&["log"])["runs"], json!([]));
    project.cairn(&["gc", "--keep", "0"]).success();

    renamed.run_cairn(&["revert"]).success();
    assert_eq!([renamed.read_file("a.txt"), project.read("a.txt")], ["a\n", "A\n"]);
}

#[test]
fn data_without_identity_is_named_and_can_be_adopted() {
    let project = create_project_with_run();
    project.cairn(&["stop"]).success();
    fs::remove_file(project.journal().with_file_name("identity.json")).unwrap();
    let renamed = OtherRoot::create(&project, "mv", &[]);

    let previous_root = project.root().to_str().unwrap();
    renamed.run_cairn(&["revert"]).assert_exit_code(1).assert_output_contains(&format!("cairn adopt {previous_root}"));
    renamed.run_cairn(&["adopt", previous_root]).success();
    renamed.run_cairn(&["revert"]).success();
    assert_eq!(renamed.read_file("a.txt"), "a\n");
}

#[test]
fn project_restored_at_same_path_can_adopt_its_runs() {
    let project = create_project_with_run();
    let copy = OtherRoot::create(&project, "cp", &["-a"]);
    fs::remove_dir_all(project.root()).unwrap();
    assert!(
        copy.project
            .program("cp")
            .current_dir(&copy.root)
            .args(["-a", "."])
            .arg(project.root())
            .status()
            .unwrap()
            .success()
    );

    project.cairn(&["revert"]).assert_exit_code(1).assert_output_contains("cairn adopt");
    project.cairn(&["adopt", "."]).success();
    project.cairn(&["revert"]).success();
    assert_eq!(project.letters(), "abc");
}
