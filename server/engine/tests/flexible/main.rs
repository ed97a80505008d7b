//! Flexible steps, carried out by a scripted agent in place of a model.
#![cfg(unix)]

use std::fs;
use std::pin::Pin;
use std::sync::Arc;

use async_trait::async_trait;
use cairn_engine::*;
use cairn_index::Index;
use cairn_workspace::{Directories, Workspace};
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::sync::Barrier;

const LINES: &str = "one\ntwo\nthree\nfour\nfive\n";

type Reply = Pin<Box<dyn Future<Output = Result<String, AgentError>> + Send>>;
struct Script(Box<dyn Fn(Task, Stage) -> Reply + Send + Sync>);

#[async_trait]
impl StepAgent for Script {
    fn ready(&self) -> Result<(), String> {
        Ok(())
    }

    async fn carry_out(&self, task: Task, stage: Stage) -> Result<String, AgentError> {
        (self.0)(task, stage).await
    }
}

/// Agrees to everything, and remembers what was asked.
#[derive(Default)]
struct Agreeable(Mutex<Vec<String>>);

#[async_trait]
impl User for Agreeable {
    async fn permit(&self, permission: Permission) -> bool {
        self.0.lock().push(permission.detail);
        true
    }
}

struct Bench {
    root: TempDir,
    home: TempDir,
    engine: Engine,
    caller: Caller,
}

impl Bench {
    async fn new() -> Self {
        let (root, home) = (TempDir::new().unwrap(), TempDir::new().unwrap());
        for file in ["a.txt", "b.txt"] {
            fs::write(root.path().join(file), LINES).unwrap();
        }
        let workspace = Workspace::open(root.path(), Directories::under(home.path())).unwrap();
        cairn_index_fixture::register_languages();
        let engine = Engine::open(Index::open(workspace, None), None).await.unwrap();
        let env = Arc::new(std::env::vars().filter(|(name, _)| name == "PATH").collect());
        Self { root, home, engine, caller: Caller { env, ..Caller::new("test") } }
    }

    fn script<F: Future<Output = Result<String, AgentError>> + Send + 'static>(
        &mut self,
        script: impl Fn(Task, Stage) -> F + Send + Sync + 'static,
    ) {
        self.engine =
            self.engine.with_agent(Arc::new(Script(Box::new(move |task, stage| Box::pin(script(task, stage))))));
    }

    fn attend(&mut self) -> Arc<Agreeable> {
        let user = Arc::new(Agreeable::default());
        self.caller.user = Some(user.clone());
        user
    }

    async fn run(&self, steps: &str) -> Outcome {
        let (path, text) = (self.home.path().join("plan.md"), plan(steps));
        fs::write(&path, &text).unwrap();
        let options = RunOptions { yes: true, ..RunOptions::default() };
        self.engine.run(PlanText { path: Some(path), text }, options, self.caller.clone()).await.unwrap()
    }

    async fn resume(&self) -> Outcome {
        self.engine.resume(RunOptions::default(), self.caller.clone()).await.unwrap()
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.root.path().join(file)).unwrap()
    }

    fn states(&self) -> Vec<StepState> {
        self.engine.latest().unwrap().steps.iter().map(|step| step.state).collect()
    }
}

fn plan(steps: &str) -> String {
    format!("# A plan\n\n## Steps\n\n{steps}")
}

fn step(number: &str, file: &str, keys: &str) -> String {
    format!(
        "{} {number} Improve {file}\n- files: {file}\n{keys}\nMake it better.\n\n",
        "#".repeat(3 + number.len() / 3)
    )
}

#[tokio::test(flavor = "multi_thread")]
async fn staged_edits_are_guarded_at_once_and_dropped_if_the_agent_stops() {
    let mut bench = Bench::new().await;
    bench.script(|_, stage| async move {
        stage.edit("a.txt", "one", "ONE").await.unwrap();
        for path in ["b.txt", "../a.txt", ".git/config"] {
            stage.write(path, "no").await.unwrap_err();
        }
        assert!(stage.read("a.txt").await.unwrap().starts_with("ONE"));
        Err(AgentError::Unavailable("rate limit".into()))
    });
    assert!(matches!(bench.run(&step("1", "a.txt", "")).await.pause, Some(Pause::Model { .. })));
    assert_eq!([bench.read("a.txt"), bench.read("b.txt")], [LINES, LINES]);
}

