use cairn_change::Staging;
use cairn_plan::{Diagnostic, Plan, Progress, check, check_with, missed_callers};

use crate::{FULL, code, steps};

const RENAME: &str = "- rename: sum_month -> sum_rows\n";
const NEW_PARAMETER: &str = "- edit: src/monthly.rs\n```diff\n-pub fn sum_month(rows: &[u32]) -> u32 {\n\
                             +pub fn sum_month(rows: &[u32], from: usize) -> u32 {\n```\n";

fn summary(diagnostics: &[Diagnostic]) -> Vec<String> {
    let line = |it: &Diagnostic| format!("{} {}{}", it.line, it.code.as_str(), if it.is_error() { "" } else { "?" });
    diagnostics.iter().map(line).collect()
}

/// Each finding is `LINE CODE`, with `?` after a warning.
#[track_caller]
fn finds(text: &str, wanted: &[&str]) -> Vec<Diagnostic> {
    let diagnostics = check(&steps(text), &code()).diagnostics;
    assert_eq!(summary(&diagnostics), wanted, "{text}\n{diagnostics:#?}");
    diagnostics
}

/// There is one finding, which says `words`, and its first fix leaves a sound plan.
#[track_caller]
fn fixes(text: &str, wanted: &str, words: &str) {
    let diagnostic = finds(text, &[wanted]).remove(0);
    assert!(diagnostic.message.contains(words), "{diagnostic}");
    let fixed = diagnostic.fixes.first().expect("a fix").apply(&steps(text).text);
    assert_eq!(check(&Plan::parse(&fixed), &code()).diagnostics, [], "{fixed}");
}

#[test]
fn a_sound_plan_raises_no_alarm_and_gives_each_fixed_steps_changes() {
    let report = check(&Plan::parse(FULL), &code());
    assert_eq!(report.diagnostics, []);
    let changed: Vec<_> = report.changes.iter().map(|(id, changes)| (id.as_str(), changes.paths().count())).collect();
    assert_eq!(changed, [("1.1", 2), ("2", 1)]);
    assert!(report.changes[1].1.diff().contains("+pub const MAX_ROWS: usize = 50_000;"));
}

#[test]
fn a_wrong_file_and_a_wrong_name_are_each_flagged_with_the_likely_one() {
    let text = "### 1. Load\n- files: src/parse.rs\n\nChange `load_cfg` to take a path.\n";
    let found = finds(text, &["4 unknown-file?", "6 unknown-symbol?"]);
    assert!(found[0].message.contains("src/parser.rs") && found[1].message.contains("load_config"));
    fixes("### 1. A\n- rename: src/parse.rs::load_config -> load\n", "4 unknown-file", "src/parser.rs");
    fixes("### 1. A\n- rename: src/parser.rs::load_cfg -> load\n", "4 unknown-symbol", "load_config");
    fixes("### 1. A\n- files: src/**\n- symbols: ReportService::exprot\n", "5 unknown-symbol", "ReportService::export");
    fixes(
        "### 1. A\n- edit: limits.rs\n```diff\n-pub const MAX_ROWS: usize = 1_000;\n```\n",
        "4 unknown-file",
        "src/limits.rs",
    );
}

#[test]
fn what_an_earlier_step_makes_is_not_flagged() {
    let uses = "### 2. B\n- files: src/csv.rs\n- symbols: write_csv\n\nSpeed up `write_csv` in `src/csv.rs`.\n";
    finds(&format!("### 1. A\n- create: src/csv.rs\n```\npub fn write_csv() {{}}\n```\n{uses}"), &[]);
    finds(&format!("### 1. A\n- files: src/csv.rs\n- creates: write_csv\n\nWrite `write_csv`.\n{uses}"), &[]);
    finds(
        "### 1. A\n- files: src/**\n- creates: to_csv\n### 2. B\n- rename: to_csv -> csv\n### 3. C\n- rename: csv -> c\n",
        &[],
    );
}

#[test]
fn ordinary_prose_raises_no_alarm() {
    finds(
        "### 1. A\n- files: src/parser.rs, src/formats.rs\n\n\
         In `load_config()`, trim `raw_text`, return `Result<(), E>` or `None`, and keep a `BTreeMap` by `name`.\n\
         Use `std::fs::read`, `serde_json::Value` and `.unwrap_or(0)`; run `cargo test`; serve `/api/v1` as `text/csv`.\n\
         Add a helper `parse_header` to `parser.rs`, call `parse_header` once, and read `response.json` as `UTF8`.\n",
        &[],
    );
}

