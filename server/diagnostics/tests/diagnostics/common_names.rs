//! A name that many unrelated files declare too.

use crate::{DELETE, assert_diagnostics};

const USERS: &str = "
//- handler.ts
export function handle(code: number) { return code; }
//- index.ts
export * from './handler';
//- main.ts
import { handle } from './index';
handle(1);
//- globals.d.ts
declare function report(code: number): void;
//- script.ts
export {};
report(1);
";

fn create_fixture() -> String {
    let format_route =
        |index| format!("//- route{index}.ts\nexport function handle() {{}}\nexport function report() {{}}\n");
    USERS.to_owned() + &(0..100).map(format_route).collect::<String>()
}

#[test]
fn checks_only_the_dependents_of_the_changed_file() {
    let edit = ("handler.ts", "code: number", "code: number, text: string");
    let report = assert_diagnostics(&create_fixture(), &[edit], &["argument-mismatch main.ts:2"]);
    assert_eq!(report.checked_file_count, 2);
}

#[test]
fn checks_the_dependents_of_a_deleted_file() {
    let report = crate::check_edits(&create_fixture(), &[("handler.ts", "", DELETE)]);
    assert!(
        report.diagnostics.iter().flat_map(|diagnostic| &diagnostic.sites).any(|site| site.file.as_str() == "main.ts")
    );
}

#[test]
fn checks_every_mention_of_a_global() {
    let edit = ("globals.d.ts", "code: number", "code: number, text: string");
    assert_diagnostics(&create_fixture(), &[edit], &["argument-mismatch script.ts:2"]);
}
