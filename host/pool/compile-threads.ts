import type { Piscina } from 'piscina'
import type { CompileTask } from '../../compiler/worker.js'
import type { CompileResult } from '../../runtime/base/module-graph.js'
import { CompileLanes, MOST_AT_ONCE } from './compile-lanes.js'

const IDLE_MS = 5000
/** TypeScript recurses once for each level of nesting in a file. */
const STACK_MB = 32

type Threads = Piscina<CompileTask, CompileResult>

/** The threads that compile. They keep nothing between tasks, so all hosts of a process share one TypeScript. */
export class CompileThreads {
  static readonly #byHeapMb = new Map<number, CompileThreads>()
  readonly #heapMb: number
  readonly #lanes = new CompileLanes()
  #threads: Promise<Threads> | undefined
  #users = 0

  private constructor(heapMb: number) {
    this.#heapMb = heapMb
  }

  /** Starts no thread yet. The caller must `release` the result, once. */
  static acquire(heapMb: number): CompileThreads {
    const shared = this.#byHeapMb.get(heapMb) ?? new CompileThreads(heapMb)
    this.#byHeapMb.set(heapMb, shared)
    shared.#users += 1
    return shared
  }

  /** The last user's release ends the threads. */
  async release(): Promise<void> {
    if (--this.#users > 0) return
    CompileThreads.#byHeapMb.delete(this.#heapMb)
    await (await this.#threads)?.destroy()
  }

  async run(task: CompileTask, signal: AbortSignal): Promise<CompileResult> {
    const threads = await (this.#threads ??= this.#start())
    return this.#lanes.run(signal, async (attempt) => {
      attempt.throwIfAborted()
      return threads.run(task, { signal: attempt })
    })
  }

  async #start(): Promise<Threads> {
    const { Piscina } = await import('piscina')
    const threads: Threads = new Piscina({
      filename: new URL('./compile-worker.cjs', import.meta.url).href,
      minThreads: 0,
      // Never reached, since the lanes do the queueing: piscina strands a task that waits behind an aborted one.
      maxThreads: 2 * MOST_AT_ONCE,
      idleTimeout: IDLE_MS,
      recordTiming: false,
      // The embedder's flags, such as loaders and --input-type, are not meant for this worker.
      execArgv: [],
      resourceLimits: { stackSizeMb: STACK_MB, maxOldGenerationSizeMb: this.#heapMb },
    })
    // A worker that fails with no task is replaced on demand; unheard, its error would end the process.
    return threads.on('error', () => {})
  }
}
