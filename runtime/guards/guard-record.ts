import { isSameData } from '../base/equal.js'
import type { ChainRun } from '../chain/chain-run.js'
import type { Link, RaisedEvent } from '../chain/link.js'
import { type MatchRules, missedField } from '../contract/matcher.js'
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
  /** For an `entry`: the answer that it has judged, once its last turn has ended well. */
  vouched: Fields | undefined
  openTurns = 0
  readonly #link: Link
  /** What it has let go on, by the way down that it went. A pass holds for no other. */
  readonly #passes = new WeakMap<ChainRun, Fields>()

  constructor(link: Link) {
    this.#link = link
  }

  get link(): Link {
    return latest(this.#link)
  }

  pass(input: Fields, chainRun: ChainRun): void {
    this.#passes.set(chainRun, input)
  }

  /** Takes its pass for this run alone, since a guard may count calls, or have asked the person about this one. */
  takePass(input: Fields, chainRun: ChainRun): boolean {
    let run: ChainRun | undefined = chainRun
    while (run && !this.#passes.has(run)) run = run.lineage.above
    if (!run || !isSameData(this.#passes.get(run), input)) return false
    this.#passes.delete(run)
    this.pass(input, chainRun)
    return true
  }

  /** Whether a hook of it on `event` may fit the tool of the event in hand. */
  mayReview(event: string, tool: unknown, rules: MatchRules): boolean {
    const { link } = this
    return link.hooksOn(event).some(({ matcher }) => {
      const tool_name = matcher?.tool_name
      return (
        tool_name === undefined ||
        missedField({ tool_name }, event, { tool_name: tool }, link.name, rules) === undefined
      )
    })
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
