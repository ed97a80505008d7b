use cairn_index_fixture::check;

/// Two classes with the same method, so that a right answer cannot come from the name alone.
fn with_pets(code: &str) {
    let pets = "class Cat { kind = 'cat' as const; speak() {} purr() {} }\n\
                class Dog { kind = 'dog' as const; speak() {} dig() {} }";
    check(&format!("//- a.ts\nexport {{}};\n{pets}\n{code}"));
}

#[test]
fn results_are_inferred_through_promises_generators_and_destructuring() {
    with_pets(
        "
async function load() { return { pets: [new Cat(), new Dog()] as const }; }
function* cats() { yield new Cat(); }
async function main({ dog = new Dog() }) {
  const { pets: [first, second] } = await load();
  first.speak(); //> speak = Cat.speak
  second.speak(); dog.speak(); //> speak = Dog.speak
  for (const cat of cats()) cat.speak(); //> speak = Cat.speak
  const [, { pets }] = await Promise.all([1, load()]);
  pets[1].speak(); //> speak = Dog.speak
  load().then(it => it.pets[0]).then(it => it.speak()); //> speak = Cat.speak
  const found = [];
  found.push(dog);
  found[0].speak(); //> speak = Dog.speak
}",
    );
}

#[test]
fn collections_pass_their_elements_on() {
    with_pets(
        "
declare const owners: Map<Cat, Set<Dog>>, byName: Record<string, Cat>;
for (const [cat, dogs] of owners) [...dogs].map(dog => ({ dog }))[0].dog.speak(); //> speak = Dog.speak
Array.from(owners.keys()).find(cat => cat.speak())?.speak(); //> speak = Cat.speak
Object.values(byName).forEach(cat => cat.speak()); byName.tom.speak(); //> speak = Cat.speak",
    );
}

#[test]
fn type_parameters_are_inferred_across_callbacks_and_from_the_expected_result() {
    with_pets(
        "
interface Step<A, B> { (source: Stream<A>): Stream<B> }
declare class Stream<T> {
  constructor(first: T);
  last: T;
  pipe<A>(one: Step<T, A>): Stream<A>;
  pipe<A, B>(one: Step<T, A>, two: Step<A, B>): Stream<B>;
}
declare function map<T, R>(change: (value: T) => R): Step<T, R>;
new Stream(new Cat()).pipe(
  map(cat => (cat.speak(), new Dog())), //> speak = Cat.speak
  map(dog => (dog.speak(), dog)), //> speak = Dog.speak
).last.speak(); //> speak = Dog.speak
declare function task<T>(parts: { use(made: T): void; make(): T }): void;
task({ use: made => made.speak(), make: () => new Cat() }); //> speak = Cat.speak
declare function each(visit: (this: Dog) => void): void;
each(function () { this.speak(); }); //> speak = Dog.speak",
    );
}

#[test]
fn an_overload_is_chosen_by_its_arguments() {
    with_pets(
        "
function adopt(kind: 'cat'): Cat;
function adopt(kind: 'dog'): Dog;
function adopt(kind: string): unknown { return kind; }
adopt('cat').speak(); //> adopt = adopt, speak = Cat.speak
adopt('dog').speak(); //> speak = Dog.speak",
    );
}

#[test]
fn types_that_compute_are_evaluated() {
    with_pets(
        "
interface Pets { cat: Cat; dog: Dog }
type Lazy<T> = { [K in keyof T]: () => T[K] };
type Inner<T> = T extends { held: infer U } ? U : never;
declare function pick<K extends keyof Pets>(key: K): Pets[K];
declare const lazy: Lazy<Pets>, inner: Inner<{ held: Dog }>, result: ReturnType<typeof lazy.cat>;
declare const only: Exclude<Cat | Dog, Cat>, some: Omit<Pets, 'cat'>, given: Parameters<(a: 1, b: Cat) => void>;
pick('dog').speak(); lazy.dog().speak(); inner.speak(); only.speak(); //> speak = Dog.speak, dog = Pets.dog
result.speak(); given[1].speak(); //> speak = Cat.speak
some.dog; some.cat; //> dog = Pets.dog, cat = unresolved",
    );
}

#[test]
fn tests_and_assignments_narrow() {
    with_pets(
        "
declare function isDog(it: unknown): it is Dog;
declare function assertCat(it: unknown): asserts it is Cat;
function main(pet: Cat | Dog, box: { pet: Cat | Dog | string }, thing: unknown, all: (Cat | Dog)[]) {
  if (pet instanceof Dog) pet.speak(); //> speak = Dog.speak
  isDog(box.pet) && box.pet.speak(); //> speak = Dog.speak
  switch (pet.kind) { case 'dog': pet.speak(); } //> speak = Dog.speak
  if ('dig' in pet) pet.speak(); //> speak = Dog.speak
  all.filter(isDog)[0].speak(); all.find(it => it instanceof Dog)!.speak(); //> speak = Dog.speak
  assertCat(thing);
  thing.speak(); //> speak = Cat.speak
  let later;
  later = new Dog();
  later.speak(); //> speak = Dog.speak
  if (typeof box.pet === 'string' || box.pet.kind === 'cat') return;
  box.pet.speak(); //> speak = Dog.speak
}",
    );
}

#[test]
fn types_that_never_end_cost_only_their_own_references() {
    with_pets(
        "
type Grow<T> = T extends never ? never : Grow<[T, T]> | Grow<T[]>;
interface Knot extends Knot {}
class Loop extends Loop {}
const self = self.next, ping = () => pong(), pong = () => ping();
declare const grown: Grow<Cat>, knot: Knot;
grown.speak(); knot.speak(); new Loop().speak(); self.speak(); ping().speak(); //> speak = unresolved
new Cat().speak(); //> speak = Cat.speak",
    );
}

#[test]
fn a_test_narrows_when_it_is_stored_or_joined_with_another() {
    with_pets(
        "
class Kennel { isOpen = true; lock() {} }
function main(pet: Cat | Dog, thing: unknown, kennel: Kennel | Cat[]) {
  const isDog = pet instanceof Dog;
  if (isDog) pet.speak(); //> speak = Dog.speak
  if (thing instanceof Dog || thing instanceof Kennel) thing.dig(); //> dig = Dog.dig
}
function leave(home: { kennel: Kennel | null }) {
  if (!home.kennel || home.kennel.isOpen) return;
  home.kennel.lock(); //> lock = Kennel.lock
}",
    );
}

#[test]
fn what_passes_through_a_dependency_is_never_taken_for_its_own() {
    with_pets(
        "
import { type Maybe, useValue } from 'toolkit';
function main(dog: Maybe<Dog>) {
  dog.dig(); //> dig = unresolved
  dog.unwrap(); //> unwrap = external
  useValue(() => new Cat()).speak(); //> speak = Cat.speak?
}",
    );
}
