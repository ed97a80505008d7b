use super::assert_findings;

#[test]
fn reports_free_names_unless_a_dependency_may_declare_them() {
    assert_findings(
        r#"
//- package.json
{ "devDependencies": { "@types/google.maps": "3" } }
//- globals.d.ts
declare const VERSION: string;
//- format.ts
export class Formatter {}
//- main.ts
export function run() {
  console.log(document.title, process.argv, VERSION, structuredClone({}));
  new Formatter(); //~ undefined-name
  nowhere(); //~ undefined-name
  new google.maps.Map(); //~ undefined-name?
  let widget: Widget; //~ undefined-name?
}
"#,
    );
}

#[test]
fn reports_members_that_a_completely_known_type_lacks() {
    assert_findings(
        r#"
//- main.ts
import { Base } from "dependency";
interface User { name: string }
interface Open extends Base { name: string }
enum Color { Red }
namespace Paths { export const root = "/"; const secret = 1; }
const config = { port: 1 };
export function read(user: User, open: Open, loose: any, users: User[], table: Record<string, number>) {
  user.name + user.toString() + open.age + loose.age + table.age;
  user.age; //~ undefined-name
  const { age } = user; //~ undefined-name
  users.map((each) => each.age); //~ undefined-name
  Color.Blue; //~ undefined-name
  Paths.secret; //~ private-access
  config.host; //~ undefined-name
}
type Age = User["age"]; //~ undefined-name
type Picked = Pick<User, "age">; //~ undefined-name
type Omitted = Omit<User, "age">;
type Generic = User<string>; //~ argument-mismatch
"#,
    );
}

#[test]
fn reports_private_and_protected_members_outside_their_class() {
    assert_findings(
        r#"
//- main.ts
export class Account {
  private balance = 0;
  protected owner = "";
  static #count = 0;
  equals(other: Account) { return other.balance === this.balance && Account.#count > 0; }
}
class Savings extends Account {
  describe() {
    this.owner;
    this.balance; //~ private-access
  }
}
class Singleton { private constructor() {} static create() { return new Singleton(); } }
new Singleton(); //~ private-access
new Account().owner; //~ private-access
new Account()["balance"];
"#,
    );
}

#[test]
fn honours_directives() {
    assert_findings(
        r#"
//- a.ts
export function f(a: number) {}
// @ts-ignore
f();
// @ts-expect-error: no argument

// A comment between them is skipped.
f();
const text = "@ts-ignore";
f(); //~ argument-mismatch
//- b.ts
// @ts-nocheck
import { f, g } from "./a";
f();
//- c.js
// @ts-check
import { f } from "./a";
f(); //~ argument-mismatch
"#,
    );
}
