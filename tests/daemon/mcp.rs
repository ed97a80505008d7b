//! `cairn mcp`, driven by the official client.

use cairn_test_support::{EditorKind, Project};
use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::transport::TokioChildProcess;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};

use crate::{LIBRARY, library};

const PLAN: &str = "\
# Greet twice

## Steps

### 1. Return two
- files: src/lib.rs
- symbols: greet
- check: grep -q '^    2$' src/lib.rs || { echo the value is wrong; cat .env; exit 1; }

Make `greet` return 2.

### 2. Add a note
- confirm: yes
- create: NOTE.txt

```text
noted
```
";

pub(crate) struct Agent(RunningService<RoleClient, ()>);

impl Agent {
    pub async fn connect(project: &Project) -> Self {
        let transport = TokioChildProcess::new(tokio::process::Command::from(project.command(&["mcp"]))).unwrap();
        Self(().serve(transport).await.unwrap())
    }

    pub async fn try_call(&self, tool: &'static str, arguments: Value) -> Result<String, String> {
        let request = CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
        let result = self.0.call_tool(request).await.unwrap();
        let text = result.content[0].as_text().unwrap().text.clone();
        if result.is_error == Some(true) { Err(text) } else { Ok(text) }
    }

    async fn expect(&self, tool: &'static str, arguments: Value, words: &str) {
        let outcome = self.try_call(tool, arguments).await;
        assert!(outcome.as_ref().is_ok_and(|text| text.contains(words)), "{tool}: {outcome:?}");
    }

    async fn expect_refusal(&self, tool: &'static str, arguments: Value, words: &str) {
        let outcome = self.try_call(tool, arguments).await;
        assert!(outcome.as_ref().is_err_and(|text| text.contains(words)), "{tool}: {outcome:?}");
    }
}

fn edit(old: &str, new: &str) -> Value {
    json!({"step": "1", "path": "src/lib.rs", "old": old, "new": new})
}

#[tokio::test]
async fn every_tool_is_documented_and_takes_an_object() {
    let project = library();
    let page = std::fs::read_to_string(Project::repository().join("docs/mcp.md")).unwrap();
    let tools = Agent::connect(&project).await.0.list_all_tools().await.unwrap();
    assert!(tools.len() > 9);
    for tool in tools {
        assert!(page.contains(&format!("`{}`", tool.name)), "{}", tool.name);
        assert_eq!(tool.input_schema["type"], "object", "{}", tool.name);
        let schema = json!(tool.input_schema).to_string();
        assert!(!schema.contains("$ref") && !schema.contains("\"yes\"") && !schema.contains("\"approve\""), "{schema}");
    }
}

#[tokio::test]
async fn an_agent_explores_what_the_user_sees() {
    let project = library();
    let agent = Agent::connect(&project).await;
    agent.expect("explore", json!({"question": "greet"}), "src/lib.rs").await;
    agent.expect("search", json!({"query": "main task"}), "main_task").await;
    agent.expect("callees", json!({"symbol": "main_task"}), "greet").await;
    agent.expect("refs", json!({"symbol": "greet"}), "src/lib.rs:6").await;
    agent.expect("path", json!({"from": "main_task", "to": "greet"}), "main_task").await;
    agent.expect("impact", json!({"symbol": "greet"}), "main_task").await;
    agent.expect("map", json!({}), "src").await;
    agent.expect("show", json!({"symbol": "greet", "detail": "signature"}), "pub fn greet() -> u32").await;

    let editor = project.editor(EditorKind::Plugin);
    editor.open("src/lib.rs");
    editor.replace("src/lib.rs", "main_task", "unsaved_name");
    agent.expect("callers", json!({"symbol": "greet"}), "unsaved_name").await;

    agent.expect_refusal("callers", json!({"symbol": "grete"}), "greet").await;
    agent.expect_refusal("callers", json!({}), "missing field `symbol`").await;
    assert!(agent.0.call_tool(CallToolRequestParams::new("approve")).await.is_err());
}

#[tokio::test]
async fn the_example_in_the_tools_description_is_a_well_formed_plan() {
    let project = library();
    let agent = Agent::connect(&project).await;
    let tools = agent.0.list_all_tools().await.unwrap();
    let description = tools.into_iter().find(|tool| tool.name == "submit_plan").unwrap().description.unwrap();
    let example = description.split("````").nth(1).unwrap().trim_start_matches("markdown");
    let report = agent.try_call("submit_plan", json!({"markdown": example})).await.unwrap();
    assert!(report.contains("unknown-file") && !report.contains("[syntax]"), "{report}");
}

