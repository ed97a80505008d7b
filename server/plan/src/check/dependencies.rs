//! Checks `after:`.

use std::collections::{HashMap, HashSet};

use crate::{Code, Diagnostic, Fix, FixEdit, Plan, Step};

pub(super) fn check(plan: &Plan) -> Vec<Diagnostic> {
    let positions = plan.positions();
    let mut diagnostics = Vec::new();
    for node in &plan.nodes {
        for id in node.after.iter().filter(|id| node.span.contains(&id.span.start)) {
            let Some(needed) = positions.get(id.as_str()).map(|&position| &plan.nodes[position]) else {
                let message = format!("there is no step {}; `after:` takes the numbers of earlier headings", id.value);
                diagnostics.push(Diagnostic::error(Code::UnknownStep, id, message));
                continue;
            };
            if extent(plan, needed).end <= node.span.start {
                continue;
            }
            diagnostics.push(if leads_back(plan, &positions, needed, node) {
                let message =
                    format!("{} waits for {}, which waits for it in turn; remove one `after:`", node.id, needed.id);
                Diagnostic::error(Code::Cycle, id, message)
            } else {
                let message = format!("steps run in the order written, and {} comes later; put it first", needed.id);
                let fixes = move_after(plan, node, needed).into_iter().collect();
                Diagnostic { fixes, ..Diagnostic::error(Code::Order, id, message) }
            });
        }
    }
    diagnostics
}

/// Whether `from` cannot be finished before `to` has begun.
fn leads_back(plan: &Plan, positions: &HashMap<&str, usize>, from: &Step, to: &Step) -> bool {
    let (goal, mut seen, mut pending) = (extent(plan, to), HashSet::new(), vec![from]);
    while let Some(node) = pending.pop() {
        if goal.contains(&node.span.start) {
            return true;
        }
        let needed = node.after.iter().filter_map(|id| positions.get(id.as_str())).chain(&node.children);
        pending.extend(needed.filter(|&&position| seen.insert(position)).map(|&position| &plan.nodes[position]));
    }
    false
}

/// The text of a node and of everything under it.
fn extent(plan: &Plan, node: &Step) -> std::ops::Range<usize> {
    let last = std::iter::successors(Some(node), |node| node.children.last().map(|&child| &plan.nodes[child])).last();
    node.span.start..last.unwrap_or(node).span.end
}

/// The fix that puts `node` after `other`. Numbers stay, so that every `after:` keeps its meaning; so do phases, by
/// moving the two nodes around them that are siblings.
pub(super) fn move_after(plan: &Plan, node: &Step, other: &Step) -> Option<Fix> {
    let lineage = |node| std::iter::once(node).chain(plan.phases_of(node));
    let (node, other) =
        lineage(node).find_map(|node| Some((node, lineage(other).find(|other| other.parent == node.parent)?)))?;
    let (from, to) = (extent(plan, node), extent(plan, other).end);
    let gap =
        if plan.text[..to].ends_with("\n\n") || plan.text[..to].ends_with("\n\r\n") { "" } else { plan.line_end() };
    let edits = vec![
        FixEdit { span: from.clone(), text: String::new() },
        FixEdit { span: to..to, text: format!("{gap}{}", &plan.text[from.clone()]) },
    ];
    (from.end < to).then(|| Fix { title: format!("Move {} after {}", node.id, other.id), edits })
}
