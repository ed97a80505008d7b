//! Tells whether two types certainly differ, and formats types for messages.
//!
//! Only types that the index knows exactly are compared. A dependency's type may be an alias of any other, a generic
//! parameter may be bound to any other, and the model lets one type stand for several, such as every iterator.

use cairn_language_api::Name;

use super::completeness::name_list;
use crate::resolve::context::{Context, ItemId};
use crate::resolve::infer::{FLOAT_LITERAL, INTEGER_LITERAL};
use crate::resolve::standard::{STANDARD, name};
use crate::resolve::ty::{Head, Ty};
use crate::syntax::{ItemFlags, ItemKind};

/// Types of the model, other than numbers, that stand for no type but themselves and those imported under their name.
const EXACT_TYPES: &[Name] = name_list! { "bool" "char" "str" "String" "Vec" "Option" "Result" "Box" "Path" "PathBuf" "HashMap" "HashSet" "Arc" "Rc" };

pub(super) fn is_number(ty: &Ty) -> bool {
    match ty.head() {
        Some(INTEGER_LITERAL | FLOAT_LITERAL) => true,
        Some(Head::Item(id)) => STANDARD.integers.contains(&id) || STANDARD.floats.contains(&id),
        _ => false,
    }
}

/// Returns the output of `impl Future`, which is also the type of an async block and of a call of an async function.
pub(super) fn get_future_output(ty: &Ty) -> Option<Ty> {
    let Ty::Bounded(bounds) = ty else { return None };
    let future = bounds.first().filter(|bound| bound.head == Head::Item(STANDARD.future))?;
    Some(future.bindings.iter().find(|(name, _)| *name == name::OUTPUT).map(|(_, ty)| ty.clone()).unwrap_or_default())
}

pub(super) fn strip_references(mut ty: Ty) -> Ty {
    while ty.is_reference() {
        ty = ty.argument(0);
    }
    ty
}

/// Removes what inference gets wrong on a value that passed through a dependency: whether it is borrowed, and the
/// type of a number that it defaulted.
pub(super) fn generalize_type(ty: &Ty) -> Ty {
    let ty = strip_references(ty.clone());
    match ty.head() {
        Some(Head::Item(id)) if id == STANDARD.integers[0] => Ty::new(INTEGER_LITERAL, []),
        Some(Head::Item(id)) if id == STANDARD.floats[0] => Ty::new(FLOAT_LITERAL, []),
        Some(Head::Item(id)) if id == STANDARD.text => Ty::new(Head::Item(STANDARD.string), []),
        Some(Head::Item(id)) if id == STANDARD.path => Ty::Unknown,
        Some(Head::Slice) => Ty::Unknown,
        _ => ty.map(&mut generalize_type),
    }
}

impl Context<'_> {
    /// Returns `true` if the outermost constructor of `ty` is known exactly.
    pub(super) fn is_exact_type(self, ty: &Ty) -> bool {
        match ty {
            _ if is_number(ty) => true,
            Ty::Applied(Head::Item(id), _) if id.is_standard() => EXACT_TYPES.contains(&self.item(*id).name),
            // Another declaration under another `cfg` may be the one that is meant.
            Ty::Applied(Head::Item(id), _) => {
                !self.has_flag(*id, ItemFlags::CONDITIONAL) && !self.may_be_rewritten(*id)
            }
            Ty::Applied(head, _) => matches!(head, Head::Ref | Head::RefMut | Head::Tuple | Head::Slice | Head::Array),
            _ => false,
        }
    }

    /// Returns `true` for a type of the standard library that cannot be awaited.
    pub(super) fn is_never_future(self, ty: &Ty) -> bool {
        let is_pointer = ty.is_reference() || ty.item().is_some_and(|id| self.item(id).name == Name::of("Box"));
        self.is_exact_type(ty) && !ty.is_own() && !is_pointer
    }

    /// Returns `true` if no value has both types. Coercions are not considered.
    pub(super) fn are_types_different(self, left: &Ty, right: &Ty) -> bool {
        let (Ty::Applied(left_head, left_arguments), Ty::Applied(right_head, right_arguments)) = (left, right) else {
            return false;
        };
        if !self.is_exact_type(left) || !self.is_exact_type(right) {
            return false;
        }
        let is_in = |numbers: &[ItemId], head: Head| matches!(head, Head::Item(id) if numbers.contains(&id));
        let is_shared_pointer = |id: ItemId| name_list! { "Arc" "Rc" }.contains(&self.item(id).name);
        match (*left_head, *right_head) {
            (left, right) if left == right => {
                left_arguments.len() != right_arguments.len()
                    || left_arguments
                        .iter()
                        .zip(right_arguments.iter())
                        .any(|(left, right)| self.are_types_different(left, right))
            }
            (INTEGER_LITERAL, other) | (other, INTEGER_LITERAL) => !is_in(&STANDARD.integers, other),
            (FLOAT_LITERAL, other) | (other, FLOAT_LITERAL) => !is_in(&STANDARD.floats, other),
            (Head::Array, Head::Slice) | (Head::Slice, Head::Array) => false,
            // `cfg` may select among modules that declare one name, and the model has one `Weak` for `Arc` and `Rc`.
            (Head::Item(left), Head::Item(right)) => {
                self.item(left).name != self.item(right).name && !(is_shared_pointer(left) && is_shared_pointer(right))
            }
            _ => true,
        }
    }

    pub(super) fn format_type(self, ty: &Ty) -> String {
        let format_list = |types: &[Ty]| types.iter().map(|ty| self.format_type(ty)).collect::<Vec<_>>().join(", ");
        match ty {
            Ty::Applied(head, arguments) => match head {
                Head::Item(id) if arguments.is_empty() => self.format_name(*id),
                Head::Item(id) => format!("{}<{}>", self.format_name(*id), format_list(arguments)),
                Head::Ref => format!("&{}", format_list(arguments)),
                Head::RefMut => format!("&mut {}", format_list(arguments)),
                Head::Pointer => format!("*const {}", format_list(arguments)),
                Head::Slice => format!("[{}]", format_list(arguments)),
                Head::Array => format!("[{}; _]", format_list(arguments)),
                Head::Tuple => format!("({})", format_list(arguments)),
                Head::Never => "!".to_owned(),
                Head::Function => format!("fn({})", format_list(&arguments[..arguments.len().saturating_sub(1)])),
                &INTEGER_LITERAL => "{integer}".to_owned(),
                &FLOAT_LITERAL => "{float}".to_owned(),
                Head::Extern(_) | Head::Missing(_) => "_".to_owned(),
            },
            Ty::Bounded(_) => match ty.head() {
                Some(Head::Item(id)) if self.item(id).kind == ItemKind::Trait => {
                    format!("impl {}", self.format_name(id))
                }
                _ => "_".to_owned(),
            },
            _ => "_".to_owned(),
        }
    }
}
