//! Checks a file's imports, its `mod` lines and the types in its declarations.

use cairn_language_api::{Code, Name, Span};

use super::{Checker, Problem, Site};
use crate::resolve::context::{ItemId, ScopeId};
use crate::resolve::names::Namespace;
use crate::syntax::{Binds, ItemKind, Visibility};

impl Checker<'_> {
    pub(super) fn check_imports(&mut self) {
        let (context, file) = (self.context, self.file);
        for import in &self.source.declarations.imports {
            let scope = ScopeId { file, index: import.scope };
            let site = Site {
                scope,
                item: None,
                builds: context.builds(file, &import.condition) & context.names(file).builds,
                is_in_macro: !import.condition.wrappers.is_empty()
                    || self.is_segment_in_template(import.path.segments.last()),
            };
            let namespaces: &[Namespace] = match import.binds {
                Binds::Name(_) => &[Namespace::Type, Namespace::Value, Namespace::Macro],
                Binds::Type(_) | Binds::Glob => &[Namespace::Type],
            };
            // A glob re-exports the members of its module, and `as _` no name, so neither widens a visibility.
            let visibility = match import.binds {
                Binds::Name(word) | Binds::Type(word) if self.get_name(word) != Name::of("_") => import.visibility,
                _ => Visibility::Private,
            };
            self.check_segments(site, &import.path, namespaces, Some(context.get_widest_viewer(visibility, scope)));
        }
    }

    fn is_segment_in_template(&self, segment: Option<&crate::syntax::Segment>) -> bool {
        let Some(span) = segment.and_then(|segment| self.get_span(segment.word)) else { return false };
        let mut items = self.source.declarations.items.iter().zip(&self.source.item_locations);
        items.any(|(item, location)| item.in_template && location.span.contains(span.start))
    }

    pub(super) fn check_items(&mut self) {
        for (index, item) in (0..).zip(&self.source.declarations.items) {
            let id = ItemId { file: self.file, index };
            let site = self.get_item_site(id);
            item.generics.defaults.iter().for_each(|(_, ty)| self.check_type(site, ty));
            for (subject, bound) in &item.generics.bounds {
                self.check_type(site, subject);
                self.check_type_path(site, bound);
            }
            match &item.kind {
                ItemKind::FileModule(_) => {
                    self.check_module_file(site, id, self.source.item_locations[index as usize].span)
                }
                ItemKind::Field { ty, .. } | ItemKind::Constant(ty) | ItemKind::Alias(ty) => self.check_type(site, ty),
                ItemKind::Impl { implemented, ty } => {
                    self.check_type(site, ty);
                    if let Some(path) = implemented {
                        self.check_type_path(site, path);
                        self.check_trait_impl(site, id);
                    }
                }
                ItemKind::Function { parameters, result, .. } => {
                    parameters.iter().chain([result]).for_each(|ty| self.check_type(site, ty));
                }
                _ => {}
            }
        }
    }

    /// Of what macros generate, only the `mod` lines are checked. They are reported at the name in the invocation.
    pub(super) fn check_generated_modules(&mut self) {
        let context = self.context;
        let items = (0..).zip(&context.declarations(self.file).items).skip(self.source.declarations.items.len());
        for (index, item) in items.filter(|(_, item)| matches!(item.kind, ItemKind::FileModule(_))) {
            let id = ItemId { file: self.file, index };
            if let Some(symbol) = context.symbol(id).filter(|_| item.symbol.is_some()) {
                self.check_module_file(self.get_item_site(id), id, context.sources.symbol(symbol).name_span);
            }
        }
    }

    fn check_module_file(&mut self, site: Site, id: ItemId, span: Span) {
        let context = self.context;
        if context.home(id.file).1.children.iter().any(|(index, ..)| *index == id.index) || context.item(id).in_template
        {
            return;
        }
        // `#[path]` may lead out of the package, or change the directory of an inline module.
        let has_path = matches!(&context.item(id).kind, ItemKind::FileModule(paths) if !paths.is_empty());
        let message = format!("the module `{}` has no file", context.format_name(id));
        let problem = Problem::new(Code::UndefinedName, span, message);
        if !has_path || self.is_path_missing(id) {
            self.report(site, problem.certain_if(!context.may_be_rewritten(id)));
        }
    }

    /// Returns `true` if each `#[path]` of the top-level module `id` is in the workspace and names no file.
    fn is_path_missing(&self, id: ItemId) -> bool {
        let (sources, item) = (self.context.sources, self.context.item(id));
        let ItemKind::FileModule(paths) = &item.kind else { return false };
        let directory = sources.file(id.file).path.parent().unwrap_or_default();
        item.scope == 0
            && paths.iter().all(|(_, path)| directory.join(path).is_ok_and(|path| sources.id_of(&path).is_none()))
    }
}
