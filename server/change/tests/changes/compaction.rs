use std::sync::Arc;

use cairn_change::{ChangeSet, ChangeSetCompactor, Content};
use cairn_workspace::RelPath;

#[test]
fn restores_compacted_change_sets_exactly() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut compactor = ChangeSetCompactor::default();
    let mut text: Arc<str> = "aéè€\n".repeat(2_000).into();
    let mut pairs = Vec::new();
    for _ in 0..300 {
        let start = text.floor_char_boundary(random.usize(..text.len()));
        let end = text.floor_char_boundary(start + random.usize(..12));
        let inserted = random.choice(["", "é", "è", "ĩ", "₭", "a\n"]).unwrap();
        let edited: Arc<str> = [&text[..start], inserted, &text[end..]].concat().into();
        if edited != text {
            let mut changes = ChangeSet::default();
            changes.record(RelPath::new("a.txt").unwrap(), Content::Text(text), Content::Text(edited.clone()));
            pairs.push((compactor.compact_changes(changes.clone()), changes));
            text = edited;
        }
    }
    assert!(pairs.iter().all(|(compacted, original)| compacted == original));
}
