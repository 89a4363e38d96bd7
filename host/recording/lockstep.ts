import { AsyncLocalStorage } from 'node:async_hooks'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { Steps } from '../../runtime/base/steps.js'
import type { HostCall, SteppedWorker } from '../base/tape.js'
import { settlesWithin } from '../base/waiting.js'

/** A mod can keep the session busy without the world, and must not hold up the next step for ever. */
const MAX_ROUNDS = 1000

/** How long an abort waits for the step that is under way. That step may be the very code that it is meant to stop. */
export const ABORT_PATIENCE_MS = 1000

/** The call, or the answer to a question, that the running code is a part of. */
interface Cause {
  lockstep: Lockstep
  call?: number
  ask?: number
}

/** One for all sessions: each instance that is in use slows every promise of the process. */
const causes = new AsyncLocalStorage<Cause>()

/**
 * What recording and replay share. A session hears one thing from outside at a time, and does all that it can about
 * it before it hears the next. What it does then follows from the order of those things alone, whatever their timing.
 */
export class Lockstep {
  readonly steps: Steps
  #worker: SteppedWorker | undefined
  #startupMs = 0
  readonly #working = new Set<Promise<unknown>>()
  #loads = 0
  #onAsk: (() => void) | undefined

  constructor(seed: string, time: number) {
    this.steps = new Steps(seed, { number: 0, time })
  }

  attach(worker: SteppedWorker, startupMs: number): void {
    this.#worker = worker
    this.#startupMs = startupMs
  }

  during<Result>(work: Promise<Result>): Promise<Result> {
    const done: Promise<unknown> = Promise.allSettled([work]).then(() => this.#working.delete(done))
    this.#working.add(done)
    return work
  }

  /** Resolves when the session can do no more until it hears from outside. */
  protected async settle(): Promise<void> {
    for (let round = 0; round < MAX_ROUNDS; round += 1) {
      await nextTurn()
      if (this.#working.size > 0) await Promise.all(this.#working)
      else if (!(await this.#worker?.catchUp())) return
    }
  }

  protected beginStep(time: number): void {
    this.steps.current = { number: this.steps.current.number + 1, time }
    this.#worker?.announce(this.steps.current)
  }

  protected get cause(): Omit<Cause, 'lockstep'> {
    const cause = causes.getStore()
    return cause?.lockstep === this ? cause : {}
  }

  protected runCall<Result>(call: number, { method }: HostCall, run: () => Promise<Result>): Promise<Result> {
    const running = causes.run({ lockstep: this, call }, async () => run())
    if (method === 'open' || method === 'reload') this.#holdForLoad(running)
    return running
  }

  protected runAnswer<Answer>(ask: number, answer: () => Answer): Answer {
    return causes.run({ lockstep: this, ask }, answer)
  }

  protected noteAsk(): void {
    this.#onAsk?.()
  }

  /** Compiling takes real time. A load that waits its turn behind another may need a later step, and holds none. */
  #holdForLoad(loading: Promise<unknown>): void {
    const ended = Promise.allSettled([loading]).then(() => (this.#loads -= 1))
    if (++this.#loads > 1) return
    const asked = new Promise<void>((resolve) => (this.#onAsk = resolve))
    void this.during(settlesWithin(Promise.race([ended, asked]), this.#startupMs))
  }
}
