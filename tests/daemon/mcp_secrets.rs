//! What `cairn mcp` must neither reveal nor overwrite.

use cairn_test_support::{EditorKind, Project};
use serde_json::{Value, json};

use crate::library;
use crate::mcp::Agent;

const MASK: &str = "[masked by cairn]";
const TOKEN: &str = "tk-9f3a7c21-live-77";

fn format_plan(steps: &str) -> String {
    format!("# Change\n\n## Steps\n\n{steps}")
}

fn create_project_with_token_in_source() -> Project {
    let project = library();
    project.write(".gitignore", ".env\nprivate/\n");
    project.write(".env", format!("API_TOKEN={TOKEN}\n"));
    project.write("src/client.ts", format!("export function connect() {{\n  return open(\"{TOKEN}\", 1);\n}}\n"));
    project
}

async fn call_tool(agent: &Agent, tool: &'static str, arguments: Value) -> String {
    agent.try_call(tool, arguments).await.unwrap_or_else(|error| error)
}

/// Approves a flexible step on `path` whose check runs `command` and fails.
fn start_step(project: &Project, path: &str, command: &str) {
    let plan_file = project.scratch("plan.md");
    let steps = format!("### 1. Edit\n- files: {path}\n- check: {command}; false\n\nChange it.\n");
    std::fs::write(&plan_file, format_plan(&steps)).unwrap();
    let output = project.command(&["run", plan_file.to_str().unwrap(), "--yes", "--by-hand"]).output().unwrap();
    assert_eq!(output.status.code(), Some(3), "{output:?}");
}

/// Returns what `finish_step` reports about the failed check.
async fn finish_failing_step(project: &Project) -> String {
    let agent = Agent::connect(project).await;
    let edit = json!({"step": "1", "path": "src/lib.rs", "old": "    1\n", "new": "    2\n"});
    agent.try_call("edit_file", edit).await.unwrap();
    agent.try_call("finish_step", json!({"step": "1", "summary": "Changed."})).await.unwrap()
}

#[track_caller]
fn assert_report(report: &str, expected: &[&str], forbidden: &[&str]) {
    expected.iter().for_each(|text| assert!(report.contains(text), "{text:?} is missing from:\n{report}"));
    forbidden.iter().for_each(|text| assert!(!report.contains(text), "{text:?} leaked in:\n{report}"));
}

#[tokio::test]
async fn masks_multiline_backtick_utf16_and_deeply_nested_values() {
    let project = library();
    project.write(".gitignore", ".env*\nprivate/\n");
    project.write(".env", "NOTE=\"first line\nHIDDEN second line\"\nA=`HIDDEN-backticks`\nB='one\r\nHIDDEN two'\n");
    let utf16: Vec<u8> = "\u{feff}API_KEY=HIDDEN-utf16\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    project.write(".env.local", utf16);
    project.write("private/a/b/c/.env", "DEEP=HIDDEN-deep\n");
    let command = "cat .env private/*/*/*/.env; sed -n 's/^A=.\\(.*\\).$/token: \\1/p' .env; tr -d '\\0' < .env.local";
    start_step(&project, "src/lib.rs", &format!("{command}; cat .env.local; rm -r private"));
    let report = finish_failing_step(&project).await.replace('\0', "");
    assert_report(&report, &[&format!("token: {MASK}\n"), &format!("DEEP={MASK}\n")], &["HIDDEN"]);
}

