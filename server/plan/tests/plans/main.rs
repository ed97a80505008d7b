//! The plan format, through its public API.

mod assisting;
mod checking;
mod parsing;
mod revising;
mod sites;

use cairn_index::Snapshot;
use cairn_plan::Plan;
use cairn_workspace::RelPath;

const CODE: [(&str, &str); 8] = [
    ("Cargo.toml", "[package]\nname = \"report\"\nversion = \"0.1.0\"\nedition = \"2024\"\n"),
    ("src/lib.rs", "pub mod auth;\npub mod limits;\npub mod monthly;\npub mod parser;\npub mod service;\n"),
    ("src/auth.rs", "pub fn check() {}\n"),
    ("src/limits.rs", "pub const MAX_ROWS: usize = 1_000;\n"),
    ("src/parser.rs", "pub fn load_config(raw_text: &str) {}\n\npub fn check() {}\n"),
    ("src/monthly.rs", "/// Adds rows up.\npub fn sum_month(rows: &[u32]) -> u32 {\n    rows.iter().sum()\n}\n"),
    (
        "src/service.rs",
        "use crate::monthly::sum_month;\n\npub struct ReportService;\n\nimpl ReportService {\n    \
         pub fn export(&self) -> u32 {\n        sum_month(&[1, 2])\n    }\n}\n",
    ),
    ("README.md", "# Report\n"),
];

const FULL: &str = "\
# Export the report by department

## Context
Finance needs totals per department. The file format and the permission model stay as they are.

## Scope
- in: src/**, tests/**
- out: src/auth.rs
- keep: signatures

## Steps

### 1. Aggregation

#### 1.1 Give the helper a general name
- rename: src/monthly.rs::sum_month -> sum_rows
- check: cargo check

#### 1.2 Group rows by department
- type: flexible
- risk: med
- after: 1.1
- files: src/service.rs, tests/**
- symbols: ReportService::export
- check: cargo test

Add a department branch to `ReportService::export`, reusing `sum_rows`. Leave the date filter alone.

### 2. Raise the row limit
- confirm: yes
- edit: src/limits.rs

```diff
-pub const MAX_ROWS: usize = 1_000;
+pub const MAX_ROWS: usize = 50_000;
```

## Critical Files
- `src/service.rs:6` builds the export

## Artifacts
- modify: src/service.rs

## Verification
- run: cargo test

## Risks & Rollback
Large exports take more memory. Revert step 2 alone if that shows.
";

fn code() -> Snapshot {
    code_with(&[])
}

/// With further files, or other texts for some.
fn code_with(files: &[(&str, &str)]) -> Snapshot {
    let all: std::collections::BTreeMap<_, _> = CODE.iter().chain(files).copied().collect();
    cairn_index_fixture::register_languages();
    Snapshot::from_texts(all.into_iter().map(|(path, text)| (RelPath::new(path).unwrap(), text.into())), None)
}

/// A plan whose first step's heading is on line 3.
fn steps(steps: &str) -> Plan {
    Plan::parse(&format!("# Title\n## Steps\n{steps}"))
}
