use cairn_index::Snapshot;
use cairn_language_api::RelPath;
use cairn_language_api::{Database, Flags, Language};

use cairn_index_fixture::{check, snapshot};

const SAMPLE: &str = "\
/** Opens doors. */
@sealed
export abstract class Door<T> extends Base {
  constructor(private readonly key: T) { super(); }
  // Not the same as closing.
  @log() static async lock(tight = true): Promise<void> { await wait<T>(key!.size); }
  onOpen = (by: string) => {};
}
export const LIMIT: number = 3, twice = (n: number) => n * 2;
export function open(): void;
export function open(wide?: boolean) { const { a = 1, ...b } = { a: [<T>c], d() {} }; }
export default { size: 1 };
it('opens', () => { switch (open()) { default: for (const x of `${LIMIT}`) try {} catch (e) {} } });
type Keys<T> = T extends (infer U)[] ? { [K in keyof U]?: U[K] } : never;
";

#[test]
fn symbols_have_their_kinds_docs_and_signatures_whatever_the_line_ends() {
    for text in [SAMPLE.to_owned(), format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"))] {
        let facts = cairn_language_typescript::TypeScript.extract("a.ts", &text).unwrap();
        let listed = facts.symbols().iter().filter(|it| !it.flags.has(Flags::SECONDARY)).map(|it| {
            format!("{} {} {}: {}", it.first_line, it.kind.label(), facts.qualified_name_of(it), it.signature.of(&text))
        });
        let expected = [
            "1 class Door: export abstract class Door<T> extends Base",
            "4 constructor Door.constructor: constructor(private readonly key: T)",
            "4 field Door.key: private readonly key: T",
            "5 method Door.lock: static async lock(tight = true): Promise<void>",
            "7 method Door.onOpen: onOpen = (by: string)",
            "9 constant LIMIT: export const LIMIT: number",
            "9 function twice: twice = (n: number)",
            "11 function open: export function open(wide?: boolean)",
            "11 method d: d()",
            "12 constant default: export default",
            "12 field default.size: size",
            "13 function 'opens': it('opens'",
            "14 type Keys: type Keys<T> = T extends (infer U)[] ? { [K in keyof U]?: U[K] } : never",
        ];
        assert_eq!(listed.collect::<Vec<_>>(), expected);
    }
}

#[test]
fn valid_code_that_the_grammar_does_not_know_is_read_in_full() {
    let snapshot = check(
        r"
//- b.ts
export class Box<T> { held!: T; static accessor count = 0; open<U>() { return 1; } }
//- a.ts
export type * from './b';
import { Box }
  from './b';
interface Twice<in out A, out B = A> {
  (first: A): B
  // The line above has no semicolon.
  <C>(first: C): Box<C>
  in: string
}
type Hint = `use \`this\``;
async function main(twice: Twice<1>, box?: import('./b').Box<Box<1>>) {
  await using held = box!.held;
  held.open(); //> open = open
  return 1 - box!.open() || !!box!.open<1>(); //> open = open
}
",
    );
    assert!(snapshot.source_files().into_iter().all(|file| !snapshot.facts(file).unwrap().has_errors));
}

#[test]
fn broken_code_still_yields_its_symbols_and_calls() {
    let snapshot = check(
        "
//- a.ts
export function before() {}
export function broken( {
  if (before( { ] //> before = before
}
//- b.ts
import { before } from './a';
export class Half { first() { before(); let = ; } second() { this.first(); } } //> before = before, first = first
",
    );
    assert!(snapshot.lookup("broken").is_ok());
}

#[test]
fn long_chains_are_not_too_deep() {
    let union = (0..3_000).map(|it| format!("'{it}'")).collect::<Vec<_>>().join("\n|");
    let (sum, chain) = ("last() +\n".repeat(3_000), "\n.next()".repeat(1_000));
    let snapshot = snapshot(&format!(
        "//- a.ts\ntype Icon = {union};\nclass Link {{ next(): this {{}} }}\nfunction last() {{}}\n{sum} new Link(){chain};"
    ));
    assert_eq!(snapshot.totals().calls, 4_001);
}

#[test]
fn no_cut_or_shuffle_of_code_makes_extraction_or_resolution_fail() {
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..300 {
        let mut pieces: Vec<&str> = SAMPLE.split_inclusive([' ', '(', '.', '<']).collect();
        for _ in 0..random.usize(1..8) {
            let piece = pieces.remove(random.usize(..pieces.len()));
            pieces.insert(random.usize(..pieces.len()), random.choice([piece, "", "é", "`", "=>", "{"]).unwrap());
        }
        let (path, text) = (["a.ts", "a.tsx", "a.js"][round % 3], pieces.concat());
        cairn_index_fixture::register_languages();
        let snapshot = Snapshot::from_texts([(RelPath::new(path).unwrap(), text.as_str().into())], None);
        let file = snapshot.id_of(path).unwrap();
        assert_eq!(snapshot.file(file).skipped, None, "{text}");
        // Asked directly, since the snapshot would turn a failure into unresolved references.
        let resolved =
            cairn_index::install(|| snapshot.get_resolver(cairn_language_typescript::ID).resolve(&snapshot, file));
        assert_eq!(resolved.targets.len(), snapshot.facts(file).unwrap().references().len(), "{text}");
    }
}
