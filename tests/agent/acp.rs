//! `cairn acp`, driven by the protocol's own client library.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Mutex;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    CancelNotification, ClientCapabilities, ContentBlock, FileSystemCapabilities, Implementation, InitializeRequest,
    NewSessionRequest, PromptRequest, ReadTextFileRequest, ReadTextFileResponse, RequestPermissionOutcome,
    RequestPermissionRequest, RequestPermissionResponse, ResourceLink, SelectedPermissionOutcome, SessionId,
    SessionNotification, SetSessionModeRequest, StopReason, WriteTextFileRequest, WriteTextFileResponse,
};
use agent_client_protocol::{Agent, ByteStreams, Client, on_receive_notification, on_receive_request};
use cairn_test_support::{Editor, EditorKind};
use tokio_util::compat::{TokioAsyncReadCompatExt, TokioAsyncWriteCompatExt};

use crate::*;

mod rendering;

/// What the panel was sent, and the buttons that its user will press.
#[derive(Default)]
struct Screen {
    updates: Mutex<Vec<Value>>,
    questions: Mutex<Vec<Value>>,
    presses: Mutex<VecDeque<&'static str>>,
    /// Unsaved text, by file.
    buffers: Mutex<HashMap<PathBuf, String>>,
    /// The paths of the `fs/write_text_file` requests.
    written_files: Mutex<Vec<PathBuf>>,
    /// The same editor's connection as a language client, if it has one.
    language_client: Mutex<Option<Editor>>,
}

struct Panel<'a> {
    connection: ConnectionTo<Agent>,
    session: SessionId,
    screen: &'a Screen,
}

impl Panel<'_> {
    async fn send(&self, prompt: Vec<ContentBlock>) -> StopReason {
        let request = PromptRequest::new(self.session.clone(), prompt);
        self.connection.send_request(request).block_task().await.unwrap().stop_reason
    }

    async fn prompt(&self, text: &str, presses: &[&'static str]) {
        self.screen.presses.lock().unwrap().extend(presses);
        assert_eq!(self.send(vec![text.into()]).await, StopReason::EndTurn);
        assert!(self.screen.presses.lock().unwrap().is_empty(), "a question was not asked: {}", self.said());
    }

    async fn set_mode(&self, mode: &'static str) {
        self.connection
            .send_request(SetSessionModeRequest::new(self.session.clone(), mode))
            .block_task()
            .await
            .unwrap();
    }

    fn updates(&self, kind: &str) -> Vec<Value> {
        self.screen.updates.lock().unwrap().iter().filter(|update| update["sessionUpdate"] == kind).cloned().collect()
    }

    fn said(&self) -> String {
        self.updates("agent_message_chunk").iter().map(|chunk| chunk["content"]["text"].as_str().unwrap()).collect()
    }

    /// What the question at this position showed.
    fn shown(&self, at: usize) -> Value {
        self.screen.questions.lock().unwrap()[at]["toolCall"]["content"].clone()
    }
}

