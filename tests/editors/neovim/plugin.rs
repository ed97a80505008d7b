//! What the Neovim plugin adds to the language server.

use cairn_test_support::Project;
use cairn_test_support::model::{ScriptedModel, Turn, Wire};
use serde_json::json;

use super::Neovim;
use crate::dialogue::{self, Dialogue};
use crate::process::eventually;
use crate::scenarios::Editor;
use crate::{RENAME_PLAN, holds, orders, small_edit, use_model, wait_for_committed_state, wait_for_run};

const TASK_PANE: &str = "harness.text('cairn-view://task')";

#[test]
#[ignore = "needs Neovim"]
fn a_draft_is_edited_approved_unsaved_run_on_an_unsaved_buffer_and_reverted() {
    let project = orders();
    let original = project.tree();
    let mut nvim = super::saved_by_user::start(&project);
    nvim.open("src/pricing.rs");
    nvim.append(" Mine.");

    nvim.command("Cairn plan rename calc in pricing");
    nvim.wait_for_part("vim.fn.bufname()", "cairn://");
    let draft = nvim.lua("vim.fn.bufnr()");
    nvim.keys(&format!("ggdG:set paste<CR>i{}<Esc>", RENAME_PLAN.replace("::calc", "::calk").replace('\n', "<CR>")));
    nvim.wait_for_part("vim.diagnostic.get(0)", "unknown-symbol");
    nvim.command("%s/::calk/::calc/");
    nvim.wait_for("#vim.diagnostic.get(0)", 0);
    nvim.wait_for("harness.step_states()", json!(["○ pending"]));

    nvim.command("Cairn diff 1");
    nvim.wait_for_part("vim.fn.bufname()", "cairn-diff://after-1/");
    nvim.keys("q");

    nvim.command("Cairn approve");
    nvim.wait_for("harness.step_states()", json!(["● unsaved"]));
    wait_for_run(&project, "paused");
    nvim.wait_for_part("vim.lsp.codelens.get({ bufnr = 0 })", "Revert step 1");
    nvim.wait_for_part("harness.text('src/pricing.rs')", "fn subtotal(");
    assert_eq!(project.read("src/pricing.rs").as_bytes(), original["src/pricing.rs"]);
    assert!(project.read("src/service.rs").contains("subtotal(&lines)"), "a file that is not open is written");

    nvim.command("Cairn diff 1");
    nvim.wait_for("vim.fn.tabpagenr('$')", 4);
    nvim.wait_for_part("harness.text('cairn-diff://before-1/src/service.rs')", "calc(&lines)");
    assert_eq!(nvim.lua("vim.wo.diff"), true);
    nvim.keys("q");
    assert_eq!(nvim.lua("vim.fn.bufnr()"), draft);

    nvim.command("Cairn log");
    nvim.pick("● 1");
    nvim.pick("Revert it");
    nvim.wait_for("harness.step_states()", json!(["↶ reverted"]));
    assert_eq!(project.tree(), original);
    let source = project.read("src/pricing.rs").replacen('\n', " Mine.\n", 1);
    assert_eq!(nvim.lua("harness.text('src/pricing.rs')"), source.trim_end());

    nvim.command("write");
    nvim.command("Cairn save");
    nvim.wait_for_part("vim.fn.bufname()", "plans/");
    assert_eq!(project.read(nvim.lua("vim.fn.expand('%:.')").as_str().unwrap()).trim_end(), RENAME_PLAN.trim_end());
}

#[test]
#[ignore = "needs Neovim"]
fn questions_about_the_code_fill_the_quickfix_list() {
    let project = orders();
    let mut nvim = Neovim::start(&project);
    nvim.open("src/pricing.rs");
    nvim.command("nmap <F2> <Plug>(cairn-callers)");
    nvim.keys("/fn calc<CR>w<F2>");
    let caller = &project.json(&["callers", "calc"])["results"][0];
    nvim.wait_for("harness.quickfix()[1]", format!("src/service.rs:{}", caller["line"]));

    for (command, part) in
        [("path calc", "src/main.rs"), ("impact calc", "Direct uses"), ("search parse", "util/parse.rs")]
    {
        nvim.command(&format!("Cairn {command}"));
        nvim.wait_for_part("harness.quickfix()", part);
    }
    nvim.command("Cairn callers calk");
    nvim.wait_for_part("harness.notes", "calc");

    let completions = |line: &str| nvim.lua(&format!("vim.fn.getcompletion('Cairn {line}', 'cmdline')"));
    assert_eq!(completions("rev"), json!(["revert", "revise"]));
    assert_eq!(completions("open b"), json!(["bulk-discount"]));
    assert_eq!(completions("callers cal"), json!(["calc"]));
    nvim.wait_for_part("require('cairn').statusline()", " files");
    nvim.command("checkhealth cairn");
    nvim.wait_for_part("harness.text()", "symbols");
}

