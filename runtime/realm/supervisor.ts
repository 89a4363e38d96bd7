import type { RuntimeLimits } from '../contract/rows/limits.js'

/** A loop around an async function swallows each interrupt as a rejection, and would never end. */
const MOST_IGNORED_INTERRUPTS = 20
/** A busy machine makes any slice long. Polls count the guest's operations, so these show that it really ran. */
const POLLS_OF_A_STALL = 100

/** `slice` is code that never returned to the event loop; `limit` is a flood of requests. */
export type StopCause = 'timeout' | 'slice' | 'memory' | 'limit'

export interface Supervision {
  /** Books time in which a frame's code ran, and returns how much longer it may. */
  charge(frame: number, ms: number): number
  /** A frame's code was interrupted. */
  stopped(frame: number, cause: StopCause): void
  /** Tells the watchdog how long the thread may now stay silent, or that it has left the realm. */
  beat(allowedMs: number | undefined): void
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
  #polls = 0
  #interrupts = 0
  #announced: number | undefined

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
    this.#polls = this.#interrupts = 0
    this.#announced = undefined
    this.#owner.beat(this.#limits.sliceMs)
    return (this.#startedAt = this.#bookedUntil = performance.now())
  }

  end(): void {
    this.#owner.charge(this.#currentFrame(), performance.now() - this.#bookedUntil)
    this.#owner.beat(undefined)
  }

  /** Tells the watchdog what is left to the frame that is about to run, whose first step may be a stuck built-in. */
  announce(): void {
    const frame = this.#currentFrame()
    if (frame === this.#announced) return
    this.#announced = frame
    this.#owner.beat(Math.min(this.#owner.charge(frame, 0), this.#limits.sliceMs))
  }

  /** Books the time since the last look to the frame that runs now, and stops it if that was too much. */
  account(): number {
    const now = performance.now()
    if (now - this.#bookedUntil < 0.5) return now
    const leftOfFrame = this.#owner.charge(this.#currentFrame(), now - this.#bookedUntil)
    const leftOfSlice = this.#startedAt + this.#limits.sliceMs - now
    this.#bookedUntil = now
    this.#announced = this.#currentFrame()
    if (leftOfFrame <= 0) this.stopCurrent('timeout')
    else if (leftOfSlice <= 0) this.stopCurrent('slice')
    this.#owner.beat(Math.min(leftOfFrame, leftOfSlice))
    return now
  }

  /** The engine asks every 10,000 operations whether to interrupt. */
  poll(): boolean {
    const { sharedSliceMs } = this.#limits
    const heldMs = this.account() - this.#startedAt
    if (this.#stopped.has(this.#currentFrame())) {
      if (++this.#interrupts <= MOST_IGNORED_INTERRUPTS) return true
      throw new Unstoppable('timeout', 'its code ran past its time and swallowed every interrupt')
    }
    if (this.#isShared && ++this.#polls > POLLS_OF_A_STALL && heldMs > sharedSliceMs) {
      throw new Unstoppable('stall', `its code held a shared worker past limits.sharedSliceMs (${sharedSliceMs} ms)`)
    }
    return false
  }

  stopCurrent(cause: StopCause): void {
    const frame = this.#currentFrame()
    if (!this.#stopped.has(frame)) this.#stopped.set(frame, cause)
  }

  /** Tells the owner of the frames that the last slice stopped, and returns them. */
  report(): number[] {
    if (!this.hasStopped) return []
    const stopped = [...this.#stopped]
    this.#stopped.clear()
    for (const [frame, cause] of stopped) this.#owner.stopped(frame, cause)
    return stopped.map(([frame]) => frame)
  }
}
