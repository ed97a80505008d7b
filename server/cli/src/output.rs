//! Text for people. Everything printed passes through here, so no file or model can send a terminal escape.

use std::borrow::Cow;
use std::fmt::{Display, Write as _};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;

/// The styles that commands share.
pub mod style {
    use anstyle::{AnsiColor, Style};

    pub const PLAIN: Style = Style::new();
    pub const BOLD: Style = Style::new().bold();
    pub const DIM: Style = Style::new().dimmed();
    pub const GOOD: Style = AnsiColor::Green.on_default();
    pub const WARNING: Style = AnsiColor::Yellow.on_default();
    pub const BAD: Style = AnsiColor::Red.on_default();
    /// Places and commands.
    pub const ACCENT: Style = AnsiColor::Cyan.on_default();
}

/// Standard output or standard error. Calls chain: `out.styled(BOLD, name).text(" ").place(file, 3).end()`.
///
/// Once the reader has closed the pipe, the rest is dropped quietly and the command still finishes.
pub struct Output {
    sink: Sink,
    terminal: bool,
    colour: bool,
    root: PathBuf,
    failure: Option<io::Error>,
}

enum Sink {
    Stream(BufWriter<Box<dyn Write + Send>>),
    Memory(Vec<u8>),
}

impl Sink {
    fn stream(stream: impl Write + Send + 'static) -> Self {
        Self::Stream(BufWriter::with_capacity(64 << 10, Box::new(stream)))
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Stream(stream) => stream,
            Self::Memory(bytes) => bytes,
        }
    }
}

impl Output {
    pub(crate) fn stdout(root: &Path) -> Self {
        Self::new(Sink::stream(io::stdout()), io::stdout().is_terminal(), AutoStream::choice(&io::stdout()), root)
    }

    pub(crate) fn stderr(root: &Path) -> Self {
        Self::new(Sink::stream(io::stderr()), io::stderr().is_terminal(), AutoStream::choice(&io::stderr()), root)
    }

    fn new(sink: Sink, terminal: bool, choice: ColorChoice, root: &Path) -> Self {
        let colour = choice != ColorChoice::Never;
        Self { sink, terminal, colour, root: root.to_owned(), failure: None }
    }

    /// What `render` prints, as plain text for another program.
    pub fn capture<T>(render: impl FnOnce(&mut Self, T), value: T) -> String {
        let mut output = Self::new(Sink::Memory(Vec::new()), false, ColorChoice::Never, Path::new(""));
        render(&mut output, value);
        let Sink::Memory(bytes) = output.sink else { unreachable!("it was made so") };
        String::from_utf8_lossy(&bytes).into_owned()
    }

    pub fn is_terminal(&self) -> bool {
        self.terminal
    }

    pub fn text(&mut self, text: impl Display) -> &mut Self {
        self.write_styled(style::PLAIN, &text)
    }

    pub fn styled(&mut self, style: Style, text: impl Display) -> &mut Self {
        self.write_styled(style, &text)
    }

    /// `text`, then the end of the line.
    pub fn line(&mut self, text: impl Display) -> &mut Self {
        self.text(text).end()
    }

    /// Ends the line.
    pub fn end(&mut self) -> &mut Self {
        self.raw("\n");
        if self.terminal {
            self.flush();
        }
        self
    }

    /// `FILE:LINE`, as a link where the terminal shows links. `file` is absolute or relative to the root.
    pub fn place(&mut self, file: impl Display, line: impl Display) -> &mut Self {
        let file = file.to_string();
        self.link(&file, &format!("{file}:{line}"))
    }

    /// A file's path, as a link where the terminal shows links.
    pub fn path(&mut self, file: impl Display) -> &mut Self {
        let file = file.to_string();
        self.link(&file, &file)
    }

    /// A unified diff, coloured by line. Piped, it is unchanged but for escapes, so `git apply` can read it.
    pub fn diff(&mut self, diff: &str) -> &mut Self {
        for line in diff.split_terminator('\n') {
            let style = match line.as_bytes() {
                [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => style::BOLD,
                [b'+', ..] => style::GOOD,
                [b'-', ..] => style::BAD,
                [b'@', ..] => style::ACCENT,
                _ => style::PLAIN,
            };
            let content = line.strip_suffix('\r').unwrap_or(line);
            self.styled(style, content).raw(&line[content.len()..]);
            self.end();
        }
        self
    }

    /// A file's content: byte for byte if the output is redirected, and with controls escaped on a terminal.
    pub fn write_file_content(&mut self, bytes: &[u8]) -> &mut Self {
        if self.terminal {
            return self.text(String::from_utf8_lossy(bytes));
        }
        if self.failure.is_none() {
            self.failure = self.sink.writer().write_all(bytes).err();
        }
        self
    }

    /// One line of JSON.
    pub fn json(&mut self, value: &impl serde::Serialize) -> &mut Self {
        self.json_text(cairn_protocol::wire::to_json(value).get())
    }

    fn json_text(&mut self, mut json: &str) -> &mut Self {
        // JSON already escapes the ASCII controls, but not the others that terminals obey.
        while let Some((at, character)) = json.char_indices().find(|&(_, character)| is_unsafe(character)) {
            self.raw(&json[..at]);
            self.raw(&format!("\\u{:04x}", character as u32));
            json = &json[at + character.len_utf8()..];
        }
        self.raw(json);
        self.end()
    }

    /// Shows what is buffered. Waiting for the daemon or the user does so by itself.
    pub fn flush(&mut self) -> &mut Self {
        if self.failure.is_none() {
            self.failure = self.sink.writer().flush().err();
        }
        self
    }

    /// Flushes, and reports any failure to write other than a closed pipe.
    pub(crate) fn finish(&mut self) -> io::Result<()> {
        self.flush().failure.take().filter(|error| error.kind() != io::ErrorKind::BrokenPipe).map_or(Ok(()), Err)
    }

    fn link(&mut self, file: &str, label: &str) -> &mut Self {
        match (self.colour && self.terminal).then(|| url::Url::from_file_path(self.root.join(file))) {
            Some(Ok(url)) => {
                self.raw(&format!("\x1b]8;;{url}\x1b\\"));
                self.styled(style::ACCENT, label).raw("\x1b]8;;\x1b\\");
                self
            }
            _ => self.styled(style::ACCENT, label),
        }
    }

    fn write_styled(&mut self, style: Style, text: &dyn Display) -> &mut Self {
        let text = text.to_string();
        let text = neutralise(&text);
        if self.colour && style != style::PLAIN {
            self.raw(&format!("{style}{text}{style:#}"));
        } else {
            self.raw(&text);
        }
        self
    }

    fn raw(&mut self, text: &str) {
        if self.failure.is_none() {
            self.failure = self.sink.writer().write_all(text.as_bytes()).err();
        }
    }
}

/// Controls can move the cursor or retitle the window; the direction overrides can make code read as other code.
fn is_unsafe(character: char) -> bool {
    character.is_control() && !matches!(character, '\n' | '\t')
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out the characters that a terminal would obey, as in `\u{1b}`.
pub fn neutralise(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        if is_unsafe(character) {
            let _ = write!(safe, "{}", character.escape_unicode());
        } else {
            safe.push(character);
        }
    }
    Cow::Owned(safe)
}
