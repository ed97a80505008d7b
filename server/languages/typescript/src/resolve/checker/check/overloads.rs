//! Overload signatures that have no implementation, or that their implementation does not accept.

use cairn_language_api::{Certainty, Code, Flags, Symbol, SymbolId};

use super::{FileCheck, Measured, get_certainty};
use crate::resolve::checker::signatures::Sig;
use crate::resolve::checker::types::Env;
use crate::resolve::checker::{Decl, Imprecision, Ty};
use crate::syntax::{EntityId, EntityKind, Modifiers, Owner, SignatureId};

impl<'a> FileCheck<'a> {
    pub(super) fn check_overload_lists(&mut self) {
        let (file, module) = (self.file, self.module);
        if module.is_javascript || self.sources.file(file).path.file_name().contains(".d.") {
            return;
        }
        for entity in (0..module.entities.len()).map(EntityId::at) {
            let EntityKind::Function(overload) = module[entity].kind else { continue };
            let is_type_member = module[entity].table.is_some_and(
                |table| matches!(module[table].owner, Owner::Members(shape) if module[shape].statics.is_none()),
            );
            let modifiers = module[entity].modifiers;
            let needs_no_body =
                is_type_member || modifiers.has(Modifiers::ABSTRACT) || modifiers.has(Modifiers::OPTIONAL);
            if !needs_no_body
                && self.details.overloads.contains(&overload)
                && let Some(symbol) = self.symbol(Decl { file, entity })
            {
                self.check_overload(symbol, overload);
            }
        }
    }

    /// The overloads of a function and its implementation stand in a row, with the same name and visibility.
    fn check_overload(&mut self, symbol: SymbolId, overload: SignatureId) {
        let own = self.sources.symbol(symbol);
        let name = self.sources.name_of(symbol);
        let next = self.list_later_siblings(symbol).next();
        if next.is_none_or(|(_, next)| next.name != own.name) {
            // The compiler reports a function that follows directly as a misnamed implementation.
            let span =
                next.filter(|&(id, _)| self.find_implementation(id).is_some()).map_or(own, |(_, next)| next).name_span;
            let message = format!("an overload of `{name}` is not followed by its implementation");
            return self.report(Code::UndefinedName, span, Certainty::Certain, Some(symbol), message);
        }
        let mut same_named = self.list_later_siblings(symbol).take_while(|(_, other)| other.name == own.name);
        let Some((signature, implementation)) =
            same_named.find_map(|(id, other)| Some((self.find_implementation(id)?, other)))
        else {
            return;
        };
        if implementation.flags.has(Flags::PUBLIC) != own.flags.has(Flags::PUBLIC) {
            let message = format!("the overloads of `{name}` differ in visibility");
            return self.report(Code::PrivateAccess, own.name_span, Certainty::Certain, Some(symbol), message);
        }
        self.check_implementation(symbol, overload, signature);
    }

    /// Returns the signature of `symbol` if it is a function or a method with a body.
    fn find_implementation(&self, symbol: SymbolId) -> Option<SignatureId> {
        self.module.entities.iter().find_map(|entity| match entity.kind {
            EntityKind::Function(id) if entity.symbol == Some(symbol.index) && self.module[id].has_body => Some(id),
            _ => None,
        })
    }

    fn list_later_siblings(&self, symbol: SymbolId) -> impl Iterator<Item = (SymbolId, &'a Symbol)> + use<'a> {
        let sources = self.checker.sources;
        let own = sources.symbol(symbol);
        let later = sources.symbols_in(symbol.file).skip(symbol.index as usize + 1);
        later.filter(move |(_, other)| other.parent == own.parent && other.span.start >= own.span.end)
    }

    fn check_implementation(&mut self, symbol: SymbolId, overload: SignatureId, implementation: SignatureId) {
        let create_sig = |id| Sig { file: self.file, id: Some(id), env: Env::default(), class: None };
        let (overload, implementation) = (create_sig(overload), create_sig(implementation));
        let exact = Measured { ty: Ty::ANY, imprecision: Imprecision::NONE };
        self.begin_question();
        if let Some(problem) = self.compare_parameters((exact, implementation), (exact, overload), 0)
            && let Some(certainty) = get_certainty(problem.imprecision)
        {
            let reason = self.describe_mismatch(&problem.mismatch);
            let message = format!(
                "an overload of `{}` does not match its implementation: {reason}",
                self.sources.name_of(symbol)
            );
            self.report(
                Code::ArgumentMismatch,
                self.sources.symbol(symbol).name_span,
                certainty,
                Some(symbol),
                message,
            );
        }
    }
}
