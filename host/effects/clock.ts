import { setTimeout } from 'node:timers/promises'
import type { Call, Noun } from './shared/world.js'

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1

async function wait({ ms }: { ms: number }, { signal }: Call): Promise<void> {
  const due = performance.now() + ms
  do {
    const left = Math.max(0, Math.ceil(due - performance.now()))
    await setTimeout(Math.min(left, LONGEST_TIMER_MS), undefined, { signal, ref: false })
  } while (performance.now() < due)
}

export function open(): Noun {
  return { methods: { now: () => Date.now(), sleep: wait, after: wait, every: wait } }
}
