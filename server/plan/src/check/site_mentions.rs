//! Reports mentions that no reference accounts for: names in unindexed files, and paths of deleted files.

use cairn_change::{Occurrence, format_occurrences};

use super::Checker;
use crate::sites::create_site_fixes;
use crate::{Code, Diagnostic, Operation, Severity};

impl Checker<'_> {
    /// Reports what the operation that was just staged left unchanged, though it may be related.
    pub(super) fn report_staging_warnings(&mut self, operation: &Operation) {
        let sites = self.staging.take_warnings();
        if !sites.is_empty() {
            let summary = "the old name stays in files that cairn does not index; if they mean the same thing, list them \
                           under `include-sites:`";
            self.report_sites(operation, Severity::Warning, summary, &sites);
        }
    }

    /// Reports the lines that still name a deleted file after the last step.
    pub(super) fn check_deleted_paths(&mut self) {
        let mut operations = Vec::new();
        let mut deletions = Vec::new();
        for operation in self.steps.iter().flat_map(|step| &step.operations) {
            if let Operation::Delete { path, .. } = operation
                && let Ok(path) = self.staging.locate_entry(path)
            {
                operations.push(operation);
                deletions.push((path, operation.get_site_answers()));
            }
        }
        if deletions.is_empty() {
            return;
        }
        for (operation, sites) in operations.into_iter().zip(self.staging.find_deleted_path_mentions(&deletions)) {
            // A flexible step or a command may remove a mention.
            let is_certain = sites.iter().any(|site| self.history.may_have_changed(Some(&site.path)).is_none());
            let severity = if is_certain { Severity::Error } else { Severity::Warning };
            let summary = "these lines still name what this deletes; edit them, or list them under `exclude-sites:`";
            if !sites.is_empty() {
                self.report_sites(operation, severity, summary, &sites);
            }
        }
    }

    fn report_sites(&mut self, operation: &Operation, severity: Severity, summary: &str, sites: &[Occurrence]) {
        let message = format!("{summary}{}", format_occurrences(sites));
        let fixes = create_site_fixes(&self.plan.text, operation, sites);
        let diagnostic = Diagnostic::error(Code::AmbiguousSymbol, operation.subject(), message);
        self.report.diagnostics.push(Diagnostic { severity, fixes, ..diagnostic });
    }
}
