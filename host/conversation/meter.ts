import type { Usage } from '../../runtime/contract/rows/shapes.js'
import type { OpValue } from '../../runtime/contract/types.js'
import type { RequestUsage } from './types.js'

const DEFAULT_WINDOW = 200_000

/** The field-wise sum. A field that is missing counts as 0. */
export function sumOf(...usages: (RequestUsage | undefined)[]): Usage {
  const total = (field: keyof Usage): number => usages.reduce((sum, usage) => sum + (usage?.[field] ?? 0), 0)
  return {
    input_tokens: total('input_tokens'),
    output_tokens: total('output_tokens'),
    cache_read_input_tokens: total('cache_read_input_tokens'),
    cache_creation_input_tokens: total('cache_creation_input_tokens'),
  }
}

/** The model in use, how full its context is, and what the conversation has cost. */
export class Meter {
  window: number
  model: string
  readonly #startedAt = Date.now()
  #tokens: number | undefined
  #costUsd = 0

  constructor(model: string, window = DEFAULT_WINDOW) {
    this.model = model
    this.window = window
  }

  /** A request of the main loop, whose input is the context. */
  countMain(usage: RequestUsage): void {
    const { input_tokens: input, cache_read_input_tokens: read, cache_creation_input_tokens: created } = sumOf(usage)
    this.#tokens = input + read + created
    this.countCost(usage)
  }

  countCost(usage: RequestUsage | undefined): void {
    this.#costUsd += usage?.costUsd ?? 0
  }

  forgetContext(): void {
    this.#tokens = undefined
  }

  clear(): void {
    this.#tokens = undefined
    this.#costUsd = 0
  }

  read(): OpValue<'session.usage'> {
    const { window } = this
    const tokens = this.#tokens
    return {
      startedAt: this.#startedAt,
      context: tokens === undefined ? { window } : { window, tokens, percent: Math.round((100 * tokens) / window) },
      rateLimits: [],
      cost: { usd: this.#costUsd },
    }
  }
}
