//! `impact --diff` for changes that edit no declaration.

use cairn_test_support::Project;

use crate::places;

fn create_project() -> Project {
    let project = Project::new(&[
        ("rates.json", "{\"vat\": 1}\n"),
        ("tax.ts", "import rates from './rates.json';\nexport function rate() { return rates.vat; }\n"),
        ("duty.ts", "export function rate() { return 2; }\n"),
        ("named.ts", "export { rate } from './tax';\n"),
        ("glob.ts", "export * from './named';\n"),
        ("bill.ts", "import { rate } from './glob';\nexport function bill() { return rate(); }\n"),
        ("bill.test.ts", "import { bill } from './bill';\nit('bills', () => { bill(); });\n"),
    ]);
    project.commit_all();
    project
}

#[test]
fn reaches_tests_through_changed_imports_exports_and_data() {
    let project = create_project();
    let edits = [
        ("bill.ts", "./glob", "./duty"),
        ("named.ts", "./tax", "./duty"),
        ("glob.ts", "./named", "./duty"),
        ("rates.json", "1", "2"),
    ];
    for (path, old, new) in edits {
        let original = project.read(path);
        project.write(path, original.replace(old, new));
        assert_eq!(places(&project.json(&["impact", "--diff"])["tests"]), ["bills bill.test.ts:2"], "{path}");
        project.write(path, original);
    }
}

#[test]
fn reports_no_difference_after_formatting() {
    let project = create_project();
    project
        .write("bill.ts", "import {rate} from \"./glob\"\n\nexport function bill() {\n  return (rate()) // Net.\n}\n");
    project
        .cairn(&["impact", "--diff"])
        .success()
        .assert_output_contains("No declaration differs from the last commit.");
}
