//! Runs a small plan in a scratch directory and prints its events, then reverts it.
//!
//! `cargo run --example events`

use std::sync::Arc;

use cairn_engine::{Caller, Engine, Event, EventKind, PlanText, RevertOptions, RunOptions};
use cairn_index::Index;
use cairn_workspace::{Directories, Workspace};

const PLAN: &str = "# Greet

## Steps

### 1. Write the greeting
- check: echo checked
- create: greeting.txt

```
hello
```
";

fn print(event: &Event) {
    match &event.kind {
        EventKind::StepStarted { title, .. } => println!("started: {title}"),
        EventKind::FilesChanged { files } => files.iter().for_each(|file| println!("{} {}", file.action, file.path)),
        _ => println!("{}", serde_json::json!(event)),
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (project, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let workspace = Workspace::open(project.path(), Directories::under(home.path()))?;
    cairn_index_fixture::register_languages();
    let engine = Engine::open(Index::open(workspace, None), None).await?;
    let caller =
        Caller { events: Arc::new(print), env: Arc::new(std::env::vars().collect()), ..Caller::new("example") };

    let plan = PlanText { path: None, text: PLAN.to_owned() };
    let outcome = engine.run(plan, RunOptions { yes: true, ..RunOptions::default() }, caller.clone()).await?;
    println!("the run is {}", outcome.status);
    engine.revert(RevertOptions::default(), caller).await?;
    Ok(())
}
