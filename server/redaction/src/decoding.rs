//! Decodes the encodings in which a command can print a secret, so that a plain search finds it.
//!
//! Every plausible decoding of a text is appended to one buffer, and each decoded byte records the span of the text that
//! it came from. For `Basic dTpzM2NyZXQ=`, the buffer contains `u:s3cret`; a match of `s3cret` maps back to `pzM2NyZXQ`.
//! A base64 or hex run is decoded at each alignment, because the encoded data can start anywhere in the run.

use std::ops::Range;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};
use regex::Regex;

const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));
/// Separates unrelated decodings. It does not occur in UTF-8, so no match includes it.
const SEPARATOR: u8 = 0xff;
const HEX_DUMP_LINE_BYTES: usize = 16;

static BACKSLASH_ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:\\u[[:xdigit:]]{4})+|\\x[[:xdigit:]]{2}|\\.").unwrap());
static PERCENT_ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"%[[:xdigit:]]{2}").unwrap());
static FORM_ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"%[[:xdigit:]]{2}|\+").unwrap());
static BASE64_RUN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:[A-Za-z0-9+/_-](?:\r?\n)?){6,}").unwrap());
static HEX_RUN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:[[:xdigit:]][ :\r\n]*){8,}").unwrap());
/// A line of `xxd`, `od -tx1` or `hexdump -C`: an offset, the bytes, and optionally their characters.
static HEX_DUMP_LINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^[[:xdigit:]]{6,8}:?((?: {1,2}(?:[[:xdigit:]]{2}){1,2}(?-u:\b))+).*").unwrap());

/// A text followed by its decodings.
pub(crate) struct DecodedText {
    pub bytes: Vec<u8>,
    /// For each byte, the span of the original text that encodes it.
    source_spans: Vec<Range<usize>>,
}

impl DecodedText {
    pub fn new(text: &str) -> Self {
        let mut decoded = Self { bytes: Vec::new(), source_spans: Vec::new() };
        decoded.push_literal(text, 0..text.len());
        decoded.push_unescaped(text, &BACKSLASH_ESCAPE, decode_backslash_escape);
        decoded.push_unescaped(text, &PERCENT_ESCAPE, decode_url_escape);
        decoded.push_unescaped(text, &FORM_ESCAPE, decode_url_escape);
        decoded.push_runs(text, &BASE64_RUN, 4, decode_base64);
        decoded.push_runs(text, &HEX_RUN, 2, |digits| hex::decode(&digits[..digits.len() & !1]).unwrap_or_default());
        decoded.push_hex_dump(text);
        decoded
    }

    /// Maps a non-empty range of [`Self::bytes`] to the original text.
    pub fn get_source_span(&self, range: Range<usize>) -> Range<usize> {
        self.source_spans[range.start].start..self.source_spans[range.end - 1].end
    }

    /// Skips NUL, which makes ASCII text match in UTF-16 too.
    fn push_byte(&mut self, byte: u8, source_span: Range<usize>) {
        if byte != 0 {
            self.bytes.push(byte);
            self.source_spans.push(source_span);
        }
    }

    fn push_literal(&mut self, text: &str, span: Range<usize>) {
        span.for_each(|offset| self.push_byte(text.as_bytes()[offset], offset..offset + 1));
    }

    fn push_unescaped(&mut self, text: &str, escape_pattern: &Regex, decode: fn(&str) -> Vec<u8>) {
        if !escape_pattern.is_match(text) {
            return;
        }
        self.push_byte(SEPARATOR, 0..0);
        let mut offset = 0;
        for escape in escape_pattern.find_iter(text) {
            self.push_literal(text, offset..escape.start());
            decode(escape.as_str()).into_iter().for_each(|byte| self.push_byte(byte, escape.range()));
            offset = escape.end();
        }
        self.push_literal(text, offset..text.len());
    }

    /// `group_length` digits encode `group_length - 1` bytes: 4 for base64 and 2 for hex.
    fn push_runs(&mut self, text: &str, run_pattern: &Regex, group_length: usize, decode: fn(&[u8]) -> Vec<u8>) {
        for run in run_pattern.find_iter(text) {
            let (offsets, digits): (Vec<_>, Vec<_>) =
                run.range().zip(run.as_str().bytes()).filter(|(_, byte)| !b" :\r\n".contains(byte)).unzip();
            for alignment in 0..group_length {
                self.push_byte(SEPARATOR, 0..0);
                for (byte_index, byte) in decode(&digits[alignment..]).into_iter().enumerate() {
                    // In both encodings, the bits of a byte are in two consecutive digits.
                    let digit_index = alignment + byte_index * group_length / (group_length - 1);
                    self.push_byte(byte, offsets[digit_index]..offsets[digit_index + 1] + 1);
                }
            }
        }
    }

    /// Each byte maps to its whole line, which also shows it as a character.
    fn push_hex_dump(&mut self, text: &str) {
        self.push_byte(SEPARATOR, 0..0);
        for line in HEX_DUMP_LINE.captures_iter(text) {
            for byte in hex::decode(line[1].replace(' ', "")).into_iter().flatten().take(HEX_DUMP_LINE_BYTES) {
                self.push_byte(byte, line.get_match().range());
            }
        }
    }
}

/// Decodes the escapes of JSON and `\xNN`. Any other escaped character stands for itself, as in a shell.
fn decode_backslash_escape(escape: &str) -> Vec<u8> {
    match escape.strip_prefix("\\x") {
        Some(digits) => hex::decode(digits).unwrap_or_default(),
        None => serde_json::from_str(&format!("\"{escape}\"")).unwrap_or_else(|_| escape[1..].to_owned()).into_bytes(),
    }
}

fn decode_url_escape(escape: &str) -> Vec<u8> {
    escape.strip_prefix('%').map_or_else(|| vec![b' '], |digits| hex::decode(digits).unwrap_or_default())
}

/// Accepts the standard and the URL-safe alphabet.
fn decode_base64(digits: &[u8]) -> Vec<u8> {
    let to_standard = |&digit: &u8| match digit {
        b'-' => b'+',
        b'_' => b'/',
        other => other,
    };
    // A final group of one digit encodes no byte.
    let length = digits.len() - usize::from(digits.len() % 4 == 1);
    BASE64.decode(digits[..length].iter().map(to_standard).collect::<Vec<_>>()).unwrap_or_default()
}
