/** The longest wait that a timer can hold. Node fires a longer one after 1 ms. */
export const LONGEST_MS = 2 ** 31 - 1

/** A wait that any timer takes. Call it where the timer is made, after all arithmetic on limits. */
export function timerMs(ms: number): number {
  return Math.min(Math.max(ms, 0), LONGEST_MS)
}
