import type { LossCause } from '../wire/session-messages.js'
import { messageOf } from '../base/errors.js'
import { MIB, type RuntimeLimits } from '../contract/rows/limits.js'
import { toWireError } from '../wire/errors.js'
import { type CodecOptions, UNLIMITED, weightOf } from '../wire/format.js'
import { OP } from '../base/ops.js'
import { Heap, HeapFull, NOT_NATIVE, VALUE_BYTES } from './heap.js'
import { HOST_FUNCTIONS } from '../wire/host-functions.js'
import type { Envelope } from '../wire/line.js'
import { recycle, takeSpare } from './recycling.js'
import { RegexFilter } from './regex/filter.js'
import { rejectionTracker } from './rejections.js'
import { QUANTUM_MS, type Runnable, schedule } from './scheduler.js'
import { boot, type BootedLayout, guestScript, restore } from './snapshot.js'
import { Supervisor, type Supervision, Unstoppable } from './supervisor.js'
import { type WasmInstance, instantiate } from './wasm.js'

/** Promise jobs between two looks at the clock. An endless chain of short jobs never meets an interrupt. */
const JOB_BATCH = 64
/** The C stack has 5 MiB, and the engine must notice the limit before it runs out. */
const LARGEST_STACK_BYTES = 4 * MIB
/** A realm that cannot get this much after a collection is of no further use. */
const HEADROOM_BYTES = MIB
const WITH_BYTES: CodecOptions = { ...UNLIMITED, keepsBytes: true }

const regexFilter = new RegexFilter()

/** From the guest. */
export interface Message {
  op: number
  id: number
  value: unknown
  /** About the memory that `value` takes. */
  bytes: number
}

export interface RealmOwner extends Supervision {
  receive(message: Message): void
  /** Answers the guest at once, from inside its slice. */
  query(name: string, args: unknown[]): unknown
  resolveImport(importer: string, specifier: string): string
  moduleSource(name: string): string
  /** Whether promise jobs may run although no message is waiting. */
  mayRunJobs(): boolean
  /** If set, the realm gives way to the others after this many promise jobs. */
  readonly jobsPerTurn?: number | undefined
  lost(cause: LossCause, message: string): void
}

export interface RealmOptions {
  limits: RuntimeLimits
  isShared: boolean
  usesSnapshot: boolean
}

/** One QuickJS engine with a capped memory. Messages go in and out; nothing else does. */
export class Realm implements Runnable {
  isScheduled = false
  readonly #owner: RealmOwner
  readonly #limits: RuntimeLimits
  readonly #layout: BootedLayout
  readonly #supervisor: Supervisor
  /** A memory of this size has grown, and is past half of its cap. */
  readonly #crowdedBytes: number
  readonly #inbound: CodecOptions
  readonly #inboundRequest: CodecOptions
  /** Dropped, never disposed: freeing a runtime aborts once its memory has grown inside a job. */
  #heap: Heap | undefined
  readonly #inbox: Envelope[] = []
  /** Who waits for a message of the inbox to be delivered. */
  readonly #onDelivered = new Map<Envelope, (() => void)[]>()
  #outbox: Message[] = []
  #outboxBytes = 0
  #isExhausted = false
  #isEntered = false
  #hasJobs = false
  #hasRejections = false
  #loss: [LossCause, string] | undefined

  static async create(options: RealmOptions, owner: RealmOwner): Promise<Realm> {
    const { memoryBytes } = options.limits
    const spare = options.usesSnapshot ? takeSpare(memoryBytes) : undefined
    return new Realm(spare ?? (await instantiate(memoryBytes)), options, owner)
  }

