import { LONGEST_MS } from '../base/timers.js'
import { idleNow } from './clock.js'
import { OpenTable } from '../base/open-table.js'

/** A timer for each hook would cost more than the hook, so one alarm serves the thread. */
const watched = new OpenTable<Budget, true>()
const SHORTEST_ALARM_MS = 2
let alarm: NodeJS.Timeout | undefined
let alarmAt = Infinity

function wakeWithin(ms: number): void {
  const delay = Math.min(Math.max(ms, SHORTEST_ALARM_MS), LONGEST_MS)
  const at = performance.now() + delay
  if (at >= alarmAt) return
  clearTimeout(alarm)
  alarmAt = at
  alarm = setTimeout(() => {
    alarmAt = Infinity
    for (const budget of watched.keys()) budget.check()
  }, delay).unref()
}

/** A hook's own time: the code that it runs, and its waits unless `next` or a `$` call is in flight. */
export class Budget {
  readonly ms: number
  readonly #allowedMs: number
  readonly #onExpiry: () => void
  #spentMs = 0
  #holds = 0
  #runningSince: number | undefined = idleNow()

  /** `capMs` is what the whole call has left, which may end the hook before its own time is up. */
  constructor(ms: number, capMs: number, onExpiry: () => void) {
    this.ms = ms
    this.#allowedMs = Math.min(ms, capMs)
    this.#onExpiry = onExpiry
    watched.set(this, true)
    wakeWithin(this.#allowedMs)
  }

  get spentMs(): number {
    return this.#spentMs + (this.#runningSince === undefined ? 0 : idleNow() - this.#runningSince)
  }

  get remainingMs(): number {
    return Math.max(0, this.#allowedMs - this.spentMs)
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
    wakeWithin(this.#allowedMs - this.#spentMs)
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
