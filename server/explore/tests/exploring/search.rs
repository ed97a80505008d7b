use cairn_explore::{Error, Explorer, Search, ToReport};

use crate::{cite, path, search, snapshot};

const FILES: &[(&str, &str)] = &[
    (
        "src/config.rs",
        r#"pub struct Config { pub verbose: bool }
/// Reads the settings file.
pub fn load_config() -> Config {
    let verbose = std::env::var("APP_DEBUG").is_ok();
    Config { verbose }
}
pub fn load_config_or_exit() -> Config { load_config() }
"#,
    ),
    (
        "src/report.rs",
        r#"pub struct Report;
impl Report {
    /// Sums the rows of each department and exports the totals.
    pub fn write_summary(&self) {}
    pub fn close(&self) { panic!("cannot close a report that was never opened") }
}
"#,
    ),
    (
        "src/disk.rs",
        "pub struct Disk;\nimpl Disk {\n    pub fn close(&self) {}\n}\npub fn remove_directory() {}\n/// 校验库存是否充足\npub fn ck() {}\n",
    ),
    ("src/retry.ts", "export function retryRequest() { /* waits longer after each failure */ }\n"),
    ("tests/retry.test.ts", "// retry request retry request\nit('retries a request after a failure', () => {});\n"),
    ("src/generated/client.ts", "export function retryRequestAfterFailure() { /* retry request failure */ }\n"),
    ("db/schema.sql", "-- Who may sign in\nCREATE TABLE tenants (id INT);\n"),
    ("README.md", "# Shop\n\nDeploy it with kubernetes.\n"),
    (".env", "PASSPHRASE=swordfish\n"),
];

#[track_caller]
fn first_is(query: &str, expected: &str) {
    let found = search(&Explorer::default(), &snapshot(FILES), query);
    assert_eq!(found.results.first().map(|hit| cite(&hit.location)).as_deref(), Some(expected), "{}", found.report());
}

#[test]
fn a_name_is_found_in_any_convention_and_despite_slips() {
    for query in ["load_config", "loadConfig", "load config", "load_cfg", "load_confgi", "loadconfig", "ldcfg"] {
        first_is(query, "load_config src/config.rs:3");
    }
    first_is("Config", "Config src/config.rs:1");
    first_is("Disk::close", "Disk::close src/disk.rs:3");
    first_is("Report.close", "Report::close src/report.rs:5");
}

#[test]
fn comments_strings_and_synonyms_lead_to_their_symbol() {
    first_is("where is the report exported by department?", "Report::write_summary src/report.rs:4");
    first_is("cannot close a report that was never opened", "Report::close src/report.rs:5");
    first_is("who reads APP_DEBUG?", "load_config src/config.rs:3");
    first_is("delete a folder", "remove_directory src/disk.rs:5");
}

#[test]
fn everyday_words_and_phrases_find_the_terms_that_code_uses() {
    first_is("where do we get rid of things?", "remove_directory src/disk.rs:5");
    first_is("what is tried again?", "retryRequest src/retry.ts:1");
}

#[test]
fn chinese_finds_english_code_and_chinese_comments() {
    first_is("按部门汇总导出", "Report::write_summary src/report.rs:4");
    first_is("库存是在哪里校验的", "ck src/disk.rs:7");
    first_is("充足", "ck src/disk.rs:7");
}

#[test]
fn implementations_come_before_tests_and_generated_code_unless_those_are_asked_for() {
    first_is("retry a request after a failure", "retryRequest src/retry.ts:1");
    let file_of = |query| search(&Explorer::default(), &snapshot(FILES), query).results[0].location.file.clone();
    assert_eq!(file_of("tests that retry a request after a failure"), path("tests/retry.test.ts"));
    assert_eq!(file_of("generated code to retry a request"), path("src/generated/client.ts"));
    assert_eq!(file_of("retry a request whose generated id had a failure"), path("src/retry.ts"));
}

#[test]
fn other_text_files_are_found_by_content_and_by_name_but_secrets_are_not() {
    first_is("tenants table", "schema.sql db/schema.sql:2");
    first_is("kubernetes", "README.md README.md:3");
    first_is("schema.sql", "schema.sql db/schema.sql:1");
    assert_eq!(search(&Explorer::default(), &snapshot(FILES), "PASSPHRASE swordfish").results, []);
}

#[test]
fn a_scope_and_a_limit_restrict_the_results() {
    let (explorer, code) = (Explorer::default(), snapshot(FILES));
    let within =
        |directory, limit| explorer.search(&code, &Search { query: "close".into(), within: path(directory), limit });
    let cited = |directory, limit| {
        within(directory, limit).unwrap().results.iter().map(|result| cite(&result.location)).collect::<Vec<_>>()
    };
    assert_eq!(cited("src/disk.rs", 9), ["Disk::close src/disk.rs:3"]);
    assert_eq!((cited("src", 9).len(), cited("src", 1).len(), cited("db", 9).len()), (2, 1, 0));
    assert!(matches!(within("sr", 9), Err(Error::UnknownPath(_))));
}

#[test]
fn only_a_query_that_needs_the_model_mentions_it() {
    let notes = |query| search(&Explorer::default(), &snapshot(FILES), query).notes.concat();
    assert_eq!(notes("load_config"), "");
    assert!(notes("загрузка настроек").contains("cairn models install"));
}
