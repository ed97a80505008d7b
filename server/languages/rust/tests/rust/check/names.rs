use super::assert_findings;

#[test]
fn reports_undefined_names_imports_and_modules() {
    let messages = assert_findings(
        "//- src/lib.rs
        mod present;
        mod absent; //~ undefined-name
        use present::{
            Shape,
            gone, //~ undefined-name
            Shape::Oval, //~ undefined-name
        };
        pub use crate::nowhere::Thing; //~ undefined-name
        fn run(shape: Unknown) { //~ undefined-name
            gone();
            absent::anything();
            missing(); //~ undefined-name
            present::missing(); //~ undefined-name
            let _ = Shape::Square; //~ undefined-name
            let _ = Shape::Box { side: 1 }; //~ undefined-name
            println!(\"{}\", variable); //~ undefined-name
            log!(1); //~ undefined-name
            let _ = (u8::MAX, std::anything::at_all(), Shape::Circle);
        }
        //- src/present.rs
        pub enum Shape { Circle }",
    );
    assert!(messages.contains(&"`gone` is not defined in the module `present`".to_owned()), "{messages:?}");
}

#[test]
fn reports_undefined_members() {
    assert_findings(
        "//- src/lib.rs
        #[derive(Clone)]
        struct Point { x: u32 }
        struct Pair(u32);
        trait Draw { type Output; fn draw(&self); }
        impl Point { fn new() -> Self { Point { x: 0 } } }
        fn run<T: Draw>(point: &Point, pair: Pair, generic: T, dynamic: &dyn Draw) {
            point.clone().x;
            point.y; //~ undefined-name
            pair.1; //~ undefined-name
            point.shift(); //~ undefined-name
            generic.paint(); //~ undefined-name
            dynamic.paint(); //~ undefined-name
            Point::origin(); //~ undefined-name
            Point::new().z; //~ undefined-name
            let _ = Point { y: 1 }; //~ undefined-name
            let _: T::Input; //~ undefined-name?
        }",
    );
}

#[test]
fn lowers_certainty_where_a_scope_is_incomplete() {
    assert_findings(
        "//- Cargo.toml
        [package]
        name = \"app\"
        [dependencies]
        dep = \"1\"
        //- src/lib.rs
        mod glob {
            use dep::*;
            fn run() { anything(); } //~ undefined-name?
        }
        mod generated {
            dep::generate!();
            fn run() { anything(); } //~ undefined-name?
        }
        mod derived {
            #[derive(dep::Builder)]
            pub struct Options;
            fn run() -> OptionsBuilder { //~ undefined-name?
                Options::generated() //~ undefined-name?
            }
        }
        mod extension {
            use dep::Pipe;
            struct Plain;
            fn run(plain: Plain) { plain.pipe(); } //~ undefined-name?
        }
        mod borrowed {
            struct Writer;
            impl dep::Write for &mut Writer {
                fn flush(self) { self.provided() } //~ undefined-name?
            }
        }
        fn list() { vec![Some(dep::pollfd { events: 0 })]; }
        fn bind() {
            dep::declare!(value); //~ undefined-name?
            drop(value); //~ undefined-name?
        }
        //- src/undeclared.rs
        fn run() { anything(); } //~ undefined-name??",
    );
}

#[test]
fn accepts_capitalized_variables_and_constant_arguments() {
    assert_findings(
        "//- src/lib.rs
        const SIZE: usize = 1;
        struct Buffer<const N: usize>;
        fn run(buffer: Buffer<SIZE>, pair: (u8, u8)) -> u8 {
            let (A, _) = pair;
            A
        }",
    );
}

#[test]
fn reports_duplicates_unless_cfg_separates_them() {
    assert_findings(
        "//- src/lib.rs
        mod inner { pub fn imported() {} }
        use inner::imported;
        fn imported() {} //~ duplicate-definition
        fn twice() {}
        fn twice() {} //~ duplicate-definition
        struct twice { field: u8 }
        #[cfg(feature = \"a\")] fn selected() {}
        #[cfg(feature = \"b\")] fn selected() {}
        enum Kind { One, One } //~ duplicate-definition
        const _: () = ();
        const _: () = ();",
    );
}

#[test]
fn reports_an_item_that_the_default_build_lacks() {
    assert_findings(
        "//- src/lib.rs
        #[cfg(test)] fn helper() {}
        fn run() { helper() } //~ undefined-name?
        #[test] fn passes() { helper() }
        #[cfg(windows)] fn open() {}
        fn portable() { open() } //~ undefined-name?
        #[cfg(windows)] fn native() { open() }",
    );
}

#[test]
fn reports_undefined_variables_in_shorthands_and_format_strings() {
    assert_findings(
        "//- src/lib.rs
        struct Point { x: u8 }
        impl Point {
            fn create(y: u8) -> Point {
                println!(\"{y} {{text}} \\u{E000} {}\", \"{text}\");
                println!(\"{x}\"); //~ undefined-name
                self.x; //~ undefined-name
                Point { x } //~ undefined-name
            }
        }",
    );
}

#[test]
fn checks_uses_of_items_that_a_macro_declares() {
    assert_findings(
        "//- src/lib.rs
        macro_rules! getter { ($name:ident) => { fn $name(index: u8) {} } }
        getter!(first);
        fn run() {
            first(0);
            first(); //~ argument-mismatch
            second(0); //~ undefined-name
        }",
    );
}

#[test]
fn finds_an_imported_type_after_many_impls_for_it() {
    let impls = "impl Table {}\n".repeat(100);
    assert_findings(&format!("//- src/lib.rs\nmod store {{ pub struct Table; }}\nuse store::Table;\n{impls}"));
}
