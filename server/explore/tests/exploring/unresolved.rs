use cairn_explore::{
    Explorer, Question, Subject, ToReport, UnresolvedReason, UnresolvedSite, callers, impact, paths, refs,
};

use crate::{MANIFEST, snapshot, symbol};

fn describe_sites(sites: &[UnresolvedSite]) -> Vec<String> {
    sites.iter().map(|site| format!("{}:{} {:?}", site.location.file, site.location.line, site.reason)).collect()
}

#[test]
fn lists_mentions_in_strings_other_languages_and_skipped_files() {
    let minified = "a.send_mail();".repeat(5_000);
    let code = snapshot(&[
        MANIFEST,
        ("src/lib.rs", "#[tauri::command]\nfn send_mail() {}\n"),
        ("web/form.ts", "export const submit = () => invoke('send_mail');\n// 'send_mail'\nlog('send_mail failed');\n"),
        ("web/app.js", &minified),
        ("tools/notify.py", "resend_mail()\nnative.send_mail()\n"),
        ("README.md", "Call `send_mail`.\n"),
        (".env", "HANDLER=send_mail\n"),
    ]);
    let target = symbol(&code, "send_mail");
    let expected = "\
send_mail  src/lib.rs:2
└─ none resolved

Unresolved, so possibly more (3)
  ? submit  web/form.ts:1  (in a string)  export const submit = () => invoke('send_mail');
  ? notify.py  tools/notify.py:2  (not indexed as code)  native.send_mail()
  ? app.js  web/app.js:1  (minified, too large or not parsed)
";
    let links = callers(&code, target, 1);
    assert_eq!(links.report().to_string(), expected);
    let impact = impact(&code, &Subject::Symbol("send_mail".into()), None).unwrap();
    assert!(impact.report().to_string().contains("No user was resolved."));
    let brief = Explorer::default().explore(&code, &Question::new("send_mail")).unwrap();
    assert!(brief.text.contains("possibly more callers of send_mail: web/form.ts:1, "), "{}", brief.text);
    for sites in
        [refs(&code, target, 1).unresolved, paths(&code, None, target).unresolved, impact.unresolved, brief.unresolved]
    {
        assert_eq!(sites, links.unresolved);
    }
}

#[test]
fn reports_no_users_only_without_any_mention() {
    let code = snapshot(&[("a.ts", "function unusedHelper() {}\n"), ("b.py", "unused = helper\n")]);
    let report = impact(&code, &Subject::Symbol("unusedHelper".into()), None).unwrap().report().to_string();
    assert!(report.contains("No users found."), "{report}");
}

#[test]
fn omits_a_common_word_in_text_and_data() {
    let code = snapshot(&[
        ("a.ts", "export function run() {}\nexport function stop() {}\nrun();\nemit('run');\nemit('stop');\n"),
        ("ci.yaml", "steps:\n  - name: \"run\"\n"),
        ("b.py", "# run the tests\n"),
        ("page.html", "<button onclick=\"run()\">\n"),
    ]);
    assert_eq!(describe_sites(&callers(&code, symbol(&code, "run"), 1).unresolved), ["page.html:1 UnindexedFile"]);
    assert_eq!(describe_sites(&callers(&code, symbol(&code, "stop"), 1).unresolved), ["a.ts:5 String"]);
}

#[test]
fn lists_one_site_per_bundle_and_counts_the_rest() {
    let bundle = format!("function f(x) {{\n{}}}\n", "x.closeDoor();\n".repeat(30));
    let code = snapshot(&[
        ("door.ts", "export class A { closeDoor() {} }\nexport class B { closeDoor() {} }\n"),
        ("vendor/bundle.js", &bundle),
        ("z.js", "export function shut(door) { door.closeDoor(); }\n"),
    ]);
    let links = callers(&code, symbol(&code, "A.closeDoor"), 1);
    assert_eq!(describe_sites(&links.unresolved), ["z.js:1 Reference", "vendor/bundle.js:2 Reference"]);
    assert!(links.notes[0].starts_with("29 more"), "{:?}", links.notes);
}

#[test]
fn lists_a_file_that_is_too_large_to_index() {
    let large = format!("{}loadConfig();\n", "// padding\n".repeat(400_000));
    let code = snapshot(&[("a.ts", "export function loadConfig() {}\n"), ("large.ts", &large)]);
    let site = &callers(&code, symbol(&code, "loadConfig"), 1).unresolved[0];
    assert_eq!((site.location.line, site.reason), (400_001, UnresolvedReason::SkippedFile));
}

#[test]
fn points_from_callers_of_a_type_to_refs() {
    let code = snapshot(&[MANIFEST, ("src/lib.rs", "pub struct History;\npub fn load(_: History) {}\n")]);
    let report = callers(&code, symbol(&code, "History"), 1).report().to_string();
    assert!(report.contains("`cairn refs src/lib.rs::History` lists every use of this struct"), "{report}");
}
