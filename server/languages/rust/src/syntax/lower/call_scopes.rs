//! How the places where a file calls its macros differ from those where it defines them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::syntax::{TokenKind, Tokens};

/// How far a list of generic parameters is read.
const MAX_PARAMETER_TOKENS: usize = 512;

pub(super) struct CallScopes<'a> {
    /// See [`settled_macros`].
    pub settled: FxHashSet<usize>,
    /// The names of generic parameters and of items in blocks, which hide the module's names from a call beside them.
    pub shadowing: FxHashSet<&'a str>,
}

impl<'a> CallScopes<'a> {
    pub fn new(tokens: &Tokens<'a>) -> Self {
        CallScopes { settled: settled_macros(tokens), shadowing: shadowing_names(tokens) }
    }
}

fn shadowing_names<'a>(tokens: &Tokens<'a>) -> FxHashSet<&'a str> {
    // For each brace around, its closer and whether it is a block; and the keyword that the next brace belongs to.
    let (mut names, mut braces, mut keyword) = (FxHashSet::default(), Vec::new(), None);
    for at in 0..tokens.count() {
        braces.pop_if(|(closer, _)| *closer == at);
        match tokens.text(at) {
            "{" => braces.push((tokens.partner(at), !matches!(keyword.take(), Some("mod" | "impl" | "trait")))),
            ";" | "}" => keyword = None,
            "impl" => {
                keyword.get_or_insert("impl");
                names.extend(parameters(tokens, at + 1));
            }
            word @ ("fn" | "struct" | "enum" | "union" | "trait" | "type" | "const" | "static" | "mod")
                if tokens.previous(at) != "*" =>
            {
                keyword.get_or_insert(word);
                let name = at + 1 + usize::from(matches!(tokens.text(at + 1), "mut" | "$"));
                names.extend(braces.last().is_some_and(|&(_, is_block)| is_block).then(|| tokens.name(name)));
                names.extend(parameters(tokens, name + 1));
            }
            _ => {}
        }
    }
    names
}

/// The generic parameters in the list that opens at `opener`, if one does.
fn parameters<'a>(tokens: &Tokens<'a>, opener: usize) -> impl Iterator<Item = &'a str> {
    let depths = tokens.level(opener..tokens.count()).take(MAX_PARAMETER_TOKENS).scan(0, |depth, at| {
        *depth += i32::from(tokens.text(at) == "<") - i32::from(tokens.text(at) == ">");
        (*depth > 0).then_some((at, *depth))
    });
    let is_parameter = |&(at, depth): &(usize, i32)| {
        depth == 1 && tokens.kind(at) == TokenKind::Name && matches!(tokens.previous(at), "<" | "," | "const")
    };
    depths.filter(is_parameter).map(|(at, _)| tokens.name(at))
}

/// The name tokens of the macros that the file calls only where names mean what they do at the definition.
///
/// A scope here is the file, a module, or a block with a `use`, and is known by the token that closes it. Macros call
/// their siblings, so once one may be called from another scope, all of its scope are ruled out.
fn settled_macros(tokens: &Tokens) -> FxHashSet<usize> {
    let file = tokens.count();
    let (mut braces, mut scopes) = (Vec::new(), vec![file]);
    let (mut homes, mut definitions) = (FxHashMap::<&str, Vec<usize>>::default(), Vec::new());
    let (mut with_macros, mut leaking) = (FxHashSet::default(), FxHashSet::default());
    let mut in_import = false;
    for at in 0..file {
        braces.pop_if(|closer| *closer == at);
        scopes.pop_if(|closer| *closer == at);
        let scope = scopes[scopes.len() - 1];
        match tokens.text(at) {
            "{" => {
                braces.push(tokens.partner(at));
                let keyword = at.wrapping_sub(2 + usize::from(tokens.is_metavariable(at.wrapping_sub(1))));
                scopes.extend((tokens.text(keyword) == "mod").then(|| tokens.partner(at)));
            }
            "use" => {
                in_import = true;
                scopes.extend(braces.last().filter(|&&block| block != scope));
            }
            ";" => in_import = false,
            "mod" if tokens.text(at + 2) == ";" => leaking.extend(scopes.iter().filter(|it| with_macros.contains(*it))),
            "macro_rules" => {
                let homes = homes.entry(tokens.name(at + 2)).or_default();
                homes.retain(|&home| home > at && home != scope);
                homes.push(scope);
                with_macros.insert(scope);
                definitions.push((at + 2, scope));
            }
            name if in_import || tokens.text(at + 1) == "!" => {
                let in_sight = homes.get(name).into_iter().flatten().filter(|&&home| home > at);
                leaking.extend(in_sight.filter(|&&home| in_import || home != scope).copied());
            }
            _ => {}
        }
    }
    definitions.into_iter().filter(|(_, scope)| !leaking.contains(scope)).map(|(name, _)| name).collect()
}
