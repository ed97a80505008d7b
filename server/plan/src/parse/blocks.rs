//! Splits a plan into headings, fenced blocks and other lines.
//!
//! This is deliberately looser than CommonMark, where a key indented by a tab is code, `##Steps` is a paragraph and a
//! rule under a line of prose is a heading. Each of those would silently change what a plan does.

use super::heading::Section;
use super::keys::{Labelled, STEP_KEYS};
use crate::{Code, Diagnostic, Located};

/// A plan's text. Parsing works on slices of it, which it can place again.
pub(crate) struct Source<'a> {
    text: &'a str,
    lines: Vec<&'a str>,
}

pub(crate) enum Block<'a> {
    Heading {
        level: usize,
        text: &'a str,
        line: &'a str,
    },
    /// `whole` includes the fence lines. `content` has `\n` line ends and loses the fence's indentation.
    Fence {
        whole: &'a str,
        content: Located,
    },
    Line(&'a str),
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        let separator = if text.contains('\n') { '\n' } else { '\r' };
        let lines = text.trim_start_matches('\u{feff}').split(separator).map(|line| line.trim_end_matches('\r'));
        Self { text, lines: lines.collect() }
    }

    pub fn offset(&self, part: &str) -> usize {
        part.as_ptr() as usize - self.text.as_ptr() as usize
    }

    /// `value`, placed at `part`, which must be a slice of this source.
    pub fn locate<T>(&self, part: &str, value: T) -> Located<T> {
        let start = self.offset(part);
        let line = self.lines.partition_point(|line| self.offset(line) <= start).max(1);
        Located { value, line: line as u32, span: start..start + part.len() }
    }

    pub fn quote(&self, part: &str) -> Located {
        self.locate(part, part.to_owned())
    }

    pub fn error(&self, part: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Code::Syntax, &self.locate(part, ()), message)
    }

    pub fn warning(&self, part: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::warning(Code::Syntax, &self.locate(part, ()), message)
    }

    pub fn first_line(&self) -> &'a str {
        self.lines[0]
    }

    pub fn blocks(&self, problems: &mut Vec<Diagnostic>) -> Vec<Block<'a>> {
        let margin = self.lines.iter().find(|line| !line.trim().is_empty()).map_or(0, |line| indent(line));
        let mut blocks = Vec::new();
        let mut titled = false;
        let mut next = self.front_matter_length();
        problems.extend(self.lines[..next].iter().find_map(|line| self.unknown_format(line)));
        while let Some(&line) = self.lines.get(next) {
            let rest = &self.lines[next + 1..];
            next += 1;
            if let Some(fence) = Fence::opened_by(line) {
                let length = fence.length_of(rest).unwrap_or_else(|| {
                    let message = "this fenced block is never closed; end it with a line like this one";
                    problems.push(self.error(line.trim(), message));
                    rest.len()
                });
                if fence.ends_at_inner_fence(rest, length) {
                    let message = "this block ends at a fence inside it; open and close it with a longer fence";
                    problems.push(self.error(line.trim(), message));
                }
                blocks.push(self.fenced(line, &fence, rest, length));
                next += length + 1;
            } else if line.trim_start().starts_with("<!--") {
                match self.lines[next - 1..].iter().position(|line| line.contains("-->")) {
                    Some(length) => next += length,
                    None => {
                        problems.push(self.error(line.trim(), "this comment is never closed; end it with `-->`"));
                        break;
                    }
                }
            } else if let Some((level, text)) = hashed_heading(line, margin, titled) {
                titled = true;
                blocks.push(Block::Heading { level, text, line });
            } else if let Some(level) = rest.first().and_then(|under| underlined_heading(line, under, titled)) {
                titled = true;
                blocks.push(Block::Heading { level, text: line.trim(), line });
                next += 1;
            } else {
                blocks.push(Block::Line(without_comment(line)));
            }
        }
        blocks
    }

    /// A plan is in format 1 unless its front matter says otherwise.
    fn unknown_format(&self, line: &str) -> Option<Diagnostic> {
        let format = line.strip_prefix("cairn-format:")?.trim().trim_matches(['"', '\'']);
        (format != "1").then(|| self.error(line, format!("this cairn reads plan format 1, not {format}; upgrade it")))
    }

    fn front_matter_length(&self) -> usize {
        let is_rule = |line: &&str| line.trim_end() == "---";
        let closing = self.lines[1..].iter().take_while(|line| !line.starts_with("# ")).position(is_rule);
        closing.filter(|_| is_rule(&self.lines[0])).map_or(0, |closing| closing + 2)
    }

    fn fenced(&self, opening: &'a str, fence: &Fence, rest: &[&'a str], length: usize) -> Block<'a> {
        let mut content = String::new();
        for line in &rest[..length] {
            let cut = line.chars().take(fence.indent).take_while(|c| c.is_whitespace()).map(char::len_utf8).sum();
            content.push_str(&line[cut..]);
            content.push('\n');
        }
        let last = rest.get(length).or(rest.last()).unwrap_or(&opening);
        let whole = &self.text[self.offset(opening)..self.offset(last) + last.len()];
        Block::Fence { whole, content: self.locate(whole, content) }
    }
}

