//! Plans as documents in an editor.

use cairn_test_support::{EditBehaviour, Editor, EditorKind, Project, wait_until};
use serde_json::{Value, json};

use crate::{LIBRARY, library};

const FILE: &str = "plans/welcome.md";
pub const PLAN: &str = "\
# Say welcome 🦀

## Steps

### 1. Rename the greeting
- rename: src/lib.rs::greet -> welcome

### 2. Add a note
- create: NOTE.txt

```text
noted
```
";

fn with_plan(plan: &str, kind: EditorKind) -> (Project, Editor) {
    let project = library();
    project.write(FILE, plan);
    let editor = project.editor(kind);
    editor.open(FILE);
    (project, editor)
}

fn text_of(value: &Value, key: &str) -> String {
    value[key].as_str().unwrap().to_owned()
}

#[track_caller]
fn wait_for_message(editor: &Editor, words: &str) -> String {
    text_of(&editor.wait_for("window/showMessage", |shown| text_of(shown, "message").contains(words)), "message")
}

#[track_caller]
fn wait_for_shown(editor: &Editor) -> String {
    text_of(&editor.wait_for("window/showDocument", |_| true), "uri")
}

fn titles(editor: &Editor, document: &str, needle: &str) -> Vec<String> {
    editor.code_actions(document, needle).iter().map(|action| text_of(action, "title")).collect()
}

#[test]
fn diagnostics_follow_the_plan_and_the_code_and_a_quick_fix_mends_a_typo() {
    let (project, editor) = with_plan(PLAN, EditorKind::Helix);
    editor.wait_for_diagnostics(FILE, <[Value]>::is_empty);

    editor.replace(FILE, "::greet", "::grete");
    let found = editor.wait_for_diagnostics(FILE, |found| !found.is_empty());
    assert_eq!((&found[0]["code"], &found[0]["range"]["start"]["line"]), (&json!("unknown-symbol"), &json!(5)));
    editor.choose(FILE, "grete", "greet");
    assert_eq!(editor.text(FILE), PLAN);
    editor.wait_for_diagnostics(FILE, <[Value]>::is_empty);

    project.write("src/lib.rs", "pub fn other() {}\n");
    editor.wait_for_diagnostics(FILE, |found| !found.is_empty());
    editor.close(FILE);
    editor.wait_for_diagnostics(FILE, <[Value]>::is_empty);
}

#[test]
fn other_markdown_is_left_alone() {
    let (project, editor) = with_plan(PLAN, EditorKind::Plugin);
    project.write("README.md", "# Demo\n\n## Steps\n\n1. Install `nothing::here`.\n");
    editor.open("README.md");
    editor.replace(FILE, "::greet", "::grete");
    editor.wait_for_diagnostics(FILE, |found| !found.is_empty());
    assert!(editor.received("textDocument/publishDiagnostics").iter().all(|sent| sent["uri"] == editor.uri(FILE)));
    assert!(titles(&editor, "README.md", "Install").is_empty());
}

#[test]
fn a_plan_has_completion_hover_and_links() {
    let (_project, editor) = with_plan(PLAN, EditorKind::Plugin);
    let hover = editor.request("textDocument/hover", editor.at(FILE, "greet ->"));
    assert!(text_of(&hover["contents"], "value").contains("pub fn greet() -> u32"));
    let links = editor.request("textDocument/documentLink", editor.at(FILE, "#"));
    assert_eq!(links[0]["target"], format!("{}#L1", editor.uri("src/lib.rs")));

    editor.replace(FILE, "src/lib.rs::greet ->", "main_t ->");
    let completions = editor.request("textDocument/completion", editor.at(FILE, " -> welcome"));
    assert!(text_of(&completions["items"][0]["textEdit"], "newText").ends_with("main_task"), "{completions}");
}

