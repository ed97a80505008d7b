//! A file as the resolver sees it: what it declares, with names in lexical scope already looked up.

use cairn_language_api::{Name, Span, SymbolIndex};
use serde::{Deserialize, Serialize};

use super::{Context, EntityId, Expr, ExprId, Flow, List, Literal, ShapeId, SignatureId, TableId, Type, TypeId};

/// The name of a default export.
pub const DEFAULT: Name = Name::of("default");
/// The export that `export = x` and `module.exports = x` make.
pub const WHOLE_EXPORT: Name = Name::of("export =");
/// The name of a parameter that is a pattern.
pub const PATTERN: Name = Name::of("{}");
/// Mentioned by a file that declares globals or ambient modules, so that it can be found without unpacking it.
pub const AMBIENT_MARK: Name = Name::of("declare global");
/// Mentioned by a file that may export names which it does not spell.
pub const OPEN_EXPORTS_MARK: Name = Name::of("export *");

/// A place in [`Declarations::specifiers`](super::Declarations::specifiers).
pub type SpecifierIndex = u32;

#[derive(Default, Serialize, Deserialize)]
pub struct Module {
    pub entities: Vec<Entity>,
    pub types: Vec<Type>,
    pub exprs: Vec<Expr>,
    pub signatures: Vec<Signature>,
    pub shapes: Vec<Shape>,
    /// The first holds the file's exports, or a script's globals.
    pub tables: Vec<Table>,
    pub flows: Vec<Flow>,
    pub(super) entity_lists: Vec<EntityId>,
    pub(super) type_lists: Vec<TypeId>,
    pub(super) expr_lists: Vec<ExprId>,
    pub(super) signature_lists: Vec<SignatureId>,
    /// Sorted, and kept only for expressions whose meaning depends on it.
    pub(super) contexts: Vec<(ExprId, Context)>,
    /// Values that are put where a type is expected, other than arguments and what a literal holds.
    pub conversions: Vec<(ExprId, Context)>,
    /// What each of the file's references is.
    pub sites: Vec<Site>,
    /// `export * from`, with the table that it adds to.
    pub stars: Vec<(TableId, SpecifierIndex)>,
    /// The tables of globals and of ambient modules.
    pub ambient: Vec<TableId>,
    /// Properties that assignments add to a function, a class or an object.
    pub expandos: Vec<Expando>,
    /// Strings that could name a property, though they are no reference by themselves.
    pub strings: Vec<(Site, Span)>,
    /// Where each specifier is written, without its quotes.
    pub specifier_spans: Vec<Span>,
    /// `None` unless the file has a template or registers a component.
    pub framework: Option<Box<super::FrameworkFacts>>,
    /// The enum members whose value is written as a literal, sorted.
    pub enum_values: Vec<(EntityId, Literal)>,
    pub export_style: ExportStyle,
    pub is_javascript: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ExportStyle {
    /// The file has no `import` or `export` statement, and its assignments name all of its exports.
    #[default]
    CommonJs,
    /// The file changes `exports` in a way that is not followed, and may export any name.
    Dynamic,
    EcmaScript,
}

impl Module {
    pub const EXPORTS: TableId = TableId::at(0);

    /// The first declaration of `name` in the table.
    #[inline]
    pub fn find(&self, table: TableId, name: Name) -> Option<EntityId> {
        let entries = &self[self[table].entries];
        entries.binary_search_by_key(&name, |&entry| self[entry].name).ok().map(|place| entries[place])
    }

    /// Every declaration of the entity's name in its scope, in the order of the text.
    #[inline]
    pub fn namesakes(&self, entity: EntityId) -> impl Iterator<Item = EntityId> + Clone {
        std::iter::successors(Some(self[entity].first), |&id| self[id].next)
    }

    /// Returns `true` for the `a` of the type `a.B`.
    pub fn is_qualifier(&self, ty: TypeId) -> bool {
        matches!(self.types.get(ty.index() + 1), Some(&Type::Qualified { left, .. }) if left == ty)
    }

    pub fn context(&self, expr: ExprId) -> Option<Context> {
        self.contexts.binary_search_by_key(&expr, |&(id, _)| id).ok().map(|place| self.contexts[place].1)
    }

    /// The value that is given this type where it is written, by a cast or a declaration.
    pub fn value_cast_to(&self, ty: TypeId) -> Option<ExprId> {
        self.conversions.iter().find(|(_, to)| matches!(*to, Context::Type(it) if it == ty)).map(|&(value, _)| value)
    }

    /// `innermost` and the type parameters that were in scope where it was declared.
    pub fn type_parameters_in_scope(&self, innermost: Option<EntityId>) -> impl Iterator<Item = EntityId> {
        std::iter::successors(innermost, |&id| match self[id].kind {
            EntityKind::TypeParameter { outer, .. } | EntityKind::This { outer, .. } => outer,
            _ => None,
        })
    }
}

/// One declaration of a name.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Entity {
    pub name: Name,
    pub kind: EntityKind,
    pub modifiers: Modifiers,
    pub symbol: Option<SymbolIndex>,
    /// The table that lists it; `None` if only lexical scope leads to it.
    pub table: Option<TableId>,
    pub(super) first: EntityId,
    pub(super) next: Option<EntityId>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum EntityKind {
    /// A variable, a parameter, a property or an object literal's method.
    Value {
        annotation: Option<TypeId>,
        value: Option<ExprId>,
    },
    /// Also a method.
    Function(SignatureId),
    Getter(SignatureId),
    Setter(SignatureId),
    Class(ShapeId),
    Interface(ShapeId),
    TypeAlias {
        parameters: List<EntityId>,
        body: TypeId,
    },
    /// `outer` is the type parameter in scope just before this one.
    TypeParameter {
        constraint: Option<TypeId>,
        default: Option<TypeId>,
        outer: Option<EntityId>,
    },
    /// The `this` type of a class or an interface: a type parameter that every member access fills in.
    This {
        owner: EntityId,
        outer: Option<EntityId>,
    },
    Enum(TableId),
    EnumMember,
    Namespace(TableId),
    /// Of the whole module if `name` is `None`.
    Import {
        from: SpecifierIndex,
        name: Option<Name>,
    },
    /// Another name for a dotted name, in all its meanings.
    Alias(ExprId),
    /// A name that the file uses and does not declare.
    Global,
}

impl EntityKind {
    pub fn is_accessor(&self) -> bool {
        matches!(self, Self::Getter(_) | Self::Setter(_))
    }

