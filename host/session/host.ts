import { ModError } from '../../runtime/base/errors.js'
import type { Tape } from '../base/tape.js'
import { CompilePool } from '../pool/compile-pool.js'
import { WorkerPool } from '../pool/worker-pool.js'
import { checkHostOptions } from './check-options.js'
import type { HostOptions, SessionOptions } from './options.js'
import type { Oversight } from './oversight.js'
import { type HostParts, SessionParts } from './parts.js'
import { Session } from './session.js'

export type { HostOptions }

/** Owns the workers and the compile cache. It keeps the process alive only while a call is open. */
export class Host implements AsyncDisposable {
  readonly #parts: HostParts
  readonly #sessions = new Set<SessionParts>()
  #closing: Promise<void> | undefined

  /** @internal */
  constructor({ pool = 'dedicated', workers, cache }: HostOptions, workerPool = new WorkerPool(workers)) {
    this.#parts = {
      workers: workerPool,
      compiler: new CompilePool({ cache }),
      isShared: pool === 'shared',
      usesSnapshot: cache !== false,
      onClosed: (session) => this.#sessions.delete(session),
    }
  }

  /** Loads the plugins and raises `session.start`. If one of them cannot load, there is no session. */
  openSession(options: SessionOptions = {}): Promise<Session> {
    return this.openOverseen(options, undefined)
  }

  /** @internal */
  async openOverseen(options: SessionOptions, oversight: Oversight | undefined): Promise<Session> {
    if (options?.record !== undefined) {
      const { openRecorded } = await import('./recorded.js')
      return openRecorded(options.record, (tape) => this.assemble(options, oversight, tape))
    }
    const parts = this.assemble(options, oversight)
    await parts.open()
    return new Session(parts)
  }

  /** @internal */
  assemble(options: SessionOptions, oversight?: Oversight, tape?: Tape): SessionParts {
    if (this.#closing) throw new ModError('HOST_CLOSED', { message: 'The host is closed.' })
    const parts = new SessionParts(this.#parts, options, oversight, tape)
    this.#sessions.add(parts)
    return parts
  }

  /** Closes the sessions that are still open, and ends the workers. */
  close(): Promise<void> {
    return (this.#closing ??= this.#close())
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  async #close(): Promise<void> {
    await Promise.allSettled([...this.#sessions].map((session) => session.close('other')))
    await Promise.all([this.#parts.workers.close(), this.#parts.compiler.close()])
  }
}

export function createHost(options: HostOptions = {}): Host {
  checkHostOptions(options)
  return new Host(options)
}
