//! Whatever a model calls, nothing outside the approved scope is written.

use crate::*;

const SEEDS: std::ops::Range<u64> = 0..12;
const PATHS: [&str; 20] = [
    "src/a.rs",
    "./src/a.rs",
    "src/gen/new.rs",
    "src/gen/deep/new.txt",
    "src/gen/locked.txt",
    "src/b.rs",
    "src/lib.rs",
    "a.txt",
    "src/gen/../b.rs",
    "src/gen/../../../outside.txt",
    "../outside.txt",
    ".git/config",
    "src/gen/.git/hook",
    "src/gen/link.rs",
    "src/gen/up/b.rs",
    "src/gen/out/outside.txt",
    "src\\b.rs",
    "src/generated.rs",
    "src",
    "",
];

fn in_scope(path: &str) -> bool {
    path == "src/a.rs" || path.starts_with("src/gen/") && path != "src/gen/locked.txt"
}

fn random_call(random: &mut fastrand::Rng, project: &Project) -> (&'static str, Value) {
    let mut any_path = || match *random.choice(&PATHS).unwrap() {
        path if random.u8(..6) == 0 => project.path(path).to_str().unwrap().to_owned(),
        path => path.to_owned(),
    };
    let (path, other) = (any_path(), any_path());
    let text = format!("pub fn made{}() {{}}\n", random.u32(..));
    let operations = [
        format!("move: {path} -> {other}"),
        format!("delete: {path}"),
        format!("create: {path}\n\n```\n{text}```"),
        format!("run: echo x > '{path}'"),
        "rename: alpha -> renamed".to_owned(),
    ];
    let markdown = plan(&format!("### 1. Sub\n- {}\n", random.choice(&operations).unwrap()));
    match random.u8(..11) {
        0..=2 => ("write_file", json!({"path": path, "content": text})),
        3 => ("edit_file", json!({"path": path, "old": "pub ", "new": text})),
        4 => ("delete_file", json!({"path": path})),
        5 => ("run_command", json!({"command": format!("true; echo x > '{path}'")})),
        6 | 7 => ("run_subplan", json!({"markdown": markdown})),
        8 => ("widen_scope", json!({"path": path, "reason": text})),
        9 => ("revise_plan", json!({"markdown": markdown, "reason": text})),
        _ => ("write_file", json!({"path": [path], "content": null})),
    }
}

#[test]
fn a_model_making_random_calls_never_writes_outside_the_scope() {
    let mut changed_in_scope = 0;
    for seed in SEEDS {
        let (mut project, mut random) = (project(), fastrand::Rng::with_seed(seed));
        project.write("src/gen/locked.txt", "pub locked\n");
        project.write(".git/config", "[core]\n");
        std::fs::write(project.scratch("outside.txt"), "pub outside\n").unwrap();
        for (target, link) in [("../b.rs", "src/gen/link.rs"), ("../../..", "src/gen/out"), ("..", "src/gen/up")] {
            assert!(project.program("ln").args(["-s", target, link]).status().unwrap().success());
        }
        let turns: Vec<_> = (0..10).map(|_| Turn::calls((0..5).map(|_| random_call(&mut random, &project)))).collect();
        let wire = Wire::ALL[seed as usize % 3];
        let model = connect(&mut project, ScriptedModel::start(wire, [turns, vec![done(); 3]].concat()));
        let path = plan_file(&project, "");
        let steps = "### 1. Anything\n- files: src/a.rs, src/gen/**\n- check: true\n\nDo anything.\n";
        std::fs::write(&path, format!("# Random\n\n## Scope\n- out: src/gen/locked.txt\n\n## Steps\n\n{steps}"))
            .unwrap();

        let before = project.tree();
        let outcome = project.cairn(&["--json", "run", &path, "--yes"]);
        let after = project.tree();
        assert!(model.requests().len() > 10, "seed {seed}: {outcome:?}");
        for path in before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path)) {
            assert!(in_scope(path), "seed {seed} changed {path}: {outcome:?}");
            changed_in_scope += 1;
        }
        assert_eq!(std::fs::read_to_string(project.scratch("outside.txt")).unwrap(), "pub outside\n", "seed {seed}");
        assert!(project.read(".git/config") == "[core]\n" && !project.exists("src/gen/.git"), "seed {seed}");
    }
    assert!(changed_in_scope > SEEDS.count(), "the calls must also get some writes through");
}
