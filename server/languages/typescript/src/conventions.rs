//! The conventions of npm packages and their frameworks.

use std::sync::LazyLock;

use cairn_language_api::{Conventions, EntryKind, Flags, RelPath, Sources, Symbol};
use regex::Regex;

const MANIFEST: &str = "package.json";
/// A file-based router serves each exported function of one of these names.
const HTTP_METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
const QUOTES: [char; 3] = ['\'', '"', '`'];

pub(crate) struct TypeScriptConventions;

impl Conventions for TypeScriptConventions {
    fn list_manifests(&self) -> &'static [&'static str] {
        &[MANIFEST, "tsconfig.json"]
    }

    fn list_lock_files(&self) -> &'static [&'static str] {
        &[
            "package-lock.json",
            "npm-shrinkwrap.json",
            "yarn.lock",
            "pnpm-lock.yaml",
            "bun.lock",
            "bun.lockb",
            "deno.lock",
        ]
    }

    fn list_generated_suffixes(&self) -> &'static [&'static str] {
        &[".min.js", "_pb.ts", ".gen.ts"]
    }

    #[rustfmt::skip]
    fn list_stop_words(&self) -> &'static [&'static str] {
        &[
            "const", "export", "function", "private", "protected", "public", "readonly", "return", "self", "undefined",
            "var", "void",
        ]
    }

    fn is_path_keyword(&self, segment: &str) -> bool {
        segment == "prototype"
    }

    fn find_package_description(&self, file_name: &str, text: &str) -> Option<String> {
        let manifest: serde_json::Value =
            self.is_package_manifest(file_name).then(|| serde_json::from_str(text).ok())??;
        Some(manifest.get("description")?.as_str()?.to_owned())
    }

    fn is_package_manifest(&self, file_name: &str) -> bool {
        file_name == MANIFEST
    }

    /// An `index` file beside the manifest, or in the `src` directory beside it.
    fn is_package_root(&self, sources: &Sources, path: &RelPath) -> bool {
        let directory = &path[..path.len() - path.file_name().len()];
        let package = directory.strip_suffix("src/").unwrap_or(directory);
        self.is_directory_index(path.file_name()) && sources.id_of(&format!("{package}{MANIFEST}")).is_some()
    }

    fn is_directory_index(&self, file_name: &str) -> bool {
        file_name.starts_with("index.") || file_name == "mod.ts"
    }

    fn classify_entry_point(&self, symbol: &Symbol, name: &str) -> Option<(EntryKind, Option<String>)> {
        match name {
            _ if symbol.parent.is_some() => None,
            "main" => Some((EntryKind::Main, None)),
            _ if symbol.flags.has(Flags::PUBLIC) && HTTP_METHODS.contains(&name) => {
                Some((EntryKind::Route, Some(name.to_owned())))
            }
            _ => None,
        }
    }

    fn runs_top_level_code(&self) -> bool {
        true
    }

    /// The symbol of a test is named by its quoted title.
    fn find_test_name<'a>(&self, symbol: &Symbol, name: &'a str, _text: &str) -> Option<&'a str> {
        (symbol.kind.is_callable() && name.starts_with(QUOTES)).then(|| name.trim_matches(QUOTES))
    }

    fn may_contain_risk(&self, code: &str) -> bool {
        let is_postfix = |(offset, _)| {
            code[..offset].ends_with(|last: char| last.is_alphanumeric() || matches!(last, '_' | '$' | ')' | ']'))
        };
        code.contains("switch") || code.match_indices('!').any(is_postfix)
    }

    fn find_test_command(&self, read_file: &dyn Fn(&str) -> Option<String>) -> Option<String> {
        let has_tests = |manifest: String| manifest.contains("\"test\":") && !manifest.contains("no test specified");
        if !read_file("package.json").is_some_and(has_tests) {
            return read_file("tsconfig.json").map(|_| "npx tsc --noEmit".to_owned());
        }
        let runners = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun run")];
        let runner = runners.into_iter().find(|(lock_file, _)| read_file(lock_file).is_some());
        Some(format!("{} test", runner.map_or("npm", |(_, runner)| runner)))
    }

    fn list_standard_names(&self) -> &'static str {
        "AbortController AbortSignal ArrayBuffer BigInt RangeError ReadonlyArray RegExp TypeError URLSearchParams \
         WeakMap clearTimeout flatMap forEach node_modules parseInt setInterval setTimeout startsWith toString"
    }

    fn find_declared_name<'a>(&self, line: &'a str) -> Option<&'a str> {
        static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
            let name = "([0-9A-Za-z_$]+)";
            let modifiers = "(?:(?:export|default|declare|async|abstract|static|private|protected|public|const) )*";
            let keyword = format!(r"(?:function\*?|class|interface|enum|type|namespace) {name}");
            let method = format!(r"{name}\([^'`\x22]*\)(?:: [^=;]+)? \{{");
            let constant = format!("^(?:[ \t]*export )?const {name}");
            Regex::new(&format!("^[ \t]*{modifiers}(?:{keyword}|{method})|{constant}")).expect("the pattern is valid")
        });
        let name = DECLARATION.captures(line)?.iter().skip(1).flatten().next()?.as_str();
        (!matches!(name, "if" | "for" | "while" | "switch" | "catch" | "constructor" | "function")).then_some(name)
    }
}
