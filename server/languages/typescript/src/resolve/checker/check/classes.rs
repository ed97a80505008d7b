//! Classes and interfaces that no longer fit what they extend or implement.

use cairn_language_api::{Certainty, Code, Name, Span};

use super::{FileCheck, Measured, get_certainty};
use crate::resolve::checker::types::{Env, Kind};
use crate::resolve::checker::{Decl, Ty};
use crate::syntax::{Modifiers, Origin, Shape, TableId};

/// A class or an interface that is being checked.
#[derive(Clone, Copy)]
struct Subtype<'a> {
    decl: Decl,
    shape: &'a Shape,
    instance: Measured,
    name_span: Span,
}

impl<'a> FileCheck<'a> {
    pub(super) fn check_classes(&mut self) {
        let (file, module) = (self.file, self.module);
        for &(shape, span) in &self.details.classes {
            let shape @ &Shape { origin: Origin::Declaration(entity), .. } = &module[shape] else { continue };
            self.begin_question();
            let decl = Decl { file, entity };
            let name_span = self.symbol(decl).map(|symbol| self.sources.symbol(symbol).name_span);
            let name_span = name_span.filter(|name| span.contains(name.start)).unwrap_or(span);
            let subtype =
                Subtype { decl, shape, instance: self.measure_type(|checker| checker.own_type(decl)), name_span };

            for &supertype in &module[shape.supertypes] {
                self.begin_question();
                let base = self.measure_type(|checker| checker.evaluate(file, supertype, Env::default()));
                if !self.check_redeclared_members(subtype, shape.members, base) && shape.statics.is_some() {
                    self.check_implemented_members(subtype, base);
                }
            }
            let base = shape
                .superclass
                .map(|_| self.measure_type(|checker| checker.superclass(file, shape).unwrap_or(Ty::ANY)));
            if let Some(base) = base {
                self.check_redeclared_members(subtype, shape.members, base);
                self.check_abstract_members(subtype, base);
            }
            self.check_overrides(shape.members, base);
            if let Some(statics) = shape.statics {
                let base = shape.superclass.map(|superclass| self.measure_expr(superclass));
                if let Some(base) = base {
                    self.check_redeclared_members(subtype, statics, base);
                }
                self.check_overrides(statics, base);
            }
        }
    }

