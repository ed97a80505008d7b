//! `import` and `export`.

use cairn_language_api::{Name, ReferenceKind, Span, SymbolKind};

use super::patterns::UNTYPED;
use super::scopes::{FILE, Role, ScopeId};
use super::symbols::Head;
use super::{Lowering, Node};
use crate::syntax::grammar::Kind;
use crate::syntax::{
    DEFAULT, EntityId, EntityKind, ExportStyle, Expr, ExprId, Meaning, Modifiers, OPEN_EXPORTS_MARK, Site,
    SpecifierIndex, WHOLE_EXPORT,
};

impl<'a> Lowering<'a> {
    pub(super) fn specifier(&mut self, string: Node) -> SpecifierIndex {
        self.specifier_at(self.name_span(string))
    }

    /// `/// <reference path="…" />`, whose path is relative even without a leading dot.
    pub(super) fn reference_directives(&mut self) {
        let mut start = 0;
        for line in self.text.split_inclusive('\n') {
            let code = line.trim_start_matches('\u{feff}').trim();
            if let Some((before, rest)) = line.split_once("<reference path=").filter(|_| code.starts_with("///"))
                && let Some(path) = rest.split(['"', '\'']).nth(1)
            {
                let first = start + before.len() + "<reference path='".len();
                let index = self.specifier_at((first..first + path.len()).into());
                if !path.starts_with('.') {
                    self.specifiers[index as usize] = format!("./{path}").into();
                }
            } else if !code.is_empty() && !code.starts_with(['/', '*', '#']) {
                return;
            }
            start += line.len();
        }
    }

    pub(super) fn specifier_at(&mut self, span: Span) -> SpecifierIndex {
        self.specifiers.push(span.of(self.text).into());
        self.module.specifier_spans.push(span);
        self.specifiers.len() as SpecifierIndex - 1
    }

    fn source(&mut self, statement: Node<'a>) -> Option<SpecifierIndex> {
        self.field(statement, self.grammar.source).map(|string| self.specifier(string))
    }

    fn note_module_syntax(&mut self) {
        if self.scope == FILE {
            self.is_module = true;
            self.module.export_style = ExportStyle::EcmaScript;
        }
    }

    pub(super) fn import(&mut self, node: Node<'a>) {
        self.note_module_syntax();
        let from = self.source(node);
        self.each_named(|this, child| match (child.kind, from) {
            (Kind::ImportClause, Some(from)) => this.each_named(|this, part| match part.kind {
                Kind::Specifiers => this.each_named(|this, _| {
                    if let Some((name, alias)) = this.name_and_alias() {
                        this.import_name(this.scope, from, name, alias);
                    }
                }),
                Kind::NamespaceAlias => this.each_named(|this, name| this.import_whole(this.scope, from, None, name)),
                _ => this.import_whole(this.scope, from, Some(DEFAULT), part),
            }),
            (Kind::ImportRequire, _) => {
                if let (Some(from), Some(name)) = (this.source(child), this.first_named(child)) {
                    this.import_whole(this.scope, from, None, name);
                }
            }
            _ => {}
        });
    }

    pub(super) fn name_and_alias(&mut self) -> Option<(Span, Option<Span>)> {
        let mut found = None;
        self.each_named(|this, child| {
            let span = this.name_span(child);
            found = Some(found.map_or((span, None), |(name, _)| (name, Some(span))));
        });
        found
    }

    pub(super) fn import_name(
        &mut self,
        scope: ScopeId,
        from: SpecifierIndex,
        name: Span,
        alias: Option<Span>,
    ) -> EntityId {
        let kind = EntityKind::Import { from, name: Some(self.name_at(name)) };
        let entity = self.declare(scope, self.name_at(alias.unwrap_or(name)), kind);
        if let Some(alias) = alias {
            self.refer(self.name_at(alias), ReferenceKind::Alias, alias, Site::Alias(entity));
        }
        self.refer(self.name_at(name), ReferenceKind::Import, name, Site::Alias(entity));
        entity
    }

    /// A default import or the whole module, either of which gives the export a name of the importer's choice.
    pub(super) fn import_whole(&mut self, scope: ScopeId, from: SpecifierIndex, name: Option<Name>, alias: Node) {
        let span = self.name_span(alias);
        let entity = self.declare(scope, self.name_at(span), EntityKind::Import { from, name });
        self.module[entity].modifiers =
            Modifiers::NONE.with(Modifiers::EXPORT_ONLY, self.module[entity].table.is_some());
        self.refer(self.name_at(span), ReferenceKind::Alias, span, Site::Alias(entity));
        self.builder.mention(DEFAULT);
    }

    /// `import a = b.c`.
    pub(super) fn import_alias(&mut self, head: Head) {
        let mut alias = None;
        self.each_named(|this, child| {
            let Some(alias) = alias else { return alias = Some(child.span()) };
            let kind = EntityKind::Alias(this.dotted_name(child));
            let entity = this.declare(this.scope_for(head), this.name_at(alias), kind);
            this.refer(this.name_at(alias), ReferenceKind::Alias, alias, Site::Alias(entity));
        });
    }