#[test]
#[ignore = "needs Neovim"]
fn a_model_answers_asks_back_and_drafts_a_plan_that_cannot_set_options() {
    let mut project = orders();
    let model = ScriptedModel::start(
        Wire::OpenAi,
        [
            Turn::call("read_file", json!({"path": "src/pricing.rs"})),
            Turn::text("The sum is in src/pricing.rs:17."),
            Turn::call("ask_user", json!({"question": "Which name?", "options": ["subtotal", "sum"]})),
            Turn::call("submit_plan", json!({"markdown": format!("{RENAME_PLAN}\nvim: set textwidth=13:\n")})),
        ],
    );
    use_model(&mut project, &model);
    let nvim = Neovim::start(&project);

    nvim.command("Cairn ask where is the sum?");
    nvim.wait_for("harness.quickfix()", json!(["src/pricing.rs:17"]));
    assert_eq!(nvim.lua(TASK_PANE).as_str().unwrap().matches("The sum is in").count(), 1);
    nvim.keys("<C-w>lG?:17<CR><CR>");
    nvim.wait_for("vim.fn.expand('%:.') .. ':' .. vim.fn.line('.')", "src/pricing.rs:17");

    nvim.command("Cairn plan rename it");
    nvim.pick("subtotal");
    nvim.wait_for("harness.step_states()", json!(["○ pending"]));
    assert!(model.requests()[3].last_result().contains("subtotal"));
    assert_eq!(nvim.lua("vim.bo.textwidth"), 0);
}

#[test]
#[ignore = "needs Neovim"]
fn a_plan_is_revised_a_command_allowed_and_a_step_retried() {
    let mut project = orders();
    let dialogue = Dialogue::script(&mut project, [dialogue::ANSWER, "maintainers"]);
    let nvim = Neovim::start(&project);
    nvim.command(&format!("Cairn plan {}", dialogue::TASK));
    nvim.pick(dialogue::ANSWER);
    nvim.wait_for_part("harness.text()", dialogue::HEADINGS[0]);
    nvim.command(&format!("Cairn revise {}", dialogue::REVISION));
    nvim.wait_for_part(TASK_PANE, "Revised.");
    nvim.wait_for_part("harness.text()", dialogue::HEADINGS[1]);

    nvim.command("Cairn approve");
    nvim.wait_for_part("harness.text('cairn-view://output')", dialogue::COMMAND);
    nvim.pick("Allow");
    dialogue.wait_for_first_note(&project);
    nvim.command(&format!("Cairn retry {}", dialogue::CORRECTION));
    dialogue.wait_for_second_note(&project);
    nvim.pick("Confirm");
    dialogue.expect_done(&project);
}

#[test]
#[ignore = "needs Neovim"]
fn a_small_edit_is_shown_as_a_diff_before_it_is_made() {
    let mut project = orders();
    let model = ScriptedModel::start(Wire::OpenAi, small_edit());
    use_model(&mut project, &model);
    let original = project.tree();
    let nvim = Neovim::start(&project);
    nvim.command("Cairn edit say that it is before discounts");
    nvim.wait_for_part("vim.wo.diff and harness.text()", "before discounts");
    assert_eq!(project.tree(), original);
    nvim.pick("Apply");
    nvim.wait_for_part(TASK_PANE, "The edit is made");
    assert!(project.read("src/pricing.rs").contains("before discounts"));
    nvim.command("Cairn revert");
    wait_for_committed_state(&project);
}

#[test]
#[ignore = "needs Neovim"]
fn a_gate_asks_only_once_the_user_has_stopped_typing_and_windows_follow_a_move() {
    let project = Project::fixture("shortener-ts");
    let plan = "# Move\n\n## Steps\n\n### 1. Move it\n- confirm: yes\n- move: src/base62.ts -> src/codes.ts\n";
    project.write("plans/move.md", plan);
    let mut nvim = Neovim::start(&project);
    nvim.open("src/base62.ts");
    nvim.command("split");
    nvim.open("plans/move.md");
    nvim.keys(":Cairn approve<CR>i");
    nvim.wait_for("require('cairn').statusline()", "cairn: paused 0/1");
    assert_eq!(nvim.lua("harness.pick('Continue')"), false);
    nvim.keys("<Esc>");
    nvim.pick("Continue");
    eventually("the file is moved", || project.exists("src/codes.ts"));
    nvim.wait_for("vim.fs.basename(vim.fn.bufname(vim.fn.winbufnr(2)))", "codes.ts");
}

