//! The types that patterns give their variables.

use super::Inference;
use crate::resolve::ty::{Head, Ty};
use crate::syntax::{LocalIndex, Mode, Pattern};

impl Inference<'_, '_> {
    pub(super) fn bind(&mut self, pattern: &Pattern, ty: &Ty) {
        self.bind_as(pattern, ty, Mode::Move);
    }

    /// A variable whose type is one of the workspace's in one build, and another in the next, has no certain members.
    pub(super) fn doubt_if_different(&mut self, own: LocalIndex, other: LocalIndex) {
        let [one, two] = [own, other].map(|local| {
            let mut ty = self.locals[local as usize].clone();
            while self.table.shallow(&ty).is_reference() {
                ty = self.table.shallow(&ty).argument(0);
            }
            self.table.shallow(&ty).clone()
        });
        if one.head() != two.head() && (one.is_own() || two.is_own()) {
            self.locals[own as usize] = Ty::Unknown;
        }
    }

    /// `mode` is how variables bind by default, which changes as references are matched by patterns that are none.
    fn bind_as(&mut self, pattern: &Pattern, ty: &Ty, mut mode: Mode) {
        match pattern {
            Pattern::Ignore | Pattern::Rest => return,
            Pattern::Bind(local, written) => {
                let ty = if *ty == Ty::Unknown { self.table.fresh() } else { ty.clone() };
                self.locals[*local as usize] = match if *written == Mode::Move { mode } else { *written } {
                    Mode::Move => ty,
                    Mode::Ref => Ty::new(Head::Ref, [ty]),
                    Mode::RefMut => Ty::new(Head::RefMut, [ty]),
                };
                return;
            }
            Pattern::Each(patterns) => return patterns.iter().for_each(|pattern| self.bind_as(pattern, ty, mode)),
            _ => {}
        }
        let mut ty = self.known(ty);
        if let Pattern::Ref(inner) = pattern {
            let target = if ty.is_reference() { ty.argument(0) } else { self.derived_from(&ty) };
            return self.bind(inner, &target);
        }
        while ty.is_reference() {
            mode = if mode == Mode::Ref || ty.head() == Some(Head::Ref) { Mode::Ref } else { Mode::RefMut };
            ty = self.known(&ty.argument(0));
        }
        match pattern {
            Pattern::Path(path) => {
                let value = self.path_value(path);
                self.narrow(&ty, &value);
            }
            Pattern::TupleStruct(path, patterns) => match &self.path_value(path) {
                Ty::Applied(Head::Function, types) if let Some((result, fields)) = types.split_last() => {
                    self.narrow(&ty, result);
                    self.bind_each(patterns, fields, &Ty::Unknown, mode);
                }
                _ => {
                    let content = self.get_wrapped_type(path, patterns, &ty);
                    self.bind_each(patterns, content.as_slice(), &ty, mode);
                }
            },
            Pattern::Struct(path, fields, _) => {
                let constructor = self.constructor(path);
                self.narrow(&ty, &constructor.ty);
                for (word, pattern) in fields {
                    let field = self.constructor_field(&constructor, *word);
                    self.bind_as(pattern, &field, mode);
                }
            }
            Pattern::Tuple(patterns) => {
                if matches!(ty, Ty::Variable(_)) && !patterns.iter().any(|it| matches!(it, Pattern::Rest)) {
                    let tuple = Ty::new(Head::Tuple, patterns.iter().map(|_| self.table.fresh()));
                    self.table.unify(&ty, &tuple);
                }
                match self.known(&ty) {
                    Ty::Applied(Head::Tuple, elements) => self.bind_each(patterns, &elements, &Ty::Unknown, mode),
                    _ => self.bind_each(patterns, &[], &ty, mode),
                }
            }
            Pattern::Slice(patterns) => {
                let element = if matches!(ty, Ty::Applied(..)) { ty.argument(0) } else { self.derived_from(&ty) };
                for pattern in patterns {
                    let is_rest =
                        matches!(pattern, Pattern::Each(parts) if matches!(parts.last(), Some(Pattern::Rest)));
                    self.bind_as(pattern, if is_rest { &ty } else { &element }, mode);
                }
            }
            _ => {}
        }
    }

    /// The matched value is of the pattern's type. If the value is foreign, so is what the pattern leaves open.
    fn narrow(&mut self, matched: &Ty, pattern: &Ty) {
        if matches!(self.table.shallow(pattern), Ty::Applied(..)) && !self.table.unify(matched, pattern) {
            let stand_in = self.derived_from(matched);
            self.table.unify(&stand_in, pattern);
        }
    }

    /// Binds patterns to `types` by position. Where those run out, the types are whatever may come out of `whole`.
    fn bind_each(&mut self, patterns: &[Pattern], types: &[Ty], whole: &Ty, mode: Mode) {
        let rest = patterns.iter().position(|pattern| matches!(pattern, Pattern::Rest));
        for (position, pattern) in patterns.iter().enumerate() {
            let from_end = rest.is_some_and(|rest| position > rest);
            let position = if from_end { (types.len() + position).wrapping_sub(patterns.len()) } else { position };
            let ty = types.get(position).cloned().unwrap_or_else(|| self.derived_from(whole));
            self.bind_as(pattern, &ty, mode);
        }
    }
}
