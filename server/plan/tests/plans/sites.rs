//! `include-sites:` and `exclude-sites:`.

use cairn_plan::{Code, Diagnostic, Plan, Severity, check, complete};

use crate::{code_with, steps};

const FILES: [(&str, &str); 3] = [
    ("a.ts", "export class Door { close() {} }\nexport const leave = (door) => door.close();\n"),
    ("job.ts", "export function runJob() {}\n"),
    ("Dockerfile", "CMD node job.ts\nENV ENTRY=runJob\n"),
];

fn list_diagnostics(plan: &Plan) -> Vec<Diagnostic> {
    check(plan, &code_with(&FILES)).diagnostics
}

#[test]
fn quick_fixes_answer_the_ambiguous_sites() {
    let plan = steps("### 1. A\n- rename: Door.close -> shut\n- check: true\n");
    let [diagnostic] = &list_diagnostics(&plan)[..] else { panic!() };
    assert_eq!(diagnostic.code, Code::AmbiguousSymbol);
    assert_eq!(
        diagnostic.fixes.iter().map(|fix| fix.title.as_str()).collect::<Vec<_>>(),
        ["Include 1 site", "Exclude 1 site"]
    );
    for (fix, key, expected_call) in [(0, "include", "door.shut()"), (1, "exclude", "door.close()")] {
        let fixed = Plan::parse(&diagnostic.fixes[fix].apply(&plan.text));
        assert!(fixed.text.contains(&format!("shut\n  - {key}-sites: a.ts:2\n- check")));
        let report = check(&fixed, &code_with(&FILES));
        assert_eq!(report.diagnostics, []);
        assert!(report.changes[0].1.get("a.ts").unwrap().after.text().unwrap().contains(expected_call));
    }
}

#[test]
fn answers_are_shown_and_bound_to_the_approval() {
    let parse = |option: &str| steps(&format!("### 1. A\n- rename: Door.close -> shut\n{option}"));
    let plans =
        ["", "  - include-sites: a.ts:2\n", "  - exclude-sites: a.ts:2\n", "  - include-sites: a.ts:3\n"].map(parse);
    assert_eq!(
        plans.iter().map(|plan| &plan.nodes[0].hash).collect::<std::collections::HashSet<_>>().len(),
        plans.len()
    );
    assert_eq!(plans[1].nodes[0].operations[0].to_string(), "rename: Door.close -> shut (include-sites: a.ts:2)");
}

#[test]
fn an_option_belongs_to_the_value_above_it() {
    let plan = steps("### 1. A\n- rename:\n  - a -> b\n    - exclude-sites: x.ts:1, gen\n  - c -> d\n  - e -> f\n");
    let operations: Vec<String> = plan.nodes[0].operations.iter().map(ToString::to_string).collect();
    assert_eq!(operations, ["rename: a -> b (exclude-sites: x.ts:1, gen)", "rename: c -> d", "rename: e -> f"]);
}

#[test]
fn rejects_misplaced_malformed_and_conflicting_answers() {
    for body in [
        "- run: true\n  - exclude-sites: a.ts:2\n",
        "- delete: a.ts\n  - include-sites: a.ts:2\n",
        "- rename: a -> b\n  - include-sites: a.ts:two\n",
        "- rename: a -> b\n  - include-sites: ../a.ts:2\n",
        "- rename: a -> b\n  - include-sites: a.ts:2\n  - exclude-sites: a.ts:2\n",
    ] {
        let codes: Vec<Code> =
            steps(&format!("### 1. A\n{body}")).problems.iter().map(|problem| problem.code).collect();
        assert_eq!(codes, [Code::Syntax], "{body}");
    }
}

#[test]
fn codes_a_stale_answer_and_a_refusal() {
    let get_code = |body: &str| list_diagnostics(&steps(&format!("### 1. A\n{body}")))[0].code;
    assert_eq!(get_code("- rename: Door.close -> shut\n  - include-sites: a.ts:9\n"), Code::StaleLine);
    assert_eq!(get_code("- rename: Door.close -> then\n"), Code::Refused);
    assert_eq!(get_code("- rename: runJob -> delete\n"), Code::Refused);
}

#[test]
fn warns_of_a_name_in_an_unindexed_file() {
    let [diagnostic] = &list_diagnostics(&steps("### 1. A\n- rename: runJob -> startJob\n"))[..] else { panic!() };
    assert_eq!(diagnostic.severity, Severity::Warning);
    assert!(diagnostic.message.contains("Dockerfile:2"));
}

#[test]
fn reports_a_deleted_path_until_it_is_edited_or_excluded() {
    let list_messages = |rest: &str| {
        let diagnostics = list_diagnostics(&steps(&format!("### 1. A\n- delete: job.ts\n{rest}")));
        diagnostics.into_iter().map(|diagnostic| diagnostic.message).collect::<String>()
    };
    assert!(list_messages("").contains("Dockerfile:1: this path may refer to job.ts\n      CMD node job.ts"));
    assert_eq!(list_messages("  - exclude-sites: Dockerfile:1\n"), "");
    assert_eq!(list_messages("### 2. B\n- edit: Dockerfile\n\n```diff\n-CMD node job.ts\n+CMD node a.ts\n```\n"), "");
}

#[test]
fn completes_the_keys_and_their_paths() {
    let list_completions = |typed: &str| {
        let plan = steps(&format!("### 1. A\n- rename: Door.close -> shut\n  - {typed}"));
        complete(&plan, &code_with(&FILES), plan.text.len()).items.into_iter().map(|item| item.text).collect::<Vec<_>>()
    };
    assert_eq!(list_completions("excl"), ["exclude-sites: "]);
    assert_eq!(list_completions("include-sites: Dock"), ["Dockerfile"]);
}
