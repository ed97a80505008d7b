//! One walk over the tree, which yields symbols, references, declarations and bodies.
//!
//! Local variables and generic parameters are resolved here, since that takes no other file.

mod attributes;
mod call_scopes;
mod cfg_select;
mod expansions;
mod exprs;
mod flags;
mod formats;
mod imports;
mod items;
mod leftovers;
mod locations;
mod macro_text;
mod operators;
mod outlines;
mod patterns;
mod templates;
mod types;

use std::mem::{replace, take};

use cairn_language_api::{Builder, Facts, Flags, MAX_DEPTH, Name, ReferenceKind};
use rustc_hash::{FxHashMap, FxHashSet};

use self::call_scopes::CallScopes;
pub use self::expansions::{LoweredExpansion, lower_block, lower_items};
use self::locations::Locations;
use super::LocatedFile;
use super::header::Header;
use super::ir::*;
use super::tokens::{TokenKind, Tokens};
use super::tree::{Node, Tree};

struct Lowerer<'a> {
    text: &'a str,
    tokens: &'a Tokens<'a>,
    builder: Builder<'a>,
    declarations: Declarations,
    bodies: Bodies,
    /// By token: a name that is not accounted for yet.
    pending: Vec<bool>,
    /// The strings in attributes whose content was lowered as a path.
    lowered_strings: FxHashSet<usize>,
    around: Surroundings,
    /// The generic parameters in scope, by number.
    parameters: Vec<&'a str>,
    /// The bounds of the item being read.
    bounds: Vec<(Type, Path)>,
    /// Whether `impl Trait` stands for a parameter here.
    in_parameters: bool,
    /// `None` while reading a declaration.
    locals: Option<Locals<'a>>,
    /// Worked out when the first macro is met.
    call_scopes: Option<CallScopes<'a>>,
    /// `false` in the expansion of an expression, whose blocks cannot be added to the invoking file's scopes.
    opens_scopes: bool,
    /// The `!` of the latest invocation among items, which is not expanded as an expression too.
    item_invocation: Option<usize>,
    depth: usize,
    /// `None` while indexing.
    locations: Option<Locations>,
}

/// What an item takes from where it stands.
#[derive(Clone)]
struct Surroundings {
    scope: ScopeIndex,
    item: Option<ItemIndex>,
    owner: Option<ItemIndex>,
    condition: Condition,
    flags: Flags,
    in_template: bool,
}

#[derive(Clone, Default)]
struct Locals<'a> {
    visible: FxHashMap<&'a str, LocalIndex>,
    /// Each name that was bound, with the variable that it stood for until then.
    shadowed: Vec<(&'a str, Option<LocalIndex>)>,
    count: u32,
}

pub(super) fn lower(text: &str, tokens: &Tokens, tree: &Tree) -> Facts {
    let Lowerer { builder, mut declarations, bodies, .. } = walk_tree(text, tokens, tree, None);
    declarations.items.shrink_to_fit();
    declarations.imports.shrink_to_fit();
    builder.finish(crate::ID, tree.has_errors, declarations, &bodies)
}

pub(super) fn lower_with_locations(text: &str, tokens: &Tokens, tree: &Tree) -> LocatedFile {
    let Lowerer { builder, declarations, bodies, locations, .. } =
        walk_tree(text, tokens, tree, Some(Locations::default()));
    let mut item_locations = locations.unwrap_or_default().items;
    item_locations.resize_with(declarations.items.len(), Default::default);
    LocatedFile { declarations, bodies, references: builder.references, item_locations }
}

fn walk_tree<'a>(text: &'a str, tokens: &'a Tokens<'a>, tree: &Tree, locations: Option<Locations>) -> Lowerer<'a> {
    let mut lowerer = Lowerer { locations, ..Lowerer::new(text, tokens) };
    lowerer.builder.regions = super::file_syntax::list_regions(tokens, text);
    lowerer.items(tree.root());
    lowerer.leftovers(0..tokens.count());
    lowerer
}

