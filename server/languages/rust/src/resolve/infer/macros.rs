//! The types of macro invocations. A macro of the workspace is expanded; of the others, those of the standard library
//! and their widely used counterparts are known by name.

use std::cell::RefCell;

use cairn_language_api::Name;

use super::{Inference, standard};
use crate::resolve::lower::Reached;
use crate::resolve::names::{Def, Namespace};
use crate::resolve::standard::STANDARD;
use crate::resolve::ty::{Head, Ty};
use crate::syntax::{Expr, FormattedValue, MacroDetails, Path};

#[derive(Clone, Copy)]
enum Meaning {
    Vec,
    String,
    Boolean,
    Diverges,
    /// Gives its argument.
    Same,
    /// Gives what `?` would, or what is in a `Poll::Ready`.
    Unwraps,
    /// Gives one of its arguments.
    SelectsArm,
    Pins,
    /// Awaits each argument.
    Joins,
    TryJoins,
    Compares,
    TakesAddress,
    /// Gives nothing of its arguments.
    Outside,
}

macro_rules! meanings {
    ($($($name:literal)|+ => $meaning:ident,)*) => {
        const MEANINGS: &[(Name, Meaning)] = &[$($((Name::of($name), Meaning::$meaning),)+)*];
    };
}

meanings! {
    "assert_eq" | "assert_ne" | "debug_assert_eq" | "debug_assert_ne" => Compares,
    "vec" | "smallvec" => Vec,
    "format" => String,
    "matches" | "cfg" => Boolean,
    "panic" | "unreachable" | "todo" | "unimplemented" | "bail" => Diverges,
    "dbg" | "select" | "select_biased" => Same,
    "try" | "ready" => Unwraps,
    "cfg_select" => SelectsArm,
    "pin" | "pin_mut" => Pins,
    "join" => Joins,
    "try_join" => TryJoins,
    "addr_of" | "addr_of_mut" => TakesAddress,
    "write" | "writeln" | "format_args" | "concat" | "stringify" | "env" | "option_env" | "include_str" | "include_bytes"
        | "line" | "file" | "anyhow" | "json" => Outside,
}

impl Inference<'_, '_> {
    pub(super) fn macro_call(&mut self, path: &Path, arguments: &[Expr], details: &MacroDetails, expected: &Ty) -> Ty {
        let Some(word) = path.segments.last().map(|segment| segment.word) else { return Ty::Unknown };
        let definition = match self.lowering().reach(path, Namespace::Macro) {
            Reached::Def(Def::Item(id), _) => Some(id),
            _ => None,
        };
        let name = self.output.name(word);
        let meaning = MEANINGS.iter().find(|(known, _)| *known == name).map(|&(_, meaning)| meaning);
        match (meaning, arguments) {
            (Some(Meaning::Vec), _) => {
                let hint = self.hint(expected, Head::Item(STANDARD.vec)).argument(0);
                return standard(STANDARD.vec, [self.common(arguments, &hint)]);
            }
            (Some(Meaning::Same), [only]) => return self.expr(only, expected),
            _ => {}
        }
        let types: Vec<Ty> = arguments.iter().map(|argument| self.operand(argument, &Ty::Unknown)).collect();
        for &(value, format_trait) in &details.formatted {
            let ty = match value {
                FormattedValue::Argument(index) => types.get(index as usize),
                FormattedValue::Local(local) => self.locals.get(local as usize),
            };
            self.note_formatting(word, &ty.cloned().unwrap_or_default(), format_trait);
        }
        let expanded = definition.zip(details.outline.as_ref());
        let expanded = expanded
            .and_then(|(definition, outline)| self.infer_expansion(word, definition, outline, &types, expected));
        let meaning = match (expanded, meaning) {
            (Some(ty), None) => return ty,
            (Some(ty @ (Ty::Applied(..) | Ty::Bounded(_))), Some(meaning)) if !matches!(meaning, Meaning::Pins) => {
                return ty;
            }
            (_, Some(meaning)) => meaning,
            (None, None) if definition.is_none() && details.is_value_used => {
                return self.guess_macro_type(&types).unwrap_or_default();
            }
            (None, None) => return Ty::Unknown,
        };
        let first = types.first().map_or(Ty::Unknown, |first| self.known(first));
        match meaning {
            Meaning::String => standard(STANDARD.string, []),
            Meaning::Boolean => standard(STANDARD.boolean, []),
            Meaning::Diverges => Ty::never(),
            Meaning::Unwraps => self.inside(&first, 0),
            Meaning::SelectsArm => self.select_arm_type(&types),
            Meaning::Pins => self.pin(arguments, &types),
            Meaning::Joins | Meaning::TryJoins => {
                let outputs: Vec<Ty> = types.iter().map(|future| self.awaited(future)).collect();
                if matches!(meaning, Meaning::Joins) {
                    return Ty::new(Head::Tuple, outputs);
                }
                let values = Ty::new(Head::Tuple, outputs.iter().map(|output| self.inside(output, 0)));
                standard(STANDARD.result, [values, outputs.first().map_or(Ty::Unknown, |first| self.inside(first, 1))])
            }
            Meaning::Compares => {
                if let [left, right, ..] = &types[..]
                    && self.table.origin(left).or(self.table.origin(right)).is_none()
                {
                    self.table.unify(left, right);
                }
                Ty::unit()
            }
            Meaning::TakesAddress => Ty::new(Head::Pointer, [first]),
            Meaning::Outside => self.table.foreign(None),
            Meaning::Vec | Meaning::Same => Ty::Unknown,
        }
    }

