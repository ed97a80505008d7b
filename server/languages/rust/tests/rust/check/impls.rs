use super::assert_findings;

#[test]
fn reports_missing_and_undeclared_members() {
    assert_findings(
        "//- src/lib.rs
        trait Store {
            type Key;
            const LIMIT: u8 = 1;
            fn get(&self);
            fn provided(&self) {}
            #[cfg(windows)] fn handle(&self);
        }
        struct Memory;
        struct Disk;
        #[cfg(unix)]
        impl Store for Memory { type Key = u8; fn get(&self) {} }
        #[cfg(unix)]
        impl Store for Disk { //~ missing-member
            fn get(&self) {}
            fn put(&self) {} //~ undefined-name
        }
        impl std::fmt::Display for Disk {} //~ missing-member
        impl Drop for Disk {} //~ missing-member
        impl Iterator for Disk { type Item = u8; fn next(&mut self) -> Option<u8> { None } }",
    );
}

#[test]
fn reports_members_that_differ_from_the_trait() {
    assert_findings(
        "//- src/lib.rs
        trait Store<T> {
            fn count(&self, limit: u8);
            fn receiver(&self);
            fn borrow(&mut self);
            async fn load(&self) -> u8;
            async fn boxed(&self) -> u8;
            fn parameter(&self, value: T);
            fn result(&self) -> Option<Self>;
        }
        struct Disk;
        impl Store<u8> for Disk {
            fn count(
                &self, //~ missing-member
            ) {}
            fn receiver() {} //~ missing-member
            fn borrow(&self) {} //~ missing-member
            fn load(&self) -> u8 { 0 } //~ missing-member
            fn boxed(&self) -> impl std::future::Future<Output = u8> { async { 0 } }
            fn parameter(
                &self,
                value: String, //~ missing-member
            ) {}
            fn result(&self) -> Option<Disk> { None }
        }",
    );
}
