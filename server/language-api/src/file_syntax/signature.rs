//! What a caller depends on in a function's header.

use std::ops::RangeInclusive;

use crate::Span;

/// A piece of code with its token hash. Fragments of different files compare by `hash` alone.
#[derive(Clone, Copy, Debug)]
pub struct Fragment {
    pub span: Span,
    pub hash: u64,
}

impl From<Span> for Fragment {
    /// [`FileSyntax::finish`](super::FileSyntax::finish) computes the hash.
    fn from(span: Span) -> Self {
        Self { span, hash: 0 }
    }
}

impl PartialEq for Fragment {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

#[derive(Clone, Debug, Default)]
pub struct Signature {
    /// An offset in the function's header that is not after its type parameters or its parameter list.
    pub start: u32,
    /// With its brackets.
    pub parameter_list: Span,
    /// The whole parameter that a method call fills with its receiver, such as `&mut self`.
    pub receiver: Option<Fragment>,
    /// Without the receiver.
    pub parameters: Vec<Parameter>,
    /// `None` if it is not written. Several results are one fragment.
    pub return_type: Option<Fragment>,
    pub is_async: bool,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub span: Span,
    /// The name, or the destructuring pattern.
    pub name: Fragment,
    /// `None` if it is not written.
    pub declared_type: Option<Fragment>,
    pub kind: ParameterKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    Required,
    /// Marked as optional, or has a default value.
    Optional,
    /// Takes all remaining arguments.
    Variadic,
    /// Can be passed only by name.
    Keyword {
        is_required: bool,
    },
}

impl Parameter {
    pub fn is_required(&self) -> bool {
        matches!(self.kind, ParameterKind::Required | ParameterKind::Keyword { is_required: true })
    }
}

impl Signature {
    /// Returns how many positional arguments a call may pass, without the receiver.
    pub fn get_arity(&self) -> RangeInclusive<usize> {
        let kinds = || self.parameters.iter().map(|parameter| parameter.kind);
        let min_count = kinds().rposition(|kind| kind == ParameterKind::Required).map_or(0, |last| last + 1);
        if kinds().any(|kind| kind == ParameterKind::Variadic) {
            return min_count..=usize::MAX;
        }
        min_count..=kinds().filter(|kind| !matches!(kind, ParameterKind::Keyword { .. })).count()
    }

    /// Returns `true` if every call that was written for `old` passes the same parameters here and gets the same
    /// result type. Types are compared as written. Renaming a parameter is compatible, but reordering two is not.
    pub fn accepts_calls_to(&self, old: &Self) -> bool {
        let keeps_parameter = |(old_parameter, parameter): (&Parameter, &Parameter)| {
            let is_moved = || self.parameters.iter().any(|other| other.name == old_parameter.name);
            let is_keyword = matches!(old_parameter.kind, ParameterKind::Keyword { .. });
            old_parameter.declared_type == parameter.declared_type
                && (old_parameter.name == parameter.name || !is_keyword && !is_moved())
                && (old_parameter.is_required() || !parameter.is_required())
                && (old_parameter.kind == ParameterKind::Variadic) == (parameter.kind == ParameterKind::Variadic)
        };
        let Some((kept, added)) = self.parameters.split_at_checked(old.parameters.len()) else { return false };
        old.parameters.iter().zip(kept).all(keeps_parameter)
            && !added.iter().any(Parameter::is_required)
            && self.receiver == old.receiver
            && self.return_type == old.return_type
            && self.is_async == old.is_async
    }

    pub(super) fn fragments_mut(&mut self) -> impl Iterator<Item = &mut Fragment> {
        let of_parameters = self
            .parameters
            .iter_mut()
            .flat_map(|parameter| std::iter::once(&mut parameter.name).chain(&mut parameter.declared_type));
        of_parameters.chain(&mut self.receiver).chain(&mut self.return_type)
    }
}
