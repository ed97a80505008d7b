//! Renaming and moving in Rust.

use std::collections::BTreeMap;

use cairn_change::{ChangeError, Content, Staging};

use crate::snapshot;

type Files = BTreeMap<String, String>;

/// All the files after `operation`, which is `SYMBOL -> NAME` or `PATH => PATH`.
fn apply(files: &[(&str, &str)], operation: &str) -> Result<Files, ChangeError> {
    let start = snapshot(files);
    let mut staging = Staging::new(&start);
    match (operation.split_once(" -> "), operation.split_once(" => ")) {
        (Some((symbol, name)), _) => staging.rename(start.lookup(symbol).unwrap(), name)?,
        (_, moved) => staging.relocate(moved.unwrap().0, moved.unwrap().1)?,
    }
    let mut after = owned(files);
    for (path, change) in staging.take_changes().iter() {
        match &change.after {
            Content::Text(text) => after.insert(path.to_string(), text.to_string()),
            _ => after.remove(path.as_str()),
        };
    }
    Ok(after)
}

fn owned(files: &[(&str, &str)]) -> Files {
    files.iter().map(|&(path, text)| (path.to_owned(), text.to_owned())).collect()
}

/// In `text`, each `@` is the old name before the rename and the new one after it.
#[track_caller]
fn renames(text: &str, symbol: &str, new: &str) {
    let old = symbol.rsplit("::").next().unwrap();
    let after = apply(&[("src/lib.rs", &text.replace('@', old))], &format!("{symbol} -> {new}")).unwrap();
    assert_eq!(after["src/lib.rs"], text.replace('@', new));
}

