//! Approving a plan, following its run and taking it back, through the panel's permission requests.

use agent_client_protocol::v1::schema::{ToolCallContent, ToolKind};
use cairn_engine::presentation::{
    Restoration, capitalize, describe_pause, describe_restored, list_approval_warnings, select_editor_actions,
    summarize_restored,
};
use cairn_plan::Diagnostic;
use cairn_protocol::agent::Drafted;
use cairn_protocol::plan::RejectPlan;
use cairn_protocol::run::{
    Action, ActionId, ActionRequest, Approval, Event, EventKind, FileDiff, Outcome, Pause, Restored, Resume, Retry,
    RevertOptions, Run, RunOptions, Skip, StepPreview, StepState,
};
use cairn_protocol::{Error, Request, Result};

use super::panel::{Choice, escape_markdown, fenced};
use super::session::{Awaited, Session};

impl Session {
    pub(super) fn present(&self, Drafted { plan, markdown, outline, changes, .. }: Drafted) -> Result<()> {
        self.panel.paragraph(markdown);
        changes.iter().for_each(|step| self.panel.say(format!("- {step}\n")));
        let path = plan.file.path;
        self.panel.paragraph(format_args!("The plan is in `{path}`, where you can edit it."));
        if outline {
            self.panel.paragraph(format_args!(
                "No model is set up, so it is an outline. Write its steps, then `/run {}`.",
                plan.file.name
            ));
        } else if plan.diagnostics.iter().any(Diagnostic::is_error) {
            plan.diagnostics.iter().for_each(|found| self.panel.say(format!("- {found}\n")));
            self.await_message(Awaited::Revision(path), "It does not pass its check. Say how to mend it.");
        } else {
            self.review(&path)?;
        }
        Ok(())
    }

    /// Asks for the plan's approval, and runs it.
    pub(super) fn review(&self, plan: &str) -> Result<()> {
        let run = |options| Run { plan: plan.to_owned(), options, attended: true };
        // A dry run, so that a plan which is turned down leaves no run behind.
        let mut previewed = None;
        self.stream(&run(RunOptions { dry_run: true, ..RunOptions::default() }), &mut |incoming| {
            if let Some(Event { kind: EventKind::PlanPreviewed { approval }, .. }) = incoming.notification()? {
                previewed = Some(approval);
            }
            Ok(())
        })?;
        let Some(approval) = &previewed else { return Ok(()) };
        self.panel
            .progress(approval.steps.iter().map(|step| (format!("{} {}", step.id, step.title), StepState::Pending)));
        let choices = [Choice::Allow("Approve and run"), Choice::Reject("Revise…"), Choice::Reject("Reject")];
        match self.panel.choose(
            &format!("Run “{}”?", approval.title),
            ToolKind::SwitchMode,
            self.preview(approval),
            &choices,
        ) {
            Some(0) if !self.await_unseen_saves(approval.steps.iter().flat_map(files_of)) => {
                self.panel.paragraph(format_args!("Nothing was changed. Save the files, then `/run {plan}`."));
            }
            Some(0) => {
                self.end_plan_mode();
                self.follow(&run(RunOptions { approve: Some(approval.hash.clone()), ..RunOptions::default() }))?;
            }
            Some(1) => self.await_message(Awaited::Revision(plan.to_owned()), "What should change?"),
            Some(_) => {
                self.end_plan_mode();
                self.panel.progress(std::iter::empty());
                // Only a draft is taken off the list; a saved plan stays where it is.
                let _ = self.request(&RejectPlan { plan: Some(plan.to_owned()) });
                self.panel.paragraph("The plan is rejected. Nothing was changed.");
            }
            None => {}
        }
        Ok(())
    }

    pub(super) fn follow<R: Request<Response = Outcome>>(&self, request: &R) -> Result<()> {
        self.continue_run(self.save_and_resume(self.request(request)?)?)
    }

