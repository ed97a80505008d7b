//! TypeScript renames and moves that would compile and still change behaviour.

use crate::fixture::{assert_ambiguous, assert_applies, assert_refused};

#[test]
fn lists_where_a_field_is_decoded_or_encoded() {
    let fixture = "
        //- a.ts
        interface User { id: number }
        interface Page { users: User[] }
        const one = JSON.parse('{}') as User;
        async function load(response) { const page: Page = await response.json(); }
        const save = (page: Page) => JSON.stringify({ page });
        const get = (client) => client.get<User[]>('/users');
        const other = JSON.parse('{}') as { id: string };";
    assert_ambiguous("User.id -> key", &["a.ts:3", "a.ts:4", "a.ts:5", "a.ts:6"], fixture);
}

#[test]
fn lists_strings_that_enumerated_or_computed_keys_are_compared_with() {
    let enumerated = "
        //- hidden.ts
        export const HIDDEN = ['password'];
        //- a.ts
        import { HIDDEN } from './hidden';
        interface User { password: string }
        export const show = (user: User) => Object.keys(user).filter((key) => !HIDDEN.includes(key));";
    assert_ambiguous("User.password -> secret", &["hidden.ts:1"], enumerated);
    let dispatched = "
        //- a.ts
        export class Player { play() {} stop() {} }
        export function act(player: Player, action: 'play' | 'stop') { player[action](); }";
    assert_ambiguous("Player.stop -> halt", &["a.ts:2"], dispatched);
    let picked = "//- a.ts\nimport { omit } from 'lodash';\ninterface User { password: string }\nconst show = (user: User) => omit(user, ['password']);";
    assert_ambiguous("User.password -> secret", &["a.ts:3"], picked);
    assert_applies(
        "User.password -> secret",
        "//- a.ts\ninterface User { «password|secret»: string }\nlog('password');",
    );
}

#[test]
fn renames_a_key_in_a_template_literal() {
    assert_applies(
        "Tank.volume -> size",
        "//- a.ts\nclass Tank { «volume|size» = 1; get() { return this[`«volume|size»`]; } }",
    );
}

#[test]
fn protects_names_that_a_platform_or_a_framework_looks_up() {
    assert_refused("Job.after -> then", "would change behaviour", "//- a.ts\nclass Job { after() {} }");
    assert_ambiguous(
        "C.next -> step",
        &["a.ts:1"],
        "//- a.ts\nclass C { next() {} [Symbol.iterator]() { return this; } }",
    );
    assert_applies("C.next -> step", "//- a.ts\nclass C { «next|step»() {} }");
    assert_ambiguous("GET -> list", &["app/users/route.ts:1"], "//- app/users/route.ts\nexport function GET() {}");
    assert_refused("load -> metadata", "framework", "//- app/page.tsx\nexport const load = 1;");
    assert_ambiguous("Row.name -> title", &["a.ts:1"], "//- a.ts\nclass Row { @Column() name = ''; }");
    assert_applies("Row.name -> title", "//- a.ts\nclass Row { @Column({ name: 'label' }) «name|title» = ''; }");
}

#[test]
fn refuses_a_name_that_a_barrel_exports_already() {
    let fixture = "//- a.ts\nexport const one = 1;\n//- b.ts\nexport const two = 2;\n//- index.ts\nexport * from './a';\nexport * from './b';";
    assert_refused("one -> two", "index.ts exports both", fixture);
}

#[test]
fn renames_an_export_in_mock_factories_and_manual_mocks() {
    assert_applies(
        "mail.ts:1 -> deliver",
        "
        //- mail.ts
        export function «send|deliver»() {}
        //- __mocks__/mail.ts
        export const «send|deliver» = () => {};
        //- sms.ts
        export function send() {}
        //- b.test.ts
        jest.mock('./mail', () => ({ «send|deliver»: () => 2 }));
        //- a.test.ts
        jest.mock('./mail', () => ({ «send|deliver»: jest.fn() }));
        jest.mock('./sms', () => ({ send: jest.fn() }));",
    );
}

