//! Calls that do not spell the callee's name.

use cairn_index_fixture::snapshot;

/// Checks that the function on each line of `src/lib.rs` that ends with `//< CODE` is called implicitly by just `CODE`,
/// and that no reference, which a rename would change, leads to it from there.
#[track_caller]
fn assert_implicit_calls(fixture: &str) {
    let snapshot = snapshot(fixture);
    let text = snapshot.text(snapshot.id_of("src/lib.rs").unwrap());
    for (line, code) in (1..).zip(text.lines()) {
        let Some((_, expected)) = code.split_once("//<") else { continue };
        let uses = snapshot.uses_of(&[snapshot.lookup(&format!("src/lib.rs:{line}")).unwrap()]);
        let spell = |site: &cairn_index::Site| site.reference.span.of(&snapshot.text(site.file)).to_owned();
        let actual: Vec<String> = uses.implicit.iter().map(spell).collect();
        assert_eq!(actual.join(" "), expected.trim(), "{code}");
        assert!(uses.sites.is_empty(), "{code}");
    }
}

#[test]
fn finds_conversions_by_question_mark_and_into() {
    assert_implicit_calls(
        "
        //- src/lib.rs
        mod user;
        struct Low; struct Other; struct High;
        impl From<Low> for High { fn from(_: Low) -> High { High } } //< ? into
        impl From<Other> for High { fn from(_: Other) -> High { High } } //<
        impl TryFrom<u8> for Low {
            type Error = ();
            fn try_from(_: u8) -> Result<Low, ()> { Ok(Low) } //< try_into
        }
        impl std::str::FromStr for Low { fn from_str(_: &str) -> Result<Low, ()> { Ok(Low) } } //< parse
        impl FromIterator<u8> for Low { fn from_iter<I>(_: I) -> Low { Low } } //< collect
        impl Default for Low { fn default() -> Low { Low } } //< unwrap_or_default
        //- src/user.rs
        use crate::{High, Low};
        fn run(low: Result<(), Low>, high: Result<(), High>, byte: u8) -> Result<High, High> {
            low?;
            high?;
            unknown()?;
            let _: Low = byte.try_into().unwrap();
            let _: Low = [byte].into_iter().collect();
            let low: Low = \"\".parse().ok().unwrap_or_default();
            Ok(low.into())
        }
        ",
    );
}

#[test]
fn finds_display_and_debug_in_format_strings() {
    assert_implicit_calls(
        r#"
        //- src/lib.rs
        use std::fmt;
        struct Tag;
        impl fmt::Display for Tag { fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result { Ok(()) } } //< format info to_string
        impl fmt::Debug for Tag { fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result { Ok(()) } } //< println write
        fn run(tag: &Tag, tags: Vec<Tag>) {
            format!("{:?} {:>3}", 1, tag);
            log::info!("{{}} {tag}");
            tag.to_string();
            println!("{1:#?} {0}", 1, tags);
            write!(out, "{name:?}", name = Tag);
        }
        "#,
    );
}

#[test]
fn finds_operators_and_loops() {
    assert_implicit_calls(
        "
        //- src/lib.rs
        use std::ops::*;
        struct Number; struct Digits;
        impl Add for Number { fn add(self, _: Number) -> Number { self } } //< +
        impl Add<u8> for Number { fn add(self, _: u8) -> Number { self } } //<
        impl ShlAssign<u8> for Number { fn shl_assign(&mut self, _: u8) {} } //< <<=
        impl Neg for Number { fn neg(self) -> Number { self } } //< -
        impl PartialEq for Number { fn eq(&self, _: &Number) -> bool { true } } //< !=
        impl Index<usize> for Number { fn index(&self, _: usize) -> &u8 { &0 } } //< [
        impl IntoIterator for Number {
            type IntoIter = Digits;
            fn into_iter(self) -> Digits { Digits } //< for
        }
        impl Iterator for Digits { fn next(&mut self) -> Option<u8> { None } } //< for
        fn run(mut a: Number, b: Number) {
            let _ = (a + b, -a, &a != &b, a[0]);
            a <<= 1;
            for _ in a {}
        }
        ",
    );
}

#[test]
fn attributes_calls_in_a_template_to_the_invocation() {
    assert_implicit_calls(
        "
        //- src/lib.rs
        #[macro_use] mod macros;
        mod user;
        struct Door;
        impl Door { fn close(&self) {} } //< outer
        impl Door { fn open(&self) {} } //< enter
        //- src/macros.rs
        macro_rules! inner { ($door:expr) => { $door.close() } }
        macro_rules! outer { ($door:expr) => { inner!($door) } }
        macro_rules! function { ($name:ident) => { fn $name(door: crate::Door) { door.open() } } }
        //- src/user.rs
        fn run(door: crate::Door) { outer!(door); }
        function!(enter);
        ",
    );
}
