use cairn_change::{Bounds, Guard, Patterns, Staging, Violation};

use crate::{path, snapshot};

#[test]
fn paths_are_bounded_by_in_out_and_files() {
    let mut bounds = Bounds {
        include: Patterns::new(["src/**", "tests/", "app/[id]/page.tsx", "*.md"]),
        exclude: Patterns::new(["src/auth"]),
        generated: Patterns::new(["gen/**"]),
        ..Bounds::default()
    };
    let allows = |bounds: &Bounds, file| bounds.allows(&path(file));
    for file in ["src/a.rs", "src/authors.rs", "tests/deep/a.rs", "app/[id]/page.tsx", "README.md"] {
        assert_eq!(allows(&bounds, file), Ok(()), "{file}");
    }
    assert!(matches!(allows(&bounds, "src/auth/a.rs"), Err(Violation::Excluded(_))));
    assert!(matches!(allows(&bounds, "docs/a.md"), Err(Violation::NotIncluded { .. })));
    assert!(matches!(allows(&bounds, "src/inner/.git/config"), Err(Violation::Git(_))));
    assert!(["Cargo.lock", "web/yarn.lock", "gen/a.rs"].iter().all(|file| bounds.is_generated(&path(file))));

    bounds.files = Some(Patterns::new(["src/*.rs", "docs/a.md"]));
    assert_eq!(allows(&bounds, "src/a.rs"), Ok(()));
    assert!(matches!(allows(&bounds, "src/deep/a.rs"), Err(Violation::NotInFiles { .. })));
    assert!(matches!(allows(&bounds, "docs/a.md"), Err(Violation::NotIncluded { .. })));
    bounds.files = Some(Patterns::default());
    assert!(matches!(allows(&bounds, "src/a.rs"), Err(Violation::ReadOnly(_))));
    bounds.added = Patterns::new(["docs/a.md", ".git"]);
    assert_eq!(allows(&bounds, "docs/a.md"), Ok(()));
    assert!(matches!(allows(&bounds, ".git/config"), Err(Violation::Git(_))));
}

const RUST: &str = "\
use std::fmt;

pub struct Report {
    rows: u32,
}

pub trait Export {
    fn export(&self) -> u32;
}

impl Export for Report {
    fn export(&self) -> u32 {
        self.rows
    }
}

impl Report {
    pub fn count(&self) -> u32 {
        1
    }
}

pub fn run(report: &Report) -> u32 {
    report.export() + 2
}
";

const TYPESCRIPT: &str = "\
import { a } from './a';

export class Report {
  count(): number {
    return 1;
  }
}

export function run(): number {
  return 2;
}

register(run);
";

/// The verdict on each edit in turn, all within one step.
fn verdicts(symbols: &[&str], changes: &[&str], keep: bool, file: &str, edits: &[(&str, &str)]) -> Vec<String> {
    let manifest = "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";
    let start = snapshot(&[("Cargo.toml", manifest), (file, if file.ends_with(".rs") { RUST } else { TYPESCRIPT })]);
    let (guard, mut staging) = (Guard::new(&start, Bounds::default(), symbols, changes, keep), Staging::new(&start));
    let verdict = |&(old, new): &(&str, &str)| {
        staging.replace(file, old, new).unwrap();
        let violations = guard.check(&staging.take_changes()).err().unwrap_or_default();
        let describe = |violation| match violation {
            Violation::NotInSymbols { what, .. } => what,
            Violation::Signature { signature, .. } => signature,
            other => other.to_string(),
        };
        violations.into_iter().map(describe).collect::<Vec<_>>().join(", ")
    };
    edits.iter().map(verdict).collect()
}

#[test]
fn symbols_narrow_existing_code_and_leave_imports_and_new_items_free() {
    let edits = [
        ("        1\n", "        helper()\n"),
        ("use std::fmt;", "use std::{\n    io,\n};\n\nfn helper() -> u32 { 7 }"),
        ("{ 7 }", "{ 8 }"),
        ("impl Report {", "impl Report {\n    /// New.\n    fn extra(&self) {}\n"),
        ("+ 2", "+ 3"),
        ("    rows: u32,", "    rows: u32,\n    more: u32,"),
    ];
    assert_eq!(verdicts(&["Report::count"], &[], false, "src/lib.rs", &edits), ["", "", "", "", "`run`", "`Report`"]);
    let edits = [("return 1", "return 3"), ("{ a }", "{ a, b }"), ("return 2", "return 4"), ("register(run);", "")];
    assert_eq!(verdicts(&["Report"], &[], false, "src/b.ts", &edits), ["", "", "`run`", "the line `register(run);`"]);
}

#[test]
fn kept_signatures_may_be_reformatted_but_not_changed_or_removed() {
    let edits = [
        ("run(report: &Report)", "run(\n    report: &Report,\n)"),
        ("+ 2", "+ 3"),
        ("count(&self)", "count(&self, from: u32)"),
        ("pub fn run", "pub fn go"),
    ];
    let verdicts = verdicts(&[], &[], true, "src/lib.rs", &edits);
    assert_eq!(verdicts, ["", "", "pub fn count(&self) -> u32", "pub fn run( report: &Report, ) -> u32"]);
}

#[test]
fn changes_take_in_callers_and_implementers() {
    let edits = [
        ("export(&self) -> u32;", "export(&self, all: bool) -> u32;"),
        ("export(&self) -> u32 {", "export(&self, all: bool) -> u32 {"),
        ("report.export()", "report.export(true)"),
        ("count(&self)", "count(&mut self)"),
    ];
    let verdicts = verdicts(&["Export::export"], &["Export::export"], true, "src/lib.rs", &edits);
    assert_eq!(verdicts, ["", "", "", "pub fn count(&self) -> u32, `Report::count`"]);
}
