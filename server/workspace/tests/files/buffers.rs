use std::fs;
use std::sync::Arc;

use cairn_workspace::{
    BufferState, ClientId, Directories, Position, Positions, RelPath, Workspace, compute_edits, same_text,
};
use tempfile::TempDir;

fn opened(disk: &str, buffer: &str) -> (TempDir, Arc<Workspace>, RelPath) {
    let scratch = tempfile::tempdir().unwrap();
    let workspace = Workspace::open(scratch.path(), Directories::under(&scratch.path().join("home"))).unwrap();
    let path = RelPath::new("a.txt").unwrap();
    fs::write(workspace.absolute(&path), disk).unwrap();
    workspace.set_buffer(ClientId(1), &path, 1, buffer.into());
    (scratch, workspace, path)
}

#[test]
fn an_unsaved_buffer_reads_as_saving_it_would_leave_the_file() {
    let (_scratch, workspace, path) = opened("\u{feff}red\r\n", "red\nblue\n");
    assert_eq!(workspace.read(&path).unwrap().as_deref(), Some("\u{feff}red\r\nblue\r\n"));
    workspace.close_all_buffers(ClientId(1));
    assert_eq!(workspace.read(&path).unwrap().as_deref(), Some("\u{feff}red\r\n"));
}

#[test]
fn a_buffer_without_changes_does_not_hide_a_write_to_the_disk() {
    let (_scratch, workspace, path) = opened("red\n", "red\n");
    fs::write(workspace.absolute(&path), "blue\n").unwrap();
    assert_eq!(workspace.read(&path).unwrap().as_deref(), Some("blue\n"));
}

#[test]
fn a_save_is_noticed_without_the_editors_word() {
    let (_scratch, workspace, path) = opened("red\n", "blue\n");
    assert_eq!(workspace.dirty_paths(), std::slice::from_ref(&path));
    fs::write(workspace.absolute(&path), "blue\n").unwrap();
    assert_eq!(workspace.dirty_paths(), []);
}

#[test]
fn merges_unsaved_changes_with_later_changes_on_disk() {
    let cases = [
        ("a\nb\nc\n", "a\nb\nC\n", BufferState::Clean, "a\nb\nC\n"),
        ("A\nb\nc\n", "a\nb\nC\n", BufferState::Modified, "A\nb\nC\n"),
        ("A\nb\nc\n", "a\r\nb\r\nC\r\n", BufferState::Modified, "A\r\nb\r\nC\r\n"),
        ("A\nb\nc\n", "x\nb\nc\n", BufferState::Conflicted, "A\nb\nc\n"),
    ];
    for (buffer_text, disk_text, expected_state, expected_content) in cases {
        let (_scratch, workspace, path) = opened("a\nb\nc\n", "a\nb\nc\n");
        workspace.set_buffer(ClientId(1), &path, 2, buffer_text.into());
        fs::write(workspace.absolute(&path), disk_text).unwrap();
        assert_eq!(workspace.buffers(&path)[0].state, expected_state);
        assert_eq!(workspace.read(&path).unwrap().as_deref(), Some(expected_content));
    }
}

#[test]
fn columns_count_utf16_units_and_never_split_a_character() {
    let text = "\u{feff}s = \"🦀é\"; go();\r\nend";
    let (positions, go) = (Positions::new(text), text.find("go").unwrap());
    assert_eq!(positions.position(go), Position { line: 0, character: 11 });
    assert_eq!(positions.offset(Position { line: 0, character: 11 }), go);
    assert_eq!(positions.offset(Position { line: 0, character: 6 }), text.find('🦀').unwrap());
    assert_eq!(positions.offset(Position { line: 0, character: 99 }), text.find('\r').unwrap());
    assert_eq!(positions.offset(Position { line: 9, character: 0 }), text.len());
}

#[test]
fn edits_turn_any_buffer_into_any_text() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = |line_end: &str| -> String {
        (0..random.usize(..12)).map(|_| *random.choice(&["a", "🦀", "é", line_end, line_end]).unwrap()).collect()
    };
    for line_end in ["\n", "\r\n"].repeat(150) {
        let (old, new) = (text(line_end), text(line_end));
        let (mut edited, positions) = (old.clone(), Positions::new(&old));
        for edit in compute_edits(&old, &new).iter().rev() {
            edited.replace_range(positions.offset(edit.start)..positions.offset(edit.end), &edit.text);
        }
        assert!(same_text(&edited, &new), "{old:?} -> {new:?} gave {edited:?}");
    }
}
