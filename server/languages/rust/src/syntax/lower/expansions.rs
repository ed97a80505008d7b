//! Lowers the text that a macro expands to, in the context of its invocation.

use cairn_language_api::{MAX_DEPTH, Reference, Span, Symbol};

use super::{Locals, Lowerer};
use crate::syntax::ir::*;
use crate::syntax::macro_rules::{EXPRESSION_PLACEHOLDER, LOCAL_PLACEHOLDER};
use crate::syntax::tokens::Tokens;
use crate::syntax::tree::{Fragment, Tree};

/// The facts of an expansion other than its declarations. Spans are offsets into the expanded text.
pub struct LoweredExpansion {
    pub symbols: Vec<Symbol>,
    /// The name of each slot that the stored text of a nested macro or invocation counts from.
    pub slots: Vec<Span>,
    pub references: Vec<Reference>,
    pub bodies: Bodies,
}

fn parse_valid(tokens: &Tokens, fragment: Fragment) -> Option<Tree> {
    (tokens.depth <= MAX_DEPTH).then(|| Tree::parse(tokens, fragment).ok()).flatten().filter(|tree| !tree.has_errors)
}

/// Appends the items in `text` to `declarations`, as if they were written in place of `invocation`.
///
/// Returns `None`, with `declarations` unchanged, if `text` does not parse.
pub fn lower_items(text: &str, invocation: &Invocation, declarations: &mut Declarations) -> Option<LoweredExpansion> {
    let tokens = Tokens::new(text);
    let tree = parse_valid(&tokens, Fragment::File)?;
    let mut lowerer = Lowerer::new(text, &tokens);
    std::mem::swap(&mut lowerer.declarations, declarations);
    lowerer.around.scope = invocation.scope;
    lowerer.around.item = invocation.owner;
    lowerer.around.owner = invocation.owner;
    lowerer.around.condition = invocation.condition.clone();
    lowerer.parameters = invocation.parameters.iter().map(|parameter| &**parameter).collect();
    lowerer.items(tree.root());
    lowerer.leftovers(0..tokens.count());
    std::mem::swap(&mut lowerer.declarations, declarations);
    Some(lowerer.into_expansion())
}

/// Lowers `text` as a block, which is the last of the bodies. Its first variables are the arguments' placeholders, and
/// `locals` follow. Offsets are one more than in `text`.
///
/// Returns `None` if `text` does not parse or declares an item, which would need a scope in the invoking file.
pub fn lower_block(text: &str, argument_count: u32, locals: &[(Box<str>, LocalIndex)]) -> Option<LoweredExpansion> {
    let text = format!("{{{text}}}");
    let placeholders: Vec<(String, LocalIndex)> = (0..argument_count)
        .flat_map(|number| {
            [EXPRESSION_PLACEHOLDER, LOCAL_PLACEHOLDER].map(|prefix| (format!("{prefix}{number}"), number))
        })
        .collect();
    let tokens = Tokens::new(&text);
    let tree = parse_valid(&tokens, Fragment::Block(0))?;
    let block = tree.root().first()?;
    let mut lowerer = Lowerer::new(&text, &tokens);
    let visible = placeholders.iter().map(|(name, number)| (name.as_str(), *number));
    let visible = locals.iter().map(|(name, _)| &**name).zip(argument_count..).chain(visible).collect();
    lowerer.opens_scopes = false;
    lowerer.body_with(
        Locals { visible, count: argument_count + locals.len() as u32, ..Locals::default() },
        None,
        |this| this.expr(block),
    );
    lowerer.declarations.items.is_empty().then(|| lowerer.into_expansion())
}

impl Lowerer<'_> {
    fn into_expansion(self) -> LoweredExpansion {
        let Lowerer { builder, bodies, .. } = self;
        let slots = builder.slots.iter().map(|slot| slot.name_span).collect();
        LoweredExpansion { symbols: builder.symbols, slots, references: builder.references, bodies }
    }
}
