import type { Heartbeat } from '../../runtime/wire/heartbeat.js'

const LOOK_EVERY_MS = 50

/**
 * Calls `onStuck` when guest code has gone silent for longer than its budget allows, as it does inside a built-in that
 * polls no interrupts. Returns how to stop watching.
 */
export function watch(heartbeat: Heartbeat, graceMs: number, onStuck: () => void): () => void {
  let lastBeat: number | undefined
  let silentMs = 0
  const timer = setInterval(() => {
    const running = heartbeat.read()
    // Looks are counted, not the clock: while this thread was held up, the worker may have been held up too.
    silentMs = running && running.beat === lastBeat ? silentMs + LOOK_EVERY_MS : 0
    lastBeat = running?.beat
    if (running && silentMs > Math.max(running.allowedMs, graceMs) + graceMs) onStuck()
  }, LOOK_EVERY_MS).unref()
  return () => clearInterval(timer)
}
