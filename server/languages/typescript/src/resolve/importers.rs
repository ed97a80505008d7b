//! From files to the files that import them.

use cairn_language_api::{FileId, Sources, list_module_names};
use rustc_hash::FxHashSet;

use super::{TypeScriptResolver, is_relative, specifiers};

/// Resolves only the specifiers that can lead to one of `files`, going by their last segment.
pub(super) fn find_importers(
    resolver: &TypeScriptResolver,
    sources: &Sources,
    files: &[FileId],
) -> Vec<(FileId, FileId)> {
    let targets: FxHashSet<FileId> = files.iter().copied().collect();
    let names: FxHashSet<&str> = files.iter().flat_map(|&file| list_module_names(&sources.file(file).path)).collect();
    let may_be_package_entry = names.contains("index");
    let may_match = |specifier: &str| {
        let [last_name, _] = list_module_names(specifier.trim_end_matches('/'));
        last_name.is_empty() || names.contains(last_name) || may_be_package_entry && !is_relative(specifier)
    };
    let mut pairs = Vec::new();
    for (importer, file) in sources.files() {
        let indexed_specifiers = (0..).zip(file.facts.as_ref().map(specifiers).unwrap_or_default());
        let candidates = indexed_specifiers.filter(|(_, specifier)| may_match(specifier));
        let imported_files = candidates.filter_map(|(index, _)| resolver.imported_file(sources, importer, index));
        pairs.extend(imported_files.filter(|imported| targets.contains(imported)).map(|imported| (importer, imported)));
    }
    pairs
}
