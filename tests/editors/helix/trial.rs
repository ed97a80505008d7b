//! A real change to a published crate, made from Helix. It needs the network, so `.ci/editors trial` runs it, not CI.

use std::path::Path;
use std::process::Command;

use cairn_test_support::Project;
use serde_json::Value;

use super::Helix;
use crate::process::{eventually, finish};
use crate::scenarios::Editor;
use crate::wait_for_run;

const CRATE: (&str, &str) = ("semver", "1.0.28");

/// Its move names the wrong file, which a quick fix mends.
const PLAN: &str = "\
# Give matching its own words

## Steps

### 1. Say what it checks
- rename: matches_req -> satisfies

### 2. Name the module for its job
- move: src/evall.rs -> src/matching.rs

### 3. Say what kind of position it is
- rename: src/error.rs::Position -> Segment

### 4. Explain it
- edit: src/matching.rs
- check: cargo check --quiet

```diff
+/// Whether every comparator accepts the version.
 pub(crate) fn satisfies(req: &VersionReq, ver: &Version) -> bool {
```
";

#[test]
#[ignore = "needs Helix, tmux and the network"]
fn a_published_crate_is_changed_and_changed_back() {
    let project = published_crate();
    project.write("plans/words.md", PLAN);
    let mut expected = project.tree();
    let mut helix = Helix::start(&project);
    helix.open("src/lib.rs");
    helix.open("src/eval.rs");
    helix.append(" // Mine.");
    helix.open("plans/words.md");
    helix.apply_fix(9, "Change to `src/eval.rs`");

    helix.choose(1, "Approve and run");
    eventually("the run is over", || {
        helix.command("write-all");
        ["done", "failed"].contains(&project.json(&["status"])["run"]["state"].as_str().unwrap_or_default())
    });
    wait_for_run(&project, "done");
    let moved = project.read("src/matching.rs");
    assert!(moved.contains("// Mine.") && moved.contains("the version.\npub(crate) fn satisfies("));
    assert!(!project.exists("src/eval.rs") && project.read("src/parse.rs").contains("Segment::Major"));

    helix.choose(1, "Revert all steps");
    wait_for_run(&project, "reverted");
    let typed = String::from_utf8_lossy(&expected["src/eval.rs"]).replacen('\n', " // Mine.\n", 1);
    expected.insert("src/eval.rs".into(), typed.into());
    expected.insert("plans/words.md".into(), PLAN.replace("evall", "eval").into());
    helix.command("write-all");
    helix.quit();
    assert!(project.tree() == expected, "{}", project.git(&["diff"]));
}

fn published_crate() -> Project {
    let (name, version) = CRATE;
    let manifest = format!("[package]\nname = \"user\"\nedition = \"2021\"\n[dependencies]\n{name} = \"={version}\"\n");
    let user = Project::new(&[("Cargo.toml", &manifest), ("src/lib.rs", "")]);
    let metadata = finish(Command::new("cargo").args(["metadata", "--format-version", "1"]).current_dir(user.root()));
    let metadata: Value = metadata.success().json();
    let package = metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == name).unwrap();
    let source = Path::new(package["manifest_path"].as_str().unwrap()).with_file_name(".");

    let project = Project::new(&[]);
    finish(project.program("cp").arg("-R").arg(source).arg(".")).success();
    project.commit_all();
    project
}
