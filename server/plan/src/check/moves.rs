//! Verifies consecutive moves together, since each verification costs time in proportion to the workspace.

use cairn_change::{ChangeSet, MoveBatch};

use super::Checker;
use crate::{Operation, SiteLists};

impl Checker<'_> {
    /// Stages `operation` if it is a move that belongs to a batch. Otherwise returns `None`.
    pub(super) fn stage_batched_move(&mut self, operation: &Operation) -> Option<ChangeSet> {
        if !matches!(operation, Operation::Move { .. }) {
            return None;
        }
        if self.move_batch.is_empty() && self.unbatched_move_count == 0 {
            let operations = self.steps[self.begun - 1..].iter().flat_map(|step| &step.operations);
            let moves = operations
                .skip_while(|other| !std::ptr::eq(*other, operation))
                .filter(|other| other.command().is_none())
                .map_while(|other| match other {
                    Operation::Move { from, to, sites } if *sites == SiteLists::default() => {
                        Some((from.as_str(), to.as_str()))
                    }
                    _ => None,
                });
            match MoveBatch::prepare(&mut self.staging, moves) {
                Ok(batch) => self.move_batch = batch,
                Err(move_count) => self.unbatched_move_count = move_count,
            }
        }
        self.unbatched_move_count = self.unbatched_move_count.saturating_sub(1);
        self.move_batch.stage_next_move(&mut self.staging)
    }
}
