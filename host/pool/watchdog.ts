import { timerMs } from '../../runtime/base/timers.js'
import type { Heartbeat } from '../../runtime/wire/heartbeat.js'
import type { WorkerSetting } from '../../runtime/wire/session-messages.js'

/** A starved machine may silence a sound worker for a while, and ending a shared one costs its other sessions. */
const LEAST_SILENCE_MS = { dedicated: 1000, shared: 10_000 }
const LOOKS = 4

/**
 * The last resort. A realm beats many times a second whatever its guest does, and stops that guest by itself. This
 * calls `onStuck` if it falls silent for longer than a hook may run, as it would inside a bridge that never returns.
 * Returns how to stop watching.
 */
export function watch(heartbeat: Heartbeat, { limits, isShared }: WorkerSetting, onStuck: () => void): () => void {
  const least = LEAST_SILENCE_MS[isShared ? 'shared' : 'dedicated']
  const silenceMs = Math.max(Math.min(limits.hookMs, limits.sliceMs), least)
  let lastBeat: number | undefined
  let silentLooks = 0
  const look = (): void => {
    const beat = heartbeat.read()?.beat
    // Looks are counted, not the clock: while this thread was held up, the worker may have been held up too.
    silentLooks = beat !== undefined && beat === lastBeat ? silentLooks + 1 : 0
    lastBeat = beat
    if (silentLooks >= LOOKS) onStuck()
  }
  const timer = setInterval(look, timerMs(silenceMs / LOOKS)).unref()
  return () => clearInterval(timer)
}
