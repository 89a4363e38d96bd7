import { OpenTable } from './open-table.js'

/** Nobody waits for the answer any longer, though the call as a whole goes on. */
export class Abandoned extends Error {
  override readonly name = 'AbortError'

  constructor() {
    super('the call was abandoned')
  }
}

type Listener = (reason: Error) => void

/** A one-shot cancellation. Each hop of each event needs one, and an `AbortController` costs more than the hop. */
export class Cancel {
  reason: Error | undefined
  #listeners: OpenTable<Listener, true> | undefined
  #controller: AbortController | undefined

  /** Made on demand, for the host's own functions. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController()
    if (this.reason) this.#controller.abort(this.reason)
    return this.#controller.signal
  }

  cancel(reason: Error): void {
    if (this.reason) return
    this.reason = reason
    this.#controller?.abort(reason)
    const listeners = this.#listeners
    this.#listeners = undefined
    if (listeners) for (const listener of listeners.keys()) listener(reason)
  }

  /** Calls `listener` at once if the cancellation has happened. */
  listen(listener: Listener): void {
    if (this.reason) listener(this.reason)
    else (this.#listeners ??= new OpenTable()).set(listener, true)
  }

  unlisten(listener: Listener): void {
    this.#listeners?.delete(listener)
  }

  throwIfCancelled(): void {
    if (this.reason) throw this.reason
  }
}