    pub fn means(&self, meaning: Meaning) -> bool {
        let (value, ty, namespace) = match self {
            Self::Value { .. } | Self::Function(_) | Self::Getter(_) | Self::Setter(_) => (true, false, false),
            Self::Interface(_) | Self::TypeAlias { .. } | Self::TypeParameter { .. } | Self::This { .. } => {
                (false, true, false)
            }
            Self::Class(_) | Self::EnumMember => (true, true, false),
            Self::Namespace(_) => (true, false, true),
            Self::Enum(_) | Self::Import { .. } | Self::Alias(_) | Self::Global => (true, true, true),
        };
        match meaning {
            Meaning::Value => value,
            Meaning::Type => ty,
            Meaning::Namespace => namespace,
            Meaning::Any => true,
        }
    }
}

/// Values, types and namespaces can share a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    Value,
    Type,
    Namespace,
    Any,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Modifiers(u16);

impl Modifiers {
    pub const NONE: Self = Self(0);
    pub const OPTIONAL: Self = Self(1);
    pub const REST: Self = Self(1 << 1);
    /// `const` or `readonly`: a literal keeps its type.
    pub const CONSTANT: Self = Self(1 << 2);
    /// Private or protected.
    pub const HIDDEN: Self = Self(1 << 3);
    /// An export's name, which code in the file cannot use.
    pub const EXPORT_ONLY: Self = Self(1 << 4);
    /// Declared with `const`, `let` or `var`.
    pub const VARIABLE: Self = Self(1 << 5);
    pub const PRIVATE: Self = Self(1 << 6);
    pub const OVERRIDE: Self = Self(1 << 7);
    pub const ABSTRACT: Self = Self(1 << 8);
    /// Its key is a number, or a `[key]` other than a well-known symbol, so it is not the string that is written.
    pub const COMPUTED: Self = Self(1 << 9);

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(super) fn with_keyword(self, keyword: &str) -> Self {
        let visible = self.with(Self::HIDDEN, matches!(keyword, "private" | "protected"));
        visible.with(Self::PRIVATE, keyword == "private").with(Self::OVERRIDE, keyword == "override")
    }

    pub(super) fn with(self, other: Self, condition: bool) -> Self {
        Self(self.0 | if condition { other.0 } else { 0 })
    }
}

/// Names that can be looked up from outside: exports, or members.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Table {
    pub owner: Owner,
    /// The first declaration of each name, sorted by name.
    pub entries: List<EntityId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Owner {
    File,
    Global,
    /// `declare module "specifier"`.
    Ambient(SpecifierIndex),
    /// Also an enum.
    Namespace(EntityId),
    Members(ShapeId),
    Statics(ShapeId),
}

/// The inside of a class, an interface, an object type or an object literal.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Shape {
    pub origin: Origin,
    pub members: TableId,
    pub statics: Option<TableId>,
    /// The innermost type parameter in scope around it.
    pub outer: Option<EntityId>,
    pub type_parameters: List<EntityId>,
    pub this_type: Option<EntityId>,
    pub superclass: Option<ExprId>,
    pub superclass_arguments: List<TypeId>,
    /// What an interface extends, or a class implements.
    pub supertypes: List<TypeId>,
    pub calls: List<SignatureId>,
    pub constructors: List<SignatureId>,
    pub constructor_symbol: Option<SymbolIndex>,
    /// The type of the values under an index signature.
    pub index: Option<TypeId>,
    pub spreads: List<ExprId>,
    /// See [`Module::waits_for_context`].
    pub(super) waits: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    Declaration(EntityId),
    Type,
    Literal(ExprId),
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Signature {
    /// The innermost type parameter in scope around it.
    pub outer: Option<EntityId>,
    pub type_parameters: List<EntityId>,
    pub this: Option<TypeId>,
    pub parameters: List<EntityId>,
    pub returns: Option<TypeId>,
    pub predicate: Option<Predicate>,
    /// What the body returns, or a generator's yields.
    pub results: List<ExprId>,
    /// The function expression, whose place gives types to parameters that have none.
    pub expr: Option<ExprId>,
    pub has_body: bool,
    pub is_async: bool,
    pub is_generator: bool,
}

/// `x is T`, `asserts x is T` or `asserts x`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Predicate {
    /// `None` for `this`.
    pub parameter: Option<u8>,
    pub ty: Option<TypeId>,
    pub asserts: bool,
}

/// `owner.property = value` or `owner.prototype.property = value`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Expando {
    pub owner: EntityId,
    pub property: EntityId,
    pub on_prototype: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Site {
    Expr(ExprId),
    Type(TypeId),
    /// The name in an import or an export.
    Alias(EntityId),
    /// A key in an object literal, or a JSX attribute.
    Key(EntityId),
    /// A name in text that the grammar rejected.
    Unparsed,
}
