//! Checks patterns, gives their variables an origin, and reduces them to what exhaustiveness depends on.

use cairn_language_api::Code;

use super::BodyChecker;
use super::calls::Callee;
use super::exhaustiveness::{Constructor, Coverage};
use super::values::{Expectation, Value};
use crate::resolve::check::types::{get_future_output, strip_references};
use crate::resolve::check::{Problem, format_count};
use crate::resolve::context::ItemId;
use crate::resolve::lower::Reached;
use crate::resolve::names::{Def, Namespace};
use crate::resolve::standard::STANDARD;
use crate::resolve::ty::{Head, Ty};
use crate::syntax::{ItemKind, Path, Pattern, Root, Shape, Word};

impl BodyChecker<'_, '_, '_> {
    /// Checks `pattern` against the `matched` value, whose span is used for a part that has none.
    pub(super) fn check_pattern(&mut self, pattern: &Pattern, matched: &Value) -> Coverage {
        let unknown = Value { ty: Ty::Unknown, ..matched.clone() };
        match pattern {
            Pattern::Ignore | Pattern::Rest => {}
            Pattern::Bind(local, _) => self.locals[*local as usize] = matched.clone(),
            Pattern::Ref(inner) => return self.check_pattern(inner, matched),
            Pattern::Slice(elements) => elements.iter().for_each(|element| _ = self.check_pattern(element, &unknown)),
            Pattern::Each(parts) => {
                let mut alternatives: Vec<Coverage> =
                    parts.iter().map(|part| self.check_pattern(part, matched)).collect();
                // `name @ pattern` covers only what `pattern` does.
                if let [Pattern::Bind(..), _] = &parts[..] {
                    alternatives.remove(0);
                }
                return if alternatives.is_empty() { Coverage::Any } else { Coverage::Alternatives(alternatives) };
            }
            Pattern::Tuple(elements) => return self.check_tuple_pattern(elements, matched),
            Pattern::Path(path) => return self.check_path_pattern(path, matched),
            Pattern::TupleStruct(path, elements) => return self.check_tuple_struct_pattern(path, elements, matched),
            Pattern::Struct(path, fields, has_rest) => {
                return self.check_struct_pattern(path, fields, *has_rest, matched);
            }
        }
        Coverage::Any
    }

    /// Checks `patterns`, one of which may be `..`, against `values`. Returns `None` if their counts do not fit.
    fn check_positional_patterns(&mut self, patterns: &[Pattern], values: &[Value]) -> Option<Vec<Coverage>> {
        let rest_index = patterns.iter().position(|pattern| matches!(pattern, Pattern::Rest));
        let skipped_count = values.len().checked_sub(patterns.len() - usize::from(rest_index.is_some()))?;
        if rest_index.is_none() && skipped_count > 0 {
            return None;
        }
        let mut fields = Vec::new();
        for (index, pattern) in patterns.iter().enumerate() {
            if Some(index) == rest_index {
                fields.resize_with(index + skipped_count, || Coverage::Any);
            } else {
                let coverage = self.check_pattern(pattern, &values[fields.len()]);
                fields.push(coverage);
            }
        }
        Some(fields)
    }

    fn check_untyped_patterns<'p>(
        &mut self,
        patterns: impl IntoIterator<Item = &'p Pattern>,
        matched: &Value,
    ) -> Coverage {
        let unknown = Value { ty: Ty::Unknown, is_exact: false, ..matched.clone() };
        patterns.into_iter().for_each(|pattern| _ = self.check_pattern(pattern, &unknown));
        Coverage::Any
    }

    fn check_tuple_pattern(&mut self, patterns: &[Pattern], matched: &Value) -> Coverage {
        let ty = strip_references(matched.ty.clone());
        let has_rest = patterns.iter().any(|pattern| matches!(pattern, Pattern::Rest));
        let types = match &ty {
            Ty::Applied(Head::Tuple, types) => types.to_vec(),
            _ if has_rest => return self.check_untyped_patterns(patterns, matched),
            _ => vec![Ty::Unknown; patterns.len()],
        };
        if !has_rest {
            self.check_matched_type(matched, Ty::new(Head::Tuple, vec![Ty::Unknown; patterns.len()]), None);
        }
        let values: Vec<Value> = types.into_iter().map(|ty| Value { ty, ..matched.clone() }).collect();
        match self.check_positional_patterns(patterns, &values) {
            Some(fields) => Coverage::Constructed(Constructor::Product, fields),
            None => self.check_untyped_patterns(patterns, matched),
        }
    }

    fn check_matched_type(&mut self, matched: &Value, pattern_type: Ty, cause: Option<ItemId>) {
        let (context, ty) = (self.context, strip_references(matched.ty.clone()));
        if context.are_types_different(&ty, &pattern_type) || get_future_output(&ty).is_some() {
            let requirement = format!("the pattern matches `{}`", context.format_type(&pattern_type));
            self.report_mismatch(matched, Some(&Expectation { ty: pattern_type, cause, is_exact: true }), &requirement);
        }
    }

    /// Checks that `constructor` has the type of `matched`, and returns the values of its fields.
    fn list_field_values(&mut self, constructor: &Callee, matched: &Value) -> Vec<Value> {
        let context = self.context;
        let pattern_type = context.signature(constructor.id).ty.substitute(&[]);
        if constructor.is_exact && context.is_exact_type(&pattern_type) {
            self.check_matched_type(&Value { span: constructor.span, ..matched.clone() }, pattern_type.clone(), None);
        }
        let arguments = match strip_references(matched.ty.clone()) {
            Ty::Applied(head, arguments) if Some(head) == pattern_type.head() => arguments.to_vec(),
            _ => Vec::new(),
        };
        let describe_field = |(field, _): (ItemId, _)| Value {
            ty: if constructor.is_ambiguous { Ty::Unknown } else { context.signature(field).ty.substitute(&arguments) },
            span: constructor.span,
            origin: if field.is_standard() { matched.origin } else { Some(field) },
            is_exact: matched.is_exact && constructor.is_exact,
        };
        context.members(constructor.id).map(describe_field).collect()
    }

    fn describe_coverage(&self, constructor: &Callee, matched: &Value, fields: Vec<Coverage>) -> Coverage {
        let context = self.context;
        match context.owner(constructor.id) {
            _ if constructor.is_ambiguous => Coverage::Any,
            None => Coverage::Constructed(Constructor::Product, fields),
            // The model's other enums lack variants.
            Some(owner) if owner.is_standard() && owner != STANDARD.option && owner != STANDARD.result => Coverage::Any,
            Some(_) => Coverage::Constructed(
                Constructor::Variant(constructor.id, strip_references(matched.ty.clone())),
                fields,
            ),
        }
    }

    fn check_path_pattern(&mut self, path: &Path, matched: &Value) -> Coverage {
        if let (Root::Scope, [segment]) = (&path.root, &path.segments[..]) {
            let reached = self.types.follow_path(self.site.to_location(), path, Namespace::Value);
            if !matches!(reached, Reached::Def(Def::Item(_), _)) {
                self.capitalized_locals.push(self.checker.get_name(segment.word));
                return Coverage::Any;
            }
        }
        let Some(constructor) = self.resolve_value_path(path, matched.span) else { return Coverage::Any };
        match self.get_shape(constructor.id) {
            Some(Shape::Unit) => {
                self.list_field_values(&constructor, matched);
                return self.describe_coverage(&constructor, matched, Vec::new());
            }
            Some(_) => self.report_shape(&constructor, Shape::Unit),
            None => {}
        }
        Coverage::Any
    }

    fn check_tuple_struct_pattern(&mut self, path: &Path, patterns: &[Pattern], matched: &Value) -> Coverage {
        let Some(constructor) = self.resolve_value_path(path, matched.span) else {
            return self.check_untyped_patterns(patterns, matched);
        };
        if self.get_shape(constructor.id) != Some(Shape::Tuple) {
            self.report_shape(&constructor, Shape::Tuple);
            return self.check_untyped_patterns(patterns, matched);
        }
        self.check_constructor_privacy(&constructor);
        let values = self.list_field_values(&constructor, matched);
        if let Some(fields) = self.check_positional_patterns(patterns, &values) {
            return self.describe_coverage(&constructor, matched, fields);
        }
        if self.is_comparable(&constructor) && self.list_parameters(constructor.id).is_some() && !self.is_in_template()
        {
            let count = patterns.iter().filter(|pattern| !matches!(pattern, Pattern::Rest)).count();
            let (name, expected) = (self.context.format_item(constructor.id), format_count(values.len(), "field"));
            let problem = Problem::new(
                Code::ArgumentMismatch,
                constructor.span,
                format!("`{name}` has {expected}, but the pattern has {count}"),
            );
            self.report(problem.caused_by(constructor.id).certain_if(constructor.is_exact));
        }
        self.check_untyped_patterns(patterns, matched)
    }

    fn check_struct_pattern(
        &mut self,
        path: &Path,
        patterns: &[(Word, Pattern)],
        has_rest: bool,
        matched: &Value,
    ) -> Coverage {
        let context = self.context;
        let Some(constructor) = self.resolve_constructor(path, matched.span) else {
            return self.check_untyped_patterns(patterns.iter().map(|(_, pattern)| pattern), matched);
        };
        let values = self.list_field_values(&constructor, matched);
        let mut fields: Vec<Coverage> = values.iter().map(|_| Coverage::Any).collect();
        for (word, pattern) in patterns {
            let field = self.check_field_name(&constructor, *word);
            match context.members(constructor.id).position(|(member, _)| Some(member) == field) {
                Some(index) => fields[index] = self.check_pattern(pattern, &values[index]),
                None => _ = self.check_untyped_patterns([pattern], matched),
            }
        }
        if !has_rest {
            self.check_omitted_fields(
                &constructor,
                &patterns.iter().map(|(word, _)| *word).collect::<Vec<_>>(),
                "pattern",
            );
        }
        let is_known =
            matches!(context.item(constructor.id).kind, ItemKind::Variant(_)) || !constructor.id.is_standard();
        if is_known { self.describe_coverage(&constructor, matched, fields) } else { Coverage::Any }
    }
}
