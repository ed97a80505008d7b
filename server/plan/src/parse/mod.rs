//! From text to a [`Plan`]. What cannot be read becomes a problem of the plan, and the rest is still read.

mod blocks;
mod entries;
mod heading;
mod inherit;
pub(crate) mod keys;
mod sections;
mod step;
mod values;

use std::collections::HashMap;

use self::blocks::{Block, Source};
pub(crate) use self::heading::{SECTIONS, Section};
use self::keys::Labelled;
pub(crate) use self::values::REMARKS;
use crate::{Code, Diagnostic, Located, Plan, Step};

/// The largest plan that is read, in bytes.
pub const MAX_PLAN_BYTES: usize = 16 << 20;
/// The most steps and phases a plan may have.
const MAX_NODES: usize = 10_000;
/// How deep a goal tree may be.
const MAX_DEPTH: usize = 32;

/// What the blocks under a heading belong to.
enum Part {
    Title,
    Section(Section),
    Node {
        id: String,
        title: String,
        level: usize,
    },
    /// A section that cairn has no use for.
    Other,
}

/// A heading that starts a part, and its place among the blocks.
struct Start<'a> {
    part: Part,
    position: usize,
    text: &'a str,
    line: &'a str,
}

impl Plan {
    /// Reads a plan. This never fails: see [`problems`](Self::problems).
    pub fn parse(text: &str) -> Self {
        let mut plan = Self { text: text.into(), ..Self::default() };
        if text.len() > MAX_PLAN_BYTES {
            let message = format!("the plan is larger than {} MiB; split it into several", MAX_PLAN_BYTES >> 20);
            plan.problems.push(Diagnostic::error(Code::Syntax, &Located { value: (), line: 1, span: 0..0 }, message));
            return plan;
        }
        let source = Source::new(text);
        let blocks = source.blocks(&mut plan.problems);
        let starts = starts(&source, &blocks, &mut plan.problems);
        let mut tree = Tree::default();
        for (number, start) in starts.iter().enumerate() {
            let next = starts.get(number + 1);
            let body = &blocks[start.position + 1..next.map_or(blocks.len(), |next| next.position)];
            match &start.part {
                Part::Title => plan.title = heading::title(start.text),
                Part::Section(section) => sections::read(&source, *section, body, &mut plan),
                Part::Node { id, title, level } => {
                    let span = source.offset(start.line)..next.map_or(text.len(), |next| source.offset(next.line));
                    let heading = source.locate(start.line.trim(), ());
                    let mut node = Step { id: id.clone(), title: title.clone(), heading, span, ..Step::default() };
                    tree.stated.push(step::read(&source, body, &mut node, &mut plan.problems));
                    if !tree.add(node, *level, &mut plan) {
                        break;
                    }
                }
                Part::Other => {}
            }
            let end = next.map_or(text.len(), |next| source.offset(next.line));
            append_guidance(&mut plan.guidance, start, &text[source.offset(start.line)..end]);
            plan.problems.extend(stray_keys(&source, start, body));
        }
        require_parts(&source, &starts, &mut plan);
        inherit::settle(&mut plan, &tree.stated);
        crate::hash::fill(&mut plan);
        let mut problems = std::mem::take(&mut plan.problems);
        problems
            .iter_mut()
            .for_each(|problem| problem.step = plan.node_at(problem.span.start).map(|node| node.id.clone()));
        problems.sort_by_key(|problem| (problem.span.start, !problem.is_error()));
        problems.dedup_by(|later, earlier| later.span.start == earlier.span.start && !later.is_error());
        Self { problems, ..plan }
    }
}

/// Adds `part_text`, which begins with its heading, unless it is empty or approved in another way.
fn append_guidance(guidance: &mut String, start: &Start, part_text: &str) {
    let body = part_text.strip_prefix(start.line).unwrap_or(part_text).trim();
    let text = match start.part {
        _ if body.is_empty() => return,
        Part::Node { .. } | Part::Section(Section::Scope | Section::Setup | Section::Verification) => return,
        Part::Title | Part::Section(Section::Context) => body,
        Part::Section(_) | Part::Other => part_text.trim(),
    };
    guidance.push_str(if guidance.is_empty() { "" } else { "\n\n" });
    guidance.push_str(&text.replace("\r\n", "\n"));
}

