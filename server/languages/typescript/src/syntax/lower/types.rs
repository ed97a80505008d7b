//! Types.

use cairn_language_api::{ReferenceKind, Span};

use super::scopes::Role;
use super::{Few, Lowering, Node};
use crate::syntax::grammar::Kind;
use crate::syntax::{
    EntityId, EntityKind, Expr, List, Literal, Meaning, Module, Primitive, Site, Type, TypeId, is_identifier,
};

/// Stands in a name's place until the end of the file, when every declaration is known.
pub(super) const NOT_LOOKED_UP: EntityId = EntityId::at(0);

impl<'a> Lowering<'a> {
    pub(super) fn ty(&mut self, node: Node<'a>) -> TypeId {
        let ty = match node.kind {
            Kind::TypeName | Kind::NestedType | Kind::Member | Kind::Call => {
                return self.type_name(node, Meaning::Type);
            }
            Kind::GenericType => return self.generic_type(),
            Kind::ObjectType => return self.object_type(),
            Kind::InferType => return self.infer_type(),
            Kind::ConditionalType => self.conditional_type(),
            Kind::PredefinedType if self.text_of(node) == "void" => Type::Void,
            Kind::PredefinedType => Type::Primitive(primitive(self.text_of(node))),
            Kind::Null => Type::Primitive(Primitive::Nothing),
            Kind::String | Kind::Number | Kind::True | Kind::False => return self.literal_type(node),
            Kind::Unary => Type::Primitive(Primitive::Number),
            Kind::TemplateType => {
                self.last_type();
                Type::Primitive(Primitive::String)
            }
            Kind::This => match self.receiver.this_type {
                Some(entity) => Type::Named { entity, arguments: List::default() },
                None => Type::Primitive(Primitive::Any),
            },
            Kind::ArrayType => Type::Array(self.last_type()),
            Kind::TupleType => Type::Tuple(self.type_list()),
            Kind::Rest => Type::Rest(self.last_type()),
            Kind::Parameter | Kind::OptionalParameter => return self.labelled_element(),
            Kind::KeyOfType => Type::KeyOf(self.last_type()),
            // The import was disguised as a name for the grammar's sake.
            Kind::QueryType
                if let Some(name) = self.first_named(node).filter(|name| name.kind == Kind::Identifier)
                    && self.text_of(name).starts_with("import(") =>
            {
                let Span { start, end } = name.span();
                let path = Span { start: start + "import('".len() as u32, end: end - "')".len() as u32 };
                let from = self.specifier_at(path);
                Type::Query(self.expr(crate::syntax::Expr::Import(from)))
            }
            Kind::QueryType => self.query_type(),
            Kind::FunctionType => Type::Function(self.bare_signature()),
            Kind::ConstructorType => Type::Constructor(self.bare_signature()),
            Kind::LookupType => {
                let parts = self.type_list();
                match self.module[parts] {
                    [object, index] => Type::Index(object, index),
                    _ => Type::Primitive(Primitive::Any),
                }
            }
            Kind::UnionType | Kind::IntersectionType => {
                let mut parts = Few::new();
                self.operands(node.kind, &mut parts);
                let parts = self.module.list(&parts);
                if node.kind == Kind::UnionType { Type::Union(parts) } else { Type::Intersection(parts) }
            }
            _ => return self.last_type(),
        };
        self.module.add(ty)
    }

    /// In `typeof import("./a")`, the import is the module and not a promise of it.
    fn query_type(&mut self) -> Type {
        let first_expr = self.module.exprs.len();
        let operand = self.last_expression();
        for expr in &mut self.module.exprs[first_expr..] {
            if let Expr::Promise(module) = *expr {
                *expr = Expr::NonNull(module);
            }
        }
        Type::Query(operand)
    }

    pub(super) fn primitive_type(&mut self, primitive: Primitive) -> TypeId {
        self.module.add(Type::Primitive(primitive))
    }

    /// Reads every child as a type.
    pub(super) fn last_type(&mut self) -> TypeId {
        let mut last = None;
        self.each_named(|this, child| last = Some(this.ty(child)));
        last.unwrap_or_else(|| self.primitive_type(Primitive::Any))
    }

    pub(super) fn type_list(&mut self) -> List<TypeId> {
        let mut types = Few::new();
        self.each_named(|this, child| types.push(this.ty(child)));
        self.module.list(&types)
    }

