declare module "react" {
  type FC<P = {}> = FunctionComponent<P>;
  interface FunctionComponent<P = {}> {
    (props: P): ReactNode;
    defaultProps?: Partial<P>;
  }
  interface ComponentClass<P = {}, S = any> {
    new (props: P): Component<P, S>;
  }
  type ComponentType<P = {}> = FunctionComponent<P> | ComponentClass<P>;
  type ForwardRefExoticComponent<P> = FunctionComponent<P>;
  type NamedExoticComponent<P = {}> = FunctionComponent<P>;
  type PropsWithChildren<P = unknown> = P & { children?: ReactNode };
  type PropsWithoutRef<P> = P;
  type ComponentProps<C> = C extends ComponentType<infer P> ? P : IntrinsicProps;
  type ComponentPropsWithRef<C> = ComponentProps<C>;
  type ComponentPropsWithoutRef<C> = ComponentProps<C>;
  interface ReactElement<P = any> {
    props: P;
  }

  class Component<P = {}, S = {}> {
    static defaultProps?: unknown;
    static displayName?: string;
    static propTypes?: unknown;
    static contextType?: unknown;
    static getDerivedStateFromProps?(): unknown;
    static getDerivedStateFromError?(): unknown;
    constructor(props: P, context?: unknown);
    props: P;
    state: S;
    context: any;
    setState(next: Partial<S> | ((state: S, props: P) => Partial<S>), done?: () => void): void;
    forceUpdate(done?: () => void): void;
    render(): ReactNode;
    componentDidMount?(): void;
    componentDidUpdate?(): void;
    componentWillUnmount?(): void;
    componentDidCatch?(): void;
    componentWillMount?(): void;
    componentWillReceiveProps?(): void;
    componentWillUpdate?(): void;
    UNSAFE_componentWillMount?(): void;
    UNSAFE_componentWillReceiveProps?(): void;
    UNSAFE_componentWillUpdate?(): void;
    shouldComponentUpdate?(): boolean;
    getSnapshotBeforeUpdate?(): unknown;
  }
  class PureComponent<P = {}, S = {}> extends Component<P, S> {}

  interface RefObject<T> {
    current: T;
  }
  type MutableRefObject<T> = RefObject<T>;
  type RefCallback<T> = (instance: T) => void;
  type Ref<T> = RefObject<T> | RefCallback<T>;
  type ForwardedRef<T> = Ref<T>;
  interface RefAttributes<T> {
    ref?: Ref<T>;
  }
  type Dispatch<A> = (action: A) => void;
  type SetStateAction<S> = S | ((previous: S) => S);
  interface Context<T> {
    Provider: FunctionComponent<{ value: T }>;
    Consumer: FunctionComponent<{ children: (value: T) => ReactNode }>;
  }
  type ContextType<C> = C extends Context<infer T> ? T : never;

  function createContext<T>(value: T): Context<T>;
  function createRef<T>(): RefObject<T>;
  function createElement<P>(
    type: ComponentType<P> | string,
    props?: NoInfer<P>,
    ...children: unknown[]
  ): ReactElement<P>;
  function forwardRef<T, P = {}>(render: (props: P, ref: Ref<T>) => ReactNode): FunctionComponent<P & RefAttributes<T>>;
  function memo<C>(component: C, same?: (one: ComponentProps<C>, other: ComponentProps<C>) => boolean): C;
  function lazy<C>(load: () => Promise<{ default: C }>): C;
  function use<T>(source: Context<T> | PromiseLike<T>): T;
  function useContext<T>(context: Context<T>): T;
  function useState<S = undefined>(first?: S | (() => S)): [S, Dispatch<SetStateAction<S>>];
  function useReducer<S, A>(reduce: (state: S, action: A) => S, first: unknown, init?: unknown): [S, Dispatch<A>];
  function useRef<T = undefined>(first?: T): RefObject<T>;
  function useMemo<T>(make: () => T, inputs?: unknown): T;
  function useCallback<F>(callback: F, inputs?: unknown): F;
  function useDeferredValue<T>(value: T): T;
  function useImperativeHandle<T>(ref: Ref<T>, make: () => NoInfer<T>, inputs?: unknown): void;
  function useSyncExternalStore<T>(subscribe: (changed: () => void) => unknown, read: () => T, onServer?: unknown): T;
}
