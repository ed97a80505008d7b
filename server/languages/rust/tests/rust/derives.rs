//! Types that flow through derives, extractors and attributes of widely used crates.

use cairn_index_fixture::check;

#[test]
fn resolves_methods_on_what_derived_functions_return() {
    check(
        "
        //- Cargo.toml
        dependencies = { clap = '4', serde = '1', strum = '0', derive_more = '2', bon = '3' }
        //- src/main.rs
        use clap::Parser;
        #[derive(Parser, Default, Clone, serde::Deserialize, bon::Builder)] struct Cli { verbose: bool }
        impl Cli { fn run(&self) {} }
        #[derive(strum::EnumIter)] enum Mode { Fast }
        impl Mode { fn run(&self) {} }
        #[derive(derive_more::Deref)] struct Shared(Cli);
        fn main(shared: Shared) {
            Cli::parse().run(); //> parse = external, run = Cli::run
            Cli::try_parse_from([]).unwrap().run(); //> run = Cli::run
            Cli::default().clone().run(); //> run = Cli::run
            Cli::deserialize(input)?.run(); //> run = Cli::run
            Cli::builder().verbose(true).build().run(); //> verbose = Cli::verbose, run = Cli::run
            Mode::iter().for_each(|mode| mode.run()); //> run = Mode::run
            shared.run(); //> run = Cli::run
        }
        ",
    );
}

#[test]
fn counts_question_mark_as_a_use_of_the_variant_with_from() {
    let snapshot = check(
        "
        //- src/lib.rs
        mod user;
        #[derive(thiserror::Error)] enum Failure { Io(#[from] std::io::Error), Text(String) }
        //- src/user.rs
        fn run() -> Result<(), crate::Failure> { std::fs::read(path)?; Ok(()) } //> Failure = Failure
        ",
    );
    let count_uses = |name| snapshot.uses_of(&[snapshot.lookup(name).unwrap()]).implicit.len();
    assert_eq!(["Failure::Io", "Failure::Text"].map(count_uses), [1, 0]);
}

#[test]
fn binds_the_content_of_extractors() {
    check(
        "
        //- Cargo.toml
        dependencies = { axum = '0', other = '1' }
        //- src/lib.rs
        use axum::{Json, extract::{Path, State}};
        struct Db { size: u8 }
        impl Db { fn load(&self) {} }
        struct Cache;
        impl Cache { fn load(&self) {} }
        fn handle(State(db): State<Db>, Path((_, cache)): Path<(u8, Cache)>, body: Json<Db>, other::Valid(valid): other::Valid<Cache>) {
            db.load(); //> load = Db::load
            cache.load(); valid.load(); //> load = Cache::load
            body.size; body.0.size; //> size = Db::size
        }
        ",
    );
}

#[test]
fn resolves_code_in_attributes() {
    check(
        r#"
        //- src/lib.rs
        struct Store;
        impl Store { fn new() -> Self { Store } fn load(&self) {} }
        impl Options { fn load(&self) {} fn get_port() {} }
        fn parse_port() {}
        #[rstest]
        #[case::boxed(Box::new(1), 2)] //> new = external
        #[case(Store::new(), 3)] //> new = Store::new
        async fn loads(#[future] store: Store, #[future(awt)] ready: Store) {
            store.await.load(); ready.load(); //> load = Store::load
        }
        struct Options {
            #[arg(long, value_parser = parse_port, help = "Port")] //> parse_port = parse_port
            #[serde(default = "Options::get_port", skip_serializing_if = "Option::is_none")] //> get_port = get_port, is_none = external
            port: u16,
        }
        "#,
    );
}

#[test]
fn follows_calls_through_async_fn_bounds() {
    check(
        "
        //- src/lib.rs
        struct Door;
        impl Door { fn close(&self) {} }
        struct Window;
        impl Window { fn close(&self) {} }
        async fn apply<F: AsyncFnOnce(Window) -> Door>(first: F, mut second: impl AsyncFnMut() -> Door) {
            first(Window).await.close(); second().await.close(); //> close = Door::close
            apply(async |window| { window.close(); Door }, second); //> close = Window::close
        }
        ",
    );
}

#[test]
fn resolves_the_fields_of_a_pattern_that_names_an_associated_type() {
    check(
        "
        //- src/lib.rs
        struct Form { size: u8 }
        trait Handler { type Input; fn handle(input: Self::Input); }
        impl Handler for Form {
            type Input = Form;
            fn handle(Self::Input { size }: Self::Input) {} //> size = Form::size
        }
        ",
    );
}
