import { pullStream } from '../base/pull-stream.js'
import { isRecord } from '../base/equal.js'
import { missedField } from '../contract/matcher.js'
import { withPinsKept } from '../contract/pins.js'
import type { Fields, Origin, Tier } from '../contract/rows/row.js'
import type { Emit } from '../base/ops.js'
import type { CatchRequest, HookReply, HookRequest, NextRequest } from '../wire/guest-messages.js'
import { apiFor } from './api.js'
import { ask, tell } from './asks.js'
import { current, enter, forwardingHooks, type GuestFrame, nativeThen } from './frames.js'
import { drive, isGeneratorFunction } from './generators.js'
import { hooksError } from './host.js'
import { createNext, type EventContext } from './next.js'
import { deepFreeze } from './plain.js'
import type { Hook, HookFunction } from './registry.js'
import { matchRules, self } from './self.js'
import { describeError, type Task } from './tasks.js'

/** For the events whose results hold functions: how they are written as data, and read back. */
export interface ResultCodec {
  read(data: unknown): unknown
  write(result: unknown): unknown
}

export const resultCodecs = new Map<string, (request: HookRequest) => ResultCodec>()

/** What the handlers need to know if the hooks fail. */
interface Memo {
  /** The event that each hook with a handler got, where an outer hook of the plugin had rewritten it. */
  inputs: Map<Hook, Fields>
  /** For a guard with several hooks on the event: those that began, and those of them that have not answered. */
  begun: Hook[]
  open: Hook[]
}

/** By request. */
export const memos = new Map<number, Memo>()

const ENGINE: Origin = Object.freeze({ plugin: 'engine', tier: 'core' })

type Onward = (input: unknown, tier: Tier | undefined, emit: Emit | undefined) => Promise<unknown>
type Failed = Pick<CatchRequest, 'error' | 'called'>

/** A plugin's own hooks for one event. Between them nothing is copied, and only some profiles check pinned fields. */
export class Layer implements EventContext {
  readonly task: Task<HookReply>
  readonly #request: HookRequest
  readonly #hooks: Hook[]
  readonly #codec: ResultCodec | undefined
  #remembers = false
  /** For a guard: the latest answer from beneath the plugin. */
  #below: unknown

  constructor(request: HookRequest, task: Task<HookReply>, hooks: Hook[]) {
    const { skipped } = request
    this.task = task
    this.#request = request
    this.#hooks = skipped ? hooks.filter(({ index }) => !skipped.includes(index)) : hooks
    this.#codec = resultCodecs.get(request.event)?.(request)
    deepFreeze(request.input)
  }

  get event(): string {
    return this.#request.event
  }

