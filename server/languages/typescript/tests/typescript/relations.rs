use cairn_index_fixture::{describe, snapshot};

const SHAPES: &str = "
//- a.ts
import { Widget } from 'toolkit';
export interface Shape { area(): number; name: string }
export class Square implements Shape { name = ''; area() { return 1; } }
export class Tile extends Square { area() { return 2; } }
export class Silent { name = ''; area() { return 3; } }
export class Stranger { area() { return 4; } }
export const typed: Shape = { name: '', area: () => 5 };
export const untyped = { name: '', area() { return 6; } };
export class Panel extends Widget { override close() {} own() {} }
export class Vague extends Widget { open() {} private hidden() {} }
";

#[test]
fn implementations_are_found_whether_they_are_stated_or_structural() {
    let snapshot = snapshot(SHAPES);
    let implementations = |query| {
        let found = snapshot.implementations_of(snapshot.lookup(query).unwrap());
        found.into_iter().map(|it| snapshot.qualified_name_of(it)).collect::<Vec<_>>()
    };
    assert_eq!(implementations("Shape.area"), ["Square.area", "Silent.area", "typed.area", "untyped.area"]);
    assert_eq!(implementations("Square.area"), ["Tile.area"]);
    assert_eq!(implementations("Shape"), ["Square", "Silent"]);
}

#[test]
fn a_base_that_is_structural_or_out_of_sight_is_not_shown_as_a_fact() {
    let snapshot = snapshot(SHAPES);
    let bases = |query| {
        let found = snapshot.bases_of(snapshot.lookup(query).unwrap());
        found.into_iter().map(|it| describe(&snapshot, it)).collect::<Vec<_>>().join(" ")
    };
    let members = ["Square.area", "Silent.area", "Panel.close", "Panel.own", "Vague.open", "Vague.hidden"];
    assert_eq!(members.map(bases), ["a.ts::Shape.area", "a.ts::Shape.area?", "external", "", "unresolved", ""]);
}
