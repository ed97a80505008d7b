//! The types of expressions.

use cairn_language_api::Target;

use super::table::State;
use super::{Inference, standard};
use crate::resolve::context::ItemId;
use crate::resolve::lower::Reached;
use crate::resolve::names::{Def, Namespace, best};
use crate::resolve::standard::{STANDARD, name};
use crate::resolve::ty::{Bound, Head, Ty};
use crate::syntax::{Expr, ItemKind, Literal, Path, Root, ScopeIndex, Type, Word};

/// What the path of a struct's or variant's literal or pattern stands for.
pub(super) struct Constructor {
    /// `None` if its fields are not known.
    pub owner: Option<ItemId>,
    pub ty: Ty,
}

impl Inference<'_, '_> {
    pub(super) fn check(&mut self, expr: &Expr, expected: &Ty) -> Ty {
        let actual = self.expr(expr, expected);
        self.coerce(&actual, expected);
        actual
    }

    /// `expected` is a hint, which the result need not fit.
    pub(super) fn expr(&mut self, expr: &Expr, expected: &Ty) -> Ty {
        match expr {
            Expr::Unknown => Ty::Unknown,
            Expr::Located(located) => self.infer_located(located, expected),
            Expr::Literal(literal) => self.literal(*literal),
            Expr::Local(local) => self.locals[*local as usize].clone(),
            Expr::Path(path) => self.path_value(path),
            Expr::Capture(word) => self.capture(*word),
            Expr::Call(callee, arguments) => self.call(callee, arguments, expected),
            Expr::Method(receiver, method, arguments) => self.method_call(receiver, method, arguments, expected),
            Expr::Macro(path, arguments, details) => self.macro_call(path, arguments, details, expected),
            Expr::Overloadable(site, inner) => {
                self.operator = Some(*site);
                self.expr(inner, expected)
            }
            Expr::Field(receiver, word) => {
                let receiver = self.expr(receiver, &Ty::Unknown);
                self.field(&receiver, *word)
            }
            Expr::Index(operands) => self.index(operands),
            Expr::Struct(path, fields) => self.struct_literal(path, fields, expected),
            Expr::Tuple(elements) => {
                let hint = self.hint(expected, Head::Tuple);
                Ty::new(Head::Tuple, elements.iter().enumerate().map(|(at, it)| self.operand(it, &hint.argument(at))))
            }
            Expr::Array(elements) => {
                let hint = Some(self.hint(expected, Head::Array)).filter(|it| *it != Ty::Unknown);
                let hint = hint.unwrap_or_else(|| self.hint(expected, Head::Slice));
                Ty::new(Head::Array, [self.common(elements, &hint.argument(0))])
            }
            Expr::Range(kind, ends) => {
                standard(STANDARD.ranges[*kind as usize], (!ends.is_empty()).then(|| self.common(ends, &Ty::Unknown)))
            }
            Expr::Unary(operator, operand) => self.unary(*operator, operand, expected),
            Expr::Binary(operator, operands) => self.binary(*operator, operands),
            Expr::Cast(cast) => {
                let (ty, actual) = (self.written(&cast.1), self.expr(&cast.0, &Ty::Unknown));
                // `number as _` converts to whatever type is expected.
                let is_number = self
                    .table
                    .shallow(&actual)
                    .item()
                    .is_some_and(|id| STANDARD.integers.contains(&id) || STANDARD.floats.contains(&id))
                    && matches!(ty, Ty::Variable(_));
                if !is_number && self.table.contains(&ty, &|ty| matches!(ty, Ty::Variable(_))) {
                    self.coerce(&actual, &ty);
                }
                ty
            }
            Expr::Closure(closure) => self.closure(closure, expected),
            Expr::Block { scope, statements, has_value } => self.block(*scope, statements, *has_value, expected),
            Expr::Let(binding) => {
                let (pattern, written, value) = &**binding;
                let ty = self.written(written);
                value.iter().for_each(|value| _ = self.check(value, &ty));
                self.bind(pattern, &ty);
                standard(STANDARD.boolean, [])
            }
            Expr::Rivals(own, other) => {
                self.doubt_if_different(*own, *other);
                Ty::unit()
            }
            Expr::If(branches) => {
                let mut result = branches.last().and_then(|(condition, _)| condition.as_ref().map(|_| Ty::unit()));
                for (condition, value) in branches {
                    condition.iter().for_each(|condition| _ = self.expr(condition, &Ty::Unknown));
                    self.branch(value, expected, &mut result);
                }
                result.unwrap_or_else(Ty::never)
            }
            Expr::Match(value, arms) => {
                let (ty, mut result) = (self.operand(value, &Ty::Unknown), None);
                for arm in arms {
                    self.bind(&arm.pattern, &ty);
                    arm.guard.iter().for_each(|guard| _ = self.expr(guard, &Ty::Unknown));
                    self.branch(&arm.value, expected, &mut result);
                }
                result.unwrap_or_else(Ty::never)
            }
            Expr::For(parts) => {
                let (pattern, iterated, body) = &**parts;
                let site = self.operator.take();
                let iterated = self.expr(iterated, &Ty::Unknown);
                self.note_loop(site, &iterated);
                let item = self.member_type(&iterated, Bound::new(STANDARD.into_iterator, []), name::ITEM);
                self.bind(pattern, &item);
                self.looping(body);
                Ty::unit()
            }
        }
    }

