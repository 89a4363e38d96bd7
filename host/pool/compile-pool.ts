import { LRUCache } from 'lru-cache'
import { cacheKey, defaultCacheDirectory, GraphCache, isUnchanged } from '../../compiler/cache.js'
import { messageOf, ModError, type ModErrorData } from '../../runtime/base/errors.js'
import type { CompileRequest, CompileResult, ModuleGraph } from '../../runtime/base/module-graph.js'
import { untilAborted } from '../base/waiting.js'
import { CompileThreads } from './compile-threads.js'

const HEAP_MB = 2048
const REMEMBERED = { graphs: 512, characters: 32 * 1024 * 1024 }

export interface CompilePoolOptions {
  /** The cache's directory, or `false` for no cache at all. By default it is the user's own. */
  cache: string | false | undefined
  heapMb?: number
}

interface Job {
  result: Promise<CompileResult>
  abort: AbortController
  waiters: number
}

/** Compiles on workers that hold no sessions, behind caches in memory and on disk. Callers share its graphs. */
export class CompilePool {
  readonly #cache: string | false
  readonly #heapMb: number
  readonly #remembered = new LRUCache<string, ModuleGraph>({
    max: REMEMBERED.graphs,
    maxSize: REMEMBERED.characters,
    sizeCalculation: charactersIn,
  })
  readonly #jobs = new Map<string, Job>()
  readonly #threads: CompileThreads
  #isClosed = false

  constructor({ cache = defaultCacheDirectory(), heapMb = HEAP_MB }: CompilePoolOptions) {
    this.#cache = cache
    this.#heapMb = heapMb
    this.#threads = CompileThreads.acquire(heapMb)
  }

  /** Rejects only with the signal's reason, or because the pool is closed. */
  async compile(request: CompileRequest, signal?: AbortSignal): Promise<CompileResult> {
    signal?.throwIfAborted()
    this.#throwIfClosed(request)
    const key = cacheKey(request)
    const known = this.#lookUp(key)
    if (known) return known

    const job = this.#jobs.get(key) ?? this.#start(key, request)
    job.waiters += 1
    try {
      return await untilAborted(job.result, signal)
    } finally {
      if (--job.waiters === 0 && this.#jobs.get(key) === job) {
        this.#jobs.delete(key)
        job.abort.abort()
      }
    }
  }

  async close(): Promise<void> {
    if (this.#isClosed) return
    this.#isClosed = true
    this.#remembered.clear()
    for (const job of this.#jobs.values()) job.abort.abort()
    await this.#threads.release()
  }

  #throwIfClosed({ plugin }: CompileRequest): void {
    if (this.#isClosed) throw new ModError('HOST_CLOSED', { plugin, message: 'The host is closed.' })
  }

  #lookUp(key: string): CompileResult | undefined {
    if (this.#cache === false) return undefined
    const held = this.#remembered.get(key)
    const found = held && isUnchanged(held) ? held : new GraphCache(this.#cache).read(key)
    if (!found) return undefined
    if ('errors' in found) return { errors: found.errors, inputs: found.inputs }
    this.#remembered.set(key, found)
    return { graph: found }
  }

  #start(key: string, request: CompileRequest): Job {
    const abort = new AbortController()
    const job: Job = { abort, waiters: 0, result: this.#run(key, request, abort.signal) }
    this.#jobs.set(key, job)
    return job
  }

  async #run(key: string, request: CompileRequest, signal: AbortSignal): Promise<CompileResult> {
    try {
      const cache = this.#cache === false ? undefined : { directory: this.#cache, key }
      const result = await this.#threads.run({ request, cache }, signal)
      if ('graph' in result && cache) this.#remembered.set(key, result.graph)
      return result
    } catch (error) {
      this.#throwIfClosed(request)
      const failure: ModErrorData =
        (error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY'
          ? { code: 'COMPILE_OUT_OF_MEMORY', message: `Compiling took more than ${this.#heapMb} MiB of memory.` }
          : { code: 'COMPILE_FAILED', message: `The compiler failed: ${messageOf(error)}` }
      return { errors: [{ ...failure, plugin: request.plugin, at: { file: request.entry } }] }
    }
  }
}

function charactersIn({ modules }: ModuleGraph): number {
  return Object.values(modules).reduce((sum, { code, mappings }) => sum + code.length + mappings.length, 1)
}
