//! Keeps a command's output within bounds, both as it streams and as it is kept.

/// Streaming stops after this much, and picks up again with the tail when the command ends.
const STREAMED: usize = 256 * 1024;
const HEAD: usize = 8 * 1024;
const TAIL: usize = 24 * 1024;

pub(super) struct Output<F> {
    stream: F,
    total: usize,
    streamed: usize,
    /// The bytes of a character whose end has not arrived.
    unsent: Vec<u8>,
    head: Vec<u8>,
    tail: Vec<u8>,
}

impl<F: FnMut(String)> Output<F> {
    pub fn new(stream: F) -> Self {
        Output { stream, total: 0, streamed: 0, unsent: Vec::new(), head: Vec::new(), tail: Vec::new() }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len();
        let (head, tail) = bytes.split_at(bytes.len().min(HEAD - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL));

        if self.streamed < STREAMED {
            self.streamed += bytes.len();
            self.unsent.extend(bytes);
            let held_back = self.unsent.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
            let rest = self.unsent.split_off(self.unsent.len() - held_back);
            let whole = std::mem::replace(&mut self.unsent, rest);
            self.send(&whole);
        }
    }

    /// Appends `line` on a line of its own.
    pub fn push_line(&mut self, line: &str) {
        let is_at_line_start = self.tail.last().or(self.head.last()).is_none_or(|&byte| byte == b'\n');
        self.push(format!("{}{line}\n", if is_at_line_start { "" } else { "\n" }).as_bytes());
    }

    /// Streams the rest, and returns the start and the end of the output.
    pub fn finish(mut self) -> String {
        let missed = self.total - self.streamed;
        let shown = missed.min(self.tail.len());
        let last = [&self.unsent, cut_note(missed - shown).as_bytes(), &self.tail[self.tail.len() - shown..]].concat();
        self.send(&last);
        self.get_text()
    }

    pub fn get_text(&self) -> String {
        let note = cut_note(self.total - self.head.len() - self.tail.len());
        String::from_utf8_lossy(&[&self.head, note.as_bytes(), &self.tail].concat()).into_owned()
    }

    fn send(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            (self.stream)(String::from_utf8_lossy(bytes).into_owned());
        }
    }
}

fn cut_note(bytes: usize) -> String {
    if bytes == 0 { String::new() } else { format!("\n[... output truncated: {bytes} bytes left out ...]\n") }
}
