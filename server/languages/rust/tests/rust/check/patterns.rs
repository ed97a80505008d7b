use super::assert_findings;

#[test]
fn reports_patterns_that_do_not_fit_their_constructor() {
    assert_findings(
        "//- src/lib.rs
        enum Event { Key(u8, u8), Move { x: u8, y: u8 }, Quit }
        fn run(event: Event) {
            match event {
                Event::Key(_, ..) | Event::Key(..) | Event::Move { x: 0, .. } | Event::Quit {} => {}
                Event::Key(_) => {} //~ argument-mismatch
                Event::Key => {} //~ argument-mismatch
                Event::Quit(_) => {} //~ argument-mismatch
                Event::Move { x } => {} //~ missing-field
                Event::Move { z, .. } => {} //~ undefined-name
                Event::Scroll(_) => {} //~ undefined-name
            }
        }",
    );
}

#[test]
fn reports_matches_that_lack_a_variant() {
    let messages = assert_findings(
        "//- src/lib.rs
        enum Mode { Read, Write, Append }
        use Mode::*;
        fn run(mode: &Mode, other: Option<Mode>, flag: bool) {
            match mode { Read | Write => {} } //~ non-exhaustive
            match mode { Read | Write => {} Append if flag => {} } //~ non-exhaustive
            match mode { Read | Write => {} all @ Append => {} }
            match mode { &Read => {} rest => {} }
            match other { Some(Read | Write) | None => {} } //~ non-exhaustive
            match other { Some(_) => {} } //~ non-exhaustive
            match (mode, other) { (Read, _) | (_, None) | (Write, Some(_)) => {} } //~ non-exhaustive
            match (mode, flag) { (Read | Write, _) | (Append, true) | (Append, false) => {} }
            matches!(mode, Read);
            if let Mode::Read = mode {}
            let Mode::Read = mode else { return };
            let Mode::Read = mode; //~ non-exhaustive
        }",
    );
    assert_eq!(messages[0], "the `match` does not cover `Mode::Append`");
}

#[test]
fn accepts_matches_without_empty_or_inactive_variants() {
    assert_findings(
        "//- src/lib.rs
        fn parse() -> Result<u8, std::convert::Infallible> { Ok(0) }
        fn unpack() { let Ok(_) = parse(); }
        enum Void {}
        enum Source { File, Never(Void), #[cfg(windows)] Registry }
        #[cfg(unix)]
        fn run(source: Source) { match source { Source::File => {} } }",
    );
}

#[test]
fn applies_non_exhaustive_to_other_crates() {
    assert_findings(
        "//- src/lib.rs
        #[non_exhaustive] pub enum Level { Low }
        #[non_exhaustive] pub struct Options { pub level: u8 }
        pub enum Source { File, #[cfg(test)] Mock }
        fn run(level: Level) { match level { Level::Low => {} } }
        //- tests/levels.rs
        fn run(level: app::Level, source: app::Source) {
            match level { app::Level::Low => {} } //~ non-exhaustive
            match source { app::Source::File => {} }
            app::Options { level: 0 }; //~ missing-field
        }",
    );
}
