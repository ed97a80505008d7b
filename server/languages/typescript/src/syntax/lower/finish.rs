//! What can only be done once every declaration in the file is known.

use cairn_language_api::{Facts, Flags, Span, SymbolKind};

use super::scopes::{FILE, UNDECLARED};
use super::{Lowering, Use};
use crate::syntax::{AMBIENT_MARK, Declarations, EntityId, EntityKind, Expr, Module, Owner, Site, TableId, Type};

impl Lowering<'_> {
    pub(super) fn finish(mut self, has_errors: bool) -> Facts {
        if !self.assigned_fields.is_empty() {
            self.declare_assigned_fields();
        }
        for used in std::mem::take(&mut self.uses) {
            self.emit(used);
        }
        if let Some(facts) = &mut self.module.framework {
            facts.spellings.sort_by_key(|&(span, _)| span);
        }
        self.fill_tables();
        self.classify_exports();
        self.erase_tested_elements();
        self.module.is_javascript = self.is_javascript;
        self.mark_symbols();
        for (expr, path) in self.module.exprs.iter_mut().zip(&self.paths) {
            if let Expr::Name { flow: flow @ Some(_), .. } | Expr::Member { flow: flow @ Some(_), .. } = expr
                && !self.narrowed_paths.contains(path)
            {
                *flow = None;
            }
        }
        // An expression keeps the context that is nearest to it, which was recorded first.
        self.module.contexts.sort_by_key(|&(expr, _)| expr);
        self.module.contexts.dedup_by_key(|(expr, _)| *expr);

        let mut start = 0;
        for body in self.private_bodies.iter().chain([&Span::from(self.text.len()..self.text.len())]) {
            self.builder.expose(Span { start, end: body.start });
            start = body.end;
        }
        let declarations = Declarations { specifiers: self.specifiers };
        self.builder.finish(crate::ID, has_errors, declarations, &self.module)
    }

    fn emit(&mut self, used: Use) {
        if let Some((scope, meaning)) = used.lookup {
            let found = self.look_up(scope, used.name, meaning);
            let found = found.unwrap_or_else(|| self.declare(UNDECLARED, used.name, EntityKind::Global));
            match used.site {
                Site::Expr(id) if let Expr::Name { entity, .. } = &mut self.module[id] => *entity = found,
                Site::Type(id) if let Type::Named { entity, .. } = &mut self.module[id] => *entity = found,
                _ => {}
            }
            let found = &self.module[found];
            if found.symbol.is_none()
                && !matches!(found.kind, EntityKind::Import { .. } | EntityKind::Alias(_) | EntityKind::Global)
            {
                return;
            }
        }
        if used.span.start < used.span.end {
            self.builder.container = used.container;
            let index = self.builder.reference(used.name, used.kind, used.span);
            self.builder.references[index as usize].shorthand = used.shorthand;
            self.module.sites.push(used.site);
        }
    }

    fn fill_tables(&mut self) {
        if !self.is_module {
            let globals = self.declared.iter().filter(|((scope, _), _)| *scope == FILE);
            let globals: Vec<EntityId> = globals.flat_map(|(_, &(first, _))| self.module.namesakes(first)).collect();
            globals.iter().for_each(|&global| self.module[global].table = Some(Module::EXPORTS));
            self.module[Module::EXPORTS].owner = Owner::Global;
            if !globals.is_empty() {
                self.module.ambient.push(Module::EXPORTS);
            }
        }
        if !self.module.ambient.is_empty() {
            self.builder.mention(AMBIENT_MARK);
        }
        let entities = self.module.entities.iter().enumerate().filter(|(index, it)| it.first.index() == *index);
        let mut listed: Vec<_> = entities.filter_map(|(_, it)| Some((it.table?, it.name, it.first))).collect();
        listed.sort_unstable();
        let entries: Vec<EntityId> = listed.iter().map(|&(_, _, entity)| entity).collect();
        let mut start = 0;
        for run in listed.chunk_by(|one, other| one.0 == other.0) {
            let table: TableId = run[0].0;
            self.module[table].entries = self.module.list(&entries[start..start + run.len()]);
            start += run.len();
        }
    }

    /// Marks what `export { x }` makes public, and all but the main one among declarations that share a name.
    fn mark_symbols(&mut self) {
        let Self { module, builder, .. } = self;
        for (index, entity) in module.entities.iter().enumerate() {
            if let (EntityKind::Alias(local), Some(_)) = (entity.kind, entity.table)
                && let Expr::Name { entity: local, .. } = module[local]
            {
                for symbol in module.namesakes(local).filter_map(|id| module[id].symbol) {
                    builder.symbols[symbol as usize].flags |= Flags::PUBLIC;
                }
            }
            if entity.first.index() != index || entity.next.is_none() {
                continue;
            }
            let symbols = module.namesakes(entity.first).filter_map(|id| module[id].symbol);
            let main = symbols.clone().min_by_key(|&symbol| {
                let symbol = &builder.symbols[symbol as usize];
                let rank = match symbol.kind {
                    SymbolKind::Class => 0,
                    kind if kind.is_callable() => 1,
                    kind if kind.is_type() => 2,
                    SymbolKind::Module => 4,
                    _ => 3,
                };
                (rank, symbol.flags.has(Flags::ABSTRACT))
            });
            for symbol in symbols.filter(|&symbol| Some(symbol) != main) {
                builder.symbols[symbol as usize].flags |= Flags::SECONDARY;
            }
        }
    }
}
