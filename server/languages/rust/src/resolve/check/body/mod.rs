//! Checks one body against the types that inference gave its expressions.
//!
//! Expected types flow down to the expression that has to fit them, where rustc reports a mismatch. Each expression's
//! [`Value`] flows up, with the declaration that its type comes from.

mod calls;
mod constructors;
mod exhaustiveness;
mod members;
mod operators;
mod patterns;
mod values;

use cairn_language_api::{Name, Span};

use self::values::{Expectation, Value};
use super::completeness::{EXPRESSION_MACROS, name_list};
use super::paths::PathEnd;
use super::{Checker, Problem, Site};
use crate::resolve::context::{Context, ItemId, ScopeId};
use crate::resolve::infer::TypedBody;
use crate::resolve::names::{Def, Namespace};
use crate::resolve::output::Output;
use crate::resolve::standard::STANDARD;
use crate::resolve::ty::{Head, Ty};
use crate::syntax::{
    Arm, Body, Closure, Expr, ItemFlags, ItemKind, Literal, Located, Path, Pattern, Root, Segment, Type, Word,
};

/// The standard macros that take a format string, by its index among their arguments.
const FORMAT_STRING_POSITIONS: [&[Name]; 3] = [
    name_list! { "eprint" "eprintln" "format" "format_args" "panic" "print" "println" "todo" "unimplemented" "unreachable" },
    name_list! { "assert" "debug_assert" "write" "writeln" },
    name_list! { "assert_eq" "assert_ne" "debug_assert_eq" "debug_assert_ne" },
];
const LITERAL_MESSAGE_MACROS: &[Name] = name_list! { "assert" "debug_assert" "panic" "unreachable" };

struct BodyChecker<'a, 'o, 'c> {
    context: Context<'a>,
    checker: &'c mut Checker<'a>,
    types: TypedBody<'a, 'o>,
    site: Site,
    /// By local index. The types of uses come from inference, so only `origin` and `is_exact` are read.
    locals: Vec<Value>,
    /// Capitalized names in patterns that resolve to nothing, and therefore bind variables.
    capitalized_locals: Vec<Name>,
    function: Function,
}

/// The innermost function, closure or async block.
#[derive(Default)]
struct Function {
    /// What `return` has to give.
    result: Option<Expectation>,
    /// Set in the body of a function that is not `async`, outside its closures and async blocks.
    synchronous: Option<ItemId>,
}

pub(super) fn check_body<'a>(checker: &mut Checker<'a>, body: &Body, output: &mut Output<'a>) {
    let (context, file) = (checker.context, checker.file);
    let item = body.item.map(|index| ItemId { file, index });
    let scope = ScopeId { file, index: body.scope };
    let site = match item {
        Some(id) => Site { scope, ..checker.get_item_site(id) },
        None => {
            let module = context.module_declaration(scope).filter(|module| module.file == file);
            let builds = module.map_or(context.names(file).builds, |module| context.item_builds(module));
            Site { scope, item, builds, is_in_macro: false }
        }
    };
    let mut body_checker = BodyChecker {
        context,
        checker,
        types: TypedBody::infer(context, file, body, output),
        site,
        locals: vec![Value::default(); body.locals as usize],
        capitalized_locals: Vec::new(),
        function: Function::default(),
    };
    if let Some((id, patterns)) = item.zip(body.parameters.as_ref()) {
        body_checker.enter_item(id, patterns);
    }
    let result = body_checker.function.result.clone();
    body_checker.check_expr(&body.value, result.as_ref());
}

