import { timerMs } from '../base/timers.js'

const [BEAT, ALLOWED_MS, SLOT, ABORTED] = [0, 1, 2, 3]
/** One signal may abort many calls at once. */
const ABORT_SLOTS = 1021
const OUTSIDE = -1

/** Shared memory through which host and worker can tell each other things while the worker reads no messages. */
export class Heartbeat {
  readonly buffer: SharedArrayBuffer
  readonly #words: Int32Array

  constructor(buffer?: SharedArrayBuffer) {
    this.buffer = buffer ?? new SharedArrayBuffer(4 * (ABORTED + ABORT_SLOTS))
    this.#words = new Int32Array(this.buffer)
    if (!buffer) this.#words[ALLOWED_MS] = OUTSIDE
  }

  /** From the worker: the plugin in `slot` runs and will be heard of within `allowedMs`, or no guest code runs. */
  beat(slot: number, allowedMs: number | undefined): void {
    this.#words[SLOT] = slot
    this.#words[ALLOWED_MS] = allowedMs === undefined ? OUTSIDE : timerMs(allowedMs)
    Atomics.add(this.#words, BEAT, 1)
  }

  /** For the host: what runs now, if guest code does. */
  read(): { beat: number; allowedMs: number; slot: number } | undefined {
    const beat = Atomics.load(this.#words, BEAT)
    const allowedMs = this.#words[ALLOWED_MS]!
    return allowedMs === OUTSIDE ? undefined : { beat, allowedMs, slot: this.#words[SLOT]! }
  }

  /** From the host: the worker has not acknowledged this call's abort, so code that runs for it is to be interrupted. */
  markAborted(callId: number): void {
    Atomics.store(this.#words, ABORTED + (callId % ABORT_SLOTS), callId)
  }

  isAborted(callId = 0): boolean {
    return callId > 0 && Atomics.load(this.#words, ABORTED + (callId % ABORT_SLOTS)) === callId
  }
}
