import { addAbortListener } from 'node:events'
import { timerMs } from '../../runtime/base/timers.js'

/** Settles as `work` does, or rejects as soon as the signal aborts. */
export function untilAborted<Value>(work: Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
  if (!signal) return work
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => reject(signal.reason))
    const stopListening = (): void => listener[Symbol.dispose]()
    work.then(resolve, reject)
    work.then(stopListening, stopListening)
  })
}

export interface Deadline {
  ms: number
  /** Aborts the work earlier. */
  signal?: AbortSignal | undefined
  /** The error of work that fails once its time is up. */
  late(): Error
}

/** Runs work under a signal that aborts when its time is up. Work that ignores the signal needs `untilAborted`. */
export async function withDeadline<Value>(
  { ms, signal, late }: Deadline,
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const controller = new LinkedController(signal)
  let lateness: Error | undefined
  const timer = setTimeout(() => controller.signal.aborted || controller.abort((lateness = late())), timerMs(ms))
  try {
    return await work(controller.signal)
  } catch (error) {
    throw lateness ?? error
  } finally {
    clearTimeout(timer)
    controller.release()
  }
}

/** Whether `work` settles within the time. It is left running if it does not. */
export function settlesWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  const settled = Promise.allSettled([work])
  return withDeadline({ ms, late: () => new Error('late') }, (signal) => untilAborted(settled, signal)).then(
    () => true,
    () => false,
  )
}

/** A controller that follows other signals until it is released. `AbortSignal.any` never lets go on Node 20. */
export class LinkedController extends AbortController {
  readonly #listeners: Disposable[] = []

  constructor(...sources: (AbortSignal | undefined)[]) {
    super()
    for (const source of sources) {
      if (source?.aborted) this.abort(source.reason)
      else if (source) this.#listeners.push(addAbortListener(source, () => this.abort(source.reason)))
    }
  }

  release(): void {
    for (const listener of this.#listeners) listener[Symbol.dispose]()
  }
}
