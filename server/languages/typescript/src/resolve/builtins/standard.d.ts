// Only members through which a workspace's own types can pass are listed. Any other member of these types, and any
// global that is missing here, is external.

type Partial<T> = { [K in keyof T]?: T[K] };
type Required<T> = { [K in keyof T]-?: T[K] };
type Readonly<T> = T;
type Pick<T, K extends keyof T> = { [P in K]: T[P] };
type Omit<T, K extends keyof T> = { [P in keyof T as P extends K ? never : P]: T[P] };
type Record<K, V> = { [P in K]: V };
type Exclude<T, U> = T extends U ? never : T;
type Extract<T, U> = T extends U ? T : never;
type NonNullable<T> = T extends undefined ? never : T;
type NoInfer<T> = [T][T extends unknown ? 0 : never];
type Parameters<F> = F extends (...all: infer A) => unknown ? A : never;
type ReturnType<F> = F extends (...all: never) => infer R ? R : never;
type ConstructorParameters<C> = C extends new (...all: infer A) => unknown ? A : never;
type InstanceType<C> = C extends new (...all: never) => infer I ? I : never;
type Awaited<T> = T extends PromiseLike<infer V> ? Awaited<V> : T;
type ThisType<T> = unknown;
type PropertyKey = string | number | symbol;
type Uppercase<S> = string;
type Lowercase<S> = string;
type Capitalize<S> = string;
type Uncapitalize<S> = string;

interface Function {
  bind<F>(this: F, receiver: unknown, ...bound: unknown[]): F;
  call<R>(this: (...all: never) => R, receiver: unknown, ...all: unknown[]): R;
  apply<R>(this: (...all: never) => R, receiver: unknown, all?: unknown): R;
}

interface Error {
  name: string;
  message: string;
  stack?: string;
  cause?: any;
}
declare const Error: { new (...all: unknown[]): Error; (...all: unknown[]): Error };

interface Window {}
declare const window: Window;

interface IteratorResult<T, R = any> {
  done?: boolean;
  value: T;
}
interface Iterable<T, R = any> {
  [Symbol.iterator](): Iterator<T, R>;
}
interface AsyncIterable<T, R = any> {
  [Symbol.asyncIterator](): AsyncIterator<T, R>;
}
interface Iterator<T, R = any> {
  next(sent?: unknown): IteratorResult<T, R>;
  return?(value?: unknown): IteratorResult<T, R>;
  throw?(error?: unknown): IteratorResult<T, R>;
}
interface AsyncIterator<T, R = any> {
  next(sent?: unknown): Promise<IteratorResult<T, R>>;
  return?(value?: unknown): Promise<IteratorResult<T, R>>;
  throw?(error?: unknown): Promise<IteratorResult<T, R>>;
}
interface Generator<T, R = any> extends Iterator<T, R>, Iterable<T, R> {
  map<U>(convert: (value: T, index: number) => U): Generator<U>;
  flatMap<U>(convert: (value: T, index: number) => Iterable<U>): Generator<U>;
  filter<S extends T>(guard: (value: T, index: number) => value is S): Generator<S>;
  filter(predicate: (value: T, index: number) => unknown): Generator<T>;
  find(predicate: (value: T, index: number) => unknown): T | undefined;
  some(predicate: (value: T, index: number) => unknown): boolean;
  every(predicate: (value: T, index: number) => unknown): boolean;
  forEach(visit: (value: T, index: number) => void): void;
  reduce<U = T>(combine: (total: U, value: T, index: number) => U, initial?: U): U;
  take(count: number): Generator<T>;
  drop(count: number): Generator<T>;
  toArray(): T[];
}
interface AsyncGenerator<T, R = any> extends AsyncIterator<T, R>, AsyncIterable<T, R> {}
type IterableIterator<T, R = any> = Generator<T, R>;
type AsyncIterableIterator<T, R = any> = AsyncGenerator<T, R>;

