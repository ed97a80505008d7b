//! Syntax errors.
//!
//! The grammar lags behind the language, so its errors alone prove nothing and are only `Possible`. An error is
//! `Certain` if the tokens show it too: a bracket that is not matched, or two tokens that no syntax puts side by side.

mod scanner;

use cairn_language_api::{Certainty, Code, Finding, Span};
use tree_sitter::Node;

use super::{Dialect, extract_script, repair};

/// These hold a test's inputs or a generator's templates, which no compiler reads.
const UNCOMPILED_DIRECTORIES: [&str; 6] = ["fixture", "fixtures", "__fixtures__", "template", "templates", "testdata"];

/// Returns the first syntax error in the script of a file whose facts have errors.
pub(crate) fn find_parse_error(path: &str, text: &str) -> Option<Finding> {
    let (dialect, code) = extract_script(path, text);
    let is_flow = dialect == Dialect::JavaScript && code.contains("@flow");
    let is_compiled = !is_flow && !path.split('/').any(|directory| UNCOMPILED_DIRECTORIES.contains(&directory));
    let (offset, message, certainty) = match scanner::find_token_error(&code, dialect != Dialect::TypeScript) {
        Some((offset, message)) if is_compiled => (offset, message, Certainty::Certain),
        _ => (find_rejected_offset(dialect, &code)?, "this code may not parse".to_owned(), Certainty::Possible),
    };
    // An error at the end of the file is shown on its last line.
    let start = text.floor_char_boundary(offset.min(code.trim_end().len().saturating_sub(1)));
    let span = Span::from(start..text.ceil_char_boundary(start + 1));
    Some(Finding { code: Code::ParseError, span, certainty, cause: None, message })
}

fn find_rejected_offset(dialect: Dialect, code: &str) -> Option<usize> {
    let tree = cairn_language_api::parse(dialect.grammar(), &repair::repaired(dialect, code)).ok()?;
    let mut node = Some(tree.root_node()).filter(|root| root.has_error())?;
    while let Some(child) = find_rejected_child(node) {
        node = child;
    }
    Some(node.start_byte())
}

fn find_rejected_child(node: Node) -> Option<Node> {
    let mut cursor = node.walk();
    node.children(&mut cursor).find(|child| child.has_error())
}
