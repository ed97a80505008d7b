//! Name and type resolution for Rust.
//!
//! Manifests give packages (`layout`), `mod` lines give modules (`unit`), imports give names (`names`), and those
//! give signatures (`lower`). Bodies are then inferred one at a time (`infer`). All of it is worked out on demand.

mod check;
mod context;
mod expansion;
mod file;
mod impls;
mod infer;
mod layout;
mod lower;
mod manifest;
mod modules;
mod names;
mod output;
mod parse_errors;
mod scope_traits;
mod standard;
mod ty;
mod unit;

use std::sync::Arc;

use cairn_language_api::{
    Affected, Database, FileChange, FileId, Finding, Name, Resolution, Resolver, Sources, SymbolId, SymbolKind,
};

use self::context::Context;
pub use self::modules::{ModuleFile, Modules};
pub use self::unit::directory_for_children;

#[derive(Default)]
pub struct RustResolver {
    crates: layout::Crates,
}

impl Resolver for RustResolver {
    fn resolve(&self, sources: &Sources, file: FileId) -> Resolution {
        file::resolve(Context { sources, crates: &self.crates }, file)
    }

    fn check(&self, database: &dyn Database, file: FileId, text: &str) -> Vec<Finding> {
        let context = Context { sources: database, crates: &self.crates };
        let mut findings = Vec::from_iter(parse_errors::find_parse_error(context, file, text));
        findings.extend(check::check_file(context, file, text));
        findings
    }

    fn advance(&self, before: &Sources, after: &Sources, changes: &[FileChange]) -> (Arc<dyn Resolver>, Affected) {
        let (crates, affected) = self.crates.advance(before, after, changes);
        (Arc::new(Self { crates }), Affected::Files(affected))
    }

    fn other_names(&self, sources: &Sources, symbol: SymbolId) -> Vec<Name> {
        let context = Context { sources, crates: &self.crates };
        let is_variant = sources.symbol(symbol).kind == SymbolKind::Variant;
        let owner = is_variant.then(|| context.owner(context.find_item(symbol)?)).flatten();
        // `?` and `.into()` construct the variants of such an enum, and their files mention `from`.
        let conversion = owner.filter(|&owner| context.derives_conversions(owner)).map(|_| Name::of("from"));
        expansion::list_invoking_macros(sources, symbol).into_iter().chain(conversion).collect()
    }

    fn without_caches(&self) -> Arc<dyn Resolver> {
        Arc::new(Self { crates: self.crates.without_units() })
    }
}
