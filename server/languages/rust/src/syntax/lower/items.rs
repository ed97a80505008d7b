//! Items: their symbols and declarations.

use std::mem::{replace, take};

use cairn_language_api::{Flags, Name, ReferenceKind, Span, SymbolKind};

use super::{Lowerer, Surroundings};
use crate::syntax::header::Header;
use crate::syntax::ir::*;
use crate::syntax::tree::{Field, Kind, Node};
use crate::syntax::{Builds, TokenKind};

#[rustfmt::skip]
pub(super) fn is_item(node: Node) -> bool {
    matches!(
        node.kind(),
        Kind::Module | Kind::ForeignModule | Kind::Struct | Kind::Enum | Kind::Alias | Kind::Function | Kind::Impl
            | Kind::Trait | Kind::Constant | Kind::MacroDefinition | Kind::Use | Kind::ExternCrate
    )
}

impl Lowerer<'_> {
    pub(super) fn items(&mut self, list: Node) {
        for node in list.children() {
            self.item(node);
        }
    }

    /// An item among statements sees neither the generic parameters around it nor, unless a macro, the variables.
    pub(super) fn local_item(&mut self, node: Node) {
        let outer = (self.locals.take(), take(&mut self.parameters), self.around.owner.take(), self.around.flags);
        self.around.flags |= Flags::LOCAL;
        if node.kind() == Kind::MacroDefinition {
            self.locals.clone_from(&outer.0);
        }
        self.item(node);
        (self.locals, self.parameters, self.around.owner, self.around.flags) = outer;
    }

    fn item(&mut self, node: Node) {
        self.nested(|this| {
            let name = node.child(Field::Name).map(Node::first_token);
            match node.kind() {
                Kind::Use | Kind::ExternCrate => this.import(node),
                Kind::ForeignModule => this.transparent(node, Header::before(this.tokens, node.first_token()).builds()),
                Kind::Module if this.tokens.text(node.first_token()) != "mod" => this.macro_items(node),
                Kind::Impl => this.declare(node, this.impl_name(node.child(Field::Type)?), SymbolKind::Impl),
                Kind::Module => this.declare(node, name?, SymbolKind::Module),
                Kind::Struct => this.declare(node, name?, SymbolKind::Struct),
                Kind::Enum => this.declare(node, name?, SymbolKind::Enum),
                Kind::Variant => this.declare(node, name?, SymbolKind::Variant),
                Kind::FieldDeclaration => this.declare(node, name?, SymbolKind::Field),
                Kind::Trait => this.declare(node, name?, SymbolKind::Trait),
                Kind::Alias => this.declare(node, name?, SymbolKind::TypeAlias),
                Kind::Constant => this.declare(node, name?, SymbolKind::Constant),
                Kind::MacroDefinition => this.declare(node, name?, SymbolKind::Macro),
                Kind::Function if this.around.owner.is_some() => this.declare(node, name?, SymbolKind::Method),
                Kind::Function => this.declare(node, name?, SymbolKind::Function),
                Kind::Other => this.items(node),
                Kind::Empty | Kind::Name => {}
                // The skeleton writes an invocation among items as `let _ = path(…);`.
                Kind::Let if this.tokens.text(node.first_token()) != "let" => {
                    this.record_invocation(node.first_token());
                    this.body(None, node);
                }
                _ => this.body(None, node),
            }
            Some(())
        });
    }

    /// Items in braces that make no scope.
    fn transparent(&mut self, node: Node, builds: Builds) {
        let outer = self.around.condition.builds;
        self.around.condition.builds = outer & builds;
        node.list(Field::Body).for_each(|member| self.item(member));
        self.around.condition.builds = outer;
    }

    /// A module of the skeleton that stands for a macro's input or for a branch of `cfg_if!`.
    fn macro_items(&mut self, node: Node) {
        let (tokens, at) = (self.tokens, node.first_token());
        if tokens.text(at) != "!" {
            return self.transparent(node, self.branch_builds(at));
        }
        let mut start = at - 1;
        while tokens.previous(start) == "::" && start >= 2 && tokens.kind(start - 2) == TokenKind::Name {
            start -= 2;
        }
        let inner = self.around.condition.wrappers.iter().copied().chain([Name::new(tokens.name(at - 1))]).collect();
        let outer = replace(&mut self.around.condition.wrappers, inner);
        let first_item = self.declarations.items.len() as ItemIndex;
        let invocation_count = self.declarations.invocations.len();
        self.transparent(node, Header::before(tokens, start).builds());
        let is_same = |invocation: &&mut Invocation| {
            self.builder
                .slots
                .get(invocation.slot as usize)
                .is_some_and(|slot| slot.name_span.range() == tokens.range(at - 1))
        };
        if let Some(invocation) = self.declarations.invocations[..invocation_count].last_mut().filter(is_same) {
            invocation.written_items = Some(first_item..self.declarations.items.len() as ItemIndex);
        }
        self.around.condition.wrappers = outer;
    }

    fn branch_builds(&self, brace: usize) -> Builds {
        let tokens = self.tokens;
        if let Some(builds) = self.get_cfg_arm_builds(brace) {
            return builds;
        }
        let mut builds = Header::before(tokens, brace).builds();
        let mut at = Header::before(tokens, brace).attributes.start;
        at -= usize::from(tokens.previous(at) == "if");
        while tokens.previous(at) == "else" && tokens.previous(at - 1) == "}" {
            let earlier = Header::before(tokens, tokens.partner(at - 2));
            builds = builds & !earlier.builds();
            at = earlier.attributes.start.saturating_sub(1);
        }
        builds
    }

    /// The token that best names an impl's type.
    fn impl_name(&self, ty: Node) -> usize {
        let inner = match ty.kind() {
            Kind::Scoped => ty.last(),
            Kind::ReferenceType | Kind::PointerType => ty.child(Field::Type),
            _ => ty.first(),
        };
        inner.map_or(ty.first_token(), |inner| self.impl_name(inner))
    }

    fn declare(&mut self, node: Node, name: usize, kind: SymbolKind) {
        let tokens = self.tokens;
        let header = Header::before(tokens, node.first_token());
        let flags = self.around.flags | Flags::TEST.when(header.is_test());
        let container = self.builder.container;
        let symbol = (tokens.text(name) != "_" && !self.around.in_template)
            .then(|| self.symbol(node, name, kind, &header, flags));
        self.builder.container = symbol.or(container);

        let index = self.push_item(Name::new(tokens.name(name)), &header, ItemKind::Trait);
        self.declarations.items[index].symbol = symbol;
        self.declarations.items[index].flags = self.read_item_flags(node, &header);
        self.locate_item(index, node, &header);
        let (item, condition) = (Some(index as ItemIndex), self.declarations.items[index].condition.clone());
        let in_template = self.around.in_template || kind == SymbolKind::Macro;
        self.declarations.items[index].in_template = in_template;
        let inside = Surroundings { scope: self.around.scope, item, owner: item, condition, flags, in_template };
        let outer = replace(&mut self.around, inside);

        let (inherited, outer_bounds) = (self.parameters.len(), take(&mut self.bounds));
        if kind == SymbolKind::Trait {
            self.parameters.push("Self");
        }
        let defaults = self.generics(node);
        self.declarations.items[index].kind = self.item_kind(node, name, &header);
        // `bitflags!` makes its constants public.
        if kind == SymbolKind::Constant && tokens.text(name + 1) == "=" {
            self.declarations.items[index].visibility = Visibility::Public;
        }
        let bounds = replace(&mut self.bounds, outer_bounds).into();
        self.declarations.items[index].generics =
            Generics { inherited: inherited as u16, count: self.parameters.len() as u16, defaults, bounds };
        self.contents(node, name, index);
        self.declarations.items[index].end = self.declarations.items.len() as ItemIndex;

        self.leftovers(header.attributes.start..node.last_token() + 1);
        self.parameters.truncate(inherited);
        (self.around, self.builder.container) = (outer, container);
    }

    fn push_item(&mut self, name: Name, header: &Header, kind: ItemKind) -> usize {
        let index = self.declarations.items.len();
        let count = self.parameters.len() as u16;
        self.declarations.items.push(Item {
            name,
            symbol: None,
            scope: self.around.scope,
            owner: self.around.owner,
            end: index as ItemIndex + 1,
            visibility: if self.is_as_public_as_owner() { Visibility::Public } else { header.visibility() },
            condition: self.condition(header),
            shares_macros: header.has("macro_use"),
            in_template: self.around.in_template,
            flags: ItemFlags::empty(),
            generics: Generics { inherited: count, count, ..Generics::default() },
            kind,
        });
        index
    }

    pub(super) fn condition(&self, header: &Header) -> Condition {
        Condition { builds: self.around.condition.builds & header.builds(), ..self.around.condition.clone() }
    }

    fn is_as_public_as_owner(&self) -> bool {
        self.around.owner.is_some_and(|owner| match &self.declarations.items[owner as usize].kind {
            ItemKind::Impl { implemented, .. } => implemented.is_some(),
            kind => matches!(kind, ItemKind::Trait | ItemKind::Enum { .. } | ItemKind::Variant(_)),
        })
    }

    fn symbol(&mut self, node: Node, name: usize, kind: SymbolKind, header: &Header, flags: Flags) -> u32 {
        let tokens = self.tokens;
        let (start, end) = (tokens.range(header.qualifiers.start).start, tokens.range(node.last_token()).end);
        let body = node.children().find(|child| matches!(child.field(), Field::Body | Field::Value));
        let last = match body.map(Node::first_token) {
            _ if kind == SymbolKind::Macro => name,
            Some(body) if tokens.previous(body) == "=" => body - 2,
            Some(body) if tokens.text(body) == "{" => body - 1,
            _ => node.last_token() - usize::from(tokens.text(node.last_token()) == ";"),
        };
        let spelling = match node.child(Field::Type) {
            Some(ty) if kind == SymbolKind::Impl && tokens.kind(name) == TokenKind::Open => {
                &self.text[tokens.range(ty.first_token()).start..tokens.range(ty.last_token()).end]
            }
            _ => tokens.name(name),
        };
        if kind != SymbolKind::Impl {
            self.consume(name);
        }
        let owner = self.builder.container.map(|owner| &self.builder.symbols[owner as usize]);
        let public_owner = owner.is_some_and(|it| it.kind == SymbolKind::Impl || it.flags.has(Flags::PUBLIC));
        let is_public = header.visibility() == Visibility::Public
            || public_owner && self.is_as_public_as_owner()
            || header.has("macro_export");
        let takes_self = node.list(Field::Parameters).next().is_some_and(|first| self.is_self_parameter(first));
        let span = Span::from(header.first_byte().min(end)..end);
        let index = self.builder.symbol(spelling, kind, tokens.range(name).into(), span);
        let symbol = &mut self.builder.symbols[index as usize];
        symbol.signature = (start..tokens.range(last).end.max(start)).into();
        symbol.flags = flags
            | Flags::PUBLIC.when(is_public)
            | Flags::DECORATED.when(!header.attributes.is_empty())
            | Flags::STATIC.when(kind == SymbolKind::Method && !takes_self)
            | Flags::ABSTRACT.when(kind.is_callable() && body.is_none());
        index
    }

    fn is_self_parameter(&self, parameter: Node) -> bool {
        parameter.kind() == Kind::SelfParameter
            || parameter.kind() == Kind::Parameter && self.tokens.text(parameter.first_token()) == "self"
    }

    fn item_kind(&mut self, node: Node, name: usize, header: &Header) -> ItemKind {
        let body = node.child(Field::Body);
        let shape =
            body.map_or(Shape::Unit, |it| if it.kind() == Kind::NamedFields { Shape::Named } else { Shape::Tuple });
        match node.kind() {
            Kind::Module if body.is_some() => ItemKind::InlineModule(self.new_scope(Scope::Module)),
            Kind::Module => ItemKind::FileModule(header.paths()),
            Kind::Struct => ItemKind::Struct { shape, derives: header.derives() },
            Kind::Enum => ItemKind::Enum { derives: header.derives() },
            Kind::Variant => ItemKind::Variant(shape),
            Kind::FieldDeclaration => {
                ItemKind::Field { ty: self.type_in(node, Field::Type), pinned: header.has("pin") }
            }
            Kind::Function => self.function(node, header),
            Kind::Impl => {
                let implemented = node.child(Field::Trait).and_then(|it| self.path(it, ReferenceKind::Inherit));
                // `impl !Trait` implements nothing.
                let is_negative =
                    node.child(Field::Trait).is_some_and(|it| self.tokens.previous(it.first_token()) == "!");
                let implemented = implemented.filter(|_| !is_negative).map(Box::new);
                ItemKind::Impl { implemented, ty: self.type_in(node, Field::Type) }
            }
            Kind::Trait => {
                self.bound(&Type::OfSelf, node.child(Field::Bounds), ReferenceKind::Inherit);
                ItemKind::Trait
            }
            Kind::Alias => {
                let own = Segment::bare(Word::Bare(Name::new(self.tokens.name(name))));
                let own = Type::Path(Path { root: Root::Type(Box::new(Type::OfSelf)), segments: [own].into() });
                self.bound(&own, node.child(Field::Bounds), ReferenceKind::Type);
                ItemKind::Alias(self.type_in(node, Field::Type))
            }
            Kind::MacroDefinition => self.macro_kind(name, header),
            // The skeleton gives the constants of `bitflags!` a type that the source does not spell.
            _ if self.tokens.text(name + 1) == "=" => ItemKind::Constant(Type::OfSelf),
            _ => ItemKind::Constant(self.type_in(node, Field::Type)),
        }
    }

    fn function(&mut self, node: Node, header: &Header) -> ItemKind {
        self.in_parameters = true;
        let parameter = |parameter: Node| match parameter.kind() {
            Kind::SelfParameter => self.borrowed(parameter.first_token(), Type::OfSelf),
            Kind::Parameter => {
                let ty = self.type_in(parameter, Field::Type);
                self.apply_future_attribute(header, parameter, ty)
            }
            _ => self.ty(parameter),
        };
        let parameters = node.list(Field::Parameters).map(parameter).collect();
        self.in_parameters = false;
        let has_self = node.list(Field::Parameters).next().is_some_and(|first| self.is_self_parameter(first));
        ItemKind::Function { parameters, result: self.result(node), has_self, is_async: header.is_async() }
    }

    /// Members, bodies and values.
    fn contents(&mut self, node: Node, name: usize, index: usize) {
        let body = node.child(Field::Body);
        match (&self.declarations.items[index].kind, body) {
            (ItemKind::Function { .. }, _) => {
                let patterns: Vec<_> = node.list(Field::Parameters).map(|it| it.first()).collect();
                match body {
                    Some(body) => self.body(Some(&patterns), body),
                    None => patterns.iter().flatten().for_each(|name| _ = self.consume(name.first_token())),
                }
            }
            (ItemKind::Macro { is_read: true, .. }, _) => self.templates(self.tokens.inside(name + 1)),
            (ItemKind::Macro { .. }, _) => self.crate_paths(self.tokens.inside(name + 1)),
            (&ItemKind::InlineModule(scope), Some(body)) => {
                (self.around.scope, self.around.item, self.around.owner) = (scope, None, None);
                self.transparent(node, Header::inner(self.tokens, body.first_token() + 1).builds());
            }
            (ItemKind::Struct { shape: Shape::Tuple, .. } | ItemKind::Variant(Shape::Tuple), Some(body)) => {
                for (position, field) in body.children().enumerate() {
                    let header = Header::before(self.tokens, field.first_token());
                    let kind = ItemKind::Field { ty: self.ty(field), pinned: header.has("pin") };
                    let index = self.push_item(Name::new(&position.to_string()), &header, kind);
                    self.declarations.items[index].flags = self.read_attribute_flags(&header, false);
                }
            }
            (_, Some(body)) => self.items(body),
            (_, None) => {}
        }
        if let Some(value) = node.child(Field::Value) {
            self.body((node.kind() == Kind::Constant).then_some(&[]), value);
        }
    }
}
