//! Reports a file's syntax error, with the certainty that rustc reports it too.

use cairn_language_api::{Certainty, Code, FileId, Finding};

use super::context::{Context, declarations_of};
use crate::syntax::find_syntax_error;

pub(super) fn find_parse_error(context: Context, file: FileId, text: &str) -> Option<Finding> {
    context.sources.facts(file).filter(|facts| facts.has_errors)?;
    let error = find_syntax_error(text)?;
    let may_be_unstable = declarations_of(context.sources, context.crate_root(file).file).has_feature_gates;
    let has_older_keywords = context.package(file).manifest.is_edition_2015;
    // A file outside the targets may be a test's input, or a fragment for `include!`.
    let is_certain = context.is_compiled(file) && (error.is_lexical || !may_be_unstable && !has_older_keywords);
    let certainty = if is_certain { Certainty::Certain } else { Certainty::Possible };
    Some(Finding { code: Code::ParseError, span: error.span, certainty, cause: None, message: error.message })
}
