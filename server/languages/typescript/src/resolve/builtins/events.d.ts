// Bases that many classes extend. All of their members are listed, so any other is known to override nothing.

interface EventTarget {
  addEventListener: Method;
  removeEventListener: Method;
  dispatchEvent: Method;
}
declare const EventTarget: { new (): EventTarget };

declare module "events" {
  class EventEmitter<A = unknown, B = unknown> {
    static EventEmitter: typeof EventEmitter;
    on: Method<A, B>;
    once: Method<A, B>;
    off: Method<A, B>;
    emit: Method<A, B>;
    addListener: Method<A, B>;
    prependListener: Method<A, B>;
    prependOnceListener: Method<A, B>;
    removeListener: Method<A, B>;
    removeAllListeners: Method<A, B>;
    listeners: Method<A, B>;
    rawListeners: Method<A, B>;
    listenerCount: Method<A, B>;
    eventNames: Method<A, B>;
    getMaxListeners: Method<A, B>;
    setMaxListeners: Method<A, B>;
  }
  export = EventEmitter;
}
