import type { Acts, ClientRegion, Surroundings, View, WindowState } from '../contract/ui/drawing.js'
import type { RenderInput, UiElement } from '../contract/ui/tree.js'

/** The payloads of the requests about drawings: between a host and its worker, and between a worker and a realm. */

export type DrawingRequest = { id: number } & (
  | { step: 'draw'; site: RenderInput; surroundings: Surroundings }
  | { step: 'act'; act: keyof Acts; argument: Acts[keyof Acts] }
  | { step: 'unmount' }
)

/** The parts of a view that have changed. */
export interface ViewUpdate {
  id: number
  change: Partial<View>
}

export type CallbackName = 'onPress' | 'onSubmit' | 'onInput' | 'onSelect' | 'onLinkPress'

export interface CallbackCall {
  handle: number
  name: CallbackName
  args: unknown[]
}

/** A built-in constructor by its name, or a function that a `ui.resolve` hook of `plugin` returned. */
export type ConstructorReference = string | { plugin: string; id: number }
export type TableData = Record<string, ConstructorReference>

/** A call of another plugin's constructor. */
export interface Construction {
  plugin: string
  id: number
  props?: unknown
}

/** A call of a function by its number. */
export interface NumberedCall {
  at: number
  args: unknown[]
}

export type ClientInput =
  | { kind: 'onKey' | 'onPointer' | 'post'; value: unknown }
  /** On real time, a timer that is late fires once. */
  | { kind: 'advance'; ms: number; catchesUp: boolean }
  | ({ kind: 'callback'; type: UiElement['type']; key: string } & CallbackCall)

/** What a Client is told from outside. */
export type ClientFacts = ClientRegion & WindowState & { props?: unknown }

export interface ClientFrame {
  /** Set if the module was called. */
  drawn?: { tree?: unknown } | undefined
  /** The last that was posted since the frame before, as JSON. */
  post?: string | undefined
  needsFrame: boolean
  nextTickMs: number
}
