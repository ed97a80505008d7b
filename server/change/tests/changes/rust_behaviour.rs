//! Rust renames and moves that involve derives, macros and Cargo's conventions.

use crate::fixture::{assert_ambiguous, assert_applies, assert_applies_with, assert_refused, create_answers};

fn format_library(code: &str) -> String {
    format!("//- Cargo.toml\n[package]\nname = 'app'\n//- src/lib.rs\n{}", code.trim_start_matches('\n'))
}

#[test]
fn keeps_serialized_names() {
    let cases = [
        (
            "User::user_id -> id",
            "#[derive(Deserialize)]\nstruct User {\n    «user_id|#[serde(rename = \"user_id\")]\n    id»: u8,\n}",
        ),
        (
            "User::user_id -> id",
            r#"#[derive(Serialize)] #[serde(rename_all = "camelCase")] struct User { «|#[serde(rename = "userId")] »pub «user_id|id»: u8 }"#,
        ),
        (
            "Kind::HTTPCall -> Call",
            r#"#[derive(Serialize)] #[serde(rename_all = "snake_case")] enum Kind { «HTTPCall|#[serde(rename = "h_t_t_p_call")] Call» }"#,
        ),
        (
            "User::id -> key",
            r#"#[cfg_attr(feature = "io", derive(Serialize))] struct User { «id|#[cfg_attr(feature = "io", serde(rename = "id"))] key»: u8 }"#,
        ),
        ("User::id -> key", r#"#[derive(Serialize)] struct User { #[serde(rename = "ID")] «id|key»: u8 }"#),
        ("User::id -> key", "#[derive(Serialize)] struct User { #[serde(skip)] «id|key»: u8 }"),
        (
            "Kind::Big -> Large",
            r#"#[derive(EnumString)] #[strum(serialize_all = "kebab-case")] enum Kind { «Big|#[strum(serialize = "big")] Large» }"#,
        ),
        ("Row::id -> key", r#"#[derive(sqlx::FromRow)] struct Row { «id|#[sqlx(rename = "id")] key»: u8 }"#),
    ];
    cases.iter().for_each(|(operation, code)| assert_applies(operation, &format_library(code)));
}

#[test]
fn keeps_command_line_names() {
    let cases = [
        (
            "Cli::dry_run -> preview",
            r#"#[derive(Parser)] struct Cli { #[arg(short«| = 'd'», long«| = "dry-run"», env«| = "DRY_RUN"»)] «dry_run|preview»: bool }"#,
        ),
        (
            "Cli::input -> source",
            r#"#[derive(Args)] struct Cli { «input|#[arg(id = "input", value_name = "INPUT")] source»: String, #[arg(requires = "input")] all: bool }"#,
        ),
        (
            "Command::ListAll -> List",
            r#"#[derive(Subcommand)] enum Command { «ListAll|#[command(name = "list-all")] List» }"#,
        ),
        ("Mode::Fast -> Quick", r#"#[derive(ValueEnum)] enum Mode { «Fast|#[value(name = "fast")] Quick» }"#),
    ];
    cases.iter().for_each(|(operation, code)| assert_applies(operation, &format_library(code)));
}

#[test]
fn updates_error_messages_and_keeps_the_error_source() {
    let cases = [
        (
            "Fault::Missing::path -> file",
            r#"#[derive(Error)] enum Fault { #[error("{«path|file»:?} {}", .«path|file».len())] Missing { «path|file»: String }, #[error("{path}")] Busy { path: String } }"#,
        ),
        (
            "Fault::source -> inner",
            r#"#[derive(Error)] #[error("failed")] struct Fault { «source|#[source] inner»: Cause }"#,
        ),
        (
            "Fault::path -> file",
            "/// no file {«path|file»}\n#[derive(displaydoc::Display)]\nstruct Fault { «path|file»: String }",
        ),
    ];
    cases.iter().for_each(|(operation, code)| assert_applies(operation, &format_library(code)));
}

#[test]
fn lists_names_that_a_derive_or_an_attribute_uses() {
    assert_ambiguous(
        "Fault::Empty -> Blank",
        &["src/lib.rs:2"],
        &format_library("#[derive(Snafu)]\nenum Fault { Empty }"),
    );
    assert_ambiguous("greet -> hello", &["src/lib.rs:2"], &format_library("#[wasm_bindgen]\npub fn greet() {}"));
    let codec =
        "mod hex { pub fn serialize() {} }\n#[derive(Serialize)] struct Pixel { #[serde(with = \"hex\")] red: u8 }";
    assert_ambiguous("hex::serialize -> write", &["src/lib.rs:2"], &format_library(codec));
}

#[test]
fn lists_the_strings_that_invoke_a_command() {
    let fixture = format_library(
        "#[tauri::command]\nfn «send|deliver»() {}\n//- web/a.ts\ninvoke('«send|deliver»'); // send it\nsend();",
    );
    assert_ambiguous("src/lib.rs::send -> deliver", &["web/a.ts:1"], &fixture);
    assert_applies_with("src/lib.rs::send -> deliver", &create_answers(&["web/a.ts:1"], &[]), &fixture);
}

#[test]
fn lists_macro_calls_that_paste_or_stringify_the_name() {
    let code = "
        pub struct ShowHelp;
        pub struct «Unrelated|Other»;
        macro_rules! find { ($verb:ident $noun:ident) => { paste! { [<$verb:camel $noun:camel>] } } }
        macro_rules! act { ($verb:ident $noun:ident) => { find!($verb $noun) } }
        fn run() { act!(show help); }
        fn stop() { act!(hide help); }";
    assert_ambiguous("ShowHelp -> Help", &["src/lib.rs:5"], &format_library(code));
    assert_applies("Unrelated -> Other", &format_library(code));
    let stringified = "fn open() {}\nmacro_rules! export { ($name:ident) => { register(stringify!($name), $name) } }\nfn run() { export!(open); }";
    assert_ambiguous("open -> start", &["src/lib.rs:3"], &format_library(stringified));
}

#[test]
fn refuses_a_name_that_a_binding_or_an_external_method_has() {
    assert_refused("TOP -> limit", "a local variable", &format_library("const TOP: u8 = 9;\nfn twice(limit: u8) {}"));
    let code = "trait Size { fn size(&self); }\nimpl Size for String { fn size(&self) {} }\nfn width(text: String) { text.size() }";
    assert_refused("Size::size -> len", "src/lib.rs:", &format_library(code));
}

#[test]
fn ignores_unresolved_calls_of_another_type_or_arity() {
    let code = "
        struct Door;
        impl Door { fn «new|create»() {} fn close(&self) {} }
        #[fixture(Box::new(1))] fn unrelated() {}";
    assert_applies("Door::new -> create", &format_library(code));
    let code = "struct Door;\nimpl Door { fn «close|shut»(&self) {} }\n#[macro_export] macro_rules! end { ($file:expr) => { $file.close(1) } }";
    assert_applies("Door::close -> shut", &format_library(code));
}

#[test]
fn accounts_for_included_files_shared_modules_and_field_offsets() {
    assert_applies(
        "P::x -> y",
        &format_library("struct P { «x|y»: u8 }\nconst N: usize = std::mem::offset_of!(P, «x|y»);"),
    );
    let included = "fn «helper|aid»() {}\ninclude!(\"part.rs\");\n//- src/part.rs\nfn part() { «helper|aid»() }";
    assert_applies_with("helper -> aid", &create_answers(&["src/part.rs:1"], &[]), &format_library(included));
    let shared = "mod shared;\nfn base() {}\n//- src/shared.rs\nfn run() { crate::base() }\n//- src/main.rs\nmod shared;\nfn base() {}";
    assert_ambiguous("src/lib.rs::base -> root", &["src/shared.rs:1"], &format_library(shared));
    assert_ambiguous("src/main.rs::base -> root", &["src/shared.rs:1"], &format_library(shared));
}

#[test]
fn widens_what_a_moved_module_used_of_its_old_parent() {
    let code = "
        mod a;«|\npub mod b;»
        //- src/a.rs
        «pub mod b;\n|»«|pub(crate) »use std::fmt::Write;
        use std::mem;
        «|pub(crate) »struct Id(«|pub(crate) »u8);
        «|pub(crate) »struct Secret;
        «|pub(crate) »fn load() -> Secret { Secret }
        //- «src/a/b.rs|src/b.rs»
        use «super|crate::a»::*;
        fn run(text: &mut String) { write!(text, \"x\"); Id(1); load(); }";
    assert_applies("src/a/b.rs => src/b.rs", &format_library(code));
}

#[test]
fn moves_a_module_whose_child_restricts_visibility_by_path() {
    let code = "
        mod other;
        mod «store|data»;
        //- src/other.rs
        //- «|src/data.rs»
        «|pub(crate) mod store;»
        //- src/«|data/»store.rs
        mod rows;
        //- src/«|data/»store/rows.rs
        pub(«in crate::store|crate») const COUNT: u8 = 2;";
    assert_applies("src/store.rs => src/data/store.rs", &format_library(code));
}

#[test]
fn updates_an_include_relative_to_the_manifest() {
    let code = "const TEXT: &str = include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/«src|assets»/d.txt\"));\n//- «src|assets»/d.txt";
    assert_applies("src/d.txt => assets/d.txt", &format_library(code));
}

#[test]
fn refuses_to_move_a_module_among_the_binaries() {
    assert_refused("src/a.rs => src/bin/a.rs", "root of a crate", &format_library("mod a;\n//- src/a.rs"));
}

const FLATTEN: &str = "macro_rules! flatten { ($($name:ident),+) => { $(mod $name; pub use $name::*;)+ } }";

#[test]
fn renames_the_file_of_a_module_that_a_macro_declares() {
    let code = format!(
        "{FLATTEN}\nflatten!(«jobs|tasks», queue);\nfn run() {{ work() }}\n//- src/«jobs|tasks».rs\npub fn work() {{}}\n//- src/queue.rs"
    );
    assert_applies("src/jobs.rs => src/tasks.rs", &format_library(&code));
}

#[test]
fn expands_the_declaration_of_a_module_that_leaves_its_macro() {
    let code = format!(
        "{FLATTEN}\nflatten!(«jobs, |»queue, other);«|\npub use crate::queue::jobs::*;»\nfn run() {{ work() }}
        //- src/«|queue/»jobs.rs\npub fn work() {{}}\n//- src/other.rs\n//- src/queue.rs\n«|pub(crate) mod jobs;\n\n»pub struct Queue;"
    );
    assert_applies("src/jobs.rs => src/queue/jobs.rs", &format_library(&code));
}

#[test]
fn refuses_to_reparent_a_module_whose_macro_does_more() {
    let code = "macro_rules! command { ($name:ident) => { mod $name; fn run() { $name::run() } } }\ncommand!(jobs);\n//- src/jobs.rs\npub fn run() {}";
    assert_refused("src/jobs.rs => src/inner/jobs.rs", "a macro declares this module", &format_library(code));
}

#[test]
fn lists_an_unresolved_access_only_where_the_type_can_reach() {
    let code = "
        struct Door { width: u8 }
        struct House { front: Door }
        struct Exit(Door);
        fn unrelated() { unknown!().width; }
        fn through_field() { unknown!().front.width; }
        fn through_tuple(exits: Unknown<Exit>) { unknown!(exits).0.width; }";
    assert_ambiguous("Door::width -> size", &["src/lib.rs:5", "src/lib.rs:6"], &format_library(code));
}

#[test]
fn renames_a_capture_only_in_the_format_string() {
    let code = r#"const «WIDTH|SIZE»: u8 = 1; fn run() { println!("{«WIDTH|SIZE»} {}", "{WIDTH}"); assert_eq!("{WIDTH}", "", "{«WIDTH|SIZE»}"); }"#;
    assert_applies("WIDTH -> SIZE", &format_library(code));
}

#[test]
fn lists_a_use_in_a_file_that_a_binary_includes() {
    let fixture = "//- Cargo.toml\n//- src/main.rs\nfn helper() {}\ninclude!(\"part.rs\");\n//- src/part.rs\nfn part() { helper() }";
    assert_ambiguous("helper -> aid", &["src/part.rs:1"], fixture);
}

#[test]
fn renames_only_the_macro_that_shadows_another() {
    let code = "fn run() {\nmacro_rules! pick { () => { 1 } }\npick!();\nmacro_rules! «pick|choose» { () => { 2 } }\n«pick|choose»!();\n}";
    assert_applies("src/lib.rs:4 -> choose", &format_library(code));
}
