//! Where a macro invocation that was not expanded may declare something, so that a name which is not found may exist.

use cairn_language_api::{FileId, Name};

use crate::resolve::context::{Context, ItemId, ScopeId};
use crate::syntax::{Invocation, ItemKind, is_pass_through};

/// Macros of the standard library and `cfg_if!`, which declare the items in their input and nothing else.
const TRANSPARENT_MACROS: [Name; 5] = [
    Name::of("cfg_if"),
    Name::of("cfg_select"),
    Name::of("thread_local"),
    Name::of("compile_error"),
    Name::of("global_asm"),
];

pub(super) fn declares_only_written_items(invocation: &Invocation) -> bool {
    invocation.path.last().is_some_and(|name| TRANSPARENT_MACROS.contains(name))
}

impl Context<'_> {
    /// Returns `true` if an unexpanded invocation among the items of `scope` may add a name to it.
    pub fn has_unexpanded_items(self, scope: ScopeId) -> bool {
        self.home(scope.file).1.unexpanded.contains(&(scope.index, None))
    }

    /// Returns `true` if an unexpanded invocation may add a member to the impl or trait `owner`.
    pub fn has_unexpanded_members(self, owner: ItemId) -> bool {
        self.home(owner.file).1.unexpanded.contains(&(self.item(owner).scope, Some(owner.index)))
    }

    /// Returns `true` if `file` has an unexpanded invocation among items or members, which may write any impl.
    pub fn has_unexpanded_invocations(self, file: FileId) -> bool {
        !self.home(file).1.unexpanded.is_empty()
    }

    /// Returns `true` if the item is read from the input of a macro that may change it.
    pub fn is_in_rewriting_macro(self, id: ItemId) -> bool {
        let repeats_input = |&definition: &ItemId| matches!(&self.item(definition).kind, ItemKind::Macro { rules, .. } if is_pass_through(&rules.text));
        self.item(id).condition.wrappers.iter().any(|name| match self.unit(id.file).macros.get(name) {
            Some(definitions) => !definitions.iter().all(repeats_input),
            None => !TRANSPARENT_MACROS.contains(name),
        })
    }
}
