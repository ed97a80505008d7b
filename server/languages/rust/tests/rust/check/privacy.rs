use super::assert_findings;

#[test]
fn reports_private_items_members_and_constructors() {
    assert_findings(
        "//- src/lib.rs
        mod store {
            fn hidden() {}
            mod inner { pub fn open() {} }
            use inner::open;
            pub struct Id(u32);
            pub struct Row { pub key: u32, value: u32 }
            impl Row { fn secret(&self) {} fn create() {} }
        }
        use store::hidden; //~ private-access
        use store::open; //~ private-access
        fn run(row: store::Row, id: store::Id) {
            store::inner::open(); //~ private-access
            store::Id(1); //~ private-access
            id.0; //~ private-access
            row.key;
            row.value; //~ private-access
            row.secret(); //~ private-access
            store::Row::create(); //~ private-access
            let store::Row { value, .. } = row; //~ private-access
            store::Row { key: 1, ..row }; //~ private-access
        }
        mod glob {
            use crate::store::*;
            fn run() { hidden() } //~ private-access
        }",
    );
}

#[test]
fn applies_restricted_visibilities() {
    assert_findings(
        "//- src/lib.rs
        pub mod a {
            pub mod b {
                pub mod c {
                    pub(super) fn in_b() {}
                    pub(in crate::a) fn in_a() {}
                    pub(in super::super) fn also_in_a() {}
                    pub(crate) fn in_crate() {}
                }
                pub(crate) use c::in_crate;
                pub use c::in_crate as public; //~ private-access
            }
            fn run() {
                b::c::in_b(); //~ private-access
                b::c::in_a();
                b::c::also_in_a();
            }
        }
        fn run() {
            a::b::c::in_a(); //~ private-access
            a::b::c::also_in_a(); //~ private-access
            a::b::in_crate();
        }",
    );
}

#[test]
fn treats_a_binary_as_another_crate_than_its_library() {
    assert_findings(
        "//- src/lib.rs
        mod inner { pub(crate) fn internal() {} pub fn public() {} }
        pub use inner::*;
        pub struct Config { pub(crate) level: u8 }
        impl Config { pub(crate) fn reset(&self) {} }
        //- src/main.rs
        fn run(config: app::Config) {
            app::public();
            app::internal(); //~ private-access
            config.level; //~ private-access
            config.reset(); //~ private-access
        }",
    );
}

#[test]
fn accepts_crate_visibility_in_a_module_that_two_crates_declare() {
    assert_findings(
        "//- src/lib.rs
        mod shared;
        //- src/shared.rs
        pub(crate) fn internal() {}
        //- src/main.rs
        mod shared;
        fn main() { shared::internal() }",
    );
}
