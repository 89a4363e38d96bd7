import { timerMs } from '../base/timers.js'
import type { RuntimeLimits } from '../contract/rows/limits.js'
import { Quota } from '../engine/quota.js'

/** The time between two frames, at about 60 a second. */
export const FRAME_MS = 16

type Wait = (request: { ms: number }) => Promise<void>

/** Runs work that mods ask for as often as they like: at most once in an interval, and within a quota of CPU time. */
export class Pace {
  readonly #intervalMs: number
  readonly #work: () => unknown
  readonly #wait: Wait | undefined
  readonly #quota: Quota
  readonly #restPerMs: number
  #notBefore = 0
  #timer: NodeJS.Timeout | undefined
  #dueAt = Infinity

  /** `wait` takes the place of a timer, in a recorded session. */
  constructor(intervalMs: number, limits: RuntimeLimits, work: () => unknown, wait?: Wait) {
    this.#wait = wait
    this.#intervalMs = intervalMs
    this.#work = work
    this.#quota = new Quota(limits)
    this.#restPerMs = limits.backgroundWindowMs / limits.backgroundCpuMs
  }

  /** Asks for a run in `delayMs`, or as soon after that as the pace allows. */
  request(delayMs = 0): void {
    const now = performance.now()
    const dueAt = Math.max(now + delayMs, this.#notBefore)
    if (dueAt >= this.#dueAt || (this.#wait && this.#dueAt < Infinity)) return
    this.stop()
    this.#dueAt = dueAt
    if (!this.#wait) this.#timer = setTimeout(() => this.#run(), timerMs(dueAt - now))
    else
      this.#wait({ ms: dueAt - now }).then(
        () => this.#dueAt < Infinity && this.#run(),
        () => this.stop(),
      )
  }

  /** Once the quota is used up, each run is followed by a rest in proportion. */
  spend(cpuMs: number): void {
    if (this.#quota.spend(cpuMs) <= 0)
      this.#notBefore = Math.max(this.#notBefore, performance.now() + cpuMs * this.#restPerMs)
  }

  stop(): void {
    clearTimeout(this.#timer)
    this.#dueAt = Infinity
  }

  #run(): void {
    this.stop()
    if (!this.#wait && performance.now() < this.#notBefore) return this.request()
    this.#notBefore = performance.now() + this.#intervalMs
    this.#work()
  }
}
