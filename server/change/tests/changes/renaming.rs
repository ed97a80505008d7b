//! What renames share across languages.

use cairn_change::{ChangeError, ChangeSet, Staging};

use crate::{after, snapshot};

fn rename(files: &[(&str, &str)], symbol: &str, name: &str) -> Result<ChangeSet, ChangeError> {
    let start = snapshot(files);
    let mut staging = Staging::new(&start);
    let outcome = staging.rename(start.lookup(symbol).unwrap(), name);
    let changes = staging.take_changes();
    assert_eq!(outcome.is_err(), changes.is_empty());
    outcome.map(|()| changes)
}

#[test]
fn a_family_is_renamed_together_and_a_stranger_of_the_same_name_is_not() {
    let text = |name| {
        format!(
            "\u{feff}interface Shut {{ {name}(): void; open(): void }}\r\nclass Door implements Shut {{ {name}() {{}} open() {{}} }}\r\n\
             class File {{ close() {{}} }}\r\n\
             function f(a: Shut, b: Door, c: File) {{ '🦀é'; a.{name}(); b.{name}(); c.close(); }}"
        )
    };
    assert_eq!(after(&rename(&[("a.ts", &text("close"))], "Door.close", "shut").unwrap(), "a.ts"), text("shut"));
}

#[test]
fn a_ambiguous_occurrence_is_listed_and_never_guessed() {
    let text = "export class Door { close() {} }\n\nexport function f(thing) {\n  thing.close();\n}\n";
    let Err(ChangeError::Ambiguous(places) | ChangeError::Blocked(places)) =
        rename(&[("a.ts", text)], "Door.close", "shut")
    else {
        panic!()
    };
    assert_eq!(places.iter().map(|it| (it.path.as_str(), it.line)).collect::<Vec<_>>(), [("a.ts", 4)]);
}

#[test]
fn a_name_that_is_taken_or_would_be_captured_is_a_collision() {
    let library = ("a.ts", "export function sum() {}\nexport function mean() {}\n");
    let user = ("b.ts", "import { sum } from './a';\nconst count = 1;\nfunction f(total: number) {\n  sum();\n}\n");
    for (name, file, line) in [("mean", "a.ts", 2), ("count", "b.ts", 2), ("total", "b.ts", 4)] {
        let Err(ChangeError::Collision { occurrences: places, .. }) = rename(&[library, user], "sum", name) else {
            panic!("{name}")
        };
        assert_eq!((places[0].path.as_str(), places[0].line), (file, line));
    }
    assert!(matches!(rename(&[library], "sum", "two words"), Err(ChangeError::InvalidName(_))));
}
