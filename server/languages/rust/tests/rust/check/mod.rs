//! What `check` finds. Each expected finding is a comment on the line that rustc reports.

mod calls;
mod impls;
mod names;
mod patterns;
mod privacy;
mod types;

use cairn_language_api::Certainty;

const MANIFEST: &str = "//- Cargo.toml\n[package]\nname = \"app\"\n";

/// Asserts that the findings are exactly those in the `//~ CODE, CODE` comments. A code ends with `?` for
/// [`Certainty::IfChanged`] and with `??` for [`Certainty::Possible`]. Returns their messages.
#[track_caller]
fn assert_findings(fixture: &str) -> Vec<String> {
    let has_manifest = fixture.contains("//- Cargo.toml");
    let snapshot = cairn_index_fixture::snapshot(&[if has_manifest { "" } else { MANIFEST }, fixture].concat());
    let mut differences = Vec::new();
    let mut messages = Vec::new();
    for file in snapshot.source_files() {
        let text = snapshot.text(file);
        let findings = cairn_index::install(|| snapshot.check_file(file)).expect("the check does not panic");
        for (index, line) in text.lines().enumerate() {
            let is_on_line = |offset: u32| text[..offset as usize].matches('\n').count() == index;
            let findings: Vec<_> = findings.iter().filter(|finding| is_on_line(finding.span.start)).collect();
            let mut actual: Vec<String> = findings
                .iter()
                .map(|finding| match finding.certainty {
                    Certainty::Certain => finding.code.as_str().to_owned(),
                    Certainty::Likely | Certainty::IfChanged => format!("{}?", finding.code.as_str()),
                    Certainty::Possible => format!("{}??", finding.code.as_str()),
                })
                .collect();
            actual.dedup();
            if actual.join(", ") != line.split_once("//~ ").map_or("", |(_, expected)| expected) {
                differences.push(format!("{}: `{}` has {findings:?}", snapshot.file(file).path, line.trim()));
            }
            messages.extend(findings.iter().map(|finding| finding.message.clone()));
        }
    }
    assert!(differences.is_empty(), "\n{}", differences.join("\n"));
    messages
}
