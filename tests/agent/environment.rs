//! Which of the client's variables reach model requests and a model's commands.
#![cfg(target_os = "linux")]

use crate::*;

fn get_base_url(model: &ScriptedModel) -> String {
    model.env().into_iter().find(|(name, _)| *name == "CAIRN_BASE_URL").unwrap().1
}

#[test]
fn model_requests_use_proxy_of_requesting_client() {
    let mut project = project();
    let proxy = ScriptedModel::answering(Wire::OpenAi, |_| Turn::text("through the proxy"));
    let server = connect(&mut project, ScriptedModel::answering(Wire::OpenAi, |_| Turn::text("directly")));
    // This address reaches the same server but is not a loopback address, which would never be proxied.
    project.set_env("CAIRN_BASE_URL", get_base_url(&server).replace("127.0.0.1", "0.0.0.0"));
    let proxy_url = get_base_url(&proxy).replace("/v1", "");
    let cases = [(&*proxy_url, "", "through the proxy"), ("", "", "directly"), (&*proxy_url, "0.0.0.0", "directly")];
    for (http_proxy, no_proxy, expected) in cases {
        project.set_env("HTTP_PROXY", http_proxy).set_env("no_proxy", no_proxy);
        project.cairn(&["ask", "What does alpha return?"]).success().assert_output_contains(expected);
    }
}

#[test]
fn withholds_secret_variables_from_command_that_plan_does_not_list() {
    let mut project = project();
    project.set_env("NPM_TOKEN", "token").set_env("DATABASE_URL", "postgres://app:password@db/app");
    project.set_env("BUILD_MODE", "debug");
    let script_for = |file: &str| format!("echo \"$NPM_TOKEN,$DATABASE_URL,$BUILD_MODE\" > ../{file}");
    configure(&project, &format!("commands.allowed = [{:?}]", script_for("unlisted")));
    let turns = [
        Turn::call("run_command", json!({"command": script_for("unlisted")})),
        Turn::call("write_file", json!({"path": "new.txt", "content": "new\n"})),
        done(),
    ];
    let _model = script(&mut project, turns);
    run(&project, &format!("### 1. Add a file\n- files: new.txt\n- check: {}\n\nAdd it.\n", script_for("listed")))
        .success();
    let read_scratch = |name| std::fs::read_to_string(project.scratch(name)).unwrap();
    assert_eq!(read_scratch("unlisted"), ",,debug\n");
    assert_eq!(read_scratch("listed"), "token,postgres://app:password@db/app,debug\n");
}
