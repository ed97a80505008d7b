use cairn_index_fixture::{check, snapshot};

#[test]
fn parses_current_syntax_with_no_error() {
    let programs = [
        "import defer * as lazy from './lazy';",
        "import source wasm from './a.wasm'; import source from './a';",
        "const a = import.defer('./a'), b = import.source('./b');",
        "export { a } from './a.json' with { type: 'json' };\nexport * from \"./b\" with {\n  type: 'json'\n}",
        "declare module '*.txt' with { type: 'text' } { const text: string; }",
        "let a;\n@(decorators[0]) class A { @(a ? b : c) method() {} }",
        "interface Box<in out T, out U, const V> {}",
        "interface Call {\n  (a: string): void\n  <T>(a: T): T\n}",
        "async function f() { using a=g(); await using b =\n g(); for (using c of d) {} }",
        "class A { accessor a = 1; static accessor b; private accessor c; public override accessor d; }",
        "const a = { b: 1 } satisfies B as C;",
        "export type * as types from './types'; import type A = require('a');",
        "import { 'a-b' as c } from './a'; export { c as 'd-e' };",
        "class A { static { } #a; has(b) { return #a in b; } declare readonly c: 1; }",
        "abstract class A { abstract override a: string; abstract override b(): void; }",
        "type A<T> = T extends [infer U extends string, ...rest: infer V] ? U : abstract new () => V;",
        "const a = /[\\p{L}--[a-z]]/v; a ??= 1_0n;",
        "type A = typeof import('./a', { with: { 'resolution-mode': 'import' } });",
        "const a = await load<typeof import('./a')>();",
        "interface A {\n  id: string\n  /** Doc. */\n  in_reply_to?: string\n}",
        "export default abstract class A {}",
        "let a: unique symbol, b: typeof c<string>, d: readonly (readonly E[])[];",
    ];
    let has_errors = |program: &&str| {
        let snapshot = snapshot(&format!("//- a.ts\n{program}"));
        snapshot.facts(snapshot.source_files()[0]).unwrap().has_errors
    };
    assert_eq!(programs.into_iter().filter(has_errors).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn resolves_names_in_current_syntax() {
    check(
        "
//- job.ts
export class Job { start() {} }
export const marks = [];
//- index.ts
export { Job } from './job.js' with { type: 'javascript' }; //> Job = Job
import defer * as jobs from './job';
@(jobs.marks[0]) class Marked {} //> marks = marks
declare function load<T>(): T;
load<typeof import('./job')>().marks; //> marks = marks
function run(all: Set<jobs.Job>) {
  using job =
    new jobs.Job();
  job.start(); //> start = Job.start
  all.values().take(2).map((each) => each.start()); //> start = Job.start
  all.values().toArray()[0].start(); //> start = Job.start
}
",
    );
}
