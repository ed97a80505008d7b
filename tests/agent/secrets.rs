//! What never reaches a model, a command or cairn's own files.

use cairn_test_support::model::KEY;

use crate::*;

const SECRETS: [&str; 6] =
    ["tok-4f9a7c21", "hunter2pass", "plainword", "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC", "deep-99887766", "ignored words"];

fn project_with_secrets() -> Project {
    let project = project();
    project.write(".gitignore", ".env\nprivate/\n");
    project.write(
        ".env",
        "export API_TOKEN=\"tok-4f9a7c21\" # live\r\nDB=postgres://app:hunter2pass@db/app\r\nWORD=plainword\r\n",
    );
    project.write(
        "private/server.pem",
        "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n-----END PRIVATE KEY-----\n",
    );
    project.write("src/.env.local", "SECRET='deep-99887766'\n");
    project.write("private/notes.txt", "ignored words\n");
    project
}

fn assert_nothing_leaked(model: &ScriptedModel) {
    for seen in model.requests() {
        for secret in SECRETS.iter().chain([&KEY]) {
            assert!(!seen.body.contains(secret), "{secret} was sent: {:?}", seen.results);
        }
    }
}

#[test]
fn no_tool_shows_a_secret_or_ignored_file() {
    let mut project = project_with_secrets();
    project.program("ln").args(["-s", ".env", "link.txt"]).status().unwrap();
    std::fs::write(project.scratch("outside.txt"), "ignored words\n").unwrap();
    let (absolute, outside) = (project.path(".env"), project.scratch("outside.txt"));
    let paths = [
        ".env",
        "src/../.env",
        "link.txt",
        "src/.env.local",
        "private/notes.txt",
        "../outside.txt",
        absolute.to_str().unwrap(),
        outside.to_str().unwrap(),
    ];
    let turns = [
        Turn::calls(paths.map(|path| ("read_file", json!({"path": path})))),
        edit("private/notes.txt", "ignored wordz", "x"),
        write(".env", "gone\n"),
        Turn::call(
            "run_subplan",
            json!({"markdown": plan("### 1. Peek\n- edit: private/notes.txt\n\n```diff\n-ignored wordz\n+x\n```\n")}),
        ),
        Turn::calls([("search", json!({"query": "SECRET"})), ("find_text", json!({"text": "SECRET="}))]),
        raise_alpha(),
        done(),
    ];
    let model = script(&mut project, turns);
    run(&project, "### 1. Raise\n- files: **, .env, src/.env.local\n\nLook at the SECRET and return two.\n").success();
    assert!(model.requests()[4].results.iter().all(|result| result.starts_with("Error:")));
    assert!(project.read(".env").contains("API_TOKEN"));
    assert_nothing_leaked(&model);
}

#[test]
fn a_plan_cannot_have_a_secret_file_quoted_by_moving_its_directory() {
    let mut project = project_with_secrets();
    project.write("config/.env.test", "MODE=plainword\n");
    let steps = "### 1. Move\n- move: config -> settings\n\n\
                 ### 2. Edit\n- edit: settings/.env.test\n\n```diff\n-MODE=x\n+MODE=y\n```\n";
    let model = script(&mut project, [Turn::call("submit_plan", json!({"markdown": plan(steps)})), done(), done()]);
    project.cairn(&["plan", "new", "move the settings"]).assert_exit_code(1);
    assert!(model.requests()[1].results.iter().any(|result| result.contains("is a secret file")));
    assert_nothing_leaked(&model);
}

#[test]
fn secret_values_are_masked_in_command_output_and_the_key_reaches_no_command() {
    let mut project = project_with_secrets();
    let check = "cat .env src/.env.local private/server.pem; echo key=$CAIRN_API_KEY.; grep -q ' 2' src/a.rs";
    let model = script(
        &mut project,
        [command(check), edit("src/a.rs", "    1", "    3"), done(), edit("src/a.rs", "    3", "    2"), done()],
    );
    run(&project, &RAISE_ALPHA.replace("\n\n", &format!("\n- check: {check}\n\n"))).success();
    let requests = model.requests();
    for output in [requests[1].last_result(), &requests[3].prompts[0]] {
        assert!(output.contains("WORD=[masked by cairn]") && output.contains("\nkey=."), "{output}");
    }
    assert_nothing_leaked(&model);
    let found = project.program("grep").args(["-rlF", KEY]).arg(project.home()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&found.stdout), "");
}

#[test]
fn a_credential_in_code_is_masked_and_the_mask_is_never_written_back() {
    let mut project = project_with_secrets();
    project.write("a.txt", "token: tok-4f9a7c21\nname: one\n");
    let turns =
        [read("a.txt"), write("a.txt", "token: [masked by cairn]\nname: two\n"), edit("a.txt", "one", "two"), done()];
    let model = script(&mut project, turns);
    run(&project, "### 1. Name\n- files: a.txt\n\nCall it two.\n").success();
    assert_eq!(project.read("a.txt"), "token: tok-4f9a7c21\nname: two\n");
    assert_nothing_leaked(&model);
}

#[test]
fn a_private_key_is_masked_in_a_file_of_any_name() {
    let mut project = project();
    let key = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC".repeat(2);
    let block = format!("-----BEGIN PRIVATE KEY-----\n{key}\n-----END PRIVATE KEY-----\n");
    project.write("account.json", json!({"private_key": block}).to_string());
    let model = script(&mut project, [Turn::call("read_file", json!({"path": "account.json"})), done()]);
    project.cairn(&["ask", "which account is used?"]).success();
    assert!(model.requests()[1].results.iter().any(|result| result.contains("private_key")));
    assert_nothing_leaked(&model);
}

#[test]
fn negated_pattern_does_not_show_git_ignored_file_to_model() {
    for ignore_file in [".ignore", ".cairnignore"] {
        let mut project = project();
        project.write(".gitignore", "notes.txt\n");
        project.write(ignore_file, "!notes.txt\n");
        project.write("notes.txt", "confidential line\n");
        let model = script(&mut project, [read("notes.txt"), done()]);
        project.cairn(&["ask", "what do the notes say?"]).success();
        let requests = format!("{:?}", model.requests());
        assert!(requests.contains("notes.txt is an ignored file") && !requests.contains("confidential"), "{requests}");
    }
}
