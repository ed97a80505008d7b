//! Questions about a plan's goal tree.

use std::collections::{HashMap, HashSet};

use cairn_change::{Bounds, Patterns};

use crate::model::LookupTables;
use crate::{ArtifactKind, Plan, Step, StepKind};

impl Plan {
    /// The steps, without the phases, in the order they run.
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.nodes.iter().filter(|node| node.kind != StepKind::Phase)
    }

    /// The step or phase with this number. `2.` and `2` are the same.
    pub fn node(&self, id: &str) -> Option<&Step> {
        self.get_lookup_tables().positions.get(id.trim_end_matches('.')).map(|&position| &self.nodes[position])
    }

    /// The step or phase whose own text holds this byte.
    pub fn node_at(&self, offset: usize) -> Option<&Step> {
        let node = self.nodes[..self.nodes.partition_point(|node| node.span.start <= offset)].last()?;
        (offset < node.span.end || node.span.end == self.text.len()).then_some(node)
    }

    /// The steps of a phase, in order; for a step, itself.
    pub fn steps_under<'a>(&'a self, node: &'a Step) -> Vec<&'a Step> {
        if node.children.is_empty() {
            return vec![node];
        }
        node.children.iter().flat_map(|&child| self.steps_under(&self.nodes[child])).collect()
    }

    /// The phases around a node, innermost first.
    pub fn phases_of<'a>(&'a self, node: &Step) -> impl Iterator<Item = &'a Step> + use<'a> {
        let parent = |node: &Step| node.parent.map(|parent| &self.nodes[parent]);
        std::iter::successors(parent(node), move |node| parent(node))
    }

    /// The phases whose first step this is.
    pub(crate) fn phases_opened_by<'a>(&'a self, step: &'a Step) -> impl Iterator<Item = &'a Step> {
        let opened = |node: &&'a Step| {
            Some(&self.nodes[node.parent?]).filter(|phase| self.nodes[phase.children[0]].span == node.span)
        };
        std::iter::successors(Some(step), opened).skip(1)
    }

    /// The steps that come `after:` this one, directly or through others, in order.
    pub fn dependents(&self, step: &Step) -> Vec<&Step> {
        let mut reached = HashSet::new();
        let mut found = Vec::new();
        for other in self.steps() {
            let depends = other.id != step.id && other.after.iter().any(|id| reached.contains(id.as_str()));
            if depends || other.id == step.id {
                reached.insert(other.id.as_str());
                reached.extend(self.phases_of(other).map(|phase| phase.id.as_str()));
            }
            found.extend(depends.then_some(other));
        }
        found
    }

    /// The node as its author wrote it, heading included.
    pub fn wording(&self, node: &Step) -> &str {
        self.text[node.span.clone()].trim_end()
    }

    /// What a line added to the plan should end with.
    pub(crate) fn line_end(&self) -> &'static str {
        if self.text.split('\n').next().is_some_and(|line| line.ends_with('\r')) { "\r\n" } else { "\n" }
    }

    pub(crate) fn get_lookup_tables(&self) -> &LookupTables {
        self.lookup_tables.get_or_init(|| {
            let lists = [&self.scope.include, &self.scope.exclude, &self.scope.generated];
            let [include, exclude, generated] =
                lists.map(|list| Patterns::new(list.iter().map(|pattern| pattern.as_str())));
            let created_artifacts =
                self.artifacts.iter().filter(|artifact| artifact.kind == Some(ArtifactKind::Create));
            LookupTables {
                // Of two nodes with one number, the first wins.
                positions: self
                    .nodes
                    .iter()
                    .enumerate()
                    .rev()
                    .map(|(position, node)| (node.id.clone(), position))
                    .collect(),
                scope_bounds: Bounds { include, exclude, generated, ..Bounds::default() },
                created_artifacts: created_artifacts.map(|artifact| artifact.path.value.clone()).collect(),
            }
        })
    }

    /// Positions in [`nodes`](Self::nodes), by number.
    pub(crate) fn positions(&self) -> HashMap<&str, usize> {
        self.nodes.iter().enumerate().map(|(position, node)| (node.id.as_str(), position)).collect()
    }
}
