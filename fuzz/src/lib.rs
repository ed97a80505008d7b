//! What the targets for source code share.

use cairn_index::Snapshot;
use cairn_workspace::RelPath;

/// Any text can be indexed and resolved, and gives facts that point into it.
pub fn index(path: &str, text: &str) {
    cairn_index_fixture::register_languages();
    let snapshot = Snapshot::from_texts([(RelPath::new(path).unwrap(), text.into())], None);
    for file in snapshot.source_files() {
        let count = snapshot.symbols_in(file).count() as u32;
        for (id, symbol) in snapshot.symbols_in(file) {
            assert!([symbol.span, symbol.name_span, symbol.signature].iter().all(|it| text.get(it.range()).is_some()));
            assert!(symbol.parent.is_none_or(|parent| parent < id.index));
        }
        for site in snapshot.sites_in(file) {
            assert!(text.get(site.reference.span.range()).is_some());
            assert!(site.reference.container.is_none_or(|container| container < count));
            assert!(site.target.symbol().is_none_or(|target| target.file == file && target.index < count));
        }
    }
}
