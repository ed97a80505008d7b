//! Valid code whose types the checker computes differently from the compiler.

use super::assert_findings;

#[test]
fn accepts_widened_literals() {
    assert_findings(
        r#"
//- main.ts
import { useState } from "react";
const [mode, setMode] = useState("view");
setMode("edit");
const options = { mode: "view", sizes: [1, 2] };
options.mode = "edit";
options.sizes = [3, 4, 5];
function getMode() { return "view"; }
if (getMode() === "edit" || options.mode === "other") {}
let state: "idle" | "busy" = "idle";
while (true) {
  if (state === "busy") break;
  state = "busy";
}
const isLess: boolean = 1 < 2;
const text: string = 1 + "a";
"#,
    );
}

#[test]
fn accepts_narrowing_that_is_not_followed() {
    assert_findings(
        r#"
//- main.ts
import { isAdmin } from "dependency";
interface User { name: string }
export function read(user: User) {
  if (isAdmin(user)) user.rights;
  if ("age" in user) user.age;
}
"#,
    );
}

#[test]
fn accepts_bound_functions_and_inherited_constructors() {
    assert_findings(
        r#"
//- main.ts
import { Widget } from "dependency";
export function add(a: number, b: number) { return a + b; }
add.bind(null, 1)(2);
class Own extends Widget {}
new Own(1, 2);
interface Emitter<T> { emit(value: T): void }
declare const emitter: Emitter<void>;
emitter.emit();
"#,
    );
}

#[test]
fn accepts_narrowing_by_loops_elements_aliases_and_assertions() {
    assert_findings(
        r#"
//- main.ts
interface Item { parent: Item }
interface Directory extends Item { children: Item[] }
type Result = { ok: true; value: number } | { ok: false; error: string };
declare function isDirectory(item: Item): item is Directory;
declare function throwUnlessDirectory(item: Item): asserts item is Directory;
export function findDirectory(item: Item): Directory {
  while (!isDirectory(item)) item = item.parent;
  return item;
}
function read(items: Item[], item: Item, result: Result) {
  if (isDirectory(items[0])) items[0].children;
  throwUnlessDirectory(item);
  item.children;
  const succeeded = result.ok;
  return succeeded ? result.value : result.error;
}
"#,
    );
}

#[test]
fn accepts_syntax_that_the_grammar_misreads() {
    assert_findings(
        r#"
//- other.ts
export const size = 1;
//- main.tsx
import { sql } from "dependency";
namespace a.b { export interface C { size: number } }
declare function load<T>(): Promise<T>;
type Size = typeof import("./other").size;
export const outer = function inner() { let inner = ""; const text: string = inner; };
class View { Row = () => null; render() { return <this.Row />; } }
async function read(value: object, Socket?: new (url: string) => object) {
  const size: number = await load<{ size: number }>().then((item) => item.size);
  const query: { text: string } = sql<number>`select 1`;
  const select = (column: string) => sql<string | null>`${column}`;
  return [value as a.b.C, new Socket!("url")];
}
"#,
    );
}

#[test]
fn accepts_keys_and_variants_that_are_computed() {
    assert_findings(
        r#"
//- main.ts
import type { User } from "dependency";
import type { Generated } from "./generated"; //~ undefined-name
const THEME = "theme";
const SETTINGS = { [THEME]: 1 };
const GAPS = { 1: "a", 1.5: "b" };
export const setting: keyof typeof SETTINGS = "theme";
const gap: keyof typeof GAPS = 1;
interface Board extends Generated { size: number }
type Key = Pick<Board, "id">;
const user: Pick<User, "id" | "name"> = { id: 1 };
const state: { kind: "open" } | { kind: "closed" } = { kind: gap ? "open" : "closed" };
"#,
    );
}

#[test]
fn accepts_narrowing_by_calls_that_never_return() {
    assert_findings(
        r#"
//- main.ts
import { redirect } from "dependency";
type Result = { ok: true; value: number } | { ok: false; error: string };
declare function fail(): never;
export function read(first: Result, second: Result) {
  if (!first.ok) fail();
  if (!second.ok) { redirect(second.error); }
  return first.value + second.value;
}
"#,
    );
}