async fn in_panel(project: &Project, scenario: impl AsyncFnOnce(Panel<'_>)) {
    let mut agent = tokio::process::Command::from(project.command(&["acp"]));
    let mut agent = agent.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let transport = ByteStreams::new(agent.stdin.take().unwrap().compat_write(), agent.stdout.take().unwrap().compat());
    let screen = &Screen::default();
    let client = Client
        .v1()
        .on_receive_notification(
            async |notification: SessionNotification, _| {
                screen.updates.lock().unwrap().push(json!(notification.update));
                Ok(())
            },
            on_receive_notification!(),
        )
        .on_receive_request(
            async |request: RequestPermissionRequest, responder, _| {
                screen.questions.lock().unwrap().push(json!(request));
                let press = screen.presses.lock().unwrap().pop_front();
                let option = request.options.iter().find(|option| Some(option.name.as_str()) == press);
                let option = option.unwrap_or_else(|| panic!("cannot press {press:?} in {request:?}"));
                let selected = SelectedPermissionOutcome::new(option.option_id.clone());
                responder.respond(RequestPermissionResponse::new(RequestPermissionOutcome::Selected(selected)))
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: ReadTextFileRequest, responder, _| {
                let unsaved = match &*screen.language_client.lock().unwrap() {
                    Some(editor) => Some(editor.text(request.path.to_str().unwrap())),
                    None => screen.buffers.lock().unwrap().get(&request.path).cloned(),
                };
                let text = unsaved.unwrap_or_else(|| std::fs::read_to_string(&request.path).unwrap());
                responder.respond(ReadTextFileResponse::new(text))
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: WriteTextFileRequest, responder, _| {
                let path = request.path.to_str().unwrap();
                if let Some(editor) = &*screen.language_client.lock().unwrap() {
                    assert_eq!(editor.text(path), request.content, "a buffer that the daemon edits is only saved");
                    editor.save(path);
                } else {
                    screen.buffers.lock().unwrap().remove(&request.path);
                    std::fs::write(path, &request.content).unwrap();
                }
                screen.written_files.lock().unwrap().push(request.path);
                responder.respond(WriteTextFileResponse::new())
            },
            on_receive_request!(),
        );
    let talk = async |connection: ConnectionTo<Agent>| {
        let files = FileSystemCapabilities::new().read_text_file(true).write_text_file(true);
        let initialize = InitializeRequest::new(ProtocolVersion::V1)
            .client_capabilities(ClientCapabilities::new().fs(files))
            .client_info(Implementation::new("an editor", "1"));
        connection.send_request(initialize).block_task().await?;
        let session = connection.send_request(NewSessionRequest::new(project.root())).block_task().await?;
        let modes: Vec<_> = session.modes.unwrap().available_modes.into_iter().map(|mode| mode.name).collect();
        assert_eq!(modes, ["Agent", "Plan", "Ask"]);
        scenario(Panel { connection, session: session.session_id, screen }).await;
        Ok(())
    };
    client.connect_with(transport, talk).await.unwrap();
    assert!(agent.wait().await.unwrap().success(), "cairn exits when the editor hangs up");
}

fn ask_user() -> Turn {
    Turn::call("ask_user", json!({"question": "Which name?", "options": ["first", "primary"]}))
}

#[tokio::test]
async fn a_plan_is_clarified_revised_approved_followed_and_reverted() {
    let mut project = project();
    let gated = format!("{RENAME_ALPHA}\n### 2. Word\n- confirm: yes\n- files: a.txt\n\nWrite two.\n");
    let turns = [
        ask_user(),
        submit(RENAME_ALPHA),
        submit(&gated),
        command("echo yes"),
        command("touch no"),
        write("a.txt", "two\n"),
        done(),
    ];
    let model = script(&mut project, turns);
    in_panel(&project, async |panel| {
        panel.set_mode("plan").await;
        panel.prompt("Rename alpha", &["first", "Revise…"]).await;
        assert_eq!(project.read("src/a.rs"), A);
        assert!(panel.shown(1)[2]["newText"].as_str().unwrap().contains("fn first()"), "{}", panel.shown(1));

        panel.prompt("Also change the word", &["Approve and run", "Continue", "Allow", "Deny"]).await;
        assert!(
            project.read("src/b.rs").contains("first()") && project.read("a.txt") == "two\n" && !project.exists("no")
        );
        let statuses =
            |plan: &Value| plan["entries"].as_array().unwrap().iter().map(|it| it["status"].clone()).collect();
        let progress: Vec<Value> = panel.updates("plan").iter().map(statuses).collect();
        assert!(progress.contains(&json!(["completed", "in_progress"])), "{progress:?}");
        assert_eq!(progress.last().unwrap(), &json!(["completed", "completed"]));
        assert_eq!(panel.updates("current_mode_update")[0]["currentModeId"], "agent");

        panel.prompt("/revert all", &[]).await;
        assert_eq!((project.read("src/a.rs").as_str(), project.read("a.txt").as_str()), (A, "one\n"));
        assert!(panel.updates("tool_call").last().unwrap()["title"].as_str().unwrap().starts_with("Reverted"));
    })
    .await;
    let requests = model.requests();
    assert!(requests[1].last_result().ends_with("first") && requests[4].last_result().ends_with("yes\n"));
}

#[tokio::test]
async fn another_answer_can_be_typed_and_a_rejected_plan_changes_nothing() {
    let mut project = project();
    let model = script(&mut project, [ask_user(), submit(RENAME_ALPHA)]);
    in_panel(&project, async |panel| {
        panel.prompt("/plan Rename alpha", &["Other…"]).await;
        panel.prompt("premier", &["Reject"]).await;
    })
    .await;
    assert!(model.requests()[1].prompts[0].contains("Rename alpha\n\nYou asked: Which name?\nMy answer: premier"));
    assert_eq!(project.read("src/a.rs"), A);
    assert_eq!(project.json(&["plan", "list"])["plans"], json!([]));
}

#[tokio::test]
async fn a_small_edit_is_a_diff_to_accept_or_reject() {
    let mut project = project();
    let _model = script(&mut project, [raise_alpha(), done(), raise_alpha(), done()]);
    in_panel(&project, async |panel| {
        panel.prompt("Raise the value in src/a.rs", &["Reject"]).await;
        let diff =
            json!({"type": "diff", "path": project.path("src/a.rs"), "oldText": A, "newText": A.replace('1', "2")});
        assert_eq!(panel.shown(0)[0]["content"]["text"], "``` src/a.rs ``` +1 −1");
        assert_eq!((&panel.shown(0)[1], project.read("src/a.rs").as_str()), (&diff, A));
        panel.prompt("Raise the value in src/a.rs", &["Accept"]).await;
        assert_eq!(project.read("src/a.rs"), A.replace('1', "2"));
    })
    .await;
}

#[tokio::test]
async fn a_file_whose_unsaved_text_only_the_panel_can_see_is_not_changed() {
    let project = project();
    let run = format!("/run {}", plan_file(&project, RENAME_ALPHA));
    in_panel(&project, async |panel| {
        let typed = format!("{B}pub fn gamma() -> u32 {{ crate::a::alpha() }}\n");
        panel.screen.buffers.lock().unwrap().insert(project.path("src/b.rs"), typed.clone());
        panel.prompt(&run, &["Approve and run", "They are saved", "Not now"]).await;
        assert!(panel.shown(2).to_string().contains("src/b.rs") && !panel.shown(2).to_string().contains("src/a.rs"));
        assert_eq!((project.read("src/a.rs").as_str(), project.read("src/b.rs").as_str()), (A, B));

        project.write("src/b.rs", &typed);
        panel.prompt(&run, &["Approve and run"]).await;
        assert_eq!(project.read("src/b.rs"), typed.replace("alpha", "first"));
    })
    .await;
}

#[tokio::test]
async fn the_panel_saves_the_buffers_that_a_step_a_revert_or_a_redo_has_edited() {
    let project = project();
    let steps = format!(
        "{RENAME_ALPHA}- check: git grep --no-index -q first src/b.rs\n\n### 2. Again\n- rename: beta -> second\n"
    );
    let run = format!("/run {}", plan_file(&project, &steps));
    let editor = project.editor(EditorKind::Zed);
    editor.open("src/b.rs");
    editor.open("a.txt");
    editor.replace("a.txt", "one", "mine");
    in_panel(&project, async |panel| {
        *panel.screen.language_client.lock().unwrap() = Some(editor);
        let renamed = B.replace("alpha", "first").replace("beta", "second");
        panel.prompt(&run, &["Approve and run"]).await;
        assert_eq!(project.read("src/b.rs"), renamed);
        panel.prompt("/revert all", &[]).await;
        assert_eq!(project.read("src/b.rs"), B);
        panel.prompt("/redo", &[]).await;
        assert_eq!((project.read("src/b.rs"), project.read("a.txt").as_str()), (renamed, "one\n"));
        assert!(!panel.said().contains("you save"), "{}", panel.said());
    })
    .await;
}

#[tokio::test]
async fn what_a_failed_check_printed_is_in_the_thread() {
    let project = project();
    let run = format!("/run {}", plan_file(&project, &format!("{RENAME_ALPHA}- check: git no-such-verb\n")));
    in_panel(&project, async |panel| {
        panel.prompt(&run, &["Approve and run"]).await;
        assert!(panel.said().contains("'no-such-verb'"), "{}", panel.said());
    })
    .await;
}

#[tokio::test]
async fn ask_mode_only_answers_remembers_the_thread_and_can_be_cancelled() {
    let mut project = project();
    let model = script(&mut project, [Turn::text("It returns one."), Turn::Hang, done()]);
    in_panel(&project, async |panel| {
        panel.set_mode("ask").await;
        let link = ResourceLink::new("a.rs", format!("file://{}", project.path("src/a.rs").display()));
        panel.send(vec!["Change".into(), ContentBlock::ResourceLink(link)]).await;
        assert_eq!(panel.said(), "It returns one.");
        let cancel = async {
            while model.requests().len() < 2 {
                tokio::time::sleep(std::time::Duration::from_millis(10)).await;
            }
            panel.connection.send_notification(CancelNotification::new(panel.session.clone())).unwrap();
        };
        assert_eq!(tokio::join!(panel.send(vec!["And then?".into()]), cancel).0, StopReason::Cancelled);
        panel.prompt("And now?", &[]).await;
    })
    .await;
    let requests = model.requests();
    assert!(requests[0].prompts[0].ends_with("Change src/a.rs") && !requests[0].offers("edit_file"));
    assert!(requests[2].prompts[0].contains("You: It returns one."));
}

/// The MCP server is cairn's own, on a second project.
#[tokio::test]
async fn each_call_to_an_mcp_server_needs_approval() {
    let (mut project, other) = (project(), Project::new(&[("lib.rs", "pub fn faraway_thing() {}\n")]));
    let (binary, root, home) = (json!(Project::binary()), json!(other.root()), json!(other.home()));
    let server = format!("command = {binary}\nargs = [\"-C\", {root}, \"mcp\"]\nenv = {{ CAIRN_HOME = {home} }}");
    configure(
        &project,
        &format!("[mcp_servers.other]\n{server}\n[mcp_servers.broken]\ncommand = \"./no-such-program\"\n"),
    );
    let search = || Turn::call("mcp__other__search", json!({"query": "faraway"}));
    let model = script(&mut project, [search(), search(), submit(RENAME_ALPHA), search(), done()]);
    in_panel(&project, async |panel| {
        panel.prompt("/plan Borrow an idea", &["Deny", "Allow", "Reject"]).await;
        assert!(panel.said().contains("`broken` is left out"));
    })
    .await;
    project.cairn(&["ask", "With nobody to approve?"]).success();
    let requests = model.requests();
    let found: Vec<_> = [1, 2, 4].map(|at| requests[at].last_result().contains("faraway_thing")).into();
    assert_eq!(found, [false, true, false], "{:?}", requests[2].results);
}

#[tokio::test]
async fn a_step_may_widen_its_scope_and_revise_later_steps_once_the_user_agrees() {
    let mut project = project();
    let later = |name| format!("{RAISE_ALPHA}\n### 2. Rename beta\n- rename: beta -> {name}\n");
    let path = plan_file(&project, &later("second"));
    let widen = Turn::call("widen_scope", json!({"path": "a.txt", "reason": "It holds the number too"}));
    let revise = Turn::call("revise_plan", json!({"markdown": plan(&later("next")), "reason": "A better name"}));
    let _model = script(&mut project, [widen, write("a.txt", "two\n"), revise, done()]);
    in_panel(&project, async |panel| {
        panel.prompt(&format!("/run {path}"), &["Approve and run", "Allow", "Allow", "Not now"]).await;
        assert_eq!((project.read("a.txt").as_str(), project.read("src/b.rs").as_str()), ("two\n", B));
        panel.prompt("/resume", &["Approve and run"]).await;
        assert!(project.read("src/b.rs").contains("fn next()"));
    })
    .await;
}
