import { AsyncLocalStorage } from 'node:async_hooks'
import { untilAborted } from '../base/waiting.js'

interface Line {
  queue: CallQueue
  last: Promise<unknown>
  /** The line in which the call that owns this one stands. */
  outer?: Line
  isOver?: boolean
}

/** One for all sessions: each instance that is in use slows every promise of the process. */
const nested = new AsyncLocalStorage<Line>()

/** Runs calls one at a time. Those that a running tool makes, as a subagent's are, queue among themselves. */
export class CallQueue {
  readonly #top: Line = { queue: this, last: Promise.resolve() }

  async run<Value>(work: () => Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
    const outer = nested.getStore()
    let found = outer
    while (found && (found.queue !== this || found.isOver)) found = found.outer
    const line = found ?? this.#top
    const own: Line = { queue: this, last: Promise.resolve(), outer }
    const turn = line.last
    const running = untilAborted(turn, signal).then(() => nested.run(own, work))
    line.last = Promise.allSettled([turn, running]).then(() => {})
    try {
      return await running
    } finally {
      own.isOver = true
    }
  }
}
