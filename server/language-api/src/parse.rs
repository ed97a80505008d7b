//! tree-sitter, with one parser a thread and a bound on its work.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::Once;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tree_sitter::{Allocator, Language, ParseOptions, ParseState, Parser, Tree};

/// How deeply code may nest. It bounds the recursion of everything that reads a tree or its facts.
pub const MAX_DEPTH: usize = 500;
/// The stack that a thread needs to extract or resolve code of [`MAX_DEPTH`].
pub const STACK_BYTES: usize = 64 << 20;

/// Error recovery can take quadratic time. Work is counted and not timed, so a file's fate does not depend on load.
const PROGRESS_CALLS_PER_KILOBYTE: usize = 200;

/// Why a source file has no facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Rejected {
    #[error("nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("too far from valid code to be parsed")]
    TooCostly,
}

thread_local! {
    static PARSERS: RefCell<FxHashMap<Language, Parser>> = RefCell::default();
}

/// `text` may be a rewritten copy of the file, so long as the caller can map offsets back.
pub fn parse(grammar: Language, text: &[u8]) -> Result<Tree, Rejected> {
    PARSERS.with_borrow_mut(|parsers| {
        let parser = parsers.entry(grammar).or_insert_with_key(new_parser);
        let mut allowance = (text.len() / 1024 + 16) * PROGRESS_CALLS_PER_KILOBYTE;
        let mut spend = |_: &ParseState| {
            allowance = allowance.saturating_sub(1);
            if allowance == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let options = ParseOptions::new().progress_callback(&mut spend);
        let tree = parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), None, Some(options));
        tree.ok_or_else(|| {
            parser.reset();
            Rejected::TooCostly
        })
    })
}

fn new_parser(grammar: &Language) -> Parser {
    static ALLOCATOR: Once = Once::new();
    ALLOCATOR.call_once(use_mimalloc);
    let mut parser = Parser::new();
    parser.set_language(grammar).expect("the grammars are built for this tree-sitter");
    parser
}

/// tree-sitter allocates each node by itself, and would otherwise spend much of a parse in the C allocator.
#[allow(unsafe_code)]
fn use_mimalloc() {
    use libmimalloc_sys::{mi_calloc, mi_free, mi_malloc, mi_realloc};
    let allocator = Allocator { malloc: mi_malloc, calloc: mi_calloc, realloc: mi_realloc, free: mi_free };
    // SAFETY: this runs once, before the first parser exists, so nothing from the old allocator is ever freed here.
    unsafe { tree_sitter::set_allocator(Some(allocator)) }
}
