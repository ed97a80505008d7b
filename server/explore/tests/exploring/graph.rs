use cairn_explore::{Certainty, Detail, Paths, ToReport, callees, callers, paths, refs, show};

use crate::{MANIFEST, SHOP, cite, snapshot, symbol};

fn outline(paths: &Paths) -> Vec<String> {
    let one = |path: &Vec<cairn_explore::Hop>| {
        let names: Vec<&str> = path.iter().map(|hop| hop.location.qualified_name.as_str()).collect();
        let entry = path[0].entry.map(|entry| format!("{}: ", entry.describe(path[0].trigger.as_deref())));
        entry.unwrap_or_default() + &names.join(" > ")
    };
    paths.paths.iter().map(one).collect()
}

#[test]
fn callers_form_a_tree_that_passes_through_a_trait() {
    let shop = snapshot(SHOP);
    let links = callers(&shop, symbol(&shop, "round_cents"), 3);
    let expected = "\
round_cents  src/util.rs:4
└─ Disk::save  src/store.rs:8  crate::util::round_cents(order.cents);
   └─ place  src/service.rs:5  through Store::save  store.save(Order { cents, coupon: None, status: Status::Open });
      ├─ create_order  src/api.rs:7  service::place(&Disk, 250);
      └─ tests::helper  src/service.rs:25  super::place(&crate::store::Memory, 1);
";
    assert_eq!(links.report().to_string(), expected);
    assert_eq!([links.results[0].confidence, links.results[1].confidence], [Certainty::Certain, Certainty::Dynamic]);
}

#[test]
fn callees_of_a_trait_method_are_its_implementations() {
    let shop = snapshot(SHOP);
    let links = callees(&shop, symbol(&shop, "place"), 3);
    let found: Vec<_> = links.results.iter().map(|link| (link.depth, cite(&link.location))).collect();
    let expected = [
        (1, "Store::save src/store.rs:3"),
        (2, "Disk::save src/store.rs:7"),
        (2, "Memory::save src/store.rs:13"),
        (3, "round_cents src/util.rs:4"),
    ];
    assert_eq!(found, expected.map(|(depth, location)| (depth, location.to_owned())));
}

#[test]
fn refs_list_uses_and_implementations_and_keep_their_parents() {
    let shop = snapshot(SHOP);
    let links = refs(&shop, symbol(&shop, "Store::save"), 3);
    let direct: Vec<_> = links.results.iter().filter(|link| link.depth == 1).map(|link| cite(&link.location)).collect();
    assert_eq!(direct, ["place src/service.rs:5", "Disk::save src/store.rs:7", "Memory::save src/store.rs:13"]);
    let serve = links.results.iter().find(|link| link.location.name == "serve").unwrap();
    assert_eq!(links.results[serve.parent.unwrap()].location.name, "create_order");
}

#[test]
fn a_call_on_an_unknown_receiver_is_not_shown_as_a_fact() {
    let code = "export class Door { close() {} }\nexport class Window { close() {} }\nexport function shut(it) { it.close(); }\n";
    let house = snapshot(&[("house.ts", code)]);
    let links = callers(&house, symbol(&house, "Door.close"), 1);
    assert_eq!(links.results, []);
    assert_eq!(links.unresolved.iter().map(|site| cite(&site.location)).collect::<Vec<_>>(), ["shut house.ts:3"]);
}

#[test]
fn an_override_does_not_call_itself_through_super() {
    let code = "class Base { run() {} }\nclass Child extends Base { run() { super.run(); } }\nfunction go(it: Base) { it.run(); }\n";
    let tree = snapshot(&[("tree.ts", code)]);
    let links = callers(&tree, symbol(&tree, "Child.run"), 1);
    assert_eq!(links.results.iter().map(|link| cite(&link.location)).collect::<Vec<_>>(), ["go tree.ts:3"]);
}

