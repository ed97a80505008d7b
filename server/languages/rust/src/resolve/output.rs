//! Collects one file's resolution.

use cairn_language_api::{Confidence, Name, Reference, ReferenceIndex, Resolution, SymbolId, Target};

use super::context::{Context, ItemId};
use super::names::{Binding, Def, best, declared_name};
use crate::syntax::{Builds, Word};

pub(super) struct Output<'a> {
    context: Context<'a>,
    references: &'a [Reference],
    declared: &'a [ReferenceIndex],
    pub resolution: Resolution,
}

impl<'a> Output<'a> {
    pub fn new(context: Context<'a>, references: &'a [Reference], declared: &'a [ReferenceIndex]) -> Self {
        let targets = vec![Target::Unresolved; references.len()].into();
        Output { context, references, declared, resolution: Resolution { targets, ..Resolution::default() } }
    }

    pub fn name(&self, word: Word) -> Name {
        match word {
            Word::Used(reference) => self.references[reference as usize].name,
            _ => declared_name(word),
        }
    }

    fn reference(&self, word: Word) -> Option<ReferenceIndex> {
        match word {
            Word::Used(reference) => Some(reference),
            Word::Declared(_, place) => self.declared.get(place as usize).copied(),
            Word::Bare(_) => None,
        }
    }

    pub fn target(&mut self, word: Word, target: Target) {
        if let Some(reference) = self.reference(word) {
            self.resolution.targets[reference as usize] = target;
        }
    }

    pub fn item(&mut self, word: Word, id: ItemId) {
        self.target(word, self.context.target(id, Confidence::Certain));
    }

    pub fn get_reference(&self, word: Word) -> Option<&'a Reference> {
        self.references.get(self.reference(word)? as usize)
    }

    /// Replaces a word's target, and is no surer of the new one. A member that a template declares has no symbol, and
    /// stays known by the trait's.
    pub fn redirect(&mut self, word: Word, id: ItemId) {
        if self.context.is_generated(id) && self.context.symbol(id).is_none() {
            return;
        }
        let old = self.reference(word).map(|reference| self.resolution.targets[reference as usize]);
        let confidence = if let Some(Target::Symbol(_, confidence)) = old { confidence } else { Confidence::Certain };
        self.target(word, self.context.target(id, confidence));
    }

    /// A further symbol that the word stands for, in another build or another namespace.
    pub fn also(&mut self, word: Word, id: ItemId) {
        if let Some((reference, symbol)) = self.reference(word).zip(self.context.symbol(id)) {
            self.add_symbol(reference, symbol);
        }
    }

    pub fn add_symbol(&mut self, reference: ReferenceIndex, symbol: SymbolId) {
        let Resolution { targets, also, .. } = &mut self.resolution;
        if targets[reference as usize].symbol() != Some(symbol) && also.last() != Some(&(reference, symbol)) {
            also.push((reference, symbol));
        }
    }

    /// Records the best of `bindings` for code in `builds`, and the others that such code can mean.
    pub fn bindings(&mut self, word: Word, bindings: &[Binding], builds: Builds) {
        match best(bindings, builds) {
            Some(Def::Item(id)) => self.item(word, id),
            Some(_) => self.target(word, Target::External),
            None => {}
        }
        for binding in bindings.iter().filter(|_| bindings.len() > 1) {
            // Code that no typical build includes may still be built together with anything.
            let may_meet = binding.builds & builds != Builds::NONE || [binding.builds, builds].contains(&Builds::NONE);
            if let (Def::Item(id), true) = (binding.def, may_meet) {
                self.also(word, id);
            }
        }
    }
}
