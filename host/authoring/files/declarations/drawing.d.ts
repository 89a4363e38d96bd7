declare module 'claude-code' {
  export type RenderSurface = keyof Elements
  export type RenderComponent = keyof RenderPropsOf
  export type RenderNode = RenderElement | string
  export type RenderChildren = RenderNode | number | boolean | null | undefined | readonly RenderChildren[]
  export type RenderViewport = { columns: number; rows: number; isFullscreen?: boolean }

  /** A name such as `red`, a hex value, or a key of the theme. */
  export type Color = ThemeKey | (string & {})
  export type ThemeKey =
    | 'text'
    | 'inverseText'
    | 'inactive'
    | 'subtle'
    | 'suggestion'
    | 'remember'
    | 'success'
    | 'error'
    | 'warning'
    | 'merged'
    | 'claude'
    | 'permission'
    | 'planMode'
    | 'autoAccept'
    | 'promptBorder'
    | 'bashBorder'
    | 'ide'
    | `diff${'Added' | 'Removed'}${'' | 'Dimmed' | 'Word'}`

  export type ElementName = keyof ElementConstructors
  export type ElementChildren = { children?: RenderChildren }
  export type ElementConstructor<Props> = {} extends Props
    ? (props?: Props & ElementChildren) => RenderElement
    : (props: Props & ElementChildren) => RenderElement
  export type ElementTable<Surface extends RenderSurface = RenderSurface> = Elements[Surface]

  /** The props of the sites that plugins draw with `$.ui.render`, by plugin and then by component. */
  export interface PluginComponents {}

  type Drawn<Component, Surface, Props> = Surface extends unknown
    ? {
        surface: Surface
        component: Component
        requestId: string
        props: Props
        viewport?: RenderViewport
        plugin?: string
      }
    : never

  /** The event `ui.render`. Only `props` may be changed. */
  export type RenderInput<
    Component extends RenderComponent = RenderComponent,
    Surface extends RenderSurface = RenderSurface,
  > = Component extends unknown ? Drawn<Component, Surface, RenderPropsOf[Component]> : never
  export type RenderInputOf<
    Component extends RenderComponent,
    Surface extends RenderSurface = RenderSurface,
  > = RenderInput<Component, Surface>

  type PluginSite = {
    [Plugin in keyof PluginComponents]: {
      [Component in keyof PluginComponents[Plugin]]: {
        plugin: Plugin
        component: Component
        props: PluginComponents[Plugin][Component]
      }
    }[keyof PluginComponents[Plugin]]
  }[keyof PluginComponents]
  export type PluginRenderInput<Site = PluginSite> = Site extends {
    plugin: infer Plugin
    component: infer Component
    props: infer Props
  }
    ? Drawn<Component, RenderSurface, Props> & { plugin: Plugin }
    : never

  export type UiRenderInput = RenderInput | PluginRenderInput
  export type UiResolveResult = ElementTable

  export type ClientKeyEvent = { key: string; ctrl?: boolean; shift?: boolean; meta?: boolean }
  export type ClientPointerType = 'down' | 'move' | 'up' | 'enter' | 'leave'
  export type ClientPointerEvent = {
    type: ClientPointerType
    x: number
    y: number
    fine?: { x: number; y: number }
    button?: 'left' | 'middle' | 'right'
    shift?: boolean
    alt?: boolean
    ctrl?: boolean
  }
  export type Beneath = { x: number; y: number; columns: number; rows: number; kind: 'interface' | 'conversation' }

  /** What the module of a `Client` gets beside its props. It has no `$`. */
  export interface ClientSurface<State = unknown> {
    readonly elements: ClientElements
    /** The instance's own state, which is `undefined` at first. */
    readonly state: State | undefined
    /** Sets the state, and draws again in the next frame. */
    setState(state: State): void
    /** The size of the region, which is 0 until it is laid out. */
    readonly columns: number
    readonly rows: number
    readonly isWindowFocused: boolean
    readonly isMotionReduced: boolean
    /** What the host draws over or under the region. */
    readonly beneath: readonly Beneath[]
    /** Starts a timer on the frame clock, and returns the function that stops it. */
    every(ms: number, callback: () => void): () => void
    /** Sets the one listener for keys, and returns the function that removes it. */
    onKey(listener: (event: ClientKeyEvent) => void): () => void
    /** Sets the one listener for the pointer, and returns the function that removes it. */
    onPointer(listener: (event: ClientPointerEvent) => void): () => void
    /** Raises `ui.message` for the mod's hooks. Of several posts in one frame, the last counts. */
    post(data: unknown): void
  }
  export type ClientModule<Props = JsonValue, State = unknown> = (
    props: Props,
    surface: ClientSurface<State>,
  ) => RenderElement
}

/** Makes an element. JSX compiles to calls of it. */
declare function h(
  tag: ((props: never) => unknown) | string,
  props?: object | null,
  ...children: unknown[]
): JSX.Element
/** A `Box` that stacks its children. */
declare function Fragment(props: import('claude-code').ElementChildren): JSX.Element

declare namespace JSX {
  type Element = import('claude-code').RenderElement
  type ElementType = (props: never) => import('claude-code').RenderChildren
  interface IntrinsicElements {}
  interface IntrinsicAttributes {
    key?: string | number
  }
  interface ElementChildrenAttribute {
    children: unknown
  }
}
