import { addAbortListener } from 'node:events'

/** Settles as `work` does, or rejects as soon as the signal aborts. */
export async function untilAborted<Value>(work: Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
  if (!signal) return work
  let listener: Disposable | undefined
  const aborted = new Promise<never>((_, reject) => {
    listener = addAbortListener(signal, () => reject(signal.reason))
  })
  try {
    return await Promise.race([work, aborted])
  } finally {
    listener?.[Symbol.dispose]()
  }
}

/** Whether `work` settles within the time. It is left running if it does not. */
export async function settlesWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined
  const late = new Promise<boolean>((resolve) => {
    timer = setTimeout(resolve, ms, false)
  })
  try {
    return await Promise.race([Promise.allSettled([work]).then(() => true), late])
  } finally {
    clearTimeout(timer)
  }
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