    /// An associated type of a value's type.
    pub(super) fn member_type(&mut self, ty: &Ty, bound: Bound, name: cairn_language_api::Name) -> Ty {
        let ty = self.known(ty);
        let inner = if ty.is_reference() { self.known(&ty.argument(0)) } else { ty.clone() };
        if self.table.origin(&inner).is_some() { self.derived_from(&inner) } else { self.project(&ty, bound, name) }
    }

    /// The type of a value that goes into another, and so must be able to learn from it.
    pub(super) fn operand(&mut self, expr: &Expr, expected: &Ty) -> Ty {
        match self.expr(expr, expected) {
            Ty::Unknown => self.table.fresh(),
            ty => ty,
        }
    }

    pub(super) fn hint(&self, expected: &Ty, head: Head) -> Ty {
        Some(self.table.shallow(expected)).filter(|it| it.head() == Some(head)).cloned().unwrap_or_default()
    }

    /// The one type of all these values.
    pub(super) fn common(&mut self, values: &[Expr], expected: &Ty) -> Ty {
        let ty = if *expected == Ty::Unknown { self.table.fresh() } else { expected.clone() };
        values.iter().for_each(|value| _ = self.check(value, &ty));
        ty
    }

    /// Checks one of several branches; `result` is that of those before it that do not diverge.
    pub(super) fn branch(&mut self, value: &Expr, expected: &Ty, result: &mut Option<Ty>) {
        let is_firm = !matches!(self.table.shallow(expected), Ty::Unknown | Ty::Variable(_));
        let ty = self.operand(value, result.as_ref().filter(|_| !is_firm).unwrap_or(expected));
        match result {
            _ if self.table.shallow(&ty).head() == Some(Head::Never) => {}
            _ if is_firm && !self.table.shallow(expected).is_reference() => {
                self.coerce(&ty, expected);
                result.get_or_insert(ty);
            }
            Some(result) => self.coerce(&ty, result),
            None => *result = Some(ty),
        }
    }

    /// Checks a loop's body, and gives what its `break`s give.
    pub(super) fn looping(&mut self, body: &Expr) -> Option<Ty> {
        self.loops.push(None);
        self.expr(body, &Ty::Unknown);
        self.loops.pop().flatten()
    }

    fn block(&mut self, scope: Option<ScopeIndex>, statements: &[Expr], has_value: bool, expected: &Ty) -> Ty {
        let outer = self.place.scope;
        self.place.scope.index = scope.unwrap_or(outer.index);
        let mut last = Ty::unit();
        for (position, statement) in statements.iter().enumerate() {
            last = self
                .expr(statement, if has_value && position + 1 == statements.len() { expected } else { &Ty::Unknown });
        }
        self.place.scope = outer;
        if has_value || last.head() == Some(Head::Never) { last } else { Ty::unit() }
    }

