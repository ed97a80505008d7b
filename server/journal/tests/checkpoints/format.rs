use std::fs;

use crate::Bench;

#[test]
fn a_log_from_a_later_release_is_named_and_nothing_is_collected() {
    let mut bench = Bench::new(&[]);
    fs::write(bench.directory.path().join("journal/runs/2.jsonl"), "{\"format\":99}\n{\"unknown\":1}\n").unwrap();
    bench.reopen();
    assert!(bench.journal.unreadable()[&2].contains("has format 99"));
    assert!(bench.journal.sweep(&cairn_journal::SweepPlan::default()).is_err());
    assert_eq!(bench.journal.start_run(Vec::new()).unwrap(), 3);
}
