import type { Surface } from '../rows/row.js'
import type { ElementName } from './surfaces.js'

export type { Surface }

export type UiProps = Record<string, unknown>

/** Names the plugin that made an element. Inside the plugin's realm the name is still empty. */
export interface Stamp {
  plugin: string
}

/** Stands for an element's callbacks, which stay in the realm of `plugin`. */
export interface PressStamp extends Stamp {
  handle: number
}

export interface UiElement {
  /** `engine` stands for the host's own drawing of the site. */
  type: ElementName | 'engine'
  props?: UiProps
  children?: UiNode[]
  /** Styles that the surface applies under the pointer, with no event. */
  hover?: UiProps
  /** On an `engine` node: which pass through the core it stands for, or 0 for the props that the hook received. */
  ref?: number
  /** On a Button, an Input, a Select, and a Markdown whose links can be pressed. */
  press?: PressStamp
  /** On the root of what one plugin drew. */
  part?: Stamp
  /** The owner of `hover.scope`. */
  group?: Stamp
  client?: Stamp
  raster?: Stamp
  image?: Stamp
}

export type UiNode = string | UiElement

/** The event `ui.render`. */
export type RenderInput = {
  surface: Surface
  component: string
  requestId: string
  props: UiProps
  viewport?: { columns: number; rows: number; isFullscreen?: boolean }
  /** The plugin that the site is asked of, or that owns it. */
  plugin?: string
}

/** The place that a tree is drawn for. */
export type Place = Pick<RenderInput, 'surface' | 'component'>
