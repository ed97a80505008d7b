use cairn_explore::{Layer, map, render_mermaid};

use crate::{SHOP, path, snapshot};

#[test]
fn modules_have_roles_summaries_surfaces_and_dependencies() {
    let found = map(&snapshot(SHOP), &path("")).unwrap();
    let roles: Vec<_> = found.modules.iter().map(|module| (module.name.as_str(), module.role)).collect();
    let expected = [
        ("main.rs", Layer::Entry),
        ("api.rs", Layer::Logic),
        ("service.rs", Layer::Logic),
        ("store.rs", Layer::Logic),
        ("model.rs", Layer::Utility),
        ("util.rs", Layer::Utility),
    ];
    assert_eq!(roles, expected);
    let api = &found.modules[1];
    assert_eq!((api.summary.as_str(), api.public[0].name.as_str()), ("The HTTP front.", "serve"));
    assert_eq!(
        api.depends_on.iter().map(|it| it.module.as_str()).collect::<Vec<_>>(),
        ["src/store.rs", "src/service.rs"]
    );
    assert!(found.cycles.is_empty());
}

#[test]
fn packages_are_the_modules_of_a_monorepo_and_cycles_are_found() {
    let files = [
        ("packages/a/package.json", "{\n  \"name\": \"a\",\n  \"description\": \"The first\"\n}"),
        ("packages/a/src/one.ts", "import { two } from '../../b/src/two';\nexport function one() { two(); }"),
        ("packages/b/package.json", "{}"),
        ("packages/b/src/two.ts", "import { one } from '../../a/src/one';\nexport function two() { one(); }"),
    ];
    let found = map(&snapshot(&files), &path("")).unwrap();
    assert_eq!(found.cycles, [[path("packages/a"), path("packages/b")]]);
    assert_eq!(found.modules[0].summary, "The first");
    assert!(render_mermaid(&found).contains("m0 ==>|2| m1"), "{}", render_mermaid(&found));
}

#[test]
fn a_directory_name_stays_text_in_mermaid() {
    let files = [("x\"]; click m0 <b>/a.ts", "export const a = 1;"), ("b.ts", "export const b = 1;")];
    let chart = render_mermaid(&map(&snapshot(&files), &path("")).unwrap());
    assert!(chart.contains("m1[\"x#34;#93;#59; click m0 #60;b#62; (standalone)\"]"), "{chart}");
}

#[test]
fn badges_are_no_summary_and_implementations_no_entry() {
    let library = "//! [![ci]](https://example.invalid)\n//!\n//! [ci]: ci.svg\n//!\n//! Versions.\nmod show;\npub struct Version;\n";
    let show = "impl Default for crate::Version {\n    fn default() -> Self { Self }\n}\n";
    let code = snapshot(&[crate::MANIFEST, ("src/lib.rs", library), ("src/show.rs", show)]);
    let modules = map(&code, &path("")).unwrap().modules;
    let described: Vec<_> = modules.iter().map(|it| (it.name.as_str(), it.role.label(), it.summary.as_str())).collect();
    assert_eq!(described, [("show.rs", "logic", ""), ("lib.rs", "utility", "Versions.")]);
}