impl BodyChecker<'_, '_, '_> {
    fn report(&mut self, problem: Problem) {
        self.checker.report(self.site, problem);
    }

    fn is_in_template(&self) -> bool {
        self.checker.is_in_template(self.site)
    }

    fn enter_item(&mut self, id: ItemId, patterns: &[Pattern]) {
        let (context, signature) = (self.context, self.context.signature(id));
        let location = &self.checker.source.item_locations[id.index as usize];
        for ((pattern, ty), &span) in patterns.iter().zip(signature.parameters.iter()).zip(&location.parameters) {
            self.check_pattern(pattern, &Value { ty: ty.clone(), span, origin: Some(id), is_exact: true });
        }
        if !context.has_flag(id, ItemFlags::MACRO_ATTRIBUTE) && !context.is_macro_input(id) {
            let is_synchronous = matches!(context.item(id).kind, ItemKind::Function { is_async: false, .. });
            let result = Some(Expectation::declared_by(id, signature.ty.clone()));
            self.function = Function { result, synchronous: is_synchronous.then_some(id) };
        }
    }

    fn check_expr(&mut self, expr: &Expr, expectation: Option<&Expectation>) -> Value {
        let Expr::Located(located) = expr else { return self.check_operands(expr, None, Value::default(), None) };
        let outer_site = self.site;
        self.site.builds = outer_site.builds & located.builds;
        let has_operand_list =
            matches!(located.expr, Expr::Call(..) | Expr::Method(..) | Expr::Tuple(_) | Expr::Array(_));
        self.site.is_in_macro |= has_operand_list && !located.is_exact;
        let (ty, is_complete) = self.types.get_type(located);
        let is_exact = is_complete || matches!(located.expr, Expr::Literal(_));
        let value = Value { ty, span: located.span, origin: None, is_exact };
        let value = self.check_operands(&located.expr, Some(located), value, expectation);
        let has_branches = matches!(located.expr, Expr::Block { .. } | Expr::If(_) | Expr::Match(..));
        if let Some(expectation) = expectation.filter(|_| !has_branches) {
            self.check_coercion(&value, expectation);
        }
        self.site = outer_site;
        value
    }

    fn check_all(&mut self, exprs: &[Expr]) {
        exprs.iter().for_each(|expr| _ = self.check_expr(expr, None));
    }

    /// Checks the parts of `expr`, and completes its `value` with an origin.
    fn check_operands(
        &mut self,
        expr: &Expr,
        located: Option<&Located>,
        value: Value,
        expectation: Option<&Expectation>,
    ) -> Value {
        let is_exact_syntax = located.is_some_and(|located| located.is_exact);
        match expr {
            Expr::Located(_) => return self.check_expr(expr, expectation),
            Expr::Overloadable(_, inner) => return self.check_expr(inner, expectation),
            Expr::Literal(_) => return value,
            Expr::Local(local) => return value.derive_from(&self.locals[*local as usize]),
            Expr::Path(path) => return self.check_path_value(path, value),
            Expr::Call(callee, arguments) => {
                return self.check_call(callee, arguments, is_exact_syntax, value, expectation);
            }
            Expr::Method(receiver, method, arguments) => {
                return self.check_method_call(receiver, method, arguments, is_exact_syntax, value);
            }
            Expr::Macro(path, arguments, _) => return self.check_macro_call(path, arguments, is_exact_syntax, value),
            Expr::Field(receiver, word) => {
                let receiver = self.check_expr(receiver, None);
                return self.check_field(&receiver, *word, value);
            }
            Expr::Struct(path, fields) => return self.check_struct_literal(path, fields, value),
            Expr::Unary(operator, operand) => return self.check_unary(*operator, operand, value),
            Expr::Binary(operator, operands) => return self.check_binary(*operator, operands, value),
            Expr::Index(operands) => {
                let base = self.check_expr(&operands[0], None);
                self.check_expr(&operands[1], None);
                return value.derive_from(&base);
            }
            Expr::Cast(cast) => {
                self.check_expr(&cast.0, None);
                self.checker.check_type(self.site, &cast.1);
                return Value { ty: self.types.lower_type(self.site.to_location(), &cast.1), ..value };
            }
            Expr::Tuple(elements) => {
                let tuple = expectation.filter(|expectation| expectation.ty.head() == Some(Head::Tuple));
                let mut is_exact = value.is_exact;
                for (index, element) in elements.iter().enumerate() {
                    is_exact &=
                        self.check_expr(element, tuple.map(|tuple| tuple.select_argument(index)).as_ref()).is_exact;
                }
                // Each element may be coerced, and has been compared by itself.
                let ty =
                    if tuple.is_some() { Ty::new(Head::Tuple, vec![Ty::Unknown; elements.len()]) } else { value.ty };
                return Value { ty, is_exact, ..value };
            }
            Expr::Block { scope, statements, has_value } => {
                self.site.scope.index = scope.unwrap_or(self.site.scope.index);
                let (leading, tail) = statements.split_at(statements.len() - usize::from(*has_value));
                self.check_all(leading);
                if let [tail] = tail {
                    return value.derive_from(&self.check_expr(tail, expectation));
                }
            }
            Expr::If(branches) => {
                let has_else = branches.last().is_some_and(|(condition, _)| condition.is_none());
                for (condition, branch) in branches {
                    condition.iter().for_each(|condition| self.check_condition(condition));
                    self.check_expr(branch, expectation.filter(|_| has_else));
                }
            }
            Expr::Match(scrutinee, arms) => self.check_match(scrutinee, arms, is_exact_syntax, expectation),
            Expr::Let(binding) => self.check_let(binding, value.span, is_exact_syntax),
            Expr::For(parts) => {
                let (pattern, iterated, body) = &**parts;
                let iterated = self.check_expr(iterated, None);
                self.check_iterable(&iterated);
                self.check_pattern(pattern, &Value { ty: Ty::Unknown, span: value.span, ..iterated });
                self.check_expr(body, None);
            }
            Expr::Closure(closure) => self.check_closure(closure, value.span),
            Expr::Array(elements) | Expr::Range(_, elements) => self.check_all(elements),

            Expr::Rivals(local, _) => self.locals[*local as usize] = Value::default(),
            Expr::Capture(_) | Expr::Unknown => {}
        }
        Value { is_exact: false, ..value }
    }

    fn check_condition(&mut self, condition: &Expr) {
        let is_binding = matches!(condition.without_location(), Expr::Let(_) | Expr::Block { .. });
        let boolean = Expectation { ty: Ty::new(Head::Item(STANDARD.boolean), []), cause: None, is_exact: true };
        self.check_expr(condition, (!is_binding).then_some(&boolean));
    }

    fn check_let(&mut self, (pattern, ty, value): &(Pattern, Type, Option<Expr>), span: Span, is_irrefutable: bool) {
        self.checker.check_type(self.site, ty);
        let expectation = (*ty != Type::Infer).then(|| Expectation {
            ty: self.types.lower_type(self.site.to_location(), ty),
            cause: None,
            is_exact: true,
        });
        let is_number_literal = matches!(
            value.as_ref().map(Expr::without_location),
            Some(Expr::Literal(Literal::Integer | Literal::Float))
        );
        let value = value.as_ref().map(|value| self.check_expr(value, expectation.as_ref()));
        let value = match expectation {
            Some(Expectation { ty, .. }) => Value { ty, span, origin: None, is_exact: true },
            None => {
                let value = value.unwrap_or_default();
                // A later use decides the type of `let count = 0`.
                Value { span, is_exact: value.is_exact && !is_number_literal, ..value }
            }
        };
        let pattern = self.check_pattern(pattern, &value);
        if is_irrefutable {
            self.check_exhaustiveness(&[pattern], &value, "`let` pattern");
        }
    }

    fn check_match(&mut self, scrutinee: &Expr, arms: &[Arm], is_exhaustive: bool, expectation: Option<&Expectation>) {
        let scrutinee = self.check_expr(scrutinee, None);
        let outer_site = self.site;
        let mut unguarded_patterns = Vec::new();
        for arm in arms {
            let mut span = scrutinee.span;
            if let Expr::Located(located) = &arm.value {
                self.site.builds = outer_site.builds & located.builds;
                span = located.span;
            }
            let pattern = self.check_pattern(&arm.pattern, &Value { span, ..scrutinee.clone() });
            match &arm.guard {
                Some(guard) => self.check_condition(guard),
                None => unguarded_patterns.push(pattern),
            }
            self.check_expr(&arm.value, expectation.filter(|_| is_exhaustive));
            self.site = outer_site;
        }
        if is_exhaustive {
            self.check_exhaustiveness(&unguarded_patterns, &scrutinee, "`match`");
        }
    }

    fn check_closure(&mut self, closure: &Closure, span: Span) {
        for (pattern, ty) in &closure.parameters {
            self.checker.check_type(self.site, ty);
            let ty = self.types.lower_type(self.site.to_location(), ty);
            self.check_pattern(pattern, &Value { is_exact: ty != Ty::Unknown, ty, span, origin: None });
        }
        self.checker.check_type(self.site, &closure.result);
        self.check_nested_function(&closure.body);
    }

    /// Checks the body of a closure or an async block.
    fn check_nested_function(&mut self, body: &Expr) {
        let outer = std::mem::take(&mut self.function);
        self.check_expr(body, None);
        self.function = outer;
    }

    fn check_macro_call(&mut self, path: &Path, arguments: &[Expr], is_exact_syntax: bool, value: Value) -> Value {
        let is_external = match self.checker.check_path(self.site, path, &[Namespace::Macro]) {
            PathEnd::Definition(bindings) => bindings.iter().all(|binding| matches!(binding.def, Def::External(_))),
            _ => false,
        };
        let name = path.segments.last().map(|segment| self.checker.get_name(segment.word)).unwrap_or_default();
        let outer_site = self.site;
        if is_external && is_exact_syntax && EXPRESSION_MACROS.contains(&name) {
            self.check_all(arguments);
            self.check_captures(name, arguments);
            return Value { is_exact: name == Name::of("format"), ..value };
        }
        self.site.is_in_macro = true;
        let outer_function = std::mem::take(&mut self.function);
        self.check_all(arguments);
        self.check_captures(name, arguments);
        self.function = outer_function;
        self.site = outer_site;
        Value { span: value.span, ..Value::default() }
    }

    /// Checks the names that the format string among the `arguments` of the macro `macro_name` captures.
    fn check_captures(&mut self, macro_name: Name, arguments: &[Expr]) {
        let position = FORMAT_STRING_POSITIONS.iter().position(|names| names.contains(&macro_name));
        let Some(Expr::Located(format_string)) = arguments.get(position.unwrap_or(0)) else { return };
        // Braces are just text in other macros, and in a lone message of `panic!` and `assert!` before the 2021 edition.
        let is_certain = position.is_some() && !LITERAL_MESSAGE_MACROS.contains(&macro_name);
        let site = Site { is_in_macro: self.site.is_in_macro || !is_certain, ..self.site };
        for argument in arguments {
            if let Expr::Capture(word) = argument
                && self.checker.get_span(*word).is_some_and(|span| format_string.span.contains(span.start))
            {
                self.check_variable_name(site, *word);
            }
        }
    }

    /// Checks a name that stands for a value and is no local variable.
    fn check_variable_name(&mut self, site: Site, word: Word) {
        if !self.capitalized_locals.contains(&self.checker.get_name(word)) {
            let path = Path { root: Root::Scope, segments: [Segment { word, arguments: Box::default() }].into() };
            self.checker.check_path(site, &path, &[Namespace::Value]);
        }
    }
}