#[test]
fn helix_does_the_whole_loop_by_code_actions() {
    let (project, editor) = with_plan(&PLAN.replace("- create:", "- confirm: yes\n- create:"), EditorKind::Helix);
    editor.open("src/lib.rs");
    editor.choose(FILE, "### 1.", "Preview step 1");
    let preview = wait_for_shown(&editor);
    editor.open(&preview);
    assert!(editor.text(&preview).contains("+pub fn welcome()"));
    assert_eq!(editor.text("src/lib.rs"), LIBRARY);

    editor.choose(FILE, "# Say", "Approve and run");
    wait_for_message(&editor, "step 2 is a gate");
    assert_eq!(editor.text("src/lib.rs"), LIBRARY.replace("greet", "welcome"));
    assert_eq!(project.read("src/lib.rs"), LIBRARY, "nothing is written behind an open buffer");
    editor.wait_for_diagnostics(FILE, |found| found.iter().any(|it| text_of(it, "message").contains("not saved")));
    editor.save("src/lib.rs");

    editor.choose(FILE, "### 2.", "pass the gate of step 2");
    wait_for_message(&editor, "the run is done");
    assert_eq!(project.read("NOTE.txt"), "noted\n");
    editor.wait_for_diagnostics(FILE, |found| found.len() == 2 && found.iter().all(|it| it["message"] == "done"));

    editor.choose(FILE, "### 2.", "Show the diff of step 2");
    let diff = wait_for_shown(&editor);
    editor.open(&diff);
    assert!(editor.text(&diff).contains("+++ b/NOTE.txt") && !editor.text(&diff).contains("welcome"));

    editor.choose(FILE, "### 1.", "Revert step 1");
    wait_for_message(&editor, "reverted step 1");
    assert_eq!((editor.text("src/lib.rs").as_str(), project.exists("NOTE.txt")), (LIBRARY, true));
    editor.choose(FILE, "# Say", "Redo");
    wait_for_message(&editor, "redid step 1");
    assert!(editor.text("src/lib.rs").contains("welcome"));
}

#[test]
fn the_unsaved_text_of_a_virtual_draft_is_what_runs() {
    let project = library();
    let editor = project.editor(EditorKind::Plugin);
    let draft = text_of(&editor.request("cairn/submitPlan", json!({"markdown": PLAN})), "uri");
    assert!(draft.starts_with("cairn://"), "{draft}");
    editor.open(&draft);
    editor.replace(&draft, &PLAN[PLAN.find("### 2.").unwrap()..], "");
    editor.replace(&draft, "-> welcome", "-> hello");

    let lenses = editor.request("textDocument/codeLens", editor.at(&draft, "#"));
    assert_eq!(lenses[0]["command"]["title"], "Approve and run");
    editor.request("workspace/executeCommand", lenses[0]["command"].clone());
    wait_for_message(&editor, "the run is done");
    assert_eq!((project.read("src/lib.rs"), project.exists("NOTE.txt")), (LIBRARY.replace("greet", "hello"), false));
    editor.wait_for("workspace/codeLens/refresh", |_| true);
    editor.wait_for("$/progress", |progress| progress["value"]["title"] == "Say welcome");

    editor.save(&draft);
    // The scripted editor does not wait for its write to be answered.
    wait_until("the draft holds the saved text", || {
        editor.request("cairn/readDocument", json!({"uri": draft}))["text"] == editor.text(&draft)
    });
    editor.choose(&draft, "# Say", "Save to workspace");
    let saved = wait_for_shown(&editor);
    assert!(saved.starts_with(&editor.uri("plans/")), "{saved}");
    editor.open(&saved);
    assert_eq!(editor.text(&saved), editor.text(&draft));
}

#[test]
fn an_action_offered_for_an_earlier_text_approves_nothing() {
    let (project, editor) = with_plan(PLAN, EditorKind::Helix);
    let offered = editor.code_actions(FILE, "# Say").remove(0);
    assert_eq!(offered["title"], "Approve and run");
    editor.replace(FILE, "noted", "something else");
    let before = project.tree();
    editor.request("workspace/executeCommand", offered["command"].clone());
    wait_for_message(&editor, "approv");
    assert_eq!(project.tree(), before);
}

