import { setTimeout } from 'node:timers/promises'
import { timerMs } from '../../runtime/base/timers.js'
import type { Call, Noun } from './shared/world.js'

async function wait({ ms }: { ms: number }, { signal }: Call): Promise<void> {
  const due = performance.now() + ms
  do {
    const left = Math.max(0, Math.ceil(due - performance.now()))
    await setTimeout(timerMs(left), undefined, { signal, ref: false })
  } while (performance.now() < due)
}

export function open(): Noun {
  return { methods: { now: () => Date.now(), sleep: wait, after: wait, every: wait } }
}
