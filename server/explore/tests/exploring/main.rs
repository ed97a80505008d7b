//! The explore crate through its public API, on snapshots made from texts.

mod brief;
mod graph;
mod impact;
mod implicit_calls;
mod large_graphs;
mod map;
mod properties;
mod reachability;
mod search;
mod unresolved;

use cairn_explore::{Explorer, Search, SymbolLocation};
use cairn_index::{Snapshot, SymbolId};
use cairn_workspace::RelPath;

const MANIFEST: (&str, &str) = ("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2024\"\n");

/// A small service: `main`, a route, a service, a trait with two implementations, a utility and a test.
const SHOP: &[(&str, &str)] = &[
    MANIFEST,
    ("src/main.rs", "mod api;\nmod model;\nmod service;\nmod store;\nmod util;\n\nfn main() {\n    api::serve();\n}\n"),
    (
        "src/api.rs",
        r#"//! The HTTP front.
use crate::{service, store::Disk};
pub fn serve() {
    axum::Router::new().route("/orders", axum::routing::post(create_order));
}
fn create_order() {
    service::place(&Disk, 250);
}
"#,
    ),
    (
        "src/service.rs",
        r#"use crate::model::{Order, Status};
use crate::store::Store;
/// Records an order for later billing.
pub fn place(store: &dyn Store, cents: u32) {
    store.save(Order { cents, coupon: None, status: Status::Open });
}
pub fn coupon_length(order: &Order) -> usize {
    order.coupon.as_ref().unwrap().len()
}
pub fn label(order: &Order) -> &str {
    match order.status {
        Status::Open => "open",
        Status::Paid => "paid",
    }
}
pub fn is_open(order: &Order) -> bool {
    match order.status {
        Status::Open => true,
        _ => false,
    }
}
#[cfg(test)]
mod tests {
    fn helper() {
        super::place(&crate::store::Memory, 1);
    }
    #[test]
    fn places_an_order() {
        helper();
    }
}
"#,
    ),
    (
        "src/model.rs",
        r#"#[derive(serde::Serialize)]
pub struct Order {
    pub cents: u32,
    pub coupon: Option<String>,
    pub status: Status,
}
pub enum Status {
    Open,
    Paid,
}
"#,
    ),
    (
        "src/store.rs",
        r#"use crate::model::Order;
pub trait Store {
    fn save(&self, order: Order);
}
pub struct Disk;
impl Store for Disk {
    fn save(&self, order: Order) {
        crate::util::round_cents(order.cents);
    }
}
pub struct Memory;
impl Store for Memory {
    fn save(&self, _order: Order) {}
}
"#,
    ),
    (
        "src/util.rs",
        r#"/// Rounds to the nearest five cents.
///
/// Cash has no smaller coin.
pub fn round_cents(cents: u32) -> u32 {
    (cents + 2) / 5 * 5
}
"#,
    ),
    ("schema.json", "{\n  \"required\": [\"coupon\"]\n}\n"),
];

fn path(text: &str) -> RelPath {
    RelPath::new(text).unwrap()
}

fn snapshot(files: &[(&str, &str)]) -> Snapshot {
    cairn_index_fixture::register_languages();
    Snapshot::from_texts(
        files.iter().map(|&(name, text)| (path(name), text.into())),
        Some(cairn_explore::build_search_data),
    )
}

fn symbol(snapshot: &Snapshot, query: &str) -> SymbolId {
    cairn_explore::find(snapshot, query).unwrap()
}

fn cite(location: &SymbolLocation) -> String {
    format!("{} {}:{}", location.qualified_name, location.file, location.line)
}

fn search(explorer: &Explorer, snapshot: &Snapshot, query: &str) -> cairn_explore::Found {
    explorer.search(snapshot, &Search { query: query.into(), within: RelPath::root(), limit: 20 }).unwrap()
}
