use super::assert_findings;

#[test]
fn reports_unimplemented_and_mismatched_members() {
    let messages = assert_findings(
        r#"
//- main.ts
import { Widget } from "dependency";
export interface Store { get(key: string): string; clear(): void; close?(): void }
abstract class Job { abstract run(): void; abstract name: string; log() {} }
class Complete implements Store { get() { return ""; } clear() {} }
class Inheriting extends Complete implements Store {}
class Lacking implements Store { get() { return ""; } } //~ missing-member
class Unknown extends Widget implements Store { get() { return ""; } } //~ missing-member?
class Mismatched implements Store {
  get(key: string, fallback: string) { return ""; } //~ missing-member
  clear() {}
}
class Asynchronous implements Store {
  async get() { return ""; } //~ missing-member
  clear() {}
}
class Hiding implements Store { get() { return ""; } private clear() {} } //~ private-access
abstract class Partial extends Job { run() {} }
class Concrete extends Partial {} //~ missing-member
class Done extends Partial { name = ""; }
new Partial(); //~ type-mismatch
"#,
    );
    assert_eq!(messages[0], "the class does not implement `Store.clear`");
}

#[test]
fn reports_an_override_of_nothing() {
    assert_findings(
        r#"
//- main.ts
import { Widget } from "dependency";
export class Base { open() {} }
class Derived extends Base {
  override open() {}
  override toString() { return ""; }
  override close() {} //~ undefined-name
}
class External extends Widget { override close() {} }
"#,
    );
}

#[test]
fn reports_overloads_without_a_matching_implementation() {
    assert_findings(
        r#"
//- main.ts
export function parse(text: string): number; //~ argument-mismatch
export function parse(text: string, radix: number): number;
export function parse(text: string, radix: number) { return 0; }
declare function ambient(): void;
class Reader {
  read(): string;
  readRenamed() { return ""; } //~ undefined-name
  private close(): void; //~ private-access
  close() {}
  open(): void; //~ undefined-name
}
interface Source { read(): string }
"#,
    );
}
