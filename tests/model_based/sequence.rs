//! Performs actions in a session, tells the model about them, and has it check the results.

use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, Instant};

use cairn_test_support::Project;
use rustix::fs::{Mode, OFlags};
use serde_json::{Value, json};

use crate::action::{Action, EditorAction, Interruption, Script};
use crate::model::{Invariant, Verdict, require};
use crate::plan::{FIFO_NAME, Plan, SWITCH_NAME, Step};
use crate::process::Process;
use crate::recovery::read_recoverable_markers;
use crate::session::{ClientOutput, Session};
use crate::tree::{Markers, Snapshot, USER_FILE, create_initial_files, insert_marker_line, read_source_files};

const EDITOR_TIMEOUT_MS: u64 = 400;

struct Request {
    command: &'static str,
    options: Vec<String>,
    /// The plan when the request began. If the request succeeds, no later edit can have been approved.
    plan: Plan,
    client: Process,
}

pub struct Sequence {
    pub plan: Plan,
    /// The latest run in `cairn log`, or null.
    pub run: Value,
    pub transcript: Vec<String>,
    /// One entry for each action, outcome and state that occurred.
    pub labels: Vec<String>,
    /// The request whose command is blocked, and the write end of the FIFO that it reads.
    blocked_request: Option<(Request, File)>,
    /// The markers that `cairn recover` had when it was last read.
    recoverable_markers: Markers,
    pub session: Session,
}

impl Sequence {
    pub fn new(script: &Script) -> Self {
        let project = Project::new(&[(&script.plan.get_path(), &script.plan.render())]);
        create_initial_files(&project);
        if script.editor_options.can_stall {
            fs::create_dir_all(project.home()).unwrap();
            let settings = format!("daemon.editor_timeout_ms = {EDITOR_TIMEOUT_MS}");
            fs::write(project.home().join("config.toml"), settings).unwrap();
        }
        Self {
            plan: script.plan.clone(),
            run: Value::Null,
            transcript: Vec::new(),
            labels: Vec::new(),
            blocked_request: None,
            recoverable_markers: Markers::new(),
            session: Session::new(project, script.editor_options),
        }
    }

    pub fn is_blocked(&self) -> bool {
        self.blocked_request.is_some()
    }

    pub fn begin(&mut self) -> Verdict {
        self.session.initialize_editor()?;
        self.check_state()
    }

    pub fn finish(&mut self) -> Verdict {
        self.recoverable_markers.clear();
        self.perform_action(&Action::UseEditor(EditorAction::Wake))?;
        self.release_command()?;
        self.check_state()?;
        self.session.check_daemon_health()
    }

    pub fn perform_action(&mut self, action: &Action) -> Verdict {
        if let Action::Request { .. } = action {
            self.release_command()?;
        }
        self.transcript.push(format!("{action:?}"));
        let suffix = if self.is_blocked() { ", while a command is blocked" } else { "" };
        self.labels.push(format!("action: {}{suffix}", action.get_name()));
        match action {
            Action::Request { command, options, interruption } => {
                self.start_request(command, options, *interruption)?
            }
            Action::Release => self.release_command()?,
            Action::Cancel => self.interrupt_run("cancel")?,
            Action::Stop => self.interrupt_run("stop")?,
            Action::Kill => {
                let (request, _fifo) = self.blocked_request.take().unzip();
                self.kill_daemon(request)?;
            }
            Action::SetSwitch(is_passing) => {
                let path = self.session.project.scratch(SWITCH_NAME);
                fs::write(&path, "").unwrap();
                if !is_passing {
                    fs::remove_file(path).unwrap();
                }
            }
            Action::WriteExternally { path, line_index } => self.write_externally(path, *line_index),
            Action::EditPlan(edit) => {
                let old_path = self.session.project.path(&self.plan.get_path());
                self.plan.apply_edit(edit);
                fs::rename(old_path, self.session.project.path(&self.plan.get_path())).unwrap();
                self.session.project.write(&self.plan.get_path(), self.plan.render());
            }
            Action::UseEditor(action) => {
                if self.session.editor.is_stalled() {
                    self.labels.push("state: the editor handles a request late".into());
                    self.session.editor.wake_up(&mut self.session.model);
                    self.check_state()?;
                }
                self.session.editor.perform_action(action, &mut self.session.model);
            }
        }
        self.check_state()
    }

    fn write_externally(&mut self, path: &str, line_index: usize) {
        let Session { project, model, .. } = &mut self.session;
        if project.exists(path) || path == USER_FILE {
            let text = fs::read_to_string(project.path(path)).unwrap_or_default();
            let marker = model.add_saved_line(path);
            project.write(path, insert_marker_line(&text, line_index, &marker));
            self.transcript.push(format!("    wrote {marker}"));
        }
    }

