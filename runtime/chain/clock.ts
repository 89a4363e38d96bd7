/** Time that this thread has spent inside realms, of any session. */
let busyMs = 0
let frozenAt: number | undefined

/** A clock that stands still while any guest code runs, so that nobody is charged for waiting behind a neighbour. */
export function idleNow(): number {
  return frozenAt ?? performance.now() - busyMs
}

export function enterGuestCode(now: number): void {
  frozenAt = now - busyMs
}

export function leaveGuestCode(now: number): void {
  if (frozenAt !== undefined) busyMs = now - frozenAt
  frozenAt = undefined
}
