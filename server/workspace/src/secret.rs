//! Private keys in any file.

use std::ops::Range;
use std::sync::Arc;

/// Shorter runs of letters between a key's markers are words, such as a header's or the code around a marker.
const MIN_ENCODED_BYTES: usize = 24;

/// Where the encoded lines of private keys are in `text`, in order. All their characters are ASCII.
pub fn private_key_spans(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut from = 0;
    while let Some(marker) = memchr::memmem::find(&text.as_bytes()[from..], b"-----BEGIN ") {
        from += marker + "-----BEGIN ".len();
        let rest = &text[from..];
        if !rest[..rest.floor_char_boundary(32)].contains("PRIVATE KEY") {
            continue;
        }
        let is_encoded = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
        let block = &rest.as_bytes()[..rest.find("-----END ").unwrap_or(rest.len())];
        for run in block.chunk_by(|one, other| is_encoded(one) == is_encoded(other)) {
            if is_encoded(&run[0]) && run.len() >= MIN_ENCODED_BYTES {
                spans.push(from..from + run.len());
            }
            from += run.len();
        }
    }
    spans
}

/// Every offset stays where it was.
pub fn mask_private_keys(text: Arc<str>) -> Arc<str> {
    let keys = private_key_spans(&text);
    if keys.is_empty() {
        return text;
    }
    let mut masked = text.to_string();
    for key in keys {
        masked.replace_range(key.clone(), &"*".repeat(key.len()));
    }
    masked.into()
}
