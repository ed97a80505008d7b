//! Finds a name that one scope or one owner defines twice.
//!
//! Features can exclude each other in ways that the index does not know, so a definition with a `cfg` is never counted.

use cairn_language_api::{Code, Name, Span};
use rustc_hash::FxHashMap;

use super::{Checker, Problem, Site};
use crate::resolve::context::{ItemId, ScopeId};
use crate::resolve::names::{Def, Namespace, is_in};
use crate::syntax::{Binds, Builds, ItemFlags, ItemIndex, ItemKind, ScopeIndex};

/// Two definitions conflict if their keys are equal.
#[derive(PartialEq, Eq, Hash)]
struct DefinitionKey {
    scope: ScopeIndex,
    owner: Option<ItemIndex>,
    name: Name,
    namespace: Namespace,
    builds: Builds,
}

impl Checker<'_> {
    pub(super) fn check_duplicates(&mut self) {
        let mut spans: FxHashMap<DefinitionKey, Vec<Span>> = FxHashMap::default();
        for (key, span) in self.list_item_definitions().into_iter().chain(self.list_import_definitions()) {
            spans.entry(key).or_default().push(span);
        }
        for (key, mut spans) in spans.into_iter().filter(|(key, spans)| spans.len() > 1 && key.name != Name::of("_")) {
            let scope = ScopeId { file: self.file, index: key.scope };
            let site = Site { scope, item: None, builds: key.builds, is_in_macro: false };
            spans.sort_unstable();
            for &span in &spans[1..] {
                let message = format!("`{}` is defined more than once", span.of(self.text));
                self.report(site, Problem::new(Code::DuplicateDefinition, span, message));
            }
        }
    }

    fn list_item_definitions(&self) -> Vec<(DefinitionKey, Span)> {
        let context = self.context;
        let mut definitions = Vec::new();
        for (index, item) in (0..).zip(&self.source.declarations.items) {
            let id = ItemId { file: self.file, index };
            let Some(symbol) = context.symbol(id) else { continue };
            if item.flags.contains(ItemFlags::CONDITIONAL)
                || !item.condition.wrappers.is_empty()
                || context.may_be_rewritten(id)
            {
                continue;
            }
            for namespace in [Namespace::Type, Namespace::Value] {
                if is_in(&item.kind, namespace) || matches!(item.kind, ItemKind::Field { .. }) {
                    let builds = item.condition.builds;
                    let key =
                        DefinitionKey { scope: item.scope, owner: item.owner, name: item.name, namespace, builds };
                    definitions.push((key, context.sources.symbol(symbol).name_span));
                }
            }
        }
        definitions
    }

    /// The namespace of a dependency's name is not known, so only imports from the workspace are listed.
    fn list_import_definitions(&self) -> Vec<(DefinitionKey, Span)> {
        let context = self.context;
        let mut definitions = Vec::new();
        for (index, import) in (0..).zip(&self.source.declarations.imports) {
            let (Binds::Name(word), true) = (import.binds, import.condition.wrappers.is_empty()) else { continue };
            let Some(span) = self.get_span(word).filter(|_| import.condition.builds == Builds::ALL) else { continue };
            for namespace in [Namespace::Type, Namespace::Value] {
                let is_importable = |def: Def| match def {
                    Def::Item(id) => {
                        !id.is_standard()
                            && context.scope_of(id) != ScopeId { file: self.file, index: import.scope }
                            && context.is_accessible(id, ScopeId { file: self.file, index: import.scope })
                    }
                    _ => false,
                };
                if context.imported(self.file, index, namespace).iter().any(|binding| is_importable(binding.def)) {
                    let name = self.get_name(word);
                    let key = DefinitionKey { scope: import.scope, owner: None, name, namespace, builds: Builds::ALL };
                    definitions.push((key, span));
                }
            }
        }
        definitions
    }
}
