use std::ops::{BitOr, BitOrAssign, Range};

pub use cairn_protocol::explore::SymbolKind;
use serde::{Deserialize, Serialize};

use crate::Name;

/// A symbol's place in its file's list. Parents come before their children.
pub type SymbolIndex = u32;

/// Byte offsets into the file's text, counting a byte-order mark.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn contains(self, offset: u32) -> bool {
        (self.start..self.end).contains(&offset)
    }

    /// Empty if `text` is not the one that this span was taken from and the span does not fit it.
    pub fn of(self, text: &str) -> &str {
        text.get(self.range()).unwrap_or_default()
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }
}

/// Something declared. Its name's text is [`Facts::name_of`](crate::Facts::name_of).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbol {
    pub name: Name,
    pub kind: SymbolKind,
    pub flags: Flags,
    pub parent: Option<SymbolIndex>,
    /// The line of the name, from 1.
    pub line: u32,
    pub name_span: Span,
    /// The whole declaration, from its doc comment or first attribute.
    pub span: Span,
    /// From the first modifier up to the body or value; what lies in `span` before it is docs and attributes.
    pub signature: Span,
    /// The lines on which `span` starts and ends.
    pub first_line: u32,
    pub last_line: u32,
    pub(crate) spelling: Span,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Flags(u16);

impl Flags {
    pub const NONE: Self = Self(0);
    /// Plain `pub`, exported, or a member that is not private or protected.
    pub const PUBLIC: Self = Self(1);
    /// A test, or inside a module of tests.
    pub const TEST: Self = Self(1 << 1);
    /// A member that needs no instance.
    pub const STATIC: Self = Self(1 << 2);
    /// Declared without a body.
    pub const ABSTRACT: Self = Self(1 << 3);
    /// Has attributes or decorators.
    pub const DECORATED: Self = Self(1 << 4);
    /// Declared inside a function or an expression, such as an object literal's member.
    pub const LOCAL: Self = Self(1 << 5);
    /// Repeats another symbol of this file, as an overload or a setter does. Lookups by name give the other one.
    pub const SECONDARY: Self = Self(1 << 6);

    pub fn has(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