    /// A dependency's macro that is given one `Result`, `Option` or `Poll`, and whose value is used, most likely unwraps
    /// it. The members of the types in the result are marked as guesses from here on.
    fn guess_macro_type(&mut self, argument_types: &[Ty]) -> Option<Ty> {
        let [argument] = argument_types else { return None };
        let wrapper = self.known(argument);
        wrapper.item().filter(|id| [STANDARD.result, STANDARD.option, STANDARD.poll].contains(id))?;
        let guessed_heads = RefCell::new(std::mem::take(&mut self.guessed_heads));
        self.table.contains(&wrapper.argument(0), &|ty| {
            guessed_heads.borrow_mut().extend(ty.head().filter(|head| head.is_own()));
            false
        });
        self.guessed_heads = guessed_heads.into_inner();
        Some(wrapper.argument(0))
    }

    /// The arms of `cfg_select!` need not agree, so its type is known only if they do.
    fn select_arm_type(&mut self, arm_types: &[Ty]) -> Ty {
        let ty = self.table.fresh();
        let mut returning = arm_types.iter().filter(|arm_type| arm_type.head() != Some(Head::Never)).peekable();
        if returning.peek().is_none() {
            return Ty::never();
        }
        if returning.all(|arm_type| self.table.unify(&ty, arm_type)) { ty } else { Ty::Unknown }
    }

    /// One of the types that an `Option`, `Result` or `Poll` holds.
    fn inside(&mut self, ty: &Ty, position: usize) -> Ty {
        match self.known(ty) {
            ty @ Ty::Applied(Head::Item(id), _) if id.is_standard() => ty.argument(position),
            ty => self.derived_from(&ty),
        }
    }

    /// Some macros of this kind give the pinned value, and others put it in place of each variable they are given.
    fn pin(&mut self, arguments: &[Expr], types: &[Ty]) -> Ty {
        let pinned = |ty: &Ty| standard(STANDARD.pin, [Ty::new(Head::RefMut, [ty.clone()])]);
        for (argument, ty) in arguments.iter().zip(types) {
            if let Expr::Local(local) = argument.without_location() {
                self.locals[*local as usize] = pinned(ty);
            }
        }
        types.first().map_or(Ty::Unknown, pinned)
    }
}
