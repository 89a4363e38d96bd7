import type { Place } from '../contract/ui/tree.js'
import { hooksError } from './host.js'
import { createElements, type ElementTable } from './ui/elements.js'

const builtIn = new Map<string, ElementTable>()

/** By surface and component: the tables that other plugins' `ui.resolve` hooks have changed. */
export const wrappedTables = new Map<string, ElementTable>()

export function builtInElements(surface: string): ElementTable {
  if (!builtIn.has(surface)) builtIn.set(surface, createElements(surface))
  return builtIn.get(surface)!
}

/** `$.ui.resolve(e)`. A plugin's own site, whose name starts in lower case, uses the Pane's table. */
export function resolveElements(e: Partial<Place> | undefined): ElementTable {
  const { surface, component = '' } = e ?? {}
  if (typeof surface !== 'string')
    throw hooksError('$.ui.resolve takes the event of a ui.render hook, whose surface it reads')
  if (wrappedTables.size === 0) return builtInElements(surface)
  return wrappedTables.get(`${surface} ${/^[a-z]/.test(component) ? 'Pane' : component}`) ?? builtInElements(surface)
}
