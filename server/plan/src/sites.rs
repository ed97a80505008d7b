//! `include-sites:` and `exclude-sites:`, the user's answers to the ambiguous sites of an operation.

use cairn_change::{Occurrence, SiteAnswers, SiteLocation};
use cairn_protocol::plan::Fix;
use cairn_workspace::RelPath;

use crate::model::{Located, Operation, SiteLists};

/// A quick fix names a file, and not its lines, if the file has more sites than this.
const MAX_LISTED_LINES: usize = 20;

/// Reads `FILE:LINE`, or the path of a file or directory.
pub(crate) fn parse_site_location(text: &str) -> Option<SiteLocation> {
    let (path, line) = match text.rsplit_once(':') {
        Some((path, line)) => (path, Some(line.parse().ok().filter(|&line| line > 0)?)),
        None => (text, None),
    };
    Some(SiteLocation { path: RelPath::new(path).ok().filter(|path| !path.is_empty())?, line })
}

impl Operation {
    pub(crate) fn get_site_answers(&self) -> SiteAnswers {
        let parse_list = |list: &[Located]| list.iter().filter_map(|site| parse_site_location(site)).collect();
        self.get_site_lists().map_or_default(|SiteLists { included, excluded }| SiteAnswers {
            included: parse_list(included),
            excluded: parse_list(excluded),
        })
    }

    /// Returns the value of `include-sites:` or `exclude-sites:` that means `location`.
    pub(crate) fn find_site_value(&self, location: &SiteLocation) -> Option<&Located> {
        let lists = self.get_site_lists()?;
        lists.included.iter().chain(&lists.excluded).find(|site| parse_site_location(site).as_ref() == Some(location))
    }
}

/// Returns the fixes that answer all of `sites` in a bullet nested under `operation`.
pub(crate) fn create_site_fixes(plan_text: &str, operation: &Operation, sites: &[Occurrence]) -> Vec<Fix> {
    let subject_start = operation.subject().span.start;
    let line_start = plan_text[..subject_start].rfind('\n').map_or(0, |newline| newline + 1);
    let line = plan_text[line_start..].lines().next().unwrap_or_default();
    let line_end = line_start + line.len();
    let indentation = &line[..line.len() - line.trim_start().len()];
    let newline = if plan_text.contains("\r\n") { "\r\n" } else { "\n" };
    let create_fix = |verb: &str, key: &str, sites: Vec<&Occurrence>| {
        let noun = if sites.len() == 1 { "site" } else { "sites" };
        let bullet = format!("{newline}{indentation}  - {key}: {}", format_sites(&sites));
        (!sites.is_empty()).then(|| Fix::replace(format!("{verb} {} {noun}", sites.len()), line_end..line_end, bullet))
    };
    let include = create_fix("Include", "include-sites", sites.iter().filter(|site| site.is_includable).collect());
    include.into_iter().chain(create_fix("Exclude", "exclude-sites", sites.iter().collect())).collect()
}

fn format_sites(sites: &[&Occurrence]) -> String {
    let mut values = Vec::new();
    for file_sites in sites.chunk_by(|left, right| left.path == right.path) {
        let path = &file_sites[0].path;
        let quote = if path.chars().all(|character| character.is_alphanumeric() || "/._-@".contains(character)) {
            ""
        } else {
            "`"
        };
        match file_sites.len() {
            ..=MAX_LISTED_LINES => {
                values.extend(file_sites.iter().map(|site| format!("{quote}{path}:{}{quote}", site.line)))
            }
            _ => values.push(format!("`{path}`")),
        }
    }
    values.join(", ")
}
