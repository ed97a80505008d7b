use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use cairn_test_support::{CommandOutput, Editor, EditorKind, Project, is_running, wait_until};
use serde_json::{Value, json};

use crate::socket::{Socket, daemon_file};
use crate::{library, symbols};

fn editor_with_an_unsaved_function(project: &Project) -> Editor {
    let editor = project.editor(EditorKind::Helix);
    editor.open("src/lib.rs");
    editor.replace("src/lib.rs", "pub fn greet", "fn extra() {}\npub fn greet");
    assert_eq!(symbols(project), 3);
    editor
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[test]
fn the_first_client_starts_the_daemon_and_stop_ends_it() {
    let project = library();
    let before = project.tree();
    assert_eq!(project.json(&["index"])["files"], 1);
    let pid = project.daemon_pid();
    assert_eq!(project.daemon_pid(), pid);
    assert_eq!(project.json(&["stop"])["pid"], pid);
    assert!(File::open(daemon_file(&project, "lock")).unwrap().lock().is_ok());
    wait_until("the daemon is gone", || !is_running(pid));
    project.cairn(&["stop"]).success().assert_output_contains("No daemon");
    assert_eq!(project.tree(), before);
}

#[test]
fn clients_that_arrive_together_share_one_daemon() {
    let project = library();
    let pids: Vec<u32> = std::thread::scope(|scope| {
        let clients: Vec<_> = (0..8).map(|_| scope.spawn(|| project.daemon_pid())).collect();
        clients.into_iter().map(|client| client.join().unwrap()).collect()
    });
    assert_eq!(pids, [pids[0]; 8]);
}

#[test]
fn a_daemon_that_comes_second_leaves_its_client_to_the_first() {
    let project = library();
    let pid = project.daemon_pid();
    assert_eq!(project.cairn(&["daemon"]).success().stdout, "ready\n");
    assert_eq!(project.daemon_pid(), pid);
}

#[test]
fn a_request_that_meets_a_stopping_daemon_reaches_the_next_one() {
    let project = library();
    std::thread::scope(|scope| {
        scope.spawn(|| (0..10).for_each(|_| drop(project.cairn(&["stop"]).success())));
        (0..10).for_each(|_| assert_eq!(symbols(&project), 2));
    });
}

/// Runs `client` while the socket is as a killed daemon leaves it for a moment: open, but never to be answered.
fn meeting_a_dying_daemon<T>(project: &Project, client: impl FnOnce() -> T) -> T {
    project.daemon_pid();
    let socket = daemon_file(project, "sock");
    project.cairn(&["stop"]).success();
    let listener = UnixListener::bind(&socket).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            stream.read_exact(&mut [0]).unwrap();
            fs::remove_file(socket).unwrap();
        });
        client()
    })
}

#[test]
fn clients_that_meet_a_dying_daemon_reach_the_next_one() {
    let project = library();
    assert_eq!(meeting_a_dying_daemon(&project, || symbols(&project)), 2);
    let editor = meeting_a_dying_daemon(&project, || project.editor(EditorKind::Helix));
    assert_eq!(editor.request("workspace/symbol", json!({"query": "greet"}))[0]["name"], "greet");
}

#[test]
fn the_socket_and_the_directories_are_the_owners_alone() {
    let project = library();
    project.json(&["index"]);
    assert_eq!(mode(&daemon_file(&project, "sock")), 0o600);
    for directory in ["", "daemons", "workspaces", "cache"] {
        assert_eq!(mode(&project.home().join(directory)), 0o700, "{directory}");
    }
}

#[test]
fn a_home_too_long_for_a_socket_path_works() {
    let mut project = library();
    project.set_env("CAIRN_HOME", project.scratch(&"long-name/".repeat(30)));
    assert_eq!(symbols(&project), 2);
    assert_eq!(project.daemon_pid(), project.json(&["stop"])["pid"]);
}

#[test]
fn a_killed_daemons_leftovers_stop_nothing_and_no_other_process_is_signalled() {
    let project = library();
    let mut bystander = project.program("cat").stdin(Stdio::piped()).spawn().unwrap();
    project.kill_daemon();
    assert!(daemon_file(&project, "sock").exists());
    fs::write(daemon_file(&project, "lock"), bystander.id().to_string()).unwrap();

    assert_eq!(symbols(&project), 2);
    project.cairn(&["stop"]).success();
    assert_eq!(bystander.wait().unwrap().code(), Some(0));
}

#[test]
fn the_daemon_outlasts_its_idle_time_only_while_a_client_is_connected() {
    let project = library();
    fs::create_dir(project.home()).unwrap();
    fs::write(project.home().join("config.toml"), "[daemon]\nidle_seconds = 1\n").unwrap();
    let editor = project.editor(EditorKind::Plugin);
    let pid = project.daemon_pid();
    std::thread::sleep(Duration::from_millis(2200));
    assert_eq!(editor.request("cairn/status", json!({}))["pid"], pid);

    drop(editor);
    wait_until("the daemon has exited", || !is_running(pid));
    assert!(File::open(daemon_file(&project, "lock")).unwrap().lock().is_ok());
    assert!(!daemon_file(&project, "lock").with_extension("sock").exists());
}

#[test]
fn the_daemon_exits_when_its_workspace_is_deleted() {
    let project = library();
    let pid = project.daemon_pid();
    fs::remove_dir_all(project.root()).unwrap();
    wait_until("the daemon has exited", || !is_running(pid));
}

