import type { HookFunction } from '../registry.js'

const TIMER_EVENTS: readonly unknown[] = ['clock.every', 'clock.after']
/** So many ticks are answered at full speed, for a test that counts them. */
const FREE_TICKS = 100
const WAITING = Symbol('waiting')

/**
 * A stub that ends a timer's wait at once makes an interval spin, and the mods would never come to rest for the test to
 * read a drawing. Past `FREE_TICKS`, such a stub answers on a real timer. One that holds its waits is left alone.
 */
export function paced(pattern: unknown, stub: unknown): unknown {
  if (!TIMER_EVENTS.includes(pattern) || typeof stub !== 'function') return stub
  let instantTicks = 0
  const run: HookFunction = async (api, event, next) => {
    const answer: unknown = stub(api, event, next)
    const isInstant = (await Promise.race([answer, WAITING])) !== WAITING
    if (isInstant && ++instantTicks > FREE_TICKS) await new Promise((resolve) => setTimeout(resolve, 1))
    return answer
  }
  return run
}
