//! Vue, Svelte, Astro and Angular templates.

use cairn_index_fixture::{check, snapshot};

#[test]
fn resolves_a_vue_template_against_its_setup_script() {
    check(
        r#"
//- model.ts
export interface User { name: string; pets: Pet[] }
export interface Pet { age: number }
export function format(text: string) { return text; }
//- UserCard.vue
<template>
  <p :title="format(userName)">{{ missing }}</p> //> format = format, userName = userName, missing = unresolved
  <a @click="$emit('dismiss')" /> //> dismiss = dismiss
</template>
<script setup lang="ts">
import { format } from "./model"; //> format = format
defineProps<{ userName: string; size?: number }>();
defineEmits<{ dismiss: [] }>();
</script>
//- App.vue
<script setup lang="ts">
import { ref } from "vue";
import UserCard from "./UserCard.vue"; //> UserCard = UserCard
import type { User } from "./model";
const user = ref<User>();
const size = 1, field = ref(), vFocus = {}, tint = "é";
function save() {}
</script>
<template>
  <user-card :user-name="user.name" /> //> user-card = UserCard, user-name = userName, user = user, name = User.name
  <UserCard @dismiss="save"></UserCard> //> UserCard = UserCard, dismiss = dismiss, save = save
  <li v-for="({ age }, index) in user.pets" :key="index">{{ age }}</li> //> age = Pet.age, pets = User.pets
  <input ref="field" v-focus @input="save(); size++"> //> field = field, v-focus = vFocus, save = save
  <Other #row="{ user }">{{ user.name }}</Other> //> Other = unresolved, name = unresolved
  <p>{{ save( }}</p> //> save = unresolved
</template>
<style>p { color: v-bind(tint) } /* //> tint = tint
*/</style>
"#,
    );
}

#[test]
fn resolves_members_of_vue_options_and_mixins() {
    check(
        r#"
//- paging.js
export default {
  data() { return { page: 1 }; },
  methods: { next() { this.page++; } }, //> page = page
};
//- Badge.vue
<template><b>{{ label }}</b></template> //> label = label
<script>export default { props: ["label"] };</script>
//- main.js
import Icon from "./Badge.vue";
app.component("svg-icon", Icon);
//- List.vue
<template>
  <my-badge :label="total" @click="next" /> //> my-badge = Badge, label = label, total = total, next = next
  <svg-icon :label="rows.length + limit" /> //> svg-icon = Badge, label = label, rows = rows, limit = limit
  <p @click="$refs.list.reload()" /> //> reload = unresolved
  <p>{{ $route.path }} {{ lost }}</p> //> $route = external, path = external, lost = unresolved
</template>
<script>
import MyBadge from "./Badge";
import paging from "./paging";
export default Vue.extend({
  components: { MyBadge },
  mixins: [paging],
  props: { limit: Number },
  data() { return { rows: [] }; },
  computed: { total() { return this.rows.length + this.page; } }, //> rows = rows, page = page
  mounted() { this.reload(this.total); }, //> reload = reload, total = total
  methods: { reload() { this.next(); } }, //> next = next
});
</script>
"#,
    );
}

#[test]
fn resolves_nuxt_auto_imports() {
    check(
        r#"
//- nuxt.config.ts
export default {};
//- app/composables/session.ts
export interface Session { token: string }
export const session = ref<Session>();
//- app/components/base/Button.vue
<template><b /></template>
//- app/pages/index.vue
<script setup>
import { session as same } from "~/composables/session"; //> session = session.ts::session
session.value.token; //> session = session.ts::session, token = Session.token
</script>
<template><BaseButton>{{ session.token }}</BaseButton></template> //> BaseButton = Button, token = Session.token
"#,
    );
}

#[test]
fn resolves_svelte_blocks_stores_and_props() {
    check(
        r#"
//- svelte.config.js
export default {};
//- src/lib/cart.ts
import { writable } from "svelte/store";
export interface Item { price: number }
export const cart = writable<Item[]>([]);
export async function load(): Promise<Item> {}
export function tooltip() {}
//- src/Row.svelte
<script>export let amount;</script>
//- src/Total.svelte
<script lang="ts">interface Props { sum: number }; let { sum }: Props = $props();</script>
//- src/App.svelte
<script lang="ts">
  import { cart, load, tooltip } from "$lib/cart";
  import Row from "./Row.svelte";
  import Total from "./Total.svelte";
  const first = $cart[0].price; //> cart = cart.ts::cart, price = Item.price
</script>
{#each $cart as item, index (item.price)} //> cart = cart.ts::cart, price = Item.price
  {@const same = item}
  <Row amount={same.price} /> //> Row = Row, amount = amount, price = Item.price
{:else}
  <p use:tooltip title="it's {first > 1 ? '}' : ''}">don't</p> //> tooltip = tooltip, first = first
{/each}
{#await load()}{:then loaded}<Total sum={loaded.price} />{/await} //> sum = Props.sum, price = Item.price
"#,
    );
}

#[test]
fn resolves_astro_frontmatter_and_nested_markup() {
    check(
        r#"
//- Card.astro
---
interface Props { heading: string }
const text = Astro.props.heading; //> heading = Props.heading
---
<h2>{text}</h2> //> text = text
//- posts.ts
export interface Post { title: string }
export const posts: Post[] = [];
export function start() {}
//- index.astro
---
import Card from "./Card.astro";
import { posts } from "./posts";
---
{posts.map((post) => <p>it's<br><Card heading={post.title} /></p>)} //> heading = Props.heading, title = Post.title
<script>
  import { start } from "./posts"; start(); //> start = start
</script>
"#,
    );
}

#[test]
fn resolves_angular_templates_inline_and_by_url() {
    check(
        r#"
//- line.ts
import { Component, Input, signal } from "@angular/core";
export interface Line { price: number }
@Component({ selector: "app-line", template: `<b>{{ line.price | currency: code }}</b>` }) //> price = Line.price, code = code
export class LineView { @Input() line: Line; code = "EUR"; title = ""; }
//- cart.ts
import { Component, signal } from "@angular/core";
import { Line } from "./line";
@Component({ templateUrl: "cart.html" })
export class Cart { lines = signal<Line[]>([]); first?: Line; clear() {} }
//- cart.html
<app-line *ngFor="let entry of lines()" [line]="entry" title="a" /> //> app-line = LineView, line = LineView.line, title = external
@for (entry of lines(); track entry.price) { {{ $index }} } //> lines = Cart.lines, price = Line.price
@if (first; as top) { <b (click)="clear(); gone()">{{ top.price }}</b> } //> clear = clear, gone = unresolved, price = Line.price
<app-line #view /> {{ view.code }} //> code = code
//- mail.html
<p>{{ clear }}</p> //> clear = external
"#,
    );
}

#[test]
fn finds_the_users_of_a_component_by_import_and_by_tag() {
    let snapshot = snapshot(
        r#"
//- components/Badge.vue
<template><b /></template>
//- a.vue
<template><badge /></template>
//- routes.js
export const routes = [{ component: () => import("./components/Badge.vue") }];
//- bin/start
#!/usr/bin/env node
import Other from "../components/Badge.vue";
"#,
    );
    let sites = snapshot.uses_of(&[snapshot.lookup("Badge").unwrap()]).sites;
    let paths: Vec<&str> = sites.iter().map(|site| snapshot.file(site.file).path.as_str()).collect();
    assert_eq!(paths, ["a.vue", "bin/start", "routes.js"]);
}

#[test]
fn indexes_every_truncation_of_a_template() {
    let text = "---\nlet é\n---\n<script>a</script><template><A :b=\"é\" {c} d={`${e}`} *f=\"let g of h|i:é\">\
        {{ é }}{#each a as b (c)}{x && <i>é</i>}{/each}@if (a; as é) {}</A></template><style>v-bind(é)</style>";
    for extension in ["vue", "svelte", "astro", "html"] {
        for (end, _) in text.char_indices() {
            let snapshot = snapshot(&format!("//- a.{extension}\n{}", &text[..end]));
            assert!(snapshot.files().all(|(_, file)| file.skipped.is_none()), "{extension}: {}", &text[..end]);
        }
    }
}
