import { addAbortListener } from 'node:events'
import type { Channel } from '../rpc/channel.js'
import { Host } from '../session/host.js'
import { Admission, AdmittingPool, type Capacity, type Release, type SharedAmounts } from './admission.js'
import { AuditLog, type AuditWriter } from './audit.js'
import { ClientConnection } from './connection.js'
import { Metrics } from './metrics.js'
import type { Policy } from './policy.js'

export type Logger = (level: 'info' | 'warn' | 'error', message: string, details?: object) => void

/** What the flags, or a tenant's entry, say. It is plain data. */
export interface ServiceSettings {
  policy: Policy
  capacity: Capacity
  workers: number | undefined
  /** How long open calls may go on once a connection is to end. */
  drainMs: number
  /** A WebSocket that has not answered one ping by the next is gone. */
  pingMs: number
}

export interface ServiceOptions extends ServiceSettings {
  version: string
  log: Logger
  audit: AuditWriter | undefined
  tenant?: string
  /** The compile cache, if it is not the user's. */
  cache?: string
  /** For a tenant: takes room from the totals of the whole server, or rejects with `OVERLOADED`. */
  takeFromTotals?(amounts: SharedAmounts): Promise<Release>
}

/** What the connections of a server, or of one tenant, share: the host, the counts and the metrics. */
export class Service {
  readonly options: ServiceOptions
  readonly metrics: Metrics
  readonly audit: AuditLog | undefined
  readonly admission: Admission
  readonly host: Host
  readonly #pool: AdmittingPool
  readonly #connections = new Set<ClientConnection>()
  #lastId = 0
  #draining: Promise<void> | undefined

  constructor(options: ServiceOptions) {
    const { tenant, audit, workers, cache } = options
    this.options = options
    this.metrics = new Metrics(tenant)
    this.audit = audit && new AuditLog(audit)
    this.admission = this.newAdmission()
    this.#pool = new AdmittingPool(workers, this.admission)
    this.host = new Host({ pool: 'shared', cache }, this.#pool)
    this.metrics.watch(this.admission)
    this.metrics.gauge('workers', 'worker threads that hold sessions or wait for one', () => this.#pool.threads)
  }

  get isDraining(): boolean {
    return this.#draining !== undefined
  }

  /** Holds for what is asked from now on. Nothing that is open is ended. */
  configure(settings: ServiceSettings): void {
    Object.assign(this.options, settings)
    this.#pool.sharedThreads = settings.workers ?? this.#pool.sharedThreads
  }

  newAdmission(): Admission {
    const { options, metrics } = this
    return new Admission(
      () => options.capacity,
      options.policy.isOfTenant,
      (limit) => metrics.overloads.inc({ limit }),
    )
  }

  /** Serves one client. Resolves when it is gone and its sessions are closed. */
  async accept(channel: Channel, from: string | undefined, revoked?: AbortSignal): Promise<void> {
    const connection = new ClientConnection(this, channel, ++this.#lastId)
    const revocation = revoked && addAbortListener(revoked, () => connection.revoke())
    this.#connections.add(connection)
    connection.log('info', 'connected', { from })
    const reason = await connection.closed
    revocation?.[Symbol.dispose]()
    this.#connections.delete(connection)
    connection.log('info', 'disconnected', { reason })
  }

  /** Lets open calls finish, closes every session and ends the workers. */
  drain(): Promise<void> {
    return (this.#draining ??= this.#drain())
  }

  async #drain(): Promise<void> {
    await Promise.all([...this.#connections].map((connection) => connection.drain()))
    await this.host.close()
    this.audit?.flush()
  }
}
