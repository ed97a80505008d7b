//! Translates a plan's path pattern into a glob. Brackets and braces are glob syntax, and also occur in real names.
//!
//! The workspace decides between the two. If `app/[id]` exists, `app/[id]/**` becomes `app/\[id\]/**` and does not
//! match `app/i`. If it does not, the pattern becomes `app/{\[id\],[id]}/**`, which matches a directory that is yet to
//! be created and also keeps the meaning of `src/[ab].ts`.

use cairn_workspace::RelPath;
use globset::GlobBuilder;

use crate::Staging;

pub(super) const GLOB_CHARACTERS: [char; 5] = ['*', '?', '[', '{', '}'];

pub(super) struct Translation {
    pub glob: String,
    /// Set if a part of the pattern is neither glob syntax nor an existing name. `glob` matches that part literally.
    pub error: Option<String>,
}

pub(super) fn translate_pattern(pattern: &str, staging: Option<&Staging>) -> Translation {
    let prefix = get_literal_prefix(pattern, staging);
    let occurs_in_path = |text: &str| {
        let components = pattern.split('/').filter(|component| component.contains(text));
        staging.is_some_and(|staging| {
            let paths = staging.files_below(prefix).filter(|path| path.contains(text));
            let mut names = paths.flat_map(|path| path[prefix.len()..].split('/')).filter(|name| name.contains(text));
            names.any(|name| components.clone().any(|component| has_literal_ends(name, component)))
        })
    };
    let mut translation = Translation { glob: escape_text(prefix), error: None };
    translation.push_pattern(&pattern[prefix.len()..], &occurs_in_path);
    translation
}

/// Returns the leading components of `pattern` that have no glob syntax or that exist in `staging` as written.
pub(super) fn get_literal_prefix<'a>(pattern: &'a str, staging: Option<&Staging>) -> &'a str {
    let mut prefix = "";
    for end in pattern.match_indices('/').map(|(offset, _)| offset).chain([pattern.len()]) {
        let component = &pattern[prefix.len()..end];
        let exists = |(staging, path): (&Staging, RelPath)| staging.exists(&staging.get_spelling(&path));
        let is_literal = !component.contains(GLOB_CHARACTERS)
            || !component.contains('*') && staging.zip(RelPath::new(&pattern[..end]).ok()).is_some_and(exists);
        if !is_literal || component.contains('\\') {
            break;
        }
        prefix = &pattern[..end];
    }
    prefix
}

/// Returns `true` if `name` starts and ends as `component` does, so that `a[ch].txt` has no bearing on `*.[ch]`.
fn has_literal_ends(name: &str, component: &str) -> bool {
    let pieces = || component.split(['*', '?', '{', '}']);
    name.starts_with(pieces().next().unwrap_or_default()) && name.ends_with(pieces().next_back().unwrap_or_default())
}

impl Translation {
    fn push_pattern(&mut self, mut pattern: &str, occurs_in_path: &dyn Fn(&str) -> bool) {
        while let Some(character) = pattern.chars().next() {
            let group = match character {
                '[' => find_bracket_group(pattern),
                '{' => find_brace_group(pattern),
                '}' => None,
                '\\' => pattern.get(..pattern.ceil_char_boundary(2)).filter(|escape| escape.len() > 1),
                _ => Some(&pattern[..character.len_utf8()]),
            };
            match (character, group) {
                ('[', Some(group)) => self.push_bracket_group(group, occurs_in_path),
                ('{', Some(group)) => self.push_brace_group(group, occurs_in_path),
                (_, Some(text)) => self.glob += text,
                (_, None) => {
                    self.glob += &escape_text(&pattern[..1]);
                    if !occurs_in_path(pattern.split(['/', '*']).next().unwrap_or(pattern)) {
                        self.error = Some(format!("unmatched `{character}`"));
                    }
                }
            }
            pattern = &pattern[group.map_or(1, str::len)..];
        }
    }

    fn push_bracket_group(&mut self, group: &str, occurs_in_path: &dyn Fn(&str) -> bool) {
        let literal = escape_text(group);
        let name = group.trim_matches(['[', ']']);
        if name.starts_with("...") || occurs_in_path(group) {
            self.glob += &literal;
        } else if let Err(error) = GlobBuilder::new(group).build() {
            self.glob += &literal;
            // `[user-id]` is a route parameter, not the range from `r` to `i`.
            let is_word = |word: &str| word.len() > 1 && word.chars().all(|c| c.is_ascii_lowercase() || c == '_');
            if !name.split('-').all(is_word) {
                self.error = Some(error.kind().to_string());
            }
        } else {
            self.glob += &format!("{{{literal},{group}}}");
        }
    }

    fn push_brace_group(&mut self, group: &str, occurs_in_path: &dyn Fn(&str) -> bool) {
        let has_alternatives = group.contains(',');
        if !has_alternatives && occurs_in_path(group) {
            self.glob += &escape_text(group);
            return;
        }
        self.glob.push('{');
        if !has_alternatives {
            self.glob += &format!("{},", escape_text(group));
        }
        self.push_pattern(&group[1..group.len() - 1], occurs_in_path);
        self.glob.push('}');
    }
}

/// Returns the character class at the start of `pattern`, or all of a name such as `[[slug]]`.
fn find_bracket_group(pattern: &str) -> Option<&str> {
    let component = pattern.split('/').next()?;
    if let Some(end) =
        component.find("]]").filter(|&end| component.starts_with("[[") && component.find(']') == Some(end) && end > 2)
    {
        return Some(&pattern[..end + 2]);
    }
    // A `]` that is the class's first member does not close it.
    let members = pattern[1..].strip_prefix(['!', '^']).unwrap_or(&pattern[1..]);
    let (end, _) = members.char_indices().skip(1).find(|&(_, character)| character == ']')?;
    Some(&pattern[..pattern.len() - members.len() + end + 1])
}

fn find_brace_group(pattern: &str) -> Option<&str> {
    let mut depth = 0;
    let is_end = |character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        depth == 0
    };
    pattern.find(is_end).map(|end| &pattern[..=end])
}

fn escape_text(text: &str) -> String {
    let needs_escape = |character| GLOB_CHARACTERS.contains(&character) || matches!(character, ']' | ',' | '\\');
    text.chars().flat_map(|character| needs_escape(character).then_some('\\').into_iter().chain([character])).collect()
}