#[test]
fn lists_an_import_through_an_unknown_alias() {
    let fixture =
        "//- src/lib.ts\nexport function hello() {}\n//- src/main.ts\nimport { hello } from '~app/lib';\nhello();";
    assert_ambiguous("hello -> greet", &["src/main.ts:1", "src/main.ts:2"], fixture);
    assert_ambiguous("src/lib.ts => src/deep/lib.ts", &["src/main.ts:1"], fixture);
}

#[test]
fn updates_computed_paths_in_a_moved_file() {
    assert_applies(
        "src/a.ts => src/app/a.ts",
        "
        //- «src/a.ts|src/app/a.ts»
        import.meta.glob(['«./|../»pages/*.ts', '!«./|../»pages/_*.ts']);
        import(`«./|../»locales/${language}.json`);
        new URL('«./|../»locales/', import.meta.url);
        new URL('«|../»locales/en.json', import.meta.url);
        path.join(__dirname, '«..', 'assets|../../assets»', name);
        read(__dirname + '/«|../»locales/en.json', `${import.meta.dirname}/«|../»locales/${name}`);
        //- src/pages/home.ts
        //- src/locales/en.json",
    );
}

#[test]
fn updates_computed_paths_to_a_moved_file() {
    let fixture = "//- a.js\npath.join(__dirname, '«data', 'x.txt|x.txt»');\n//- «data/|»x.txt\n//- data/y.txt";
    assert_applies("data/x.txt => x.txt", fixture);
}

#[test]
fn lists_patterns_whose_matches_or_keys_change_and_opaque_uses_of_the_directory() {
    let fixture = "
        //- a.ts
        const pages = import.meta.glob('./pages/*.ts');
        pages[`./pages/${name}.ts`];
        serve(__dirname);
        //- pages/home.ts
        //- pages/about.ts";
    assert_ambiguous("pages/home.ts => home.ts", &["a.ts:1"], fixture);
    assert_ambiguous("a.ts => app/a.ts", &["a.ts:2", "a.ts:3"], fixture);
}

#[test]
fn moves_declarations_mocks_and_snapshots_along_and_updates_scripts() {
    assert_applies(
        "lib.js => vendor/lib.js",
        r#"
        //- «|vendor/»lib.js
        exports.x = 1;
        //- «|vendor/»lib.d.ts
        export const x: number;
        //- «|vendor/»__mocks__/lib.js
        //- «|vendor/»__snapshots__/lib.js.snap
        //- main.js
        require('./«|vendor/»lib');
        //- package.json
        { "scripts": { "start": "node «|vendor/»lib.js --port=1", "lint": "eslint lib" } }"#,
    );
}

#[test]
fn renames_a_prop_and_a_binding_in_the_spelling_of_a_template() {
    let card = "//- Card.vue\n<script setup lang='ts'>defineProps<{ «userName|fullName»: string }>()</script>\n<template>{{ «userName|fullName» }}</template>";
    let page = "//- Page.vue\n<script setup lang='ts'>import Card from './Card.vue'; const userName = '';</script>
        <template><Card «user-name|full-name»='a' /><Card :«userName|fullName=\"userName\"» /></template>";
    assert_applies("Card.vue:1 -> fullName", &format!("{card}\n{page}"));
    let svelte = "//- a.ts\nexport const «value|amount» = 1;\n//- A.svelte\n<script>import { «value|amount» } from './a';</script>\n<input «{value}|value={amount}» />";
    assert_applies("a.ts::value -> amount", svelte);
}

#[test]
fn updates_the_tags_of_an_auto_imported_component() {
    let fixture = "
        //- nuxt.config.ts
        export default {};
        //- components/«base|form»/Button.vue
        <template><b /></template>
        //- pages/index.vue
        <template><«BaseButton|FormButton»>BaseButton</«BaseButton|FormButton»><«lazy-base-button|lazy-form-button» /></template>";
    assert_applies("components/base/Button.vue => components/form/Button.vue", fixture);
}