    /// `which` is a step's number or "all".
    pub(super) fn revert(&self, which: Option<String>) -> Result<()> {
        let steps = self.run(None).map(|run| run.steps).unwrap_or_default();
        if !self.await_unseen_saves(steps.iter().flat_map(|step| &step.files)) {
            return Ok(());
        }
        let all = matches!(which.as_deref(), Some("all" | "--all"));
        self.restore(
            Restoration::Revert,
            &RevertOptions { step: which.filter(|_| !all), all, ..RevertOptions::default() },
        )
    }

    pub(super) fn restore<R: Request<Response = Restored>>(&self, restoration: Restoration, request: &R) -> Result<()> {
        let mut restored = self.request(request)?;
        self.save_policy.lock().unwrap().changes.extend_from_slice(&restored.files);
        restored.unsaved = self.save_buffers(restored.unsaved);
        self.show_progress(Some(restored.run));
        self.panel.changed(&capitalize(&describe_restored(&restored, restoration)), &restored.files);
        self.panel.message(&summarize_restored(&restored, restoration).text);
        Ok(())
    }

    /// `flags` are those of one of the latest run's actions, such as `--save`, or empty.
    pub(super) fn resume(&self, flags: &str) -> Result<()> {
        if flags.is_empty() {
            return self.follow(&Resume { attended: true, ..Resume::default() });
        }
        let unknown =
            || Error::usage(format_args!("the run has no action `/resume {flags}`")).with_hint("send `/resume`");
        let run = self.run(None).ok_or_else(unknown)?;
        let command = format!("resume {flags}");
        let action = run.actions.iter().find(|action| action.command.join(" ") == command).ok_or_else(unknown)?;
        self.continue_run(self.perform_action(action)?)
    }

    /// Asks for an action at each pause, until the run stops or the user declines.
    fn continue_run(&self, mut outcome: Outcome) -> Result<()> {
        let mut answered = None;
        // A pause that an action did not resolve needs the user to do something else first.
        while answered.as_ref() != Some(&outcome)
            && let Some(action) = self.choose_action(&outcome)
        {
            let next = self.perform_action(action)?;
            answered = Some(std::mem::replace(&mut outcome, next));
        }
        if let Some(pause) = &outcome.pause {
            self.panel.message(&describe_pause(pause, outcome.step.as_deref()));
        }
        let actions = select_editor_actions(&outcome.actions, self.can_save_buffers());
        // The panel has shown each diff already.
        for action in actions.into_iter().filter(|action| action.id != ActionId::ShowDiff) {
            self.panel.say(format!("- `/{}`: {}\n", action.command.join(" "), escape_markdown(&action.description)));
        }
        Ok(())
    }

    /// Resumes without asking if `outcome` waits only for buffers that the panel has saved or may save.
    fn save_and_resume(&self, outcome: Outcome) -> Result<Outcome> {
        let Some(Pause::Unsaved { files }) = &outcome.pause else { return Ok(outcome) };
        if !self.can_save_buffers() {
            return Ok(outcome);
        }
        let mut unsaved = self.save_buffers(files.clone());
        unsaved.retain(|path| self.differs_from_disk(path));
        if unsaved.is_empty() { self.request(&Resume { attended: true, ..Resume::default() }) } else { Ok(outcome) }
    }

    fn perform_action(&self, action: &Action) -> Result<Outcome> {
        match action.request.clone() {
            ActionRequest::Resume { options } => {
                self.save_policy.lock().unwrap().includes_typing = options.save;
                let outcome =
                    self.request(&Resume { options, attended: true }).and_then(|outcome| self.save_and_resume(outcome));
                self.save_policy.lock().unwrap().includes_typing = false;
                outcome
            }
            ActionRequest::Retry { step } => {
                self.request(&Retry { step: Some(step), attended: true, ..Retry::default() })
            }
            ActionRequest::Skip => self.request(&Skip { attended: true }),
            request => Err(Error::internal(format_args!("{request:?} does not continue a run"))),
        }
    }

