"""The candidate mutations of a corpus. They come from tree-sitter's syntax trees, not from cairn's index."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import tree_sitter_rust
import tree_sitter_typescript
from corpus import capture_output
from tree_sitter import Language, Node, Parser

PARSERS = {
    ".rs": Parser(Language(tree_sitter_rust.language())),
    ".ts": Parser(Language(tree_sitter_typescript.language_typescript())),
    ".tsx": Parser(Language(tree_sitter_typescript.language_tsx())),
}
EXCLUDED_FILE = re.compile(r"(^|/)(tests?|__tests__|benches|examples|build)/|\.(test|spec|d)\.tsx?$")
IDENTIFIER = re.compile(rb"\w+")

RUST_FUNCTIONS = {"function_item", "function_signature_item"}
RUST_ITEMS = RUST_FUNCTIONS | {"struct_item", "enum_item", "trait_item", "const_item", "static_item", "type_item"}
TYPESCRIPT_DECLARATIONS = {
    "function_declaration",
    "class_declaration",
    "abstract_class_declaration",
    "interface_declaration",
    "type_alias_declaration",
    "enum_declaration",
    "lexical_declaration",
}
TYPESCRIPT_METHODS = {"method_definition", "method_signature", "abstract_method_signature"}
TYPESCRIPT_FIELDS = {"public_field_definition", "property_signature"}


@dataclass(frozen=True)
class Mutation:
    """Replaces the bytes `start..end` of `file` with `replacement`."""

    kind: str
    file: str
    start: int
    end: int
    replacement: str

    def apply(self, source: bytes) -> bytes:
        return source[: self.start] + self.replacement.encode() + source[self.end :]


# The kind, the name of the declaration, the start and end offsets, and the replacement.
Candidate = tuple[str, Node, int, int, str]


def find_child(node: Node, node_type: str) -> Node | None:
    return next((child for child in node.children if child.type == node_type), None)


def get_text(node: Node) -> str:
    return (node.text or b"").decode()


def build_removal(kind: str, name: Node, node: Node) -> Candidate:
    """Remove `node` with its attributes, decorators, comments and trailing separator."""
    first_node = node
    while (previous := first_node.prev_sibling) and previous.type in ("attribute_item", "decorator", "line_comment"):
        if find_child(previous, "inner_doc_comment_marker"):
            break
        first_node = previous
    last_node = node.next_sibling if node.next_sibling and node.next_sibling.type in (",", ";") else node
    return kind, name, first_node.start_byte, last_node.end_byte, ""


def build_rename(kind: str, name: Node) -> Candidate:
    return kind, name, name.start_byte, name.end_byte, f"{get_text(name)}2"


def build_insertion(kind: str, name: Node, offset: int, text: str) -> Candidate:
    return kind, name, offset, offset, text


def mutate_parameters(name: Node, parameter_list: Node, new_parameter: str) -> Iterator[Candidate]:
    """Remove each parameter, and add `new_parameter` after the last required one."""
    parameters = [child for child in parameter_list.named_children if child.type.endswith("parameter")]
    for parameter in parameters:
        if parameter.type != "self_parameter":
            yield build_removal("remove-parameter", name, parameter)
    required_parameters = [
        parameter
        for parameter in parameters
        if parameter.type != "optional_parameter"
        and not parameter.child_by_field_name("value")
        and not find_child(parameter, "rest_pattern")
    ]
    if required_parameters:
        yield build_insertion("add-parameter", name, required_parameters[-1].end_byte, f", {new_parameter}")
    else:
        text = new_parameter + (", " if parameters else "")
        yield build_insertion("add-parameter", name, parameter_list.start_byte + 1, text)


def mutate_rust_declaration(category: str, node: Node, name: Node) -> Iterator[Candidate]:
    yield build_removal(f"remove-{category}", name, node)
    yield build_rename(f"rename-{category}", name)
    if visibility := find_child(node, "visibility_modifier"):
        yield f"hide-{category}", name, visibility.start_byte, visibility.end_byte + 1, ""


def mutate_rust_export(declaration: Node, tree: Node) -> Iterator[Candidate]:
    """Remove each name of the `pub use` tree `tree`."""
    if use_list := tree.child_by_field_name("list"):
        for child in use_list.named_children:
            yield from mutate_rust_export(declaration, child)
    elif tree.type in ("identifier", "scoped_identifier", "use_as_clause"):
        name = tree.child_by_field_name("alias") or tree.child_by_field_name("name") or tree
        yield build_removal("remove-export", name, declaration if tree.parent == declaration else tree)


def mutate_rust_node(node: Node, parent: Node) -> Iterator[Candidate]:
    if node.type == "use_declaration" and find_child(node, "visibility_modifier"):
        yield from mutate_rust_export(node, node.children_by_field_name("argument")[0])
    if not (name := node.child_by_field_name("name")):
        return
    if node.type == "field_declaration":
        yield from mutate_rust_declaration("field", node, name)
    elif node.type == "enum_variant":
        yield from mutate_rust_declaration("variant", node, name)
    elif node.type in RUST_ITEMS:
        is_member = parent.parent is not None and parent.parent.type in ("impl_item", "trait_item")
        yield from mutate_rust_declaration("member" if is_member else "declaration", node, name)
    if node.type in RUST_FUNCTIONS:
        yield from mutate_parameters(name, node.children_by_field_name("parameters")[0], "added_parameter: u32")
    # The doc comments satisfy `#![deny(missing_docs)]`.
    additions = {
        ("struct_item", "field_declaration_list"): ("add-field", "/** Added. */ pub added_field: u32,"),
        ("enum_item", "enum_variant_list"): ("add-variant", "/** Added. */ AddedVariant,"),
        ("trait_item", "declaration_list"): ("add-member", "/** Added. */ fn added_member(&self);"),
    }
    if (body := node.child_by_field_name("body")) and (addition := additions.get((node.type, body.type))):
        yield build_insertion(addition[0], name, body.start_byte + 1, f" {addition[1]}")


def list_union_members(node: Node) -> list[Node]:
    if node.type != "union_type":
        return [node]
    return [member for child in node.named_children for member in list_union_members(child)]


def mutate_typescript_type(node: Node, name: Node) -> Iterator[Candidate]:
    """Add to and remove from the type that `node` declares. A variant is a member of an enum or of a union."""
    body = node.child_by_field_name("body") or node.child_by_field_name("value")
    if body is None:
        return
    body_offset = body.start_byte + 1
    if body.type in ("interface_body", "object_type"):
        yield build_insertion("add-field", name, body_offset, " addedField: number;")
        if any(member.type == "method_signature" for member in body.named_children):
            yield build_insertion("add-member", name, body_offset, " addedMember(): void;")
    elif node.type == "abstract_class_declaration":
        yield build_insertion("add-member", name, body_offset, " abstract addedMember(): void;")
    elif body.type == "enum_body":
        yield build_insertion("add-variant", name, body_offset, " AddedVariant = 9999,")
        for member in body.named_children:
            if member.type != "comment":
                yield build_removal("remove-variant", member.child_by_field_name("name") or member, member)
    elif body.type == "union_type":
        members = [member for member in list_union_members(body) if member.type != "comment"]
        if all(member.type == "literal_type" for member in members):
            yield build_insertion("add-variant", name, body.end_byte, ' | "added-variant"')
            for previous, member in pairwise(members):
                yield "remove-variant", name, previous.end_byte, member.end_byte, ""


def mutate_typescript_declaration(node: Node, statement: Node) -> Iterator[Candidate]:
    """`node` is a top-level declaration, and `statement` is `node` or the `export` around it."""
    declarator = find_child(node, "variable_declarator")
    name = (declarator or node).child_by_field_name("name")
    if name is None or not name.type.endswith("identifier"):
        return
    yield build_removal("remove-declaration", name, statement)
    yield build_rename("rename-declaration", name)
    if statement != node:
        yield "hide-declaration", name, statement.start_byte, node.start_byte, ""
    function = (declarator and declarator.child_by_field_name("value")) or node
    if parameter_list := function.child_by_field_name("parameters"):
        yield from mutate_parameters(name, parameter_list, "addedParameter: number")
    yield from mutate_typescript_type(node, name)


def mutate_typescript_member(node: Node, parent: Node, name: Node) -> Iterator[Candidate]:
    if parameter_list := node.child_by_field_name("parameters"):
        class_name = parent.parent and parent.parent.child_by_field_name("name")
        callee_name = class_name if class_name and get_text(name) == "constructor" else name
        yield from mutate_parameters(callee_name, parameter_list, "addedParameter: number")
    if get_text(name) == "constructor" or not name.type.endswith("identifier"):
        return
    category = "field" if node.type in TYPESCRIPT_FIELDS else "member"
    yield build_removal(f"remove-{category}", name, node)
    yield build_rename(f"rename-{category}", name)
    if parent.type == "class_body" and name.type == "property_identifier":
        modifier = find_child(node, "accessibility_modifier")
        if modifier is None:
            first_token = next(child for child in node.children if child.type != "decorator")
            yield build_insertion(f"hide-{category}", name, first_token.start_byte, "private ")
        elif get_text(modifier) != "private":
            yield f"hide-{category}", name, modifier.start_byte, modifier.end_byte, "private"


def mutate_typescript_node(node: Node, parent: Node) -> Iterator[Candidate]:
    name = node.child_by_field_name("alias") or node.child_by_field_name("name")
    if node.type in TYPESCRIPT_DECLARATIONS and parent.type in ("program", "export_statement"):
        yield from mutate_typescript_declaration(node, node if parent.type == "program" else parent)
    elif name and node.type == "export_specifier":
        yield build_removal("remove-export", name, node)
    elif name and node.type in TYPESCRIPT_METHODS | TYPESCRIPT_FIELDS:
        is_type_alias = parent.parent is not None and parent.parent.type == "type_alias_declaration"
        if parent.type in ("class_body", "interface_body") or is_type_alias:
            yield from mutate_typescript_member(node, parent, name)


def find_candidates(file: str, source: bytes) -> Iterator[Candidate]:
    mutate_node = mutate_rust_node if file.endswith(".rs") else mutate_typescript_node
    pending_nodes = [PARSERS[Path(file).suffix].parse(source).root_node]
    while pending_nodes:
        parent = pending_nodes.pop()
        for node in parent.named_children:
            yield from mutate_node(node, parent)
            pending_nodes.append(node)


def has_syntax_error(file: str, source: bytes) -> bool:
    return PARSERS[Path(file).suffix].parse(source).root_node.has_error


def list_mutations(root: Path) -> list[Mutation]:
    """Return the mutations of declarations whose name occurs elsewhere: in another file, for visibility and exports."""
    files = capture_output("git", "ls-files", "-z", *(f"*{suffix}" for suffix in PARSERS), cwd=root).split("\0")[:-1]
    sources = {file: (root / file).read_bytes() for file in files}
    identifiers = [IDENTIFIER.findall(source) for source in sources.values()]
    occurrence_counts = Counter(identifier for in_file in identifiers for identifier in in_file)
    file_counts = Counter(identifier for in_file in identifiers for identifier in set(in_file))
    mutations = []
    for file, source in sources.items():
        if EXCLUDED_FILE.search(file):
            continue
        for kind, name, start, end, replacement in find_candidates(file, source):
            counts = file_counts if kind.startswith("hide-") else occurrence_counts
            # An export's name also occurs in the file that declares it.
            if (file_counts[name.text] > 2) if kind == "remove-export" else (counts[name.text] > 1):
                mutations.append(Mutation(kind, file, start, end, replacement))
    return mutations
