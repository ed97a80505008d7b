//! What `check` finds. A fixture marks each expected finding with `//~ CODE`, and one that is not certain with
//! `//~ CODE?`. Any other finding fails the test.

mod calls;
mod classes;
mod imports;
mod literals;
mod names;
mod unions;
mod valid_code;

use cairn_index::install;
use cairn_language_api::Certainty;

/// Returns the messages, in the order of files and lines.
#[track_caller]
fn assert_findings(fixture: &str) -> Vec<String> {
    let snapshot = cairn_index_fixture::snapshot(fixture);
    let (mut messages, mut failures) = (Vec::new(), Vec::new());
    for file in snapshot.source_files() {
        let text = snapshot.text(file);
        let findings = install(|| snapshot.check_file(file)).expect("the check does not panic");
        for (line_index, line) in text.lines().enumerate() {
            let on_line = findings
                .iter()
                .filter(|finding| text[..finding.span.start as usize].matches('\n').count() == line_index);
            let (actual, line_messages): (Vec<String>, Vec<String>) = on_line
                .map(|finding| {
                    let suffix = if finding.certainty == Certainty::Certain { "" } else { "?" };
                    (format!("{}{suffix}", finding.code.as_str()), finding.message.clone())
                })
                .unzip();
            let expected: Vec<&str> =
                line.split_once("//~ ").map_or(Vec::new(), |(_, codes)| codes.split(", ").collect());
            if actual != expected {
                failures.push(format!("{}: {line}\n    found {actual:?} {line_messages:?}", snapshot.file(file).path));
            }
            messages.extend(line_messages);
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    messages
}
