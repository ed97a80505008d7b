//! What `macro_rules!` invocations expand to.

use cairn_index_fixture::{check, describe, snapshot};
use cairn_language_api::{Certainty, RelPath, SymbolKind, install};

const WORKSPACE_WITH_MODULE_MACRO: &str = r#"
    //- macros/Cargo.toml
    package.name = "macros"
    //- macros/src/lib.rs
    mod modules;
    //- macros/src/modules.rs
    #[macro_export] macro_rules! flatten { [$($name:ident $(,)?)+] => { $(mod $name; pub use $name::*;)+ }; }
    //- app/Cargo.toml
    package.name = "app"
    dependencies.macros.path = "../macros"
    //- app/src/lib.rs
    macros::flatten!(jobs, queue);
    fn run() { work().push(); } //> work = work, push = Queue::push
    //- app/src/jobs.rs
    use macros::flatten;
    flatten!(worker);
    //- app/src/jobs/worker.rs
    pub fn work() -> super::super::Queue { crate::Queue } //> Queue = Queue
    //- app/src/queue.rs
    pub struct Queue;
    impl Queue { pub fn push(&self) {} }
"#;

#[test]
fn declares_modules_through_a_macro_of_another_crate() {
    let snapshot = check(WORKSPACE_WITH_MODULE_MACRO);
    let module = snapshot.lookup("app/src/lib.rs::queue").unwrap();
    assert_eq!((snapshot.symbol(module).kind, snapshot.symbol(module).line), (SymbolKind::Module, 1));
}

#[test]
fn expands_again_after_the_macro_changes() {
    let before = snapshot(WORKSPACE_WITH_MODULE_MACRO);
    let describe_work = |snapshot: &cairn_index::Snapshot| {
        let file = snapshot.id_of("app/src/lib.rs").unwrap();
        let text = snapshot.text(file);
        let site = snapshot.sites_in(file).into_iter().find(|site| site.reference.span.of(&text) == "work");
        describe(snapshot, site.unwrap().target)
    };
    assert_eq!(describe_work(&before), "app/src/jobs/worker.rs::work");
    let rules = "#[macro_export] macro_rules! flatten { [$($name:ident $(,)?)+] => { $(mod $name;)+ }; }";
    let after = before.fork([(RelPath::new("macros/src/modules.rs").unwrap(), Some(rules.into()))]);
    assert_eq!(describe_work(&after), "unresolved");
}

#[test]
fn locates_generated_items_at_their_names() {
    check(
        "
        //- src/lib.rs
        #[macro_use] mod macros;
        struct Door;
        impl Door { fn close(&self) {} }
        wrapper!(Hall, Door); //> Door = Door
        struct Config<T> { port: T }
        impl<T> Config<T> { getter!(port -> T); }
        fn run(config: Config<Door>) {
            Hall::create().inner.close(); //> Hall = Hall, create = src/macros.rs::create, close = Door::close
            config.port().close(); //> port = Config::port, close = Door::close
        }
        //- src/macros.rs
        macro_rules! wrapper {
            ($name:ident, $inner:ty) => {
                pub struct $name { pub inner: $inner }
                impl $name { pub fn create() -> Self { loop {} } }
            };
        }
        macro_rules! getter { ($name:ident -> $ty:ty) => { fn $name(&self) -> &$ty { &self.$name } } }
        ",
    );
}

#[test]
fn selects_impls_that_a_recursive_macro_generates() {
    check(
        "
        //- src/lib.rs
        trait Open { type Part; fn open(&self) -> Self::Part; }
        struct Lid;
        impl Lid { fn lift(&self) {} }
        struct Jar;
        struct Can;
        macro_rules! implement {
            () => {};
            ($first:ty $(, $rest:ty)*) => {
                impl $crate::Open for $first { type Part = Lid; fn open(&self) -> Lid { Lid } }
                implement!($($rest),*);
            };
        }
        implement!(Jar, Can);
        fn run() { Can.open().lift(); } //> open = Open::open, lift = Lid::lift
        ",
    );
}

#[test]
fn replaces_items_in_the_input_with_their_expansion() {
    check(
        "
        //- src/lib.rs
        macro_rules! either {
            ($vis:vis enum $name:ident { $($variant:ident),* }) => { $vis enum $name { $($variant($variant)),* } };
        }
        mod parts { pub struct Door; impl Door { pub fn close(&self) {} } }
        use parts::Door;
        either! { pub enum Opening { Door } }
        fn run(opening: Opening) { //> Opening = Opening
            let Opening::Door(door) = opening; //> Door = Opening::Door
            door.close(); //> close = Door::close
        }
        ",
    );
}

