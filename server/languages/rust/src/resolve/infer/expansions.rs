//! Infers the expansion of a macro of the workspace that is invoked in an expression.

use std::mem::swap;

use cairn_language_api::{ReferenceKind, Resolution, Target};
use rustc_hash::FxHashSet;

use super::Inference;
use crate::resolve::context::ItemId;
use crate::resolve::output::Output;
use crate::resolve::ty::Ty;
use crate::syntax::{Outline, Word};

const MAX_EXPANSION_DEPTH: u32 = 16;
/// How many expansions one invocation may lead to.
const MAX_EXPANSIONS: u32 = 64;
/// More uses of traits' members than an outline can hold.
const MAX_RECENT_USES: usize = 128;

impl Inference<'_, '_> {
    /// Returns the type of what `definition` expands to. The names in `outline` get the targets that they have in the
    /// expansion, and the template's own calls are attributed to `word`, the macro's name.
    pub(super) fn infer_expansion(
        &mut self,
        word: Word,
        definition: ItemId,
        outline: &Outline,
        argument_types: &[Ty],
        expected: &Ty,
    ) -> Option<Ty> {
        if self.expansion_depth == 0 {
            self.expansion_budget = MAX_EXPANSIONS;
        }
        self.expansion_budget =
            self.expansion_budget.checked_sub(1).filter(|_| self.expansion_depth < MAX_EXPANSION_DEPTH)?;
        let invocation = *self.output.get_reference(word)?;
        let context = self.context;
        let expansion =
            context.expand_block(self.place.scope.file, definition, outline, argument_types.len() as u32)?;
        let body = expansion.bodies.bodies.last()?;
        let mut output = Output::new(context, &expansion.references, &expansion.bodies.declared);
        let mut inner = Inference::new(context, self.place, body, &mut output);
        let local_types = outline.locals.iter().map(|&(_, local)| &self.locals[local as usize]);
        inner
            .locals
            .iter_mut()
            .zip(argument_types.iter().chain(local_types))
            .for_each(|(local, ty)| local.clone_from(ty));
        inner.returned = self.returned.clone();
        inner.expansion_depth = self.expansion_depth + 1;
        self.swap_shared_state(&mut inner);
        let ty = inner.expr(&body.value, expected);
        inner.choose_impls();
        self.swap_shared_state(&mut inner);

        let Resolution { targets, also, implicit_calls, .. } = output.resolution;
        let also = also.into_iter().map(|(index, symbol)| (index as usize, Target::certain(symbol)));
        let mut callees: Vec<Target> = implicit_calls.into_iter().map(|(_, target)| target).collect();
        let mut resolved = FxHashSet::default();
        for (index, target) in targets.into_iter().enumerate().chain(also) {
            let written = expansion.input_offsets[index]
                .and_then(|offset| outline.references.iter().find(|entry| entry.0 == offset));
            match (written, target) {
                (None, _) if expansion.references[index].kind == ReferenceKind::Call => callees.push(target),
                (None, _) | (_, Target::Unresolved) => {}
                (Some(&(_, reference)), Target::Symbol(symbol, _)) if !resolved.insert(reference) => {
                    self.output.add_symbol(reference, symbol)
                }
                (Some(&(_, reference)), Target::External) if resolved.contains(&reference) => {}
                (Some(&(_, reference)), _) => self.replace_target(Word::Used(reference), target),
            }
        }
        callees.into_iter().for_each(|target| self.add_implicit_call((invocation.span, invocation.line), target));
        Some(self.table.shallow(&ty).clone())
    }

    /// Overrides what was inferred for `word` as it is written.
    fn replace_target(&mut self, word: Word, target: Target) {
        let mut recent_uses = self.trait_uses.iter().enumerate().rev().take(MAX_RECENT_USES);
        if let Some((index, _)) = recent_uses.find(|(_, (used, ..))| *used == word) {
            self.trait_uses.remove(index);
        }
        self.output.target(word, target);
    }

    fn swap_shared_state(&mut self, inner: &mut Inference) {
        swap(&mut self.table, &mut inner.table);
        swap(&mut self.loops, &mut inner.loops);
        swap(&mut self.assumptions, &mut inner.assumptions);
        swap(&mut self.pending, &mut inner.pending);
        swap(&mut self.traits, &mut inner.traits);
        swap(&mut self.guessed_heads, &mut inner.guessed_heads);
        swap(&mut self.expansion_budget, &mut inner.expansion_budget);
    }
}
