declare module 'claude-code/testing' {
  import type * as Mod from 'claude-code'

  /** A test. `$` raises events, as the host would, and `on` adds stubs, which answer beneath the mod. */
  export type TestBody = ($: Engine, on: Mod.On) => unknown
  export type PluginTier = Exclude<Mod.Tier, 'core'>
  /** A further plugin for one test. Its `register` is loaded from its source text, and sees nothing of the file. */
  export type Plugin = { name: string; tier?: PluginTier; register: Mod.Register }
  export interface TestOptions {
    /** In real time. The default is 5,000. */
    timeoutMs?: number
    /** The values of the mod's `userConfig`. */
    options?: Mod.PluginOptions
    plugins?: readonly Plugin[]
  }

  /** Declares a test, which gets a freshly loaded mod. Add its stubs before the first use of `$`. */
  export function test(name: string, options: TestOptions, body: TestBody): void
  /** Declares a test, which gets a freshly loaded mod. Add its stubs before the first use of `$`. */
  export function test(name: string, body: TestBody): void
  /** Groups tests under a title. */
  export function describe(name: string, body: () => void): void
  /** Sets the tier of the mod under test. Call it once, at the top of the file. */
  export function tier(tier: PluginTier): void

  /** The test's `$`. Each method raises the event of its name through the mod, and resolves to the result. */
  export interface Engine extends RaisedEvents {
    readonly ui: RaisedEvents['ui'] & EngineDrawings
  }
  export type EngineClassic = Engine['classic']

  type Without<Event, Fields> = { [Key in keyof Event as Key extends Fields ? never : Key]: Event[Key] }
  /** An event as a test gives it: what a host may leave out, so may the test. */
  type Given<Event, Optional> = Mod.Frozen<Without<Event, Optional> & Partial<Event>>

  export type MountTarget<
    Surface extends Mod.RenderSurface = Mod.RenderSurface,
    Component extends Mod.RenderComponent = Mod.RenderComponent,
  > = {
    /** Whose elements a key means. */
    plugin: string
    surface: Surface
    component: Component
    props: NoInfer<Partial<Mod.Frozen<Mod.RenderPropsOf[Component]>>>
    requestId?: string
    viewport?: Mod.RenderViewport
  }
  export type MountPressTarget = { key: string; plugin?: string; link?: { href: string } }
  export type MountInputTarget = { key: string; text: string; kind?: 'change' | 'submit'; plugin?: string }
  export type MountSelectTarget = { key: string; value: string; plugin?: string }
  type Anywhere = { plugin: string; requestId?: string; surface?: Mod.RenderSurface }
  export type PressTarget = MountPressTarget & Anywhere
  export type InputTarget = MountInputTarget & Anywhere
  export type SelectTarget = MountSelectTarget & Anywhere

  interface EngineDrawings {
    /** Draws a site and keeps it drawn, so that the test can read it and act on it. */
    mount<Surface extends Mod.RenderSurface, Component extends Mod.RenderComponent>(
      site: MountTarget<Surface, Component>,
    ): Promise<Mounted<Surface, Component>>
    /** Draws a site once, and resolves to the tree. */
    render<Component extends Mod.RenderComponent>(
      site: Partial<MountTarget<Mod.RenderSurface, Component>> & { component: Component },
    ): Promise<Mod.RenderElement>
    render(site: Mod.UiRenderInput): Promise<Mod.RenderElement>
    /** Presses a button or a link in anything that the test has drawn. */
    press(target: PressTarget): Promise<Mod.UiPressResult>
    input(target: InputTarget): Promise<Mod.UiInputResult>
    select(target: SelectTarget): Promise<Mod.UiSelectResult | undefined>
  }

  /** `in` is the key of a `Client`, and may be left out if there is only one. */
  export type ClientScope = { in?: string }
  /** Every field must hold. A string `text` fits any element that contains it. */
  export type ElementQuery = { type?: string; key?: string; text?: string | RegExp } & ClientScope
  export type FoundElement = {
    type: string
    key: string | undefined
    props: Record<string, unknown>
    text: string
    children: Mod.RenderNode[]
  }

  interface Drawing<Surface, Component extends Mod.RenderComponent> {
    readonly surface: Surface
    /** The tree as it now stands. */
    drawn(scope?: ClientScope): Promise<Mod.RenderElement>
    /** The first element that fits, outermost first. */
    find(query?: ElementQuery): Promise<FoundElement | undefined>
    findAll(query?: ElementQuery): Promise<FoundElement[]>
    /** Presses a button or a link, and waits for all that follows from it. */
    press(target: MountPressTarget): Promise<Mod.UiPressResult>
    /** Submits text in an `Input`, or types it with `kind: 'change'`. */
    input(target: MountInputTarget): Promise<Mod.UiInputResult>
    /** Chooses an option of a `Select`. */
    select(target: MountSelectTarget): Promise<Mod.UiSelectResult | undefined>
    /** Draws again, with new props if there are any. */
    redraw(props?: Partial<Mod.Frozen<Mod.RenderPropsOf[Component]>>): Promise<void>
    /** Whether the tree still holds what `next` gave. */
    keepsBeneath(): Promise<boolean>
    unmount(): Promise<void>
  }