#[test]
fn an_editor_keeps_its_unsaved_text_across_a_killed_or_stopped_daemon() {
    let project = library();
    let editor = editor_with_an_unsaved_function(&project);
    project.kill_daemon();
    wait_until("the editor is back", || symbols(&project) == 3);
    project.cairn(&["stop"]).success();
    wait_until("the editor is back", || symbols(&project) == 3);

    editor.replace("src/lib.rs", "fn extra() {}\n", "");
    assert_eq!(symbols(&project), 2);
    assert_eq!(editor.quit(), Some(0));
}

#[test]
fn a_killed_editors_buffers_are_forgotten() {
    let project = library();
    let pid = project.daemon_pid();
    drop(editor_with_an_unsaved_function(&project));
    wait_until("the disk counts again", || symbols(&project) == 2);
    assert_eq!(project.daemon_pid(), pid);
}

/// A copy of the binary that was built later.
fn newer_binary(project: &Project) -> PathBuf {
    let copy = project.scratch("cairn-newer");
    // Another process copies it: a file that this one had open for writing could not be run while other tests fork.
    assert!(project.program("cp").arg(Project::binary()).arg(&copy).status().unwrap().success());
    File::open(&copy).unwrap().set_modified(SystemTime::now() + Duration::from_secs(3600)).unwrap();
    copy
}

fn json_from(project: &Project, binary: &Path, command: &str) -> Value {
    CommandOutput::from(project.program(binary).args(["--json", command]).output().unwrap()).success().json()
}

#[test]
fn a_newer_binary_takes_over_with_the_editors_buffers_and_an_older_one_does_not() {
    let project = library();
    let editor = editor_with_an_unsaved_function(&project);
    let (old, newer) = (project.daemon_pid(), newer_binary(&project));

    wait_until("the newer binary has taken over", || {
        assert_eq!(json_from(&project, &newer, "index")["symbols"], 3);
        project.daemon_pid() != old
    });
    let new = json_from(&project, &newer, "status")["pid"].clone();
    assert_eq!(project.daemon_pid(), new);
    assert_eq!(editor.request("cairn/status", json!({}))["pid"], new);
}

#[test]
fn a_panic_costs_one_request() {
    let mut project = library();
    project.set_env("FAILPOINTS", "request=1*off->1*panic");
    let pid = project.daemon_pid();
    project.cairn(&["index"]).assert_exit_code(1).assert_output_contains("fault in cairn");
    assert_eq!(symbols(&project), 2);
    assert_eq!(project.daemon_pid(), pid);
}

#[test]
fn malformed_messages_get_errors_and_the_connection_goes_on() {
    let project = library();
    let mut socket = Socket::connect(&project);
    for body in ["{", "[1]", "\"text\"", &"[".repeat(100_000)] {
        socket.send(body);
        assert_eq!(socket.receive().unwrap()["error"]["data"]["kind"], "usage");
    }
    let error = |response: Value| response["error"]["message"].as_str().unwrap().to_owned();
    assert!(error(socket.request("cairn/nothing", json!({}))).contains("does not know cairn/nothing"));
    assert!(error(socket.request("cairn/index", json!({"rebuild": 3}))).contains("expected a boolean"));
    assert!(error(socket.request("workspace/symbol", json!({"query": ""}))).contains("not initialized"));
    assert_eq!(socket.request("cairn/index", Value::Null)["result"]["files"], 1);
}

#[test]
fn a_broken_or_oversized_frame_ends_only_that_connection() {
    let project = library();
    let pid = project.daemon_pid();
    for bytes in ["Content-Length: 99999999999\r\n\r\n", "Content-Length: many\r\n\r\n", &"x".repeat(2000)] {
        let mut socket = Socket::connect(&project);
        socket.stream.write_all(bytes.as_bytes()).unwrap();
        assert_eq!(socket.receive(), None);
    }
    assert_eq!(project.daemon_pid(), pid);
}

#[test]
fn a_newer_binary_leaves_a_run_alone_and_runs_get_their_clients_environment() {
    let project = library();
    let old = project.daemon_pid();
    let command = "echo $GREETING > said; until test -e release; do sleep 0.02; done";
    project.write(".gitignore", "said\nrelease\n");
    project.write("plan.md", format!("# Wait\n\n## Steps\n\n### 1. Wait\n- run: {command}\n"));
    let mut run = project.command(&["run", "plan.md", "--yes"]);
    let run = run.env("GREETING", "from this client").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the command runs", || project.exists("said"));

    let newer = newer_binary(&project);
    assert_eq!(json_from(&project, &newer, "status")["pid"], old);
    project.write("release", "");
    CommandOutput::from(run.wait_with_output().unwrap()).success();
    assert_eq!(project.read("said"), "from this client\n");
    wait_until("the newer binary has taken over", || json_from(&project, &newer, "status")["pid"] != old);
}

#[test]
fn the_daemon_keeps_no_file_of_the_script_that_started_it() {
    let project = library();
    // With the pipe still open in the daemon, the substitution would never end.
    let mut script = project.program("sh");
    script.args(["-c", "said=$(\"$0\" status 7>&1) && touch ended"]).arg(Project::binary());
    let mut script = script.spawn().unwrap();
    wait_until("the script ends", || project.exists("ended"));
    assert!(script.wait().unwrap().success());
}
