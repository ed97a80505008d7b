use cairn_index::Skipped;
use cairn_language_api::Rejected;

use crate::disk::Project;

#[test]
fn files_past_the_limits_are_listed_and_the_rest_can_be_queried() {
    let project = Project::new("");
    for number in 0..5_000 {
        project.write(&format!("made/{}/{number}.ts", number % 50), format!("export const v{number} = 1;"));
    }
    project.write("bundle.js", "f();".repeat(5 << 20));
    project.write("vendor.js", "f();".repeat(100_000));
    let nested = format!("{}1{}", "[".repeat(10_000), "]".repeat(10_000));
    project.write("deep.rs", format!("const X: u8 = {nested};"));
    project.write("deep.ts", format!("const x = {nested};"));

    let (snapshot, totals) = project.index.complete().unwrap();

    let skipped: Vec<_> =
        snapshot.files().filter_map(|(_, it)| Some((it.path.as_str(), it.skipped.clone()?))).collect();
    let too_deep = Skipped::Rejected(Rejected::TooDeep);
    let expected = [
        ("bundle.js", Skipped::TooLarge),
        ("deep.rs", too_deep.clone()),
        ("deep.ts", too_deep),
        ("vendor.js", Skipped::Minified),
    ];
    assert_eq!(skipped, expected);
    assert_eq!(totals.files, 5_000);
    assert_eq!(project.places("v4321"), ["made/21/4321.ts:1"]);
}

#[test]
fn source_as_people_save_it_gives_the_same_answers() {
    let project = Project::new("");
    let forms: [&[u8]; 3] = [
        b"\xef\xbb\xbf// One.\nexport function f() {}\nf();\n",
        b"// One.\r\nexport function f() {}\r\nf();",
        b"// Caf\xe9.\nexport function f() {}\nf();\n",
    ];
    for form in forms {
        project.write("a.ts", form);
        assert_eq!((project.places("f"), project.callers("f")), (vec!["a.ts:2".to_owned()], vec!["a.ts:3".to_owned()]));
    }
}
