const [BEAT, IS_RUNNING, SLOT, ABORTED] = [0, 1, 2, 3]
/** One signal may abort many calls at once. */
const ABORT_SLOTS = 1021

/** Shared memory through which host and worker can tell each other things while the worker reads no messages. */
export class Heartbeat {
  readonly buffer: SharedArrayBuffer
  readonly #words: Int32Array

  constructor(buffer?: SharedArrayBuffer) {
    this.buffer = buffer ?? new SharedArrayBuffer(4 * (ABORTED + ABORT_SLOTS))
    this.#words = new Int32Array(this.buffer)
  }

  /** From the worker: the plugin in `slot` is still running, or has left its realm. */
  beat(slot: number, isRunning: boolean): void {
    this.#words[SLOT] = slot
    this.#words[IS_RUNNING] = Number(isRunning)
    Atomics.add(this.#words, BEAT, 1)
  }

  /** For the host: what runs now, if guest code does. */
  read(): { beat: number; slot: number } | undefined {
    const beat = Atomics.load(this.#words, BEAT)
    return this.#words[IS_RUNNING] ? { beat, slot: this.#words[SLOT]! } : undefined
  }

  /** From the host: the worker has not acknowledged this call's abort, so code that runs for it is to be interrupted. */
  markAborted(callId: number): void {
    Atomics.store(this.#words, ABORTED + (callId % ABORT_SLOTS), callId)
  }

  isAborted(callId = 0): boolean {
    return callId > 0 && Atomics.load(this.#words, ABORTED + (callId % ABORT_SLOTS)) === callId
  }
}
