import { ModError } from '../../runtime/base/errors.js'
import { TREE_LIMITS } from '../../runtime/contract/ui/checks.js'
import type { ClientView } from '../../runtime/contract/ui/drawing.js'
import type { UiElement, UiNode } from '../../runtime/contract/ui/tree.js'
import { clientFinder, type Control } from './controls.js'
import { blockOf, type Setting } from './elements.js'
import type { FocusState } from './focus.js'
import { layOut, type LayoutEngine, loadLayoutEngine, type Placed } from './layout.js'
import { insideBorder, screenLines } from './screen.js'
import { grey, type Theme } from './style.js'
import { lineOf, truncate } from './text.js'
import { TimeLimit } from './time-limit.js'

export interface Look {
  /** Whether lines hold SGR sequences for colours and styles. The default is true. */
  color?: boolean | undefined
  /** The default is `dark`. */
  theme?: Theme | undefined
  /** What to show for an `engine` node, which stands for the host's own drawing. By default, nothing. */
  engine?: ((ref: number) => UiNode | undefined) | undefined
}

export interface Subject extends Look {
  tree: UiElement
  clients: readonly ClientView[]
  controls: readonly Control[]
  state: FocusState
  columns: number
  /** Infinity if all rows show. */
  rows: number
  content: Setting['content']
}

/** A tree that has been laid out. Scrolling it needs no new layout. */
export interface Sheet {
  /** The rows that show of what scrolls: the Box with `overflowY`, or else the whole. */
  page: number
  maxScroll: number
  /** The rows of the control with the ring, if it is part of what scrolls. */
  ring?: { top: number; rows: number } | undefined
  regions: { client: ClientView; columns: number; rows: number }[]
  lines(scroll: number): string[]
}

const PAINT_LIMITS = {
  /** Yoga takes exponential time in the depth of some trees. Past this, a notice shows in place of the tree. */
  layoutMs: 2000,
  /** For filling in the cells. What is left stays blank. */
  fillingMs: 1000,
  /** For all the Markdown of a tree. What is left shows as it was written. */
  parsingMs: 500,
  /** For all the code of a tree. What is left has no colours. */
  highlightingMs: 500,
  /** Labels, addresses and the trees of Clients do not count towards the text of a tree, so this is more. */
  chars: 3 * TREE_LIMITS.textChars,
  /** Of what shows at once. */
  rows: TREE_LIMITS.textChars,
  /** Of what shows at once, so that wide lines allow fewer rows. */
  cells: 4_000_000,
  columns: 10_000,
}

let engine: LayoutEngine | undefined
let loading: Promise<void> | undefined

export const isPainterReady = (): boolean => engine !== undefined

/** Must have resolved before `sheetOf`, and again after a layout that was stopped. */
export function loadPainter(): Promise<void> {
  return (loading ??= loadLayoutEngine().then((loaded) => void (engine = loaded)))
}

export function sheetOf(subject: Subject): Sheet {
  const { columns, rows, color = true, theme = 'dark' } = subject
  const window = { x: 0, y: 0, width: columns, height: Math.min(rows, 1) }

  function notice(): string[] {
    const lines = [truncate(lineOf('This drawing takes too long to paint.', grey(theme)), columns)]
    return screenLines(
      { ...window, block: { props: {} }, children: [], lines, bottom: 1 },
      { color, theme, window, scroll: 0, deadline: Infinity },
    )
  }

  const root = layOutInTime(subject)
  if (!root) return { page: 1, maxScroll: 0, regions: [], lines: notice }

  const all = descendants(root)
  const scroller = root.height <= rows ? all.find(({ block }) => block.props.overflowY) : undefined
  const height = Math.max(
    Math.min(root.height, rows, PAINT_LIMITS.rows, Math.floor(PAINT_LIMITS.cells / columns)) || 0,
    0,
  )
  const area = scroller ? insideBorder(scroller) : { y: 0, height }
  const end = scroller ? scroller.children.reduce((most, { bottom }) => Math.max(most, bottom), 0) : root.height
  const ringed = (scroller ? descendants(scroller) : all).find(
    ({ block }) => block.control && block.control === subject.state.ring,
  )
  const activeRow = ringed && ringed.height > area.height ? (ringed.block.activeRow?.(ringed.width) ?? 0) : 0

  return {
    page: area.height,
    maxScroll: Math.max(end - area.y - area.height || 0, 0),
    ring: ringed && { top: ringed.y - area.y + activeRow, rows: ringed.height > area.height ? 1 : ringed.height },
    regions: all.flatMap(({ block: { client }, width, height: high }) =>
      client ? { client, columns: width, rows: high } : [],
    ),
    lines(scroll) {
      const shown = { ...window, y: scroller ? 0 : scroll, height }
      const deadline = performance.now() + PAINT_LIMITS.fillingMs
      return screenLines(root, { color, theme, scroller, scroll, deadline, window: shown })
    },
  }
}

function descendants(placed: Placed, found: Placed[] = []): Placed[] {
  found.push(placed)
  for (const child of placed.children) descendants(child, found)
  return found
}

function layOutInTime(subject: Subject): Placed | undefined {
  const { tree, columns, rows, color = true, theme = 'dark' } = subject
  let charsLeft = PAINT_LIMITS.chars
  const setting: Setting = {
    theme,
    columns,
    content: subject.content,
    state: subject.state,
    engine: subject.engine,
    controls: new Map(subject.controls.map((control) => [control.element, control])),
    clientOf: clientFinder(subject.clients),
    parsing: new TimeLimit(PAINT_LIMITS.parsingMs),
    highlighting: color ? new TimeLimit(PAINT_LIMITS.highlightingMs) : undefined,
    admit(text) {
      const part = text.slice(0, charsLeft)
      charsLeft -= part.length
      return part
    },
  }

  const used = engine
  if (!used) return undefined
  const block = blockOf(tree, setting)
  let root: Placed | undefined
  try {
    root = new TimeLimit(PAINT_LIMITS.layoutMs).run(() => layOut(used, block ? [block] : [], columns, rows))
  } finally {
    // A layout that was stopped leaves Yoga's memory in no known state.
    if (!root) engine = loading = undefined
  }
  return root
}

export function cellCount(name: string, value: number): number {
  if (!(value >= 0)) {
    throw new ModError('PAINT_OPTIONS_INVALID', { message: `${name} must be a number of cells, not ${String(value)}.` })
  }
  return Math.min(Math.floor(value), PAINT_LIMITS.columns)
}
