//! Steps, the user's edits, reverts, redos and restarts in random order, against a model of what each line must be.

use std::collections::BTreeSet;

use cairn_journal::Cause;

use crate::Bench;

const FILES: [&str; 2] = ["a.txt", "src/b.txt"];
const LINES: usize = 16;

/// Everything ever written to a line, oldest first, with the checkpoint that wrote it; the user has none.
type Writes = Vec<(Option<u32>, String)>;

#[test]
fn no_order_of_steps_edits_reverts_and_redos_loses_what_the_user_wrote() {
    let mut clean_reverts = 0;
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut bench = Bench::new(&[]);
        let line_end = if seed % 2 == 0 { "\n" } else { "\r\n" };
        let mut lines: [Vec<Writes>; 2] =
            FILES.map(|_| (0..LINES).map(|n| vec![(None, format!("line {n}"))]).collect());
        let (mut undone, mut redoable) = (BTreeSet::new(), Vec::new());
        let text = |lines: &[Writes], undone: &BTreeSet<u32>| -> String {
            let stands = |(by, _): &&(Option<u32>, String)| !by.is_some_and(|by| undone.contains(&by));
            lines.iter().map(|writes| format!("{}{line_end}", writes.iter().rfind(stands).unwrap().1)).collect()
        };
        FILES.iter().zip(&lines).for_each(|(name, lines)| bench.write(name, &text(lines, &undone)));

        for turn in 0..40 {
            let (file, line) = (random.usize(..FILES.len()), random.usize(..LINES));
            let history = bench.journal.history(bench.run);
            match random.u8(..10) {
                0..3 => {
                    let number = history.all().len() as u32;
                    let files = if random.bool() { 0..FILES.len() } else { file..file + 1 };
                    let edit = |file: usize| {
                        lines[file][line].push((Some(number), format!("step {turn}")));
                        bench.edit(FILES[file], Some(&text(&lines[file], &undone)))
                    };
                    bench.change(Cause::Step(turn), &files.map(edit).collect::<Vec<_>>());
                }
                3..5 => {
                    lines[file][line].push((None, format!("user {turn}")));
                    bench.write(FILES[file], &text(&lines[file], &undone));
                }
                5..8 => {
                    let standing: Vec<u32> = history.applied().map(|checkpoint| checkpoint.number).collect();
                    if let Some(number) = random.choice(standing).filter(|&number| bench.revert(number).is_ok()) {
                        undone.insert(number);
                        redoable.push(number);
                        clean_reverts += 1;
                    }
                }
                8 if !redoable.is_empty() && bench.redo().is_ok() => assert!(undone.remove(&redoable.pop().unwrap())),
                _ => bench.reopen(),
            }
            for (name, lines) in FILES.iter().zip(&lines) {
                assert_eq!(bench.read(name).unwrap(), text(lines, &undone), "seed {seed}, turn {turn}, {name}");
            }
        }
    }
    assert!(clean_reverts > 20, "only {clean_reverts} reverts went through");
}