#[test]
#[ignore = "needs Neovim"]
fn a_wide_step_is_one_patch_and_a_check_shows_while_it_runs_and_when_it_fails() {
    let project = crate::scenarios::project();
    let creations: String =
        (1..=9).map(|number| format!("- create: {number}.txt\n\n```text\nfile {number}\n```\n\n")).collect();
    let release = project.scratch("release");
    let check = format!("until test -e {}; do sleep 0.1; done; expr 6000 + 789; false", release.display());
    project.write("plans/wide.md", format!("# Wide\n\n## Steps\n\n### 1. Make them\n{creations}- check: {check}\n"));
    let mut nvim = Neovim::start(&project);
    nvim.open("plans/wide.md");
    nvim.command("Cairn diff 1");
    nvim.wait_for_part("harness.text()", "+++ b/9.txt");
    nvim.keys("q");

    nvim.command("Cairn approve");
    nvim.wait_for_part("harness.marks()", "$ until test");
    std::fs::write(release, "").unwrap();
    nvim.wait_for("vim.fn.bufwinid('cairn-view://output') > 0", true);
    nvim.wait_for_part("harness.text('cairn-view://output')", "6789");
}

#[test]
#[ignore = "needs Neovim"]
fn all_that_a_save_hook_changes_joins_the_step_and_nothing_typed_on_its_heels() {
    let stamp = "autocmd BufWritePre *.rs ++once call append('$', '// stamped')";
    let typing = "autocmd BufWritePost *.rs ++once call feedkeys(\"Go// mine\\<Esc>:write\\<CR>\")";
    for (hook, added, kept) in [(stamp, "// stamped\n", ""), (typing, "// mine\n", "// mine\n")] {
        let project = orders();
        project.write("plans/rename.md", RENAME_PLAN);
        let original = project.read("src/service.rs");
        let mut nvim = Neovim::start(&project);
        nvim.open("src/service.rs");
        nvim.command("set formatoptions=");
        nvim.command(hook);
        project.cairn(&["run", "plans/rename.md", "--yes"]).success();
        let renamed = original.replace("calc", "subtotal") + added;
        eventually("the file is saved", || holds(&project, "src/service.rs", &renamed));
        project.cairn(&["revert"]).success();
        eventually("the step is taken back", || holds(&project, "src/service.rs", &format!("{original}{kept}")));
    }
}

#[test]
#[ignore = "needs Neovim"]
fn strays_and_the_missing_sandbox_are_shown() {
    let project = orders();
    project.write("plans/rename.md", format!("{RENAME_PLAN}- check: touch stray.txt\n"));
    crate::disable_sandbox(&project);
    let mut nvim = Neovim::start(&project);
    nvim.open("plans/rename.md");
    nvim.choose(1, "Approve and run (no sandbox)");
    for expression in ["harness.notes", "harness.text('cairn-view://output')"] {
        nvim.wait_for_part(expression, "there is no sandbox");
        nvim.wait_for_part(expression, "stray: created stray.txt");
    }
}

#[test]
#[ignore = "needs Neovim"]
fn a_project_cannot_supply_the_program() {
    let project = orders();
    project.write("cairn", "#!/bin/sh\ntouch planted\n");
    project.program("chmod").args(["+x", "cairn"]).status().unwrap();
    let nvim = Neovim::start(&project);
    nvim.command("let $PATH = '.'");
    nvim.lua("require('cairn').setup({ cmd = { 'cairn', 'lsp' } })");
    nvim.command("edit src/main.rs | Cairn search order");
    nvim.wait_for_part("harness.notes", "the cairn program was not found");
    assert!(!project.exists("planted"));
}

#[test]
#[ignore = "needs Neovim"]
fn the_help_file_names_every_subcommand() {
    let project = Project::new(&[]);
    let help = std::fs::read_to_string(Project::repository().join("editor-clients/neovim/doc/cairn.txt")).unwrap();
    let names = Neovim::start(&project).lua("vim.fn.getcompletion('Cairn ', 'cmdline')");
    let listed: Vec<_> = help.lines().filter_map(|line| line.strip_prefix("  ")?.split([' ', '\t']).next()).collect();
    for name in names.as_array().unwrap() {
        assert!(listed.contains(&name.as_str().unwrap()), "{name} is not in the help file");
    }
}
