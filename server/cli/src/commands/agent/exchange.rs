//! One request to the model, as the terminal shows it.

use cairn_engine::presentation::capitalize;
use cairn_plan::Diagnostic;
use cairn_protocol::agent::{Clarified, Clarify, Converse, Drafted, Edited, Mode, Product, Reply, ReviewEdit};
use cairn_protocol::run::{Event, EventKind, EventSeverity, FileDiff, Run, RunOptions};
use cairn_protocol::{Error, Result};
use serde_json::json;

use super::review::{Verdict, review};
use crate::commands::plan::render as plans;
use crate::commands::run::follow::{conclude, follow, permit, program};
use crate::commands::run::render;
use crate::commands::run::reporter::Reporter;
use crate::output::{Output, style};
use crate::shell::{Exit, Shell};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    /// The answer or the plan is the result. Its JSON is one object.
    Show,
    /// The result is a change, so a plan goes on to its approval. Its JSON is events.
    Act,
}

pub(super) struct Exchanged {
    pub exit: Exit,
    pub conversation: u64,
    /// Whether the user approved or rejected a plan.
    pub decided: bool,
}

pub(super) fn exchange(shell: &mut Shell, mut request: Converse, manner: Manner) -> Result<Exchanged> {
    shell.prints_events = manner == Manner::Act;
    request.interactive = shell.is_interactive();
    loop {
        let Reply { conversation, outcome } = converse(shell, &request)?;
        let ended = |exit, decided| Ok(Exchanged { exit, conversation, decided });
        if shell.json {
            print_json(shell, &outcome);
        }
        let drafted = match outcome {
            Product::Answer(_) => return ended(Exit::Done, false),
            Product::Edit(edited) => return ended(conclude_edit(shell, edited)?, false),
            Product::Plan(drafted) => drafted,
        };
        let (plan, is_sound) = (drafted.plan.file.clone(), !drafted.plan.diagnostics.iter().any(Diagnostic::is_error));
        let (is_outline, approved) = (drafted.outline, request.yes && !drafted.outgrown);
        if !shell.json {
            print_plan(&mut shell.out, drafted, manner);
        }
        if is_outline || !is_sound {
            return ended(if is_outline { Exit::Done } else { Exit::Failed }, false);
        } else if manner == Manner::Act && (approved || !request.interactive) {
            let options = RunOptions { yes: approved, ..RunOptions::default() };
            return ended(follow(shell, &Run { plan: plan.path, options, attended: request.interactive })?, false);
        }
        match if request.interactive { review(shell, &plan)? } else { Verdict::Later } {
            Verdict::Revise(text) => {
                let conversation = Some(conversation);
                request =
                    Converse { text, mode: Mode::Plan, plan: Some(plan.path), conversation, yes: false, ..request };
            }
            Verdict::Decided(exit) => return ended(exit, true),
            Verdict::Later => {
                if !shell.json {
                    let cairn = program(shell);
                    shell.out.line(format_args!(
                        "`{cairn} run {0}` runs it, and `{cairn} plan revise {0} NOTE` changes it.",
                        plan.name
                    ));
                }
                return ended(if manner == Manner::Act { Exit::Waiting } else { Exit::Done }, false);
            }
        }
    }
}

