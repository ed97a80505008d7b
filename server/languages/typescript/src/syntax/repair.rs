//! Valid code that the grammar rejects or misreads, rewritten to the same length before the parse.
//!
//! There is no lexer here, so each rewrite is one that does no harm inside a string or a comment. Names are always
//! read from the original text.

use memchr::memmem;

use super::Dialect;

pub(super) fn repaired(dialect: Dialect, text: &str) -> Vec<u8> {
    let mut code = text.as_bytes().to_vec();
    let source = text.as_bytes();
    for at in memchr::memchr3_iter(b'!', b'<', b'`', source) {
        let (before, after) = (&source[..at], &source[at + 1..]);
        match source[at] {
            // `a - b!.c` would be read as `(a - b)!.c`.
            b'!' if ends_operand(before) && matches!(after.first(), Some(b'.' | b'[')) => code[at] = b' ',
            // Template literal types have no escapes.
            b'`' if before.iter().rev().take_while(|&&it| it == b'\\').count() % 2 == 1 => code[at - 1..=at].fill(b'_'),
            b'<' if dialect == Dialect::TypeScript && after.first().is_some_and(|it| !b" =<".contains(it)) => {
                end_member_before(source, at, &mut code);
            }
            _ => {}
        }
    }
    let mut rewrite = |needle: &str, change: &dyn Fn(usize, &mut [u8])| {
        let starts_word = |&at: &usize| at == 0 || !is_word(source[at - 1]);
        memmem::find_iter(source, needle).filter(starts_word).for_each(|at| change(at, &mut code));
    };
    for mark in ["in ", "out "] {
        rewrite(mark, &|at, code| blank_variance(source, at, mark.len(), code));
    }
    for member in ["in:", "in?:"] {
        rewrite(member, &|at, code| end_member_before(source, at, code));
    }
    // The grammar takes the start of `in_reply_to` for the operator.
    rewrite("in_", &|at, code| {
        if after_name(&source[at..]).is_some_and(|rest| rest.starts_with(b":") || rest.starts_with(b"?:")) {
            end_member_before(source, at, code);
        }
    });
    rewrite("export type *", &|at, code| code[at + "export ".len()..][.."type".len()].fill(b' '));
    rewrite("using ", &|at, code| using_as_const(source, at, code));
    rewrite("accessor ", &|at, code| blank_accessor(source, at, code));
    // The grammar knows `override` before a property only where `abstract` does not stand.
    rewrite("abstract override ", &|at, code| code[at..][.."abstract".len()].fill(b' '));
    rewrite("import(", &|at, code| import_as_name(source, at, code));
    rewrite("from ", &|at, code| join_from(source, at, code));
    for phase in ["import defer ", "import source "] {
        rewrite(phase, &|at, code| blank_import_phase(source, at, phase.len(), code));
    }
    for phase in ["import.defer(", "import.source("] {
        rewrite(phase, &|at, code| code[at + "import".len()..at + phase.len() - 1].fill(b' '));
    }
    for keyword in ["with", "assert"] {
        rewrite(keyword, &|at, code| blank_import_attributes(source, at, keyword.len(), code));
    }
    memmem::find_iter(source, "@(").for_each(|at| call_decorator(source, at, &mut code));
    code
}

/// `import defer * as x` and `import source x` bind names as other imports do.
fn blank_import_phase(source: &[u8], start: usize, length: usize, code: &mut [u8]) {
    let rest = source[start + length..].trim_ascii_start();
    if rest.starts_with(b"*") || after_name(rest).is_some_and(|after| after.starts_with(b"from")) {
        code[start + "import".len()..start + length].fill(b' ');
    }
}

/// The grammar knows `with { type: "json" }` only after an import.
fn blank_import_attributes(source: &[u8], start: usize, keyword_length: usize, code: &mut [u8]) {
    const MAX_LENGTH: usize = 300;
    let Some((&quote @ (b'"' | b'\''), before)) = source[..start].trim_ascii_end().split_last() else { return };
    let before = &before[before.len().saturating_sub(MAX_LENGTH)..];
    let head = memchr::memrchr(quote, before).map_or(&[][..], |open| before[..open].trim_ascii_end());
    let rest = &source[start..source.len().min(start + MAX_LENGTH)];
    if (ends_with_word(head, "from") || ends_with_word(head, "module"))
        && rest[keyword_length..].trim_ascii_start().starts_with(b"{")
        && let Some(close) = memchr::memchr(b'}', rest)
    {
        code[start..=start + close].fill(b' ');
    }
}

