//! Symbols and their locations.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::RelPath;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SymbolKind {
    /// Also a variable whose value is a function.
    Function,
    /// Also a property whose value is a function.
    Method,
    Constructor,
    Struct,
    Class,
    Enum,
    Variant,
    Trait,
    Interface,
    /// A Rust `impl` block, named after its self type so that its methods read `Type::name`. Nothing refers to it.
    Impl,
    TypeAlias,
    Field,
    Constant,
    Variable,
    /// Also a TypeScript namespace.
    Module,
    Macro,
}

impl SymbolKind {
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::Constructor)
    }

    pub fn is_type(self) -> bool {
        matches!(self, Self::Struct | Self::Class | Self::Enum | Self::Trait | Self::Interface | Self::TypeAlias)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Method => "method",
            Self::Constructor => "constructor",
            Self::Struct => "struct",
            Self::Class => "class",
            Self::Enum => "enum",
            Self::Variant => "variant",
            Self::Trait => "trait",
            Self::Interface => "interface",
            Self::Impl => "impl",
            Self::TypeAlias => "type",
            Self::Field => "field",
            Self::Constant => "constant",
            Self::Variable => "variable",
            Self::Module => "module",
            Self::Macro => "macro",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReferenceKind {
    /// Also `new`, a JSX tag or a decorator.
    Call,
    /// The use of a value, field or property.
    Read,
    /// An assignment, or a field's initialiser.
    Write,
    Type,
    /// A type being extended or implemented.
    Inherit,
    /// The declared name in an import or a re-export.
    Import,
    /// A second name for a symbol: `b` in `a as b`, a default import's name, or `default` in a default export.
    /// It resolves to that symbol, which is how the search for its users learns the name.
    Alias,
    Macro,
}

/// Ordered from weakest to strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Confidence {
    /// The receiver's type is unknown, and this is the only symbol that fits.
    Guess,
    /// Follows from the language's rules for names and types.
    Certain,
}

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    /// Relative to the workspace root.
    pub file: RelPath,
    /// From 1.
    pub line: u32,
}

/// A declaration, or a site named after the symbol around it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Place")]
pub struct SymbolLocation {
    /// Relative to the workspace root.
    pub file: RelPath,
    /// From 1.
    pub line: u32,
    /// From 1, in UTF-16 units.
    pub column: u32,
    /// The symbol's own name. Outside any symbol, the file's name.
    pub name: String,
    /// The name with its owner, as in `Door::close`.
    pub qualified_name: String,
    /// Of the named symbol.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<SymbolKind>,
    /// `FILE:LINE` of the named symbol's declaration, which any request takes as a symbol.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// A declaration's signature, or a site's line. Empty for a file of secrets.
    pub text: String,
}

/// Each size holds the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    /// The qualified name.
    Name,
    /// The declaration without its body.
    Signature,
    /// The signature with its doc comment and attributes.
    Doc,
    /// The whole declaration.
    #[default]
    Body,
}
