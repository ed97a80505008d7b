use cairn_explore::{Impact, RiskKind, Subject, impact};
use cairn_index::Snapshot;

use crate::{SHOP, cite, snapshot};

fn of(snapshot: &Snapshot, symbol: &str) -> Impact {
    impact(snapshot, &Subject::Symbol(symbol.into()), None).unwrap()
}

fn layers(impact: &Impact) -> Vec<Vec<&str>> {
    impact.layers.iter().map(|layer| layer.iter().map(|link| link.location.name.as_str()).collect()).collect()
}

fn risks(impact: &Impact, kind: RiskKind) -> Vec<String> {
    impact.risks.iter().filter(|it| it.risk == kind).map(|it| cite(&it.location)).collect()
}

#[test]
fn a_function_reaches_layers_entry_points_and_tests() {
    let found = of(&snapshot(SHOP), "round_cents");
    let expected = [&["save"][..], &["place"], &["create_order", "helper"], &["serve", "places_an_order"], &["main"]];
    assert_eq!(layers(&found), expected);
    assert_eq!(found.entry_points.iter().map(|it| &it.location.name).collect::<Vec<_>>(), ["main", "create_order"]);
    assert_eq!(found.tests.iter().map(cite).collect::<Vec<_>>(), ["places_an_order src/service.rs:28"]);
    assert!(!found.truncated);
}

#[test]
fn a_depth_cuts_the_walk_and_says_so() {
    let found = impact(&snapshot(SHOP), &Subject::Symbol("round_cents".into()), Some(2)).unwrap();
    assert_eq!((layers(&found), found.truncated), (vec![vec!["save"], vec!["place"]], true));
}

#[test]
fn a_field_is_at_risk_where_it_is_unwrapped_or_serialized() {
    let found = of(&snapshot(SHOP), "Order::coupon");
    assert_eq!(layers(&found)[0], ["place", "coupon_length"]);
    assert_eq!(risks(&found, RiskKind::Unwrap), ["coupon_length src/service.rs:8"]);
    assert_eq!(risks(&found, RiskKind::SerializedName), ["Order::coupon src/model.rs:4", "schema.json schema.json:2"]);
}

#[test]
fn an_enum_is_at_risk_only_in_matches_without_a_catch_all() {
    let shop = snapshot(SHOP);
    for subject in ["Status", "Status::Paid"] {
        assert_eq!(risks(&of(&shop, subject), RiskKind::ExhaustiveMatch), ["label src/service.rs:11"], "{subject}");
    }
}

#[test]
fn typescript_has_non_null_assertions_switches_and_titled_tests() {
    let user = "export interface User { email?: string; role: 'admin' | 'guest' }
export function domain(user: User) { return user.email!.split('@')[1]; }
export function differs(user: User) { return user.email!== ''; }
export function rank(user: User) {
  switch (user.role) {
    case 'admin': return 1;
    case 'guest': return 2;
  }
}
";
    let test = "import { domain } from './user';\nit('finds the domain', () => { domain(undefined as any); });\n";
    let found = of(&snapshot(&[("user.ts", user), ("user.test.ts", test)]), "User");
    assert_eq!(risks(&found, RiskKind::NonNullAssertion), ["domain user.ts:2"]);
    assert_eq!(risks(&found, RiskKind::ExhaustiveMatch), ["rank user.ts:5"]);
    assert_eq!(found.tests.iter().map(cite).collect::<Vec<_>>(), ["finds the domain user.test.ts:2"]);
}

#[test]
fn a_string_is_followed_from_every_file_but_secrets_are_not_quoted() {
    let code = "export function isDebug() { return process.env.APP_DEBUG === '1'; }
export function level() { return process.env.APP_DEBUG_LEVEL; }
export function log() { isDebug(); }
";
    let files = [("app.ts", code), ("compose.yaml", "env:\n  APP_DEBUG: 1\n"), (".env", "APP_DEBUG=hunter2\n")];
    let found = impact(&snapshot(&files), &Subject::Text("APP_DEBUG".into()), None).unwrap();
    assert_eq!(layers(&found), [&[".env", "isDebug", "compose.yaml"][..], &["log"]]);
    assert!(!format!("{found:?}").contains("hunter2"));
}
