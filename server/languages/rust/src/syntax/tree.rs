//! The parsed skeleton as a flat list of its named nodes, each tied to tokens of the source.

use std::ops::Range;
use std::sync::LazyLock;

use cairn_language_api::Rejected;

use super::skeleton::{Readings, Skeleton};
use super::tokens::Tokens;

macro_rules! names {
    ($type:ident: $($variant:ident $($name:literal)|+,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(super) enum $type { Other, $($variant),* }

        impl $type {
            fn named(name: Option<&str>) -> Self {
                match name {
                    $(Some($($name)|+) => Self::$variant,)*
                    _ => Self::Other,
                }
            }
        }
    };
}

names! { Kind:
    Module "mod_item", ForeignModule "foreign_mod_item", Struct "struct_item", Enum "enum_item",
    Variant "enum_variant", FieldDeclaration "field_declaration", NamedFields "field_declaration_list",
    Alias "type_item" | "associated_type", Function "function_item" | "function_signature_item", Impl "impl_item",
    Trait "trait_item", Constant "const_item" | "static_item", MacroDefinition "macro_definition",
    Use "use_declaration", ExternCrate "extern_crate_declaration", UseAs "use_as_clause", UseList "use_list",
    ScopedUseList "scoped_use_list", UseGlob "use_wildcard",

    Name "identifier" | "type_identifier" | "field_identifier" | "shorthand_field_identifier" | "self" | "super" | "crate",
    Scoped "scoped_identifier" | "scoped_type_identifier",
    Generic "generic_type" | "generic_type_with_turbofish" | "generic_function" | "generic_pattern",
    Bracketed "bracketed_type", Qualified "qualified_type", Binding "type_binding", Lifetime "lifetime" | "label",
    ReferenceType "reference_type", PointerType "pointer_type", TupleType "tuple_type" | "unit_type",
    ArrayType "array_type", FunctionType "function_type", NeverType "never_type", DynamicType "dynamic_type",
    AbstractType "abstract_type", BoundedType "bounded_type", Bounds "trait_bounds",
    HigherRanked "higher_ranked_trait_bound", TypeParameter "type_parameter", ConstParameter "const_parameter",
    Where "where_clause", Parameter "parameter", SelfParameter "self_parameter",

    Statement "expression_statement", Empty "empty_statement", Let "let_declaration" | "let_condition",
    LetChain "let_chain", Literal "integer_literal" | "float_literal", Call "call_expression",
    Field "field_expression", Index "index_expression", StructLiteral "struct_expression",
    Shorthand "shorthand_field_initializer", Initializer "field_initializer",
    Tuple "tuple_expression" | "unit_expression", Parenthesized "parenthesized_expression", Array "array_expression",
    Range "range_expression", Unary "unary_expression", Reference "reference_expression", Try "try_expression",
    Await "await_expression", Binary "binary_expression", Assignment "assignment_expression",
    Update "compound_assignment_expr", Cast "type_cast_expression", Closure "closure_expression", Block "block",
    Async "async_block", If "if_expression", Match "match_expression", While "while_expression",
    Loop "loop_expression", For "for_expression", Return "return_expression", Break "break_expression",
    Continue "continue_expression",

    TuplePattern "tuple_pattern", SlicePattern "slice_pattern", TupleStructPattern "tuple_struct_pattern",
    StructPattern "struct_pattern", FieldPattern "field_pattern", RestPattern "remaining_field_pattern",
    ReferencePattern "reference_pattern", EachPattern "or_pattern" | "range_pattern" | "captured_pattern",
}

names! { Field:
    Name "name", Body "body", Type "type", Trait "trait", Value "value", Pattern "pattern", Path "path",
    Parameters "parameters", TypeParameters "type_parameters", TypeArguments "type_arguments",
    Result "return_type", Bounds "bounds", Default "default_type", Alias "alias", Length "length",
    Condition "condition", Consequence "consequence", Alternative "alternative",
}

/// By the grammar's ids. Anonymous nodes have no kind.
static KINDS: LazyLock<Vec<Option<Kind>>> = LazyLock::new(|| {
    let grammar = tree_sitter::Language::new(tree_sitter_rust::LANGUAGE);
    let kind = |id| grammar.node_kind_is_named(id).then(|| Kind::named(grammar.node_kind_for_id(id)));
    (0..grammar.node_kind_count() as u16).map(kind).collect()
});

static FIELDS: LazyLock<Vec<Field>> = LazyLock::new(|| {
    let grammar = tree_sitter::Language::new(tree_sitter_rust::LANGUAGE);
    (0..=grammar.field_count() as u16).map(|id| Field::named(grammar.field_name_for_id(id))).collect()
});

struct Entry {
    kind: Kind,
    field: Field,
    first_token: u32,
    last_token: u32,
    /// This node and all below it.
    size: u32,
}

/// What to parse. The index is that of the opening bracket.
#[derive(Clone, Copy)]
pub(super) enum Fragment {
    File,
    /// Statements in any brackets, such as a macro's template.
    Block(usize),
    /// The expressions in an attribute's input, as an array.
    Expressions(usize),
}

pub(super) struct Tree {
    entries: Vec<Entry>,
    pub has_errors: bool,
}

impl Tree {
    /// Parses again, at most twice, if a macro's input turns out not to be the Rust that it looked like.
    pub fn parse(tokens: &Tokens, fragment: Fragment) -> Result<Self, Rejected> {
        let mut readings = Readings::default();
        let mut retries = 0..2;
        loop {
            let skeleton = Skeleton::new(tokens, fragment, &readings);
            let parsed = cairn_language_api::parse(tree_sitter_rust::LANGUAGE.into(), &skeleton.text)?;
            let (entries, errors) = flatten(&parsed, &skeleton.origins);
            match retries.next().filter(|_| !errors.is_empty()).and_then(|_| skeleton.cautious_readings(&errors)) {
                Some(cautious) => readings = cautious,
                None => {
                    let has_stray_tokens = skeleton.has_stray_tokens && matches!(fragment, Fragment::File);
                    let has_errors = parsed.root_node().has_error() || has_stray_tokens || tokens.error.is_some();
                    return Ok(Tree { entries, has_errors });
                }
            }
        }
    }

    pub fn root(&self) -> Node<'_> {
        Node(&self.entries)
    }
}

