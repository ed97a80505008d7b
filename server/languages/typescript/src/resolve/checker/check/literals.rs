//! Object literals and JSX attributes: properties that do not fit, excess properties, and missing ones.

use cairn_language_api::{Name, Span};

use super::mismatch::{Mismatch, Problem};
use super::values::{Expectation, Problems, add_imprecision};
use super::{FileCheck, Measured};
use crate::resolve::checker::evaluate::PROMISE_LIKE;
use crate::resolve::checker::operators::Mapping;
use crate::resolve::checker::types::Kind;
use crate::resolve::checker::{Checker, Decl, Few, Imprecision, Ty};
use crate::syntax::{EntityId, EntityKind, Expr, ExprId, Literal, Modifiers, ShapeId, Site};

pub(super) const CHILDREN: Name = Name::of("children");

/// An object literal, or the attributes of a JSX element.
pub(super) struct ObjectLiteral {
    pub ty: Ty,
    /// In source order.
    pub properties: Vec<Property>,
    pub spreads: Few<Measured>,
    /// Names that are supplied in another way: `children`, and the keys of `defaultProps`.
    pub implied_names: Few<Name>,
    pub is_jsx: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Property {
    /// `None` for a computed key whose value is not known.
    pub name: Option<Name>,
    /// The type of a computed key.
    pub key: Option<Ty>,
    pub span: Span,
    pub value: Option<ExprId>,
}

impl FileCheck<'_> {
    pub(super) fn read_literal(&mut self, expr: ExprId, shape: ShapeId, fallback_span: Span) -> ObjectLiteral {
        let module = self.module;
        let mut entities: Vec<EntityId> = module[module[module[shape].members].entries].to_vec();
        entities.sort_unstable();
        let properties = entities.into_iter().map(|entity| self.read_property(entity, fallback_span)).collect();
        let spreads = module[module[shape].spreads].iter().map(|&spread| self.measure_expr(spread)).collect();
        let ty = self.measure_expr(expr).ty;
        ObjectLiteral { ty, properties, spreads, implied_names: Few::new(), is_jsx: false }
    }

    fn read_property(&mut self, entity: EntityId, fallback_span: Span) -> Property {
        let declared = &self.module[entity];
        let value = if let EntityKind::Value { value, .. } = declared.kind { value } else { None };
        let symbol = self.symbol(Decl { file: self.file, entity });
        let key_span = self.site_spans.get(&Site::Key(entity)).copied();
        let span = key_span.or(symbol.map(|symbol| self.sources.symbol(symbol).name_span));
        let computed_key = self.details.computed_keys.iter().find(|&&(property, _)| property == entity);
        let Some(&(_, key_expr)) = computed_key.filter(|_| declared.modifiers.has(Modifiers::COMPUTED)) else {
            let span = span.or(value.and_then(|value| self.details.get_span(value))).unwrap_or(fallback_span);
            return Property { name: Some(declared.name), key: None, span, value };
        };
        let key = self.measure_expr(key_expr).ty;
        let name = match self.kind(key) {
            Kind::Enum(member) if let Some(Literal::String(name)) = self.get_enum_value(member) => Some(name),
            _ => self.get_string_literal(key),
        };
        Property { name, key: Some(key), span: self.details.get_span(key_expr).unwrap_or(fallback_span), value }
    }

    pub(super) fn find_literal_problems(&mut self, expr: ExprId, shape: ShapeId, expectation: Expectation) -> Problems {
        let literal = self.read_literal(expr, shape, expectation.span);
        self.compare_literal(&literal, expectation)
    }

    pub(super) fn compare_literal(&mut self, literal: &ObjectLiteral, expectation: Expectation) -> Problems {
        let target = expectation.target;
        // A spread of type `any` makes the whole literal `any`.
        if literal.spreads.iter().any(|spread| spread.ty == Ty::ANY) {
            return Problems::new();
        }
        let may_be_any = literal.spreads.iter().any(|spread| !self.is_known_source(spread.ty));
        let has_then = literal.properties.iter().any(|property| property.name == Some(Name::of("then")));
        let objects = self.filter_union(target.ty, |checker, part| {
            !checker.is_primitive(part) && (has_then || checker.as_builtin(part, PROMISE_LIKE).is_none())
        });
        let all_candidates = self.alternatives(objects);
        let mut candidates = all_candidates.clone();
        if candidates.len() > 1 {
            for property in &literal.properties {
                match self.discriminate(&candidates, target, property) {
                    Ok(remaining) => candidates = remaining,
                    Err(problem) if candidates.len() == all_candidates.len() => {
                        return vec![(
                            problem.with_imprecision(Imprecision::APPROXIMATE.when(may_be_any)),
                            property.span,
                        )];
                    }
                    Err(_) => {}
                }
            }
        }
        let source = Measured { ty: literal.ty, imprecision: Imprecision::NONE };
        let mut best: Option<Problems> = None;
        let mut imprecision = Imprecision::APPROXIMATE.when(may_be_any);
        for &candidate in &candidates {
            let target = target.with_type(candidate);
            let problems = if self.is_builtin(candidate) || matches!(self.kind(candidate), Kind::Function(..)) {
                Vec::from_iter(self.find_mismatch(source, target).map(|problem| (problem, expectation.span)))
            } else {
                self.compare_properties(literal, Expectation { target, ..expectation }, &candidates)
            };
            if problems.is_empty() {
                return problems;
            }
            imprecision = problems
                .iter()
                .fold(imprecision, |all, (problem, _)| all | problem.imprecision.when(candidates.len() > 1));
            if best.as_ref().is_none_or(|best| rank_problems(&problems, literal.ty) < rank_problems(best, literal.ty)) {
                best = Some(problems);
            }
        }
        let unrelated =
            || Vec::from_iter(self.find_mismatch(source, target).map(|problem| (problem, expectation.span)));
        add_imprecision(best.unwrap_or_else(unrelated), imprecision)
    }

