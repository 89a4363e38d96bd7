/** The part of the thread's time that one view may keep taking. */
const SHARE = 1 / 5
/** What it may take at once before that applies, so that a first or a rare slow painting delays nothing. */
const BURST_MS = 500

/** Keeps a drawing that is slow to paint, and redraws without pause, from holding the host's thread. */
export class Pace {
  /** The `performance.now()` at which all that has been spent is earned back. */
  #paidAt = 0
  #isWaiting = false

  charge<Result>(work: () => Result): Result {
    const start = performance.now()
    const result = work()
    this.#paidAt = Math.max(this.#paidAt, start) + (performance.now() - start) / SHARE
    return result
  }

  /** Whether new work must wait. If so, `resume` is called once when it may go on. */
  defers(resume: () => void): boolean {
    const waitMs = this.#paidAt - BURST_MS / SHARE - performance.now()
    if (waitMs <= 0) return false
    if (this.#isWaiting) return true
    this.#isWaiting = true
    setTimeout(() => {
      this.#isWaiting = false
      resume()
    }, Math.ceil(waitMs)).unref()
    return true
  }
}