/// What the model says goes to standard output, and what it does to standard error.
fn converse(shell: &mut Shell, request: &Converse) -> Result<Reply> {
    let (mut reporter, mut mid_line, mut reviewed) = (Reporter::new(program(shell)), false, false);
    let reply = shell.stream(request, &mut |shell, incoming| {
        let event = incoming.notification::<Event>()?;
        if !matches!(event, Some(Event { kind: EventKind::Text { .. }, .. })) && std::mem::take(&mut mid_line) {
            shell.out.end().flush();
        }
        match event {
            Some(event) if shell.json && shell.prints_events => drop(shell.out.json(&event)),
            Some(Event { kind: EventKind::Text { text }, .. }) if !shell.json => {
                shell.out.text(&text);
                mid_line = !text.ends_with('\n');
            }
            Some(Event { kind: EventKind::Triaged { .. }, text, .. }) => {
                shell.err.styled(style::DIM, format_args!("{}.", capitalize(&text))).end();
            }
            Some(Event { kind: EventKind::FilesChanged { files }, .. }) if !reviewed => {
                print_diff(&mut shell.out, files)
            }
            Some(event @ Event { run: None, .. })
                if !shell.json && !matches!(event.kind, EventKind::PlanRevised { .. }) =>
            {
                reporter.report(&mut shell.err, event);
            }
            // The run of a direct edit has one step, so its progress adds nothing to the diff.
            Some(event) if !shell.json && event.severity >= EventSeverity::Warning => {
                reporter.report(&mut shell.out, event);
            }
            _ => {}
        }
        incoming.answer(|permission| Ok(permit(shell, permission)))?;
        incoming.answer(|question| Ok(Clarified { answer: clarify(shell, question) }))?;
        incoming.answer(|ReviewEdit { files, .. }| {
            print_diff(&mut shell.out, files);
            reviewed = true;
            Ok(shell.confirm("Make this edit?"))
        })
    });
    if mid_line {
        shell.out.end();
    }
    reply
}

fn clarify(shell: &mut Shell, Clarify { question, options }: Clarify) -> Option<String> {
    shell.err.end().styled(style::BOLD, question).end();
    for (number, option) in (1..).zip(options.iter().map(String::as_str).chain(["Other: type your own answer"])) {
        shell.err.styled(style::ACCENT, format_args!("  {number}. ")).line(option);
    }
    let typed = shell.ask("Your answer:")?;
    let answer = match typed.parse::<usize>() {
        Ok(number) if (1..=options.len()).contains(&number) => options[number - 1].clone(),
        Ok(number) if number == options.len() + 1 => shell.ask("In your own words:")?,
        _ => typed,
    };
    Some(answer).filter(|answer| !answer.is_empty())
}

fn conclude_edit(shell: &mut Shell, edited: Edited) -> Result<Exit> {
    match (edited.run, edited.path) {
        (Some(outcome), _) => Ok(conclude(shell, &outcome)),
        (None, Some(draft)) => {
            if !shell.json {
                print_diff(&mut shell.out, edited.files);
            }
            let hint = format!("`{} run {draft}` makes it; `--yes` would have made it at once", program(shell));
            Err(Error::waiting("the edit is not made yet").with_hint(hint))
        }
        _ if edited.files.is_empty() => {
            Err(Error::failed("the model changed nothing").with_hint("say more exactly what should change, and where"))
        }
        _ => {
            shell.out.line("Nothing was changed.");
            Ok(Exit::Done)
        }
    }
}

fn print_json(shell: &mut Shell, product: &Product) {
    let mut object = json!(product);
    if shell.prints_events {
        object["event"] = object["kind"].clone();
    }
    shell.out.json(&object);
}

fn print_diff(out: &mut Output, files: Vec<FileDiff>) {
    for file in &files {
        render::file_line(out, file);
        out.diff(&file.diff);
    }
}

/// Where approval follows, it shows the steps, so only what leads up to them is printed here.
fn print_plan(out: &mut Output, drafted: Drafted, manner: Manner) {
    if drafted.outline {
        return plans::outline(out, drafted.plan);
    }
    if !drafted.changes.is_empty() {
        plans::revisions(out, &drafted.changes);
    } else if manner == Manner::Show {
        out.line(drafted.markdown.trim_end());
    } else {
        out.line(cairn_plan::Plan::parse(&drafted.markdown).context.trim());
    }
    out.end().text("The plan is in ").path(&drafted.plan.file.path).end();
    plans::diagnostics(out, &drafted.plan.file.path, &drafted.plan.diagnostics);
}
