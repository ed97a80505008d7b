//! Cuts text into the words that are searched. Files and queries go through the same cut.

const MAX_WORD_BYTES: usize = 30;
const MAX_NUMBER_DIGITS: usize = 6;

/// Whether the character is of a script that is written without spaces: Chinese, Japanese or Thai.
pub(crate) fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{0e00}'..='\u{0e7f}')
}

pub(crate) fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Passes on each lowercase word of `text`: `parseHTTPHeader2x` gives `parse`, `http` and `header`. Text without
/// spaces gives its overlapping pairs of characters.
pub(crate) fn for_each(text: &str, mut take: impl FnMut(&str)) {
    let mut word = String::with_capacity(MAX_WORD_BYTES);
    let mut flush = |word: &mut String| {
        let limit = if word.starts_with(|it: char| it.is_ascii_digit()) { MAX_NUMBER_DIGITS } else { MAX_WORD_BYTES };
        if (2..=limit).contains(&word.len()) {
            take(word);
        }
        word.clear();
    };
    let mut characters = text.chars().peekable();
    let mut previous = ' ';
    while let Some(character) = characters.next() {
        let next = characters.peek().copied().unwrap_or(' ');
        if is_unspaced(character) {
            flush(&mut word);
            if is_unspaced(next) || !is_unspaced(previous) {
                word.extend([character, next].into_iter().filter(|&it| is_unspaced(it)));
                flush(&mut word);
            }
        } else if character.is_alphanumeric() {
            let starts_hump = character.is_uppercase() && (previous.is_lowercase() || next.is_lowercase());
            if starts_hump || character.is_ascii_digit() != previous.is_ascii_digit() {
                flush(&mut word);
            }
            if character.is_ascii() {
                word.push(character.to_ascii_lowercase());
            } else {
                word.extend(character.to_lowercase());
            }
        } else {
            flush(&mut word);
        }
        previous = character;
    }
    flush(&mut word);
}

pub(crate) fn split(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for_each(text, |word| words.push(word.to_owned()));
    words
}
