//! One text of a run's plan, as the list of steps to execute.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use cairn_journal::StepKey;
use cairn_plan::{Gate, Located, Plan, RevisionStatus, Step, StepKind, is_irreversible};
use serde_json::json;

use super::step::Attempt;

const SETUP: &str = "setup";
const VERIFICATION: &str = "verification";

/// Each step's key, by its number.
pub type Keys = BTreeMap<String, StepKey>;

pub struct Revision {
    pub plan: Arc<Plan>,
    /// The plan's steps, between a worktree's setup and the Verification section.
    pub slots: Vec<Slot>,
    /// The indices in `slots` of each step and phase, by its number.
    ranges: HashMap<String, Range<usize>>,
    indices: HashMap<StepKey, usize>,
}

/// A step with the key that identifies it across revisions.
pub struct Slot {
    pub key: StepKey,
    pub kind: SlotKind,
    pub step: Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    Setup,
    Numbered,
    Verification,
}

impl Slot {
    pub fn is_numbered(&self) -> bool {
        self.kind == SlotKind::Numbered
    }

    pub fn is_flexible(&self) -> bool {
        self.step.kind == StepKind::Flexible
    }

    /// The hash of what decides the step's changes. A fixed step's prose is only a comment.
    pub fn compute_work_hash(&self) -> String {
        let operations = self.step.operations.iter();
        let operations: Vec<_> = operations
            .map(|operation| json!([operation.to_string(), operation.block().map(|block| &block.value)]))
            .collect();
        let prose = self.is_flexible().then(|| self.step.prose.split_whitespace().collect::<Vec<_>>());
        compute_short_hash(&json!([operations, prose]))
    }

    pub fn compute_check_hash(&self) -> String {
        compute_short_hash(&json!([list_values(&self.step.checks), list_values(self.step.manual.as_slice())]))
    }

    /// An attempt at the step as it reads now.
    pub fn create_attempt(&self) -> Attempt {
        Attempt {
            id: self.step.id.clone(),
            title: self.step.title.clone(),
            hash: self.step.hash.clone(),
            work_hash: self.compute_work_hash(),
            check_hash: self.compute_check_hash(),
            ..Attempt::default()
        }
    }
}

impl Revision {
    /// `setup` holds the commands that prepare a worktree. `find_key` gives each step's key by its number.
    pub fn new(plan: Arc<Plan>, setup: &[String], mut find_key: impl FnMut(&str) -> Option<StepKey>) -> Self {
        let setup = create_section(SETUP, "Set up the worktree", setup, &[]);
        let questions = list_values(&plan.manual_verification);
        let verification = create_section(VERIFICATION, "Verification", &list_values(&plan.verification), &questions);
        let steps = (setup.into_iter().map(|step| (SlotKind::Setup, step)))
            .chain(plan.steps().map(|step| (SlotKind::Numbered, step.clone())))
            .chain(verification.map(|step| (SlotKind::Verification, step)));
        let slots: Vec<Slot> =
            steps.filter_map(|(kind, step)| Some(Slot { key: find_key(&step.id)?, kind, step })).collect();

        let mut ranges: HashMap<String, Range<usize>> = HashMap::new();
        for (index, slot) in slots.iter().enumerate() {
            for node in plan.phases_of(&slot.step).chain([&slot.step]) {
                ranges.entry(node.id.clone()).or_insert(index..index).end = index + 1;
            }
        }
        let indices = slots.iter().enumerate().map(|(index, slot)| (slot.key, index)).collect();
        Self { plan, slots, ranges, indices }
    }

    pub fn create_first(plan: Arc<Plan>, setup: &[String]) -> Self {
        let mut keys = 0..;
        Self::new(plan, setup, |_| keys.next())
    }

