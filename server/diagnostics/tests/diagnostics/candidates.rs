use crate::{DELETE, assert_diagnostics};

const OPTIONS: &str = "
//- options.ts
export interface Options { retries: number }
//- client.ts
import type { Options } from './options';
type Settings = Options;
export default function connect(settings: Settings) { return settings; }
export function close(code: number) { return code; }
//- index.ts
export { close as shutDown } from './client';
export * from './options';
//- main.ts
import open from './client';
open({ retries: 1 });
//- stop.ts
import { shutDown, type Options } from './index';
shutDown(0);
//- other.ts
export default function other() {}
//- unrelated.ts
import other from './other';
other();";

#[test]
fn checks_file_that_depends_on_type_without_naming_it() {
    let edit = ("options.ts", "retries: number", "retries: number; timeout: number");
    let report = assert_diagnostics(OPTIONS, &[edit], &["missing-field main.ts:2"]);
    assert_eq!(report.diagnostics[0].origin.as_str(), "options.ts");
}

#[test]
fn checks_user_of_alias() {
    let edit = ("client.ts", "code: number", "code: number, reason: string");
    assert_diagnostics(OPTIONS, &[edit], &["argument-mismatch stop.ts:2"]);
}

#[test]
fn checks_users_of_removed_reexports() {
    assert_diagnostics(OPTIONS, &[("index.ts", "export * from './options';", "")], &["undefined-name stop.ts:1"]);
    assert_diagnostics(OPTIONS, &[("index.ts", " as shutDown", "")], &["undefined-name stop.ts:1"]);
}

#[test]
fn checks_only_importers_of_changed_default_export() {
    let edit = ("other.ts", "other()", "other(count: number)");
    let report = assert_diagnostics(OPTIONS, &[edit], &["argument-mismatch unrelated.ts:2"]);
    assert_eq!(report.checked_file_count, 2);
}

#[test]
fn checks_only_edited_file_after_body_edit() {
    let fixture = "//- src/lib.rs\nmod a;\npub fn one() -> u8 { 1 }\n//- src/a.rs\nfn two() -> u8 { crate::one() }";
    let report = assert_diagnostics(fixture, &[("src/lib.rs", "{ 1 }", "{ 2 }")], &[]);
    assert_eq!((report.changed_file_count, report.checked_file_count), (1, 1));
}

#[test]
fn checks_importer_of_deleted_file_that_exports_nothing() {
    let fixture = "//- setup.ts\nconsole.log(1);\n//- main.ts\nimport './setup';";
    assert_diagnostics(fixture, &[("setup.ts", "", DELETE)], &["undefined-name main.ts:1"]);
}

#[test]
fn checks_submodule_that_uses_private_import_of_its_parent() {
    let fixture = "
//- src/lib.rs
mod a;
mod b;
use b::Size;
//- src/a.rs
use super::*;
pub fn get_size() -> Option<Size> { None }
//- src/b.rs
pub struct Size;";
    assert_diagnostics(fixture, &[("src/lib.rs", "use b::Size;", "")], &["undefined-name src/a.rs:2"]);
}

#[test]
fn checks_subclass_after_abstract_member_is_added() {
    let fixture = "
//- shape.ts
export abstract class Shape {}
export abstract class Polygon extends Shape {}
//- square.ts
import { Polygon } from './shape';
export class Square extends Polygon {}";
    let edit = ("shape.ts", "Shape {}", "Shape { abstract getArea(): number }");
    assert_diagnostics(fixture, &[edit], &["missing-member square.ts:2"]);
}

#[test]
fn checks_user_of_name_that_commonjs_module_no_longer_lists() {
    let fixture = "
//- jobs.js
function run() {}
function stop() {}
module.exports = { run, stop };
//- main.js
const { run } = require('./jobs');
run();";
    assert_diagnostics(fixture, &[("jobs.js", "{ run, stop }", "{ stop }")], &["private-access main.js:1"]);
}

#[test]
fn checks_only_users_of_type_after_its_commonly_named_function_changes() {
    let unrelated_files: String =
        (0..8).map(|index| format!("//- src/bin/tool{index}.rs\nfn main() {{ String::new(); }}\n")).collect();
    let fixture = format!(
        "{unrelated_files}//- src/lib.rs\nmod span;\nmod user;\ntype Range = span::Span;
        //- src/span.rs\npub struct Span;\nimpl Span {{ pub fn new() -> Self {{ Self }} }}
        //- src/user.rs\nfn create_range() {{ crate::Range::new(); }}"
    );
    let report = assert_diagnostics(
        &fixture,
        &[("src/span.rs", "new()", "new(length: u8)")],
        &["argument-mismatch src/user.rs:1"],
    );
    assert_eq!(report.checked_file_count, 3);
}
