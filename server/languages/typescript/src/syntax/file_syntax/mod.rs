//! The language-neutral syntax of a file, from one walk over its tree.

mod constructs;
mod imports;
mod normalize;
mod signatures;

use cairn_language_api::{FileSyntax, Span, Statement, StringLiteral, Visibility};
use tree_sitter::{Node, Tree};

use self::normalize::Normalizer;

/// `tree` may come from a repaired copy of `text`. All text is read from `text`.
pub(super) fn convert_tree(text: &str, tree: &Tree) -> FileSyntax {
    let mut syntax = FileSyntax::default();
    let mut normalizer = Normalizer::new(text);
    let mut cursor = tree.walk();
    // The walk keeps its own stack, because `Node::parent` searches from the root.
    let mut ancestors: Vec<Node> = Vec::new();
    loop {
        let node = cursor.node();
        if node.is_named() {
            record_node(text, node, &ancestors, &mut syntax);
        }
        if normalizer.enter_node(node, ancestors.last().copied()) && cursor.goto_first_child() {
            ancestors.push(node);
            continue;
        }
        normalizer.leave_node(node, ancestors.last().copied());
        while !cursor.goto_next_sibling() {
            let Some(parent) = ancestors.pop() else {
                return FileSyntax { tokens: normalizer.finish(), ..syntax }.finish();
            };
            cursor.goto_parent();
            normalizer.leave_node(parent, ancestors.last().copied());
        }
    }
}

fn record_node(text: &str, node: Node, ancestors: &[Node], syntax: &mut FileSyntax) {
    let span = get_span(node);
    let mut ancestor_kinds = ancestors.iter().rev().map(Node::kind);
    let parent_kind = ancestor_kinds.next().unwrap_or_default();
    match node.kind() {
        "comment" | "html_comment" => return syntax.comments.push(span),
        "string" | "template_string" if span.end - span.start >= 2 => {
            syntax.strings.push(StringLiteral { span, content: Span { start: span.start + 1, end: span.end - 1 } });
        }
        "import_statement" | "import_alias" | "export_statement" | "lexical_declaration" | "variable_declaration" => {
            syntax.imports.extend(imports::parse_import(text, node).filter(|_| parent_kind != "export_statement"));
        }
        "decorator" => syntax.attributes.extend(constructs::parse_decorator(node)),
        "accessibility_modifier" => syntax.visibilities.push((
            span,
            match span.of(text) {
                "private" => Visibility::Private,
                "protected" => Visibility::Protected,
                _ => Visibility::Public,
            },
        )),
        "call_expression" | "new_expression" => syntax.calls.extend(constructs::parse_call(node)),
        "non_null_expression" => syntax.assertions.extend(constructs::parse_assertion(node)),
        // `repair` hides the `!` of `a!.b` from the grammar.
        "member_expression" | "subscript_expression" => {
            let has_assertion = |object: &Node| text[object.end_byte()..].starts_with('!');
            let object = node.child(0).filter(has_assertion);
            syntax.assertions.extend(object.and_then(constructs::parse_assertion));
        }
        "switch_statement" => syntax.matches.extend(constructs::parse_switch(node)),
        "function_type" if parent_kind != "type_annotation" => {}
        "function_declaration"
        | "generator_function_declaration"
        | "function_signature"
        | "function_expression"
        | "generator_function"
        | "arrow_function"
        | "function_type"
        | "method_definition"
        | "method_signature"
        | "abstract_method_signature" => syntax.signatures.extend(signatures::parse_signature(node)),
        _ => {}
    }
    if matches!(parent_kind, "interface_body" | "object_type" | "class_body") {
        syntax.required_members.extend(constructs::find_required_name(node, parent_kind == "class_body"));
    }
    let is_in_namespace = parent_kind == "statement_block"
        && matches!(ancestor_kinds.next(), Some("internal_module" | "module" | "ambient_declaration"));
    if ancestors.len() == 1 || is_in_namespace {
        syntax.statements.push(Statement { span, has_effect: has_effect(node) });
    }
}

fn has_effect(statement: Node) -> bool {
    match statement.kind() {
        "expression_statement" => statement.named_child(0).is_none_or(|child| child.kind() != "internal_module"),
        "import_statement" | "import_alias" | "export_statement" | "function_signature" | "module" => false,
        kind => !kind.ends_with("_declaration"),
    }
}

fn get_span(node: Node) -> Span {
    node.byte_range().into()
}

/// Returns the named children of `node`, without comments.
fn list_children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}
