use cairn_change::{ChangeError, Content, Staging};

use crate::{after, path, snapshot};

#[test]
fn each_operation_sees_those_before_it() {
    let mut staging = Staging::new(&snapshot(&[("a.txt", "one\n"), ("docs/b.txt", "b\n")]));
    staging.create("new/c.txt", "c\n").unwrap();
    staging.replace("./new/../new/c.txt", "c", "see").unwrap();
    staging.relocate("a.txt", "docs/").unwrap();
    staging.relocate("docs", "notes").unwrap();
    staging.patch("notes/a.txt", "-one\n+two\n").unwrap();
    let changes = staging.take_changes();
    let paths: Vec<_> = changes.paths().map(|path| path.as_str()).collect();
    assert_eq!(paths, ["a.txt", "docs/b.txt", "new/c.txt", "notes/a.txt", "notes/b.txt"]);
    assert_eq!((after(&changes, "new/c.txt"), after(&changes, "notes/a.txt")), ("see\n", "two\n"));
    assert_eq!(changes.get("notes/a.txt").unwrap().moved_from, Some(path("a.txt")));
    let moved = "diff --git a/a.txt b/notes/a.txt\nrename from a.txt\nrename to notes/a.txt\n\
                 --- a/a.txt\n+++ b/notes/a.txt\n@@ -1 +1 @@\n-one\n+two\n";
    assert!(changes.diff().contains(moved), "{}", changes.diff());
    assert!(!staging.exists(&path("docs")));
}

#[test]
fn a_refused_operation_changes_nothing() {
    let mut staging = Staging::new(&snapshot(&[("a.txt", "a\n"), ("dir/b.txt", "b\n")]));
    assert!(matches!(staging.create("a.txt", ""), Err(ChangeError::Exists(_))));
    assert!(matches!(staging.create("dir", ""), Err(ChangeError::Exists(_))));
    assert!(matches!(staging.create("a.txt/x", ""), Err(ChangeError::Refused(_))));
    assert!(matches!(staging.delete("gone"), Err(ChangeError::Missing(_))));
    assert!(matches!(staging.relocate("a.txt", "dir/b.txt"), Err(ChangeError::Exists(_))));
    assert!(matches!(staging.relocate("dir", "dir/inner"), Err(ChangeError::Refused(_))));
    for outside in ["../x", "/etc/x", "dir/../../x", ".git/config", "dir/.GIT/hooks/x"] {
        assert!(matches!(staging.write(outside, ""), Err(ChangeError::Outside(_))), "{outside}");
    }
    assert!(matches!(staging.delete("."), Err(ChangeError::Outside(_))));
    assert!(staging.take_changes().is_empty());
}

#[test]
fn changes_taken_one_by_one_add_up_to_those_taken_at_once() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let start = snapshot(&[("a", "a\n"), ("b", "b\n")]);
        let (mut whole, mut stepwise) = (Staging::new(&start), Staging::new(&start));
        let mut sum = cairn_change::ChangeSet::default();
        for turn in 0..8 {
            let (kind, [one, other]) = (random.u8(0..3), [(); 2].map(|()| ["a", "b", "c", "d"][random.usize(0..4)]));
            for staging in [&mut whole, &mut stepwise] {
                let _ = match kind {
                    0 => staging.write(one, &format!("{turn}\n")),
                    1 => staging.delete(one),
                    _ => staging.relocate(one, other),
                };
            }
            sum.append(stepwise.take_changes());
        }
        assert_eq!(sum, whole.take_changes(), "seed {seed}");
        for (path, change) in sum.iter() {
            assert_eq!(change.before, Content::from(start.read(path).unwrap()), "seed {seed}");
            assert_eq!(change.after, whole.content(path).unwrap(), "seed {seed}");
        }
    }
}

#[cfg(unix)]
mod on_disk {
    use std::fs;
    use std::os::unix::fs::symlink;

    use cairn_change::{Bounds, Guard, Patterns};
    use cairn_index::Index;
    use cairn_workspace::{Directories, Workspace};

    use super::*;

    fn staging() -> (tempfile::TempDir, Staging) {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().join("root");
        fs::create_dir_all(root.join(".git")).unwrap();
        fs::write(scratch.path().join("outside.txt"), "out\n").unwrap();
        let files: [(_, &[u8]); 4] = [
            ("real.ts", b"let a;\n"),
            ("latin.txt", b"caf\xe9\n"),
            (".gitignore", b"local.txt\n"),
            ("local.txt", b"x\n"),
        ];
        files.iter().for_each(|(name, bytes)| fs::write(root.join(name), bytes).unwrap());
        for (target, link) in [("real.ts", "link.ts"), ("../outside.txt", "escape.txt"), ("..", "up"), (".git", "git")]
        {
            symlink(target, root.join(link)).unwrap();
        }
        let workspace = Workspace::open(&root, Directories::under(&scratch.path().join("home"))).unwrap();
        cairn_index_fixture::register_languages();
        let snapshot = Index::open(workspace, None).snapshot().unwrap();
        (scratch, Staging::new(&snapshot))
    }

    #[test]
    fn editing_a_symlink_edits_its_target_and_the_target_must_be_in_scope() {
        let (_scratch, mut staging) = staging();
        staging.replace("link.ts", "let a", "let b").unwrap();
        let changes = staging.take_changes();
        assert_eq!(changes.paths().collect::<Vec<_>>(), [&path("real.ts")]);
        let guard = |file| Guard::of_paths(Bounds { files: Some(Patterns::new([file])), ..Bounds::default() });
        assert!(guard("link.ts").check(&changes).is_err());
        assert!(guard("real.ts").check(&changes).is_ok());
    }

    #[test]
    fn deleting_a_symlink_leaves_its_target() {
        let (_scratch, mut staging) = staging();
        staging.delete("link.ts").unwrap();
        staging.delete("escape.txt").unwrap();
        assert_eq!(staging.take_changes().paths().collect::<Vec<_>>(), [&path("escape.txt"), &path("link.ts")]);
    }

    #[test]
    fn a_symlink_is_no_way_out_or_into_git() {
        let (_scratch, mut staging) = staging();
        for path in ["escape.txt", "up/new.txt", "git/config"] {
            assert!(matches!(staging.write(path, "x\n"), Err(ChangeError::Outside(_))), "{path}");
        }
        assert!(matches!(staging.delete("up/outside.txt"), Err(ChangeError::Outside(_))));
    }

    #[test]
    fn a_file_that_is_not_utf8_can_be_moved_but_not_rewritten() {
        let (_scratch, mut staging) = staging();
        assert!(matches!(staging.write("latin.txt", "x"), Err(ChangeError::NotText(_))));
        staging.relocate("latin.txt", "moved.txt").unwrap();
        assert_eq!(staging.take_changes().get("moved.txt").unwrap().after, Content::Opaque);
    }

    #[test]
    fn an_ignored_file_is_not_taken_for_a_free_place() {
        let (_scratch, mut staging) = staging();
        assert!(matches!(staging.create("local.txt", ""), Err(ChangeError::Exists(_))));
        assert!(matches!(staging.relocate("real.ts", "local.txt"), Err(ChangeError::Exists(_))));
    }

    #[test]
    fn an_edit_never_lands_on_text_that_the_user_has_changed_since() {
        let (scratch, mut staging) = staging();
        fs::write(scratch.path().join("root/real.ts"), "let a; // typed meanwhile\n").unwrap();
        let refusal = staging.write("real.ts", "let b;\n").unwrap_err();
        assert!(refusal.to_string().contains("changed while"), "{refusal}");
    }
}
