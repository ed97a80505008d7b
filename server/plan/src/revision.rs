//! Compares two revisions of a plan, step by step.

use std::collections::{HashMap, HashSet, VecDeque};

pub use cairn_protocol::plan::{RevisionStatus, StepRevision};

use crate::{Located, Plan, Step};

/// What two steps must share to be taken for one.
type Likeness = fn(&Step) -> (&str, &str);

/// The steps of `new` in order, then those that only `old` has. A step that was only renumbered is the same.
pub fn compare(old: &Plan, new: &Plan) -> Vec<StepRevision> {
    let steps: Vec<&Step> = new.steps().collect();
    let mut partners: Vec<Option<&Step>> = vec![None; steps.len()];
    let mut taken = HashSet::new();
    let likenesses: [Likeness; 4] =
        [|it| (&it.hash, &it.id), |it| (&it.hash, ""), |it| (&it.title, ""), |it| (&it.id, "")];
    for likeness in likenesses {
        let mut free: HashMap<_, VecDeque<&Step>> = HashMap::new();
        for step in old.steps().filter(|step| !taken.contains(&step.span.start)) {
            free.entry(likeness(step)).or_default().push_back(step);
        }
        for (step, partner) in steps.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none()) {
            *partner = free.get_mut(&likeness(step)).and_then(VecDeque::pop_front);
            taken.extend(partner.map(|partner| partner.span.start));
        }
    }
    let revision = |step: &Step, old: Option<&Step>, status, differences| StepRevision {
        id: step.id.clone(),
        old_id: old.map(|old| old.id.clone()),
        title: step.title.clone(),
        status,
        differences,
    };
    let kept = steps.iter().zip(partners).map(|(step, partner)| match partner {
        None => revision(step, None, RevisionStatus::Added, Vec::new()),
        Some(old) if old.hash == step.hash => revision(step, partner, RevisionStatus::Same, Vec::new()),
        Some(old) => revision(step, partner, RevisionStatus::Changed, differences(old, step)),
    });
    let removed = old.steps().filter(|step| !taken.contains(&step.span.start));
    kept.chain(removed.map(|step| revision(step, Some(step), RevisionStatus::Removed, Vec::new()))).collect()
}

impl Step {
    /// Whether the step itself reads differently in a later revision, and not just the plan around it.
    pub fn is_reworded_as(&self, later: &Self) -> bool {
        let is_own = |aspect: &String| ["title", "prose", "type", "operations"].contains(&aspect.as_str());
        self.hash != later.hash && (differences(self, later).iter().any(is_own) || !self.keys().eq(later.keys()))
    }

    /// The values of the keys that it states itself.
    fn keys(&self) -> impl Iterator<Item = &String> {
        let lists = [&self.symbols, &self.creates, &self.changes, &self.checks];
        let values = self.files.iter().chain(lists).flatten();
        values.filter(|value| self.states(value)).map(|value| &value.value)
    }
}

fn differences(old: &Step, new: &Step) -> Vec<String> {
    let differ = |old: &[Located], new: &[Located]| !old.iter().map(|it| &it.value).eq(new.iter().map(|it| &it.value));
    let operations = |step: &Step| -> Vec<_> {
        step.operations.iter().map(|it| (it.to_string(), it.block().map(|block| block.value.clone()))).collect()
    };
    let aspects = [
        ("title", old.title != new.title),
        ("prose", !old.prose.split_whitespace().eq(new.prose.split_whitespace())),
        ("type", old.kind != new.kind),
        ("operations", operations(old) != operations(new)),
        ("files", differ(old.files.as_deref().unwrap_or_default(), new.files.as_deref().unwrap_or_default())),
        ("symbols", differ(&old.symbols, &new.symbols)),
        ("creates", differ(&old.creates, &new.creates)),
        ("changes", differ(&old.changes, &new.changes)),
        ("check", differ(&old.checks, &new.checks)),
        ("manual", differ(old.manual.as_slice(), new.manual.as_slice())),
        ("risk", old.risk != new.risk),
        ("gates", old.gates.len() != new.gates.len()),
        ("on-failure", old.skip_on_failure != new.skip_on_failure),
    ];
    let names: Vec<_> = aspects.iter().filter(|(_, differs)| *differs).map(|(name, _)| (*name).to_owned()).collect();
    // All that is left of what a hash covers is the Scope section and the phases around the step.
    if names.is_empty() { vec!["scope".to_owned()] } else { names }
}
