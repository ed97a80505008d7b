use cairn_explore::{Impact, RiskKind, Subject, impact};

use crate::{MANIFEST, cite, snapshot};

fn find_impact(files: &[(&str, &str)], name: &str) -> Impact {
    impact(&snapshot(files), &Subject::Symbol(name.into()), None).unwrap()
}

#[test]
fn finds_routes_in_options_objects_and_call_chains() {
    let server = "import { app } from 'framework';
function load() {}
function list() { load(); }
function other() { load(); }
export function register() {
  app.route({ method: 'GET', url: '/users', handler: async () => load() });
  app.route('/people').post(log).get(list);
  app.get(':)', /* ( */ other);
}
";
    let impact = find_impact(&[("server.ts", server)], "load");
    let entries: Vec<_> =
        impact.entry_points.iter().map(|entry| entry.entry.describe(entry.trigger.as_deref())).collect();
    assert_eq!(entries, ["route /users", "route GET /people", "public API"]);
}

#[test]
fn reaches_tests_through_field_initializers_hooks_and_tables() {
    let files = [
        (
            "base.ts",
            "export function boot() { return 1; }\nexport class Base { id = boot(); }\nexport class Top extends Base {}\n",
        ),
        ("a.test.ts", "import { Top } from './base';\nit('constructs', () => { new Top(); });\n"),
        ("b.test.ts", "import { boot } from './base';\ndescribe('b', () => { beforeEach(() => { boot(); }); });\n"),
        ("c.test.ts", "import { boot } from './base';\nit.each([1])('boots %i', () => { boot(); });\n"),
    ];
    let tests: Vec<_> = find_impact(&files, "boot").tests.iter().map(cite).collect();
    assert_eq!(tests, ["b.test.ts b.test.ts:1", "boots %i c.test.ts:2", "constructs a.test.ts:2"]);
}

#[test]
fn finds_risks_whatever_the_layout_strings_and_comments() {
    let library = r#"pub enum Mode { A, B }
pub fn load(_: &str) -> Option<Mode> { None }
pub fn exhaustive() -> &'static str {
    match load(")") // )
        .unwrap()
    {
        Mode::A if true => ", _ => ",
        Mode::A
        | Mode::B => { match 1 { _ => "" } }
    }
}
pub fn open(mode: Mode) -> Mode {
    match mode { Mode::A => Mode::B, other => other }
}
"#;
    let list_risks = |name| -> Vec<_> {
        let risks = find_impact(&[MANIFEST, ("src/lib.rs", library)], name).risks;
        risks.iter().map(|risk| (risk.risk, risk.location.line)).collect()
    };
    assert_eq!(list_risks("load"), [(RiskKind::Unwrap, 4)]);
    assert_eq!(list_risks("Mode"), [(RiskKind::ExhaustiveMatch, 4)]);
}