#[test]
fn paths_start_at_main_and_at_routes_and_never_at_tests() {
    let shop = snapshot(SHOP);
    let found = paths(&shop, None, symbol(&shop, "round_cents"));
    let expected = [
        "main: main > serve > create_order > place > Disk::save > round_cents",
        "route /orders: create_order > place > Disk::save > round_cents",
    ];
    assert_eq!(outline(&found), expected);
    let dispatch = &found.paths[1][2];
    assert_eq!((dispatch.site.as_ref().unwrap().line, dispatch.through.as_deref()), (5, Some("Store::save")));
}

#[test]
fn examples_come_last_and_a_shared_end_is_told_once() {
    let library = "pub fn open() { read(); }\nfn read() { decode(); }\nfn decode() {}\n";
    let code = snapshot(&[MANIFEST, ("src/lib.rs", library), ("examples/one.rs", "fn main() { shop::open(); }\n")]);
    let expected = "\
open  src/lib.rs:1  [public API]
└─ read  src/lib.rs:2  called at src/lib.rs:1
   └─ decode  src/lib.rs:3  called at src/lib.rs:2

main  examples/one.rs:1  [main]
└─ open  src/lib.rs:1  called at examples/one.rs:1
   └─ … and on as above
";
    assert_eq!(paths(&code, None, symbol(&code, "decode")).report().to_string(), expected);
}

#[test]
fn handlers_written_in_place_decorators_jobs_and_exports_are_entry_points() {
    let app = "import { work } from './work';
declare const app: any, program: any, cron: any, cache: any, Get: any;
app.get('/report', (request) => { work(); });
program.command('sync').action(syncAll);
cron.schedule('0 3 * * *', nightly);
function syncAll() { work(); }
function nightly() { work(); }
function notARoute() { cache.get('key', () => work()); }
class Users {
  @Get(':id')
  one() { work(); }
}
export function library() { work(); }
";
    let code = snapshot(&[("app.ts", app), ("work.ts", "export function work() {}\n")]);
    let expected = [
        "route GET /report: app.ts > work",
        "route GET :id: Users.one > work",
        "command: syncAll > work",
        "job 0 3 * * *: nightly > work",
        "public API: library > work",
    ];
    assert_eq!(outline(&paths(&code, None, symbol(&code, "work"))), expected);
}

#[test]
fn paths_between_two_symbols_come_shortest_first_and_end_despite_cycles() {
    let text = "fn a() { b(); d(); }\nfn b() { c(); a(); }\nfn c() { b(); d(); }\nfn d() {}\n";
    let code = snapshot(&[MANIFEST, ("src/lib.rs", text)]);
    let between = |from, to| outline(&paths(&code, Some(symbol(&code, from)), symbol(&code, to)));
    assert_eq!(between("a", "d"), ["a > d", "a > b > c > d"]);
    assert_eq!(between("d", "a"), [""; 0]);
}

#[test]
fn show_has_four_sizes_whatever_the_line_ends() {
    let (_, plain) = SHOP.iter().find(|(name, _)| *name == "src/util.rs").unwrap();
    for text in [plain.to_string(), format!("\u{feff}{}", plain.replace('\n', "\r\n"))] {
        let code = snapshot(&[("util.rs", &text)]);
        let at = |detail| show(&code, symbol(&code, "round_cents"), detail).text;
        assert_eq!(at(Detail::Name), "round_cents");
        assert_eq!(at(Detail::Signature), "pub fn round_cents(cents: u32) -> u32");
        assert_eq!(at(Detail::Doc), plain.split(" {").next().unwrap());
        assert_eq!(at(Detail::Body), plain.trim_end());
    }
}

#[test]
fn overloads_are_one_function() {
    let text = "function pad(it: string): string;
function pad(it: number): string;
function pad(it: unknown) { return fill(); }
function fill() { return ''; }
function main() { pad(1); }
";
    let code = snapshot(&[("pad.ts", text)]);
    assert_eq!(outline(&paths(&code, None, symbol(&code, "fill"))), ["main: main > pad > fill"]);
    assert_eq!(cite(&callees(&code, symbol(&code, "pad"), 1).results[0].location), "fill pad.ts:4");
    assert!(show(&code, symbol(&code, "pad"), Detail::Body).text.ends_with("{ return fill(); }"));
}
