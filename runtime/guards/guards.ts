import { Abandoned, Cancel } from '../base/cancel.js'
import { isSameData } from '../base/equal.js'
import { ChainRun, TOP } from '../chain/chain-run.js'
import type { InternalLink, Link, RaisedEvent } from '../chain/link.js'
import { runChain } from '../chain/run-chain.js'
import type { Fields } from '../contract/rows/row.js'
import { methodRow } from '../contract/table.js'
import type { GuardNotice, GuardReport, Rewrite } from '../wire/session-messages.js'
import { GuardedEvent, type GuardSetting } from './guarded-event.js'
import { OutputWatch } from './output-watch.js'
import { GUARD_RULES } from './rules.js'
import type { Review } from './shown-outputs.js'
import { startGuards } from './starting.js'

/** What the host's gate adds to an event, for the guards. */
export interface GateLine {
  review?: Review | undefined
  /** Set where the guards alone are asked about arguments that were changed after they had judged. */
  rewrite?: Rewrite | undefined
  /** The event whose core raised this one. */
  parent?: RaisedEvent | undefined
  report: GuardReport
}

const isGuard = (link: Link | InternalLink): link is Link => 'failClosed' in link && link.failClosed

/** The promise of `failClosed`, which docs/security.md states. In a session with a guard, every event starts here. */
export class Guards {
  readonly #notify: (notice: GuardNotice) => void
  readonly #outputs = new WeakMap<RaisedEvent, OutputWatch>()

  constructor(notify: (notice: GuardNotice) => void) {
    this.#notify = notify
  }

  run(raised: RaisedEvent, input: Fields, chainRun: ChainRun, line: GateLine = { report: {} }): Promise<unknown> {
    const dispatch = withoutEavesdroppers(raised, input)
    if (dispatch.event === 'session.start') return startGuards(dispatch, input, chainRun, this.#notify)
    const rule = GUARD_RULES.get(dispatch.event)
    if (!rule) return runChain(dispatch, 0, input, chainRun)
    const { review, rewrite, parent, report } = line
    const outputs = (parent && this.#outputs.get(parent)) ?? new OutputWatch()
    const setting: GuardSetting = { rule, outputs, review, report, notify: this.#notify }
    if (rewrite) return this.#judgeRewrite(dispatch, input, chainRun.cancel, setting, rewrite)
    const guarded = new GuardedEvent(dispatch, input, setting)
    this.#outputs.set(guarded.dispatch, outputs)
    return guarded.run(chainRun)
  }

  /** Each guard is asked alone, and nothing runs: one that calls `next` has agreed, and its turn ends there. */
  async #judgeRewrite(
    dispatch: RaisedEvent,
    input: Fields,
    cancel: Cancel,
    setting: GuardSetting,
    { by, args, except }: Rewrite,
  ): Promise<Fields> {
    let asked: Fields = {}
    for (const guard of dispatch.links.filter(isGuard).filter(({ name }) => name !== except)) {
      const turn = new Cancel()
      const abort = (reason: Error): void => turn.cancel(reason)
      let passed: Fields | undefined
      const core = (reached: Fields): Fields => {
        if (setting.rule.kind !== 'run') return {}
        passed = reached
        turn.cancel(new Abandoned())
        throw turn.reason
      }
      cancel.listen(abort)
      const answer = await new GuardedEvent({ ...dispatch, links: [guard], core, stageOf: undefined }, input, setting)
        .run(new ChainRun(turn, TOP, undefined))
        .catch((error: unknown): Fields | Promise<never> => (passed ? {} : Promise.reject(error)))
        .finally(() => cancel.unlisten(abort))
      if (!passed && setting.rule.isRefusal(answer)) return answer
      if (setting.rule.isAsk?.(answer)) asked = { ask: answer.ask }
      if (setting.rule.kind === 'run' ? isSameData(passed, input) : isSameData(answer.updatedInput ?? args, args))
        continue
      const deny = `${by} changed the arguments, and the guard ${guard.name} does not let them run as they are`
      this.#notify({ code: 'GUARD_CONFLICT', plugin: guard.name, message: `${deny}.` })
      return { deny }
    }
    return asked
  }
}

/**
 * A guard decides by what its calls on `$` answer, so the user's other plugins do not hear those calls. Guards do,
 * since a guard's tool call is a tool call. Its questions are the person's to answer, or a plugin's with `approve`.
 */
function withoutEavesdroppers(dispatch: RaisedEvent, input: Fields): RaisedEvent {
  const { links, origin, method, stageOf, cause } = dispatch
  if (!cause?.link.failClosed || (method !== undefined && methodRow(method)?.kind === 'void')) return dispatch
  const isQuestion = (stageOf?.input ?? input).tool === 'AskUserQuestion'
  const hears = (link: Link | InternalLink): boolean =>
    'run' in link ||
    link.tier !== 'user' ||
    link.name === origin.plugin ||
    (isQuestion ? link.mayApprove : link.failClosed)
  // A drawing holds what its plugins made, and decides nothing.
  return dispatch.event === 'ui.render' ? dispatch : { ...dispatch, links: links.filter(hears) }
}
