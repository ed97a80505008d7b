//! What a command works with: the workspace, the daemon, the output and the user.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use cairn_protocol::daemon::Progress;
use cairn_protocol::wire::{Json, to_json};
use cairn_protocol::{Error, ErrorKind, Request, Result};
use serde_json::{Map, json};

use crate::client::{Client, Incoming, Link};
use crate::output::{Output, style};
use crate::progress::Bar;
use crate::root::Target;

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// Failed, or found errors.
    Failed = 1,
    Usage = 2,
    /// Waiting for the user.
    Waiting = 3,
}

pub struct Shell {
    /// `--json` was given.
    pub json: bool,
    /// Set by commands whose JSON is one event a line, so that an error is an event too.
    pub prints_events: bool,
    /// Results.
    pub out: Output,
    /// Notes and prompts.
    pub err: Output,
    /// `-C` was given.
    pub(crate) root_is_given: bool,
    /// Commands such as `completions` work without one.
    target: Result<Target>,
    client: Option<Client>,
}

/// Takes what arrives while a request is being served.
pub type Listener<'a> = &'a mut dyn FnMut(&mut Shell, &mut Incoming) -> Result<()>;

impl Shell {
    pub(crate) fn new(root: Option<PathBuf>, json: bool) -> Self {
        let target = root.as_deref().map_or_else(|| Target::around(Path::new(".")), Target::at);
        let links = target.as_ref().map_or(Path::new(""), |target| &target.root);
        let (out, err) = (Output::stdout(links), Output::stderr(links));
        Self { json, prints_events: false, out, err, root_is_given: root.is_some(), target, client: None }
    }

    pub fn target(&self) -> Result<Target> {
        self.target.clone()
    }

    /// Whether `-C` named the root.
    pub fn is_root_given(&self) -> bool {
        self.root_is_given
    }

    /// Sends later requests to another workspace's daemon.
    pub(crate) fn retarget(&mut self, root: &Path) -> Result<()> {
        (self.target, self.root_is_given, self.client) = (Ok(Target::at(root)?), true, None);
        Ok(())
    }

    /// A path that the user typed, made absolute if it exists from the current directory but not from the root.
    pub fn path_argument(&self, typed: &str) -> String {
        let from_root = self.target.as_ref().is_ok_and(|target| target.root.join(typed).exists());
        match Path::new(typed).canonicalize() {
            Ok(path) if !from_root => path.to_string_lossy().into_owned(),
            _ => typed.to_owned(),
        }
    }

    /// A handle by which another thread can cancel the request under way.
    pub fn link(&mut self) -> Result<Link> {
        let target = self.target()?;
        Ok(self.client.get_or_insert_with(|| Client::new(target)).link())
    }

    pub fn request<R: Request>(&mut self, request: &R) -> Result<R::Response> {
        self.stream(request, &mut |_, _| Ok(()))
    }

    /// Sends a request and prints its response: as it is with `--json`, and otherwise by `render`.
    pub fn show<R: Request>(&mut self, request: &R, render: impl FnOnce(&mut Output, R::Response)) -> Result<Exit> {
        let response = self.call(R::METHOD, to_json(request), &mut |_, _| Ok(()))?;
        if self.json {
            self.out.json(&response);
        } else {
            render(&mut self.out, serde_json::from_str(response.get())?);
        }
        Ok(Exit::Done)
    }

    /// Sends a request, passing its notifications and questions to `listener`. `cairn/progress` draws a bar.
    pub fn stream<R: Request>(&mut self, request: &R, listener: Listener) -> Result<R::Response> {
        Ok(serde_json::from_str(self.call(R::METHOD, to_json(request), listener)?.get())?)
    }

    fn call(&mut self, method: &str, params: Json, listener: Listener) -> Result<Json> {
        let mut client = self.client.take().map_or_else(|| self.target().map(Client::new), Ok)?;
        let mut bar = Bar::default();
        self.flush();
        let response = client.call(method, params, &mut |incoming| {
            if let Some(progress) = incoming.notification::<Progress>()? {
                bar.show(&progress);
                return Ok(());
            }
            bar.clear();
            listener(self, incoming)?;
            self.flush();
            Ok(())
        });
        self.client = Some(client);
        response
    }

    /// Whether there is a person to ask.
    pub fn is_interactive(&self) -> bool {
        !self.json && self.err.is_terminal() && io::stdin().is_terminal()
    }

    /// Asks for one line. `None` at the end of input, and at once when there is nobody to ask.
    pub fn ask(&mut self, prompt: &str) -> Option<String> {
        if !self.is_interactive() {
            return None;
        }
        self.err.styled(style::BOLD, prompt).text(" ");
        self.flush();
        io::stdin().lines().next()?.ok().map(|line| line.trim().to_owned())
    }

    /// Asks for yes or no. Only a typed yes is yes.
    pub fn confirm(&mut self, question: &str) -> bool {
        self.ask(&format!("{question} [y/N]")).is_some_and(|answer| matches!(&*answer.to_lowercase(), "y" | "yes"))
    }

    fn flush(&mut self) {
        self.out.flush();
        self.err.flush();
    }

    pub(crate) fn print_json_error(&mut self, error: &Error) {
        let mut object = Map::new();
        if self.prints_events {
            object.insert("event".to_owned(), json!("error"));
        }
        object.insert("error".to_owned(), json!(Error { details: None, ..error.clone() }));
        object.extend(json!(error.details).as_object().cloned().unwrap_or_default());
        self.out.json(&object).flush();
    }

    /// Prints the cause and the next step on standard error.
    pub fn print_error(&mut self, error: &Error) {
        self.out.flush();
        match error.kind {
            ErrorKind::Waiting => self.err.styled(style::WARNING.bold(), "waiting: "),
            _ => self.err.styled(style::BAD.bold(), "error: "),
        };
        self.err.line(&error.message);
        if let Some(hint) = &error.hint {
            self.err.styled(style::ACCENT.bold(), "next: ").line(hint);
        }
        self.err.flush();
    }

    pub(crate) fn finish(mut self, outcome: Result<Exit>) -> Exit {
        let unwritten = |error| {
            Error::failed(format_args!("cannot write the output: {error}")).with_hint("check where it is redirected")
        };
        let error = match outcome.and_then(|exit| self.out.finish().map(|()| exit).map_err(unwritten)) {
            Ok(exit) => return exit,
            Err(error) => error,
        };
        if self.json {
            self.print_json_error(&error);
        }
        self.print_error(&error);
        match error.kind {
            ErrorKind::Usage => Exit::Usage,
            ErrorKind::Waiting => Exit::Waiting,
            _ => Exit::Failed,
        }
    }
}
