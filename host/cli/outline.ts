import { isRecord } from '../../runtime/base/equal.js'
import type { Terminal } from './terminal.js'

/** Enough to recognise a picture or a document by. */
const PROP_CHARS = 60

/** Shows a `ui.render` tree with one element on each line. */
export function showOutline(terminal: Terminal, node: unknown, indent: string): void {
  if (!isRecord(node)) return terminal.line(indent, terminal.stringify(node))
  const props = Object.entries(isRecord(node.props) ? node.props : {}).map(([name, value]) => {
    const text = terminal.stringify(value)
    return ` ${name}=${text.length > PROP_CHARS ? `${text.slice(0, PROP_CHARS)}…` : text}`
  })
  const children: unknown[] = Array.isArray(node.children) ? node.children : []
  const isText = children.length > 0 && children.every((child) => typeof child === 'string')
  const text = isText ? ` ${terminal.stringify(children.join(''))}` : ''
  terminal.line(indent, ['cyan', String(node.type)], ['dim', props.join('')], text)
  if (!isText) for (const child of children) showOutline(terminal, child, `${indent}  `)
}
