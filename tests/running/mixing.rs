//! Steps, the user's edits, reverts, redos and restarts in random order.

use cairn_test_support::Project;

use crate::*;

const STEPS: usize = 6;
const FILES: [&str; 2] = ["a.txt", "src/b.txt"];

/// Step `n` owns the line `step n`, and the user appends to that if the step is done, or else to `user n`.
#[test]
fn no_mix_of_steps_edits_reverts_and_redos_loses_a_byte_that_the_user_wrote() {
    let (mut reverts, mut refusals) = (0, 0);
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let start: String = (1..=STEPS).map(|n| format!("step {n}\n-\nuser {n}\n-\n")).collect();
        let project = Project::new(&FILES.map(|file| (file, start.as_str())));
        let step = |n: usize| match n % 3 {
            0 => command(
                n as u32,
                &format!("sed 's/^step {n}$/STEP {n}/' {0} > ../new && cat ../new > {0}", FILES[n % 2]),
                "",
            ),
            _ => edit(n, FILES[n % 2], &format!("step {n}"), &format!("STEP {n}"), ""),
        };
        let plan = project.plan(&(1..=STEPS).map(step).collect::<String>());
        let mut typed: Vec<(&str, String)> = Vec::new();

        for turn in 0..40 {
            let (n, before) = (random.usize(1..=STEPS), project.tree());
            let request: &[&str] = match random.u8(..12) {
                0..3 => &["run", &plan, "--yes", "--only", &n.to_string()],
                3..6 => &["revert", &n.to_string()],
                6 => &["revert", "--all"],
                7..9 => &["redo"],
                9 => &["stop"],
                _ => {
                    let (file, word) = (FILES[n % 2], format!(" <{turn}>"));
                    let on_step = Some(format!("STEP {n}")).filter(|line| project.read(file).contains(line));
                    let line = on_step.unwrap_or(format!("user {n}"));
                    project.write(file, project.read(file).replace(&line, &(line.clone() + &word)));
                    typed.push((file, word));
                    continue;
                }
            };
            let outcome = project.cairn(request);
            let context = format!("seed {seed}, turn {turn}: {request:?}\n{outcome:?}");
            if outcome.code == 1 {
                assert_eq!(project.tree(), before, "{context}");
                refusals += usize::from(outcome.stderr.contains("conflict"));
            }
            reverts += usize::from(outcome.code == 0 && request[0] == "revert");
            for (file, word) in &typed {
                assert_eq!(project.read(file).matches(word).count(), 1, "{word} in {context}");
            }
            // Once there is a second run, either may have made a step's change.
            let log = project.json(&["log", "--all"]);
            let only_run = log["runs"].as_array().filter(|runs| runs.len() == 1);
            for (step, n) in only_run.into_iter().flat_map(|runs| runs[0]["steps"].as_array().unwrap()).zip(1usize..) {
                let is_there = project.read(FILES[n % 2]).contains(&format!("STEP {n}"));
                assert_eq!(is_there, step["state"] == "done", "step {n} in {context}");
            }
        }
    }
    assert!(reverts >= 5 && refusals >= 1, "{reverts} reverts went through, and {refusals} met a conflict");
}
