//! The types of expressions.

use cairn_language_api::FileId;

use super::evaluate::{ARRAY, PROMISE};
use super::names::Space;
use super::types::{Env, Kind};
use super::{Checker, Decl, Few, Imprecision, Ty};
use crate::syntax::{EntityKind, Expr, ExprId, Literal, Meaning, Module, Origin, PATTERN, Primitive};

/// A longer array literal is a table of data, whose first rows show its type.
const MAX_TUPLE: usize = 16;

impl Checker<'_> {
    pub(super) fn type_of_expr(&mut self, file: FileId, expr: ExprId) -> Ty {
        match self.module(file)[expr] {
            Expr::Primitive(primitive) => Ty::of(primitive),
            Expr::Literal(literal) => {
                self.imprecision |= Imprecision::TOO_NARROW;
                self.intern(Kind::Literal(literal))
            }
            Expr::Name { entity, flow: None } => self.type_of_name(Decl { file, entity }),
            _ => self.cached(|this| &mut this.exprs, (file, expr), Ty::ANY, |this| this.type_of_expr_now(file, expr)),
        }
    }

    pub(super) fn type_of_name(&mut self, decl: Decl) -> Ty {
        let named = self.follow(decl, Meaning::Value);
        let ty = self.type_of_named(named);
        self.narrowed_by_initialiser(decl, ty)
    }

    fn type_of_expr_now(&mut self, file: FileId, expr: ExprId) -> Ty {
        let module = self.module(file);
        match module[expr] {
            Expr::Primitive(_) | Expr::Literal(_) => self.type_of_expr(file, expr),
            Expr::Name { entity, flow } => {
                let declared = self.type_of_name(Decl { file, entity });
                self.narrowed(file, expr, declared, flow)
            }
            Expr::Member { object, name, flow } => {
                let object = self.type_of_expr(file, object);
                let declared = self.property(object, name).map_or(Ty::ANY, |member| self.type_of_member(member));
                self.narrowed(file, expr, declared, flow)
            }
            Expr::Index { object, index, key } => {
                let object = self.type_of_expr(file, object);
                let index = self.keep_literals(|this| this.type_of_expr(file, index));
                // The compiler narrows `items[index]` as it does `item`. A pattern's element has no key.
                self.imprecision |= Imprecision::TOO_WIDE.when(key != Default::default());
                let (object, index) = (self.without_nothing(object), self.without_nothing(index));
                if (self.is_opaque(index) || index == Ty::of(Primitive::Symbol))
                    && let Some(member) = self.member(object, key).filter(|member| !member.is_assumed)
                {
                    return self.type_of_member(member);
                }
                let object = self.apparent(object);
                let index = self.map_union(index, Self::key_bound);
                self.index_now(object, index)
            }
            Expr::Super { class, is_static: true } => {
                module[class].superclass.map_or(Ty::ANY, |it| self.type_of_expr(file, it))
            }
            Expr::Super { class, .. } => self.superclass(file, &module[class]).unwrap_or(Ty::ANY),
            Expr::Call { .. } => self.call(file, expr).map_or(Ty::ANY, |call| self.type_of_call(call)),
            Expr::Function(signature) => self.function_type(file, signature),
            Expr::Class(entity) => self.class_type(Decl { file, entity }),
            Expr::Object(shape) => {
                let env = self.capture(file, module[shape].outer, Env::default());
                self.intern(Kind::Shape(file, shape, env))
            }
            Expr::This { function, object } => self.contextual_this(file, function, object),
            Expr::Array(elements) => self.array_type(file, &module[elements]),
            Expr::Spread(inner) => {
                let inner = self.type_of_expr(file, inner);
                self.intern(Kind::Rest(inner))
            }
            Expr::Element(iterated) => {
                let iterated = self.type_of_expr(file, iterated);
                self.element_of(iterated)
            }
            Expr::Delegate(iterated) => {
                let iterated = self.type_of_expr(file, iterated);
                self.map_union(iterated, |this, part| this.iteration(part).map_or(Ty::ANY, |types| types[1]))
            }
            Expr::Parameter { signature, index } => self.contextual_parameter(file, signature, index as usize),
            Expr::Typed(ty) => match self.evaluate(file, ty, Env::default()) {
                Ty::ANY
                    if self.sees_through_any
                        && let Some(value) = module.value_cast_to(ty) =>
                {
                    self.type_of_expr(file, value)
                }
                ty => ty,
            },
            Expr::AsConst(inner) => self.keep_literals(|this| match module[inner] {
                // `(typeof SIZES)[number]` needs every element.
                Expr::Array(elements)
                    if module[elements].iter().all(|&element| matches!(module[element], Expr::Literal(_))) =>
                {
                    let types: Few<Ty> =
                        module[elements].iter().map(|&element| this.type_of_expr(file, element)).collect();
                    this.tuple(&types)
                }
                _ => this.type_of_expr(file, inner),
            }),
            Expr::NonNull(inner) => {
                let inner = self.type_of_expr(file, inner);
                self.without_nothing(inner)
            }
            Expr::Await(inner) => {
                let inner = self.type_of_expr(file, inner);
                self.awaited(inner)
            }
            Expr::Import(from) => {
                let named = self.import(file, from, None, Meaning::Value);
                self.type_of_named(named)
            }
            Expr::Exports => self.intern(Kind::Module(Space::File(file))),
            Expr::Promise(inner) => {
                let inner = self.type_of_expr(file, inner);
                self.builtin(PROMISE, &[inner])
            }
            Expr::Either(one, other) => {
                let branches = [self.type_of_expr(file, one), self.type_of_expr(file, other)];
                self.common_type(&branches)
            }
            Expr::Or(given, default) => {
                let (left, right) = (self.type_of_expr(file, given), self.type_of_expr(file, default));
                let falsy = [Ty::NOTHING, self.intern(Kind::Literal(Literal::Boolean(false)))];
                let left = self.filter_union(left, |_, part| !falsy.contains(&part));
                match left {
                    Ty::ANY if is_untyped_argument(module, given) => {
                        let is_primitive = self.is_primitive(right) && matches!(module[given], Expr::Parameter { .. });
                        let flags = if is_primitive { Imprecision::APPROXIMATE } else { Imprecision::UNRELIABLE };
                        self.flag(flags, self.widened_literal(right))
                    }
                    _ if right == Ty::ANY => self.flag(Imprecision::UNRELIABLE, left),
                    _ if self.is_empty_literal(right) && left != Ty::NEVER => left,
                    _ => self.common_type(&[left, right]),
                }
            }
            Expr::And(left, right) => {
                let may_be_any = self.checked_module.is_some() && {
                    let (left, _) = self.measure(|this| this.type_of_expr(file, left));
                    left == Ty::ANY
                };
                self.imprecision |= Imprecision::TOO_NARROW | Imprecision::APPROXIMATE.when(may_be_any);
                self.type_of_expr(file, right)
            }
            Expr::Plus(left, right) => self.keep_literals(|this| this.type_of_sum(file, left, right)),
            Expr::Projected(projection, operand) => {
                let operand = self.type_of_expr(file, operand);
                self.project_type(projection, operand)
            }
            Expr::Registered { key, local } => self.get_registered_type(file, key, local),
            Expr::TemplateOwner(key) => self.get_owner_type(file, key),
            Expr::TypeOf(_) => Ty::STRING,
            Expr::Not(_) | Expr::Equals(..) | Expr::InstanceOf(..) | Expr::Has { .. } => Ty::BOOLEAN,
        }
    }

    fn type_of_sum(&mut self, file: FileId, left: ExprId, right: ExprId) -> Ty {
        let get_primitive = |this: &mut Self, operand: ExprId| {
            let ty = this.type_of_expr(file, operand);
            this.map_union(ty, |this, part| if part == Ty::NOTHING { Ty::NEVER } else { this.widened_literal(part) })
        };
        let left = get_primitive(self, left);
        if left == Ty::STRING {
            return Ty::STRING;
        }
        match get_primitive(self, right) {
            Ty::STRING => Ty::STRING,
            Ty::NUMBER if left == Ty::NUMBER => Ty::NUMBER,
            _ => self.flag(Imprecision::UNRELIABLE, if left == Ty::NUMBER { Ty::NUMBER } else { Ty::STRING }),
        }
    }

    /// A class that extends a type parameter is a mixin, and has that type too.
    fn class_type(&mut self, class: Decl) -> Ty {
        let own = self.intern(Kind::Statics(class));
        let base =
            self.shape_of(class).and_then(|shape| shape.superclass).map(|base| self.type_of_expr(class.file, base));
        base.filter(|&base| matches!(self.kind(base), Kind::Parameter(_)))
            .map_or(own, |base| self.intersection(&[own, base]))
    }

    fn is_empty_literal(&mut self, ty: Ty) -> bool {
        match self.kind(ty) {
            Kind::Shape(file, shape, _) => {
                let (module, shape) = (self.module(file), &self.module(file)[shape]);
                matches!(shape.origin, Origin::Literal(_))
                    && module[shape.members].entries.is_empty()
                    && shape.spreads.is_empty()
            }
            _ => ty == self.builtin(ARRAY, &[Ty::NEVER]),
        }
    }

    /// A tuple where that is possible, since one serves as an array too.
    fn array_type(&mut self, file: FileId, elements: &[ExprId]) -> Ty {
        let types: Few<Ty> = elements.iter().take(MAX_TUPLE).map(|&it| self.type_of_expr(file, it)).collect();
        let has_spread = types.iter().any(|&ty| matches!(self.kind(ty), Kind::Rest(_)));
        self.imprecision |= Imprecision::TOO_NARROW | Imprecision::APPROXIMATE.when(elements.len() > MAX_TUPLE);
        let list = self.list(&types);
        let tuple = self.intern(Kind::Tuple(list));
        if has_spread || !(1..=MAX_TUPLE).contains(&elements.len()) { self.tuple_as_array(tuple) } else { tuple }
    }
}

/// A parameter without an annotation, or what its pattern takes out of it.
fn is_untyped_argument(module: &Module, expr: ExprId) -> bool {
    match module[expr] {
        Expr::Parameter { .. } => true,
        Expr::Member { object, .. } if let Expr::Name { entity, .. } = module[object] => {
            module[entity].name == PATTERN && matches!(module[entity].kind, EntityKind::Value { annotation: None, .. })
        }
        _ => false,
    }
}
