import { AsyncLocalStorage } from 'node:async_hooks'
import { ModError } from '../../runtime/base/errors.js'
import { DEEPEST_CAUSE } from '../../runtime/contract/rows/limits.js'

/** Following async context slows every promise of the process, so it starts only when this many calls are open. */
const UNFOLLOWED_CALLS = 32

/** A call of a handler, with all the calls that it has led to. */
interface Nest {
  open: number
}

/** Ends a loop that runs through the host: a mod calls a handler, which raises the event that the mod hooks. */
export class Reentry {
  readonly #nests = new AsyncLocalStorage<Nest>()
  /** By plugin and event. */
  readonly #kinds = new Map<string, { open: number; hasLooped: boolean }>()
  #open = 0

  async run(plugin: string, event: string, handler: () => unknown): Promise<unknown> {
    const isFollowed = this.#open >= UNFOLLOWED_CALLS
    const nest = this.#nests.getStore() ?? { open: UNFOLLOWED_CALLS }
    const key = `${event} ${plugin}`
    const kind = this.#kinds.get(key) ?? { open: 0, hasLooped: false }
    // Such calls are refused until the loop has unwound, or one that tries again on each level would never end.
    if ((kind.hasLooped ||= nest.open >= DEEPEST_CAUSE)) {
      const message = `$.${event}: calls nest more than ${DEEPEST_CAUSE} deep, through the host's handlers`
      throw new ModError('LIMIT_EXCEEDED', { message })
    }
    this.#kinds.set(key, kind)
    this.#open += 1
    nest.open += 1
    kind.open += 1
    try {
      return await (isFollowed ? this.#nests.run(nest, handler) : handler())
    } finally {
      nest.open -= 1
      if (--kind.open === 0) this.#kinds.delete(key)
      if (--this.#open === 0) this.#nests.disable()
    }
  }
}
