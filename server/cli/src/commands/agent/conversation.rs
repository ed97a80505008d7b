//! Bare `cairn`: a conversation in the terminal.

use std::sync::{Arc, Mutex};

use cairn_protocol::agent::{Converse, Mode};
use cairn_protocol::daemon::GetStatus;
use cairn_protocol::{Error, Result};
use clap::Parser;
use futures::FutureExt;
use rustyline::error::ReadlineError;
use rustyline::{
    Cmd, ConditionalEventHandler, DefaultEditor, Event, EventContext, EventHandler, KeyCode, KeyEvent, Modifiers,
    RepeatCount,
};

use super::exchange::{Manner, exchange};
use crate::client::Link;
use crate::commands::{self, Command};
use crate::output::style;
use crate::shell::{Exit, Shell};

/// In the order that Shift+Tab goes through them.
const MODES: [(Mode, &str); 3] = [(Mode::Auto, "agent"), (Mode::Plan, "plan"), (Mode::Ask, "ask")];
const HELP: &str = "\
Type a question or a task.
  Shift+Tab, /agent, /plan, /ask   choose the mode; with text after it, for that request alone
  /run, /resume, /diff, /revert    and cairn's other commands for runs and for exploring
  Ctrl+C                           stop what is under way
  Ctrl+D, /quit                    leave";

/// Ends the line so that the prompt can change, and keeps what was typed on both sides of the cursor.
#[derive(Clone, Default)]
struct ModeKey(Arc<Mutex<Option<(String, String)>>>);

impl ConditionalEventHandler for ModeKey {
    fn handle(&self, _: &Event, _: RepeatCount, _: bool, context: &EventContext) -> Option<Cmd> {
        let (left, right) = context.line().split_at(context.pos());
        *self.0.lock().unwrap() = Some((left.to_owned(), right.to_owned()));
        Some(Cmd::AcceptLine)
    }
}

#[derive(Default)]
struct Conversation {
    /// A position in [`MODES`].
    mode: usize,
    id: Option<u64>,
}

pub fn session(shell: &mut Shell) -> Result<Exit> {
    if !shell.is_interactive() || !shell.out.is_terminal() {
        return Err(Error::usage("no command was given").with_hint("see `cairn --help`"));
    }
    let status = shell.request(&GetStatus {})?;
    let model = status.model.unwrap_or_else(|| "no model (`cairn doctor` says how to set one up)".into());
    shell.out.styled(style::BOLD, "cairn").line(format_args!(" in {}, with {model}", status.root));
    shell.out.styled(style::DIM, HELP).end();
    cancel_on_interrupt(shell.link()?)?;

    let (mut editor, mode_key) = (DefaultEditor::new().map_err(Error::failed)?, ModeKey::default());
    editor.bind_sequence(
        KeyEvent(KeyCode::BackTab, Modifiers::NONE),
        EventHandler::Conditional(Box::new(mode_key.clone())),
    );
    let (mut conversation, mut typed) = (Conversation::default(), <(String, String)>::default());
    loop {
        let (left, right) = std::mem::take(&mut typed);
        let line = match editor.readline_with_initial(&format!("{}> ", MODES[conversation.mode].1), (&left, &right)) {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(Exit::Done),
            Err(error) => return Err(Error::failed(error)),
        };
        if let Some(unfinished) = mode_key.0.lock().unwrap().take() {
            (typed, conversation.mode) = (unfinished, (conversation.mode + 1) % MODES.len());
        } else if matches!(line.trim(), "/quit" | "/exit") {
            return Ok(Exit::Done);
        } else if !line.trim().is_empty() {
            let _ = editor.add_history_entry(&line);
            if let Err(error) = conversation.take(shell, line.trim()) {
                shell.print_error(&error);
            }
            shell.out.flush();
        }
    }
}

impl Conversation {
    fn take(&mut self, shell: &mut Shell, line: &str) -> Result<()> {
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        // A path at the start of a request is no command.
        let Some(name) = word.strip_prefix('/').filter(|name| !name.contains(['/', '.'])) else {
            return self.send(shell, line, self.mode);
        };
        match (MODES.iter().position(|mode| mode.1 == name), rest.trim()) {
            (Some(mode), "") => self.mode = mode,
            (Some(mode), text) => self.send(shell, text, mode)?,
            (None, _) if name == "help" => drop(shell.out.line(HELP)),
            (None, rest) => run_command(shell, name, rest)?,
        }
        Ok(())
    }

    fn send(&mut self, shell: &mut Shell, text: &str, mode: usize) -> Result<()> {
        let request =
            Converse { text: text.to_owned(), mode: MODES[mode].0, conversation: self.id, ..Converse::default() };
        let exchanged = exchange(shell, request, Manner::Act)?;
        self.id = Some(exchanged.conversation);
        if exchanged.decided && MODES[self.mode].0 == Mode::Plan {
            self.mode = 0;
        }
        Ok(())
    }
}

fn run_command(shell: &mut Shell, name: &str, rest: &str) -> Result<()> {
    // These take one text, which needs no quotes here.
    let is_one_text = matches!(name, "retry" | "search" | "explore") && !rest.is_empty() && !rest.starts_with('-');
    let arguments = if is_one_text { Some(vec![rest.to_owned()]) } else { shlex::split(rest) };
    let arguments = arguments.ok_or_else(|| {
        Error::usage(format_args!("the arguments of /{name} end inside a quotation or an escape: {rest}"))
            .with_hint("close the quotation, or escape the quote with a backslash")
    })?;
    match crate::Arguments::try_parse_from(["cairn", name].map(String::from).into_iter().chain(arguments))
        .map(|parsed| parsed.command)
    {
        Ok(Some(Command::Run(command))) => commands::run::run(command, shell).map(drop),
        Ok(Some(Command::Explore(command))) => commands::explore::run(command, shell).map(drop),
        Ok(_) => {
            Err(Error::usage(format_args!("/{name} cannot be used here")).with_hint(format_args!("run `cairn {name}`")))
        }
        Err(error) => {
            shell.err.text(error.render()).flush();
            Ok(())
        }
    }
}

/// Ctrl+C then gives up the request under way, where it would otherwise end the conversation.
fn cancel_on_interrupt(link: Link) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().map_err(Error::internal)?;
    // The first poll installs the handler. That must come before the line editor saves and restores the one it finds.
    runtime.block_on(async { tokio::signal::ctrl_c().now_or_never() });
    std::thread::spawn(move || {
        while runtime.block_on(tokio::signal::ctrl_c()).is_ok() {
            link.cancel();
        }
    });
    Ok(())
}
