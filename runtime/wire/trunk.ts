import { setImmediate } from 'node:timers'
import type { MessagePort } from 'node:worker_threads'
import type { Parcel } from './line.js'
import type { WorkerTask } from './session-messages.js'

/** A batch is sent early once it holds this much text, since its reader must take it in one piece. */
const BATCH_CHARS = 64 * 1024

/** A task opens a branch, and null closes it. */
type Item = Parcel | WorkerTask | null
type Batch = [branch: number, item: Item][]

/** One session's part of a trunk. */
export class Branch {
  onParcel: ((parcel: Parcel) => void) | undefined
  readonly #trunk: Trunk
  readonly #id: number
  readonly #isShared: boolean
  #onClose: (() => void)[] | undefined = []
  #isHeld = false

  constructor(trunk: Trunk, id: number, isShared: boolean) {
    this.#trunk = trunk
    this.#id = id
    this.#isShared = isShared
  }

  post(parcel: Parcel): void {
    if (this.#onClose) this.#trunk.send(this.#id, parcel, this.#isShared)
  }

  /** While it is held, it keeps the process alive. */
  hold(isHeld: boolean): void {
    if (isHeld === this.#isHeld || !this.#onClose) return
    this.#isHeld = isHeld
    this.#trunk.countHolders(isHeld ? 1 : -1)
  }

  onClose(listener: () => void): void {
    this.#onClose?.push(listener)
  }

  /** Closes both ends. */
  close(): void {
    if (!this.#onClose) return
    this.#trunk.send(this.#id, null, false)
    this.end()
  }

  /** Closes this end, for the other is gone. */
  end(): void {
    const listeners = this.#onClose ?? []
    this.hold(false)
    this.#onClose = undefined
    this.#trunk.forget(this.#id)
    for (const listener of listeners) listener()
  }
}

/**
 * The one port between the host and a worker, with a branch for each session. Whenever a port wakes a thread, libuv looks
 * at all the ports of that thread, so a port for each session would make every call slower with each session.
 */
export class Trunk {
  readonly #port: MessagePort
  readonly #onOpen: ((branch: Branch, task: WorkerTask) => void) | undefined
  readonly #branches = new Map<number, Branch>()
  #batch: Batch = []
  #batchChars = 0
  #lastId = 0
  #holders = 0

  /** The worker's end has `onOpen`, which must set the branch's `onParcel` before the next tick. */
  constructor(port: MessagePort, onOpen?: (branch: Branch, task: WorkerTask) => void) {
    this.#port = port
    this.#onOpen = onOpen
    port.on('message', (batch: Batch) => this.#deliver(batch, 0))
    port.once('close', () => this.#branches.forEach((branch) => branch.end()))
    if (!onOpen) port.unref()
  }

  open(task: WorkerTask): Branch {
    const id = ++this.#lastId
    this.send(id, task, false)
    return this.#add(id, task)
  }

  /** What `mayWait` leaves at the end of this turn of the event loop, together with that of other sessions. */
  send(id: number, item: Item, mayWait: boolean): void {
    const isFirst = this.#batch.push([id, item]) === 1
    if (typeof item === 'string') this.#batchChars += item.length
    if (!mayWait || this.#batchChars > BATCH_CHARS) this.#flush()
    else if (isFirst) setImmediate(this.#flush)
  }

  countHolders(change: number): void {
    if ((this.#holders += change) > 0) this.#port.ref()
    else this.#port.unref()
  }

  forget(id: number): void {
    this.#branches.delete(id)
  }

  #add(id: number, { isShared }: WorkerTask): Branch {
    const branch = new Branch(this, id, isShared)
    this.#branches.set(id, branch)
    return branch
  }

  readonly #flush = (): void => {
    if (this.#batch.length > 0) this.#port.postMessage(this.#batch)
    this.#batch = []
    this.#batchChars = 0
  }

  /** As on a port, the promise jobs that one message of a session starts have run before its next arrives. */
  #deliver(batch: Batch, from: number): void {
    const served = new Set<number>()
    let at = from
    try {
      while (at < batch.length && !served.has(batch[at]![0])) {
        const [id, item] = batch[at++]!
        served.add(id)
        if (item === null) this.#branches.get(id)?.end()
        else if (typeof item === 'object') this.#onOpen?.(this.#add(id, item), item)
        else this.#branches.get(id)?.onParcel?.(item)
      }
    } finally {
      // A tick that is asked for in a promise job comes after all of them.
      if (at < batch.length) void Promise.resolve().then(() => process.nextTick(() => this.#deliver(batch, at)))
    }
  }
}
