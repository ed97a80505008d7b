//! Names that a dependency declares, of which the index knows nothing.

use super::assert_diagnostics;

const FIXTURE: &str = "//- Cargo.toml
    [package]
    name = \"app\"
    [dependencies]
    dep = \"1\"
    //- src/lib.rs
    use dep::Client;
    dep::generate!();
    fn helper() {}
    fn run(client: Client) {
        helper();
    }";

#[test]
fn accepts_an_import_that_a_glob_replaces() {
    assert_diagnostics(FIXTURE, &[("src/lib.rs", "dep::Client", "dep::*")], &[]);
}

#[test]
fn reports_a_removed_import() {
    assert_diagnostics(FIXTURE, &[("src/lib.rs", "use dep::Client;", "")], &["undefined-name src/lib.rs:4"]);
}

#[test]
fn reports_a_removed_function_beside_a_glob() {
    let fixture = FIXTURE.replace("dep::Client", "dep::*");
    assert_diagnostics(&fixture, &[("src/lib.rs", "fn helper() {}", "")], &["undefined-name src/lib.rs:5"]);
}

#[test]
fn gives_no_error_for_a_method_that_a_new_derive_may_supply() {
    let fixture = FIXTURE.to_owned()
        + "\npub enum Level { Off }\nimpl Level { fn is_off(&self) -> bool { true } }\nfn log(level: Level) { level.is_off(); }";
    let edits = [
        ("src/lib.rs", "pub enum", "#[derive(dep::Predicates)] pub enum"),
        ("src/lib.rs", "fn is_off(&self) -> bool { true }", ""),
    ];
    assert!(!super::check_edits(&fixture, &edits).has_errors());
    assert!(super::check_edits(&fixture, &edits[1..]).has_errors());
}