#[test]
fn each_step_is_read_against_the_code_that_earlier_steps_leave() {
    fixes(
        &format!("### 1. A\n{RENAME}### 2. B\n- rename: sum_month -> total\n"),
        "6 unknown-symbol",
        "renamed by step 1",
    );
    fixes(
        &format!("### 1. A\n{RENAME}### 2. B\n- files: src/**\n\nUse `sum_month`.\n"),
        "8 unknown-symbol?",
        "`sum_rows`",
    );
    let edit = "- edit: src/service.rs\n```diff\n-        sum_month(&[1, 2])\n+        sum_month(&[3])\n```\n";
    let found = finds(&format!("### 1. A\n{RENAME}### 2. B\n{edit}"), &["6 unknown-symbol?", "6 patch-mismatch"]);
    assert!(found[1].message.contains("line 7 reads"));
    let moved =
        "### 1. A\n- move: README.md -> docs/a.md\n### 2. B\n- edit: README.md\n```diff\n-# Report\n+# R\n```\n";
    fixes(moved, "6 unknown-file", "docs/a.md");
    finds("### 1. A\n- delete: README.md\n### 2. B\n- delete: README.md\n", &["6 unknown-file"]);
}

#[test]
fn use_before_making_is_a_matter_of_order() {
    fixes(&format!("### 1. A\n- rename: sum_rows -> total\n### 2. B\n{RENAME}"), "4 order", "step 2");
    fixes("### 1. A\n- edit: a.txt\n```diff\n-a\n```\n### 2. B\n- create: a.txt\n```\na\n```", "4 order", "step 2");
    fixes("### 1. A\n#### 1.1 A\n- after: 2\n- run: a\n### 2. B\n- run: b\n", "5 order", "comes later");
}

#[test]
fn dependencies_must_exist_and_not_go_round() {
    finds("### 1. A\n- after: 7\n- run: a\n", &["4 unknown-step"]);
    finds("### 1. A\n- after: 2\n- run: a\n### 2. B\n- after: Step 1\n- run: b\n", &["4 cycle"]);
    finds("### 1. A\n- after: 1\n- run: a\n", &["4 cycle"]);
    finds("### 1. A\n#### 1.1 B\n- after: 1\n- run: a\n", &["5 cycle"]);
}

#[test]
fn ambiguous_names_collisions_and_stale_lines_are_found() {
    fixes("### 1. A\n- rename: check -> verify\n", "4 ambiguous-symbol", "src/auth.rs::check, src/parser.rs::check");
    finds("### 1. A\n- files: src/auth.rs\n- symbols: check\n", &[]);
    finds("### 1. A\n- rename: load_config -> check\n", &["4 name-collision"]);
    finds(
        "### 1. A\n- create: README.md\n```\n```\n- move: src/auth.rs -> src/parser.rs\n",
        &["4 name-collision", "7 name-collision"],
    );
    finds("### 1. A\n- rename: src/monthly.rs:2 -> total\n", &[]);
    fixes("### 1. A\n- rename: src/monthly.rs:3 -> total\n", "4 stale-line", "line 2");
    let critical = "### 1. A\n- run: a\n## Critical Files\n";
    fixes(&format!("{critical}- `src/service.rs:2` has `export`\n"), "6 stale-line?", "line 6");
    fixes(&format!("{critical}- src/service.rs:90: the export\n"), "6 stale-line?", "9 lines");
    fixes("### 1. A\n- check: a\n## Critical Files\n- [it](x) `src/servce.rs:6`\n", "6 unknown-file", "src/service.rs");
}

#[test]
fn the_line_of_an_overload_is_not_stale() {
    let create = "- create: a.ts\n```\nexport function f(a: string): void;\nexport function f(a: unknown) {}\n```\n";
    finds(&format!("### 1. A\n{create}- rename: a.ts:1 -> g\n- rename: a.ts:2 -> h\n"), &[]);
}