#[test]
fn infers_the_type_of_an_expression_macro() {
    check(
        "
        //- src/lib.rs
        #[derive(Default)] struct Door;
        impl Door { fn close(&self) {} }
        struct Window;
        impl Window { fn close(&self) {} }
        macro_rules! unwrap { ($e:expr) => {{ use std::result::Result::*; match $e { Ok(value) => value, Err(_) => return } }} }
        macro_rules! create { ($ty:ty) => { <$ty>::default() }; (second $a:expr => $b:expr) => { unwrap!($b) } }
        fn run(value: Result<Window, ()>, door: Result<Door, ()>) {
            unwrap!(door).close(); //> close = Door::close
            create!(Door).close(); //> close = Door::close
            create!(second door => value.map(|window| window)).close(); //> close = Window::close
        }
        ",
    );
}

#[test]
fn stops_expanding_macros_that_never_end() {
    check(
        "
        //- src/lib.rs
        macro_rules! forever { ($($t:tt)*) => { forever! { $($t)* $($t)* a } forever! { $($t)* } } }
        forever!(a);
        macro_rules! nested { ($e:expr) => { nested!($e) + nested!($e) } }
        fn run() { nested!(run()); } //> run = run
        ",
    );
}

#[test]
fn keeps_every_arm_of_cfg_select() {
    let snapshot = check(
        r#"
        //- src/lib.rs
        cfg_select! {
            windows => { mod windows; pub use windows::*; }
            all(target_os = "macos", feature = "a") => {}
            _ => { mod unix; pub use unix::*; }
        }
        fn start() {
            open(); //> open = src/unix.rs::open
            cfg_select! { unix => open(), _ => { open() } }.close(); //> close = Handle::close
        }
        //- src/unix.rs
        pub struct Handle;
        impl Handle { pub fn close(&self) {} }
        pub fn open() -> Handle { Handle }
        //- src/windows.rs
        pub fn open() {}
        "#,
    );
    assert_eq!(snapshot.uses_of(&[snapshot.lookup("src/windows.rs::open").unwrap()]).sites.len(), 3);
}

