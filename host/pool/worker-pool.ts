import { existsSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { MessageChannel, type MessagePort } from 'node:worker_threads'
import { Piscina } from 'piscina'
import { ModError } from '../../runtime/base/errors.js'
import { optimiseLate } from '../../runtime/realm/tiering.js'
import { Heartbeat } from '../../runtime/wire/heartbeat.js'
import type { WorkerTask } from '../../runtime/wire/session-messages.js'
import { type Branch, Trunk } from '../../runtime/wire/trunk.js'

/** Deeply nested source and JSON need this much before QuickJS notices its own, smaller limit. */
const STACK_MB = 64
/** A dedicated worker whose session has ended stays warm this long for the next. */
const SPARE_MS = 30_000
const MOST_SPARES = 2

/** A session's place on a worker. The branch closes if the worker dies. */
export interface WorkerLease {
  branch: Branch
  heartbeat: Heartbeat
  /** What the worker threw, if that is how it ended. */
  readonly cause: unknown
  /** Leaves the worker to others. */
  release(): void
  /** Ends the worker, and every session on it. */
  terminate(): void
}

/** A bundler moves this code away from the files that it loads at run time. */
function workerFile(): string {
  const file = URL.canParse(import.meta.url) ? new URL('./session-worker.cjs', import.meta.url) : undefined
  if (file && existsSync(file)) return file.href
  const message = "mod-run cannot find its worker's files, as happens when it is bundled. Mark mod-run as external."
  throw new ModError('BUNDLED', { message })
}

/** One thread. A piscina pool of several could not send a session's second message where its first went. */
class Thread {
  sessions = 0
  error: unknown
  spareTimer: NodeJS.Timeout | undefined
  readonly piscina = new Piscina<MessagePort, void>({
    filename: workerFile(),
    minThreads: 1,
    maxThreads: 1,
    // Otherwise an idle worker blocks, and neither its ports nor its timers are served.
    atomics: 'disabled',
    recordTiming: false,
    // The embedder's flags, such as loaders and --input-type, are not meant for this worker.
    execArgv: [],
    resourceLimits: { stackSizeMb: STACK_MB },
  })
  #trunk: Trunk | undefined

  /** Made for the first session, since a task keeps the process alive until the worker has started. */
  get trunk(): Trunk {
    if (this.#trunk) return this.#trunk
    const { port1: port, port2: far } = new MessageChannel()
    this.piscina.run(far, { transferList: [far] }).catch((error: unknown) => {
      this.error ??= error
      port.close()
    })
    return (this.#trunk = new Trunk(port))
  }
}

let earlyThread: Thread | undefined

/** For a process that ends with its command: starts the thread that its pool will take first. */
export function startThreadEarly(): void {
  if (earlyThread) return
  optimiseLate()
  earlyThread = new Thread()
}

export class WorkerPool {
  /** Lowering it ends no thread. */
  sharedThreads: number
  readonly #shared = new Set<Thread>()
  readonly #spares = new Set<Thread>()
  readonly #all = new Set<Thread>()
  readonly #ending = new Set<Promise<unknown>>()
  #isClosed = false

  constructor(sharedThreads = availableParallelism()) {
    this.sharedThreads = sharedThreads
  }

  get threads(): number {
    return this.#all.size
  }

  lease(task: Omit<WorkerTask, 'heartbeat'>): WorkerLease {
    if (this.#isClosed) throw new ModError('HOST_CLOSED', { message: 'The host is closed.' })
    const thread = task.isShared ? this.#leastLoaded() : this.#alone()
    const heartbeat = new Heartbeat()
    const branch = thread.trunk.open({ ...task, heartbeat: heartbeat.buffer })
    let isLeased = true
    const leave = (then: (thread: Thread) => void) => (): void => {
      if (!isLeased) return
      isLeased = false
      thread.sessions -= 1
      branch.close()
      then(thread)
    }
    const terminate = leave(() => this.#end(thread))
    thread.sessions += 1
    branch.onClose(terminate)
    return {
      branch,
      heartbeat,
      get cause(): unknown {
        return thread.error
      },
      terminate,
      release: leave(() => task.isShared || this.#keepWarm(thread)),
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true
    for (const thread of this.#all) this.#end(thread)
    await Promise.all(this.#ending)
  }

  #start(): Thread {
    const thread = earlyThread ?? new Thread()
    earlyThread = undefined
    // Its sessions hear of it when their branches close.
    thread.piscina.on('error', (error: unknown) => {
      thread.error ??= error
      this.#end(thread)
    })
    this.#all.add(thread)
    return thread
  }

  #leastLoaded(): Thread {
    const [least] = [...this.#shared].sort((a, b) => a.sessions - b.sessions)
    if (least && (least.sessions === 0 || this.#shared.size >= this.sharedThreads)) return least
    const thread = this.#start()
    this.#shared.add(thread)
    return thread
  }

  #alone(): Thread {
    const [spare] = this.#spares
    if (!spare) return this.#start()
    this.#spares.delete(spare)
    clearTimeout(spare.spareTimer)
    return spare
  }

  #keepWarm(thread: Thread): void {
    if (!this.#all.has(thread) || this.#spares.size >= MOST_SPARES) return this.#end(thread)
    this.#spares.add(thread)
    thread.spareTimer = setTimeout(() => this.#end(thread), SPARE_MS).unref()
  }

  #end(thread: Thread): void {
    if (!this.#all.delete(thread)) return
    this.#shared.delete(thread)
    this.#spares.delete(thread)
    clearTimeout(thread.spareTimer)
    const ending: Promise<unknown> = thread.piscina.destroy().then(
      () => this.#ending.delete(ending),
      () => this.#ending.delete(ending),
    )
    this.#ending.add(ending)
  }
}
