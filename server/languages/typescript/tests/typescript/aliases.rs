use cairn_index_fixture::check;

#[test]
fn follows_the_aliases_of_bundlers_and_test_runners() {
    check(
        r#"
//- package.json
{ "dependencies": { "axios": "1" }, "jest": { "moduleNameMapper": { "^test/(.*)$": "<rootDir>/src/$1", "^axios$": "<rootDir>/src/clock" } } }
//- vite.config.ts
const source = fileURLToPath(new URL("./src", import.meta.url));
export default { resolve: { alias: [{ find: "@", replacement: source }, { find: /^~\//, replacement: "/src/" }] } };
//- build/webpack.base.conf.js
module.exports = { resolve: { alias: { time$: path.resolve(__dirname, "..", "src", "clock.ts"), lib: resolve("src") } } };
//- src/clock.ts
export function now() {}
//- src/page.ts
import { now as a } from "@/clock"; //> now = now
import { now as b } from "~/clock"; //> now = now
import { now as c } from "time"; //> now = now
import { now as d } from "lib/clock"; //> now = now
import { now as e } from "test/clock"; //> now = now
import { now as f } from "axios"; //> now = external
"#,
    );
}

#[test]
fn leaves_an_undeclared_bare_specifier_unresolved() {
    check(
        r#"
//- package.json
{ "devDependencies": { "@types/estree": "1", "@scope/tool": "1" } }
//- a.ts
import { a } from "estree"; //> a = external
import { b } from "@scope/tool/path"; //> b = external
import { c } from "fs/promises"; //> c = external
import { d } from "virtual:icons"; //> d = external
import { e } from "utils/clock"; //> e = unresolved
import { f } from "@/clock"; //> f = unresolved
"#,
    );
}

#[test]
fn takes_a_package_name_for_a_dependency_if_no_manifest_lists_any() {
    check("//- package.json\n{}\n//- a.ts\nimport { a } from 'injector'; //> a = external");
}
