import type { PressStamp, UiElement } from '../../contract/ui/tree.js'
import type { CallbackName } from '../../wire/drawing-messages.js'

export type Callbacks = Partial<Record<CallbackName, (...args: unknown[]) => unknown>>

/** An element carries its own closures, so those of one that is never drawn go with it. A symbol does not cross. */
const CALLBACKS = Symbol('callbacks')

/** The worker refuses a tree past these. Here they end the walk of one that contains itself. */
const MOST_NODES = 20_000
const MOST_DEPTH = 32

let lastHandle = 0

export function keep(callbacks: Callbacks): PressStamp {
  return Object.freeze(Object.defineProperty({ plugin: '', handle: ++lastHandle }, CALLBACKS, { value: callbacks }))
}

/** Undefined unless `press` was made in this realm. */
export function callbacksOf(press: unknown): Callbacks | undefined {
  return (press as { [CALLBACKS]?: Callbacks } | undefined)?.[CALLBACKS]
}

/** The elements that have callbacks in this realm, in a tree that nobody has checked yet. */
export function pressablesIn(tree: unknown): UiElement[] {
  const found: UiElement[] = []
  let nodes = 0
  function visit(node: UiElement, depth: number): void {
    const { press, children } = node
    if (press && callbacksOf(press)) found.push(node)
    if (depth > MOST_DEPTH || !Array.isArray(children)) return
    for (let i = 0; i < children.length && ++nodes <= MOST_NODES; i++) {
      const child = children[i]
      if (typeof child === 'object' && child !== null) visit(child, depth + 1)
    }
  }
  if (lastHandle > 0 && typeof tree === 'object' && tree !== null) visit(tree as UiElement, 0)
  return found
}
