//! What is broken in one snapshot that was not in another.
//!
//! Suppose that `fn f(a: u32)` in `a.rs` gains a parameter, and that `main.rs` calls `f(1)`.
//!
//! 1. `change` finds that `a.rs` differs, and in it the header of `f`.
//! 2. `candidates` selects the files that this can affect: `a.rs`, and those that mention `f`.
//! 3. Each language checks its candidates, and finds that the call in `main.rs` lacks an argument.
//! 4. `checking` rates each finding by what changed, and `baseline` drops those that the base snapshot has too.
//! 5. `report` groups the rest by cause: one diagnostic for `f`, with a site for each call.

mod baseline;
mod candidates;
mod change;
mod checking;
mod declarations;
mod line_map;
mod problem;
mod report;
mod unchecked;
mod uses;

use cairn_index::{Snapshot, install};
pub use cairn_protocol::check::{Cause, Code, Diagnostic, DiagnosticSite, Report, Severity, UncheckedFile};

use crate::change::Change;

/// Returns what is broken in `current` and not in `base`. It blocks, for a time that grows with the change.
///
/// Texts are read from the snapshots, so `base` must hold the old text of each file that differs: make it a
/// [`Snapshot::fork`] of `current`, or the other way round.
pub fn compare_snapshots(base: &Snapshot, current: &Snapshot) -> Report {
    install(|| {
        let change = Change::between(base, current);
        let unindexed_users = unchecked::read_unindexed_users(&change);
        let extended = (!unindexed_users.is_empty())
            .then(|| [base, current].map(|snapshot| snapshot.fork(unindexed_users.clone())));
        let change = extended.as_ref().map_or(change, |[base, current]| Change::between(base, current));
        let candidates = candidates::select_candidates(&change);
        let (problems, failed_files) = checking::find_problems(&change, &candidates);
        Report {
            diagnostics: report::group_problems(&change, &candidates, problems),
            changed_file_count: change.files.len(),
            checked_file_count: candidates.files.len(),
            unchecked: unchecked::list_unchecked_files(&change, &failed_files),
        }
    })
}