/// A decorator in parentheses may be any expression, which the grammar takes only as an argument. So ` @(a[0])` becomes
/// `@_(a[0])`.
fn call_decorator(source: &[u8], start: usize, code: &mut [u8]) {
    let is_name = source[start + "@(".len()..].iter().find(|&&byte| !is_word(byte) && byte != b'.') == Some(&b')');
    let has_room = match &source[..start] {
        // A line break that ends a comment has to stay.
        [before @ .., b'\n'] => {
            before.rsplit(|&byte| byte == b'\n').next().is_some_and(|line| memmem::find(line, b"//").is_none())
        }
        before => matches!(before.last(), Some(b' ' | b'\t')),
    };
    if has_room && !is_name {
        code[start - 1..=start].copy_from_slice(b"@_");
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

fn ends_operand(text: &[u8]) -> bool {
    text.last().is_some_and(|&it| is_word(it) || matches!(it, b')' | b']')) && !ends_with_word(text, "return")
}

fn ends_with_word(text: &[u8], word: &str) -> bool {
    text.strip_suffix(word.as_bytes()).is_some_and(|rest| !rest.last().is_some_and(|&it| is_word(it)))
}

/// What follows the name at the start of `text`, if there is one.
fn after_name(text: &[u8]) -> Option<&[u8]> {
    let length = text.iter().take_while(|&&it| is_word(it)).count();
    (length > 0).then(|| text[length..].trim_ascii_start())
}

/// The text before the line's indentation, if `at` is the first thing on an indented line.
fn above(source: &[u8], at: usize) -> Option<&[u8]> {
    let indent = source[..at].iter().rev().take_while(|it| matches!(it, b' ' | b'\t')).count();
    source[..at - indent].strip_suffix(b"\n").filter(|_| indent > 0)
}

/// Without the white space and the lines of comments at its end.
fn without_trailing_comments(mut text: &[u8]) -> &[u8] {
    loop {
        text = text.trim_ascii_end();
        let line_start = memchr::memrchr(b'\n', text).map_or(0, |newline| newline + 1);
        let line = text[line_start..].trim_ascii_start();
        if line.is_empty() || !(line.starts_with(b"//") || line.starts_with(b"/*") || line.starts_with(b"*")) {
            return memmem::find(line, b" // ")
                .map_or(text, |at| text[..text.len() - line.len() + at].trim_ascii_end());
        }
        text = &text[..line_start];
    }
}

/// A member that starts with `<T>` or `in` would be read as going on from the line above if that has no semicolon.
fn end_member_before(source: &[u8], at: usize, code: &mut [u8]) {
    let Some(before) = above(source, at).map(without_trailing_comments) else { return };
    let ends_type = before.last().is_some_and(|&it| is_word(it) || b">])}\"'`".contains(&it));
    let goes_on = before.ends_with(b"=>")
        || ["extends", "async", "new", "return", "as"].iter().any(|it| ends_with_word(before, it));
    if ends_type && !goes_on {
        code[at - 1] = b';';
    }
}

/// `<in out T>`.
fn blank_variance(source: &[u8], at: usize, length: usize, code: &mut [u8]) {
    let before = source[..at].trim_ascii_end();
    let before = if ends_with_word(before, "in") { before[..before.len() - 2].trim_ascii_end() } else { before };
    let after = &source[at + length..];
    let next = after_name(after.strip_prefix(b"out ").unwrap_or(after));
    let is_parameter =
        next.is_some_and(|it| matches!(it.first(), Some(b',' | b'>' | b'=')) || it.starts_with(b"extends"));
    if is_parameter && matches!(without_trailing_comments_near(before).last(), Some(b'<' | b',')) {
        code[at..at + length].fill(b' ');
    }
}

/// Looks no further back than a comment could plausibly reach, so that the cost stays linear on one long line.
fn without_trailing_comments_near(text: &[u8]) -> &[u8] {
    const REACH: usize = 1024;
    match text.last() {
        Some(b'<' | b',') => text,
        _ => without_trailing_comments(&text[text.len().saturating_sub(REACH)..]),
    }
}

/// `using x = …` and `await using x = …` declare as `const` does.
fn using_as_const(source: &[u8], at: usize, code: &mut [u8]) {
    let next = after_name(&source[at + "using ".len()..]);
    if next.is_some_and(|rest| rest.starts_with(b"=") || rest.starts_with(b":") || rest.starts_with(b"of ")) {
        code[at..][.."const".len()].copy_from_slice(b"const");
        if source[..at].ends_with(b"await ") {
            code[at - "await ".len()..at].fill(b' ');
        }
    }
}

/// The grammar knows `accessor` only where no other modifier stands.
fn blank_accessor(source: &[u8], at: usize, code: &mut [u8]) {
    let before = source[..at].trim_ascii_end();
    if ["static", "override", "abstract"].iter().any(|modifier| ends_with_word(before, modifier)) {
        code[at..][.."accessor".len()].fill(b' ');
    }
}

/// The type `import("a").B` takes neither arguments nor `[]`, as a namespace's member does.
fn import_as_name(source: &[u8], at: usize, code: &mut [u8]) {
    const MAX_LENGTH: usize = 300;
    let rest = &source[at..source.len().min(at + MAX_LENGTH)];
    let Some(close) = memchr::memchr2(b')', b'\n', rest) else { return };
    let is_quoted = matches!(&rest["import(".len()..close], [open @ (b'"' | b'\''), .., end] if open == end);
    let is_type = rest[close..].starts_with(b").") && rest.get(close + 2).is_some_and(u8::is_ascii_uppercase);
    // `f<typeof import("a")>()` would be read as two comparisons.
    let is_type_argument = source[..at].ends_with(b"<typeof ") && rest[close..].starts_with(b")>");
    if is_quoted && (is_type_argument || is_type && !ends_with_word(source[..at].trim_ascii_end(), "typeof")) {
        code[at..=at + close].fill(b'_');
    }
}

/// A line break before `from` would end the import.
fn join_from(source: &[u8], at: usize, code: &mut [u8]) {
    let end = source[..at].trim_ascii_end().len();
    if source[..end].ends_with(b"}") && matches!(source.get(at + "from ".len()), Some(b'"' | b'\'')) {
        code[end..at].fill(b' ');
    }
}
