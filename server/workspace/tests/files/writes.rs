use std::fs;

use cairn_workspace::{platform, write};

#[test]
fn replacing_keeps_the_mode_and_the_link() {
    let directory = tempfile::tempdir().unwrap();
    let (script, link) = (directory.path().join("run.sh"), directory.path().join("link.sh"));
    write::replace(&script, b"one", Some(0o755)).unwrap();
    platform::symlink("run.sh".as_ref(), &link).unwrap();

    write::replace(&link, b"two", None).unwrap();

    assert!(link.is_symlink());
    assert_eq!(fs::read(&script).unwrap(), b"two");
    assert_eq!(platform::mode(&fs::metadata(&script).unwrap()), 0o755);
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 2);
}

#[test]
fn a_new_file_gets_the_mode_that_any_program_would_give_it() {
    let directory = tempfile::tempdir().unwrap();
    let (ours, theirs) = (directory.path().join("new/ours"), directory.path().join("theirs"));
    write::replace(&ours, b"", None).unwrap();
    fs::write(&theirs, "").unwrap();
    assert_eq!(platform::mode(&fs::metadata(ours).unwrap()), platform::mode(&fs::metadata(theirs).unwrap()));
}
