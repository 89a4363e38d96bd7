import type { Place } from '../../contract/ui/tree.js'
import type { CallbackCall, TableData } from '../../wire/drawing-messages.js'
import { tell } from '../asks.js'
import { current, enterBackground } from '../frames.js'
import { hooksError, host } from '../host.js'
import { answerers, INTERNALS } from '../internals.js'
import { type ResultCodec, resultCodecs } from '../layer.js'
import type createWrappers from '../lazy/wrappers.js'
import { services, type Task } from '../tasks.js'
import { type Callbacks, callbacksOf, pressablesIn } from './callbacks.js'
import { createElements, Fragment, h, setDefaultElements } from './elements.js'
import { wrappedTables } from './resolve.js'

/** The callbacks of the trees that stand, by the request that each tree answered and then by handle. */
const leases = new Map<number, Map<number, Callbacks>>()

let loadedWrappers: ReturnType<typeof createWrappers> | undefined

function wrappers(): ReturnType<typeof createWrappers> {
  return (loadedWrappers ??= (host.load('wrappers') as typeof createWrappers)(INTERNALS))
}

function treeCodec(): ResultCodec {
  const lease = current.id
  return {
    read: (tree) => tree,
    write(tree) {
      const pressables = pressablesIn(tree)
      if (pressables.length === 0) return tree
      leases.set(lease, new Map(pressables.map(({ press }) => [press!.handle, callbacksOf(press)!])))
      tell('ui.lease', lease)
      return tree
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
  Object.assign(services, {
    'ui.callback'({ among, handle, name, args }: CallbackCall & { among: number[] }, task: Task) {
      const callbacks = among.map((lease) => leases.get(lease)?.get(handle)).find(Boolean)
      if (!callbacks) throw hooksError('the element has no callback: it is a copy, or was not made by a constructor')
      const callback = callbacks[name]
      task.settle(callback?.(...args), () => undefined)
    },
    'ui.release': (ended: number[]) => ended.forEach((lease) => leases.delete(lease)),
    'ui.table': ({ surface, component, table }: Place & { table?: TableData }) =>
      table
        ? wrappedTables.set(`${surface} ${component}`, wrappers().tableOf(surface, table))
        : wrappedTables.delete(`${surface} ${component}`),
    'ui.relay': (call: never, task: Task) => wrappers().relay(call, task),
  })
}
