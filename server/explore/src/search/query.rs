//! Reads a query: the ideas in it, the names that it spells out, and the kind of file that it asks for.

use std::ops::Range;

use cairn_embed::Model;
use cairn_language_api::Name;

use super::lexicon::{self, QueryExpansion};
use super::words;
use crate::role::Role;

/// Further words of a query are ignored.
const MAX_TERMS: usize = 48;
const MAX_QUERY_BYTES: usize = 4 << 10;
/// A query of at most this many words may be a name with spaces in it.
const MAX_SPACED_NAME_WORDS: usize = 4;

/// One word of the query, or what code says for a phrase that has only filler in it.
#[derive(Default)]
pub(super) struct Term {
    pub word: String,
    /// From the glossary.
    pub english: &'static str,
    /// What code says for the phrases that it is part of.
    pub jargon: Vec<&'static QueryExpansion>,
}

impl Term {
    fn new(word: String) -> Self {
        Self { word, ..Self::default() }
    }
}

/// Something that looks like the name of a symbol or a file.
pub(super) struct Mention {
    pub text: String,
    /// The `Type` of `Type::name`.
    pub owner: Option<String>,
    /// As written, then in each naming convention.
    pub spellings: Vec<Name>,
    /// Its words in [`Query::terms`].
    pub terms: Range<usize>,
    /// Whether the query is nothing but this name.
    pub is_whole: bool,
}

pub(super) struct Query {
    /// In order, without filler.
    pub terms: Vec<Term>,
    pub mentions: Vec<Mention>,
    /// The kinds of file, other than source, that it asks about.
    pub wanted: Vec<Role>,
}

impl Query {
    pub fn read(text: &str, model: Option<&Model>, uses_glossary: bool) -> Self {
        let text = &text[..text.floor_char_boundary(MAX_QUERY_BYTES)];
        let mut query = Self { terms: Vec::new(), mentions: Vec::new(), wanted: Vec::new() };
        let runs = runs(text);
        let is_short = runs.len() <= MAX_SPACED_NAME_WORDS && !text.contains(words::is_unspaced);
        let has_content = runs.iter().any(|run| !lexicon::is_filler(&run.to_lowercase()));
        let foreign = runs.iter().filter(|run| !run.starts_with(words::is_unspaced)).count();
        // The stem of each word so far, filler included, and the number of terms before it.
        let mut said: Vec<(String, usize)> = Vec::new();
        for run in &runs {
            if query.terms.len() >= MAX_TERMS {
                break;
            }
            if run.starts_with(words::is_unspaced) {
                query.add_unspaced(run, model, uses_glossary);
                continue;
            }
            let (first, parts) = (query.terms.len(), words::split(run));
            let is_marked = text.contains(&format!("`{run}")) || text.contains(&format!("{run}("));
            let is_compound = parts.len() > 1 && (!run.contains('-') || run.contains(['.', '/']));
            let is_name = runs.len() == 1 || is_marked || is_compound || foreign == 1 && is_capitalised(run);
            for word in parts {
                said.push((lexicon::stem(&word), query.terms.len()));
                if is_name || !has_content || !lexicon::is_filler(&word) {
                    query.terms.push(Term::new(word));
                }
                query.add_phrases(&said);
            }
            if is_name {
                query.mentions.push(Mention::new(run, first..query.terms.len(), runs.len() == 1));
            }
        }
        if is_short && runs.len() > 1 && query.mentions.is_empty() {
            query.mentions.push(Mention::new(&runs.join("_"), 0..query.terms.len(), false));
        }
        query.terms.truncate(MAX_TERMS);
        query.mentions.retain(|mention| mention.terms.end <= MAX_TERMS);
        query.wanted = wanted_roles(&query.terms);
        query
    }

    /// Notes the everyday phrases, such as "give up", with which `said` ends.
    fn add_phrases(&mut self, said: &[(String, usize)]) {
        for length in 2..=lexicon::MAX_PHRASE_WORDS.min(said.len()) {
            let phrase = &said[said.len() - length..];
            let stems: Vec<&str> = phrase.iter().map(|(stem, _)| stem.as_str()).collect();
            let (jargon, first) = (lexicon::find_expansions(&stems.join("-")), phrase[0].1);
            if first == self.terms.len() {
                self.terms.extend(jargon.first().map(|it| Term::new(it.word.to_owned())));
            }
            self.terms[first..].iter_mut().for_each(|term| term.jargon.extend(jargon));
        }
    }

