import type { Emit } from './ops.js'

/** An async generator of chunks whose return value is also a promise of its own. */
export interface Stream<Chunk, Result> extends AsyncGenerator<Chunk, Result, undefined> {
  /** Settles once the stream has been read to its end. Rejects if it is closed before. */
  readonly result: Promise<Result>
}

interface Settlers<Value> {
  resolve(value: Value): void
  reject(error: unknown): void
}

export function closedEarly(name = 'AbortError'): Error {
  return Object.assign(new Error('the stream was closed before its result'), { name })
}

/**
 * Turns a producer that pushes chunks into a stream that is pulled. `produce` starts at the first pull, and each
 * `emit` resolves at the pull after the one that it answers. It uses no `await`, because it also runs inside realms.
 */
export function pullStream<Chunk, Result>(
  produce: (emit: Emit) => Promise<Result>,
  onClose?: () => void,
  closedName?: string,
): Stream<Chunk, Result> {
  const readers: Settlers<IteratorResult<Chunk, Result>>[] = []
  let held: (Settlers<void> & { chunk: Chunk; isRead: boolean }) | undefined
  let ending: { value: Result } | { error: unknown } | undefined
  let state: 'new' | 'open' | 'done' = 'new'
  let settlers!: Settlers<Result>
  const result = new Promise<Result>((resolve, reject) => (settlers = { resolve, reject }))
  // Most readers never look at `result`, and hear of a failure from `next`.
  result.catch(() => {})

  function advance(): void {
    for (let reader = readers[0]; reader; reader = readers[0]) {
      if (state === 'done') reader.resolve({ done: true, value: undefined as Result })
      else if (held && !held.isRead) {
        held.isRead = true
        reader.resolve({ done: false, value: held.chunk })
      } else if (ending) {
        state = 'done'
        if ('error' in ending) reader.reject(ending.error)
        else reader.resolve({ done: true, value: ending.value })
      } else {
        held?.resolve()
        held = undefined
        return
      }
      readers.shift()
    }
  }

  const emit: Emit = (chunk) =>
    new Promise((resolve, reject) => {
      if (state === 'done') throw closedEarly()
      held = { chunk: chunk as Chunk, isRead: false, resolve, reject }
      advance()
    })

  function end(outcome: NonNullable<typeof ending>): void {
    ending = outcome
    if ('error' in outcome) settlers.reject(outcome.error)
    else settlers.resolve(outcome.value)
    advance()
  }

  function close(): void {
    const wasRunning = state === 'open' && !ending
    state = 'done'
    const error = closedEarly(closedName)
    settlers.reject(error)
    held?.reject(error)
    if (wasRunning) onClose?.()
    advance()
  }

  const stream: Stream<Chunk, Result> = {
    result,
    next: () =>
      new Promise((resolve, reject) => {
        readers.push({ resolve, reject })
        if (state === 'new') {
          state = 'open'
          new Promise<Result>((start) => start(produce(emit))).then(
            (value) => end({ value }),
            (error: unknown) => end({ error }),
          )
        }
        advance()
      }),
    return(value) {
      close()
      return Promise.resolve(value).then((settled) => ({ done: true, value: settled }))
    },
    throw(error) {
      close()
      return Promise.reject(error)
    },
    [Symbol.asyncIterator]: () => stream,
    [Symbol.asyncDispose]: () => Promise.resolve(close()),
  }
  return stream
}
