use crate::{DELETE, assert_diagnostics, check_edits};

const SHOP: &str = "
//- src/lib.rs
mod cart;
mod money;
mod report;
//- src/money.rs
pub fn format_amount(cents: u64, width: u64) -> u64 { cents + width }
pub fn round_amount() {}
//- src/cart.rs
use crate::money::format_amount;
pub fn print_total() { format_amount(1, 2); }
//- src/report.rs
pub fn print_report() {
    crate::money::format_amount(3, 4);
    crate::money::round_amount();
}";

#[test]
fn groups_sites_of_one_cause_with_their_source_lines() {
    let edit = ("src/money.rs", "width: u64", "width: u64, sign: char");
    let report = assert_diagnostics(SHOP, &[edit], &["argument-mismatch src/cart.rs:2 src/report.rs:2"]);
    let diagnostic = &report.diagnostics[0];
    assert_eq!(diagnostic.cause.as_ref().unwrap().name, "format_amount");
    assert_eq!(diagnostic.sites[1].text, "crate::money::format_amount(3, 4);");
    assert_eq!(diagnostic.sites[1].containers, ["print_report"]);
}

#[test]
fn groups_uses_of_removed_declaration() {
    let report = check_edits(SHOP, &[("src/money.rs", "format_amount", "format_cents")]);
    let [diagnostic] = &report.diagnostics[..] else { panic!("{report:#?}") };
    assert!(diagnostic.is_error() && diagnostic.cause.as_ref().unwrap().is_removed);
    assert!(
        ["src/cart.rs", "src/report.rs"]
            .iter()
            .all(|path| diagnostic.sites.iter().any(|site| site.file.as_str() == *path))
    );
}

#[test]
fn groups_uses_of_deleted_file() {
    let report = check_edits(SHOP, &[("src/money.rs", "", DELETE)]);
    let [diagnostic] = &report.diagnostics[..] else { panic!("{report:#?}") };
    assert!(diagnostic.sites.iter().any(|site| (site.file.as_str(), site.line) == ("src/lib.rs", 2)));
}

#[test]
fn reports_only_parse_error_for_file_that_does_not_parse() {
    let report = check_edits(SHOP, &[("src/money.rs", "pub fn format_amount(", "/* pub fn format_amount(")]);
    assert_eq!(
        report.diagnostics.iter().map(|diagnostic| diagnostic.code.as_str()).collect::<Vec<_>>(),
        ["parse-error"]
    );
}

#[test]
fn warns_at_unchanged_calls_after_parameters_swap() {
    let swap = ("src/money.rs", "cents: u64, width: u64", "width: u64, cents: u64");
    assert_diagnostics(SHOP, &[swap], &["signature-changed? src/cart.rs:2 src/report.rs:2"]);
    assert_diagnostics(SHOP, &[swap, ("src/cart.rs", "1, 2", "2, 1")], &["signature-changed? src/report.rs:2"]);
}

#[test]
fn accepts_renamed_parameter_and_reformatted_header() {
    let edit = (
        "src/money.rs",
        "(cents: u64, width: u64) -> u64 { cents",
        "(\n    amount: u64, // in cents\n    width: u64,\n) -> u64 { amount",
    );
    assert_diagnostics(SHOP, &[edit], &[]);
}
