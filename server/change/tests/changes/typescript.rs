//! Renaming and moving TypeScript. In a fixture, `«old|new»` is text that the operation has to change.

use cairn_change::{ChangeError, Staging};
use cairn_index::Snapshot;

use crate::{path, snapshot};

fn side(text: &str, side: usize) -> String {
    let parts = text.split(['«', '»']).enumerate();
    parts.map(|(place, part)| if place % 2 == 0 { part } else { part.split('|').nth(side).unwrap() }).collect()
}

#[track_caller]
fn changes(files: &[(&str, &str)], operate: impl FnOnce(&mut Staging, &Snapshot) -> Result<(), ChangeError>) {
    let before: Vec<_> = files.iter().map(|(name, text)| (side(name, 0), side(text, 0))).collect();
    let start = snapshot(&before.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>());
    let mut staging = Staging::new(&start);
    operate(&mut staging, &start).unwrap_or_else(|error| panic!("{error}"));
    let end = start.fork(staging.take_changes().texts_after());
    for (name, text) in files {
        assert_eq!(end.read(&path(&side(name, 1))).unwrap().as_deref(), Some(&*side(text, 1)));
    }
}

#[track_caller]
pub(crate) fn renames(symbol: &str, name: &str, files: &[(&str, &str)]) {
    changes(files, |staging, start| staging.rename(start.lookup(symbol).unwrap(), name));
}

#[track_caller]
pub(crate) fn moves(from: &str, to: &str, files: &[(&str, &str)]) {
    changes(files, |staging, _| staging.relocate(from, to));
}

#[track_caller]
fn refuses(symbol: &str, name: &str, text: &str, reason: &str) {
    let start = snapshot(&[("a.tsx", text)]);
    let error = Staging::new(&start).rename(start.lookup(symbol).unwrap(), name).unwrap_err().to_string();
    assert!(error.contains(reason), "{error}");
}

#[test]
fn a_function_is_renamed_through_overloads_imports_and_shorthands() {
    let library = "export function «sum|total»(): void;\nexport function «sum|total»(n?: number) {}\n\
                   export namespace «sum|total» { export const ZERO = 0; }";
    let user = "import { «sum|total», add } from './index';\nimport * as all from './a';\n\
                function f(loose: any) { const { «sum|total: sum» } = all; sum(); add(); }\n\
                export const table = { «sum|sum: total» }; table.sum(«sum|total».ZERO);";
    let index = "export { «sum|total», «sum|total» as add } from './a';";
    renames("a.ts::sum", "total", &[("a.ts", library), ("index.ts", index), ("b.ts", user)]);
}

#[test]
fn a_property_is_renamed_in_literals_patterns_strings_and_jsx() {
    let text = "interface Props { «size|width»: number; other?: 'size' }
        declare function get<K extends keyof Props>(key: K): void;
        function View({ «size|width: size» = 1 }: Props, part: Pick<Props, '«size|width»' | 'other'>) {
          const copy: Props = { «size|width: size» }, later = { «size|width»: 2 }, apart = { size: 3 };
          let n: Props['«size|width»'] = part['«size|width»'] + later.«size|width» + apart.size;
          get('«size|width»'); console.log('size'); View(later, part);
          return '«size|width»' in copy && <View «size|width»={1} />;
        }";
    renames("Props.size", "width", &[("a.tsx", text)]);
}

#[test]
fn a_parameter_property_is_renamed_as_a_parameter_and_as_a_property() {
    let text = "class A { constructor(public «id|key»: number) { log(«id|key», { «id|id: key» }, this.«id|key»); } }";
    renames(
        "A.id",
        "key",
        &[("a.ts", &format!("declare function log(a: number, b: {{ id: 1 }}, c: number): void;\n{text}"))],
    );
}

#[test]
fn a_structural_implementer_is_renamed_only_if_it_is_used_as_one() {
    let kinds = "export interface Shut { «close|shut»(): void }
        export function finish(all: Promise<Shut[]>) {}
        export class Door { «close|shut»() {} }
        export class Host { «close|shut»() {} run(work: { go(this: Shut): void }) { work.go.call(this); } }
        export class Stranger { close() {} }
        export class Base { «close|shut»() {} }
        export class Heir extends Base implements Shut {}
        export const made: Shut = (() => { const it = () => {}; it.«close|shut» = () => {}; return it; })();
        export const literal = { «close|shut»() {} };
        export async function doors() { return [new Door()]; }";
    let user = "import { finish, doors, literal } from './a';\nfinish(doors());\nfinish(Promise.resolve([literal]));";
    for symbol in ["Shut.close", "Door.close"] {
        renames(symbol, "shut", &[("a.ts", kinds), ("b.ts", user)]);
    }
}

#[test]
fn a_guard_probes_for_the_member_of_the_type_that_it_tests_for() {
    let text = "interface Door { «close|shut»(): void }
        interface File { close(): void }
        const isDoor = (it: any): it is Door => '«close|shut»' in it && typeof it.«close|shut» === 'function';
        const isFile = (it: unknown): it is File => !!(it as any).close;
        export const end = (file: File) => (file as any).close();";
    renames("Door.close", "shut", &[("a.ts", text)]);
}

