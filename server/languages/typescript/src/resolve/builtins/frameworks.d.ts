declare module "vue" {
  type Ref<T = any> = VueRef<T>;
  type ShallowRef<T = any> = Ref<T>;
  type ComputedRef<T = any> = Ref<T>;
  type WritableComputedRef<T = any> = Ref<T>;
  type MaybeRef<T = any> = T | Ref<T>;
  type MaybeRefOrGetter<T = any> = T | Ref<T> | (() => T);
  type UnwrapRef<T> = T extends Ref<infer V> ? V : T;
  type ToRefs<T> = { [K in keyof T]: Ref<T[K]> };
  type PropType<T = any> = VuePropType<T>;

  function ref<T = any>(value?: T): Ref<T>;
  function shallowRef<T = any>(value?: T): Ref<T>;
  function computed<T>(getter: (previous?: any) => T, ...options: any[]): Ref<T>;
  function computed<T>(accessors: { get: () => T; set?: (value: T) => void }, ...options: any[]): Ref<T>;
  function reactive<T>(value: T): T;
  function shallowReactive<T>(value: T): T;
  function readonly<T>(value: T): T;
  function markRaw<T>(value: T): T;
  function toRaw<T>(value: T): T;
  function toRefs<T>(value: T): ToRefs<T>;
  function unref<T>(value: T): UnwrapRef<T>;
  function defineComponent<T>(options: T, ...more: any[]): T;
  function defineAsyncComponent<T>(load: () => Promise<{ default: T }>): T;
}

declare module "pinia" {
  type UnwrappedState<T> = { [K in keyof T]: T[K] extends VueRef<infer V> ? V : T[K] };
  type GetterResults<G> = { [K in keyof G]: G[K] extends (...state: any[]) => infer R ? R : any };
  interface StoreProperties {}
  function defineStore<T>(
    id: string,
    setup: () => T,
    ...options: any[]
  ): (...pinia: any[]) => UnwrappedState<T> & StoreProperties;
  function defineStore<S = {}, G = {}, A = {}>(
    id: string,
    options: { state?: () => S; getters?: G; actions?: A },
  ): (...pinia: any[]) => S & GetterResults<G> & A & StoreProperties;
  function storeToRefs<T>(store: T): T;
}

declare module "svelte/store" {
  interface Readable<T> {
    subscribe(run: (value: T) => void, invalidate?: any): () => void;
  }
  interface Writable<T> extends Readable<T> {
    set(value: T): void;
    update(updater: (value: T) => T): void;
  }
  function readable<T>(value?: T, start?: any): Readable<T>;
  function writable<T>(value?: T, start?: any): Writable<T>;
  function get<T>(store: Readable<T>): T;
}

declare module "@angular/core" {
  interface Signal<T> {
    (): T;
  }
  interface WritableSignal<T> extends Signal<T> {
    set(value: T): void;
    update(updater: (value: T) => T): void;
    asReadonly(): Signal<T>;
  }
  interface SignalFactory {
    <T = any>(value?: T, options?: any): WritableSignal<T>;
    required<T = any, W = any>(options?: any): WritableSignal<T>;
  }
  const input: SignalFactory;
  const model: SignalFactory;
  function signal<T>(value: T, options?: any): WritableSignal<T>;
  function computed<T>(getter: () => T, options?: any): Signal<T>;
  function inject<T = any>(token: { prototype: T }, options?: any): T;
}

declare function withDefaults<T>(props: T, defaults: Partial<NoInfer<T>>): T;
declare function defineEmits<T = any>(events?: any): (event: keyof T, ...payload: any[]) => void;
declare function defineModel<T = any>(...options: any[]): VueRef<T>;
declare function $props(): any;
declare function $bindable<T = any>(fallback?: T): T;
declare const $state: { <T = any>(value?: T): T; raw<T = any>(value?: T): T; snapshot<T>(value: T): T };
declare const $derived: { <T>(value: T): T; by<T>(getter: () => T): T };
interface VueRef<T> {
  value: T;
}
interface VuePropType<T> {}
interface AstroComponentGlobal<P> {
  props: P;
}
