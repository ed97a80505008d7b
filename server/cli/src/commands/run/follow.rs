//! Follows a run in the terminal: prints its events, and asks where it pauses.

use cairn_engine::presentation::{Completion, classify_outcome};
use cairn_protocol::run::{Action, ActionRequest, Event, Outcome, Permission, Resume, Retry, Skip};
use cairn_protocol::{Request, Result};

use super::reporter::Reporter;
use crate::output::style;
use crate::shell::{Exit, Shell};

/// Sends a request that runs steps, and goes on for as long as the user says so.
pub fn follow<R: Request<Response = Outcome>>(shell: &mut Shell, request: &R) -> Result<Exit> {
    let outcome = follow_to_outcome(shell, request)?;
    Ok(conclude(shell, &outcome))
}

pub(super) fn follow_to_outcome<R: Request<Response = Outcome>>(shell: &mut Shell, request: &R) -> Result<Outcome> {
    shell.prints_events = true;
    let mut reporter = Reporter::new(program(shell));
    let mut outcome = stream(shell, &mut reporter, request)?;
    while outcome.pause.is_some()
        && let Some(request) = prompt_for_action(shell, &outcome.actions)
    {
        outcome = match request {
            ActionRequest::Resume { options } => stream(shell, &mut reporter, &Resume { options, attended: true })?,
            ActionRequest::Retry { step } => {
                stream(shell, &mut reporter, &Retry { step: Some(step), attended: true, ..Retry::default() })?
            }
            ActionRequest::Skip => stream(shell, &mut reporter, &Skip { attended: true })?,
            // These do not continue the run, and so have no key.
            ActionRequest::Revert { .. } | ActionRequest::Redo | ActionRequest::Cancel | ActionRequest::Diff { .. } => {
                break;
            }
        };
    }
    Ok(outcome)
}

/// How to start this command again, so that a suggested command works as it is printed.
pub fn program(shell: &Shell) -> String {
    let Some(root) = shell.target().ok().filter(|_| shell.root_is_given).map(|target| target.root) else {
        return "cairn".into();
    };
    let here = std::env::current_dir().unwrap_or_default();
    match root.strip_prefix(here).unwrap_or(&root).to_string_lossy() {
        root if root.is_empty() => "cairn".into(),
        root if root.chars().all(|it| it.is_alphanumeric() || "/\\:._-".contains(it)) => format!("cairn -C {root}"),
        root => format!("cairn -C '{}'", root.replace('\'', r"'\''")),
    }
}

fn stream<R: Request<Response = Outcome>>(shell: &mut Shell, reporter: &mut Reporter, request: &R) -> Result<Outcome> {
    shell.stream(request, &mut |shell, incoming| {
        match incoming.notification::<Event>()? {
            Some(event) if shell.json => {
                shell.out.json(&event);
            }
            Some(event) => reporter.report(&mut shell.out, event),
            None => {}
        }
        incoming.answer(|permission| Ok(permit(shell, permission)))
    })
}

pub fn permit(shell: &mut Shell, Permission { title, detail }: Permission) -> bool {
    shell.err.end().styled(style::WARNING, title).end().line(format_args!("  {}", detail.replace('\n', "\n  ")));
    shell.confirm("Allow it?")
}

/// Asks which of the `actions` that have a key to take. Any other answer leaves the run paused.
fn prompt_for_action(shell: &mut Shell, actions: &[Action]) -> Option<ActionRequest> {
    let choices: Vec<_> = actions.iter().filter_map(|action| Some((action.key.as_deref()?, action))).collect();
    if choices.is_empty() || !shell.is_interactive() {
        return None;
    }
    shell.out.flush();
    let mut prompt = "Go on? ".to_owned();
    for (key, action) in &choices {
        shell
            .err
            .text("  ")
            .styled(style::ACCENT, format_args!("{key:5}"))
            .line(format_args!("  {}", action.description));
        prompt += &format!("[{}]{}, ", &key[..1], &key[1..]);
    }
    let answer = shell.ask(&format!("{prompt}[N]o:"))?.to_lowercase();
    let (_, action) = choices.into_iter().find(|(key, _)| answer == *key || answer == key[..1])?;
    Some(action.request.clone())
}

/// Prints the actions of `outcome`, and returns its exit status.
pub fn conclude(shell: &mut Shell, outcome: &Outcome) -> Exit {
    if !shell.json {
        let cairn = program(shell);
        let commands: Vec<_> = outcome.actions.iter().map(|action| action.command.join(" ")).collect();
        let width = commands.iter().map(String::len).max().unwrap_or(0);
        for (command, action) in commands.iter().zip(&outcome.actions) {
            shell.out.text("  ").styled(style::ACCENT, format_args!("{cairn} {command:width$}"));
            shell.out.line(format_args!("  {}", action.description));
        }
    }
    classify_outcome(outcome).into()
}

impl From<Completion> for Exit {
    fn from(completion: Completion) -> Self {
        match completion {
            Completion::Success => Self::Done,
            Completion::Waiting => Self::Waiting,
            Completion::Failure => Self::Failed,
        }
    }
}