interface ArrayLike<T> {
  length: number;
  [index: number]: T;
}
type ReadonlyArray<T> = Array<T>;
interface Array<T> extends Iterable<T>, ArrayLike<T> {
  at(index: number): T;
  pop(): T;
  shift(): T;
  push(...items: T[]): number;
  unshift(...items: T[]): number;
  includes(item: T, from?: number): boolean;
  indexOf(item: T, from?: number): number;
  concat(...items: (T | T[])[]): T[];
  slice(start?: number, end?: number): T[];
  splice(start: number, count?: number, ...items: T[]): T[];
  toSpliced(start: number, count?: number, ...items: T[]): T[];
  with(index: number, item: T): T[];
  fill(item: T, start?: number, end?: number): T[];
  reverse(): T[];
  toReversed(): T[];
  sort(compare?: (one: T, other: T) => number): T[];
  toSorted(compare?: (one: T, other: T) => number): T[];
  forEach(visit: (item: T, index: number, all: T[]) => void, receiver?: unknown): void;
  some(test: (item: T, index: number, all: T[]) => unknown, receiver?: unknown): boolean;
  every<S>(test: (item: T, index: number, all: T[]) => item is S, receiver?: unknown): this is S[];
  every(test: (item: T, index: number, all: T[]) => unknown, receiver?: unknown): boolean;
  findIndex(test: (item: T, index: number, all: T[]) => unknown, receiver?: unknown): number;
  findLastIndex(test: (item: T, index: number, all: T[]) => unknown, receiver?: unknown): number;
  find<S>(test: (item: T, index: number, all: T[]) => item is S, receiver?: unknown): S;
  find(test: (item: T, index: number, all: T[]) => unknown, receiver?: unknown): T;
  findLast<S>(test: (item: T, index: number, all: T[]) => item is S, receiver?: unknown): S;
  findLast(test: (item: T, index: number, all: T[]) => unknown, receiver?: unknown): T;
  filter<S>(test: (item: T, index: number, all: T[]) => item is S, receiver?: unknown): S[];
  filter(test: (item: T, index: number, all: T[]) => unknown, receiver?: unknown): T[];
  map<U>(change: (item: T, index: number, all: T[]) => U, receiver?: unknown): U[];
  flatMap<U>(change: (item: T, index: number, all: T[]) => U | U[], receiver?: unknown): U[];
  flat(depth?: number): (T extends (infer E)[] ? E : T)[];
  reduce(step: (sum: T, item: T, index: number, all: T[]) => T): T;
  reduce<U>(step: (sum: U, item: T, index: number, all: T[]) => U, first: U): U;
  reduceRight(step: (sum: T, item: T, index: number, all: T[]) => T): T;
  reduceRight<U>(step: (sum: U, item: T, index: number, all: T[]) => U, first: U): U;
  values(): Generator<T>;
  entries(): Generator<[number, T]>;
}
declare const Array: {
  new <T = any>(length?: number): T[];
  new <T>(...items: T[]): T[];
  <T = any>(length?: number): T[];
  isArray(value: unknown): value is any[];
  of<T>(...items: T[]): T[];
  from<T>(items: Iterable<T> | ArrayLike<T>): T[];
  from<T, U>(items: Iterable<T> | ArrayLike<T>, change: (item: T, index: number) => U): U[];
  fromAsync<T>(items: AsyncIterable<T> | Iterable<T>): Promise<Awaited<T>[]>;
};

type ReadonlyMap<K, V> = Map<K, V>;
type WeakMap<K, V> = Map<K, V>;
interface Map<K, V> extends Iterable<[K, V]> {
  size: number;
  get(key: K): V;
  set(key: K, value: V): this;
  has(key: K): boolean;
  delete(key: K): boolean;
  clear(): void;
  forEach(visit: (value: V, key: K, all: Map<K, V>) => void, receiver?: unknown): void;
  keys(): Generator<K>;
  values(): Generator<V>;
  entries(): Generator<[K, V]>;
}
declare const Map: {
  new <K = any, V = any>(entries?: Iterable<[K, V]>): Map<K, V>;
  groupBy<K, T>(items: Iterable<T>, key: (item: T, index: number) => K): Map<K, T[]>;
};
declare const WeakMap: typeof Map;

