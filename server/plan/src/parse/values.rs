//! Reads the values of keys: paths, names, commands, pairs and choices.

use super::blocks::Source;
use super::entries::Entry;
use crate::{Diagnostic, Located};

const QUOTES: [(&str, &str); 6] = [("``", "``"), ("`", "`"), ("\"", "\""), ("'", "'"), ("“", "”"), ("‘", "’")];
const ARROWS: [&str; 9] = ["-->", "->", "=>", "-\\>", "–>", "—>", "→", "⟶", "➔"];
pub(crate) const REMARKS: [&str; 5] = [" — ", " – ", " - ", " -- ", " # "];

/// A quoted stretch at the start of `text`, and what follows it.
fn quoted(text: &str) -> Option<(&str, &str)> {
    QUOTES.iter().find_map(|(open, close)| text.strip_prefix(open)?.split_once(close))
}

/// One value without its quotes, emphasis or link, or a remark after it.
pub(crate) fn bare(text: &str) -> &str {
    let text = text.trim();
    if let Some((inside, _)) = quoted(text) {
        return inside.trim();
    }
    if let Some((label, _)) = text.strip_prefix('[').and_then(|link| link.split_once("](")) {
        return bare_label(label);
    }
    let text = without_remark(text);
    let bold = text.strip_prefix("**").and_then(|text| text.strip_suffix("**"));
    bold.filter(|inside| !inside.is_empty() && !inside.starts_with('/')).map_or(text, bare_label)
}

fn bare_label(label: &str) -> &str {
    label.trim().trim_matches('`')
}

fn without_remark(text: &str) -> &str {
    let bracket = text.find(" (").filter(|_| text.ends_with(')'));
    let end = REMARKS.iter().filter_map(|mark| text.find(mark)).chain(bracket).min();
    text[..end.unwrap_or(text.len())].trim_end()
}

/// A path or pattern with `/` between its parts, and without the escapes Markdown formatters add.
pub(crate) fn path(source: &Source, text: &str) -> Located {
    let text = bare(text);
    // In `app\[id]` the backslash is a separator; in `app/\[id]` and `a\[1\].ts` it is not.
    let escapes_brackets = text.contains('/') || text.contains("\\]") || text.starts_with('\\');
    let is_escape = |rest: &str| {
        rest.starts_with('_')
            || rest.starts_with(['[', ']']) && escapes_brackets
            || rest.starts_with(['*', '(', ')', '{', '}']) && text.contains('/')
    };
    let escaped = text.split('\\').skip(1).all(is_escape);
    let path = text.replace('\\', if escaped { "" } else { "/" });
    source.locate(text, path.trim_start_matches("./").to_owned())
}

/// A symbol or a new name.
pub(crate) fn name(source: &Source, text: &str) -> Located {
    let mut name = path(source, text);
    name.value = name.replace('：', ":").trim_end_matches(['.', '。']).trim_end_matches("()").to_owned();
    name
}

fn is_comma(c: char) -> bool {
    matches!(c, ',' | '，' | '、' | ';' | '；')
}

fn is_path_like(word: &str) -> bool {
    word.contains(['/', '.', '*', ':', '_'])
}

/// A remark may hold commas of its own. The list goes on at the first one that a lone value follows.
fn after_remark(text: &str) -> &str {
    let starts_with_value = |rest: &&str| {
        let item = without_remark(rest[1..].split(is_comma).next().unwrap_or_default().trim());
        !item.contains(' ') && (quoted(item).is_some() || is_path_like(item.trim_end_matches('.')))
    };
    text.match_indices([',', ';']).map(|(at, _)| &text[at..]).find(starts_with_value).unwrap_or_default()
}

/// Splits at commas that stand outside quotes and braces, and between quoted or path-like words.
fn split(text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let length = if let Some((_, after)) = quoted(rest) {
            parts.push(&rest[..rest.len() - after.len()]);
            match after.trim_start().strip_prefix('(').and_then(|remark| remark.split_once(')')) {
                Some((_, after)) => rest.len() - after.len(),
                None if without_remark(after).is_empty() || after.trim() == "." => {
                    rest.len() - after_remark(after).len()
                }
                None => rest.len() - after.len(),
            }
        } else {
            let mut depth = 0;
            let ends = |c| {
                depth += i32::from(matches!(c, '{' | '(')) - i32::from(matches!(c, '}' | ')'));
                depth <= 0 && is_comma(c)
            };
            let item = &rest[..rest.find(ends).unwrap_or(rest.len())];
            let value = without_remark(item.trim_end());
            let words = || value.split_whitespace().filter(|&word| word != "and");
            if !value.contains(['{', '[']) && words().all(is_path_like) {
                parts.extend(words());
            } else {
                parts.push(value);
            }
            if REMARKS.iter().any(|mark| item.contains(mark)) {
                rest.len() - after_remark(rest).len()
            } else {
                item.len()
            }
        };
        rest = rest[length..].trim_start_matches(|c: char| c.is_whitespace() || is_comma(c));
        rest = rest.strip_prefix("and ").unwrap_or(rest);
    }
    parts
}