    /// Returns the next revision, in which steps keep their keys, and a line for each step that differs.
    pub fn revise(&self, plan: Arc<Plan>, setup: &[String], first_free_key: StepKey) -> (Self, Vec<String>) {
        let mut old_ids = HashMap::from([SETUP, VERIFICATION].map(|id| (id.to_owned(), id.to_owned())));
        let mut changes = Vec::new();
        for step in cairn_plan::compare(&self.plan, &plan) {
            changes.extend((step.status != RevisionStatus::Same).then(|| step.to_string()));
            if step.status != RevisionStatus::Removed {
                old_ids.extend(step.old_id.map(|old_id| (step.id, old_id)));
            }
        }
        let mut free_keys = first_free_key..;
        let find_old_key = |id: &str| Some(self.find_slots(old_ids.get(id)?)?.first()?.key);
        (Self::new(plan, setup, |id| find_old_key(id).or_else(|| free_keys.next())), changes)
    }

    pub fn list_keys(&self) -> Keys {
        self.slots.iter().map(|slot| (slot.step.id.clone(), slot.key)).collect()
    }

    pub fn find_index(&self, key: StepKey) -> Option<usize> {
        self.indices.get(&key).copied()
    }

    pub fn find_slot(&self, key: StepKey) -> Option<&Slot> {
        self.find_index(key).map(|index| &self.slots[index])
    }

    /// The indices of the step with this number, or of the steps of the phase with it. `2.` and `2` are the same.
    pub fn find_range(&self, id: &str) -> Option<Range<usize>> {
        self.ranges.get(id.trim_end_matches('.')).cloned()
    }

    pub fn find_slots(&self, id: &str) -> Option<&[Slot]> {
        self.find_range(id).map(|range| &self.slots[range])
    }

    pub fn find_verification(&self) -> Option<&Slot> {
        self.slots.last().filter(|slot| slot.kind == SlotKind::Verification)
    }

    /// The steps that `slot` comes `after:`.
    pub fn list_prerequisites<'a>(&'a self, slot: &'a Slot) -> impl Iterator<Item = &'a Slot> {
        let slots = slot.step.after.iter().filter_map(|id| self.find_slots(id)).flatten();
        slots.filter(|other| other.key != slot.key)
    }

    /// The indices of the plan's own steps.
    pub fn get_numbered_range(&self) -> Range<usize> {
        let start = usize::from(self.slots.first().is_some_and(|slot| slot.kind == SlotKind::Setup));
        start..self.slots.len() - usize::from(self.find_verification().is_some())
    }

    pub fn list_numbered(&self) -> &[Slot] {
        &self.slots[self.get_numbered_range()]
    }

    /// What approval of a step is bound to. A flexible step is also steered by the sections around the steps.
    pub fn get_approval_hash(&self, slot: &Slot) -> String {
        match slot.is_flexible() {
            true => format!("{}+{}", slot.step.hash, self.plan.guidance_hash),
            false => slot.step.hash.clone(),
        }
    }
}

fn list_values(items: &[Located]) -> Vec<String> {
    items.iter().map(|item| item.value.clone()).collect()
}

fn compute_short_hash(value: &serde_json::Value) -> String {
    blake3::hash(value.to_string().as_bytes()).to_hex()[..24].to_owned()
}

/// A section of the plan that is approved and run like a step. Its commands count as checks.
fn create_section(id: &str, title: &str, commands: &[String], questions: &[String]) -> Option<Step> {
    let locate = |value: String| Located { value, ..Located::default() };
    let mut step = Step::default();
    step.id = id.to_owned();
    step.title = title.to_owned();
    step.checks = commands.iter().cloned().map(locate).collect();
    if let Some(command) = commands.iter().find(|command| is_irreversible(command)) {
        step.gates.push(Gate { id: id.to_owned(), reason: format!("runs `{command}`, which cannot be undone") });
    }
    step.manual = (!questions.is_empty()).then(|| locate(questions.join("\n")));
    step.hash = blake3::hash(json!([id, commands, questions]).to_string().as_bytes()).to_hex().to_string();
    (!commands.is_empty() || !questions.is_empty()).then_some(step)
}
