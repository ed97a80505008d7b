use cairn_plan::{Located, Operation, Plan, Risk, StepKind, is_irreversible, looks_like_plan};

use crate::{FULL, code, steps};

fn values(list: &[Located]) -> Vec<&str> {
    list.iter().map(|item| item.as_str()).collect()
}

#[test]
fn every_part_of_a_plan_is_read() {
    let plan = Plan::parse(FULL);
    assert_eq!(plan.problems, []);
    assert_eq!(plan.title, "Export the report by department");
    assert_eq!((values(&plan.scope.include), plan.scope.keep_signatures), (vec!["src/**", "tests/**"], true));
    let nodes: Vec<_> = plan.nodes.iter().map(|it| (it.id.as_str(), it.kind, it.risk, it.gates.len())).collect();
    assert_eq!(
        nodes,
        [
            ("1", StepKind::Phase, Risk::Low, 0),
            ("1.1", StepKind::Fixed, Risk::Low, 0),
            ("1.2", StepKind::Flexible, Risk::Med, 0),
            ("2", StepKind::Fixed, Risk::Low, 1)
        ]
    );
    assert_eq!(plan.nodes[1].operations[0].to_string(), "rename: src/monthly.rs::sum_month -> sum_rows");
    let flexible = &plan.nodes[2];
    assert_eq!(values(flexible.files.as_ref().unwrap()), ["src/service.rs", "tests/**"]);
    assert_eq!((flexible.symbols[0].line, &FULL[flexible.symbols[0].span.clone()]), (24, "ReportService::export"));
    assert!(flexible.prose.starts_with("Add a department") && flexible.prose.ends_with("alone."));
    assert_eq!(values(&plan.verification), ["cargo test"]);
    assert!(looks_like_plan(FULL) && !looks_like_plan("# Install\n## Steps\n1. Download it\n"));
}

/// Rewrites each `- key: value` line.
fn entries(text: &str, style: impl Fn(&str, &str) -> String) -> String {
    let restyle = |line: &str| match line.strip_prefix("- ").and_then(|entry| entry.split_once(": ")) {
        Some((key, value)) if !key.contains('`') => style(key, value) + "\n",
        _ => format!("{line}\n"),
    };
    text.lines().map(restyle).collect()
}

