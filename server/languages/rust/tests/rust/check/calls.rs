use super::assert_findings;

#[test]
fn reports_wrong_argument_counts() {
    let messages = assert_findings(
        "//- src/lib.rs
        fn add(left: u8, right: u8) -> u8 { left + right }
        struct Pair(u8, u8);
        enum Event { Key(u8), Quit, Move { x: u8 } }
        impl Pair { fn get(&self, index: u8) -> u8 { index } fn create() {} }
        fn run(pair: Pair) {
            add(1); //~ argument-mismatch
            assert_eq!(add(1, 2), add(1, 2, 3)); //~ argument-mismatch
            pair
                .get(); //~ argument-mismatch
            Pair::get(&pair, 1);
            Pair::get(1); //~ argument-mismatch
            pair.create(); //~ argument-mismatch
            Pair(1); //~ argument-mismatch
            Event::Key(1, 2); //~ argument-mismatch
            Event::Quit(1); //~ argument-mismatch
            Event::Move(1); //~ missing-field
            Some(1).map(add); //~ argument-mismatch?
        }",
    );
    assert_eq!(messages[0], "`add` takes 2 arguments, but the call passes 1");
}

#[test]
fn reports_wrong_generic_argument_counts() {
    assert_findings(
        "//- src/lib.rs
        struct Map<'a, K, V = ()>(&'a K, V);
        fn parse<T>() {}
        struct Buffer<const N: usize = 1>;
        struct Table<#[cfg(unix)] S, #[cfg(windows)] S>(S);
        fn run(valid: Map<'_, u8>, buffer: Buffer, table: Table<u8>) {
            let _: Map; //~ argument-mismatch
            let _: Map<u8, u8, u8>; //~ argument-mismatch
            parse::<u8, u8>(); //~ argument-mismatch
        }",
    );
}

#[test]
fn compares_a_call_only_with_declarations_of_its_builds() {
    assert_findings(
        "//- src/lib.rs
        #[cfg(unix)] fn open(mode: u8) {}
        #[cfg(windows)] fn open() {}
        #[cfg(feature = \"a\")] fn connect(port: u8) {}
        #[cfg(feature = \"b\")] fn connect() {}
        fn log(#[cfg(feature = \"a\")] level: u8) {}
        fn trace(level: u8) {}
        extern \"C\" { fn printf(format: *const u8, ...); }
        fn run() {
            #[cfg(unix)] open(1);
            #[cfg(windows)] open();
            #[cfg(windows)] open(1); //~ argument-mismatch
            #[cfg(feature = \"b\")] connect();
            log();
            trace(#[cfg(unix)] 1, #[cfg(windows)] 2);
            printf(0 as _, 1, 2, 3);
        }",
    );
}

#[test]
fn reports_missing_fields_of_literals() {
    assert_findings(
        "//- src/lib.rs
        struct Point { x: u8, y: u8, #[cfg(windows)] handle: u8 }
        union Bits { integer: u32, float: f32 }
        #[cfg(unix)]
        impl Point {
            fn create(x: u8, base: Point) {
                Point { x, y: 0 };
                Point { x, ..base };
                Bits { integer: 0 };
                Self { //~ missing-field
                    x,
                };
            }
        }",
    );
}

#[test]
fn lowers_certainty_where_features_may_exclude_each_other() {
    assert_findings(
        "//- src/lib.rs
        #[cfg(feature = \"a\")] mod a { pub fn connect(port: u8) {} }
        #[cfg(feature = \"b\")] mod b { pub fn connect() {} }
        #[cfg(feature = \"a\")] use a::*;
        #[cfg(feature = \"b\")] use b::*;
        #[cfg(feature = \"b\")] fn run() { connect() } //~ argument-mismatch?",
    );
}
