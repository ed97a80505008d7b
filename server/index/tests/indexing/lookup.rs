use cairn_index::LookupError;

use cairn_index_fixture::snapshot;

const CODE: &str = "
//- src/door.rs
pub struct Door { pub open: bool }
impl Door {
    pub fn close(&self) {
        load_config();
    }
}
pub fn load_config() {}
//- web/window.ts
export class Window { close() {} }
";

#[test]
fn every_way_of_writing_a_symbol_finds_it() {
    let snapshot = snapshot(CODE);
    for query in [
        "Door::close",
        "Door.close()",
        "src/door.rs::close",
        "door.rs::Door::close",
        "door::Door::close",
        "src/door.rs:3",
        "./src/door.rs:4",
    ] {
        assert_eq!(snapshot.address_of(snapshot.lookup(query).unwrap()), "src/door.rs::Door::close", "{query}");
    }
    assert_eq!(snapshot.symbol(snapshot.lookup("Door").unwrap()).line, 1);
}

#[test]
fn an_unclear_symbol_comes_with_its_candidates() {
    let snapshot = snapshot(CODE);
    let addresses = |ids: Vec<_>| ids.into_iter().map(|id| snapshot.address_of(id)).collect::<Vec<_>>();
    let Err(LookupError::Ambiguous(both)) = snapshot.lookup("close") else { panic!("two types have a `close`") };
    assert_eq!(addresses(both), ["src/door.rs::Door::close", "web/window.ts::Window.close"]);
    let Err(LookupError::Unknown(near)) = snapshot.lookup("load_cfg") else { panic!("there is no `load_cfg`") };
    assert_eq!(addresses(near), ["src/door.rs::load_config"]);
    assert_eq!(snapshot.lookup("src/gate.rs::close"), Err(LookupError::UnknownFile("src/gate.rs".to_owned())));
}

#[test]
fn the_files_that_mention_a_name_are_found_however_many_have_changed() {
    let mut random = fastrand::Rng::with_seed(1);
    cairn_index_fixture::register_languages();
    let mut snapshot = cairn_index::Snapshot::from_texts([], None);
    // Small changes are listed beside the table of names, and large ones make it anew.
    for changes in [2_000, 1, 100, 300, 600, 600, 3] {
        let change = |_| {
            let text = format!("f{}(); f{}();", random.u8(..20), random.u8(..20));
            let path = cairn_workspace::RelPath::new(&format!("{}.ts", random.u16(..800))).unwrap();
            (path, (random.u8(..4) > 0).then(|| text.into()))
        };
        snapshot = snapshot.fork((0..changes).map(change).collect::<Vec<_>>());
        for name in (0..20).map(|number| format!("f{number}")) {
            let mut expected = snapshot.source_files();
            expected.retain(|&file| snapshot.text(file).contains(&format!("{name}(")));
            assert!(!expected.is_empty());
            assert_eq!(snapshot.files_mentioning(cairn_language_api::Name::new(&name)).collect::<Vec<_>>(), expected);
        }
    }
}
