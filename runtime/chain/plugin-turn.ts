import { isDeepStrictEqual } from 'node:util'
import { messageOf, ModError } from '../base/errors.js'
import { checkAnswer, checkChunk } from '../contract/check.js'
import type { Failure, LinkTrace } from '../contract/reports.js'
import { ENGINE_ORIGIN, Refusal } from '../contract/rows/row.js'
import type { Emit } from '../base/ops.js'
import { Abandoned } from '../base/cancel.js'
import { isSameError } from '../wire/errors.js'
import type { CatchRequest, HookReply, HookRequest, NextRequest } from '../wire/guest-messages.js'
import type { ChainRun, Step } from './chain-run.js'
import { Frame, HookFailure, type HookScope } from './frame.js'
import { type Arrival, type NextCall, NextCalls } from './next-calls.js'
import { rewritesOf, traceLink } from './tracing.js'

/** The plugin gave no answer and never called `next`: the event goes on as it reached the plugin. */
export const PASS_ON = Symbol('pass on')

const TRACED_AS = { caught: 'caught', skipped: 'skipped', kept: 'replayed', refused: 'refused' } as const

/** One plugin's turn with one event: its hooks, then if they fail its handlers, then the fallback. */
export class PluginTurn implements HookScope {
  readonly trace: LinkTrace | undefined
  readonly #arrival: Arrival
  readonly #calls: NextCalls
  readonly #step: Step
  readonly #record: ChainRun['steps'][number]
  #frame: Frame | undefined
  #isRecovering = false

