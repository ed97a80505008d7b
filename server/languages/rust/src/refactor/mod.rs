//! Renaming and moving in Rust.

mod attribute_sites;
mod attributes;
mod case_styles;
mod collisions;
mod derived_names;
mod docs;
mod fixed_names;
mod hidden_uses;
mod module_files;
mod module_macros;
mod module_tree;
mod pasted_names;
mod path_strings;
mod paths;
mod privacy;
mod private_imports;
mod redeclare;
mod rename;
mod reparent;
mod tokens;
mod type_reach;
mod unresolved;

use cairn_language_api::refactor::{RefactorError, Refactorings, Rename, Rewrite};
use cairn_language_api::{Database, RelPath, SymbolId, SymbolKind};

pub(crate) struct RustRefactorings;

impl Refactorings for RustRefactorings {
    fn adjust_rename(&self, rename: &mut Rename) -> Result<(), RefactorError> {
        rename::adjust_rename(rename)
    }

    fn adjust_moves(&self, rewrite: &mut Rewrite) -> Result<(), RefactorError> {
        let misplaced_modules = module_files::update_module_files(rewrite)?;
        reparent::reparent_modules(rewrite, &misplaced_modules)
    }

    fn is_valid_name(&self, name: &str) -> bool {
        tokens::is_valid_name(name)
    }

    fn unescape_name<'a>(&self, name: &'a str) -> &'a str {
        name.trim_start_matches("r#")
    }

    fn may_share_name(&self, left: SymbolKind, right: SymbolKind) -> bool {
        [SymbolKind::Field, SymbolKind::Module].into_iter().any(|kind| (left == kind) != (right == kind))
    }

    /// One type may have many impls.
    fn have_same_owner(&self, database: &dyn Database, left: SymbolId, right: SymbolId) -> bool {
        let get_owner_name = |member| database.parent_of(member).map(|owner| database.qualified_name_of(owner));
        get_owner_name(left) == get_owner_name(right)
    }

    /// A compiled template can use any item, and its file is not named in full anywhere.
    fn may_embed_reference(&self, database: &dyn Database, path: &RelPath, text: &str, _symbol: SymbolId) -> bool {
        let directories = std::iter::successors(path.parent(), RelPath::parent);
        let packages = directories
            .filter(|directory| directory.file_name() == "templates")
            .filter_map(|directory| directory.parent());
        let mut manifests = packages.filter_map(|package| {
            database.file(database.id_of(&package.join("Cargo.toml").ok()?)?).manifest.as_deref()
        });
        let has_engine =
            |manifest: &str| ["askama", "rinja", "sailfish", "ructe"].iter().any(|engine| manifest.contains(engine));
        path.ends_with(".rs.in")
            || ["{{", "{%", "<%", "@"].iter().any(|marker| text.contains(marker)) && manifests.any(has_engine)
    }

    fn affects_other_moves(&self, path: &RelPath) -> bool {
        matches!(path.extension(), Some("rs" | "toml"))
    }
}
