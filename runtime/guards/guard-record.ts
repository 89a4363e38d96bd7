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

function placeOf(input: Fields, list: readonly Fields[]): number {
  return list.findIndex((other) => other === input || isSameData(other, input))
}

/** What one guard has done with one event. */
export class GuardRecord {
  /** Whether it has answered the event as the raiser gave it. */
  hasAnswered = false
  readonly #link: Link
  readonly #passed: Fields[] = []
  /** The passes on which no tool has run yet. */
  readonly #unspent: Fields[] = []

  constructor(link: Link) {
    this.#link = link
  }

  get link(): Link {
    return latest(this.#link)
  }

  pass(input: Fields): void {
    remember(this.#passed, input)
    remember(this.#unspent, input)
  }

  hasPassed(input: Fields): boolean {
    return placeOf(input, this.#passed) >= 0
  }

  mayGoAhead(input: Fields): boolean {
    return placeOf(input, this.#unspent) >= 0
  }

  /** A pass is good for one run, since a guard may count calls, or have asked the person about this one. */
  spend(input: Fields): void {
    const place = placeOf(input, this.#unspent)
    if (place >= 0) this.#unspent.splice(place, 1)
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