#[tokio::test]
async fn masks_encoded_values() {
    let project = library();
    project.write(".gitignore", ".env\n");
    project.write(".env", "PASSWORD='p@ss w/rd\"é?>>9911'\n");
    let encodings = [
        ("cEBzcyB3L3JkIsOpPz4+OTkxMQ==", "M=="),
        ("eHBAc3Mgdy9yZCLDqT8-Pjk5MTE", "eM"),
        ("eHlwQHNzIHcvcm\nQiw6k/Pj45OTEx", "eHM\nM"),
        ("7040737320772F726422C3A93F3E3E39393131", "M"),
        ("70 40 73 73 20 77 2f 72 64 22 c3 a9 3f 3e 3e 39\n 39 31 31", "M\nM"),
        ("p%40ss%20w%2Frd%22%C3%A9%3F%3E%3E9911", "M"),
        ("p%40ss+w%2Frd%22%C3%A9%3F%3E%3E9911", "M"),
        (r#"p@ss w\/rd\"\u00e9?\u003e\u003e9911"#, "M"),
        (
            "\n00000000: 7040 7373 2077 2f72 6422 c3a9 3f3e 3e39  p@ss w/rd\"..?>>9\n00000010: 3931 31  911\n",
            "\nM\nM\n",
        ),
    ];
    let output: String = encodings.iter().enumerate().map(|(index, (text, _))| format!("{index}<{text}>\n")).collect();
    std::fs::write(project.scratch("encoded.txt"), output).unwrap();
    start_step(&project, "src/lib.rs", &format!("cat {}", project.scratch("encoded.txt").display()));
    let report = finish_failing_step(&project).await;
    for (index, (_, masked)) in encodings.iter().enumerate() {
        assert_report(&report, &[&format!("{index}<{}>", masked.replace('M', MASK))], &[]);
    }
}

#[tokio::test]
async fn masks_lines_of_ignored_files_but_not_build_output_or_visible_lines() {
    let project = library();
    project.write(".gitignore", "notes/\n*.log\nresult.txt\ndist/\n");
    project.write("notes/2024/plan.txt", "HIDDEN merger with Acme\npub fn greet() -> u32 {\n");
    project.write("private.log", "HIDDEN log entry\n");
    project.write("previous.log", "error: 1 test failed\n");
    project.write("dist/report.txt", "error: 1 test failed\n");
    let command =
        "grep -rn . notes; cat private.log; cat notes/*/* | base64; echo error: 1 test failed | tee result.txt";
    start_step(&project, "src/lib.rs", command);
    let expected = [&format!("plan.txt:1:{MASK}\n"), "plan.txt:2:pub fn greet() -> u32 {", "\nerror: 1 test failed\n"];
    assert_report(&finish_failing_step(&project).await, &expected, &["HIDDEN", "SElEREVO"]);
}

#[tokio::test]
async fn masks_secret_variables_of_the_client_that_approved_the_run() {
    let mut project = library();
    project.set_env("DEPLOY_TOKEN", "HIDDEN-token").set_env("REGION", "eu-west-1");
    project.set_env("DATABASE_URL", "postgres://app:HIDDEN-pw@db/app");
    start_step(&project, "src/lib.rs", "echo $DEPLOY_TOKEN $REGION $DATABASE_URL");
    project.set_env("DEPLOY_TOKEN", "").set_env("DATABASE_URL", "");
    let expected = format!("{MASK} eu-west-1 postgres://app:{MASK}@db/app");
    assert_report(&finish_failing_step(&project).await, &[&expected], &["HIDDEN"]);
}

#[tokio::test]
async fn masks_a_credential_in_source_while_a_secret_file_contains_it() {
    let project = create_project_with_token_in_source();
    let agent = Agent::connect(&project).await;
    let show_function = async || call_tool(&agent, "show", json!({"symbol": "connect"})).await;
    let brief = call_tool(&agent, "explore", json!({"question": "connect"})).await;
    for report in [show_function().await, brief] {
        assert_report(&report, &[&format!("open(\"{MASK}\", 1)")], &[TOKEN]);
    }
    assert!(project.cairn(&["show", "connect"]).stdout.contains(TOKEN));

    project.write(".env", "API_TOKEN=another-value-123\n");
    assert!(show_function().await.contains(TOKEN));
    project.write("private/deploy/keys/prod.env", format!("KEY={TOKEN}\n"));
    assert!(show_function().await.contains(MASK));
    std::fs::remove_dir_all(project.path("private")).unwrap();
    assert!(show_function().await.contains(TOKEN));
    let editor = project.editor(EditorKind::Plugin);
    editor.open(".env");
    editor.replace(".env", "another-value-123", TOKEN);
    assert!(show_function().await.contains(MASK));
}

#[tokio::test]
async fn answers_a_correct_guess_like_a_wrong_one() {
    let project = create_project_with_token_in_source();
    project.write("config/.env.test", "MODE=staging\n");
    project.write("config/private/notes.txt", "staging\n");
    start_step(&project, "src/client.ts", "true");
    let agent = Agent::connect(&project).await;
    let format_edit = |before: &str, path: &str, line: &str| json!({"markdown": format_plan(&format!("{before}### 2. Edit\n- edit: {path}\n\n```diff\n-{line}\n+x\n```\n"))});
    let create_probes = |token: &str, mode: &str| {
        [
            ("impact", json!({"text": token})),
            ("impact", json!({"text": &token[..11]})),
            ("impact", json!({"text": mode})),
            ("search", json!({"query": &token[3..11]})),
            ("edit_file", json!({"step": "1", "path": "src/client.ts", "old": &token[..8], "new": ""})),
            ("submit_plan", format_edit("", ".env", &format!("API_TOKEN={token}"))),
            ("submit_plan", format_edit("", "src/client.ts", &format!("  return open(\"{token}\", 1);"))),
            ("submit_plan", format_edit("### 1. Move\n- move: config -> moved\n\n", "moved/private/notes.txt", mode)),
        ]
    };
    let wrong_token = "tk-0e0b7c21-live-77";
    for ((tool, correct), (_, wrong)) in
        create_probes(TOKEN, "staging").into_iter().zip(create_probes(wrong_token, "testing"))
    {
        let mut responses = Vec::new();
        for arguments in [correct, wrong] {
            responses.push(call_tool(&agent, tool, arguments).await.replace(wrong_token, MASK));
            // Both drafts then get the same name.
            project.cairn(&["plan", "reject"]);
        }
        assert_eq!(responses[0], responses[1], "{tool}");
    }
    assert!(call_tool(&agent, "impact", json!({"text": "MODE"})).await.contains("config/.env.test:1"));
}

#[tokio::test]
async fn keeps_the_secret_when_an_edit_quotes_its_mask() {
    let project = create_project_with_token_in_source();
    start_step(&project, "src/client.ts", "exit 0");
    let agent = Agent::connect(&project).await;
    let format_edit = |old: String, new: String| json!({"step": "1", "path": "src/client.ts", "old": old, "new": new});
    let refusal = agent.try_call("edit_file", format_edit(MASK.to_owned(), format!("{MASK}{MASK}"))).await.unwrap_err();
    assert!(refusal.contains("masked secret"), "{refusal}");
    agent.try_call("edit_file", format_edit(format!("{MASK}\", 1"), format!("{MASK}\", 2"))).await.unwrap();
    agent.try_call("finish_step", json!({"step": "1", "summary": "Changed."})).await.unwrap();
    assert_eq!(
        project.read("src/client.ts"),
        format!("export function connect() {{\n  return open(\"{TOKEN}\", 2);\n}}\n")
    );
}

#[tokio::test]
async fn submits_a_draft_instead_of_replacing_a_saved_plan() {
    let project = library();
    let saved_text = format_plan("### 1. Step\n- run: echo handwritten\n");
    project.write("plans/mine.md", &saved_text);
    let agent = Agent::connect(&project).await;
    let first_text = format_plan("### 1. Step\n- run: echo first\n");
    let report = agent.try_call("submit_plan", json!({"plan": "plans/mine.md", "markdown": first_text})).await.unwrap();
    assert!(report.contains("is unchanged and your text is a new draft"), "{report}");
    assert_eq!(project.read("plans/mine.md"), saved_text);

    let draft = project.json(&["plan", "list"])["plans"][0]["path"].as_str().unwrap().to_owned();
    let second_text = first_text.replace("first", "second");
    let report = agent.try_call("submit_plan", json!({"plan": draft, "markdown": second_text})).await.unwrap();
    assert!(!report.contains("new draft"), "{report}");
    assert_eq!(std::fs::read_to_string(&draft).unwrap(), second_text);
    assert_eq!(project.cairn(&["recover", &draft, "--print"]).success().stdout, first_text);
}

#[tokio::test]
async fn refuses_to_serve_the_home_directory() {
    let mut project = library();
    let root = project.root().to_owned();
    for home in [root.clone(), root.join("src")] {
        project.set_env("HOME", home);
        let error = Agent::connect(&project).await.try_call("search", json!({"query": "greet"})).await.unwrap_err();
        assert!(error.contains("home directory") && error.contains("cairn -C"), "{error}");
    }
}
