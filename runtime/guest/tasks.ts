import { closedEarly } from '../base/pull-stream.js'
import { type Emit, OP, type WireError } from '../base/ops.js'
import type { WorkerToGuest } from '../wire/guest-messages.js'
import { enter, nativeThen } from './frames.js'
import { AbortController } from './globals/abort.js'
import { received, send } from './host.js'

const LONGEST_ERROR_TEXT = 100_000

/** A request of the worker while the guest answers it. */
export class Task<Result = unknown> {
  readonly id: number
  /** Absent unless the worker reads chunks. */
  readonly emit: Emit | undefined
  isOver = false
  #isAborted = false
  #controller: AbortController | undefined
  #reader: { resolve(): void; reject(error: unknown): void } | undefined

  constructor(id: number, readsChunks: boolean) {
    this.id = id
    this.emit = readsChunks ? (chunk): Promise<void> => this.#emit(chunk) : undefined
  }

  get signal(): AbortController['signal'] {
    this.#controller ??= new AbortController()
    if (this.#isAborted) this.#controller.abort()
    return this.#controller.signal
  }

  get hasSignal(): boolean {
    return this.#controller !== undefined
  }

  pull(): void {
    this.#reader?.resolve()
  }

  abort(): void {
    this.#isAborted = true
    this.#reader?.reject(closedEarly())
    this.#controller?.abort()
  }

  resolve(value: Result): void {
    try {
      if (this.end()) send(OP.resolve, this.id, value, (copy) => copy)
    } catch (error) {
      send(OP.reject, this.id, describeError(error))
    }
  }

  reject(error: unknown): void {
    if (this.end()) send(OP.reject, this.id, describeError(error))
  }

  /** Answers with what `value` is or becomes, through `wrap`. */
  settle<Value>(value: Value, wrap: (settled: Awaited<Value>) => Result): void {
    if (!isThenable(value)) return this.#resolveWrapped(value as Awaited<Value>, wrap)
    nativeThen.call(
      Promise.resolve(value),
      (settled) => this.#resolveWrapped(settled as Awaited<Value>, wrap),
      (error) => this.reject(error),
    )
  }

  #resolveWrapped<Value>(value: Value, wrap: (settled: Value) => Result): void {
    try {
      this.resolve(wrap(value))
    } catch (error) {
      this.reject(error)
    }
  }

  /** Returns whether the worker still waits for an answer. */
  end(): boolean {
    if (this.isOver) return false
    this.isOver = true
    tasks.delete(this.id)
    return this.id !== 0
  }

  #emit(chunk: unknown): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.#isAborted) throw closedEarly()
      send(OP.chunk, this.id, chunk)
      this.#reader = { resolve, reject }
    })
  }
}

export const tasks = new Map<number, Task>()

/** Each service settles its task, now or later. A throw rejects it. */
type GuestServices = {
  [Name in keyof WorkerToGuest]?: (
    payload: WorkerToGuest[Name]['payload'],
    task: Task<WorkerToGuest[Name]['result']>,
  ) => void
}

const services: GuestServices = {}

export function offer(more: GuestServices): void {
  Object.assign(services, more)
}

export function serve<Name extends keyof WorkerToGuest>(
  id: number,
  name: Name,
  payload: WorkerToGuest[Name]['payload'],
  readsChunks: boolean,
): void {
  const task = new Task(id, readsChunks)
  if (id !== 0) tasks.set(id, task)
  enter({ id, hook: -1, task })
  try {
    services[name]!(payload, task)
  } catch (error) {
    task.reject(error)
  }
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === 'function'
}

/** Whatever was thrown, as text. */
export function describeError(thrown: unknown): WireError {
  try {
    const { name, message, stack } = Object(thrown) as Partial<Record<keyof WireError, unknown>>
    const original = received.get(thrown as object)
    return {
      id: original?.message === message ? original?.id : undefined,
      name: typeof name === 'string' ? name.slice(0, 200) : 'Error',
      message: (typeof message === 'string' ? message : String(thrown)).slice(0, LONGEST_ERROR_TEXT),
      stack: typeof stack === 'string' ? stack.slice(0, 10_000) : undefined,
    }
  } catch {
    return { name: 'Error', message: 'a value that cannot be shown as text' }
  }
}
