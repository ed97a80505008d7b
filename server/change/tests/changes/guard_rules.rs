//! What `symbols:` and `keep: signatures` accept and refuse, one edit at a time.

use cairn_change::{Bounds, Guard, Staging};

use crate::snapshot;

const RUST: &str = "\
use std::fmt::Write;
pub use std::fmt::{Debug, Display};
#[cfg(unix)]
mod platform {
    register!(a);
    pub fn open() {}
}
#[derive(Clone, Debug)]
pub enum Level { Low, High }
pub trait Store {
    fn save(&self);
}
pub struct Disk;
#[cfg(feature = \"disk\")]
impl Disk {
    /// Flushes.
    pub fn flush(&self, pair: (u32,)) { use std::{mem, cmp}; }
}
impl Store for Disk {
    fn save(&self) {}
}
pub fn allowed() -> u32 { 1 }
";

const TYPESCRIPT: &str = "\
import './polyfill';
import { a } from './a';
export const LIMITS = [1, 0];
export function allowed() { return 1; }
export function clean() { return 'rm /tmp/x'; }
export interface Store { save(): void }
export abstract class Base { @Input() name = ''; }
namespace Inner { export const b = 1; }
function helper() {}
export { helper };
connect();
listen(allowed);
";

const TEST_FILE: &str = "\
describe('a', () => {
  it('b', () => { expect(1).toBe(1); });
});
";

struct Rules {
    symbols: &'static [&'static str],
    changes: &'static [&'static str],
    keep_signatures: bool,
}

const SYMBOLS: Rules = Rules { symbols: &["allowed"], changes: &[], keep_signatures: false };
const SIGNATURES: Rules = Rules { symbols: &[], changes: &[], keep_signatures: true };
const BOTH: Rules = Rules { keep_signatures: true, ..SYMBOLS };

