//! What must hold in every editor. Each scenario has its own source file and plan, so they can share a session.

use cairn_test_support::Project;

use crate::holds;
use crate::process::eventually;

/// A real editor, worked as a person works it.
pub trait Editor {
    /// Types at the end of the first line.
    fn append(&mut self, text: &str);
    fn save(&mut self);
    /// Goes back to the text on disk.
    fn discard(&mut self);
    /// Runs the code action or lens whose title starts with `title`, on a line of a plan.
    fn choose(&mut self, line: usize, title: &str);
    fn open(&mut self, path: &str);
    fn saving(&self) -> Saving {
        Saving::ByUser
    }
}

/// Who saves a buffer whose unsaved changes are all cairn's. The plugins can do either.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Saving {
    #[default]
    ByCairn,
    ByUser,
}

/// The formatter that each editor is set up to run on save, as a `sed -E` script.
pub const FORMAT: &str = "s/= {2,}/= /";

const TYPED: &str = " const TYPED: u8 = 1; // mine";
const TITLE_LINE: usize = 1;
const STEP_LINE: usize = 5;

pub type Scenario = fn(&Project, &mut dyn Editor);

/// Passes the name of each scenario to a macro.
macro_rules! with_scenarios {
    ($action:ident $(, $argument:tt)*) => {
        $action! { $($argument,)* [
            a_step_changes_an_unsaved_buffer_and_revert_keeps_the_typing,
            what_is_typed_during_a_step_survives,
            format_on_save_joins_the_step_only_if_cairn_saves,
            a_discarded_buffer_does_not_lose_its_step,
            crlf_line_ends_are_kept,
            an_emoji_before_the_edit_does_not_shift_it
        ] }
    };
}

/// A test for each scenario, in an editor of its own.
macro_rules! separate_tests {
    ($start:ident, $needs:literal, [$($scenario:ident),*]) => {$(
        #[test]
        #[ignore = $needs]
        fn $scenario() {
            let project = crate::scenarios::project();
            crate::scenarios::$scenario(&project, &mut $start(&project));
        }
    )*};
}

macro_rules! list {
    ([$($scenario:ident),*]) => { &[$((stringify!($scenario), $scenario)),*] };
}

pub(crate) use {separate_tests, with_scenarios};

/// Every scenario in turn, for an editor that is slow to start.
pub fn run_all(project: &Project, editor: &mut dyn Editor) {
    const ALL: &[(&str, Scenario)] = with_scenarios!(list);
    for (name, scenario) in ALL {
        eprintln!("scenario: {name}");
        scenario(project, editor);
    }
}

pub fn project() -> Project {
    let project = Project::new(&[("README.md", "A project.\n")]);
    project.commit_all();
    project
}

/// A source file and a plan of one step for it.
struct Case<'a> {
    project: &'a Project,
    editor: &'a mut dyn Editor,
    file: String,
    plan: String,
}

impl<'a> Case<'a> {
    /// Leaves the source file open. `FILE` in the step stands for its path.
    fn new(project: &'a Project, editor: &'a mut dyn Editor, name: &str, source: &str, step: &str) -> Self {
        let (file, plan) = (format!("src/{name}.rs"), format!("plans/{name}.md"));
        project.write(&file, source);
        project.write(&plan, format!("# Try {name}\n\n## Steps\n\n### 1. Change it\n{}", step.replace("FILE", &file)));
        editor.open(&file);
        Self { project, editor, file, plan }
    }

    /// Returns once the daemon knows of it.
    fn type_a_constant(&mut self) {
        self.editor.append(TYPED);
        self.wait_for_typing();
    }

    /// Leaves the source file shown.
    fn choose(&mut self, line: usize, title: &str) {
        self.editor.open(&self.plan);
        self.editor.choose(line, title);
        self.editor.open(&self.file);
    }

    #[track_caller]
    fn wait_for_text(&self, symbol: &str, text: &str) {
        let show = || self.project.cairn(&["show", &format!("{}::{symbol}", self.file)]).stdout;
        eventually(&format!("{} holds `{text}`", self.file), || show().contains(text));
    }

    #[track_caller]
    fn wait_for_typing(&self) {
        eventually(&format!("{} holds what was typed", self.file), || self.sees(TYPED.trim()));
    }

    /// Whether the daemon finds this text in the file.
    fn sees(&self, text: &str) -> bool {
        self.project.cairn(&["--json", "impact", "--text", text]).stdout.contains(&self.file)
    }

    #[track_caller]
    fn wait_for_state(&self, expected: &str) {
        let state = || self.project.json(&["plan", "show", &self.plan])["nodes"][0]["state"].clone();
        eventually(&format!("the step of {} is {expected}", self.plan), || state() == expected);
    }

    /// Waits for the step's edit of a buffer that has unsaved typing, and saves it.
    #[track_caller]
    fn save_with_typing(&mut self, expected: &str) {
        self.wait_for_state("unsaved");
        assert!(!self.project.read(&self.file).contains(TYPED), "cairn saved the user's typing");
        self.editor.save();
        self.wait_for_file(expected);
        self.wait_for_state("done");
    }

    /// Saves, unless that is cairn's job, and waits for these bytes.
    #[track_caller]
    fn expect_saved(&mut self, text: &str) {
        if self.editor.saving() == Saving::ByUser {
            self.editor.save();
        }
        self.wait_for_file(text);
    }

    #[track_caller]
    fn wait_for_file(&self, text: &str) {
        eventually(&format!("{} is saved as {text:?}", self.file), || holds(self.project, &self.file, text));
    }

