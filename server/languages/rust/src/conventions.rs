//! The conventions of Cargo projects.

use cairn_language_api::{
    AttributeKind, Conventions, EntryKind, FileSyntax, Flags, RelPath, Sources, Span, Symbol, SymbolKind,
};

use crate::syntax::{Header, TokenKind, Tokens};

const MANIFEST: &str = "Cargo.toml";

pub(crate) struct RustConventions;

impl Conventions for RustConventions {
    fn list_manifests(&self) -> &'static [&'static str] {
        &[MANIFEST]
    }

    fn list_lock_files(&self) -> &'static [&'static str] {
        &["Cargo.lock"]
    }

    fn list_generated_suffixes(&self) -> &'static [&'static str] {
        &[".pb.rs"]
    }

    fn list_stop_words(&self) -> &'static [&'static str] {
        &["Self", "const", "crate", "fn", "impl", "mut", "pub", "return", "self", "struct"]
    }

    fn is_path_keyword(&self, segment: &str) -> bool {
        matches!(segment, "crate" | "self" | "super")
    }

    fn unescape_identifier<'a>(&self, identifier: &'a str) -> &'a str {
        identifier.trim_start_matches("r#")
    }

    fn find_package_description(&self, file_name: &str, text: &str) -> Option<String> {
        let manifest: toml::Table = self.is_package_manifest(file_name).then(|| text.parse().ok())??;
        let package = manifest.get("package").or_else(|| manifest.get("workspace")?.get("package"))?;
        Some(package.get("description")?.as_str()?.to_owned())
    }

    fn is_package_manifest(&self, file_name: &str) -> bool {
        file_name == MANIFEST
    }

    fn is_package_root(&self, _sources: &Sources, path: &RelPath) -> bool {
        path.file_name() == "lib.rs"
    }

    fn is_directory_index(&self, file_name: &str) -> bool {
        matches!(file_name, "mod.rs" | "lib.rs")
    }

    fn get_submodule_directory<'a>(&self, path: &'a str) -> Option<&'a str> {
        path.strip_suffix(".rs")
    }

    fn classify_entry_point(&self, symbol: &Symbol, name: &str) -> Option<(EntryKind, Option<String>)> {
        (symbol.parent.is_none() && name == "main").then_some((EntryKind::Main, None))
    }

    fn runs_top_level_code(&self) -> bool {
        false
    }

    fn find_test_name<'a>(&self, symbol: &Symbol, name: &'a str, text: &str) -> Option<&'a str> {
        if symbol.kind != SymbolKind::Function || !symbol.flags.has(Flags::DECORATED) {
            return None;
        }
        let tokens = Tokens::new(Span { start: symbol.span.start, end: symbol.signature.start }.of(text));
        let is_test_attribute = |opener: usize| {
            let mut path = tokens.inside(opener).take_while(|&index| !matches!(tokens.text(index), "(" | "="));
            path.any(|index| tokens.text(index).contains("test"))
        };
        let mut attributes = tokens.level(0..tokens.count()).filter_map(|index| tokens.attribute(index));
        (attributes.any(is_test_attribute) || Header::before(&tokens, tokens.count()).has("test")).then_some(name)
    }

    fn may_contain_risk(&self, code: &str) -> bool {
        ["unwrap", "expect", "match"].iter().any(|word| code.contains(word))
    }

    fn is_serialized(&self, syntax: &FileSyntax, text: &str, symbol: &Symbol) -> bool {
        let attributes = syntax.get_attributes(symbol).iter().filter(|attribute| attribute.kind != AttributeKind::Hint);
        let mut tokens = attributes.flat_map(|attribute| syntax.get_tokens(attribute.span));
        tokens.any(|token| ["Serialize", "Deserialize"].iter().any(|derive| token.span.of(text).contains(derive)))
    }

    fn find_serialized_name<'a>(&self, syntax: &FileSyntax, text: &'a str, field: &Symbol) -> Option<&'a str> {
        let tokens = syntax.get_attributes(field).iter().map(|attribute| syntax.get_tokens(attribute.span));
        let mut triples = tokens.flat_map(|tokens| tokens.array_windows());
        triples.find_map(|[key, _, value]| {
            syntax.find_string(value.span).filter(|_| key.span.of(text) == "rename").map(|name| name.content.of(text))
        })
    }

    fn find_test_command(&self, read_file: &dyn Fn(&str) -> Option<String>) -> Option<String> {
        let has_members = read_file(MANIFEST)?.contains("members");
        Some(if has_members { "cargo test --workspace" } else { "cargo test" }.to_owned())
    }

    fn list_standard_names(&self) -> &'static str {
        "AsRef AtomicBool AtomicU64 AtomicUsize BTreeMap BTreeSet BinaryHeap BufReader BufWriter ExitCode FromStr \
         HashMap HashSet IntoIterator LazyLock OnceCell OnceLock OsString PartialEq PartialOrd PathBuf RefCell RwLock \
         SystemTime ToString TryFrom VecDeque and_then as_ref as_str assert_eq checked_add checked_mul checked_sub \
         filter_map flat_map into_iter is_empty map_err ok_or or_default or_insert saturating_add saturating_sub \
         sort_by sort_by_key starts_with to_owned to_string unwrap_or unwrap_or_default unwrap_or_else"
    }

    fn find_declared_name<'a>(&self, line: &'a str) -> Option<&'a str> {
        let tokens = Tokens::new(line);
        let is_declaration = |&keyword: &usize| {
            let is_keyword = match tokens.text(keyword) {
                "fn" | "struct" | "enum" | "trait" | "type" | "mod" | "static" => true,
                "const" => tokens.text(keyword + 1) != "fn",
                _ => false,
            };
            is_keyword && Header::before(&tokens, keyword).attributes.start == 0
        };
        let keyword = tokens.level(0..tokens.count()).find(is_declaration)?;
        let name = keyword + 1 + usize::from(tokens.text(keyword + 1) == "mut");
        (tokens.kind(name) == TokenKind::Name).then(|| tokens.name(name))
    }
}
