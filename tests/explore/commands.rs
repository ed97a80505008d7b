use serde_json::json;

use crate::{app, places};

#[test]
fn graph_commands_answer_with_places() {
    let app = app();
    let callers = app.json(&["callers", "sumPrices", "--depth", "2"]);
    assert_eq!(places(&callers["results"]), ["total src/cart.ts:4", "main src/main.ts:3"]);
    assert_eq!(callers["results"][0]["confidence"], "certain");
    assert_eq!(places(&app.json(&["callees", "src/cart.ts:3"])["results"]), ["sumPrices src/util/sum.ts:1"]);
    assert_eq!(places(&app.json(&["refs", "total"])["results"]), ["main.ts src/main.ts:1", "main src/main.ts:3"]);
    let whole = ["main src/main.ts:2", "total src/cart.ts:3", "sumPrices src/util/sum.ts:1"];
    assert_eq!(places(&app.json(&["path", "sumPrices"])["paths"][0]), whole);
    assert_eq!(places(&app.json(&["path", "total", "sumPrices"])["paths"][0]), whole[1..]);
    let impact = app.json(&["impact", "sumPrices"]);
    assert_eq!(places(&impact["layers"][1]), ["main src/main.ts:3"]);
    assert_eq!((places(&impact["entry_points"]), &impact["tests"]), (vec![whole[0].to_owned()], &json!([])));
    assert_eq!(
        app.json(&["show", "total", "--detail", "signature"])["text"],
        "export function total(prices: number[])"
    );
    assert_eq!(app.json(&["map"])["modules"].as_array().unwrap().len(), 3);
    app.cairn(&["map", "src", "--format", "mermaid"]).success().assert_output_contains("flowchart TD");
    app.cairn(&["path", "sumPrices"])
        .success()
        .assert_output_contains("└─ total  src/cart.ts:3  called at src/main.ts:3");
}

#[test]
fn calls_are_exported_one_to_a_line() {
    let expected = [
        json!({"file": "src/cart.ts", "line": 4, "name": "sumPrices", "target_file": "src/util/sum.ts", "target_line": 1, "confidence": "certain"}),
        json!({"file": "src/main.ts", "line": 3, "name": "total", "target_file": "src/cart.ts", "target_line": 3, "confidence": "certain"}),
    ];
    assert_eq!(app().cairn(&["export", "calls"]).success().events(), expected);
}

#[test]
fn search_sees_every_write_and_survives_a_restart() {
    let app = app();
    let found = || places(&app.json(&["search", "voucher", "--in", "src"])["results"]);
    assert_eq!(found(), [""; 0]);
    app.write("src/voucher/apply.ts", "\nexport function applyVoucher() {}\n");
    assert_eq!(found(), ["applyVoucher src/voucher/apply.ts:2"]);
    app.cairn(&["stop"]).success();
    assert_eq!(found(), ["applyVoucher src/voucher/apply.ts:2"]);
    std::fs::remove_file(app.path("src/voucher/apply.ts")).unwrap();
    assert_eq!(found(), [""; 0]);
}

#[test]
fn a_setting_gives_the_brief_its_depth_and_an_option_overrides_it() {
    let app = app();
    std::fs::create_dir_all(app.home()).unwrap();
    std::fs::write(app.home().join("config.toml"), "[explore]\ndepth = 1\n").unwrap();
    let hops = |options: &[&str]| places(&app.json(&[&["explore", "sumPrices"], options].concat())["paths"][0]).len();
    assert_eq!((hops(&[]), hops(&["--depth", "5"])), (2, 3));
}

#[test]
fn bad_input_names_the_cause_and_the_next_step() {
    let app = app();
    app.write("src/other.ts", "export function total() {}\n");
    let ambiguous =
        app.cairn(&["--json", "callers", "total"]).assert_exit_code(1).assert_output_contains("src/other.ts::total");
    assert_eq!(places(&ambiguous.json()["candidates"]), ["total src/cart.ts:3", "total src/other.ts:1"]);
    app.cairn(&["show", "sumPrice"])
        .assert_exit_code(1)
        .assert_output_contains("did you mean")
        .assert_output_contains("src/util/sum.ts::sumPrices");
    app.cairn(&["search", "total", "--in", "nowhere"])
        .assert_exit_code(1)
        .assert_output_contains("nothing at `nowhere`");
    app.cairn(&["map", ".."]).assert_exit_code(1).assert_output_contains("outside the workspace");
    app.cairn(&["impact", "--diff"]).assert_exit_code(1).assert_output_contains("git repository");
    for usage in
        [&["search", " "][..], &["impact"], &["callers", "main", "--depth", "0"], &["explore", "x", "--budget", "1"]]
    {
        app.cairn(usage).assert_exit_code(2);
    }
}

#[test]
fn escapes_in_a_file_never_reach_the_terminal() {
    let app = app();
    app.write("src/evil.ts", "export function retitle() { return '\u{1b}]0;owned\u{7}'; }\n");
    for command in ["search", "show", "explore"] {
        assert!(
            !app.cairn(&[command, "retitle"]).success().assert_output_contains("retitle").stdout.contains('\u{1b}')
        );
    }
}

#[test]
fn no_answer_quotes_a_private_key() {
    let encoded = "A1b2".repeat(16);
    let key = format!("-----BEGIN PRIVATE KEY-----\\n{encoded}\\n-----END PRIVATE KEY-----");
    let account = format!("{{\"signing_identity\": \"{key}\"}}\n");
    let project = cairn_test_support::Project::new(&[("account.json", &account)]);
    for query in [&["search"][..], &["explore"], &["impact", "--text"]] {
        let answer = project.json(&[query, &["signing_identity"]].concat()).to_string();
        assert!(answer.contains("account.json") && !answer.contains("A1b2"), "{answer}");
    }
}