    /// Returns the candidates that accept the literal value of `property`, or the problem if none does.
    fn discriminate(&mut self, candidates: &[Ty], target: Measured, property: &Property) -> Result<Few<Ty>, Problem> {
        let (Some(name), Some(value)) = (property.name, property.value) else { return Ok(Few::from(candidates)) };
        let is_simple =
            matches!(self.module[value], Expr::Literal(_) | Expr::Member { .. } | Expr::Name { .. } | Expr::AsConst(_));
        let Some(source) = is_simple.then(|| self.measure_expr(value)) else { return Ok(Few::from(candidates)) };
        if !matches!(self.kind(source.ty), Kind::Literal(_) | Kind::Enum(_)) {
            return Ok(Few::from(candidates));
        }
        // A property that only one variant has tells nothing apart, and is compared later.
        if candidates.iter().filter(|&&candidate| self.find_known_member(candidate, name).is_some()).count() < 2 {
            return Ok(Few::from(candidates));
        }
        let (mut remaining, mut rejecting_types) = (Few::new(), Few::new());
        let mut imprecision = target.imprecision;
        for &candidate in candidates {
            let expected = self.measure_member(target.with_type(candidate), name);
            match expected.and_then(|expected| Some((expected, self.find_mismatch(source, expected)?))) {
                Some((expected, problem)) => {
                    rejecting_types.push(expected.ty);
                    imprecision |= problem.imprecision;
                }
                None => remaining.push(candidate),
            }
        }
        if imprecision.has(Imprecision::APPROXIMATE) && !target.imprecision.has(Imprecision::APPROXIMATE) {
            return Ok(Few::from(candidates));
        }
        let ty = self.union(&rejecting_types);
        if remaining.is_empty() { Err(Problem::of_types(source, Measured { ty, imprecision })) } else { Ok(remaining) }
    }

    /// Reports the first kind of problem that occurs, in the compiler's order. A property that any of `alternatives`
    /// has is not in excess.
    fn compare_properties(
        &mut self,
        literal: &ObjectLiteral,
        expectation: Expectation,
        alternatives: &[Ty],
    ) -> Problems {
        let target = expectation.target;
        let (mut problems, mut excess) = (Problems::new(), Problems::new());
        let is_overridable = |this: &mut Self, property: &Property, name: Name| {
            let spread_exprs = match this.kind(literal.ty) {
                Kind::Shape(_, shape, _) => &this.module[this.module[shape].spreads],
                _ => &[],
            };
            spread_exprs.iter().zip(&literal.spreads).any(|(&expr, spread)| {
                property.value.is_some_and(|value| value < expr) && !this.lacks_property(spread.ty, name)
            })
        };
        for property in &literal.properties {
            self.begin_question();
            let declared = property.name.and_then(|name| self.measure_member(target, name));
            let expected = declared.or_else(|| self.measure_index_signature(target, property));
            match (expected, property.name, property.value) {
                (_, Some(name), _) if literal.is_jsx && is_reserved_attribute(name, property.span.of(self.text)) => {}
                (_, Some(name), _) if is_overridable(self, property, name) => {}
                // `{ kind: isOpen ? "open" : "closed" }` fits a union that has a variant for each value.
                (Some(expected), _, Some(value))
                    if alternatives.len() > 1
                        && let source = self.measure_expr(value)
                        && self.is_primitive(source.ty) =>
                {
                    problems.extend(self.find_mismatch(source, expected).map(|problem| (problem, property.span)));
                }
                (Some(expected), _, Some(value)) => {
                    problems.extend(self.find_problems(value, expectation.for_part(expected, property.span)));
                }
                (None, Some(name), _) if expectation.is_fresh && property.key.is_none() => {
                    let (is_excess, imprecision) = self.measure(|checker| {
                        alternatives.iter().all(|&alternative| {
                            // `{}` accepts any property, except in JSX, where it is merged with the intrinsic attributes.
                            checker.lacks_property(alternative, name)
                                && (literal.is_jsx || !checker.member_names(alternative).is_empty())
                        })
                    });
                    let problem = Problem { mismatch: Mismatch::Excess { target: target.ty, name }, imprecision };
                    excess.extend(is_excess.then(|| (problem.with_imprecision(target.imprecision), property.span)));
                }
                _ => {}
            }
        }
        if !problems.is_empty() {
            return problems;
        } else if !excess.is_empty() {
            excess.truncate(1);
            return excess;
        }
        self.begin_question();
        Vec::from_iter(self.find_missing_properties(literal, target).map(|problem| (problem, expectation.span)))
    }

