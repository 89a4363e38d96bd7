import { setImmediate, setTimeout } from 'node:timers'

// Work for mods shares the host's event loop with the host's own. It gets a part of each turn, and then queues.

const SHARE_MS = 10

const waiting: (() => void)[] = []
let startedAt: number | undefined
let isServing = false

/** Whether work for mods has had its part of this turn of the event loop. */
export function isTurnSpent(): boolean {
  const now = performance.now()
  if (startedAt === undefined) {
    startedAt = now
    // Only a loop that turns runs the timer. An immediate would tell the same, but every call would pay for one.
    setTimeout(() => (startedAt = undefined), SHARE_MS / 2).unref()
  }
  return now - startedAt > SHARE_MS
}

/** Resolves in order of arrival, in a turn that has time left. */
export function takeTurn(): Promise<void> {
  if (!isServing) setImmediate(serve)
  isServing = true
  return new Promise((resolve) => waiting.push(resolve))
}

/** To be awaited between the steps of long work. */
export function giveWay(): Promise<void> | undefined {
  return isTurnSpent() ? takeTurn() : undefined
}

async function serve(): Promise<void> {
  startedAt &&= performance.now()
  do {
    await waiting.shift()?.()
    // A tick that is asked for in a microtask comes after all microtasks, and so after the work that was just resumed.
    await new Promise(process.nextTick)
  } while (waiting.length > 0 && !isTurnSpent())
  isServing = waiting.length > 0
  if (isServing) setImmediate(serve)
}