type Style = (&'static str, fn(&str) -> String);

/// Styles of whole lines or files, which combine with any style of entry.
const LAYOUTS: [Style; 14] = [
    ("arrow", |text| text.replace(" -> ", "→")),
    ("upper-case sections", |text| text.replace("## Steps", "## STEPS").replace("## Scope", "## scope:")),
    ("icons", |text| text.replace("## Verification", "## ✅ Verification").replace("#### 1.1 ", "#### ⚙️ 1.1 ")),
    ("icon after the number", |text| text.replace("#### 1.2 ", "#### 1.2. 🧠 ")),
    ("worded numbers", |text| text.replace("### 1. ", "### Phase 1: ").replace("### 2. ", "### Step 2 — ")),
    ("numbered sections", |text| text.replace("## Artifacts", "## 5. Artifacts")),
    ("flat headings", |text| text.replace("#### ", "### ")),
    ("tildes", |text| text.replace("```", "~~~")),
    ("rules", |text| text.replace("alone.\n", "alone.\n---\n")),
    ("comments", |text| {
        text.replace("\n~~~\n", "\n~~~\n\n").replace("## Critical", "<!--\n- run: rm x\n-->\n## Critical")
    }),
    ("rewrapped prose", |text| text.replace("`. Leave", "`.\nLeave")),
    ("front matter", |text| format!("---\ncairn-format: 1\n---\n\n{text}")),
    ("CRLF", |text| text.replace('\n', "\r\n")),
    ("BOM", |text| format!("\u{feff}{}", text.trim_end())),
];

const ENTRIES: [fn(&str, &str) -> String; 16] = [
    |key, value| format!("- {key}: {value}"),
    |key, value| format!("* {}: {value}  ", key.to_uppercase()),
    |key, value| format!("+ {key}:{value}"),
    |key, value| format!("- [ ] {key}: {value}"),
    |key, value| format!("- [x] **{key}**: {value}"),
    |key, value| format!("- **{key}:** `{value}`"),
    |key, value| format!("- __{key}__ : {value}"),
    |key, value| format!("- {key}：{}", value.replace(", ", "，")),
    |key, value| format!("- `{key}: {value}`"),
    |key, value| format!("\t•\u{a0}{key}:\t{value}"),
    |key, value| format!("1. {key}: {value}\n"),
    |key, value| format!("{key}: {value}"),
    |key, value| format!("- {key}: `{}`", value.replace(", ", "`, `").replace(" -> ", "` => `")),
    |key, value| format!("- {key}:\n  - {}", value.replace(", ", "\n  - ")),
    |key, value| format!("- {key}: {}", value.replace('/', "\\").replace(", ", ",\n  ")),
    |key, value| format!("- {key}: {} <!-- note -->", value.replace('*', "\\*").replace("src/", "./src/")),
];

#[test]
fn every_way_of_typing_a_plan_means_the_same() {
    let describe_plan = |plan: &Plan| {
        let nodes: Vec<_> = plan.nodes.iter().map(|node| (&node.id, &node.hash, values(&node.after))).collect();
        format!("{:?}", (&plan.title, plan.context.trim(), nodes, values(&plan.verification)))
    };
    let expected = Plan::parse(FULL);
    // The prose sections are hashed as a model reads them, so only their whitespace and bullets are free.
    for text in [FULL.replace('\n', "\r\n"), format!("\u{feff}{FULL}"), FULL.replace("\n- ", "\n* ")] {
        assert_eq!(Plan::parse(&text).hash, expected.hash, "{text}");
    }
    let same = |text: &str| {
        let plan = Plan::parse(text);
        assert_eq!(plan.problems, [], "{text}");
        assert_eq!(describe_plan(&plan), describe_plan(&expected), "{text}\n{:#?}", plan.nodes);
    };
    LAYOUTS.iter().for_each(|(_, layout)| same(&layout(FULL)));
    same(&FULL.lines().map(|line| format!("    {line}\n")).collect::<String>());
    same(&FULL.replace('\n', "\r"));
    same(
        &FULL
            .replace("# Export the report by department", "Export the report by department\n===")
            .replace("## Steps", "Steps\n-----"),
    );
    for (seed, style) in (0..).zip(ENTRIES.iter().cycle().take(96)) {
        let mut random = fastrand::Rng::with_seed(seed);
        same(&LAYOUTS.iter().filter(|_| random.bool()).fold(entries(FULL, style), |text, (_, layout)| layout(&text)));
    }
}

#[test]
fn a_slip_is_an_error_on_its_line_and_never_prose() {
    for (text, line, words) in [
        ("### 1. A\n- run: x\n- confrim: yes\n", 5, "did you mean `confirm:`"),
        ("### 1. A\n- run: x\n- **Depends on**: 2\n", 5, "did you mean `after:`"),
        ("### 1. A\n- run: x\n- confirm yes\n", 5, "needs a colon"),
        ("### 1. A\n- run: x\n- confirm: maybe\n", 5, "`yes` or `no`"),
        ("### 1. A\n- run: x\n- risk: low\n- risk: high\n", 6, "twice"),
        ("### 1. A\n- run: x\n- out: src/a\n", 5, "Scope section"),
        ("### 1. A\n- run: rm -r build\n  and src\n- check: y\n", 5, "part of the command"),
        ("### 1. A\n- run: `a` && `b`\n- check: y\n", 4, "one pair of backticks"),
        ("### 1. A\n- rename: a b\n- check: y\n", 4, "SYMBOL -> NAME"),
        ("### 1. A\n- create: a\n- run: x\n", 4, "fenced block"),
        ("### 1. A\n- create: a\n```\ntext\n### 2. B\n", 5, "never closed"),
        ("### 1. A\n- run: x\n```diff\n-a\n```\n", 5, "no `- edit: PATH`"),
        ("### 1. A\nDo it.\n", 3, "needs `files:`"),
        ("### 1. A\n- run: x\n### 1. B\n- run: y\n", 5, "line 3 has the number 1"),
        ("### 1. A\n- run: x\n#### 1.1 B\n- run: y\n", 4, "cannot hold operations"),
        ("### 1. A\n- run: x\n### Then\n- run: y\n", 6, "in no step"),
        ("### 1. A\n- run: x\n## Notes\n### 2. B\n- run: y\n", 7, "in no step"),
        ("### 1. A\n- run: x\n### Careful\n- confirm: yes\n### 2. B\n- run: y\n", 6, "in no step"),
        ("### 1. A\n- run: x\n## Scoep\n", 5, "did you mean `Scope`"),
        ("### 1. A\n- run: x\n## Limits\n- out: src/**\n", 6, "`## Scope`"),
        ("### 1. A\n- run: x\n## Scope\n- src/**\n", 6, "`in:`, `out:`"),
        ("1. Do it\n", 2, "numbered heading"),
    ] {
        let problems = steps(text).problems;
        let [problem] = &problems[..] else { panic!("{text}\n{problems:#?}") };
        assert!(problem.is_error() && problem.line == line && problem.message.contains(words), "{text}\n{problem}");
    }
    assert_eq!(Plan::parse("").problems.len(), 2);
    assert!(Plan::parse(&format!("---\ncairn-format: 2\n---\n{FULL}")).problems[0].message.contains("upgrade"));
}

#[test]
fn prose_and_fenced_text_are_never_read_as_keys_or_headings() {
    let plan = steps(
        "### 1. A\n- create: a.md\n  ````md\n  ## Steps\n  - run: x\n  ```\n  \tcode\n  ````\n\
         ### 2. B\n- files: a.md\n\nNote: see https://example.com.\n- Keep the order\n#[derive(Debug)]\n#### Context\nWhy.\n",
    );
    assert_eq!(plan.problems, []);
    assert_eq!(plan.nodes[0].operations[0].block().unwrap().value, "## Steps\n- run: x\n```\n\tcode\n");
    assert_eq!(plan.nodes[1].prose.lines().count(), 5);
}

#[test]
fn commands_are_kept_to_the_letter() {
    let plan = steps(
        "### 1. A\n- run: echo \"a, b\" `date` # c\n- run: `ls *_x*` (to see)\n- run: a \\\n  b &&\n  c\n\
         - run:\n```sh\none\ntwo\n```\n- run: [ -f a ]\n",
    );
    let commands: Vec<_> = plan.nodes[0].operations.iter().filter_map(Operation::command).cloned().collect();
    assert_eq!(values(&commands), ["echo \"a, b\" `date` # c", "ls *_x*", "a b && c", "one\ntwo", "[ -f a ]"]);
}

#[test]
fn an_unfinished_value_goes_on_in_a_line_that_is_not_indented() {
    let plan = steps("### 1. A\n- run: cargo publish \\\n--dry-run\n## Scope\n- out: a.rs,\nb.rs\n");
    assert_eq!(plan.problems, []);
    assert_eq!(plan.nodes[0].operations[0].command().unwrap().value, "cargo publish --dry-run");
    assert_eq!(values(&plan.scope.exclude), ["a.rs", "b.rs"]);
}

#[test]
fn paths_survive_spaces_brackets_and_remarks() {
    let plan = steps(
        "### 1. A\n- files: my notes.md, src/{a,b}.rs, app/(shop)/[id].tsx, `a, b.md` (new), c.rs — why, and how\n",
    );
    let wanted = ["my notes.md", "src/{a,b}.rs", "app/(shop)/[id].tsx", "a, b.md", "c.rs"];
    assert_eq!(values(plan.nodes[0].files.as_ref().unwrap()), wanted);
    let plan = steps("### 1. A\n- files: [id]/a.ts, b/[id]\n- delete: Chapter 1.2 notes.md\n");
    assert_eq!(values(plan.nodes[0].files.as_ref().unwrap()), ["[id]/a.ts", "b/[id]"]);
    assert_eq!(plan.nodes[0].operations.len(), 1);
}

#[test]
fn a_phase_passes_its_settings_to_its_steps() {
    let plan = steps(
        "### 1. A\n- run: a\n### 2. Phase\n- confirm: yes\n- after: 1\n- files: src/**\n- check: c\n- on-failure: skip\n\
         #### 2.1 B\nProse.\n#### 2.2 C\n- delete: src/x\n- risk: low\n### 3. D\n- after: 2\n- run: d\n### 4. E\n- run: e\n",
    );
    assert_eq!(plan.problems, []);
    let (first, last) = (plan.node("2.1").unwrap(), plan.node("2.2.").unwrap());
    assert_eq!((values(&first.after), first.checks.len(), first.skip_on_failure), (vec!["1"], 0, true));
    assert_eq!((values(&last.checks), last.risk), (vec!["c"], Risk::High));
    assert_eq!(last.gates.iter().map(|gate| gate.id.as_str()).collect::<Vec<_>>(), ["2", "2.2"]);
    let dependents = |id| plan.dependents(plan.node(id).unwrap()).iter().map(|it| it.id.clone()).collect::<Vec<_>>();
    assert_eq!((dependents("1"), dependents("2.1")), (vec!["2.1".into(), "2.2".into(), "3".into()], vec!["3".into()]));
}

#[test]
fn commands_that_cannot_be_undone_are_gates_whatever_is_written() {
    for command in [
        "git push",
        "make && git -C a push -f",
        "cargo publish",
        "npm run db:migrate",
        "./scripts/deploy.sh",
        "git reset --hard",
    ] {
        let plan = steps(&format!("### 1. A\n- risk: low\n- confirm: no\n- run: {command}\n"));
        assert_eq!((plan.nodes[0].risk, plan.nodes[0].gates.len()), (Risk::High, 1), "{command}");
    }
    for command in
        ["cargo test push", "echo publish > a", "cargo publish --dry-run", "rustfmt src/migrate.rs", "git stash push"]
    {
        assert!(!is_irreversible(command), "{command}");
    }
}

#[test]
fn a_plan_past_a_limit_is_refused() {
    let many: String = (1..=10_001).map(|number| format!("### {number}. A\n")).collect();
    let deep: String = (1..40).map(|depth| format!("### {} A\n", vec!["1"; depth].join("."))).collect();
    for text in [many, deep] {
        assert!(steps(&text).problems.iter().any(|problem| problem.message.contains("at most")));
    }
    assert!(steps(&" ".repeat(cairn_plan::MAX_PLAN_BYTES)).problems[0].message.contains("16 MiB"));
}

#[test]
fn a_mangled_plan_is_still_read_checked_and_fixed_without_a_crash() {
    let snapshot = code();
    let pieces = [
        "`", "\n", "\r", "#", "：", "→", "```", "- ", "**", "é", "::", ":", "(", "[", "\\", "\u{feff}", "<!--", "/",
        ",",
    ];
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = FULL.to_owned();
        for _ in 0..random.usize(1..12) {
            let start = text.floor_char_boundary(random.usize(0..text.len()));
            let end = text.floor_char_boundary(start + random.usize(0..6));
            text.replace_range(start..end, pieces[random.usize(0..pieces.len())]);
        }
        let plan = Plan::parse(&text);
        for diagnostic in cairn_plan::check(&plan, &snapshot).diagnostics {
            assert!(diagnostic.line >= 1 && text.get(diagnostic.span.clone()).is_some(), "seed {seed}: {diagnostic}");
            diagnostic.fixes.iter().for_each(|fix| assert_ne!(fix.apply(&text), "", "seed {seed}"));
        }
        let offset = random.usize(0..text.len() + 2);
        let completions = cairn_plan::complete(&plan, &snapshot, offset);
        let hover = cairn_plan::hover(&plan, &snapshot, offset);
        let links = cairn_plan::links(&plan, &snapshot).into_iter().map(|link| link.span);
        assert!(
            links.chain([completions.span]).chain(hover.map(|it| it.span)).all(|span| text.get(span).is_some()),
            "seed {seed}"
        );
    }
}

