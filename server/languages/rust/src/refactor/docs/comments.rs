//! Finds the Markdown in a file, and tells its prose from its doc tests.

use std::ops::Range;
use std::sync::Arc;

use cairn_language_api::FileId;

use crate::syntax::Tokens;

/// All the documentation in one file. Lines are bytes of `text`, without their comment marks.
pub(super) struct Page {
    pub file: FileId,
    /// The Rust file that it is in, or that includes it.
    pub source: FileId,
    pub text: Arc<str>,
    pub prose: Vec<Range<usize>>,
    pub blocks: Vec<Block>,
}

/// A fenced block of Rust.
pub(super) struct Block {
    pub lines: Vec<Range<usize>>,
    /// False for `ignore` and `compile_fail`.
    pub must_compile: bool,
}

impl Page {
    pub fn of_comments(file: FileId, text: Arc<str>) -> Self {
        let mut page = Self::empty(file, file, &text);
        let tokens = Tokens::new(&text);
        for next in 0..=tokens.count() {
            let start = next.checked_sub(1).map_or(0, |previous| tokens.range(previous).end);
            let lines = split_lines(&text, start..tokens.range(next).start.max(start));
            let mut block = None;
            page.read(lines.filter_map(|line| strip_comment_marks(&text, line, &mut block)));
        }
        page
    }

    pub fn of_markdown(file: FileId, source: FileId, text: Arc<str>) -> Self {
        let mut page = Self::empty(file, source, &text);
        page.read(split_lines(&text, 0..text.len()));
        page
    }

    fn empty(file: FileId, source: FileId, text: &Arc<str>) -> Self {
        Page { file, source, text: text.clone(), prose: Vec::new(), blocks: Vec::new() }
    }

    fn read(&mut self, mut lines: impl Iterator<Item = Range<usize>>) {
        while let Some(line) = lines.next() {
            let written = self.text[line.clone()].trim();
            let info = written.trim_start_matches(['`', '~']);
            let fence = &written[..written.len() - info.len()];
            if fence.len() < 3 || info.contains('`') {
                self.prose.push(line);
                continue;
            }
            let inside = lines.by_ref().take_while(|line| !self.text[line.clone()].trim_start().starts_with(fence));
            let lines = inside.collect();
            let words = || info.split([',', ' ']).filter(|word| !word.is_empty());
            let is_excused = |word: &str| matches!(word, "ignore" | "compile_fail");
            let is_option = |word: &str| {
                is_excused(word) || word.starts_with("edition") || matches!(word, "no_run" | "should_panic")
            };
            if words().any(|word| word == "rust") || words().all(is_option) {
                self.blocks.push(Block { lines, must_compile: !words().any(is_excused) });
            }
        }
    }
}

fn split_lines(text: &str, bytes: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    text[bytes.clone()].split_inclusive('\n').scan(bytes.start, |end, line| {
        *end += line.len();
        Some(*end - line.len()..*end)
    })
}

/// `None` for a line that is no documentation. `block` tells of the block comment that is open, if it is documentation.
fn strip_comment_marks(text: &str, line: Range<usize>, block: &mut Option<bool>) -> Option<Range<usize>> {
    let written = text[line.clone()].trim_start_matches('\u{feff}').trim_start();
    let after = |marks: [&str; 2]| marks.into_iter().find_map(|mark| written.strip_prefix(mark));
    let content = match *block {
        Some(is_doc) => is_doc.then(|| written.strip_prefix("* ").unwrap_or(written)),
        None if written.starts_with("/*") => {
            let content = after(["/**", "/*!"]).filter(|rest| !rest.starts_with('*'));
            *block = Some(content.is_some());
            content
        }
        None => after(["///", "//!"]).filter(|rest| !rest.starts_with('/')),
    };
    block.take_if(|_| written.contains("*/"));
    content.map(|content| line.end - content.len()..line.end)
}
