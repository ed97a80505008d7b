//! The one pass over a tree. Each method is called with the cursor on its node, and leaves it there.

mod calls;
mod commonjs;
mod declarations;
mod details;
mod expressions;
mod finish;
mod flow;
mod fragments;
mod functions;
mod imports;
mod jsdoc;
mod keys;
mod members;
mod objects;
mod patterns;
mod scopes;
mod statements;
mod symbols;
mod templates;
mod types;

use std::num::NonZeroU16;

use cairn_language_api::{
    Builder, Facts, MAX_DEPTH, Name, ReferenceKind, Region, RegionKind, Rejected, Span, SymbolIndex,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tree_sitter::{Tree, TreeCursor};
use typed_arena::Arena;

use self::flow::Point;
use self::scopes::{Scope, ScopeId};
use self::templates::{ComponentState, NameRule};
use super::document::Document;
use super::grammar::{Grammar, Kind};
use super::{Details, Dialect, EntityId, ExprId, Meaning, Module, ShapeId, SignatureId, Site};

/// A long union or a chain of operators nests in the tree but not for a reader, so this many links are one level.
const LINKS_PER_LEVEL: usize = 10;

type Few<T> = SmallVec<T, 6>;

#[derive(Clone, Copy)]
struct Node<'a> {
    kind: Kind,
    raw: tree_sitter::Node<'a>,
}

impl Node<'_> {
    fn start(self) -> u32 {
        self.raw.start_byte() as u32
    }

    fn span(self) -> Span {
        self.raw.byte_range().into()
    }
}

/// A name in use. Only at the end of the file is it known whether it is a local variable's, and so no reference.
struct Use {
    name: Name,
    kind: ReferenceKind,
    span: Span,
    container: Option<SymbolIndex>,
    shorthand: bool,
    site: Site,
    lookup: Option<(ScopeId, Meaning)>,
}

/// What `this` and `super` stand for.
#[derive(Clone, Copy, Default)]
struct Receiver {
    this: Option<EntityId>,
    this_type: Option<EntityId>,
    class: Option<ShapeId>,
    is_static: bool,
}

/// The function being read.
#[derive(Default)]
struct Frame {
    signature: Option<SignatureId>,
    results: Few<ExprId>,
    is_generator: bool,
    /// Inside a switch, what is known at its `break` statements so far.
    breaks: Option<Point>,
    /// The index of the last switch if it has no default, and the number of expressions at its end.
    last_switch: Option<(usize, usize)>,
}

struct Lowering<'a> {
    text: &'a str,
    is_javascript: bool,
    grammar: &'static Grammar,
    cursor: TreeCursor<'a>,
    depth: usize,
    too_deep: bool,

    builder: Builder<'a>,
    module: Module,
    specifiers: Vec<Box<str>>,
    uses: Vec<Use>,
    is_module: bool,
    /// Function bodies that no other file can infer a type from, in order.
    private_bodies: Vec<Span>,

    scopes: Vec<Scope>,
    scope: ScopeId,
    /// The first and last declaration of each name in each scope.
    declared: FxHashMap<(ScopeId, Name), (EntityId, EntityId)>,
    /// By table id.
    table_scopes: Vec<ScopeId>,
    innermost_type_parameter: Option<EntityId>,
    /// Where `infer` declares its name.
    infer_scope: Option<ScopeId>,
    /// Inside `declare`, where a namespace exports everything.
    is_ambient: bool,
    receiver: Receiver,
    frame: Frame,
    /// The symbol that stands for the function, class or object at this offset.
    naming: Option<(u32, SymbolIndex)>,
    /// `this.x = …` in JavaScript, which declares `x` unless the class does.
    assigned_fields: Vec<(Receiver, ExprId, ExprId, Span)>,

    point: Point,
    /// How many assignments and assertions there have been.
    effects: usize,
    /// For each expression, a hash of the dotted name that it is, or 0.
    paths: Vec<u64>,
    narrowed_paths: FxHashSet<u64>,
    /// The tests that constants hold, by the path of the constant.
    stored_tests: FxHashMap<u64, ExprId>,

    /// Owns the trees of the code in templates and comments.
    fragment_trees: &'a Arena<Tree>,
    name_rule: NameRule,
    component: ComponentState<'a>,
    /// The JSDoc comment that the cursor passed last.
    doc: Option<jsdoc::Doc<'a>>,
    /// The offsets of the literals whose keys are symbols, though they are no symbol's value.
    declaring_literals: FxHashSet<u32>,

    /// The start of an `await` that belongs around the whole chain in `await load<T>().then(…)`.
    pending_await: Option<u32>,

    /// Present when the file is read for `check`, which also follows tests that only narrow primitives.
    details: Option<&'a mut Details>,
}

