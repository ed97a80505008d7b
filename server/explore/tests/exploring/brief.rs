use cairn_explore::{Brief, Error, Explorer, Question};

use crate::{SHOP, snapshot};

fn ask(budget: usize, depth: u32) -> Result<Brief, Error> {
    let question = Question { budget: Some(budget), depth: Some(depth), ..Question::new("how are cents rounded?") };
    Explorer::default().explore(&snapshot(SHOP), &question)
}

#[test]
fn a_roomy_brief_has_the_code_and_the_path_from_an_entry_point() {
    let brief = ask(2_000, 4).unwrap();
    assert!(brief.text.starts_with("## round_cents src/util.rs:4\n```rust\n/// Rounds"), "{}", brief.text);
    assert!(brief.text.contains("(cents + 2) / 5 * 5") && !brief.text.contains("Left out"), "{}", brief.text);
    let names: Vec<&str> = brief.paths[0].iter().map(|hop| hop.location.name.as_str()).collect();
    assert_eq!(names, ["create_order", "place", "save", "round_cents"]);
    assert!(brief.text.contains("- [route /orders] create_order (src/api.rs:6) → place"), "{}", brief.text);
}

#[test]
fn the_depth_bounds_the_paths() {
    assert_eq!(ask(2_000, 0).unwrap().paths.len(), 0);
    assert_eq!(ask(2_000, 1).unwrap().paths[0].len(), 2);
}

#[test]
fn every_budget_is_kept_bodies_go_before_signatures_and_omissions_are_stated() {
    let whole = ask(2_000, 4).unwrap().text;
    for budget in (20..400).step_by(7) {
        let Brief { text, results, .. } = ask(budget, 4).unwrap();
        assert!(text.chars().count() <= budget * 4, "{budget}: {text}");
        assert!(text == whole || text.contains("Left out: "), "{budget}: {text}");
        assert!(budget < 40 || text.contains("pub fn round_cents(cents: u32) -> u32"), "{budget}: {text}");
        assert!(results.iter().all(|hit| text.contains(&format!("{}:{}", hit.location.file, hit.location.line))));
    }
    assert!(matches!(ask(3, 4), Err(Error::SmallBudget { .. })));
}

#[test]
fn a_long_body_that_does_not_fit_is_cut_to_the_lines_around_the_match() {
    let filler = "    advance_the_counter();\n".repeat(100);
    let code = format!("pub fn run() {{\n{filler}    rotate_logs();\n{filler}}}\n");
    let question = Question { budget: Some(400), ..Question::new("where are logs rotated?") };
    let text = Explorer::default().explore(&snapshot(&[("src/run.rs", &code)]), &question).unwrap().text;
    assert!(text.contains("// from line 94; it ends at 203\n") && text.contains("    rotate_logs();\n"), "{text}");
    assert!(text.contains("Left out: 1 body"), "{text}");
}
