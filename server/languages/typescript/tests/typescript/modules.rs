use cairn_language_api::RelPath;

use cairn_index_fixture::{check, snapshot};

#[test]
fn a_call_through_barrels_is_listed_under_the_function_and_a_cycle_of_them_ends() {
    let snapshot = check(
        "
//- ui/draw.ts
export default function draw() {}
//- ui/index.ts
export { default as paint } from './draw';
export * as shapes from './shapes';
//- ui/shapes.ts
export const circle = () => {};
//- one.ts
export * from './two';
export * from './ui';
//- two.ts
export * from './one';
//- app.ts
import { paint } from './ui';
import { paint as far, missing, shapes } from './two.js';
paint(); //> paint = draw
far(); //> far = draw
shapes.circle(); //> circle = circle
missing(); //> missing = unresolved
",
    );
    let uses = snapshot.uses_of(&[snapshot.lookup("draw").unwrap()]);
    let calls = uses.sites.iter().filter(|site| site.reference.kind == cairn_language_api::ReferenceKind::Call);
    assert_eq!(calls.map(|site| site.reference.line).collect::<Vec<_>>(), [3, 4]);
}

#[test]
fn each_package_resolves_aliases_by_its_own_configuration() {
    let snapshot = check(
        r#"
//- a/tsconfig.json
{ "compilerOptions": { "paths": { "@lib/*": ["./src/*"], "@shared": ["../shared/index.ts"] } } }
//- b/tsconfig.json
{ /* comments and trailing commas are allowed */ "extends": "./config/base", }
//- b/config/base.json
{ "compilerOptions": { "baseUrl": "..", "paths": { "@lib/*": ["src/*"], "@shared": ["../shared"] } } }
//- shared/index.ts
export function common() {}
//- a/src/util.ts
export function util() {}
//- b/src/util.ts
export function util() {}
//- a/src/main.ts
import { util } from '@lib/util';
import { common } from '@shared';
util(); common(); //> util = a/src/util.ts::util, common = common
//- b/src/main.ts
import { util } from '@lib/util';
import { util as again } from 'src/util';
import { common } from '@shared';
util(); again(); common(); //> util = b/src/util.ts::util, again = b/src/util.ts::util, common = common
"#,
    );
    assert_eq!(snapshot.uses_of(&[snapshot.lookup("common").unwrap()]).sites.len(), 4);
}

#[test]
fn workspace_packages_lead_to_their_sources_without_being_built_or_installed() {
    check(
        r##"
//- pnpm-workspace.yaml
packages:
  - 'packages/*'
//- packages/core/package.json
{ "name": "@x/core", "exports": { ".": { "types": "./dist/index.d.ts" }, "./parts/*": "./dist/esm/parts/*.js" } }
//- packages/core/src/index.ts
export function core() {}
//- packages/core/src/parts/wheel.ts
export function wheel() {}
//- packages/old/package.json
{ "name": "old", "main": "output/main.js" }
//- packages/old/tsconfig.json
{ "compilerOptions": { "rootDir": "code", "outDir": "output" } }
//- packages/old/code/main.ts
export function old() {}
//- examples/lodash/package.json
{ "name": "lodash" }
//- examples/lodash/index.ts
export function chunk() {}
//- packages/app/package.json
{ "name": "app", "dependencies": { "lodash": "4" }, "imports": { "#own/*": "./src/*.js" } }
//- packages/app/tsconfig.json
{ "files": [], "references": [{ "path": "./tsconfig.app.json" }] }
//- packages/app/tsconfig.app.json
{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }
//- packages/app/src/own.ts
export function own() {}
//- packages/app/src/main.ts
import { core } from '@x/core'; //> core = core
import { wheel } from '@x/core/parts/wheel'; //> wheel = wheel
import { old } from 'old'; //> old = old
import { chunk } from 'lodash'; //> chunk = external
import { own } from '#own/own'; //> own = own
import { own as again } from '@/own'; //> own = own
"##,
    );
}

#[test]
fn commonjs_and_assignments_declare_things_in_javascript() {
    check(
        "
//- lib.js
function first() {}
module.exports = { first, second() { this.first(); } }; //> first = first
//- more.cjs
exports.third = () => {};
//- thing.js
class Part { turn() {} }
class Thing { constructor() { this.part = null; this.part = new Part(); } }
module.exports = Thing;
//- old.js
function Old() {}
Old.prototype.run = function () { this.stop(); }; //> stop = stop
Old.prototype.stop = function () {};
Old.make = () => new Old();
module.exports.Old = Old;
//- main.js
const lib = require('./lib'), Made = require('./thing');
const { third, third: renamed } = require('./more.cjs');
lib.first(); lib.second(); //> first = first, second = second
third(); renamed(); //> third = third, renamed = third
new Made().part.turn(); //> Made = Thing, part = Thing.part, turn = turn
require('./old').Old.make().run(); //> make = make, run = run
import('./more.cjs').then(more => more.third()); //> third = third
",
    );
}

#[test]
fn globals_and_augmentations_merge_across_files() {
    check(
        "
//- globals.d.ts
declare function trace(): void;
declare module 'untyped' { export function typed(): void }
//- base.ts
export interface Base { own(): void }
//- extra.ts
import './base';
declare module './base' { interface Base { added(): Base } }
declare global { interface Window { hook(): void } }
//- main.ts
import { typed, other } from 'untyped';
declare const base: import('./base').Base[];
base[0].added().own(); //> added = added, own = own
trace(); typed(); other(); //> trace = trace, typed = typed, other = external
window.hook(); window.alert(); //> hook = hook, alert = external
",
    );
}

#[test]
fn an_edit_resolves_again_just_the_files_that_read_what_changed() {
    let kinds = "export class A { go() {} }\nexport class B { go() {} }\n";
    let start = snapshot(&format!(
        "//- make.ts\n{kinds}export function make() {{ return new A(); }}\nexport function log(): void {{ 1; }}\n\
         //- barrel.ts\nexport * from './make';\n\
         //- user.ts\nimport {{ make }} from './barrel';\nmake().go();\n\
         //- apart.ts\nexport const apart = 1;"
    ));
    start.totals();
    let edited = |made: &str, logged: &str| {
        let text = format!(
            "{kinds}export function make() {{ return new {made}(); }}\nexport function log(): void {{ {logged}; }}\n"
        );
        start.fork([(RelPath::new("make.ts").unwrap(), Some(text.into()))])
    };
    let [user, apart] = ["user.ts", "apart.ts"].map(|path| start.id_of(path).unwrap());
    assert!(edited("A", "2").is_resolved(user));

    let after = edited("B", "1");
    assert!(after.is_resolved(apart) && !after.is_resolved(user));
    assert_eq!(after.uses_of(&[after.lookup("B.go").unwrap()]).sites.len(), 1);
}
