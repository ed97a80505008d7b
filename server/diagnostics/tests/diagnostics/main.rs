mod baseline;
mod candidates;
mod common_names;
mod dependencies;
mod grouping;
mod properties;

use cairn_diagnostics::{Report, compare_snapshots};
use cairn_index::Snapshot;
use cairn_language_api::RelPath;

/// Each edit is a path, the text to replace once, and its replacement. An empty text creates the file, and the
/// replacement `DELETE` removes it.
fn check_edits(fixture: &str, edits: &[(&str, &str, &str)]) -> Report {
    let base = cairn_index_fixture::snapshot(fixture);
    let apply_edit = |snapshot: Snapshot, &(path, old, new): &(&str, &str, &str)| {
        let path = RelPath::new(path).unwrap();
        let text = snapshot.read(&path).unwrap().unwrap_or_default();
        assert!(text.contains(old), "{path} lacks `{old}`");
        snapshot.fork([(path, (new != DELETE).then(|| text.replacen(old, new, 1).into()))])
    };
    compare_snapshots(&base, &edits.iter().fold(base.clone(), apply_edit))
}

const DELETE: &str = "\0";

/// Each diagnostic is its code, with `?` for a warning, and its sites.
#[track_caller]
fn assert_diagnostics(fixture: &str, edits: &[(&str, &str, &str)], expected: &[&str]) -> Report {
    let report = check_edits(fixture, edits);
    let format_diagnostic = |diagnostic: &cairn_diagnostics::Diagnostic| {
        let sites: Vec<_> = diagnostic.sites.iter().map(|site| format!("{}:{}", site.file, site.line)).collect();
        format!("{}{} {}", diagnostic.code.as_str(), if diagnostic.is_error() { "" } else { "?" }, sites.join(" "))
    };
    assert_eq!(report.diagnostics.iter().map(format_diagnostic).collect::<Vec<_>>(), expected, "{report:#?}");
    report
}