    fn measure_index_signature(&mut self, target: Measured, property: &Property) -> Option<Measured> {
        let is_known_key = match (property.name, property.key) {
            (Some(name), _) => self.member(target.ty, name).is_none(),
            (None, key) => key.is_some_and(|key| matches!(self.kind(key), Kind::Enum(_))),
        };
        let (ty, imprecision) = self.measure(|checker| checker.indexed_value(target.ty));
        Some(Measured { ty: ty.filter(|_| is_known_key)?, imprecision: imprecision | target.imprecision })
    }

    fn find_missing_properties(&mut self, literal: &ObjectLiteral, target: Measured) -> Option<Problem> {
        let is_enum_member = |key: Option<Ty>| {
            key.is_some_and(|key| matches!(self.kind(key), Kind::Enum(member) if self.enum_of(member) != member))
        };
        if literal.properties.iter().any(|property| property.name.is_none() && !is_enum_member(property.key)) {
            return None;
        }
        let has_name = |name: Name| {
            literal.implied_names.contains(&name)
                || literal.properties.iter().any(|property| property.name == Some(name))
        };
        let (keys, imprecision) = self.measure(|checker| {
            let required = checker.list_required_members(target.ty).into_iter().map(|(name, _)| name);
            let mut names: Vec<Name> = required.filter(|&name| !has_name(name)).collect();
            names.retain(|&name| checker.property(literal.ty, name).is_none());
            let mut keys: Vec<Ty> =
                names.into_iter().map(|name| checker.intern(Kind::Literal(Literal::String(name)))).collect();
            if literal.spreads.is_empty() {
                for (member, key) in checker.list_required_enum_keys(target.ty) {
                    let is_present = match checker.get_enum_value(member) {
                        Some(Literal::String(name)) => has_name(name),
                        // A numeric key may be written as the member's value, which is not computed here.
                        _ => literal.properties.iter().any(|property| property.key.is_none_or(|other| other == key)),
                    };
                    keys.extend((!is_present).then_some(key));
                }
            }
            let is_proven =
                !keys.is_empty() && literal.spreads.iter().all(|spread| checker.is_complete_spread(spread.ty));
            is_proven.then_some(keys)
        });
        let imprecision = literal.spreads.iter().fold(imprecision, |all, spread| all | spread.imprecision);
        // The keys of `Record<K, V>` may come from a literal that the compiler widens to `string`.
        let may_be_index =
            target.imprecision.has(Imprecision::TOO_NARROW) && matches!(self.kind(target.ty), Kind::Mapped(..));
        let imprecision = imprecision | target.imprecision | Imprecision::APPROXIMATE.when(may_be_index);
        Some(Problem {
            mismatch: Mismatch::Missing { source: literal.ty, target: target.ty, keys: keys? },
            imprecision,
        })
    }
}

impl Checker<'_> {
    /// Returns the enum members that `Record<Enum, V>` requires as keys, each with its type.
    fn list_required_enum_keys(&mut self, target: Ty) -> Vec<(Decl, Ty)> {
        let Kind::Mapped(file, node, env) = self.kind(target) else { return Vec::new() };
        let is_plain =
            |mapping: &Mapping| mapping.source.is_none() && mapping.renamed.is_none() && mapping.optional != Some(true);
        let Some(mapping) = self.mapping(file, node).filter(is_plain) else { return Vec::new() };
        let keys = self.evaluate(file, mapping.keys, env);
        let keys = self.expand_enums(keys);
        let with_member = |key: Ty| if let Kind::Enum(member) = self.kind(key) { Some((member, key)) } else { None };
        self.alternatives(keys).into_iter().filter_map(with_member).collect()
    }
}

/// Returns `true` for an attribute that the framework consumes or the compiler does not check.
pub(super) fn is_reserved_attribute(name: Name, spelling: &str) -> bool {
    [Name::of("key"), Name::of("ref"), CHILDREN].contains(&name) || spelling.contains(['-', ':'])
}

/// Orders the problems of a union's parts, from those of the part that the literal is closest to.
fn rank_problems(problems: &Problems, literal: Ty) -> usize {
    let rank = |(problem, _): &(Problem, Span)| match &problem.mismatch {
        Mismatch::Type { source, .. } if *source == literal => usize::from(u16::MAX),
        Mismatch::Missing { keys, .. } => keys.len(),
        _ => 1,
    };
    problems.iter().map(rank).sum()
}
