use super::assert_findings;

#[test]
fn reports_literals_that_a_union_does_not_have() {
    let messages = assert_findings(
        r#"
//- main.ts
export type Size = "small" | "large";
const NAMES = ["a", "b"] as const;
const KINDS = { one: "one", two: "two" } as const;
const size: Size = "huge"; //~ type-mismatch
const name: (typeof NAMES)[number] = "c"; //~ type-mismatch
const kind: (typeof KINDS)[keyof typeof KINDS] = "three"; //~ type-mismatch
function test(value: Size, { other = "tiny" }: { other?: Size }) { //~ type-mismatch
  if (value === "huge") return; //~ type-mismatch
  switch (value) {
    case "small": break;
    case "tiny": break; //~ type-mismatch
  }
}
"#,
    );
    assert_eq!(messages[0], "`\"huge\"` does not fit `Size`");
}

#[test]
fn reports_unhandled_variants() {
    let messages = assert_findings(
        r#"
//- main.ts
export type Size = "small" | "medium" | "large";
enum Level { Low, High }
type Shape = { kind: "circle" } | { kind: "square" };
function assertNever(value: never): never { throw value; }
function width(size: Size): number { //~ non-exhaustive
  switch (size) {
    case "small": return 1;
    case "large": return 2;
  }
}
function optional(size: Size): number | undefined {
  switch (size) { case "small": return 1; }
}
function rank(level: Level) {
  switch (level) {
    case Level.Low: return 1;
    default:
      const unhandled: never = level; //~ non-exhaustive
  }
}
function area(shape: Shape) {
  if (shape.kind === "circle") return 1;
  assertNever(shape); //~ non-exhaustive
}
"#,
    );
    assert_eq!(messages[0], "not every variant is handled: `\"medium\"`");
}

#[test]
fn accepts_exhaustive_switches() {
    assert_findings(
        r#"
//- main.ts
export type Size = "small" | "medium" | "large";
type Shape = { kind: "circle" } | { kind: "square" } | { kind: "line" };
function assertNever(value: never): never { throw value; }
function afterGuard(size: Size): number {
  if (size === "medium") return 0;
  switch (size) {
    case "small": return 1;
    case "large": return 2;
  }
}
function afterSwitch(shape: Shape) {
  switch (shape.kind) {
    case "circle": case "line": return 1;
    case "square": return 2;
  }
  assertNever(shape);
}
function defaultFirst(size: Size) {
  switch (size) {
    case "small": break;
    default: size satisfies never; break;
    case "medium": case "large": break;
  }
}
function destructured(shape: Shape) {
  const { kind } = shape;
  switch (kind) {
    case "circle": case "square": case "line": return;
    default: assertNever(shape);
  }
}
"#,
    );
}

#[test]
fn allows_a_function_to_end_without_strict() {
    assert_findings(
        r#"
//- tsconfig.json
{ "compilerOptions": { "strict": false } }
//- main.ts
export function width(size: "small" | "large"): number {
  const fallback: number = null;
  switch (size) { case "small": return 1; }
}
"#,
    );
}

#[test]
fn spells_a_variant_from_another_file() {
    let messages = assert_findings(
        r#"
//- status.ts
export type Status = "open" | "in-progress";
//- main.ts
import type { Status } from "./status";
export const labels: Record<Status, string> = { open: "Open" }; //~ missing-field
"#,
    );
    assert_eq!(messages, ["missing required property `in-progress`"]);
}
