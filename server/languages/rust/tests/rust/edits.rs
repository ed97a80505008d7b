use cairn_index::Snapshot;
use cairn_language_api::RelPath;

use cairn_index_fixture::{describe, snapshot};

const WORKSPACE: &str = "
    //- base/Cargo.toml
    package.name = 'base'
    //- base/src/lib.rs
    pub mod later;
    //- base/tests/try.rs
    fn test() {}
    //- app/Cargo.toml
    dependencies.base.path = '../base'
    //- app/src/lib.rs
    fn run() { base::later::work() }
    //- apart/Cargo.toml
    //- apart/src/lib.rs
    fn alone() {}
";

fn write(snapshot: &Snapshot, path: &str, text: Option<&str>) -> Snapshot {
    snapshot.totals();
    snapshot.fork([(RelPath::new(path).unwrap(), text.map(Into::into))])
}

#[test]
fn an_edit_keeps_what_it_cannot_affect() {
    let kept = |path, text| {
        let fork = write(&snapshot(WORKSPACE), path, Some(text));
        let kept = fork.source_files().into_iter().filter(|&file| fork.is_resolved(file));
        kept.map(|file| fork.file(file).path.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(kept("base/src/lib.rs", "fn other() {}"), ["apart/src/lib.rs"]);
    assert_eq!(kept("base/tests/try.rs", "fn other() {}"), ["apart/src/lib.rs", "app/src/lib.rs", "base/src/lib.rs"]);
}

#[test]
fn a_dependent_crate_sees_files_and_manifests_come_and_go() {
    let target = |snapshot: &Snapshot| {
        describe(snapshot, snapshot.sites_in(snapshot.id_of("app/src/lib.rs").unwrap()).last().unwrap().target)
    };
    let before = snapshot(WORKSPACE);
    let added = write(&before, "base/src/later.rs", Some("pub fn work() {}"));
    assert!(target(&added).ends_with("work"));
    assert_eq!(target(&before), "unresolved");
    assert_eq!(target(&write(&added, "base/src/later.rs", None)), "unresolved");
    assert_eq!(target(&write(&added, "app/Cargo.toml", Some("dependencies.base = '1'"))), "external");
}
