import { namedError, tag } from './define.js'

interface AbortEvent {
  type: 'abort'
  target: AbortSignal
  currentTarget: AbortSignal
}
type Listener = ((event: AbortEvent) => void) | { handleEvent(event: AbortEvent): void }

/** Only this file may construct a signal. */
const KEY = {}
let abortSignal: (signal: AbortSignal, reason: unknown) => void

export class AbortSignal {
  #aborted = false
  #reason: unknown
  // Every hook call has a signal and few are listened to, so the sets are made on demand.
  #listeners: Set<Listener> | undefined
  /** Signals made by `any` that follow this one, and those that this one follows. */
  #followers: Set<AbortSignal> | undefined
  #sources: AbortSignal[] | undefined
  #onabort: ((event: AbortEvent) => void) | null = null
  #callOnabort: Listener | undefined

  static {
    abortSignal = (signal, reason) => {
      const aborted: AbortSignal[] = []
      signal.#mark(reason === undefined ? namedError('AbortError', 'This operation was aborted') : reason, aborted)
      for (const each of aborted) each.#notify()
    }
  }

  constructor(key: unknown) {
    if (key !== KEY) throw new TypeError('Illegal constructor: take the signal of an AbortController')
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal(KEY)
    abortSignal(signal, reason)
    return signal
  }

  static timeout(ms: number): AbortSignal {
    if (!(ms >= 0 && ms < Infinity)) throw new TypeError('AbortSignal.timeout takes a number of milliseconds')
    const signal = new AbortSignal(KEY)
    setTimeout(() => abortSignal(signal, namedError('TimeoutError', 'The operation timed out')), ms)
    return signal
  }

  static any(signals: Iterable<AbortSignal>): AbortSignal {
    const sources = [...signals]
    const first = sources.find((source) => source.#aborted)
    if (first) return AbortSignal.abort(first.#reason)
    const signal = new AbortSignal(KEY)
    signal.#sources = sources
    for (const source of sources) (source.#followers ??= new Set()).add(signal)
    return signal
  }

  get aborted(): boolean {
    return this.#aborted
  }

  get reason(): unknown {
    return this.#reason
  }

  get onabort(): ((event: AbortEvent) => void) | null {
    return this.#onabort
  }

  set onabort(handler: ((event: AbortEvent) => void) | null) {
    this.#onabort = typeof handler === 'function' ? handler : null
    this.addEventListener('abort', (this.#callOnabort ??= (event) => this.#onabort?.(event)))
  }

  throwIfAborted(): void {
    if (this.#aborted) throw this.#reason
  }

  addEventListener(type: string, listener: Listener | null, options?: { once?: boolean; signal?: AbortSignal }): void {
    if (type !== 'abort' || !listener || this.#aborted || options?.signal?.aborted) return
    this.#listeners ??= new Set()
    this.#listeners.add(listener)
    options?.signal?.addEventListener('abort', () => this.removeEventListener(type, listener))
  }

  removeEventListener(type: string, listener: Listener): void {
    if (type === 'abort') this.#listeners?.delete(listener)
  }

  /** Followers are marked before any listener runs, so that a listener sees all of them aborted. */
  #mark(reason: unknown, aborted: AbortSignal[]): void {
    if (this.#aborted) return
    this.#aborted = true
    this.#reason = reason
    aborted.push(this)
    for (const source of this.#sources ?? []) source.#followers?.delete(this)
    for (const follower of this.#followers ?? []) follower.#mark(reason, aborted)
    this.#sources = this.#followers = undefined
  }

  #notify(): void {
    const event: AbortEvent = { type: 'abort', target: this, currentTarget: this }
    for (const listener of this.#listeners ?? []) {
      try {
        if (typeof listener === 'function') listener.call(this, event)
        else listener.handleEvent(event)
      } catch (error) {
        // Reported as the mod's unhandled rejection: whoever aborts is not to blame, and other listeners still run.
        void Promise.reject(error)
      }
    }
    this.#listeners = undefined
  }
}

export class AbortController {
  readonly #signal = new AbortSignal(KEY)

  get signal(): AbortSignal {
    return this.#signal
  }

  abort(reason?: unknown): void {
    abortSignal(this.#signal, reason)
  }
}

tag(AbortSignal.prototype, 'AbortSignal')
tag(AbortController.prototype, 'AbortController')
