use cairn_index::Target;

use cairn_index_fixture::check;

#[test]
fn modules_are_found_by_name_by_directory_and_by_path() {
    check(
        r#"
        //- src/lib.rs
        mod flat;
        mod inline { pub mod deep; }
        #[path = "other/place.rs"] mod renamed;
        fn top() {
            flat::child::one(); inline::deep::two(); //> one = one, two = two
            self::renamed::beside::three(); //> three = three
        }
        //- src/flat.rs
        pub mod child;
        //- src/flat/child.rs
        pub fn one() { super::super::top(); crate::top(); } //> top = top
        //- src/inline/deep/mod.rs
        pub fn two() {}
        //- src/other/place.rs
        pub mod beside;
        //- src/other/beside.rs
        pub fn three() {}
        "#,
    );
}

#[test]
fn imports_follow_lists_aliases_reexports_and_globs_that_form_a_cycle() {
    check(
        "
        //- src/lib.rs
        mod a { pub use crate::b::*; pub fn first() {} fn hidden() {} }
        mod b { pub use crate::a::*; pub enum Kind { Round } pub fn hidden() {} }
        mod spawn { pub fn spawn() {} }
        pub use spawn::spawn;
        mod user {
            use crate::{b::{self, first as start}, a::*}; //> first = first, start = first
            use Kind::*;
            fn run() {
                start(); b::first(); //> start = first, first = first
                let _ = Round; //> Round = Kind::Round
                crate::spawn(); //> spawn = spawn::spawn
                nowhere(); //> nowhere = unresolved
            }
        }
        ",
    );
}

#[test]
fn the_nearest_declaration_wins() {
    let snapshot = check(
        "
        //- src/lib.rs
        fn work() {}
        fn outer() {
            work(); //> work = src/lib.rs:4
            fn work() {}
        }
        fn shadowed(work: fn()) { work(); }
        ",
    );
    assert!(snapshot.uses_of(&[snapshot.lookup("src/lib.rs:1").unwrap()]).sites.is_empty());
}

#[test]
fn crates_are_linked_as_their_manifests_say() {
    check(
        r#"
        //- Cargo.toml
        [workspace.dependencies]
        shared-core = { path = "core" }
        [patch.crates-io]
        patched = { path = "patched" }
        //- core/Cargo.toml
        [package]
        name = "shared-core"
        [lib]
        path = "lib.rs"
        //- core/lib.rs
        pub fn one() {}
        //- patched/Cargo.toml
        [package]
        name = "patched"
        //- patched/src/lib.rs
        pub fn two() {}
        //- app/Cargo.toml
        [package]
        name = "app"
        [dependencies]
        shared-core.workspace = true
        other = { package = "patched", version = "1" }
        remote = "1"
        //- app/src/lib.rs
        pub fn three() {
            shared_core::one(); other::two(); //> one = one, two = two
            remote::one(); //> one = external
        }
        //- app/tests/try.rs
        fn test() { app::three(); } //> three = three
        "#,
    );
}

#[test]
fn of_declarations_under_different_cfgs_each_user_gets_its_own_and_shared_users_get_both() {
    let snapshot = check(
        "
        //- src/lib.rs
        #[cfg(windows)] fn open() {}
        #[cfg(unix)] fn open() {}
        fn anywhere() { open(); } //> open = src/lib.rs:2
        #[cfg(windows)] fn there() { open(); } //> open = src/lib.rs:1
        ",
    );
    let users = |line| snapshot.uses_of(&[snapshot.lookup(line).unwrap()]).sites.len();
    assert_eq!((users("src/lib.rs:1"), users("src/lib.rs:2")), (2, 1));
}

#[test]
fn impls_are_related_to_their_traits() {
    let snapshot = check(
        "
        //- src/lib.rs
        trait Shape { fn area(&self); }
        struct Disc;
        impl Shape for Disc { fn area(&self) {} } //> Shape = Shape
        impl Drop for Disc { fn drop(&mut self) {} }
        ",
    );
    let symbol = |name| snapshot.lookup(name).unwrap();
    assert_eq!(snapshot.implementations_of(symbol("Shape::area")), [symbol("Disc::area")]);
    assert_eq!(snapshot.implementations_of(symbol("Shape")), [symbol("src/lib.rs:2")]);
    assert_eq!(snapshot.bases_of(symbol("Disc::drop")), [Target::External]);
}
