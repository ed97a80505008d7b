use cairn_workspace::{Directories, RelPath, Workspace};

#[test]
fn paths_are_tidied_and_cannot_leave_the_root() {
    assert_eq!(RelPath::new("./src//a/../b.rs/").unwrap().as_str(), "src/b.rs");
    assert_eq!(RelPath::new("src/a").unwrap().join("../../c").unwrap().as_str(), "c");
    for outside in ["..", "src/../../a", "/a"] {
        assert!(RelPath::new(outside).is_err(), "{outside}");
    }
    assert!(RelPath::new("src/a").unwrap().is_within("src"));
    assert!(!RelPath::new("src-old/a").unwrap().is_within("src"));
}

#[cfg(unix)]
#[test]
fn a_file_has_one_name_however_it_is_reached() {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().join("project");
    std::fs::create_dir_all(root.join("real")).unwrap();
    std::os::unix::fs::symlink("real", root.join("link")).unwrap();
    std::os::unix::fs::symlink(scratch.path(), root.join("out")).unwrap();
    let workspace = Workspace::open(&root, Directories::under(&scratch.path().join("home"))).unwrap();

    assert_eq!(workspace.locate("link/new/a.rs".as_ref()).unwrap().as_str(), "real/new/a.rs");
    assert_eq!(workspace.locate(&root.join("real")).unwrap().as_str(), "real");
    for outside in ["out/a.rs", "../a.rs", "missing/../out/a.rs"] {
        assert!(workspace.locate(outside.as_ref()).is_err(), "{outside}");
    }
}