/// The named nodes, parents first, and the bytes of the innermost errors.
fn flatten(parsed: &tree_sitter::Tree, origins: &[u32]) -> (Vec<Entry>, Vec<Range<usize>>) {
    let (kinds, fields) = (&*KINDS, &*FIELDS);
    let has_errors = parsed.root_node().has_error();
    let origin = |byte: usize| origins.get(byte).or(origins.last()).copied().unwrap_or_default();
    let (mut entries, mut errors) = (Vec::<Entry>::with_capacity(origins.len() / 2), Vec::new());
    let mut parents = Vec::new();
    let mut cursor = parsed.walk();
    loop {
        let node = cursor.node();
        if has_errors && node.has_error() && node.children(&mut node.walk()).all(|child| !child.has_error()) {
            errors.push(node.byte_range());
        }
        // The id of an error node is outside the grammar's.
        let kind = kinds.get(node.kind_id() as usize).copied().unwrap_or(Some(Kind::Other));
        if let Some(kind) = kind.filter(|_| !(has_errors && node.is_missing())) {
            let field = fields[cursor.field_id().map_or(0, |id| id.get().into())];
            let (first_token, last_token) = (origin(node.start_byte()), origin(node.end_byte().saturating_sub(1)));
            entries.push(Entry { kind, field, first_token, last_token, size: 1 });
            if !matches!(kind, Kind::Name | Kind::Literal | Kind::Lifetime) && cursor.goto_first_child() {
                parents.push(entries.len() - 1);
                continue;
            }
        }
        while !cursor.goto_next_sibling() {
            let Some(parent) = parents.pop() else { return (entries, errors) };
            entries[parent].size = (entries.len() - parent) as u32;
            cursor.goto_parent();
        }
    }
}

/// A node and everything below it.
#[derive(Clone, Copy)]
pub(super) struct Node<'a>(&'a [Entry]);

impl<'a> Node<'a> {
    pub fn kind(self) -> Kind {
        self.0[0].kind
    }

    pub fn field(self) -> Field {
        self.0[0].field
    }

    pub fn first_token(self) -> usize {
        self.0[0].first_token as usize
    }

    pub fn last_token(self) -> usize {
        self.0[0].last_token as usize
    }

    /// Lifetimes and labels are left out.
    pub fn children(self) -> impl Iterator<Item = Node<'a>> {
        let mut rest = &self.0[1..];
        let next = move || Some(Node(rest.split_off(..rest.first()?.size as usize)?));
        std::iter::from_fn(next).filter(|child| child.kind() != Kind::Lifetime)
    }

    pub fn child(self, field: Field) -> Option<Node<'a>> {
        self.children().find(|child| child.field() == field)
    }

    /// The children of the child in `field`.
    pub fn list(self, field: Field) -> impl Iterator<Item = Node<'a>> {
        self.child(field).into_iter().flat_map(Node::children)
    }

    pub fn first(self) -> Option<Node<'a>> {
        self.children().next()
    }

    pub fn last(self) -> Option<Node<'a>> {
        self.children().last()
    }
}
