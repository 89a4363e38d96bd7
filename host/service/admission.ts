import { MIB } from '../../runtime/contract/rows/limits.js'
import type { WorkerTask } from '../../runtime/wire/session-messages.js'
import { type WorkerLease, WorkerPool } from '../pool/worker-pool.js'
import { refusal } from '../rpc/errors.js'

/** Each is set by the flag `--max-<name>`. */
export const CAPACITY = {
  connections: { most: 1024, of: 'open connections' },
  sessions: { most: 2048, of: 'open sessions' },
  realms: { most: 4096, of: 'plugins of all open sessions' },
  drawings: { most: 4096, of: 'mounted drawings' },
  'own-workers': { most: 8, of: 'sessions that were moved to a worker of their own' },
  calls: { most: 16_384, of: 'open requests, in both directions' },
  'held-bytes': { most: 512 * MIB, of: 'bytes of open requests, sessions and drawings' },
  'connection-calls': { most: 4096, of: 'open requests of one connection' },
  'connection-bytes': { most: 64 * MIB, of: 'bytes held for one connection, and bytes that it has not read' },
  'message-bytes': { most: 16 * MIB, of: 'bytes of one message' },
} as const

export type Resource = keyof typeof CAPACITY
export type Capacity = Record<Resource, number>
export type Release = () => void

/** Counts what is in use, and refuses at once what does not fit. Nothing ever waits for room. */
export class Admission {
  readonly #capacity: Capacity
  readonly #used = new Map<Resource, number>()
  readonly #onRefusal: (resource: Resource) => void

  constructor(capacity: Capacity, onRefusal: (resource: Resource) => void) {
    this.#capacity = capacity
    this.#onRefusal = onRefusal
  }

  used(resource: Resource): number {
    return this.#used.get(resource) ?? 0
  }

  /** Takes all of it or none. Releasing twice is harmless. */
  take(amounts: Partial<Capacity>): Release {
    let held = Object.entries(amounts) as [Resource, number][]
    const [full] = held.find(([resource, amount]) => this.used(resource) + amount > this.#capacity[resource]) ?? []
    if (full) {
      this.#onRefusal(full)
      throw refusal(
        'OVERLOADED',
        `The server is overloaded: --max-${full} allows ${this.#capacity[full]} ${CAPACITY[full].of}.`,
      )
    }
    for (const [resource, amount] of held) this.#used.set(resource, this.used(resource) + amount)
    return () => {
      for (const [resource, amount] of held) this.#used.set(resource, this.used(resource) - amount)
      held = []
    }
  }
}

/** Without a bound, each session that spins would earn a thread. */
export class AdmittingPool extends WorkerPool {
  readonly #admission: Admission

  constructor(sharedThreads: number | undefined, admission: Admission) {
    super(sharedThreads)
    this.#admission = admission
  }

  override lease(task: Omit<WorkerTask, 'port' | 'heartbeat'>): WorkerLease {
    if (task.isShared) return super.lease(task)
    const release = this.#admission.take({ 'own-workers': 1 })
    try {
      const lease = super.lease(task)
      lease.port.once('close', release)
      return lease
    } catch (error) {
      release()
      throw error
    }
  }
}