#[tokio::test(flavor = "multi_thread")]
async fn what_the_user_writes_between_a_read_and_the_landing_survives() {
    let mut bench = Bench::new().await;
    let file = bench.root.path().join("a.txt");
    bench.script(move |_, stage| {
        let file = file.clone();
        async move {
            let types = |old, new| fs::write(&file, fs::read_to_string(&file).unwrap().replace(old, new)).unwrap();
            let read = stage.read("a.txt").await.unwrap();
            types("five", "mine");
            assert!(stage.write("a.txt", &read.replace("five", "FIVE")).await.unwrap_err().0.contains("read it again"));
            stage.write("a.txt", &read.replace("one", "ONE")).await.unwrap();
            types("three", "mine too");
            Ok(String::new())
        }
    });
    assert_eq!(bench.run(&step("1", "a.txt", "")).await.status, RunStatus::Done);
    assert_eq!(bench.read("a.txt"), "ONE\ntwo\nmine too\nfour\nmine\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn repair_is_bounded_and_retry_starts_over_with_the_note() {
    let mut bench = Bench::new().await;
    bench.script(|task, stage| async move {
        let line = task.note.or(task.failure.map(|failure| failure.output)).unwrap_or("first\n".into());
        stage.write("a.txt", &(stage.read("a.txt").await.unwrap() + &line)).await.unwrap();
        Ok(String::new())
    });
    let outcome = bench.run(&step("1", "a.txt", "- check: grep -q right a.txt || { echo wrong; false; }\n")).await;
    assert_eq!((outcome.status, bench.read("a.txt")), (RunStatus::Failed, format!("{LINES}first\nwrong\nwrong\n")));
    let outcome = bench.engine.retry(None, Some("right\n".into()), false, bench.caller.clone()).await.unwrap();
    assert_eq!((outcome.status, bench.read("a.txt")), (RunStatus::Done, format!("{LINES}right\n")));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_read_only_steps_answer_feeds_later_steps() {
    let mut bench = Bench::new().await;
    bench.script(|task, stage| async move {
        match task.earlier.first() {
            None => assert!(stage.write("a.txt", "no").await.is_err()),
            Some(earlier) => stage.write("a.txt", earlier.summary.as_ref().unwrap()).await.unwrap(),
        }
        Ok("the answer".into())
    });
    bench.run(&(step("1", "none", "") + &step("2", "a.txt", ""))).await;
    assert_eq!(bench.read("a.txt"), "the answer\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn parallel_steps_run_together_and_ones_failure_leaves_the_other() {
    let (mut bench, both) = (Bench::new().await, Arc::new(Barrier::new(2)));
    bench.script(move |task, stage| {
        let both = both.clone();
        async move {
            both.wait().await;
            stage.write("b.txt", "done").await.map_err(|refusal| AgentError::Failed(refusal.0))?;
            Ok(task.step.id)
        }
    });
    bench
        .run(&format!("### 1. Both\n- parallel: yes\n\n{}{}", step("1.1", "a.txt", ""), step("1.2", "b.txt", "")))
        .await;
    assert_eq!((bench.states(), bench.read("b.txt")), (vec![StepState::Failed, StepState::Done], "done\n".into()));
}

#[tokio::test(flavor = "multi_thread")]
async fn unlisted_commands_and_wider_scopes_need_the_user() {
    let mut bench = Bench::new().await;
    bench.script(|_, stage| async move {
        stage.edit("a.txt", "two", "TWO").await.ok();
        assert_eq!(stage.run_command("grep -c TWO a.txt").await.unwrap().output, "1\n");
        let failed = |refusal: Refusal| AgentError::Failed(refusal.0);
        stage.widen("b.txt", "it is needed").await.map_err(failed)?;
        stage.run_command("echo new > b.txt").await.map_err(failed).map(|result| result.output)
    });
    assert_eq!(bench.run(&step("1", "a.txt", "- check: grep -c TWO a.txt\n")).await.status, RunStatus::Failed);
    let user = bench.attend();
    assert_eq!((bench.resume().await.status, bench.read("b.txt")), (RunStatus::Done, "new\n".into()));
    assert_eq!(*user.0.lock(), ["it is needed", "echo new > b.txt"]);
    bench.engine.revert(RevertOptions::default(), bench.caller.clone()).await.unwrap();
    assert_eq!([bench.read("a.txt"), bench.read("b.txt")], [LINES, LINES]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sub_plan_stays_within_its_own_scope_and_its_steps() {
    let mut bench = Bench::new().await;
    bench.script(|task, stage| async move {
        if task.step.title == "Improve both" {
            let outside = plan("### 1. Stray\n- create: c.txt\n\n```\nc\n```\n");
            assert!(expand_sub_plan(&stage, &outside).await.unwrap_err().0.contains("out of scope"));
            let fixed = "### 1. Fixed\n- edit: a.txt\n\n```diff\n-one\n+ONE\n```\n\n";
            return Ok(expand_sub_plan(&stage, &plan(&(fixed.to_owned() + &step("2", "b.txt", "")))).await.unwrap());
        }
        stage.write("a.txt", "no").await.unwrap_err();
        stage.write("b.txt", "inner").await.unwrap();
        Ok("inner".into())
    });
    assert_eq!(
        bench.run("### 1. Improve both\n- files: a.txt, b.txt\n\nMake them better.\n").await.status,
        RunStatus::Done
    );
    assert_eq!([bench.read("a.txt"), bench.read("b.txt")], [LINES.replace("one", "ONE"), "inner\n".into()]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_revision_of_later_steps_needs_approval_and_cannot_alter_a_step_that_has_begun() {
    let mut bench = Bench::new().await;
    bench.attend();
    bench.script(|_, stage| async move {
        assert!(
            propose_revision(&stage, &plan(&step("1", "**", "")), "wider").await.unwrap_err().0.contains("has begun")
        );
        propose_revision(&stage, &plan(&(step("1", "none", "") + "### 2. More\n- run: rm b.txt\n")), "more to do")
            .await
            .unwrap();
        Ok(String::new())
    });
    let outcome = bench.run(&step("1", "none", "")).await;
    assert!(matches!(outcome.pause, Some(Pause::Approval { .. })), "{outcome:?}");
    assert_eq!((bench.states(), bench.read("b.txt")), (vec![StepState::Done, StepState::Pending], LINES.into()));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_outside_agent_does_an_approved_step_and_passes_no_gate() {
    let bench = Bench::new().await;
    let mut agent = bench.caller.clone();
    agent.origin.outside_agent = true;
    bench.run(&(step("1", "a.txt", "") + &step("2", "b.txt", "- confirm: yes\n"))).await;
    let (_, stage) = bench.engine.open_step(agent.clone()).await.unwrap();
    stage.edit("a.txt", "one", "ONE").await.unwrap();
    stage.edit("b.txt", "one", "ONE").await.unwrap_err();

    let outcome = bench.engine.finish_step("1".to_owned(), "done".into(), agent.clone()).await.unwrap();
    assert!(matches!(outcome.pause, Some(Pause::Gate { .. })) && bench.read("a.txt").starts_with("ONE"));
    assert!(stage.edit("a.txt", "two", "TWO").await.is_err() && bench.engine.open_step(agent.clone()).await.is_err());
    bench.engine.resume(RunOptions { yes: true, ..RunOptions::default() }, agent).await.unwrap_err();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_direct_edit_is_written_only_once_accepted_and_has_a_checkpoint() {
    let bench = Bench::new().await;
    let stage = bench.engine.draft_edit(bench.caller.clone()).await;
    stage.edit("a.txt", "one", "ONE").await.unwrap();
    assert_eq!((stage.diff().await.len(), bench.read("a.txt")), (1, LINES.into()));
    let outcome = bench.engine.apply_edit("Shout\n### 2. No step", stage, bench.caller.clone()).await.unwrap();
    assert_eq!((outcome.status, bench.states()), (RunStatus::Done, vec![StepState::Done]));
    bench.engine.revert(RevertOptions::default(), bench.caller.clone()).await.unwrap();
    assert_eq!(bench.read("a.txt"), LINES);
}