    fn operands(&mut self, operator: Kind, parts: &mut Few<TypeId>) {
        self.each_of_link(|this, child| {
            if child.kind == operator { this.operands(operator, parts) } else { parts.push(this.ty(child)) }
        });
    }

    fn literal_type(&mut self, node: Node<'a>) -> TypeId {
        let ty = self.literal(node).map_or(Type::Primitive(Primitive::Number), Type::Literal);
        let id = self.module.add(ty);
        if let Type::Literal(Literal::String(name)) = ty {
            self.note_string(node, name, Site::Type(id));
        }
        id
    }

    pub(super) fn note_string(&mut self, node: Node, name: cairn_language_api::Name, site: Site) {
        let span = self.name_span(node);
        if is_identifier(span.of(self.text)) {
            self.module.strings.push((site, span));
            self.builder.mention(name);
        }
    }

    fn labelled_element(&mut self) -> TypeId {
        let (mut is_rest, mut ty) = (false, None);
        self.each_named(|this, child| match child.kind {
            Kind::Annotation => ty = Some(this.last_type()),
            kind => is_rest |= kind == Kind::Rest,
        });
        let ty = ty.unwrap_or_else(|| self.primitive_type(Primitive::Any));
        if is_rest { self.module.add(Type::Rest(ty)) } else { ty }
    }

    fn type_name(&mut self, node: Node<'a>, meaning: Meaning) -> TypeId {
        let arguments = List::default();
        match node.kind {
            Kind::Call => {
                let path = self.field(node, self.grammar.arguments).and_then(|list| self.first_named(list));
                let ty = path.map_or(Type::Primitive(Primitive::Any), |path| Type::Import(self.specifier(path)));
                self.module.add(ty)
            }
            Kind::NestedType | Kind::Member => {
                let mut path = None;
                self.each_named(|this, child| {
                    let Some(left) = path else { return path = Some(this.type_name(child, Meaning::Namespace)) };
                    let (span, name) = (child.span(), this.name_at(child.span()));
                    let ty = *path.insert(this.module.add(Type::Qualified { left, name, arguments }));
                    this.refer(name, ReferenceKind::Type, span, Site::Type(ty));
                });
                path.unwrap_or_else(|| self.primitive_type(Primitive::Any))
            }
            // JSDoc's spellings of `any`.
            _ if self.is_javascript && matches!(self.text_of(node), "*" | "?" | "Object") => {
                self.primitive_type(Primitive::Any)
            }
            // The import was disguised as a name for the grammar's sake.
            _ if self.text_of(node).starts_with("import(") => {
                let Span { start, end } = node.span();
                let from =
                    self.specifier_at(Span { start: start + "import('".len() as u32, end: end - "')".len() as u32 });
                self.module.add(Type::Import(from))
            }
            _ => {
                let (span, scope) = (node.span(), self.scope);
                let ty = self.module.add(Type::Named { entity: NOT_LOOKED_UP, arguments });
                self.refer(self.name_at(span), ReferenceKind::Type, span, Site::Type(ty)).lookup =
                    Some((scope, meaning));
                ty
            }
        }
    }

    fn generic_type(&mut self) -> TypeId {
        let mut named = None;
        self.each_named(|this, child| match named {
            None => named = Some(this.type_name(child, Meaning::Type)),
            Some(named) => {
                let given = this.type_list();
                if let Type::Named { arguments, .. } | Type::Qualified { arguments, .. } = &mut this.module[named] {
                    *arguments = given;
                }
            }
        });
        named.unwrap_or_else(|| self.primitive_type(Primitive::Any))
    }

    pub(super) fn type_parameters(&mut self) -> List<EntityId> {
        let mut parameters = Few::new();
        self.each_named(|this, _| {
            let mut declared = None;
            this.each_named(|this, child| match (child.kind, declared) {
                (_, None) => declared = Some(this.declare_type_parameter(this.scope, child)),
                (Kind::DefaultType, Some(parameter)) => {
                    let ty = this.last_type();
                    if let EntityKind::TypeParameter { default, .. } = &mut this.module[parameter].kind {
                        *default = Some(ty);
                    }
                }
                (_, Some(parameter)) => this.constrain(parameter, child),
            });
            parameters.extend(declared);
        });
        self.module.list(&parameters)
    }

    fn declare_type_parameter(&mut self, scope: super::scopes::ScopeId, name: Node) -> EntityId {
        let kind = EntityKind::TypeParameter { constraint: None, default: None, outer: self.innermost_type_parameter };
        let parameter = self.declare(scope, self.name_at(name.span()), kind);
        *self.innermost_type_parameter.insert(parameter)
    }

