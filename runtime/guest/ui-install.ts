import type { Place } from '../contract/ui/tree.js'
import type { Construction, NumberedCall, TableData } from '../wire/drawing-messages.js'
import { tell } from './asks.js'
import { current, enterBackground } from './frames.js'
import { hooksError, host } from './host.js'
import { answerers, INTERNALS, type Internals } from './internals.js'
import { type ResultCodec, resultCodecs } from './layer.js'
import { offer, type Task } from './tasks.js'
import { detach, type LiveElement } from './ui/callbacks.js'
import { createElements, type ElementTable, Fragment, h, setDefaultElements } from './ui/elements.js'
import { wrappedTables } from './ui-resolve.js'

/** What `lazy/wrappers.ts` gives. */
export interface Wrappers {
  codecFor(place: Place): ResultCodec
  tableOf(surface: string, data: TableData): ElementTable
  construct(construction: Construction): unknown
  relay(request: Construction & NumberedCall, task: Task): void
}

/**
 * The elements with callbacks in the trees that are on screen, by the request that drew each tree and then by handle.
 */
const leases = new Map<number, Map<number, LiveElement>>()

let loadedWrappers: Wrappers | undefined

function wrappers(): Wrappers {
  return (loadedWrappers ??= (host.load('wrappers') as (internals: Internals) => Wrappers)(INTERNALS))
}

function treeCodec(): ResultCodec {
  const lease = current.id
  return {
    read: (tree) => tree,
    write(tree) {
      const held = new Map<number, LiveElement>()
      const data = detach(tree, held)
      if (held.size === 0) return data
      leases.set(lease, held)
      tell('ui.lease', lease)
      return data
    },
  }
}

export function installDrawing(): void {
  setDefaultElements(createElements(undefined))
  Object.assign(globalThis, { h, Fragment })
  resultCodecs.set('ui.render', treeCodec)
  resultCodecs.set('ui.resolve', ({ input }) => wrappers().codecFor(input as Place))
  answerers.construct = (construction) => {
    // No hook of this plugin is waiting for it, so the time counts as work between events.
    enterBackground()
    return wrappers().construct(construction)
  }
  offer({
    'ui.callback'({ among, handle, name, args }, task) {
      const element = among.map((lease) => leases.get(lease)?.get(handle)).find(Boolean)
      if (!element) throw hooksError('the element is left from an earlier drawing, whose callbacks are gone')
      const callback = element[name]
      task.settle(callback?.(...args), () => undefined)
    },
    'ui.release': (ended) => ended.forEach((lease) => leases.delete(lease)),
    'ui.table': ({ surface, component, table }) =>
      table
        ? wrappedTables.set(`${surface} ${component}`, wrappers().tableOf(surface, table))
        : wrappedTables.delete(`${surface} ${component}`),
    'ui.relay': (call, task) => wrappers().relay(call, task),
  })
}
