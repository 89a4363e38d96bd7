// By name, so that a host's fake timers do not reach them.
import { performance } from 'node:perf_hooks'
import { setImmediate } from 'node:timers'

const AWAKE_MS = 0.2
/** Ends the wait under a clock that a host's tests have stopped. */
const MOST_TURNS = 1000
const MOST_SKIPPED = 255

/**
 * Keeps a thread's event loop turning for a moment after it has sent a message, since waking a thread costs more than
 * a hook does. Each wait in vain doubles the messages that get none: the other side is slow, or needs this very core.
 */
export class Vigil {
  #until: number | undefined
  #turnsLeft = 0
  #isTurning = false
  #penalty = 0
  #toSkip = 0

  onSent(): void {
    if (this.#toSkip > 0) return void (this.#toSkip -= 1)
    this.#until = performance.now() + AWAKE_MS
    this.#turnsLeft = MOST_TURNS
    if (!this.#isTurning) this.#turn()
  }

  onHeard(): void {
    if (this.#until === undefined) return
    if (performance.now() < this.#until) this.#penalty >>= 1
    else this.#backOff()
    this.#until = undefined
  }

  readonly #turn = (): void => {
    if (this.#until !== undefined && (performance.now() >= this.#until || --this.#turnsLeft <= 0)) this.#backOff()
    this.#isTurning = this.#until !== undefined
    if (this.#isTurning) setImmediate(this.#turn)
  }

  #backOff(): void {
    this.#until = undefined
    this.#toSkip = this.#penalty = Math.min(this.#penalty * 2 + 1, MOST_SKIPPED)
  }
}
