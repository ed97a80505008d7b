use cairn_explore::{callees, callers};

use crate::{snapshot, symbol};

#[test]
fn lists_conversions_and_function_values_as_calls() {
    let code = "
        struct Cents(u32);
        impl From<u32> for Cents { fn from(amount: u32) -> Cents { Cents(round(amount)) } }
        fn round(amount: u32) -> u32 { amount }
        fn convert(amount: u32) -> Cents { amount.into() }
        fn convert_all(amounts: Vec<u32>) { amounts.into_iter().map(convert); }
    ";
    let snapshot = snapshot(&[("src/lib.rs", code)]);
    let list_names = |links: cairn_explore::Links| -> Vec<String> {
        links.results.into_iter().map(|link| link.location.qualified_name).collect()
    };
    assert_eq!(
        list_names(callers(&snapshot, symbol(&snapshot, "round"), 3)),
        ["Cents::from", "convert", "convert_all"]
    );
    assert_eq!(list_names(callees(&snapshot, symbol(&snapshot, "convert_all"), 2)), ["convert", "Cents::from"]);
}