#[test]
fn a_gate_comes_with_buttons_where_the_editor_has_them() {
    let (project, editor) = with_plan(&PLAN.replace("- create:", "- confirm: yes\n- create:"), EditorKind::Zed);
    editor.answer("window/showMessageRequest", json!({"title": "Continue"}));
    editor.choose(FILE, "# Say", "Approve and run");
    let asked = editor.wait_for("window/showMessageRequest", |_| true);
    assert_eq!(asked["actions"], json!([{"title": "Continue"}, {"title": "Skip"}]));
    wait_for_message(&editor, "the run is done");
    assert!(project.exists("NOTE.txt"));
}

#[test]
#[cfg(unix)]
fn a_check_waits_for_a_save_that_only_the_user_can_make() {
    let plan = PLAN.replace("-> welcome\n", "-> welcome\n- check: grep -q welcome src/lib.rs\n");
    let (project, editor) = with_plan(&plan, EditorKind::Helix);
    editor.open("src/lib.rs");
    editor.choose(FILE, "### 1.", "Run step 1");
    wait_for_message(&editor, "waiting for you to save src/lib.rs");
    editor.wait_for_diagnostics(FILE, |found| found.iter().any(|it| text_of(it, "message").contains("to save")));
    editor.save("src/lib.rs");
    editor.wait_for_diagnostics(FILE, |found| found.iter().any(|it| it["message"] == "done"));
    assert!(!project.exists("NOTE.txt"));
}

#[test]
fn a_refused_edit_is_reported_and_changes_nothing() {
    let (project, editor) = with_plan(PLAN, EditorKind::Helix);
    editor.open("src/lib.rs");
    editor.on_next_edit(EditBehaviour::Refuse);
    let before = project.tree();
    editor.choose(FILE, "# Say", "Approve and run");
    wait_for_message(&editor, "refused");
    assert_eq!((project.tree(), editor.text("src/lib.rs").as_str()), (before, LIBRARY));
}

#[test]
fn a_task_typed_in_a_comment_becomes_a_draft_that_zed_can_open() {
    let project = library();
    let editor = project.editor(EditorKind::Zed);
    editor.open("src/lib.rs");
    editor.replace("src/lib.rs", "greet() + 1", "greet() + 1 // cairn: make greet friendlier");
    assert_eq!(titles(&editor, "src/lib.rs", "+ 1"), ["Plan this", "Ask this", "Explore this"]);
    editor.choose("src/lib.rs", "+ 1", "Plan this");
    let message = text_of(&editor.wait_for("window/showMessageRequest", |_| true), "message");
    assert_eq!(editor.text("src/lib.rs"), LIBRARY);

    let draft = message.split_once(" is in ").unwrap().1;
    // Zed starts another server for a file outside the project.
    let second = Editor::start(project.command(&["lsp"]), draft.as_ref(), EditorKind::Zed);
    second.open(draft);
    assert!(second.text(draft).contains("make greet friendlier"));
    assert!(titles(&second, draft, "#").contains(&"Save to workspace".to_owned()));
    assert_eq!(second.request("cairn/status", json!({}))["pid"], project.daemon_pid());
}

#[test]
fn typed_commands_take_words() {
    let project = library();
    let editor = project.editor(EditorKind::Helix);
    let execute = |command, words| {
        editor.try_request("workspace/executeCommand", json!({"command": command, "arguments": words}))
    };
    execute("cairn.explore", json!(["who calls", "greet"])).unwrap();
    let brief = wait_for_shown(&editor);
    editor.open(&brief);
    assert!(editor.text(&brief).contains("src/lib.rs"));

    execute("cairn.ask", json!([])).unwrap();
    wait_for_message(&editor, "needs a task or a question");
    execute("cairn.approve", json!([])).unwrap();
    wait_for_message(&editor, "which plan");
    assert!(execute("cairn.nothing", json!([])).is_err());
}