    fn literal(&mut self, literal: Literal) -> Ty {
        match literal {
            Literal::Integer => self.table.variable(State::Integer),
            Literal::Float => self.table.variable(State::Float),
            Literal::Primitive(name) => {
                match best(&self.context.lookup(STANDARD.prelude, name, Namespace::Type), self.builds()) {
                    Some(Def::Item(id)) => standard(id, []),
                    _ => Ty::Unknown,
                }
            }
            Literal::Text => Ty::new(Head::Ref, [standard(STANDARD.text, [])]),
            Literal::Bytes => Ty::new(Head::Ref, [Ty::new(Head::Array, [standard(STANDARD.byte, [])])]),
        }
    }

    /// Braces in a string may be just text, so only a constant in scope is taken to be meant.
    fn capture(&mut self, word: Word) -> Ty {
        let mut found = self.context.lexical(self.place.scope, self.output.name(word), Namespace::Value);
        found.retain(
            |it| matches!(it.def, Def::Item(id) if matches!(self.context.item(id).kind, ItemKind::Constant(_))),
        );
        self.output.target(word, Target::External);
        self.output.bindings(word, &found, self.place.builds);
        Ty::unit()
    }

    pub(super) fn constructor(&mut self, path: &Path) -> Constructor {
        let (variant, ty) = match (self.lowering().reach(path, Namespace::Type), path.segments.last(), &path.root) {
            (Reached::Def(Def::Item(id), owner), ..) if matches!(self.context.item(id).kind, ItemKind::Variant(_)) => {
                let unknown = || self.context.signature(id).ty.substitute(&[]);
                (Some(id), Some(owner).filter(|owner| *owner != Ty::Unknown).unwrap_or_else(unknown))
            }
            (Reached::Def(def, _), Some(last), _) => {
                (None, self.lowering().def_type(def, last, !last.arguments.is_empty()))
            }
            (Reached::Member(subject @ Ty::Applied(Head::Extern(_), _), last), ..) => {
                self.output.target(last.word, Target::External);
                (None, subject)
            }
            // An associated type, as in `Self::Output { … }`.
            (Reached::Member(subject, _), ..) if subject.is_own() => {
                (None, self.lowering().ty(&Type::Path(path.clone())))
            }
            (_, None, Root::Type(ty)) => (None, self.lowering().ty(ty)),
            _ => (None, Ty::Unknown),
        };
        let ty = self.instantiate(&ty, None);
        let owner = if let Some(Head::Item(id)) = ty.head() { Some(id) } else { None };
        Constructor { owner: variant.or(owner), ty }
    }

    pub(super) fn constructor_field(&mut self, constructor: &Constructor, word: Word) -> Ty {
        if let (Some(owner), Ty::Applied(_, arguments)) = (constructor.owner, &constructor.ty)
            && let Some((_, ty)) = self.field_of(owner, arguments, word)
        {
            return ty;
        }
        if !matches!(constructor.ty, Ty::Variable(_) | Ty::Applied(Head::Missing(_), _)) && !constructor.ty.is_own() {
            self.output.target(word, Target::External);
        }
        self.derived_from(&constructor.ty)
    }

    fn struct_literal(&mut self, path: &Path, fields: &[(Option<Word>, Expr)], expected: &Ty) -> Ty {
        let constructor = self.constructor(path);
        if constructor.owner.is_some() && self.table.shallow(expected).head().is_some() {
            self.table.unify(&constructor.ty, expected);
        }
        if let (Some(owner), Ty::Applied(_, arguments)) = (constructor.owner, &constructor.ty) {
            self.require_bounds(owner, arguments);
        }
        for (word, value) in fields {
            let ty = word.map_or_else(|| constructor.ty.clone(), |word| self.constructor_field(&constructor, word));
            self.check(value, &ty);
        }
        constructor.ty
    }
}