#[test]
fn steps_stay_in_the_plans_scope() {
    let scoped = |step: &str| format!("### 1. A\n{step}## Scope\n- in: src/**\n- out: src/service.rs\n");
    assert!(finds(&scoped(RENAME), &["4 out-of-scope"])[0].message.contains("src/service.rs"));
    finds(&scoped("- files: src/service.rs, docs/**, src/**, **/*.rs\n"), &["4 out-of-scope", "4 out-of-scope"]);
    fixes(&scoped("- delete: README.md\n"), "4 out-of-scope", "`in:`");
    fixes(&format!("### 1. A\n{RENAME}- files: `src/monthly.rs`\n"), "4 out-of-scope", "`files:`");
    fixes("### 1. A\n- files: src/auth.rs\n- symbols: sum_month\n", "5 out-of-scope", "src/monthly.rs");
    finds(&format!("### 1. A\n{NEW_PARAMETER}- symbols: MAX_ROWS\n### 2. B\n- files: src/**\n"), &["4 out-of-scope"]);
    for path in ["../a", "/tmp/a", ".git/config", "src/../../a"] {
        finds(
            &format!("### 1. A\n- create: {path}\n```\n```\n### 2. B\n- files: {path}\n"),
            &["4 out-of-scope", "8 out-of-scope"],
        );
    }
    fixes("### 1. A\n- run: a\n## Scope\n- out: src/servce.rs\n", "6 unknown-file?", "src/service.rs");
}

#[test]
fn users_of_what_a_step_removes_or_changes_must_be_covered() {
    let declared = "### 1. A\n- files: src/monthly.rs\n- changes: sum_month\n";
    fixes(declared, "5 missed-caller", "src/service.rs:7");
    finds(&format!("{declared}### 2. B\n- files: src/service.rs\n"), &[]);
    finds(&format!("{declared}### 2. B\n- files: src/service.rs\n- symbols: ReportService::export\n"), &[]);
    finds(&format!("{declared}### 2. B\n- files: src/**\n- symbols: load_config\n"), &["5 missed-caller"]);

    let caller = "- edit: src/service.rs\n```diff\n-        sum_month(&[1, 2])\n+        sum_month(&[1, 2], 0)\n```\n";
    finds(&format!("### 1. A\n{NEW_PARAMETER}"), &["4 missed-caller"]);
    finds(&format!("### 1. A\n{NEW_PARAMETER}### 2. B\n{caller}"), &[]);
    finds(&format!("### 1. A\n{caller}### 2. B\n{NEW_PARAMETER}"), &[]);
    finds(&format!("### 1. A\n{NEW_PARAMETER}### 2. B\n- run: ./codemod\n"), &["4 missed-caller?"]);
    finds(&format!("### 1. A\n{}", NEW_PARAMETER.replace("rows: &[u32], from: usize", "mut rows: &[u32]")), &[]);
    finds(
        &format!("### 1. A\n{}", NEW_PARAMETER.replace("rows: &[u32], from: usize", "values: &[u32]")),
        &["4 missed-caller"],
    );
    finds(&format!("### 1. A\n{}", NEW_PARAMETER.replace("u32], from: usize", "u64]")), &["4 missed-caller?"]);

    let found = finds("### 1. A\n- delete: src/monthly.rs\n", &["4 missed-caller"]);
    assert!(found[0].message.contains("src/lib.rs:3, src/service.rs:1, src/service.rs:7"), "{found:?}");
    let unlist = "- edit: src/lib.rs\n```diff\n-pub mod monthly;\n pub mod parser;\n-pub mod service;\n```\n";
    finds(&format!("### 1. A\n- delete: src/monthly.rs\n### 2. B\n- delete: src/service.rs\n{unlist}"), &[]);
}

#[test]
fn reports_broken_new_code_unless_another_step_may_supply_it() {
    let call =
        "- edit: src/auth.rs\n```diff\n-pub fn check() {}\n+pub fn check() { crate::limits::get_limit(); }\n```\n";
    finds(&format!("### 1. A\n{call}"), &["4 undefined-name"]);
    finds(&format!("### 1. A\n- files: src/limits.rs\n\nAdd the function.\n### 2. B\n{call}"), &["8 undefined-name?"]);
}

#[test]
fn refuses_markdown_block_that_ends_at_its_own_code_block() {
    let text = "# Guide\n\n```\nmake\n```\n\nDone.\n";
    finds(&format!("### 1. A\n- create: guide.md\n```markdown\n{text}```\n"), &["5 syntax"]);
    finds(&format!("### 1. A\n- create: guide.md\n````markdown\n{text}````\n"), &[]);
}

