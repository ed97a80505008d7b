//! Notices a rewrite in which a comment stands in for code, as in `// the rest is unchanged`.

use std::collections::HashSet;
use std::sync::LazyLock;

use cairn_redaction::MASK;
use regex::Regex;

static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:\{?/\*|//|\*\s|#\s|--\s|<!--|[\[(]?(?:\.{3}|…)(?:$|[\s\])]))").unwrap());
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?ix) ^\W*(\.{3}|…) | \b(unchanged|unmodified|untouched|omitted|elided|snip|brevity|truncated)\b
        | \b(stays?|remains?|kept|keep|left|same|exactly)\b.{0,30}\b(same|as\s(is|before|it|they|above))\b
        | \b(rest\sof|existing|remaining|other|previous|original)\s(\w+\s){0,2}
          (code|file|functions?|methods?|implementations?|class|module|tests?|content|lines|imports)\b
        | 不变|省略|其余|同上|保持原样|原有代码|现有代码",
    )
    .unwrap()
});

/// Refuses a new text that stands in for parts of the old one rather than holding them.
pub(crate) fn check_elision(old: &str, new: &str) -> Result<(), String> {
    if new.contains(MASK) && !old.contains(MASK) {
        return Err(format!("refused: `{MASK}` stands for a secret, which this would overwrite; edit around it"));
    }
    match find_placeholder(old, new) {
        Some(comment) => Err(format!(
            "refused: the comment `{comment}` stands in for code that this would delete. Send the whole text, or change \
             only what you mean to with edit_file"
        )),
        None => Ok(()),
    }
}

/// The comment of `new` that stands for code of `old`, if there is one.
fn find_placeholder<'a>(old: &str, new: &'a str) -> Option<&'a str> {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().map(str::trim).collect(), new.lines().map(str::trim).collect());
    let (in_old, in_new): (HashSet<_>, HashSet<_>) = (old.iter().collect(), new.iter().collect());
    let is_code = |line: &&&str| line.contains(char::is_alphanumeric) && !COMMENT.is_match(line);
    let old_count = old.iter().filter(is_code).count();
    let removed_count = old.iter().filter(is_code).filter(|line| !in_new.contains(line)).count();
    let added_count = new.iter().filter(is_code).filter(|line| !in_old.contains(line)).count();
    if removed_count < 2 {
        return None;
    }
    let is_mostly_removed = removed_count > added_count + 2 && removed_count * 2 > old_count;
    new.iter().enumerate().filter(|(_, line)| !in_old.contains(line)).find_map(|(index, line)| {
        let comment = if COMMENT.is_match(line) { line } else { &line[line.find("/*").or(line.find(" //"))?..] };
        // Whatever its words, a comment with no code under it describes code that is not there.
        let has_no_code_below =
            comment == *line && new.get(index + 1).is_none_or(|next| !next.contains(char::is_alphanumeric));
        let is_placeholder = PLACEHOLDER.is_match(comment) && (has_no_code_below || removed_count > added_count);
        (is_placeholder || has_no_code_below && is_mostly_removed).then_some(comment.trim())
    })
}
