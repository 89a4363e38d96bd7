import { cacheKey, defaultCacheDirectory, GraphCache, isUnchanged } from '../../compiler/cache.js'
import { messageOf, ModError, type ModErrorData } from '../../runtime/base/errors.js'
import type { CompileRequest, CompileResult, ModuleGraph } from '../../runtime/base/module-graph.js'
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
  /** The one used last is at the end. */
  readonly #remembered = new Map<string, ModuleGraph>()
  #rememberedCharacters = 0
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
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        reject(signal?.reason)
        if (--job.waiters > 0) return
        this.#finish(key, job)
        job.abort.abort()
      }
      signal?.addEventListener('abort', leave, { once: true })
      void job.result.then(resolve, reject).finally(() => signal?.removeEventListener('abort', leave))
    })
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
    this.#remember(key, found)
    return { graph: found }
  }

  #remember(key: string, graph: ModuleGraph): void {
    this.#forget(key)
    this.#remembered.set(key, graph)
    this.#rememberedCharacters += charactersIn(graph)
    for (const oldest of this.#remembered.keys()) {
      if (this.#remembered.size <= REMEMBERED.graphs && this.#rememberedCharacters <= REMEMBERED.characters) return
      this.#forget(oldest)
    }
  }

  #forget(key: string): void {
    const graph = this.#remembered.get(key)
    if (graph) this.#rememberedCharacters -= charactersIn(graph)
    this.#remembered.delete(key)
  }

  #start(key: string, request: CompileRequest): Job {
    const abort = new AbortController()
    const job: Job = {
      abort,
      waiters: 0,
      result: this.#run(key, request, abort.signal).finally(() => this.#finish(key, job)),
    }
    this.#jobs.set(key, job)
    return job
  }

  #finish(key: string, job: Job): void {
    if (this.#jobs.get(key) === job) this.#jobs.delete(key)
  }

  async #run(key: string, request: CompileRequest, signal: AbortSignal): Promise<CompileResult> {
    try {
      const result = await this.#threads.run({ request, cache: this.#cache }, signal)
      if ('graph' in result && this.#cache !== false) this.#remember(key, result.graph)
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
  return Object.values(modules).reduce((sum, { code, mappings }) => sum + code.length + mappings.length, 0)
}
