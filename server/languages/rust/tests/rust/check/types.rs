use super::assert_findings;

#[test]
fn reports_values_of_another_type() {
    let messages = assert_findings(
        "//- src/lib.rs
        struct User { id: String }
        fn find(id: u32) -> Option<User> { None }
        fn run(user: User, flag: bool) -> Result<u32, String> {
            find(user.id); //~ type-mismatch
            find(\"1\"); //~ type-mismatch
            User { id: 1 }; //~ type-mismatch
            let found: User = find(1); //~ type-mismatch
            if user.id == 1 {} //~ type-mismatch
            if let Ok(_) = find(1) {} //~ type-mismatch
            find(1).id; //~ type-mismatch
            find(1)?; //~ type-mismatch
            if flag {
                return 1; //~ type-mismatch
            }
            match flag {
                true => Ok(1),
                false => Ok(user), //~ type-mismatch
            }
        }",
    );
    assert_eq!(messages[0], "`find` expects `u32`, but the value from `User::id` is `String`");
}

#[test]
fn reports_misused_futures_and_results() {
    assert_findings(
        "//- src/lib.rs
        async fn load() -> Result<u8, ()> { Ok(0) }
        async fn is_ready() -> bool { true }
        fn count() -> u8 { 0 }
        async fn run() -> Result<u8, ()> {
            load().await?;
            load()?; //~ type-mismatch
            load().unwrap(); //~ type-mismatch?
            if is_ready() {} //~ type-mismatch
            count().await; //~ type-mismatch
            count()?; //~ type-mismatch
            load() //~ type-mismatch
        }
        fn block() {
            async { load().await };
            let result = load().await; //~ type-mismatch
            result?; //~ type-mismatch
        }",
    );
}

#[test]
fn accepts_coercions() {
    assert_findings(
        "//- src/lib.rs
        trait Draw {}
        struct Circle;
        struct Handle(Circle);
        impl Draw for Circle {}
        impl std::ops::Deref for Handle { type Target = Circle; fn deref(&self) -> &Circle { &self.0 } }
        fn take(text: &str, bytes: &[u8], circle: &Circle, shape: Box<dyn Draw>, pointer: *const u8, name: Option<&str>) {}
        fn run(text: &mut String, bytes: Vec<u8>, handle: std::sync::Arc<Handle>) -> u8 {
            take(text, &bytes, &handle, Box::new(Circle), &0, Some(&text));
            take(&&text, b\"a\", &Circle, todo!(), &mut 0, None);
            let boxed: Box<[u8]> = Box::new([1, 2]);
            let callback: fn(u8) -> u8 = |value| value;
            loop {}
        }",
    );
}

#[test]
fn accepts_numbers_ranges_and_tuples_whose_types_are_inferred() {
    assert_findings(
        "//- src/lib.rs
        fn take(ratio: f64, width: usize, bytes: &[u8], pair: (&str, u8)) {}
        fn run(text: String, length: usize) {
            let mut width = 2;
            width = width.max(length);
            let bytes = vec![0; length];
            take(1e3, width, &bytes[..=length], (&text, 1));
            take(1e-3, 0u8 as _, &bytes, (&text, 1));
        }",
    );
}