pub(super) fn lower(
    path: &str,
    dialect: Dialect,
    text: &str,
    tree: &Tree,
    document: Option<&Document>,
    details: Option<&mut Details>,
) -> Result<Facts, Rejected> {
    let fragment_trees = Arena::with_capacity(1);
    let mut lowering = Lowering {
        text,
        is_javascript: dialect == Dialect::JavaScript,
        grammar: Grammar::of(dialect),
        cursor: tree.walk(),
        depth: 0,
        too_deep: false,
        builder: Builder::new(text),
        module: Module { exprs: Vec::with_capacity(text.len() / 24), ..Module::default() },
        specifiers: Vec::new(),
        uses: Vec::with_capacity(text.len() / 24),
        is_module: false,
        private_bodies: Vec::new(),
        scopes: Vec::new(),
        scope: 0,
        declared: FxHashMap::with_capacity_and_hasher(text.len() / 100, Default::default()),
        table_scopes: Vec::new(),
        innermost_type_parameter: None,
        infer_scope: None,
        is_ambient: false,
        receiver: Receiver::default(),
        frame: Frame::default(),
        naming: None,
        assigned_fields: Vec::new(),
        point: Point::Reached(None),
        effects: 0,
        paths: Vec::with_capacity(text.len() / 24),
        narrowed_paths: FxHashSet::default(),
        stored_tests: FxHashMap::default(),
        pending_await: None,
        details,
        fragment_trees: &fragment_trees,
        name_rule: NameRule::Lexical,
        component: ComponentState::default(),
        doc: None,
        declaring_literals: FxHashSet::default(),
    };
    lowering.open_file();
    match document {
        Some(document) => lowering.open_document(path, document),
        None => lowering.reference_directives(),
    }
    lowering.record_directives(tree.root_node());
    match lowering.grammar.kind(tree.root_node()) {
        Kind::Error => lowering.rejected(),
        _ => lowering.statements(),
    }
    lowering.flush_doc();
    if let Some(document) = document {
        lowering.close_document(path, document);
    }
    if lowering.too_deep {
        return Err(Rejected::TooDeep);
    }
    Ok(lowering.finish(tree.root_node().has_error()))
}

impl<'a> Lowering<'a> {
    /// Visits the children that matter. Text that the grammar rejected is dealt with here, for every kind of node.
    #[inline]
    fn each(&mut self, visit: impl FnMut(&mut Self, Node<'a>)) {
        self.descend(LINKS_PER_LEVEL, visit);
    }

    /// [`Self::each`] for a link in a chain.
    #[inline]
    fn each_of_link(&mut self, visit: impl FnMut(&mut Self, Node<'a>)) {
        self.descend(1, visit);
    }

    /// [`Self::each`] without operators and keywords.
    #[inline]
    fn each_named(&mut self, mut visit: impl FnMut(&mut Self, Node<'a>)) {
        self.each(|this, child| {
            if !child.kind.is_token() {
                visit(this, child);
            }
        });
    }

    #[inline]
    fn descend(&mut self, cost: usize, mut visit: impl FnMut(&mut Self, Node<'a>)) {
        let mut more = self.enter_children(cost);
        while more {
            let child = self.node(self.cursor.node());
            match child.kind {
                Kind::Ignored => {}
                Kind::Error => self.rejected(),
                Kind::Comment => {
                    self.builder.regions.push(Region { span: child.span(), kind: RegionKind::Comment });
                    if self.is_javascript {
                        self.read_doc_comment(child);
                    }
                }
                Kind::Import => {
                    self.builder.regions.push(Region { span: child.span(), kind: RegionKind::Import });
                    visit(self, child);
                }
                Kind::String | Kind::Template => {
                    self.builder.regions.push(Region { span: self.name_span(child), kind: RegionKind::String });
                    visit(self, child);
                }
                _ => visit(self, child),
            }
            more = self.next_child(cost);
        }
    }

    fn enter_children(&mut self, cost: usize) -> bool {
        self.too_deep |= self.depth > MAX_DEPTH * LINKS_PER_LEVEL;
        let entered = !self.too_deep && self.cursor.goto_first_child();
        self.depth += if entered { cost } else { 0 };
        entered
    }

    fn next_child(&mut self, cost: usize) -> bool {
        let moved = self.cursor.goto_next_sibling();
        if !moved {
            self.cursor.goto_parent();
            self.depth -= cost;
        }
        moved
    }

    #[inline]
    fn node(&self, raw: tree_sitter::Node<'a>) -> Node<'a> {
        Node { kind: self.grammar.kind(raw), raw }
    }

    /// A look ahead, for the few places where a later child decides what an earlier one is.
    fn field(&self, parent: Node<'a>, field: NonZeroU16) -> Option<Node<'a>> {
        parent.raw.child_by_field_id(field.get()).map(|raw| self.node(raw))
    }

    fn first_named(&self, parent: Node<'a>) -> Option<Node<'a>> {
        (0..4).map_while(|index| parent.raw.named_child(index)).find(|raw| !raw.is_extra()).map(|raw| self.node(raw))
    }

    fn is_at(&self, field: NonZeroU16) -> bool {
        self.cursor.field_id() == Some(field)
    }

    #[inline]
    fn text_of(&self, node: Node) -> &'a str {
        node.span().of(self.text)
    }

    /// Where a name is written: for a string, inside the quotes.
    #[inline]
    fn name_span(&self, node: Node) -> Span {
        let span = node.span();
        match node.kind {
            Kind::String | Kind::Template if span.end - span.start >= 2 => {
                Span { start: span.start + 1, end: span.end - 1 }
            }
            _ => span,
        }
    }

    #[inline]
    fn name_at(&self, span: Span) -> Name {
        Name::new(span.of(self.text))
    }

    #[inline]
    fn refer(&mut self, name: Name, kind: ReferenceKind, span: Span, site: Site) -> &mut Use {
        let container = self.builder.container;
        self.uses.push_mut(Use { name, kind, span, container, shorthand: false, site, lookup: None })
    }

    /// Changes the kind of the reference that was just read, if that is what `site` is.
    fn reclassify(&mut self, mut site: Site, kind: ReferenceKind) {
        if let Site::Expr(expr) = site
            && let super::Expr::Projected(_, name) = self.module[expr]
        {
            site = Site::Expr(name);
        }
        if let Some(found) = self.uses.iter_mut().rev().take(8).find(|it| it.site == site) {
            found.kind = kind;
        }
    }
}