  get origin(): Origin {
    return Object.freeze(this.#request.origin ?? ENGINE)
  }

  runHooks(): void {
    const { input } = this.#request
    const first = this.#firstMatch(0, input)
    if (first < 0) return this.task.resolve({ missed: this.#missed(this.#hooks.at(-1), input) ?? 'pattern' })
    const { task } = this
    const answering = this.#runHook(first, input, undefined, task.emit, true)
    if (task.isOver && answering === undefined) return
    task.settle(answering, (answer) => {
      if (this.#tracksBlame) this.#answered(this.#hooks[first]!)
      return this.#reply(answer)
    })
  }

  runHandlers(request: CatchRequest): void {
    this.task.settle(this.#firstAnswer(request), (answer) => this.#reply(answer))
  }

  #reply(answer: unknown): HookReply {
    const reply: HookReply = { answer: this.#codec && answer ? this.#codec.write(answer) : answer }
    if (this.#remembers) reply.remembers = true
    if (self.isGuard && answer && answer === this.#below) reply.isPassedOn = true
    return reply
  }

  #missed(hook: Hook | undefined, input: Fields): string | undefined {
    const { event, aliases } = this.#request
    return hook && missedField(hook.matcher, event, input, self.name, aliases ? { ...matchRules, aliases } : matchRules)
  }

  #firstMatch(from: number, input: Fields): number {
    for (let at = from; at < this.#hooks.length; at++) if (this.#missed(this.#hooks[at], input) === undefined) return at
    return -1
  }

  #runHook(at: number, input: Fields, jump: Tier | undefined, emit: Emit | undefined, isOutermost = false): unknown {
    const hook = this.#hooks[at]!
    if (this.#request.reentered?.includes(hook.index)) return this.#reenter(hook, input, this.#onward(at, jump), emit)
    if (hook.handler && input !== this.#request.input) this.#memo().inputs.set(hook, input)
    if (this.#tracksBlame) for (const list of [this.#memo().begun, this.#memo().open]) list.push(hook)
    const frame: GuestFrame = { id: this.task.id, hook: hook.index, task: this.task }
    const mayForward =
      isOutermost && forwardingHooks.has(hook.run) && !emit && !this.#codec && self.rules.worksBetweenEvents
    if (!mayForward) return this.#call(hook.run, frame, input, this.#onward(at, jump), emit)
    const { run } = hook
    enter(frame)
    return run(apiFor(frame), input, (given: unknown) =>
      this.#forward(at + 1, given) ? undefined : this.#proceed(frame, this.#onward(at, jump), given),
    )
  }

  /** The way from the hook at `at` to those beneath it. */
  #onward(at: number, jump: Tier | undefined): Onward {
    return (given, tier, sink) => this.#runFrom(at + 1, this.#pinned(given), tier ?? jump, sink)
  }

  #proceed(frame: GuestFrame, onward: Onward, given: unknown, tier?: Tier, sink?: Emit): Promise<unknown> {
    try {
      if (this.task.isOver || frame.isOver) throw hooksError(`${self.name}: next() after it settled`)
      return onward(given, tier, sink)
    } catch (error) {
      return Promise.reject(error)
    }
  }

  /**
   * For a hook that ends in `return next(e)`: passes the event on, and lets the worker use the result without coming
   * back here. Returns false if code in this realm could notice that.
   */
  #forward(from: number, input: unknown): boolean {
    const { task } = this
    if (task.isOver || task.hasSignal || this.#remembers || typeof input !== 'object' || input === null) return false
    // Work that the hook has left running may still call `on`, for as long as this task lasts.
    if (this.#request.event === 'session.start') return false
    if (from < this.#hooks.length && this.#firstMatch(from, input as Fields) >= 0) return false
    try {
      tell('forward', this.#departure(input, undefined))
    } catch {
      return false
    }
    task.end()
    return true
  }

  #departure(input: unknown, to: Tier | undefined): NextRequest {
    const frame = this.task.id
    const request: NextRequest =
      input === this.#request.input ? { frame, isUnchanged: true } : { frame, input: deepFreeze(input) }
    if (to !== undefined) request.to = to
    return request
  }

  #pinned(given: unknown): unknown {
    const pins = self.rules.pins?.[this.event]
    if (!pins || !isRecord(given)) return given
    try {
      return withPinsKept(pins, given, this.#request.input)
    } catch (error) {
      throw hooksError(describeError(error).message)
    }
  }

  #runFrom(from: number, input: unknown, jump: Tier | undefined, emit: Emit | undefined): Promise<unknown> {
    const isEvent = typeof input === 'object' && input !== null
    const at = isEvent ? this.#firstMatch(from, input as Fields) : -1
    if (at < 0) return this.#leave(input, jump, emit)
    const outer = current
    const answering = new Promise((resolve) => resolve(this.#runHook(at, input as Fields, jump, emit)))
    const inner = current
    enter(outer)
    return nativeThen.call(answering, (answer) => {
      if (inner.task === this.task && inner !== outer) inner.isOver = true
      if (answer && this.#tracksBlame) this.#answered(this.#hooks[at]!)
      if (!answer && !emit)
        throw hooksError(`${self.name}: the on("${this.#hooks[at]!.pattern}") hook returned no result`)
      return answer
    })
  }

  #leave(input: unknown, to: Tier | undefined, emit: Emit | undefined): Promise<unknown> {
    const result = ask('next', this.#departure(input, to), emit)
    const codec = this.#codec
    if (codec) return nativeThen.call(result, (data) => codec.read(data))
    return self.isGuard ? nativeThen.call(result, (below) => (this.#below = below)) : result
  }

  #call(
    run: HookFunction,
    frame: GuestFrame,
    input: Fields,
    onward: Onward,
    emit: Emit | undefined,
    failed?: Failed,
  ): unknown {
    const proceed = (given: unknown, tier?: Tier, sink = emit): Promise<unknown> =>
      this.#proceed(frame, onward, given, tier, sink)
    enter(frame)
    // On a stream, a plain function lets the chunks flow past, and a generator reads them.
    if (!emit || !isGeneratorFunction(run)) return run(apiFor(frame), input, createNext(this, proceed, failed))
    let lastResult: unknown
    const read = (given: unknown, tier: Tier | undefined, sink: Emit): Promise<unknown> => {
      lastResult = undefined
      const reading = proceed(given, tier, (chunk) => sink(deepFreeze(chunk)))
      return nativeThen.call(reading, (result) => (lastResult = result))
    }
    const open = (given: unknown, tier?: Tier): unknown =>
      pullStream((sink) => read(given, tier, sink), undefined, 'HooksError')
    const driving = drive(run(apiFor(frame), input, createNext(this, open, failed)) as AsyncGenerator, frame, emit)
    // A generator that returns nothing keeps the result of its `next`. The worker does that for a plugin's outermost
    // hook only.
    return failed || this.#hooks.length === 1 ? driving : nativeThen.call(driving, (answer) => answer ?? lastResult)
  }

  #memo(): Memo {
    this.#remembers = true
    if (!memos.has(this.task.id)) memos.set(this.task.id, { inputs: new Map(), begun: [], open: [] })
    return memos.get(this.task.id)!
  }

  /** A guard's failure counts as answered only by the handler of the hook that failed. */
  get #tracksBlame(): boolean {
    return self.isGuard && this.#hooks.length > 1
  }

  #answered(hook: Hook): void {
    const { open } = memos.get(this.task.id) ?? { open: [] as Hook[] }
    if (open.includes(hook)) open.length = open.lastIndexOf(hook)
  }

  async #reenter(hook: Hook, input: Fields, onward: Onward, emit: Emit | undefined): Promise<unknown> {
    const frame: GuestFrame = { id: this.task.id, hook: hook.index, task: this.task, isReentry: true }
    const message = 'the event came back to a hook that is still running'
    const failed: Failed = { error: { kind: 're-entry', message, budget: self.rules.catchMs }, called: false }
    let result: Promise<unknown> | undefined
    const once: Onward = (_given, _tier, sink) => (result ??= onward(input, undefined, sink))
    const answer = await new Promise((resolve) =>
      resolve(this.#call(hook.handler!, frame, input, once, emit, failed)),
    ).catch(() => {})
    return answer ?? once(input, undefined, emit)
  }

  /** Handlers are tried in order until one answers or calls `next`. */
  async #firstAnswer(request: CatchRequest): Promise<unknown> {
    const memo = memos.get(request.failedId)
    const inputs = memo?.inputs
    let hasCalledNext = false
    const onward: Onward = (given, tier, sink) => {
      // Once the event has gone on, `next` only repeats that result, and must not run a getter of its argument.
      const input = request.called || hasCalledNext ? request.input : given
      hasCalledNext = true
      return this.#leave(input, tier, sink)
    }
    for (const hook of this.#tracksBlame ? blamed(memo) : this.#hooks) {
      const input = inputs?.get(hook) ?? request.input
      if (!hook.handler || request.reentered?.includes(hook.index) || this.#missed(hook, input) !== undefined) continue
      const frame: GuestFrame = { id: this.task.id, hook: hook.index, task: this.task }
      let answer: unknown
      try {
        answer = await this.#call(hook.handler, frame, input, onward, this.task.emit, request)
      } catch {
        // A handler that fails is passed over like one that has no answer.
      }
      frame.isOver = true
      if (answer !== undefined || hasCalledNext) return answer
    }
    return undefined
  }
}

/** The innermost hook that has not answered. If all have, the answer was refused, and any of them may have made it. */
function blamed(memo: Memo | undefined): Hook[] {
  if (!memo) return []
  return memo.open.length > 0 || memo.begun.length > 1 ? memo.open.slice(-1) : memo.begun
}
