//! Content hashes, to which approval is bound. They are stored, so what goes into them must not change lightly.

use crate::{Located, Plan, SiteLists, Step};

#[derive(Clone, Default)]
struct Digest(blake3::Hasher);

impl Digest {
    fn text(&mut self, text: &str) -> &mut Self {
        self.0.update(&(text.len() as u64).to_le_bytes()).update(text.as_bytes());
        self
    }

    /// Prose means the same however it is wrapped.
    fn prose(&mut self, text: &str) -> &mut Self {
        self.text(&text.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    fn list(&mut self, items: &[Located]) -> &mut Self {
        self.text(&items.len().to_string());
        items.iter().fold(self, |digest, item| digest.text(item))
    }

    fn flag(&mut self, flag: bool) -> &mut Self {
        self.text(if flag { "yes" } else { "no" })
    }

    fn finish(&self) -> String {
        self.0.finalize().to_hex().to_string()
    }
}

pub(crate) fn fill(plan: &mut Plan) {
    let mut scope = Digest::default();
    scope.list(&plan.scope.include).list(&plan.scope.exclude).list(&plan.scope.generated);
    scope.flag(plan.scope.keep_signatures);
    // Bullet styles and ticked boxes steer nothing.
    let is_marker = |word: &&str| ["-", "*", "+", "[", "]", "[x]", "[X]"].contains(word);
    let words: Vec<&str> = plan.guidance.split_whitespace().filter(|word| !is_marker(word)).collect();
    plan.guidance_hash = Digest::default().text(&words.join(" ")).finish();
    let mut whole = scope.clone();
    whole.text(&plan.title).text(&plan.guidance_hash);
    whole.list(&plan.setup).list(&plan.verification).list(&plan.manual_verification);
    for position in 0..plan.nodes.len() {
        let node = &plan.nodes[position];
        let mut digest = scope.clone();
        for phase in plan.phases_of(node) {
            digest.prose(&phase.prose).flag(phase.parallel);
        }
        let hash = of_node(digest, node);
        whole.text(&node.id).text(&hash).list(&node.after);
        plan.nodes[position].hash = hash;
    }
    plan.hash = whole.finish();
}

fn of_node(mut digest: Digest, node: &Step) -> String {
    digest.text(&node.title).prose(&node.prose).text(node.risk.as_str()).flag(node.kind == crate::StepKind::Flexible);
    digest.text(&node.gates.len().to_string()).flag(node.parallel).flag(node.skip_on_failure);
    digest.list(node.manual.as_slice()).flag(node.files.is_some()).list(node.files.as_deref().unwrap_or_default());
    digest.list(&node.symbols).list(&node.creates).list(&node.changes).list(&node.checks);
    for operation in &node.operations {
        digest.text(&operation.to_string());
        if let Some(block) = operation.block() {
            digest.text(block);
        }
        // An operation with no answers keeps the hash that it has in stored approvals.
        if let Some(sites) = operation.get_site_lists().filter(|&sites| *sites != SiteLists::default()) {
            digest.list(&sites.included).list(&sites.excluded);
        }
    }
    digest.finish()
}
