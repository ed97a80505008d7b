//! Submodules and uncommitted files under `run --worktree`.

use crate::*;

/// Returns the only entry of cairn's directory of worktrees.
fn find_worktree(project: &Project) -> Option<PathBuf> {
    fs::read_dir(project.home().join("worktrees")).unwrap().next().map(|entry| entry.unwrap().path())
}

#[test]
fn keeps_files_that_user_made_in_worktree() {
    let project = Project::new(&[
        ("a.txt", "a\n"),
        ("b.txt", "b\n"),
        ("package.json", "{}"),
        (".gitignore", "local.cfg\nnode_modules\n"),
    ]);
    project.commit_all();
    let [ready, saved] = ["ready", "saved"].map(|name| project.scratch(name));
    let script = format!(
        "echo A > a.txt; mkdir node_modules; touch node_modules/package.js {}; until test -e {}; do sleep 0.01; done",
        ready.display(),
        saved.display()
    );
    let plan = project.plan(&command(1, &script, ""));
    let mut run = project.command(&["run", &plan, "--worktree", "--yes"]);
    let run = run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the command is running", || ready.exists());
    let worktree = find_worktree(&project).unwrap();
    let user_files = ["b.txt", "local.cfg", "notes.txt"].map(|name| worktree.join(name));
    user_files.iter().for_each(|file| fs::write(file, "user\n").unwrap());
    fs::write(saved, "").unwrap();

    CommandOutput::from(run.wait_with_output().unwrap()).success().assert_output_contains("are kept in");
    let mut kept_files = files_in(&worktree);
    kept_files.sort();
    if cfg!(target_os = "linux") {
        assert_eq!(kept_files, user_files);
        assert_eq!(project.git(&["diff", "--name-only", "main", "cairn/plan"]), "a.txt\n");
    }
    assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn populates_submodules_from_user_checkout() {
    let library = Project::new(&[("library.txt", "library\n")]);
    library.commit_all();
    let project = abc();
    project.commit_all();
    for name in ["present", "absent"] {
        let url = library.root().to_str().unwrap();
        project.git(&["-c", "protocol.file.allow=always", "submodule", "--quiet", "add", url, name]);
    }
    project.git(&["commit", "--quiet", "-m", "Add submodules"]);
    project.git(&["submodule", "--quiet", "deinit", "absent"]);

    let plan = project.plan(&edit(1, "a.txt", "a", "A", "- check: test -e present/library.txt\n"));
    project
        .cairn(&["run", &plan, "--worktree", "--yes"])
        .success()
        .assert_output_contains("empty in the worktree: absent");
    assert_eq!(project.git(&["diff", "--name-only", "main", "cairn/plan"]), "a.txt\n");
    assert_eq!(find_worktree(&project), None);
}