    fn constrain(&mut self, parameter: EntityId, bound: Node<'a>) {
        let ty = self.ty(bound);
        if let EntityKind::TypeParameter { constraint, .. } = &mut self.module[parameter].kind {
            *constraint = Some(ty);
        }
    }

    /// The key, and the type after `as`.
    pub(super) fn mapped_clause(&mut self) -> Option<(EntityId, Option<TypeId>)> {
        let (mut key, mut is_constrained, mut renamed) = (None, false, None);
        self.each_named(|this, child| match key {
            None => key = Some(this.declare_type_parameter(this.scope, child)),
            Some(key) if !std::mem::replace(&mut is_constrained, true) => this.constrain(key, child),
            Some(_) => renamed = Some(this.ty(child)),
        });
        Some((key?, renamed))
    }

    fn conditional_type(&mut self) -> Type {
        let (scope, outer, infer_scope) = (self.scope, self.innermost_type_parameter, self.infer_scope);
        let (mut parts, mut inferred) = (Few::new(), Few::new());
        self.each_of_link(|this, child| {
            if child.kind.is_token() {
                return;
            }
            if parts.len() == 1 {
                this.scope = this.new_scope(Role::Block);
                this.infer_scope = Some(this.scope);
            }
            let firsts = [this.module.entities.len(), this.module.signatures.len(), this.module.shapes.len()];
            parts.push(this.ty(child));
            if parts.len() == 2 {
                inferred = this.link_inferred(firsts, outer);
                this.infer_scope = infer_scope;
            } else if parts.len() == 3 {
                (this.scope, this.innermost_type_parameter) = (scope, outer);
            }
        });
        (self.scope, self.innermost_type_parameter, self.infer_scope) = (scope, outer, infer_scope);
        match parts[..] {
            [check, pattern, then, otherwise] => Type::Conditional {
                parts: [check, pattern, then, otherwise],
                outer,
                inner: inferred.last().copied().or(outer),
            },
            _ => Type::Primitive(Primitive::Any),
        }
    }

    /// Puts what `infer` declared in scope for the true branch, and for all of the pattern that it stands in.
    fn link_inferred(
        &mut self,
        [first_entity, first_signature, first_shape]: [usize; 3],
        outer: Option<EntityId>,
    ) -> Few<EntityId> {
        let entities = (first_entity..self.module.entities.len()).map(EntityId::at);
        let is_inferred = |&id: &EntityId| self.declared_in(self.scope, self.module[id].name) == Some(id);
        let inferred: Few<EntityId> = entities.filter(is_inferred).collect();
        self.innermost_type_parameter = outer;
        for &id in &inferred {
            if let EntityKind::TypeParameter { outer, .. } = &mut self.module[id].kind {
                *outer = self.innermost_type_parameter.replace(id);
            }
        }
        let Module { entities, signatures, shapes, .. } = &mut self.module;
        let others = (first_entity..).zip(&mut entities[first_entity..]).filter_map(|(index, it)| match &mut it.kind {
            EntityKind::TypeParameter { outer, .. } if !inferred.contains(&EntityId::at(index)) => Some(outer),
            _ => None,
        });
        let of_signatures = signatures[first_signature..].iter_mut().map(|it| &mut it.outer);
        for link in others.chain(of_signatures).chain(shapes[first_shape..].iter_mut().map(|it| &mut it.outer)) {
            if *link == outer || link.is_some_and(|it| inferred.contains(&it)) {
                *link = self.innermost_type_parameter;
            }
        }
        inferred
    }

    fn infer_type(&mut self) -> TypeId {
        let mut declared = None;
        self.each_named(|this, child| match declared {
            None => {
                let parameter = this.declare_type_parameter(this.infer_scope.unwrap_or(this.scope), child);
                declared = Some(this.module[parameter].first);
            }
            Some(parameter) => this.constrain(parameter, child),
        });
        let named = declared.map(|entity| Type::Named { entity, arguments: List::default() });
        self.module.add(named.unwrap_or(Type::Primitive(Primitive::Any)))
    }
}

fn primitive(keyword: &str) -> Primitive {
    match keyword {
        "string" => Primitive::String,
        "number" => Primitive::Number,
        "boolean" => Primitive::Boolean,
        "unknown" => Primitive::Unknown,
        "never" => Primitive::Never,
        "object" => Primitive::Object,
        "any" => Primitive::Any,
        _ => Primitive::Symbol,
    }
}
