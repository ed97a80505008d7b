//! Rust code reduced to what resolution needs.

use std::ops::Range;

use cairn_language_api::{Name, ReferenceIndex, SymbolIndex};
use serde::{Deserialize, Serialize};

use super::{Builds, Located};

pub type ItemIndex = u32;
/// Scope 0 is the file.
pub type ScopeIndex = u32;
pub type LocalIndex = u32;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Declarations {
    pub scopes: Vec<Scope>,
    /// Owners come before their members.
    pub items: Vec<Item>,
    pub imports: Vec<Import>,
    pub invocations: Vec<Invocation>,
    /// The file has `#![feature(…)]`, so its crate may use unstable syntax.
    pub has_feature_gates: bool,
}

/// A macro invocation among items or members.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Invocation {
    pub scope: ScopeIndex,
    pub owner: Option<ItemIndex>,
    pub condition: Condition,
    /// The names of the owner's generic parameters.
    pub parameters: Box<[Box<str>]>,
    pub path: Box<[Name]>,
    /// The slot of the macro's name, which locates the invocation.
    pub slot: u32,
    /// `None` if the invocation is not to be expanded.
    pub input: Option<MacroText>,
    /// The items that the input was read as, if it looks like items.
    pub written_items: Option<Range<ItemIndex>>,
}

/// A macro's rules or an invocation's input, without comments.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct MacroText {
    pub text: Box<str>,
    pub first_slot: u32,
    /// The offset in `text` of the name of each slot from `first_slot` on.
    pub slot_offsets: Box<[u32]>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Scope {
    Module,
    /// A block that declares or imports something.
    Block {
        parent: ScopeIndex,
    },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub name: Name,
    /// `None` for a tuple's field, for `const _` and in a template.
    pub symbol: Option<SymbolIndex>,
    pub scope: ScopeIndex,
    /// The impl, trait, enum, struct or variant that this is a member of.
    pub owner: Option<ItemIndex>,
    /// One past the last item declared anywhere inside this one.
    pub end: ItemIndex,
    pub visibility: Visibility,
    pub condition: Condition,
    /// `#[macro_use]`: the macros of this module stay in scope after it.
    pub shares_macros: bool,
    /// It is a `macro_rules!`, or is declared in the template of one.
    pub in_template: bool,
    pub flags: ItemFlags,
    pub generics: Generics,
    pub kind: ItemKind,
}

/// What a check of an item's users needs to know of it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ItemFlags(u8);

