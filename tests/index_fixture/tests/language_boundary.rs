//! Only a language's own crate may name that language, its extensions or its manifests.

use std::path::{Path, PathBuf};

use cairn_language_api::{Flags, LanguageId, Span, list_conventions, list_languages};

/// The paths below `server` that may name a language.
const EXEMPT_PATHS: [&str; 3] = [
    "languages",
    "main.rs",
    // Dependency directories are ignored whether or not their language is indexed.
    "workspace/src/rules.rs",
];
/// Libraries that are named after the language that they are written in.
const EXEMPT_IDENTIFIERS: [&str; 2] = ["rust_stemmers", "xxhash_rust"];

fn collect_files(path: &Path, files: &mut Vec<PathBuf>) {
    if ["tests", "tests.rs", "examples"].iter().any(|name| path.ends_with(name)) {
        return;
    }
    match path.read_dir() {
        Ok(entries) => entries.for_each(|entry| collect_files(&entry.unwrap().path(), files)),
        Err(_) => files.push(path.to_owned()),
    }
}

/// Returns `true` if `literal` names a language, a manifest or a lock file, or tests for an extension. An example in a
/// message, such as `src/store.rs:42`, does not count.
fn names_language(literal: &str) -> bool {
    let specs = || list_languages().iter().map(|language| language.spec());
    let mut names = specs().flat_map(|spec| std::iter::once(&spec.name).chain(spec.dialect_names));
    let mut file_names = list_conventions()
        .flat_map(|conventions| [conventions.list_manifests(), conventions.list_lock_files()].concat());
    let is_extension_test = |extension: &&str| {
        let is_path_test = !literal.contains(char::is_whitespace) && literal.ends_with(&format!(".{extension}"));
        let patterns =
            [format!("*.{extension}"), format!("({extension}|"), format!("|{extension}|"), format!("|{extension})")];
        literal == *extension || is_path_test || patterns.iter().any(|pattern| literal.contains(pattern))
    };
    names.any(|name| {
        literal.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == *name)
            || literal.eq_ignore_ascii_case(name)
    }) || file_names.any(|file_name| literal == file_name)
        || specs().flat_map(|spec| spec.extensions).any(is_extension_test)
}

/// Returns the offending identifiers and strings of a source file, outside its tests and `path` attributes.
fn find_offending_spans(language: LanguageId, path: &str, text: &str) -> Vec<Span> {
    let facts = language.extract(path, text).unwrap();
    let syntax = language.parse_syntax(path, text).unwrap();
    let is_language_identifier = |identifier: &str| {
        let is_name =
            |name: &str| identifier.split('_').any(|word| word.eq_ignore_ascii_case(name)) || identifier.contains(name);
        identifier.starts_with(char::is_alphabetic)
            && !EXEMPT_IDENTIFIERS.contains(&identifier)
            && list_languages().iter().any(|language| is_name(language.spec().name))
    };
    let strings = syntax.strings.iter().map(|string| string.content).filter(|content| names_language(content.of(text)));
    let identifiers = syntax.tokens.iter().map(|token| token.span).filter(|span| is_language_identifier(span.of(text)));
    let tests = facts.symbols().iter().filter(|symbol| symbol.flags.has(Flags::TEST)).map(|symbol| symbol.span);
    let path_attributes = syntax.attributes.iter().filter(|attribute| attribute.span.of(text).contains("path ="));
    let exempt: Vec<Span> = tests.chain(path_attributes.map(|attribute| attribute.span)).collect();
    strings.chain(identifiers).filter(|span| !exempt.iter().any(|exempt| exempt.contains(span.start))).collect()
}

#[test]
fn neutral_crates_name_no_language() {
    cairn_index_fixture::register_languages();
    let server = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../server");
    let mut files = Vec::new();
    collect_files(&server, &mut files);
    let mut violations = Vec::new();
    for file in files {
        let relative = file.strip_prefix(&server).unwrap();
        if EXEMPT_PATHS.iter().any(|exempt| relative.starts_with(exempt)) {
            continue;
        }
        let path = relative.to_str().unwrap();
        let Some(language) = LanguageId::of_path(path) else { continue };
        let text = std::fs::read_to_string(&file).unwrap();
        for span in find_offending_spans(language, path, &text) {
            let line = text[..span.start as usize].matches('\n').count() + 1;
            violations.push(format!("server/{path}:{line}: {}", span.of(&text).lines().next().unwrap_or_default()));
        }
    }
    assert!(violations.is_empty(), "move these behind `Language`, `Spec` or `Conventions`:\n{}", violations.join("\n"));
}

#[test]
fn detects_names_and_extensions_but_not_examples() {
    cairn_index_fixture::register_languages();
    let text = r#"fn f() { g("rs", "/mod.rs", "a *.tsx b", "(rs|md)", "no Rust here", "Cargo.toml", cairn_language_rust::ID);
        g("as in src/a.rs", "trust", is_trusted); } // Rust
        #[test] fn t() { g("a.rs"); }"#;
    let spans = find_offending_spans(LanguageId::of_path("a.rs").unwrap(), "a.rs", text);
    let expected = ["rs", "/mod.rs", "a *.tsx b", "(rs|md)", "no Rust here", "Cargo.toml", "cairn_language_rust"];
    assert_eq!(spans.iter().map(|span| span.of(text)).collect::<Vec<_>>(), expected);
}