impl<'a> Entry<'a> {
    fn problem(&self, source: &Source, expected: &str) -> Diagnostic {
        source.error(self.values.first().unwrap_or(&self.name), format!("`{}:` takes {expected}", self.key))
    }

    /// The items of a list. `none` gives none.
    pub fn list(&self, source: &Source, read: fn(&Source, &str) -> Located) -> Result<Vec<Located>, Diagnostic> {
        let texts = self.values.iter().chain(&self.continued).flat_map(|text| {
            let bracketed = text.strip_prefix('[').and_then(|text| text.strip_suffix(']'));
            let text = bracketed.filter(|inside| !inside.contains(']') && !inside.starts_with("...")).unwrap_or(text);
            // One pair of backticks may hold the whole list.
            match quoted(text) {
                Some((inside, "")) if inside.contains(", ") => split(inside),
                _ => split(text),
            }
        });
        let items: Vec<_> = texts.map(|text| read(source, text)).filter(|item| !item.is_empty()).collect();
        match items.as_slice() {
            [] => Err(self.problem(source, "one or more values, separated by commas")),
            [only] if only.trim_end_matches('.').eq_ignore_ascii_case("none") => Ok(Vec::new()),
            _ => Ok(items),
        }
    }

    /// The value's first word, looked up in `choices`.
    pub fn choice<T: Copy>(&self, source: &Source, choices: &[(&str, T)], expected: &str) -> Result<T, Diagnostic> {
        let words = self.values.iter().flat_map(|value| value.split(|c: char| !c.is_alphanumeric()));
        let word = words.into_iter().find(|word| !word.is_empty()).unwrap_or_default();
        let found = choices.iter().find(|(name, _)| word.eq_ignore_ascii_case(name));
        found.map(|&(_, choice)| choice).ok_or_else(|| self.problem(source, expected))
    }

    pub fn flag(&self, source: &Source) -> Result<bool, Diagnostic> {
        let choices = [("yes", true), ("y", true), ("true", true), ("no", false), ("n", false), ("false", false)];
        self.choice(source, &choices, "`yes` or `no`")
    }

    /// Each `FROM -> TO`.
    pub fn pairs(&self, source: &Source, expected: &str) -> Result<Vec<(&'a str, &'a str)>, Diagnostic> {
        let pair = |&text: &&'a str| {
            let text = quoted(text).filter(|(_, after)| after.is_empty()).map_or(text, |(inside, _)| inside);
            let (from, to) = ARROWS.iter().chain(&[" to "]).find_map(|arrow| text.split_once(arrow))?;
            let is_chain = ARROWS.iter().any(|arrow| to.contains(arrow));
            (!is_chain && !bare(from).is_empty() && !bare(to).is_empty()).then_some((from, to))
        };
        let pairs: Option<Vec<_>> = self.values.iter().map(pair).collect();
        pairs.filter(|pairs| !pairs.is_empty()).ok_or_else(|| self.problem(source, expected))
    }

    /// Free text, on one line.
    pub fn text(&self, source: &Source) -> Result<Located, Diagnostic> {
        let first = self.values.first().ok_or_else(|| self.problem(source, "a sentence"))?;
        Ok(source.locate(first, self.values.iter().chain(&self.continued).copied().collect::<Vec<_>>().join(" ")))
    }

    /// The commands. Where a line below could be either more of a command or prose, nothing is guessed.
    pub fn commands(&self, source: &Source) -> Result<Vec<Located>, Diagnostic> {
        let mut commands: Vec<_> = self.values.iter().map(|text| source.quote(text)).collect();
        let last = commands.last_mut().ok_or_else(|| self.problem(source, "a command"))?;
        for line in &self.continued {
            let is_open = last.starts_with('`') && last.matches('`').count() % 2 == 1;
            if is_open || last.ends_with(['\\', '&', '|']) || line.starts_with(['-', '&', '|']) {
                last.value = format!("{} {line}", last.trim_end_matches('\\').trim_end());
            } else if last.ends_with('`') {
                break;
            } else {
                let message = "is this line part of the command above? If so, end that line with `\\`; \
                               if not, put an empty line between them";
                return Err(source.error(line, message));
            }
        }
        for command in commands.iter_mut().filter(|command| command.starts_with('`')) {
            let whole = quoted(command).filter(|(inside, after)| !inside.trim().is_empty() && !after.contains('`'));
            let is_remark = |after: &str| without_remark(after).trim_matches(['.', '。', ' ']).is_empty();
            let Some((inside, _)) = whole.filter(|(_, after)| is_remark(after)) else {
                return Err(self.problem(source, "one command: put all of it in one pair of backticks, or none"));
            };
            command.value = inside.trim().to_owned();
        }
        Ok(commands)
    }
}
