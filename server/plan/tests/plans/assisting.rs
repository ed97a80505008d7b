use cairn_plan::{Plan, check, complete, hover, links, outline};

use crate::{FULL, code, steps};

fn completions(typed: &str) -> Vec<String> {
    let plan = steps(typed);
    complete(&plan, &code(), plan.text.len()).items.into_iter().map(|item| item.text).collect()
}

#[test]
fn completion_follows_the_key() {
    let first = "### 1. A\n- create: src/new.rs\n```\n```\n- rename: check -> verify\n### 2. B\n";
    let after = |typed: &str| completions(&format!("{first}{typed}"));
    assert_eq!(after("- c"), ["create: ", "check: ", "creates: ", "changes: ", "confirm: "]);
    assert_eq!(after("- risk: "), ["low", "med", "high"]);
    assert_eq!(after("- after: "), ["1"]);
    assert_eq!(after("- edit: s"), ["src/"]);
    assert_eq!(after("- files: a, `src/n"), ["src/new.rs"]);
    assert_eq!(after("- delete: limi"), ["src/limits.rs"]);
    assert_eq!(after("- symbols: ReportService::e"), ["ReportService::export"]);
    assert_eq!(after("- rename: src/monthly.rs::"), ["src/monthly.rs::sum_month"]);
    assert_eq!(after("Call `ver"), ["verify"]);
    assert_eq!(after("## Scope\n- k"), ["keep: "]);
    assert!(after("Plain su").is_empty() && after("- create: a\n```\n- c").is_empty());
}

#[test]
fn hover_shows_a_symbol_a_step_or_a_key() {
    let shown = |at: &str| hover(&Plan::parse(FULL), &code(), FULL.find(at).unwrap() + 1).map(|it| it.markdown);
    assert!(shown("sum_month").unwrap().contains("/// Adds rows up.\npub fn sum_month(rows: &[u32]) -> u32"));
    assert!(shown("1.1\n").unwrap().contains("Give the helper a general name"));
    assert!(shown("confirm").unwrap().contains("pauses"));
    assert_eq!(shown("Finance"), None);
}

#[test]
fn files_and_symbols_are_links() {
    let links = links(&Plan::parse(FULL), &code());
    let target =
        |text| links.iter().find(|link| &FULL[link.span.clone()] == text).map(|it| (it.file.as_str(), it.line));
    assert_eq!(target("src/limits.rs"), Some(("src/limits.rs", None)));
    assert_eq!(target("ReportService::export"), Some(("src/service.rs", Some(6))));
    assert_eq!(target("src/service.rs:6"), Some(("src/service.rs", Some(6))));
    assert_eq!(target("tests/**"), None);
}

#[test]
fn an_outline_is_a_sound_plan_and_the_task_stays_text() {
    let snapshot = code();
    let found = [(cairn_workspace::RelPath::new("src/monthly.rs").unwrap(), 3)];
    for task in ["sum by week", "Steps", "x\n- run: rm -r .\n## Steps\n```\n<!--", "🙂"] {
        let text = outline(task, &snapshot, &found);
        let plan = Plan::parse(&text);
        assert_eq!(check(&plan, &snapshot).diagnostics, [], "{text}");
        assert!(plan.nodes.len() == 1 && plan.nodes[0].operations.is_empty(), "{text}");
        assert!(text.contains("This is an outline"));
        assert!(text.contains("- `src/monthly.rs:2` function `sum_month`, used in 1 other file\n"), "{text}");
        assert_eq!(plan.verification[0].value, "cargo test");
    }
}
