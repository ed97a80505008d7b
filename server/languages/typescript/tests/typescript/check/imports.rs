use super::assert_findings;

#[test]
fn reports_missing_files_behind_relative_paths_aliases_and_packages() {
    assert_findings(
        r#"
//- package.json
{ "workspaces": ["packages/*"], "dependencies": { "lodash": "4" } }
//- tsconfig.json
{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }
//- packages/shared/package.json
{ "name": "shared" }
//- packages/shared/time.ts
export const now = 1;
//- src/data.json
{}
//- src/main.ts
import "./setup"; //~ undefined-name
import data from "./data.json";
import other from "./other.json"; //~ undefined-name
import { a } from "@/missing"; //~ undefined-name
import { now } from "shared/time";
import { then } from "shared/date"; //~ undefined-name
import { map } from "lodash/fp";
import { readFile } from "node:fs";
export * from "./gone"; //~ undefined-name
const lazy = () => import("./page"); //~ undefined-name
"#,
    );
}

#[test]
fn accepts_generated_declared_and_platform_modules() {
    assert_findings(
        r#"
//- .gitignore
generated/
*.gen.ts
*.js
//- assets.d.ts
declare module "*.svg";
//- button.ios.tsx
export const Button = 1;
//- worker.ts
export {};
//- main.ts
import { Client } from "./generated/client";
import { routes } from "./routes.gen";
import { Button } from "./button";
import Worker from "./worker?worker";
import logo from "./logo.svg"; //~ undefined-name?
import { gone } from "./gone.js"; //~ undefined-name
jest.mock("./virtual");
"#,
    );
}

#[test]
fn reports_names_that_a_module_does_not_export() {
    let messages = assert_findings(
        r#"
//- a.ts
export function shown() {}
function hidden() {}
//- script.ts
function last() {}
//- index.ts
export * from "./a";
export { gone as alias } from "./a"; //~ undefined-name
//- main.ts
import { shown, alias } from "./index";
import { hidden } from "./index"; //~ private-access
import whole from "./a"; //~ undefined-name
import { last } from "./script"; //~ private-access
import * as all from "./index";
all.shown();
all.absent(); //~ undefined-name
type T = all.Absent; //~ undefined-name
"#,
    );
    assert_eq!(
        messages[..3],
        ["`a.ts` has no export `gone`", "`hidden` is not exported from `a.ts`", "`a.ts` has no default export"]
    );
}

#[test]
fn accepts_any_name_from_a_module_with_unknown_exports() {
    assert_findings(
        r#"
//- barrel.ts
export * from "dependency";
//- dynamic.js
const names = require("names");
for (const name of names) exports[name] = name;
//- plain.js
module.exports = { first() {} };
//- types.d.ts
export interface A {}
interface B {}
//- main.js
const { anything } = require("./dynamic");
const { first } = require("./plain");
const { second } = require("./plain"); //~ undefined-name
//- main.ts
import { anything } from "./barrel";
import plain from "./plain";
import type { B } from "./types";
"#,
    );
}

#[test]
fn follows_module_augmentations() {
    assert_findings(
        r#"
//- hooks.ts
export interface Context { id: number }
//- plugin.ts
import "./hooks";
declare module "./hooks" {
  export interface CleanHooks { onClean(context: Context): void }
}
//- main.ts
import type { CleanHooks } from "./hooks";
import type { BuildHooks } from "./hooks"; //~ undefined-name
export const hooks: CleanHooks = {
  onClean(context) { context.name; }, //~ undefined-name
};
"#,
    );
}

#[test]
fn reports_an_import_that_lacks_the_meaning_in_use() {
    assert_findings(
        r#"
//- a.ts
interface Filter {}
export const Filter = {};
export interface Options {}
//- main.ts
import { Filter, Options } from "./a";
export { Options };
let filter: Filter; //~ undefined-name?
let options: Options = Options; //~ undefined-name?
"#,
    );
}
