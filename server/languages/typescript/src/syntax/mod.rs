//! Facts from TypeScript, TSX and JavaScript.
//!
//! One pass over the tree gives the symbols, the references and a [`Module`]. Nearly any part of a module can decide
//! a type in another file, so all of it is packed together and unpacked when a resolver first needs it. What counts
//! as the file's interface is its text without the function bodies that no type is inferred from.

mod aliases;
mod code;
mod details;
mod dialect;
mod document;
mod file_syntax;
mod framework;
mod grammar;
mod ids;
mod lower;
mod markup;
mod module;
mod parse_errors;
mod repair;

use std::borrow::Cow;

use cairn_language_api::{Facts, FileSyntax, Rejected};
use serde::{Deserialize, Serialize};

pub use aliases::{AliasEntry, read_aliases};
pub use code::{CallKind, Context, Expr, Flow, Literal, Primitive, Type};
pub(crate) use details::{Assignment, AssignmentTarget, Comparison, Details, Switch};
pub use dialect::Dialect;
pub use document::Framework;
pub(crate) use document::has_embedded_code;
pub use framework::{
    FrameworkFacts, IMPLICIT_RECEIVER, Projection, REGISTRATION_MARK, Registration, RenamedSides, Spelling,
    get_auto_import_tag, get_input_key, get_registrant_mark, is_options_object,
};
pub use ids::{EntityId, ExprId, FlowId, List, ShapeId, SignatureId, TableId, TypeId};
pub use module::{
    AMBIENT_MARK, DEFAULT, Entity, EntityKind, Expando, ExportStyle, Meaning, Modifiers, Module, OPEN_EXPORTS_MARK,
    Origin, Owner, PATTERN, Predicate, Shape, Signature, Site, SpecifierIndex, Table, WHOLE_EXPORT,
};
pub(crate) use parse_errors::find_parse_error;

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Declarations {
    /// Each string that names a module: in imports, exports, `require`, `declare module` and test mocks.
    pub specifiers: Vec<Box<str>>,
}

pub(crate) fn extract(path: &str, text: &str) -> Result<Facts, Rejected> {
    extract_with_details(path, text, None)
}

/// Like [`extract`], and also fills `details`.
pub(crate) fn extract_with_details(
    path: &str,
    text: &str,
    mut details: Option<&mut Details>,
) -> Result<Facts, Rejected> {
    let document = document::Document::read(path, text);
    if let Some(details) = &mut details {
        details.has_markup = document.is_some();
    }
    let (dialect, code) = get_code(path, text, document.as_ref());
    let tree = cairn_language_api::parse(dialect.grammar(), &repair::repaired(dialect, &code))?;
    let mut facts = lower::lower(path, dialect, text, &tree, document.as_ref(), details)?;
    if let Some(document) = document {
        document.add_markup_regions(text, &mut facts.regions);
    }
    Ok(facts)
}

/// Returns the file's script with its offsets unchanged: `text` itself, or a component's text with blank markup.
pub fn extract_script<'a>(path: &str, text: &'a str) -> (Dialect, Cow<'a, str>) {
    get_code(path, text, document::Document::read(path, text).as_ref())
}

fn get_code<'a>(path: &str, text: &'a str, document: Option<&document::Document>) -> (Dialect, Cow<'a, str>) {
    match document {
        Some(document) => (document.dialect, document.mask_markup(text).into()),
        None => (Dialect::of_path(path), text.into()),
    }
}

pub(crate) fn parse_syntax(path: &str, text: &str) -> Result<FileSyntax, Rejected> {
    let document = document::Document::read(path, text);
    let (dialect, code) = get_code(path, text, document.as_ref());
    let tree = cairn_language_api::parse(dialect.grammar(), &repair::repaired(dialect, &code))?;
    let mut syntax = file_syntax::convert_tree(&code, &tree);
    if let Some(document) = document {
        document.add_markup_tokens(text, &mut syntax.tokens);
    }
    Ok(syntax)
}

/// Whether `text` can be written as a name, reserved words aside.
pub fn is_identifier(text: &str) -> bool {
    let is_part = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '$');
    text.chars().next().is_some_and(|first| !first.is_numeric()) && text.chars().all(is_part)
}
