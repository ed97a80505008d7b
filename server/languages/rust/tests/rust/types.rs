use cairn_index_fixture::check;

/// Checks `code` beside two types that have a method of the same name, so that no guess can be right.
#[track_caller]
fn with_doors(code: &str) {
    check(&format!(
        "//- Cargo.toml\n[dependencies]\nremote = '1'\n//- src/lib.rs\n{code}
        #[derive(Clone, Default)] pub struct Door {{ frame: Window }}
        impl Door {{ fn new() -> Self {{ loop {{}} }} fn close(&self) {{}} }}
        pub struct Window;
        impl Window {{ fn close(&self) {{}} }}"
    ));
}

#[test]
fn a_call_into_the_standard_library_is_not_matched_to_a_local_name() {
    let snapshot = check(
        "
        //- src/lib.rs
        struct Bag;
        impl Bag { fn push(&mut self, _: u8) {} }
        fn fill(v: &mut Vec<u8>) { v.push(1) } //> push = external
        ",
    );
    let uses = snapshot.uses_of(&[snapshot.lookup("Bag::push").unwrap()]);
    assert!(uses.sites.is_empty() && uses.unresolved.is_empty());
}

#[test]
fn a_call_on_self_goes_to_its_own_type_and_a_guess_is_marked() {
    check(
        "
        //- src/lib.rs
        struct Door;
        struct Window;
        impl Door { fn close(&self) {} }
        impl Window { fn close(&self) {} }
        impl Door { fn lock(&self) { self.close() } } //> close = Door::close
        fn vague() {
            made!().lock_it(); //> lock_it = Window::lock_it?
            made!().close(); //> close = unresolved
        }
        impl Window { fn lock_it(&self) {} }
        ",
    );
}

#[test]
fn types_flow_through_fields_patterns_results_and_futures() {
    with_doors(
        "
        enum State { Open { door: Door }, Both(Door, Window) }
        type Outcome<T> = Result<T, ()>;
        async fn fetch() -> Outcome<Door> { loop {} }
        async fn run(state: &State, pair: (Window, Door)) -> Outcome<()> {
            fetch().await?.close(); //> close = Door::close
            pair.1.frame.close(); //> frame = Door::frame, close = Window::close
            match state {
                State::Open { door } => door.close(), //> close = Door::close
                State::Both(.., last) => last.close(), //> close = Window::close
            }
            let Ok(found) = fetch().await else { return Ok(()) };
            found.clone().close(); Door::default().close(); //> close = Door::close
        }",
    );
}

#[test]
fn types_flow_through_collections_iterators_and_closures() {
    with_doors(
        "
        use std::collections::HashMap;
        fn each(visit: impl Fn(&Window)) {}
        fn run(map: HashMap<u8, Vec<Door>>) {
            let mut later = Vec::new();
            later.push(Door::new());
            later[0].close(); later[1..].first().unwrap().close(); //> close = Door::close
            let frames: Vec<_> = map.values().flatten().map(|door| &door.frame).collect();
            for (_, frame) in frames.iter().enumerate() { frame.close() } //> close = Window::close
            for (_, doors) in &map { doors[0].close() } //> close = Door::close
            each(|window| window.close()); //> close = Window::close
        }",
    );
}

#[test]
fn receivers_are_dereferenced_through_wrappers_and_own_impls() {
    with_doors(
        "
        use std::sync::{Arc, Mutex};
        struct Gate(Door);
        impl std::ops::Deref for Gate { type Target = Door; fn deref(&self) -> &Door { &self.0 } }
        fn run(shared: Arc<Mutex<Option<Box<Gate>>>>) {
            shared.clone().lock().unwrap().as_ref().unwrap().close(); //> close = Door::close, clone = external
        }",
    );
}

#[test]
fn a_trait_method_is_that_of_the_impl_where_the_type_is_known() {
    with_doors(
        "
        trait Maker { type Made; fn make(&self) -> Self::Made; fn twice(&self) {} }
        trait Extra { fn more(&self) {} }
        impl<T: Maker> Extra for T {}
        struct Shop;
        impl Maker for Shop { type Made = Door; fn make(&self) -> Door { loop {} } }
        fn run<M>(any: M, object: &dyn Maker<Made = Door>) where M: Maker<Made = Window> {
            Shop.make().close(); //> make = Shop::make, close = Door::close
            Shop.twice(); Shop.more(); //> twice = Maker::twice, more = Extra::more
            any.make().close(); //> make = Maker::make, close = Window::close
            object.make().close(); //> make = Maker::make, close = Door::close
            <Shop as Maker>::make(&Shop); Maker::make(&Shop); //> make = Shop::make
        }",
    );
}