impl<'a> Lowerer<'a> {
    fn new(text: &'a str, tokens: &'a Tokens<'a>) -> Self {
        let header = Header::inner(tokens, 0);
        let condition = Condition { builds: header.builds(), wrappers: Box::default() };
        Lowerer {
            text,
            tokens,
            builder: Builder::new(text),
            declarations: Declarations {
                scopes: vec![Scope::Module],
                has_feature_gates: header.has("feature"),
                ..Declarations::default()
            },
            bodies: Bodies::default(),
            pending: (0..=tokens.count()).map(|at| tokens.kind(at) == TokenKind::Name).collect(),
            lowered_strings: FxHashSet::default(),
            around: Surroundings {
                scope: 0,
                item: None,
                owner: None,
                condition,
                flags: Flags::TEST.when(header.is_test()),
                in_template: false,
            },
            parameters: Vec::new(),
            bounds: Vec::new(),
            in_parameters: false,
            locals: None,
            call_scopes: None,
            opens_scopes: true,
            item_invocation: None,
            depth: 0,
            locations: None,
        }
    }

    /// The text of a name that is no reference.
    fn consume(&mut self, token: usize) -> &'a str {
        self.pending[token] = false;
        self.tokens.name(token)
    }

    fn word(&mut self, token: usize, kind: ReferenceKind) -> Word {
        let name = Name::new(self.consume(token));
        if self.tokens.kind(token) != TokenKind::Name || self.tokens.is_metavariable(token) {
            return Word::Bare(name);
        }
        if matches!(kind, ReferenceKind::Call | ReferenceKind::Read) {
            self.mention_forwarded_method(self.tokens.text(token));
        }
        let reference = self.builder.reference(name, kind, self.tokens.range(token).into());
        if self.locals.is_some() {
            return Word::Used(reference);
        }
        self.bodies.declared.push(reference);
        Word::Declared(name, self.bodies.declared.len() as u32 - 1)
    }

    /// A field written once for itself and for a variable.
    fn shorthand(&mut self, token: usize, kind: ReferenceKind) -> Word {
        let word = self.word(token, kind);
        if let Word::Used(reference) = word {
            self.builder.references[reference as usize].shorthand = true;
        }
        word
    }

    /// Runs `inside` one level deeper. Past the limit, as in a very long chain, its names are left unresolved.
    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let result = inside(self);
        self.depth -= 1;
        result
    }

    fn body(&mut self, parameters: Option<&[Option<Node>]>, value: Node) {
        self.body_with(Locals::default(), parameters, |this| this.expr(value));
    }

    fn body_with(
        &mut self,
        locals: Locals<'a>,
        parameters: Option<&[Option<Node>]>,
        value: impl FnOnce(&mut Self) -> Expr,
    ) {
        let outer = (self.locals.replace(locals), take(&mut self.in_parameters));
        let parameters = parameters.map(|nodes| nodes.iter().map(|&node| self.irrefutable(node)).collect());
        let value = value(self);
        let locals = replace(&mut self.locals, outer.0).map_or(0, |locals| locals.count);
        self.in_parameters = outer.1;
        self.bodies.bodies.push(Body { scope: self.around.scope, item: self.around.item, parameters, locals, value });
    }

    fn local(&self, name: &str) -> Option<LocalIndex> {
        self.locals.as_ref()?.visible.get(name).copied()
    }

    fn bind(&mut self, token: usize) -> LocalIndex {
        let name = self.consume(token);
        let locals = self.locals.get_or_insert_default();
        locals.shadowed.push((name, locals.visible.insert(name, locals.count)));
        locals.count += 1;
        locals.count - 1
    }

    /// Runs `inside`, after which the variables it bound are out of scope.
    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let bound = self.locals.as_ref().map_or(0, |locals| locals.shadowed.len());
        let result = inside(self);
        if let Some(Locals { visible, shadowed, .. }) = &mut self.locals {
            for (name, earlier) in shadowed.drain(bound..).rev() {
                match earlier {
                    Some(local) => visible.insert(name, local),
                    None => visible.remove(name),
                };
            }
        }
        result
    }

    fn new_scope(&mut self, scope: Scope) -> ScopeIndex {
        self.declarations.scopes.push(scope);
        self.declarations.scopes.len() as ScopeIndex - 1
    }
}
