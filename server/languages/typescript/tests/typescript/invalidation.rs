use cairn_index::Snapshot;
use cairn_index_fixture::{describe, snapshot};
use cairn_language_api::RelPath;

fn write_file(snapshot: &Snapshot, path: &str, text: Option<&str>) -> Snapshot {
    snapshot.fork([(RelPath::new(path).unwrap(), text.map(Into::into))])
}

fn list_targets(snapshot: &Snapshot) -> Vec<String> {
    let sites = snapshot.source_files().into_iter().flat_map(|file| snapshot.sites_in(file));
    sites.map(|site| format!("{}: {}", snapshot.file(site.file).path, describe(snapshot, site.target))).collect()
}

#[test]
fn keeps_resolutions_that_an_added_file_cannot_change() {
    let base = snapshot("//- a.ts\nimport { b } from './b';\n//- c.ts\nimport './a';\nexport const c = Math.PI;");
    base.totals();
    let is_resolved = |snapshot: &Snapshot, path| snapshot.is_resolved(snapshot.id_of(path).unwrap());
    let with_notes = write_file(&base, "notes.txt", Some("text"));
    assert!(is_resolved(&with_notes, "a.ts") && is_resolved(&with_notes, "c.ts"));
    let with_target = write_file(&with_notes, "b/index.ts", Some("export const b = 1;"));
    assert!(!is_resolved(&with_target, "a.ts") && is_resolved(&with_target, "c.ts"));
}

#[test]
fn resolves_as_a_fresh_index_after_random_changes() {
    let versions: [(&str, &[&str]); 11] = [
        ("a.ts", &["import { b } from './b'; b.run(); shared.run();", "import { b } from './c'; b.run();"]),
        ("b.ts", &["export * from './c';", "export const b = { run() {} };"]),
        ("b/index.ts", &["export const b = { run() {} };"]),
        ("c.ts", &["export const b = { stop() {}, run() {} };", "export { b } from '@/b/index';"]),
        ("c.js", &["export const b = { run() {} };"]),
        ("globals.d.ts", &["declare const shared: typeof import('./c').b;"]),
        ("vite.config.js", &["export default { alias: { '@': '.' } };"]),
        ("view.html", &["<app-row [size]=\"b.run()\" />"]),
        (
            "view.ts",
            &[
                "import { b } from './b'; @Component({ templateUrl: 'view.html' }) export class View { b = b; }",
                "export {};",
            ],
        ),
        ("components/AppRow.vue", &["<script setup>defineProps(['size'])</script>", "<template />"]),
        ("page.vue", &["<template><app-row size=\"1\" /></template>"]),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut current = snapshot("//- notes.txt\n");
    for _ in 0..400 {
        let (path, texts) = versions[random.usize(..versions.len())];
        let text = (random.u8(..4) > 0).then(|| texts[random.usize(..texts.len())]);
        let previous = current.clone();
        current = write_file(&current, path, text);
        // The older snapshot fills the slots that the two share.
        if random.u8(..3) == 0 {
            previous.totals();
        }
        if random.bool() {
            let texts = current.files().map(|(id, file)| (file.path.clone(), current.text(id)));
            assert_eq!(list_targets(&current), list_targets(&Snapshot::from_texts(texts, None)), "after {path}");
        }
    }
}
