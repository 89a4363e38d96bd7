import type { ClientView } from '../../runtime/contract/ui/drawing.js'
import { walk } from '../../runtime/contract/ui/find.js'
import type { UiElement } from '../../runtime/contract/ui/tree.js'
import { UNFOCUSED } from './focus.js'
import { cellCount, isPainterReady, loadPainter, type Look, sheetOf } from './painter.js'

export interface PaintOptions extends Look {
  /** No line is wider. */
  columns: number
  /** A drawing's `clients`. */
  clients?: readonly ClientView[] | undefined
}

/** The lines that a terminal shows for a tree, with nothing focused. */
export async function paint(tree: UiElement, options: PaintOptions): Promise<string[]> {
  const { clients = [] } = options
  const columns = cellCount('columns', options.columns)
  let hasContent = options.engine !== undefined
  for (const each of [tree, ...clients.map((client) => client.tree)]) {
    walk(each, ({ type }) => (hasContent ||= type === 'Markdown' || type === 'Code'))
  }
  const content = hasContent ? await import('./content.js') : undefined
  while (!isPainterReady()) await loadPainter()
  return sheetOf({ ...options, tree, clients, columns, rows: Infinity, content, controls: [], state: UNFOCUSED }).lines(
    0,
  )
}
