const STEP_MS = 250

/**
 * A hook's timeout, which hardly runs while the host's own thread is busy: a hook can neither be fed nor heard then,
 * and with a plain timer a guard that had answered long ago would count as late. Returns the function that stops it.
 */
export function startHookTimer(ms: number, keepsAlive: boolean, onLate: () => void): () => void {
  let timer: NodeJS.Timeout
  const wait = (leftMs: number): void => {
    // The last step of no length lets the event loop read what has arrived.
    timer = setTimeout(() => (leftMs > 0 ? wait(leftMs - STEP_MS) : onLate()), Math.max(0, Math.min(leftMs, STEP_MS)))
    if (!keepsAlive) timer.unref()
  }
  wait(ms)
  return () => clearTimeout(timer)
}
