import { shortened } from '../../../runtime/base/data.js'
import { isRecord } from '../../../runtime/base/equal.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import type { UiElement } from '../../../runtime/contract/ui/tree.js'
import type { Terminal } from '../../terminal/terminal.js'

/** Enough to recognise a picture or a document by. */
const PROP_CHARS = 60

const INDENT = '  '
/** The width where there is no terminal to ask. */
export const COLUMNS = 80

export function widthOf({ stream }: Terminal): number {
  return stream.columns ? Math.max(1, stream.columns - INDENT.length) : COLUMNS
}

/** Paints a tree that is meant for a terminal. Any other, or one that paints nothing, is shown as an outline. */
export async function showTree(
  terminal: Terminal,
  tree: unknown,
  { surface = 'terminal', props, viewport }: Fields,
): Promise<void> {
  if (surface !== 'terminal') return showOutline(terminal, tree, INDENT)
  const { paint } = await import('../../paint/index.js')
  const asked = (isRecord(props) && props.bodyColumns) || (isRecord(viewport) && viewport.columns)
  // Secrets are masked first, since painting may wrap one. The painter lets no escape sequence of a mod through.
  const masked: UiElement = JSON.parse(terminal.stringify(tree))
  const columns = typeof asked === 'number' ? asked : widthOf(terminal)
  const lines = await paint(masked, { columns, color: terminal.stream.hasColors?.() === true })
  if (lines.length === 0) return showOutline(terminal, tree, INDENT)
  terminal.stream.write(lines.map((line) => `${INDENT}${line}\n`).join(''))
}

/** One element on each line. */
function showOutline(terminal: Terminal, node: unknown, indent: string): void {
  if (!isRecord(node)) return terminal.line(indent, terminal.stringify(node))
  const props = Object.entries(isRecord(node.props) ? node.props : {}).map(
    ([name, value]) => ` ${name}=${shortened(terminal.stringify(value), PROP_CHARS)}`,
  )
  const children: unknown[] = Array.isArray(node.children) ? node.children : []
  const isText = children.length > 0 && children.every((child) => typeof child === 'string')
  const text = isText ? ` ${terminal.stringify(children.join(''))}` : ''
  terminal.line(indent, ['cyan', String(node.type)], ['dim', props.join('')], text)
  if (!isText) for (const child of children) showOutline(terminal, child, `${indent}  `)
}
