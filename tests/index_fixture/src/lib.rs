//! Small workspaces written as one string, with the expected targets in comments.

#[path = "../../../server/languages/mod.rs"]
mod languages;

use cairn_index::{Confidence, Snapshot, Target};
use cairn_language_api::RelPath;

/// Registers the languages that the `cairn` binary has. A test calls it before it indexes anything.
pub fn register_languages() {
    cairn_language_api::register_languages(languages::LANGUAGES);
}

/// Each file starts with a line `//- PATH`.
pub fn files(fixture: &str) -> Vec<(RelPath, String)> {
    let mut files: Vec<(RelPath, String)> = Vec::new();
    for line in fixture.lines() {
        match (line.trim_start().strip_prefix("//- "), files.last_mut()) {
            (Some(path), _) => files.push((RelPath::new(path.trim()).unwrap(), String::new())),
            (None, Some((_, text))) => text.extend([line, "\n"]),
            (None, None) => assert_eq!(line.trim(), "", "a fixture starts with `//- PATH`"),
        }
    }
    files
}

pub fn snapshot(fixture: &str) -> Snapshot {
    register_languages();
    Snapshot::from_texts(files(fixture).into_iter().map(|(path, text)| (path, text.into())), None)
}

/// Checks each `//> name = TARGET, name = TARGET` against the references of that name on its line, all of them.
/// A TARGET is a symbol as users write it (with `?` after it for a guess), `external` or `unresolved`.
#[track_caller]
pub fn check(fixture: &str) -> Snapshot {
    let snapshot = snapshot(fixture);
    let (mut checked, mut faults) = (0, Vec::new());
    for file in snapshot.source_files() {
        let (text, sites) = (snapshot.text(file), snapshot.sites_in(file));
        let notes = (1..).zip(text.lines()).filter_map(|(line, code)| Some((line, code.split_once("//> ")?.1)));
        for (line, claim) in notes.flat_map(|(line, note)| note.split(',').map(move |claim| (line, claim))) {
            let (name, wanted) = claim.split_once('=').map(|(name, wanted)| (name.trim(), wanted.trim())).unwrap();
            let named = sites.iter().filter(|it| it.reference.line == line && it.reference.span.of(&text) == name);
            let found: Vec<Target> = named.map(|site| site.target).collect();
            let expected = target(&snapshot, wanted);
            if found.is_empty() || found.iter().any(|&target| target != expected) {
                let found: Vec<String> = found.into_iter().map(|target| describe(&snapshot, target)).collect();
                faults.push(format!("{}:{line}: `{name}` should be {wanted}, is {found:?}", snapshot.file(file).path));
            }
            checked += 1;
        }
    }
    assert!(checked > 0, "the fixture expects nothing");
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
    snapshot
}

pub fn describe(snapshot: &Snapshot, target: Target) -> String {
    match target {
        Target::Symbol(symbol, Confidence::Certain) => snapshot.address_of(symbol),
        Target::Symbol(symbol, Confidence::Guess) => format!("{}?", snapshot.address_of(symbol)),
        Target::External => "external".to_owned(),
        Target::Unresolved => "unresolved".to_owned(),
    }
}

fn target(snapshot: &Snapshot, text: &str) -> Target {
    let symbol = |query: &str| snapshot.lookup(query).unwrap_or_else(|error| panic!("`{query}`: {error:?}"));
    match (text, text.strip_suffix('?')) {
        ("external", _) => Target::External,
        ("unresolved", _) => Target::Unresolved,
        (_, Some(guessed)) => Target::Symbol(symbol(guessed), Confidence::Guess),
        (_, None) => Target::certain(symbol(text)),
    }
}
