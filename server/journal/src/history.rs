//! A run's checkpoints, indexed so that no lookup scans them all.

use std::collections::BTreeMap;
use std::sync::Arc;

use cairn_workspace::RelPath;

use crate::checkpoint::{Cause, Checkpoint, StepKey};

#[derive(Clone, Debug, Default)]
pub struct History {
    checkpoints: Vec<Arc<Checkpoint>>,
    by_step: BTreeMap<StepKey, Vec<u32>>,
    /// For each reverted checkpoint, the revert.
    undone: BTreeMap<u32, u32>,
    /// For each checkpoint that was ever reverted, its reverts and their redos, oldest first.
    reversals: BTreeMap<u32, Vec<u32>>,
    /// The reverts that can be cancelled, the latest last.
    reverts: Vec<u32>,
    /// For each file, the checkpoints that changed its buffer, oldest first.
    buffer_edits: BTreeMap<RelPath, Vec<u32>>,
}

impl History {
    pub fn all(&self) -> &[Arc<Checkpoint>] {
        &self.checkpoints
    }

    pub fn get(&self, number: u32) -> Option<&Arc<Checkpoint>> {
        self.checkpoints.get(number as usize)
    }

    pub fn is_undone(&self, number: u32) -> bool {
        self.undone.contains_key(&number)
    }

    /// Whether checkpoint `number` was applied right after checkpoint `moment`.
    pub fn was_applied(&self, number: u32, moment: u32) -> bool {
        let reversals = self.reversals.get(&number).map_or(&[][..], Vec::as_slice);
        number <= moment && reversals.partition_point(|&reversal| reversal <= moment).is_multiple_of(2)
    }

    /// The revert that undid a checkpoint.
    pub fn find_revert(&self, number: u32) -> Option<&Arc<Checkpoint>> {
        self.get(*self.undone.get(&number)?)
    }

    /// The steps' checkpoints that have not been reverted, oldest first.
    pub fn applied(&self) -> impl DoubleEndedIterator<Item = &Arc<Checkpoint>> {
        self.checkpoints.iter().filter(|checkpoint| checkpoint.step().is_some() && !self.is_undone(checkpoint.number))
    }

    /// One step's checkpoints that have not been reverted, oldest first.
    pub fn applied_by(&self, step: StepKey) -> impl DoubleEndedIterator<Item = &Arc<Checkpoint>> {
        let numbers = self.by_step.get(&step).into_iter().flatten();
        numbers.filter(|number| !self.is_undone(**number)).filter_map(|&number| self.get(number))
    }

    /// The reverts that a redo can cancel, the latest first.
    pub fn reverts(&self) -> impl Iterator<Item = &Arc<Checkpoint>> {
        self.reverts.iter().rev().filter_map(|&number| self.get(number))
    }

    /// The checkpoints that a revert undid.
    pub fn reverted_by(&self, revert: u32) -> impl DoubleEndedIterator<Item = &Arc<Checkpoint>> {
        let numbers = match self.get(revert).map(|revert| &revert.cause) {
            Some(Cause::Revert(numbers)) => numbers.as_slice(),
            _ => &[],
        };
        numbers.iter().filter_map(|&number| self.get(number))
    }

    /// The numbers of the checkpoints that changed each file's buffer since the file was last removed.
    pub fn buffer_edits(&self) -> &BTreeMap<RelPath, Vec<u32>> {
        &self.buffer_edits
    }

    pub(crate) fn push(&mut self, checkpoint: Arc<Checkpoint>) {
        let number = checkpoint.number;
        match &checkpoint.cause {
            Cause::Revert(numbers) => {
                for &undone in numbers {
                    self.undone.insert(undone, number);
                    self.reversals.entry(undone).or_default().push(number);
                }
                self.reverts.push(number);
            }
            Cause::Redo(revert) => {
                for (redone, _) in self.undone.extract_if(.., |_, undone_by| undone_by == revert) {
                    self.reversals.entry(redone).or_default().push(number);
                }
                self.reverts.retain(|other| other != revert);
            }
            // A step that has run again must not get its earlier work as well.
            Cause::Step(step) => {
                for revert in self.by_step.get(step).into_iter().flatten().filter_map(|own| self.undone.get(own)) {
                    self.reverts.retain(|other| other != revert);
                }
            }
            Cause::Strays(_) | Cause::Ignored(_) | Cause::External(_) | Cause::Reapply(_) => {}
        }
        if let Some(step) = checkpoint.step() {
            self.by_step.entry(step).or_default().push(number);
        }
        for delta in &checkpoint.files {
            if delta.in_editor {
                self.buffer_edits.entry(delta.path.clone()).or_default().push(number);
            } else if delta.after.is_none() {
                self.buffer_edits.remove(&delta.path);
            }
        }
        self.checkpoints.push(checkpoint);
    }
}
