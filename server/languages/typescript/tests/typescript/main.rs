//! What TypeScript and JavaScript references resolve to.

mod aliases;
mod check;
mod components;
mod facts;
mod inference;
mod invalidation;
mod jsdoc;
mod large_inputs;
mod modern_syntax;
mod modules;
mod names;
mod object_keys;
mod parse_errors;
mod relations;
