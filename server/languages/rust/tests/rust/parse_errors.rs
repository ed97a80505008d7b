//! The syntax that is accepted, and the errors that `check` reports for the rest.

use cairn_index_fixture::snapshot;
use cairn_language_api::{Certainty, Code, install};

/// Returns the line, certainty and message of the parse error in the file at `path`, whose text is `code`.
fn find_parse_error(path: &str, code: &str) -> Option<(usize, Certainty, String)> {
    let snapshot = snapshot(&format!("//- Cargo.toml\npackage.name = 'app'\n//- {path}\n{code}"));
    let file = snapshot.id_of(path).unwrap();
    let text = snapshot.text(file);
    let findings = install(|| snapshot.check_file(file)).unwrap();
    let finding = findings.into_iter().find(|finding| finding.code == Code::ParseError)?;
    Some((text[..finding.span.start as usize].matches('\n').count() + 1, finding.certainty, finding.message))
}

#[test]
fn reads_current_syntax_without_errors() {
    let snippets = [
        "fn f<'r#fn>(a: &'r#fn u8) { 'r#if: loop { break 'r#if } }",
        "fn f() { if let Some(a) = b && a > 1 && let C(d) = a {} while let A = b && c {} }",
        "fn f() { match a { B(c) if let D(e) = c && e => {} ..0 | 1..5 | 9.. => {} } }",
        "fn f<'a, T>() -> impl Sized + use<'a, T> {} trait A { fn f() -> impl use<Self> + B; }",
        "unsafe extern \"C\" { pub safe fn f(a: u8, ...); safe static A: u8; unsafe static mut B: u8; unsafe fn g(); }",
        "#[unsafe(no_mangle)] pub unsafe extern \"C\" fn f(a: u8, mut rest: ...) { &raw const a; &raw mut a.b; }",
        "fn f(g: impl AsyncFnMut(u8) -> u8) { async move |a: u8| -> u8 { a }; async || {}; const { 1 }; c\"a\"; cr#\"b\"#; }",
        "#!/usr/bin/env cargo\n---cargo\n[dependencies]\na = \"it's\"\n---\nfn main() {}",
        "fn f() where for<'a> &'a T: A<B: C, D<'a> = E>, [u8; { 1 }]:, { let Some(a) = b else { return }; 'a: { 1e-3 }; }",
        "fn f() { (a, _) = b; [a, ..] = b; A { a, .. } = b; let [a, b @ ..] = c; a.0.1 as usize <= b; }",
        "struct A<T:, U: B +>(T); trait C: {} fn f<'a:>() where 'a: {}",
        "use ::{a, b::{self as c, *}}; use {self::a as _}; extern crate self as b; pub(in crate::a) union C { a: u8 }",
        "trait A { type B<'a>: C where Self: 'a; } impl A for D { type B<'a> = E where Self: 'a; }",
        "struct A<const N: usize = 3, T: ?Sized = str>(B<{ N }, -1, true>) where T: C; enum D { E(u8) = 1 }",
        "type A = for<'a> unsafe extern \"C\" fn(_: &'a u8, ...) -> !; type B = <dyn C + 'static>::D; type E = m![u8];",
        "fn f() { unsafe { asm!(\"jmp {}\", label { g() }, in(reg) a, const 1, out(\"eax\") _) } }",
        "fn f() { let gen = |#[a] b| -> u8 { union + auto + default + raw + safe }; match a { | m!(b) | &-1 => {} } }",
    ];
    let has_errors = |code: &&str| {
        let snapshot = snapshot(&format!("//- src/lib.rs\n{code}"));
        snapshot.facts(snapshot.id_of("src/lib.rs").unwrap()).unwrap().has_errors
    };
    assert_eq!(snippets.into_iter().filter(has_errors).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn reports_a_certain_error_on_the_line_that_rustc_does() {
    let cases = [
        ("fn f() {\n    g(1;\n}\n", 2, "this delimiter is closed by one of another kind"),
        ("fn f() {\n    if a {\n}\n", 3, "the file ends with an unclosed delimiter"),
        ("fn f() {}\n}\n", 2, "unexpected closing delimiter"),
        ("fn f() {\n    g(\"a);\n}\n", 2, "unterminated string or character literal"),
        ("fn f() {}\n/* /* */\n", 2, "unterminated block comment"),
        ("fn f() {\n    let a = 1\n    let b = 2;\n}\n", 2, "expected `;`"),
        ("struct A {\n    a: u8\n    b: u8,\n}\n", 2, "expected `,`"),
        ("fn f() {}\nlet a = 1;\n", 2, "expected one of"),
        ("fn f() {}\n<<<<<<< ours\nfn g() {}\n", 2, "expected one of"),
    ];
    for (code, expected_line, expected_message) in cases {
        let (line, certainty, message) = find_parse_error("src/lib.rs", code).expect(code);
        assert_eq!((line, certainty), (expected_line, Certainty::Certain), "{code}");
        assert!(message.starts_with(expected_message), "{code}: {message}");
    }
}

#[test]
fn is_not_certain_of_unstable_syntax_or_of_a_file_that_is_not_compiled() {
    let get_certainty = |path, code| find_parse_error(path, code).map(|(_, certainty, _)| certainty);
    assert_eq!(get_certainty("src/lib.rs", "#![feature(a)]\nfn f() { a.match { _ => 1 } }"), Some(Certainty::Possible));
    assert_eq!(get_certainty("src/lib.rs", "#![feature(a)]\nfn f() {"), Some(Certainty::Certain));
    assert_eq!(get_certainty("tests/ui/broken.rs", "fn f() {"), Some(Certainty::Possible));
    assert_eq!(get_certainty("src/lib.rs", "m! { a b => ; }\nfn f() { n!(fn ?? 1) }"), None);
}

#[test]
fn skips_the_confirmation_of_code_that_nests_too_deeply() {
    let code = format!("fn f() {{ {} }}", "-\n".repeat(5_000));
    assert_eq!(find_parse_error("src/lib.rs", &code), None);
}
