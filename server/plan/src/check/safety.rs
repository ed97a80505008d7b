//! Checks that an operation can be reverted, and that it exposes no ignored file unannounced.

use cairn_change::{ChangeSet, Content};
use cairn_workspace::Settings;

use super::Checker;
use crate::{Code, Diagnostic, Operation};

impl Checker<'_> {
    /// Reports a file in `changes` that is too large to checkpoint.
    pub(super) fn check_file_sizes(&mut self, operation: &Operation, changes: &ChangeSet) {
        let Some(workspace) = self.start.workspace() else { return };
        // An invalid config file is reported by the command that would run the plan.
        let load_limit = || Settings::load(workspace.directories()).unwrap_or_default().checkpoints.max_file_bytes;
        let max_file_bytes = *self.max_file_bytes.get_or_init(load_limit);
        let oversized_file = changes.iter().find_map(|(path, change)| {
            let size = match &change.before {
                Content::Absent => return None,
                Content::Text(text) => text.len() as u64,
                Content::Opaque => workspace.absolute(path).symlink_metadata().ok()?.len(),
            };
            (size > max_file_bytes).then_some((path, size))
        });
        if let Some((path, size)) = oversized_file {
            let message = format!(
                "{path} is too large to checkpoint ({size} bytes, above {max_file_bytes}), so this could not be \
                 reverted; raise the setting checkpoints.max_file_bytes, or change it by hand"
            );
            self.report.diagnostics.push(Diagnostic::error(Code::UnsafeChange, operation.subject(), message));
        }
    }

    /// Warns at the first `rename` or `move` if the index may lack tracked files that refer to its subject.
    pub(super) fn check_tracked_files_are_known(&mut self) {
        let mut operations = self.steps.iter().flat_map(|step| &step.operations);
        let refactoring =
            operations.find(|operation| matches!(operation, Operation::Rename { .. } | Operation::Move { .. }));
        let (Some(operation), Some(workspace)) = (refactoring, self.start.workspace()) else { return };
        for warning in workspace.list_git_warnings() {
            let message = format!("this may miss references: {warning}");
            self.report.diagnostics.push(Diagnostic::warning(Code::MissedCaller, operation.subject(), message));
        }
    }

    /// A plan that spells out a change to an ignore file may mean to expose files, so this is a warning.
    pub(super) fn check_exposed_files(&mut self, operation: &Operation, changes: &ChangeSet) {
        if operation.block().is_none() {
            return;
        }
        let exposed_files = self.staging.find_exposed_files(changes);
        if !exposed_files.is_empty() {
            let paths: Vec<&str> = exposed_files.iter().map(|path| path.as_str()).collect();
            let message = format!("this makes ignored files visible to git or to models: {}", paths.join(", "));
            self.report.diagnostics.push(Diagnostic::warning(Code::UnsafeChange, operation.subject(), message));
        }
    }
}
