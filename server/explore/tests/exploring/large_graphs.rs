use cairn_explore::{ToReport, callers, paths};

use crate::{MANIFEST, snapshot, symbol};

#[test]
fn finds_and_prints_a_path_along_a_long_call_chain() {
    const LENGTH: usize = 4_000;
    let chain: String = (0..LENGTH).map(|index| format!("fn f{index}() {{ f{}(); }}\n", index + 1)).collect();
    let code = snapshot(&[MANIFEST, ("src/main.rs", &format!("fn main() {{ f0(); }}\n{chain}fn f{LENGTH}() {{}}\n"))]);
    let target = symbol(&code, &format!("f{LENGTH}"));
    let result = paths(&code, None, target);
    assert_eq!(result.paths.iter().map(Vec::len).collect::<Vec<_>>(), [LENGTH + 2]);
    assert!(result.report().to_string().lines().all(|line| line.len() < 200));
    assert_eq!(callers(&code, target, u32::MAX).report().lines.len(), LENGTH + 2);
}

#[test]
fn follows_structural_implementers_in_a_wide_layer() {
    const WIDTH: usize = 120;
    let declare = |index| {
        format!(
            "export interface Job{index} {{ run{index}(): void }}\nexport class Impl{index} {{ run{index}() {{ shared(); }} }}\n\
             export function start{index}(job: Job{index}) {{ job.run{index}(); }}\n"
        )
    };
    let code =
        snapshot(&[("jobs.ts", &format!("function shared() {{}}\n{}", (0..WIDTH).map(declare).collect::<String>()))]);
    let links = callers(&code, symbol(&code, "shared"), 2);
    assert_eq!(links.results.iter().filter(|link| link.depth == 2).count(), WIDTH);
}