bitflags::bitflags! {
    impl ItemFlags: u8 {
        /// It has an attribute that may be a macro, which can rewrite it and declare other items.
        const MACRO_ATTRIBUTE = 1;
        /// It has a `cfg` of its own.
        const CONDITIONAL = 1 << 1;
        const NON_EXHAUSTIVE = 1 << 2;
        const UNION = 1 << 3;
        /// A function with a body, a constant with a value, or an alias with a type.
        const HAS_DEFINITION = 1 << 4;
        /// A function that is variadic or has a parameter under a `cfg`.
        const VARIABLE_ARITY = 1 << 5;
        /// An `async fn` that an attribute such as `#[tokio::main]` turns into a blocking function.
        const BLOCKS_ON_BODY = 1 << 6;
        /// A generic parameter has an attribute, which may be a `cfg`.
        const VARIABLE_GENERICS = 1 << 7;
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum ItemKind {
    InlineModule(ScopeIndex),
    /// `mod name;`, with the `#[path]` that each build gives it.
    FileModule(Box<[(Builds, Box<str>)]>),
    Struct {
        shape: Shape,
        derives: Box<[Name]>,
    },
    Enum {
        derives: Box<[Name]>,
    },
    Variant(Shape),
    /// `pinned` is the `#[pin]` of pin projection.
    Field {
        ty: Type,
        pinned: bool,
    },
    Trait,
    Impl {
        implemented: Option<Box<Path>>,
        ty: Type,
    },
    /// `self` is the first of the parameters.
    Function {
        parameters: Box<[Type]>,
        result: Type,
        has_self: bool,
        is_async: bool,
    },
    Constant(Type),
    /// Also an associated type, whose bounds are among its generics'.
    Alias(Type),
    /// `imposes` is the `cfg` that the macro puts on the items it is given, and `implements` names the traits of
    /// which it writes impls. `is_read` if its templates were read as code of the scope around it.
    Macro {
        exported: bool,
        is_read: bool,
        imposes: Builds,
        implements: Box<[Name]>,
        rules: Box<MacroText>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    Named,
    Tuple,
    Unit,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visibility {
    Private,
    Super,
    /// `pub(in super::super)`, with the number of segments.
    Ancestor(u8),
    /// `pub(in crate::path)`, with the number of segments after `crate`.
    BelowRoot(u8),
    Crate,
    Public,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    pub builds: Builds,
    /// The macros whose input this is, outermost first.
    pub wrappers: Box<[Name]>,
}

/// Type and constant parameters are numbered: first the owner's, then the item's own, then one for each `impl Trait`
/// parameter. A trait's parameter 0 is `Self`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Generics {
    pub inherited: u16,
    /// The inherited ones included.
    pub count: u16,
    pub defaults: Box<[(u16, Type)]>,
    /// Each type with a trait that it must implement. A trait's supertraits are bounds on `Self`.
    pub bounds: Box<[(Type, Path)]>,
}

/// One leaf of a `use` tree, or an `extern crate`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Import {
    pub scope: ScopeIndex,
    pub path: Path,
    pub binds: Binds,
    pub visibility: Visibility,
    pub condition: Condition,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Binds {
    Name(Word),
    /// `path::{self}`, which leaves out functions and macros of that name.
    Type(Word),
    Glob,
}

/// A name where it is used.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Word {
    /// In a body. The reference holds the name.
    Used(ReferenceIndex),
    /// In a declaration, with its place in [`Bodies::declared`].
    Declared(Name, u32),
    /// Not a reference: a keyword, a primitive type, a tuple's field or a metavariable.
    Bare(Name),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Path {
    pub root: Root,
    pub segments: Box<[Segment]>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Root {
    Scope,
    /// `::name`
    Global,
    /// `Self::name`, `T::name` or `<Type>::name`
    Type(Box<Type>),
    /// `<Type as Trait>::name`
    Trait(Box<(Type, Path)>),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    pub word: Word,
    pub arguments: Box<[Argument]>,
}

impl Segment {
    pub(super) fn bare(word: Word) -> Self {
        Segment { word, arguments: Box::default() }
    }
}

/// `Fn(A, B) -> R` has the arguments `(A, B)` and `Output = R`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Argument {
    Type(Type),
    Binding(Word, Type),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Type {
    /// `_`, or what could not be read.
    Infer,
    Never,
    OfSelf,
    Parameter(u16),
    Path(Path),
    Ref(Box<Type>),
    RefMut(Box<Type>),
    Pointer(Box<Type>),
    Slice(Box<Type>),
    Array(Box<Type>),
    Tuple(Box<[Type]>),
    /// The parameters, then the result.
    Function(Box<[Type]>),
    /// `dyn Trait`, or `impl Trait` as a result.
    Bounded(Box<[Path]>),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Bodies {
    pub bodies: Vec<Body>,
    /// The reference of each [`Word::Declared`].
    pub declared: Vec<ReferenceIndex>,
}

#[derive(Serialize, Deserialize)]
pub struct Body {
    pub scope: ScopeIndex,
    /// The innermost item around it.
    pub item: Option<ItemIndex>,
    /// `None` unless this is the item's own body or value.
    pub parameters: Option<Box<[Pattern]>>,
    pub locals: u32,
    pub value: Expr,
}

#[derive(Serialize, Deserialize)]
pub enum Expr {
    Unknown,
    Literal(Literal),
    Local(LocalIndex),
    Path(Path),
    /// A name in what may be a format string.
    Capture(Word),
    Call(Box<Expr>, Box<[Expr]>),
    Method(Box<Expr>, Box<Segment>, Box<[Expr]>),
    Macro(Box<Path>, Box<[Expr]>, Box<MacroDetails>),
    /// Locates an expression whose syntax may call a trait's method.
    Overloadable(OperatorSite, Box<Expr>),
    Field(Box<Expr>, Word),
    Index(Box<[Expr; 2]>),
    /// The value without a field is the `..base`.
    Struct(Box<Path>, Box<[(Option<Word>, Expr)]>),
    Tuple(Box<[Expr]>),
    Array(Box<[Expr]>),
    Range(RangeKind, Box<[Expr]>),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<[Expr; 2]>),
    Cast(Box<(Expr, Type)>),
    Closure(Box<Closure>),
    /// The last expression is the block's value, if `has_value`.
    Block {
        scope: Option<ScopeIndex>,
        statements: Box<[Expr]>,
        has_value: bool,
    },
    /// A statement or a condition.
    Let(Box<(Pattern, Type, Option<Expr>)>),
    /// The variable of a `let` under a `cfg`, and the one that its name stands for in other builds.
    Rivals(LocalIndex, LocalIndex),
    /// `if` and `else if`, each with its condition, and `else` without one.
    If(Box<[(Option<Expr>, Expr)]>),
    Match(Box<Expr>, Box<[Arm]>),
    /// The pattern, what is iterated, and the body.
    For(Box<(Pattern, Expr, Expr)>),
    /// Wraps each expression in the result of [`lower_with_locations`](super::lower_with_locations). Never stored.
    #[serde(skip)]
    Located(Box<Located>),
}

impl Expr {
    pub fn without_location(&self) -> &Expr {
        if let Expr::Located(located) = self { &located.expr } else { self }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct MacroDetails {
    /// `None` if the invocation is not to be expanded.
    pub outline: Option<Outline>,
    pub is_value_used: bool,
    pub formatted: Box<[(FormattedValue, FormatTrait)]>,
}

/// The input of an invocation in an expression.
#[derive(Serialize, Deserialize)]
pub struct Outline {
    /// With a placeholder for each argument that the macro only evaluates.
    pub text: Box<str>,
    /// The variables that `text` names.
    pub locals: Box<[(Box<str>, LocalIndex)]>,
    /// The reference of each other name, by its offset in `text`.
    pub references: Box<[(u32, ReferenceIndex)]>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum FormattedValue {
    Argument(u32),
    Local(LocalIndex),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum FormatTrait {
    Display,
    Debug,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct OperatorSite {
    /// An index into [`OPERATORS`](super::OPERATORS).
    pub operator: u8,
    pub offset: u32,
    pub line: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Literal {
    Integer,
    Float,
    /// A number with a suffix, a byte, a character or a boolean, with the name of its type.
    Primitive(Name),
    Text,
    Bytes,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum RangeKind {
    Exclusive,
    Inclusive,
    From,
    To,
    ToInclusive,
    Full,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unary {
    Ref,
    RefMut,
    Deref,
    Negate,
    Not,
    Try,
    Await,
    Async,
    Loop,
    Return,
    Break,
    Continue,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Binary {
    Assign,
    /// `+=` and the like.
    Update,
    Compare,
    Logical,
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
}

#[derive(Serialize, Deserialize)]
pub struct Closure {
    pub parameters: Box<[(Pattern, Type)]>,
    pub result: Type,
    pub body: Expr,
}

#[derive(Serialize, Deserialize)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub value: Expr,
}

#[derive(Serialize, Deserialize)]
pub enum Pattern {
    Ignore,
    /// `..`
    Rest,
    Bind(LocalIndex, Mode),
    /// A constant, or a struct or variant without fields.
    Path(Path),
    TupleStruct(Box<Path>, Box<[Pattern]>),
    /// The flag is set if the pattern ends with `..`.
    Struct(Box<Path>, Box<[(Word, Pattern)]>, bool),
    Tuple(Box<[Pattern]>),
    Slice(Box<[Pattern]>),
    Ref(Box<Pattern>),
    /// Patterns for one and the same value: alternatives, the ends of a range, or the two sides of `@`.
    Each(Box<[Pattern]>),
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    Move,
    Ref,
    RefMut,
}