#[test]
fn an_impl_is_chosen_by_the_arguments_and_by_what_is_expected() {
    check(
        "
        //- src/lib.rs
        struct Id;
        impl From<u32> for Id { fn from(_: u32) -> Id { Id } }
        impl From<&str> for Id { fn from(_: &str) -> Id { Id } }
        impl Default for Id { fn default() -> Id { Id } }
        fn run() -> Id {
            Id::from(1); //> from = src/lib.rs:2
            Id::from(\"one\"); //> from = src/lib.rs:3
            Default::default() //> default = Id::default
        }
        ",
    );
}

#[test]
fn what_comes_out_of_a_dependency_is_external_until_something_of_ours_goes_in() {
    with_doors(
        "
        fn run() {
            remote::open(1).unwrap().close(); //> close = external
            remote::wrap(Door::new()).close(); //> close = unresolved
            let (sender, receiver) = remote::channel();
            sender.send(Door::new());
            receiver.recv().close(); //> close = unresolved
        }",
    );
}

#[test]
fn types_that_are_defined_by_themselves_end() {
    with_doors(
        "
        type Loop = (Loop, Loop);
        trait Ever: Ever { type Next: Ever; fn next(&self) -> Self::Next; }
        impl<T> Ever for T where Vec<T>: Ever { type Next = <Vec<T> as Ever>::Next; }
        struct Own;
        impl std::ops::Deref for Own { type Target = Own; }
        fn run(a: Loop, door: Door) {
            a.next().next(); Own.missing();
            let mut nested = None;
            nested = Some(nested);
            door.close(); //> close = Door::close
        }",
    );
}

#[test]
fn a_foreign_value_stays_foreign_when_only_an_error_or_a_plain_parameter_goes_in() {
    with_doors(
        "
        fn run<P: AsRef<str>>(path: P) -> Result<(), Door> {
            remote::open().map_err(|_| Door::new())?.close(); //> close = external
            remote::walk(path).into_iter().map(|entry| entry.close()); //> close = external
            Vec::remote_bytes().close(); //> close = external
        }
        struct Lone;
        impl Lone { fn only(&self) {} }
        fn other() { remote::Builder::new().with(made!()).only() } //> only = unresolved",
    );
}

#[test]
fn a_foreign_value_may_have_the_methods_of_an_extension_trait() {
    with_doors(
        "
        trait More { fn polish(&self); fn write(&self); }
        impl More for remote::Thing {
            fn polish(&self) {}
            fn write(&self) {}
        }
        impl From<Door> for usize { fn from(_: Door) -> Self { 1 } }
        fn run(small: u8) {
            remote::thing().polish(); //> polish = src/lib.rs:4?
            remote::thing().write(); //> write = unresolved
            usize::from(small); //> from = external
        }",
    );
}

#[test]
fn values_keep_their_types_through_tokio() {
    check(
        "
        //- Cargo.toml
        [dependencies]
        tokio = '1'
        //- src/lib.rs
        use tokio::sync::{Mutex, mpsc};
        struct Door;
        impl Door { fn get(&self) {} }
        async fn run(shared: Mutex<Door>) {
            shared.lock().await.get(); //> get = Door::get
            let (sender, mut receiver) = mpsc::channel(1);
            sender.send(Door).await;
            receiver.recv().await.unwrap().get(); //> get = Door::get
            tokio::spawn(async { Door }).await.unwrap().get(); //> get = Door::get
        }
        ",
    );
}

#[test]
fn a_variable_whose_type_depends_on_the_build_has_no_certain_members() {
    with_doors(
        "
        fn differs() {
            #[cfg(unix)] let it = &Door::new();
            #[cfg(not(unix))] #[allow(unused)] let it = &Window;
            it.close(); //> close = unresolved
        }
        fn agrees(it: Door) {
            #[cfg(unix)] let it = Door::new();
            it.close(); //> close = Door::close
            let it = Window;
            it.close(); //> close = Window::close
        }
        ",
    );
}
