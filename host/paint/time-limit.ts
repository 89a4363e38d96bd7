import { createContext, Script } from 'node:vm'

const context = createContext({ job: undefined })
const callJob = new Script('job()')

/**
 * Time that several synchronous jobs share. Layout, Markdown and highlighting all have inputs that take them minutes,
 * inside WebAssembly or one regular expression, where only the timeout of a script can stop them.
 */
export class TimeLimit {
  #leftMs: number

  constructor(ms: number) {
    this.#leftMs = ms
  }

  /** Undefined if the time ran out, before the job or during it. */
  run<Result>(job: () => Result): Result | undefined {
    if (this.#leftMs <= 0) return undefined
    const start = performance.now()
    let result: Result | undefined
    context.job = () => void (result = job())
    try {
      callJob.runInContext(context, { timeout: Math.ceil(this.#leftMs) })
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error
    } finally {
      context.job = undefined
      this.#leftMs -= performance.now() - start
    }
    return result
  }
}
