//! Calls of a trait's method that the code does not name: operators, `?`, `for`, format strings and `.into()`.
//!
//! Each is noted with its types while the body is inferred. At the end, when the types are as complete as they get, it
//! becomes a call if an impl of the workspace is selected for them.

use cairn_language_api::{Confidence, Name, Reference, Span, Target};

use super::Inference;
use crate::resolve::context::ItemId;
use crate::resolve::standard::{STANDARD, name};
use crate::resolve::ty::{Bound, Head, Ty};
use crate::syntax::{FORWARDING_FUNCTIONS, FormatTrait, OPERATORS, OperatorSite, Word};

const DISPLAY: Name = Name::of("Display");
const FROM: Name = Name::of("From");
const TRY_FROM: Name = Name::of("TryFrom");
const FROM_ITERATOR: Name = Name::of("FromIterator");
const DEFAULT: Name = Name::of("Default");
const FORMAT_METHOD: Name = Name::of("fmt");

/// The span and the line of the code that causes a call.
type Location = (Span, u32);

pub(super) struct ImplicitUse {
    location: Location,
    subject: Ty,
    trait_name: Name,
    /// The trait's generic argument, if it has one.
    argument: Option<Ty>,
    method: Name,
}

fn locate_operator(site: OperatorSite) -> Location {
    let length = OPERATORS[usize::from(site.operator)].text.trim_end_matches('_').len() as u32;
    (Span { start: site.offset, end: site.offset + length }, site.line)
}

impl Inference<'_, '_> {
    pub(super) fn note_operator(&mut self, site: Option<OperatorSite>, subject: &Ty, argument: Option<&Ty>) {
        let Some(site) = site else { return };
        let operator = &OPERATORS[usize::from(site.operator)];
        self.implicit_uses.push(ImplicitUse {
            location: locate_operator(site),
            subject: subject.clone(),
            trait_name: operator.trait_name,
            argument: argument.cloned(),
            method: operator.method,
        });
    }

    /// References are compared by what they refer to.
    pub(super) fn note_comparison(&mut self, site: Option<OperatorSite>, left: &Ty, right: &Ty) {
        let mut operands = [left, right].map(|ty| self.table.shallow(ty).clone());
        while operands.iter().all(Ty::is_reference) {
            operands = operands.map(|ty| self.table.shallow(&ty.argument(0)).clone());
        }
        self.note_operator(site, &operands[0], Some(&operands[1]));
    }

    /// `?` on a value of type `ty` converts its error to the one that is returned.
    pub(super) fn note_error_conversion(&mut self, site: Option<OperatorSite>, ty: &Ty) {
        let returned = self.table.shallow(&self.returned).clone();
        if returned.item() == Some(STANDARD.result) && ty.item() == Some(STANDARD.result) {
            self.note_operator(site, &returned.argument(1), Some(&ty.argument(1)));
        }
    }

    /// `for` calls `into_iter` on a value of type `iterated`, and `next` on the result.
    pub(super) fn note_loop(&mut self, site: Option<OperatorSite>, iterated: &Ty) {
        let Some(site) = site.filter(|_| self.table.contains(iterated, &Ty::is_own)) else { return };
        self.note_operator(Some(site), iterated, None);
        let iterator = self.project(iterated, Bound::new(STANDARD.into_iterator, []), name::INTO_ITER);
        self.implicit_uses.push(ImplicitUse {
            location: locate_operator(site),
            subject: self.strip_references(&iterator),
            trait_name: Name::of("Iterator"),
            argument: None,
            method: Name::of("next"),
        });
    }

    /// The macro named by `word` formats a value of type `ty`.
    pub(super) fn note_formatting(&mut self, word: Word, ty: &Ty, format_trait: FormatTrait) {
        let trait_name = if matches!(format_trait, FormatTrait::Display) { DISPLAY } else { Name::of("Debug") };
        self.note_named(word, ty.clone(), trait_name, None, FORMAT_METHOD);
    }

    /// `word` names `function`, whose generic arguments are `arguments`, the owner's first.
    pub(super) fn note_forwarding_call(&mut self, word: Word, function: ItemId, arguments: &[Ty]) {
        let Some(&index) = STANDARD.forwarding_functions.get(&function) else { return };
        let forwarded = &FORWARDING_FUNCTIONS[index];
        let (Some(first), Some(last)) = (arguments.first(), arguments.last()) else { return };
        let (subject, argument) = match forwarded.trait_name {
            FROM | TRY_FROM => (last, Some(first.clone())),
            FROM_ITERATOR => (last, Some(Ty::Unknown)),
            DEFAULT if forwarded.text == "unwrap_or_default" => (first, None),
            _ => (last, None),
        };
        self.note_named(word, subject.clone(), forwarded.trait_name, argument, forwarded.method);
    }

    fn note_named(&mut self, word: Word, subject: Ty, trait_name: Name, argument: Option<Ty>, method: Name) {
        if let Some(reference) = self.output.get_reference(word) {
            let location = (reference.span, reference.line);
            self.implicit_uses.push(ImplicitUse { location, subject, trait_name, argument, method });
        }
    }

    fn strip_references(&self, ty: &Ty) -> Ty {
        let mut ty = self.table.shallow(ty).clone();
        while ty.is_reference() {
            ty = self.table.shallow(&ty.argument(0)).clone();
        }
        ty
    }

    pub(super) fn resolve_implicit_uses(&mut self) {
        for implicit_use in std::mem::take(&mut self.implicit_uses) {
            if let Some(callee) = self.find_callee(&implicit_use) {
                let target = self.context.target(callee, Confidence::Certain);
                self.add_implicit_call(implicit_use.location, target);
            }
        }
    }

    fn find_callee(&mut self, implicit_use: &ImplicitUse) -> Option<ItemId> {
        let ImplicitUse { subject, trait_name, argument, method, .. } = implicit_use;
        let mut subject = self.table.shallow(subject).clone();
        // The standard library's pointers and containers format what they hold.
        while *method == FORMAT_METHOD
            && matches!(subject, Ty::Applied(head, _) if !head.is_own() && !matches!(head, Head::Extern(_) | Head::Function))
        {
            subject = self.table.shallow(&subject.argument(0)).clone();
        }
        let has_own_type = |ty: &Ty| self.table.contains(ty, &Ty::is_own);
        (has_own_type(&subject) || argument.as_ref().is_some_and(has_own_type)).then_some(())?;
        // With an unknown source type, the only `From` impl in sight would be selected even for the identity conversion.
        let is_open = |ty: &Ty| matches!(self.table.shallow(ty), Ty::Variable(_) | Ty::Unknown);
        (!(matches!(*trait_name, FROM | TRY_FROM) && argument.as_ref().is_some_and(is_open))).then_some(())?;
        let bound = Bound::new(*STANDARD.traits.get(trait_name)?, argument.clone());
        match self.probe(|this| this.find_impl(&subject, &bound)) {
            Some(implementation) => self.context.member(implementation, *method),
            None => self.find_converting_variant(&subject, argument.as_ref().filter(|_| *trait_name == FROM)?),
        }
    }

    pub(super) fn add_implicit_call(&mut self, (span, line): Location, target: Target) {
        let Some(callee) = target.symbol() else { return };
        let container = self.place.item.and_then(|item| self.context.item(item).symbol);
        let reference = Reference::implicit_call(self.context.sources.symbol(callee).name, span, line, container);
        self.output.resolution.implicit_calls.push((reference, target));
    }
}
