use super::assert_findings;

#[test]
fn reports_wrong_argument_counts() {
    let messages = assert_findings(
        r#"
//- main.ts
export function f(a: number, b = 2, c?: number) {}
function rest(first: string, ...others: number[]) {}
function done(value: void) {}
function over(a: string): void;
function over(a: string, b: number, c: number): void;
function over(...all: unknown[]) {}
class Base { constructor(name: string) {} run(speed: number) {} }
class Derived extends Base {}
class Own extends Base {
  constructor() { super(); } //~ argument-mismatch
}
f(); //~ argument-mismatch
f(1); f(1, 2, 3); f(...([1] as [number])); rest("a", 1, 2, 3); done(); over("a");
f(1, 2, 3,
  4); //~ argument-mismatch
rest(); //~ argument-mismatch
over("a", 1); //~ argument-mismatch
new Derived(); //~ argument-mismatch
new Derived("a")
  .run(); //~ argument-mismatch
"#,
    );
    assert_eq!(messages[1], "`f` takes 1 to 3 arguments, but the call passes 0");
}

#[test]
fn rates_a_wrong_count_in_plain_javascript_as_uncertain() {
    assert_findings(
        r#"
//- lib.js
export function f(a, options) {}
//- main.js
import { f } from "./lib.js";
f(1); //~ argument-mismatch?
//- typed.ts
import { f } from "./lib.js";
f(1);
"#,
    );
}

#[test]
fn reports_arguments_and_values_of_another_type() {
    assert_findings(
        r#"
//- main.ts
export async function load() { return { id: 1 }; }
function show(id: number, onDone?: (ok: boolean) => void) {}
function first<T extends { id: number }>(item: T) { return item; }
show("1"); //~ type-mismatch
show(load()); //~ type-mismatch
show(1, (ok, extra) => {}); //~ type-mismatch
show(1, () => 3);
first({ id: 1, more: 2 });
first({ name: "" }); //~ missing-field
load().id; //~ type-mismatch
const id: number = load(); //~ type-mismatch
async function getName(): Promise<string> {
  if (id) return Promise.resolve("a");
  return (await load()).id; //~ type-mismatch
}
"#,
    );
}

#[test]
fn reports_missing_excess_and_mistyped_props() {
    assert_findings(
        r#"
//- main.tsx
import React, { forwardRef } from "react";
interface Props { size: "small" | "large"; label?: string }
function Button(props: Props) { return null; }
const Panel: React.FC<{ children: React.ReactNode }> = () => null;
const Input = forwardRef<unknown, Props>(() => null);
class Legacy extends React.Component<Props> { static defaultProps = { size: "small" }; }
const Empty = () => null;
export const page = (props: Props, unknown: any) => [
  <Button size="small" key="a" data-id="b" />,
  <Button {...props} />, <Button {...unknown} />, <Legacy />, <Panel>text</Panel>,
  <Button label="a" />, //~ argument-mismatch
  <Input />, //~ argument-mismatch
  <Panel />, //~ argument-mismatch
  <Button
    size="huge" />, //~ type-mismatch
  <Button size="small"
    color="red" />, //~ undefined-name
  <Button size="small">text</Button>, //~ undefined-name
  <Empty size="small" />, //~ undefined-name
];
"#,
    );
}
