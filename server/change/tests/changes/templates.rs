//! Renames and moves through templates and JSDoc comments.

use cairn_change::Staging;

use crate::snapshot;
use crate::typescript::{moves, renames};

#[test]
fn renames_a_vue_prop_in_each_spelling() {
    let card = "<script setup lang=\"ts\">\ndefineProps<{ «userName|fullName»: string }>();\n</script>\n\
                <template><b :class=\"{ «userName|userName: fullName» }\">é {{ «userName|fullName» }}</b></template>";
    let app = "<script setup>\nimport Card from './Card.vue';\nconst userName = '';\n</script>\n\
               <template><Card «user-name|full-name»=\"a\" /><Card :«userName|fullName»=\"userName\" />\
               <Card :«user-name.prop|full-name.prop=\"userName\"» /></template>";
    renames("Card.vue::userName", "fullName", &[("Card.vue", card), ("App.vue", app)]);
}

#[test]
fn renames_a_binding_that_vue_tags_and_shorthands_use() {
    let app = "<script setup>\nimport { «UserCard|TeamRow» } from './ui';\n</script>\n\
               <template><«user-card|team-row»></«user-card|team-row»><«UserCard|TeamRow»>a</«UserCard|TeamRow»></template>";
    let list = "<template><user-card /></template>\n<script>\nimport { «UserCard|TeamRow» } from './ui';\n\
                export default { components: { «UserCard|UserCard: TeamRow» } };\n</script>";
    let ui = "export function «UserCard|TeamRow»() {}";
    renames("ui.ts::UserCard", "TeamRow", &[("ui.ts", ui), ("App.vue", app), ("List.vue", list)]);
    let link = "<script setup>const «href|target» = '';</script><template><a :«href|href=\"target\"» /></template>";
    renames("href", "target", &[("Link.vue", link)]);
}

#[test]
fn renames_vue_data_with_its_watcher() {
    let list = "<template><p v-if=\"«open|shown»\" /></template>\n<script>\nexport default {\n\
                data() { return { «open|shown»: false }; },\n\
                watch: { «open|shown»() {} },\n\
                methods: { show() { this.«open|shown» = true; } } };\n</script>";
    renames("data.open", "shown", &[("List.vue", list)]);
}

#[test]
fn renames_a_svelte_store_and_shorthands() {
    let store = "export const «count|total» = writable(0);";
    let app = "<script>import { «count|total» } from './store';\nlog({ «$count|$count: $total» });</script>\n\
               <p «{count}|count={total}» class:«count|count={total}»>{$«count|total»}</p>";
    renames("store.js::count", "total", &[("store.js", store), ("App.svelte", app)]);
}

#[test]
fn renames_an_angular_member_in_both_templates() {
    let row = "@Component({ selector: 'app-row', template: '{{ «size|width» }}' })\n\
               export class Row { «size|width» = 0; }";
    renames(
        "Row.size",
        "width",
        &[("row.ts", row), ("list.html", "<app-row #row />{{ row.«size|width» }}<input size=\"2\">")],
    );
}

#[test]
fn moves_files_that_templates_and_comments_name() {
    let cart = "@Component({ templateUrl: '«./cart.html|../cart.html»' }) export class Cart {}";
    let user = "/** @param {import('«./cart|./ui/cart»').Cart} cart */\nexport function show(cart) {}";
    let page = "<script type=\"module\" src=\"«/cart.ts|/ui/cart.ts»\"></script>";
    let files = [("«cart.ts|ui/cart.ts»", cart), ("cart.html", "{{ a }}"), ("use.js", user), ("index.html", page)];
    moves("cart.ts", "ui/cart.ts", &files);
    let app = "<script>import A from '«./A.vue|./ui/A.vue»'; import B from '«./A|./ui/A»';</script>";
    moves("A.vue", "ui/A.vue", &[("«A.vue|ui/A.vue»", "<template />"), ("App.vue", app)]);
}

#[test]
fn refuses_to_rename_a_component_that_its_file_names() {
    let start = snapshot(&[("Card.vue", "<template><b /></template>")]);
    let error = Staging::new(&start).rename(start.lookup("Card").unwrap(), "Tile").unwrap_err().to_string();
    assert!(error.contains("use `move:`"), "{error}");
}
