import { AsyncLocalStorage } from 'node:async_hooks'
import { addAbortListener } from 'node:events'
import { Cancel } from '../../runtime/base/cancel.js'
import { Semaphore } from '../../runtime/base/semaphore.js'

/** A call that is running, and the queue of the calls that its tool makes. */
interface RunningCall {
  owner: CallQueue
  queue: Semaphore
  outer: RunningCall | undefined
  isOver: boolean
}

/** One for all sessions: each instance that is in use slows every promise of the process. */
const running = new AsyncLocalStorage<RunningCall>()

/** Runs calls one at a time. Those that a running tool makes, as a subagent's are, queue among themselves. */
export class CallQueue {
  readonly #queue = new Semaphore(1)

  async run<Value>(work: () => Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
    const outer = running.getStore()
    let caller = outer
    while (caller && (caller.owner !== this || caller.isOver)) caller = caller.outer
    const call: RunningCall = { owner: this, queue: new Semaphore(1), outer, isOver: false }
    const cancel = new Cancel()
    const listener = signal && addAbortListener(signal, () => cancel.cancel(signal.reason))
    try {
      return await (caller?.queue ?? this.#queue).run(() => running.run(call, work), cancel)
    } finally {
      call.isOver = true
      listener?.[Symbol.dispose]()
    }
  }
}
