import { allQuiet } from '../realm/scheduler.js'

/** Whether every realm of this thread runs out of work within the time. */
export function comesToRest(withinMs: number): Promise<boolean> {
  return new Promise((resolve) => {
    // A thread that was merely held up gets one more turn.
    const timer = setTimeout(() => setImmediate(resolve, false), withinMs)
    void allQuiet().then(() => {
      clearTimeout(timer)
      resolve(true)
    })
  })
}
