import type { ChainRun } from '../chain/chain-run.js'
import type { Cause, InternalLink, Link, RaisedEvent } from '../chain/link.js'
import { runChain } from '../chain/run-chain.js'
import type { Fields } from '../contract/rows/row.js'
import { methodRow } from '../contract/table.js'
import type { GuardNotice, GuardReport, Hearers } from '../wire/session-messages.js'
import { GuardedEvent } from './guarded-event.js'
import { OutputWatch } from './output-watch.js'
import { GUARD_RULES } from './rules.js'
import type { Review } from './shown-outputs.js'
import { type EarlyStarts, startGuards } from './starting.js'

/** What the host's gate adds to an event, for the guards. */
export interface GateLine {
  review?: Review | undefined
  /** The event whose core raised this one. */
  parent?: RaisedEvent | undefined
  report: GuardReport
}

/** The links that the host lets hear an event. A redactor that is left out of it is told why. */
export function hearing(
  links: RaisedEvent['links'],
  event: string,
  { only, except }: Hearers,
  notify: (notice: GuardNotice) => void,
): RaisedEvent['links'] {
  return links.filter((link) => {
    if ('run' in link || link.failClosed) return 'run' in link || link.name !== except
    if (only === 'guards') return false
    if (link.tier === 'user' && link.hooksOn(event).length > 0) {
      const message = `It does not hear this ${event}: it could bring back what a guard withheld. Make it a guard if it must.`
      notify({ code: 'GUARD_PREVAILED', plugin: link.name, message })
    }
    return link.tier !== 'user'
  })
}

/** The promise of `failClosed`, which docs/security.md states. In a session with a guard, every event starts here. */
export class Guards {
  readonly #notify: (notice: GuardNotice) => void
  readonly #outputs = new WeakMap<RaisedEvent, OutputWatch>()
  readonly #early: EarlyStarts = new Map()

  constructor(notify: (notice: GuardNotice) => void) {
    this.#notify = notify
  }

  run(raised: RaisedEvent, input: Fields, chainRun: ChainRun, line: GateLine = { report: {} }): Promise<unknown> {
    const dispatch = withoutEavesdroppers(raised, input)
    if (dispatch.event === 'session.start') return startGuards(dispatch, input, chainRun, this.#notify, this.#early)
    const rule = GUARD_RULES.get(dispatch.event)
    if (!rule) return runChain(dispatch, 0, input, chainRun)
    const { review, parent, report } = line
    const outputs = (parent && this.#outputs.get(parent)) ?? new OutputWatch()
    const isStage = parent !== undefined || dispatch.event !== 'tool.call'
    const hurry = (guard: Link): Promise<unknown> | undefined =>
      this.#early.get(guard)?.(!isCausedByGuard(dispatch.cause))
    const guarded = new GuardedEvent(dispatch, input, {
      rule,
      outputs,
      isStage,
      review,
      report,
      hurry,
      notify: this.#notify,
    })
    this.#outputs.set(guarded.dispatch, outputs)
    return guarded.run(chainRun)
  }
}

/** Such a call must not wait for a guard's start, which may be waiting for it. */
function isCausedByGuard(cause: Cause | undefined): boolean {
  return cause !== undefined && (cause.link.failClosed || isCausedByGuard(cause.dispatch?.cause))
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
