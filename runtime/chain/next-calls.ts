import { checkRewrite } from '../contract/check.js'
import { type Fields, Refusal, type Tier, TIERS } from '../contract/rows/row.js'
import type { Emit } from '../base/ops.js'
import { Cancel } from '../base/cancel.js'
import { OpenTable } from '../base/open-table.js'
import type { NextRequest } from '../wire/guest-messages.js'
import { type Bypass, ChainRun, type Lineage } from './chain-run.js'
import type { RaisedEvent, Link } from './link.js'
import type { Selection } from './selection.js'

/** Rules about an answer look back this far, so that a hook which calls `next` without end holds nothing more. */
const RESULTS_KEPT = 64

/** The tiers that `next.to` may name, by the tier of its caller. */
export const JUMPS: Partial<Record<Tier, readonly Tier[]>> = {
  prepend: ['user', 'append', 'builtin', 'core'],
  append: ['core'],
}

/** An event as it reaches one plugin. */
export interface Arrival {
  dispatch: RaisedEvent
  link: Link
  input: Fields
  chainRun: ChainRun
  selection: Selection
  /** Whether the plugin needed a grant to hear it. */
  isListener: boolean
  beneath(input: Fields, chainRun: ChainRun): Promise<unknown>
}

export interface NextCall {
  input: Fields
  chainRun: ChainRun
  result: Promise<unknown>
  ending?: { value: unknown } | { error: unknown }
}

/** The calls of `next` that left one plugin during one event. */
export class NextCalls {
  /** The one that was started last. It stands if the plugin fails. */
  last: NextCall | undefined
  readonly #arrival: Arrival
  readonly #recent: NextCall[] = []
  readonly #open = new OpenTable<NextCall, true>()

  constructor(arrival: Arrival) {
    this.#arrival = arrival
  }

  get results(): unknown[] {
    const results: unknown[] = []
    this.#recent.forEach(({ ending }) => ending && 'value' in ending && results.push(ending.value))
    return results
  }

  get hasOpen(): boolean {
    return this.#open.size > 0
  }

  /** Throws a `Refusal` before anything runs, which does not count as a call. */
  start({ input: given, isUnchanged, to }: NextRequest, emit: Emit | undefined): NextCall {
    const { dispatch, input: received, chainRun: above, beneath } = this.#arrival
    const pinned = dispatch.setting.profile.alsoPinned[dispatch.event]
    const input = isUnchanged ? received : checkRewrite(dispatch.row, given, received, pinned)
    const chainRun = new ChainRun(new Cancel(), this.#lineage(to), emit)
    if (above.cancel.reason) chainRun.cancel.cancel(above.cancel.reason)

    const call: NextCall = { input, chainRun, result: beneath(input, chainRun) }
    const end = (ending: NextCall['ending']): void => {
      call.ending = ending
      this.#open.delete(call)
    }
    call.result.then(
      (value) => end({ value }),
      (error: unknown) => end({ error }),
    )
    this.#open.set(call, true)
    if (this.#recent.push(call) > RESULTS_KEPT) this.#recent.shift()
    return (this.last = call)
  }

  cancel(reason: Error): void {
    for (const call of this.#open.keys()) call.chainRun.cancel.cancel(reason)
  }

  async allEnded(): Promise<void> {
    await Promise.allSettled(this.#open.keys().map((call) => call.result))
  }

  #lineage(to: string | undefined): Lineage {
    const { link, chainRun, isListener } = this.#arrival
    const { depth, bypass, listeners } = chainRun.lineage
    return {
      depth: depth + chainRun.steps.length,
      above: chainRun,
      bypass: to === undefined ? bypass : widened(bypass, link, to),
      listeners: isListener ? [...listeners, link.name] : listeners,
    }
  }
}

function widened(outer: Bypass | undefined, { name, tier }: Link, named: string): Bypass {
  const to = JUMPS[tier]?.find((open) => open === named)
  if (!to) throw new Refusal(`next.to("${named}") is not open to the ${tier} tier`)
  // From `prepend`, a jump to `append` skips the `user` tier, while later `prepend` plugins still run. A jump to `user`
  // has no tier to skip, so it skips those.
  const own = { after: to === 'user' ? -1 : TIERS.indexOf(tier), before: TIERS.indexOf(to), by: name }
  return outer && outer.before >= own.before ? outer : { ...own, after: Math.min(own.after, outer?.after ?? Infinity) }
}