    fn dotted_name(&mut self, node: Node<'a>) -> ExprId {
        if node.kind == Kind::Identifier { self.name(node.span(), Meaning::Any) } else { self.expression(node) }
    }

    pub(super) fn export(&mut self, node: Node<'a>) {
        self.note_module_syntax();
        let mut head = Head { is_exported: true, ..self.head(node) };
        let (from, exports) = (self.source(node), self.export_scope());
        let mut assigned = None;
        self.each(|this, child| match (child.kind, from) {
            (Kind::Decorator, _) => this.decorator(child, &mut head),
            (Kind::DefaultKeyword, _) => head.default = Some(child.span()),
            (Kind::EqualSign, _) => assigned = Some(child.span()),
            (Kind::Star, Some(from)) => this.export_all(exports, from),
            (Kind::NamespaceAlias, Some(from)) => {
                this.each_named(|this, name| this.import_whole(exports, from, None, name));
            }
            (Kind::Specifiers, _) => this.each_named(|this, _| this.export_specifier(from)),
            (_, Some(_)) => {}
            _ if this.declaration(child, head) => {}
            _ => match (head.default, assigned) {
                (Some(keyword), _) => this.export_value(DEFAULT, keyword, child, head),
                (_, Some(sign)) => this.export_value(WHOLE_EXPORT, sign, child, head),
                _ => {}
            },
        });
    }

    pub(super) fn export_all(&mut self, exports: ScopeId, from: SpecifierIndex) {
        if let Role::Table(table) = self.role(exports) {
            self.module.stars.push((table, from));
            self.builder.mention(OPEN_EXPORTS_MARK);
        }
    }

    fn export_specifier(&mut self, from: Option<SpecifierIndex>) {
        let Some((name, alias)) = self.name_and_alias() else { return };
        if let Some(from) = from {
            let entity = self.import_name(self.export_scope(), from, name, alias);
            self.module[entity].modifiers = Modifiers::EXPORT_ONLY;
        } else {
            let local = self.name(name, Meaning::Any);
            self.reclassify(Site::Expr(local), ReferenceKind::Import);
            self.export_as(self.name_at(alias.unwrap_or(name)), EntityKind::Alias(local), alias);
        }
    }

    /// `alias` is where the export is given a name other than its own.
    pub(super) fn export_as(&mut self, name: Name, kind: EntityKind, alias: Option<Span>) -> EntityId {
        let entity = self.declare(self.export_scope(), name, kind);
        self.module[entity].modifiers = Modifiers::EXPORT_ONLY;
        if name == WHOLE_EXPORT {
            self.builder.mention(OPEN_EXPORTS_MARK);
        }
        if let Some(span) = alias {
            let known_as = if name == WHOLE_EXPORT { DEFAULT } else { name };
            self.refer(known_as, ReferenceKind::Alias, span, Site::Alias(entity));
        }
        entity
    }

    pub(super) fn export_default(&mut self, entity: EntityId, keyword: Span) {
        let local = self.expr(Expr::Name { entity, flow: None });
        self.export_as(DEFAULT, EntityKind::Alias(local), Some(keyword));
    }

    /// Exports an expression under the name written at `at`. Unless it is a name, it is a symbol of its own.
    pub(super) fn export_value(&mut self, name: Name, at: Span, value: Node<'a>, head: Head) {
        if value.kind == Kind::Identifier {
            let local = self.dotted_name(value);
            self.export_as(name, EntityKind::Alias(local), Some(at));
            return;
        }
        let container = self.builder.container;
        let own_name = self.first_named(value).filter(|it| matches!(it.kind, Kind::Identifier | Kind::TypeName));
        let is_code = matches!(value.kind, Kind::FunctionExpression | Kind::ClassExpression);
        let is_unnamed = matches!(name, DEFAULT | WHOLE_EXPORT);
        let own_name = own_name.filter(|_| is_code && is_unnamed).map(|it| it.span());
        let spelling = own_name.or((!is_unnamed).then_some(at)).map_or("default", |span| span.of(self.text));
        let component = self.component.name.clone().filter(|_| name == DEFAULT && own_name.is_none());
        let spelling = component.as_deref().unwrap_or(spelling);
        let symbol = self.open_symbol_called(spelling, own_name.unwrap_or(at), SymbolKind::Constant, head);
        self.name_value(symbol, value);
        let entity = self.export_as(name, UNTYPED, own_name.map(|_| at));
        self.module[entity].symbol = Some(symbol);
        let value = self.expression(value);
        self.module[entity].kind = match self.module[value] {
            Expr::Class(_) => EntityKind::Alias(value),
            _ => EntityKind::Value { annotation: None, value: Some(value) },
        };
        self.builder.container = container;
    }
}