#[test]
fn callers_are_checked_again_on_a_steps_real_diff() {
    let (before, first) = (code(), "### 1. A\n- files: src/**\n");
    let mut staging = Staging::new(&before);
    staging.replace("src/monthly.rs", "&[u32])", "&[u32], from: usize)").unwrap();
    let changes = staging.take_changes();
    let missed = |plan: Plan| summary(&missed_callers(&plan, &plan.nodes[0], &before, &changes));
    assert_eq!(missed(steps(first)), ["3 missed-caller"]);
    assert!(missed(steps(&format!("{first}### 2. B\n- files: src/service.rs\n"))).is_empty());
}

#[test]
fn what_a_flexible_step_or_a_command_might_yet_make_true_is_a_warning() {
    let edit = "### 2. B\n- edit: src/limits.rs\n```diff\n-pub const MAX_ROWS: usize = 5;\n```\n";
    finds(&format!("### 1. A\n- files: src/limits.rs\n{edit}"), &["6 patch-mismatch?"]);
    finds(&format!("### 1. A\n- run: ./generate\n{edit}"), &["6 patch-mismatch?"]);
    for first in ["files: src/auth.rs", "files: none", "check: true"] {
        finds(&format!("### 1. A\n- {first}\n{edit}"), &["6 patch-mismatch"]);
    }
}

#[test]
fn artifacts_are_held_against_what_the_steps_do() {
    let plan = |artifacts: &str| format!("### 1. A\n- create: a.txt\n```\n```\n## Artifacts\n{artifacts}");
    finds(&plan("- create: a.txt\n"), &[]);
    finds(&plan("- `a.txt` (new)\n- modify: README.md\n"), &["9 artifact-mismatch?"]);
    finds(&plan("- delete: a.txt\n- modify: src/parse.rs\n"), &["8 artifact-mismatch?", "9 unknown-file?"]);
    fixes(
        "### 1. A\n- delete: README.md\n- create: a.txt\n```\n```\n## Artifacts\n- create: a.txt\n",
        "9 artifact-mismatch?",
        "README.md",
    );
}

#[test]
fn steps_that_are_done_are_not_played_again() {
    let (plan, start) = (Plan::parse(FULL), code());
    let renamed = start.fork(check(&plan, &start).changes[0].1.texts_after());
    assert!(check(&plan, &renamed).has_errors());
    let progress = Progress { done: ["1.1".to_owned()].into(), ..Progress::default() };
    assert_eq!(check_with(&plan, &renamed, &progress).diagnostics, []);
    let report = check_with(&plan, &renamed, &Progress { only: Some("2".into()), ..Progress::default() });
    assert_eq!((report.diagnostics.len(), report.changes.len()), (0, 1));
}

#[test]
fn a_thousand_steps_each_build_on_the_last() {
    let step = |n: usize| {
        format!(
            "### {n}. S\n- edit: README.md\n```diff\n-# Report{}\n+# Report {n}\n```\n",
            if n == 1 { String::new() } else { format!(" {}", n - 1) }
        )
    };
    let report = check(&steps(&(1..=1000).map(step).collect::<String>()), &code());
    assert_eq!((report.diagnostics.len(), report.changes.len()), (0, 1000));
}

fn check_on(files: &[(&str, &str)], text: &str) -> Vec<Diagnostic> {
    check(&steps(text), &crate::code_with(files)).diagnostics
}

#[test]
fn a_remark_that_could_be_part_of_a_path_is_never_dropped() {
    let files =
        ["tests/a.txt", "tests (copy)/a.txt", "a.txt", "a.txt - Copy", "v1.0", "v1.0, final"].map(|it| (it, ""));
    for unclear in [
        "### 1. A\n- delete: tests (copy)\n",
        "### 1. A\n- delete: tests (another copy)\n",
        "### 1. A\n- delete: a.txt - Copy\n",
        "### 1. A\n- delete: v1.0, final\n",
        "### 1. A\n- move: tests (copy) -> old\n",
        "### 1. A\n- move: a.txt -> notes - draft.txt\n",
        "### 1. A\n- create: notes (2)\n```\n```\n",
        "### 1. A\n- files: tests (copy)\n\nTidy up.\n",
        "### 1. A\n- run: true\n## Scope\n- out: tests (copy)\n",
    ] {
        let found = check_on(&files, unclear);
        assert!(found[0].is_error() && found[0].message.contains("in backticks"), "{unclear}: {found:?}");
    }
    let unclear = steps("### 1. A\n- delete: tests (copy)\n");
    let fixed = check_on(&files, "### 1. A\n- delete: tests (copy)\n")[0].fixes[0].apply(&unclear.text);
    let report = check(&Plan::parse(&fixed), &crate::code_with(&files));
    assert_eq!(report.changes[0].1.paths().map(|it| it.as_str()).collect::<Vec<_>>(), ["tests (copy)/a.txt"]);
    for clear in ["`tests` (copy)", "a.txt (unused)", "tests/ - unused", "a.txt, v1.0"] {
        assert_eq!(check_on(&files, &format!("### 1. A\n- delete: {clear}\n")), [], "{clear}");
    }
}

