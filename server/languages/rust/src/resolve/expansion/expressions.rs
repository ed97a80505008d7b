//! Expands an invocation in an expression.
//!
//! Its arguments have been inferred as they are written, so the input is only an outline in which each is a
//! placeholder: `unwrap!(open(path), Strict)` is expanded as `unwrap!(_0e0, Strict)`. That keeps the caller's variables
//! apart from the template's, and lets all invocations with one outline share an expansion.

use std::sync::Arc;

use cairn_language_api::{FileId, Name, Reference};

use crate::resolve::context::{Context, ItemId};
use crate::syntax::{Bodies, ItemKind, Origin, Outline, expand_macro, lower_block};

/// The macro, the hash of the outline, the number of arguments, and the names of the outline's variables.
pub(in crate::resolve) type BlockKey = (ItemId, Name, u32, Vec<Name>);

pub(in crate::resolve) struct BlockExpansion {
    pub references: Vec<Reference>,
    /// For each reference whose name is from the input, its offset in the outline.
    pub input_offsets: Vec<Option<u32>>,
    /// The last is the expansion itself.
    pub bodies: Bodies,
}

impl Context<'_> {
    /// Expands the macro `definition` where `file` invokes it.
    pub fn expand_block(
        self,
        file: FileId,
        definition: ItemId,
        outline: &Outline,
        argument_count: u32,
    ) -> Option<Arc<BlockExpansion>> {
        let ItemKind::Macro { rules, .. } = &self.item(definition).kind else { return None };
        let unit = self.unit(file);
        let expand = || {
            let crate_path = self.crates.layout.get_crate_path(definition.file, unit.file(definition.file).is_some());
            let output = expand_macro(&rules.text, &outline.text, &crate_path)?;
            let lowered = lower_block(&output.text, argument_count, &outline.locals)?;
            let find_input_offset = |reference: &Reference| match output.get_origin(reference.span.start - 1)? {
                Origin::Input(offset) => Some(offset),
                Origin::Rules(_) => None,
            };
            let input_offsets = lowered.references.iter().map(find_input_offset).collect();
            Some(Arc::new(BlockExpansion { references: lowered.references, input_offsets, bodies: lowered.bodies }))
        };
        let local_names = outline.locals.iter().map(|(name, _)| Name::new(name)).collect();
        unit.block_expansions.get((definition, Name::new(&outline.text), argument_count, local_names), expand)?
    }
}
