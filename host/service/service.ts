import { Host } from '../session/host.js'
import { Admission, AdmittingPool, CAPACITY, type Capacity, type Resource } from './admission.js'
import type { Channel } from '../rpc/channel.js'
import { ClientConnection } from './connection.js'
import { Metrics } from './metrics.js'
import type { Policy } from './policy.js'

export type Logger = (level: 'info' | 'warn' | 'error', message: string, details?: object) => void

export interface ServiceOptions {
  policy: Policy
  capacity: Capacity
  workers: number | undefined
  /** How long open calls may go on once a connection is to end. */
  drainMs: number
  version: string
  log: Logger
}

const GAUGED: readonly Resource[] = [
  'connections',
  'sessions',
  'realms',
  'drawings',
  'own-workers',
  'calls',
  'held-bytes',
]

/** What all connections share: the host, the counts and the metrics. It knows no transport. */
export class Service {
  readonly options: ServiceOptions
  readonly metrics = new Metrics()
  readonly admission: Admission
  readonly host: Host
  readonly #connections = new Set<ClientConnection>()
  #lastId = 0
  #draining: Promise<void> | undefined

  constructor(options: ServiceOptions) {
    this.options = options
    this.admission = this.newAdmission()
    const pool = new AdmittingPool(options.workers, this.admission)
    this.host = new Host({ pool: 'shared' }, pool)
    for (const name of GAUGED)
      this.metrics.gauge(name.replace('-', '_'), CAPACITY[name].of, () => this.admission.used(name))
    this.metrics.gauge('workers', 'worker threads that hold sessions or wait for one', () => pool.threads)
  }

  get isDraining(): boolean {
    return this.#draining !== undefined
  }

  newAdmission(): Admission {
    return new Admission(this.options.capacity, (limit) => this.metrics.overloads.inc({ limit }))
  }

  /** Serves one client. Resolves when it is gone and its sessions are closed. */
  async accept(channel: Channel, from: string | undefined): Promise<void> {
    const id = ++this.#lastId
    const log: Logger = (level, message, details) => this.options.log(level, message, { connection: id, ...details })
    const connection = new ClientConnection(this, channel, log)
    this.#connections.add(connection)
    log('info', 'connected', { from })
    const reason = await connection.closed
    this.#connections.delete(connection)
    log('info', 'disconnected', { reason })
  }

  /** Lets open calls finish, closes every session and ends the workers. */
  drain(): Promise<void> {
    return (this.#draining ??= Promise.all([...this.#connections].map((connection) => connection.drain())).then(() =>
      this.host.close(),
    ))
  }
}
