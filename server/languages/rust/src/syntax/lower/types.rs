//! Types, paths, generic parameters and bounds.

use std::mem::take;

use cairn_language_api::{Name, ReferenceKind};

use super::Lowerer;
use crate::syntax::ir::*;
use crate::syntax::tree::{Field, Kind, Node};

#[rustfmt::skip]
pub(super) fn is_primitive(name: &str) -> bool {
    matches!(
        name,
        "u8" | "u16" | "u32" | "u64" | "u128" | "usize" | "i8" | "i16" | "i32" | "i64" | "i128" | "isize" | "f32"
            | "f64" | "bool" | "char" | "str"
    )
}

impl Lowerer<'_> {
    /// Brings an item's generic parameters into scope, collects their bounds and returns their defaults.
    pub(super) fn generics(&mut self, item: Node) -> Box<[(u16, Type)]> {
        let is_parameter = |node: &Node| matches!(node.kind(), Kind::TypeParameter | Kind::ConstParameter);
        let parameters = || item.list(Field::TypeParameters).filter(is_parameter);
        let first = self.parameters.len() as u16;
        for parameter in parameters() {
            let name = self.consume(parameter.child(Field::Name).unwrap_or(parameter).first_token());
            self.parameters.push(name);
        }
        let mut defaults = Vec::new();
        for (number, parameter) in (first..u16::MAX).zip(parameters()) {
            self.bound(&Type::Parameter(number), parameter.child(Field::Bounds), ReferenceKind::Type);
            defaults.extend(parameter.child(Field::Default).map(|default| (number, self.ty(default))));
            // The default of a constant parameter is a value, which no type depends on.
            defaults.extend(parameter.child(Field::Value).map(|_| (number, Type::Infer)));
        }
        for predicate in item.children().filter(|child| child.kind() == Kind::Where).flat_map(Node::children) {
            if let Some(subject) = predicate.first().filter(|subject| subject.kind() != Kind::Bounds) {
                let subject = self.ty(subject);
                self.bound(&subject, predicate.child(Field::Bounds), ReferenceKind::Type);
            }
        }
        defaults.into()
    }

    pub(super) fn bound(&mut self, subject: &Type, bounds: Option<Node>, kind: ReferenceKind) {
        for path in bounds.map(|bounds| self.traits(bounds, kind)).unwrap_or_default() {
            self.bounds.push((subject.clone(), path));
        }
    }

    /// The traits of `A + B`, `dyn A` or `impl A`.
    fn traits(&mut self, node: Node, kind: ReferenceKind) -> Vec<Path> {
        let traits = self.nested(|this| match node.kind() {
            Kind::Bounds
            | Kind::BoundedType
            | Kind::DynamicType
            | Kind::AbstractType
            | Kind::HigherRanked
            | Kind::TupleType => Some(node.children().flat_map(|child| this.traits(child, kind)).collect()),
            // `?Sized` and `use<T>` bound nothing.
            Kind::Other => {
                node.children().for_each(|child| _ = this.consume(child.first_token()));
                None
            }
            _ => Some(vec![this.path(node, kind)?]),
        });
        traits.unwrap_or_default()
    }

    pub(super) fn type_in(&mut self, node: Node, field: Field) -> Type {
        node.child(field).map_or(Type::Infer, |ty| self.ty(ty))
    }

    /// The type after `->`.
    pub(super) fn result(&mut self, node: Node) -> Type {
        node.child(Field::Result).map_or(Type::Tuple(Box::default()), |ty| self.ty(ty))
    }

    /// Whether the `&` at `token` is that of `&mut`.
    pub(super) fn is_mutable_borrow(&self, token: usize) -> bool {
        let skipped = self.tokens.text(token + 1).starts_with('\'') || self.tokens.text(token + 1) == "raw";
        self.tokens.text(token + 1 + usize::from(skipped)) == "mut"
    }

    /// `ty` behind the borrow at `token`, if there is one.
    pub(super) fn borrowed(&self, token: usize, ty: Type) -> Type {
        match self.tokens.text(token) {
            "&" | "&&" if self.is_mutable_borrow(token) => Type::RefMut(Box::new(ty)),
            "&" | "&&" => Type::Ref(Box::new(ty)),
            _ => ty,
        }
    }

    pub(super) fn ty(&mut self, node: Node) -> Type {
        self.nested(|this| this.known_type(node)).unwrap_or(Type::Infer)
    }

    fn known_type(&mut self, node: Node) -> Option<Type> {
        let token = node.first_token();
        Some(match node.kind() {
            Kind::Name if self.tokens.text(token) == "_" => Type::Infer,
            Kind::Name | Kind::Scoped | Kind::Generic => match self.path(node, ReferenceKind::Type)? {
                Path { root: Root::Type(ty), segments } if segments.is_empty() => *ty,
                path => Type::Path(path),
            },
            Kind::ReferenceType => {
                let inner = self.type_in(node, Field::Type);
                self.borrowed(token, inner)
            }
            Kind::PointerType => Type::Pointer(Box::new(self.type_in(node, Field::Type))),
            Kind::NeverType => Type::Never,
            Kind::TupleType if node.children().count() == 1 && self.tokens.previous(node.last_token()) != "," => {
                self.ty(node.first()?)
            }
            Kind::TupleType => Type::Tuple(node.children().map(|element| self.ty(element)).collect()),
            Kind::ArrayType => {
                let element = Box::new(self.ty(node.first()?));
                let Some(length) = node.child(Field::Length) else { return Some(Type::Slice(element)) };
                self.constant(length);
                Type::Array(element)
            }
            Kind::Block => {
                self.constant(node);
                Type::Infer
            }
            Kind::FunctionType if node.child(Field::Trait).is_none() => {
                let mut types = self.parameter_types(node);
                types.push(self.result(node));
                Type::Function(types.into())
            }
            Kind::HigherRanked => self.type_in(node, Field::Type),
            Kind::DynamicType | Kind::AbstractType | Kind::BoundedType => self.bounded(node),
            _ => return None,
        })
    }

    /// An expression inside a type, which is a body of its own.
    fn constant(&mut self, value: Node) {
        if value.kind() != Kind::Literal {
            self.body(None, value);
        }
    }

    fn bounded(&mut self, node: Node) -> Type {
        let keyword = self.tokens.text(node.first_token());
        if node.kind() == Kind::BoundedType && !matches!(keyword, "dyn" | "impl") {
            // The grammar reads the result in `Fn() -> T + Send` as `T + Send`.
            return node.first().map_or(Type::Infer, |first| self.ty(first));
        }
        let traits = self.traits(node, ReferenceKind::Type);
        if keyword != "impl" || !self.in_parameters {
            return Type::Bounded(traits.into());
        }
        let parameter = Type::Parameter(self.parameters.len() as u16);
        self.parameters.push("");
        self.bounds.extend(traits.into_iter().map(|path| (parameter.clone(), path)));
        parameter
    }

    fn parameter_types(&mut self, function: Node) -> Vec<Type> {
        let parameter_type = |parameter: Node| {
            if parameter.kind() != Kind::Parameter {
                return self.ty(parameter);
            }
            self.consume(parameter.first_token());
            self.type_in(parameter, Field::Type)
        };
        function.list(Field::Parameters).map(parameter_type).collect()
    }

    /// `kind` is that of the reference to the last segment. `Self` or a parameter alone gives a path of no segments.
    pub(super) fn path(&mut self, node: Node, kind: ReferenceKind) -> Option<Path> {
        let (mut root, mut segments) = (Root::Scope, Vec::new());
        self.extend_path(node, kind, &mut root, &mut segments)?;
        Some(Path { root, segments: segments.into() })
    }

    fn extend_path(
        &mut self,
        node: Node,
        kind: ReferenceKind,
        root: &mut Root,
        segments: &mut Vec<Segment>,
    ) -> Option<()> {
        let word = match node.kind() {
            Kind::Name => {
                let (token, name) = (node.first_token(), self.tokens.name(node.first_token()));
                let parameter = self.parameters.iter().rposition(|parameter| *parameter == name);
                if name == "Self" || parameter.is_some() && kind != ReferenceKind::Macro {
                    self.consume(token);
                    let parameter = parameter.filter(|_| name != "Self");
                    *root = Root::Type(Box::new(parameter.map_or(Type::OfSelf, |it| Type::Parameter(it as u16))));
                    return Some(());
                }
                if self.tokens.is_metavariable(token) || self.depends_on_call(name) {
                    *root = Root::Type(Box::new(Type::Infer));
                    return Some(());
                }
                if kind == ReferenceKind::Type && is_primitive(name) && self.tokens.text(token + 1) != "::" {
                    Word::Bare(Name::new(self.consume(token)))
                } else {
                    self.word(token, kind)
                }
            }
            Kind::Scoped => {
                match node.child(Field::Path) {
                    Some(prefix) => {
                        self.nested(|this| this.extend_path(prefix, ReferenceKind::Type, root, segments))?
                    }
                    None => *root = Root::Global,
                }
                self.word(node.child(Field::Name)?.first_token(), kind)
            }
            Kind::Generic | Kind::FunctionType => {
                self.extend_path(node.child(Field::Trait).or(node.first())?, kind, root, segments)?;
                segments.last_mut()?.arguments = self.arguments(node);
                return Some(());
            }
            Kind::Bracketed => {
                let inner = node.first()?;
                *root = if inner.kind() == Kind::Qualified {
                    let ty = self.type_in(inner, Field::Type);
                    Root::Trait(Box::new((ty, self.path(inner.child(Field::Alias)?, ReferenceKind::Type)?)))
                } else {
                    Root::Type(Box::new(self.ty(inner)))
                };
                return Some(());
            }
            _ => return None,
        };
        segments.reserve_exact(1);
        segments.push(Segment::bare(word));
        Some(())
    }

    pub(super) fn arguments(&mut self, node: Node) -> Box<[Argument]> {
        if node.kind() == Kind::FunctionType {
            let in_parameters = take(&mut self.in_parameters);
            let parameters = Argument::Type(Type::Tuple(self.parameter_types(node).into()));
            let result = Argument::Binding(Word::Bare(Name::of("Output")), self.result(node));
            self.in_parameters = in_parameters;
            return [parameters, result].into();
        }
        let mut arguments = Vec::new();
        let mut nodes = node.list(Field::TypeArguments).peekable();
        while let Some(argument) = nodes.next() {
            let name = argument.first_token();
            arguments.push(if let Some(bounds) = nodes.next_if(|next| next.kind() == Kind::Bounds) {
                let word = self.word(name, ReferenceKind::Type);
                Argument::Binding(word, Type::Bounded(self.traits(bounds, ReferenceKind::Type).into()))
            } else if argument.kind() == Kind::Binding {
                Argument::Binding(self.word(name, ReferenceKind::Type), self.type_in(argument, Field::Type))
            } else {
                Argument::Type(self.ty(argument))
            });
        }
        arguments.into()
    }
}
