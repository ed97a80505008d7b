//! Joins a plan's tree with the progress of its run.

use std::collections::HashMap;

use cairn_plan::{Plan, Step};
use cairn_protocol::plan::Goal;
use cairn_protocol::run::{RunView, StepState};

/// Returns the top-level goals.
pub(super) fn build_goals(plan: &Plan, run: Option<&RunView>) -> Vec<Goal> {
    let steps = run.into_iter().flat_map(|run| &run.steps);
    let states = steps.map(|step| (step.id.as_str(), step.state)).collect();
    plan.nodes.iter().filter(|node| node.parent.is_none()).map(|node| build_goal(plan, node, &states)).collect()
}

fn build_goal(plan: &Plan, node: &Step, states: &HashMap<&str, StepState>) -> Goal {
    let children: Vec<_> = node.children.iter().map(|&child| build_goal(plan, &plan.nodes[child], states)).collect();
    let (state, done, total) = if children.is_empty() {
        let state = states.get(node.id.as_str()).copied().unwrap_or_default();
        (state, usize::from(state == StepState::Done), 1)
    } else {
        (
            aggregate_state(&children),
            children.iter().map(|child| child.done).sum(),
            children.iter().map(|child| child.total).sum(),
        )
    };
    let gate = node.gates.iter().find(|gate| gate.id == node.id).map(|gate| gate.reason.clone());
    let verdict = node.manual.as_ref().filter(|_| children.is_empty()).map(|text| format!("asks: {}", text.value));
    let files = node.files.iter().filter(|_| children.is_empty()).map(|files| {
        let paths: Vec<_> = files.iter().map(|path| path.as_str()).collect();
        format!("files: {}", if paths.is_empty() { "none".to_owned() } else { paths.join(", ") })
    });
    let checks = node.checks.iter().filter(|_| children.is_empty()).map(|check| format!("check: {}", check.value));
    Goal {
        id: node.id.clone(),
        title: node.title.clone(),
        line: node.heading.line,
        kind: node.kind,
        risk: node.risk,
        gate: gate.or(verdict),
        after: node.after.iter().filter(|id| node.span.contains(&id.span.start)).map(|id| id.value.clone()).collect(),
        actions: node.operations.iter().map(ToString::to_string).chain(files).chain(checks).collect(),
        state,
        done,
        total,
        children,
    }
}

/// Returns the highest-priority state among the `children` of a phase.
fn aggregate_state(children: &[Goal]) -> StepState {
    use StepState::{Discarded, Done, Failed, Paused, Pending, Reverted, Running, Skipped, Unsaved};
    let by_priority = [Running, Failed, Discarded, Paused, Unsaved, Pending, Reverted, Done, Skipped];
    by_priority.into_iter().find(|&state| children.iter().any(|child| child.state == state)).unwrap_or_default()
}
