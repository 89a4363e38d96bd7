import { enterGuestCode, leaveGuestCode } from '../chain/clock.js'

/** How long realms may keep the thread before its ports and timers get a turn. */
export const QUANTUM_MS = 5

export interface Runnable {
  /** Whether it waits for its turn. Only the scheduler sets it. */
  isScheduled: boolean
  /** Runs guest code, and touches nothing outside its realm. */
  runSlice(): void
  /** Hands on what the slice sent. */
  flush(): void
}

const ready: Runnable[] = []
let isDue = false
let turnEndsAt: number | undefined

export function schedule(realm: Runnable): void {
  if (!realm.isScheduled) ready.push(realm)
  realm.isScheduled = true
  if (isDue) return
  isDue = true
  void Promise.resolve().then(runReady)
}

/** Resolves when no realm of this thread has work, and no promise job is left that could give it some. */
export async function allQuiet(): Promise<void> {
  do await new Promise(setImmediate)
  while (isDue)
}

/** Hops between realms are microtasks, which would otherwise keep an abort from ever being read. */
function turnEnd(now: number): number {
  if (turnEndsAt === undefined) {
    turnEndsAt = now + QUANTUM_MS
    setImmediate(() => (turnEndsAt = undefined))
  }
  return turnEndsAt
}

function runReady(): void {
  const now = performance.now()
  const until = turnEnd(now)
  if (now > until) return void setImmediate(runReady)

  let count = 0
  enterGuestCode(now)
  do {
    const realm = ready[count++]!
    realm.isScheduled = false
    realm.runSlice()
  } while (count < ready.length && performance.now() <= until)

  isDue = false
  ready.splice(0, count).forEach((realm) => realm.flush())
  // Handing on a flood of messages takes long too, and is no more a neighbour's time than the code that sent them.
  leaveGuestCode(performance.now())
  if (ready.length > 0) schedule(ready[0]!)
}
