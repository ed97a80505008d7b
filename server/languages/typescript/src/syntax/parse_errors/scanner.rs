//! Finds the errors that need no grammar. Where the tokens themselves are ambiguous, it finds none.

/// The reserved words after which an expression starts, so that `/` opens a regular expression and `<` an element.
const OPERAND_PREFIXES: &str = "await case default delete do else in instanceof new of return throw typeof void yield";
/// With the words above, all that may stand next to a name or a literal on one line.
const OTHER_KEYWORDS: &str = "abstract accessor as assert asserts async break catch class const continue declare defer \
    enum export extends finally for from function get global if implements import infer interface is keyof let module \
    namespace out override private protected public readonly satisfies set source static switch try type unique using \
    var while with";
/// The longest first.
const COMPOUND_OPERATORS: [&str; 12] = ["...", "===", "!==", "=>", "==", "!=", "++", "--", "&&", "||", "??", "?."];
const OPERATORS_WITH_RIGHT_OPERAND: &str = "... === !== => == != && || ?? ?. = . + - / % | & ^ <";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Context<'a> {
    /// With its closing bracket.
    Bracket(u8),
    ForHeader,
    Template,
    /// Inside the start tag of the element with this name.
    Tag(&'a str),
    Children(&'a str),
}

enum Stop {
    Error(usize, String),
    Ambiguous,
}

#[derive(Default)]
struct Scanner<'a> {
    code: &'a str,
    offset: usize,
    has_jsx: bool,
    /// Each with the offset at which it was opened.
    contexts: Vec<(Context<'a>, usize)>,
    previous: &'a str,
    /// Whether `previous` is a name or a literal on the current line, and so no other may follow.
    follows_atom: bool,
    follows_operand: bool,
    /// A decorator's name is followed by that of its member.
    is_in_decorator: bool,
}

/// Returns the offset and the description of the first error in `code`.
pub(super) fn find_token_error(code: &str, has_jsx: bool) -> Option<(usize, String)> {
    match (Scanner { code, has_jsx, ..Scanner::default() }).scan_all() {
        Err(Stop::Error(offset, message)) => Some((offset, message)),
        Ok(()) | Err(Stop::Ambiguous) => None,
    }
}

fn is_listed(list: &str, token: &str) -> bool {
    list.split(' ').any(|listed| listed == token)
}

fn is_word(letter: char) -> bool {
    !letter.is_ascii() && !letter.is_whitespace() && letter != '\u{feff}'
        || letter.is_ascii_alphanumeric()
        || matches!(letter, '_' | '$' | '#')
}

impl<'a> Scanner<'a> {
    fn get_rest(&self) -> &'a str {
        &self.code[self.offset..]
    }

    fn take_while(&mut self, predicate: impl Fn(char) -> bool) -> &'a str {
        let rest = self.get_rest();
        self.take_bytes(rest.len() - rest.trim_start_matches(predicate).len())
    }

    fn take_bytes(&mut self, length: usize) -> &'a str {
        let token = &self.get_rest()[..self.get_rest().ceil_char_boundary(length)];
        self.offset += token.len();
        token
    }

    fn open_context(&mut self, context: Context<'a>, length: usize) {
        self.contexts.push((context, self.offset));
        self.previous = self.take_bytes(length);
        self.follows_operand = false;
        self.follows_atom = false;
    }

    fn close_context(&mut self, length: usize) {
        self.contexts.pop();
        self.previous = self.take_bytes(length);
        self.follows_operand = true;
        self.follows_atom = false;
    }

    fn scan_all(&mut self) -> Result<(), Stop> {
        while self.offset < self.code.len() {
            match self.contexts.last() {
                Some((Context::Template, _)) => self.scan_template(),
                Some(&(Context::Tag(name), _)) => self.scan_tag(name)?,
                Some(&(Context::Children(name), _)) => self.scan_children(name)?,
                _ => self.scan_code()?,
            }
        }
        let (offset, message) = match self.contexts.last() {
            None => return self.check_right_operand(),
            Some((Context::Bracket(b'}'), _)) => (self.offset, "`}` is expected".to_owned()),
            Some(&(Context::Bracket(closer), start)) => (start, format!("`{}` is expected", char::from(closer))),
            Some(&(Context::ForHeader, start)) => (start, "`)` is expected".to_owned()),
            Some(&(Context::Template, start)) => (start, "the template literal is not terminated".to_owned()),
            Some(&(Context::Tag(name) | Context::Children(name), start)) => {
                (start, format!("`<{name}>` is not closed"))
            }
        };
        Err(Stop::Error(offset, message))
    }

    fn create_error(&self, message: impl Into<String>) -> Result<(), Stop> {
        Err(Stop::Error(self.offset, message.into()))
    }

    fn check_right_operand(&self) -> Result<(), Stop> {
        match is_listed(OPERATORS_WITH_RIGHT_OPERAND, self.previous) && !self.follows_operand {
            true => self.create_error(format!("an operand is expected after `{}`", self.previous)),
            false => Ok(()),
        }
    }

    /// Returns whether it skipped white space or a comment.
    fn skip_trivia(&mut self) -> Result<bool, Stop> {
        let rest = self.get_rest();
        let skipped = if rest.starts_with("//") || rest.starts_with("#!") {
            self.take_while(|letter| !matches!(letter, '\n' | '\r'))
        } else if let Some(comment) = rest.strip_prefix("/*") {
            let end = comment.find("*/").ok_or_else(|| Stop::Error(self.offset, "`*/` is expected".to_owned()))?;
            self.take_bytes(end + "/**/".len())
        } else {
            self.take_while(|letter| letter.is_whitespace() || letter == '\u{feff}')
        };
        self.follows_atom &= !skipped.contains(['\n', '\r', '\u{2028}', '\u{2029}']);
        Ok(!skipped.is_empty())
    }

    fn scan_code(&mut self) -> Result<(), Stop> {
        if self.skip_trivia()? {
            return Ok(());
        }
        let rest = self.get_rest();
        let innermost = self.contexts.last().map(|&(context, _)| context);
        match rest.as_bytes()[0] {
            _ if rest.starts_with("<<<<<<<") => return self.create_error("a merge conflict marker is left"),
            _ if rest.starts_with("<!--") || rest.starts_with('\\') => return Err(Stop::Ambiguous),
            b'(' if matches!(self.previous, "for" | "await") => self.open_context(Context::ForHeader, 1),
            b'(' => self.open_context(Context::Bracket(b')'), 1),
            b'[' => self.open_context(Context::Bracket(b']'), 1),
            b'{' => self.open_context(Context::Bracket(b'}'), 1),
            b'`' => self.open_context(Context::Template, 1),
            closer @ (b')' | b']' | b'}') => {
                self.check_right_operand()?;
                if innermost != Some(Context::Bracket(closer))
                    && (innermost, closer) != (Some(Context::ForHeader), b')')
                {
                    return self.create_error(format!("`{}` has no matching opening bracket", char::from(closer)));
                }
                self.close_context(1);
            }
            b'"' | b'\'' => self.scan_atom(Self::skip_quoted)?,
            // `if (a) /b/.test(c)` and `(a) /b/ c` differ only in their grammar.
            b'/' if matches!(self.previous, ")" | "}") && !rest[1..].starts_with(' ') => return Err(Stop::Ambiguous),
            b'/' if !self.follows_operand => {
                self.previous = self.skip_quoted().map_err(|_| Stop::Ambiguous)?;
                self.take_while(is_word);
                self.follows_operand = true;
            }
            b'<' if self.has_jsx && !self.follows_operand && self.starts_element()? => self.open_tag(),
            _ if rest.starts_with(is_word) => self.scan_atom(Self::skip_word)?,
            _ => self.scan_operator(innermost)?,
        }
        Ok(())
    }

    fn scan_operator(&mut self, innermost: Option<Context>) -> Result<(), Stop> {
        let rest = self.get_rest();
        let length =
            COMPOUND_OPERATORS.iter().find(|operator| rest.starts_with(**operator)).map_or(1, |found| found.len());
        let is_in_list = matches!(innermost, Some(Context::Bracket(b')' | b']')));
        match &rest[..length] {
            ";" if is_in_list => return self.create_error("`;` stands inside an unclosed bracket"),
            "," if matches!(self.previous, "(" | "{" | "," | ":") && innermost != Some(Context::Bracket(b']')) => {
                return self.create_error("an element is expected before `,`");
            }
            ";" | "," => self.check_right_operand()?,
            _ => {}
        }
        self.previous = self.take_bytes(length);
        // These are prefixes or postfixes, and change nothing either way.
        self.follows_operand &= matches!(self.previous, "!" | "++" | "--");
        self.follows_atom = false;
        self.is_in_decorator = self.previous == "@" || self.is_in_decorator && self.previous == ".";
        Ok(())
    }

    fn scan_atom(&mut self, skip: fn(&mut Self) -> Result<&'a str, Stop>) -> Result<(), Stop> {
        let start = self.offset;
        let token = skip(self)?;
        let is_property = matches!(self.previous, "." | "?.");
        let expects_operand = !is_property && is_listed(OPERAND_PREFIXES, token);
        let is_atom = !expects_operand && !is_listed(OTHER_KEYWORDS, token);
        if is_atom && self.follows_atom {
            return Err(Stop::Error(start, format!("an operator or a separator is expected before `{token}`")));
        }
        self.follows_atom = is_atom && !self.is_in_decorator;
        self.follows_operand = !expects_operand;
        self.previous = token;
        Ok(())
    }

    fn skip_word(&mut self) -> Result<&'a str, Stop> {
        let is_number = self.get_rest().starts_with(|first: char| first.is_ascii_digit());
        Ok(self.take_while(|letter| is_word(letter) || is_number && letter == '.'))
    }

    /// Skips a string or a regular expression.
    fn skip_quoted(&mut self) -> Result<&'a str, Stop> {
        let bytes = self.get_rest().as_bytes();
        let mut index = 1;
        let mut is_in_class = false;
        while let Some(&byte) = bytes.get(index).filter(|&&byte| byte != b'\n') {
            if byte == bytes[0] && !is_in_class {
                return Ok(self.take_bytes(index + 1));
            }
            is_in_class = bytes[0] == b'/' && (byte == b'[' || is_in_class && byte != b']');
            index += if bytes[index..].starts_with(b"\\\r\n") { 3 } else { 1 + usize::from(byte == b'\\') };
        }
        Err(Stop::Error(self.offset, "the string is not terminated".to_owned()))
    }

    fn scan_template(&mut self) {
        self.take_while(|letter| !matches!(letter, '`' | '$' | '\\'));
        match self.get_rest().as_bytes() {
            [b'`', ..] => self.close_context(1),
            [b'$', b'{', ..] => self.open_context(Context::Bracket(b'}'), 2),
            rest => _ = self.take_bytes(1 + usize::from(rest.starts_with(b"\\"))),
        }
    }

    /// Tells an element from the type parameters in `<T,>(a) => a` and `type F = <T>(a: T) => T`.
    fn starts_element(&self) -> Result<bool, Stop> {
        let rest = &self.get_rest()[1..];
        let after_name = rest.trim_start_matches(is_word);
        let next = after_name.trim_start();
        match () {
            _ if self.previous == "<" || rest.starts_with(['=', '<']) => Ok(false),
            _ if next.starts_with([',', '=']) || next.starts_with("extends") || rest.starts_with("const ") => Ok(false),
            _ if next.starts_with(">(") || after_name.len() == rest.len() && !rest.starts_with('>') => {
                Err(Stop::Ambiguous)
            }
            _ => Ok(true),
        }
    }

    fn get_tag_name(text: &'a str) -> &'a str {
        &text[..text.len() - text.trim_start_matches(|letter| is_word(letter) || ".:-".contains(letter)).len()]
    }

    fn open_tag(&mut self) {
        let name = Self::get_tag_name(&self.get_rest()[1..]);
        self.open_context(Context::Tag(name), 1 + name.len());
    }

    fn scan_tag(&mut self, name: &'a str) -> Result<(), Stop> {
        if self.skip_trivia()? {
            return Ok(());
        }
        let rest = self.get_rest();
        match rest.as_bytes() {
            [b'/', b'>', ..] => self.close_context(2),
            [b'>', ..] => {
                self.contexts.iter_mut().rev().take(1).for_each(|(context, _)| *context = Context::Children(name));
                self.offset += 1;
            }
            [b'{', ..] => self.open_context(Context::Bracket(b'}'), 1),
            &[quote @ (b'"' | b'\''), ..] => {
                self.offset += rest[1..].find(char::from(quote)).ok_or(Stop::Ambiguous)? + 2
            }
            // Type arguments, or an element as a value.
            [b'<' | b'/', ..] => return Err(Stop::Ambiguous),
            _ => _ = self.take_bytes(1),
        }
        Ok(())
    }

    fn scan_children(&mut self, name: &'a str) -> Result<(), Stop> {
        self.take_while(|letter| !matches!(letter, '<' | '{'));
        let rest = self.get_rest();
        match rest.as_bytes() {
            [] => {}
            [b'{', ..] => self.open_context(Context::Bracket(b'}'), 1),
            [b'<', b'/', ..] if Self::get_tag_name(rest[2..].trim_start()) != name => {
                return self.create_error(format!("`</{name}>` is expected"));
            }
            [b'<', b'/', ..] => self.close_context(rest.find('>').ok_or(Stop::Ambiguous)? + 1),
            [b'<', next, ..] if next.is_ascii_whitespace() => return Err(Stop::Ambiguous),
            _ => self.open_tag(),
        }
        Ok(())
    }
}