#[test]
fn a_member_is_followed_through_an_any_that_was_made_from_its_type() {
    let text = "class Door { private «close|shut»() {} twin() { return this; } }
        class File { close() {} }
        const door: any = new Door();
        door.twin().«close|shut»(); (new Door() as any).«close|shut»(); (new File() as any).close();
        const { «close|shut: close» } = door as any;";
    renames("Door.close", "shut", &[("a.ts", text)]);
    let door = "class Door { close() {} }\n";
    refuses("Door.close", "shut", &format!("{door}let it: any = new Door(); it.close();"), "a.tsx:2");
    refuses("Door.close", "shut", &format!("{door}(new Object() as any).close();"), "a.tsx:2");
}

#[test]
fn a_member_of_an_event_emitter_is_its_own_unless_the_emitter_has_it() {
    for import in ["{ EventEmitter } from 'node:events'", "EventEmitter from 'events'"] {
        let text = format!("import {import};\nclass A extends EventEmitter {{ «close|shut»() {{}} emit() {{}} }}");
        renames("A.close", "shut", &[("a.ts", &text)]);
        refuses("A.emit", "send", &side(&text, 0), "outside");
    }
}

#[test]
fn merged_declarations_and_commonjs_exports_are_renamed_everywhere() {
    let added = "import './a';\ndeclare module './a' { interface «Base|Root» { more(): «Base|Root» } }";
    renames("a.ts::Base", "Root", &[("a.ts", "export interface «Base|Root» {}"), ("b.ts", added)]);
    let library = "function «go|run»() {}\nmodule.exports = { «go|run» };";
    let user = "const { «go|run» } = require('./a');\n«go|run»(require('./a').«go|run»);";
    renames("go", "run", &[("a.js", library), ("b.js", user)]);
}

#[test]
fn a_rename_that_could_break_something_unseen_is_refused() {
    let outside = "import { Widget, spy } from 'toolkit';\n";
    refuses("A.close", "shut", &format!("{outside}class A extends Widget {{ override close() {{}} }}"), "outside");
    refuses("A.close", "shut", &format!("{outside}class A {{ close() {{}} }}\nspy(new A(), 'close');"), "a.tsx:3");
    refuses(
        "A.render",
        "draw",
        "import { Component } from 'react';\nclass A extends Component { render() {} }",
        "outside",
    );
    refuses("A.close", "shut", "class A { close() {} }\nconst key = 'close';\nnew A()[key]();", "a.tsx:2");
    let clock = "interface Clock { now(): number }\n";
    refuses("Clock.now", "time", &format!("{clock}declare const own: Clock;\n(own || Date).now();"), "a.tsx:3");
    refuses("Clock.now", "time", &format!("{clock}const clock: Clock = performance;"), "outside");
    refuses("A.toJSON", "save", "class A { toJSON() {} }", "by its name");
    refuses("Window", "Pane", "export {};\ndeclare global { interface Window {} }", "outside");
}

#[test]
fn a_name_that_is_reserved_inherited_or_local_is_refused() {
    refuses("go", "delete", "function go() {}", "not a valid name");
    refuses("B.go", "run", "class A { run() {} }\nclass B extends A { go() {} }", "is taken");
    refuses("A.go", "run", "class A { go() {} }\nclass B extends A { run() {} }", "is taken");
    refuses("inner", "n", "function outer(n: number) { { function inner() {} return n; } }", "is taken");
    refuses("View", "view", "function View() { return <View />; }", "a.tsx:1");
}

#[test]
fn imports_follow_a_move_in_both_directions_and_keep_their_style() {
    let moved = "/// <reference path=\"«types.d.ts|../types.d.ts»\" />\nimport '«./style.css|../style.css»';\n\
                 import { b } from '«./b.js|../b.js»';\nimport '«./generated|../generated»';\nimport 'a';";
    let user = "import '«./a|./lib/c»';\nexport * from \"«./a.js|./lib/c.js»\";\nimport '«@/a|@/lib/c»';\n\
                type A = import('«./a.ts|./lib/c.ts»').A<1>;\njest.mock('«./a|./lib/c»');\nconst text = './a';\nexport const b = 1;";
    let config = r#"{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }"#;
    let others = [("tsconfig.json", config), ("src/style.css", ""), ("src/types.d.ts", "")];
    moves("src/a.ts", "src/lib/c.ts", &[&[("src/«a|lib/c».ts", moved), ("src/b.ts", user)], &others[..]].concat());
}

#[test]
fn index_files_and_manifests_follow_a_moved_directory() {
    let config = r#"{ "compilerOptions": { "paths": { "@ui": ["«src/ui|lib/view»/index"], "@ui/*": ["«src/ui|lib/view»/*"] } } }"#;
    let files = [
        ("tsconfig.json", config),
        ("package.json", r#"{ "name": "src", "main": "./«src/ui|lib/view»/index.ts" }"#),
        ("«src/ui|lib/view»/index.ts", "export * from './button';\nimport '«..|../../src»';"),
        ("«src/ui|lib/view»/button.ts", "export const button = 1;"),
        (
            "src/index.ts",
            "import '«./ui|../lib/view»';\nimport '«./ui|../lib/view»/index';\nimport '@ui';\nimport '@ui/button';",
        ),
    ];
    moves("src/ui", "lib/view", &files);
}

#[test]
fn an_import_that_a_moved_file_would_capture_is_made_exact() {
    let user = ("main.ts", "import '«./ui|./ui/index»';");
    moves("other.ts", "ui.ts", &[("«other|ui».ts", ""), ("ui/index.ts", ""), user]);
}
