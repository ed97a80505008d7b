//! The block tags of a JSDoc comment, as slices of the file.

/// `@keyword {type} name`.
#[derive(Clone, Copy)]
pub(super) struct Tag<'a> {
    pub keyword: &'a str,
    /// What stands in the braces.
    pub type_text: Option<&'a str>,
    /// What follows the type, up to the next tag.
    pub rest: &'a str,
}

impl<'a> Tag<'a> {
    /// Returns the name after the type, without the brackets and the default of `[name=default]`.
    pub fn get_name(&self) -> &'a str {
        let name = self.rest.trim_start_matches('[');
        &name[..name.find(|letter: char| !letter.is_alphanumeric() && !"_$.".contains(letter)).unwrap_or(name.len())]
    }

    pub fn is_optional(&self) -> bool {
        self.rest.starts_with('[') || self.type_text.is_some_and(|text| text.trim_end().ends_with('='))
    }

    pub fn is_parameter(&self) -> bool {
        matches!(self.keyword, "param" | "arg" | "argument")
    }
}

/// Returns the tags of `comment`, which is without its delimiters.
pub(super) fn parse_tags(comment: &str) -> Vec<Tag<'_>> {
    let mut tags = Vec::new();
    let mut offset = 0;
    while let Some(start) = find_tag(comment, offset, tags.last().is_some_and(|tag: &Tag| tag.keyword == "example")) {
        let body = &comment[start + 1..];
        let (keyword, mut rest) =
            body.split_at(body.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(body.len()));
        rest = skip_margin(rest);
        let mut type_text = None;
        if keyword != "import" && rest.starts_with('{') && !rest.starts_with("{@") {
            let Some(end) = find_closing_brace(rest) else { break };
            type_text = Some(&rest[1..end]);
            rest = skip_margin(&rest[end + 1..]);
        }
        offset = comment.len() - rest.len();
        let end = find_tag(comment, offset, keyword == "example").unwrap_or(comment.len());
        tags.push(Tag { keyword, type_text, rest: &comment[offset..end] });
    }
    tags
}

/// Returns the offset of the next `@` that follows white space, or with `starts_line` that is first on its line.
fn find_tag(comment: &str, offset: usize, starts_line: bool) -> Option<usize> {
    let mut offsets = comment[offset..].match_indices('@').map(|(index, _)| offset + index);
    offsets.find(|&index| {
        let before = &comment[..index];
        match starts_line {
            true => before.trim_end_matches([' ', '\t', '*']).ends_with('\n'),
            false => before.is_empty() || before.ends_with(|letter: char| letter.is_whitespace() || letter == '*'),
        }
    })
}

fn skip_margin(text: &str) -> &str {
    text.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '*')
}

fn find_closing_brace(text: &str) -> Option<usize> {
    let mut depth = 0;
    text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })
}

/// Returns `code` with spaces for the asterisks that start its lines.
pub(super) fn blank_margins(code: &str) -> String {
    let blank = |(index, line): (usize, &str)| match index > 0 && line.trim_start().starts_with('*') {
        true => line.replacen('*', " ", 1),
        false => line.to_owned(),
    };
    code.split_inclusive('\n').enumerate().map(blank).collect()
}

/// Rewrites Closure's type syntax as TypeScript of the same length: `?T`, `!T`, `T=`, `...T`, `Array.<T>` and `*`.
pub(super) fn rewrite_closure_type(code: &str) -> String {
    let rewrite = |(index, letter): (usize, char)| {
        let before = code[..index].trim_end();
        let after = code[index + letter.len_utf8()..].trim_start();
        let starts_type = before.is_empty() || before.ends_with(['<', ',', '(', '|', ':']);
        let ends_type = after.is_empty() || after.starts_with(['>', ',', ')', '|', '}', '=', '[']);
        match letter {
            '*' => '_',
            '?' if starts_type && ends_type => '_',
            '?' | '!' if starts_type || ends_type => ' ',
            '=' if after.is_empty() => ' ',
            '.' if after.starts_with('<') || before.len() < 3 && before.bytes().all(|byte| byte == b'.') => ' ',
            _ => letter,
        }
    };
    code.char_indices().map(rewrite).collect()
}
