//! Uses of a member that does not exist or is not visible, in expressions and in types.

use cairn_language_api::{Certainty, Code, Name, Span};

use super::mismatch::{Mismatch, Problem};
use super::{FileCheck, Measured, get_certainty};
use crate::resolve::builtins;
use crate::resolve::checker::names::{Named, Space};
use crate::resolve::checker::types::{Env, Kind};
use crate::resolve::checker::{Decl, Few, Imprecision, Ty};
use crate::syntax::{EntityId, EntityKind, Expr, List, Meaning, Modifiers, Origin, Owner, Site, Type, TypeId};

impl FileCheck<'_> {
    pub(super) fn check_member_accesses(&mut self) {
        for (site, span) in self.list_sites() {
            let Site::Expr(expr) = site else { continue };
            let Expr::Member { object, name, .. } = self.module[expr] else { continue };
            self.begin_question();
            let receiver = self.measure_expr(object);
            // `object["name"]` may name a private member, and without `noImplicitAny` a missing one.
            let is_quoted = self.text[..span.start as usize].ends_with(['"', '\'', '`']);
            if let Kind::Module(Space::File(target)) = self.kind(receiver.ty) {
                let certainties = (self.classify_missing_export(target, name), get_certainty(receiver.imprecision));
                // A CommonJS module is an ordinary object, in which JavaScript may probe for a property.
                let is_required = matches!(self.module[object], Expr::Import(_));
                let floor = if self.checks_types && !is_quoted && !is_required {
                    Certainty::Certain
                } else {
                    Certainty::IfChanged
                };
                if let (Some(of_export), Some(of_receiver)) = certainties {
                    self.report_missing_export(target, name, span, of_export.max(of_receiver).max(floor));
                }
            } else if self.checks_types && (!is_quoted || self.options.forbids_implicit_any) {
                let is_in_pattern = self.details.get_span(expr).is_none();
                self.check_property(receiver, name, span, is_in_pattern);
                if !is_quoted {
                    self.check_visibility(receiver, name, span);
                }
            }
        }
    }

    fn check_property(&mut self, receiver: Measured, name: Name, span: Span, is_in_pattern: bool) {
        let (lacking_parts, imprecision) = self.measure(|checker| {
            let whole = checker.apparent(receiver.ty);
            let whole = checker.without_nothing(whole);
            let parts = checker.alternatives(whole);
            let mut lacking: Few<Ty> =
                parts.iter().copied().filter(|&part| checker.lacks_property(part, name)).collect();
            // Wrappers such as `memo` return a function with more properties than the model shows.
            lacking.retain(|part| !matches!(checker.kind(*part), Kind::Function(..)));
            // Narrowing that is not followed here may have excluded the parts that lack it.
            let is_partial = lacking.len() < parts.len();
            let is_approximate = receiver.imprecision.has(Imprecision::APPROXIMATE);
            let is_exact_union = !is_approximate
                && !receiver.imprecision.has(Imprecision::TOO_WIDE)
                && !checker.has_parameters(receiver.ty);
            // An object literal gets the names of the others in its union, and of a pattern that destructures it.
            let has_literal = lacking.iter().any(|&part| checker.is_object_literal(part));
            checker.imprecision |= Imprecision::APPROXIMATE.when(is_partial || has_literal && is_in_pattern)
                | Imprecision::UNRELIABLE
                    .when(is_partial && !is_exact_union || has_literal && (is_partial || is_approximate));
            lacking
        });
        let (Some(&owner), Some(certainty)) =
            (lacking_parts.first(), get_certainty(imprecision | receiver.imprecision))
        else {
            return;
        };
        let spelling = span.of(self.text);
        if let Kind::Statics(namespace) = self.kind(owner)
            && self.report_unexported_member(namespace, name, span, certainty)
        {
            return;
        }
        let is_promise = self.is_builtin(owner);
        let code = if is_promise { Code::TypeMismatch } else { Code::UndefinedName };
        let hint = if is_promise { "; an `await` may be missing" } else { "" };
        let message = format!("{} has no member `{spelling}`{hint}", self.describe_type(owner));
        let cause = self.find_type_symbol(owner);
        self.report(code, span, certainty, cause, message);
    }

    /// Returns `false` if `namespace` has no such declaration.
    fn report_unexported_member(&mut self, namespace: Decl, name: Name, span: Span, certainty: Certainty) -> bool {
        let is_namespace = matches!(self.entity(namespace).kind, EntityKind::Namespace(_));
        let Some(parent) = self.symbol(namespace).filter(|_| is_namespace) else { return false };
        let mut symbols = self.sources.symbols_in(parent.file);
        let Some((member, _)) = symbols.find(|(_, symbol)| symbol.name == name && symbol.parent == Some(parent.index))
        else {
            return false;
        };
        let message = format!("`{}` is not exported from `{}`", span.of(self.text), self.sources.name_of(parent));
        self.report(Code::PrivateAccess, span, certainty, Some(member), message);
        true
    }

    fn check_visibility(&mut self, receiver: Measured, name: Name, span: Span) {
        let (member, imprecision) = self.measure(|checker| checker.find_known_member(receiver.ty, name));
        let Some(decl) = member.and_then(|member| member.decl) else { return };
        let module = self.module(decl.file);
        if !self.is_hidden(decl) {
            return;
        }
        // The member may be public in another part of an intersection.
        let mut declarations = Few::new();
        self.declarations_of(receiver.ty, name, &mut declarations);
        let Some(Owner::Members(shape) | Owner::Statics(shape)) = module[decl.entity].table.map(|id| module[id].owner)
        else {
            return;
        };
        let Origin::Declaration(class) = module[shape].origin else { return };
        let is_private = module[decl.entity].modifiers.has(Modifiers::PRIVATE);
        if declarations.len() > 1 || self.can_access(decl.beside(class), is_private, span) {
            return;
        }
        if let (Some(symbol), Some(certainty)) = (self.symbol(decl), get_certainty(imprecision | receiver.imprecision))
        {
            let visibility = if is_private { "private" } else { "protected" };
            let message = format!("`{}` is {visibility}", self.sources.qualified_name_of(symbol));
            self.report(Code::PrivateAccess, span, certainty, Some(symbol), message);
        }
    }

    /// Returns `true` if code at `span` may use a private or protected member of `class`.
    pub(super) fn can_access(&mut self, class: Decl, is_private: bool, span: Span) -> bool {
        let (file, module) = (self.file, self.module);
        let enclosing = self.details.classes.iter().filter(|(_, class_span)| class_span.contains(span.start));
        let mut enclosing_classes = enclosing.filter_map(|&(shape, _)| match module[shape].origin {
            Origin::Declaration(entity) => Some(Decl { file, entity }),
            _ => None,
        });
        if is_private {
            return enclosing_classes.any(|enclosing| enclosing == class);
        }
        let base = self.own_type(class);
        let this_types = module.signatures.iter().filter_map(|signature| signature.this);
        let mut accessors: Few<Ty> = this_types.map(|ty| self.evaluate(file, ty, Env::default())).collect();
        accessors.extend(enclosing_classes.map(|enclosing| self.own_type(enclosing)));
        accessors.into_iter().any(|accessor| self.derives(accessor, base))
    }

    pub(super) fn check_type_references(&mut self) {
        for (site, span) in self.list_sites() {
            let Site::Type(ty) = site else { continue };
            self.begin_question();
            if let Type::Qualified { left, name, .. } = self.module[ty] {
                self.check_qualified_type(left, name, span);
            }
            if let Type::Named { arguments, .. } | Type::Qualified { arguments, .. } = self.module[ty] {
                self.check_type_arguments(ty, arguments, span);
            }
        }
        for &ty in &self.module.types {
            if let Type::Index(object, index) = ty {
                self.begin_question();
                self.check_indexed_access(object, index);
            }
        }
    }

    fn check_qualified_type(&mut self, left: TypeId, name: Name, span: Span) {
        let file = self.file;
        match self.dotted_type(file, left, Meaning::Namespace) {
            Named::Space(Space::File(target)) => {
                if let Some(certainty) = self.classify_missing_export(target, name) {
                    self.report_missing_export(target, name, span, certainty);
                }
            }
            Named::Decl(namespace) => {
                let (is_missing, imprecision) = self.measure(|checker| {
                    let tables = checker.namespace_tables(namespace);
                    !tables.is_empty()
                        && tables.iter().all(|&(file, table)| checker.module(file).find(table, name).is_none())
                        && checker.is_closed(namespace)
                });
                if let Some(certainty) = get_certainty(imprecision).filter(|_| is_missing)
                    && !self.report_unexported_member(namespace, name, span, certainty)
                {
                    let message = format!("`{}` has no member `{}`", self.spell_decl(namespace), span.of(self.text));
                    self.report(Code::UndefinedName, span, certainty, self.symbol(namespace), message);
                }
            }
            _ => {}
        }
    }

    fn check_type_arguments(&mut self, ty: TypeId, arguments: List<TypeId>, span: Span) {
        let (file, module) = (self.file, self.module);
        let Named::Decl(decl) = self.dotted_type(file, ty, Meaning::Type) else { return };
        let parameters = match self.entity(decl).kind {
            _ if module.is_qualifier(ty) => return,
            EntityKind::TypeAlias { parameters, .. } => parameters,
            EntityKind::Class(shape) | EntityKind::Interface(shape) => self.module(decl.file)[shape].type_parameters,
            _ => return,
        };
        let declaring_module = self.module(decl.file);
        let is_builtin = decl.file == builtins::FILE;
        if !is_builtin && !module.is_javascript && !declaring_module.is_javascript && self.is_closed(decl) {
            let is_required = |&entity: &EntityId| {
                matches!(declaring_module[entity].kind, EntityKind::TypeParameter { default: None, .. })
            };
            let maximum = declaring_module[parameters].len();
            let minimum = declaring_module[parameters].iter().take_while(|entity| is_required(entity)).count();
            let count = module[arguments].len();
            // Any part of a merged interface may supply the defaults.
            if !(minimum..=maximum).contains(&count) && self.parts_of(decl).len() <= 1 {
                let expected = super::messages::describe_count(minimum, Some(maximum), "type argument");
                let message = format!("`{}` takes {expected}, but is given {count}", self.spell_decl(decl));
                self.report(Code::ArgumentMismatch, span, Certainty::Certain, self.symbol(decl), message);
            }
        }
        // The model constrains the keys of `Omit` for the sake of renames; the compiler does not.
        if is_builtin && self.entity(decl).name != Name::of("Pick") {
            return;
        }
        for (&argument, &parameter) in module[arguments].iter().zip(&declaring_module[parameters]) {
            for (key, _) in self.list_string_literals(argument) {
                let constraint = self.measure_type(|checker| {
                    let arguments = checker.evaluate_all(file, arguments, Env::default());
                    let bindings = checker.bind(decl.file, parameters, &arguments);
                    let env = checker.env(&bindings);
                    checker.constraint_of(decl.beside(parameter), env)
                });
                let source = self.measure_type(|checker| checker.evaluate(file, key, Env::default()));
                if let Some(mut problem) = self.find_mismatch(source, constraint) {
                    if let (Some(&owner), Some(name)) =
                        (self.key_owners.get(&constraint.ty), self.get_string_literal(source.ty))
                    {
                        problem = Problem { mismatch: Mismatch::Excess { target: owner, name }, ..problem };
                    }
                    // The compiler reports the whole argument.
                    let first_span = self.list_string_literals(argument).first().and_then(|(_, span)| *span);
                    self.report_problem(problem, first_span.unwrap_or(span));
                }
            }
        }
    }

    fn check_indexed_access(&mut self, object: TypeId, index: TypeId) {
        let file = self.file;
        for (key, span) in self.list_string_literals(index) {
            let receiver = self.measure_type(|checker| checker.evaluate(file, object, Env::default()));
            let key = self.evaluate(file, key, Env::default());
            // In a conditional type's branch, a type parameter also has the members that the condition tests for.
            if let (Some(name), Some(span), false) =
                (self.get_string_literal(key), span, self.has_parameters(receiver.ty))
            {
                self.check_property(receiver, name, span, false);
            }
        }
    }

    /// Returns the string literals that `ty` is or unites, each with its span if it could be an identifier.
    fn list_string_literals(&self, ty: TypeId) -> Few<(TypeId, Option<Span>)> {
        let parts = if let Type::Union(parts) = self.module[ty] { &self.module[parts] } else { &[ty][..] };
        let is_string = |part: &TypeId| matches!(self.module[*part], Type::Literal(crate::syntax::Literal::String(_)));
        let with_span = |part: TypeId| {
            (part, self.module.strings.iter().find(|(site, _)| *site == Site::Type(part)).map(|&(_, span)| span))
        };
        parts.iter().copied().filter(is_string).map(with_span).collect()
    }
}