  constructor(arrival: Arrival) {
    const { dispatch, link, input, chainRun } = arrival
    this.#arrival = arrival
    this.#calls = new NextCalls(arrival)
    this.trace = traceLink(dispatch.trace, link, 'ran')
    this.#step = { plugin: link.name, tier: link.tier, outcome: 'rejected', ms: 0, received: input }
    chainRun.steps.push((this.#record = { step: this.#step }))
  }

  async run(): Promise<unknown> {
    const { dispatch, chainRun } = this.#arrival
    const { profile } = dispatch.setting
    // Where mods work between events, an abandoned hook is only told so, and may finish what it was doing.
    const onCancel = (reason: Error): void => {
      if (reason instanceof Abandoned && profile.worksBetweenEvents) this.#frame?.cancel.cancel(reason)
      else this.#frame?.fail(reason)
      this.#calls.cancel(reason)
    }
    if (!profile.worksBetweenEvents || !(chainRun.cancel.reason instanceof Abandoned))
      chainRun.cancel.throwIfCancelled()
    const answering = this.#answer()
    chainRun.cancel.listen(onCancel)
    try {
      const result = await answering
      if (result !== PASS_ON) this.#step.returned = result
      return result
    } finally {
      chainRun.cancel.unlisten(onCancel)
      if (this.#calls.hasOpen) {
        this.#calls.cancel(new Abandoned())
        if (profile.serialisesTools) await this.#calls.allEnded()
      }
    }
  }

  next(request: NextRequest, frame: Frame, emit: Emit | undefined): Promise<unknown> {
    return frame.paused((metered) => this.#next(request, metered), emit)
  }

  traceBeneath(): unknown[] {
    const { last } = this.#calls
    return last?.ending ? last.chainRun.trace(this.#arrival.dispatch.event) : []
  }

  #next(request: NextRequest, emit: Emit | undefined): Promise<unknown> {
    const { dispatch, input } = this.#arrival
    const { last } = this.#calls
    if (last && this.#isRecovering) return replay(last, emit)
    if (last && dispatch.row.repeat) return last.result.then(dispatch.row.repeat)
    const call = this.#calls.start(request, emit)
    this.#record.beneath = call.chainRun
    if (call.input !== input) this.trace?.rewrites.push(...rewritesOf(input, call.input, dispatch.setting.mask))
    return call.result
  }

  async #answer(): Promise<unknown> {
    const { dispatch, link, selection } = this.#arrival
    const { limits } = dispatch.setting
    const budgetMs = selection.reentered ? limits.catchMs : Math.min(dispatch.row.budgetMs ?? Infinity, limits.hookMs)
    const answering = this.#ask('hook', this.#request(), budgetMs)
    const { id } = this.#frame!
    let mustForget = true
    try {
      const reply = await answering
      mustForget = reply.remembers === true
      if (reply.missed !== undefined) return this.#unmatched(reply.missed)
      const { last } = this.#calls
      if (dispatch.row.chunk && reply.answer === undefined && last) return this.#keep(last, 'returned')
      const result = this.#accept(reply)
      this.#record.reply = reply
      this.#step.outcome = 'returned'
      return result
    } catch (error) {
      return await this.#recover(error, id)
    } finally {
      if (mustForget) link.tell('forget', id)
    }
  }

  #request(): HookRequest {
    const { dispatch, input, selection } = this.#arrival
    const request: HookRequest = { event: dispatch.event, input }
    if (selection.skipped) Object.assign(request, selection)
    if (dispatch.origin !== ENGINE_ORIGIN) request.origin = dispatch.origin
    if (dispatch.aliases) request.aliases = dispatch.aliases
    return request
  }

  async #ask(name: 'hook' | 'catch', request: HookRequest, budgetMs: number): Promise<HookReply> {
    const { dispatch, link } = this.#arrival
    const frame = (this.#frame = new Frame(budgetMs, dispatch, this))
    try {
      return await link.ask(name, request, frame, dispatch.row.chunk && ((chunk) => this.#yield(chunk, frame)))
    } finally {
      this.#step.ms += frame.budget.spentMs
      if (this.trace) this.trace.ms = this.#step.ms
    }
  }

  async #yield(given: unknown, frame: Frame): Promise<void> {
    const { dispatch, chainRun } = this.#arrival
    const chunk = refusalAsFailure(() => checkChunk(dispatch.row, given))
    this.#step.chunks = (this.#step.chunks ?? 0) + 1
    // A child process may run for days, so its hooks are metered piece by piece.
    if (dispatch.row.isOp) frame.budget.renew()
    await frame.paused(async () => chainRun.emit?.(chunk))
  }

  #unmatched(field: string): typeof PASS_ON {
    this.#arrival.chainRun.steps.pop()
    if (this.trace) Object.assign(this.trace, { outcome: 'unmatched', reason: field })
    return PASS_ON
  }

  #accept({ answer, hadFunctions }: HookReply): unknown {
    const { dispatch, link, input, chainRun } = this.#arrival
    const { row, event, origin, setting, authorship } = dispatch
    if (hadFunctions && row.refusesFunctions)
      throw new HookFailure('shape', 'its answer holds a function, which is not plain data')
    const below = this.#calls.results
    const context = { input, below, plugin: link.name, tier: link.tier, origin }
    const result = refusalAsFailure(() => checkAnswer(row, answer, context, setting.profile.refusedInResults[event]))
    if (hadFunctions && chainRun.lineage.depth === 0) {
      throw new ModError('NOT_PLAIN_DATA', {
        plugin: link.name,
        message: `its answer to ${event} holds a function, which is not plain data`,
      })
    }
    if (authorship && !isDeepStrictEqual(result, below.at(-1))) authorship.plugin = link.name
    return result
  }

  async #recover(error: unknown, failedId: number): Promise<unknown> {
    const { dispatch, link, chainRun } = this.#arrival
    chainRun.cancel.throwIfCancelled()
    if (error instanceof ModError && error.code !== 'REALM_LOST') throw error
    const failure = this.#describe(error)
    if (error instanceof ModError) return this.#refuse(failure) ?? lose(dispatch, error)

    const { row, event } = dispatch
    const pending = this.#calls.last
    if (row.chunk) pending?.chainRun.redirect(undefined)
    else await pending?.result.catch(() => {})
    chainRun.cancel.throwIfCancelled()
    const isPassedThrough = pending?.ending && 'error' in pending.ending && isSameError(pending.ending.error, error)

    if (link.hooksOn(event).some((hook) => hook.hasCatch)) {
      const caught = await this.#askHandlers(
        failure.kind,
        messageOf(error).slice(0, dispatch.setting.limits.errorChars),
        failedId,
      )
      if (caught !== PASS_ON) {
        this.#conclude(failure, 'caught', error)
        return caught
      }
    }
    if (isPassedThrough) return pending.result
    const refusal = this.#refuse(failure, error)
    if (refusal !== undefined) return refusal
    const { last } = this.#calls
    this.#conclude(failure, last ? 'kept' : 'skipped', error)
    if (failure.kind === 'timeout') this.#step.outcome = 'expired'
    return last ? this.#keep(last, this.#step.outcome) : PASS_ON
  }

  async #askHandlers(kind: Failure['kind'], message: string, failedId: number): Promise<unknown> {
    const { dispatch, chainRun } = this.#arrival
    const budget = dispatch.setting.limits.catchMs
    const error = { kind: kind === 'timeout' ? kind : 'throw', message, budget } as const
    const request: CatchRequest = { ...this.#request(), failedId, error, called: this.#calls.last !== undefined }
    this.#isRecovering = true
    try {
      const reply = await this.#ask('catch', request, budget)
      return reply.answer === undefined ? PASS_ON : this.#accept(reply)
    } catch (failed) {
      chainRun.cancel.throwIfCancelled()
      if (failed instanceof ModError) return this.#refuse(this.#describe(failed)) ?? lose(dispatch, failed)
      return PASS_ON
    }
  }

  async #keep(last: NextCall, outcome: Step['outcome']): Promise<unknown> {
    this.#step.outcome = 'rejected'
    const result = await replay(last, this.#arrival.chainRun.emit)
    this.#step.outcome = outcome
    return result
  }

  /** What a `failClosed` plugin's failure turns the event into. After `next`, that withholds the result. */
  #refuse(failure: Failure, error?: unknown): unknown {
    const { dispatch, link, input } = this.#arrival
    if (!link.failClosed || !dispatch.row.refuse) return undefined
    this.#conclude(failure, 'refused', error)
    if (dispatch.authorship) dispatch.authorship.plugin = link.name
    // The model reads this, so it names the kind of failure and nothing that the plugin said.
    return dispatch.row.refuse(`${link.name} failed (${failure.kind}) and is set to fail closed`, input)
  }

  #describe(error: unknown): Failure {
    const { dispatch, link } = this.#arrival
    const cause = error instanceof ModError ? error.cause : error
    const kind = cause instanceof HookFailure ? cause.kind : 'throw'
    const message = dispatch.setting.excerpt(messageOf(cause ?? error))
    return { plugin: link.name, kind, message, event: dispatch.event, ...link.locate(error) }
  }

  #conclude(failure: Failure, outcome: NonNullable<Failure['outcome']>, error: unknown): void {
    this.#step.outcome = outcome === 'refused' ? 'caught' : outcome
    if (this.trace) Object.assign(this.trace, { outcome: TRACED_AS[outcome], reason: failure.message })
    this.#arrival.dispatch.setting.report({ ...failure, outcome }, error)
  }
}

/** Nothing runs twice: a call that was started is only listened to again. */
function replay(call: NextCall, emit: Emit | undefined): Promise<unknown> {
  call.chainRun.redirect(emit)
  return call.result
}

/** Nobody knows how far a lost realm had come, so no hook above may retry and no fallback may start. */
function lose({ root }: Arrival['dispatch'], error: ModError): never {
  if (root.callId !== undefined) root.cancel.cancel(error)
  throw error
}

function refusalAsFailure<Result>(check: () => Result): Result {
  try {
    return check()
  } catch (error) {
    throw error instanceof Refusal ? new HookFailure('shape', error.message, { cause: error }) : error
  }
}
