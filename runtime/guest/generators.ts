import type { Emit } from '../base/ops.js'
import { enter, type GuestFrame } from './frames.js'

const ASYNC_GENERATOR_FUNCTION: unknown = Object.getPrototypeOf(async function* () {})

export function isGeneratorFunction(value: unknown): boolean {
  return Object.getPrototypeOf(value) === ASYNC_GENERATOR_FUNCTION
}

/** Runs a mod's generator in `frame`, one chunk for each pull, and resolves to what it returns. */
export async function drive(
  generator: AsyncGenerator<unknown, unknown>,
  frame: GuestFrame,
  emit: Emit | undefined,
): Promise<unknown> {
  for (;;) {
    enter(frame)
    const { done, value } = await generator.next()
    if (done) return value
    try {
      await emit?.(value)
    } catch (error) {
      enter(frame)
      await generator.return(undefined)
      throw error
    }
  }
}