#[track_caller]
fn list_reported_lines(files: &[(&str, &str)], operation: &str) -> Vec<String> {
    match apply(files, operation) {
        Err(ChangeError::Ambiguous(places) | ChangeError::Blocked(places)) => {
            places.iter().map(|it| format!("{}:{}", it.path, it.line)).collect()
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_rename_reaches_reexports_macro_input_and_format_strings() {
    renames(
        "mod a { pub const @: u8 = 1; }\npub use a::{@, @ as OTHER};\n\
         fn f() { assert_eq!(@, OTHER, \"{@} {{MAX}} {:@$}\", 1); u8::MAX; }",
        "a::MAX",
        "LIMIT",
    );
}

#[test]
fn a_trait_method_is_renamed_with_its_impls_and_cfg_twins_together() {
    renames(
        "trait Shut { fn @(&self); }\nstruct A;\nimpl Shut for A { fn @(&self) {} }\n\
         struct B;\nimpl B { fn close(&self) {} }\nfn f(any: &dyn Shut) { any.@(); A.@(); B.close(); }",
        "A::close",
        "shut",
    );
    let twins = "#[cfg(unix)] fn open() {}\n#[cfg(windows)] fn open() {}\nfn f() { open() }";
    assert_eq!(apply(&[("a.rs", twins)], "a.rs:1 -> start").unwrap()["a.rs"], twins.replace("open", "start"));
}

#[test]
fn an_associated_type_is_renamed_in_impls_that_never_use_it() {
    let files =
        [("src/lib.rs", "mod a;\ntrait T { type Old; }"), ("src/a.rs", "impl crate::T for u8 { type Old = u8; }")];
    assert_eq!(apply(&files, "T::Old -> New").unwrap()["src/a.rs"], "impl crate::T for u8 { type New = u8; }");
}

#[test]
fn shorthand_fields_are_spelt_out() {
    let before = "struct P { x: u8 }\nfn f(x: u8) { let P { ref mut x } = P { x }; }";
    let after = "struct P { y: u8 }\nfn f(x: u8) { let P { y: ref mut x } = P { y: x }; }";
    assert_eq!(apply(&[("a.rs", before)], "P::x -> y").unwrap()["a.rs"], after);
}

#[test]
fn names_that_others_depend_on_are_not_renamed() {
    let text = "struct A;\nimpl Drop for A { fn drop(&mut self) {} }\nfn main() {}\nextern \"C\" { fn puts(); }";
    for (symbol, line) in [("A::drop", 2), ("main", 3), ("puts", 4)] {
        assert_eq!(
            list_reported_lines(&[("src/main.rs", text)], &format!("{symbol} -> other")),
            [format!("src/main.rs:{line}")]
        );
    }
    for name in ["fn", "box", "r#self", "1st", "a b"] {
        assert!(matches!(apply(&[("a.rs", text)], &format!("a.rs:1 -> {name}")), Err(ChangeError::InvalidName(_))));
    }
}

#[test]
fn an_occurrence_in_a_macro_or_an_attribute_is_ambiguous_if_it_could_be_meant() {
    let text = "struct A { size: u8 }\nimpl A { fn size(&self) {} }\nfn fallback() {}\n\
                macro_rules! m { ($a:expr) => { $a.size() } }\n#[config(default = \"fallback\")] struct B;";
    assert_eq!(list_reported_lines(&[("a.rs", text)], "a.rs:3 -> other"), ["a.rs:5"]);
    let field = "struct A {\n@: u8 }\nmacro_rules! m { ($a:expr) => { let size = $a.size(); size } }";
    renames(field, "A::size", "length");
    let case = "struct A { @: u8 }\nmacro_rules! case { ($name:ident) => { fn $name() {} } }\ncase!(size);";
    renames(case, "A::size", "length");
    renames(&case.replace("() {}", "(a: A) { a.$name }").replace("(size)", "(@)"), "A::size", "length");
    let method = text.replace("impl A { fn", "impl A {\nfn");
    assert_eq!(list_reported_lines(&[("a.rs", &method)], "a.rs:3 -> other"), ["a.rs:5"]);
}

#[test]
fn a_rename_reaches_into_templates() {
    let local = "struct A;\nimpl A { fn @(&self) {} }\nstruct B;\nimpl B { fn close(&self) {} }\n\
                 macro_rules! case { ($name:ident) => { fn $name() { let a = A; a.@(); B.close() } } }\ncase!(one);";
    renames(local, "A::close", "shut");
    renames("pub fn @() {}\n#[macro_export] macro_rules! m { () => { $crate::@() } }", "close", "shut");
}

#[test]
fn a_bare_name_in_an_attribute_can_only_be_a_member_of_that_item() {
    let text = "struct A { @: u8 }\n#[error(\"{size}\", size)]\nstruct B { size: u8 }";
    renames(text, "A::size", "length");
    assert_eq!(list_reported_lines(&[("a.rs", &text.replace('@', "size"))], "B::size -> length"), ["a.rs:2"]);
}

const MANIFEST: (&str, &str) = ("Cargo.toml", "[package]\nname = 'my-doors'");

#[test]
fn a_rename_reaches_doc_tests_and_links_but_no_prose() {
    let library = "#![doc = include_str!(\"../README.md\")]\r\n\
        /*!\n```\nuse my_doors::Door;\n\nDoor::new().@();\n```\n*/\n\
        /// You can close it: [`Door::@`], [so](crate::Door::@()), not [`File::close`] or [this](close.html).\n\
        ///\n/// ```no_run\n/// # let door = my_doors::Door::new(); // é\n/// door.@(); my_doors::File.close();\n/// ```\n\
        /// ```text\n/// Door::new().close()\n/// ```\npub struct Door;\n\
        impl Door { pub fn new() -> Self { Door }\n/// See [`Self::@`].\npub fn @(&self) {} }\n\
        pub struct File;\nimpl File { pub fn close(&self) {} }";
    let readme = "To close:\n\n```rust\nmy_doors::Door.@();\n```\n";
    let [before, after] = ["close", "shut"].map(|name| [library, readme].map(|text| text.replace('@', name)));
    let files =
        apply(&[MANIFEST, ("src/lib.rs", &before[0]), ("README.md", &before[1])], "Door::close -> shut").unwrap();
    assert_eq!([&*files["src/lib.rs"], &*files["README.md"]], after);
}

#[test]
fn an_ambiguous_site_in_a_doc_test_stops_a_rename_unless_the_test_is_ignored() {
    let text = "/// ```\n///\n/// made!().close();\n/// ```\npub struct Door;\nimpl Door { pub fn close(&self) {} }";
    assert_eq!(list_reported_lines(&[MANIFEST, ("src/lib.rs", text)], "Door::close -> shut"), ["src/lib.rs:3"]);
    let ignored = text.replacen("```", "```ignore", 1);
    assert!(apply(&[MANIFEST, ("src/lib.rs", &ignored)], "Door::close -> shut").is_ok());
}

#[test]
fn a_name_in_a_template_that_a_call_may_shadow_is_ambiguous() {
    let function = "fn helper() {}\nmacro_rules! m { () => { helper() } }\nfn user() { fn helper() {} m!() }";
    assert_eq!(list_reported_lines(&[("a.rs", function)], "a.rs:1 -> other"), ["a.rs:2"]);
    let parameter =
        "struct Item;\nmacro_rules! m { () => { Vec::<Item>::new() } }\nfn user<T: Into<u8>, Item>() { m!(); }";
    assert_eq!(list_reported_lines(&[("a.rs", parameter)], "a.rs:1 -> Other"), ["a.rs:2"]);
}

#[test]
fn a_doc_test_that_has_the_new_name_stops_a_rename() {
    let text = "/// ```\n/// use my_doors::*;\n/// fn shut() {}\n/// close();\n/// ```\npub fn close() {}";
    assert_eq!(list_reported_lines(&[MANIFEST, ("src/lib.rs", text)], "close -> shut"), ["src/lib.rs:4"]);
}

#[test]
fn what_only_looks_like_a_doc_link_is_left_alone() {
    let text =
        "/* [close]\n[close] */\n/// [close](https://example.org), [close][other], `table[close]`, [@]\npub fn @() {}";
    renames(text, "close", "shut");
}

#[test]
fn paths_in_doc_tests_follow_a_moved_module() {
    let door = "//! ```\n//! use my_doors::door;\n//! door::open(); my_doors::door::open();\n//! ```\npub fn open() {}";
    let files =
        [MANIFEST, ("src/lib.rs", "pub mod door;\npub mod house;"), ("src/house.rs", ""), ("src/door.rs", door)];
    let after = apply(&files, "src/door.rs => src/house/gate.rs").unwrap();
    assert_eq!(after["src/house/gate.rs"], door.replace("::door", "::house::gate").replace(" door::", " gate::"));
}

#[test]
fn a_renamed_module_takes_its_files_along() {
    let before = [
        ("src/lib.rs", "mod old;\nuse old::child::f;"),
        ("src/old.rs", "pub mod child;"),
        ("src/old/child.rs", "pub fn f() {}"),
    ];
    let after = [
        ("src/lib.rs", "mod new;\nuse new::child::f;"),
        ("src/new.rs", "pub mod child;"),
        ("src/new/child.rs", "pub fn f() {}"),
    ];
    assert_eq!(apply(&before, "src/lib.rs:1 -> new").unwrap(), owned(&after));
    assert_eq!(apply(&before, "src/old.rs => src/new.rs").unwrap(), owned(&after));
}

#[test]
fn a_module_moves_to_another_parent_with_its_paths_children_and_access() {
    let before = [
        ("src/lib.rs", "mod a;\nmod b;\nuse crate::{a::x::f, b::g};\nuse a::{x::deep, h};\n"),
        ("src/a.rs", "/// Docs.\npub mod x;\nfn secret() {}\npub fn h() { x::f() }\n"),
        (
            "src/a/x.rs",
            "pub mod deep;\npub fn f() { super::secret(); include_str!(\"x.txt\"); }\npub(super) fn up() {}\n",
        ),
        ("src/a/x/deep.rs", "use super::{f, up};\nuse super::super::h;\n"),
        ("src/b.rs", "//! B.\n\n/// G.\npub fn g() {}\n"),
    ];
    let after = [
        ("src/lib.rs", "mod a;\nmod b;\nuse crate::{b::y::f, b::g};\nuse a::{h};\nuse crate::b::y::deep;\n"),
        ("src/a.rs", "pub(crate) fn secret() {}\npub fn h() { crate::b::y::f() }\n"),
        (
            "src/b/y.rs",
            "pub mod deep;\npub fn f() { crate::a::secret(); include_str!(\"../a/x.txt\"); }\npub(crate) fn up() {}\n",
        ),
        ("src/b/y/deep.rs", "use super::{f, up};\nuse crate::a::h;\n"),
        ("src/b.rs", "//! B.\n\n/// Docs.\npub mod y;\n\n/// G.\npub fn g() {}\n"),
    ];
    assert_eq!(apply(&before, "src/a/x.rs => src/b/y.rs").unwrap(), owned(&after));
}

#[test]
fn a_move_into_a_new_directory_makes_its_module_and_a_path_attribute_follows_its_file() {
    let before = [
        ("src/lib.rs", "#[path = \"p.rs\"] mod q;\nmod x;\nmacro_rules! m { () => { $crate::x::f() } }\n"),
        ("src/x.rs", "pub fn f() {}"),
        ("src/p.rs", ""),
    ];
    let after = apply(&before, "src/x.rs => src/util/x.rs").unwrap();
    assert_eq!(
        after["src/lib.rs"],
        "#[path = \"p.rs\"] mod q;\nmod util;\nmacro_rules! m { () => { $crate::util::x::f() } }\n"
    );
    assert_eq!(after["src/util.rs"], "pub(crate) mod x;\n");
    let sharing = [("src/lib.rs", "#[macro_use]\nmod x;\nmod y;\n"), ("src/x.rs", ""), ("src/y.rs", "")];
    let after = apply(&sharing, "src/x.rs => src/util/x.rs").unwrap();
    assert_eq!(after["src/lib.rs"], "#[macro_use]\nmod util;\nmod y;\n");
    assert_eq!(after["src/util.rs"], "#[macro_use]\npub(crate) mod x;\n");
    assert!(
        apply(&before, "src/p.rs => src/far/r.rs").unwrap()["src/lib.rs"].starts_with("#[path = \"far/r.rs\"] mod q;")
    );
}

#[test]
fn a_move_that_would_break_the_crate_is_refused() {
    let files = [
        ("src/lib.rs", "mod a;\n#[cfg(test)] mod tests;\n"),
        ("src/a.rs", "use std::fmt;\nmod x;\n"),
        ("src/a/x.rs", "use super::fmt;\n"),
        ("src/tests.rs", ""),
    ];
    assert_eq!(list_reported_lines(&files, "src/lib.rs => src/root.rs"), ["src/lib.rs:1"]);
    for destination in ["src/tests/x.rs", "elsewhere/x.rs", "src/a/not-a-name.rs"] {
        assert_eq!(list_reported_lines(&files, &format!("src/a/x.rs => {destination}")), ["src/a.rs:2"]);
    }
}

#[test]
fn a_new_parent_of_a_documented_public_module_is_documented_too() {
    let files = [
        ("src/lib.rs", "#![deny(missing_docs)]\npub mod a;\npub mod b;\n"),
        ("src/a.rs", "//! A.\n"),
        ("src/b.rs", ""),
    ];
    let after = apply(&files, "src/a.rs => src/inner/a.rs").unwrap();
    assert_eq!(after["src/lib.rs"], "#![deny(missing_docs)]\npub mod b;\n/// Holds `a`.\npub mod inner;\n");
}