  interface ClientActs {
    key(event: Mod.ClientKeyEvent & ClientScope): Promise<void>
    pointer(event: Mod.ClientPointerEvent & ClientScope): Promise<void>
    /** Posts as the Client would. */
    post(data: unknown, scope?: ClientScope): Promise<void>
    /** Moves the frame clock behind `surface.every`, which is not that of `mock.clock`. */
    advance(ms: number): Promise<void>
    resize(size: { columns: number; rows: number } & ClientScope): Promise<void>
    setBeneath(beneath: readonly Mod.Beneath[], scope?: ClientScope): Promise<void>
    setWindowFocused(isFocused: boolean): Promise<void>
    setMotionReduced(isReduced: boolean): Promise<void>
  }

  /** A site that is drawn. The acts on a `Client` exist only on the surfaces that have that element. */
  export type Mounted<
    Surface extends Mod.RenderSurface = Mod.RenderSurface,
    Component extends Mod.RenderComponent = Mod.RenderComponent,
  > = Drawing<Surface, Component> & ('Client' extends keyof Mod.Elements[Surface] ? ClientActs : unknown)

  export type Constructor = abstract new (...args: never[]) => unknown
  export type ThrowExpectation = string | RegExp | Constructor | { message: string }
  export type AsymmetricMatcher = { readonly text: string }

  export interface Matchers<Done = void> {
    /** The same value, by `Object.is`. */
    toBe(expected: unknown): Done
    /** Equal at every depth. Properties that hold `undefined` do not count. */
    toEqual(expected: unknown): Done
    /** Equal at every depth, prototypes and `undefined` included. */
    toStrictEqual(expected: unknown): Done
    /** Has at least these properties, at every depth. */
    toMatchObject(expected: object): Done
    /** Holds this text, or this very item. */
    toContain(expected: unknown): Done
    toContainEqual(expected: unknown): Done
    toHaveLength(length: number): Done
    toHaveProperty(path: string | readonly (string | number)[], value?: unknown): Done
    toBeUndefined(): Done
    toBeDefined(): Done
    toBeNull(): Done
    toBeTruthy(): Done
    toBeFalsy(): Done
    toBeNaN(): Done
    toBeGreaterThan(bound: number | bigint): Done
    toBeGreaterThanOrEqual(bound: number | bigint): Done
    toBeLessThan(bound: number | bigint): Done
    toBeLessThanOrEqual(bound: number | bigint): Done
    toMatch(expected: string | RegExp): Done
    toStartWith(start: string): Done
    toEndWith(end: string): Done
    toBeInstanceOf(expected: Constructor): Done
    /** The function throws or, after `rejects`, the promise rejects, with this text, pattern or class. */
    toThrow(expected?: ThrowExpectation): Done
  }
  export type AsyncMatchers = Matchers<Promise<void>>
  export type Negatable<Checks> = Checks & { readonly not: Checks }
  export type Expectation = Negatable<Matchers> & {
    readonly resolves: Negatable<AsyncMatchers>
    readonly rejects: Negatable<AsyncMatchers>
  }

  export interface Expect {
    (received: unknown, message?: string): Expectation
    any(type: Constructor | BigIntConstructor | SymbolConstructor): AsymmetricMatcher
    anything(): AsymmetricMatcher
    stringContaining(part: string): AsymmetricMatcher
    stringMatching(pattern: string | RegExp): AsymmetricMatcher
    objectContaining(properties: object): AsymmetricMatcher
    arrayContaining(items: readonly unknown[]): AsymmetricMatcher
  }
  /** Checks a value. A check that fails throws. */
  export const expect: Expect

  export type MockClockOptions = { now?: number }
  export interface MockClock {
    now(): number
    /** Moves the time on, and runs what falls due, in order. */
    advance(ms: number): Promise<void>
    set(now: number): Promise<void>
    /** Runs what is due already. */
    settle(): Promise<void>
    /** Resolves when the clock has moved that far, so that a stub can answer late. */
    sleep(ms: number): Promise<void>
  }
  export type MockSession = { appended(): Mod.SessionAppendInput[] }

  export interface Mock {
    /** Answers `$.clock` with a time that only the test moves. */
    clock(on: Mod.On, options?: MockClockOptions): MockClock
    /** Answers `$.store` from memory. */
    store(on: Mod.On, entries?: Readonly<Record<string, unknown>>): void
    /** Answers `$.env.get`. Other variables are unset. */
    env(on: Mod.On, variables: Readonly<Record<string, string | undefined>>): void
    /** Records the rows that are stored in the conversation. */
    session(on: Mod.On): MockSession
  }
  /** Ready-made stubs. */
  export const mock: Mock
}