    /// Returns `true` if the latest run refers to the plan by a path that it no longer has.
    fn has_outdated_plan_path(&self) -> bool {
        self.run["path"].as_str().is_some_and(|path| !path.ends_with(&self.plan.get_path()))
    }

    fn start_request(
        &mut self,
        command: &'static str,
        options: &[String],
        interruption: Option<Interruption>,
    ) -> Verdict {
        let has_option = |name: &str| options.iter().any(|option| option == name);
        if has_option("--yes") && command != "run" && self.has_outdated_plan_path() {
            // The approval is for the text that cairn last read at the old path.
            self.session.model.record_approval(self.plan.steps.iter().flat_map(Step::list_markers));
        } else if has_option("--yes") {
            self.session.model.record_approval(self.plan.steps.iter().map(Step::get_marker));
        }
        if command == "resume" {
            self.session.model.record_submission(&self.plan, &self.run);
        }
        self.session.model.may_save_typing |= has_option("--save");

        let plan_path = self.plan.get_path();
        let mut arguments = vec![command];
        arguments.extend((command == "run").then_some(plan_path.as_str()));
        arguments.extend(options.iter().map(String::as_str));
        let fifo_path = self.session.project.scratch(FIFO_NAME);
        if let Some(Interruption::Block) = interruption {
            assert!(self.session.project.program("mkfifo").arg(&fifo_path).status().unwrap().success());
        }
        let client = self.session.spawn_client(&arguments);
        let request = Request { command, options: options.to_vec(), plan: self.plan.clone(), client };

        match interruption {
            Some(Interruption::Block) => {
                let mut fifo = None;
                self.session.wait_until("a blocked command or the client's exit", |session| {
                    // This succeeds only while a command is opening the FIFO to read it.
                    let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
                    fifo = rustix::fs::open(&fifo_path, flags, Mode::empty()).ok();
                    fifo.is_some() || session.has_ended(&request.client)
                })?;
                fs::remove_file(fifo_path).unwrap();
                if let Some(fifo) = fifo {
                    self.transcript.push("    a command is blocked".into());
                    self.blocked_request = Some((request, fifo.into()));
                    return Ok(());
                }
            }
            Some(Interruption::Kill { message_count, delay_micros }) => {
                let target_count = self.session.message_count + message_count;
                self.session.wait_until("the moment of the kill", |session| {
                    session.message_count >= target_count || session.has_ended(&request.client)
                })?;
                let kill_time = Instant::now() + Duration::from_micros(delay_micros);
                while Instant::now() < kill_time && !self.session.has_ended(&request.client) {
                    self.session.handle_message(kill_time.saturating_duration_since(Instant::now()));
                }
                if !self.session.has_ended(&request.client) {
                    return self.kill_daemon(Some(request));
                }
            }
            None => {}
        }
        self.finish_request(request)
    }

    fn release_command(&mut self) -> Verdict {
        let Some((request, mut fifo)) = self.blocked_request.take() else { return Ok(()) };
        self.transcript.push("    the command continues".into());
        fifo.write_all(b"\n").unwrap();
        self.finish_request(request)
    }

    /// Runs `cairn cancel` or `cairn stop`, either of which must end a blocked request.
    fn interrupt_run(&mut self, command: &str) -> Verdict {
        let output = self.session.run_client(&[command])?;
        self.record_output(command, &output)?;
        let Some((request, _fifo)) = self.blocked_request.take() else { return self.session.connect_to_daemon() };
        let output = self.session.wait_for_client(request.client)?;
        self.record_output(&format!("request ended by {command}"), &output)?;
        self.session.connect_to_daemon()
    }

    fn kill_daemon(&mut self, request: Option<Request>) -> Verdict {
        self.session.kill_daemon()?;
        self.transcript.push("    the daemon is killed".into());
        let Some(request) = request else { return self.session.connect_to_daemon() };
        let output = self.session.wait_for_client(request.client)?;
        self.record_output("request ended by a kill", &output)?;
        self.session.connect_to_daemon()?;
        self.check_state_after(request.command, &output)
    }

    fn finish_request(&mut self, request: Request) -> Verdict {
        let output = self.session.wait_for_client(request.client)?;
        self.record_output(request.command, &output)?;
        self.check_state_after(request.command, &output)?;
        let model = &self.session.model;
        match request.command {
            _ if output.exit_code != 0 => Ok(()),
            "redo" => Ok(()),
            "revert" => {
                let reported_ids = output.get_last_line()["steps"].as_array().unwrap();
                let is_reverted = |step: &&Step| {
                    let id = step.number.to_string();
                    reported_ids.contains(&json!(id)) || request.options.contains(&id) || request.options == ["--all"]
                };
                request.plan.steps.iter().filter(is_reverted).try_for_each(|step| model.check_reverted_step(step))
            }
            _ if self.has_outdated_plan_path() => Ok(()),
            _ => model.check_finished_run(&request.plan, &self.run),
        }
    }

