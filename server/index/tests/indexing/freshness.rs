//! A query sees every write before it. No test here waits.

use std::fs;

use cairn_workspace::{ClientId, RelPath, WatchState};

use crate::disk::{MANIFEST, Project};

const NOWHERE: [&str; 0] = [];

#[test]
fn files_in_new_renamed_and_removed_directories_are_followed() {
    let project = Project::new("");
    project.write("a/b/c/one.rs", "fn one() {}");
    assert_eq!(project.places("one"), ["a/b/c/one.rs:1"]);
    project.rename("a", "z");
    assert_eq!(project.places("one"), ["z/b/c/one.rs:1"]);
    project.write("z/b/c/two.rs", "fn two() {}");
    assert_eq!(project.places("two"), ["z/b/c/two.rs:1"]);
    fs::remove_dir_all(project.root.join("z")).unwrap();
    project.write("z", "now a file");
    assert_eq!(project.places("one"), NOWHERE);
}

#[test]
fn saves_by_rename_and_rewrites_of_equal_size_are_seen() {
    let project = Project::new("//- a.rs\nfn f0() {}");
    for round in 1..10 {
        let path = if round % 2 == 0 { "a.rs" } else { "a.rs.new" };
        project.write(path, format!("fn f{round}() {{}}\n"));
        project.rename(path, "a.rs");
        assert_eq!(project.places(&format!("f{round}")), ["a.rs:1"]);
    }
}

#[test]
fn a_branch_switch_is_seen_whether_or_not_the_index_is_running() {
    let project = Project::new("//- lib.rs\nfn alpha() {}");
    for command in ["init -b one", "add -A", "commit -m one", "switch -c two"] {
        project.git(command);
    }
    project.write("lib.rs", "fn beta() {}");
    project.git("commit -am two");
    assert_eq!(project.places("beta"), ["lib.rs:1"]);

    project.git("switch one");
    assert_eq!((project.places("alpha").len(), project.places("beta").len()), (1, 0));
    let project = project.restart(|project| project.git("switch two"));
    assert_eq!((project.places("alpha").len(), project.places("beta").len()), (0, 1));
}

#[test]
fn a_comment_above_a_function_moves_it_and_keeps_its_callers() {
    let sources =
        "//- src/lib.rs\nmod a;\nmod b;\n//- src/a.rs\nfn go() { crate::b::work() }\n//- src/b.rs\npub fn work() {}";
    let project = Project::new(&format!("{MANIFEST}{sources}"));
    assert_eq!(project.callers("work"), ["src/a.rs:1"]);
    project.write("src/b.rs", "// Works.\npub fn work() {}\n");
    assert_eq!(project.callers("work"), ["src/a.rs:1"]);
    assert_eq!(project.places("work"), ["src/b.rs:2"]);
}

#[test]
fn changed_ignore_rules_apply_at_once() {
    let project = Project::new("//- made/a.rs\nfn made() {}");
    project.git("init");
    for rules in [".gitignore", ".git/info/exclude", ".cairnignore"] {
        project.write(rules, "\u{feff}made/\r\n");
        assert_eq!(project.places("made"), NOWHERE, "{rules}");
        assert!(project.index.workspace().is_ignored(&RelPath::new("made/new/b.rs").unwrap()).unwrap());
        project.write(rules, "");
        assert_eq!(project.places("made"), ["made/a.rs:1"], "{rules}");
    }
}

#[test]
fn a_changed_tsconfig_redirects_imports() {
    let project = Project::new(
        "//- one/f.ts\nexport function f() {}\n//- two/f.ts\nexport function f() {}\n//- app.ts\nimport { f } from '@lib/f';\nf();",
    );
    for (now, before) in [("one", "two"), ("two", "one")] {
        project.write("tsconfig.json", format!(r#"{{"compilerOptions": {{"paths": {{"@lib/*": ["./{now}/*"]}}}}}}"#));
        assert_eq!(project.callers(&format!("{now}/f.ts::f")), ["app.ts:2"]);
        assert_eq!(project.callers(&format!("{before}/f.ts::f")), NOWHERE);
    }
}

#[test]
fn a_changed_cargo_manifest_redirects_a_dependency() {
    let library =
        |name| format!("//- {name}/Cargo.toml\n[package]\nname = \"{name}\"\n//- {name}/src/lib.rs\npub fn f() {{}}\n");
    let project = Project::new(&format!("{}{}//- src/lib.rs\nfn go() {{ dep::f() }}", library("one"), library("two")));
    for (now, before) in [("one", "two"), ("two", "one")] {
        let dependency = format!("dep = {{ package = \"{now}\", path = \"{now}\" }}");
        project.write(
            "Cargo.toml",
            format!("[package]\nname = \"app\"\nedition = \"2021\"\n[dependencies]\n{dependency}"),
        );
        assert_eq!(project.callers(&format!("{now}/src/lib.rs::f")), ["src/lib.rs:1"]);
        assert_eq!(project.callers(&format!("{before}/src/lib.rs::f")), NOWHERE);
    }
}

#[test]
fn an_unsaved_buffer_stands_in_for_its_file_until_it_is_closed() {
    let project = Project::new("//- a.rs\nfn saved() {}");
    let (workspace, path) = (project.index.workspace(), RelPath::new("a.rs").unwrap());
    workspace.set_buffer(ClientId(1), &path, 1, "fn typed() {}".into());
    assert_eq!((project.places("typed").len(), project.places("saved").len()), (1, 0));
    workspace.close_buffer(ClientId(1), &path);
    assert_eq!((project.places("typed").len(), project.places("saved").len()), (0, 1));
}

#[test]
fn a_write_is_seen_after_more_events_than_the_watcher_keeps() {
    let project = Project::new("//- burst/kept\n");
    for number in 0..52_000 {
        project.rename(
            &format!("burst/{}", if number == 0 { "kept".into() } else { number.to_string() }),
            &format!("burst/{}", number + 1),
        );
    }
    project.write("late/a.rs", "fn late() {}");
    assert_eq!(project.places("late"), ["late/a.rs:1"]);
    project.write("late/a.rs", "fn later() {}");
    assert_eq!(project.places("later"), ["late/a.rs:1"]);
}

#[test]
fn changes_are_still_seen_after_the_cache_directory_is_deleted() {
    let project = Project::new("//- a.rs\nfn old() {}");
    fs::rename(&project.directories.cache, project.directories.home.join("removed")).unwrap();
    project.write("a.rs", "fn new() {}");
    assert_eq!(project.places("new"), ["a.rs:1"]);
}

#[cfg(target_os = "linux")]
#[test]
fn ignored_trees_cost_no_watches() {
    let project = Project::new("//- .gitignore\n/target\n//- src/a.rs\nfn a() {}");
    for number in 0..2_500 {
        fs::create_dir_all(project.root.join(format!("target/{number}"))).unwrap();
        fs::create_dir_all(project.root.join(format!("node_modules/{number}"))).unwrap();
    }
    project.snapshot();
    assert_eq!(project.index.workspace().watch_state(), WatchState::Watching { directories: 2 });
}
