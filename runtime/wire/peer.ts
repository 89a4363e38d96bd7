import { Abandoned, Cancel } from '../base/cancel.js'
import { OpenTable } from '../base/open-table.js'
import { toWireError } from './errors.js'
import { type Emit, OP, type WireError } from '../base/ops.js'
import type { Protocol } from './protocol.js'

/** A request from the other side, while it is being answered. */
export class Incoming {
  readonly cancel = new Cancel()
  /** Absent unless the other side reads chunks. */
  emit: Emit | undefined
  onPull: (() => void) | undefined
  /** Whether nobody waits for an answer. */
  isNotice = false
  /** About the memory that its payload takes. Known only between threads. */
  bytes = 0
  /** Called when its answer, or its error, has been sent. */
  onAnswered: (() => void) | undefined
}

export interface Outgoing<Result = unknown> {
  readonly id: number
  readonly result: Promise<Result>
}

interface Waiter {
  resolve(value: unknown): void
  reject(error: unknown): void
  emit: Emit | undefined
}

export interface PeerOptions {
  /** Throws if the value cannot be sent. */
  post(op: number, id: number, value: unknown): void
  serve(name: string, payload: unknown, request: Incoming): unknown
  revive(error: WireError): Error
  /** Makes an answer wait before it is posted. */
  beforeAnswer?(): Promise<void> | undefined
}

/** One end of a line: requests, streams with back-pressure, and cancellation. `Remote` is what it may ask. */
export class Peer<Remote extends Protocol<Remote>> {
  readonly #options: PeerOptions
  readonly #waiters = new OpenTable<number, Waiter>()
  readonly #served = new OpenTable<number, Incoming>()
  #lastId = 0
  #failure: Error | undefined

  constructor(options: PeerOptions) {
    this.#options = options
  }

  get openRequests(): number {
    return this.#waiters.size
  }

  request<Name extends keyof Remote>(
    name: Name,
    payload: Remote[Name]['payload'],
    emit?: Emit,
  ): Outgoing<Remote[Name]['result']> {
    // Ids stay positive 32-bit integers, which a realm can publish in its frame cell.
    const id = (this.#lastId = (this.#lastId % 0x7fffffff) + 1)
    const result = new Promise<unknown>((resolve, reject) => {
      if (this.#failure) throw this.#failure
      this.#options.post(OP.request, id, [name, payload, emit !== undefined])
      this.#waiters.set(id, { resolve, reject, emit })
    })
    return { id, result }
  }

  notify<Name extends keyof Remote>(name: Name, payload: Remote[Name]['payload']): void {
    this.#post(OP.request, 0, [name, payload, false])
  }

  /** Tells the other side to stop. The request stays open until that side answers. */
  cancel(id: number): void {
    if (this.#waiters.has(id)) this.#post(OP.cancel, id)
  }

  /** Tells the other side to stop, and rejects the request now. A late answer lands nowhere. */
  drop(id: number, error: unknown): void {
    this.cancel(id)
    this.#take(id)?.reject(error)
  }

  /** Ends everything that is open in both directions, and all that is asked later. */
  fail(error: Error): void {
    this.#failure ??= error
    for (const id of this.#waiters.keys()) this.#take(id)?.reject(error)
    for (const request of this.#served.values()) request.cancel.cancel(error)
    this.#served.clear()
  }

  receive(op: number, id: number, value: unknown): void {
    if (this.#failure) return
    switch (op) {
      case OP.request:
        return this.#serve(id, value as [string, unknown, boolean])
      case OP.resolve:
        return this.#take(id)?.resolve(value)
      case OP.reject:
        return this.#take(id)?.reject(this.#options.revive(value as WireError))
      case OP.chunk:
        return void this.#forward(id, value)
      case OP.pull:
        return this.#served.get(id)?.onPull?.()
      case OP.cancel:
        return this.#served.get(id)?.cancel.cancel(new Abandoned())
    }
  }

  #post(op: number, id: number, value?: unknown): void {
    if (!this.#failure) this.#options.post(op, id, value)
  }

  #take(id: number): Waiter | undefined {
    const waiter = this.#waiters.get(id)
    this.#waiters.delete(id)
    return waiter
  }

  async #forward(id: number, chunk: unknown): Promise<void> {
    try {
      await this.#waiters.get(id)?.emit?.(chunk)
      if (this.#waiters.has(id)) this.#post(OP.pull, id)
    } catch (error) {
      this.drop(id, error)
    }
  }

  #serve(id: number, { 0: name, 1: payload, 2: readsChunks }: [string, unknown, boolean]): void {
    const request = new Incoming()
    request.isNotice = id === 0
    if (id === 0) return void this.#options.serve(name, payload, request)
    if (readsChunks) request.emit = (chunk): Promise<void> => this.#sendChunk(id, request, chunk)
    this.#served.set(id, request)
    void this.#answer(id, name, payload, request)
  }

  async #answer(id: number, name: string, payload: unknown, request: Incoming): Promise<void> {
    try {
      const answer = await this.#options.serve(name, payload, request)
      const wait = this.#options.beforeAnswer?.()
      if (wait) await wait
      this.#post(OP.resolve, id, answer)
    } catch (error) {
      this.#post(OP.reject, id, toWireError(error))
    }
    this.#served.delete(id)
    request.onAnswered?.()
  }

  #sendChunk(id: number, request: Incoming, chunk: unknown): Promise<void> {
    return new Promise((resolve, reject) => {
      request.cancel.throwIfCancelled()
      this.#post(OP.chunk, id, chunk)
      request.cancel.listen(reject)
      request.onPull = (): void => {
        request.cancel.unlisten(reject)
        resolve()
      }
    })
  }
}
