use std::fs;
use std::io::Write;

use cairn_journal::{Cause, Content, Edit, Error, Label};

use crate::{Bench, path};

#[test]
fn a_moved_file_goes_back_with_what_was_typed_in_it() {
    let bench = Bench::new(&[("a.txt", "one\ntwo\nthree\nfour\n")]);
    let arrival = Edit { moved_from: Some(path("a.txt")), ..bench.edit("new/b.txt", Some("ONE\ntwo\nthree\nfour\n")) };
    let moved = bench.change(Cause::Step(0), &[bench.edit("a.txt", None), arrival]);
    bench.write("new/b.txt", "ONE\ntwo\nthree\nmine\n");

    bench.revert(moved).unwrap();
    assert_eq!(bench.read("a.txt").unwrap(), "one\ntwo\nthree\nmine\n");
    assert!(!bench.file("new").exists());

    bench.redo().unwrap();
    assert_eq!((bench.read("a.txt"), bench.read("new/b.txt").unwrap().as_str()), (None, "ONE\ntwo\nthree\nmine\n"));
}

#[test]
fn a_directory_that_was_there_before_stays_when_its_new_file_goes() {
    let bench = Bench::new(&[]);
    fs::create_dir(bench.file("empty")).unwrap();
    bench.revert(bench.change(Cause::Step(0), &[bench.edit("empty/deep/a.txt", Some("a\n"))])).unwrap();
    assert!(bench.file("empty").is_dir() && !bench.file("empty/deep").exists());
}

#[test]
fn a_file_can_give_way_to_a_directory_and_come_back() {
    let bench = Bench::new(&[("thing", "a\n")]);
    let step = bench.change(Cause::Step(0), &[bench.edit("thing", None), bench.edit("thing/inner", Some("b\n"))]);
    bench.revert(step).unwrap();
    assert_eq!(bench.read("thing").unwrap(), "a\n");
}

#[test]
fn a_new_file_that_was_changed_since_is_not_deleted() {
    let bench = Bench::new(&[]);
    let step = bench.change(Cause::Step(0), &[bench.edit("a.txt", Some("a\n"))]);
    bench.write("a.txt", "a\nmine\n");
    assert_eq!(bench.revert(step).unwrap_err()[0].to_string(), "a.txt: it would be deleted, but was changed since");
}

#[test]
fn a_change_that_loses_a_race_for_one_file_leaves_all_of_them() {
    let bench = Bench::new(&[("a.txt", "a\n"), ("b.txt", "b\n")]);
    let edits = [bench.edit("a.txt", Some("A\n")), bench.edit("b.txt", Some("B\n"))];
    bench.write("b.txt", "mine\n");
    let label = Label { cause: Cause::Step(0), notes: Vec::new() };
    assert!(matches!(bench.journal.change(bench.run, label, &edits, &bench.disk), Err(Error::Changed(_))));
    assert_eq!((bench.read("a.txt").unwrap(), bench.read("b.txt").unwrap()), ("a\n".into(), "mine\n".into()));
    assert_eq!(bench.journal.history(bench.run).all().len(), 0);
}

#[test]
fn bytes_that_are_not_text_come_back_exactly() {
    let bench = Bench::new(&[]);
    fs::write(bench.file("a.bin"), b"\xff\x00\r\n\xfe").unwrap();
    let edit = Edit { after: Some(Content::file(*b"\x01\xff")), ..bench.edit("a.bin", None) };
    bench.revert(bench.change(Cause::Step(0), &[edit])).unwrap();
    assert_eq!(fs::read(bench.file("a.bin")).unwrap(), b"\xff\x00\r\n\xfe");
}

#[test]
fn a_step_done_again_cannot_be_redone_as_well() {
    let bench = Bench::new(&[("a.txt", "a\n")]);
    bench.revert(bench.change(Cause::Step(0), &[bench.edit("a.txt", Some("first\n"))])).unwrap();
    bench.change(Cause::Step(0), &[bench.edit("a.txt", Some("second\n"))]);
    assert!(bench.journal.history(bench.run).reverts().next().is_none());
}

#[test]
fn a_torn_last_record_is_dropped_and_written_over() {
    let mut bench = Bench::new(&[("a.txt", "a\n")]);
    let step = bench.change(Cause::Step(0), &[bench.edit("a.txt", Some("A\n"))]);
    let log = bench.directory.path().join("journal/runs/1.jsonl");
    fs::File::options().append(true).open(log).unwrap().write_all(br#"{"begin":{"checkp"#).unwrap();
    bench.reopen();
    bench.revert(step).unwrap();
    bench.reopen();
    assert!(bench.journal.unreadable().is_empty());
    assert_eq!(bench.journal.history(bench.run).all().len(), 2);
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_directory_that_became_a_link() {
    let bench = Bench::new(&[("src/a.txt", "a\n")]);
    let step = bench.change(Cause::Step(0), &[bench.edit("src/a.txt", Some("A\n"))]);
    let outside = bench.directory.path().join("outside");
    fs::rename(bench.file("src"), &outside).unwrap();
    std::os::unix::fs::symlink(&outside, bench.file("src")).unwrap();
    assert!(bench.revert(step).is_err());
    assert_eq!(fs::read_to_string(outside.join("a.txt")).unwrap(), "A\n");
}
