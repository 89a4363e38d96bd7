import type { On } from '../registry.js'

interface Wait {
  due: number
  release(): void
}

/** A clock that moves only when told. It releases one wait at a time, and lets the work that follows finish. */
export function mockClock(on: On, start: number, quiet: () => Promise<void>): object {
  let now = start
  const waits = new Set<Wait>()

  function sleep(ms: number, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const wait = { due: now + ms, release: resolve }
      signal?.throwIfAborted()
      waits.add(wait)
      signal?.addEventListener('abort', () => waits.delete(wait) && reject(signal.reason))
    })
  }

  function earliestUntil(time: number): Wait | undefined {
    let earliest: Wait | undefined
    for (const wait of waits) if (wait.due <= time && wait.due < (earliest?.due ?? Infinity)) earliest = wait
    return earliest
  }

  async function advance(ms: number): Promise<void> {
    if (!Number.isFinite(ms) || ms < 0) throw new TypeError(`the clock moves forward by a finite time, not by ${ms} ms`)
    const until = now + ms
    await quiet()
    for (let wait = earliestUntil(until); wait; wait = earliestUntil(until)) {
      waits.delete(wait)
      now = Math.max(now, wait.due)
      wait.release()
      await quiet()
    }
    now = Math.max(now, until)
  }

  on('clock.now', () => ({ value: now }))
  for (const event of ['clock.sleep', 'clock.after', 'clock.every']) {
    on(event, (_: unknown, { ms }: { ms: number }, next: { signal: AbortSignal }) =>
      sleep(ms, next.signal).then(() => ({ value: undefined })),
    )
  }
  return Object.freeze({
    now: () => now,
    advance,
    set: (time: number) => advance(time - now),
    settle: () => advance(0),
    sleep: (ms: number) => sleep(ms),
  })
}
