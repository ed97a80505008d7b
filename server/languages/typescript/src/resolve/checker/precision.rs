//! How a computed type may differ from the compiler's.
//!
//! The checker takes shortcuts that do no harm to name resolution, but would make `check` reject valid code. Each
//! shortcut sets a flag, each cache entry keeps the flags of its computation, and [`Checker::measure`] returns the
//! flags that a result depends on. After `const [mode, setMode] = useState("a")`, the parameter of `setMode` has the
//! type `"a"` here and `string` in the compiler. It is flagged [`Imprecision::TOO_NARROW`], so `setMode("b")` passes.

use std::ops::{BitOr, BitOrAssign};

use super::Checker;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Imprecision(u8);

impl Imprecision {
    pub const NONE: Self = Self(0);
    /// The compiler may widen a literal to its primitive or a tuple to an array, or have more parts in a union.
    pub const TOO_NARROW: Self = Self(1);
    /// The compiler may have fewer parts in a union.
    pub const TOO_WIDE: Self = Self(1 << 1);
    /// A heuristic chose the type, and is usually right.
    pub const APPROXIMATE: Self = Self(1 << 2);
    /// The type is a fallback, from which nothing follows.
    pub const UNRELIABLE: Self = Self(1 << 3);

    /// Returns `true` if any of `flags` is set.
    pub fn has(self, flags: Self) -> bool {
        self.0 & flags.0 != 0
    }

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    pub fn without(self, flags: Self) -> Self {
        Self(self.0 & !flags.0)
    }
}

impl BitOr for Imprecision {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Imprecision {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Checker<'_> {
    /// Returns the result of `compute` with the flags that it set, which do not reach the enclosing computation.
    #[inline]
    pub(super) fn measure<T>(&mut self, compute: impl FnOnce(&mut Self) -> T) -> (T, Imprecision) {
        let outer = std::mem::take(&mut self.imprecision);
        let result = compute(self);
        (result, std::mem::replace(&mut self.imprecision, outer))
    }

    /// Runs `compute` where the compiler keeps literal types, as under `as const`.
    #[inline]
    pub(super) fn keep_literals<T>(&mut self, compute: impl FnOnce(&mut Self) -> T) -> T {
        let (result, imprecision) = self.measure(compute);
        self.imprecision |= imprecision.without(Imprecision::TOO_NARROW);
        result
    }

    /// Sets `flags` and returns `result`.
    #[inline]
    pub(super) fn flag<T>(&mut self, flags: Imprecision, result: T) -> T {
        self.imprecision |= flags;
        result
    }
}