#[test]
fn a_virtual_document_is_no_way_to_another_file() {
    let project = library();
    let editor = project.editor(EditorKind::Plugin);
    let id = text_of(&editor.initialized["capabilities"]["experimental"]["cairn"], "workspace_id");
    let before = project.tree();
    let escapes = ["drafts/../x.md", "drafts/..%2Fx.md", "drafts/%2E%2E/x.md", "drafts/x.rs"]
        .map(|path| format!("cairn://{id}/{path}"));
    for uri in escapes.into_iter().chain([editor.uri("src/lib.rs"), "cairn://other/drafts/x.md".to_owned()]) {
        assert!(editor.try_request("cairn/writeDocument", json!({"uri": uri, "text": ""})).is_err(), "{uri}");
    }
    assert_eq!(project.tree(), before);
}

#[test]
fn two_windows_and_the_command_line_share_a_run_and_each_buffer_is_edited_once() {
    let project = library();
    let source = "fn go() {}\nfn start() { let s = \"🦀é\"; go(); }\n";
    project.write("src/lib.rs", source);
    project.write(FILE, "# Rename\n\n## Steps\n\n### 1. Rename\n- rename: go -> proceed\n");
    let windows = [EditorKind::Plugin, EditorKind::Helix, EditorKind::Plugin].map(|kind| project.editor(kind));
    for window in &windows {
        window.open("src/lib.rs");
        window.replace("src/lib.rs", "\"; go", "\"; /* typed */ go");
    }
    let (pid, [first, second, closing]) = (project.daemon_pid(), windows);
    assert_eq!(closing.quit(), Some(0));
    wait_until("the window has left", || project.json(&["status"])["editors"] == 2);

    project.cairn(&["run", FILE, "--yes"]).assert_exit_code(3).assert_output_contains("once you have saved src/lib.rs");
    for window in [first, second] {
        assert_eq!(
            window.text("src/lib.rs"),
            "fn proceed() {}\nfn start() { let s = \"🦀é\"; /* typed */ proceed(); }\n"
        );
        window.wait_for("cairn/event", |event| event["reason"] == "unsaved");
        assert_eq!(window.received("workspace/applyEdit").len(), 1);
    }
    assert_eq!(project.daemon_pid(), pid);
}

#[test]
fn a_discarded_buffer_can_be_reapplied_after_the_run_has_ended() {
    let (_project, editor) = with_plan(PLAN, EditorKind::Helix);
    editor.open("src/lib.rs");
    editor.choose(FILE, "# Say", "Approve and run");
    wait_for_message(&editor, "once you have saved src/lib.rs");
    editor.close("src/lib.rs");
    wait_for_message(&editor, "were discarded");

    editor.open("src/lib.rs");
    editor.choose(FILE, "### 1.", "Reapply step 1");
    wait_until("the edit is back", || editor.text("src/lib.rs") == LIBRARY.replace("greet", "welcome"));
}

#[test]
fn resuming_approves_no_edit_made_since() {
    let (project, editor) = with_plan(&PLAN.replace("- create:", "- confirm: yes\n- create:"), EditorKind::Helix);
    editor.choose(FILE, "# Say", "Approve and run");
    wait_for_message(&editor, "step 2 is a gate");
    editor.replace(FILE, "noted", "changed");
    editor.choose(FILE, "### 2.", "Resume");
    wait_for_message(&editor, "need approval again");
    assert!(!project.exists("NOTE.txt"));
}

#[test]
fn a_plans_words_make_no_link_in_a_message() {
    let plan = "# Look\n\n## Steps\n\n### 1. Look\n- manual: see [this](command:anything)\n";
    let (_project, editor) = with_plan(plan, EditorKind::Plugin);
    editor.choose(FILE, "# Look", "Approve and run");
    let message = text_of(&editor.wait_for("window/showMessageRequest", |_| true), "message");
    assert!(message.contains("[this] (command:anything)"), "{message}");
}