pub(crate) fn indent(line: &str) -> usize {
    line.chars().take_while(|c| c.is_whitespace()).count()
}

fn is_step_key(line: &str) -> bool {
    Labelled::read(line).is_some_and(|label| label.is_bullet && STEP_KEYS.iter().any(|(key, _)| *key == label.key()))
}

struct Fence {
    mark: char,
    length: usize,
    indent: usize,
    is_diff: bool,
    is_markdown: bool,
}

impl Fence {
    fn opened_by(line: &str) -> Option<Self> {
        let text = line.trim();
        let mark = text.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let info = text.trim_start_matches(mark);
        let length = text.len() - info.len();
        let is_diff = ["diff", "patch"].iter().any(|name| info.trim().eq_ignore_ascii_case(name));
        let is_markdown = ["markdown", "md", "mdx"].iter().any(|name| info.trim().eq_ignore_ascii_case(name));
        (length >= 3 && !info.contains(mark)).then(|| Self { mark, length, indent: indent(line), is_diff, is_markdown })
    }

    /// Returns `true` if the fence after `length` lines of Markdown opens a code block of that Markdown: text follows it
    /// at once, and then a bare fence that no key or heading of the plan precedes.
    fn ends_at_inner_fence(&self, below: &[&str], length: usize) -> bool {
        let following_lines = below.get(length + 1..).unwrap_or_default();
        let is_plan_line = |line: &&str| line.starts_with("##") || is_step_key(line);
        let is_bare_fence =
            |line: &&str| line.trim().len() >= self.length && line.trim().chars().all(|mark| mark == self.mark);
        let next_fence =
            following_lines.iter().take_while(|line| !is_plan_line(line)).find(|line| Self::opened_by(line).is_some());
        self.is_markdown
            && following_lines.first().is_some_and(|line| !line.trim().is_empty())
            && next_fence.is_some_and(is_bare_fence)
    }

    /// How many of the lines below it the block holds. `None` if it is never closed.
    fn length_of(&self, below: &[&str]) -> Option<usize> {
        let closes = |line: &str, slack: usize| {
            let text = line.trim();
            text.len() >= self.length && text.chars().all(|c| c == self.mark) && indent(line) <= self.indent + slack
        };
        if !self.is_diff {
            return below.iter().position(|line| closes(line, 3));
        }
        // In a diff of a Markdown file, a fence behind one space is a line of context. But editors also indent the
        // closing fence like the line above it, so the last such fence counts if the plan plainly goes on after it.
        let goes_on = |line: &&str| {
            let opens_block = Self::opened_by(line).is_some() && !closes(line, usize::MAX / 2);
            indent(line) <= self.indent && (line.starts_with("##") || opens_block || is_step_key(line))
        };
        let end = below.iter().position(|line| closes(line, 0) || goes_on(line)).unwrap_or(below.len());
        let indented = below[..end].iter().rposition(|line| closes(line, 3));
        let exact = || below[end..].iter().position(|line| closes(line, 0)).map(|more| end + more);
        indented.filter(|_| below.get(end).is_none_or(goes_on)).or_else(exact)
    }
}

fn hashed_heading(line: &str, margin: usize, titled: bool) -> Option<(usize, &str)> {
    let marked = line.trim();
    let text = marked.trim_start_matches('#');
    let level = marked.len() - text.len();
    // After the title, `#[derive]`, `#12` and an indented `# comment` are prose.
    let is_prose = level == 1 && titled && (!text.starts_with(char::is_whitespace) || indent(line) > margin + 3);
    if level == 0 || is_prose {
        return None;
    }
    let text = without_comment(text).trim_end();
    let unclosed = text.trim_end_matches('#');
    Some((level, if unclosed.ends_with(' ') { unclosed } else { text }.trim()))
}

fn underlined_heading(line: &str, under: &str, titled: bool) -> Option<usize> {
    let is_rule_of = |mark| under.trim().len() >= 2 && under.trim().chars().all(|c| c == mark);
    if !titled && is_rule_of('=') && !line.trim().is_empty() {
        return Some(1);
    }
    ((is_rule_of('-') || is_rule_of('=')) && Section::named(line).is_some()).then_some(2)
}

fn without_comment(line: &str) -> &str {
    match line.rfind("<!--") {
        Some(start) if line.trim_end().ends_with("-->") => &line[..start],
        _ => line,
    }
}