    /// Takes the longest glossary word at each step. What lies between those is left to the model to cut.
    fn add_unspaced(&mut self, run: &str, model: Option<&Model>, uses_glossary: bool) {
        let (mut unknown_start, mut at) = (0, 0);
        while let Some(character) = run[at..].chars().next() {
            let ends = run[at..].char_indices().take(lexicon::MAX_GLOSSARY_CHARS).map(|(i, it)| at + i + it.len_utf8());
            let known = ends.filter_map(|end| Some((end, lexicon::translate(&run[at..end])?))).last();
            let Some((end, english)) = known.filter(|(_, english)| uses_glossary || english.is_empty()) else {
                at += character.len_utf8();
                continue;
            };
            self.add_unknown(&run[unknown_start..at], model);
            self.terms.extend((!english.is_empty()).then(|| Term { english, ..Term::new(run[at..end].to_owned()) }));
            (unknown_start, at) = (end, end);
        }
        self.add_unknown(&run[unknown_start..], model);
        if self.terms.is_empty() {
            self.add_unknown(run, None);
        }
    }

    fn add_unknown(&mut self, text: &str, model: Option<&Model>) {
        let mut pieces = words::split(text);
        if let Some(model) = model.filter(|_| pieces.len() > 1) {
            let cut = model.split(text);
            // Single characters in a row are more likely a word that the model lacks.
            let groups = cut.chunk_by(|one, other| one.chars().count() == 1 && other.chars().count() == 1);
            let joined = groups.flat_map(|group| group.chunks(2).map(<[&str]>::concat));
            pieces = if cut.concat() == text { joined.collect() } else { pieces };
        }
        self.terms.extend(pieces.into_iter().map(Term::new));
    }
}

impl Mention {
    fn new(text: &str, terms: Range<usize>, is_whole: bool) -> Self {
        let mut parts = text.rsplit([':', '.', '/']).filter(|part| !part.is_empty());
        let name = parts.next().unwrap_or(text);
        let words = words::split(name);
        let capitalise = |word: &String| {
            let first = word.ceil_char_boundary(1);
            word[..first].to_uppercase() + &word[first..]
        };
        let (snake, pascal) = (words.join("_"), words.iter().map(capitalise).collect::<String>());
        let camel: String = words.iter().take(1).cloned().chain(words.iter().skip(1).map(capitalise)).collect();
        let spellings = [name, &snake, &snake.to_uppercase(), &pascal, &camel].map(Name::new).to_vec();
        Self { text: text.to_owned(), owner: parts.next().map(str::to_owned), spellings, terms, is_whole }
    }
}

fn is_capitalised(run: &str) -> bool {
    run.starts_with(char::is_uppercase) && !lexicon::is_filler(&run.to_lowercase())
}

/// Names, paths and words, and each stretch of a script that has no spaces.
fn runs(text: &str) -> Vec<&str> {
    let is_joiner = |it: char| matches!(it, ':' | '.' | '/' | '-');
    let spaced = text.split(|it: char| !words::is_name_character(it) && !is_joiner(it) && !words::is_unspaced(it));
    let mut runs = Vec::new();
    for mut rest in spaced {
        while let Some(first) = rest.chars().next() {
            let end = rest.find(|it| words::is_unspaced(it) != words::is_unspaced(first)).unwrap_or(rest.len());
            runs.extend(Some(rest[..end].trim_matches(is_joiner)).filter(|run| !run.is_empty()));
            rest = &rest[end..];
        }
    }
    runs
}

/// A word such as "test" asks for a kind of file where it opens or closes the query, or is in the plural. Elsewhere it
/// is part of the subject, as in "how random test data is made".
fn wanted_roles(terms: &[Term]) -> Vec<Role> {
    let asked = |(at, term): (usize, &Term)| {
        let word = if term.english.is_empty() { &term.word } else { term.english };
        let is_request = at < 2 || at + 2 >= terms.len() || word.ends_with('s');
        role_named_by(word).filter(|role| is_request || matches!(role, Role::Prose | Role::Data))
    };
    terms.iter().enumerate().filter_map(asked).collect()
}

fn role_named_by(word: &str) -> Option<Role> {
    match word {
        "test" | "tests" | "tested" | "spec" | "specs" => Some(Role::Test),
        "example" | "examples" | "benchmark" | "benchmarks" => Some(Role::Example),
        "generated" | "vendored" | "lockfile" => Some(Role::Generated),
        "readme" | "docs" | "documentation" | "documented" | "changelog" | "guide" => Some(Role::Prose),
        "toml" | "yaml" | "yml" | "css" | "dockerfile" => Some(Role::Data),
        _ => None,
    }
}
