import { availableParallelism } from 'node:os'
import { Semaphore } from '../../runtime/base/semaphore.js'
import { LinkedController, settlesWithin } from '../base/waiting.js'

/** Each compile that runs has a worker with its own TypeScript, about 85 MiB. */
const QUICK_PLACES = Math.max(1, Math.min(4, availableParallelism() - 1))
const SLOW_PLACES = 2
export const MOST_AT_ONCE = QUICK_PLACES + SLOW_PLACES
/** Enough to start a worker and compile an ordinary mod. */
const QUICK_MS = 1000

/**
 * Keeps slow compiles from holding up quick ones. Each starts in the quick lane, and has to leave it after `QUICK_MS`.
 * It runs on if the slow lane has a place. Otherwise it is stopped, and starts again there in its turn.
 */
export class CompileLanes {
  readonly #quick = new Semaphore(QUICK_PLACES)
  readonly #slow = new Semaphore(SLOW_PLACES)
  #slowJobs = 0

  async run<Result>(signal: AbortSignal, compile: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const attempt = new LinkedController(signal)
    try {
      const { result, isQuick } = await this.#quick.run(async () => {
        const started = compile(attempt.signal)
        return { result: started, isQuick: await settlesWithin(started, QUICK_MS) }
      })
      if (isQuick) return await result
      if (this.#slowJobs++ >= SLOW_PLACES) attempt.abort()
      const goOn = (): Promise<Result> => (attempt.signal.aborted ? compile(signal) : result)
      return await this.#slow.run(goOn).finally(() => this.#slowJobs--)
    } finally {
      attempt.release()
    }
  }
}
