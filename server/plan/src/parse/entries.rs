//! Sorts a part's blocks into entries, fenced blocks and prose, and gathers values that continue on later lines.

use super::blocks::{Block, Source, indent};
use super::keys::{Labelled, OPTION_KEYS, bullet_text, is_near_miss};
use crate::{Diagnostic, Located};

/// Words that mean a key without looking like it.
const SYNONYMS: [(&str, &str); 9] = [
    ("depends-on", "after"),
    ("depends", "after"),
    ("gate", "confirm"),
    ("confirmation", "confirm"),
    ("on-error", "on-failure"),
    ("on-fail", "on-failure"),
    ("cmd", "run"),
    ("include", "in"),
    ("exclude", "out"),
];

pub(crate) enum Item<'a> {
    Key(Entry<'a>),
    Fence { whole: &'a str, content: &'a Located },
    Prose(&'a str),
}

/// A known key and its value.
pub(crate) struct Entry<'a> {
    pub key: &'static str,
    /// The key as written.
    pub name: &'a str,
    /// The text after the colon, or the bullets nested below it.
    pub values: Vec<&'a str>,
    /// Indented lines directly below it.
    pub continued: Vec<&'a str>,
    /// Whether it is the rest of a list that an option interrupted.
    is_resumed: bool,
}

impl Entry<'_> {
    /// Whether the value is plainly unfinished, so that the line below belongs to it even without indentation.
    fn goes_on_in(&self, below: &str) -> bool {
        let Some(last) = self.continued.last().or(self.values.last()) else { return false };
        let is_bullet = bullet_text(below).is_some() && !below.trim_start().starts_with("--");
        match self.key {
            _ if is_bullet => false,
            "run" | "check" | "setup" => last.ends_with('\\'),
            _ => last.ends_with([',', '，']) && Labelled::read(below).is_none(),
        }
    }
}

/// Sorts blocks into entries with one of `keys`, fenced blocks and prose.
pub(crate) fn items<'a>(
    source: &Source<'a>,
    blocks: &'a [Block<'a>],
    keys: &[&'static str],
    problems: &mut Vec<Diagnostic>,
) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    let mut in_prose = false;
    // The key, name and indentation of the latest entry whose values are nested bullets.
    let mut open_list = None;
    let mut blocks = blocks.iter().peekable();
    while let Some(block) = blocks.next() {
        let line = match block {
            Block::Fence { whole, content } => {
                items.push(Item::Fence { whole, content });
                continue;
            }
            Block::Heading { line, .. } | Block::Line(line) => *line,
        };
        // An option under one value does not end the list.
        let follows_option = matches!(items.last(), Some(Item::Key(entry)) if OPTION_KEYS.contains(&entry.key));
        let is_key = |line| Labelled::read(line).is_some_and(|label| keys.contains(&label.key().as_str()));
        if let Some((key, name, list_indent)) = open_list
            && let Some(value) = bullet_text(line).filter(|_| indent(line) > list_indent && !is_key(line))
            && (follows_option || matches!(items.last(), Some(Item::Key(entry)) if entry.is_resumed))
        {
            items.push(Item::Key(Entry { key, name, values: vec![value], continued: Vec::new(), is_resumed: true }));
            continue;
        }
        let Some(mut entry) = entry(source, line, keys, in_prose, problems) else {
            in_prose |= !line.trim().is_empty();
            items.push(Item::Prose(line));
            continue;
        };
        let takes_bullets = entry.values.is_empty();
        if !OPTION_KEYS.contains(&entry.key) {
            open_list = takes_bullets.then(|| (entry.key, entry.name, indent(line)));
        }
        while let Some(&&Block::Line(below)) = blocks.peek() {
            let is_blank = below.trim().is_empty();
            let is_outside = indent(below) <= indent(line) && !entry.goes_on_in(below);
            if is_key(below) || (is_blank && !takes_bullets) || (!is_blank && is_outside) {
                break;
            }
            match bullet_text(below).filter(|_| !below.trim_start().starts_with("--")) {
                Some(value) if takes_bullets => entry.values.push(value),
                Some(_) => break,
                None if is_blank => {}
                None if entry.values.is_empty() => entry.values.push(below.trim()),
                None => entry.continued.push(below.trim()),
            }
            blocks.next();
        }
        items.push(Item::Key(entry));
    }
    items
}

fn entry<'a>(
    source: &Source<'a>,
    line: &'a str,
    keys: &[&'static str],
    in_prose: bool,
    problems: &mut Vec<Diagnostic>,
) -> Option<Entry<'a>> {
    let Some(label) = Labelled::read(line) else {
        problems.extend(missing_colon(source, line, keys));
        return None;
    };
    let written = label.key();
    let is_sentence = !label.is_bullet && in_prose && label.name != written && label.value.contains(' ');
    if let Some(key) = keys.iter().find(|&&key| key == written) {
        if is_sentence {
            let message = format!("this line is read as prose; start it with `- ` to make `{key}:` a key");
            problems.push(source.warning(label.name, message));
            return None;
        }
        let values = if label.value.is_empty() { Vec::new() } else { vec![label.value] };
        return Some(Entry { key, name: label.name, values, continued: Vec::new(), is_resumed: false });
    }
    let synonym = SYNONYMS.iter().find(|(word, key)| *word == written && keys.contains(key)).map(|(_, key)| key);
    let near =
        keys.iter().filter(|key| is_near_miss(&written, key)).min_by_key(|key| strsim::osa_distance(&written, key));
    if let Some(key) = synonym.or(near).filter(|_| !is_sentence) {
        let message = format!("`{}:` is not a key; did you mean `{key}:`? If it is prose, reword it", label.name);
        problems.push(source.error(label.name, message).or_write(*key));
    }
    None
}

/// `- confirm yes` and `- check = cargo test` are slips, not sentences.
fn missing_colon(source: &Source, line: &str, keys: &[&str]) -> Option<Diagnostic> {
    let text = bullet_text(line)?;
    let (name, rest) = text.split_at(text.find([' ', '=', ';'])?);
    let key = keys.iter().find(|key| name.eq_ignore_ascii_case(key))?;
    let value = rest.trim_start_matches([' ', '=', ';']);
    let has_other_mark = rest.trim_start().starts_with(['=', ';']);
    let is_setting = ["confirm", "risk", "type", "parallel", "on-failure", "after", "files", "in", "out"].contains(key);
    let is_slip = has_other_mark || (is_setting && !value.contains(' ')) || (*key == "rename" && value.contains("->"));
    is_slip.then(|| source.error(text, format!("`{key}` needs a colon after it")).or_write(format!("{key}: {value}")))
}
