//! The module aliases that a bundler's or a test runner's configuration states, read from its syntax tree.
//!
//! No code is run. A path is the strings of its expression joined in order, so `path.resolve(__dirname, "src", "lib")`
//! and `fileURLToPath(new URL("./src/lib", import.meta.url))` both give `src/lib`.

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::Dialect;

/// Bounds the depth of an expression, and a chain of constants.
const MAX_DEPTH: usize = 16;
/// Constants can share their parts, so a path that is longer than any real one is cut off.
const MAX_VISITED_NODES: usize = 256;

/// One entry of `alias` or `moduleNameMapper`.
#[derive(Debug, PartialEq, Eq)]
pub struct AliasEntry {
    pub key: String,
    /// Whether `key` is a regular expression, and not a prefix.
    pub is_regex: bool,
    pub path: String,
}

struct Reader<'a> {
    text: &'a str,
    /// The value of each variable, in any scope.
    variables: FxHashMap<&'a str, Node<'a>>,
    entries: Vec<AliasEntry>,
}

pub fn read_aliases(path: &str, text: &str) -> Vec<AliasEntry> {
    let dialect = Dialect::of_path(path);
    let Ok(tree) = cairn_language_api::parse(dialect.grammar(), &super::repair::repaired(dialect, text)) else {
        return Vec::new();
    };
    let mut reader = Reader { text, variables: FxHashMap::default(), entries: Vec::new() };
    let mut nodes = vec![tree.root_node()];
    let mut index = 0;
    while let Some(&node) = nodes.get(index) {
        if let ("variable_declarator", Some(value)) = (node.kind(), node.child_by_field_name("value")) {
            reader.variables.insert(reader.get_field_text(node, "name"), value);
        }
        nodes.extend(list_children(node));
        index += 1;
    }
    nodes.into_iter().for_each(|node| reader.read_setting(node));
    reader.entries
}

fn list_children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

impl<'a> Reader<'a> {
    fn get_text(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn get_field_text(&self, node: Node, field: &str) -> &'a str {
        node.child_by_field_name(field).map_or("", |child| self.get_text(child).trim_matches(['"', '\'']))
    }

    /// Reads `node` if it is `alias: …`, `….alias = …`, `….alias["key"] = …` or `….alias.set(…)`.
    fn read_setting(&mut self, node: Node<'a>) {
        let (name, value) = match node.kind() {
            "pair" => (self.get_field_text(node, "key"), node.child_by_field_name("value")),
            "shorthand_property_identifier" => (self.get_text(node), Some(node)),
            "assignment_expression" => (self.get_field_text(node, "left"), node.child_by_field_name("right")),
            "call_expression" => (self.get_field_text(node, "function"), node.child_by_field_name("arguments")),
            _ => return,
        };
        let Some(value) = value else { return };
        if name == "moduleNameMapper" || name == "alias" || name.ends_with(".alias") {
            self.read_table(value, name == "moduleNameMapper", 0);
        } else if let Some((_, key)) = name.strip_suffix(']').and_then(|name| name.split_once(".alias[")) {
            self.add_entry(key.trim_matches(['"', '\'']), false, value);
        } else if name.ends_with(".set")
            && name.contains(".alias")
            && let [key, path] = list_children(value)[..]
        {
            self.add_entry(self.get_text(key).trim_matches(['"', '\'']), false, path);
        }
    }

    fn read_table(&mut self, node: Node<'a>, has_regex_keys: bool, depth: usize) {
        match node.kind() {
            _ if depth > MAX_DEPTH => {}
            "identifier" | "shorthand_property_identifier" => {
                // Removed, so that each table is read once.
                if let Some(value) = self.variables.remove(self.get_text(node)) {
                    self.read_table(value, has_regex_keys, depth + 1);
                }
            }
            "pair" => {
                if let Some(path) = node.child_by_field_name("value") {
                    self.add_entry(&self.get_field_text(node, "key").replace("\\\\", "\\"), has_regex_keys, path);
                }
            }
            "object"
                if let (Some(key), Some(path)) =
                    (self.find_value(node, "find"), self.find_value(node, "replacement")) =>
            {
                let is_regex = key.kind() == "regex";
                let key = if is_regex { self.get_field_text(key, "pattern") } else { self.get_text(key) };
                self.add_entry(key.trim_matches(['"', '\'']), is_regex, path);
            }
            _ => list_children(node).into_iter().for_each(|child| self.read_table(child, has_regex_keys, depth + 1)),
        }
    }

    fn find_value(&self, object: Node<'a>, key: &str) -> Option<Node<'a>> {
        let mut pairs = list_children(object).into_iter();
        pairs.find(|&pair| self.get_field_text(pair, "key") == key)?.child_by_field_name("value")
    }

    fn add_entry(&mut self, key: &str, is_regex: bool, value: Node<'a>) {
        let alternatives = if value.kind() == "array" { list_children(value) } else { vec![value] };
        for alternative in alternatives {
            let mut parts = Vec::new();
            self.collect_strings(alternative, &mut parts, &mut { MAX_VISITED_NODES });
            self.entries.push(AliasEntry { key: key.to_owned(), is_regex, path: parts.join("/") });
        }
    }

    fn collect_strings(&self, node: Node<'a>, parts: &mut Vec<&'a str>, remaining_nodes: &mut usize) {
        let Some(remaining) = remaining_nodes.checked_sub(1) else { return };
        *remaining_nodes = remaining;
        let inner = match node.kind() {
            "string_fragment" => return parts.push(self.get_text(node)),
            "identifier" => self.variables.get(self.get_text(node)).copied().into_iter().collect(),
            // The callee is a helper such as `resolve`, whose own strings say where the project is.
            "call_expression" | "new_expression" => node.child_by_field_name("arguments").into_iter().collect(),
            _ => list_children(node),
        };
        inner.into_iter().for_each(|child| self.collect_strings(child, parts, remaining_nodes));
    }
}
