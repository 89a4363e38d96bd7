import { timerMs } from '../base/timers.js'
import type { RuntimeLimits } from '../contract/rows/limits.js'
import { Quota } from '../engine/quota.js'

/** The time between two frames, at about 60 a second. */
export const FRAME_MS = 16

/** Runs work that mods ask for as often as they like: at most once in an interval, and within a quota of CPU time. */
export class Pace {
  readonly #intervalMs: number
  readonly #work: () => unknown
  readonly #quota: Quota
  readonly #restPerMs: number
  #notBefore = 0
  #timer: NodeJS.Timeout | undefined
  #dueAt = Infinity

  constructor(intervalMs: number, limits: RuntimeLimits, work: () => unknown) {
    this.#intervalMs = intervalMs
    this.#work = work
    this.#quota = new Quota(limits)
    this.#restPerMs = limits.backgroundWindowMs / limits.backgroundCpuMs
  }

  /** Asks for a run in `delayMs`, or as soon after that as the pace allows. */
  request(delayMs = 0): void {
    const now = performance.now()
    const dueAt = Math.max(now + delayMs, this.#notBefore)
    if (dueAt >= this.#dueAt) return
    this.stop()
    this.#dueAt = dueAt
    this.#timer = setTimeout(() => this.#run(), timerMs(dueAt - now))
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
    if (performance.now() < this.#notBefore) return this.request()
    this.#notBefore = performance.now() + this.#intervalMs
    this.#work()
  }
}
