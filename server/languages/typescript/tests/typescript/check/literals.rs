use super::assert_findings;

#[test]
fn reports_missing_properties_where_the_compiler_does() {
    let messages = assert_findings(
        r#"
//- main.ts
export interface Point { x: number; y: number; label?: string }
function draw(point: Point) {}
const declared: Point = //~ missing-field
  { x: 1 };
draw({ x: 1 }); //~ missing-field
const list: Point[] = [
  { x: 1, y: 2 },
  { x: 1 }, //~ missing-field
];
const nested: { origin: Point } = {
  origin: { y: 1 }, //~ missing-field
};
function create(): Point {
  return { x: 1 }; //~ missing-field
}
const checked = {
  x: 1,
} satisfies Point; //~ missing-field
const cast = { x: 1 } as Point;
const mapped: Point[] = [1].map((x) => ({ x })); //~ missing-field
const factory: () => Point = () => ({ x: 1 }); //~ missing-field
list.push({ x: 1 }); //~ missing-field
const partial: Partial<Point> = {};
const omitted: Omit<Point, "y"> = { x: 1 };
"#,
    );
    assert_eq!(messages[0], "missing required property `Point.y`");
}

#[test]
fn counts_spread_properties() {
    assert_findings(
        r#"
//- main.ts
import { defaults } from "dependency";
export interface Point { x: number; y: number }
const half = { x: 1 };
const whole: Point = { ...half, y: 2 };
const unknown: Point = { ...defaults };
const lacking: Point = { ...half }; //~ missing-field
"#,
    );
}

#[test]
fn reports_excess_properties_only_in_fresh_literals() {
    assert_findings(
        r#"
//- main.ts
export interface Point { x: number }
const fresh: Point = {
  x: 1,
  y: 2, //~ undefined-name
};
const wider = { x: 1, y: 2 };
const stale: Point = wider;
const inferred: () => Point = () => ({ x: 1, y: 2 });
const cast = { x: 1, y: 2 } as Point;
const unrelated = { y: 2 } as Point; //~ undefined-name
const anything: {} = { y: 2 };
"#,
    );
}

#[test]
fn reports_missing_record_keys_and_variant_fields() {
    assert_findings(
        r#"
//- main.ts
export type Size = "small" | "large";
enum Level { Low = "low", High = "high" }
enum Rank { First, Second }
type Shape = { kind: "circle"; radius: number } | { kind: "square"; side: number };
const sizes: Record<Size, number> = { small: 1 }; //~ missing-field
const levels: Record<Level, number> = { [Level.Low]: 1, high: 2 };
const someLevels: Record<Level, number> = { [Level.Low]: 1 }; //~ missing-field
const ranks: Record<Rank, number> = { [Rank.First]: 1 }; //~ missing-field
const optional: Partial<Record<Level, number>> = {};
const circle: Shape = { kind: "circle", radius: 1 };
const square: Shape = { kind: "square" }; //~ missing-field
const other: Shape = { kind: "line" }; //~ type-mismatch
"#,
    );
}
