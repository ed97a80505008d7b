use cairn_index::Snapshot;
use cairn_language_api::RelPath;
use cairn_language_api::{Database, Flags, Language, SymbolKind};

use cairn_index_fixture::{check, snapshot};

#[test]
fn a_symbol_spans_its_docs_and_attributes_and_its_signature_stops_at_the_body() {
    let text = "\u{feff}impl<T> Gate<T> {\r\n    /// Opens.\r\n    #[inline]\r\n    pub(crate) async fn r#try(x: u8) -> u8 { x }\r\n}\r\n\
                #[cfg(test)] mod tests { fn helper() {} }";
    let facts = cairn_language_rust::Rust.extract("a.rs", text).unwrap();
    let [_, method, _, helper] = facts.symbols() else { panic!("{:?}", facts.symbols()) };
    assert_eq!((facts.qualified_name_of(method).as_str(), method.kind), ("Gate::try", SymbolKind::Method));
    assert_eq!((method.first_line, method.line), (2, 4));
    assert_eq!(method.signature.of(text), "pub(crate) async fn r#try(x: u8) -> u8");
    assert!(method.flags.has(Flags::STATIC) && !method.flags.has(Flags::PUBLIC) && helper.flags.has(Flags::TEST));
}

#[test]
fn syntax_that_the_grammar_lacks_is_read() {
    let snapshot = check(
        r##"
        //- src/lib.rs
        use std::{fmt, io};
        const SIZED: Fixed<{ 1 }> = if true { Fixed {} } else { Fixed {} }.done();
        unsafe extern "C" { pub safe fn outside(); }
        impl<T> Fixed<T> where T: Copy, {}
        fn one(raw: u8) -> impl Sized + use<> {
            str![[r#"a "quoted" }"#]]; /* a /* nested */ } */ let _ = (&raw, &raw const raw, '}', c"text");
            try!(outside()); //> outside = outside
        }
        "##,
    );
    assert!(!snapshot.facts(snapshot.source_files()[0]).unwrap().has_errors);
}

#[test]
fn half_typed_code_keeps_the_symbols_and_calls_around_it() {
    check(
        "
        //- src/lib.rs
        fn one() {
            let x = two(1, ;
        }
        fn two() { let y = y.; }
        >>>>>>> theirs
        fn three() { one(); two(); } //> one = one, two = two
        ",
    );
}

#[test]
fn a_chain_too_long_to_follow_keeps_its_names() {
    let snapshot = snapshot(&format!("//- a.rs\nfn step() {{ step(){} }}", " + step()".repeat(2_000)));
    let uses = snapshot.uses_of(&[snapshot.lookup("step").unwrap()]);
    assert_eq!(uses.sites.len() + uses.unresolved.len(), 2_001);
}

#[test]
fn no_damage_to_real_code_makes_extraction_or_resolution_fail() {
    let originals = [include_str!("macros.rs"), include_str!("types.rs"), include_str!("names.rs")];
    let mut random = fastrand::Rng::with_seed(3);
    for round in 0..150 {
        // Without their quotes, the fixtures in these files are code too.
        let text = originals[round % originals.len()].replace('"', " ");
        let mut words: Vec<&str> = text.split_inclusive(|one: char| !one.is_alphanumeric()).collect();
        words.drain(..random.usize(..words.len() / 2));
        words.truncate(random.usize(100..900));
        for _ in 0..random.usize(..20) {
            let (one, other) = (random.usize(..words.len()), random.usize(..words.len()));
            words[one] = words[other];
        }
        let text = words.concat();
        cairn_index_fixture::register_languages();
        let snapshot = Snapshot::from_texts([(RelPath::new("src/lib.rs").unwrap(), text.as_str().into())], None);
        let (file, _) = snapshot.files().next().unwrap();
        assert_ne!(snapshot.file(file).skipped, Some(cairn_index::Skipped::Crashed), "{text}");
        // Asked directly, the resolver is not shielded from its panics.
        cairn_index::install(|| snapshot.get_resolver(cairn_language_rust::ID).resolve(&snapshot, file));
    }
}
