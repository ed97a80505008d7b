//! The predicates of `cfg_select! { windows => { … } _ => { … } }`.

use std::ops::Range;

use cairn_language_api::Name;

use super::Lowerer;
use crate::syntax::{Builds, Tokens};

/// Later arms are included in every build, which keeps the lowering of all arms linear.
const MAX_ARMS: usize = 256;

/// The tokens of each arm's predicate, in the brackets at `opener`.
fn list_predicates(tokens: &Tokens, opener: usize) -> impl Iterator<Item = Range<usize>> {
    let arrows = tokens.level(tokens.inside(opener)).filter(|&index| tokens.text(index) == "=>");
    arrows.map(|arrow| match tokens.previous(arrow) {
        ")" => tokens.partner(arrow - 1) - 1..arrow,
        _ if tokens.previous(arrow - 1) == "=" => arrow.saturating_sub(3)..arrow,
        _ => arrow - 1..arrow,
    })
}

impl Lowerer<'_> {
    pub(super) fn consume_cfg_predicates(&mut self, opener: usize) {
        list_predicates(self.tokens, opener).flatten().for_each(|index| _ = self.consume(index));
    }

    /// Returns the builds that select the arm whose items are in the braces at `brace`, if it is one of `cfg_select!`.
    pub(super) fn get_cfg_arm_builds(&self, brace: usize) -> Option<Builds> {
        let tokens = self.tokens;
        (self.around.condition.wrappers.last() == Some(&Name::of("cfg_select"))).then_some(())?;
        let mut remaining = Builds::ALL;
        for predicate in list_predicates(tokens, tokens.enclosing(brace)?).take(MAX_ARMS) {
            let builds = Builds::of_predicate(tokens, predicate.start);
            if predicate.end + 1 == brace {
                return Some(remaining & builds);
            }
            remaining = remaining & !builds;
        }
        None
    }
}
