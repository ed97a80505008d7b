use cairn_index_fixture::{check, snapshot};

#[test]
fn declares_the_keys_that_a_top_level_call_is_given() {
    check(
        "
//- api.ts
import { router, procedure, schema } from 'library';
interface Draft { save: boolean }
const notes = router({ save: procedure.input(1).mutation(async () => {}) });
export const api = router({ notes, admin: router({ purge: procedure.mutation(purgeAll) }) });
export const config = schema.object({ PORT: schema.number() }).transform((values) => {
  const result = { server: { port: values.PORT } }; //> PORT = PORT?
  return result;
}).parse(1);
//- use.ts
import { client } from 'library';
import { api, config } from './api';
client<typeof api>().notes.save.mutate(); //> save = save?
client<typeof api>().admin.purge.mutate(); //> purge = purge?
config.server.port; //> port = port?
",
    );
}

#[test]
fn keeps_a_declared_key_a_reference_to_the_member_that_it_fills() {
    check(
        "
//- a.ts
interface Options { retries: number }
function connect(options: Options) {}
export const client = connect({ retries: 3 }); //> retries = Options.retries
",
    );
}

#[test]
fn finds_the_calls_of_an_inherited_constructor() {
    let snapshot = snapshot(
        "
//- base.ts
export class Base { constructor() {} }
//- derived.ts
import { Base as Root } from './base';
class Middle extends Root {}
export class Top extends Middle {}
export class Own extends Root { constructor() { super(); } }
//- use.ts
import { Top, Own } from './derived';
new Top();
new Own();
",
    );
    let sites = snapshot.uses_of(&[snapshot.lookup("Base.constructor").unwrap()]).sites;
    let lines: Vec<_> =
        sites.iter().map(|site| (snapshot.file(site.file).path.as_str(), site.reference.line)).collect();
    assert_eq!(lines, [("derived.ts", 4), ("use.ts", 2)]);
}
