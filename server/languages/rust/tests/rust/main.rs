//! Rust, kind by kind.

mod check;
mod derives;
mod edits;
mod expansion;
mod implicit_calls;
mod macros;
mod names;
mod parse_errors;
mod syntax;
mod types;
