//! What a step or a run has newly broken.

use cairn_protocol::check::{Diagnostic, DiagnosticSite, UncheckedFile};
use cairn_protocol::format_list;

use super::text::{format_count, format_number};

/// How many diagnostics an event's text lists. Its data has all of them.
const MAX_LISTED_DIAGNOSTICS: usize = 20;

/// Returns a heading and a line for each diagnostic. `subject` is the step or the run.
pub(super) fn describe_diagnostics(subject: &str, diagnostics: &[Diagnostic], unchecked: &[UncheckedFile]) -> String {
    let mut lines = Vec::from_iter((!diagnostics.is_empty()).then(|| format!("new after {subject}:")));
    for diagnostic in diagnostics.iter().take(MAX_LISTED_DIAGNOSTICS) {
        let severity = if diagnostic.is_error() { "error" } else { "warning" };
        let Diagnostic { file, line, code, message, sites, .. } = diagnostic;
        let mut text = format!("  {file}:{line}: {severity}[{}]: {message}", code.as_str());
        if let [_, other_sites @ ..] = &sites[..]
            && !other_sites.is_empty()
        {
            text += &format!(" (also at {})", format_list(other_sites.iter().map(format_location)));
        }
        lines.push(text);
    }
    let omitted_count = diagnostics.len().saturating_sub(MAX_LISTED_DIAGNOSTICS);
    lines.extend((omitted_count > 0).then(|| format!("  and {} more", format_number(omitted_count))));
    if !unchecked.is_empty() {
        lines.push(format!("not checked for new errors: {}", format_list(unchecked.iter().map(|file| &file.file))));
    }
    lines.join("\n")
}

/// Returns a phrase such as `2 new errors, at a.ts:1, b.ts:4`.
pub(super) fn summarize_errors(errors: &[Diagnostic]) -> String {
    let sites = || errors.iter().flat_map(|error| &error.sites);
    format!("{}, at {}", format_count(sites().count(), "new error"), format_list(sites().map(format_location)))
}

fn format_location(site: &DiagnosticSite) -> String {
    format!("{}:{}", site.file, site.line)
}
