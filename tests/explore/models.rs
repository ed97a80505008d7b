use cairn_test_support::Project;

use crate::tiny::{self, Hub};
use crate::{app, places};

const PARK_CAR: &str = "parkCar src/util/sum.ts:4";

fn automobiles(app: &Project) -> Vec<String> {
    places(&app.json(&["search", "automobile"])["results"])
}

fn using(hub: &Hub) -> Project {
    let mut app = app();
    app.set_env("HF_ENDPOINT", &hub.url).set_env("HF_TOKEN", "hf_private").set_env("NO_PROXY", "127.0.0.1");
    app
}

#[test]
fn a_running_daemon_takes_up_an_installed_model_and_vectors_follow_edits() {
    let app = app();
    app.cairn(&["search", "automobile"])
        .success()
        .assert_output_contains("Nothing matches")
        .assert_output_contains("cairn models install");
    let directory = app.scratch("model");
    tiny::save(&tiny::static_model(), &directory);
    let install = || app.json(&["models", "install", directory.to_str().unwrap()])["changed"].clone();
    assert_eq!([install(), install()], [true, false]);
    assert_eq!(automobiles(&app), [PARK_CAR]);
    app.write("src/util/sum.ts", "export function washAutomobiles() {}\n");
    assert_eq!(places(&app.json(&["search", "car"])["results"]), ["washAutomobiles src/util/sum.ts:1"]);
}

#[test]
fn the_default_is_downloaded_once_and_with_no_token() {
    let hub = tiny::hub("minishlab/potion-multilingual-128M", tiny::static_model());
    let app = using(&hub);
    app.cairn(&["models", "install"]).success().assert_output_contains("is installed");
    app.cairn(&["models", "install"]).success().assert_output_contains("already installed");
    assert_eq!(automobiles(&app), [PARK_CAR]);
    let requests = hub.requests.lock().unwrap();
    assert_eq!(requests.iter().filter(|it| it.starts_with("GET")).count(), 3);
    assert!(!requests.concat().contains("hf_private"));
}

#[test]
fn a_download_is_pinned_to_one_commit_and_must_match_the_hubs_hash() {
    let by_git = "d6e6c0a00c29fd47895c2defe4640d411600f8b4";
    let by_sha256 = "90b14a1f7818a69d9f7b942320eb6b37478f79bd8cde86124269d29ee2caef1f";
    for hash in [by_git, by_sha256] {
        let hub = tiny::hub_with_hash("some/model", tiny::static_model(), hash);
        assert_eq!(using(&hub).json(&["models", "install", "some/model"])["revision"], tiny::COMMIT);
        assert!(hub.requests.lock().unwrap().last().unwrap().contains(tiny::COMMIT));

        let mut altered = tiny::static_model();
        altered.insert("config.json", b"{}".to_vec());
        let app = using(&tiny::hub_with_hash("some/model", altered, hash));
        app.cairn(&["models", "install", "some/model"])
            .assert_exit_code(1)
            .assert_output_contains("does not match the hub's hash");
    }
}

#[test]
fn an_english_model_says_when_a_query_is_in_another_language() {
    let app = using(&tiny::hub("some/model", tiny::static_model()));
    app.cairn(&["models", "install", "some/model"]).success();
    app.cairn(&["search", "автомобиль"]).success().assert_output_contains("does not know this language");
}

#[test]
fn where_the_default_is_refused_a_transformer_is_distilled_instead() {
    let hub = tiny::hub("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", tiny::bert_model());
    let app = using(&hub);
    app.cairn(&["models", "install"]).success().assert_output_contains("Trying sentence-transformers/paraphrase");
    assert_eq!(automobiles(&app)[0], PARK_CAR);
}

#[test]
fn a_failed_install_says_why_and_keeps_the_model_that_is_there() {
    let app = using(&tiny::hub("some/model", tiny::static_model()));
    app.cairn(&["models", "install", "some/model"]).success();
    app.cairn(&["models", "install", "no/such"])
        .assert_exit_code(1)
        .assert_output_contains("does not serve")
        .assert_output_contains("give its directory");
    app.cairn(&["models", "install", "../no/such"])
        .assert_exit_code(1)
        .assert_output_contains("neither a directory nor a model's name");
    let flaws = [
        ("config.json", &br#"{"model_type": "gpt2"}"#[..], "its type is `gpt2`"),
        ("tokenizer.json", b"{", "tokenizer.json cannot be read"),
        ("tokenizer.json", br#"{"model": {"vocab": {"car": 99}}}"#, "cannot use this model"),
        ("model.safetensors", b"cut", "model.safetensors cannot be read"),
    ];
    for (file, content, cause) in flaws {
        let (mut files, directory) = (tiny::static_model(), app.scratch("broken"));
        files.insert(file, content.to_vec());
        tiny::save(&files, &directory);
        app.cairn(&["models", "install", directory.to_str().unwrap()])
            .assert_exit_code(1)
            .assert_output_contains(cause);
    }
    assert_eq!(automobiles(&app), [PARK_CAR]);
    assert!(!app.home().join("models/unfinished").exists());
}

#[test]
fn search_works_on_with_a_damaged_model_and_installing_repairs_it() {
    let app = using(&tiny::hub("some/model", tiny::static_model()));
    let installed = app.json(&["models", "install", "some/model"]);
    std::fs::write(installed["path"].as_str().unwrap(), "damaged").unwrap();
    app.cairn(&["search", "parkCar"])
        .success()
        .assert_output_contains("src/util/sum.ts:4")
        .assert_output_contains("is damaged");
    app.cairn(&["models", "install", "some/model"]).success();
    assert_eq!(automobiles(&app), [PARK_CAR]);
}