/// Applies each edit `(path, old, new, expected)` to the original files. `expected` is a part of the violation's
/// message, or empty for an edit that is accepted.
fn assert_verdicts(rules: &Rules, edits: &[(&str, &str, &str, &str)]) {
    let manifest = "[package]\nname = \"demo\"\nedition = \"2024\"\n";
    let start =
        snapshot(&[("Cargo.toml", manifest), ("src/lib.rs", RUST), ("b.ts", TYPESCRIPT), ("b.test.ts", TEST_FILE)]);
    let mut failures = Vec::new();
    for &(path, old, new, expected) in edits {
        let guard = Guard::new(&start, Bounds::default(), rules.symbols, rules.changes, rules.keep_signatures);
        let mut staging = Staging::new(&start);
        staging.replace(path, old, new).unwrap();
        let violations = guard.check(&staging.take_changes()).err().unwrap_or_default();
        let message: String = violations.iter().map(ToString::to_string).collect();
        if !message.contains(expected) || expected.is_empty() != message.is_empty() {
            failures.push(format!("{old:?} -> {new:?}: {message:?}"));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn symbols_refuses_changes_that_look_like_layout() {
    assert_verdicts(
        &SYMBOLS,
        &[
            ("b.ts", "rm /tmp/x", "rm / tmp/x", "`clean`"),
            ("b.ts", "[1, 0]", "[10]", "`LIMITS`"),
            ("src/lib.rs", "Low, High", "High, Low", "`Level`"),
            ("src/lib.rs", "(u32,)", "(u32)", "`Disk::flush`"),
            ("src/lib.rs", "/// Flushes.", "/// Deletes.", "`Disk::flush`"),
        ],
    );
}

#[test]
fn symbols_refuses_changes_outside_declarations() {
    assert_verdicts(
        &SYMBOLS,
        &[
            ("b.ts", "connect();", "connect();\nprocess.exit(1);", "the new top-level statement `process.exit(1);`"),
            ("b.ts", "connect();", "connect();\nconnect();", "the new top-level statement"),
            ("b.ts", "b = 1;", "b = 1; throw 1;", "the new top-level statement"),
            ("b.ts", "connect();", "if (false) connect();", "the line `connect();`"),
            ("b.ts", "connect();\nlisten(allowed);", "listen(allowed);\nconnect();", "the position of `connect();`"),
            ("b.ts", "import './polyfill';", "", "`import \"./polyfill\"`"),
            ("b.ts", "export { helper };", "", "`export { helper }`"),
            ("b.ts", "function helper() {}", "function helper() {}\nfunction helper() { a(); }", "`helper`"),
            ("b.ts", "name = '';", "name = ''; static { a(); }", "`Base`"),
            ("b.test.ts", "expect(1).toBe(1);", "", "the line `describe"),
            ("src/lib.rs", "{Debug, Display}", "Debug", "`pub use std::fmt::Display`"),
            ("src/lib.rs", "register!(a);", "register!(b);", "the line `register!(a);`"),
            (
                "src/lib.rs",
                "use std::fmt::Write;",
                "#![cfg(any())]\nuse std::fmt::Write;",
                "the new top-level statement",
            ),
        ],
    );
}

#[test]
fn either_rule_refuses_changes_to_an_interface() {
    let edits = [
        ("src/lib.rs", "fn save(&self);", "fn save(&self);\n    fn load(&self);", "`Store"),
        ("src/lib.rs", "fn save(&self);", "fn save(&self);\n    type Key;", "`Store"),
        ("src/lib.rs", "Clone, Debug", "Debug", "`Level`"),
        ("src/lib.rs", "pub struct Disk", "#[cfg(test)]\npub struct Disk", "`Disk`"),
        ("src/lib.rs", "cfg(unix)", "cfg(windows)", "`platform`"),
        ("src/lib.rs", "\"disk\"", "\"other\"", "`Disk"),
        ("src/lib.rs", "impl Store for Disk", "impl Other for Disk", "Disk"),
        ("src/lib.rs", "pub use", "use", "pub use std::fmt::Debug"),
        ("b.ts", "save(): void", "save(): void; load(): void", "`Store"),
        ("b.ts", "name = '';", "name = ''; abstract run(): void;", "`Base"),
        ("b.ts", "@Input() ", "", "`Base::name`"),
        ("b.ts", "{ helper }", "{ helper as other }", "export { helper }"),
    ];
    assert_verdicts(&SYMBOLS, &edits);
    assert_verdicts(&SIGNATURES, &edits);
}

#[test]
fn both_rules_accept_formatting_imports_and_new_items() {
    assert_verdicts(
        &BOTH,
        &[
            ("src/lib.rs", "{ Low, High }", "{\n    Low,\n    High,\n}", ""),
            ("src/lib.rs", "{mem, cmp}", "{cmp, mem}", ""),
            (
                "src/lib.rs",
                "pub use std::fmt::{Debug, Display};",
                "pub use std::fmt::Display;\npub use std::fmt::{Debug, Error};",
                "",
            ),
            ("src/lib.rs", "use std::fmt::Write;", "", ""),
            ("src/lib.rs", "fn save(&self);", "fn save(&self);\n    // Optional.\n    fn load(&self) {}", ""),
            (
                "src/lib.rs",
                "pub struct Disk;",
                "pub struct Disk;\nimpl Other for Disk { fn save(&self) {} }\nregister!(c);",
                "",
            ),
            ("src/lib.rs", "pub fn allowed() -> u32 { 1 }", "#[inline]\npub fn allowed() -> u32 { 2 }", ""),
            ("b.ts", "{ return 'rm /tmp/x'; }", "{\r\n  return \"rm /tmp/x\"\r\n}", ""),
            ("b.ts", "listen(allowed);", "listen(\n  allowed,\n)", ""),
            ("b.ts", "import { a } from './a';", "import type { B } from \"./b\"\nconst c = require('c');", ""),
            ("b.ts", "export { helper };", "const d = new Map();\nexport { d, helper };", ""),
            ("b.ts", "save(): void", "save(): void; load?(): void", ""),
            ("b.ts", "name = '';", "name = ''; run() {}", ""),
            ("b.test.ts", "});\n});", "});\n  it('c', () => {});\n});\nafterAll(close);", ""),
        ],
    );
}

#[test]
fn keep_signatures_accepts_added_derives_and_new_decorator_arguments() {
    assert_verdicts(
        &SIGNATURES,
        &[
            ("src/lib.rs", "Clone, Debug", "Debug, Copy, Clone", ""),
            ("b.ts", "@Input()", "@Input({ required: false })", ""),
            ("b.ts", "connect();", "", ""),
        ],
    );
}

#[test]
fn changes_frees_required_members_and_top_level_users() {
    assert_verdicts(
        &Rules { changes: &["src/lib.rs::Store", "b.ts::allowed"], ..BOTH },
        &[
            ("src/lib.rs", "fn save(&self);", "fn save(&self);\n    fn load(&self);", ""),
            ("b.ts", "listen(allowed);", "listen(() => allowed(1));", ""),
        ],
    );
}
