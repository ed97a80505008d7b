use std::collections::BTreeSet;
use std::path::Path;

use cairn_diagnostics::{Code, compare_snapshots};
use cairn_index::{Index, Snapshot, install};
use cairn_language_api::Certainty;
use cairn_workspace::{Directories, Workspace};

fn list_files_with_certain_findings(snapshot: &Snapshot) -> BTreeSet<String> {
    let has_finding = |&file: &_| {
        install(|| snapshot.check_file(file)).unwrap().iter().any(|finding| finding.certainty == Certainty::Certain)
    };
    snapshot.source_files().into_iter().filter(has_finding).map(|file| snapshot.file(file).path.to_string()).collect()
}

/// Selecting candidates by name must lose nothing that a check of every file finds.
#[test]
fn finds_each_file_that_a_full_check_finds_after_random_edit() {
    cairn_index_fixture::register_languages();
    let home = tempfile::tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(12);
    for name in ["orders-rs", "shortener-ts"] {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(name);
        let base =
            Index::open(Workspace::open(&root, Directories::under(home.path())).unwrap(), None).snapshot().unwrap();
        assert_eq!(list_files_with_certain_findings(&base), BTreeSet::new());
        let symbols: Vec<_> = base.source_files().into_iter().flat_map(|file| base.symbols_in(file)).collect();
        let mut broken_count = 0;
        for _ in 0..40 {
            let (id, symbol) = random.choice(&symbols).unwrap();
            let mut text = base.text(id.file).to_string();
            match random.u8(..3) {
                0 => text.insert(symbol.name_span.end as usize, '2'),
                1 => text.replace_range(symbol.span.range(), ""),
                _ => text.replace_range(
                    symbol.signature.range(),
                    &symbol.signature.of(&text).replacen("pub ", "", 1).replacen("export ", "", 1),
                ),
            }
            let current = base.fork([(base.file(id.file).path.clone(), Some(text.into()))]);
            let report = compare_snapshots(&base, &current);
            if report.diagnostics.iter().any(|diagnostic| diagnostic.code == Code::ParseError) {
                continue;
            }
            let sites = report
                .diagnostics
                .iter()
                .filter(|diagnostic| diagnostic.is_error())
                .flat_map(|diagnostic| &diagnostic.sites);
            let reported_files: BTreeSet<_> = sites.map(|site| site.file.to_string()).collect();
            let expected_files = list_files_with_certain_findings(&current);
            assert!(
                reported_files.is_superset(&expected_files),
                "{}: {expected_files:?}\n{report:#?}",
                base.address_of(*id)
            );
            assert_eq!(
                compare_snapshots(&current, &base).diagnostics.iter().find(|diagnostic| diagnostic.is_error()),
                None
            );
            broken_count += usize::from(!expected_files.is_empty());
        }
        assert!(broken_count >= 10, "only {broken_count} edits of {name} broke anything");
    }
}
