//! Finds the expressions that compute a path from the location of their own file.

use cairn_language_api::{Call, FileSyntax, Span, StringLiteral, TokenKind};

use crate::resolve::is_relative;

/// Text that a file with a path expression contains.
pub(super) const MARKERS: [&str; 6] =
    ["import.meta", "__dirname", "__filename", "import(`", "require(`", "require.context"];
const DIRECTORY_NAMES: [&str; 3] = ["__dirname", "import.meta.dirname", "import.meta.dir"];
const FILE_NAMES: [&str; 3] = ["import.meta.url", "import.meta.filename", "__filename"];

pub(super) struct PathExpression {
    /// The text that `written_path` is read from.
    pub span: Span,
    /// Relative to the file's directory. For a pattern, the directory before its first variable part.
    pub written_path: String,
    pub kind: PathKind,
}

pub(super) enum PathKind {
    /// `new URL("a.txt", import.meta.url)` and `join(__dirname, "a.txt")`
    Relative,
    /// `__dirname + "/a.txt"`
    Appended,
    /// `import.meta.glob("./pages/*.ts")` and ``import(`./locales/${name}.json`)``, with the rest as a glob.
    Pattern(String),
    /// The directory is used in some other way.
    Opaque,
}

pub(super) fn find_path_expressions(syntax: &FileSyntax, text: &str) -> Vec<PathExpression> {
    let finder = Finder { syntax, text };
    let mut expressions: Vec<_> = syntax.calls.iter().flat_map(|call| finder.parse_call(call)).collect();
    expressions.extend(syntax.strings.iter().filter_map(|string| finder.parse_template_import(string)));
    let directories = finder.find_own_directories().into_iter().filter(|&span| !finder.defines_dirname(span));
    expressions.extend(directories.map(|span| finder.parse_directory_use(span)));
    expressions
}

struct Finder<'a> {
    syntax: &'a FileSyntax,
    text: &'a str,
}

