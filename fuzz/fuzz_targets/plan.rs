//! Any text can be parsed, checked and fixed, and all that is said about it points into it.

#![no_main]

use std::sync::LazyLock;

use cairn_index::Snapshot;
use cairn_plan::Plan;
use cairn_workspace::RelPath;

macro_rules! fixture {
    ($($path:literal),*) => { [$(($path, include_str!(concat!("../../fixtures/orders-rs/", $path)))),*] };
}

static CODE: LazyLock<Snapshot> = LazyLock::new(|| {
    let files = fixture!("Cargo.toml", "src/lib.rs", "src/catalog.rs", "src/pricing.rs", "src/service.rs");
    cairn_index_fixture::register_languages();
    Snapshot::from_texts(files.map(|(path, text)| (RelPath::new(path).unwrap(), text.into())), None)
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let plan = Plan::parse(text);
    assert!(cairn_plan::compare(&plan, &plan).iter().all(|step| step.status == cairn_plan::RevisionStatus::Same));
    for diagnostic in cairn_plan::check(&plan, &CODE).diagnostics {
        assert!(text.get(diagnostic.span).is_some());
        for fix in diagnostic.fixes {
            fix.apply(text);
        }
    }
    let offset = text.len() / 2;
    let links = cairn_plan::links(&plan, &CODE).into_iter().map(|link| link.span);
    let hover = cairn_plan::hover(&plan, &CODE, offset).map(|hover| hover.span);
    for span in links.chain(hover).chain([cairn_plan::complete(&plan, &CODE, offset).span]) {
        assert!(text.get(span).is_some());
    }
});
