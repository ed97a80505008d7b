//! Hard links, extended attributes, owners, modes and empty directories survive steps, reverts and failures.

use std::collections::BTreeMap;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use crate::*;

/// Describes each entry of the workspace: content, mode, owner, link count and extended attributes.
fn describe_tree(project: &Project) -> BTreeMap<String, String> {
    let mut descriptions = BTreeMap::new();
    let mut directories = vec![project.root().to_owned()];
    while let Some(directory) = directories.pop() {
        for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
            let metadata = path.symlink_metadata().unwrap();
            let attributes: BTreeMap<_, _> =
                xattr::list(&path).unwrap().map(|name| (name.clone(), xattr::get(&path, name).unwrap())).collect();
            let file = metadata.is_file().then(|| (fs::read_to_string(&path).unwrap(), metadata.nlink()));
            let description =
                format!("{file:?} {:o} {}:{} {attributes:?}", metadata.mode(), metadata.uid(), metadata.gid());
            descriptions.insert(path.strip_prefix(project.root()).unwrap().display().to_string(), description);
            directories.extend(metadata.is_dir().then_some(path));
        }
    }
    descriptions
}

fn set_attributes(project: &Project, path: &str, mode: u32) {
    xattr::set(project.path(path), "user.origin", path.as_bytes()).unwrap();
    // Only root may change the owner.
    let _ = std::os::unix::fs::chown(project.path(path), Some(1234), Some(5678));
    fs::set_permissions(project.path(path), fs::Permissions::from_mode(mode)).unwrap();
}

/// A POSIX ACL in the kernel's encoding that grants user 4321 read access.
#[cfg(target_os = "linux")]
fn encode_acl() -> Vec<u8> {
    let entries: [(u16, u16, u32); 5] = [(0x01, 6, !0), (0x02, 4, 4321), (0x04, 0, !0), (0x10, 4, !0), (0x20, 0, !0)];
    let encode_entry = |(tag, permissions, id): (u16, u16, u32)| {
        [&tag.to_le_bytes()[..], &permissions.to_le_bytes(), &id.to_le_bytes()].concat()
    };
    2_u32.to_le_bytes().into_iter().chain(entries.into_iter().flat_map(encode_entry)).collect()
}

fn create_project() -> Project {
    let project = Project::new(&[
        ("edited.txt", "old\n"),
        ("linked.txt", "a long line\n"),
        ("private/key.txt", "key\n"),
        ("obsolete/file.txt", "file\n"),
    ]);
    fs::create_dir_all(project.path("private/empty/nested")).unwrap();
    fs::hard_link(project.path("linked.txt"), project.path("link-1.txt")).unwrap();
    fs::hard_link(project.path("private/key.txt"), project.path("link-2.txt")).unwrap();
    let modes = [
        ("edited.txt", 0o640),
        ("linked.txt", 0o604),
        ("private", 0o700),
        ("private/key.txt", 0o600),
        ("private/empty", 0o750),
        ("obsolete", 0o2770),
        ("obsolete/file.txt", 0o640),
    ];
    for (path, mode) in modes {
        set_attributes(&project, path, mode);
    }
    #[cfg(target_os = "linux")]
    for path in ["edited.txt", "obsolete/file.txt"] {
        xattr::set(project.path(path), "system.posix_acl_access", &encode_acl()).unwrap();
    }
    project
}

const STEP: &str = "### 1. Edit, move and delete
- edit: edited.txt

```diff
-old
+new
```

- edit: linked.txt

```diff
-a long line
+short
```

- move: private -> hidden
- delete: obsolete
";

/// The description of the tree after [`STEP`], given the one before it.
fn apply_step(before: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    let remaining = before.iter().filter(|(path, _)| !path.starts_with("obsolete"));
    remaining
        .map(|(path, description)| {
            (path.replace("private", "hidden"), description.replace("old", "new").replace("a long line", "short"))
        })
        .collect()
}

#[test]
fn step_revert_and_redo_keep_metadata() {
    let project = create_project();
    let before = describe_tree(&project);
    project.cairn(&["run", &project.plan(STEP), "--yes", "--pass-gates"]).success();
    assert_eq!(describe_tree(&project), apply_step(&before));
    project.cairn(&["stop"]).success();
    project.cairn(&["revert"]).success();
    assert_eq!(describe_tree(&project), before);
    project.cairn(&["redo"]).success();
    assert_eq!(describe_tree(&project), apply_step(&before));
}

