use crate::{DELETE, assert_diagnostics};

const ALREADY_BROKEN: &str = "
//- lib.ts
export function add(a: number, b: number) { return a + b; }
//- main.ts
import { add } from './lib';
export function run() {
  add(1);
}";

#[test]
fn ignores_old_error_that_moves_to_another_line() {
    assert_diagnostics(ALREADY_BROKEN, &[("main.ts", "export function", "\n\nexport function")], &[]);
}

#[test]
fn reports_added_copy_of_old_error_at_its_own_line() {
    let edit = ("main.ts", "export function", "add(2);\nexport function");
    assert_diagnostics(ALREADY_BROKEN, &[edit], &["argument-mismatch main.ts:2"]);
}

#[test]
fn ignores_old_error_in_moved_file() {
    let text = "import { add } from '../lib';\nexport function run() {\n  add(1);\n}\n";
    assert_diagnostics(ALREADY_BROKEN, &[("main.ts", "", DELETE), ("app/start.ts", "", text)], &[]);
}

#[test]
fn ignores_old_error_whose_cause_is_renamed() {
    let edits = [("lib.ts", "add", "sum"), ("main.ts", "{ add }", "{ sum }"), ("main.ts", "add(1)", "sum(1)")];
    assert_diagnostics(ALREADY_BROKEN, &edits, &[]);
}

#[test]
fn reports_error_that_replaces_another_on_its_line() {
    let fixture = "//- lib.ts\nexport const one = 1;\n//- main.ts\nimport { two } from './lib';";
    assert_diagnostics(fixture, &[("main.ts", "two", "three")], &["undefined-name main.ts:1"]);
}

#[test]
fn ignores_old_error_whose_message_names_moved_file() {
    let [library, main] = ["export const one = 1;\n", "import { two } from './lib';\n"];
    let fixture = format!("//- old/lib.ts\n{library}//- old/main.ts\n{main}");
    let edits = [
        ("old/lib.ts", "", DELETE),
        ("old/main.ts", "", DELETE),
        ("new/lib.ts", "", library),
        ("new/main.ts", "", main),
    ];
    assert_diagnostics(&fixture, &edits, &[]);
}

#[test]
fn accepts_component_that_keeps_its_local_name_after_its_file_is_renamed() {
    let component = "<template><b/></template>\n<script>export default {}</script>\n";
    let page = "<template><Tag/></template>\n<script>\nimport Tag from './Tag.vue';\nexport default { components: {\nTag,\n} };\n</script>";
    let edits = [("Tag.vue", "", DELETE), ("Badge.vue", "", component), ("Page.vue", "Tag.vue", "Badge.vue")];
    assert_diagnostics(&format!("//- Tag.vue\n{component}//- Page.vue\n{page}"), &edits, &[]);
}