    fn record_output(&mut self, subject: &str, output: &ClientOutput) -> Verdict {
        self.transcript.extend(self.session.editor.log.drain(..).map(|entry| format!("    {entry}")));
        let events = output.lines.iter().filter_map(|line| Some((line["event"].as_str()?, line["step"].as_str()?)));
        let events: Vec<_> = events.map(|(event, step)| format!("{event} {step}")).collect();
        if !events.is_empty() {
            self.transcript.push(format!("    events: {}", events.join(", ")));
        }
        let last_line = output.get_last_line();
        let error = last_line.get("error").unwrap_or(last_line);
        let outcome = [&error["kind"], &last_line["reason"], &last_line["status"]].into_iter().find_map(Value::as_str);
        let summary = format!("exit {} {}", output.exit_code, outcome.unwrap_or_default());
        let failure = output.lines.iter().find(|line| line["event"] == "step_failed").map(|line| &line["error"]);
        let detail = failure.or(error.get("message")).or(last_line.get("steps")).unwrap_or(&Value::Null);
        self.transcript.push(format!("    {summary}: {detail}"));
        self.labels.push(format!("outcome: {subject}: {summary}"));
        require((0..=3).contains(&output.exit_code) && outcome != Some("internal"), Invariant::NoInternalError, || {
            format!("{subject} ended with {summary}: {last_line}")
        })
    }

    fn check_state_after(&mut self, command: &str, output: &ClientOutput) -> Verdict {
        self.check_state()?;
        // `redo` can act on an earlier run than the latest.
        if command == "redo" && self.run["run"] != 1 && output.get_last_line()["run"] != self.run["run"] {
            self.session.model.disown_present_markers();
        }
        Ok(())
    }

    /// Takes a snapshot, and checks the invariants that hold after every action.
    fn check_state(&mut self) -> Verdict {
        let session = &mut self.session;
        let mut log = session.call_daemon("cairn/log", json!({"all": true}))?;
        if session.editor.reload_buffers(&mut session.model) {
            log = session.call_daemon("cairn/log", json!({"all": true}))?;
        }
        let run = log["runs"].get(0).cloned().unwrap_or_default();
        if run["run"] != self.run["run"] {
            session.model.disown_present_markers();
        }
        self.run = run;
        session.model.may_save_typing &= self.blocked_request.is_some() || session.editor.is_stalled();
        let snapshot = Snapshot::new(read_source_files(&session.project), &session.editor.get_texts());
        self.record_state(&snapshot);

        let plan_text = fs::read_to_string(self.session.project.path(&self.plan.get_path())).ok();
        require(plan_text == Some(self.plan.render()), Invariant::PlanIsUnchanged, || format!("it is {plan_text:?}"))?;
        let removed_markers = self.session.model.check_snapshot(snapshot, &self.plan, &self.run)?;
        if !removed_markers.is_subset(&self.recoverable_markers) && !self.is_blocked() {
            self.labels.push("state: a line of the user's is only in `cairn recover`".into());
            self.recoverable_markers = read_recoverable_markers(&mut self.session)?;
            let lost_markers = &removed_markers - &self.recoverable_markers;
            require(lost_markers.is_empty(), Invariant::UserLineIsRecoverable, || format!("{lost_markers:?} is lost"))?;
        }
        Ok(())
    }

    /// Adds the state to the transcript, unless it is the same as before.
    fn record_state(&mut self, snapshot: &Snapshot) {
        self.transcript.extend(self.session.editor.log.drain(..).map(|entry| format!("    {entry}")));
        let steps = self.run["steps"].as_array().into_iter().flatten();
        let step_states: Vec<_> = steps.map(|step| step["state"].as_str().unwrap()).collect();
        let state = format!(
            "    = run {} {} [{}], disk {:?}, buffers {:?}",
            self.run["run"],
            self.run["pause"].get("reason").unwrap_or(&self.run["status"]),
            step_states.join(" "),
            snapshot.disk_markers.keys(),
            snapshot.buffer_markers,
        )
        .replace('"', "");
        if self.transcript.iter().rfind(|line| line.starts_with("    = ")) != Some(&state) {
            self.transcript.push(state);
            self.labels.extend(step_states.iter().map(|state| format!("state: a step is {state}")));
        }
    }
}
