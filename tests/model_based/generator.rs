//! Chooses plans and actions at random, with a bias towards what moves the run on, so that sequences reach deep states.

use fastrand::Rng;

use crate::action::{Action, EditorAction, EditorOptions, Interruption, Script};
use crate::plan::{Check, Operation, Plan, PlanEdit, Step};
use crate::sequence::Sequence;
use crate::tree::{DELETED_FILE, MAX_STEP_COUNT, MOVED_FILE, SHARED_FILES, USER_FILE};

pub struct Generator {
    random: Rng,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed) }
    }

    fn draw_chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn choose<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// Returns a script with no actions yet.
    pub fn generate_script(&mut self) -> Script {
        let editor_options = EditorOptions {
            can_save: self.random.bool(),
            reloads_files: self.random.bool(),
            can_stall: self.draw_chance(12),
        };
        let mut steps = Vec::new();
        for _ in 0..self.random.usize(1..MAX_STEP_COUNT) {
            steps.push(self.generate_step(&steps));
        }
        let plan =
            Plan { steps, has_scope: self.random.bool(), has_verification: self.draw_chance(15), name_version: 1 };
        Script { editor_options, plan, actions: Vec::new() }
    }

    fn generate_step(&mut self, earlier_steps: &[Step]) -> Step {
        let is_used = |operation| earlier_steps.iter().any(|step| step.operation == operation);
        let path = self.choose(&SHARED_FILES);
        let operation = match self.random.u32(..20) {
            0 if !is_used(Operation::Move) => Operation::Edit(MOVED_FILE),
            1 if !is_used(Operation::Delete) => Operation::Edit(DELETED_FILE),
            2..4 if !is_used(Operation::Move) => Operation::Move,
            4..6 if !is_used(Operation::Delete) => Operation::Delete,
            6 if !is_used(Operation::Overwrite) => Operation::Overwrite,
            7..9 => Operation::Create,
            9..11 => Operation::Rename,
            11..14 => Operation::Append { path, writes_first: self.random.bool() },
            14..16 => Operation::ByHand(self.draw_chance(30).then_some(path)),
            _ => Operation::Edit(path),
        };
        let number = earlier_steps.len() + 1;
        Step {
            number,
            operation,
            version: 1,
            title_version: 1,
            check: self.generate_check(),
            dependency: (number > 1 && self.draw_chance(25)).then(|| self.random.usize(1..number)),
            has_files_key: self.draw_chance(35),
            is_gate: self.draw_chance(15),
            has_manual_question: self.draw_chance(7),
        }
    }

    fn generate_check(&mut self) -> Option<Check> {
        match self.random.u32(..100) {
            0..20 => Some(Check::Passing),
            20..25 => Some(Check::Failing),
            25..37 => Some(Check::Switchable),
            _ => None,
        }
    }

    pub fn generate_action(&mut self, sequence: &Sequence) -> Action {
        if sequence.is_blocked() {
            return match self.random.u32(..100) {
                0..45 => self.generate_file_action(sequence),
                45..55 => self.generate_plan_edit(sequence),
                55..62 => Action::Cancel,
                62..66 => Action::Stop,
                66..73 => Action::Kill,
                _ => Action::Release,
            };
        }
        let editor = &sequence.session.editor;
        if editor.list_paths().is_empty() {
            // Only an open file brings the editor into the run.
            if self.draw_chance(if editor.options.can_stall { 80 } else { 12 }) {
                let path = self.choose(&sequence.plan.steps).get_target_path();
                return Action::UseEditor(EditorAction::Open { path });
            }
        } else if editor.is_stalled() && self.draw_chance(35) {
            return Action::UseEditor(EditorAction::Wake);
        } else if editor.options.can_stall && !editor.is_stall_pending() && self.draw_chance(40) {
            return Action::UseEditor(EditorAction::Stall { request_count: self.choose(&[0, 0, 1]) });
        }
        match self.random.u32(..100) {
            0..38 => self.generate_expected_action(sequence),
            38..68 => self.generate_file_action(sequence),
            _ if sequence.run.is_null() => self.generate_request("run"),
            68..78 => self.generate_plan_edit(sequence),
            78..85 => self.generate_revert(sequence),
            85..96 => {
                let command = self.choose(&["run", "run", "resume", "resume", "retry", "retry", "skip", "redo"]);
                self.generate_request(command)
            }
            _ => self.choose(&[Action::Cancel, Action::Stop, Action::Kill]),
        }
    }

    /// Returns what a user is likely to do in the run's current state.
    fn generate_expected_action(&mut self, sequence: &Sequence) -> Action {
        let run = &sequence.run;
        let command = match run["pause"]["reason"].as_str().or(run["status"].as_str()) {
            None => "run",
            _ if run["can_redo"] == true && self.draw_chance(35) => "redo",
            Some("done") if self.draw_chance(65) => return self.generate_revert(sequence),
            Some("done") => return self.generate_plan_edit(sequence),
            Some("unsaved") if self.random.bool() => return Action::UseEditor(EditorAction::SaveAll),
            Some("by_hand") if self.draw_chance(40) => return self.generate_file_action(sequence),
            Some("failed") if self.draw_chance(25) => return Action::SetSwitch(self.draw_chance(85)),
            Some("failed") => self.choose(&["resume", "retry", "skip"]),
            Some("gate" | "manual" | "by_hand" | "interrupted") if self.draw_chance(25) => {
                self.choose(&["retry", "skip"])
            }
            _ => "resume",
        };
        self.generate_request(command)
    }

    fn generate_request(&mut self, command: &'static str) -> Action {
        let option_chances: &[(&str, u32)] = match command {
            "run" => &[("--yes", 85), ("--pass-gates", 25), ("--by-hand", 70)],
            "resume" => &[("--yes", 60), ("--pass-gates", 10), ("--save", 20)],
            "retry" => &[("--yes", 50)],
            _ => &[],
        };
        let options = option_chances.iter().filter(|(_, percent)| self.draw_chance(*percent));
        let options = options.map(|(option, _)| option.to_string()).collect();
        Action::Request { command, options, interruption: self.generate_interruption(command != "redo") }
    }

    fn generate_revert(&mut self, sequence: &Sequence) -> Action {
        let step = self.random.usize(1..=sequence.plan.steps.len()).to_string();
        let options = self.choose(&[vec![], vec!["--all".into()], vec![step.clone()], vec![step, "--cascade".into()]]);
        Action::Request { command: "revert", options, interruption: self.generate_interruption(false) }
    }

    fn generate_interruption(&mut self, executes_steps: bool) -> Option<Interruption> {
        if self.draw_chance(10) {
            let message_count = self.random.usize(..if executes_steps { 8 } else { 2 });
            let max_delay_micros = if message_count == 0 { 10_000 } else { 1_500 };
            return Some(Interruption::Kill { message_count, delay_micros: self.random.u64(..max_delay_micros) });
        }
        (executes_steps && self.draw_chance(45)).then_some(Interruption::Block)
    }

    fn generate_plan_edit(&mut self, sequence: &Sequence) -> Action {
        let steps = &sequence.plan.steps;
        let step_number = self.random.usize(1..=steps.len());
        Action::EditPlan(match self.random.u32(..12) {
            0..2 => PlanEdit::ChangeCheck { step_number, check: self.generate_check() },
            2..4 => PlanEdit::ChangeTitle { step_number },
            4 => PlanEdit::RenameFile,
            5 if steps.len() < MAX_STEP_COUNT => PlanEdit::AppendStep(self.generate_step(steps)),
            _ => PlanEdit::ChangeWork { step_number },
        })
    }

    fn generate_file_action(&mut self, sequence: &Sequence) -> Action {
        let open_paths = sequence.session.editor.list_paths();
        let mut paths: Vec<String> = sequence.session.model.snapshot.files.keys().cloned().collect();
        // Actions on the files that the plan changes are the ones that can conflict with it.
        for step in &sequence.plan.steps {
            paths.extend(std::iter::repeat_n(step.get_target_path(), 3));
        }
        let path = self.choose(&paths);
        let line_index = if self.draw_chance(65) { 0 } else { self.random.usize(..100) };
        Action::UseEditor(match self.random.u32(..100) {
            0..20 if !open_paths.is_empty() => EditorAction::Save { path: self.choose(&open_paths) },
            20..32 if !open_paths.is_empty() => EditorAction::Close { path: self.choose(&open_paths) },
            32..42 if !open_paths.is_empty() => EditorAction::Type { path: self.choose(&open_paths), line_index },
            0..25 | 42..52 => EditorAction::Open { path },
            25..72 => EditorAction::Type { path, line_index },
            72..78 => return Action::WriteExternally { path: USER_FILE.into(), line_index },
            _ => return Action::WriteExternally { path, line_index },
        })
    }
}