#[test]
fn reverting_several_steps_restores_original_metadata() {
    let project = create_project();
    let before = describe_tree(&project);
    let steps = "### 1. Delete\n- delete: edited.txt\n- delete: link-1.txt\n\n".to_owned()
        + &create(2, "edited.txt", "other", "")
        + "### 3. Move\n- move: private -> hidden\n\n### 4. Move again\n- move: hidden -> deep/secret\n";
    project.cairn(&["run", &project.plan(&steps), "--yes", "--pass-gates"]).success();
    project.cairn(&["revert", "--all"]).success();
    assert_eq!(describe_tree(&project), before);
}

#[test]
fn rename_updates_both_hard_links_of_indexed_file() {
    let project = Project::new(&[("a.ts", "export const first = 1;\n"), ("b.ts", "import { first } from './a';\n")]);
    fs::hard_link(project.path("b.ts"), project.path("c.ts")).unwrap();
    let before = describe_tree(&project);
    project.run("### 1. Rename\n- rename: first -> second\n").success();
    assert_eq!(project.read("c.ts"), "import { second } from './a';\n");
    project.cairn(&["revert"]).success();
    assert_eq!(describe_tree(&project), before);
}

#[test]
fn index_sees_write_through_other_hard_link() {
    let project = Project::new(&[("a.txt", "export const first = 1;\n")]);
    fs::hard_link(project.path("a.txt"), project.path("b.ts")).unwrap();
    project.run(&edit(1, "a.txt", "export const first = 1;", "export const second = 1;", "")).success();
    project.cairn(&["show", "second"]).success();
}

#[test]
fn refuses_different_edits_to_two_hard_links() {
    let project = abc();
    fs::hard_link(project.path("a.txt"), project.path("link.txt")).unwrap();
    let step = edit(1, "a.txt", "a", "A", "") + "- edit: link.txt\n\n```diff\n-a\n+B\n```\n";
    project.run(&step).assert_exit_code(1).assert_output_contains("a.txt and link.txt are hard links to one file");
    assert_eq!(project.letters(), "abc");
}

/// Injects `fault` at each write of [`STEP`] in turn. `needs_restart` is for a fault that kills the daemon.
fn assert_step_is_atomic(fault: &str, needs_restart: bool) {
    for write_count in 0..100 {
        let project = create_project();
        let before = describe_tree(&project);
        let mut run = project.command(&["run", &project.plan(STEP), "--yes", "--pass-gates"]);
        let output = run.env("FAILPOINTS", format!("write={write_count}*off->{fault}")).output().unwrap();
        if needs_restart {
            project.cairn(&["stop"]).success();
            project.cairn(&["log"]).success();
        }
        let actual = describe_tree(&project);
        assert!(actual == before || actual == apply_step(&before), "fault at write {write_count}: {actual:#?}");
        if output.status.success() {
            assert!(write_count > 10);
            return;
        }
    }
    panic!("the step fails without an injected fault");
}

#[test]
fn rollback_succeeds_while_every_write_fails() {
    assert_step_is_atomic("return", false);
}

#[test]
fn crash_recovery_repairs_torn_file_and_restores_metadata() {
    assert_step_is_atomic("return(abort)", true);
}

#[cfg(target_os = "linux")]
#[test]
fn reverting_command_restores_metadata_of_removed_and_replaced_entries() {
    for command in [
        "rm -r obsolete edited.txt",
        "echo new > temporary && mv temporary edited.txt",
        "rm -r obsolete && mkdir obsolete && echo new > obsolete/file.txt",
        "mv obsolete renamed",
    ] {
        let project = create_project();
        let before = describe_tree(&project);
        let plan = project.plan(&format!("### 1. Command\n- run: {command}\n"));
        project.cairn(&["run", &plan, "--yes", "--pass-gates"]).success();
        project.cairn(&["stop"]).success();
        project.cairn(&["revert"]).success();
        assert_eq!(describe_tree(&project), before, "{command}");
    }
}
