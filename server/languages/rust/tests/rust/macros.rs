use cairn_index_fixture::check;

#[test]
fn calls_are_found_in_any_macro_input() {
    check(
        r#"
        //- src/lib.rs
        struct Door;
        impl Door { fn close(&self) -> bool { true } }
        struct Window;
        impl Window { fn close(&self) {} }
        const LIMIT: usize = 1;
        async fn next() -> Option<Door> { None }
        async fn run(door: Door) {
            assert_eq!(vec![Door][0].close(), true, "{}", door.close()); //> close = Door::close
            trace!(target: "x", shut = %door.close(), ?door); //> close = Door::close
            json!({ "a": [door.close()], "b": { "c": door.close() } }); //> close = Door::close
            matches!(next().await, Some(found) if found.close()); //> close = Door::close
            select! { Some(found) = next(), if true => found.close(), else => {} } //> close = Door::close
            println!("{LIMIT} {0:LIMIT$} {{LIMIT}}", 1); //> LIMIT = LIMIT
        }
        case!(name, |window: Window| { window.close() }); //> close = Window::close
        "#,
    );
}

#[test]
fn items_are_found_in_macro_input_under_the_cfg_that_it_gives_them() {
    check(
        "
        //- src/lib.rs
        macro_rules! on_windows { ($($item:item)*) => { $(#[cfg(windows)] $item)* } }
        on_windows! { fn open() {} }
        elsewhere! { fn open() {} mod child; }
        cfg_if! { if #[cfg(windows)] { fn shut() {} } else {
            fn shut() {}
        } }
        bitflags! { struct Mode: u8 { const READ = 1; } }
        impl Mode { fn show(self) {} }
        fn run() {
            open(); shut(); child::inner(); //> open = src/lib.rs:3, shut = src/lib.rs:5, inner = inner
            Mode::READ.show(); //> READ = Mode::READ, show = Mode::show
        }
        //- src/child.rs
        pub fn inner() {}
        ",
    );
}

#[test]
fn a_macro_is_in_scope_where_its_text_or_an_export_puts_it() {
    check(
        "
        //- src/lib.rs
        #[macro_use] mod shared { macro_rules! everywhere { () => { helper() } } } //> helper = unresolved
        mod private { macro_rules! matches { () => {} } #[macro_export] macro_rules! exported { () => {} } }
        fn helper() {
            everywhere!(); crate::exported!(); //> everywhere = everywhere, exported = exported
            matches!(1, 1); //> matches = external
        }
        ",
    );
}

#[test]
fn pinned_fields_and_thread_locals_have_the_types_that_their_macros_give_them() {
    check(
        "
        //- src/lib.rs
        use std::pin::Pin;
        struct Inner;
        impl Inner { fn poll(self: Pin<&mut Self>) {} fn get(&self) {} }
        pin_project! { struct Outer { #[pin] inner: Inner } }
        thread_local! { static CURRENT: Inner = Inner }
        fn run(outer: Pin<&mut Outer>) {
            outer.project().inner.poll(); //> inner = Outer::inner, poll = Inner::poll
            CURRENT.with(|current| current.get()); //> get = Inner::get
        }
        ",
    );
}

#[test]
fn a_template_is_read_as_code_if_every_call_is_in_its_scope() {
    check(
        "
        //- src/lib.rs
        struct Door { width: u8 }
        impl Door { fn new(_: u8) -> Self { loop {} } fn close(&self) {} }
        trait Shut { fn shut(&self); }
        fn helper() {}
        macro_rules! case {
            ($name:ident, $ty:ty, $($size:expr),*) => {
                #[test] fn $name() {
                    $( let door = Door::new($size); door.close(); )* //> new = Door::new, close = Door::close
                    let _ = Door { width: 1 }; //> width = Door::width
                    <$ty>::new(); $name().close(); //> new = unresolved, close = unresolved
                    let helper = || (); helper();
                }
                impl Shut for $ty { fn shut(&self) {} } //> Shut = Shut, shut = unresolved
            };
            ($door:pat) => { $door => helper() }; //> helper = unresolved
        }
        case!(narrow, u8, 1, 2);
        fn run(helper: Door) {
            macro_rules! again { () => { helper.close() } } //> close = unresolved
        }
        ",
    );
}

#[test]
fn a_template_that_other_scopes_may_call_has_only_its_paths_from_the_crate_resolved() {
    check(
        "
        //- src/lib.rs
        pub mod door { pub struct Door {} impl Door { pub fn new() {} } }
        fn helper() {}
        #[macro_export] macro_rules! make {
            () => { $crate::door::Door::new(); helper() }; //> door = door, new = Door::new, helper = unresolved
            ($name:ident) => { let $name: $crate::door::Door; }; //> Door = Door
        }
        mod inline {
            use super::helper;
            macro_rules! inner { () => { helper() } } //> helper = unresolved
            macro_rules! outer { () => { inner!() } }
            mod child { fn helper() { outer!() } }
        }
        mod imported {
            use super::helper;
            macro_rules! m { () => { helper() } } //> helper = unresolved
            pub(crate) use m;
        }
        mod parent {
            use super::helper;
            macro_rules! m { () => { helper() } } //> helper = unresolved
            mod file;
        }
        ",
    );
}

#[test]
fn a_type_in_macro_input_is_found_and_a_bare_module_name_is_left_open() {
    check(
        "
        //- src/lib.rs
        enum Color { Red }
        mod paint {}
        fn run() { parser!(Color); tree!(paint); } //> Color = Color, paint = unresolved
        ",
    );
}
