import type { Fields } from '../../runtime/contract/rows/row.js'
import type { Notice } from '../base/reports.js'
import { defined } from '../../runtime/base/data.js'
import { withVerdict } from './format/output.js'
import type { HookEventName, HookOutcome } from './format/types.js'

/** Counts, for each agent, how often in a row the hooks have kept it from stopping. */
export class StopLoops {
  readonly #blocks = new Map<unknown, number>()
  readonly #caps: { system: number; others: number }
  readonly #notify: (notice: Notice) => void

  constructor(caps: { system: number; others: number }, notify: (notice: Notice) => void) {
    this.#caps = caps
    this.#notify = notify
  }

  isActive(input: Fields): boolean {
    return this.#blocks.has(input.agent_id)
  }

  reset(input: Fields): void {
    this.#blocks.delete(input.agent_id)
  }

  /** The outcome as it was, or without its block if that is one too many. */
  count<Name extends HookEventName>(input: Fields, outcome: HookOutcome<Name>): HookOutcome<Name> {
    const blocks = outcome.isBlocked ? (this.#blocks.get(input.agent_id) ?? 0) + 1 : 0
    this.reset(input)
    if (blocks === 0) return outcome
    const isBySystem = outcome.runs.some(({ scope, decision }) => scope === 'system' && decision === 'deny')
    if (blocks < (isBySystem ? this.#caps.system : this.#caps.others)) {
      this.#blocks.set(input.agent_id, blocks)
      return outcome
    }
    const message = `${outcome.event} was blocked ${blocks} times in a row (stopHookBlockingCap), so the turn ends.`
    this.#notify({ code: 'STOP_CAP_REACHED', message })
    const output = withVerdict(outcome.event, outcome.output, undefined)
    return defined({ ...outcome, isBlocked: false, decision: undefined, reason: undefined, isCapped: true, output })
  }
}