    /// Offers the actions that answer the pause of `outcome`.
    fn choose_action<'a>(&self, outcome: &'a Outcome) -> Option<&'a Action> {
        // A client can allow requests by itself, so errors are accepted only by a typed command.
        let pause = outcome.pause.as_ref().filter(|pause| !matches!(pause, Pause::NewErrors { .. }))?;
        let mut actions = select_editor_actions(&outcome.actions, self.can_save_buffers());
        actions.retain(|action| action.key.is_some());
        if actions.is_empty() {
            return None;
        }
        let create_choice = |action: &&'a Action| match action.request {
            ActionRequest::Resume { .. } => Choice::Allow(&action.label),
            _ => Choice::Reject(&action.label),
        };
        // A client that declines by itself takes the first rejection, which must not be a skip.
        let position = actions.partition_point(|action| matches!(action.request, ActionRequest::Resume { .. }));
        let mut choices: Vec<_> = actions.iter().map(create_choice).collect();
        choices.insert(position, Choice::Reject("Not now"));
        let title = capitalize(&describe_pause(pause, outcome.step.as_deref()));
        let index = self.panel.choose(&title, ToolKind::Other, self.render_pause(pause), &choices)?;
        (index != position).then(|| actions[index - usize::from(index > position)])
    }

    /// Returns the details of `pause` that its description omits.
    fn render_pause(&self, pause: &Pause) -> Vec<ToolCallContent> {
        match pause {
            Pause::Approval { approval } => self.preview(approval),
            Pause::Gate { commands, files, .. } | Pause::Step { commands, files, .. } => self.effects(commands, files),
            Pause::ByHand { instructions, scope, .. } => {
                vec![fenced(&format!("{}\n\nmay change {}", instructions.trim(), scope.join(", "))).into()]
            }
            Pause::Manual { .. }
            | Pause::NoModel { .. }
            | Pause::Model { .. }
            | Pause::Unsaved { .. }
            | Pause::Discarded { .. }
            | Pause::Interrupted { .. }
            | Pause::NewErrors { .. } => Vec::new(),
        }
    }

    fn preview(&self, approval: &Approval) -> Vec<ToolCallContent> {
        let mut content = Vec::new();
        for step in &approval.steps {
            let mut details = Vec::new();
            details.extend((!step.reverts.is_empty()).then(|| format!("first reverts {}", step.reverts.join(", "))));
            details.extend(step.operations.iter().cloned());
            details.extend(step.instructions.as_ref().map(|prose| prose.trim().to_owned()));
            details.extend((!step.scope.is_empty()).then(|| format!("may change {}", step.scope.join(", "))));
            let details =
                if details.is_empty() { String::new() } else { format!("\n\n{}", fenced(&details.join("\n"))) };
            let gate = step.gate.as_ref().map_or(String::new(), |reason| format!(" (pauses: {reason})"));
            let heading = escape_markdown(&format!("**{} {}**{gate}", step.id, step.title));
            content.push(format!("{heading}{details}").into());
            content.extend(self.effects(&step.commands, &step.files));
        }
        if let Some(context) = approval.context.as_deref().filter(|context| !context.trim().is_empty()) {
            content.push(format!("Flexible steps also follow these sections:\n\n{}", fenced(context)).into());
        }
        content.extend(
            list_approval_warnings(approval).iter().map(|warning| escape_markdown(&capitalize(warning)).into()),
        );
        content
    }

    fn effects(&self, commands: &[String], files: &[FileDiff]) -> Vec<ToolCallContent> {
        self.panel
            .diffs(files)
            .into_iter()
            .chain(commands.iter().map(|command| fenced(&format!("$ {command}")).into()))
            .collect()
    }
}

/// What a step is known to change. A scope's patterns name no file, and are passed over by the caller.
fn files_of(step: &StepPreview) -> impl Iterator<Item = &String> {
    step.files.iter().map(|file| file.old_path.as_ref().unwrap_or(&file.path)).chain(&step.scope)
}