type ReadonlySet<T> = Set<T>;
type WeakSet<T> = Set<T>;
interface Set<T> extends Iterable<T> {
  size: number;
  add(item: T): this;
  has(item: T): boolean;
  delete(item: T): boolean;
  clear(): void;
  forEach(visit: (item: T, again: T, all: Set<T>) => void, receiver?: unknown): void;
  keys(): Generator<T>;
  values(): Generator<T>;
  entries(): Generator<[T, T]>;
}
declare const Set: { new <T = any>(items?: Iterable<T>): Set<T> };
declare const WeakSet: typeof Set;

interface WeakRef<T> {
  deref(): T;
}
declare const WeakRef: { new <T>(target: T): WeakRef<T> };

interface PromiseLike<T> {
  then<A = T, B = never>(
    fulfilled?: (value: T) => A | PromiseLike<A>,
    rejected?: (reason: any) => B | PromiseLike<B>,
  ): Promise<A | B>;
}
interface Promise<T> extends PromiseLike<T> {
  catch<B = never>(rejected?: (reason: any) => B | PromiseLike<B>): Promise<T | B>;
  finally(settled?: () => void): Promise<T>;
}
interface PromiseFulfilledResult<T> {
  status: "fulfilled";
  value: T;
}
interface PromiseRejectedResult {
  status: "rejected";
  reason: any;
}
type PromiseSettledResult<T> = PromiseFulfilledResult<T> | PromiseRejectedResult;
declare const Promise: {
  new <T>(run: (resolve: (value: T | PromiseLike<T>) => void, reject: (reason?: any) => void) => void): Promise<T>;
  resolve<T = void>(value?: T): Promise<Awaited<T>>;
  reject<T = never>(reason?: unknown): Promise<T>;
  all<T extends unknown[]>(values: T): Promise<{ [K in keyof T]: Awaited<T[K]> }>;
  all<T>(values: Iterable<T>): Promise<Awaited<T>[]>;
  allSettled<T extends unknown[]>(values: T): Promise<{ [K in keyof T]: PromiseSettledResult<Awaited<T[K]>> }>;
  allSettled<T>(values: Iterable<T>): Promise<PromiseSettledResult<Awaited<T>>[]>;
  race<T>(values: Iterable<T>): Promise<Awaited<T>>;
  any<T>(values: Iterable<T>): Promise<Awaited<T>>;
  withResolvers<T>(): { promise: Promise<T>; resolve(value: T): void; reject(reason?: unknown): void };
};

declare const Object: {
  assign<T, A = unknown, B = unknown, C = unknown>(target: T, first?: A, second?: B, third?: C): T & A & B & C;
  assign(target: unknown, ...sources: unknown[]): any;
  create(prototype: unknown, properties?: unknown): any;
  getPrototypeOf(object: unknown): any;
  setPrototypeOf(object: unknown, prototype: unknown): any;
  defineProperty<T>(object: T, key: unknown, descriptor: PropertyDescriptor): T;
  freeze<T>(object: T): T;
  seal<T>(object: T): T;
  keys(object: unknown): string[];
  values<T = any>(object: { [key: string]: T }): T[];
  entries<T = any>(object: { [key: string]: T }): [string, T][];
  fromEntries<T = any>(entries: Iterable<[unknown, T]>): { [key: string]: T };
  groupBy<T>(items: Iterable<T>, key: (item: T, index: number) => unknown): { [key: string]: T[] };
};
declare const JSON: { parse(text: string, revive?: unknown): any; stringify(value: any, ...format: unknown[]): string };
declare const Reflect: { get(target: unknown, key: unknown, receiver?: unknown): any };
declare const Proxy: { new <T>(target: T, handler: ProxyHandler<T>): T };
declare function structuredClone<T>(value: T, options?: unknown): T;
