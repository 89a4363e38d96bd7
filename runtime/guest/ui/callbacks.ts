import type { UiElement, UiNode } from '../../contract/ui/tree.js'
import type { CallbackName } from '../../wire/drawing-messages.js'

/** An element holds its own callbacks, so those of an element that is never drawn are collected with it. */
export type LiveElement = UiElement & Partial<Record<CallbackName, (...args: unknown[]) => unknown>>

/** The callbacks that each element takes. The first in each list is required, except for a Markdown. */
export const CALLBACKS: Partial<Record<UiElement['type'], readonly [CallbackName, ...CallbackName[]]>> = {
  Button: ['onPress'],
  Input: ['onSubmit', 'onInput'],
  Select: ['onSelect'],
  Markdown: ['onLinkPress'],
}

/** Limits on a tree's size, which the worker enforces. Here they end the walk of a tree that contains itself. */
const MOST_NODES = 20_000
const MOST_DEPTH = 32

let lastHandle = 0

export function newPress(): NonNullable<UiElement['press']> {
  return Object.freeze({ plugin: '', handle: ++lastHandle })
}

/**
 * The state of a walk is passed as an argument: a recursive closure is a cycle, which would keep `held` until a
 * collection.
 */
interface Walk {
  held: Map<number, LiveElement>
  nodes: number
}

/** Makes data of a tree that nobody has checked yet. Each element with callbacks goes into `held`, by handle. */
export function detach(tree: unknown, held: Walk['held']): unknown {
  return visit(tree as UiNode, 0, { held, nodes: 0 })
}

function visit(node: UiNode, depth: number, walk: Walk): UiNode {
  if (typeof node !== 'object' || node === null || depth > MOST_DEPTH || ++walk.nodes > MOST_NODES) return node
  const { type, children } = node
  const element = Object.hasOwn(CALLBACKS, type) ? withoutCallbacks(node, walk) : node
  if (!Array.isArray(children)) return element
  let changed: UiNode[] | undefined
  for (let i = 0; i < children.length && walk.nodes <= MOST_NODES; i++) {
    const child = children[i]!
    const detached = typeof child === 'string' ? child : visit(child, depth + 1, walk)
    if (detached !== child) (changed ??= [...children])[i] = detached
  }
  return changed ? { ...element, children: changed } : element
}

function withoutCallbacks(element: LiveElement, { held }: Walk): UiElement {
  const names = CALLBACKS[element.type]!
  if (typeof element[names[0]] !== 'function') {
    if (element.press?.plugin || (element.type === 'Markdown' && !element.press)) return element
    throw new TypeError(`returned a ${element.type} without an ${names[0]} function`)
  }
  const copy = { ...element, press: newPress() }
  for (const name of names) delete copy[name]
  held.set(copy.press.handle, element)
  return copy
}
