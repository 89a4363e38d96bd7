import { pullStream } from '../base/pull-stream.js'
import type { WorkerQueries } from '../wire/guest-messages.js'
import type { Services } from '../wire/protocol.js'
import { setApi } from './api.js'
import { ask, tell, withdraw, lastAskId } from './asks.js'
import { host, query } from './host.js'
import { replaceRegistry } from './plugin.js'
import { self } from './self.js'
import { atom, derive, memberOf, read, update } from './state-library.js'
import { describeError, offer } from './tasks.js'
import { detach } from './ui/callbacks.js'
import { Fragment } from './ui/elements.js'
import { builtInElements } from './ui-resolve.js'

/** What mods can import besides their own files. */
export const packages: Record<string, () => object> = {
  'claude-code': () => ({ atom, derive, memberOf, read, update }),
}

/** Synchronous questions of the worker. */
export const answerers: Partial<Services<WorkerQueries, void>> = {}

/** What a script of `lazy/` needs to extend the runtime. It is a bundle of its own, so it cannot import these. */
export const INTERNALS = {
  ask,
  tell,
  query,
  importModule: (name: string): Promise<unknown> => host.importModule(name),
  withdraw,
  lastAskId: (): number => lastAskId,
  pullStream,
  describeError,
  setApi,
  replaceRegistry,
  offer,
  packages,
  self,
  elements: { builtInElements, detach, Fragment },
}

export type Internals = typeof INTERNALS
