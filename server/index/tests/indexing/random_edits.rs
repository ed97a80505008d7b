//! After any sequence of edits, the index equals a fresh one.

use std::fs;

use cairn_index::Snapshot;
use cairn_workspace::RelPath;
use fastrand::Rng;

use crate::disk::Project;
use cairn_index_fixture::describe;

const RUST: &[&str] = &[
    "pub mod a;",
    "pub mod b;",
    "pub mod inner;",
    "pub use crate::a::*;",
    "pub use crate::b::*;",
    "pub use base::*;",
    "pub use crate::a::make as build;",
    "use crate::*;",
    "pub struct Door; impl Door { pub fn close(&self) {} }",
    "pub struct Gate; impl Gate { pub fn close(&self) {} }",
    "pub trait Shut { fn shut(&self) {} }",
    "impl crate::Shut for crate::Door { fn shut(&self) {} }",
    "impl<T> crate::Shut for Vec<T> {}",
    "pub fn make() -> crate::Door { loop {} }",
    "pub fn make() -> crate::Gate { loop {} }",
    "pub fn go() { make().close(); build().shut(); }",
    "pub fn go() { let it = crate::b::make(); it.shut(); base::make().close(); }",
    "// A comment.",
    "fn broken( {",
];
const TYPESCRIPT: &[&str] = &[
    "export * from './a';",
    "export * from './b';",
    "export * from '@lib/a';",
    "export { make as build } from './a';",
    "import { make } from './index';",
    "import { Door, Gate, Shut, build } from '@lib/index';",
    "export class Door { close() {} }",
    "export class Gate implements Shut { close() {} shut() {} }",
    "export interface Shut { shut(): void }",
    "export function make() { return new Door(); }",
    "export function make() { return new Gate(); }",
    "export const shared = make();",
    "import { shared } from './b'; shared.close();",
    "export function go() { make().close(); build().close(); }",
    "declare global { function everywhere(): Door }",
    "everywhere().close();",
    "// A comment.",
    "function broken( {",
];
const CONFIGS: &[(&str, &[&str])] = &[
    (
        "app/Cargo.toml",
        &[
            "[package]\nname = \"app\"\nedition = \"2021\"\n[dependencies]\nbase = { path = \"../base\" }",
            "[package]\nname = \"app\"\nedition = \"2021\"",
        ],
    ),
    ("base/Cargo.toml", &["[package]\nname = \"base\"\nedition = \"2021\"", "[package"]),
    (
        "tsconfig.json",
        &[
            r#"{"compilerOptions": {"paths": {"@lib/*": ["./lib/*"]}}}"#,
            r#"{"compilerOptions": {"paths": {"@lib/*": ["./web/*"]}}}"#,
        ],
    ),
    (".gitignore", &["", "inner/\n", "b.*\n!web/b.ts\n"]),
];
const SOURCES: &[&str] = &[
    "app/src/lib.rs",
    "app/src/a.rs",
    "app/src/b.rs",
    "app/src/inner/mod.rs",
    "base/src/lib.rs",
    "base/src/a.rs",
    "web/index.ts",
    "web/a.ts",
    "web/b.ts",
    "lib/index.ts",
    "lib/a.ts",
    "lib/b.ts",
];

#[test]
fn after_any_edits_the_index_equals_a_fresh_one() {
    let mut resolved = 0;
    for seed in 0..8 {
        let mut random = Rng::with_seed(seed);
        let project = Project::new("");
        CONFIGS.iter().for_each(|(path, versions)| project.write(path, versions[0]));
        for path in SOURCES.repeat(7) {
            change_a_line(&project, path, &mut random, false);
        }
        for step in 0..25 {
            for _ in 0..random.usize(1..3) {
                edit(&project, &mut random);
            }
            let (live, fresh) = (dump(&project.snapshot()), dump(&project.fresh_snapshot()));
            let difference = live.iter().zip(&fresh).find(|(live, fresh)| live != fresh);
            assert_eq!((difference, live.len()), (None, fresh.len()), "seed {seed}, step {step}");
            let change = [(RelPath::new(random.choice(SOURCES).unwrap()).unwrap(), None)];
            let (light, heavy) =
                (project.snapshot().without_caches().fork(change.clone()), project.snapshot().fork(change));
            assert_eq!(dump(&light), dump(&heavy), "seed {seed}, step {step}, without_caches");
            resolved += live.iter().filter(|line| line.contains("close -> ") && line.contains("::")).count();
        }
    }
    assert!(resolved > 50, "the generated code hardly resolves, so the comparison shows little");
}

fn edit(project: &Project, random: &mut Rng) {
    let path = random.choice(SOURCES).unwrap();
    // A move or removal that the current layout does not allow is simply no edit.
    let rename = |from: &str, to: &str| drop(fs::rename(project.root.join(from), project.root.join(to)));
    match random.u8(..20) {
        0 => drop(fs::remove_file(project.root.join(path))),
        1 => rename(path, &path.replace("a.", "b.")),
        2 => [("web", "swap"), ("lib", "web"), ("swap", "lib")].into_iter().for_each(|(from, to)| rename(from, to)),
        3 => rename("app/src/inner", "base/src/inner"),
        4..=6 => {
            let (path, versions) = random.choice(CONFIGS).unwrap();
            project.write(path, random.choice(*versions).unwrap());
        }
        choice => change_a_line(project, path, random, choice < 11),
    }
}

fn change_a_line(project: &Project, path: &str, random: &mut Rng, remove: bool) {
    let text = fs::read_to_string(project.root.join(path)).unwrap_or_default();
    let mut lines: Vec<&str> = text.lines().collect();
    if remove && !lines.is_empty() {
        lines.remove(random.usize(..lines.len()));
    } else {
        let choices = if path.ends_with(".rs") { RUST } else { TYPESCRIPT };
        lines.insert(random.usize(..=lines.len()), random.choice(choices).unwrap());
    }
    project.write(path, lines.join("\n"));
}

fn dump(snapshot: &Snapshot) -> Vec<String> {
    let mut lines = Vec::new();
    for (id, file) in snapshot.files() {
        lines.push(format!("{} {:x} {:?}", file.path, file.hash, file.skipped));
        let text = snapshot.text(id);
        for site in snapshot.sites_in(id) {
            let (name, target) = (site.reference.span.of(&text), describe(snapshot, site.target));
            lines.push(format!("{}:{} {name} -> {target}", file.path, site.reference.line));
        }
        for relation in &snapshot.resolution(id).relations {
            lines.push(format!("{} is a {}", snapshot.address_of(relation.from), describe(snapshot, relation.to)));
        }
    }
    lines
}
