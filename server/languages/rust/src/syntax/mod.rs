//! Facts from Rust: text to tokens, tokens to a skeleton, the skeleton's tree to declarations and bodies.

mod builds;
mod errors;
mod file_syntax;
mod header;
mod ir;
mod located;
mod lower;
mod macro_rules;
mod operators;
mod skeleton;
mod tokens;
mod tree;

use cairn_language_api::{Facts, MAX_DEPTH, Rejected};

pub use builds::Builds;
pub(crate) use errors::find_syntax_error;
pub(crate) use file_syntax::parse_syntax;
pub use header::{Header, visibility_end};
pub use ir::*;
pub use located::{ItemLocation, Located, LocatedFile};
pub(crate) use lower::{LoweredExpansion, lower_block, lower_items};
pub(crate) use macro_rules::{Origin, expand_macro, is_pass_through};
pub use operators::{FORWARDING_FUNCTIONS, OPERATORS, Operator};
pub use tokens::{TokenKind, Tokens};

pub(crate) fn extract(text: &str) -> Result<Facts, Rejected> {
    let tokens = Tokens::new(text);
    if tokens.depth > MAX_DEPTH {
        return Err(Rejected::TooDeep);
    }
    Ok(lower::lower(text, &tokens, &tree::Tree::parse(&tokens, tree::Fragment::File)?))
}

/// Lowers `text`, whose tokens are `tokens`, as `extract` does, and keeps the locations.
pub(crate) fn lower_with_locations(text: &str, tokens: &Tokens) -> Result<LocatedFile, Rejected> {
    if tokens.depth > MAX_DEPTH {
        return Err(Rejected::TooDeep);
    }
    Ok(lower::lower_with_locations(text, tokens, &tree::Tree::parse(tokens, tree::Fragment::File)?))
}