/// Whether a Markdown text is meant as a plan: it has a title and a Steps section with a step that has a key.
pub fn looks_like_plan(text: &str) -> bool {
    let source = Source::new(text);
    let blocks = source.blocks(&mut Vec::new());
    let starts = starts(&source, &blocks, &mut Vec::new());
    let steps = starts.iter().find(|start| matches!(start.part, Part::Section(Section::Steps)));
    steps.is_some_and(|steps| blocks[steps.position..].iter().any(|block| key_of(block, &keys::STEP_KEYS).is_some()))
}

/// A warning that names the sections of a full plan which a text lacks, if it lacks any.
pub fn missing_sections(text: &str) -> Option<Diagnostic> {
    let source = Source::new(text);
    let starts = starts(&source, &source.blocks(&mut Vec::new()), &mut Vec::new());
    let has = |section| starts.iter().any(|start| matches!(start.part, Part::Section(found) if found == section));
    let missing: Vec<_> = SECTIONS.iter().filter(|(_, section)| !has(*section)).map(|(name, _)| *name).collect();
    let message = format!("a drafted plan should have these sections too: {}", missing.join(", "));
    (!missing.is_empty()).then(|| source.warning(source.first_line(), message))
}

/// A run of backticks that is longer than any in `text`.
pub fn fence_for(text: &str) -> String {
    "`".repeat(text.split(|letter| letter != '`').map(str::len).fold(2, usize::max) + 1)
}

/// A Markdown block that nothing in `text` can close.
pub fn fenced(language: &str, text: &str) -> String {
    let fence = fence_for(text);
    let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    format!("{fence}{language}\n{text}{end}{fence}\n")
}

/// The section that holds the byte at `offset`.
pub(crate) fn section_at(text: &str, offset: usize) -> Option<Section> {
    let source = Source::new(text.get(..offset)?);
    match starts(&source, &source.blocks(&mut Vec::new()), &mut Vec::new()).last()?.part {
        Part::Section(section) => Some(section),
        Part::Node { .. } => Some(Section::Steps),
        Part::Title | Part::Other => None,
    }
}

fn starts<'a>(source: &Source<'a>, blocks: &[Block<'a>], problems: &mut Vec<Diagnostic>) -> Vec<Start<'a>> {
    let mut starts: Vec<Start> = Vec::new();
    let (mut in_steps, mut section_level) = (false, usize::MAX);
    // The levels of the first and of the latest node.
    let mut node_levels: Option<(usize, usize)> = None;
    for (position, block) in blocks.iter().enumerate() {
        let &Block::Heading { level, text, line } = block else { continue };
        let number = heading::numbered(text).filter(|_| in_steps);
        let section = Section::named(text).filter(|_| match (&number, node_levels) {
            (Some(_), levels) => level <= section_level && levels.is_none_or(|(first, _)| level < first),
            (None, Some((first, _))) if in_steps => level <= first.max(section_level),
            (None, _) => true,
        });
        let part = match (section, number) {
            _ if starts.is_empty() && section.is_none_or(|section| level == 1 && section != Section::Steps) => {
                Part::Title
            }
            (Some(section), _) => {
                (in_steps, section_level) = (section == Section::Steps, level);
                Part::Section(section)
            }
            (None, Some((id, title))) => {
                node_levels = Some((node_levels.map_or(level, |(first, _)| first), level));
                Part::Node { id, title, level }
            }
            (None, None) if level <= section_level => {
                if let Some(name) = Section::misspelt_as(text) {
                    let message = format!("there is no such section; did you mean `{name}`?");
                    problems.push(source.error(text, message).or_write(name));
                }
                (in_steps, section_level) = (false, level);
                Part::Other
            }
            (None, None) if in_steps && node_levels.is_none_or(|(_, latest)| level <= latest) => Part::Other,
            (None, None) => continue,
        };
        starts.push(Start { part, position, text, line });
    }
    starts
}

/// The name of the block's key, if it is a bullet with one of these.
fn key_of<'a>(block: &Block<'a>, keys: &[(&str, &str)]) -> Option<&'a str> {
    let &Block::Line(line) = block else { return None };
    let label = Labelled::read(line).filter(|label| label.is_bullet)?;
    keys.iter().any(|(key, _)| *key == label.key()).then_some(label.name)
}

