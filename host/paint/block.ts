import type { ClientView } from '../../runtime/contract/ui/drawing.js'
import type { UiProps } from '../../runtime/contract/ui/tree.js'
import type { Theme } from './style.js'
import type { Flow } from './text.js'
import type { TimeLimit } from './time-limit.js'

/** Every element becomes blocks: a box with the props of a Box, or a leaf with text. */
export interface Block {
  props: UiProps
  children?: Block[]
  flow?: Flow
  /** The id of the control that it shows. */
  control?: string | undefined
  client?: ClientView
  /** Whether its first column shows the focus. */
  hasBar?: boolean
  /** For a control of several rows: the row that scrolling must keep in sight, at a width. */
  activeRow?: (width: number) => number
}

/** What Markdown and Code need to know of one painting. */
export interface ContentSetting {
  theme: Theme
  columns: number
  parsing: TimeLimit
  /** Absent when colours are off. */
  highlighting: TimeLimit | undefined
  /** Counts text towards what one painting may hold, and returns the part that still fits. */
  admit(text: string): string
}

export const stringOf = (prop: unknown): string => (typeof prop === 'string' ? prop : '')