#[test]
fn users_of_a_variant_that_holds_something_else_must_be_covered() {
    let code = "pub enum Fault {\n    Empty,\n    At(u32),\n}\npub fn empty() -> Fault {\n    Fault::Empty\n}\n\
                pub fn is_placed(fault: Fault) -> bool {\n    matches!(fault, Fault::At(..))\n}\n";
    let found = |diff: &str| {
        let plan = format!("### 1. A\n- edit: src/auth.rs\n```diff\n{diff}```\n");
        summary(&check_on(&[("src/auth.rs", code)], &plan))
    };
    let holding = "-    Empty,\n+    Empty(u32),\n";
    assert_eq!(found(holding), ["4 missed-caller"]);
    assert_eq!(found(&format!("{holding}@@\n-    Fault::Empty\n+    Fault::Empty(0)\n")), [""; 0]);
    assert_eq!(found("-    At(u32),\n+    At(u32, u32),\n"), [""; 0]);
}

#[test]
fn an_edit_beside_a_signature_is_told_from_one_that_alters_it() {
    let edit = |diff: &str| format!("### 1. A\n- edit: src/monthly.rs\n```diff\n{diff}```\n");
    finds(&edit("-    rows.iter().sum()\n+    if rows.is_empty() { 0 } else { rows.iter().sum() }\n"), &[]);
    let result = "-pub fn sum_month(rows: &[u32]) -> u32 {\n+pub fn sum_month(rows: &[u32]) -> u32s {\n";
    finds(&edit(result), &["4 undefined-name", "4 missed-caller?"]);
    let shifted = edit(
        "+// A line above it that moves the rest of the file a long way down, past its old end.\n /// Adds rows up.\n",
    );
    finds(&format!("{shifted}### 2. B\n{NEW_PARAMETER}"), &["10 missed-caller"]);
}

#[test]
fn renames_that_are_worked_out_together_come_to_what_they_do_one_by_one() {
    let renames = [
        "sum_month -> sum_rows",
        "ReportService::export -> write",
        "ReportService -> Reports",
        "Reports::write -> send",
        "src/limits.rs:1 -> MOST",
        "sum_rows -> sum_month",
        "load_config -> check",
        "src/auth.rs::check -> verify",
        "src/parser.rs::check -> MOST",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..40 {
        let chosen: Vec<_> = (0..6).map(|_| renames[random.usize(..renames.len())]).collect();
        let text: String = (1..).zip(&chosen).map(|(n, rename)| format!("### {n}. A\n- rename: {rename}\n")).collect();
        let (plan, mut snapshot, mut alone) = (steps(&text), code(), Vec::new());
        for step in plan.steps() {
            if let Ok(changes) = plan.changes(step, &step.operations, &snapshot, &plan.guard(step, &snapshot)) {
                snapshot = snapshot.fork(changes.texts_after());
                alone.push((step.id.clone(), changes));
            }
        }
        assert_eq!(check(&plan, &code()).changes, alone, "{text}");
    }
}

#[test]
fn a_rename_that_captures_a_name_is_found_among_sound_ones() {
    let code = "pub fn one() -> u32 { 1 }\npub fn two(total: u32) -> u32 { total + one() }\n";
    let plan =
        "### 1. A\n- rename: sum_month -> sum_rows\n### 2. B\n- rename: one -> total\n### 3. C\n- rename: two -> b\n";
    assert_eq!(summary(&check_on(&[("src/auth.rs", code)], plan)), ["6 name-collision"]);
}
