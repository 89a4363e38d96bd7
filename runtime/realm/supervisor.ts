import type { RuntimeLimits } from '../contract/rows/limits.js'

/** A loop around an async function swallows each interrupt as a rejection, and would never end. */
const MOST_IGNORED_INTERRUPTS = 20
/** A busy machine makes any slice long. Looks count the engine's work, so these show that it really ran. */
const LOOKS_OF_LONG_WORK = 100

/** `slice` is code that never returned to the event loop; `limit` is a flood of requests. */
export type StopCause = 'timeout' | 'slice' | 'memory' | 'limit'

export interface Supervision {
  /** Books time in which a frame's code ran, and returns how much longer it may. */
  charge(frame: number, ms: number): number
  /** A frame's code was interrupted. */
  stopped(frame: number, cause: StopCause): void
  /** Tells the watchdog that the thread is alive inside the realm, or that it has left it. */
  beat(isRunning: boolean): void
}

/** Thrown through the engine, which ends the realm. */
export class Unstoppable extends Error {
  readonly kind: 'timeout' | 'stall'

  constructor(kind: 'timeout' | 'stall', message: string) {
    super(message)
    this.kind = kind
  }
}

/** Books a realm's running time to the frames whose code ran, and decides when that code is interrupted. */
export class Supervisor {
  readonly #limits: RuntimeLimits
  readonly #isShared: boolean
  readonly #owner: Supervision
  readonly #currentFrame: () => number
  readonly #stopped = new Map<number, StopCause>()
  #startedAt = 0
  #bookedUntil = 0
  #looks = 0
  /** When a stopped frame was first seen to run on, since the engine last took an interrupt. */
  #overdueSince: { ms: number; looks: number } | undefined
  #interrupts = 0

  constructor(limits: RuntimeLimits, isShared: boolean, owner: Supervision, currentFrame: () => number) {
    this.#limits = limits
    this.#isShared = isShared
    this.#owner = owner
    this.#currentFrame = currentFrame
  }

  get hasStopped(): boolean {
    return this.#stopped.size > 0
  }

  /** Returns the time. */
  begin(): number {
    this.#looks = this.#interrupts = 0
    this.#overdueSince = undefined
    this.#owner.beat(true)
    return (this.#startedAt = this.#bookedUntil = performance.now())
  }

  end(): void {
    this.#owner.charge(this.#currentFrame(), performance.now() - this.#bookedUntil)
    this.#owner.beat(false)
  }

  /** Books the time since the last look to the frame that runs now, and stops it if that was too much. */
  account(): number {
    const now = performance.now()
    if (now - this.#bookedUntil < 0.5) return now
    const leftOfFrame = this.#owner.charge(this.#currentFrame(), now - this.#bookedUntil)
    const leftOfSlice = this.#startedAt + this.#limits.sliceMs - now
    this.#bookedUntil = now
    if (leftOfFrame <= 0) this.stopCurrent('timeout')
    else if (leftOfSlice <= 0) this.stopCurrent('slice')
    this.#owner.beat(true)
    return now
  }

  /** The engine asks every 10,000 jumps and calls of the guest whether to interrupt it. A built-in does not ask. */
  poll(): boolean {
    this.account()
    if (!this.#stopped.has(this.#currentFrame())) return false
    this.#overdueSince = undefined
    if (++this.#interrupts <= MOST_IGNORED_INTERRUPTS) return true
    throw new Unstoppable('timeout', 'its code ran past its time and swallowed every interrupt')
  }

  /**
   * Called after each small amount of work of any kind, inside built-ins too. Ends a realm that holds up a shared
   * worker, or whose stopped code does not come to an interrupt. Returns whether an interrupt is due.
   */
  look(): boolean {
    const { sharedSliceMs, abortGraceMs } = this.#limits
    const now = this.account()
    const looks = ++this.#looks
    const heldMs = now - this.#startedAt
    // One look may follow a long call of a bridge, so few of them prove nothing either.
    const isStall = heldMs > (looks > LOOKS_OF_LONG_WORK ? sharedSliceMs : 2 * sharedSliceMs + abortGraceMs)
    if (this.#isShared && isStall) {
      throw new Unstoppable('stall', `its code held a shared worker past limits.sharedSliceMs (${sharedSliceMs} ms)`)
    }
    if (!this.#stopped.has(this.#currentFrame())) return false
    const since = (this.#overdueSince ??= { ms: now, looks })
    if (now - since.ms > abortGraceMs && looks - since.looks > LOOKS_OF_LONG_WORK) {
      throw new Unstoppable('timeout', 'its code ran past its time, stuck in a built-in')
    }
    return true
  }

  stopCurrent(cause: StopCause): void {
    const frame = this.#currentFrame()
    if (!this.#stopped.has(frame)) this.#stopped.set(frame, cause)
  }

  /** Tells the owner of the frames that the last slice stopped, and returns them. */
  report(): number[] {
    const stopped = [...this.#stopped]
    this.#stopped.clear()
    for (const [frame, cause] of stopped) this.#owner.stopped(frame, cause)
    return stopped.map(([frame]) => frame)
  }
}
