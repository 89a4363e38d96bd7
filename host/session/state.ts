import { Semaphore } from '../../runtime/base/semaphore.js'
import { aborted } from '../base/calls.js'
import { untilAborted } from '../base/waiting.js'

/**
 * - `opening`, `open`, `closing`: calls go through. Mods make them while they start and while they end.
 * - `recovering`: plugins are being loaded afresh, and new calls wait.
 * - `closed`, `ended`: every call fails. A session ends by itself when it cannot recover.
 */
export type Phase = 'opening' | 'open' | 'recovering' | 'closing' | 'closed' | 'ended'

/** The one owner of where a session stands. */
export class SessionState {
  #phase: Exclude<Phase, 'recovering'> = 'opening'
  #error: Error | undefined
  #closing: Promise<void> | undefined
  readonly #changes = new Semaphore(1)
  readonly #holds = new Set<Promise<unknown>>()

  get phase(): Phase {
    return this.#holds.size > 0 && !this.#error ? 'recovering' : this.#phase
  }

  /** What every call fails with, once the session is closed or has ended. */
  get error(): Error | undefined {
    return this.#error
  }

  demandOpen(): void {
    if (this.#error) throw this.#error
  }

  /** Waits out a recovery. `what` names the call, for when it is aborted meanwhile. */
  async whenOpen(what: string, signal?: AbortSignal): Promise<void> {
    while (this.phase === 'recovering' && !signal?.aborted)
      await untilAborted(Promise.allSettled(this.#holds), signal).catch(() => {})
    this.demandOpen()
    if (signal?.aborted) throw aborted(what, signal)
  }

  opened(): void {
    if (this.#phase === 'opening') this.#phase = 'open'
  }

  /** Runs one change to the set of plugins at a time. */
  change<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#changes.run(work)
  }

  /** The session is `recovering` from now until `work` has settled. */
  holdCalls<Result>(work: Promise<Result>): Promise<Result> {
    const held = work.finally(() => this.#holds.delete(held))
    this.#holds.add(held)
    return held
  }

  /** Runs `work` once, however often the session is closed. */
  close(work: () => Promise<void>): Promise<void> {
    if (!this.#error) this.#phase = 'closing'
    return (this.#closing ??= work())
  }

  /** The first error stays. */
  stop(phase: 'closed' | 'ended', error: Error): void {
    if (this.#error) return
    this.#phase = phase
    this.#error = error
  }
}
