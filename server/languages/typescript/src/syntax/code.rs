//! Types and expressions, reduced to what can decide which declaration a name stands for.

use cairn_language_api::Name;
use serde::{Deserialize, Serialize};

use super::{EntityId, EntityKind, ExprId, FlowId, List, Module, ShapeId, SignatureId, SpecifierIndex, TypeId};

const MAX_WAIT_DEPTH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Primitive {
    /// Also whatever could not be read.
    Any,
    Unknown,
    Never,
    /// `null`, `undefined` and `void`.
    Nothing,
    String,
    Number,
    Boolean,
    Symbol,
    Object,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Literal {
    String(Name),
    Number(u32),
    Boolean(bool),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Type {
    Primitive(Primitive),
    /// [`Primitive::Nothing`], except that an argument of this type may be omitted.
    Void,
    Literal(Literal),
    Named {
        entity: EntityId,
        arguments: List<TypeId>,
    },
    Qualified {
        left: TypeId,
        name: Name,
        arguments: List<TypeId>,
    },
    Import(SpecifierIndex),
    Query(ExprId),
    Array(TypeId),
    Tuple(List<TypeId>),
    /// `...T` in a tuple.
    Rest(TypeId),
    Union(List<TypeId>),
    Intersection(List<TypeId>),
    Object(ShapeId),
    Function(SignatureId),
    Constructor(SignatureId),
    KeyOf(TypeId),
    Index(TypeId, TypeId),
    /// `inner` is the last of its `infer` declarations, or else `outer`.
    Conditional {
        parts: [TypeId; 4],
        outer: Option<EntityId>,
        inner: Option<EntityId>,
    },
    /// The key's constraint is what is mapped over. `optional` tells of `?` or `-?`.
    Mapped {
        key: EntityId,
        renamed: Option<TypeId>,
        value: TypeId,
        optional: Option<bool>,
    },
}

/// A name or member has a `flow` only if some test or assignment in the file may narrow it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Expr {
    Primitive(Primitive),
    Literal(Literal),
    /// Also `this`.
    Name {
        entity: EntityId,
        flow: Option<FlowId>,
    },
    Member {
        object: ExprId,
        name: Name,
        flow: Option<FlowId>,
    },
    /// `key` is the brackets with their text, by which a member such as `[Symbol.iterator]` is known.
    Index {
        object: ExprId,
        index: ExprId,
        key: Name,
    },

    Super {
        class: ShapeId,
        is_static: bool,
    },
    /// `waits` if an argument takes types from the callee, as a callback does.
    Call {
        kind: CallKind,
        waits: bool,
        callee: ExprId,
        arguments: List<ExprId>,
        types: List<TypeId>,
    },
    Function(SignatureId),
    Class(EntityId),
    Object(ShapeId),
    /// `this` in a function expression, which may be a method of an object literal.
    This {
        function: SignatureId,
        object: Option<ExprId>,
    },
    Array(List<ExprId>),
    /// `...x` among elements or arguments.
    Spread(ExprId),
    /// One of the values that `for (… of x)` gives.
    Element(ExprId),
    /// What `yield* x` gives.
    Delegate(ExprId),
    /// The argument that a function is given.
    Parameter {
        signature: SignatureId,
        index: u32,
    },
    /// A value of this type: a cast, or what an annotated pattern takes apart.
    Typed(TypeId),
    AsConst(ExprId),
    NonNull(ExprId),
    Await(ExprId),
    /// The module as a value.
    Import(SpecifierIndex),
    /// The file's own exports as a value.
    Exports,
    /// What `import(…)` gives.
    Promise(ExprId),
    /// The branches of `?:`.
    Either(ExprId, ExprId),
    /// `||`, `??` or a default value.
    Or(ExprId, ExprId),
    And(ExprId, ExprId),
    Not(ExprId),
    Plus(ExprId, ExprId),
    TypeOf(ExprId),
    Equals(ExprId, ExprId),
    InstanceOf(ExprId, ExprId),
    /// A value as a framework hands it to a template.
    Projected(super::Projection, ExprId),
    /// The component that is registered under `key`: as `local` in this file, or else in any file.
    Registered {
        key: Name,
        local: Option<ExprId>,
    },
    /// The instance of the component whose template this file is, by the key of its registration.
    TemplateOwner(Name),
    /// `"name" in object`.
    Has {
        object: ExprId,
        name: Name,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CallKind {
    Plain,
    New,
    /// Its one argument is an object of the attributes.
    Jsx,
}

/// Where the type that is expected of an expression comes from.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Context {
    Type(TypeId),
    /// The type of another expression, such as the target of an assignment.
    Like(ExprId),
    Argument {
        call: ExprId,
        index: u32,
    },
    Property(EntityId),
    /// Spread into this object or array.
    Within(ExprId),
    Element {
        array: ExprId,
        index: u32,
    },
    Result(SignatureId),
}

/// What is known at a point in the code. `None` is the start, where nothing is.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Flow {
    Test {
        condition: ExprId,
        holds: bool,
        before: Option<FlowId>,
    },
    /// A call of what may be an assertion function. `is_named` if its name suggests so.
    Assert {
        call: ExprId,
        is_named: bool,
        before: Option<FlowId>,
    },
    Assign {
        target: ExprId,
        value: ExprId,
        before: Option<FlowId>,
    },
    Join(Option<FlowId>, Option<FlowId>),
}

impl Module {
    /// Whether the expression holds a function that takes its parameters' types from where it stands.
    pub fn waits_for_context(&self, expr: ExprId) -> bool {
        self.waits(expr, 0)
    }

    fn waits(&self, expr: ExprId, depth: usize) -> bool {
        let any = |exprs: &[ExprId]| exprs.iter().any(|&inner| self.waits(inner, depth + 1));
        match self[expr] {
            _ if depth > MAX_WAIT_DEPTH => false,
            Expr::Function(signature) => {
                let signature = &self[signature];
                let is_bare = |&it: &EntityId| matches!(self[it].kind, EntityKind::Value { annotation: None, .. });
                self[signature.parameters].iter().any(is_bare) || any(&self[signature.results])
            }
            Expr::Call { waits, .. } => waits,
            Expr::Array(elements) => any(&self[elements]),
            Expr::Object(shape) => self[shape].waits,
            Expr::Either(one, other) | Expr::Or(one, other) => any(&[one, other]),
            Expr::And(_, inner) | Expr::NonNull(inner) | Expr::AsConst(inner) => any(&[inner]),
            _ => false,
        }
    }
}
