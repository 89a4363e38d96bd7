import { idleNow } from './clock.js'

/** A timer for each hook would cost more than the hook, so one alarm serves the thread. */
const watched = new Set<Budget>()
const SHORTEST_ALARM_MS = 2
const LONGEST_ALARM_MS = 2 ** 31 - 1
let alarm: NodeJS.Timeout | undefined
let alarmAt = Infinity

function wakeWithin(ms: number): void {
  const delay = Math.min(Math.max(ms, SHORTEST_ALARM_MS), LONGEST_ALARM_MS)
  const at = performance.now() + delay
  if (at >= alarmAt) return
  clearTimeout(alarm)
  alarmAt = at
  alarm = setTimeout(() => {
    alarmAt = Infinity
    for (const budget of watched) budget.check()
  }, delay).unref()
}

/** A hook's own time: the code that it runs, and its waits unless `next` or a `$` call is in flight. */
export class Budget {
  readonly ms: number
  readonly #onExpiry: () => void
  #spentMs = 0
  #holds = 0
  #runningSince: number | undefined = idleNow()

  constructor(ms: number, onExpiry: () => void) {
    this.ms = ms
    this.#onExpiry = onExpiry
    watched.add(this)
    wakeWithin(ms)
  }

  get spentMs(): number {
    return this.#spentMs + (this.#runningSince === undefined ? 0 : idleNow() - this.#runningSince)
  }

  get remainingMs(): number {
    return Math.max(0, this.ms - this.spentMs)
  }

  /** Adds time in which the hook's code ran. */
  charge(ms: number): void {
    this.#spentMs += ms
  }

  hold(): void {
    if (this.#holds++ > 0) return
    this.#spentMs = this.spentMs
    this.#runningSince = undefined
  }

  release(): void {
    if (--this.#holds > 0) return
    this.#runningSince = idleNow()
    wakeWithin(this.ms - this.#spentMs)
  }

  /** Starts afresh, for a stream that is metered piece by piece. */
  renew(): void {
    this.#spentMs -= this.spentMs
  }

  end(): void {
    this.hold()
    watched.delete(this)
  }

  check(): void {
    if (this.#holds > 0) return
    if (this.remainingMs > 0) return wakeWithin(this.remainingMs)
    this.end()
    this.#onExpiry()
  }
}