    fn list_declarations(&self, table: TableId) -> impl Iterator<Item = Decl> + use<'a> {
        let (file, module) = (self.file, self.module);
        module[module[table].entries].iter().map(move |&entity| Decl { file, entity })
    }

    /// Reports the members in `table` that do not match those of `base`, and returns whether there are any. Of static
    /// members, only the visibility is compared.
    fn check_redeclared_members(&mut self, subtype: Subtype<'a>, table: TableId, base: Measured) -> bool {
        let finding_count = self.findings.len();
        for member in self.list_declarations(table) {
            self.begin_question();
            let (name, modifiers) = (self.entity(member).name, self.entity(member).modifiers);
            let Some(inherited) = self.find_known_member(base.ty, name).and_then(|member| member.decl) else {
                continue;
            };
            let (Some(own_symbol), Some(inherited_symbol)) = (self.symbol(member), self.symbol(inherited)) else {
                continue;
            };
            let own_name = self.sources.qualified_name_of(own_symbol);
            let inherited_name = self.sources.qualified_name_of(inherited_symbol);
            if self.sources.name_of(own_symbol).starts_with('#') || modifiers.has(Modifiers::COMPUTED) {
                continue;
            }
            let inherited_modifiers = self.entity(inherited).modifiers;
            let is_less_visible = modifiers.has(Modifiers::PRIVATE)
                || modifiers.has(Modifiers::HIDDEN) && !inherited_modifiers.has(Modifiers::HIDDEN);
            if (is_less_visible || inherited_modifiers.has(Modifiers::PRIVATE))
                && (self.is_hidden(member) || self.is_hidden(inherited))
                && matches!(self.kind(base.ty), Kind::Nominal(..) | Kind::Statics(_) | Kind::Shape(..))
                && let Some(certainty) = get_certainty(base.imprecision)
            {
                let message = format!("`{own_name}` and `{inherited_name}` have incompatible visibility");
                self.report(Code::PrivateAccess, subtype.name_span, certainty, Some(inherited_symbol), message);
                continue;
            }
            if table != subtype.shape.members {
                continue;
            }
            let types = self.measure_member(subtype.instance, name).zip(self.measure_member(base, name));
            if let Some(problem) = types.and_then(|(given, expected)| self.find_mismatch(given, expected))
                && let Some(certainty) = get_certainty(problem.imprecision)
            {
                let is_class = subtype.shape.statics.is_some();
                let span = if is_class { self.sources.symbol(own_symbol).name_span } else { subtype.name_span };
                let reason = self.describe_mismatch(&problem.mismatch);
                let message = format!("`{own_name}` does not match `{inherited_name}`: {reason}");
                self.report(Code::MissingMember, span, certainty, Some(inherited_symbol), message);
            }
        }
        self.findings.len() > finding_count
    }

    fn check_implemented_members(&mut self, class: Subtype<'a>, interface: Measured) {
        if self.accepts_anything(interface.ty) {
            return;
        }
        let (required, imprecision) = self.measure(|checker| checker.list_required_members(interface.ty));
        for (name, member) in required {
            self.begin_question();
            let (is_missing, lookup_imprecision) = self
                .measure(|checker| checker.property(class.instance.ty, name).is_none_or(|member| member.is_assumed));
            let certainty = get_certainty(imprecision | lookup_imprecision | interface.imprecision);
            if let Some(certainty) = certainty.filter(|_| is_missing) {
                // A base class from a dependency may have the member, but hardly one that the interface just gained.
                let certainty = if self.is_complete(class.instance.ty) { certainty } else { Certainty::IfChanged };
                self.report_missing_member(class, name, member.decl, certainty);
            }
        }
    }

    fn check_abstract_members(&mut self, class: Subtype<'a>, base: Measured) {
        let Some(certainty) = get_certainty(base.imprecision) else { return };
        if self.entity(class.decl).modifiers.has(Modifiers::ABSTRACT)
            || !matches!(self.kind(base.ty), Kind::Nominal(..))
        {
            return;
        }
        for name in self.member_names(base.ty) {
            self.begin_question();
            let decl = self.find_known_member(class.instance.ty, name).and_then(|member| member.decl);
            let is_required = |modifiers: Modifiers| {
                modifiers.has(Modifiers::ABSTRACT)
                    && !modifiers.has(Modifiers::OPTIONAL)
                    && !modifiers.has(Modifiers::COMPUTED)
            };
            if decl.is_some_and(|decl| is_required(self.entity(decl).modifiers)) {
                self.report_missing_member(class, name, decl, certainty);
            }
        }
    }

    fn report_missing_member(&mut self, class: Subtype<'a>, name: Name, member: Option<Decl>, certainty: Certainty) {
        let cause = member.and_then(|member| self.symbol(member));
        let member_name = match cause {
            Some(symbol) => self.sources.qualified_name_of(symbol),
            None => self.spell_name(name),
        };
        let message = format!("the class does not implement `{member_name}`");
        self.report(Code::MissingMember, class.name_span, certainty, cause, message);
    }

    fn check_overrides(&mut self, table: TableId, base: Option<Measured>) {
        for member in self.list_declarations(table) {
            let (name, modifiers) = (self.entity(member).name, self.entity(member).modifiers);
            let Some(symbol) = self.symbol(member).filter(|_| modifiers.has(Modifiers::OVERRIDE)) else { continue };
            self.begin_question();
            let (overrides_nothing, imprecision) =
                self.measure(|checker| base.is_none_or(|base| checker.lacks_property(base.ty, name)));
            let imprecision = base.map_or(imprecision, |base| imprecision | base.imprecision);
            if let Some(certainty) = get_certainty(imprecision).filter(|_| overrides_nothing) {
                let message =
                    format!("`{}` is marked `override`, but no base class has it", self.sources.name_of(symbol));
                let cause = base.and_then(|base| self.find_type_symbol(base.ty));
                self.report(Code::UndefinedName, self.sources.symbol(symbol).name_span, certainty, cause, message);
            }
        }
    }
}
