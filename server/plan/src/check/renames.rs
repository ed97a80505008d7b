//! Works neighbouring renames out together, which costs little more than one.

use std::collections::HashSet;

use cairn_change::ChangeSet;

use super::Checker;
use super::mentions::{file_part, words};
use crate::apply::{find_symbol, last_name, stage};
use crate::{Diagnostic, Operation};

/// Each of them is held as a staging of its own.
const MAX_BATCH_SIZE: usize = 64;

impl Checker<'_> {
    /// Plays the operation that is due.
    pub(super) fn stage(&mut self, operation: &Operation) -> Result<ChangeSet, Diagnostic> {
        if let Some(changes) = self.stage_batched_move(operation) {
            return Ok(changes);
        }
        if matches!(operation, Operation::Rename { .. }) && self.ahead.as_ref().is_some_and(|ahead| ahead.is_empty()) {
            self.prepare_rename_batch(operation);
        }
        let Some(next) = self.ahead.as_mut().and_then(|ahead| ahead.pop_front()) else {
            return stage(self.plan, operation, &mut self.staging);
        };
        self.staging = next;
        Ok(self.staging.take_changes())
    }

    fn prepare_rename_batch(&mut self, first: &Operation) {
        let operations = self.steps[self.begun - 1..].iter().flat_map(|step| &step.operations);
        let upcoming = operations
            .skip_while(|operation| !std::ptr::eq(*operation, first))
            .filter(|operation| operation.command().is_none());
        let (snapshot, mut changed) = (self.staging.snapshot(), HashSet::new());
        let renames = upcoming.take(MAX_BATCH_SIZE).map_while(|operation| {
            let Operation::Rename { symbol, name, .. } = operation else { return None };
            // It is looked up before the earlier renames, so they must have no bearing on its address.
            if words(&symbol[file_part(symbol).map_or(0, str::len)..]).any(|word| changed.contains(word)) {
                return None;
            }
            let found = find_symbol(snapshot, symbol, |_| true).ok()?;
            changed.extend([snapshot.name_of(found), last_name(name)]);
            Some((found, last_name(name), operation.get_site_answers()))
        });
        let renames: Vec<_> = renames.collect();
        if renames.len() > 1 {
            self.ahead = self.staging.stage_rename_batch(&renames).map(Into::into);
        }
    }
}
