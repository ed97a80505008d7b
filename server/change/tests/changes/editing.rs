use cairn_change::edit::{EditError, patch, replace, rewrite};

#[test]
fn a_replacement_takes_the_files_line_ends() {
    assert_eq!(replace("red\r\nblue\r\n", "red\nblue", "red\ngreen\nblue").unwrap(), "red\r\ngreen\r\nblue\r\n");
    assert_eq!(replace("red\r\nblue\r\n", "red", "red\ngreen").unwrap(), "red\r\ngreen\r\nblue\r\n");
    assert_eq!(replace("red\nblue\n", "red\r\nblue", "red\r\ngreen").unwrap(), "red\ngreen\n");
    assert_eq!(replace("a\r\nb\r\nc\r\n", "\nb", "").unwrap(), "a\r\nc\r\n");
}

#[test]
fn untouched_lines_keep_their_own_ends_in_a_mixed_file() {
    let mixed = "a\r\nb\nc\r\nd\n";
    assert_eq!(replace(mixed, "a\nb\nc\nd", "a\nb\nC\nd").unwrap(), "a\r\nb\nC\r\nd\n");
    assert_eq!(rewrite(mixed, "a\nb\nC\nd\n").unwrap(), "a\r\nb\nC\r\nd\n");
    assert_eq!(patch(mixed, " b\n-c\n+C\n d\n").unwrap(), "a\r\nb\nC\r\nd\n");
    assert_eq!(patch(mixed, "-a\n+A\n").unwrap(), "A\r\nb\nc\r\nd\n");
}

#[test]
fn exactly_one_byte_order_mark_remains() {
    let marked = "\u{feff}let a = 1;\n";
    assert_eq!(replace(marked, "let a", "let b").unwrap(), "\u{feff}let b = 1;\n");
    assert_eq!(replace(marked, "\u{feff}let a", "\u{feff}let b").unwrap(), "\u{feff}let b = 1;\n");
    assert_eq!(patch(marked, "+// top\n let a = 1;\n").unwrap(), "\u{feff}// top\nlet a = 1;\n");
    assert_eq!(rewrite(marked, "new\n").unwrap(), "\u{feff}new\n");
    assert_eq!(rewrite(marked, "\u{feff}new\n").unwrap(), "\u{feff}new\n");
    assert_eq!(rewrite("old\n", "\u{feff}new\n").unwrap(), "new\n");
}

#[test]
fn tabs_never_turn_into_spaces() {
    let file = "fn f() {\n\tone();\n}\n";
    let real_line = EditError::Differs { line: 2, found: "\tone();".into(), expected: "    one();".into() };
    assert_eq!(replace(file, "    one();", "    two();"), Err(real_line.clone()));
    assert_eq!(patch(file, " fn f() {\n-    one();\n+    two();\n"), Err(real_line));
    assert_eq!(replace(file, "one();", "two();").unwrap(), "fn f() {\n\ttwo();\n}\n");
    assert!(matches!(rewrite(file, "fn g() {\n    one();\n}\n"), Err(EditError::TabsLost { line: 2, .. })));
}

#[test]
fn an_ambiguous_edit_gives_every_line() {
    let file = "a\ntick();\nb\nc\nd\ne\ntick();\n";
    for outcome in [replace(file, "tick();", "tock();"), patch(file, "@@ -2 +2 @@\n-tick();\n+tock();\n")] {
        assert!(outcome.unwrap_err().to_string().contains("lines 2 and 7"));
    }
    assert_eq!(replace("aaa", "aa", "b"), Err(EditError::Ambiguous { lines: vec![1, 1] }));
}

#[test]
fn the_final_newline_is_kept_unless_the_diff_says_otherwise() {
    assert_eq!(patch("a\nb", "-b\n+c\n").unwrap(), "a\nc");
    assert_eq!(patch("a\r\nb", " b\n+c\n").unwrap(), "a\r\nb\r\nc");
    assert_eq!(patch("a\nb", "-b\n").unwrap(), "a");
    assert_eq!(patch("a\nb", "-b\n\\ No newline at end of file\n+b\n").unwrap(), "a\nb\n");
    assert_eq!(patch("a\nb\n", "-b\n+b\n\\ No newline at end of file\n").unwrap(), "a\nb");
    assert_eq!(rewrite("a", "b\n").unwrap(), "b");
    assert_eq!(rewrite("a\r\n", "b").unwrap(), "b\r\n");
}

#[test]
fn diffs_are_read_the_ways_people_type_them() {
    let file = "fn f() {\n    one();  \n\n    two();\n}\n";
    let wanted = "fn f() {\n    one();  \n\n    three();\n}\n";
    for diff in [
        "diff --git a/f b/f\nindex 1..2 100644\n--- a/f\n+++ b/f\n@@ -90,2 +90,2 @@ fn f\n-    two();\n+    three();\n }\n",
        "\n     one();\n\n-    two();\n+    three();\n\n",
        "    one();\n\n-    two();\n+    three();\n}\n",
        "-    two();  \n+    three();  \n",
        "-     two();\n+     three();\n",
        " fn f() {\n...\n-    two();\r\n+    three();\r\n",
    ] {
        assert_eq!(patch(file, diff).as_deref(), Ok(wanted), "{diff}");
    }
}

#[test]
fn a_diff_that_names_no_single_place_is_refused() {
    for diff in ["+x\n", " a\n", "", "-a\n+x\n@@\n-a\n+y\n"] {
        assert!(matches!(patch("a\nb\n", diff), Err(EditError::Malformed(_))), "{diff}");
    }
    assert_eq!(patch("a\n", "-zebra\n+x\n"), Err(EditError::NotFound));
    assert_eq!(patch("", "+x\n").unwrap(), "x\n");
    let near = patch("const MAX: u32 = 2_000;\n", "-const MAX: u32 = 1_000;\n+x\n").unwrap_err();
    assert!(near.to_string().starts_with("line 1 reads \"const MAX: u32 = 2_000;\""), "{near}");
}

#[test]
fn any_diff_of_a_file_applies_to_it_in_any_style() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let before: Vec<String> = (0..random.usize(1..30)).map(|line| format!("\tline é {line}")).collect();
        let mut after = vec!["first".to_owned(); random.usize(0..2)];
        for (number, line) in before.iter().enumerate() {
            match random.u8(0..8) {
                0 if number > 0 => {}
                1 => after.extend([line.clone(), format!("+ new {number}")]),
                2 => after.push(format!("-- changed {number}")),
                _ => after.push(line.clone()),
            }
        }
        let (mark, end, last) =
            (["", "\u{feff}"][random.usize(0..2)], ["\n", "\r\n"][random.usize(0..2)], random.bool());
        let last = last || before.len() == 1;
        let saved = |lines: &[String]| format!("{mark}{}{}", lines.join(end), if last { end } else { "" });
        let [old, new] = [&before, &after].map(|lines| lines.join("\n") + "\n");
        let diff =
            similar::TextDiff::from_lines(&old, &new).unified_diff().context_radius(random.usize(1..4)).to_string();
        if before != after {
            assert_eq!(patch(&saved(&before), &diff).unwrap(), saved(&after), "seed {seed}");
        }
        assert_eq!(rewrite(&saved(&before), &new).unwrap(), saved(&after), "seed {seed}");
        assert_eq!(replace(&saved(&before), old.trim_end(), new.trim_end()).unwrap(), saved(&after), "seed {seed}");
    }
}
