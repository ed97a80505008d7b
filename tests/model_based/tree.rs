//! The workspace's files, and the markers in them.
//!
//! A marker is a unique word: `user7` in a line that the user wrote, and `step2v3` in whatever version 3 of step 2
//! writes, be it a line, a symbol's name or a file's name. The absence of [`DELETED_FILE`] counts as the marker
//! [`DELETION_MARKER`], so that a deletion is checked like any other change.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use cairn_test_support::Project;
use regex::Regex;

pub const MAX_STEP_COUNT: usize = 6;
/// Any number of steps may change these. The first declares the symbols that steps rename, and the second uses them.
pub const SHARED_FILES: [&str; 3] = ["src/a.ts", "src/b.ts", "src/c.ts"];
/// At most one step of a plan moves, deletes or overwrites each of these three.
pub const MOVED_FILE: &str = "src/moved.ts";
pub const DELETED_FILE: &str = "src/deleted.ts";
pub const OVERWRITTEN_FILE: &str = "src/overwritten.ts";
/// Only the user creates this file.
pub const USER_FILE: &str = "src/notes.ts";
pub const DELETION_MARKER: &str = "deletion";
/// The first line of every initial file. No step changes a line near it.
pub const HEADER_LINE: &str = "// header";

pub type Markers = BTreeSet<String>;
/// The text of each file, by path.
pub type Files = BTreeMap<String, String>;

pub fn format_anchor_line(step_number: usize) -> String {
    format!("// anchor {step_number}")
}

pub fn create_initial_files(project: &Project) {
    for path in SHARED_FILES.into_iter().chain([MOVED_FILE, DELETED_FILE, OVERWRITTEN_FILE]) {
        let mut text = format!("{HEADER_LINE}\n// {path}\n");
        for number in 1..=MAX_STEP_COUNT {
            text += &format!("// before {number}\n{}\n// after {number}\n", format_anchor_line(number));
            if path == SHARED_FILES[0] {
                text += &format!("export function symbol{number}() {{}}\n");
            } else if path == SHARED_FILES[1] {
                text += &format!("import {{ symbol{number} }} from \"./a\"; symbol{number}();\n");
            }
        }
        project.write(path, text + "// footer\n");
    }
}

/// Reads every file but the plan, which names markers without being a result.
pub fn read_source_files(project: &Project) -> Files {
    let source_files = project.tree().into_iter().filter(|(path, _)| path.starts_with("src/"));
    source_files.map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap())).collect()
}

/// Returns the markers of one file. `text` is `None` if the file does not exist.
pub fn find_markers(path: &str, text: Option<&str>) -> Markers {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new("user[0-9]+|step[0-9]+v[0-9]+").unwrap());
    match text {
        Some(text) => PATTERN.find_iter(path).chain(PATTERN.find_iter(text)).map(|word| word.as_str().into()).collect(),
        None if path == DELETED_FILE => [DELETION_MARKER.into()].into(),
        None => Markers::new(),
    }
}

/// Inserts a comment with `marker` after line `line_index`, modulo the number of lines.
pub fn insert_marker_line(text: &str, line_index: usize, marker: &str) -> String {
    let marker_line = format!("// {marker}\n");
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    lines.insert(line_index.checked_rem(lines.len()).map_or(0, |index| index + 1), &marker_line);
    lines.concat()
}

/// The disk and the editor's buffers at one moment.
#[derive(Default)]
pub struct Snapshot {
    pub files: Files,
    /// How many files on disk hold each marker.
    pub disk_markers: BTreeMap<String, usize>,
    pub buffer_markers: Markers,
}

impl Snapshot {
    pub fn new(files: Files, buffers: &Files) -> Self {
        let mut disk_markers = BTreeMap::new();
        let paths: BTreeSet<&str> = files.keys().map(String::as_str).chain([DELETED_FILE]).collect();
        for marker in paths.into_iter().flat_map(|path| find_markers(path, files.get(path).map(String::as_str))) {
            *disk_markers.entry(marker).or_default() += 1;
        }
        let buffer_markers = buffers.iter().flat_map(|(path, text)| find_markers(path, Some(text))).collect();
        Self { files, disk_markers, buffer_markers }
    }

    pub fn is_on_disk(&self, marker: &str) -> bool {
        self.disk_markers.contains_key(marker)
    }

    pub fn list_markers(&self) -> impl Iterator<Item = &String> {
        self.disk_markers.keys().chain(&self.buffer_markers)
    }
}
