import { isSameData } from '../base/equal.js'
import type { Link, RaisedEvent } from '../chain/link.js'
import { missedField } from '../contract/matcher.js'
import type { Fields } from '../contract/rows/row.js'

/** Enough for the calls of `next` that overlap. A plugin that calls it without end makes nothing grow. */
const REMEMBERED = 16

export function remember<Item>(list: Item[], item: Item): void {
  if (list.push(item) > REMEMBERED) list.shift()
}

export function latest(link: Link): Link {
  return link.successor ? latest(link.successor) : link
}

/** What one guard has done with one event. */
export class GuardRecord {
  /** Whether it has answered the event as the raiser gave it. */
  hasAnswered = false
  readonly #link: Link
  readonly #passed: Fields[] = []

  constructor(link: Link) {
    this.#link = link
  }

  get link(): Link {
    return latest(this.#link)
  }

  pass(input: Fields): void {
    remember(this.#passed, input)
  }

  hasPassed(input: Fields): boolean {
    return this.#passed.includes(input) || this.#passed.some((passed) => isSameData(passed, input))
  }

  /** Why it cannot judge this event although it hooks it, as a clause. */
  whyUnable(dispatch: RaisedEvent, input: Fields): string | undefined {
    const { link } = this
    const { event, origin } = dispatch
    if (origin.plugin === link.name) return undefined
    if (link.isStartingFor(event)) return 'has not started yet'
    // The chain leaves a running hook out of what it has caused, and here another plugin made the call.
    for (let cause = dispatch.cause; cause; cause = cause.dispatch?.cause) {
      const hook = cause.link === link ? link.hooksOn(event).find(({ index }) => index === cause.hook) : undefined
      if (hook && cause.dispatch && missedField(hook.matcher, event, input, link.name, dispatch) === undefined)
        return 'cannot judge a call that its own hook has led to'
    }
    return undefined
  }
}
