// The guest bundles this file, so it imports only types.
import type { UiElement, UiNode, UiProps } from './tree.js'

/** Every field that is given must hold. */
export interface Query {
  type?: string
  key?: string
  /** Tested against all the text under an element; a string matches by inclusion. */
  text?: string | RegExp
}

export interface FoundElement {
  type: string
  key: string | undefined
  props: UiProps
  text: string
  children: UiNode[]
}

/** Visits the elements of a valid tree, each before its children. */
export function walk(node: UiNode, visit: (element: UiElement) => void): void {
  if (typeof node === 'string') return
  visit(node)
  for (const child of node.children ?? []) walk(child, visit)
}

/** What stands beside a Progress's label: its own words, or else how far it is. */
export function progressText({ value, max = 1, valueText }: UiProps): string | undefined {
  if (typeof valueText === 'string') return valueText
  return progressPercent(value, max)
}

/** Such as `40%`; undefined for a bar that does not know how far it is. */
export function progressPercent(value: unknown, max: unknown): string | undefined {
  if (typeof value !== 'number' || typeof max !== 'number' || max <= 0) return undefined
  return `${Math.round(Math.min(Math.max(value / max, 0), 1) * 100)}%`
}

/** The text that an element holds in its props. */
const OWN_TEXT: Partial<Record<UiElement['type'], (props: UiProps) => unknown>> = {
  Button: (props) => props.label,
  Link: (props) => props.label ?? props.href,
  Markdown: (props) => props.text,
  Code: (props) => props.source,
  Input: (props) => props.value,
  Progress: (props) => [props.label, progressText(props)].filter(Boolean).join(' '),
}

export function textOf(node: UiNode): string {
  if (typeof node === 'string') return node
  const inner = node.children?.map(textOf).join('') ?? ''
  // A Button's children are drawn in place of its label.
  if (node.type === 'Button' && node.children?.length) return inner
  return String(OWN_TEXT[node.type]?.(node.props ?? {}) ?? '') + inner
}

/** The elements that match, outermost first. */
export function findAll(tree: UiNode, query: Query): FoundElement[] {
  const found: FoundElement[] = []
  walk(tree, (element) => {
    const { type, props = {}, children = [] } = element
    const key = typeof props.key === 'string' ? props.key : undefined
    if ((query.type ?? type) !== type || (query.key ?? key) !== key) return
    const text = textOf(element)
    if (holds(text, query.text)) found.push({ type, key, props, text, children })
  })
  return found
}

export function find(tree: UiNode, query: Query): FoundElement | undefined {
  return findAll(tree, query)[0]
}

function holds(text: string, wanted: Query['text'] = ''): boolean {
  // Unlike `test`, `search` does not carry a global pattern's position from one element to the next.
  return typeof wanted === 'string' ? text.includes(wanted) : text.search(wanted) >= 0
}