#[test]
fn matches_a_doc_comment_as_an_attribute() {
    check(
        "
        //- src/lib.rs
        macro_rules! function {
            ($name:ident) => { function!(
                /// Documented.
                $name
            ); };
            ($(#[$attribute:meta])+ $name:ident) => { $(#[$attribute])+ fn $name() {} };
        }
        function!(open);
        fn run() { open(); } //> open = open
        ",
    );
}

#[test]
fn resolves_arguments_with_the_variables_that_the_macro_binds() {
    check(
        "
        //- src/lib.rs
        struct Door { width: u8 }
        impl Door { fn close(&self) {} }
        struct Window;
        impl Window { fn close(&self) {} }
        macro_rules! with { ($value:expr, $name:pat => $body:expr) => {{ let $name = $value; $body }} }
        macro_rules! get { ($value:expr, $field:ident) => { $value.$field } }
        fn run(door: Door, inner: Window) {
            with!(door, inner => inner.close()); //> close = Door::close
            get!(door, width); //> width = Door::width
        }
        ",
    );
}

#[test]
fn guesses_that_a_macro_of_a_dependency_unwraps_its_argument() {
    check(
        "
        //- src/lib.rs
        struct Door;
        impl Door { fn close(&self) {} }
        struct Window;
        impl Window { fn close(&self) {} }
        fn run(door: Option<Door>, window: Result<Window, ()>) {
            let door = must!(door);
            door.close(); //> close = Door::close?
            log!(window);
            Window.close(); //> close = Window::close
        }
        ",
    );
}

#[test]
fn follows_a_path_from_a_crate_name_in_a_template() {
    let before = check(
        "
        //- macros/Cargo.toml
        package.name = 'macros'
        //- macros/src/lib.rs
        #[macro_export] macro_rules! emit {
            () => { std::mem::drop(other::Event); }; //> drop = external, Event = unresolved
            ($name:ident) => { shared_types::Event::$name }; //> Event = Event
        }
        //- shared/Cargo.toml
        package.name = 'shared-types'
        //- shared/src/lib.rs
        pub enum Event { Quit }
        ",
    );
    let text = "pub struct Other; pub enum Event { Quit }";
    let after = before.fork([(RelPath::new("shared/src/lib.rs").unwrap(), Some(text.into()))]);
    assert_eq!(after.uses_of(&[after.lookup("Event").unwrap()]).sites.len(), 1);
}

#[test]
fn reports_a_generated_module_that_has_no_file() {
    let snapshot = snapshot(WORKSPACE_WITH_MODULE_MACRO).fork([(RelPath::new("app/src/queue.rs").unwrap(), None)]);
    let findings = install(|| snapshot.check_file(snapshot.id_of("app/src/lib.rs").unwrap())).unwrap();
    let certain = findings.iter().filter(|finding| finding.certainty == Certainty::Certain);
    assert_eq!(certain.map(|finding| &finding.message).collect::<Vec<_>>(), ["the module `queue` has no file"]);
}

#[test]
fn is_certain_of_a_missing_name_only_if_every_invocation_is_expanded() {
    let get_certainty = |invocation: &str| {
        let macros = "macro_rules! function { ($name:ident) => { fn $name() {} } }";
        let code = format!("{macros}\n{invocation}\nfn run() {{ close() }}");
        let snapshot = snapshot(&format!("//- Cargo.toml\npackage.name = 'app'\n//- src/lib.rs\n{code}"));
        let findings = install(|| snapshot.check_file(snapshot.id_of("src/lib.rs").unwrap())).unwrap();
        findings.iter().any(|finding| finding.certainty == Certainty::Certain && finding.message.contains("close"))
    };
    let invocations = ["function!(open);", "function!(close);", "function!(no rule);", "include!(\"a.rs\");"];
    assert_eq!(invocations.map(get_certainty), [true, false, false, false]);
}

#[test]
fn gives_a_forwarded_name_only_the_meaning_that_it_ends_up_with() {
    check(
        "
        //- src/lib.rs
        struct Item;
        fn width() {}
        macro_rules! inner { ($parameter:ident $field:ident) => { struct Wrapper<$parameter> { $field: $parameter } } }
        macro_rules! outer { ($($name:ident),*) => { inner!($($name)*); } }
        outer!(Item, width); //> Item = external, width = external
        ",
    );
}

#[test]
fn exports_a_macro_that_another_macro_marks_as_exported() {
    check(
        "
        //- src/lib.rs
        mod macros {
            macro_rules! export { ($item:item) => { #[macro_export] $item } }
            export! { macro_rules! choose { () => {} } }
        }
        fn run() { crate::choose!(); } //> choose = choose
        ",
    );
}

#[test]
fn resolves_a_redefined_macro_to_the_definition_before_the_use() {
    let snapshot = check(
        "
        //- src/lib.rs
        fn run() {
            macro_rules! pick { () => { 1 } }
            pick!(); //> pick = src/lib.rs:2
            macro_rules! pick { () => { 2 } }
            pick!(); //> pick = src/lib.rs:4
        }
        ",
    );
    assert_eq!(snapshot.uses_of(&[snapshot.lookup("src/lib.rs:4").unwrap()]).sites.len(), 1);
}

#[test]
fn attributes_a_call_in_a_template_to_the_generated_function() {
    let snapshot = snapshot(
        "
        //- src/lib.rs
        macro_rules! id { ($name:ident) => { struct $name; impl $name { fn create() { work() } } } }
        id!(UserId);
        fn work() {}
        ",
    );
    let calls = snapshot.uses_of(&[snapshot.lookup("work").unwrap()]).implicit;
    assert_eq!(calls.iter().map(|call| call.container()).collect::<Vec<_>>(), [snapshot.lookup("create").ok()]);
}

#[test]
fn requires_no_trait_member_that_a_macro_may_give_a_body() {
    let snapshot = snapshot(
        "
        //- Cargo.toml
        package.name = 'app'
        //- src/lib.rs
        macro_rules! provide { (fn $name:ident(&self);) => { fn $name(&self) {} } }
        trait Extension { provide! { fn read(&self); } }
        impl Extension for u8 {}
        ",
    );
    let findings = install(|| snapshot.check_file(snapshot.id_of("src/lib.rs").unwrap())).unwrap();
    assert!(findings.iter().all(|finding| finding.certainty != Certainty::Certain), "{findings:?}");
}