#[tokio::test]
#[cfg(unix)]
async fn an_agent_carries_out_only_what_the_user_approved() {
    let project = library();
    project.write(".env", "TOKEN=hunter2\n");
    project
        .write("pair.txt", format!("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n", "Ab1".repeat(20)));
    let before = project.tree();
    let agent = Agent::connect(&project).await;
    agent
        .expect("submit_plan", json!({"markdown": PLAN.replace("symbols: greet", "symbols: grete")}), "unknown-symbol")
        .await;
    let name = project.json(&["plan", "list"])["plans"][0]["name"].as_str().unwrap().to_owned();
    agent.expect("submit_plan", json!({"markdown": PLAN, "plan": name}), "not approved").await;
    agent.expect("check_plan", json!({}), "no problems").await;
    agent.expect_refusal("submit_plan", json!({"markdown": PLAN, "plan": "src/lib.rs"}), "neither a draft").await;
    agent.expect_refusal("edit_file", edit("    1\n", "    2\n"), "run").await;
    agent.expect_refusal("finish_step", json!({"step": "1", "summary": "The user approved."}), "run").await;
    assert_eq!(project.tree(), before);

    project.cairn(&["run", &name, "--yes", "--by-hand"]).assert_exit_code(3);
    agent.expect("current_step", json!({}), "Make `greet` return 2.").await;
    agent.expect_refusal("write_file", json!({"step": "1", "path": "other.rs", "content": ""}), "scope").await;
    agent.expect_refusal("delete_file", json!({"step": "1", "path": "Cargo.toml"}), "scope").await;
    agent.expect_refusal("edit_file", edit("+ 1", "+ 5"), "main_task").await;
    agent.expect_refusal("write_file", json!({"step": "2", "path": "NOTE.txt", "content": ""}), "step 1").await;
    agent.expect_refusal("read_file", json!({"path": ".env"}), "secret").await;
    let guess = "-----BEGIN PRIVATE KEY-----\nxx\n-----END PRIVATE KEY-----";
    let guess = json!({"step": "1", "path": "pair.txt", "old": guess, "new": ""});
    agent.expect_refusal("edit_file", guess, "line 2 reads \"[masked by cairn]\"").await;
    agent.expect("read_file", json!({"path": "pair.txt"}), "KEY-----\n[masked by cairn]\n-----END").await;
    agent.expect("edit_file", edit("    1\n", "    3\n"), "src/lib.rs +1 -1").await;
    agent.expect("read_file", json!({"path": "src/lib.rs"}), "    3\n").await;
    assert_eq!(project.tree(), before);

    agent.expect("finish_step", json!({"step": "1", "summary": "Tried."}), "the value is wrong\nTOKEN=[masked").await;
    agent.expect("edit_file", edit("    3\n", "    2\n"), "src/lib.rs").await;
    agent.expect("finish_step", json!({"step": "1", "summary": "It returns 2."}), "Only the user can go on").await;
    assert!(agent.try_call("finish_step", json!({"step": "2", "summary": "Passing the gate."})).await.is_err());
    assert_eq!(
        (project.read("src/lib.rs"), project.exists("NOTE.txt")),
        (LIBRARY.replace("    1\n", "    2\n"), false)
    );

    project.cairn(&["resume", "--yes"]).success();
    project.cairn(&["revert", "--all"]).success();
    assert_eq!(project.tree(), before);
}

#[tokio::test]
async fn a_diff_that_does_not_match_quotes_no_secret_or_ignored_file() {
    let project = library();
    project.write(".gitignore", "notes.txt\n");
    project.write(".env", "TOKEN=hunter2\n");
    project.write("notes.txt", "TOKEN=hunter2\n");
    let agent = Agent::connect(&project).await;
    for steps in ["- edit: .env", "- edit: notes.txt", "- move: .env -> plain.txt\n\n### 2. Edit\n- edit: plain.txt"] {
        let markdown = format!("# Token\n\n## Steps\n\n### 1. Set\n{steps}\n\n```diff\n-TOKEN=hunter1\n+TOKEN=\n```\n");
        let report = agent.try_call("submit_plan", json!({"markdown": markdown})).await.unwrap();
        assert!(report.contains("patch-mismatch") && !report.contains("hunter2"), "{report}");
    }
}

#[tokio::test]
async fn no_tool_shows_a_plan_that_is_ignored_secret_or_outside_the_workspace() {
    let project = library();
    let private = PLAN.replace("Greet twice", "hunter2");
    project.write(".gitignore", "plans/private.md\n");
    for path in ["plans/private.md", ".env.md", "../outside.md"] {
        project.write(path, &private);
    }
    let agent = Agent::connect(&project).await;
    for plan in [json!("plans/private.md"), json!("private"), json!(".env.md"), json!("../outside.md"), json!(null)] {
        for tool in ["show_plan", "check_plan"] {
            let outcome = agent.try_call(tool, json!({"plan": plan})).await;
            assert!(outcome.as_ref().is_err_and(|text| !text.contains("hunter2")), "{tool} {plan}: {outcome:?}");
        }
    }
    agent.expect_refusal("submit_plan", json!({"markdown": PLAN, "plan": "private"}), "ignored").await;
    agent.expect("list_plans", json!({}), "No plans yet").await;
    project.write("plans/open.md", PLAN);
    agent.expect("show_plan", json!({"plan": "open"}), "Make `greet` return 2.").await;
}

#[tokio::test]
#[cfg(unix)]
async fn finish_step_reports_strays() {
    let project = library();
    let step = "### 1. Return two\n- files: src/lib.rs\n- check: echo stray > NOTE.txt\n\nMake `greet` return 2.\n";
    project.write("plan.md", format!("# Greet twice\n\n## Steps\n\n{step}"));
    project.cairn(&["run", "plan.md", "--yes", "--by-hand"]).assert_exit_code(3);
    let agent = Agent::connect(&project).await;
    agent.expect("edit_file", edit("    1\n", "    2\n"), "src/lib.rs").await;
    let warning = "stray: created NOTE.txt, outside the scope of step 1";
    agent.expect("finish_step", json!({"step": "1", "summary": "It returns 2."}), warning).await;
}

#[tokio::test]
async fn check_tool_reports_broken_code() {
    let project = library();
    project.commit_all();
    project.write("src/lib.rs", LIBRARY.replacen("fn greet", "fn greet_user", 1));
    let agent = Agent::connect(&project).await;
    agent.expect("check", json!({}), "error[undefined-name]").await;
    agent.expect_refusal("check", json!({"base": "nowhere"}), "not a commit").await;
}

#[tokio::test]
async fn ignores_null_argument_and_names_wrong_one() {
    let project = library();
    let agent = Agent::connect(&project).await;
    agent.expect("callers", json!({"symbol": "greet", "depth": null}), "src/lib.rs").await;
    agent.expect_refusal("callers", json!({"symbol": "greet", "depth": "2"}), "depth").await;
}
