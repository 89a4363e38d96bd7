import { type Callbacks, createElements, type ElementTable, Fragment, h, setDefaultElements } from './elements.js'

const callbacks = new Map<number, Callbacks>()
const tables = new Map<string, ElementTable>()

function keep(closures: Callbacks): number {
  callbacks.set(callbacks.size + 1, closures)
  return callbacks.size
}

/** `$.ui.resolve(e)`. */
export function resolveElements({ surface }: { surface: string }): ElementTable {
  if (!tables.has(surface)) tables.set(surface, createElements(surface, keep))
  return tables.get(surface)!
}

export function installDrawing(): void {
  setDefaultElements(createElements(undefined, keep))
  Object.assign(globalThis, { h, Fragment })
}
