//! Checks the shape, the fields and the privacy of structs and variants, in literals and patterns alike.

use cairn_language_api::{Code, Span};

use super::BodyChecker;
use super::calls::Callee;
use super::values::{Expectation, Value};
use crate::resolve::check::Problem;
use crate::resolve::check::paths::PathEnd;
use crate::resolve::context::ItemId;
use crate::resolve::lower::Reached;
use crate::resolve::names::Namespace;
use crate::syntax::{Expr, ItemFlags, ItemKind, Path, Shape, Word};

fn describe_shape(shape: Shape) -> &'static str {
    match shape {
        Shape::Named => "named fields",
        Shape::Tuple => "tuple fields",
        Shape::Unit => "no fields",
    }
}

impl BodyChecker<'_, '_, '_> {
    /// `None` unless `id` is a struct or a variant.
    pub(super) fn get_shape(&self, id: ItemId) -> Option<Shape> {
        match self.context.item(id).kind {
            ItemKind::Struct { shape, .. } | ItemKind::Variant(shape) => Some(shape),
            _ => None,
        }
    }

    /// Returns `true` if the declaration of `constructor` can be held against the code. The model omits fields.
    pub(super) fn is_comparable(&self, constructor: &Callee) -> bool {
        !constructor.id.is_standard()
            && !constructor.is_ambiguous
            && self.context.is_built_with(constructor.id, self.site)
    }

    /// Reports that `constructor` is written with `written` fields.
    pub(super) fn report_shape(&mut self, constructor: &Callee, written: Shape) {
        // A macro may take just the path.
        let Some(declared) =
            self.get_shape(constructor.id).filter(|_| !self.site.is_in_macro || written != Shape::Unit)
        else {
            return;
        };
        if self.is_comparable(constructor) {
            let name = self.context.format_item(constructor.id);
            let message =
                format!("`{name}` has {}, but is written with {}", describe_shape(declared), describe_shape(written));
            let code = if declared == Shape::Named { Code::MissingField } else { Code::ArgumentMismatch };
            self.report(
                Problem::new(code, constructor.span, message)
                    .caused_by(constructor.id)
                    .certain_if(constructor.is_exact),
            );
        }
    }

    /// The constructor of a tuple struct is as private as its most private field.
    pub(super) fn check_constructor_privacy(&mut self, constructor: &Callee) {
        let context = self.context;
        if self.get_shape(constructor.id) == Some(Shape::Tuple)
            && self.is_comparable(constructor)
            && let Some((field, _)) =
                context.members(constructor.id).find(|&(field, _)| !context.is_accessible(field, self.site.scope))
        {
            self.report_private_member(field, constructor.span, constructor.is_exact);
        }
    }

    /// Checks the path of a literal or a pattern with braces. `span` is used if it has no segment.
    pub(super) fn resolve_constructor(&mut self, path: &Path, span: Span) -> Option<Callee> {
        let location = self.site.to_location();
        if matches!(self.checker.check_path(self.site, path, &[Namespace::Type]), PathEnd::Failed) {
            return None;
        }
        if let Reached::Member(ty, last) = self.types.follow_path(location, path, Namespace::Type) {
            let owner = ty
                .item()
                .filter(|&id| !id.is_standard() && matches!(self.context.item(id).kind, ItemKind::Enum { .. }))?;
            // `Self::Output { .. }` names an associated type.
            let implemented = self.site.item.and_then(|id| self.context.owner(id));
            if implemented.is_none_or(|id| self.context.member(id, self.checker.get_name(last.word)).is_none()) {
                self.checker.report_missing_variant(self.site, owner, last.word);
            }
            return None;
        }
        let id = self.types.find_constructor(location, path).filter(|&id| self.get_shape(id).is_some())?;
        let span = path.segments.first().and_then(|segment| self.checker.get_span(segment.word)).unwrap_or(span);
        let mut constructor = Callee::new(id, span);
        path.segments.iter().for_each(|segment| self.mark_alternatives(&mut constructor, segment.word));
        Some(constructor)
    }

    /// Checks that `constructor` has an accessible field `word`, and returns it unless `cfg` gives it several types.
    pub(super) fn check_field_name(&mut self, constructor: &Callee, word: Word) -> Option<ItemId> {
        let context = self.context;
        let fields: Vec<ItemId> = context.members_named(constructor.id, self.checker.get_name(word)).collect();
        if let Some(span) = self.checker.get_span(word).filter(|_| self.is_comparable(constructor)) {
            if fields.is_empty() {
                let message =
                    format!("`{}` has no field `{}`", context.format_item(constructor.id), span.of(self.checker.text));
                self.report(
                    Problem::new(Code::UndefinedName, span, message)
                        .caused_by(constructor.id)
                        .certain_if(constructor.is_exact),
                );
            } else if !fields.iter().any(|&field| context.is_accessible(field, self.site.scope)) {
                self.report_private_member(fields[0], span, constructor.is_exact);
            }
        }
        fields.first().copied().filter(|_| fields.len() == 1 && self.is_comparable(constructor))
    }

    /// Returns the fields of `constructor` that are not among `words`.
    fn list_omitted_fields(&self, constructor: &Callee, words: &[Word]) -> Vec<ItemId> {
        let context = self.context;
        if !self.is_comparable(constructor)
            || self.is_in_template()
            || context.has_flag(constructor.id, ItemFlags::UNION)
        {
            return Vec::new();
        }
        let names: Vec<_> = words.iter().map(|&word| self.checker.get_name(word)).collect();
        let omitted = context.members(constructor.id).filter(|(_, field)| !names.contains(&field.name));
        omitted.map(|(field, _)| field).filter(|&field| context.is_built_with(field, self.site)).collect()
    }

    /// Reports each field that a literal or a pattern without `..` omits. `syntax` names it in the message.
    pub(super) fn check_omitted_fields(&mut self, constructor: &Callee, words: &[Word], syntax: &str) {
        let context = self.context;
        for field in self.list_omitted_fields(constructor, words) {
            let message = format!("the {syntax} lacks the field `{}`", context.format_item(field));
            let is_certain = constructor.is_exact && !context.has_flag(field, ItemFlags::CONDITIONAL);
            self.report(
                Problem::new(Code::MissingField, constructor.span, message)
                    .caused_by(constructor.id)
                    .certain_if(is_certain),
            );
        }
        if context.has_flag(constructor.id, ItemFlags::NON_EXHAUSTIVE)
            && self.is_comparable(constructor)
            && !context.is_same_crate(constructor.id.file, self.site.scope.file)
        {
            let message = format!(
                "the {syntax} cannot list all fields of `{}`, which is `#[non_exhaustive]`",
                context.format_item(constructor.id)
            );
            self.report(Problem::new(Code::MissingField, constructor.span, message).caused_by(constructor.id));
        }
    }

    pub(super) fn check_struct_literal(&mut self, path: &Path, fields: &[(Option<Word>, Expr)], value: Value) -> Value {
        let context = self.context;
        let Some(constructor) = self.resolve_constructor(path, value.span) else {
            fields.iter().for_each(|(_, expr)| _ = self.check_expr(expr, None));
            return Value { is_exact: false, ..value };
        };
        let words: Vec<Word> = fields.iter().filter_map(|(word, _)| *word).collect();
        let mut base = None;
        for (word, expr) in fields {
            let field = word.and_then(|word| self.check_field_name(&constructor, word));
            let expectation = field.map(|field| Expectation {
                is_exact: constructor.is_exact,
                ..Expectation::declared_by(field, context.signature(field).ty.substitute(&[]))
            });
            let is_shorthand =
                |word: &Word| self.checker.get_reference(*word).is_some_and(|reference| reference.shorthand);
            if let (Some(word), Expr::Unknown) = (word.filter(is_shorthand), expr.without_location()) {
                self.check_variable_name(self.site, word);
            }
            let value = self.check_expr(expr, expectation.as_ref());
            base = base.or(word.is_none().then_some(value.span));
        }
        let is_declared = |word: &Word| context.member(constructor.id, self.checker.get_name(*word)).is_some();
        match base {
            Some(span) => {
                let omitted = self.list_omitted_fields(&constructor, &words);
                let private_field = omitted.into_iter().find(|&field| !context.is_accessible(field, self.site.scope));
                if let Some(field) = private_field.filter(|_| !self.site.is_in_macro) {
                    self.report_private_member(field, span, constructor.is_exact);
                }
            }
            // As in rustc, a field that was renamed is not also reported as missing.
            None if words.iter().all(is_declared) => self.check_omitted_fields(&constructor, &words, "literal"),
            None => {}
        }
        Value { is_exact: value.is_exact && constructor.is_exact, ..value }
    }
}