impl Finder<'_> {
    fn get_text_before(&self, span: Span) -> &str {
        self.text[..span.start as usize].trim_end()
    }

    fn get_string_argument(&self, call: &Call, index: usize) -> Option<&StringLiteral> {
        self.syntax.find_string(call.arguments.get(index)?.span)
    }

    /// Whether `span` is in the statement `const __dirname = …`, which has to keep meaning the file's own directory.
    fn defines_dirname(&self, span: Span) -> bool {
        let statements = &self.syntax.statements;
        let statement = statements[..statements.partition_point(|statement| statement.span.start <= span.start)].last();
        statement.is_some_and(|statement| statement.span.of(self.text).split_whitespace().nth(1) == Some("__dirname"))
    }

    fn parse_call(&self, call: &Call) -> Vec<PathExpression> {
        let receiver = self.get_text_before(call.callee).trim_end_matches('.').trim_end();
        let first_string = self.get_string_argument(call, 0);
        let has_own_base = || call.arguments.get(1).is_some_and(|base| base.span.of(self.text) == FILE_NAMES[0]);
        match (call.callee.of(self.text), call.arguments.first()) {
            ("glob" | "globEager", Some(patterns)) if receiver.ends_with("import.meta") => {
                let strings = self.syntax.get_strings(patterns.span).iter();
                strings.map(|string| self.parse_pattern(string.content, &['*', '{', '[', '(', '?'])).collect()
            }
            ("context", _) if let Some(string) = first_string.filter(|_| receiver.ends_with("require")) => {
                vec![self.create_expression(string.content, PathKind::Pattern("**".to_owned()))]
            }
            ("URL", Some(argument)) if has_own_base() && !self.defines_dirname(call.callee) => match first_string {
                None => vec![self.create_expression(argument.span, PathKind::Opaque)],
                Some(string) => self.parse_url(string.content).into_iter().collect(),
            },
            _ => Vec::new(),
        }
    }

    /// Returns `None` for an absolute URL, and for one that is handled as a specifier.
    fn parse_url(&self, content: Span) -> Option<PathExpression> {
        let url = content.of(self.text);
        if url.starts_with('/') || url.contains(':') {
            return None;
        } else if url.contains("${") {
            return Some(self.parse_pattern(content, &['$']));
        }
        (!is_relative(url) || url.ends_with(['/', '.'])).then(|| self.create_expression(content, PathKind::Relative))
    }

    fn parse_template_import(&self, string: &StringLiteral) -> Option<PathExpression> {
        let callee = self.get_text_before(string.span).strip_suffix('(')?;
        let rest = self.text[string.span.end as usize..].trim_start();
        let is_concatenated = rest.starts_with('+');
        let is_computed = is_concatenated || string.content.of(self.text).contains("${");
        let is_import = callee.ends_with("import") || callee.ends_with("require");
        let has_directory = string.content.of(self.text).split('$').next().is_some_and(|prefix| prefix.contains('/'));
        let mut expression =
            (is_import && is_computed && has_directory).then(|| self.parse_pattern(string.content, &['$']))?;
        if let PathKind::Pattern(glob) = &mut expression.kind {
            glob.push_str(if is_concatenated { "*{,/**}" } else { "{,.*,/index.*}" });
        }
        Some(expression)
    }

    /// `variable_markers` start the parts of the pattern that are not literal.
    fn parse_pattern(&self, content: Span, variable_markers: &[char]) -> PathExpression {
        let start = content.start + u32::from(content.of(self.text).starts_with('!'));
        let pattern = Span { start, ..content }.of(self.text);
        let literal_end = pattern.find(variable_markers).unwrap_or(pattern.len());
        let directory_length = pattern[..literal_end].rfind('/').map_or(0, |slash| slash + 1);
        let mut parts = pattern[directory_length..].split("${");
        let mut glob = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            glob.extend([
                if glob.ends_with('*') { "" } else { "*" },
                part.split_once('}').map_or("", |(_, rest)| rest),
            ]);
        }
        self.create_expression(Span { start, end: start + directory_length as u32 }, PathKind::Pattern(glob))
    }

    /// Returns each `__dirname`, `import.meta.dirname` and `dirname(fileURLToPath(import.meta.url))`.
    fn find_own_directories(&self) -> Vec<Span> {
        let tokens = self.syntax.tokens.iter().filter(|token| token.kind == TokenKind::Text);
        let match_name = |start: u32| {
            let rest = &self.text[start as usize..];
            let is_whole =
                |name: &&str| rest.strip_prefix(name).is_some_and(|after| !after.starts_with(char::is_alphanumeric));
            DIRECTORY_NAMES.into_iter().find(is_whole).map(|name| Span { start, end: start + name.len() as u32 })
        };
        let mut spans: Vec<Span> = tokens.filter_map(|token| match_name(token.span.start)).collect();
        for call in self.syntax.calls.iter().filter(|call| call.callee.of(self.text) == "dirname") {
            let arguments = call.argument_list.of(self.text);
            if FILE_NAMES.iter().any(|name| arguments.contains(name)) && !arguments.contains(['"', '\'', '`']) {
                spans.push(Span { start: call.callee.start, end: call.argument_list.end });
            }
        }
        spans
    }

    fn parse_directory_use(&self, directory: Span) -> PathExpression {
        let after = &self.text[directory.end as usize..];
        let appended_start = match after.trim_start().strip_prefix('+').map(str::trim_start) {
            Some(operand) => operand.strip_prefix(['"', '\'', '`']),
            None => after.strip_prefix('}').filter(|_| self.get_text_before(directory).ends_with("${")),
        };
        if let Some(rest) = appended_start.and_then(|rest| rest.strip_prefix('/')) {
            let start = self.text.len() - rest.len();
            let end = rest.find(['"', '\'', '`', '$']).unwrap_or_default();
            let is_partial = rest[end..].starts_with('$')
                || rest[end..].get(1..).is_some_and(|tail| tail.trim_start().starts_with('+'));
            let length = if is_partial { rest[..end].rfind('/').map_or(0, |slash| slash + 1) } else { end };
            return self.create_expression((start..start + length).into(), PathKind::Appended);
        }
        self.parse_join(directory).unwrap_or_else(|| self.create_expression(directory, PathKind::Opaque))
    }

    /// The literal arguments after `directory` in `join(directory, "..", "a.txt")`, as one path.
    fn parse_join(&self, directory: Span) -> Option<PathExpression> {
        let earlier_calls = self.syntax.get_calls(Span { start: 0, end: directory.start });
        let call = earlier_calls.last().filter(|call| matches!(call.callee.of(self.text), "join" | "resolve"))?;
        call.arguments.first().filter(|argument| argument.span.end == directory.end)?;
        let strings = (1..).map_while(|index| self.get_string_argument(call, index));
        let contents: Vec<Span> = strings
            .map(|string| string.content)
            .take_while(|content| !content.of(self.text).contains(['$', '\\']))
            .collect();
        let span = Span { start: contents.first()?.start, end: contents.last()?.end };
        let written_path = contents.iter().map(|content| content.of(self.text)).collect::<Vec<_>>().join("/");
        let has_same_quotes = self.text.as_bytes()[span.start as usize - 1] == self.text.as_bytes()[span.end as usize];
        let is_appended = written_path.starts_with('/') && call.callee.of(self.text) == "join";
        let start = span.start + u32::from(is_appended);
        let written_path = written_path[usize::from(is_appended)..].to_owned();
        has_same_quotes.then_some(PathExpression {
            span: Span { start, ..span },
            written_path,
            kind: PathKind::Relative,
        })
    }

    fn create_expression(&self, span: Span, kind: PathKind) -> PathExpression {
        PathExpression { span, written_path: span.of(self.text).to_owned(), kind }
    }
}
