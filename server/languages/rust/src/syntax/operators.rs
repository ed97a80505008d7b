//! The syntax that calls a trait's method without naming it.

use cairn_language_api::Name;

pub struct Operator {
    /// A prefix operator has no operand before it, and so has `_` after it here.
    pub text: &'static str,
    pub trait_name: Name,
    pub method: Name,
}

macro_rules! operators {
    ($($text:literal => $trait:ident::$method:ident,)*) => {
        &[$(Operator { text: $text, trait_name: Name::of(stringify!($trait)), method: Name::of(stringify!($method)) }),*]
    };
}

pub const OPERATORS: &[Operator] = operators! {
    "?" => From::from, "==" => PartialEq::eq, "!=" => PartialEq::eq, "await" => Future::poll, "[" => Index::index,
    "for" => IntoIterator::into_iter, "!_" => Not::not, "-_" => Neg::neg, "*_" => Deref::deref,
    "<" => PartialOrd::partial_cmp, ">" => PartialOrd::partial_cmp,
    "<=" => PartialOrd::partial_cmp, ">=" => PartialOrd::partial_cmp,
    "+" => Add::add, "-" => Sub::sub, "*" => Mul::mul, "/" => Div::div, "%" => Rem::rem,
    "&" => BitAnd::bitand, "|" => BitOr::bitor, "^" => BitXor::bitxor, "<<" => Shl::shl, ">>" => Shr::shr,
    "+=" => AddAssign::add_assign, "-=" => SubAssign::sub_assign, "*=" => MulAssign::mul_assign,
    "/=" => DivAssign::div_assign, "%=" => RemAssign::rem_assign, "&=" => BitAndAssign::bitand_assign,
    "|=" => BitOrAssign::bitor_assign, "^=" => BitXorAssign::bitxor_assign,
    "<<=" => ShlAssign::shl_assign, ">>=" => ShrAssign::shr_assign,
};

/// Each function of the standard library that only calls a trait's method, with that trait and method.
pub const FORWARDING_FUNCTIONS: &[Operator] = operators! {
    "into" => From::from, "try_into" => TryFrom::try_from, "to_string" => Display::fmt, "parse" => FromStr::from_str,
    "collect" => FromIterator::from_iter, "unwrap_or_default" => Default::default, "or_default" => Default::default,
};
