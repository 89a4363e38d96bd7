import { setFlagsFromString } from 'node:v8'
import { getEnvironmentData } from 'node:worker_threads'

/** Set for the workers of a command that is usually over in a moment. */
export const IS_SHORT_LIVED = 'mod-run:isShortLived'

const V8_DEFAULT_BUDGET = 1_800_000
/** About 100,000 operations of a guest. */
const LONG_BUDGET = 2_000_000_000

/**
 * V8 optimises the engine in the background once it has used up a budget, and a process cannot exit before
 * that is done, which takes longer than a short command. Such a command only gets there if it runs for long.
 * docs/performance.md has the gain and the cost.
 */
export function withTieringBudget<Result>(compile: () => Result): Result {
  if (!getEnvironmentData(IS_SHORT_LIVED)) return compile()
  setFlagsFromString(`--wasm-tiering-budget=${LONG_BUDGET}`)
  try {
    return compile()
  } finally {
    // While any flag differs from its default, Node compiles its own modules from source.
    setFlagsFromString(`--wasm-tiering-budget=${V8_DEFAULT_BUDGET}`)
  }
}
