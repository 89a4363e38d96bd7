const [BEAT, ALLOWED_MS, SLOT, URGENT_ABORT] = [0, 1, 2, 3]
const OUTSIDE = -1
const LONGEST_MS = 2 ** 31 - 1

/** Shared memory through which host and worker can tell each other things while the worker reads no messages. */
export class Heartbeat {
  readonly buffer: SharedArrayBuffer
  readonly #words: Int32Array

  constructor(buffer?: SharedArrayBuffer) {
    this.buffer = buffer ?? new SharedArrayBuffer(16)
    this.#words = new Int32Array(this.buffer)
    if (!buffer) this.#words[ALLOWED_MS] = OUTSIDE
  }

  /** From the worker: the plugin in `slot` runs and will be heard of within `allowedMs`, or no guest code runs. */
  beat(slot: number, allowedMs: number | undefined): void {
    this.#words[SLOT] = slot
    this.#words[ALLOWED_MS] = allowedMs === undefined ? OUTSIDE : Math.min(Math.max(allowedMs, 0), LONGEST_MS)
    Atomics.add(this.#words, BEAT, 1)
  }

  /** For the host: what runs now, if guest code does. */
  read(): { beat: number; allowedMs: number; slot: number } | undefined {
    const beat = Atomics.load(this.#words, BEAT)
    const allowedMs = this.#words[ALLOWED_MS]!
    return allowedMs === OUTSIDE ? undefined : { beat, allowedMs, slot: this.#words[SLOT]! }
  }

  /** The call whose abort the worker has not acknowledged, or 0. Code that runs for it is interrupted. */
  get urgentAbort(): number {
    return Atomics.load(this.#words, URGENT_ABORT)
  }

  set urgentAbort(callId: number) {
    Atomics.store(this.#words, URGENT_ABORT, callId)
  }
}
