//! Moves that are verified together give the changes that they give one by one.

use cairn_change::{MoveBatch, Staging};

use crate::snapshot;

#[test]
fn stages_dependent_file_and_directory_moves_as_it_would_one_by_one() {
    let start = snapshot(&[
        ("main.ts", "import './a'; import './b'; import './ui'; import './net/util';\n"),
        ("a.ts", "import './b.js'; import './ui/util';\n"),
        ("b.ts", "import './a'; import './main';\n"),
        ("ui/index.ts", "import './util'; import '../b';\n"),
        ("ui/util.ts", "import '../net/util';\n"),
        ("net/util.ts", "export {};\n"),
    ]);
    let moves = [("a.ts", "lib/a.ts"), ("ui", "lib/view"), ("b.ts", "lib/b.ts"), ("net", "io/net")];
    let mut batched = Staging::new(&start);
    let mut batch = MoveBatch::prepare(&mut batched, moves.into_iter()).unwrap();
    let mut sequential = Staging::new(&start);
    for (from, to) in moves {
        sequential.relocate(from, to).unwrap();
        assert_eq!(batch.stage_next_move(&mut batched), Some(sequential.take_changes()), "{from}");
    }
}
