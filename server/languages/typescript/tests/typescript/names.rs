use cairn_index_fixture::check;

#[test]
fn what_is_external_is_never_matched_to_a_local_name() {
    check(
        "
//- a.ts
import { Socket, connect } from 'net';
export class Bag { push() {} close() {} }
function fill(list: number[], socket: Socket, loose: any) {
  list.push(1); //> push = external
  socket.close(); connect().close(); //> close = external
  loose.close(); //> close = unresolved
}
",
    );
}

#[test]
fn what_a_dependency_hands_back_is_at_most_a_guess() {
    check(
        "
//- a.ts
import { container, Signal } from 'injector';
class Service { start() {} }
container.get(Service).start(); //> start = Service.start?
new Signal<Service>().start(); new Signal<Service>().emit(); //> start = unresolved, emit = external
",
    );
}

#[test]
fn scopes_hoist_and_shadow_and_values_and_types_are_apart() {
    let snapshot = check(
        "
//- a.ts
export function outer() {
  later(); //> later = later
  function later() {}
}
function shadowing(outer: () => void) { outer(); }
export interface Shape { area(): number }
export namespace Shape { export function is(it: unknown) { return helper(); } } //> helper = helper
export namespace Shape { export function helper() {} }
export enum Colour { Red, Dark = Red } //> Red = Colour.Red
Shape.is(Colour.Dark); //> is = Shape.is, Dark = Colour.Dark
let shape: Shape; //> Shape = Shape
",
    );
    assert_eq!(snapshot.uses_of(&[snapshot.lookup("outer").unwrap()]).sites, []);
}

#[test]
fn members_come_from_the_class_its_bases_and_its_parameters() {
    check(
        "
//- a.ts
class Base { constructor(protected part: Part) {} run(): this { return this; } static make() {} }
class Part { #turn() {} turn() { this.#turn(); } } //> #turn = Part.#turn
@sealed //> sealed = sealed
class Derived extends Base {
  private later;
  constructor() { super(new Part()); this.later = new Part(); } //> super = Base
  get other() { return this.later; }
  run() { super.run(); return this; } //> run = Base.run
  own() { this.part.turn(); this.other.turn(); this['part']; } //> part = Base.part, turn = Part.turn
}
function sealed() {}
new Derived().run().own(); Derived.make(); //> run = Derived.run, own = own, make = Base.make
",
    );
}

#[test]
fn jsx_tags_are_calls_and_attributes_are_props() {
    check(
        "
//- a.tsx
import React, { forwardRef, useContext, useState } from 'react';
class Store { save() {} }
interface Props { onPick(store: Store): void; label: string }
const Context = React.createContext<Store | null>(null);
const Button = forwardRef<HTMLElement, Props>(({ label }) => <b>{label}</b>); //> label = Props.label
class Panel extends React.Component<Props> { render() { this.props.onPick(new Store()); } } //> onPick = Props.onPick
export function App() {
  const [store] = useState(() => new Store());
  store.save(); useContext(Context)?.save(); //> save = save
  <Button label='x' onPick={it => it.save()}>text</Button>; //> Button = Button, label = Props.label, save = save
  return <Panel label='x' />; //> Panel = Panel, label = Props.label
}
",
    );
}

#[test]
fn keys_stand_for_the_members_that_they_fill() {
    check(
        "
//- a.ts
interface Circle { kind: 'circle'; size: number }
interface Square { kind: 'square'; size: number }
function draw(shapes: (Circle | Square)[], patch: Partial<Circle>, flags: Record<keyof Square, boolean>) {
  draw([{ kind: 'square', size: 1 }], {}, flags); //> size = Square.size
  draw([], { size: 2 }, flags); //> size = Circle.size
  flags.size; //> size = Square.size
  const loose = { size: 3 }; //> size = unresolved
}
",
    );
}
