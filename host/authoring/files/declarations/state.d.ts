declare module 'claude-code' {
  /**
   * The values of `$.state`, by plugin and then by key. Add yours in the file that `types` in the manifest names:
   *
   * @example declare module 'claude-code' { interface PluginState { 'my-mod': { count: number } } }
   */
  export interface PluginState {
    /** What the host tells of itself. It is read-only, and `undefined` where the host has none. */
    engine: Record<'mode' | 'rules' | 'servers' | 'plugins' | 'focus' | 'cellPixels', unknown>
  }

  /** In `PluginState`: one value for each `id`. */
  export type StateFamily<Value> = { readonly '~family': Value }
  /** In `PluginState`: a value that is stored with a tag, so that one of an older shape reads as absent. */
  export type Shaped<Value> = { readonly '~shaped': Value }
  export type ShapedValue<Value> = { shape: string; value: Value }

  type Member<Declared> = [Declared] extends [StateFamily<infer Value>] ? Value : Declared
  type Unshaped<Declared> = [Declared] extends [Shaped<infer Value>] ? Value : Declared
  type Stored<Declared> = [Declared] extends [Shaped<infer Value>] ? ShapedValue<Value> : Declared

  type StateOwner = keyof PluginState
  export type StateRef<
    Plugin extends StateOwner = StateOwner,
    Key extends keyof PluginState[Plugin] = keyof PluginState[Plugin],
  > = {
    readonly plugin: Plugin
    readonly key: Key
    /** Which member of a family. */
    readonly id?: string
  }
  export type StateValue<Plugin extends StateOwner, Key extends keyof PluginState[Plugin]> = Stored<
    Member<PluginState[Plugin][Key]>
  >
  export type StateAddress = { readonly plugin: string; readonly key: string; readonly id?: string }
  export type StateRead<Value = unknown> = { value: Value | undefined; version: number }
  export type StateSetOptions = { ifVersion?: number; lasts?: 'transcript' }
  export type StateDollar = Pick<EngineInterface, 'state'>

  export type StateSetInput = {
    [Plugin in StateOwner]: {
      [Key in keyof PluginState[Plugin]]-?: {
        plugin: Plugin
        key: Key
        id?: string
        value: StateValue<Plugin, Key>
        previous?: StateValue<Plugin, Key>
        ifVersion?: number
        lasts?: 'transcript'
      }
    }[keyof PluginState[Plugin]]
  }[StateOwner]

  export type Atom<Value> = { readonly ref: StateAddress; readonly initial: Value; readonly shape?: string }
  export type Derived<Value> = {
    readonly sources: readonly StateSource[]
    readonly compute: (...values: never[]) => Value
  }

  type StateSource = Atom<unknown> | Derived<unknown> | StateAddress
  type SourceValue<Source> = Source extends Atom<infer Value> | Derived<infer Value>
    ? Value
    : Source extends { plugin: infer Plugin extends StateOwner; key: infer Key }
      ? StateValue<Plugin, Key & keyof PluginState[Plugin]> | undefined
      : unknown
  export type SourceValues<Sources extends readonly unknown[]> = {
    -readonly [At in keyof Sources]: SourceValue<Sources[At]>
  }

  /** Names a value of state, with what it reads as until it is written. Its type comes from `PluginState`. */
  export function atom<Plugin extends StateOwner, Key extends keyof PluginState[Plugin]>(
    ref: StateRef<Plugin, Key>,
    initial: NoInfer<Frozen<Unshaped<Member<PluginState[Plugin][Key]>>>>,
    options?: { shape?: string },
  ): Atom<Unshaped<Member<PluginState[Plugin][Key]>>>

  /** A value that is computed from others, and again only when one of them has changed. */
  export function derive<const Sources extends readonly StateSource[], Value>(
    sources: Sources,
    compute: (...values: SourceValues<Sources>) => Value,
  ): Derived<Value>

  /** The member of a family that belongs to the drawing `e`. */
  export function memberOf<const Family extends Atom<unknown> | StateAddress>(
    family: Family,
    e: { readonly requestId?: string },
  ): Family

  /** Reads a value. A drawing that does so is drawn again when the value changes. */
  export function read<Value>($: StateDollar, source: Atom<Value> | Derived<Value>): Promise<Value>
  export function read<Plugin extends StateOwner, Key extends keyof PluginState[Plugin]>(
    $: StateDollar,
    ref: StateRef<Plugin, Key>,
  ): Promise<StateValue<Plugin, Key> | undefined>

  /** Changes a value, and tries again if another write came between. It resolves to what it wrote. */
  export function update<Value>(
    $: StateDollar,
    atom: Atom<Value>,
    change: NoInfer<(value: Value) => Value>,
    options?: Pick<StateSetOptions, 'lasts'>,
  ): Promise<Value>
  export function update<Plugin extends StateOwner, Key extends keyof PluginState[Plugin]>(
    $: StateDollar,
    ref: StateRef<Plugin, Key>,
    change: NoInfer<(value: StateValue<Plugin, Key> | undefined) => StateValue<Plugin, Key>>,
    options?: Pick<StateSetOptions, 'lasts'>,
  ): Promise<StateValue<Plugin, Key>>
}