#[test]
fn a_remark_in_a_list_hides_no_later_value() {
    for list in ["a.rs - public, and old, b.rs - too", "`a.rs` - public, stable., `b.rs` - too"] {
        let plan = steps(&format!("### 1. A\n- run: x\n## Scope\n- out: {list}\n"));
        assert_eq!(values(&plan.scope.exclude), ["a.rs", "b.rs"], "{list}");
    }
}

#[test]
fn an_icon_before_a_key_leaves_it_a_key() {
    assert_eq!(steps("### 1. A\n- 🚪 confirm: yes\n- run: x\n").nodes[0].gates.len(), 1);
}

#[test]
fn a_diffs_closing_fence_may_be_indented_like_the_line_above_it() {
    let text = "### 1. A\n- edit: a.md\n```diff\n-a\n ```\n b\n```\n- edit: b.md\n```diff\n-c\n d\n```\n\
                ### 2. B\n- edit: c.md\n```diff\n-e\n f\n```\n";
    let indented = steps(&text.replace("\n```\n", "\n ```\n"));
    assert_eq!((indented.problems, indented.hash), (Vec::new(), steps(text).hash));
    let text = "### 1. A\n- edit: a.md\n```diff\n-a\n b\n```\n- create: c.md\n```\nc\n```\n";
    assert_eq!(steps(&text.replace("b\n```", "b\n ```")).hash, steps(text).hash);
}
