import type { RenderInput, UiElement, UiProps } from './tree.js'

/** What a Client's module drew. */
export interface ClientView {
  plugin: string
  key: string
  module: string
  /** After a fault, a Text that says what went wrong. */
  tree: UiElement
  fault?: string | undefined
}

/** All that a host needs to paint one mounted site. */
export interface View {
  tree: UiElement
  /** By `ref`: the props with which the host draws each `engine` node of the tree. */
  engineProps: Record<number, UiProps>
  /** One for each Client element of the tree. */
  clients: ClientView[]
}

/** An element by its key. The other fields tell apart elements that share one. */
export interface ElementTarget {
  key: string
  plugin?: string | undefined
  /** The key of the Client whose tree holds it. */
  in?: string | undefined
  /** Its `press.handle` in the current tree. */
  handle?: number | undefined
}

/** A Client by its key, which can be left out where the tree has only one. */
export interface ClientTarget {
  in?: string | undefined
  plugin?: string | undefined
}

export interface ClientKey {
  /** A character, or a name such as `up`, `return` or `tab`. */
  key: string
  ctrl?: boolean | undefined
  shift?: boolean | undefined
  meta?: boolean | undefined
}

/** In the cells of the Client's region. */
export interface ClientPointer {
  type: 'down' | 'move' | 'up' | 'enter' | 'leave'
  x: number
  y: number
  fine?: { x: number; y: number } | undefined
  button?: 'left' | 'middle' | 'right' | undefined
  shift?: boolean | undefined
  alt?: boolean | undefined
  ctrl?: boolean | undefined
}

export interface ClientRegion {
  columns: number
  rows: number
  /** What the Client is painted over. */
  beneath: { x: number; y: number; columns: number; rows: number; kind: 'interface' | 'conversation' }[]
}

export interface WindowState {
  isWindowFocused: boolean
  isMotionReduced: boolean
}

/** What can be done to a drawing, each with its argument. */
export interface Acts {
  press: ElementTarget & { link?: { href: string } | undefined }
  input: ElementTarget & { text: string; kind?: 'change' | 'submit' | undefined }
  select: ElementTarget & { value: string }
  redraw: Partial<Pick<RenderInput, 'props' | 'viewport'>>
  key: ClientTarget & ClientKey
  pointer: ClientTarget & ClientPointer
  resize: ClientTarget & Partial<ClientRegion>
  setWindow: Partial<WindowState>
}

/** What a host has said of a drawing's surroundings. It is said again to a worker that takes the drawing over. */
export interface Surroundings {
  window: Partial<WindowState>
  regions: Acts['resize'][]
}
