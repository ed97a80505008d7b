//! What the panel shows of a run, and how it treats the editor's buffers.

use super::*;

#[tokio::test]
async fn approval_shows_prose_context_and_the_missing_sandbox() {
    let project = project();
    configure(&project, "commands.sandbox = false");
    let steps = "## Steps\n\n### 1. Reword\n- files: a.txt\n\nWrite the next number.\n";
    project.write("plan.md", format!("# Demo\n\n## Context\n\nNumbers are spelled out.\n\n{steps}"));
    in_panel(&project, async |panel| {
        panel.prompt("/run plan.md", &["Reject"]).await;
        let approval = panel.shown(0).to_string();
        for expected in ["Write the next number.", "Numbers are spelled out.", "There is no sandbox"] {
            assert!(approval.contains(expected), "{expected}: {approval}");
        }
    })
    .await;
}

#[tokio::test]
#[cfg(unix)]
async fn strays_and_files_that_were_not_restored_are_shown() {
    let project = project();
    configure(&project, "checkpoints.max_file_bytes = 1000");
    project.write("data.bin", [b'x'; 2000]);
    let steps =
        format!("{RENAME_ALPHA}- check: echo two > a.txt\n\n### 2. Replace\n- files: data.bin\n\nReplace it.\n");
    let run = format!("/run {}", plan_file(&project, &steps));
    in_panel(&project, async |panel| {
        panel.prompt(&run, &["Approve and run", "Leave them to me or my agent", "Not now"]).await;
        project.write("data.bin", [b'y'; 3000]);
        panel.prompt("/resume", &[]).await;
        assert!(panel.said().contains("Stray: modified a.txt, outside the scope of step 1"), "{}", panel.said());
        panel.prompt("/revert --all", &[]).await;
        for expected in ["not restored: data.bin", "strays were left as they are: a.txt", "cairn recover"] {
            assert!(panel.said().contains(expected), "{expected}: {}", panel.said());
        }
    })
    .await;
}

#[tokio::test]
async fn a_pause_offers_the_actions_of_the_engine() {
    let project = project();
    let run = format!("/run {}", plan_file(&project, &format!("{RENAME_ALPHA}- manual: Is it right?\n")));
    in_panel(&project, async |panel| {
        panel.prompt(&run, &["Approve and run", "Not now"]).await;
        let options = panel.screen.questions.lock().unwrap()[1]["options"].clone();
        let labels: Vec<_> = options.as_array().unwrap().iter().map(|option| option["name"].clone()).collect();
        assert_eq!(labels, ["Confirm", "Not now", "Skip (reverts 2 files)"]);
        assert!(panel.said().contains("- `/retry`: retry step 1, reverting its changes to src/a.rs, src/b.rs"));
    })
    .await;
}

#[tokio::test]
async fn without_a_language_client_files_are_written_through_the_editor() {
    let project = project();
    let run = format!("/run {}", plan_file(&project, RENAME_ALPHA));
    in_panel(&project, async |panel| {
        let expected = [project.path("src/a.rs"), project.path("src/b.rs")];
        for (prompt, presses, text) in
            [(run.as_str(), &["Approve and run"][..], B.replace("alpha", "first")), ("/revert all", &[], B.to_owned())]
        {
            panel.prompt(prompt, presses).await;
            let mut written_files = std::mem::take(&mut *panel.screen.written_files.lock().unwrap());
            written_files.sort();
            assert_eq!(written_files, expected, "{}", panel.said());
            assert_eq!(project.read("src/b.rs"), text);
        }
    })
    .await;
}

#[tokio::test]
async fn without_a_language_client_text_typed_during_a_run_is_neither_saved_nor_overwritten() {
    let project = project();
    let run = format!("/run {}", plan_file(&project, &format!("{RENAME_ALPHA}- confirm: yes\n")));
    in_panel(&project, async |panel| {
        panel.prompt(&run, &["Approve and run", "Not now"]).await;
        let typed = format!("// mine\n\n\n{B}");
        panel.screen.buffers.lock().unwrap().insert(project.path("src/b.rs"), typed.clone());
        panel.prompt("/resume", &[]).await;
        assert!(panel.said().contains("unsaved changes"), "{}", panel.said());
        assert_eq!([project.read("src/a.rs"), project.read("src/b.rs")], [A, B]);
        assert_eq!(panel.screen.buffers.lock().unwrap()[&project.path("src/b.rs")], typed);

        project.write("src/b.rs", &typed);
        panel.prompt("/resume", &[]).await;
        assert_eq!(project.read("src/b.rs"), typed.replace("alpha", "first"));
    })
    .await;
}

#[tokio::test]
async fn the_panel_saves_typed_text_only_on_request() {
    let project = project();
    let run = format!("/run {}", plan_file(&project, RENAME_ALPHA));
    let editor = project.editor(EditorKind::Zed);
    editor.open("src/b.rs");
    editor.replace("src/b.rs", "pub fn", "// mine\n\n\npub fn");
    in_panel(&project, async |panel| {
        *panel.screen.language_client.lock().unwrap() = Some(editor);
        panel.prompt(&run, &["Approve and run", "Not now"]).await;
        assert_eq!(project.read("src/b.rs"), B);
        panel.prompt("/resume --save", &[]).await;
        assert_eq!(project.read("src/b.rs"), format!("// mine\n\n\n{}", B.replace("alpha", "first")));
        assert!(panel.said().contains("Run done"), "{}", panel.said());
    })
    .await;
}