/// The name of the block's key, if it is `- confirm: yes` and not a sentence that starts with that word.
fn confirmation<'a>(block: &Block<'a>) -> Option<&'a str> {
    let &Block::Line(line) = block else { return None };
    let label = Labelled::read(line).filter(|label| label.is_bullet && label.key() == "confirm")?;
    let value = values::bare(label.value);
    ["yes", "y", "true"].iter().any(|yes| value.eq_ignore_ascii_case(yes)).then_some(label.name)
}

/// Keys in a place where nothing reads them would be dropped without a word.
fn stray_keys(source: &Source, start: &Start, body: &[Block]) -> Option<Diagnostic> {
    let is_numbered = |block: &Block| matches!(block, Block::Heading { text, .. } if heading::numbered(text).is_some());
    let body = match start.part {
        Part::Node { .. } => return None,
        Part::Title | Part::Other | Part::Section(Section::Steps) => body,
        Part::Section(Section::Verification | Section::Artifacts | Section::Setup) => {
            let operations = [("edit", ""), ("rename", ""), ("files", "")];
            let from = body.iter().position(is_numbered)?;
            body[from..].iter().find_map(|block| key_of(block, &operations))?;
            &body[from..]
        }
        Part::Section(_) => &body[body.iter().position(is_numbered)?..],
    };
    let step_key = body.iter().find_map(|block| key_of(block, &keys::STEP_KEYS[..8]));
    if let Some(key) = step_key.or_else(|| body.iter().find_map(confirmation)) {
        let message =
            format!("`{key}:` is in no step; put it under a numbered heading in `## Steps`, like `### 1. Title`");
        return Some(source.error(key, message));
    }
    let key = body.iter().find_map(|block| key_of(block, &keys::SCOPE_KEYS))?;
    Some(source.error(key, format!("`{key}:` binds nothing here; put it under `## Scope`")))
}

fn require_parts(source: &Source, starts: &[Start], plan: &mut Plan) {
    if plan.title.is_empty() {
        plan.problems.push(source.error(source.first_line(), "a plan starts with a title, like `# Add CSV export`"));
    }
    match starts.iter().find(|start| matches!(start.part, Part::Section(Section::Steps))) {
        None => plan.problems.push(source.error(source.first_line(), "a plan needs a `## Steps` section")),
        Some(steps) if plan.nodes.is_empty() => {
            let message = "there are no steps; each is a numbered heading, like `### 1. Title`";
            plan.problems.push(source.error(steps.line, message));
        }
        Some(_) => {}
    }
}

#[derive(Default)]
struct Tree {
    /// The nodes a new one could be a child of, with their heading levels.
    open: Vec<(usize, usize)>,
    lines: HashMap<String, u32>,
    stated: Vec<step::Stated>,
}

impl Tree {
    /// Numbers decide the parent, and heading levels where numbers do not. False if the plan is past a limit.
    fn add(&mut self, mut node: Step, level: usize, plan: &mut Plan) -> bool {
        let extends = |parent: &Step| node.id.strip_prefix(&parent.id).is_some_and(|rest| rest.starts_with('.'));
        let by_number = self.open.iter().rposition(|&(parent, _)| extends(&plan.nodes[parent]));
        let by_level = self.open.iter().rposition(|&(_, parent_level)| parent_level < level);
        self.open.truncate(by_number.or(by_level).map_or(0, |parent| parent + 1));
        let error = |message: String| Diagnostic::error(Code::Syntax, &node.heading, message);
        if self.open.len() == MAX_DEPTH || plan.nodes.len() == MAX_NODES {
            let limits = format!("a plan holds at most {MAX_NODES} steps, {MAX_DEPTH} levels deep; split this one");
            plan.problems.push(error(limits));
            return false;
        }
        if let Some(line) = self.lines.insert(node.id.clone(), node.heading.line) {
            plan.problems.push(error(format!("line {line} has the number {} too; give each step its own", node.id)));
        }
        let position = plan.nodes.len();
        node.parent = self.open.last().map(|&(parent, _)| parent);
        if let Some(parent) = node.parent {
            plan.nodes[parent].children.push(position);
        }
        self.open.push((position, level));
        plan.nodes.push(node);
        true
    }
}