  private constructor(instance: WasmInstance, { limits, isShared, usesSnapshot }: RealmOptions, owner: RealmOwner) {
    this.#owner = owner
    this.#limits = limits
    this.#inbound = { payloadBytes: limits.payloadBytes, payloadDepth: limits.payloadDepth, envelopeDepth: 1 }
    this.#inboundRequest = { payloadBytes: limits.payloadBytes, payloadDepth: limits.payloadDepth, envelopeDepth: 2 }
    this.#crowdedBytes = Math.max(instance.memory.buffer.byteLength, limits.memoryBytes / 2)
    const layout = (this.#layout = usesSnapshot ? restore(instance) : boot(instance))
    const heap = (this.#heap = new Heap(instance, layout))
    this.#supervisor = new Supervisor(
      limits,
      isShared,
      owner,
      () => this.#heap?.bytes.readInt32LE(layout.frameCell) ?? 0,
    )
    heap.engine._QTS_RuntimeSetMaxStackSize(layout.runtime, Math.min(limits.stackBytes, LARGEST_STACK_BYTES))
    const meter = (): void => this.#look(heap)
    instance.hooks = {
      meter,
      firstCandidate: (...search) => regexFilter.firstCandidate(heap.bytes, search, meter),
      trackRejection: rejectionTracker(heap, layout.entries.trackRejection, () => (this.#hasRejections = true)),
      exhausted: () => this.#onExhausted(),
    }
    heap.engine.callbacks = {
      callFunction: (_, _context, _self, _count, args, id) => this.#callHost(heap, HOST_FUNCTIONS[id - 1], args),
      shouldInterrupt: () => Number(this.#supervisor.poll()),
      normalizeModule: (_, _runtime, _context, importer, name) =>
        heap.allocateText(owner.resolveImport(importer, name))[0],
      loadModuleSource: (_, _runtime, _context, name) => heap.allocateText(owner.moduleSource(name))[0],
      freeHostRef() {},
    }
  }

  post(op: number, id: number, value: unknown): void {
    if (!this.#heap) return
    this.#inbox.push([op, id, value])
    schedule(this)
  }

  /** Resolves when the guest has been given all that is posted by now. */
  delivered(): Promise<void> | undefined {
    const last = this.#inbox.at(-1)
    if (!last) return undefined
    return new Promise((resolve) => this.#onDelivered.set(last, [...(this.#onDelivered.get(last) ?? []), resolve]))
  }

  /** Asks the guest at once, from inside another realm's slice. That realm's code pays for the time. */
  ask(name: string, payload: unknown): unknown {
    const heap = this.#heap
    if (!heap || this.#isEntered) throw new Error('the plugin cannot be asked now')
    let answer: unknown = NOT_NATIVE
    this.#enter(() => {
      const question = heap.write([name, payload], UNLIMITED)
      const pointer = heap.call(this.#layout.entries.answer, question)
      if (!heap.isException(pointer)) answer = heap.read(pointer, this.#inbound)
      heap.discard(pointer)
      heap.free(question)
    })
    schedule(this)
    if (answer === NOT_NATIVE) throw new Error('the plugin gave no answer')
    return answer
  }

  drop(): void {
    if (this.#heap && !this.#loss && !this.#isEntered) recycle(this.#heap.instance)
    this.#heap = undefined
    this.#forget(this.#inbox.length)
    this.#outbox = []
  }

  runSlice(): void {
    const heap = this.#heap
    if (!heap || this.#loss) return
    this.#enter((until) => {
      if (heap.bytes.length > this.#crowdedBytes) heap.collectIfDue()
      let taken = 0
      do {
        const message = this.#inbox[taken]
        if (message) taken += 1
        if (message) this.#deliver(heap, message)
        this.#runJobs(heap, until)
      } while (taken < this.#inbox.length && !this.#supervisor.hasStopped && performance.now() < until)
      this.#forget(taken)
    })
  }

  flush(): void {
    if (!this.#heap) return
    if (this.#loss) return this.#owner.lost(...this.#loss)
    // A stopped frame must fail before its own late messages are heard, and its jobs must not run on.
    if (this.#supervisor.hasStopped)
      for (const frame of this.#supervisor.report()) this.#inbox.unshift([OP.request, 0, ['kill', frame]])
    const outbox = this.#outbox
    this.#outbox = []
    this.#outboxBytes = 0
    for (let at = 0; at < outbox.length && this.#heap; at++) this.#owner.receive(outbox[at]!)
    if (!this.#heap) return
    if (this.#inbox.length > 0 || (this.#hasJobs && this.#owner.mayRunJobs())) schedule(this)
  }

  #forget(count: number): void {
    const delivered = this.#inbox.splice(0, count)
    if (this.#onDelivered.size === 0) return
    for (const message of delivered) {
      for (const resolve of this.#onDelivered.get(message) ?? []) resolve()
      this.#onDelivered.delete(message)
    }
  }

  #enter(work: (until: number) => void): void {
    this.#isEntered = true
    try {
      work(this.#supervisor.begin() + QUANTUM_MS)
      if (this.#isExhausted) this.#checkHeadroom(this.#heap!)
    } catch (error) {
      // An exception of ours has unwound the engine's C frames, which leaves it in no known state.
      const isFull = error instanceof HeapFull || this.#isExhausted
      if (isFull) this.#loss = ['memory', `it filled its heap, limits.memoryBytes (${this.#limits.memoryBytes})`]
      else this.#loss = [error instanceof Unstoppable ? error.kind : 'crash', messageOf(error)]
    }
    this.#supervisor.end()
    this.#isEntered = false
  }

  #deliver(heap: Heap, message: Envelope): void {
    // Reading and freezing an event is the time of the hook that gets it.
    if (message[0] === OP.request) this.#setFrame(heap, message[1])
    const pointer = heap.write(message, UNLIMITED)
    heap.discard(heap.call(this.#layout.entries.receive, pointer))
    heap.free(pointer)
  }

  #setFrame(heap: Heap, frame: number): void {
    this.#supervisor.account()
    heap.bytes.writeInt32LE(frame, this.#layout.frameCell)
  }

  #runJobs(heap: Heap, until: number): void {
    const { runtime, scratch } = this.#layout
    const { jobsPerTurn } = this.#owner
    this.#hasJobs = heap.hasJobs
    while (this.#hasJobs) {
      if (this.#supervisor.hasStopped) return
      heap.free(heap.engine._QTS_ExecutePendingJob(runtime, jobsPerTurn ?? JOB_BATCH, scratch))
      this.#hasJobs = heap.hasJobs
      if (this.#hasJobs && (this.#supervisor.account() > until || jobsPerTurn)) return
    }
    if (!this.#hasRejections || this.#supervisor.hasStopped) return
    this.#hasRejections = false
    this.#deliver(heap, [OP.request, 0, ['reportRejections']])
    this.#hasJobs = heap.hasJobs
  }

  #look(heap: Heap): void {
    if (this.#isEntered && this.#supervisor.look()) heap.requestPoll()
  }

  #onExhausted(): void {
    this.#isExhausted = true
    this.#supervisor.stopCurrent('memory')
  }

  #checkHeadroom(heap: Heap): void {
    heap.collect()
    heap.engine._free(heap.allocate(HEADROOM_BYTES))
    this.#isExhausted = false
  }

  #callHost(heap: Heap, name: (typeof HOST_FUNCTIONS)[number] | undefined, args: number): number {
    if (name === 'load') {
      const script = String(heap.read(args, this.#inbound))
      return heap.evaluateStripped(guestScript(script))
    }
    if (name === 'query') return heap.write(this.#query(heap, args), WITH_BYTES)
    const problem = this.#send(heap, heap.integer(args), heap.integer(args + VALUE_BYTES), args + 2 * VALUE_BYTES)
    return problem === undefined ? 0 : heap.write(problem, UNLIMITED)
  }

  #send(heap: Heap, op: number, id: number, pointer: number): undefined | false | string {
    // The outbox lies outside the heap's cap.
    if (this.#outbox.length >= this.#limits.queuedMessages || this.#outboxBytes > this.#limits.memoryBytes) {
      this.#supervisor.stopCurrent('limit')
      return undefined
    }
    try {
      const value = heap.read(pointer, op === OP.request ? this.#inboundRequest : this.#inbound)
      if (value === NOT_NATIVE) return false
      const bytes = weightOf(heap.lastRead)
      this.#outbox.push({ op, id, value, bytes })
      this.#outboxBytes += bytes
      return undefined
    } catch (error) {
      if (error instanceof HeapFull || error instanceof Unstoppable) throw error
      return messageOf(error)
    }
  }

  #query(heap: Heap, pointer: number): unknown {
    try {
      const question = heap.read(pointer, { ...this.#inbound, keepsBytes: true })
      if (question === NOT_NATIVE) return false
      const [name, ...args] = question as [string, ...unknown[]]
      // The meter does not see the work of a bridge.
      this.#look(heap)
      return { value: this.#owner.query(name, args) }
    } catch (error) {
      if (error instanceof HeapFull || error instanceof Unstoppable) throw error
      const { name, message } = toWireError(error)
      return { error: { name, message } }
    }
  }
}
