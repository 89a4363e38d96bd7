import type { RuntimeLimits } from '../contract/rows/limits.js'

/** CPU time for work between events. It refills steadily, so a burst is fine and a busy loop is not. */
export class Quota {
  readonly #limits: RuntimeLimits
  #leftMs: number
  #filledAt = performance.now()

  constructor(limits: RuntimeLimits) {
    this.#limits = limits
    this.#leftMs = limits.backgroundCpuMs
  }

  /** Returns what is left. */
  spend(ms: number): number {
    const { backgroundCpuMs, backgroundWindowMs } = this.#limits
    const now = performance.now()
    const refill = ((now - this.#filledAt) * backgroundCpuMs) / backgroundWindowMs
    this.#filledAt = now
    return (this.#leftMs = Math.min(backgroundCpuMs, Math.max(this.#leftMs, 0) + refill) - ms)
  }
}