    fn revert(&mut self) {
        self.choose(STEP_LINE, "Revert step 1");
        self.wait_for_state("reverted");
    }
}

const SOURCE: &str = "const FIRST: u8 = 0;\n\nfn between() {}\n\nconst LIMIT: u32 = 10;\n";
const RAISE: &str = "- edit: FILE\n\n```diff\n-const LIMIT: u32 = 10;\n+const LIMIT: u32 = 50;\n```\n";

fn raised(source: &str) -> String {
    source.replace("= 10", "= 50")
}

fn typed_in(source: &str) -> String {
    let end = source.find(['\r', '\n']).unwrap();
    format!("{}{TYPED}{}", &source[..end], &source[end..])
}

pub fn a_step_changes_an_unsaved_buffer_and_revert_keeps_the_typing(project: &Project, editor: &mut dyn Editor) {
    let mut case = Case::new(project, editor, "unsaved", SOURCE, RAISE);
    case.type_a_constant();
    case.choose(TITLE_LINE, "Approve and run");
    case.wait_for_state("unsaved");
    assert_eq!(project.read(&case.file), SOURCE, "nothing is written behind the buffer");
    if case.editor.saving() == Saving::ByCairn {
        case.choose(TITLE_LINE, "Resume: save src/unsaved.rs and continue");
    }
    case.expect_saved(&typed_in(&raised(SOURCE)));
    crate::wait_for_run(project, "done");

    case.revert();
    case.expect_saved(&typed_in(SOURCE));
}

pub fn what_is_typed_during_a_step_survives(project: &Project, editor: &mut dyn Editor) {
    let (started, release) = (project.scratch("started"), project.scratch("release"));
    let hold = format!("touch {}; until test -e {}; do sleep 0.1; done", started.display(), release.display());
    let mut case = Case::new(project, editor, "typing", SOURCE, &format!("- run: {hold}\n{RAISE}"));
    case.choose(STEP_LINE, "Run step 1");
    eventually("the step's command runs", || started.exists());
    // The edit arrives in the middle of a line being typed.
    let (early, late) = TYPED.split_at(TYPED.find(": u8").unwrap());
    case.editor.append(early);
    std::fs::write(release, "").unwrap();
    case.editor.append(late);
    case.wait_for_text("LIMIT", "= 50");
    case.wait_for_typing();
    case.editor.save();
    case.wait_for_file(&typed_in(&raised(SOURCE)));
    case.wait_for_state("done");

    case.revert();
    case.expect_saved(&typed_in(SOURCE));
}

pub fn format_on_save_joins_the_step_only_if_cairn_saves(project: &Project, editor: &mut dyn Editor) {
    let step = format!("{}\n- check: grep -q 'u32 = 50' FILE\n", RAISE.replace("= 50", "=     50"));
    let mut case = Case::new(project, editor, "format", SOURCE, &step);
    case.type_a_constant();
    case.editor.save();
    case.wait_for_file(&typed_in(SOURCE));
    case.choose(TITLE_LINE, "Approve and run");
    if case.editor.saving() == Saving::ByUser {
        case.wait_for_text("LIMIT", "=     50");
        case.editor.save();
    }
    case.wait_for_state("done");
    assert_eq!(project.read(&case.file), typed_in(&raised(SOURCE)));

    if case.editor.saving() == Saving::ByCairn {
        case.revert();
        case.wait_for_file(&typed_in(SOURCE));
    } else {
        // The formatter's change is the user's, and it is on the step's line.
        project.cairn(&["revert"]).assert_exit_code(1).assert_output_contains("conflict");
        assert_eq!(project.read(&case.file), typed_in(&raised(SOURCE)));
    }
}

pub fn a_discarded_buffer_does_not_lose_its_step(project: &Project, editor: &mut dyn Editor) {
    let mut case = Case::new(project, editor, "discard", SOURCE, RAISE);
    case.type_a_constant();
    case.choose(TITLE_LINE, "Approve and run");
    case.wait_for_state("unsaved");
    case.editor.discard();
    case.wait_for_state("discarded");
    assert_eq!(project.read(&case.file), SOURCE);

    case.choose(TITLE_LINE, "Reapply step 1");
    case.wait_for_text("LIMIT", "= 50");
    case.expect_saved(&raised(SOURCE));
    case.wait_for_state("done");
}

pub fn crlf_line_ends_are_kept(project: &Project, editor: &mut dyn Editor) {
    let source = SOURCE.replace('\n', "\r\n");
    let step = RAISE.replace("= 50;\n", "= 50;\n+const ADDED: u8 = 2;\n");
    let mut case = Case::new(project, editor, "crlf", &source, &step);
    case.type_a_constant();
    case.choose(STEP_LINE, "Run step 1");
    case.save_with_typing(&(typed_in(&raised(&source)) + "const ADDED: u8 = 2;\r\n"));

    case.revert();
    case.expect_saved(&typed_in(&source));
}

pub fn an_emoji_before_the_edit_does_not_shift_it(project: &Project, editor: &mut dyn Editor) {
    let source = "fn start() { let s = \"🦀é\"; go(); }\n\nfn go() {}\n";
    let mut case = Case::new(project, editor, "emoji", source, "- rename: FILE::go -> proceed\n");
    case.type_a_constant();
    case.choose(TITLE_LINE, "Approve and run");
    case.save_with_typing(&typed_in(&source.replace("go(", "proceed(")));

    case.revert();
    case.expect_saved(&typed_in(source));
}
